"""The multiple comparisons of the MEANS statement."""

import math
from collections.abc import Sequence

import numpy as np

from procreg.data.formats import numbers
from procreg.engine.arrays import root
from procreg.engine.descriptive.statistics import Description
from procreg.engine.inference.comparisons import ComparisonFamily, critical_ranges, pairwise
from procreg.output.cells import best, fixed
from procreg.output.tables import CellFormat, Column, Table, Text
from procreg.procs.model.effects.terms import Effect
from procreg.procs.model.linear.cells import limit_columns, number_column
from procreg.procs.model.linear.lsmeans import control_level
from procreg.procs.regression.glm.lines import lines_table
from procreg.procs.regression.glm.model import Response
from procreg.procs.shared.columns import count_column, level_text, text_column
from procreg.record import record
from procreg.syntax.statements import Statement

_EACH = "comparisonwise error rate, not the experimentwise error rate"
_ALL = "experimentwise error rate"
_WEAKER = f"{_ALL}, but it generally has a higher Type II error rate than"
_REGWQ, _TUKEY = f"{_WEAKER} REGWQ", f"{_WEAKER} Tukey's for all pairwise comparisons"
_COMPLETE = f"{_ALL} under the complete null hypothesis but not under partial null hypotheses"
_CONTROL = "experimentwise error for comparisons of all treatments against a control"


@record
class ComparisonMethod:
    """The notes say what the test controls: above its lines, and above its limits."""

    title: str
    short: str
    statistic: str = ""  # none for the tests of ranges
    lines_note: str = ""  # none where lines are not drawn
    limits_note: str = ""
    side: int = 0


_ONE_TAILED = "Dunnett's One-tailed t Tests"
METHODS = {
    "t": ComparisonMethod("t Tests (LSD)", "t", "t", _EACH, _EACH),
    "duncan": ComparisonMethod("Duncan's Multiple Range Test", "Duncan", "", _EACH),
    "snk": ComparisonMethod("Student-Newman-Keuls Test", "SNK", "", _COMPLETE),
    "regwq": ComparisonMethod("Ryan-Einot-Gabriel-Welsch Multiple Range Test", "REGWQ", "", _ALL),
    "tukey": ComparisonMethod(
        "Tukey's Studentized Range (HSD) Test", "Tukey", "Studentized Range", _REGWQ, _ALL
    ),
    "smm": ComparisonMethod(
        "Studentized Maximum Modulus (GT2) Test",
        "SMM",
        "Studentized Maximum Modulus",
        _REGWQ,
        _TUKEY,
    ),
    "sidak": ComparisonMethod("Sidak t Tests", "Sidak", "t", _REGWQ, _TUKEY),
    "bon": ComparisonMethod("Bonferroni (Dunn) t Tests", "Bon", "t", _REGWQ, _TUKEY),
    "scheffe": ComparisonMethod("Scheffe's Test", "Scheffe", "F", _ALL, _TUKEY),
    "dunnett": ComparisonMethod("Dunnett's t Tests", "Dunnett", "Dunnett's t", "", _CONTROL),
    "dunnettl": ComparisonMethod(_ONE_TAILED, "Dunnett", "Dunnett's t", "", _CONTROL, -1),
    "dunnettu": ComparisonMethod(_ONE_TAILED, "Dunnett", "Dunnett's t", "", _CONTROL, 1),
}
_INTERVALS = {
    "t": "t",
    "bon": "Bonferroni t",
    "sidak": "Sidak t",
    "scheffe": "Scheffe's",
    "smm": "SMM",
}
Fact = tuple[str, float, CellFormat]


# They share one costly computation, the critical values.
_TABLES = (
    "CLMeansInfo",
    "CLMeans",
    "CLDiffsInfo",
    "CLDiffs",
    "MCLinesInfo",
    "MCLinesRange",
    "MCLines",
)


def limit_text(shown: CellFormat) -> CellFormat:
    """One-tailed limits have an endless side."""
    return lambda value: {math.inf: "Infinity", -math.inf: "-Infinity"}.get(value) or shown(value)


class MeansComparison:
    """One method, applied to the means of a main effect."""

    def __init__(
        self,
        response: Response,
        effect: Effect,
        description: Description,
        name: str,
        statement: Statement,
    ) -> None:
        self.response, self.effect, self.statement = response, effect, statement
        self.name, self.method, self.options = name, METHODS[name], statement.options
        self.alpha = self.options["alpha"] or response.model.step.options["alpha"]
        self.error = response.error_term(self.options["e"], statement)[0]
        self.levels = response.analysis.terms.levels(effect)
        self.n, self.mass, self.means = description.n, description.sumwgt, description.mean
        self.size = len(self.means)
        self.harmonic = self.size / (1 / self.mass).sum()
        self.is_balanced = bool(np.ptp(self.mass) <= 1e-12 * self.harmonic)
        self.stderr = float(root(2 * self.error.ms / self.harmonic))  # of a difference
        self.falling = np.argsort(-self.means, kind="stable")
        self.order = np.arange(self.size) if self.options["nosort"] else self.falling
        # Means get the decimals that show four digits of that standard error.
        decimals = 3 - math.floor(math.log10(self.stderr)) if self.stderr > 0 else 4
        self.shown = fixed(12, min(max(decimals, 0), 8))

    def show(self) -> None:
        if not any(map(self.response.model.context.output.wants, _TABLES)):
            return
        options, method = self.options, self.method
        if not self.error.df > 0:
            text = f"The means of {self.effect.name} are not compared: the error has no DF."
            self.response.model.context.log.warning(text, self.statement.position)
            return
        intervals = options["clm"] and self.name in _INTERVALS
        chosen = options["cldiff"] or options["lines"] or intervals
        ranges = any(options[name] for name, other in METHODS.items() if not other.statistic)
        limits = options["cldiff"] or not (chosen or ranges or self.is_balanced)
        if intervals:
            self._show_intervals()
        if method.limits_note and (limits or not method.lines_note):
            self._show_differences()
        if method.lines_note and (
            options["lines"] or not (limits or intervals) or not method.statistic
        ):
            self._show_lines()

    def _start(self, name: str, title: str, note: str, facts: Sequence[Fact]) -> None:
        response = self.response
        path = ("Means", self.effect.name, response.name, self.method.short)
        response.analysis.page("", f"{title} for {response.name}", path=path)
        if note:
            text = Text(f"NOTE: This test controls the Type I {note}.", "note", name)
            response.model.context.output.text(text)
        rows = [
            ("Alpha", self.alpha, best(8)),
            ("Error Degrees of Freedom", self.error.df, best(8)),
            ("Error Mean Square", self.error.ms, best(8)),
            *facts,
        ]
        texts = [shown(value) for _, value, shown in rows]
        columns = [
            text_column("Label1", "", [label for label, _, _ in rows]),
            Column("cValue1", "", texts, width=8),
            Column("nValue1", None, [float(value) for _, value, _ in rows]),
        ]
        unequal = name == "MCLinesInfo" and not self.is_balanced
        self._emit(
            Table(
                name,
                columns,
                gaps=(1,),
                notes=["NOTE: Cell sizes are not equal."] if unequal else [],
            )
        )

    def _emit(self, table: Table) -> None:
        keys = {"Effect": self.effect.name, "Dependent": self.response.name}
        self.response.model.context.output.table(table, keys | {"Method": self.method.short})

    def _critical_facts(self, family: ComparisonFamily, critical: float, least: bool) -> list[Fact]:
        scaled = {"tukey": critical * math.sqrt(2), "scheffe": critical**2 / family.rank}
        label = f"Critical Value of {self.method.statistic}"
        facts = [(label, scaled.get(self.name, critical), fixed(8, 5))]
        label = f"{'Least' if self.name == 't' else 'Minimum'} Significant Difference"
        return [*facts, (label, critical * self.stderr, best(6))] if least else facts

    def _limit_columns(self, lower: np.ndarray, upper: np.ndarray) -> list[Column]:
        level = f"{level_text(self.alpha)}%"
        head = (
            f"{level} Confidence\nLimits"
            if self.name == "t"
            else f"Simultaneous {level}\nConfidence Limits"
        )
        return limit_columns(lower, upper, limit_text(self.shown), head, 8)

    def _mean_columns(self, order: np.ndarray) -> list[Column]:
        return [
            number_column("Mean", "Mean", self.means[order], self.shown, width=10),
            count_column("N", "N", self.n[order], 3),
            text_column("Level", self.effect.name, [self.levels[i][0] for i in order]),
        ]

    def _show_intervals(self) -> None:
        family = ComparisonFamily(self.name, self.size, self.size, self.error.df)
        critical = family.critical(self.alpha)
        margin = (critical * root(self.error.ms / self.mass))[self.order]
        facts = self._critical_facts(family, critical, least=False)
        if self.is_balanced:
            facts.append(("Half Width of Confidence Interval", margin[0], best(8)))
        self._start("CLMeansInfo", f"{_INTERVALS[self.name]} Confidence Intervals", "", facts)
        means = self.means[self.order]
        limits = self._limit_columns(means - margin, means + margin)
        self._emit(Table("CLMeans", [*reversed(self._mean_columns(self.order)), *limits]))

    def _pairs(self) -> tuple[ComparisonFamily, np.ndarray]:
        order = self.order.tolist()
        if self.method.lines_note:
            pairs = [(i, j) for i in order for j in order if i != j]
            return pairwise(self.name, self.size, self.error.df), np.array(pairs)
        named = self.options.arguments(self.name)
        control = control_level(self.levels, named, self.effect, self.statement.position)
        others = [i for i in order if i != control]
        loadings = np.sqrt(self.mass[others] / (self.mass[others] + self.mass[control]))
        count = len(others)
        family = ComparisonFamily(
            "dunnett", count, count, self.error.df, self.method.side, loadings
        )
        return family, np.array([(i, control) for i in others])

    def _show_differences(self) -> None:
        family, pairs = self._pairs()
        critical, side = family.critical(self.alpha), self.method.side
        facts = self._critical_facts(family, critical, self.is_balanced)
        self._start("CLDiffsInfo", self.method.title, self.method.limits_note, facts)
        difference = self.means[pairs[:, 0]] - self.means[pairs[:, 1]]
        margin = critical * root(self.error.ms * (1 / self.mass[pairs]).sum(axis=1))
        lower = difference - (np.inf if side < 0 else margin)
        upper = difference + (np.inf if side > 0 else margin)
        differs = (lower > 0) | (upper < 0)
        width = max(len(level[0]) for level in self.levels)
        names = [f"{self.levels[i][0]:{width}} - {self.levels[j][0]}" for i, j in pairs]
        columns = [
            text_column(
                "Comparison",
                f"{self.effect.name}\nComparison",
                names,
                head_align="center",
                centre_cells=True,
            ),
            number_column(
                "Difference", "Difference\nBetween\nMeans", difference, self.shown, width=10
            ),
            *self._limit_columns(lower, upper),
            Column(
                "Significance", "", differs.astype(float), lambda flag: "***" * int(flag), 3, gap=2
            ),
        ]
        title = f"Comparisons significant at the {self.alpha:g} level are indicated by ***."
        self._emit(Table("CLDiffs", columns, title))

    def _show_lines(self) -> None:
        facts: list[Fact] = []
        if self.method.statistic:
            family = pairwise(self.name, self.size, self.error.df)
            critical = family.critical(self.alpha)
            facts, ranges = (
                self._critical_facts(family, critical, True),
                np.full(self.size - 1, critical),
            )
        else:
            ranges = critical_ranges(self.name, self.size, self.error.df, self.alpha)
        if not self.is_balanced:
            facts.append(("Harmonic Mean of Cell Sizes", self.harmonic, best(8)))
        self._start("MCLinesInfo", self.method.title, self.method.lines_note, facts)
        ranges = ranges * self.stderr
        if not self.method.statistic:
            self._emit(_ranges_table(ranges, self.name == "duncan"))
        means, places = self.means[self.falling], np.arange(self.size)
        apart = np.abs(np.subtract.outer(places, places))
        differs = np.abs(np.subtract.outer(means, means)) > np.r_[np.inf, ranges][apart]
        title = "Means with the same letter are not significantly different."
        head = f"{self.method.short} Grouping"
        self._emit(lines_table("MCLines", head, differs, self._mean_columns(self.falling), title))


def _ranges_table(ranges: np.ndarray, short: bool) -> Table:
    """Duncan's ranges have four digits, and the others eight."""
    whole = len(str(int(ranges[-1]))) if ranges[-1] >= 1 else 0
    width = max(whole, 5) if short else 9
    columns = [text_column("Label", "", ["Number of Means", "Critical Range"], key=True)]
    for size, value in enumerate(ranges.tolist(), 2):
        text = (
            numbers.fixed(value, width, max(4 - whole, 0)) if short else numbers.best(value, width)
        )
        columns.append(
            Column(f"Range{size}", "", [size, value], cells=[str(size), text], width=width + 2)
        )
    return Table("MCLinesRange", columns)
