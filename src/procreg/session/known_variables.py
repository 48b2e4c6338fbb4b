"""The variables that each data set would have, for `procreg check` to find a misspelled one.

A set of names may hold too many, but never too few: where that is not sure, it is None.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from math import prod
from typing import TYPE_CHECKING, TypeVar

from procreg.errors import Resource, SasError
from procreg.procs.base import Procedure, Step
from procreg.spelling import suggestion
from procreg.syntax.datasets import DatasetRef
from procreg.syntax.options import Options
from procreg.syntax.variables import Name, NameList, VariableList

if TYPE_CHECKING:
    from procreg.datastep.step import DataStep

Names = dict[str, str]  # each one's spelling, by its upper case
Node = TypeVar("Node")

# In these procedures, every name in the bodies of these statements is a variable of DATA=.
_PROCEDURES = """
    anova boxplot corr freq genmod glm glmselect logistic means mixed npar1way princomp print rank
    reg robustreg sgpanel sgplot sgscatter sort standard stdize summary transpose ttest univariate
"""
_STATEMENTS = """
    add by class delete density freq hbar hbox histogram id loess matrix model paired partial
    probplot qqplot reg scatter series sum tables var vbar vbox weight where with
"""
_PLOT_ROLES = ("x", "y", "group", "response", "category", "datalabel")


def names_of(spellings: Iterable[str]) -> Names:
    return {spelling.upper(): spelling for spelling in spellings}


def under_options(names: Names | None, ref: DatasetRef | None) -> Names | None:
    if names is None or ref is None:
        return names

    def joined(option: str) -> tuple:
        settings = (setting for setting in ref.options.settings if setting.option.name == option)
        return tuple(entry for setting in settings for entry in setting.value)

    return _shaped(names, joined("keep"), joined("drop"), joined("rename"))


def _shaped(
    names: Names, keep: VariableList, drop: VariableList, renames: Sequence[tuple[Name, Name]]
) -> Names:
    kept = set(names)
    if keep and all(isinstance(entry, Name) for entry in keep):
        kept &= set(_listed(keep))
    kept -= {*_listed(drop), *_listed([old for old, _ in renames])}
    renamed = _listed([new for _, new in renames])
    return {name: spelling for name, spelling in names.items() if name in kept} | renamed


def _listed(entries: Sequence[object]) -> Names:
    return names_of(entry.text for entry in entries if isinstance(entry, Name))


def after_data_step(step: "DataStep", inputs: Sequence[Names | None]) -> Names | None:
    """Any name that the step mentions may be a variable. `inputs` are those of what it reads."""
    from procreg.syntax.datastep import nodes

    reads = _nodes(step.body, nodes.Read)
    if any(names is None for names in inputs) or any(read.prefixes for read in reads):
        return None
    names = _listed(_nodes(step.body, Name))
    for read in inputs:
        names |= read or {}
    for array in _nodes(step.body, nodes.ArrayDeclaration):
        size = 0 if array.variables else prod(high - low + 1 for low, high in array.bounds)
        names |= names_of(f"{array.name.text}{number + 1}" for number in range(size))
    shapes = _nodes(step.body, nodes.Shape)
    keep = tuple(entry for shape in shapes for entry in shape.keep)
    drop = tuple(entry for shape in shapes for entry in shape.drop)
    return _shaped(names, keep, drop, [pair for shape in shapes for pair in shape.renames])


def after_procedure(step: Step, names: Names) -> Iterator[tuple[DatasetRef, Names]]:
    """The data sets that hold a procedure's input, and at most the variables that it names."""
    if step.name in ("sort", "rank", "standard"):
        in_place = step.options["data"] if step.name == "sort" else None
        if out := step.options["out"]:
            yield out, names | _listed(_nodes([s.body for s in step.statements], Name))
        elif in_place and not in_place.options.settings:
            yield in_place, names
    for statement in step.named("output") if step.name in ("reg", "glm") else ():
        options = statement.body if isinstance(statement.body, Options) else statement.options
        if options["out"]:
            yield options["out"], names | _listed(_nodes(options, Name))


def misspellings(procedure: Procedure, step: Step, names: Names) -> Iterator[SasError]:
    """An error for the first unknown variable of each statement, as a run would give."""
    if procedure.name not in _PROCEDURES.split() or step.named("effect"):
        return
    if procedure.name == "genmod" and any(s.name not in procedure.specs for s in step.statements):
        return  # its programming statements make variables
    for statement in step.named(*_STATEMENTS.split()):
        parts = [statement.body]
        if procedure.name.startswith("sg"):
            options = statement.body if isinstance(statement.body, Options) else statement.options
            parts = [] if options is statement.body else parts
            parts += [options[role] for role in _PLOT_ROLES if role in options]
        unknown = (name for name in _nodes(parts, Name) if name.text.upper() not in names)
        if name := next(unknown, None):
            shown, hint = name.text.upper(), suggestion(name.text, names.values())
            text = f"Variable {shown} not found.{hint}"
            yield SasError(text, name.position, absent=Resource("variable", shown))


def _nodes(tree: object, kind: type[Node]) -> list[Node]:
    """Those of a kind in a statement's tree, in order."""
    matches, pending = [], [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, kind):
            matches.append(node)
        elif isinstance(node, Options):
            pending += [setting.value for setting in reversed(node.settings)]
        elif isinstance(node, tuple | list | NameList):
            pending += reversed(node)
        elif is_dataclass(node) and not isinstance(node, Name):
            pending += [getattr(node, field.name) for field in reversed(fields(node))]
    return matches
