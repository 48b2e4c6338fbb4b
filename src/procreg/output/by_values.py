"""The values of a BY group, as titles and BY lines show them."""

import re
from collections.abc import Sequence
from typing import Any

from procreg.data.dataset import Variable
from procreg.record import record

_BY_FIELD = re.compile(r"#by(?:line|(?P<part>val|var)(?:(?P<number>\d+)|\((?P<name>\w+)\)))", re.I)


@record
class ByValues:
    """A BY group's variables with their values, and each value as its format shows it."""

    values: Sequence[tuple[Variable, Any]]
    texts: Sequence[str]

    @property
    def line(self) -> str:
        pairs = zip(self.values, self.texts, strict=True)
        return " ".join(f"{variable.caption}={text}" for (variable, _), text in pairs)

    def fill(self, title: str) -> str:
        """Replace #BYLINE, #BYVAL1 and #BYVAR(name) in a title."""
        return _BY_FIELD.sub(self._field, title)

    def _field(self, match: re.Match[str]) -> str:
        if not match["part"]:
            return self.line
        for index, (variable, _) in enumerate(self.values):
            if (match["number"] or match["name"]).upper() in (
                str(index + 1),
                variable.name.upper(),
            ):
                is_value = match["part"].lower() == "val"
                return self.texts[index] if is_value else variable.caption
        return match[0]
