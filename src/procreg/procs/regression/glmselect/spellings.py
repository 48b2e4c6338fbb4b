"""SAS's words for each statistic and method, which differ from table to table."""

from procreg.record import record


@record
class StatisticSpelling:
    column: str  # in ODS OUTPUT
    head: str  # in the summary
    setting: str  # in the model information
    message: str  # in the reason for stopping
    detail: str  # in the stop details
    plot: str  # the ODS name of its own plot


def _alike(text: str, column: str = "", head: str = "") -> StatisticSpelling:
    column = column or text
    return StatisticSpelling(column, head or text, text, text, text, f"{column}Plot")


# In the order of the summary's columns.
STATISTICS = {
    "rsquare": StatisticSpelling(
        "RSquare", "Model\nR-Square", "R-Square", "RSquare", "RSquare", "RSquarePlot"
    ),
    "adjrsq": StatisticSpelling(
        "AdjRSq", "Adjusted\nR-Square", "Adj R-Sq", "AdjRSq", "Adj-RSq", "AdjRSqPlot"
    ),
    "aic": _alike("AIC"),
    "aicc": _alike("AICC"),
    "bic": _alike("BIC"),
    "cp": _alike("C(p)", "CP", "CP"),
    "sbc": _alike("SBC"),
    "press": _alike("PRESS"),
    "ase": _alike("ASE"),
    "validate": StatisticSpelling(
        "ValidationASE",
        "Validation\nASE",
        "Validation ASE",
        "residual sum of squares of the validation data",
        "Validation ASE",
        "ValidateASEPlot",
    ),
    "test": _alike("Test ASE", "TestASE"),
    "cv": StatisticSpelling(
        "CVPRESS",
        "CV PRESS",
        "Cross Validation",
        "cross validation PRESS",
        "CV PRESS",
        "CVPRESSPlot",
    ),
    "cvex": StatisticSpelling(
        "CVEXPRESS",
        "CVEX PRESS",
        "External Cross Validation",
        "CVEX PRESS",
        "CVEX PRESS",
        "CVEXPRESSPlot",
    ),
}
SPELLINGS = STATISTICS | {
    "sl": StatisticSpelling("ProbF", "Pr > F", "Significance Level", "", "Significance", "")
}
NO_OPTIMUM = ("rsquare", "ase", "test")

METHODS = {
    "none": "None",
    "forward": "Forward",
    "backward": "Backward",
    "stepwise": "Stepwise",
    "lar": "LAR",
    "lasso": "LASSO",
    "elasticnet": "Elastic Net",
}
