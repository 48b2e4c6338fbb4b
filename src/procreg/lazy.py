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

    @cached_property
    def _made(self) -> dict[int, T]:
        return {}

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        if index not in self._made:
            self._made[index] = self.item(range(len(self))[index])
        return self._made[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._items == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))
