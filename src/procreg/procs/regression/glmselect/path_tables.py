"""The tables of a selection's path: its summary, its candidates, and why it stopped."""

from dataclasses import replace

import numpy as np

from procreg.data.formats.numbers import best
from procreg.engine.selection.path import MAXIMIZED, Refusal
from procreg.output.cells import BLANK, fixed
from procreg.output.tables import Column, Table
from procreg.procs.regression.glmselect.selection import EffectSelection
from procreg.procs.regression.glmselect.spellings import METHODS, NO_OPTIMUM, SPELLINGS, STATISTICS
from procreg.procs.shared.columns import (
    count_column,
    f_columns,
    fixed_column,
    p_column,
    text_column,
)

_GAPS = (4, 3, 2, 1)
_REASONS = {
    "all": "because all effects are in the final model",
    "empty": "because no effect is left that can be removed",
    "dependent": "because all candidate effects for entry are linearly dependent on effects in "
    "the model",
    "perfect": "because the selected model is a perfect fit",
    "saturated": "because no effect can enter and leave degrees of freedom for error",
    "steps": "at the specified number of steps ({steps})",
    "maxstep": "at the maximum number of steps ({steps})",
    "effects": "at the first model containing the specified number of effects ({stop})",
}


def moved_names(selection: EffectSelection) -> tuple[list[str], list[str]]:
    """What entered and what left at each step. Step 0 names what is in from the start."""
    path = selection.path
    names = ["", *(selection.candidates[effect].name for effect in path.moved[1:].tolist())]
    pairs = list(zip(names, path.entering.tolist(), strict=True))
    entered = [name if entering else "" for name, entering in pairs]
    if selection.request.rules.method != "backward":
        first = selection.with_intercept([])
        entered[0] = " ".join(first + [candidate.name for candidate in selection.members(0)])
    return entered, ["" if entering else name for name, entering in pairs]


def summary_table(selection: EffectSelection) -> Table:
    path, method, shown = selection.path, selection.request.rules.method, selection.statistics
    intercept = float(selection.request.intercept)
    entered, removed = moved_names(selection)
    width = max([len("Intercept"), *map(len, entered[1:] + removed)])
    columns = [count_column("Step", "Step", np.arange(float(len(path))), 5, key=True)]
    if method != "backward":
        first = entered[0].replace(" ", "\n") if path.inside[0].any() else entered[0]
        cells = [first, *entered[1:]]
        head = "Effect\nEntered"
        columns.append(text_column("EffectEntered", head, entered, width, key=True, cells=cells))
    if method in ("backward", "stepwise", "lasso", "elasticnet"):
        gap = None if method == "backward" else 2
        head = "Effect\nRemoved"
        columns.append(text_column("EffectRemoved", head, removed, width, key=True, gap=gap))
    effects = path.inside.sum(axis=1) + intercept
    columns.append(count_column("nEffectsIn", "Number\nEffects In", effects, gap=2))
    has_classes = bool(selection.design.factors)
    if has_classes and any(c.effect.classes and not c.is_split for c in selection.candidates):
        columns.append(count_column("nParmsIn", "Number\nParms In", path.rank + intercept))
    names = [name for name in STATISTICS if name in shown]
    columns += [_statistic_column(selection, name) for name in names]
    columns += _test_columns(selection)
    starred = any(name not in NO_OPTIMUM for name in names) and len(path) > 1
    title = "Least Squares" if method == "none" else f"{METHODS[method]} Selection"
    return Table(
        "SelectionSummary",
        columns,
        f"{title} Summary",
        ["* Optimal Value of Criterion"] if starred else [],
        _GAPS,
        rules_before=frozenset([1]),
    )


def _statistic_column(selection: EffectSelection, name: str) -> Column:
    spelling, values = STATISTICS[name], selection.values(name)
    width = 8 if name in MAXIMIZED else 10
    column = fixed_column(spelling.column, spelling.head, values, width, 4)
    if name in NO_OPTIMUM:
        return column
    cells = [f"{text} " for text in column.texts()]
    step = selection.scores.best_step(name, selection.path)
    if not np.isnan(values[step]):
        cells[step] = cells[step][:-1] + "*"
    head = spelling.head.replace("\n", " \n") + " "
    return replace(column, head=head, cells=cells, width=width + 1)


def _test_columns(selection: EffectSelection) -> list[Column]:
    path = selection.path
    if path.f_value is None or path.probability is None:
        return []
    f, p = path.f_value.copy(), path.probability.copy()
    f[0], p[0] = (BLANK, BLANK) if selection.request.rules.method == "backward" else (0.0, 1.0)
    pairs = zip(("fvalue", "sl"), f_columns(f, p), strict=True)
    return [column for name, column in pairs if name in selection.statistics]


def stop_reason(selection: EffectSelection) -> str:
    path, rules = selection.path, selection.request.rules
    if path.ending == "cycle":
        return (
            "Stepwise selection stopped because the sequence of effect additions and removals "
            "is cycling."
        )
    if path.ending != "criterion":
        reason = _REASONS[path.ending].format(steps=len(path) - 1, stop=rules.stop)
    elif rules.stop == "sl":
        entry = f"the candidate for entry has SLE > {best(rules.sle)}"
        removal = f"candidate for removal has SLS < {best(rules.sls)}"
        reason = (
            f"because {entry} and the {removal}"
            if len(path.refusals) > 1
            else f"as {entry}"
            if path.refusals[0].entering
            else f"because the next {removal}"
        )
    else:
        optimum = "maximum" if rules.stop in MAXIMIZED else "minimum"
        criterion = SPELLINGS[str(rules.stop)].message
        if rules.stop not in ("validate", "cv"):
            criterion += " criterion"
        reason = f"at a local {optimum} of the {criterion}"
    return f"Selection stopped {reason}."


def stop_details_table(selection: EffectSelection) -> Table:
    refusals, stop = selection.path.refusals, str(selection.request.rules.stop)
    detail, text = SPELLINGS[stop].detail, fixed(10, 4)
    values, compares = [r.value for r in refusals], [r.compare for r in refusals]
    candidate = fixed_column("CandidateValue", f"Candidate\n{detail}", values, 10, 4)
    cells = [text(compare).strip() for compare in compares]
    if stop == "sl":
        candidate = p_column(candidate.name, f"Candidate\n{detail}", values)
    compare = text_column("CompareValue", f"Compare\n{detail}", compares, 10, cells=cells)
    columns = [
        text_column("CandidateFor", "Candidate\nFor", [_side(r.entering) for r in refusals]),
        text_column("Effect", "Effect", [selection.candidates[r.effect].name for r in refusals]),
        candidate,
        text_column("Relation", "", list(map(_relation, refusals))),
        compare,
    ]
    if stop == "sl":
        columns.append(text_column("", "", ["(SLE)" if r.entering else "(SLS)" for r in refusals]))
    return Table("StopDetails", columns, "Stop Details", gaps=_GAPS)


def _side(entering: bool) -> str:
    return "Entry" if entering else "Removal"


def _relation(refusal: Refusal) -> str:
    return "<" if refusal.value < refusal.compare else ">"


def best_candidates(
    selection: EffectSelection, step: int, most: int | str
) -> tuple[str, list[str], np.ndarray]:
    """The title, names and SELECT criteria of a step's candidates, the best first."""
    (ranking,) = selection.path.rankings[step]
    order = ranking.order[: most if isinstance(most, int) else None]
    lead = f"Best {len(order)} " if len(order) < len(ranking.values) else ""
    names = [selection.candidates[effect].name for effect in ranking.moves.effects[order]]
    return f"{lead}{_side(ranking.moves.entering)} Candidates", names, ranking.values[order]


def candidates_table(selection: EffectSelection, step: int, most: int | str) -> Table:
    title, names, values = best_candidates(selection, step, most)
    select = selection.request.rules.select
    columns = [
        count_column("Rank", "Rank", np.arange(1.0, len(names) + 1), 5),
        text_column("Effect", "Effect", names),
    ]
    if select == "sl":
        columns.append(fixed_column("LogPValue", "Log\npValue", values, 10, 4))
        columns.append(p_column("ProbF", "Pr > F", np.exp(values)))
    else:
        spelling = SPELLINGS[select]
        columns.append(fixed_column(spelling.column, spelling.detail, values, 10, 4))
    return Table("Candidates", columns, title)
