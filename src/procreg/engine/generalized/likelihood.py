"""A model's parameters, and the pass over the rows that gives its likelihood and derivatives.

The passes shift each regressor to lie about 0, so a `point` holds the intercepts of the shifted
regressors. `Likelihood.unshift` takes it to the parameters that users see.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from procreg.engine.arrays import Flags, Floats, Ints, squares
from procreg.engine.generalized.families import Derivatives, Family
from procreg.engine.generalized.links import LOGIT
from procreg.engine.generalized.multinomial import Cumulative, GeneralizedLogit
from procreg.engine.generalized.passes import ShiftedRows, ShiftedSample
from procreg.engine.least_squares import triangle
from procreg.record import record

T = TypeVar("T")

INTERCEPT, SCALE = -1, -2
ALIASED = 1e-9  # a pivot's least share of its diagonal element, as in SAS


class Coefficient(NamedTuple):
    column: int  # of the design, or INTERCEPT or SCALE
    predictor: int | None = None  # None if it is common to all the linear predictors


@record
class Likelihood:
    sample: ShiftedSample
    family: Family
    columns: tuple[int, ...]  # of the design, ascending
    intercept: bool = True  # without it, a cumulative model lacks only the first
    observed: bool = False  # whether the information is observed, or else expected
    firth: bool = False  # Firth's penalty, for the binary logit
    unequal_slopes: frozenset[int] = frozenset()  # the columns with a slope for each predictor
    dispersion: float = 1.0  # divides the log likelihood

    def on(self, columns: Sequence[int]) -> "Likelihood":
        return replace(self, columns=tuple(sorted(columns)))

    @property
    def has_slopes_by_level(self) -> bool:
        """Whether any slope differs between the linear predictors."""
        is_nominal = isinstance(self.family, GeneralizedLogit)
        return self.family.predictors > 1 and (is_nominal or bool(self.unequal_slopes))

    @cached_property
    def parameters(self) -> list[Coefficient]:
        each: list[int | None] = [*range(self.family.predictors)]
        if len(each) == 1:
            each = [None]
        intercepts = each
        if not self.intercept:
            intercepts = each[1:] if isinstance(self.family, Cumulative) else []
        is_nominal = isinstance(self.family, GeneralizedLogit)
        slopes = {
            c: each if is_nominal or c in self.unequal_slopes else [None] for c in self.columns
        }
        return [
            *(Coefficient(INTERCEPT, j) for j in intercepts),
            *(Coefficient(column, j) for column in self.columns for j in slopes[column]),
            *([Coefficient(SCALE)] if self.family.has_scale else []),
        ]

    @cached_property
    def parameter_columns(self) -> Ints:
        return np.array([parameter.column for parameter in self.parameters], np.intp)

    @property
    def is_slope(self) -> Flags:
        return self.parameter_columns >= 0

    def places(self, columns: Sequence[int]) -> Ints:
        """The parameters of these columns of the design."""
        return np.flatnonzero(np.isin(self.parameter_columns, columns))

    @cached_property
    def slots(self) -> Ints:
        """Predictors by variables of the rows: each coefficient's parameter, or -1 if none."""
        rows = {column: row for row, column in enumerate((INTERCEPT, *self.columns))}
        slots = np.full((self.family.predictors, len(rows)), -1)
        for place, (column, predictor) in enumerate(self.parameters):
            if column != SCALE:
                slots[slice(None) if predictor is None else predictor, rows[column]] = place
        return slots

    @cached_property
    def shift(self) -> Floats:
        typical = self.sample.typical[list(self.columns)]
        return typical if self.intercept else np.zeros_like(typical)

    def unshift(self, points: Floats, sign: int = 1) -> Floats:
        """A linear map along the first axis. `sign=-1` is its inverse."""
        result = np.array(points, dtype=float)
        if self.intercept:
            for places in self.slots:
                result[places[0]] -= sign * (self.shift @ points[places[1:]])
        return result

    def shifted_functions(self, functions: Floats) -> Floats:
        """Rows of coefficients for the parameters, as those for a point."""
        return functions @ self.unshift(np.eye(len(self.parameters)))

    def coefficients(self, point: Floats) -> Floats:
        return np.concatenate([point, [0.0]])[self.slots]

    def scale(self, point: Floats) -> float:
        return float(point[-1]) if self.family.has_scale else 1.0

    def total(self, function: Callable[[ShiftedRows], T], **combine: Callable[[T, T], T]) -> T:
        return self.sample.total(function, self.columns, self.shift, **combine)

    def at(self, point: Floats) -> Derivatives:
        coefficients = self.coefficients(point)
        arguments = (self.family, coefficients, self.scale(point), self.observed)
        derivatives = self.gathered(self.total(partial(_derivatives, *arguments)))
        if self.firth:
            derivatives = self._penalized(derivatives, coefficients[0])
        return derivatives if self.dispersion == 1 else derivatives.divided(self.dispersion)

    @cached_property
    def _gathering(self) -> Ints | None:
        """The parameter of each coefficient and of the scale; None if they are the parameters."""
        places = np.arange(len(self.parameters))
        slots = np.append(self.slots.ravel(), places[self.parameter_columns == SCALE])
        return None if np.array_equal(slots, places) else slots

    def gathered(self, derivatives: Derivatives) -> Derivatives:
        """From the derivatives for every coefficient of every predictor, those for parameters."""
        size, slots = len(self.parameters), self._gathering
        if slots is None:
            return derivatives
        gradient, information = np.zeros(size + 1), np.zeros((size + 1, size + 1))
        np.add.at(gradient, slots, derivatives.gradient)
        np.add.at(information, np.ix_(slots, slots), derivatives.information)
        return Derivatives(derivatives.log_likelihood, gradient[:-1], information[:-1, :-1])

    def _penalized(self, plain: Derivatives, coefficients: Floats) -> Derivatives:
        """Adds half the log determinant of the information. Its gradient takes another pass."""
        factor = triangle.from_gram(plain.information, len(plain.gradient), ALIASED)[0]
        pivots = factor.diagonal()
        penalty = np.log(pivots[pivots > 0]).sum()
        first = 0 if self.intercept else 1
        change = self.total(partial(_firth_score, coefficients, triangle.inverse(factor), first))
        return Derivatives(
            plain.log_likelihood + penalty, plain.gradient + change, plain.information
        )


def _derivatives(
    family: Family, coefficients: Floats, scale: float, observed: bool, rows: ShiftedRows
) -> Derivatives:
    return family.derivatives(rows, coefficients @ rows.x + rows.offset, scale, observed)


def _firth_score(
    coefficients: Floats, inverse_factor: Floats, first: int, rows: ShiftedRows
) -> Floats:
    eta, x = coefficients @ rows.x + rows.offset, rows.x[first:]
    leverage = rows.mass * LOGIT.derivative(eta) * squares(x.T @ inverse_factor)
    return x @ (leverage * (0.5 - LOGIT.inverse(eta)))


def independent(information: Floats) -> Flags:
    """The parameters that are not aliased with those before them."""
    return triangle.from_gram(information, len(information), ALIASED)[0].diagonal() > 0


def generalized_inverse(matrix: Floats, free: Flags | None = None, singular: float = 0.0) -> Floats:
    """Of a symmetric matrix; 0 in the rows and columns that are not free, or are dependent."""
    if free is None or free.all():
        root = triangle.inverse(triangle.from_gram(matrix, len(matrix), singular)[0])
        return root @ root.T
    result, block = np.zeros_like(matrix), (np.flatnonzero(free)[:, None], free)
    result[block] = generalized_inverse(matrix[block], singular=singular)
    return result
