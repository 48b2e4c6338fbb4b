"""A column of text that is worked on once for each distinct value."""

from typing import Any

import numpy as np
import pandas as pd

from procreg.data.dataset import TEXT

_SAMPLE = 500
_REPEATS = 16  # times that the average value occurs, from which it pays to work on each once


class Texts:
    """Either the array it was read as, or codes into a table of values, or both."""

    def __init__(
        self, stored: Any = None, coding: tuple[np.ndarray, np.ndarray] | None = None
    ) -> None:
        self.stored = stored
        self._coding = coding

    @classmethod
    def filled(cls, text: str, rows: int) -> "Texts":
        return cls(coding=(np.zeros(rows, dtype=np.intp), np.array([text], dtype=object)))

    @property
    def is_coded(self) -> bool:
        return self._coding is not None

    @property
    def repeats_much(self) -> bool:
        if self._coding is not None:
            codes, values = self._coding
            return len(values) * _REPEATS <= len(codes)
        sample = self.stored.take(np.linspace(0, len(self.stored) - 1, _SAMPLE).astype(np.intp))
        return len(set(np.asarray(sample))) < _SAMPLE / 2

    def coding(self) -> tuple[np.ndarray, np.ndarray]:
        if self._coding is None:
            is_wrapped = isinstance(self.stored, pd.arrays.NumpyExtensionArray)  # pandas 2 warns
            codes, values = pd.factorize(np.asarray(self.stored) if is_wrapped else self.stored)
            self._coding = codes, np.asarray(values, dtype=object)
        return self._coding

    def __getitem__(self, rows: np.ndarray) -> "Texts":
        if self._coding is None:
            return Texts(self.stored.take(rows))
        codes, values = self._coding
        if len(values) > 2 * len(rows):
            return Texts(values[codes[rows]])
        return Texts(coding=(codes[rows], values))

    def item(self, row: int) -> str:
        return self.stored[row] if self._coding is None else self._coding[1][self._coding[0][row]]

    def objects(self) -> np.ndarray:
        codes, values = self.coding()
        return values[codes]

    def column(self) -> Any:
        if self.stored is not None:
            return pd.array(self.stored, dtype=TEXT, copy=False)
        codes, values = self.coding()
        return pd.array(values, dtype=TEXT).take(codes)

    def with_rows(self, rows: np.ndarray, new: "Texts | str") -> "Texts":
        codes, values = self.coding()
        added, table = new.coding() if isinstance(new, Texts) else (0, np.array([new], object))
        codes = codes.copy()
        codes[rows] = added + len(values)
        return Texts(coding=(codes, np.concatenate([values, table])))
