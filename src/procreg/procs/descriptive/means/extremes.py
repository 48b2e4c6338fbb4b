"""IDGROUP, MAXID and MINID: values from the rows that rank first in each cell."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.data.values import order_key
from procreg.datastep.variable_lists import resolve
from procreg.errors import SasError
from procreg.procs.descriptive.means.options import IdGroup
from procreg.procs.shared.ordering import stable_order
from procreg.record import record
from procreg.syntax.options import Setting
from procreg.syntax.statements import Statement
from procreg.syntax.variables import plain_names

KEYWORDS = ("idgroup", "maxid", "minid")


@record
class Extremes:
    """Each of `keys` is a variable, and whether its highest value ranks first."""

    keys: Sequence[tuple[Variable, bool]]
    sources: Sequence[Variable]
    names: Sequence[str] = ()
    count: int = 1
    missing: bool = False  # a row with a missing key is ranked too
    last: bool = False  # among ties the later row ranks first
    obs: bool = False

    @property
    def variables(self) -> list[Variable]:
        return [*(variable for variable, _ in self.keys), *self.sources]

    def columns(
        self, frame: pd.DataFrame, codes: np.ndarray, cells: int
    ) -> list[tuple[Variable, Any]]:
        rows = self._rows(frame, codes, cells)
        ranks = [str(rank + 1) for rank in range(self.count)] if self.count > 1 else [""]
        columns = []
        for place, source in enumerate(self.sources):
            name = self.names[place] if place < len(self.names) else source.name
            values = frame[source.name].to_numpy()
            columns += [
                (
                    replace(source, name=f"{name}_{rank}" if rank else name),
                    _at(values, rank_rows, source),
                )
                for rank, rank_rows in zip(ranks, rows, strict=True)
            ]
        if self.obs:
            numbers = frame.index.to_numpy(float) + 1
            for rank, rank_rows in zip(ranks, rows, strict=True):
                columns.append((obs := Variable(f"_OBS{rank}_"), _at(numbers, rank_rows, obs)))
        return columns

    def _rows(self, frame: pd.DataFrame, codes: np.ndarray, cells: int) -> np.ndarray:
        """For each rank and cell, the row; -1 where the cell has too few."""
        keys = []
        for variable, highest in self.keys:
            column = frame[variable.name]
            if not self.missing:
                codes = np.where(column == "" if variable.is_text else column.isna(), -1, codes)
            key = order_key(column, variable)
            keys.append(~key if highest else key)
        if self.last:
            keys.append(-np.arange(len(codes)))
        order = stable_order([codes, *keys])
        bounds = codes[order].searchsorted(np.arange(cells + 1))
        places = bounds[:-1] + np.arange(self.count)[:, None]
        return np.where(places < bounds[1:], order.take(places, mode="clip"), -1)


def _at(values: np.ndarray, rows: np.ndarray, variable: Variable) -> np.ndarray:
    return np.where(rows < 0, "" if variable.is_text else np.nan, values[rows])


def requests(
    statement: Statement, dataset: Dataset, analysed: Sequence[Variable], ids: Sequence[Variable]
) -> list[Extremes]:
    extremes = []
    for setting in statement.body.settings:
        if setting.option.name == "idgroup":
            extremes.append(_id_group(setting, dataset))
        elif setting.option.name in KEYWORDS:
            extremes += _one_row_each(setting, dataset, analysed, ids)
    return extremes


def _id_group(setting: Setting, dataset: Dataset) -> Extremes:
    group: IdGroup | None = setting.arguments
    if group is None:
        raise SasError("IDGROUP needs a request in parentheses.", setting.position)
    keys = [(v, highest) for names, highest in group.keys for v in resolve(names, dataset)]
    names = [name.text for name in plain_names(group.names)]
    flags = dict.fromkeys(group.flags, True)
    return Extremes(keys, resolve(group.sources, dataset), names, group.count, **flags)


def _one_row_each(
    setting: Setting, dataset: Dataset, analysed: Sequence[Variable], ids: Sequence[Variable]
) -> list[Extremes]:
    """Without lists in parentheses, each analysis variable goes with the ID variables."""
    pairs = [
        (dataset.variable(key.text, key.position), resolve(sources, dataset) or ids)
        for key, sources in setting.arguments or ()
    ] or [(variable, ids) for variable in analysed]
    names = [name.text for name in plain_names(setting.value)]
    if not (names and all(sources for _, sources in pairs)):
        word = setting.option.name.upper()
        message = f"{word} needs variables to keep and their names, as in {word}(x(id))=name."
        raise SasError(message, setting.position)
    extremes = []
    for key, sources in pairs:
        target_names, names = names[: len(sources)], names[len(sources) :]
        extremes.append(
            Extremes(
                [(key, setting.option.name == "maxid")], sources[: len(target_names)], target_names
            )
        )
    return extremes
