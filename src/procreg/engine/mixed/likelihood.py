"""-2 log likelihood, residual or full, as a function of the covariance parameters."""

from dataclasses import field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from procreg.engine.arrays import Floats, Ints
from procreg.engine.mixed.blocks import MixedBlocks
from procreg.engine.mixed.covariance import COMPLEX_STEP
from procreg.engine.mixed.equations import MixedEquations
from procreg.engine.mixed.sparse import crossproduct_roots
from procreg.engine.mixed.sweeps import orthogonalized, remeasured_sizes, swept_inverse
from procreg.record import record


@record
class MixedLikelihood:
    """If `profiled`, the residual variance is solved for, and the others are ratios to it."""

    blocks: MixedBlocks
    restricted: bool
    profiled: bool
    offset: float  # what the weights and the change of X's basis add to the determinant

    @property
    def df(self) -> int:
        return self.blocks.n - self.blocks.rank if self.restricted else self.blocks.n

    @property
    def constant(self) -> float:
        """What `LikelihoodPoint.value` leaves out, as SAS does when it judges convergence."""
        return float(self.df * np.log(2 * np.pi))

    def ratios(self, theta: Floats) -> Floats:
        model = self.blocks.model
        return theta / theta[model.scale] ** model.scale_powers

    def working(self, theta: Floats) -> Floats:
        return self.ratios(theta) if self.profiled else theta

    @np.errstate(all="ignore")
    def at(self, working: Floats) -> "LikelihoodPoint | None":
        """None where the likelihood does not exist."""
        try:
            equations = MixedEquations(self.blocks, self.blocks.model.entries(working))
            point = LikelihoodPoint(
                self, working, equations, equations.determinant(self.restricted)
            )
        except np.linalg.LinAlgError:
            return None
        return point if np.isfinite(point.value) and equations.quadratic >= 0 else None

    def value(self, determinant: float, quadratic: float, profiled: bool) -> float:
        fit = self.df * (1 + np.log(quadratic / self.df)) if profiled else quadratic
        return float(determinant + self.offset + fit)


class NewtonSystem(NamedTuple):
    """The Hessian in some of the parameters, by the principal axes of its inverse."""

    axes: Floats  # rows over all the working parameters; their products are the inverse
    slopes: Floats  # of the likelihood, along each
    pivots: Floats  # as `swept_inverse` gives them

    @property
    def step(self) -> Floats:
        return -self.slopes @ self.axes


class _DirectionalDerivatives(NamedTuple):
    """Along some directions, of the determinant and of the quadratic."""

    gradients: Floats
    hessians: Floats
    information: Floats  # tr(P Vi P Vj)


@record
class LikelihoodPoint:
    likelihood: MixedLikelihood
    working: Floats
    equations: MixedEquations
    determinant: float
    _derivatives_by_free: dict[tuple, tuple[Floats, _DirectionalDerivatives, Floats]] = field(
        default_factory=dict
    )

    @cached_property
    def value(self) -> float:
        likelihood = self.likelihood
        return likelihood.value(self.determinant, self.equations.quadratic, likelihood.profiled)

    @property
    def scale(self) -> float:
        return self.equations.quadratic / self.likelihood.df if self.likelihood.profiled else 1.0

    @property
    def theta(self) -> Floats:
        return self.working * self.scale**self.likelihood.blocks.model.scale_powers

    @cached_property
    def _slopes(self) -> Floats:
        return self.equations.slopes(self.likelihood.restricted)

    @cached_property
    def _jacobian(self) -> Floats:
        return self.likelihood.blocks.model.jacobian(self.working)

    @cached_property
    def gradient(self) -> Floats:
        by_determinant, by_quadratic = self._slopes @ self._jacobian.T
        return by_determinant + by_quadratic / self.scale

    def _derivatives(self, directions: Floats) -> _DirectionalDerivatives:
        blocks, moves = self.likelihood.blocks, directions @ self._jacobian
        linear = curvatures(blocks, self.equations.entries, moves, self.likelihood.restricted)
        bends = np.zeros((2, len(self.working), len(self.working)))
        varied = np.flatnonzero(directions.any(axis=0))
        for parameter, c, change in blocks.model.jacobian_changes(self.working, varied):
            bends[:, parameter, c.parameters] = self._slopes[:, c.entries] @ change.T
        hessians = linear + directions @ bends @ directions.T
        return _DirectionalDerivatives(
            self._slopes @ moves.T, (hessians + hessians.mT) / 2, -linear[0]
        )

    def _measured(self, free: Ints) -> tuple[Floats, _DirectionalDerivatives, Floats]:
        directions = np.eye(len(self.working))[free]
        derivatives = self._derivatives(directions)
        sizes = derivatives.information.diagonal()
        if (better := orthogonalized(directions, derivatives.information)) is None:
            return directions, derivatives, sizes
        derivatives = self._derivatives(better)
        return better, derivatives, remeasured_sizes(derivatives.information, sizes)

    def system(self, free: Ints, expected: bool = False) -> NewtonSystem:
        """The `free` parameters never include a residual variance that is profiled."""
        if (key := tuple(free)) not in self._derivatives_by_free:
            self._derivatives_by_free[key] = self._measured(free)
        directions, (gradients, hessians, information), sizes = self._derivatives_by_free[key]
        hessian = information if expected else hessians[0] + hessians[1] / self.scale
        if self.likelihood.profiled:
            shared = gradients[0] if expected else gradients[1] / self.scale
            hessian = hessian - np.outer(shared, shared) / self.likelihood.df
        inverse, pivots = swept_inverse(hessian, sizes)
        root = crossproduct_roots(inverse)[0]
        return NewtonSystem(
            root @ directions, root @ (gradients[0] + gradients[1] / self.scale), pivots
        )

    def parameter_axes(self, free: Ints, expected: bool = False) -> Floats:
        """Rows whose products are twice the inverse Hessian, carried over to `theta`."""
        axes = np.sqrt(2) * self.system(free, expected).axes
        if not self.likelihood.profiled:
            return axes
        # The log of the scale follows the ratios, and has a variance of its own given them.
        df, powers = self.likelihood.df, self.likelihood.blocks.model.scale_powers
        by_determinant, by_quadratic = self._slopes @ (axes @ self._jacobian).T
        following = (-by_determinant if expected else by_quadratic / self.scale) / df
        of_ratios = np.vstack([axes * self.scale**powers, np.zeros(len(powers))])
        return of_ratios + np.outer(np.r_[following, np.sqrt(2 / df)], powers * self.theta)


def curvatures(
    blocks: MixedBlocks, entries: Floats, directions: Floats, restricted: bool
) -> Floats:
    """The Hessians of determinant and quadratic, as the entries move along these rows."""
    hessians = np.zeros((2, len(directions), len(directions)))
    for number, direction in enumerate(directions):
        if direction.any():
            step = COMPLEX_STEP * np.abs(entries).max() / np.abs(direction).max()
            moved = MixedEquations(blocks, entries + 1j * step * direction)
            hessians[:, number] = moved.slopes(restricted, np.imag) @ directions.T / step
    return hessians
