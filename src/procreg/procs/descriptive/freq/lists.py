"""Counts as rows: the one-way table, LIST, NLEVELS and OUT=."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from procreg.data.dataset import Dataset, Variable, describe
from procreg.engine.arrays import Floats, over
from procreg.output import cells
from procreg.output.tables import Align, CellFormat, Column, Table
from procreg.procs.descriptive.freq.counting import Tally, is_missing
from procreg.procs.descriptive.freq.layout import count_text, words
from procreg.procs.shared.facts import ruled
from procreg.procs.shared.levels import Levels
from procreg.syntax.options import Options

_PERCENT = cells.fixed(6, 2)

Columns = list[tuple[Variable, Any]]


def _centred(name: str, head: str, values: Floats, form: CellFormat) -> Column:
    return Column(name, head, values, form, 6 if form is _PERCENT else 8, centre_cells=True)


def frequency_table(
    tally: Tally, options: Options, aligns: Sequence[Align], tested: tuple[str, Floats] | None
) -> Table:
    """`tested` is "testp" or "testf", with the count that it expects of each counted level."""
    notes = [f"Frequency Missing = {count_text(tally.missing)}"] if tally.missing else []
    tally = tally.filled() if options["sparse"] else tally
    tally = tally if options["missprint"] else tally.take(tally.counted)
    levels, raw = [], _level_values(tally)
    for margin, codes, align in zip(tally.margins, tally.cells.T, aligns, strict=True):
        name = margin.variable.name
        texts = [margin.texts[code] for code in codes.tolist()]
        levels.append(Column(f"F_{name}", name, texts, align=align, key=True, flow=True))
    counts = _count_columns(tally, options, tested)

    def data() -> Dataset:
        texts = [(describe(c.name, c.values or [""]), c.values) for c in levels]
        pairs = [pair for both in zip(texts, raw, strict=True) for pair in both]
        made = [(column.variable(), column.values) for column in counts]
        return Dataset.from_columns({v.name.upper(): (v, x) for v, x in pairs + made}.values())

    is_one_way = len(levels) == 1
    title = tally.margins[0].variable.label if is_one_way else ""
    name = "OneWayFreqs" if is_one_way else "List"
    return ruled(Table(name, levels + counts, title, notes, data=data))


def _count_columns(
    tally: Tally, options: Options, tested: tuple[str, Floats] | None
) -> list[Column]:
    # Blanks in the heads place them as SAS does.
    columns = [_centred("Frequency", "Frequency", tally.counts, count_text)]
    expected = np.full(len(tally.counts), np.nan)
    if tested:
        expected[tally.counted] = tested[1]
    if tested and tested[0] == "testf":
        columns.append(_centred("TestFrequency", "Test\nFrequency", expected, count_text))
    if percent := not options["nopercent"]:
        columns.append(_centred("Percent", " Percent", tally.percent(tally.counts), _PERCENT))
    if tested and tested[0] == "testp":
        columns.append(_centred("TestPercent", "Test\n Percent", tally.percent(expected), _PERCENT))
    if not options["nocum"]:
        running = tally.cumulative
        columns.append(_centred("CumFrequency", "Cumulative\nFrequency", running, count_text))
        if percent:
            head = "Cumulative\nPercent "
            columns.append(_centred("CumPercent", head, tally.percent(running), _PERCENT))
    return columns[1:] if options["nofreq"] and len(columns) > 1 else columns


def _level_values(tally: Tally) -> Columns:
    pairs = zip(tally.margins, tally.cells.T, strict=True)
    return list({m.variable: m.values[codes] for m, codes in pairs}.items())


def output_columns(tally: Tally, options: Options) -> Columns:
    """The rows of OUT=."""
    tally = tally.filled() if options["sparse"] else tally
    made = {
        ("COUNT", "Frequency Count"): tally.counts,
        ("PERCENT", "Percent of Total Frequency"): tally.percent(tally.counts),
    }
    ways = len(tally.margins)
    if options["outcum"] and ways == 1:
        made["CUM_FREQ", "Cumulative Frequency Count"] = tally.cumulative
        made["CUM_PCT", "Cumulative Percent"] = tally.percent(tally.cumulative)
    if ways > 1 and (options["outexpect"] or options["outpct"]):
        outer = list(range(ways - 2))
        rows, columns = (tally.totals([*outer, axis]) for axis in (ways - 2, ways - 1))
        whole = tally.totals(outer) if outer else tally.total
        if options["outexpect"]:
            expected = np.where(tally.counted, over(rows * columns, whole), np.nan)
            first, second = made.items()
            made = dict([first, (("EXPECTED", "Expected Frequency Count"), expected), second])
        if options["outpct"] and outer:
            made["PCT_TABL", "Percent of 2-Way Table Frequency"] = tally.percent(
                tally.counts, whole
            )
        if options["outpct"]:
            made["PCT_ROW", "Percent of Row Frequency"] = tally.percent(tally.counts, rows)
            made["PCT_COL", "Percent of Column Frequency"] = tally.percent(tally.counts, columns)
    return _level_values(tally) + [(Variable(n, label=label), x) for (n, label), x in made.items()]


def levels_table(every: Sequence[Levels]) -> Table:
    columns = [words("TableVar", "Variable", [levels.variable.name for levels in every])]
    if any(labels := [levels.variable.label for levels in every]):
        columns.append(replace(words("TableVarLabel", "Label", labels), flow=True, key=False))
    sizes = np.array([len(levels) for levels in every], float)
    columns.append(Column("NLevels", "Levels", sizes, count_text, 8))
    if (absent := np.array([is_missing(levels).sum() for levels in every], float)).any():
        columns.append(Column("NMissLevels", "Missing\nLevels", absent, count_text, 8))
        columns.append(Column("NNonMissLevels", "Nonmissing\nLevels", sizes - absent, count_text))
    return ruled(Table("NLevels", columns, "Number of Variable Levels"))
