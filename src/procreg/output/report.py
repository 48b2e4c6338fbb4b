"""A report: everything that was shown, kept for a writer of HTML, RTF, PDF or a workbook."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from procreg.log import Message
from procreg.output.tables import Page, Table, Text
from procreg.record import record

if TYPE_CHECKING:
    from procreg.output.plots.model import Plot

Interval = Literal["none", "table", "page", "bygroup", "proc"]
PROSE = Page("")  # stands for the page of text between steps


@record
class Picture:
    """An image that is drawn already."""

    kind: ClassVar = "picture"
    title: str
    alternative: str
    png: bytes
    inches: tuple[float, float]
    has_set_size: bool = False  # by the program, so that a page does not shrink it for a better fit


@record
class Arrangement:
    """How output is dealt to a document's pages, or to a workbook's sheets."""

    interval: Interval | None = None  # what starts a new one; None: the writer's own choice
    breaks_now: bool = False
    sheet_name: str = ""
    embeds_titles: bool = False  # in a sheet's cells, not its printed header
    embeds_footnotes: bool = False


class PlacedOutput(NamedTuple):
    page: Page
    item: "Table | Text | Plot | Picture"
    arrangement: Arrangement


@dataclass
class ReportDestination:
    """A destination. `programs` maps each file that the log's positions name to its text."""

    title: str = ""
    items: "list[Page | Table | Text | Plot]" = field(default_factory=list)
    programs: Mapping[str, str] = field(default_factory=dict)
    messages: Sequence[Message] = ()
    shows_plots: bool = True
    numbers_pages: bool = True
    # Each holds from the item at its index on.
    arrangements: dict[int, Arrangement] = field(default_factory=lambda: {0: Arrangement()})

    def add(self, item: "Page | Table | Text | Plot") -> None:
        self.items.append(item)

    def arrange(self, **changes: Any) -> None:
        """Change the arrangement of what is added from now on."""
        start, latest = next(reversed(self.arrangements.items()))
        if start < len(self.items):
            latest = replace(latest, breaks_now=False)
        self.arrangements[len(self.items)] = replace(latest, **changes)

    def arranged(self) -> Iterator[PlacedOutput]:
        """Each output, with its page and arrangement.

        The user's prose is on no step's page, unless it comes with titles that are new.
        """
        page = shown = Page("")
        prose_page, arrangement = PROSE, Arrangement()
        for index, item in enumerate(self.items):
            arrangement = self.arrangements.get(index, arrangement)
            if isinstance(item, Page):
                is_new = (item.titles, item.footnotes) != (shown.titles, shown.footnotes)
                page = replace(item)  # a copy: identity tells a page from an equal one
                prose_page = page if is_new and (page.titles or page.footnotes) else PROSE
                continue
            if isinstance(item, Text) and item.style == "body":
                yield PlacedOutput(prose_page, item, arrangement)
            else:
                yield PlacedOutput(page, item, arrangement)
                prose_page = PROSE
            shown = page
            if arrangement.breaks_now:
                arrangement = replace(arrangement, breaks_now=False)
