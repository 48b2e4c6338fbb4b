"""SAS's two random number generators. Values are made in blocks and handed out one by one."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, repeat
from operator import length_hint
from typing import Any

import numpy as np

from procreg.rehearsal import arbitrary_seed

Source = Callable[[], float]
MODULUS = 2**31 - 1
TWISTER_RANGE = 2**32
_MULTIPLIER = 397_204_094
_FIRST_BLOCK, _BLOCK = 256, 4096
_PAIRS_AT_ONCE = 1 << 14
_TWISTER_WORDS = 624


def starting_seed(seed: float) -> int:
    """A seed that is not positive asks for an arbitrary stream."""
    if seed >= MODULUS:
        raise ValueError("the seed is too large")
    return int(seed) if seed >= 1 else arbitrary_seed(MODULUS)


def advance(seed: int) -> int:
    return seed * _MULTIPLIER % MODULUS


def _lehmer_blocks(seed: int) -> Iterator[np.ndarray]:
    powers = np.array([_MULTIPLIER], dtype=np.int64)
    while True:
        states = powers * seed % MODULUS
        yield states / MODULUS
        seed = int(states[-1])
        if len(powers) < _BLOCK:
            powers = np.concatenate([powers, powers * powers[-1] % MODULUS])


def _seeded_twister(seed: int) -> np.random.MT19937:
    """MT19937, seeded as in its 1998 version."""
    factors = np.full(_TWISTER_WORDS, 69069, np.uint32)
    factors[0] = seed
    twister = np.random.MT19937(_NoSeed())  # type: ignore[arg-type]
    key = np.cumprod(factors, dtype=np.uint32).tolist()
    twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": _TWISTER_WORDS}}
    return twister


class _NoSeed(np.random.bit_generator.ISeedSequence):
    """Spares numpy the making of a state that is then replaced."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return [0] * n_words


def _twister_blocks(twister: np.random.MT19937) -> Iterator[np.ndarray]:
    size = _FIRST_BLOCK
    while True:
        words = twister.random_raw(size).view(np.int64)
        yield (words if words.all() else words[words > 0]) / TWISTER_RANGE
        size = min(2 * size, _BLOCK)


class UniformStream:
    """`next()` gives one number, and `take` many."""

    def __init__(self, blocks: Iterator[np.ndarray]) -> None:
        self._blocks = blocks
        self._listed: Iterator[float] = iter(())  # these come first, and then `_spare`
        self._spare = np.zeros(0)
        self.next: Source = chain.from_iterable(self._lists()).__next__

    def _lists(self) -> Iterator[Iterator[float]]:
        while True:
            block = self._spare if len(self._spare) else next(self._blocks)
            self._listed, self._spare = iter(block.tolist()), block[:0]
            yield self._listed

    @property
    def place(self) -> object:
        """It changes with each number that `next` gives."""
        return self._listed, length_hint(self._listed)

    def take(self, count: int) -> np.ndarray:
        parts = [np.fromiter(self._listed, float), self._spare]
        held = sum(map(len, parts))
        while held < count:
            parts.append(next(self._blocks))
            held += len(parts[-1])
        values = np.concatenate(parts)
        self._spare = values[count:]
        return values[:count]


def lehmer_stream(seed: float) -> UniformStream:
    return UniformStream(_lehmer_blocks(starting_seed(seed)))


def point_in_disc(uniform: Source) -> tuple[float, float]:
    while True:
        first, second = 2 * uniform() - 1, 2 * uniform() - 1
        if 0 < first * first + second * second < 1:
            return first, second


def normal_pair(uniform: Source) -> tuple[float, float]:
    """Marsaglia's polar method."""
    while True:
        first, second = 2.0 * uniform() - 1.0, 2.0 * uniform() - 1.0
        square = first * first + second * second
        if 0.0 < square < 1.0:
            factor = math.sqrt(-2.0 * math.log(square) / square)
            return first * factor, second * factor


def _normal_pairs(uniforms: UniformStream, tries: int) -> np.ndarray:
    """What `normal_pair` makes of so many points, in one row. About a fifth are passed over."""
    points = 2.0 * uniforms.take(2 * tries).reshape(-1, 2) - 1.0
    squares = points[:, 0] * points[:, 0] + points[:, 1] * points[:, 1]
    inside = np.flatnonzero((squares > 0.0) & (squares < 1.0))
    squares = squares.take(inside)
    logs = np.fromiter(map(math.log, squares.tolist()), float)  # numpy's may differ by a bit
    return points.take(inside, 0).ravel() * np.sqrt(-2.0 * logs / squares).repeat(2)


class Streams:
    """One step's random state. The first seed that each generator is given is the one it keeps."""

    def __init__(self, note: Callable[[str], object]) -> None:
        self.lehmer: Source | None = None
        self.draws_only_normals = False  # from the twister, so that they may be drawn ahead
        self.rand_forms: dict[str, Callable[..., float]] = {}
        self._twister_seed: int | None = None
        self._note = note
        self._noted: set[str] = set()

    def start_lehmer(self, seed: float) -> Source:
        self.lehmer = lehmer_stream(seed).next
        return self.lehmer

    def seed_twister(self, seed: float) -> int:
        if self._twister_seed is None:
            self._twister_seed = int(seed) % 2**32 or 1 if seed >= 1 else starting_seed(0)
            if self._twister_seed % 8192 == 0:  # later releases of SAS seed these differently
                self.unconfirmed("RAND with a seed that is a multiple of 8192")
        return self._twister_seed

    @cached_property
    def twister(self) -> np.random.MT19937:
        return _seeded_twister(self.seed_twister(0))

    @cached_property
    def uniforms(self) -> UniformStream:
        return UniformStream(_twister_blocks(self.twister))

    @cached_property
    def uniform(self) -> Source:
        return self.uniforms.next

    @cached_property
    def normal(self) -> Source:
        if self.draws_only_normals:
            sizes = chain([_FIRST_BLOCK // 2], repeat(_BLOCK // 2))
            blocks = (_normal_pairs(self.uniforms, size).tolist() for size in sizes)
            return chain.from_iterable(blocks).__next__
        return chain.from_iterable(map(normal_pair, repeat(self.uniform))).__next__

    def normals(self, count: int) -> np.ndarray:
        """The next values of `normal`, of which there must be two at least."""
        head, place = [], None
        while place != (place := self.uniforms.place):  # until a pair's second, which draws none
            head.append(self.normal())
        parts, left = [np.array(head)], count - len(head)
        while left > _FIRST_BLOCK:
            parts.append(_normal_pairs(self.uniforms, min(left // 2, _PAIRS_AT_ONCE)))
            left -= len(parts[-1])
        return np.concatenate([*parts, np.fromiter(iter(self.normal, None), float, left)])

    @cached_property
    def generator(self) -> np.random.Generator:
        """For distributions whose method in SAS is not published in full."""
        return np.random.default_rng(self.seed_twister(0))

    def unconfirmed(self, what: str) -> None:
        if what not in self._noted:
            self._noted.add(what)
            self._note(
                f"The values of {what} have the right distribution, "
                "but are not known to match the ones that SAS gives for the same seed."
            )
