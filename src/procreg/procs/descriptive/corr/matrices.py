"""The matrices that PROC CORR prints: correlations, covariances and crossproducts."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from procreg.data.dataset import Dataset, Variable, describe
from procreg.engine.arrays import Floats, over
from procreg.output import cells
from procreg.output.group_reports import BatchTable
from procreg.output.tables import CellFormat, Column, Table
from procreg.procs.descriptive.corr.analysis import CorrelationAnalysis, Roles
from procreg.procs.shared.heads import fold
from procreg.procs.shared.statistics import uniquely_named
from procreg.record import record

_GAPS = (6, 5, 4, 3, 2, 1)
_TITLES = {"pearson": "Pearson", "spearman": "Spearman", "kendall": "Kendall Tau b"}


@record
class _CellLine:
    """One line of every cell. `prefix` goes before a variable's name in ODS OUTPUT."""

    prefix: str
    values: np.ndarray
    format: CellFormat
    sas_format: str = ""


def correlations_name(roles: Roles, method: str) -> str:
    if not roles.partial:
        return f"{method.title()}Corr"
    return "PartialCorr" if method == "pearson" else f"Partial{method.title()}Corr"


def correlations(analysis: CorrelationAnalysis, method: str) -> Table:
    roles, options = analysis.roles, analysis.options
    layers = _correlation_layers(analysis, method, analysis.common_n is None)
    partial = "Partial " if roles.partial else ""
    words = _TITLES[method].split(" ", 1)
    title = [f"{words[0]} {partial}{''.join(w + ' ' for w in words[1:])}Correlation Coefficients"]
    if any(layer.prefix == "P" for layer in layers):
        symbol, parameter = ("tau", "Tau") if method == "kendall" else ("r", "Rho")
        title.append(f"Prob > |{symbol}| under H0: {partial}{parameter}=0")
    if analysis.common_n is None:
        title.append("Number of Observations")
    else:
        title[0] += f", N = {analysis.common_n:.0f} "
    name = correlations_name(roles, method)
    if options["rank"] or options["best"]:
        return _ranked(name, "\n".join(title), roles, layers, options["best"])
    return _matrix(name, "\n".join(title), roles, layers, [v.name for v in roles.across], 8)


def _correlation_layers(
    analysis: CorrelationAnalysis, method: str, with_counts: bool
) -> list[_CellLine]:
    roles, coefficients = analysis.roles, analysis.coefficients(method)
    layers = [_CellLine("", roles.block(coefficients.r), cells.fixed(8, 5), "8.5")]
    if coefficients.p is not None and not analysis.options["noprob"]:
        p = np.where(np.eye(len(roles.every), dtype=bool), cells.BLANK, coefficients.p)
        layers.append(_CellLine("P", roles.block(p), cells.pvalue, "PVALUE6.4"))
    if with_counts:
        layers.append(_CellLine("N", roles.block(analysis.raw.n), cells.best(12)))
    return layers


def pearson_batches(batch: CorrelationAnalysis) -> list[BatchTable]:
    """PearsonCorr of the BY groups whose pairs have a common N, and of the others."""
    roles, tables = batch.roles, []
    for common in (True, False):
        if len(groups := np.flatnonzero(batch.has_common_n == common)):
            every = _correlation_layers(batch, "pearson", not common)
            layers = [replace(layer, values=layer.values[groups]) for layer in every]
            data = functools.partial(_data, roles.down, layers, [v.name for v in roles.across])
            tables.append(BatchTable(Table("PearsonCorr", [], data=data), groups))
    return tables


def crossproducts_name(roles: Roles, kind: str) -> str:
    return f"Partial{kind.title()}" if roles.partial and kind != "sscp" else kind.title()


def crossproducts(analysis: CorrelationAnalysis, kind: str) -> Table:
    """`kind` is "sscp", "csscp" or "cov". Where pairs differ in rows, cells show their parts."""
    roles, pairs, divisor = analysis.roles, analysis.pairs, analysis.divisor
    partial = "Partial " if roles.partial and kind != "sscp" else ""
    if kind == "cov":
        matrix, pair_squares = analysis.covariance, over(pairs.css, divisor)
        title = f"{partial}Covariance Matrix, DF = {roles.block(divisor)[0, 0]:g}"
        in_parts = (
            "Variances and Covariances\nCovariance / Row Var Variance / Col Var Variance / DF"
        )
    elif kind == "csscp":
        matrix, pair_squares, title = pairs.csscp, pairs.css, f"{partial}CSSCP Matrix"
        in_parts = "Corrected Sums of Squares and Crossproducts\nCSSCP / Row Var CSS / Col Var CSS"
    else:
        matrix, pair_squares, title = analysis.raw.sscp, analysis.raw.uss, "SSCP Matrix"
        in_parts = "Sums of Squares and Crossproducts\nSSCP / Row Var SS / Col Var SS"
    parts = (
        {"": matrix}
        if analysis.common_n is not None
        else {"": matrix, "R": pair_squares, "C": pair_squares.T}
    )
    blocks = {prefix: roles.block(part) for prefix, part in parts.items()}
    form = _shared_format(np.array(list(blocks.values())))
    layers = [_CellLine(prefix, block, form) for prefix, block in blocks.items()]
    if analysis.common_n is None:
        title = in_parts
        if kind == "cov":
            layers.append(_CellLine("DF", roles.block(divisor), cells.best(12)))
    name = crossproducts_name(roles, kind)
    return _matrix(name, title, roles, layers, [v.name for v in roles.across], 12)


def _shared_format(values: Floats) -> CellFormat:
    """Ten digits of the largest value, and as many decimals for all."""
    digits = len(f"{np.abs(values[np.isfinite(values)]).max(initial=0):.0f}")
    return cells.fixed(12, max(0, 10 - digits))


def _ranked(
    name: str, title: str, roles: Roles, layers: Sequence[_CellLine], best: int | None
) -> Table:
    order = np.argsort(-np.abs(layers[0].values), axis=1, kind="stable")[:, :best]
    names = np.array([variable.name for variable in roles.across], object)[order]
    ranked = [_CellLine("Best", names, str)] + [
        _CellLine(x.prefix or "R", np.take_along_axis(x.values, order, 1), x.format, x.sas_format)
        for x in layers
    ]
    numbers = [str(place + 1) for place in range(order.shape[1])]
    return _matrix(name, title, roles, ranked, numbers, 8, headed=False)


def _matrix(
    name: str,
    title: str,
    roles: Roles,
    layers: Sequence[_CellLine],
    across: Sequence[str],
    width: int,
    headed: bool = True,
) -> Table:
    stubs = [f"{v.name}\n{v.label}" if v.label else v.name for v in roles.down]
    columns = [Column("", "", stubs, align="left", key=True)]
    for place, head in enumerate(across):
        lines = ([x.format(value) for value in x.values[:, place].tolist()] for x in layers)
        texts = ["\n".join(cell) for cell in zip(*lines, strict=True)]
        columns.append(Column("", "\n".join(fold(head, width)) * headed, texts, width=width))
    spaced = len(layers) > 1 or any(variable.label for variable in roles.down)
    return Table(
        name,
        columns,
        title,
        gaps=_GAPS,
        blanks_before=frozenset(range(1, len(stubs)) if spaced else ()),
        data=lambda: _data(roles.down, layers, across),
    )


def _data(down: Sequence[Variable], layers: Sequence[_CellLine], across: Sequence[str]) -> Dataset:
    keys = {"Variable": [v.name for v in down], "Label": [v.label for v in down]}
    groups = layers[0].values[..., 0].size // len(down)
    named: list[tuple] = [
        (name, values * groups, "") for name, values in keys.items() if any(values)
    ]
    for layer in layers:
        named += [
            (layer.prefix + n, layer.values[..., i].ravel(), layer.sas_format)
            for i, n in enumerate(across)
        ]
    return uniquely_named((describe(n, values, format=form), values) for n, values, form in named)
