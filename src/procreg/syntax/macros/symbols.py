"""Macro variables and macro definitions. They outlive the program that made them."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from procreg import rehearsal
from procreg.errors import Position
from procreg.syntax.masking import unmask

if TYPE_CHECKING:
    from procreg.syntax.macros.nodes import Definition, Node

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_PROCESSORS = os.cpu_count() or 1

Table = dict[str, str]


def _automatic_variables() -> Table:
    now = rehearsal.now()
    day = f"{now.day:02}{_MONTHS[now.month - 1]}"
    windows = sys.platform == "win32"
    return {
        "SYSCC": "0",
        "SYSDATE": f"{day}{now.year % 100:02}",
        "SYSDATE9": f"{day}{now.year}",
        "SYSDAY": _DAYS[now.weekday()],
        "SYSDSN": "_NULL_",
        "SYSENV": "BACK",
        "SYSERR": "0",
        "SYSERRORTEXT": "",
        "SYSFILRC": "0",
        "SYSINDEX": "0",
        "SYSINFO": "0",
        "SYSJOBID": str(os.getpid()),
        "SYSLAST": "_NULL_",
        "SYSLIBRC": "0",
        "SYSMACRONAME": "",
        "SYSNCPU": str(_PROCESSORS),
        "SYSNOBS": "0",
        "SYSPARM": "",
        "SYSPROCNAME": "",
        "SYSRC": "0",
        "SYSSCP": "WIN" if windows else "LIN X64",
        "SYSSCPL": "X64_10PRO" if windows else "Linux",
        "SYSTIME": f"{now.hour:02}:{now.minute:02}",
        "SYSUSERID": os.environ.get("USER") or os.environ.get("USERNAME", ""),
        "SYSVER": "9.4",
        "SYSWARNINGTEXT": "",
    }


class MacroWatcher:
    """It is told what the macro language does with values. `procreg port` needs to know."""

    def began(self, node: "Node") -> None:
        """What is read from here on is read for this statement, call or reference."""

    def read(self, name: str) -> None:
        pass

    def written(self, name: str, table: Table) -> None:
        pass

    def called(self, function_name: str) -> None:
        """Through %SYSFUNC."""


@dataclass(eq=False, slots=True)
class CountedLoop:
    """A running %DO loop with %TO."""

    may_end_early: Callable[[], bool]
    passes_left: int = 0  # after this one


class MacroSymbols:
    """Names match in any case. The tables hold upper-case names and values still masked."""

    def __init__(self) -> None:
        self.automatic = _automatic_variables()
        self.globals: Table = {}
        self.locals: list[tuple[str, Table]] = []  # each running macro's name and variables
        self.outermost_call: Position | None = None  # of the first of those
        self.loops: list[CountedLoop] = []  # outermost first
        self.macros: dict[str, Definition] = {}
        self.watcher = MacroWatcher()
        self._calls = count(1)
        self.minoperator = False  # the system options of these names
        self.mindelimiter = " "
        # It raises if a variable lacks its value through no fault of the program.
        self.require_set: Callable[[str], None] = lambda name: None

    def get(self, name: str) -> str | None:
        value = self.get_masked(name)
        if value is None:
            self.require_set(name.upper())
            return None
        return unmask(value)

    def get_masked(self, name: str) -> str | None:
        name = name.upper()
        self.watcher.read(name)
        table = self.table_of(name)
        return None if table is None else table[name]

    def set(self, name: str, value: str, scope: str = "") -> None:
        """Set a variable as a step does.

        With no scope, a new variable goes to the innermost table that is not empty, which is
        the rule of CALL SYMPUT.
        """
        name = name.strip().upper()
        if scope == "local":
            table = self.innermost
        elif scope == "global":
            table = self.automatic if name in self.automatic else self.globals
        else:
            filled = (table for _, table in reversed(self.locals) if table)
            table = self.table_of(name) or next(filled, self.globals)
        table[name] = value
        self.watcher.written(name, table)

    def set_automatic(self, name: str, value: str | int) -> None:
        self.globals.pop(name, None)  # where `set` put it, if it had no value for a while
        self.automatic[name] = str(value)

    def let(self, name: str, value: str) -> None:
        """Set a variable as %LET does: a new one belongs to the macro that is running."""
        name = name.upper()
        table = self.table_of(name) or self.innermost
        table[name] = value
        self.watcher.written(name, table)

    def delete(self, name: str) -> None:
        """Forget the innermost variable of this name, if there is one."""
        (self.table_of(name.upper()) or {}).pop(name.upper(), None)

    @contextmanager
    def scope(self, macro: str, variables: Table) -> Iterator[None]:
        """The time during which a macro runs, with `variables` as its local table."""
        self.automatic["SYSINDEX"] = str(next(self._calls))
        self.automatic["SYSMACRONAME"] = macro
        self.locals.append((macro, variables))
        try:
            yield
        finally:
            self.locals = [entry for entry in self.locals if entry[1] is not variables]
            self.automatic["SYSMACRONAME"] = self.locals[-1][0] if self.locals else ""

    @property
    def innermost(self) -> Table:
        return self.locals[-1][1] if self.locals else self.globals

    def table_of(self, name: str) -> Table | None:
        """The innermost table that holds an upper-case name."""
        for _, table in reversed(self.locals):
            if name in table:
                return table
        if name in self.globals:
            return self.globals
        return self.automatic if name in self.automatic else None
