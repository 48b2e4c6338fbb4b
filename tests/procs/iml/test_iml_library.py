"""Expected values are worked by hand, or come from defining properties, scipy and pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import procreg
from procreg.procs.iml.library import sampling

NA = np.nan
X = np.random.default_rng(5).normal(size=(9, 4))
READ = "use d; read all into x; s = x` * x;"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("shape(1:4, 2, 3)", [[1, 2, 3], [4, 1, 2]]),
        ("shape(1:4, 2, 3, 0)", [[1, 2, 3], [4, 0, 0]]),
        ("shape(1:4, 0, 2) || shapecol(1:4, 2)", [[1, 2, 1, 3], [3, 4, 2, 4]]),
        ("repeat({1 2}, 2, 2)", [[1, 2, 1, 2], [1, 2, 1, 2]]),
        ("repeat({1 2}, {2 1})", [[1, 1, 2]]),
        ("repeat(7, 2)", [[7], [7]]),
        ("diag({1 2}) || diag({1 2, 3 4})", [[1, 0, 1, 0], [0, 2, 0, 4]]),
        ("do(0, 0.3, 0.1)", [[0, 0.1, 0.2, 0.3]]),
        ("block(1, {2 3})", [[1, 0, 0], [0, 2, 3]]),
        ("insert({1 4}, {2 3}, 0, 2) || remove({7 8 9}, 2)", [[1, 2, 3, 4, 7, 9]]),
        ("btran({1 2 3 4}, 1, 2)", [[1, 2], [3, 4]]),
        ("sqrsym(1:6) // sqrvech(1:6)",
         [[1, 2, 4], [2, 3, 5], [4, 5, 6], [1, 2, 3], [2, 4, 5], [3, 5, 6]]),
        ("(vech({1 2, 3 4}) // vec({1 2, 3 4}))`", [[1, 3, 4, 1, 3, 2, 4]]),
        ("hdir({1 2}, {3 4})", [[3, 4, 6, 8]]),
        ("expandgrid(1:2, 3:4)`", [[1, 1, 2, 2], [3, 4, 3, 4]]),
        ("ndx2sub({2 3}, 4) || sub2ndx({2 3}, {2 1})", [[2, 1, 4]]),
        ("sum({1 .}, 2) || ssq({1 2}) || max({1 .}, 3) || min({4 .}) || sum(.)", [[3, 5, 3, 4, 0]]),
        ("loc({0 2, . 1}) || ncol(loc(0)) || all({1 0}) || any({1 0})", [[2, 4, 0, 0, 1]]),
        ("unique({3 . 1 3}) || setdif(1:3, 2) || xsect(1:3, 3:5)", [[NA, 1, 3, 1, 3, 3]]),
        ("rank({30 10, 20 40})", [[3, 1], [2, 4]]),
        ("ranktie({5 1 5}) || ranktie({5 1 5}, 'low') || ranktie({5 1 5}, 'dense')",
         [[2.5, 1, 2.5, 2, 1, 2, 2, 1, 2]]),
        ("range({1 ., 4 2}) || geomean({1, 4}) || harmean({2, 6})", [[3, 2, 3]]),
        ("cusum({1 2, 3 4})", [[1, 3], [6, 10]]),
        ("lag({1, 4, 9}, {1 -1}) || dif({1, 4, 9})", [[NA, 4, NA], [1, 9, 3], [4, NA, 5]]),
        ("dif({1, 4, ., 9}, 1, 1)", [[3], [NA], [NA]]),
        ("bin({0 1 2 3}, 0:2)", [[1, 2, 2, NA]]),
        ("countmiss({1 ., . .}, 'row') || countn({1 ., . .}, 'col')`", [[1, 1], [2, 0]]),
        ("design({2, 1, 3}) || designf({2, 1, 3})",
         [[0, 1, 0, 0, 1], [1, 0, 0, 1, 0], [0, 0, 1, -1, -1]]),
        ("mean({1, ., 3}) || var({1, ., 3}) || median({1, 2, 9, .})", [[2, 2, 2]]),
        ("mean({1, 2, 3, 5, 90}, 'trim', 0.2) || mean({1, 2, 3, 5, 90}, 'wins', 1)",
         [[10 / 3, 3.4]]),
        ("det({0 2, 3 0}) || det({1 2, 2 4}) || trace(i(3)) || norm({3 4})", [[-6, 0, 3, 5]]),
        ("echelon({3 6 9, 1 2 5, 2 4 10})", [[1, 2, 0], [0, 0, 1], [0, 0, 0]]),
        ("hermite({3 6 9, 1 2 5, 2 4 10})", [[1, 2, 0], [0, 0, 0], [0, 0, 1]]),
        ("sweep({2 2, 2 2})", [[0.5, 0], [0, 0]]),
        ("root({1 1, 1 1})", [[1, 1], [0, 0]]),
        ("eigval({0 -1, 1 0})", [[0, 1], [0, -1]]),
        ("polyroot({1 -3 2})", [[2, 0], [1, 0]]),
        ("orpol(1:3, 2) # sqrt({3 2 6})", [[1, -1, 1], [1, 0, -2], [1, 1, 1]]),
        ("mod({5 7}, 3) || round({1.26 .}, 0.1) || sqrt({4 .})", [[2, 1, 1.3, NA, 2, NA]]),
        ("num({'1.5' 'x'}) || nleng({'abc' 'd'}) || length({'abc' 'd'})", [[1.5, NA, 3, 3, 1]]),
        ("cdf('t', {1 2}, {3 4})", [stats.t.cdf([1, 2], [3, 4])]),
    ],
)  # fmt: skip
def test_small_cases(matrix, expression, expected):
    np.testing.assert_allclose(matrix(expression), expected, atol=1e-14)


@pytest.mark.parametrize(
    ("expression", "calls", "expected"),
    [
        ("inv(s) * s", "", np.eye(4)),
        ("s * solve(s, x`)", "", X.T),
        ("sweep(s, 1:3)[1:3, 4]", "", np.linalg.lstsq(X[:, :3], X[:, 3:])[0]),
        ("sweep(sweep(s, 2), 2)", "", X.T @ X),
        ("z * ginv(z) * z", "z = x || x[, +];", np.c_[X, X.sum(1)]),
        ("z * homogen(z)", "z = x || x[, +];", np.zeros((9, 1))),
        ("root(s)` * root(s)", "", X.T @ X),
        ("trisolv(1, root(s), trisolv(2, root(s), s))", "", np.eye(4)),
        ("e * diag(m) * e`", "call eigen(m, e, s);", X.T @ X),
        ("eigval(s)", "", np.linalg.svd(X)[1][:, None] ** 2),
        ("s * e - 2 * e * diag(m)", "call geneig(m, e, s, 2 * i(4));", np.zeros((4, 4))),
        ("u * diag(q) * v`", "call svd(u, q, v, x);", X),
        ("q[, 1:4] * r", "call qr(q, r, p, l, x);", X),
        ("p * t // p` * p", "call gsorth(p, t, l, x);", np.r_[X, np.eye(4)]),
        ("cov(x)", "", np.cov(X.T)),
        ("corr(x, 'spearman')", "", stats.spearmanr(X).statistic),
        ("cov2corr(cov(x))", "", np.corrcoef(X.T)),
        ("standard(x)", "", stats.zscore(X, ddof=1)),
        ("skewness(x) // kurtosis(x)", "", [pd.DataFrame(X).skew(), pd.DataFrame(X).kurt()]),
        ("q", "call qntl(q, x, {.1 .5});",
         np.quantile(X, [0.1, 0.5], 0, method="averaged_inverted_cdf")),
        ("ssq(mahalanobis(x))", "", [[8 * 4]]),
        ("distance(x)[1, ]", "", [np.linalg.norm(X - X[0], axis=1)]),
        ("x", "call sort(x, 2, 2);", X[np.argsort(-X[:, 1])]),
        ("froot('f', {0 2, 2 3})", "start f(t); return (t * t - 2); finish;", [[2**0.5], [NA]]),
        ("a", "start f(t); return (pdf('normal', t)); finish; call quad(a, 'f', {.M 1 .P});",
         [[stats.norm.cdf(1)], [stats.norm.sf(1)]]),
    ],
)  # fmt: skip
def test_algebra_and_statistics(matrix, expression, calls, expected):
    frame = pd.DataFrame(X, columns=list("abcd"))
    np.testing.assert_allclose(matrix(expression, READ + calls, d=frame), expected, atol=1e-10)


def test_text_functions(matrix):
    texts = "char(1.26, 4, 1) || concat('a', 'b') || rowcatc({'a ' 'b'}) || upcase({'x' 'y'})"
    assert matrix(texts + "|| type(z)").tolist() == [[" 1.3", "ab", "ab", "X", "Y", "U"]]


def test_random_streams_are_those_of_the_data_step(run, matrix):
    step = (
        "data d; call streaminit(7); do i = 1 to 6; z = rand('normal'); u = ranuni(3); output; end;"
    )
    drawn = run(step).datasets["d"]
    setup = "call randseed(7); z = j(3, 2); call randgen(z, 'normal');"
    both = matrix("colvec(z) || uniform(j(6, 1, 3))", setup)
    np.testing.assert_array_equal(both, drawn[["z", "u"]])


def test_random_samples_have_their_distribution(matrix):
    setup = "call randseed(1); x = randnormal(4000, {1 2}, {4 1, 1 1});"
    np.testing.assert_allclose(
        matrix("mean(x) // cov(x)", setup), [[1, 2], [4, 1], [1, 1]], atol=0.2
    )
    assert sorted(matrix("sample(1:9, 9, 'wor')")[0]) == list(range(1, 10))


@pytest.mark.parametrize(("pivot", "is_singular"), [(0, True), (1e-15, True), (1e-13, False)])
def test_a_large_inverse_has_the_same_test_of_singularity(pivot, is_singular):
    for order in (3, 210):
        program = f"proc iml; a = i({order}); a[2, 2] = {pivot}; b = inv(a); quit;"
        assert ("non-singular" in procreg.run(program, check=False).log) == is_singular


def test_many_variates_at_once_are_those_drawn_one_by_one(matrix, monkeypatch):
    draws = """'normal'; 'uniform'; 'normal', 2, 3; 'normal', 1; 'expo'; 'normal'; 'bern', 0.3;
        't', 4; 'binom', 0.2, 9; 'gamma', 2, 3; 'poisson', 40; 'hyper', 9, 4, 3; 'normal'"""
    calls = "".join(f"r = r // randfun(1501, {draw});" for draw in draws.split(";"))
    at_once = matrix("r", f"call randseed(5); r = 0; {calls}")
    monkeypatch.setattr(sampling, "_MANY", np.inf)
    np.testing.assert_array_equal(at_once, matrix("r", f"call randseed(5); r = 0; {calls}"))


def test_a_large_inverse_undoes_its_matrix(matrix):
    a = np.random.default_rng(6).normal(size=(210, 210))
    inverse = matrix("inv(a)", "use d; read all into a;", d=pd.DataFrame(a).add_prefix("x"))
    np.testing.assert_allclose(a @ inverse, np.eye(210), atol=1e-9)
