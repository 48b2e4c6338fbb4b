"""The imports and definitions that open a port. Each is written only if the port uses it."""

import ast
import os
from collections.abc import Mapping, Sequence
from dataclasses import field
from pathlib import Path

from procreg.porting.tree import call, code, names_in, source_of, statement
from procreg.record import record

_IMPORTS = (
    {
        "defaultdict": "from collections import defaultdict",
        "deque": "from collections import deque",
        "StringIO": "from io import StringIO",
        "count": "from itertools import count",
        "Path": "from pathlib import Path",
    },
    {
        "plt": "import matplotlib.pyplot as plt",
        "np": "import numpy as np",
        "pd": "import pandas as pd",
        "procreg": "import procreg",
    },
)
_SAVE_PLOTS = '''
def save_plots(*figures):
    """Write figures to the output folder, as plot-1.png, plot-2.png and so on."""
    OUTPUT.mkdir(exist_ok=True)
    for figure in figures:
        figure.savefig(OUTPUT / f"plot-{next(PLOT_NUMBERS)}.png")
        plt.close(figure)
'''
RESERVED = {
    *(name for group in _IMPORTS for name in group),
    *("HERE", "OUTPUT", "PLOT_NUMBERS", "SAS_EPOCH", "display", "sas", "save_plots"),
}


@record
class PortSetting:
    """Where a port will stand, and what the command line gave its script."""

    script: Path
    target: Path
    maps: Sequence[tuple[str, str]] = ()
    searched: Sequence[Path] = ()
    libraries: Mapping[str, Path] = field(default_factory=dict)
    datasets: Mapping[str, Path] = field(default_factory=dict)  # by full name
    variables: Mapping[str, str] = field(default_factory=dict)
    allow_url: bool = False

    @property
    def is_notebook(self) -> bool:
        return self.target.suffix.lower() == ".ipynb"

    def path(self, path: Path | str) -> ast.expr:
        """A path from the port's folder."""
        absolute = Path(path).resolve()
        folder = self.target.resolve().parent
        if absolute.anchor != folder.anchor:
            return code("Path(_0)", str(absolute))
        relative = Path(os.path.relpath(absolute, folder)).as_posix()
        return code("HERE") if relative == "." else code("HERE / _0", relative)

    def session(self) -> ast.expr:
        return call(
            code("procreg.Session"),
            folder=self.path(self.script.absolute().parent),
            out=code("OUTPUT"),
            libraries={name: self.path(path) for name, path in self.libraries.items()} or None,
            maps={old: self.path(new) for old, new in self.maps} or None,
            search=[self.path(folder) for folder in self.searched] or None,
            allow_url=self.allow_url or None,
        )


def preamble(names: set[str], setting: PortSetting, prints_frames: bool = False) -> str:
    here = "HERE = Path.cwd()" if setting.is_notebook else "HERE = Path(__file__).parent"
    definitions = {
        "HERE": statement(here),
        "OUTPUT": statement("OUTPUT = HERE / _0", f"{setting.target.stem}-output"),
        "PLOT_NUMBERS": statement("PLOT_NUMBERS = count(1)"),
        "SAS_EPOCH": statement("SAS_EPOCH = pd.Timestamp('1960-01-01')"),
        "sas": statement("sas = _0", setting.session()),
        "save_plots": statement(_SAVE_PLOTS),
    }
    body: list[ast.stmt] = []
    names = set(names)
    for name, definition in reversed(definitions.items()):
        if name in names:
            body.insert(0, definition)
            names |= names_in([definition])
    if prints_frames:
        shows_all = "pd.set_option('display.max_rows', None, 'display.max_columns', None)"
        body.insert(len(body) - ("save_plots" in names), statement(shows_all))
        names.add("pd")
    imports = ["\n".join(line for n, line in group.items() if n in names) for group in _IMPORTS]
    return "\n\n".join(filter(None, [*imports, source_of(body)]))
