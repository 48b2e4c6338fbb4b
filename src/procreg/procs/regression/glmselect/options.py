"""The option tables of PROC GLMSELECT."""

from typing import Any

from procreg.procs.shared.common import DATA
from procreg.record import record
from procreg.syntax.datasets import INPUT_DATASET, OUTPUT_DATASET
from procreg.syntax.effects import parse_linear_model
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import (
    COUNT,
    NAME,
    PROBABILITY,
    TEXT,
    Choice,
    Number,
    Reader,
    Requests,
)
from procreg.syntax.options import Option, Options, OptionTable, flags
from procreg.syntax.statements import StatementSpec

_CRITERIA = "adjrsq aic aicc bic cp cv press sbc validate"
_FOLDS = Number(2, whole=True)
_FOLDINGS = Choice("random split block index")


class Stop(Choice):
    """A criterion, NONE, or a number of effects."""

    def read(self, cursor: Cursor, name: str) -> Any:
        if cursor.sees_number():
            return Number(1, whole=True).read(cursor, name)
        return super().read(cursor, name)


class MethodRequest(Choice):
    """A method and its suboptions."""

    def read(self, cursor: Cursor, name: str) -> Any:
        method = super().read(cursor, name)
        if not cursor.sees("group"):
            return method, Options(SUBOPTIONS)
        return method, SUBOPTIONS.read(cursor.group(), "SELECTION=")


@record
class Folding:
    method: str = "random"
    count: int = 5
    variable: str = ""


def _read_folding(cursor: Cursor) -> Folding:
    method = _FOLDINGS.read(cursor, "CVMETHOD")
    if method != "index" and not cursor.sees("group"):
        return Folding(method)
    inside = cursor.group()
    if method == "index":
        folding = Folding(method, variable=inside.word())
    else:
        folding = Folding(method, int(_FOLDS.read(inside, "CVMETHOD")))
    inside.finish()
    return folding


_UNSUPPORTED_SUBOPTIONS = "l1 l1choice rho tol screen"
_SUBOPTIONS = (
    Option("select", Choice(f"{_CRITERIA} rsquare sl")),
    Option("stop", Stop(f"{_CRITERIA} rsquare sl cvex none", unsupported="l1")),
    Option("choose", Choice(f"{_CRITERIA} cvex none")),
    Option("sle", PROBABILITY, aliases=("slentry",)),
    Option("sls", PROBABILITY, aliases=("slstay",)),
    Option("include", COUNT, 0),
    Option("drop", Choice("beforeadd competitive"), "beforeadd"),
    Option("steps", COUNT),
    Option("maxstep", COUNT, aliases=("maxsteps",)),
    Option(
        "adaptive",
        arguments=OptionTable(Option("gamma", Number(0), 1.0), unsupported="inest"),
    ),
    *flags("lscoeffs enscale"),
    Option("l2", Number(0)),
    Option("l2low", Number(0), 0.0),
    Option("l2high", Number(0, exclusive=True), 1.0),
    Option("l2steps", Number(2, 10_000, whole=True), 50),
    Option("l2search", Choice("grid", unsupported="golden")),
)
SUBOPTIONS = OptionTable(*_SUBOPTIONS, unsupported=_UNSUPPORTED_SUBOPTIONS)

STEP_TABLES = OptionTable(
    *flags("all anova fitstatistics|fitstats|fit parameterestimates|parmest"),
    Option(
        "candidates",
        arguments=OptionTable(Option("show", Stop("all"), 10)),
    ),
)
_DETAILS = OptionTable(
    *flags("all summary"), Option("steps", None, None, ("step",), None, STEP_TABLES)
)
_STATISTICS = OptionTable(*flags("all adjrsq aic aicc ase bic cp fvalue press rsquare sbc sl"))

MODEL_OPTIONS = OptionTable(
    Option(
        "selection",
        MethodRequest(
            "stepwise forward backward lar|lars lasso elasticnet none", unsupported="grouplasso"
        ),
    ),
    *_SUBOPTIONS,
    Option("cvmethod", Reader("RANDOM(k), SPLIT(k), BLOCK(k), INDEX(v)", _read_folding), Folding()),
    Option("cvdetails", Choice("all coeffs cvpress"), bare="all"),
    Option("details", Requests(_DETAILS), bare=Options(_DETAILS)),
    Option("fuzz", Number(0, 1), 1e-12),
    Option("hierarchy", Choice("none single singleclass"), "none", aliases=("hier",)),
    Option("stats", Requests(_STATISTICS), Options(_STATISTICS), aliases=("stat",)),
    *flags("noint orderselect showpvalues|showpvals stb"),
    unsupported=_UNSUPPORTED_SUBOPTIONS,
)

PLOT_SETTINGS = OptionTable(
    Option("stepaxis", Choice("effect normb number"), "effect"),
    Option("startstep", COUNT, 0),
    Option("endstep", COUNT),
    Option("show", Stop("all"), 10),
    *flags("unpack|unpackpanel logp|logpvalue"),
    cosmetic="maxsteplabel maxparmlabel labelgap",
)
_PLOTS = (
    "all none aseplot|ase candidates|candidatesplot coefficients|coefficientpanel|coefficient "
    "criteria|criterionpanel|criterion"
)
_PLOT_REQUESTS = OptionTable(
    *(Option(flag.name, aliases=flag.aliases, arguments=PLOT_SETTINGS) for flag in flags(_PLOTS)),
    unsupported="effectselectpct parmdistribution parmdist",
)

_DESIGN_OPTIONS = OptionTable(
    *flags("addinputvars fullmodel names"), Option("prefix", TEXT, bare="_X")
)
PROC_OPTIONS = OptionTable(
    DATA,
    Option("valdata", INPUT_DATASET),
    Option("testdata", INPUT_DATASET),
    Option("outdesign", OUTPUT_DATASET, arguments=_DESIGN_OPTIONS),
    Option("plots", Requests(_PLOT_REQUESTS), aliases=("plot",), arguments=PLOT_SETTINGS),
    Option("seed", Number(-(2**31), 2**31 - 2, whole=True), 0),
    *flags("noprint"),
    cosmetic="namelen",
    unsupported="maxmacro parmlabelstyle",
)

_ROLES = OptionTable(
    Option("train", TEXT), Option("validate", TEXT, aliases=("val",)), Option("test", TEXT)
)
_FRACTIONS = OptionTable(
    Option("validate", PROBABILITY, 0.0, aliases=("val",)), Option("test", PROBABILITY, 0.0)
)


def _read_role(cursor: Cursor) -> tuple[str, Options]:
    return cursor.word(), _ROLES.read(cursor.group(), "ROLEVAR=")


PARTITION_OPTIONS = OptionTable(
    Option("fraction", aliases=("frac",), arguments=_FRACTIONS),
    Option("rolevar", Reader("variable(TRAIN= VALIDATE= TEST=)", _read_role), aliases=("role",)),
)

_STATISTIC_OPTIONS = (
    Option("out", OUTPUT_DATASET),
    Option("predicted", NAME, aliases=("pred", "p"), bare=""),
    Option("residual", NAME, aliases=("resid", "r"), bare=""),
)
_OF_AVERAGES = "samplefreq sf stddev std lower median upper"
OUTPUT_OPTIONS = OptionTable(
    *_STATISTIC_OPTIONS, unsupported=f"{_OF_AVERAGES} samplepred sp standarddeviation"
)
SCORE_OPTIONS = OptionTable(DATA, *_STATISTIC_OPTIONS, unsupported=_OF_AVERAGES)


MODEL = StatementSpec("model", parse_linear_model, MODEL_OPTIONS)

PARTITION = StatementSpec("partition", None, PARTITION_OPTIONS)

OUTPUT = StatementSpec("output", None, OUTPUT_OPTIONS)

SCORE = StatementSpec("score", None, SCORE_OPTIONS)

_SAMPLES = Number(2, whole=True)
_SAMPLE_SIZE = OptionTable(Option("percent", Number(1, 100), aliases=("pct",)))
_SAMPLINGS = OptionTable(*(Option(name, arguments=_SAMPLE_SIZE) for name in ("urs", "srs")))
_LEAST_PERCENT = Option("minpct", Number(0, 100), 20.0)
_OFTEN_SELECTED = OptionTable(Option("all"), _LEAST_PERCENT, unsupported="order nonzeroparms")
_AVERAGE_TABLES = OptionTable(
    Option("all"),
    Option("effectselectpct", arguments=_OFTEN_SELECTED),
    Option("parmest", arguments=_OFTEN_SELECTED),
    Option(
        "modelselectfreq",
        arguments=OptionTable(Option("all"), Option("best", COUNT, 20), unsupported="minmodelfreq"),
    ),
)
MODELAVERAGE = StatementSpec(
    "modelaverage",
    None,
    OptionTable(
        Option("alpha", PROBABILITY, 0.5),
        Option("nsamples", _SAMPLES, 100),
        Option("sampling", Requests(_SAMPLINGS), aliases=("samplingmethod",)),
        Option(
            "refit",
            arguments=OptionTable(
                Option("best", COUNT), _LEAST_PERCENT, Option("nsamples", _SAMPLES)
            ),
        ),
        Option(
            "tables",
            Requests(_AVERAGE_TABLES),
            Options(_AVERAGE_TABLES),
            arguments=OptionTable(Option("only")),
        ),
        unsupported="details subset",
    ),
)
