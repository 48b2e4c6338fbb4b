"""Runs parsed macro text.

Each method is a generator, so that a macro can pause while the scanner's caller runs the
statements generated so far. A generator yields a Span to generate it, or another generator to
have it run; `expansion` keeps those on a list, so deep macros use none of Python's stack.
"""

import re
from collections.abc import Generator
from functools import partial
from typing import Any, TypeVar

from procreg import limits
from procreg.errors import AbortError, Resource, SasError, UnsupportedError, unsupported
from procreg.spelling import suggestion
from procreg.syntax import lexical
from procreg.syntax.macros import functions, statements
from procreg.syntax.macros.environment import MacroEnvironment, Undecidable
from procreg.syntax.macros.host import Consumer
from procreg.syntax.macros.nodes import (
    Definition,
    Gap,
    MacroCall,
    MacroDo,
    MacroIf,
    MacroLabel,
    MacroReference,
    MacroStatement,
    Node,
    Nodes,
    Star,
)
from procreg.syntax.macros.outline import outline
from procreg.syntax.macros.output import Budget, TextSink
from procreg.syntax.macros.parameters import bind_arguments
from procreg.syntax.macros.parser import Parser
from procreg.syntax.macros.statements import MacroJump
from procreg.syntax.macros.symbols import CountedLoop
from procreg.syntax.masking import unmask
from procreg.syntax.spans import ODD_BLANKS, GeneratedSource, Source, SourceSpan

T = TypeVar("T")
Task = Generator[Any, None, T]

_TRIGGER = re.compile(lexical.TRIGGER)
_REFERENCE_PART = re.compile(r"&&|&([A-Za-z_]\w*)\.?|[^&]+|&", re.ASCII)
_NAMED_VALUE = re.compile(r"&=([A-Za-z_]\w*)", re.ASCII)
_JUMP = re.compile(r"%(?:return|goto)\b")
_TO_BLANK = dict.fromkeys(map(ord, "\n\t" + ODD_BLANKS), " ")


class MacroInterpreter:
    def __init__(self, environment: MacroEnvironment, consumer: Consumer) -> None:
        self.sink = TextSink(captured=False)
        self.budget = Budget()
        self._environment = environment
        self._symbols = environment.symbols
        self._host = environment.host
        self._consumer = consumer
        self._resolving: list[str] = []  # what is being scanned again, outermost first
        self._unwinding: SasError | None = None  # the error that is ending the macros

    def run(self, nodes: Nodes) -> Task[None]:
        index = 0
        while index < len(nodes):
            node = nodes[index]
            index += 1
            if isinstance(node, SourceSpan):
                yield node
                continue
            try:
                self.budget.spend_step()
                yield from self._execute_if_decidable(node)
            except MacroJump as jump:
                labels = [isinstance(other, MacroLabel) and other.name for other in nodes]
                if jump.label not in labels:
                    raise
                index = labels.index(jump.label)
                self.budget.spend_pass()
            except SasError as error:
                error.position = error.position or node.span.position()
                if not (self.sink.captured or isinstance(error, AbortError)):
                    # SAS may go on. A call or %IF that had begun has seen to its own rest.
                    had_begun = error is self._unwinding and not isinstance(node, MacroDo)
                    self._unwinding = error
                    rest = nodes[index:] if had_begun else [node, *nodes[index:]]
                    self._host.give_up(outline(rest, self._symbols), error.position)
                raise

    def _execute_if_decidable(self, node: Node) -> Task[None]:
        try:
            yield from self._execute(node)
        except Undecidable as unknown:
            if self.sink.captured or isinstance(node, SourceSpan):
                raise
            if not (isinstance(node, MacroStatement) or self._consumer.between_statements):
                yield _replacing(node.span, str(unknown))  # so that its statement fails
            text = outline([node], self._symbols)
            if self._host.give_up(text, node.span.position()) and _JUMP.search(text):
                message = f"The rest of the macro is not run, because it depends on {unknown}."
                raise UnsupportedError(message, follows=True) from None

    def _begin(self, node: Node) -> None:
        if not (self.sink.captured or self._resolving):
            self._symbols.watcher.began(node)

    def _execute(self, node: Node) -> Task[None]:
        self._begin(node)
        match node:
            case Gap():
                if not self.sink.at_start:
                    self.sink.gap = node.span
            case MacroReference():
                yield from self._reference(node)
            case MacroCall():
                yield from self._call(node)
            case MacroStatement():
                yield from self._statement(node)
            case MacroIf():
                yield from self._if(node)
            case MacroDo():
                yield from self._do(node)
            case Star():
                yield from self._star(node.span)
            case Definition():
                self._symbols.macros[node.name] = node

    def _text(self, nodes: Nodes) -> Task[str]:
        """The text that `nodes` resolve to."""
        outer, inner = self.sink, TextSink(captured=True)
        self.sink = inner
        try:
            yield self.run(nodes)
        finally:
            self.sink = outer
        return "".join(inner.parts).translate(_TO_BLANK)

    def _integer(self, nodes: Nodes, span: SourceSpan) -> Task[int]:
        text = yield from self._text(nodes)
        try:
            return self._environment.integer(text)
        except SasError as error:
            raise SasError(error.message, span.position()) from None

    def _rescan(self, text: str, span: SourceSpan, quoted: bool, name: str = "") -> Task[None]:
        """Generate a value, resolving any references and calls that it holds."""
        if not (("&" in text or "%" in text) and _TRIGGER.search(text)):
            yield _replacing(span, text)
            return
        if name and name in self._resolving:
            raise SasError(
                f"The value of the macro variable {name} refers to itself.",
                absent=Resource("macro variable", name),
            )
        if len(self._resolving) >= limits.MACRO_DEPTH:
            raise SasError(f"Macro references are nested more than {limits.MACRO_DEPTH} deep.")
        self.budget.spend_call()
        source = GeneratedSource(text, span.position())
        parser = Parser(source, 0, self._symbols.macros, self._host.log)
        self._resolving.append(name)
        try:
            yield self.run(parser.sequence("value", (), quoted)[0])
        finally:
            self._resolving.pop()

    def _reference(self, node: MacroReference) -> Task[None]:
        span = node.span
        text = span.text
        for _ in range(limits.MACRO_DEPTH):
            if "&&" not in text:
                break
            text = _REFERENCE_PART.sub(self._resolve_part, text)
            self.budget.spend_text(len(text))
            if len(text) > limits.MACRO_VALUE:
                raise SasError("This indirect reference grows without end.")
        for part in _REFERENCE_PART.finditer(text):
            name = (part[1] or "").upper()
            value = self._symbols.get_masked(name) if name else None
            if value is not None:
                yield from self._rescan(value, span, node.quoted, name)
                continue
            if name:
                self._environment.unresolved(f"&{part[1]}", span, needed=self.sink.captured)
            yield _replacing(span, part[0])

    def _resolve_part(self, part: re.Match[str]) -> str:
        """One pass over an indirect reference: && becomes &, and &name its value."""
        if not part[1]:
            return part[0].replace("&&", "&")
        value = self._symbols.get_masked(part[1])
        return part[0] if value is None else value

    def _star(self, span: SourceSpan) -> Task[None]:
        yield SourceSpan("*", span.source, span.offset)
        rest = SourceSpan(span.text[1:], span.source, span.offset + 1)
        if self._consumer.in_comment and not self.sink.captured:
            yield rest
        else:
            yield from self._rescan(rest.text, rest, quoted=False)

    def _statement(self, node: MacroStatement) -> Task[None]:
        action = statements.STATEMENTS.get(node.keyword)
        if not action:
            raise unsupported(f"The %{node.keyword.upper()} statement")
        try:
            text = yield from self._text(node.operands)
        except Undecidable:
            self._forget_target(node)
            raise
        if node.keyword == "put" and "&=" in text:
            text = _NAMED_VALUE.sub(lambda match: self._named_value(match[1], node.span), text)
        action(self._environment, node.span, text)

    def _named_value(self, name: str, span: SourceSpan) -> str:
        value = self._symbols.get_masked(name)
        if value is None:
            self._environment.unresolved(f"&{name}", span, needed=True)
        return name if value is None else f"{name.upper()}={unmask(value)}"

    def _forget_target(self, node: MacroStatement) -> None:
        """A variable that %LET could not set is itself unknown from here on."""
        if node.keyword == "let" and isinstance(first := node.operands[0], SourceSpan):
            self._symbols.delete(first.text.partition("=")[0].strip())

    def _if(self, node: MacroIf) -> Task[None]:
        for span, condition, action in node.branches:
            if (yield from self._integer(condition, span)):
                yield self.run(action)
                return
        yield self.run(node.otherwise)

    def _do(self, node: MacroDo) -> Task[None]:
        clauses, span = node.clauses, node.span
        if "from" in clauses:
            yield from self._count(node)
        elif not clauses:
            yield self.run(node.body)
        else:
            while "%until" in clauses or (yield from self._integer(clauses["%while"], span)):
                self.budget.spend_pass()
                yield self.run(node.body)
                self._begin(node)
                if "%until" in clauses and (yield from self._integer(clauses["%until"], span)):
                    break

    def _count(self, node: MacroDo) -> Task[None]:
        clauses, span = node.clauses, node.span
        name, start = statements.assignment((yield from self._text(clauses["from"])), "%DO")
        index = self._environment.integer(start)
        stop = yield from self._integer(clauses["%to"], span)
        step = (yield from self._integer(clauses["%by"], span)) if "%by" in clauses else 1
        if step == 0:
            raise SasError(f"The %BY value of the %DO {name} loop is zero.")
        self._symbols.let(name, str(index))
        loop = CountedLoop(partial(self._may_leave, node, name))
        self._symbols.loops.append(loop)
        try:
            while (stop - index) * step >= 0:
                self.budget.spend_pass()
                loop.passes_left = (stop - index) // step
                yield self.run(node.body)
                # The body may have changed the index, and that counts.
                index = self._environment.integer(self._symbols.get(name) or "") + step
                self._symbols.let(name, str(index))
        finally:
            self._symbols.loops.remove(loop)

    def _may_leave(self, loop: MacroDo, index: str) -> bool:
        text = outline(loop.body, self._symbols).lower()
        return bool(_JUMP.search(text) or re.search(rf"%let\s+{index.lower()}\s*=", text))

    def _call(self, node: MacroCall) -> Task[None]:
        name = node.name
        if name[0] == "&":
            reference = MacroReference(
                SourceSpan(name, node.span.source, node.span.offset), node.quoted
            )
            name = (yield from self._text([reference])).strip()
        if name.upper() not in self._symbols.macros and name.lower() not in functions.FUNCTIONS:
            yield from self._autocall(name)
        macro = self._symbols.macros.get(name.upper())
        if macro and not (self._symbols.locals or self.sink.captured):
            self._symbols.outermost_call = node.span.position()
        if macro and macro.takes_arguments:
            yield from self._invoke(macro, node)
        elif macro:
            yield from self._invoke(macro, None)
            yield from self._as_text(node)
        elif function := functions.FUNCTIONS.get(name.lower()):
            if node.arguments is None:
                raise SasError(f"Expected an opening parenthesis after %{name.upper()}.")
            text = yield from self._text(node.arguments)
            result = function.call(self._environment, node.span, text)
            yield from self._rescan(result, node.span, node.quoted)
        else:
            yield from self._unknown_macro(name, node)

    def _autocall(self, name: str) -> Task[None]:
        """Run the file that should define the macro, if there is one."""
        if not (program := self._host.read_autocall(name)):
            return
        parser = Parser(Source(*program), 0, self._symbols.macros, self._host.log)
        nodes: Nodes = [n for n in parser.sequence("body", ())[0] if not isinstance(n, Star)]
        if self._consumer.between_statements and not self.sink.captured:
            yield self.run(nodes)
        elif (yield from self._text(nodes)).strip("; "):
            raise unsupported(f"A statement outside the macros of {program[1]}, at this call,")

    def _as_text(self, node: MacroCall) -> Task[None]:
        """Generate the parentheses after a name, which have turned out to hold no arguments."""
        if node.arguments is not None:
            yield _replacing(node.span, node.opening)
            yield self.run(node.arguments)
            yield _replacing(node.span, ")")

    def _unknown_macro(self, name: str, node: MacroCall) -> Task[None]:
        if functions.UNSUPPORTED.fullmatch(name.lower()):
            raise unsupported(f"%{name.upper()}")
        if self._host.cannot_judge(f"%{name}", node.span.position()):
            raise Undecidable(f"%{name}")
        message = f"Apparent invocation of macro {name.upper()} not resolved."
        if self._consumer.between_statements and not self.sink.captured:
            candidates = [*self._symbols.macros, "LET", "PUT", "MACRO", "INCLUDE"]
            raise SasError(
                message + suggestion(name, candidates), absent=Resource("macro", name.upper())
            )
        self._host.log.warning(message, node.span.position())
        yield _replacing(node.span, f"%{name}")
        yield from self._as_text(node)

    def _invoke(self, macro: Definition, call: MacroCall | None) -> Task[None]:
        text = None
        if call and call.arguments is not None:
            text = yield from self._text(call.arguments)
        variables = bind_arguments(macro, text)
        if len(self._symbols.locals) >= limits.MACRO_DEPTH:
            raise SasError(
                f"Macros call each other more than {limits.MACRO_DEPTH} deep. Does "
                f"%{macro.name} call itself without end?"
            )
        self.budget.spend_call()
        sink, caller, resolving = self.sink, self._environment.macro, self._resolving
        at_start, sink.at_start = sink.at_start, True
        self._environment.macro, self._resolving = macro, []
        try:
            with self._symbols.scope(macro.name, variables):
                for name, default in macro.defaults.items():
                    if name not in variables:
                        variables[name] = (yield from self._text(default)).strip()
                yield self.run(macro.body)
        except MacroJump as jump:
            if jump.label:
                message = f"There is no label %{jump.label}: that this %GOTO can reach."
                raise SasError(message, jump.span.position()) from None
        finally:
            self._environment.macro, self._resolving = caller, resolving
        if sink.at_start:
            sink.at_start = at_start
        else:
            sink.gap = None


def _replacing(span: SourceSpan, text: str) -> SourceSpan:
    return SourceSpan(text, span.source, span.offset, verbatim=False)
