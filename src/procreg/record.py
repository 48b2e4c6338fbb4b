"""Dataclasses that are values: they compare and hash by their fields, and are never changed.

`dataclass(frozen=True)` compiles six methods for each class, which is a seventh of a short run, and
its instances take three times as long to make. A record compiles only `__init__`, and it is mypy
that forbids assigning to its fields.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

T = TypeVar("T")


@overload
def record(cls: type[T], /) -> type[T]: ...


@overload
def record(
    *, eq: bool = True, kw_only: bool = False, slots: bool = False
) -> Callable[[type[T]], type[T]]: ...


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(
    cls: Any = None, /, *, eq: bool = True, kw_only: bool = False, slots: bool = False
) -> Any:
    if cls is None:
        return partial(record, eq=eq, kw_only=kw_only, slots=slots)
    cls.__doc__ = cls.__doc__ or cls.__name__  # or dataclass makes one, slowly, of the signature
    cls = dataclass(repr=False, eq=False, kw_only=kw_only, slots=slots)(cls)
    cls.__repr__ = _describe
    if eq:
        _compare_by_fields(cls)
    if slots:
        cls.__getstate__, cls.__setstate__ = _field_values, _set_fields
    return cls


def _compare_by_fields(cls: Any) -> None:
    key = attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))

    def equals(self: Any, other: Any) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    cls.__eq__, cls.__hash__ = equals, lambda self: hash(key(self))


def _describe(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _field_values(self: Any) -> list[Any]:
    """Users' pickles hold a record with slots in this form."""
    return [getattr(self, each.name) for each in fields(self)]


def _set_fields(self: Any, values: list[Any]) -> None:
    for each, value in zip(fields(self), values, strict=False):
        setattr(self, each.name, value)
