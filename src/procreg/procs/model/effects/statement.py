"""The EFFECT statement, which constructs polynomials and splines."""

from procreg.data.dataset import Dataset, Variable
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.shared.common import numeric_variables
from procreg.record import record
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import NUMBERS, TEXT, Choice, Number, Requests
from procreg.syntax.options import Option, Options, OptionTable, flag_with, flags
from procreg.syntax.source import Fragment
from procreg.syntax.statements import Statement, StatementSpec
from procreg.syntax.variables import VariableList, parse_variables

_TYPES = Choice("polynomial|poly spline|spl", unsupported="collection lag multimember|mm")
_DEGREE = Number(1, 100, whole=True)
_KNOT_METHODS = OptionTable(
    *(Option(name, arguments=Number(0, 1000, whole=True)) for name in ("equal", "percentiles")),
    *(
        Option(name, arguments=NUMBERS)
        for name in ("list", "listwithboundary", "percentilelist", "rangefractions")
    ),
    unsupported="multiscale",
)
_BASES = OptionTable(Option("bspline"), flag_with("tpf", switches="noint nopowers"))
_OPTIONS = {
    "polynomial": OptionTable(
        Option("degree", _DEGREE, 1),
        Option("mdegree", _DEGREE),
        Option(
            "standardize",
            Choice("centerscale center scale none"),
            "none",
            bare="centerscale",
            arguments=OptionTable(
                Option("method", Choice("range moments", unsupported="wmoments"), "range"),
                Option("prefix", TEXT, "s_"),
            ),
        ),
        unsupported="details labelstyle noseparate",
    ),
    "spline": OptionTable(
        Option("basis", Requests(_BASES), Options(_BASES)),
        Option("degree", Number(0, 20, whole=True), 3),
        Option("knotmethod", Requests(_KNOT_METHODS), Options(_KNOT_METHODS)),
        *flags("databoundary details naturalcubic separate split"),
        unsupported="knotmax knotmin",
    ),
}


@record
class EffectDefinition:
    name: str
    kind: str  # "polynomial" or "spline"
    variables: VariableList
    options: Options


def _parse(fragment: Fragment) -> EffectDefinition:
    cursor = Cursor(fragment)
    name = cursor.word()
    cursor.expect("=")
    kind = _TYPES.read(cursor, f"EFFECT {name}")
    inside = cursor.group()
    cursor.finish()
    start = end = inside.items[0].start if inside.items else 0
    while not (inside.at_end or inside.sees("symbol", "/")):
        end = inside.take().end
    if start == end:
        raise inside.error("a variable")
    variables = parse_variables(fragment.slice(start, end))
    return EffectDefinition(name, kind, variables, _OPTIONS[kind].read(inside, f"a {kind} effect"))


EFFECT = StatementSpec("effect", _parse)


def definitions(
    step: Step, kind: str, dataset: Dataset
) -> list[tuple[Statement[EffectDefinition], list[Variable]]]:
    """The step's effects of one kind, each with its variables."""
    chosen, names = [], set[str]()
    for statement in step.all(EFFECT):
        name = statement.body.name
        if dataset.find(name) or name.upper() in names:
            other = "a variable" if dataset.find(name) else "another effect"
            raise SasError(f"The effect {name} has the name of {other}.", statement.position)
        names.add(name.upper())
        if statement.body.kind == kind:
            chosen.append((statement, numeric_variables(statement.body.variables, dataset)))
    return chosen
