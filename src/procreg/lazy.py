"""A list whose items are made when they are read. A model may have thousands that never are."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar, overload

T = TypeVar("T")


class LazyList(Sequence[T]):
    """A subclass gives `__len__`, and makes one `item`."""

    @abstractmethod
    def item(self, index: int) -> T: ...

    @cached_property
    def _items(self) -> list[T]:
        return list(map(self.item, range(len(self))))

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        return list(map(self.item, places)) if isinstance(places, range) else self.item(places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._items == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))
