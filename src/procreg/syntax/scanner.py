"""Cuts a program into statements, one at a time. Owns comments, quotes and %INCLUDE."""

import re
from collections.abc import Generator
from dataclasses import dataclass
from functools import lru_cache

from procreg import limits
from procreg.errors import AbortError, SasError
from procreg.syntax import lexical
from procreg.syntax.datalines import split_data_lines
from procreg.syntax.macros.host import MacroHost
from procreg.syntax.macros.symbols import MacroSymbols
from procreg.syntax.masking import masked
from procreg.syntax.source import DataLines, Fragment
from procreg.syntax.spans import (
    ODD_BLANKS,
    REMEMBERED_STATEMENTS,
    Source,
    SourceSpan,
    StatementText,
    fragment_of,
)

_BLANKS = re.compile(rf"[\s{ODD_BLANKS}{masked(' ')}]*")
_TO_BLANK = dict.fromkeys(map(ord, "\n\t\f\v" + ODD_BLANKS), " ")
_SEMICOLON = re.compile(f"[;{masked(';')}]")
_COMMENT = re.compile(rf"[*{masked('*')}]|comment(?=[\s:])(?!\s*[=(\[{{+])", re.IGNORECASE)
_CODE_STOP = re.compile(rf"""[;{masked(";")}'"‘’“”]|/\*|%\*|{lexical.TRIGGER}""")
_STRING_STOP = re.compile(rf"""['"‘’“”\n{masked("'")}{masked('"')}]|{lexical.TRIGGER}""")
_INCLUDE = re.compile(r"%inc(?:lude)?\b", re.IGNORECASE)
_TITLE = re.compile(r"(?:title|footnote)\d*\b(?!\s*=)", re.IGNORECASE)


@dataclass(slots=True)
class _SpanPlace:
    """A place in a span. In text that a macro has made, & and % are `resolved` already."""

    span: SourceSpan
    resolved: bool = False
    at: int = 0
    depth: int = 0  # of %INCLUDE


@dataclass(slots=True)
class _String:
    """A quoted string that is still open."""

    quote: str
    closers: str
    span: SourceSpan
    index: int


class Scanner:
    """Yields statements on demand. Macros run only as far as the statement asked for."""

    def __init__(self, text: str, file: str, symbols: MacroSymbols, host: MacroHost) -> None:
        self._symbols = symbols
        self._host = host
        # A statement that a loop repeats is then equal to itself, and need not be parsed again.
        self._fragment_of = lru_cache(REMEMBERED_STATEMENTS)(fragment_of)
        self._inputs: list[_SpanPlace | Generator[SourceSpan, None, None]] = [
            _read(Source(text, file))
        ]
        self._begin_statement()

    def next_statement(self) -> Fragment | None:
        """The next statement, or None at the end. After an error it goes on with the next."""
        while self._inputs:
            self._begin_statement()
            self._scan_statement()
            if self._error:
                raise self._error
            if self._string:
                # A string that spans lines is the likelier one to have lost its quote.
                string = self._long_string or self._string
                raise lexical.unclosed_string(string.quote, string.span.position(string.index))
            if not self._text.parts:
                continue
            statement = self._fragment_of(tuple(self._text.parts), tuple(self._text.origins))
            if keyword := _INCLUDE.match(statement.text):
                self._include(statement.slice(keyword.end()))
            elif statement.text:
                return statement
        return None

    def read_data_lines(self, four: bool) -> DataLines:
        """The lines after the DATALINES statement (DATALINES4 if `four`) just returned."""
        reader = self._inputs[-1] if self._inputs else None
        if not isinstance(reader, _SpanPlace):
            return DataLines([], self._text.fragment().position())
        if reader.resolved:
            position = reader.span.position(reader.at - 1)
            self._begin_statement()
            self._in_comment = True  # passes over the lines, up to their semicolon
            self._scan_statement()
            raise SasError(
                "A macro cannot hold data lines, as in SAS. Move this DATA step out of the macro.",
                position,
            )
        lines, reader.at = split_data_lines(reader.span.source, reader.at, four, self._host.log)
        return lines

    def read_block(self, end: str) -> DataLines:
        """The text from here to the statement `end`, as typed. That statement is passed over."""
        reader = self._inputs[-1] if self._inputs else None
        if not isinstance(reader, _SpanPlace) or reader.resolved:
            return self._read_generated_block(end)
        text, start = reader.span.text, reader.at
        closing = re.compile(rf"(?:^|(?<=;))[ \t]*{end}\s*;", re.I | re.M).search(text, start)
        reader.at = closing.end() if closing else len(text)
        position = reader.span.position(start - 1)
        if not closing:
            raise SasError(f"This block has no {end.upper()} statement.", position)
        return DataLines(text[start : closing.start()].split("\n"), position)

    def _read_generated_block(self, end: str) -> DataLines:
        position = self._text.fragment().position()
        while (statement := self.next_statement()) and statement.text.lower() != end.lower():
            pass
        raise SasError(
            f"A macro cannot hold a block that ends with {end.upper()}, as in SAS. Put the block "
            "in a file, and %INCLUDE that.",
            position,
        )

    def unfinished_statement(self) -> Fragment | None:
        """What there is of the statement that an error has just cost."""
        return self._text.fragment() if self._text.parts else None

    def leave_included_file(self) -> bool:
        """Give up the rest of the innermost file that %INCLUDE has opened, if there is one."""
        files = [
            at for at, top in enumerate(self._inputs) if isinstance(top, _SpanPlace) and top.depth
        ]
        if files:
            self._abandon_inputs(keep=files[-1])
        return bool(files)

    def close(self) -> None:
        """Give up the rest of the program, and end the scopes of macros that are running."""
        self._abandon_inputs(keep=0)

    @property
    def in_comment(self) -> bool:
        return self._in_comment

    @property
    def between_statements(self) -> bool:
        return not self._text.parts

    def _begin_statement(self) -> None:
        self._text = StatementText()
        self._string: _String | None = None
        self._long_string: _String | None = None
        self._in_comment = False
        self._error: SasError | None = None

    def _scan_statement(self) -> None:
        """Scan to a semicolon. A macro's error waits there, so the whole statement is dropped."""
        while self._inputs:
            try:
                if self._advance():
                    return
            except AbortError:
                self._begin_statement()
                raise
            except SasError as error:
                self._error = self._error or error
                if not self._text.parts:
                    return

    def _advance(self) -> bool:
        """Take one step, and say whether it ended the statement."""
        top = self._inputs[-1]
        if not isinstance(top, _SpanPlace):
            if span := next(top, None):
                self._inputs.append(_SpanPlace(span, resolved=True))
            else:
                self._inputs.pop()
        elif top.at >= len(top.span.text):
            self._inputs.pop()
        elif self._in_comment:
            return self._scan_comment(top)
        elif self._string:
            self._scan_string(top, self._string)
        else:
            return self._scan_code(top)
        return False

    def _scan_comment(self, reader: _SpanPlace) -> bool:
        text, start = reader.span.text, reader.at
        semicolon = _SEMICOLON.search(text, start)
        reader.at = semicolon.end() if semicolon else len(text)
        if swallowed := lexical.swallowed_statement(text, start, reader.at):
            self._host.log.warning(
                "This statement is not run: it is part of the comment above, which has no "
                "semicolon of its own.",
                reader.span.position(swallowed),
            )
        return semicolon is not None

    def _scan_code(self, reader: _SpanPlace) -> bool:
        text = reader.span.text
        if not self._text.parts:
            reader.at = lexical.skip(_BLANKS, text, reader.at)
            if _COMMENT.match(text, reader.at):
                self._in_comment = True
                return False
        stop = _CODE_STOP.search(text, reader.at)
        end = stop.start() if stop else len(text)
        self._take(reader, end, text[reader.at : end].translate(_TO_BLANK))
        if not stop:
            return False
        if _SEMICOLON.match(stop[0]):
            reader.at += 1
            return True
        if stop[0] == "/*" or (stop[0] == "%*" and not reader.resolved):
            end = lexical.comment_end(reader.span, end, self._host.log)
            self._take(reader, end, " " if self._text.parts else "")
        elif stop[0][0] in "&%":
            self._resolve(reader, stop.end())
        else:
            self._open_string(reader, stop[0])
        return False

    def _open_string(self, reader: _SpanPlace, mark: str) -> None:
        text, at = reader.span.text, reader.at
        in_title = bool(self._text.parts and _TITLE.match(self._text.parts[0]))
        quote = lexical.PLAIN_QUOTE[mark]
        if (
            in_title
            and mark == "'"
            and not self._long_string
            and lexical.is_lone_apostrophe(text, at)
        ):
            self._host.log.warning(
                "This apostrophe is read as text. SAS would take it to open a string: put the "
                "title in double quotes.",
                reader.span.position(at),
            )
        elif lexical.opens_curly_string(text, at) and not (in_title and mark != quote):
            self._host.log.warning(
                f"Curly quotes are read as plain ones here. SAS accepts only {quote}.",
                reader.span.position(at),
            )
            self._string = _String(quote, lexical.QUOTES_LIKE[quote], reader.span, at)
        elif mark == quote:
            self._string = _String(quote, quote, reader.span, at)
        self._take(reader, at + 1, quote if self._string else mark)

    def _scan_string(self, reader: _SpanPlace, string: _String) -> None:
        text = reader.span.text
        stop = _STRING_STOP.search(text, reader.at)
        self._take(reader, stop.start() if stop else len(text))
        if not stop:
            return
        mark = stop[0]
        if mark == "\n":
            self._long_string = self._long_string or string
            reader.at += 1
        elif mark == masked(string.quote):
            self._take(reader, stop.end(), string.quote * 2)
        elif mark == string.quote and text.startswith(mark, stop.end()):
            self._take(reader, stop.end() + 1)
        elif mark in string.closers and not lexical.is_curly_apostrophe(text, reader.at):
            self._take(reader, stop.end(), string.quote)
            self._string = None
        elif mark[0] in "&%" and string.quote == '"':
            self._resolve(reader, stop.end())
        else:
            self._take(reader, stop.end())

    def _take(self, reader: _SpanPlace, end: int, replacement: str | None = None) -> None:
        """Add the text up to `end` to the statement, or `replacement` in its place."""
        text = reader.span.text[reader.at : end] if replacement is None else replacement
        self._text.add(text, reader.span, reader.at)
        reader.at = end

    def _resolve(self, reader: _SpanPlace, end: int) -> None:
        """Start the macro element at the reader, whose trigger runs to `end`."""
        if keyword := _INCLUDE.match(reader.span.text, reader.at):
            self._take(reader, keyword.end())
        elif reader.resolved:
            self._take(reader, end)
        else:
            from procreg.syntax.macros.expansion import expand

            reader.at, spans = expand(
                reader.span.source,
                reader.at,
                quoted=self._string is not None,
                symbols=self._symbols,
                host=self._host,
                consumer=self,
            )
            self._inputs.append(spans)

    def _include(self, operands: Fragment) -> None:
        position = operands.position(-operands.start)
        depth = 1 + max(
            (top.depth for top in self._inputs if isinstance(top, _SpanPlace)), default=0
        )
        if depth > limits.INCLUDE_DEPTH:
            self._abandon_inputs(keep=1)
            raise SasError(
                f"%INCLUDE is nested more than {limits.INCLUDE_DEPTH} deep. Does a file include "
                "itself?",
                position,
            )
        programs = [
            self._host.read_program(name, is_fileref, position)
            for name, is_fileref in lexical.included_files(operands)
        ]
        self._inputs += [_read(Source(*program), depth) for program in reversed(programs)]

    def _abandon_inputs(self, keep: int) -> None:
        while len(self._inputs) > keep:
            top = self._inputs.pop()
            if not isinstance(top, _SpanPlace):
                top.close()


def _read(source: Source, depth: int = 0) -> _SpanPlace:
    return _SpanPlace(SourceSpan(source.text, source, 0), depth=depth)
