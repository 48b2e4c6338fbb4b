import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from procreg.engine.inference.comparisons import (
    ComparisonFamily,
    critical_ranges,
    factor_loadings,
    lines,
    pairwise,
)

ONE_WAY = "class a; model y = a;"


def samples(d):
    return [part.to_numpy() for _, part in d.groupby("a").y]


def test_tukey_kramer_equals_scipy(glm, d):
    tables = glm(f"{ONE_WAY} lsmeans a / pdiff=all cl; means a / tukey nosort;").tables
    expected, off = stats.tukey_hsd(*samples(d)), ~np.eye(4, dtype=bool)
    found = tables["Diff"][["_1", "_2", "_3", "_4"]].to_numpy()
    assert_allclose(found[off], expected.pvalue[off], atol=1e-9)
    low = expected.confidence_interval().low
    assert_allclose(tables["CLDiffs"].LowerCL, low[off], atol=1e-7)
    assert_allclose(tables["LSMeanDiffCL"].LowerCL, low[np.triu_indices(4, 1)], atol=1e-7)


@pytest.mark.parametrize(("suffix", "side"), [("", "two-sided"), ("u", "greater"), ("l", "less")])
def test_dunnett_equals_scipy(glm, d, suffix, side):
    tables = glm(f"{ONE_WAY} lsmeans a / pdiff=control{suffix}('s');").tables
    *others, control = samples(d)
    expected = stats.dunnett(*others, control=control, alternative=side, random_state=1)
    assert_allclose(tables["LSMeans"].ProbtDiff[:3], expected.pvalue, atol=5e-4)


def test_critical_values_that_sas_prints():
    halves = np.full(3, np.sqrt(0.5))
    assert round(ComparisonFamily("dunnett", 3, 3, 20, 0, halves).critical(0.05), 5) == 2.54035
    assert round(pairwise("bon", 4, 20).critical(0.05), 5) == 2.92712


def test_duncans_ranges_equal_the_published_table():
    ranges = critical_ranges("duncan", 4, 20, 0.05) * np.sqrt(2)
    assert_allclose(ranges, [2.950, 3.097, 3.190], atol=6e-4)


def test_many_tukey_probabilities_are_interpolated_closely():
    t = np.linspace(0, 9, 300)
    expected = stats.studentized_range.sf(t[::37] * np.sqrt(2), 25, 40)
    assert_allclose(pairwise("tukey", 25, 40).probability(t)[::37], expected, atol=2e-6)


@pytest.mark.parametrize("df", [1, 2.5, 12, 400, 50_000, np.inf])
@pytest.mark.parametrize("means", [3, 8, 200])
def test_tukey_probabilities_equal_scipys(means, df):
    t = np.array([0.4, 2.5, 4.0, 30.0])
    expected = stats.studentized_range.sf(t * np.sqrt(2), means, df)
    assert_allclose(pairwise("tukey", means, df).probability(t), expected, atol=1e-8)


def test_the_maximum_modulus_with_a_known_variance_is_sidaks():
    t = np.array([0.5, 2.0, 3.5])
    expected = 1 - (1 - 2 * stats.norm.sf(t)) ** 6
    assert_allclose(pairwise("smm", 4, np.inf).probability(t), expected)


def test_loadings_of_a_one_factor_matrix_are_recovered():
    loadings = np.array([0.3, 0.6, 0.7, 0.9])
    matrix = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    assert_allclose(factor_loadings(4 * matrix), loadings, atol=1e-8)


def test_simple_adjustments(glm, d):
    def p(method):
        return glm(f"{ONE_WAY} lsmeans a / adjust={method};").tables["Diff"]._3[0]

    fit = smf.ols("y ~ a", d).fit()
    t, plain = fit.tvalues["a[T.r]"], fit.pvalues["a[T.r]"]
    expected = [plain, min(6 * plain, 1), 1 - (1 - plain) ** 6, stats.f.sf(t**2 / 3, 3, 86)]
    assert_allclose([p(method) for method in ("t", "bon", "sidak", "scheffe")], expected)


def test_lines_overlap():
    means = np.array([10, 9, 8, 5])
    differs = np.abs(means[:, None] - means) > 1.5
    assert lines(differs) == [range(2), range(1, 3), range(3, 4)]


def test_letters(glm):
    frame = pd.DataFrame({"a": np.repeat(list("pqrs"), 2), "y": [11, 9, 8, 6, 5, 3, -9, -11]})
    table = glm(f"{ONE_WAY} means a / lsd;", data=frame).tables["MCLines"]
    assert table.Grouping.tolist() == ["A", "B A", "B", "C"]  # the LSD is 3.93


def test_tests_of_variances(glm, d):
    kinds = ("=levene(type=abs)", "=bf", "", "=obrien", "=bartlett welch")
    tables = glm(ONE_WAY + "".join(f"means a / hovtest{kind};" for kind in kinds)).tables
    groups = samples(d)
    expected = [
        stats.levene(*groups, center="mean"),
        stats.levene(*groups, center="median"),
        stats.f_oneway(*((g - g.mean()) ** 2 for g in groups)),
        stats.f_oneway(*stats.obrientransform(*groups)),
    ]
    assert_allclose(tables["HOVFTest"][["FValue", "ProbF"]].dropna(), [tuple(e) for e in expected])
    assert_allclose(tables["Bartlett"].ProbChiSq, stats.bartlett(*groups).pvalue)
    assert_allclose(tables["Welch"].ProbF[0], anova_oneway(groups).pvalue)


@pytest.mark.parametrize("at", ["", "at means", "at x=2", "at (x)=(2)"])
def test_lsmeans_average_the_predictions(glm, d, at):
    result = glm(f"class a b; model y = a|b x x*a; lsmeans a / {at} out=m;")
    grid = d[["a", "b"]].drop_duplicates().assign(x=2 if "2" in at else d.x.mean())
    expected = smf.ols("y ~ a * C(b) + a * x", d).fit().predict(grid).groupby(grid.a).mean()
    assert_allclose(result.datasets["m"].LSMEAN, expected)


def test_lsmeans_of_unequal_nests(glm, d):
    rows = d[(d.a != "p") | (d.b != 1)]
    table = glm("class a b; model y = a b(a); lsmeans a;", data=rows).tables["LSMeans"]
    assert_allclose(table.LSMean, rows.groupby(["a", "b"]).y.mean().groupby("a").mean())


def test_slices(glm, d):
    table = glm("class a b; model y = a|b; lsmeans a*b / slice=b;").tables["SlicedANOVA"]
    assert_allclose(table.SS, [smf.ols("y ~ a", part).fit().ess for _, part in d.groupby("b")])
