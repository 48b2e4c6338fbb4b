"""The fitted models of a step, kept together, and the scoring of new rows with them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable, as_column
from procreg.data.formats.catalog import FormatCatalog
from procreg.errors import SasError
from procreg.procs.model.fitted import FittedModel
from procreg.procs.model.output import OutputColumn, ScoredChunk, joined
from procreg.procs.shared.groups import GroupFinder
from procreg.record import record
from procreg.spelling import suggestion


@record
class ModelStore:
    """A model for each BY group and response. It holds no row of the data."""

    procedure: str  # "REG"
    dataset: str  # the name of the data set that was fitted
    models: Sequence[FittedModel]
    classes: Sequence[tuple[Variable, Sequence[str]]] = ()  # CLASS variables and their levels
    formats: FormatCatalog = field(default_factory=FormatCatalog)  # those of the BY variables
    name: str = ""
    label: str = ""
    tables: Mapping[str, Dataset] = field(default_factory=dict)  # small ones, by ODS name
    settings: Mapping[str, object] = field(default_factory=dict)  # anything that JSON can hold

    @property
    def by(self) -> list[Variable]:
        return [variable for variable, _ in self.models[0].by]

    @property
    def responses(self) -> list[Variable]:
        return list(dict.fromkeys(model.response for model in self.models))

    def of_response(self, name: str) -> "ModelStore":
        return replace(self, models=[m for m in self.models if m.response.name == name])

    @cached_property
    def needed(self) -> list[Variable]:
        """The variables that a row needs to be scored, but for those of BY."""
        each = (v for m in self.models for v in (*m.inputs, *filter(None, [m.offset])))
        return list(dict.fromkeys(each))

    @cached_property
    def _finder(self) -> GroupFinder:
        return GroupFinder([model.by for model in self.models], self.formats)

    def lacks_by(self, dataset: Dataset) -> bool:
        """Whether the data set has none of the BY variables. To have only some is an error."""
        absent = [variable.name for variable in self.by if not dataset.find(variable.name)]
        if 0 < len(absent) < len(self.by):
            raise SasError(f"The BY variable {absent[0]} is not in {dataset.name}.")
        return bool(absent)

    def score(
        self,
        dataset: Dataset,
        columns: Sequence[OutputColumn],
        alpha: float = 0.05,
        linear: bool = False,
        names: Sequence[str] | None = None,
        weighted: bool = False,
    ) -> Iterator[ScoredChunk]:
        """One pass of a store with one response. Chunks hold `names`; by default, every variable.

        Each row gets its own BY group's model. Without the BY variables, all rows get each model in
        turn. Beside those of `FittedModel.predict`, the statistics are "model", its number from 1,
        "level", the response level of each equation, and "by:" before a BY variable's name. Only if
        `weighted` does the WEIGHT variable enter the limits.
        """
        first, in_turn = self.models[0], self.lacks_by(dataset)
        optional = [first.response, *filter(None, [first.weight] if weighted else [])]
        present = [
            v for v in optional if (x := dataset.find(v.name)) and not (x.is_text or v.is_text)
        ]
        variables = list(dict.fromkeys([*self.needed, *present, *([] if in_turn else self.by)]))
        require_variables(dataset, variables)
        wanted = [*(dataset.names if names is None else names), *(v.name for v in variables)]
        for turn in range(len(self.models) if in_turn else 1):
            for chunk in filter(len, dataset.chunks(wanted or dataset.names[:1])):
                inputs = spelled_as(variables, chunk, dataset)
                if self.by and not in_turn:
                    yield self._by_group(chunk, inputs, columns, alpha, linear)
                else:
                    values = self._values(turn, inputs, columns, alpha, linear)
                    yield joined(chunk, [(len(chunk), values)])

    def _by_group(
        self,
        chunk: pd.DataFrame,
        inputs: pd.DataFrame,
        columns: Sequence[OutputColumn],
        alpha: float,
        linear: bool,
    ) -> ScoredChunk:
        """Each group's rows are scored together, and then put back in their order."""
        places = pd.DataFrame({"model": self._finder.find(inputs)}).groupby("model").indices
        parts = []
        values: Sequence[np.ndarray]
        for index, rows in places.items():
            if index < 0:
                values = [column.missing(len(rows)) for column in columns]
            else:
                values = self._values(index, inputs.take(rows), columns, alpha, linear)
            parts.append((len(rows), values))
        numbers, values = joined(pd.DataFrame({"row": np.concatenate([*places.values()])}), parts)
        rows = numbers["row"].to_numpy()
        order = np.argsort(rows, kind="stable")
        if len(rows) > len(chunk):
            chunk = chunk.take(rows[order])
        return chunk, [column[order] for column in values]

    def _values(
        self,
        index: int,
        inputs: pd.DataFrame,
        columns: Sequence[OutputColumn],
        alpha: float,
        linear: bool,
    ) -> Sequence[np.ndarray]:
        model, rows = self.models[index], len(inputs)
        wanted = {column.statistic for column in columns}
        constants = {"model": index + 1.0} | {f"by:{v.name}": value for v, value in model.by}
        computed = {
            name: np.full(rows, value, object if isinstance(value, str) else float)
            for name, value in constants.items()
            if name in wanted
        }
        if "level" in wanted:
            computed["level"] = np.tile(np.array(model.levels[:-1], object), (rows, 1))
        computed |= model.predict(inputs, wanted - set(computed), alpha, linear)
        return [computed[column.statistic] for column in columns]


def level_column(store: ModelStore) -> OutputColumn:
    """_LEVEL_, which tells the equations of a categorical response apart."""
    length = max(len(level) for model in store.models for level in model.levels)
    return OutputColumn("level", Variable("_LEVEL_", True, length, "Response Value"))


def require_variables(dataset: Dataset, variables: Sequence[Variable]) -> None:
    for variable in variables:
        if not dataset.find(variable.name):
            kind = "character" if variable.is_text else "numeric"
            hint = suggestion(variable.name, dataset.names)
            raise SasError(
                f"Data set {dataset.name} lacks the {kind} variable {variable.name}.{hint}"
            )


def spelled_as(
    variables: Sequence[Variable], chunk: pd.DataFrame, dataset: Dataset
) -> pd.DataFrame:
    """A chunk's columns under a model's spellings and types. One with no values is of any type."""
    columns = {}
    for variable in variables:
        theirs = dataset.variable(variable.name)
        columns[variable.name] = column = chunk[theirs.name]
        if theirs.is_text != variable.is_text:
            if not (column.isna() | (column == "")).all():
                kind = "text" if variable.is_text else "numeric"
                raise VariableTypeError(
                    f"Variable {theirs.name} has another type than in the model: {kind}."
                )
            blank = "" if variable.is_text else np.nan
            columns[variable.name] = as_column(variable, [blank] * len(chunk))
    return pd.DataFrame(columns, chunk.index, copy=False)


class VariableTypeError(SasError):
    """A variable is text in the model and numeric in the rows to score, or the reverse."""
