"""Tables of labelled values, and ruled tables, as FREQ and NPAR1WAY print them."""

from collections.abc import Sequence
from dataclasses import replace

from procreg.data.dataset import Variable
from procreg.data.formats.catalog import FormatCatalog
from procreg.output import cells
from procreg.output.listing_table import lay_out
from procreg.output.tables import Align, CellFormat, Column, Span, Table
from procreg.record import record

STATISTIC = cells.fixed(10, 4)


def alignment(variable: Variable, formats: FormatCatalog) -> Align:
    is_words = variable.format and formats.aligns_left(variable.format)
    return "left" if variable.is_text or is_words else "right"


def ruled(table: Table) -> Table:
    """In the listing, a rule under the heads and none at the foot."""

    def draw(linesize: int) -> list[str]:
        panels = lay_out(replace(table, ruled=True), linesize)
        return [line for panel in panels for line in ["", *panel.lines[:-1]]][1:]

    return replace(table, draw=draw)


@record
class Fact:
    """A line of a two-column table. One without a label is empty; one without a name is a head."""

    name: str = ""
    label: str = ""
    value: float = cells.BLANK
    format: CellFormat = STATISTIC


def facts_width(facts: Sequence[Fact]) -> int:
    widest_value = max(8, *(len(fact.format(fact.value)) for fact in facts))
    return max(len(fact.label) for fact in facts) + 2 + widest_value


def facts_table(
    name: str, title: str, facts: Sequence[Fact], least_width: int = 0, rule: bool = True
) -> Table:
    labels, texts = [fact.label for fact in facts], [fact.format(fact.value) for fact in facts]
    width = max(facts_width(facts), least_width, *map(len, title.split("\n")))

    def draw(linesize: int) -> list[str]:
        heads = [" " * ((width - len(line)) // 2) + line for line in title.split("\n")]
        lines = [
            a + b.rjust(width - len(a)) if b else a for a, b in zip(labels, texts, strict=True)
        ]
        return [*heads, "-" * width if rule else "", *lines]

    span = Span(title)
    columns = [
        Column("Name1", None, [fact.name for fact in facts]),
        Column("Label1", "", labels, align="left", span=span),
        Column("cValue1", "", texts, span=span),
        Column("nValue1", None, [float(fact.value) for fact in facts]),
    ]
    return Table(name, columns, draw=draw)


def labelled_values(
    rows: Sequence[tuple[str, float | str]],
    format: CellFormat | Sequence[CellFormat],
    number: int = 1,
    width: int = 0,
) -> list[Column]:
    """The columns Label1, cValue1 and nValue1, or another number's. Rows may differ in format."""
    values = [value for _, value in rows]
    pairs = zip(values, [format] * len(rows) if callable(format) else format, strict=True)
    texts = [value if isinstance(value, str) else shown(float(value)) for value, shown in pairs]
    numbers = [float("nan") if isinstance(value, str) else float(value) for value in values]
    return [
        Column(f"Label{number}", "", [label for label, _ in rows], align="left"),
        Column(f"cValue{number}", "", [text.strip() for text in texts], width=width),
        Column(f"nValue{number}", None, numbers),
    ]
