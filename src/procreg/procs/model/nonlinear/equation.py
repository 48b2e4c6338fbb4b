"""One equation of a model's program, evaluated with its derivatives on the rows of a data set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from procreg.data.dataset import Variable
from procreg.datastep.blocks import array_of
from procreg.datastep.environment import deep_recursion
from procreg.datastep.slots import Slot
from procreg.datastep.tree import Steps
from procreg.engine.arrays import Flags, Floats
from procreg.engine.nonlinear.tangent import (
    BLOCK_ROWS,
    Linearization,
    block_triangle,
    merged_triangle,
)
from procreg.procs.model.effects.classes import NoRowsError
from procreg.procs.model.nonlinear.derivatives import DifferentiatedProgram, slots_read
from procreg.procs.model.nonlinear.program import ModelProgram, ProgramRun
from procreg.procs.model.rows import ModelRows
from procreg.record import record

_GRID_PASS, _FINAL_PASS = -1.0, np.nan  # the values of _ITER_


@record
class Equation:
    """The variables of a program, by their part in a fit.

    Without a `response`, the prediction is to be 0. `written` has the derivatives that the program
    gives itself, by the numbers of one parameter or two.
    """

    program: ModelProgram
    parameters: Sequence[Slot]
    predicted: Slot
    response: Slot | None
    weights: Sequence[Slot] = ()
    loss: Slot | None = None
    written: Mapping[tuple[int, ...], Slot] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [slot.name for slot in self.parameters]

    @property
    def inputs(self) -> list[Variable]:
        return list(self.program.inputs.values())

    @cached_property
    def regressors(self) -> list[Variable]:
        """The inputs that a prediction may need."""
        read = {*slots_read(self.program.steps)} - {self.response}
        read |= {source for source, _ in self.program.lagged.values()}
        return [variable for slot, variable in self.program.inputs.items() if slot in read]

    @cached_property
    def first(self) -> DifferentiatedProgram:
        return self._differentiated(self.program.steps, [self.predicted])

    @cached_property
    def gradient(self) -> list[Slot]:
        return [self.first.derivative(self.predicted, k) for k in range(len(self.parameters))]

    @cached_property
    def second(self) -> DifferentiatedProgram:
        return self._differentiated(self.first.steps, self.gradient)

    def _differentiated(self, steps: Steps, outputs: Sequence[Slot]) -> DifferentiatedProgram:
        with deep_recursion():
            return DifferentiatedProgram(steps, self.parameters, outputs, self.program.pdv)


class EquationValues(NamedTuple):
    """Of all the rows, used or not."""

    observed: Floats
    predicted: Floats
    derivatives: Floats  # rows by parameters
    weight: Floats
    used: Flags

    @property
    def residual(self) -> Floats:
        return self.observed - self.predicted

    def take(self, rows: slice | Flags) -> "EquationValues":
        parts: list[Any] = [part[rows] for part in self]
        return EquationValues(*parts)


class _Evaluation:
    """A block of rows at some values of the parameters."""

    def __init__(self, equation: Equation, run: ProgramRun) -> None:
        self.run, self._equation = run, equation
        self.predicted = run.column(equation.predicted)
        response = equation.response
        self.observed = run.column(response) if response else np.zeros(run.count)
        self.residual = self.observed - self.predicted
        weights = [run.column(slot) for slot in equation.weights]
        self.weight = np.prod(weights, axis=0) if weights else None

    def losses(self) -> Floats:
        """Each row's part of the objective: NaN if the row cannot be used."""
        losses = self.residual**2
        if self.weight is not None:
            losses *= np.where(self.weight >= 0, self.weight, np.nan)
        if self._equation.loss is None:
            return losses
        return np.where(np.isnan(losses), np.nan, self.run.column(self._equation.loss))

    def derivative(self, *parameters: int) -> Any:
        equation = self._equation
        slot = equation.gradient[parameters[0]]
        if len(parameters) == 2:
            slot = equation.second.derivative(slot, parameters[1])
        exact, written = self.run.get(slot, None), equation.written.get(parameters)
        if written is None:
            return exact
        return np.where(np.isnan(self.run.column(written)), exact, self.run.column(written))

    def augmented(self) -> Floats:
        """The derivatives and then the residuals, a row for each."""
        matrix = np.empty((len(self._equation.parameters) + 1, self.run.count))
        for k in range(len(matrix) - 1):
            matrix[k] = self.derivative(k)
        matrix[-1] = self.residual
        return matrix

    def second_order_sums(self, factors: Floats, used: Flags) -> Floats:
        """Each row of `factors`, which holds the used rows, times each second derivative."""
        count = len(self._equation.parameters)
        sums = np.zeros((len(factors), count, count))
        for j, k in zip(*np.triu_indices(count), strict=True):
            second = np.broadcast_to(self.derivative(int(j), int(k)), len(used))[used]
            sums[:, j, k] = sums[:, k, j] = factors @ np.nan_to_num(second)
        return sums


class EquationRows:
    """A row is used where the response, the prediction and its derivatives all have values."""

    def __init__(self, equation: Equation, frame: pd.DataFrame) -> None:
        self.equation, self.count = equation, len(frame)
        inputs = equation.program.inputs
        self._columns = {slot: array_of(frame[v.name], slot) for slot, v in inputs.items()}
        for slot, (source, lag) in equation.program.lagged.items():
            self._columns[slot] = pd.Series(self._columns[source]).shift(lag).to_numpy()

    @classmethod
    def of(cls, equation: Equation, rows: ModelRows) -> "EquationRows":
        names = [variable.name for variable in equation.inputs] or rows.spec.names
        frame = rows.dataset.frame(names)
        if not len(frame):
            raise NoRowsError
        return cls(equation, frame)

    def _evaluate(self, steps: Steps, rows: Any, values: Any, iteration: float) -> _Evaluation:
        """`rows` is a slice or row numbers, and `values` has one or a column for each parameter."""
        equation = self.equation
        loaded = {slot: column[rows] for slot, column in self._columns.items()}
        loaded.update(zip(equation.parameters, values, strict=True))
        with deep_recursion():
            run = equation.program.run(steps, loaded, self._numbers[rows], iteration)
        return _Evaluation(equation, run)

    @cached_property
    def _numbers(self) -> Floats:
        return np.arange(1.0, self.count + 1)

    def _blocks(self, steps: Steps, estimate: Floats, iteration: float) -> Iterator[_Evaluation]:
        for start in range(0, self.count, BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            yield self._evaluate(steps, rows, estimate.tolist(), iteration)

    @np.errstate(all="ignore")
    def objectives(self, points: Floats) -> tuple[Floats, Floats]:
        """The objective at each row of `points`, and the rows used. Many points share a pass."""
        steps, totals, counts = self.equation.program.steps, *np.zeros((2, len(points)))
        together = max(BLOCK_ROWS // self.count, 1)
        for first in range(0, len(points), together):
            span = slice(first, first + together)
            batch = points[span]
            blocks: Any = self._blocks(steps, batch[0], _GRID_PASS)
            if together > 1:
                rows = np.tile(np.arange(self.count), len(batch))
                blocks = [self._evaluate(steps, rows, batch.T.repeat(self.count, 1), _GRID_PASS)]
            for block in blocks:
                losses = block.losses().reshape(len(batch), -1)
                totals[span] += np.nansum(losses, axis=1)
                counts[span] += np.isfinite(losses).sum(axis=1)
        return totals, counts

    @np.errstate(all="ignore")
    def linearize(self, estimate: Floats, iteration: int, curved: bool = False) -> Linearization:
        """With `curved`, it has the second derivatives that Newton's method needs."""
        program = self.equation.second if curved else self.equation.first
        triangles, n, objective, curvature = [], 0, 0.0, np.zeros((len(estimate),) * 2)
        for block in self._blocks(program.steps, estimate, float(iteration)):
            matrix, losses = block.augmented(), block.losses()
            used, weight = _usable(matrix, losses), block.weight
            if not used.all():
                matrix, losses = matrix[:, used], losses[used]
                weight = None if weight is None else weight[used]
            if curved:
                residual = matrix[-1:] if weight is None else matrix[-1:] * weight
                curvature += block.second_order_sums(residual, used)[0]
            if weight is not None:
                matrix *= np.sqrt(weight)
            if len(losses):
                triangles.append(block_triangle(matrix))
            n, objective = n + len(losses), objective + float(losses.sum())
        triangle = merged_triangle(triangles, len(estimate) + 1)
        return Linearization(estimate, triangle, n, objective, curvature if curved else None)

    @np.errstate(all="ignore")
    def second_order_products(self, estimate: Floats) -> Floats:
        """The weighted sums of each derivative times each second derivative."""
        sums = np.zeros((len(estimate),) * 3)
        for block in self._blocks(self.equation.second.steps, estimate, _FINAL_PASS):
            matrix = block.augmented()
            used = _usable(matrix, block.losses())
            weighted = matrix[:-1] if block.weight is None else matrix[:-1] * block.weight
            sums += block.second_order_sums(weighted[:, used], used)
        return sums

    @np.errstate(all="ignore")
    def values(self, estimate: Floats, acting: bool = False) -> EquationValues:
        """With `acting`, PUT and CALL SYMPUT take effect."""
        observed, predicted, weight = np.ones((3, self.count))
        derivatives, used = np.empty((len(estimate), self.count)), np.empty(self.count, bool)
        blocks = self._blocks(self.equation.first.steps, estimate, _FINAL_PASS)
        for start, block in zip(range(0, self.count, BLOCK_ROWS), blocks, strict=True):
            span, matrix = slice(start, start + BLOCK_ROWS), block.augmented()
            observed[span], predicted[span] = block.observed, block.predicted
            derivatives[:, span], used[span] = matrix[:-1], _usable(matrix, block.losses())
            if block.weight is not None:
                weight[span] = block.weight
            if acting:
                block.run.act()
        return EquationValues(observed, predicted, derivatives.T, weight, used)

    def variables(self, estimate: Floats, slots: Sequence[Slot]) -> list[Floats]:
        """What numeric variables of the differentiated program hold at its end."""
        columns = np.empty((len(slots), self.count))
        blocks = self._blocks(self.equation.first.steps, estimate, _FINAL_PASS)
        for start, block in zip(range(0, self.count, BLOCK_ROWS), blocks, strict=True):
            for column, slot in zip(columns, slots, strict=True):
                column[start : start + BLOCK_ROWS] = block.run.get(slot, None)
        return list(columns)

    def observed(self, estimate: Floats) -> Floats:
        response = self.equation.response
        if response is None:
            return np.zeros(self.count)
        return (
            self.variables(estimate, [response])[0] if response.assigned else self.column(response)
        )

    def column(self, slot: Slot) -> Floats:
        return self._columns[slot]

    @cached_property
    def complete(self) -> Flags:
        """The rows that have every numeric input."""
        complete = np.ones(self.count, bool)
        for slot, column in self._columns.items():
            if not slot.is_text:
                complete &= column == column
        return complete


def _usable(augmented: Floats, losses: Floats) -> Flags:
    cells = augmented.ravel()
    if np.isfinite(cells @ cells + losses.sum()):  # the usual case, and much quicker to tell
        return np.ones(len(losses), bool)
    return np.isfinite(losses + augmented.sum(axis=0))
