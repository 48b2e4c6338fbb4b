"""The statements of PROC TRANSREG."""

from procreg.errors import SasError, unsupported
from procreg.procs.shared import common
from procreg.record import record
from procreg.syntax.datasets import OUTPUT_DATASET
from procreg.syntax.effects import Effects, parse_effects
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import ALPHA, NUMBERS, Choice, Number, Requests
from procreg.syntax.options import Option, Options, OptionTable, flags, keyword
from procreg.syntax.source import Fragment
from procreg.syntax.statements import StatementSpec

_BOXCOX = OptionTable(
    Option("alpha", ALPHA, 0.05, ("alp",)),
    Option("cll", NUMBERS, [1.0, 0.0, 0.5, -1.0, -0.5, 2.0, -2.0, 3.0, -3.0]),
    Option("lambda", NUMBERS, [step / 4 for step in range(-12, 13)], ("lam",)),
    Option("parameter", Number(), 0.0, ("par",)),
    *flags("convenient|con geometricmean|geo"),
    unsupported="center name reflect tstandard z",
)
_IDENTITY = OptionTable(unsupported="center name reflect tstandard z")
_CLASS = OptionTable(
    Option("zero", Choice("first last sum", "none"), "last", ("zer",)),
    unsupported=(
        "cprefix cpr deviations dev effects eff lprefix lpr order ord orthogonal ort "
        "orthoeffect separators sep standorth sta"
    ),
)
_TRANSFORMS = {"boxcox": _BOXCOX, "identity": _IDENTITY, "class": _CLASS}
_OTHERS = (
    "arsin bspline epoint exp linear log logit monotone mspline opscore pbspline point power "
    "pspline qpoint rank smooth spline sspline untie"
)
_SPELLINGS = {
    name[:size]: name for name in (*_TRANSFORMS, *_OTHERS.split()) for size in (3, 4, None)
}


@record
class Transform:
    kind: str
    effects: Effects
    options: Options


def parse_model(fragment: Fragment) -> tuple[Transform, list[Transform]]:
    """The dependent variable's transformation, and those of the others."""
    cursor = Cursor(fragment)
    position, response, others = cursor.position, _transform(cursor), []
    if cursor.sees("word"):
        raise unsupported("PROC TRANSREG with several dependent variables", cursor.position)
    if response.kind == "class":
        raise unsupported("CLASS as a dependent variable of PROC TRANSREG", position)
    if not cursor.at_end:
        cursor.expect("=")
    while not cursor.at_end:
        position = cursor.position
        others.append(_transform(cursor))
        if others[-1].kind == "boxcox":
            raise SasError("BOXCOX applies to the dependent variable only.", position)
        if cursor.sees("symbol", "*", "|"):
            raise unsupported("An interaction between transformations", cursor.position)
    return response, others


def _transform(cursor: Cursor) -> Transform:
    position = cursor.position
    word = cursor.take("word", "a transformation such as BOXCOX(y) or IDENTITY(x)").value
    kind = keyword(word, _SPELLINGS, "transformation", position, None)
    if kind not in _TRANSFORMS:
        raise unsupported(f"The transformation {kind.upper()}", position)
    inside = cursor.group()
    first = last = inside.take("word", "a name")
    while not (inside.at_end or inside.accept("/")):
        last = inside.take()
    effects = parse_effects(cursor.fragment.slice(first.start, last.end))
    return Transform(kind, effects, _TRANSFORMS[kind].read(inside, kind.upper()))


_PLOTS = OptionTable(
    *flags("all none"),
    Option("boxcox", arguments=OptionTable(*flags("rmse t unpack"), cosmetic="f")),
    unsupported=(
        "coefficients fit observedbypredicted pbspline prefmap residuals scatter "
        "transformation tran coe coef obp obs pbs pre res sca tra"
    ),
)
# These may stand in the PROC statement or the MODEL statement.
_ALGORITHM = (
    Option("alpha", ALPHA, 0.05, ("alp",)),
    *flags("cl detail|details|det nomiss|nom noprint|nop pboxcoxtable|pbo short|sho ss2"),
    *flags("test|tes utilities|uti"),
)


def _with_abbreviations(names: str) -> str:
    """SAS takes the first three letters of any of these."""
    return " ".join(dict.fromkeys(name[:size] for name in names.split() for size in (None, 3)))


_LACKING = _with_abbreviations(
    "additive cconverge converge cprefix dummy history individual lprefix maxiter method monotone "
    "ncan noint noscores nozeroconstant nsr order reference reiterate rsquare separators singular "
    "solve tstandard tsuffix type untie"
)
_LACKING_OUTPUT = _with_abbreviations(
    "adprefix aiprefix approximations canonical ccc cdprefix cec cilprefix ciprefix ciuprefix cli "
    "clm cmlprefix cmuprefix coefficients coordinates cpc cqc dapproximations dependent design "
    "dreplace iapproximations ireplace leverage lilprefix liuprefix lmlprefix lmuprefix macro "
    "means mec mpc mqc mrc mredundancy norestoremissing norestore pdprefix pprefix rdprefix "
    "redundancy replace rprefix tdprefix tiprefix"
)
OPTIONS = OptionTable(
    common.DATA,
    Option(
        "plots",
        Requests(_PLOTS),
        aliases=("plot",),
        arguments=OptionTable(*flags("only unpack"), unsupported="interpolate"),
    ),
    *_ALGORITHM,
    unsupported=f"{_LACKING} {_LACKING_OUTPUT} predicted residuals outtest",
)
OUTPUT_OPTIONS = OptionTable(
    Option("out", OUTPUT_DATASET),
    *flags("predicted|pre|p residuals|res|r"),
    unsupported=f"{_LACKING} {_LACKING_OUTPUT}",
)
MODEL = StatementSpec("model", parse_model, OptionTable(*_ALGORITHM, unsupported=_LACKING))
OUTPUT = StatementSpec("output", None, OUTPUT_OPTIONS)
STATEMENTS = (
    MODEL,
    OUTPUT,
    common.BY,
    common.FREQ,
    common.ID,
    common.WEIGHT,
    *common.INPUT_STATEMENTS,
)
