"""The OUTPUT statement: the statistics of the last table request, as a data set."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Variable
from procreg.output.tables import Table
from procreg.procs.descriptive.freq.counting import Margin
from procreg.procs.descriptive.freq.lists import Columns
from procreg.record import record
from procreg.syntax.options import Options

_MEASURES = "gamma kentb stutc smdcr smdrc pcorr scorr lamcr lamrc lamdas ucr urc u"
_COMMON = "mhor lgor mhrrc1 lgrrc1 mhrrc2 lgrrc2"
_TEST = {"Value": "_{}_", "DF": "DF_{}", "Prob": "P_{}"}
_LIMITS = {"LowerCL": "L_{}", "UpperCL": "U_{}"}
# The keyword of each row of a table, and the variable of each column.
_GRIDS = {
    "ChiSq": ("pchi lrchi ajchi mhchi phi contgy cramv", _TEST),
    "Measures": (_MEASURES, {"Value": "_{}_", "ASE": "E_{}", **_LIMITS}),
    "RelativeRisks": ("rror rrc1 rrc2", {"Value": "_{}_", **_LIMITS}),
    "CMH": ("cmhcor cmhrms cmhga", _TEST),
    "CommonRelRisks": (_COMMON, {"Value": "_{}_", **_LIMITS}),
}
_LISTS = {
    "OneWayChiSq": "pchi",
    "Binomial": "binomial",
    "BinomialTest": "binomial",
    "FishersExact": "fisher",
    "TrendTest": "trend",
    "McNemarsTest": "mcnem",
    "SymmetryTest": "tsymm",
    "SimpleKappa": "kappa",
    "SimpleKappaTest": "kappa",
    "WeightedKappa": "wtkap",
    "WeightedKappaTest": "wtkap",
    "BreslowDayTest": "bdchi",
}
_SETS = {
    "chisq": f"n {_GRIDS['ChiSq'][0]} fisher",
    "measures": f"n {_MEASURES} rror rrc1 rrc2",
    "relrisk": "rror rrc1 rrc2",
    "agree": "n mcnem tsymm kappa wtkap",
    "cmh1": f"cmhcor {_COMMON} bdchi",
    "cmh2": f"cmhcor cmhrms {_COMMON} bdchi",
    "cmh": f"cmhcor cmhrms cmhga {_COMMON} bdchi",
}
_SETS["all"] = " ".join(_SETS[name] for name in ("chisq", "measures", "cmh"))
KEYWORDS = sorted({"nmiss", *_SETS, *_LISTS.values(), *" ".join(_SETS.values()).split()})


@record
class TableStatistics:
    """The statistics of one table, or without `controls`, of all its strata."""

    tables: Sequence[Table]
    total: float
    missing: float
    controls: Sequence[tuple[Margin, int]]

    def values(self) -> Iterator[tuple[str, str, float]]:
        """Each statistic's keyword, variable and value."""
        yield "n", "N", self.total
        yield "nmiss", "NMISS", self.missing
        for table in self.tables:
            columns = {column.name: column.values for column in table.columns}
            if table.name in _GRIDS:
                yield from _grid_values(table.name, columns)
            elif table.name in _LISTS:
                for name, value in zip(columns["Name1"], columns["nValue1"], strict=True):
                    if name and name not in ("Cell1_FREQ", "P_TABLE"):
                        yield _LISTS[table.name], name, value


def _grid_values(name: str, columns: Mapping[str, Any]) -> Iterator[tuple[str, str, float]]:
    rows, patterns = _GRIDS[name]
    keywords = rows.split()
    if name == "ChiSq" and columns["DF"][0] > 1:
        keywords.remove("ajchi")
    for row, keyword in enumerate(keywords[: len(columns["Value"])]):
        for column, pattern in patterns.items():
            is_test = "DF" in columns and columns["DF"][row] > 0
            if column in columns and (is_test or column not in ("DF", "Prob")):
                yield keyword, pattern.format(keyword.upper()), columns[column][row]


def statistics_columns(
    groups: Sequence[Sequence[TableStatistics]],
    strata: Sequence[Variable],
    asked: Options,
    context: Context,
) -> list[Columns]:
    """For each BY group, a row for each stratum or summary that has a statistic asked for."""
    sets = {name: set(_SETS.get(name, name).split()) for name in asked if name != "out"}
    wanted = set().union(*sets.values())
    values = [
        [[v for v in findings.values() if v[0] in wanted] for findings in group] for group in groups
    ]
    seen = {name: keyword for group in values for row in group for keyword, name, _ in row}
    for name, keywords in sets.items():
        if not (keywords - {"n"} or keywords) & set(seen.values()):
            context.log.warning(
                f"The last TABLES request gives no {name.upper()} statistics for the OUTPUT data "
                "set. Its options must ask for them too.",
                asked.position(name),
            )
    parts = []
    for group, rows in zip(groups, values, strict=True):
        kept = [
            (findings, {n: v for _, n, v in row}) for findings, row in zip(group, rows, strict=True)
        ]
        kept = [
            (findings, row)
            for findings, row in kept
            if set(row) - {"N"} or wanted <= {"n", "nmiss"}
        ]
        levels = [
            _levels(v, place, [findings for findings, _ in kept]) for place, v in enumerate(strata)
        ]
        figures = [(Variable(n), np.array([row.get(n, np.nan) for _, row in kept])) for n in seen]
        parts.append(levels + figures)
    return parts


def _levels(
    variable: Variable, place: int, rows: Sequence[TableStatistics]
) -> tuple[Variable, Any]:
    values = np.full(len(rows), "", object) if variable.is_text else np.full(len(rows), np.nan)
    for row, findings in enumerate(rows):
        if findings.controls:
            margin, level = findings.controls[place]
            values[row] = margin.values[level]
    return variable, values
