"""Keeps a run's output, and gives it as a listing, HTML, frames or figures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from procreg.api.collections import Named, NamedOnDemand
from procreg.api.display import OutputItem, html_of, listing_of, notebook_figure, shortened
from procreg.api.frames import frame_of
from procreg.data.dataset import Dataset
from procreg.data.stacking import stack
from procreg.engine.threads import one_blas_thread
from procreg.output.delivery import RESULTS, PostponedTables
from procreg.output.group_reports import PatientReport
from procreg.output.tables import Page, Table, Text
from procreg.record import record
from procreg.session.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@record
class StepOutput:
    """The tables of one step of a program. `procedure` is in upper case, such as "REG"."""

    procedure: str
    tables: Mapping[str, pd.DataFrame]


class _KeptTable(NamedTuple):
    step: int
    procedure: str
    name: str
    data: Callable[[], Dataset]

    def names(self) -> list[str]:
        return [self.name]

    def parts(self, name: str) -> list[Dataset]:
        return [self.data()] if name.upper() == self.name.upper() else []


class _KeptGroups(NamedTuple):
    step: int
    procedure: str
    waiting: PostponedTables

    def names(self) -> list[str]:
        return [name for name, _ in self.waiting.tables]

    def parts(self, name: str) -> list[Dataset]:
        return self.waiting.parts(name)


_Kept = _KeptTable | _KeptGroups


class Recording:
    """One that was pickled or saved has the texts and frames, and no items."""

    _report: PatientReport | None = None
    _kept: Sequence[_Kept] = ()

    def __init__(self, workspace: Workspace, graphics: bool = False) -> None:
        output, status, kept = workspace.output, workspace.status, list[_Kept]()
        self._report, self._kept = PatientReport(shows_plots=graphics), kept
        output.destinations[RESULTS] = self._report
        output.keep_table = lambda name, data: kept.append(
            _KeptTable(status.steps_begun, output.procedure, name, data)
        )
        output.keep_groups = lambda waiting: kept.append(
            _KeptGroups(status.steps_begun, output.procedure, waiting)
        )

    @classmethod
    def saved(cls, listing: str, tables: Mapping[str, Dataset]) -> "Recording":
        recording = cls.__new__(cls)
        recording._kept = [_KeptTable(0, "", n, partial(replace, t)) for n, t in tables.items()]
        vars(recording).update(listing=listing, plots=Named({}))
        return recording

    def __getstate__(self) -> dict[str, Any]:
        """What the items give, in place of the items, which hold functions."""
        names = ("listing", "html", "is_empty", "tables", "plots", "steps")
        return {name: getattr(self, name) for name in names}

    @cached_property
    def items(self) -> Sequence[OutputItem]:
        if self._report is not None:
            with one_blas_thread():
                return self._report.every_item()
        return [Text(self.listing.rstrip("\n"), "left")] if self.listing else []

    @cached_property
    def listing(self) -> str:
        return listing_of(self.items)

    @cached_property
    def html(self) -> str:
        return html_of(self.items)

    @cached_property
    def short_listing(self) -> str:
        return self.listing if self._report is None else listing_of(shortened(self.items))

    @cached_property
    def short_html(self) -> str:
        return self.html if self._report is None else html_of(shortened(self.items))

    @cached_property
    def is_empty(self) -> bool:
        return not self.items

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        return _frames(self._kept)

    def datasets(self, is_wanted: Callable[[str], bool]) -> dict[str, Dataset]:
        """Some of the tables, each stacked."""
        names = filter(is_wanted, _names(self._kept))
        return {name: stack(_parts(self._kept, name)) for name in names}

    @cached_property
    def steps(self) -> list[StepOutput]:
        steps = groupby(self._kept, lambda table: (table.step, table.procedure))
        return [StepOutput(procedure, _frames([*tables])) for (_, procedure), tables in steps]

    @cached_property
    def plots(self) -> "Named[Figure]":
        """A repeated name gets a number, as its PNG file would: FitPlot, FitPlot1."""
        makers: dict[str, Callable[[], Figure]] = {}
        counts: dict[str, int] = {}
        for item in self._report.items if self._report else ():  # no plot waits
            if not isinstance(item, Page | Table | Text):
                earlier = counts.get(item.name, 0)
                counts[item.name] = earlier + 1
                makers[f"{item.name}{earlier or ''}"] = partial(notebook_figure, item)
        return Named(makers)


def _names(kept: Sequence[_Kept]) -> list[str]:
    with one_blas_thread():
        return list(dict.fromkeys(name for entry in kept for name in entry.names()))


def _parts(kept: Sequence[_Kept], name: str) -> list[Dataset]:
    with one_blas_thread():
        return [part for entry in kept for part in entry.parts(name)]


def _frames(kept: Sequence[_Kept]) -> Mapping[str, pd.DataFrame]:
    def frame(name: str) -> pd.DataFrame | None:
        parts = _parts(kept, name)
        return frame_of(stack(parts)) if parts else None

    return NamedOnDemand(frame, partial(_names, kept))
