"""The levels of CLASS variables: values that their format shows alike are one level."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from procreg.data.dataset import Variable
from procreg.data.formats.catalog import FormatCatalog
from procreg.data.missing import sort_key
from procreg.data.values import value_text
from procreg.record import record
from procreg.syntax.kinds import Choice

ORDER = Choice("internal|unformatted|unfmt formatted|fmt|external data freq")
_WHOLE_IN_BEST = 1e11
_MANY_LEVELS = 2000


@record
class Levels:
    """`codes` gives each row's level, from 0, or -1 where its value is missing and left out.

    `values` holds the lowest raw value of each level, and `texts` that value in its format.
    """

    variable: Variable
    codes: np.ndarray
    values: np.ndarray
    texts: list[str]

    def __len__(self) -> int:
        return len(self.texts)

    def counts(self, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.codes + 1, weights, len(self) + 1)[1:]

    def arranged(self, order: Sequence[int] | np.ndarray) -> "Levels":
        """Only these levels, in this order. The rows of any other are left out."""
        order = np.asarray(order, dtype=np.intp)
        if order.tolist() == list(range(len(self))):
            return self
        places = np.full(len(self) + 1, -1)
        places[order] = np.arange(len(order))
        texts = [self.texts[level] for level in order.tolist()]
        return replace(self, codes=places[self.codes], values=self.values[order], texts=texts)


def find_levels(
    column: pd.Series | np.ndarray,
    variable: Variable,
    formats: FormatCatalog,
    order: str = "internal",
    missing: bool = False,
    descending: bool = False,
    weights: np.ndarray | None = None,
) -> Levels:
    """`order` is a value of ORDER; `weights` are what "freq" counts, if not rows.

    Under "formatted", numbers with no format keep their own order, as in SAS.
    """
    is_formatted = variable.format and len(column) and not variable.is_text
    merge = formats.get(variable.format).merged if is_formatted else None
    seen, distinct = distinct_values(
        merge(np.asarray(column, float)) if merge else column, variable
    )
    rising = (
        _text_order(distinct) if variable.is_text else np.argsort(sort_key(distinct), kind="stable")
    )
    absent = distinct == "" if variable.is_text else np.isnan(distinct)
    texts = np.array(level_texts(distinct[rising], variable, formats), object)
    if len(set(texts)) == len(texts):
        merged, lowest = np.arange(len(texts)), rising
    else:
        merged, texts = pd.factorize(texts)
        lowest = rising[np.unique(merged, return_index=True)[1]]
    level_of = np.empty(len(distinct), np.intp)
    level_of[rising] = merged

    if order == "data":
        ranking = pd.unique(level_of)
    elif order == "freq":
        totals = np.bincount(level_of, np.bincount(seen, weights, len(distinct)))
        ranking = np.argsort(-totals, kind="stable")
    elif order == "formatted" and variable.format:
        ranking = np.argsort(_padded(texts, variable, formats), kind="stable")
    else:
        ranking = np.arange(len(texts))
    ranking = ranking[::-1] if descending else ranking
    # A level that holds a missing value is missing as a whole.
    ranking = ranking if missing else ranking[~absent[lowest][ranking]]
    places = np.full(len(texts), -1)
    places[ranking] = np.arange(len(ranking))
    codes = places[level_of].take(seen, out=seen, mode="clip")
    return Levels(variable, codes, distinct[lowest[ranking]], texts[ranking].tolist())


def cross(levels: Sequence[Levels]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cell (-1 if left out), and a row of level numbers for each cell that occurs.

    Cells are in order of the first variable's levels, then of the next.
    """
    return cross_codes([each.codes for each in levels], [len(each) for each in levels])


def cross_codes(codes: Sequence[np.ndarray], sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    cells, table = codes[0], np.arange(sizes[0])[:, None]
    for next_codes, size in zip(codes[1:], sizes[1:], strict=True):
        joint = cells * size
        joint += next_codes
        joint[(cells < 0) | (next_codes < 0)] = -1
        cells, present = _occurring(joint, len(table) * size)
        table = np.column_stack([table[present // max(size, 1)], present % max(size, 1)])
    if len(codes) == 1:
        cells, present = _occurring(cells, sizes[0])
        table = present[:, None]
    return cells, table


def _occurring(codes: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Codes below `size` renumbered without gaps, and the old number of each. -1 stays."""
    if size > 4 * len(codes):
        present = np.unique(codes[codes >= 0])
        return np.where(codes < 0, -1, np.searchsorted(present, codes)), present
    occurs = np.zeros(size + 1, bool)
    occurs[codes] = True
    present = np.flatnonzero(occurs[:-1])
    if len(present) == size:
        return codes, present
    places = np.full(size + 1, -1)
    places[present] = np.arange(len(present))
    return places[codes], present


def distinct_values(
    column: pd.Series | np.ndarray, variable: Variable
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the distinct values, which are in order of appearance."""
    if variable.is_text:
        seen, texts = pd.factorize(column.values if isinstance(column, pd.Series) else column)
        return seen, np.asarray(texts, dtype=object)
    # By their bits, so that the special missing values stay apart.
    seen, bits = pd.factorize(np.asarray(column, np.float64).view(np.int64))
    return seen, bits.view(np.float64)


def _text_order(texts: np.ndarray) -> np.ndarray:
    if len(texts) < _MANY_LEVELS:
        return np.argsort(texts, kind="stable")
    import pyarrow as pa
    import pyarrow.compute as pc

    return np.asarray(pc.sort_indices(pa.array(texts, pa.large_string())), np.intp)


def level_texts(values: np.ndarray, variable: Variable, formats: FormatCatalog) -> list[str]:
    if variable.is_text and not variable.format:
        return values.tolist()
    plain = not (variable.is_text or variable.format)
    if plain and (np.abs(values) < _WHOLE_IN_BEST).all() and (values == values.round()).all():
        return list(map(str, values.astype(np.int64).tolist()))  # codes, which can be many
    if len(values) >= _MANY_LEVELS and not variable.is_text:
        from procreg.data.formats.columns import unpadded

        return unpadded(values, formats.get(variable.format or "BEST12."))
    return [value_text(value, variable, formats) for value in values.tolist()]


def _padded(texts: np.ndarray, variable: Variable, formats: FormatCatalog) -> np.ndarray:
    """Built-in numeric formats align right, which makes 9 sort before 10."""
    form = formats.get(variable.format)
    if variable.is_text or formats.aligns_left(variable.format):
        return texts
    return np.array([text.rjust(form.width) for text in texts], dtype=object)
