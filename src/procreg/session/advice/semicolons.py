"""Finds the statement that a missing semicolon has joined to the one before it."""

import re

from procreg.errors import ParseError, SasError
from procreg.log import Log
from procreg.session.advice.culprit import Culprit, SeenStatement

_FLAGS = re.IGNORECASE | re.VERBOSE
# These are hardly ever part of another statement, wherever they stand in their line.
_UNMISTAKABLE = re.compile(
    r"(?:run|quit|datalines|cards)$ | proc\s+[a-z] | model\s+\w+\s*=", _FLAGS
)
_IN_ANY_STEP = re.compile(
    r"""(?:run|quit|datalines|cards)\b(?!\s*=) | (?:proc|data|ods|options|libname|filename)\s+[a-z_]
    | (?:title|footnote)\d*\s*'""",
    _FLAGS,
)
_IN_DATA_STEP = re.compile(
    r"""(?:input|infile|set|merge|by|if|else|do|end|output|keep|drop|label|format|length|array
    |retain|rename|where|put|call)\b(?!\s*=)""",
    _FLAGS,
)
_IN_IML = re.compile(r"(?:print|use|read|close|create|append|call|if|do|end|finish)\b", _FLAGS)
_ASSIGNMENT = re.compile(r"[^\W\d]\w*\s*=")
_GOES_ON = re.compile(r"(?:[-+*/=,(<>&|]|\b(?:then|else|otherwise|and|or))\s*$", re.IGNORECASE)
_WORD = re.compile(r"(?<=[\s')])[^\W\d]\w*")
# Any word is valid in these, so that what they swallow causes no error.
TAKES_ANY_WORDS = re.compile(r"(?:title|footnote)\d*|data|label|format")
_STEP_START = re.compile(r"\b(?:proc\s+[a-z]|data\s+[\w.]+$)", re.IGNORECASE)
_LABEL = re.compile(r"\w+\s*:\s*$")
_DATA_LINES = re.compile(r"(?:datalines|cards)$", re.IGNORECASE)


def missing_semicolon(culprit: Culprit) -> SasError | None:
    statement, previous = culprit.statement, culprit.previous
    if culprit.is_keyword:
        return _before_data(statement, previous)
    end = culprit.offset + len(culprit.word)
    for word in _WORD.finditer(statement.code, statement.body_offset, end):
        if _is_next_statement(culprit, word.start()):
            return _error(statement, word.start())
    return None


def lost_step(culprit: Culprit) -> SasError | None:
    """For a stray statement: the PROC or DATA statement that it, or one before it, ran into."""
    error = culprit.error
    for statement in (culprit.statement, *reversed(culprit.earlier)):
        starts = (word.start() for word in _STEP_START.finditer(statement.code))
        if at := next(filter(statement.starts_line, starts), None):
            word, line = statement.code[at : at + 4].upper(), statement.fragment.position(at).line
            if statement is culprit.statement:
                advice = (
                    f"It has no semicolon, so the {word} statement on line {line} is lost with it. "
                    "Text that is no code goes /* in a comment */."
                )
                return SasError(f"{error.without_advice} {advice}", error.position)
            advice = f"Its {word} statement, on line {line}, was lost for want of a semicolon."
            return SasError(f"{error.without_advice} {advice}", error.position, follows=True)
        if statement.keyword in ("run", "quit", "proc", "data"):
            break
    return None


def warn_of_swallowed(statement: SeenStatement, log: Log) -> None:
    """SAS runs such a statement, and so do we."""
    code, is_text = statement.code, statement.keyword.startswith(("title", "footnote"))
    for word in _WORD.finditer(code):
        at = word.start()
        if not statement.starts_line(at):
            continue
        if _UNMISTAKABLE.match(code, at) or (
            _starts_statement(statement, at)
            and (statement.keyword == "data" or (is_text and "'" in code[:at]))
        ):
            log.warning(
                f"Is a semicolon missing here? {_effect(statement, at)}", statement.end_before(at)
            )
            return


def _before_data(statement: SeenStatement, previous: SeenStatement | None) -> SasError | None:
    """Data lines are taken for a statement unless DATALINES stands alone."""
    if not statement.in_data_step:
        return None
    if statement.keyword in ("datalines", "cards"):
        text = f"A semicolon is missing after {statement.keyword.upper()}."
        return ParseError(text, statement.end_before(len(statement.keyword)))
    if previous and (word := _DATA_LINES.search(previous.code)) and word.start():
        return _error(previous, word.start())
    return None


def _is_next_statement(culprit: Culprit, at: int) -> bool:
    statement, code = culprit.statement, culprit.statement.code
    is_culprit = at == culprit.offset
    if _GOES_ON.search(code, max(at - 200, 0), at) or not (
        is_culprit or isinstance(culprit.error, ParseError)
    ):
        return False
    if _UNMISTAKABLE.match(code, at) or (is_culprit and culprit.word == "else"):
        return True
    place, fault = statement.fragment.position(at), statement.fragment.position(culprit.offset)
    if place.line != fault.line or not statement.starts_line(at):
        return False
    computes = statement.procedure_name == "iml" or (
        statement.in_data_step and statement.keyword in ("", "set", "merge", "else", "do")
    )
    if computes and _ASSIGNMENT.match(code, at):
        return is_culprit
    return _starts_statement(statement, at)


def _starts_statement(statement: SeenStatement, at: int) -> bool:
    code, procedure = statement.code, statement.procedure
    if _IN_ANY_STEP.match(code, at):
        return True
    if statement.in_data_step or statement.procedure_name == "iml":
        return bool((_IN_DATA_STEP if statement.in_data_step else _IN_IML).match(code, at))
    word = re.match(r"(\w+)\b(?!\s*=)", code[at:])
    return bool(procedure and word and word[1].lower() in procedure.spellings)


def _error(statement: SeenStatement, at: int) -> SasError:
    text = f"A semicolon is missing here. {_effect(statement, at)}"
    label = _LABEL.search(statement.code, max(at - 200, 0), at)
    return ParseError(text, statement.end_before(label.start() if label else at))


def _effect(statement: SeenStatement, at: int) -> str:
    word = re.split(r"\W", statement.code[at:], maxsplit=1)[0].upper()
    line = statement.fragment.position(at).line
    whole = f"{statement.keyword.upper()} statement" if statement.keyword else "assignment"
    return f"Without one, {word} on line {line} is read as part of this {whole}."
