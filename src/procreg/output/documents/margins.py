"""What PDF and RTF add around the results: running lines, the notice of errors, and the program."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from procreg.output.documents.outline import MOST_PROBLEMS, Section, problems
from procreg.output.report import ReportDestination
from procreg.output.styled import Phrase, StyledLine
from procreg.record import record

_PAGE_NUMBER = StyledLine(
    (Phrase("Page "), Phrase("1", field="thispage"), Phrase(" of "), Phrase("1", field="lastpage"))
)
_LONGEST_NAME, _LONGEST_RUNNING_LINE = 40, 100
# The colours of the text and of the ground behind it.
PROBLEM_COLORS = {"ERROR": ("#a40e26", "#ffebe9"), "WARNING": ("#6b4a00", "#fff8c5")}


@record
class RunningLines:
    """At the head and foot of every page. A title or footnote with a page number is one of them."""

    head: Sequence[StyledLine]
    foot: Sequence[StyledLine]

    @classmethod
    def of(cls, report: ReportDestination, section: Section) -> "RunningLines":
        head = [line for line in section.titles if line.has_page_number]
        foot = [line for line in section.footnotes if line.has_page_number]
        if report.numbers_pages and not (head or foot):
            foot = [_PAGE_NUMBER]
        name = _shortened(report.title, _LONGEST_NAME)
        title = _shortened(section.first_title, _LONGEST_RUNNING_LINE - len(name))
        running_title = StyledLine((Phrase(title, align="left"), Phrase(name, align="right")))
        return cls(head or [running_title], foot)


def running_lines(report: ReportDestination, contents: Sequence[Section]) -> list[RunningLines]:
    """For each section. Prose has the lines of the results before it, or else of the first."""
    latest = next((section for section in contents if not section.is_prose), contents[0])
    lines = []
    for section in contents:
        latest = latest if section.is_prose else section
        lines.append(RunningLines.of(report, latest))
    return lines


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def notice(report: ReportDestination) -> Iterator[tuple[str, str]]:
    """The level and text of each line of the notice that heads a report."""
    messages = problems(report)
    for message in messages[:MOST_PROBLEMS]:
        place = ""
        if position := message.position:
            is_main = position.file == next(iter(report.programs), position.file)
            place = f" Line {position.line}" + ("" if is_main else f" of {_name(position.file)}")
        yield message.level, f"{message.level}: {message.text}{place}"
    if rest := messages[MOST_PROBLEMS:]:
        yield rest[0].level, f"The log has {len(rest)} more."


def programs(report: ReportDestination) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each program's heading, and its numbered lines with the level of any problem on them."""
    levels: dict[tuple[str, int], str] = {
        (message.position.file, message.position.line): message.level
        for message in reversed(problems(report))
        if message.position
    }
    for file, text in report.programs.items():
        lines = [
            (levels.get((file, number), ""), f"{number:4}  {line.expandtabs(4).rstrip()}")
            for number, line in enumerate(text.rstrip().split("\n"), 1)
        ]
        yield f"Program: {_name(file)}", lines


def _name(file: str) -> str:
    return PurePath(file).name
