"""What a format is, and how its name, width and decimals are spelled."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from procreg.data.missing import missing_text
from procreg.errors import SasError
from procreg.limits import TEXT_LENGTH
from procreg.record import record

_SPEC = re.compile(r"(\$?(?:[A-Z_](?:\w*[A-Z_])?)?)(\d{1,9})?(?:\.(\d{1,9})?)?", re.ASCII)
SWAP_MARKS = str.maketrans(",.", ".,")  # to or from decimal commas


class Spec(NamedTuple):
    """`DOLLAR10.2` taken apart. The name of w.d is "", and that of $w. is "$"."""

    name: str
    width: int | None
    decimals: int | None

    def checked_width(self, kind: str, default: int, least: int, most: int) -> int:
        width = default if self.width is None else self.width
        if not least <= width <= most:
            raise SasError(
                f"Width specified for {kind} {self.name or 'F'} is invalid. "
                f"It must be from {least} to {most}."
            )
        return width


def parse_spec(text: str, kind: str = "format") -> Spec:
    match = _SPEC.fullmatch(text.strip().upper())
    if not match or not (match[1] or match[2]):
        raise SasError(f"'{text.strip()}' is not a valid {kind}.")
    name, width, decimals = match.groups()
    return Spec(name, int(width) if width else None, int(decimals) if decimals else None)


@record(slots=True)
class Format:
    """`write(value)` gives unpadded text; a call gives exactly `width` characters, as PUT does.

    `sized` is false for a text format with no stated width, such as `$UPCASE.`, which takes the
    length of its value: there a call neither pads nor cuts, and `width` is only a default.

    `merged`, if there is one, replaces numbers that are written alike by the least of them.
    """

    name: str
    width: int
    write: Callable[[Any], str]
    is_text: bool = False
    left_aligned: bool = False
    decimals: int = 0
    sized: bool = True
    merged: Callable[[Any], Any] | None = None

    def __call__(self, value: Any) -> str:
        text = self.write(value)
        if not self.sized:
            return text
        return text.ljust(self.width) if self.left_aligned else text.rjust(self.width)


class Builtin(NamedTuple):
    """A built-in format: `write(value, width, decimals)`, with its default and allowed widths."""

    write: Callable[[Any, int, int], str]
    default: int
    least: int = 1
    most: int = 32
    decimals: int = 0
    left_aligned: bool = False

    def sized(self, spec: Spec) -> Format:
        width = spec.checked_width("format", self.default, self.least, self.most)
        if spec.name.startswith("$"):
            return self._for_text(spec, width)
        decimals = self.decimals if spec.decimals is None else spec.decimals
        if spec.decimals is None:
            decimals = max(0, min(decimals, width - 2))
        elif decimals > min(width, 31):
            raise SasError(
                f"The decimal specification of {decimals} must be less than "
                f"the width specification of {width}."
            )
        write = self.write

        def write_number(value: float) -> str:
            if value != value:
                return missing_text(value)
            try:
                text = write(value, width, decimals)
            except OverflowError:  # beyond the calendar, or infinite
                return "*" * width
            return text if len(text) <= width else "*" * width

        return Format(spec.name, width, write_number, False, self.left_aligned, decimals)

    def _for_text(self, spec: Spec, width: int) -> Format:
        write, sized = self.write, spec.width is not None
        room = width if sized else TEXT_LENGTH
        return Format(spec.name, width, lambda v: write(v, room, 0)[:room], True, True, 0, sized)


def first_fitting(width: int, *forms: str) -> str:
    """The first form that fits, or else the last."""
    return next((form for form in forms if len(form) <= width), forms[-1])
