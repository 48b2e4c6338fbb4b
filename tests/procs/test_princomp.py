import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

approx = pytest.approx
NAMES, SCORES = ["a", "b", "c"], ["Prin1", "Prin2", "Prin3"]


@pytest.fixture
def d():
    random = np.random.default_rng(8)
    return pd.DataFrame(random.normal(size=(20, 3)) @ random.normal(size=(3, 3)) + 5, columns=NAMES)


@pytest.mark.parametrize("option", ["", "cov", "std", "cov std"])
def test_scores_agree_with_scikit_learn_and_with_proc_score(run, d, option):
    result = run(
        f"proc princomp data=d {option} out=o outstat=s; proc score data=d score=s out=again;", d=d
    )
    values = d if "cov" in option else (d - d.mean()) / d.std()
    other = PCA(whiten="std" in option).fit(values)
    expected = other.transform(values) * np.sign(other.components_.sum(1))
    assert result.datasets["o"][SCORES].to_numpy() == approx(expected)
    assert result.datasets["again"][SCORES].to_numpy() == approx(expected)
    assert list(result.tables["Eigenvalues"].Eigenvalue) == approx(other.explained_variance_)


def test_incomplete_rows_and_empty_groups_keep_their_place(run, d):
    d = d.assign(g=[1.0] * 18 + [2.0] * 2)
    d.loc[[0, 18, 19], "a"] = np.nan
    scores = run("proc princomp data=d n=1 prefix=z out=o; by g;", d=d).datasets["o"].z1
    assert list(np.flatnonzero(scores.isna())) == [0, 18, 19]


def test_long_data_are_scored_in_pieces(run):
    random = np.random.default_rng(9)
    values = random.normal(size=(100_000, 3)) @ random.normal(size=(3, 3))
    values[::7001, 1] = np.nan
    d, complete = pd.DataFrame(values, columns=NAMES), ~np.isnan(values[:, 1])
    scores = run("proc princomp data=d cov noprint out=o;", d=d).datasets["o"][SCORES].to_numpy()
    assert np.isnan(scores[~complete]).all()
    expected = PCA().fit_transform(values[complete])
    np.testing.assert_allclose(abs(scores[complete]), abs(expected), atol=1e-9)


def test_a_correlation_data_set_gives_the_same_components(run, d):
    result = run("proc corr data=d outp=r noprint; proc princomp data=r;", d=d)
    assert list(result.tables["Eigenvalues"].Eigenvalue) == approx(
        np.linalg.eigvalsh(d.corr())[::-1]
    )


def test_a_dependent_variable_gives_an_eigenvalue_of_zero(run, d):
    result = run("proc princomp data=d;", d=d.assign(total=d.sum(axis=1)))
    assert result.tables["Eigenvalues"].Eigenvalue.iloc[-1] == 0


def test_plots(run, d, plots_of):
    plots = plots_of(run, "proc princomp data=d plots(ncomp=2)=all;", d=d)
    names = "ScreePlot ScoreMatrixPlot PatternProfilePlot PatternPlot ScorePlot"
    assert [plot.name for plot in plots] == names.split()
