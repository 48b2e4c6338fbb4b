"""PROC ODSTEXT and PROC ODSLIST: paragraphs and lists, once or for each row of a data set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from procreg.context import Context
from procreg.data.dataset import Variable
from procreg.datastep.row_texts import row_texts
from procreg.errors import SasError
from procreg.output.escapes import restyled, sized
from procreg.output.styled import Phrase, StyledLine, TextLook
from procreg.procs.base import Procedure, Step
from procreg.procs.shared.common import DATA, INPUT_STATEMENTS, open_input
from procreg.record import record
from procreg.syntax.dataflow import Dataflow
from procreg.syntax.expression_builder import parse_condition
from procreg.syntax.expressions import Call, Expression, FormatName
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import FORMAT, Reader
from procreg.syntax.options import Option, OptionTable
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Statement, StatementSpec

_HEADING_SIZES = {"h1": 16, "h2": 14, "h3": 12, "h4": 11, "h5": 10, "h6": 10}
_INDENT = "\xa0" * 4


def _style(cursor: Cursor) -> str:
    """The attributes of `[just=c]`, `{just=c}` or `Header[just=c]`."""
    if cursor.sees("word"):
        cursor.take()
    words = []
    if cursor.accept("[", "{"):
        while not cursor.accept("]", "}"):
            words.append(cursor.source(cursor.take(expected="a closing bracket")).text)
    return " ".join(words).replace("# ", "#")


def _content(fragment: Fragment) -> Expression | None:
    return parse_condition(fragment) if fragment.text.strip() else None


_STYLE = Option("style", Reader("[attributes]", _style), "")
_TEXT_OPTIONS = OptionTable(_STYLE, Option("format", FORMAT), unsupported="value")
_PARAGRAPHS = [StatementSpec(name, _content, _TEXT_OPTIONS) for name in ("p", *_HEADING_SIZES)]
_ITEM = StatementSpec("item", _content, _TEXT_OPTIONS)
_LIST = StatementSpec("list", None, OptionTable(cosmetic="style", unsupported="start"))
_END = StatementSpec("end")


@record
class _Paragraph:
    statement: Statement[Expression | None]
    lead: str  # its indent and bullet


def _paragraphs(step: Step) -> Iterator[_Paragraph]:
    """An ITEM with no text opens a block, as LIST does, and the first P in it takes its bullet."""
    blocks: list[str] = []
    outer_lists = int(step.name == "odslist")
    is_bullet_due = False
    for statement in step.all(*_PARAGRAPHS, _ITEM, _LIST, _END):
        if statement.name == _END.name:
            if not blocks:
                raise SasError("This END closes no LIST or ITEM.", statement.position)
            blocks.pop()
            continue
        is_bullet_due |= statement.name == _ITEM.name
        if statement.name in (_LIST.name, _ITEM.name) and statement.body is None:
            blocks.append(statement.name)
            continue
        indent = _INDENT * (outer_lists + blocks.count(_LIST.name))
        yield _Paragraph(statement, indent + "•\xa0" if is_bullet_due else indent)
        is_bullet_due = False


def _texts(
    paragraph: _Paragraph, variables: Sequence[Variable], rows: pd.DataFrame, context: Context
) -> Sequence[str]:
    statement = paragraph.statement
    if statement.body is None:
        return [""] * len(rows)
    expression = statement.body
    if spelling := statement.options["format"]:
        position = statement.position
        expression = Call("put", (expression, FormatName(spelling, position)), False, position)
    return [
        text.strip() if spelling else text
        for text in row_texts(expression, variables, rows, context)
    ]


def _line(paragraph: _Paragraph, text: str) -> StyledLine:
    look = TextLook()
    if size := _HEADING_SIZES.get(paragraph.statement.name):
        look = replace(sized(look, size), bold=True)
    phrase = Phrase(paragraph.lead + text.rstrip(), look)
    return StyledLine((restyled(phrase, paragraph.statement.options["style"]),))


def run(step: Step, context: Context) -> None:
    paragraphs = list(_paragraphs(step))
    variables: Sequence[Variable] = ()
    rows = pd.DataFrame(index=[0])
    if "data" in step.options:
        dataset = open_input(step, context)
        variables, rows = dataset.variables, dataset.frame()
    columns = [_texts(paragraph, variables, rows, context) for paragraph in paragraphs]
    for texts in zip(*columns, strict=True):
        for paragraph, text in zip(paragraphs, texts, strict=True):
            context.output.text(context.output.prose(_line(paragraph, text)))


def _procedure(name: str) -> Procedure:
    return Procedure(
        name,
        OptionTable(DATA, cosmetic="contents pagebreak print", unsupported="name store"),
        (*_PARAGRAPHS, _ITEM, _LIST, _END, *INPUT_STATEMENTS),
        run,
        cosmetic="cellstyle",
        unsupported="translate dynamic mvar nmvar",
        check=lambda step, context: list(_paragraphs(step)),
        dataflow=lambda step: Dataflow([step.options["data"]] if "data" in step.options else []),
    )


ODSTEXT, ODSLIST = _procedure("odstext"), _procedure("odslist")
