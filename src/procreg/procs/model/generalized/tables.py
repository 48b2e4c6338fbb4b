"""The columns and tables that PROC LOGISTIC and PROC GENMOD lay out alike."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from procreg.data.dataset import Variable
from procreg.data.values import value_text
from procreg.engine.arrays import Floats, unit_diagonal
from procreg.engine.generalized.fit import ChiSquare
from procreg.output.cells import BLANK, aligned_decimals, best
from procreg.output.delivery import Delivery
from procreg.output.tables import CellFormat, Column, Span, Table
from procreg.procs.model.effects.classes import Factor
from procreg.procs.model.generalized.model import GeneralizedModel
from procreg.procs.model.rows import RowPiece
from procreg.procs.shared.columns import Values, count_column, fixed_column, p_column, text_column
from procreg.procs.shared.heads import fold_tightly

WIDE_GAPS = (5, 4, 3, 2)
JOINT_TESTS_NOTE = (
    "NOTE: Under full-rank parameterizations, Type 3 effect tests are replaced by joint tests. The "
    "joint test for an effect is a test that all the parameters associated with that effect are "
    "zero. Such joint tests might not be equivalent to Type 3 effect tests under GLM "
    "parameterization."
)
DIVERGENCE = (
    "The convergence criterion is met, but some estimates are still growing without bound, as when "
    "a level has no events. They, their standard errors and their Wald tests are not valid."
)
estimate_text = aligned_decimals(8, 3)


def estimate_column(name: str, head: str, values: Values, **layout: Any) -> Column:
    return Column(name, head, values, estimate_text, 8, sas_format="D8.", **layout)


def limit_columns(
    head: str,
    lower: Values,
    upper: Values,
    shown: CellFormat = estimate_text,
    names: tuple[str, str] = ("LowerCL", "UpperCL"),
    gap: int | None = None,
) -> list[Column]:
    span, caption = Span(head, gap=gap), " ".join(head.split()).removesuffix("s")
    return [
        Column(name, "", values, shown, 8, span=span, label=f"{side} {caption}")
        for name, side, values in zip(names, ("Lower", "Upper"), (lower, upper), strict=True)
    ]


def chi_square_columns(
    tests: Sequence[ChiSquare], name: str = "ChiSq", head: str = "Chi-Square"
) -> tuple[Column, Column, Column]:
    """The statistic, its degrees of freedom and its probability."""
    return (
        fixed_column(name, head, [test.value for test in tests], 10, 4),
        count_column("DF", "DF", [float(test.df) for test in tests], 4),
        p_column("ProbChiSq", "Pr > ChiSq", [test.probability for test in tests]),
    )


def level_columns(
    levels: Sequence[Sequence[str]], prefix: str, first: int, gap: int | None
) -> list[Column]:
    """The CLASS levels that follow the names of parameters."""
    return [
        text_column(
            f"{prefix}{first + place}",
            "",
            [each[place] if place < len(each) else "" for each in levels],
            gap=gap,
            key=True,
        )
        for place in range(max(map(len, levels), default=0))
    ]


def id_columns(held: RowPiece) -> list[Column]:
    return [variable_column(held, variable) for variable in held.rows.spec.ids]


def variable_column(held: RowPiece, variable: Variable) -> Column:
    """An input variable's values in a table that has a row for each observation."""
    shown = partial(value_text, variable=variable, formats=held.rows.context.formats)
    column = Column(variable.name, variable.name, held.chunk[variable.name].to_numpy(), shown)
    return replace(column, align="left") if variable.is_text else column


def name_in_use(output: Delivery, name: str, older: str) -> str:
    """A table's ODS name, or another that SAS takes for it, if the program has that one."""
    paths = [*output.selection.paths, *output.captured_paths]
    return older if any(not path.is_label and path.may_match(older) for path in paths) else name


def design_variables_table(factors: Iterable[Factor], name: str) -> Table:
    factors = list(factors)
    width = max(len(factor.coding.labels) for factor in factors)
    matrices = [factor.coding.dense() for factor in factors]
    padded = [np.pad(m, ((0, 0), (0, width - m.shape[1])), constant_values=BLANK) for m in matrices]
    values = np.vstack(padded)
    is_whole = all((matrix == np.round(matrix)).all() for matrix in matrices)
    head = Span("Design Variables" if width > 2 else "Design\nVariables")
    classes = [f.variable.name if not level else "" for f in factors for level in range(len(f))]
    columns = [
        text_column("Class", "Class", classes, key=True),
        text_column("Value", "Value", [text for f in factors for text in f.texts], key=True),
        *(
            Column(f"X{j}", "", column, best(8 if is_whole else 6), 2, span=head, centre_cells=True)
            for j, column in enumerate(values.T, 1)
        ),
    ]
    starts = frozenset(np.cumsum([len(factor) for factor in factors]).tolist())
    return Table(name, columns, "Class Level Information", gaps=WIDE_GAPS, blanks_before=starts)


def response_profile(model: GeneralizedModel, least_width: int, gaps: Sequence[int]) -> Table:
    levels, totals = model.levels, model.totals
    assert levels is not None
    if levels.factor is None:
        outcome = text_column("Outcome", "Binary\nOutcome", levels.texts, least_width)
    else:
        variable = levels.factor.variable
        head = "\n".join(fold_tightly(variable.name, max(12, *map(len, levels.texts))))
        outcome = text_column("Outcome", head, levels.texts, least_width)
        if not (variable.is_text or variable.format):
            outcome = replace(outcome, align="right")
    columns = [
        count_column("OrderedValue", "Ordered\nValue", np.arange(1.0, len(levels) + 1), 8),
        outcome,
        Column("Count", "Total\nFrequency", totals.counts[levels.places], best(9), 8),
    ]
    if model.rows.spec.weight:
        columns.append(
            Column("Weight", "Total\nWeight", totals.weights[levels.places], best(10), 10)
        )
    return Table("ResponseProfile", columns, "Response Profile", gaps=gaps)


def matrix_table(
    name: str, covariance: Floats, names: Sequence[str], corner: str, shown: CellFormat, width: int
) -> Table:
    """CovB, or CorrB."""
    kind = "Covariance" if name == "CovB" else "Correlation"
    matrix = covariance if name == "CovB" else unit_diagonal(covariance)
    columns = [
        text_column("Parameter" if corner else "RowName", corner, names, key=True),
        *(
            Column(each, "\n".join(fold_tightly(each, 10)), values, shown, width, label=each)
            for each, values in zip(names, matrix.T, strict=True)
        ),
    ]
    return Table(name, columns, f"Estimated {kind} Matrix")


def wrapped(head: str, width: int = 20) -> str:
    return textwrap.fill(head, width)
