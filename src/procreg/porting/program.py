"""Ports a whole program: it runs the SAS, then writes and tries the Python step by step."""

import ast
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from procreg.data.files.text import read_text
from procreg.log import Log
from procreg.porting.draft import StepDraft, python_value
from procreg.porting.frames import held_frame
from procreg.porting.preamble import PortSetting, preamble
from procreg.porting.running import PortRun
from procreg.porting.sas_text import session_name
from procreg.porting.scope import PortNames, PortScope
from procreg.porting.sections import PortSection, SectionWriter
from procreg.porting.steps import PortedStep, StepPorter
from procreg.porting.trace import Trace, TracedStep
from procreg.porting.tracing import TracedWorkspace, Tracing
from procreg.porting.tree import (
    Untranslatable,
    code,
    comment,
    literal,
    method,
    names_in,
    source_of,
    text_block,
)
from procreg.record import record
from procreg.rehearsal import Rehearsal, rehearsing
from procreg.session.interpreter import Interpreter
from procreg.session.workspace import Places, Workspace
from procreg.syntax.spans import Source


@record
class Port:
    setting: PortSetting
    sections: list[PortSection]
    prints_frames: bool
    rehearsal: Rehearsal

    @property
    def steps(self) -> list[PortedStep]:
        return [step for section in self.sections for step in section.steps]

    @property
    def cells(self) -> list[str]:
        names = names_in(line for section in self.sections for line in section.body)
        name = "".join(c if c.isalnum() or c in " ._-" else "_" for c in self.setting.script.name)
        opening = f'"""{name[-60:]}, ported from SAS."""'
        setup = preamble(names, self.setting, self.prints_frames)
        return [f"{opening}\n\n{setup}".strip(), *(source_of(s.body) for s in self.sections)]


def trace_program(
    setting: PortSetting, log: Log, rehearsal: Rehearsal, load: Callable[[Workspace], None]
) -> Trace:
    """Run the script, after `load` has given it its inputs. Its errors are in the log."""
    script = setting.script
    places = Places(
        script.absolute().parent,
        rehearsal.folder,
        setting.maps,
        setting.allow_url,
        setting.searched,
    )
    with rehearsing(rehearsal):
        workspace = TracedWorkspace(log, places)
        interpreter = Interpreter(workspace, Tracing(workspace, rehearsal))
        try:
            with interpreter.reporting(None):
                load(workspace)
                interpreter.run(read_text(script), str(script))
        finally:
            workspace.close()
    return workspace.trace


def port_program(trace: Trace, setting: PortSetting, traced: Rehearsal, folder: Path) -> Port:
    """`traced` is the rehearsal that gave the trace, and `folder` is for the Python's files."""
    scope = PortScope(setting, PortNames(trace), traced.folder)
    run = PortRun(setting, replace(traced, folder=folder))
    porter = StepPorter(scope.fork(), run)
    try:
        if trace.runs_made_code:
            raise Untranslatable("it runs code that its steps make")
        sections = SectionWriter(trace, porter).sections()
    except Untranslatable as refusal:
        return Port(setting, [_whole_program(trace, scope, refusal)], False, traced)
    finally:
        run.close()
    return Port(setting, sections, porter.scope.prints_frames, traced)


def _whole_program(trace: Trace, scope: PortScope, refusal: Untranslatable) -> PortSection:
    """The last resort: all of the script as SAS text."""
    setting, reason = scope.setting, refusal.reason
    whole = TracedStep(0, None, has_text=True, plots=[p for s in trace.steps for p in s.plots])
    draft = StepDraft(whole, scope, [])
    draft.body += comment(f"The whole program stays as SAS: {reason}.")
    for key in setting.datasets:
        draft.add("_0", method(code("sas"), "df2sd", held_frame(key, draft), *session_name(key)))
    for name, value in setting.variables.items():
        draft.add("sas.symput(_0, _1)", name, literal(python_value(value)))
    lines = Source(trace.programs[str(setting.script)], "").text.rstrip().split("\n")
    draft.show_result(method(code("sas"), "run", text_block(lines)), "result", False)
    left: dict[str, None] = {}
    for step in trace.steps:
        left = {key: None for key in (*left, *step.writes) if key not in step.deletes}
    for key in left:
        if key.startswith("WORK.") and key.removeprefix("WORK.").isidentifier():
            draft.add(
                "_0 = _1", draft.target(key), method(code("sas"), "sd2df", *session_name(key))
            )
    steps = [PortedStep(StepDraft(step, scope, []), reason, refusal.detail) for step in trace.steps]
    body: list[ast.stmt] = draft.body
    return PortSection(body, None, steps)
