"""The global statements SYMBOL, AXIS, LEGEND, PATTERN and GOPTIONS, which last until reset."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from procreg.context import Context
from procreg.output.plots.model import Style
from procreg.procs.graphics.shared.interpolation import INTERPOLATION
from procreg.procs.graphics.shared.looks import COLOR, DASH, LENGTH, WORD, marker_style, read_word
from procreg.procs.graphics.shared.values import PLACES
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import Choice, Number, Reader
from procreg.syntax.options import Option, Options, OptionTable, skip_value

_COLORS_IN_A_STYLE = 12


def _texts(cursor: Cursor) -> list[str] | None:
    """The quoted parts of `('text' height=2 ...)`. NONE gives [""], and looks alone give None."""
    if cursor.accept("none"):
        return [""]
    inside, texts = cursor.group(), []
    while not inside.at_end:
        if inside.sees_assignment():
            inside.index += 2
            inside.take()
        elif (item := inside.take()).kind == "text":
            texts.append(item.value)
    return texts or None


def _point_label(cursor: Cursor) -> str:
    """The variable in `("#name")`; "" stands for the y value, and "none" for no label."""
    texts = _texts(cursor) or ["#"]
    return texts[0].lstrip("#").split(":")[0].strip() if texts[0] else "none"


def _words(cursor: Cursor) -> list[str]:
    if not cursor.sees("group"):
        return [read_word(cursor).lower()]
    return [str(item.value).lower() for item in cursor.group().items if item.kind != "symbol"]


_TEXTS = Reader("NONE or (texts)", _texts)
TABLES = {
    "symbol": OptionTable(
        Option("value", WORD, aliases=["v"]),
        Option("interpol", INTERPOLATION, aliases=["i", "interpolation", "interp"]),
        Option("color", COLOR, aliases=["c"]),
        Option("cv", COLOR),
        Option("ci", COLOR),
        Option("co", COLOR),
        Option("line", DASH, aliases=["l"]),
        Option("width", LENGTH, aliases=["w"]),
        Option("height", LENGTH, aliases=["h"]),
        Option("repeat", Number(1, 1000, whole=True), 1, aliases=["r"]),
        Option("pointlabel", Reader('NONE or ("#variable")', _point_label), bare=""),
        Option("mode", Choice("exclude include")),
        cosmetic="font f bwidth step",
    ),
    "axis": OptionTable(
        Option("label", _TEXTS),
        Option("order", PLACES),
        Option("value", _TEXTS, aliases=["v"]),
        Option("logbase", WORD),
        cosmetic="""
            color c length major minor offset origin style width w split logstyle reflabel
            nobrackets noplane stagger interval
        """,
    ),
    "legend": OptionTable(
        Option("label", _TEXTS),
        Option("value", _TEXTS),
        cosmetic="""
            across down position frame noframe cframe cborder cblock cshadow fwidth mode offset
            origin shape space repeat rowmajor colmajor order
        """,
    ),
    "pattern": OptionTable(cosmetic="color c value v repeat r image imagestyle"),
}


@record
class Symbol:
    """How one plot is drawn: `style` is that of its markers."""

    options: Options
    turn: int = 0

    @property
    def interpolation(self) -> str:
        return self.options["interpol"] or "none"

    @property
    def markers(self) -> bool:
        value = self.options["value"]
        return value.lower() != "none" if value else self.interpolation == "none"

    @property
    def style(self) -> Style:
        options = self.options
        size = options["height"] and min(max(5 * options["height"], 2), 12)
        color = options["cv"] or options["color"]
        return replace(
            marker_style(options["value"] or ""), group=self.turn, color=color, size=size
        )

    @property
    def line_style(self) -> Style:
        options = self.options
        width = options["width"] and min(0.6 + 0.6 * abs(options["width"]), 6)
        color = options["ci"] or options["color"] or options["cv"]
        return Style(self.turn, color, dash=options["line"], width=width)


@dataclass
class Definitions:
    statements: dict[tuple[str, int], Options] = field(default_factory=dict)
    colors: int = _COLORS_IN_A_STYLE

    def get(self, kind: str, number: int) -> Options:
        return self.statements.get((kind, number), Options(TABLES[kind]))

    def symbol(self, number: int) -> Symbol:
        """The nth that is generated. As in SAS, one without a colour is used once in each."""
        options = next(islice(self._generated(), number - 1, None), Options(TABLES["symbol"]))
        return Symbol(options, number - 1)

    def _generated(self) -> Iterator[Options]:
        for key in sorted(key for key in self.statements if key[0] == "symbol"):
            options = self.statements[key]
            coloured = any(name in options for name in ("color", "cv", "ci"))
            yield from [options] * (options["repeat"] * (1 if coloured else self.colors))


def definitions(context: Context) -> Definitions:
    return context.memory.of(Definitions)


def define(kind: str, number: int, cursor: Cursor, context: Context) -> None:
    """A statement with no options cancels its definition. Only SYMBOL adds to an earlier one."""
    if kind == "goptions":
        return _set_options(cursor, context)
    by_statement = definitions(context).statements
    earlier = by_statement.pop((kind, number), None)
    if not cursor.at_end:
        options = TABLES[kind].read(cursor, f"the {kind.upper()} statement")
        kept = earlier.settings if earlier and kind == "symbol" else ()
        by_statement[kind, number] = Options(options.table, [*kept, *options.settings])
    return None


def _set_options(cursor: Cursor, context: Context) -> None:
    passed = []
    while not cursor.at_end:
        name = cursor.word().lower()
        if name not in ("reset", "colors"):
            skip_value(cursor)
            passed.append(name.upper())
            continue
        cursor.expect("=")
        if name == "colors":
            definitions(context).colors = len(_words(cursor)) or _COLORS_IN_A_STYLE
        else:
            _reset(_words(cursor), context)
    if passed:
        context.log.note(
            f"GOPTIONS {', '.join(passed)}: these only change looks, and are not applied."
        )


def _reset(kinds: list[str], context: Context) -> None:
    current, style = definitions(context), context.output.style
    everything = "all" in kinds or "global" in kinds
    for key in [key for key in current.statements if everything or key[0] in kinds]:
        del current.statements[key]
    for kind, lines in (("title", style.titles), ("footnote", style.footnotes)):
        if everything or kind in kinds:
            lines.clear()
    if "all" in kinds or "goptions" in kinds:
        current.colors = _COLORS_IN_A_STYLE
