"""What refused or failed steps would have made, so that a later step can name the real cause.

After a refusal the program is not at fault, and no later step may see older data in its place.
"""

from collections.abc import Collection, Iterable
from itertools import count
from typing import Literal

from procreg.errors import (
    MissingInputError,
    Position,
    Resource,
    ResourceKind,
    SasError,
    UnsupportedError,
)
from procreg.record import record
from procreg.syntax.dataflow import ANY

Fate = Literal["made", "failed", "refused"]
EVERY_STEP = (ANY,)

_NOT_ON_DISK = ("WORK.", "SASHELP.")  # out of a system command's reach


@record
class _Attempt:
    """The latest attempt to make a resource."""

    order: int
    fate: Fate
    position: Position | None


@record
class _RefusedSetting:
    shown: str
    steps: Collection[str]
    position: Position


class Refusals:
    """A name that ends in ANY stands for all that start as it does."""

    def __init__(self) -> None:
        self._attempts: dict[Resource, _Attempt] = {}
        self._patterns: set[Resource] = set()
        self._settings: dict[str, _RefusedSetting] = {}
        self._order = count()

    def record(
        self, kind: ResourceKind, names: Iterable[str], fate: Fate, position: Position | None = None
    ) -> None:
        for name in names:
            self._attempts[Resource(kind, name)] = _Attempt(next(self._order), fate, position)
            if name.endswith(ANY):
                self._patterns.add(Resource(kind, name))

    def unmade(self, kind: ResourceKind) -> list[str]:
        """The names whose latest attempt came to nothing."""
        return [
            resource.name
            for resource, attempt in self._attempts.items()
            if resource.kind == kind and attempt.fate != "made" and resource not in self._patterns
        ]

    def find(
        self, kind: ResourceKind, name: str, position: Position | None
    ) -> UnsupportedError | None:
        attempt = self._latest(Resource(kind, name))
        if not (attempt and attempt.fate == "refused" and attempt.position):
            return None
        shown = f"&{name}" if kind == "macro variable" else name
        return UnsupportedError(
            f"{shown} would have come from the step at line {attempt.position.line}, which "
            "procreg could not run.",
            position,
            follows=True,
        )

    def require(self, kind: ResourceKind, name: str, position: Position | None) -> None:
        if error := self.find(kind, name, position):
            raise error

    def traced(self, error: SasError) -> SasError:
        """The error, or one that names the earlier step that is its cause."""
        attempt = self._latest(error.absent) if error.absent else None
        if not (error.absent and attempt and attempt.position):
            return error
        if refusal := self.find(*error.absent, error.position):
            return refusal
        line = attempt.position.line
        message = f"{error.without_advice} Line {line}, which was to make it, failed."
        return MissingInputError(message, error.position, follows=True)

    def _latest(self, resource: Resource) -> _Attempt | None:
        keys = [resource, *(pattern for pattern in self._patterns if _covers(pattern, resource))]
        attempts = [self._attempts[key] for key in keys if key in self._attempts]
        return max(attempts, key=lambda attempt: attempt.order, default=None)

    def refuse_setting(
        self, name: str, shown: str, steps: Collection[str], position: Position
    ) -> None:
        """A global option or statement was not carried out, and could change these `steps`."""
        self._settings[name] = _RefusedSetting(shown, steps, position)

    def restore_setting(self, name: str) -> None:
        self._settings.pop(name, None)

    def require_settings(self, step: str) -> None:
        """`step` is "data", or the name of a procedure."""
        for setting in self._settings.values():
            if step in setting.steps or ANY in setting.steps:
                raise UnsupportedError(
                    f"This step is not run, because {setting.shown} at line "
                    f"{setting.position.line} could change its result and was not carried out.",
                    follows=True,
                )


def _covers(pattern: Resource, resource: Resource) -> bool:
    if pattern == Resource("data set", ANY) and resource.name.startswith(_NOT_ON_DISK):
        return False
    return pattern.kind == resource.kind and resource.name.startswith(pattern.name[: -len(ANY)])
