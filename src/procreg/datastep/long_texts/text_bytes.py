"""A column of text as one run of bytes. Places count bytes, so they are true of ASCII only."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from procreg.data.formats.columns import texts_from

ASCII = "".join(map(chr, range(128)))
MOST_BYTES = 1 << 30  # to which a column may swell, by padding or the like


class TextBytes:
    """Row i is `codes[starts[i]:ends[i]]`."""

    def __init__(self, texts: pa.Array) -> None:
        self.texts = texts
        _, offsets, codes = texts.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
        self.codes = np.frombuffer(codes or b"", np.uint8)[bounds[0] : bounds[-1]]
        self.offsets = bounds - bounds[0] if bounds[0] else bounds
        self.starts, self.ends = self.offsets[:-1], self.offsets[1:]

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def translated(self, new: str) -> np.ndarray:
        """The codes, with each character of ASCII replaced by the one at its place in `new`."""
        table = new.encode("ascii").ljust(256, b"\0")
        return np.frombuffer(self.codes.tobytes().translate(table), np.uint8)

    def marked(self, is_chosen: Callable[[str], bool]) -> np.ndarray:
        return self.translated("".join(chr(is_chosen(c)) for c in ASCII)).view(bool)

    def after(self, marks: np.ndarray) -> np.ndarray:
        """Which bytes follow a marked one, or begin a row."""
        follows = np.append(True, marks)
        follows[self.starts] = True
        return follows[:-1]

    def before(self, marks: np.ndarray) -> np.ndarray:
        """Which bytes precede a marked one, or end a row."""
        precedes = np.append(marks, True)
        precedes[self.ends] = True
        return precedes[1:]

    def located(self, marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of the marked bytes, and where each row's begin among them."""
        places = np.flatnonzero(marks)
        return places, np.searchsorted(places, self.offsets)

    def kept(self, marks: np.ndarray) -> pa.Array:
        places, offsets = self.located(marks)
        return texts_from(self.codes.take(places), offsets)

    def pieces(self, first: Any, stop: Any) -> pa.Array:
        """`text[first:stop]` of each row. Neither is negative, and `first` is not beyond `stop`."""
        offsets = np.empty(2 * len(self.starts) + 1, np.int64)
        np.minimum(self.starts + first, self.ends, out=offsets[:-1:2])
        np.minimum(self.starts + stop, self.ends, out=offsets[1::2])
        offsets[-1] = len(self.codes)
        return texts_from(self.codes, offsets).take(np.arange(0, len(offsets) - 1, 2))
