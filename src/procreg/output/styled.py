"""Lines of the user's own text, such as titles, with their looks and their places across a page."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from procreg.record import record

Align = Literal["left", "right", "center"]
PageField = Literal["", "thispage", "lastpage"]
_PLACES: Sequence[Align] = ("left", "center", "right")
_SHIFTED = {
    "super": dict(zip("0123456789+-=()inT", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁱⁿᵀ", strict=True)),
    "sub": dict(zip("0123456789+-=()aehijkmnpstx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₘₙₚₛₜₓ", strict=True)),
}


@record
class TextLook:
    """None leaves a look as it is for text of that kind."""

    bold: bool | None = None
    italic: bool = False
    underlined: bool = False
    color: str | None = None  # as SAS spells it
    size: float | None = None  # in points
    shift: Literal["", "super", "sub"] = ""

    @property
    def hex_color(self) -> str | None:
        """#rrggbb, if the colour has a CSS name or is CXrrggbb or #rrggbb."""
        if not self.color:
            return None
        from PIL.ImageColor import colormap, getrgb

        name = re.sub("^cx", "#", self.color.lower().replace(" ", ""))
        if name in colormap or re.fullmatch("#[0-9a-f]{6}", name):
            return "#{:02x}{:02x}{:02x}".format(*getrgb(name))
        return None


@record
class Phrase:
    """Text of one look. A page number stands for `field`; its `text` serves where none is known."""

    text: str
    look: TextLook = TextLook()
    align: Align | None = None
    field: PageField = ""
    starts_line: bool = False  # but not in the listing

    def __str__(self) -> str:
        """Raised or lowered by Unicode's own characters, where it has them all."""
        shifted = _SHIFTED.get(self.look.shift, {})
        if set(self.text) <= shifted.keys():
            return "".join(map(shifted.__getitem__, self.text))
        return self.text


@record
class StyledLine:
    phrases: Sequence[Phrase] = ()

    @classmethod
    def of(cls, text: "str | StyledLine") -> "StyledLine":
        return cls((Phrase(text),)) if isinstance(text, str) else text

    def __str__(self) -> str:
        cells = self.cells("center")
        return "  ".join("".join(map(str, phrases)) for _, phrases in cells).rstrip()

    @property
    def run_together(self) -> str:
        """As SAS's listing shows a title: its parts in the order typed, with no looks or places."""
        return "".join(map(str, self.phrases)).rstrip()

    def __bool__(self) -> bool:
        return any(phrase.text.strip() for phrase in self.phrases)

    @property
    def has_page_number(self) -> bool:
        return any(phrase.field for phrase in self.phrases)

    @property
    def is_plain(self) -> bool:
        return all(
            phrase.look == TextLook() and phrase.align in (None, "center") and not phrase.field
            for phrase in self.phrases
        )

    def cells(self, default: Align) -> Iterator[tuple[Align, list[Phrase]]]:
        """What stands at the left, in the centre and at the right, where anything does."""
        for place in _PLACES:
            if phrases := [p for p in self.phrases if (p.align or default) == place]:
                yield (
                    place,
                    [replace(p, text="\n" + p.text) if p.starts_line else p for p in phrases],
                )

    def changed(self, change: Callable[[str], str]) -> "StyledLine":
        return StyledLine(tuple(replace(p, text=change(p.text)) for p in self.phrases))
