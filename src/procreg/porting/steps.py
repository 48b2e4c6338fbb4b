"""Finds the Python for a step: each way of writing it is tried, until one agrees with the SAS."""

import ast
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

import pandas as pd

from procreg.porting.agreement import variable_agrees
from procreg.porting.attributes import attribute_statements
from procreg.porting.comments import SourceComment
from procreg.porting.draft import Draft, StepDraft, python_value
from procreg.porting.live_code import write_live_code
from procreg.porting.preamble import preamble
from procreg.porting.running import PortRun
from procreg.porting.sas_text import keep_as_text, send_global_statements, session_name
from procreg.porting.scope import PortScope
from procreg.porting.trace import LiveCode, MacroUse, TracedStep
from procreg.porting.tree import Untranslatable, code, comment, method, names_in, source_of
from procreg.porting.writers import StepWriter, writers_for
from procreg.record import record
from procreg.session.ods_statements import OdsOutput, OdsSelect


@record
class PortedStep:
    """With a `reason`, it stays as SAS text."""

    draft: StepDraft
    reason: str = ""
    detail: str = ""


class StepPorter:
    def __init__(self, scope: PortScope, run: PortRun) -> None:
        self.scope = scope
        self._run = run

    def port(self, step: TracedStep, comments: Sequence[SourceComment]) -> PortedStep:
        """It raises Untranslatable if the step cannot even run as SAS text by itself."""
        reason = detail = ""
        for writer in writers_for(step):
            try:
                return PortedStep(self._accept(self._simplest(step, comments, writer), True))
            except Untranslatable as refusal:
                reason, detail = refusal.reason, refusal.detail
        for gives_lengths, resends in ((False, True), (True, True), (True, False)):
            draft = StepDraft(step, self.scope.fork(), comments)
            try:
                keep_as_text(draft, reason, gives_lengths, resends)
                self._try(draft, is_python=False)
            except Untranslatable as refusal:
                fault = refusal
                continue
            return PortedStep(self._accept(draft, False), reason, detail)
        raise Untranslatable(
            f"the step at line {step.position.line} needs the others", fault.detail
        )

    def port_live_code(self, live: LiveCode, whole: TracedStep) -> StepDraft:
        for gives_lengths in (False, True):
            draft = StepDraft(whole, self.scope.fork(), [])
            write_live_code(live, draft, gives_lengths)
            try:
                self._try(draft, is_python=False)
            except Untranslatable as refusal:
                detail = refusal.detail
                continue
            return self._accept(draft, False)
        raise Untranslatable(f"the macro code at line {live.position.line} needs the rest", detail)

    def execute(self, body: Sequence[ast.stmt]) -> None:
        lacking = names_in(body) - self._run.namespace.keys()
        self._run.execute(preamble(lacking - {"save_plots", "display"}, self.scope.setting))
        self._run.execute(source_of(body))

    def _simplest(
        self, step: TracedStep, comments: Sequence[SourceComment], writer: StepWriter
    ) -> StepDraft:
        """Where all the data is in the script, a rule that changes nothing needs no code."""

        careful = StepDraft(step, self.scope.fork(), comments)
        self._write(careful, writer)
        rules = sorted(careful.rules) if careful.is_fixed else []
        for count in range(len(rules), 0, -1):
            for waived in combinations(rules, count):
                with suppress(Untranslatable):
                    self._write(
                        draft := StepDraft(step, self.scope.fork(), comments, waived), writer
                    )
                    self._try(draft, is_python=True)
                    return draft
        self._try(careful, is_python=True)
        return careful

    def _write(self, draft: StepDraft, writer: StepWriter) -> None:
        for key in draft.step.writes:
            if not key.startswith("WORK."):
                session_name(key)  # the session must be able to store it
        try:
            writer(draft)
        except Untranslatable:
            raise
        except Exception as error:  # the SAS text will still do
            if os.environ.get("PROCREG_DEBUG"):
                raise
            raise Untranslatable("procreg failed to translate it", repr(error)) from error
        draft.reach()
        written, names = names_in(draft.body), draft.scope.names
        if lost := [name for name in draft.variables_set if names.variable(name) not in written]:
            raise Untranslatable(f"it sets the macro variable {lost[0]}")

    def _try(self, draft: StepDraft, is_python: bool) -> None:
        """Run the draft. If it does not agree with the SAS, all is left as it was."""
        step, run = draft.step, self._run
        require_followed(draft.uses, draft)
        before = dict(run.namespace)
        for key in step.reads.keys() & step.writes.keys():  # it may change these in place
            if isinstance(frame := before.get(name := draft.target(key).id), pd.DataFrame):
                run.namespace[name] = frame.copy()
        for name, value in draft.bindings.items():
            run.namespace[draft.scope.names.variable(name)] = python_value(value)
        run.rehearsal.seeds_drawn = step.seeds_drawn
        run.forget_output()
        try:
            self.execute(draft.body)
            difference = self._difference(draft, is_python)
            if is_python and not difference:
                self._finish(draft)
        except Exception as error:
            difference = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        if difference:
            run.namespace = before | {n: v for n, v in run.namespace.items() if n == "sas"}
            raise Untranslatable("its Python did not give the same result", difference)

    def _difference(self, draft: StepDraft, is_python: bool) -> str:
        step = draft.step
        for key in step.writes:
            is_held = is_python or key.startswith("WORK.")
            if is_held and (text := self._run.data_difference(step, key, draft.target(key).id)):
                return text
        for name in draft.variables_set:
            value = self._run.namespace.get(draft.scope.names.variable(name))
            if not variable_agrees(step.macro_variables[name], value):
                return f"the macro variable {name} is {value}"
        return self._run.table_difference([step]) if draft.compares_tables else ""

    def _finish(self, draft: StepDraft) -> None:
        done = len(draft.body)
        for key in draft.step.writes:
            frame = self._run.namespace[draft.target(key).id]
            draft.body += attribute_statements(key, frame, draft)
            if not key.startswith("WORK."):
                send_global_statements(draft)
                draft.add("_0", method(code("sas"), "df2sd", draft.target(key), *session_name(key)))
        self.execute(draft.body[done:])

    def _accept(self, draft: StepDraft, is_python: bool) -> StepDraft:
        step, scope = draft.step, draft.scope
        self.scope = scope
        written = set(step.writes)
        held = {key for key in written if is_python or key.startswith("WORK.")}
        scope.frames = (scope.frames - written - set(step.deletes)) | held
        scope.fixed = scope.fixed | written if draft.is_fixed else scope.fixed - written
        scope.in_session = scope.in_session - written if is_python else scope.in_session | written
        scope.variables |= step.macro_variables
        if is_python:
            scope.session_variables -= step.macro_variables.keys()
        if is_python and step.procedure:  # which used these up
            lapsing = OdsOutput | OdsSelect
            scope.unsent = [e for e in scope.unsent if not isinstance(e.statement, lapsing)]
        if frozen := _frozen(draft):
            draft.body[:0] = comment(f"Written out as they stood: {', '.join(frozen)}")
        return draft


def require_followed(uses: Sequence[MacroUse], draft: Draft) -> None:
    """A value that comes from the data or the date must not be written out as it stood."""
    for use in uses:
        if use.live_text and use not in draft.followed:
            raise Untranslatable(f"it needs {use.live_text} as text, which may change")


def _frozen(draft: StepDraft) -> list[str]:
    """The macro calls and variables that the Python does not follow, but for data sets' names."""
    datasets = {*draft.step.reads, *draft.step.writes}
    positions = (
        use.position
        for use in draft.uses
        if use not in draft.followed
        and not {use.value.upper(), f"WORK.{use.value.upper()}"} & datasets
    )
    typed = (re.findall(r"[%&][\w&]*", p.text[p.column - 1 :])[0] for p in positions)
    return list(dict.fromkeys(typed))
