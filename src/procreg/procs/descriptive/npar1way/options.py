"""The options and statements of PROC NPAR1WAY, and the names that each kind of score goes by."""

from procreg.procs.shared.common import BY, DATA, FREQ, INPUT_STATEMENTS, VAR
from procreg.record import record
from procreg.syntax.datasets import OUTPUT_DATASET
from procreg.syntax.kinds import ALPHA, Choice, Requests
from procreg.syntax.options import Option, OptionTable, flags
from procreg.syntax.statements import StatementSpec
from procreg.syntax.variables import parse_variables


@record
class ScoreNames:
    ods: str  # leads the names of its tables and plot
    test: str
    title: str
    suffix: str  # of its statistics, in data sets
    is_corrected: bool = False  # for continuity


SCORE_NAMES = {
    "wilcoxon": ScoreNames("Wilcoxon", "Wilcoxon", "Wilcoxon Scores (Rank Sums)", "WIL", True),
    "median": ScoreNames(
        "Median", "Median", "Median Scores (Number of Points Above Median)", "MED"
    ),
    "vw": ScoreNames("VW", "Van der Waerden", "Van der Waerden Scores (Normal)", "VW"),
    "savage": ScoreNames("Savage", "Savage", "Savage Scores (Exponential)", "SAV"),
    "st": ScoreNames("ST", "Siegel-Tukey", "Siegel-Tukey Scores", "ST", True),
    "ab": ScoreNames("AB", "Ansari-Bradley", "Ansari-Bradley Scores", "AB"),
    "klotz": ScoreNames("Klotz", "Klotz", "Klotz Scores", "K"),
    "mood": ScoreNames("Mood", "Mood", "Mood Scores", "MOOD"),
    "conover": ScoreNames("Conover", "Conover", "Conover Scores", "CON"),
    "data": ScoreNames("Data", "Data Scores", "Data Scores", "DATA"),
}
ANALYSES = ("anova", *SCORE_NAMES, "hl", "edf")
DEFAULT_ANALYSES = ("anova", "wilcoxon", "median", "vw", "savage", "edf")

_SCORES = (
    *flags("wilcoxon median vw|normal savage st ab klotz mood conover hl"),
    Option("scores", Choice("data"), aliases=("score",)),
)
_BOX_PLOTS = " ".join(f"{k}boxplot|{k}" for k in ("anova", *SCORE_NAMES) if k != "median")
_PLOTS = OptionTable(
    *flags(f"all none edfplot|edf medianplot|median {_BOX_PLOTS}"),
    unsupported="datascoresboxplot datascores fpboxplot fp normalboxplot normal",
)

OPTIONS = OptionTable(
    DATA,
    *_SCORES,
    *flags("anova edf|ks d missing noprint"),
    Option("alpha", ALPHA, 0.05),
    Option("correct", Choice("yes no"), "yes"),
    Option("plots", Requests(_PLOTS), aliases=("plot",), arguments=OptionTable(*flags("only"))),
    unsupported="adjust align dscf fp",
)
_EXACT = OptionTable(*_SCORES, unsupported="ks edf")
_EXACT_METHOD = OptionTable(
    Option("alpha", ALPHA), cosmetic="pformat", unsupported="maxtime mc midp n point seed"
)
_OUTPUT = OptionTable(
    Option("out", OUTPUT_DATASET), *_SCORES, *flags("anova edf|ks"), unsupported="fp"
)

CLASS = StatementSpec("class", parse_variables)
OUTPUT = StatementSpec("output", _OUTPUT)
EXACT = StatementSpec("exact", _EXACT, _EXACT_METHOD)
STATEMENTS = (
    CLASS,
    EXACT,
    OUTPUT,
    VAR,
    BY,
    FREQ,
    *INPUT_STATEMENTS,
)
