"""The tables that describe the data and the selection that was asked for."""

from procreg.data.formats.numbers import best
from procreg.engine.selection.path import SHRINKING
from procreg.output.cells import best as best_cell
from procreg.output.tables import Column, Span, Table
from procreg.procs.model.counts import CountLine
from procreg.procs.model.effects.classes import Factor
from procreg.procs.regression.glmselect.model import SelectionModel
from procreg.procs.regression.glmselect.rows import ROLES, PartitionedRows
from procreg.procs.regression.glmselect.selection import EffectSelection
from procreg.procs.regression.glmselect.spellings import METHODS, SPELLINGS
from procreg.procs.shared.columns import count_column, text_column
from procreg.procs.shared.facts import labelled_values

_PURPOSES = {"train": "Training", "validate": "Validation", "test": "Testing"}
DATA_KINDS = {"validate": "Validation", "test": "Test"}
_HIERARCHIES = {"none": "None", "single": "Single", "singleclass": "Single Class"}


def model_table(model: SelectionModel) -> Table:
    rules = model.request.rules
    method = METHODS[rules.method] if rules.gamma is None else f"Adaptive {METHODS[rules.method]}"
    if rules.method == "stepwise" and rules.competitive:
        method += " with Competitive Drop"
    rows = {
        "Data Set": model.dataset.name,
        **{f"{DATA_KINDS[role]} Data Set": data.name for role, data in model.held_out.items()},
        "Dependent Variable": model.response.name,
        "Weight Variable": model.spec.weight and model.spec.weight.name,
        "Frequency Variable": model.spec.freq and model.spec.freq.name,
        "Selection Method": method,
        **(_settings(model) if rules.method != "none" else {}),
        "Random Number Seed": model.split.seed if model.split.is_random else None,
    }
    shown = [(label, value) for label, value in rows.items() if value is not None]
    return Table("ModelInfo", labelled_values(shown, best))


def _settings(model: SelectionModel) -> dict:
    request, folding = model.request, model.split.folding
    rules, stop = request.rules, request.rules.stopping
    by_level = "sl" in request.criteria
    rows: dict = {}
    if rules.method not in SHRINKING:
        rows["Select Criterion"] = SPELLINGS[rules.select].setting
    if rules.steps is not None:
        rows["Stop at Specified Number of Steps"] = rules.steps
    elif isinstance(stop, int):
        rows["Stop at Specified Number of Effects"] = stop
    else:
        rows["Stop Criterion"] = "None" if stop == "none" else SPELLINGS[stop].setting
    if rules.choose:
        rows["Choose Criterion"] = SPELLINGS[rules.choose].setting
    if by_level and rules.method != "backward":
        rows["Entry Significance Level (SLE)"] = rules.sle
    if by_level and rules.method != "forward":
        rows["Stay Significance Level (SLS)"] = rules.sls
    if folding:
        rows["Cross Validation Method"] = folding.method.title()
        rows[f"Cross Validation {'Variable' if folding.variable else 'Fold'}"] = (
            folding.variable or folding.count
        )
    hierarchy = "none" if rules.method in SHRINKING else request.options["hierarchy"]
    return rows | {"Effect Hierarchy Enforced": _HIERARCHIES[hierarchy]}


def role_counts(partition: PartitionedRows) -> list[CountLine]:
    return [
        CountLine(f"NObs{_PURPOSES[role]}", f"Number of Observations Used for {_PURPOSES[role]}", n)
        for role, n in zip(ROLES, partition.used, strict=True)
        if role in partition.split.roles
    ]


def dimensions_table(selection: EffectSelection) -> Table:
    intercept = selection.request.intercept
    rows = {"Number of Effects": len(selection.model.effects) + intercept}
    if not selection.design.is_uncoded and any(each.is_split for each in selection.candidates):
        rows["Number of Effects after Splits"] = len(selection.candidates) + intercept
    rows["Number of Parameters"] = selection.design.width + intercept
    columns = [
        text_column("Description", "", list(rows)),
        count_column("Value", "", list(map(float, rows.values())), 0),
    ]
    return Table("Dimensions", columns, "Dimensions")


def coding_table(factor: Factor) -> Table:
    name, span = factor.variable.name, Span("Design Variables")
    columns = [
        text_column("Level", f"{name}\nLevel", factor.texts, key=True),
        *(
            Column(f"X{number}", str(number), values, best_cell(6), span=span)
            for number, values in enumerate(factor.coding.dense().T, 1)
        ),
    ]
    return Table("ClassLevelCoding", columns, "Class Level Coding")
