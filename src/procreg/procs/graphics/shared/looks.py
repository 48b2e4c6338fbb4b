"""SAS's words for colours, markers and line patterns. One that we lack leaves the default."""

import re
from dataclasses import fields, replace
from typing import Any

from procreg.output.plots.model import Dash, Style
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import Reader
from procreg.syntax.options import Kind, Option, OptionTable

_POINTS_IN = {"pt": 1.0, "px": 0.75, "in": 72.0, "cm": 28.35, "mm": 2.835, "pct": 3.5, "%": 3.5}
_MARKERS = {"circle": "o", "dot": "o", "point": ".", "plus": "+", "x": "x", "star": "*"}
_MARKERS |= {"square": "s", "diamond": "D", "triangle": "^", "triangledown": "v", "y": "1"}
_MARKERS |= {"triangleleft": "<", "triangleright": ">", "asterisk": "*", "hash": "P"}
_MARKERS |= {"+": "+", "*": "*", ".": ".", "o": "o"}


def read_word(cursor: Cursor) -> str:
    """A word, a quoted text or one other item, with any qualifier such as `:color`."""
    item = cursor.take()
    if cursor.accept(":"):
        cursor.take()
    return item.value if item.kind == "text" else cursor.source(item).text


def read_length(cursor: Cursor) -> float:
    """In points, if it has a unit."""
    number = cursor.number()
    return number * _POINTS_IN.get(cursor.accept(*_POINTS_IN, "cells") or "", 1.0)


def _color(cursor: Cursor) -> str:
    word = read_word(cursor).lower().replace(" ", "")
    return f"#{word[2:]}" if re.fullmatch("cx[0-9a-f]{6}", word) else word


def _dash(cursor: Cursor) -> Dash:
    word = read_word(cursor).lower()
    if word in ("1", "solid"):
        return "solid"
    if word in ("3", "33", "34", "35", "dot", "thindot"):
        return "dotted"
    return "dashdot" if "dot" in word or word in ("8", "14", "15", "41", "42") else "dashed"


def marker_style(word: str) -> Style:
    name = word.lower()
    filled = name.endswith("filled") or name in ("dot", "point", "star", "asterisk")
    return Style(marker=_MARKERS.get(name.removesuffix("filled")), filled=filled or None)


def restyled(style: Style, *changes: Style | None) -> Style:
    """`style`, with whatever the others set apart from their group."""
    for change in filter(None, changes):
        by_field: dict[str, Any] = {f.name: getattr(change, f.name) for f in fields(change)}
        del by_field["group"]
        style = replace(style, **{name: v for name, v in by_field.items() if v is not None})
    return style


WORD = Reader("word", read_word)
LENGTH = Reader("size", read_length)
COLOR = Reader("colour", _color)
DASH = Reader("line pattern", _dash)
_ATTRIBUTES = OptionTable(
    Option("color", COLOR),
    Option("symbol", WORD),
    Option("size", LENGTH),
    Option("thickness", LENGTH),
    Option("pattern", DASH),
    Option("transparency", LENGTH),
    cosmetic="weight family style",
)


@record
class _LookAttributes(Kind):
    description = "(COLOR= SYMBOL= SIZE= THICKNESS= PATTERN= TRANSPARENCY=)"

    def read(self, cursor: Cursor, name: str) -> Style:
        if cursor.sees("word"):
            read_word(cursor)  # an element of an ODS style
            if not cursor.sees("group"):
                return Style()
        attributes = _ATTRIBUTES.read(cursor.group(), f"{name}=")
        return replace(
            marker_style(attributes["symbol"] or ""),
            color=attributes["color"],
            size=attributes["size"] and min(abs(attributes["size"]) * 0.75, 40),
            width=attributes["thickness"] and min(abs(attributes["thickness"]), 20),
            dash=attributes["pattern"],
            opacity=attributes["transparency"] and min(max(1 - attributes["transparency"], 0), 1),
        )


ATTRIBUTES = _LookAttributes()
