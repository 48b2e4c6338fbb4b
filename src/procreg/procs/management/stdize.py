"""PROC STDIZE: variables standardized by a choice of location and scale, and gaps filled."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.engine.arrays import Floats, over, root
from procreg.engine.descriptive.row_groups import RowGroups
from procreg.engine.descriptive.statistics import Description
from procreg.errors import SasError
from procreg.output import cells
from procreg.output.tables import Column, Table
from procreg.procs.base import Procedure, Step
from procreg.procs.shared.columns import count_column, text_column
from procreg.procs.shared.common import (
    BY,
    DATA,
    FREQ,
    INPUT_STATEMENTS,
    VAR,
    WEIGHT,
    note_rows_read,
    open_input,
)
from procreg.procs.shared.groups import Grouping, read_by_rows
from procreg.procs.shared.statistics import (
    PERCENTILE_DEFINITION,
    VARDEF,
    Weighting,
    analysis_variables,
)
from procreg.record import record
from procreg.syntax.datasets import INPUT_DATASET, OUTPUT_DATASET, DatasetRef
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import NAME, NUMBERS, Choice, Number, Reader
from procreg.syntax.options import Option, Options, OptionTable, flags

_NORMAL_QUARTILE = 0.6744897501960817


@record
class _Standardization:
    """As in SAS, only the methods that are made of sums take weights."""

    location_name: str
    scale_name: str
    measure: Callable[[Description], tuple[Floats | float, Floats | float]]
    is_weighted: bool = False
    in_normal_sample: float = 1.0  # its scale over the standard deviation, for NORM


def _median_deviation(sample: Description) -> Floats:
    groups = sample.groups
    deviations = np.abs(sample.values - sample.percentile(50)[groups.codes])
    return Description(
        deviations, RowGroups(groups.codes, groups.size, freq=groups.freq)
    ).percentile(50)


_METHODS = {
    "mean": _Standardization("mean", "1", lambda d: (d.mean, 1.0), True),
    "median": _Standardization("median", "1", lambda d: (d.percentile(50), 1.0)),
    "sum": _Standardization("0", "sum", lambda d: (0.0, d.sum), True),
    "euclen": _Standardization("0", "Euclidean length", lambda d: (0.0, root(d.uss)), True),
    "ustd": _Standardization(
        "0", "standard deviation about origin", lambda d: (0.0, root(over(d.uss, d.n))), True
    ),
    "std": _Standardization("mean", "standard deviation", lambda d: (d.mean, d.std), True),
    "range": _Standardization("minimum", "range", lambda d: (d.min, d.range)),
    "midrange": _Standardization(
        "midrange", "range/2", lambda d: ((d.min + d.max) / 2, d.range / 2)
    ),
    "maxabs": _Standardization(
        "0", "maximum absolute value", lambda d: (0.0, np.maximum(-d.min, d.max))
    ),
    "iqr": _Standardization(
        "median",
        "interquartile range",
        lambda d: (d.percentile(50), d.qrange),
        in_normal_sample=2 * _NORMAL_QUARTILE,
    ),
    "mad": _Standardization(
        "median",
        "median abs dev from median",
        lambda d: (d.percentile(50), _median_deviation(d)),
        in_normal_sample=_NORMAL_QUARTILE,
    ),
}
_METHOD_NAME = Choice(" ".join(_METHODS), "abw ahuber awave agk spacing l")


def _read_method(cursor: Cursor) -> str | DatasetRef:
    if cursor.accept("in"):
        return INPUT_DATASET.read(cursor.group(), "METHOD")
    return _METHOD_NAME.read(cursor, "METHOD")


def _read_filling(cursor: Cursor) -> str | float:
    return cursor.number() if cursor.sees_number() else _METHOD_NAME.read(cursor, "MISSING")


OPTIONS = OptionTable(
    DATA,
    Option("out", OUTPUT_DATASET),
    Option("outstat", OUTPUT_DATASET),
    Option("method", Reader(f"{_METHOD_NAME.description}, IN(data set)", _read_method), "std"),
    Option("missing", Reader("method or number", _read_filling)),
    Option("add", Number()),
    Option("mult", Number()),
    Option("fuzz", Number(0), 1e-14),
    Option("oprefix", NAME, bare="O"),
    Option("sprefix", NAME, "", bare="S"),
    Option("pctldef", PERCENTILE_DEFINITION, 5),
    Option("pctlmtd", Choice("ord_stat", "onepass p2")),
    Option("pctlpts", NUMBERS, ()),
    VARDEF,
    *flags("replace reponly nomiss norm pstat"),
    unsupported="initial keeplen nmarkers snorm unstd unstdize",
)


class _Measures:
    """One variable's statistics, each with a value for every BY group."""

    def __init__(self, values: Floats, groups: Mapping[bool, RowGroups], options: Options) -> None:
        """`groups` holds the rows with their weights under True, and without under False."""
        self._samples = {
            is_weighted: Description(values, rows, options["vardef"], options["pctldef"])
            for is_weighted, rows in groups.items()
        }
        self.sample, self._options = self._samples[True], options

    def by_method(self, name: str) -> dict[str, Floats]:
        method = _METHODS[name]
        location, scale = method.measure(self._samples[method.is_weighted])
        if self._options["norm"]:
            scale = scale / method.in_normal_sample
        ones = np.ones(self.sample.groups.size)
        return {"LOCATION": location * ones, "SCALE": scale * ones, "ADD": 0 * ones, "MULT": ones}


def run(step: Step, context: Context) -> None:
    options, dataset = step.options, open_input(step, context)
    weighting = replace(Weighting.of(step, dataset), positive_only=True)
    variables = analysis_variables(step, dataset, weighting.variables)
    rows = read_by_rows(step, dataset, context)
    codes, (weight, freq) = rows.codes, weighting.arrays(rows.frame)
    if options["nomiss"]:
        codes = np.where(rows.frame[[v.name for v in variables]].isna().any(axis=1), -1, codes)
    groups = {True: RowGroups(codes, len(rows), weight, freq)}
    groups[False] = RowGroups(codes, len(rows), freq=freq)
    method = options["method"]
    stored_measures = None if isinstance(method, str) else context.open(method)
    statistics, results = {}, {}
    for variable in variables:
        values = rows.frame[variable.name].to_numpy()
        measures = _Measures(values, groups, options)
        chosen = (
            _stored(stored_measures, variable, rows)
            if stored_measures
            else measures.by_method(method)
        )
        for name in ("add", "mult"):
            if name in options:
                chosen[name.upper()] = np.full(len(rows), options[name])
        if not options["reponly"] and not (chosen["SCALE"] > 0).all():
            context.log.warning(
                f"The scale estimator for variable {variable.name} is less than or equal to 0. "
                f"Variable {variable.name} will not be standardized.",
                step.position,
            )
        results[variable] = _standardized(values, chosen, measures, rows.codes, options)
        statistics[variable] = chosen | _counts(measures.sample, rows, options)
    if options["pstat"] and context.output.wants("Statistics"):
        _deliver(statistics, rows, _METHODS.get(method), context)
    note_rows_read(len(rows.frame), dataset, context)
    if options["outstat"]:
        context.save(options["outstat"], _outstat(statistics, rows))
    context.save(options["out"], _output(dataset, rows, results, options))


def _stored(measures: Dataset, variable: Variable, rows: Grouping) -> dict[str, Floats]:
    """METHOD=IN: the rows of an OUTSTAT= data set, matched by the BY variables that it has."""
    frame = measures.frame()
    types = frame[measures.variable("_TYPE_").name].astype(object).map(str).str.upper()
    keys = [(match.name, values) for v, values in rows.values if (match := measures.find(v.name))]
    column = frame[measures.variable(variable.name).name]
    stored = {}
    for kind, default in {"LOCATION": None, "SCALE": None, "ADD": 0.0, "MULT": 1.0}.items():
        chosen = types == kind
        stored_keys = zip(*(frame[name][chosen] for name, _ in keys), types[chosen], strict=True)
        by_key = dict(zip(stored_keys, column[chosen], strict=True))
        wanted = list(zip(*(values for _, values in keys), [kind] * len(rows), strict=True))
        if default is None and not all(key in by_key for key in wanted):
            raise SasError(f"Data set {measures.name} lacks a row with _TYPE_={kind}.")
        stored[kind] = np.array([by_key.get(key, default) for key in wanted], float)
    return stored


def _standardized(
    values: Floats,
    chosen: Mapping[str, Floats],
    measures: _Measures,
    codes: np.ndarray,
    options: Options,
) -> Floats:
    """A method's location fills a gap before standardizing, and a number after it."""
    is_gap, filling = np.isnan(values), options["missing"]
    if isinstance(filling, str):
        values = np.where(is_gap, measures.by_method(filling)["LOCATION"][codes], values)
    elif options["replace"] or options["reponly"]:
        values = np.where(is_gap, chosen["LOCATION"][codes], values)
    if not options["reponly"]:
        location, scale, add, mult = (
            _by_row(chosen[name], codes) for name in ("LOCATION", "SCALE", "ADD", "MULT")
        )
        scores = over(values - location, scale)
        scores[np.abs(scores) < options["fuzz"]] = 0.0
        is_kept = np.isnan(scores)
        scores *= mult
        scores += add
        scores[is_kept] = values[is_kept]
        values = scores
    return np.where(is_gap, filling, values) if isinstance(filling, float) else values


def _by_row(by_group: Floats, codes: np.ndarray) -> Floats:
    """One value will do if the groups share it."""
    return by_group[:1] if (by_group == by_group[:1]).all() else by_group.take(codes)


def _counts(sample: Description, rows: Grouping, options: Options) -> dict[str, Floats]:
    read, used = rows.sizes.astype(float), sample.groups.sizes.astype(float)
    counts = {"N": sample.n, "NObsRead": read, "NObsUsed": used, "NObsMiss": read - used}
    percentiles = {f"P{p:g}".replace(".", "_"): sample.percentile(p) for p in options["pctlpts"]}
    return counts | percentiles


def _deliver(
    statistics: Mapping[Variable, Mapping[str, Floats]],
    rows: Grouping,
    method: _Standardization | None,
    context: Context,
) -> None:
    if not context.output.wants("Statistics"):
        return
    title = "Location and Scale Measures"
    if method:
        title += f"\n\nLocation = {method.location_name}     Scale = {method.scale_name}"
    for group in range(len(rows)):
        location, scale, n = (
            [measures[name][group] for measures in statistics.values()]
            for name in ("LOCATION", "SCALE", "N")
        )
        columns = [
            text_column("Name", "Name", [variable.name for variable in statistics]),
            Column("Location", "Location", location, cells.fixed(12, 6), 12),
            Column("Scale", "Scale", scale, cells.fixed(12, 6), 12),
            count_column("N", "N", n, 8),
        ]
        context.output.page(["The STDIZE Procedure"], rows.by(group))
        context.output.table(Table("Statistics", columns, title))


def _outstat(statistics: Mapping[Variable, Mapping[str, Floats]], rows: Grouping) -> Dataset:
    types = list(next(iter(statistics.values())))
    columns: list[tuple[Variable, Sequence[object] | np.ndarray]] = [
        (variable, values.repeat(len(types))) for variable, values in rows.values
    ]
    columns.append((Variable("_TYPE_", True, max(map(len, types))), types * len(rows)))
    for variable, measures in statistics.items():
        columns.append((Variable(variable.name), np.column_stack(list(measures.values())).ravel()))
    return Dataset.from_columns(columns)


def _output(
    dataset: Dataset, rows: Grouping, results: Mapping[Variable, Floats], options: Options
) -> Dataset:
    """Under OPREFIX= the originals stay, renamed, and the standardized variables follow them."""
    columns, added = [], []
    for variable in dataset.variables:
        values = rows.frame[variable.name].array
        if variable not in results:
            columns.append((variable, values))
            continue
        standardized = replace(variable, name=options["sprefix"] + variable.name, length=8)
        result = (standardized, results[variable])
        if options["oprefix"]:
            columns.append((replace(variable, name=options["oprefix"] + variable.name), values))
            added.append(result)
        else:
            columns.append(result)
    names = [variable.name.upper() for variable, _ in columns + added]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise SasError(f"OPREFIX= and SPREFIX= would give two variables the name {twice}.")
    return Dataset.from_columns(columns + added)


STATEMENTS = (BY, VAR, FREQ, WEIGHT, *INPUT_STATEMENTS)
PROCEDURE = Procedure("stdize", OPTIONS, STATEMENTS, run, unsupported="location scale")
