"""A report as sections of ready blocks, which is all that a document's writer sees."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from procreg.log import Log, Message
from procreg.output.documents.grids import Grid
from procreg.output.report import PROSE, Interval, Picture, ReportDestination
from procreg.output.styled import StyledLine
from procreg.output.tables import Page, Table, Text
from procreg.record import record

if TYPE_CHECKING:
    from procreg.output.plots.model import Plot

NO_OUTPUT = "The program made no output."
MOST_PROBLEMS = 10  # in the notice at the head of a report


@record
class Words:
    """`style` is "heading", "note", "fixed" (its spacing matters) or "rule"."""

    kind: ClassVar = "words"
    text: str
    style: str
    title: str = ""


@record
class Prose:
    kind: ClassVar = "prose"
    title: ClassVar = ""
    line: StyledLine


Block = Grid | Picture | Words | Prose


@dataclass
class Section:
    page: Page
    blocks: list[Block] = field(default_factory=list)
    starts_page: bool = False
    has_titles_in_plot: bool = False

    @property
    def name(self) -> str:
        return f"PROC {self.page.procedure}" if self.page.procedure else "Output"

    @property
    def detail(self) -> str:
        """What tells it from the other sections of its procedure."""
        page = self.page
        lines = [line.strip() for line in page.heading if not line.endswith(" Procedure")]
        return ", ".join(filter(None, [page.by_line, *lines])) or self.first_title

    @property
    def first_title(self) -> str:
        lines = (line for line in _styled(self.page.titles) if not line.has_page_number)
        return " ".join(str(next(lines, "")).split())

    @property
    def is_prose(self) -> bool:
        return self.page is PROSE

    @property
    def titles(self) -> list[StyledLine]:
        return [] if self.has_titles_in_plot else _styled(self.page.titles)

    @property
    def footnotes(self) -> list[StyledLine]:
        return [] if self.has_titles_in_plot else _styled(self.page.footnotes)

    @property
    def by_line(self) -> str:
        return "" if self.has_titles_in_plot else self.page.by_line


def _styled(lines: Sequence[str | StyledLine]) -> list[StyledLine]:
    return [StyledLine.of(line) for line in lines if line]


def sections(report: ReportDestination, log: Log) -> list[Section]:
    """Pages with one heading join, until an output comes again: that starts another analysis."""
    contents: list[Section] = []
    latest = latest_of_step = None
    names: set[str] = set()
    for page, item, arrangement in report.arranged():
        name = "" if isinstance(item, Picture) else item.name
        joins = page is latest or (page.heading and page == latest and name not in names)
        if arrangement.breaks_now or not joins:
            is_due = page is not PROSE and starts_anew(arrangement.interval, latest_of_step, page)
            contents.append(
                Section(page, [], bool(contents) and (arrangement.breaks_now or is_due))
            )
            names = set()
        latest = page
        if page is not PROSE:
            latest_of_step = page
        names.add(name)
        contents[-1].blocks += blocks(item, contents[-1], log)
    return contents


def starts_anew(interval: Interval | None, before: Page | None, page: Page) -> bool:
    """Whether a new page or sheet is due between the output of these two pages."""
    if before is None or interval in (None, "none"):
        return False
    if interval == "proc":
        return page.step != before.step
    if interval == "bygroup":
        return (page.step, page.by and page.by.texts) != (
            before.step,
            before.by and before.by.texts,
        )
    return interval == "table" or page is not before


def problems(report: ReportDestination) -> list[Message]:
    """The distinct errors, then the warnings."""
    distinct = {
        (message.text, message.position and (message.position.file, message.position.line)): message
        for message in report.messages
        if message.level in ("ERROR", "WARNING")
    }
    return sorted(distinct.values(), key=lambda message: message.level)


def blocks(item: "Table | Text | Plot | Picture", section: Section, log: Log) -> Iterator[Block]:
    if isinstance(item, Picture):
        yield item
    elif isinstance(item, Text) and item.style == "body":
        yield Prose(item.styled or StyledLine.of(item.text))
    elif isinstance(item, Text):
        yield Words(item.text, "fixed" if item.style in ("block", "left") else item.style)
    elif not isinstance(item, Table):
        yield _picture(item, section, log)
    elif item.shown:
        yield Grid.of(item, section.page.escape)
    else:
        lines: Sequence[str] = item.draw(section.page.linesize) if item.draw else ()
        parts = [(item.title, "heading"), ("\n".join(lines), "fixed")]
        parts += [(note, "note") for note in item.notes]
        yield from (Words(text, style) for text, style in parts if text)


def _picture(plot: "Plot", section: Section, log: Log) -> Block:
    from PIL import Image

    from procreg.output.plots.images import DPI, png

    drawn = plot
    if plot.untitled:  # an image has only plain, centred titles, so the document writes any others
        if all(line.is_plain for line in (*section.titles, *section.footnotes)):
            section.has_titles_in_plot = True
        else:
            drawn = plot.untitled
    image = png(drawn, log)
    if image is None:
        return Words(f"The plot {plot.name} could not be drawn.", "note")
    width, height = Image.open(io.BytesIO(image)).size
    title = plot.title or plot.alternative.capitalize()
    inches = width / DPI, height / DPI
    return Picture(title, plot.alternative, image, inches, bool(plot.width or plot.height))
