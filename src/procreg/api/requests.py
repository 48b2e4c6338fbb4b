"""From a procedure function's arguments to a step that is ready to run."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from procreg.api import categories, spelling
from procreg.api.formulas import formula_of, names_in, without_responses
from procreg.api.frames import Frame, as_pandas, dataset_of, in_units_of
from procreg.api.inputs import CallerFrame, sorted_by
from procreg.api.option_values import CALL_POSITION
from procreg.api.results import catalog_of, copy_formats
from procreg.api.steps import StepBuilder, is_programmed, with_settings
from procreg.api.warning import log_for_python, warn
from procreg.data.dataset import Dataset
from procreg.data.formats.catalog import FormatCatalog
from procreg.datastep.variable_lists import resolve
from procreg.log import Log, Message
from procreg.output.styled import StyledLine
from procreg.procs.base import Procedure, Step
from procreg.procs.shared.common import BY, WHERE
from procreg.procs.shared.groups import by_keys
from procreg.session.ods_statements import OdsStatement, parse_ods
from procreg.session.workspace import Places, Workspace
from procreg.syntax.dataflow import UNNAMED
from procreg.syntax.datasets import INPUT_DATASET, DatasetRef
from procreg.syntax.effects import ClassEntry
from procreg.syntax.items import Cursor
from procreg.syntax.options import Options, Setting
from procreg.syntax.source import PYTHON_CALL, Fragment
from procreg.syntax.statements import Statement

DATA = "_FRAME_"
_INPUT = DatasetRef("WORK", DATA, CALL_POSITION)
_DESCENDING = re.compile(r"\bdescending\s+", re.IGNORECASE)
# Keywords whose columns are no regressors by default.
_ROLES = ("by", "weight", "freq", "id", "offset", "absorb")


@dataclass
class StepRequest:
    """All that one run of a procedure needs. `datasets` are by their names in upper case."""

    procedure: Procedure
    groups: list[Step] = field(default_factory=list)
    frame: CallerFrame | None = None
    datasets: dict[str, Dataset] = field(default_factory=dict)
    formats: FormatCatalog = field(default_factory=FormatCatalog)
    titles: Sequence[str] = ()
    footnotes: Sequence[str] = ()
    selections: Sequence[OdsStatement] = ()
    threads: int | None = None
    messages: Sequence[Message] = ()  # from the reading of the keywords

    def workspace(self) -> Workspace:
        workspace = Workspace(log_for_python(), Places())
        workspace.log.messages += self.messages
        workspace.set_threads(self.threads)
        copy_formats(self.formats, workspace.formats)
        workspace.output.style.titles = dict(enumerate(map(StyledLine.of, self.titles), 1))
        workspace.output.style.footnotes = dict(enumerate(map(StyledLine.of, self.footnotes), 1))
        for name, dataset in self.datasets.items():
            workspace.datasets.unstored[f"WORK.{name}"] = dataset
            if dataset.distributed:
                workspace.executor = dataset.distributed.partitions.executor
        return workspace

    def statements(self, name: str) -> list[Statement]:
        return [statement for group in self.groups for statement in group.named(name)]

    def changed(self, name: str, change: Callable[[Statement], Statement]) -> "StepRequest":
        """With each statement of one kind changed."""
        groups = [
            replace(
                group, statements=[change(s) if s.name == name else s for s in group.statements]
            )
            for group in self.groups
        ]
        return replace(self, groups=groups)

    def with_options(self, settings: Sequence[Setting]) -> "StepRequest":
        """With further options of the PROC statement."""
        first = self.groups[0].options
        options = Options(first.table, [*first.settings, *settings])
        return replace(self, groups=[replace(group, options=options) for group in self.groups])

    def for_another_run(self) -> "StepRequest":
        """Without the statements that write files."""
        groups = [
            replace(g, statements=[s for s in g.statements if s.name not in ("store", "code")])
            for g in self.groups
        ]
        return replace(self, groups=groups, messages=())


def shared_request(
    procedure: Procedure, frame: Frame | None, keywords: dict[str, Any]
) -> StepRequest:
    """The request without its run groups. It takes the keywords of all procedures out."""
    catalog = catalog_of(keywords.pop("formats", None))
    request = StepRequest(procedure, formats=catalog, threads=keywords.pop("threads", None))
    request.titles, request.footnotes = (
        _lines(keywords.pop(k, None)) for k in ("title", "footnote")
    )
    request.selections = [
        statement
        for verb in ("select", "exclude")
        if (names := keywords.pop(f"ods_{verb}", None)) and (statement := _selection(verb, names))
    ]
    if frame is not None:
        request.frame = CallerFrame(frame, catalog)
        request.datasets[DATA] = request.frame.dataset
    others = keywords.pop("data", None)
    if not isinstance(others, Mapping | None):
        raise TypeError('The frame is the first argument. data names further ones: {"new": frame}.')
    for name, other in (others or {}).items():
        request.datasets[name.upper()] = dataset_of(as_pandas(other), catalog)
    return request


def _lines(texts: str | Sequence[str] | None) -> list[str]:
    return [] if texts is None else [str(text) for text in spelling.as_list(texts)]


def _selection(verb: str, names: str | Sequence[str]) -> OdsStatement | None:
    return parse_ods(Cursor(Fragment.of(f"{verb} {' '.join(_lines(names))}", PYTHON_CALL)))


def read_keywords(
    request: StepRequest,
    model: str | Sequence[str] | None,
    keywords: dict[str, Any],
    patterns: Mapping[str, str] | None = None,
) -> StepRequest:
    """The request with its run groups, and with its frame as they need it."""
    log, frame = Log(), request.frame
    builder = StepBuilder(request.procedure, frame, log, patterns)
    if frame and "model" in request.procedure.specs:
        model = _model(frame, model, keywords, (patterns or {}).get("model", ""))
    if text := keywords.pop("options", None):
        builder.add_options_text(text)
    statements = _lines(keywords.pop("statements", None))
    if model is not None and is_programmed(request.procedure):
        statements += [f"model {text}" for text in _lines(model)]  # after what it may need
    elif model is not None:
        builder.add_keyword("model", model)
    for keyword, value in keywords.items():
        builder.add_keyword(keyword, _registered(request, keyword, value))
    request.groups = builder.run_groups(statements)
    request = _with_output(_with_input(request))
    if frame:
        request = _for_frame(request, frame, builder)
    request.messages = log.messages
    return request


def _model(frame: CallerFrame, model: Any, keywords: dict[str, Any], pattern: str) -> Any:
    response, regressors = keywords.pop("response", None), keywords.pop("regressors", None)
    if response is None and regressors is None:
        return model
    if model is not None or response is None:
        raise TypeError("Give either a model, or a response with or without regressors.")
    roles = [keywords.get(role) for role in _ROLES] if regressors is None else []
    taken = [name for role in roles for name in frame.names(_without_directions(role))]
    return formula_of(frame, response, regressors, taken, pattern)


def _without_directions(names: Any) -> Any:
    """The columns of text such as "descending day"."""
    if isinstance(names, list | tuple):
        return [_without_directions(name) for name in names]
    return _DESCENDING.sub("", names) if isinstance(names, str) else names


def _registered(request: StepRequest, keyword: str, value: Any) -> Any:
    """A frame that an option reads becomes a data set, which the option then names."""
    option = request.procedure.options.find(keyword)
    if not (option and option.kind is INPUT_DATASET) or isinstance(value, str | None):
        return value
    name = f"_{option.name.upper()}_"
    request.datasets[name] = dataset_of(as_pandas(value), request.formats)
    return name


def _with_input(request: StepRequest) -> StepRequest:
    options, name = request.groups[0].options, request.procedure.name
    if request.frame is None:
        return request
    if not (option := options.table.find("data")) or "data" in options:
        raise TypeError(f"{name}() takes no frame here. Name frames with data={{...}}.")
    return request.with_options([Setting(option, _INPUT, None, CALL_POSITION)])


def _with_output(request: StepRequest) -> StepRequest:
    """A procedure whose job is to write a data set writes OUT, and leaves its input alone."""
    first = request.groups[0]
    option = first.options.table.find("out")
    if option is None or option.name in first.options:
        return request
    written = request.procedure.dataflow(first).datasets_written
    is_reader = request.procedure.name == "import"
    if not (is_reader or any(ref.member in (UNNAMED, DATA) for ref in written)):
        return request
    return request.with_options([Setting(option, DatasetRef("WORK", "OUT"), None, CALL_POSITION)])


def _for_frame(request: StepRequest, frame: CallerFrame, builder: StepBuilder) -> StepRequest:
    def with_lists_written_out(model: Statement) -> Statement:
        return replace(model, body=without_responses(model.body, frame.dataset))

    request = request.changed("model", with_lists_written_out)
    request = request.changed(
        "model", partial(categories.with_response_order, request.groups[0], frame)
    )
    if "class" in request.procedure.specs:
        request = _with_classes(request, frame, builder)
    elif request.procedure.name != "reg":  # which makes indicators
        categories.require_no_categories(request.groups[0], frame)
    first = request.groups[0]
    frame.warn_of_stray_times([x for model in first.named("model") for x in names_in(model.body)])
    frame.use_as_keys(key.variable.name for key in by_keys(first, frame.dataset))
    for name, dataset in request.datasets.items():
        request.datasets[name] = in_units_of(frame.dataset.schema.described.values(), dataset)
    request.datasets[DATA] = frame.dataset
    return request


def prepared(request: StepRequest, gathers_groups: bool = False) -> StepRequest:
    """With the frame in BY order, unless it is distributed and the procedure `gathers_groups`."""
    first, dataset = request.groups[0], request.datasets.get(DATA)
    if dataset is None:
        return request
    if conditions := [statement.body for statement in first.all(WHERE)]:
        from procreg.api.conditions import check_conditions

        check_conditions(conditions, dataset, request.workspace())
    by = first.last(BY)
    if not by or by.body.notsorted or request.procedure.name == "sort":
        return request
    if not (keys := by_keys(first, dataset)) or (gathers_groups and dataset.distributed):
        return request
    return replace(request, datasets=request.datasets | {DATA: sorted_by(dataset, keys)})


def _with_classes(request: StepRequest, frame: CallerFrame, builder: StepBuilder) -> StepRequest:
    """A model's text and categorical columns are CLASS variables, named or not."""
    first, dataset = request.groups[0], frame.dataset
    listed = [
        variable.name
        for statement in first.named("class")
        for entry in statement.body
        for variable in resolve(
            entry.variables if isinstance(entry, ClassEntry) else (entry,), dataset
        )
    ]
    implied = [x for x in categories.categorical_in_effects(first, frame) if x not in listed]
    frame.use_as_keys([*listed, *implied])
    categories.warn_of_sorted_levels(first, frame, [*listed, *implied])
    if implied:
        text = f"class {' '.join(map(spelling.name, implied))}"
        statements = [*builder.parsed([text], first.options).statements, *first.statements]
        request = replace(
            request, groups=[replace(first, statements=statements), *request.groups[1:]]
        )
    if not builder.class_options:
        return request
    if not (listed or implied):
        warn("param= and ref= have no effect without a CLASS variable.")
        return request
    (shared,) = builder.parsed([f"class _ /{builder.class_options}"], first.options).statements
    return request.changed(
        "class", lambda statement: with_settings(statement, shared.options.settings)
    )
