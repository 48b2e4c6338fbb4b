"""Hands each table and plot to the destinations that want it, as SAS's ODS does."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from procreg.data.dataset import Dataset
from procreg.data.stacking import with_leading
from procreg.log import Log
from procreg.output import escapes
from procreg.output.by_values import ByValues
from procreg.output.capture import Capture, OutputPath, Selection
from procreg.output.styled import StyledLine
from procreg.output.tables import Page, Table, Text

if TYPE_CHECKING:
    from procreg.output.plots.model import Plot

_EVERYTHING, _NOTHING = Selection(), Selection(selects=True)
RESULTS = "listing"  # the destination that stands for SAS's results window
_SIZED_BY_GOPTIONS = ("GPLOT", "GCHART", "G3D", "GCONTOUR")


class Destination(Protocol):
    shows_plots: bool  # if so, graphics are on by default while it is open

    def add(self, item: "Page | Table | Text | Plot") -> None: ...


@dataclass
class PageStyle:
    """What global statements have set. Titles and footnotes are keyed by their number."""

    linesize: int = 96
    centred: bool = True
    procedure_titles: bool = True
    by_lines: bool = True
    page_numbers: bool = True
    escape: str = ""  # ODS ESCAPECHAR
    plot_size: dict[str, float | None] = field(default_factory=dict)  # "width", "height": inches
    titles: dict[int, StyledLine] = field(default_factory=dict)
    footnotes: dict[int, StyledLine] = field(default_factory=dict)

    def lines(self, typed: Mapping[int, StyledLine], by: ByValues | None) -> list[StyledLine]:
        """Titles or footnotes as they are shown."""
        lines = [typed.get(number, StyledLine()) for number in range(1, max(typed, default=0) + 1)]
        lines = [escapes.resolved(line, self.escape) for line in lines]
        return [line.changed(by.fill) for line in lines] if by else lines


class PostponedTables(Protocol):
    """The tables of a step's BY groups, which are made when somebody asks for them."""

    @property
    def tables(self) -> list[tuple[str, Callable[[], Dataset]]]: ...

    def parts(self, name: str) -> list[Dataset]: ...


class Delivery:
    """A procedure calls `page`, then `table`, `text` and `plot`. Under NOPRINT it calls none.

    A page is written only once something on it is shown.
    """

    def __init__(self, log: Log) -> None:
        self.style = PageStyle()
        self.destinations: dict[str, Destination] = {}
        self.listing_diversion: Destination | None = None  # PROC PRINTTO's; it takes no plots
        self.selection = Selection()
        self.narrowed: dict[str, Selection] = {}  # by destination: what it takes of the selection
        self.captures: list[Capture] = []
        self.graphics: bool | None = None  # ODS GRAPHICS ON or OFF, if the program said either
        self.trace = False
        self.procedure = ""
        self.step = 0  # how many PROC steps have ended
        # The Python API sets these: it keeps every table, and makes them only when asked.
        self.keep_table: Callable[[str, Callable[[], Dataset]], None] | None = None
        self.keep_groups: Callable[[PostponedTables], None] | None = None
        self.postponed: list[Callable[[], None]] | None = None
        self._log = log
        self._captured_before: Sequence[OutputPath] = ()  # a fork's captures may be replaced
        self._page: Page | None = None
        self._paged: set[str] = set()  # the destinations that have had this page
        self._by: ByValues | None = None
        self._keys: Mapping[str, Any] = {}
        self._path: Sequence[str] = ()

    def later(self, report: Callable[[], None]) -> None:
        """Run `report`, which only makes output, now or when a Python caller first looks."""
        if self.postponed is None:
            report()
        else:
            self.postponed.append(report)

    def fork(self) -> "Delivery":
        """A copy that later statements do not change."""
        other, style = copy(self), self.style
        other.style = replace(style, titles=dict(style.titles), footnotes=dict(style.footnotes))
        other.destinations, other.narrowed = dict(self.destinations), dict(self.narrowed)
        other._captured_before = self.captured_paths
        return other

    @property
    def captured_paths(self) -> list[OutputPath]:
        """What ODS OUTPUT asks of this step."""
        return [*self._captured_before, *(capture.path for capture in self.captures)]

    @property
    def shows_anything(self) -> bool:
        selections = (self.narrowed.get(key, _EVERYTHING) for key in self.destinations)
        return self.selection != _NOTHING and any(s != _NOTHING for s in selections)

    @property
    def must_show_now(self) -> bool:
        """The results go to a file, or the log is to tell if a selected table was never made."""
        selections = self.selection, self.narrowed.get(RESULTS, _EVERYTHING)
        return bool(self.listing_diversion) or any(s.selects and s.paths for s in selections)

    def page(
        self,
        heading: Sequence[str] = (),
        by: ByValues | None = None,
        keys: Mapping[str, Any] | None = None,
        path: Sequence[str] = (),
    ) -> None:
        """Start a page. BY values and `keys` (Model, Dependent) lead its tables in ODS OUTPUT.

        `path` is the rest of what an ODS path may name on the way to them, such as "Fit".
        """
        style = self.style
        if not style.procedure_titles and heading and heading[0].endswith(" Procedure"):
            heading = heading[1:]
        line = by.line if by and style.by_lines else ""
        self._page = Page(
            self.procedure,
            tuple(heading),
            line,
            style.lines(style.titles, by),
            style.lines(style.footnotes, by),
            style.linesize,
            style.centred,
            style.escape,
            self.step,
            by,
        )
        self._paged = set()
        self._by, self._keys, self._path = by, keys or {}, path

    def wants(self, name: str) -> bool:
        """Whether anything would take a table of this name. If not, do not compute it."""
        return self._may_show(name) or self.keep_table is not None or self._captured(name)

    def is_selected_by_name(self, name: str) -> bool:
        return any(selection.names(name) for selection in (self.selection, *self.narrowed.values()))

    def _may_show(self, name: str) -> bool:
        selections = (self.narrowed.get(key, _EVERYTHING) for key in self.destinations)
        return self.selection.may_show(name) and any(s.may_show(name) for s in selections)

    def wants_plot(self, name: str, requested: bool = False) -> bool:
        """`requested`: the program asks for it, by PLOTS= or a statement that draws."""
        if self._captured(name):
            return True
        if not self._may_show(name):
            return False
        if requested or self.is_selected_by_name(name):
            return True
        if self.graphics is not None:
            return self.graphics
        return any(destination.shows_plots for destination in self.destinations.values())

    def table(self, table: Table, keys: Mapping[str, Any] | None = None) -> None:
        """`keys` are further leading columns in ODS OUTPUT, such as Step or VarName."""
        self._deliver(table, table.name, table.title, table.dataset, keys)

    def offer(self, name: str, make: Callable[[], Table], keys: Mapping[str, Any]) -> None:
        """Make a table if it is wanted. A BY group's waits, if only a Python caller may want it."""
        if self._may_show(name) or self._captured(name):
            self.table(make(), keys)
        elif self.keep_table and self._by and not self.trace:
            data = _keyed(lambda: make().dataset(), self._by, {**self._keys, **keys})
            self.keep_table(name, data)
        elif self.keep_table:
            self.table(make(), keys)

    def unlisted_table(
        self, name: str, make: Callable[[], Table], keys: Mapping[str, Any] | None = None
    ) -> None:
        """A table for ODS OUTPUT and Python, which is shown only if ODS SELECT names it."""
        if self.is_selected_by_name(name):
            self.table(make(), keys)
            return
        keys = {**self._keys, **(keys or {})}
        path = [self.procedure, *self._path, *_path_parts(keys)]
        self._record(name, "", path, _keyed(lambda: make().dataset(), self._by, keys), True)

    def text(self, text: Text) -> None:
        self._deliver(text, text.name, "", None, None)

    def prose(self, line: StyledLine) -> Text:
        """The user's own paragraph, with its inline formatting carried out."""
        line = escapes.resolved(line, self.style.escape)
        return Text(str(line), "body", styled=line)

    def text_between_steps(self, line: StyledLine, keys: Sequence[str]) -> None:
        """ODS TEXT, to these destinations. It is on no step's page, and only NONE holds it back."""
        for key in keys:
            selections = self.selection, self.narrowed.get(key, _EVERYTHING)
            if key in self.destinations and _NOTHING not in selections:
                self.destinations[key].add(self.prose(line))

    def plot(self, plot: "Plot", keys: Mapping[str, Any] | None = None) -> None:
        from procreg.output.plots.wording import reworded

        plot = reworded(plot, lambda text: escapes.plain(text, self.style.escape))
        if self.procedure not in _SIZED_BY_GOPTIONS:
            size = self.style.plot_size
            plot = replace(plot, width=size.get("width"), height=size.get("height"))
        self._deliver(plot, plot.name, plot.title, plot.dataset, keys)

    def _captured(self, name: str) -> bool:
        return any(capture.path.may_match(name) for capture in self.captures)

    def _deliver(
        self,
        item: "Table | Text | Plot",
        name: str,
        title: str,
        data: Callable[[], Dataset] | None,
        keys: Mapping[str, Any] | None,
    ) -> None:
        if data is None and self.selection == _NOTHING:
            return
        keys = {**self._keys, **(keys or {})}
        path = [self.procedure, *self._path, *_path_parts(keys)]
        if name and data:
            self._record(name, title, path, _keyed(data, self._by, keys), isinstance(item, Table))
        if not self.selection.shows(name, title, path):
            return
        for key, destination in self.destinations.items():
            if not self.narrowed.get(key, _EVERYTHING).shows(name, title, path):
                continue
            if key == RESULTS and self.listing_diversion and isinstance(item, Table | Text):
                destination = self.listing_diversion
            if self._page and key not in self._paged:
                destination.add(self._page)
                self._paged.add(key)
            destination.add(item)

    def _record(
        self, name: str, title: str, path: list[str], data: Callable[[], Dataset], is_table: bool
    ) -> None:
        if self.trace:
            self._log.put(f"Output Added:\n-------------\nName:       {name}\n-------------")
        for capture in self.captures:
            if capture.path.matches(name, title, path):
                capture.add(data())
        if self.keep_table and is_table:
            self.keep_table(name, data)


def _path_parts(keys: Mapping[str, Any]) -> list[str]:
    return [v if isinstance(v, str) else f"{name}{v:g}" for name, v in keys.items()]


def _keyed(
    data: Callable[[], Dataset], by: ByValues | None, keys: Mapping[str, Any]
) -> Callable[[], Dataset]:
    return lambda: with_leading(data(), by.values if by else (), keys)
