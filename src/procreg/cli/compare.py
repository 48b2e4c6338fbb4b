"""`procreg compare`."""

import argparse
import json
import multiprocessing
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from procreg.cli import inputs
from procreg.cli.markdown import markdown_table, markdown_text
from procreg.comparing.figures import TableVerdict, judge
from procreg.comparing.isolation import IsolatedRun, run_isolated
from procreg.comparing.printed import PrintedTable
from procreg.comparing.saved_output import html_tables, listing_tables
from procreg.data.files.text import read_text
from procreg.errors import SasError
from procreg.record import record

_SAVED_OUTPUT = {".lst": listing_tables, ".txt": listing_tables}
_SAVED_OUTPUT |= dict.fromkeys((".html", ".htm"), html_tables)
_MOST_SHOWN = 12  # figures of one table, as text or Markdown


@record
class ScriptVerdict:
    script: str
    problem: str
    tables: Sequence[TableVerdict]

    @property
    def figures(self) -> int:
        return sum(table.figures for table in self.tables)

    @property
    def reproduced(self) -> int:
        return self.figures - sum(len(table.missed) for table in self.tables)

    @property
    def agrees(self) -> bool:
        return self.reproduced == self.figures and not self.problem


def main(arguments: argparse.Namespace, parser: argparse.ArgumentParser) -> int:
    if not arguments.key.is_file():
        parser.error(f"{arguments.key} is not a file")
    if arguments.key.suffix.lower() not in (".sas", *_SAVED_OUTPUT):
        parser.error("the key must be a .sas program, a .lst listing or an .html page")
    inputs.require_inputs(arguments, parser)
    scripts = [
        script
        for path in arguments.scripts
        for script in inputs.scripts_at(path, parser)
        if path.is_file() or not script.samefile(arguments.key)
    ]
    try:
        key = _key_tables(arguments)
    except SasError as error:
        print(f"ERROR: {error}", file=sys.stderr)
        return 1

    def verdict(script: Path) -> ScriptVerdict:
        run = _run(script, arguments)
        return ScriptVerdict(str(script), run.problem, judge(key, run.tables))

    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        verdicts = list(pool.map(verdict, scripts))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in multiprocessing.active_children():  # there are some only after Ctrl-C
            process.kill()
    print({"text": _text, "markdown": _markdown, "json": _json}[arguments.format](verdicts))
    return 0 if all(each.agrees for each in verdicts) else 1


def _run(script: Path, arguments: argparse.Namespace) -> IsolatedRun:
    prepare = partial(inputs.load, arguments)
    return run_isolated(script, inputs.places(script, arguments), prepare, arguments.time_limit)


def _key_tables(arguments: argparse.Namespace) -> list[PrintedTable]:
    key = arguments.key
    if read := _SAVED_OUTPUT.get(key.suffix.lower()):
        tables = read(read_text(key))
    elif (run := _run(key, arguments)).problem:
        raise SasError(f"The key {key} does not run, so nothing is compared. {run.problem}")
    else:
        tables = [table for table in run.tables if table.rows]
    if not tables:
        raise SasError(f"The key {key} has no table of figures to compare with.")
    return tables


def _missed(table: TableVerdict) -> str:
    shown = [f"{row} {figure}".strip() for row, figure in table.missed[:_MOST_SHOWN]]
    more = len(table.missed) - len(shown)
    return "; ".join(shown) + (f"; and {more:,} more" if more else "")


def _text(verdicts: Sequence[ScriptVerdict]) -> str:
    lines = []
    for verdict in verdicts:
        lines.append(
            f"{verdict.script}: reproduces {verdict.reproduced} of {verdict.figures} figures"
        )
        if verdict.problem:
            lines.append(f"  {verdict.problem}")
        for number, table in enumerate(verdict.tables, 1):
            if table.missed:
                count = f"{len(table.missed)} of {table.figures}"
                lines += [
                    f"  Table {number}, {table.title}, lacks {count}:",
                    f"    {_missed(table)}",
                ]
    agreeing = sum(verdict.agrees for verdict in verdicts)
    return "\n".join([*lines, "", f"{agreeing} of {len(verdicts)} agree with the key."])


def _markdown(verdicts: Sequence[ScriptVerdict]) -> str:
    rows = [(v.script, f"{v.reproduced} of {v.figures}", v.problem) for v in verdicts]
    parts = [markdown_table(("Script", "Figures reproduced", "Problem"), rows)]
    for verdict in verdicts:
        missed = [
            (f"{number}. {table.title}", f"{len(table.missed)} of {table.figures}", _missed(table))
            for number, table in enumerate(verdict.tables, 1)
            if table.missed
        ]
        if missed:
            parts.append(f"## {markdown_text(verdict.script)}")
            parts.append(markdown_table(("Table", "Lacks", "Figures"), missed))
    return "\n\n".join(parts)


def _json(verdicts: Sequence[ScriptVerdict]) -> str:
    scripts = [
        {
            "script": verdict.script,
            "agrees": verdict.agrees,
            "problem": verdict.problem or None,
            "figures": verdict.figures,
            "reproduced": verdict.reproduced,
            "tables": [
                {
                    "title": table.title,
                    "figures": table.figures,
                    "missed": [figure._asdict() for figure in table.missed],
                }
                for table in verdict.tables
            ],
        }
        for verdict in verdicts
    ]
    return json.dumps({"scripts": scripts}, indent=2)
