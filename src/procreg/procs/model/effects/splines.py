"""The EFFECT statement's splines: where their knots lie, and the tables that show them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.engine.smoothing.splines import SplineBasis
from procreg.errors import Position, SasError
from procreg.output.cells import BLANK
from procreg.output.delivery import Delivery
from procreg.output.tables import Column, Span, Table
from procreg.procs.base import Step
from procreg.procs.model.effects.classes import NoRowsError
from procreg.procs.model.effects.design import Spline
from procreg.procs.model.effects.statement import definitions
from procreg.procs.model.effects.terms import Effect
from procreg.procs.shared.columns import count_column, statistic_column, text_column
from procreg.procs.shared.emitting import emit
from procreg.record import record
from procreg.syntax.options import Options


@record
class SplineRequest:
    sources: Sequence[str]
    options: Options
    position: Position


@dataclass
class Splines:
    """`parts` gives the effects that each name stands for: several under SEPARATE."""

    parts: dict[str, list[str]] = field(default_factory=dict)
    requests: dict[str, SplineRequest] = field(default_factory=dict)

    @classmethod
    def of(cls, step: Step, dataset: Dataset) -> "Splines":
        splines = cls()
        for statement, variables in definitions(step, "spline", dataset):
            name, options = statement.body.name, statement.body.options
            sources = {name: [variable.name for variable in variables]}
            if options["separate"]:
                sources = {f"{name}_{source}": [source] for source in sources[name]}
                if taken := next(filter(dataset.find, sources), None):
                    message = f"The effect {taken} has the name of a variable."
                    raise SasError(message, statement.position)
            splines.parts[name] = list(sources)
            for part, names in sources.items():
                splines.requests[part] = SplineRequest(names, options, statement.position)
        return splines

    def schema(self, dataset: Dataset) -> Dataset:
        """The data set with a variable for each spline, against which a model resolves."""
        if not self.parts:
            return dataset
        return dataset.with_variables([*dataset.variables, *map(Variable, self.parts)])

    def expand(self, effects: Sequence[Effect]) -> Sequence[Effect]:
        if not self.parts:
            return effects
        return [
            replace(effect, continuous=names)
            for effect in effects
            for names in product(*(self.parts.get(name, [name]) for name in effect.continuous))
        ]

    def sources(self, name: str) -> Sequence[str]:
        return self.requests[name].sources if name in self.requests else [name]

    def measure(
        self,
        effects: Sequence[Effect],
        dataset: Dataset,
        names: Sequence[str],
        usage: Callable[[pd.DataFrame], np.ndarray],
    ) -> dict[str, Spline]:
        """Those in these effects, with knots from the rows that are used."""
        wanted = {n: self.requests[n] for e in effects for n in e.continuous if n in self.requests}
        if not wanted:
            return {}
        sources = list(dict.fromkeys(s for request in wanted.values() for s in request.sources))
        chunks = ((chunk[sources].to_numpy(), usage(chunk)) for chunk in dataset.chunks(names))
        kept = [np.c_[values, counts][counts > 0] for values, counts in chunks]
        *columns, counts = np.vstack([np.empty((0, len(sources) + 1)), *kept]).T
        if not len(counts):
            raise NoRowsError
        values = dict(zip(sources, columns, strict=True))
        return {
            name: Spline({s: _basis(s, values[s], counts, request) for s in request.sources})
            for name, request in wanted.items()
        }


def _basis(name: str, x: np.ndarray, counts: np.ndarray, request: SplineRequest) -> SplineBasis:
    options, low, high = request.options, float(x.min()), float(x.max())
    method = next(iter(options["knotmethod"]), "equal")
    if low == high:
        raise SasError(f"A spline needs {name} to take more than one value.", request.position)
    knots = _knots(method, x, counts, request)
    if options["naturalcubic"] or "tpf" in options["basis"]:
        switches = options["basis"].arguments("tpf")
        kind, degree = ("natural", 3) if options["naturalcubic"] else ("tpf", options["degree"])
        if kind == "natural" and len(knots) < 2:
            raise SasError(
                f"A natural spline needs two distinct knots in {name}.", request.position
            )
        if "nopowers" in switches:
            return SplineBasis(kind, degree, knots, degree + 1)
        return SplineBasis(kind, degree, knots, int("noint" in switches))
    degree = options["degree"]
    right = max(degree, 1)
    if method == "listwithboundary":
        knots = tuple(sorted(options["knotmethod"].arguments(method)))
        ends = knots[degree - 1 : degree] or (-np.inf,), knots[-right:]
        if len(knots) < degree + right or ends[0][0] > low or ends[1][0] < high:
            raise SasError(
                f"LISTWITHBOUNDARY needs {degree} knots at or below the least value of {name}, "
                f"and {right} at or above the greatest.",
                request.position,
            )
        return SplineBasis("bspline", degree, knots)
    goes_on = method == "equal" and not options["databoundary"]
    beyond = np.arange(right) * ((high - low) / (len(knots) + 1) if goes_on else 0.0)
    inner = [knot for knot in knots if low < knot < high]
    below, above = (low - beyond[:degree][::-1]).tolist(), (high + beyond).tolist()
    return SplineBasis("bspline", degree, (*below, *inner, *above))


def _knots(
    method: str, x: np.ndarray, counts: np.ndarray, request: SplineRequest
) -> tuple[float, ...]:
    """The distinct ones that KNOTMETHOD= places, in order."""
    written = request.options["knotmethod"].arguments(method)
    if method in ("equal", "percentiles"):
        count = 3 if written is None else written
        shares = np.arange(1, count + 1) / (count + 1)
    elif written is None:
        raise SasError(
            f"KNOTMETHOD={method.upper()} needs numbers in parentheses.", request.position
        )
    elif method in ("list", "listwithboundary"):
        return tuple(sorted(set(written)))
    else:
        whole = 100 if method == "percentilelist" else 1
        shares = np.array(written) / whole
        if shares.min() < 0 or shares.max() > 1:
            message = f"The numbers of {method.upper()} must be from 0 to {whole}."
            raise SasError(message, request.position)
    if method in ("equal", "rangefractions"):
        return tuple(np.unique(x.min() + shares * np.ptp(x)).tolist())
    order = np.argsort(x)
    reached, targets = np.cumsum(counts[order]), shares * counts.sum()
    places = np.searchsorted(reached, [targets * (1 - 1e-12), targets * (1 + 1e-12)])
    return tuple(np.unique(x[order[places.clip(max=len(x) - 1)]].mean(axis=0)).tolist())


def show_spline_details(output: Delivery, splines: Splines, fitted: Mapping[str, Spline]) -> None:
    for name, spline in fitted.items():
        for source, basis in (
            spline.bases.items() if splines.requests[name].options["details"] else ()
        ):
            emit(output, "SplineKnots", partial(_knots_table, name, source, basis))
            table = "BSplineDetails" if basis.kind == "bspline" else "TPFSplineDetails"
            emit(output, table, partial(_basis_table, table, name, basis))


def _knots_table(name: str, source: str, basis: SplineBasis) -> Table:
    numbers = np.arange(1.0, len(basis.knots) + 1)
    columns = [count_column("KnotNumber", "Knot\nNumber", numbers)]
    if basis.kind == "bspline":
        is_end = (numbers <= basis.degree) | (numbers[::-1] <= max(basis.degree, 1))
        columns.append(Column("Boundary", "Boundary", np.where(is_end, "*", ""), align="center"))
    columns.append(statistic_column(source, source, basis.knots))
    return Table("SplineKnots", columns, f"Knots for Spline Effect {name}")


def _basis_table(table: str, name: str, basis: SplineBasis) -> Table:
    columns = [count_column("Column", "Column", np.arange(1.0, len(basis) + 1))]
    columns += _supports(basis) if basis.kind == "bspline" else _breaks(basis)
    return Table(table, columns, f"Basis Details for Spline Effect {name}")


def _supports(basis: SplineBasis) -> Iterator[Column]:
    places, knots, span = np.arange(len(basis)), np.array(basis.knots), Span("Support")
    first, last = np.maximum(places - 1, 0), np.minimum(places + basis.degree, len(knots) - 1)
    yield statistic_column("LowerSupport", "", knots[first], span=span)
    yield statistic_column("UpperSupport", "", knots[last], span=span)
    texts = [f"{a + 1}-{b + 1}" for a, b in zip(first, last, strict=True)]
    yield text_column("SupportKnots", "Support\nKnots", texts)


def _breaks(basis: SplineBasis) -> Iterator[Column]:
    pieces = len(basis) - len(basis.powers)
    yield count_column("Power", "Power", np.r_[basis.powers, [basis.degree] * pieces] * 1.0)
    knots = [*[BLANK] * len(basis.powers), *basis.knots[:pieces]]
    yield statistic_column("BreakKnot", "Break Knot", knots)
