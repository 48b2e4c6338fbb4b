"""Expected values are from the examples of SAS's reference manual, or from scipy.stats."""

import math
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from procreg.data.formats.catalog import FormatCatalog
from procreg.data.functions.base import Environment
from procreg.data.functions.lacking import LACKING_FUNCTIONS
from procreg.data.functions.sysfunc import call_with_text
from procreg.data.functions.table import all_functions, get_function, get_routine
from procreg.data.missing import missing_text, special
from procreg.errors import SasError, UnsupportedError

NA = math.nan


def day(year, month, number):
    return (date(year, month, number) - date(1960, 1, 1)).days


def outcome(name, *arguments):
    """The result, and whether an argument was invalid."""
    invalid = []
    function = get_function(name).for_rows(Environment(), lambda: invalid.append(True))
    return function(*(float(a) if isinstance(a, int) else a for a in arguments)), bool(invalid)


def call(name, *arguments):
    result, invalid = outcome(name, *arguments)
    assert not invalid
    return result


EXACT = [
    ("round", 2.675, 0.01, 2.68), ("round", -2.5, -3), ("round", 0.3, 0.1, 0.3),
    ("round", 1e13 + 0.5, 1e13 + 1), ("round", 2.0**52 + 1, 2.0**52 + 1), ("round", 0.49999, 0),
    ("round", -1.005, 0.01, -1.01), ("rounde", 2.675, 0.01, 2.68), ("rounde", -0.285, 0.01, -0.28),
    ("trigamma", -0.5, math.pi**2 / 2 + 4),
    ("round", 1234.56789, 100, 1200), ("round", 7.3, 0.25, 7.25), ("rounde", 2.5, 2),
    ("int", 1 - 1e-13, 1), ("int", -1.6, -1), ("ceil", 1 + 1e-13, 1), ("ceil", 1 + 1e-11, 2),
    ("floor", -2.4, -3), ("floor", 0.3 / 0.1, 3), ("floorz", 0.3 / 0.1, 2), ("mod", 0.3, -0.1, 0),
    ("mod", -7, 3, -1), ("mod", 1, 1e13, 1), ("sign", -4, -1), ("fact", 5, 120),
    ("comb", 10, 3, 120), ("perm", 5, 2, 20), ("gcd", 12, 18, 6), ("constant", "pi", math.pi),
    ("sum", 4, NA, 9, 13), ("mean", 2, NA, 6, 4), ("n", 1, NA, 1), ("nmiss", 1, NA, NA, 2),
    ("min", NA, 3, 2, 2), ("max", NA, -3, -3), ("median", 2, 4, 1, 3, 2.5), ("range", NA, 2, 6, 4),
    ("pctl", 25, 2, 4, 1, 3, 1.5), ("pctl", 100, 2, 4, 4), ("largest", 2, 456, 789, NA, 123, 456),
    ("smallest", 1, 4, NA, 2, 2), ("ordinal", 2, 5, NA, 3, 3), ("iqr", 2, 4, 1, 3, 999999, 2),
    ("coalesce", NA, 42, 1, 42), ("cmiss", " ", NA, "a", 2), ("missing", special("A"), 1),
    ("ifn", NA, 1, 2, 2), ("ifn", NA, 1, 2, 3, 3), ("ifc", -1, "a", "b", "a"),
    ("choosen", -1, 5, 6, 6), ("whichc", "b", "a", "b ", 2), ("whichn", 3, 1, 2, 0),
    ("substr", "06MAY98", 3, 3, "MAY"), ("substrn", "abc", 0, 2, "a"), ("trim", "  ", " "),
    ("scan", "a.b (c)", -1, "c"), ("scan", "a,,b", 2, ",", "m", ""), ("scan", "a b", 3, " "),
    ("scan", 'x "a b" y', 2, " ", "qr", "a b"), ("compress", "a b c", "abc"),
    ("compress", "a1-2", None, "kd", "12"), ("compress", "a B", "b", "i", "a "),
    ("tranwrd", "Mrs. Joan", "Mrs.", "Ms.", "Ms. Joan"), ("translate", "XYZW", "AB", "VW", "XYZB"),
    ("propcase", "o'NEIL smith-jones", "O'neil Smith-Jones"), ("left", " a", "a "),
    ("cats", " a ", 1.5, NA, "a1.5."), ("catx", ", ", "a ", " ", 2, "a, 2"),
    ("cat", "a ", 1, "a 1"),
    ("repeat", "ab", 2, "ababab"), ("dequote", "'it''s' x", "it's"), ("length", " ", 1),
    ("index", "abc", "c", 3), ("find", "She sells she", "she", "i", 2, 11),
    ("verify", "abx", "ab", 3),
    ("find", "abab", "ab", -99, 3), ("findc", "Hi there", "hi", -99, 5), ("anydigit", "ab1", 3),
    ("indexw", "asdf adog dog", "dog  ", 11), ("findw", "a rain b", "rain", " ", "e", 2),
    ("countw", "The quick, brown", 3), ("count", "This this", "this", "i", 2),
    ("notalpha", "a1", 2),
    ("compare", "abc", "abd", -3), ("putn", 1234.5, "comma8.1", " 1,234.5"),
    ("putn", 1.5, "z", 5, 1, "001.5"), ("inputn", "1,234", "comma8.", 1234),
    ("mdy", 8, 27, 90, day(1990, 8, 27)), ("weekday", day(1997, 3, 16), 1),
    ("hour", 86400 + 7300, 2),
    ("datepart", -1, -1), ("juldate", day(1999, 12, 31), 99365), ("week", day(2003, 8, 16), 32),
    ("intck", "qtr", day(1995, 1, 10), day(1995, 7, 1), 2), ("intck", "week", 1, 2, 1),
    ("intck", "year", day(1994, 12, 31), day(1995, 1, 1), 1), ("intck", "weekday", 0, 3, 1),
    ("intck", "year", day(1994, 12, 31), day(1996, 1, 1), "c", 1),
    ("intck", "month", day(2000, 3, 14), day(2000, 1, 15), "c", -1),
    ("intnx", "month", day(2000, 3, 15), 5, "m", day(2000, 8, 16)),
    ("intnx", "month", day(2000, 1, 31), 1, "s", day(2000, 2, 29)),
    ("intnx", "week", day(2003, 10, 17), 6, day(2003, 11, 23)),
    ("intnx", "year.7", day(2003, 3, 1), 0, "e", day(2003, 6, 30)),
    ("intnx", "dtday", 100, 1, "e", 2 * 86400 - 1), ("nwkdom", 5, 2, 5, 2007, day(2007, 5, 28)),
    ("datdif", day(1978, 10, 16), day(1996, 2, 16), "30/360", 6240),
]  # fmt: skip
CLOSE = [
    ("std", 2, 4, 6, 3, 1, 1.9235384062), ("cv", 5, 9, 3, 6, 43.47826087),
    ("skewness", 2, 4, 6, 3, 1, 0.5901286564), ("kurtosis", 5, 9, 3, 6, 0.928),
    ("geomean", 1, 2, 2, 4, 2), ("stderr", 2, 6, 3, 4, 0.8539125638),
    ("probnorm", 1.96, 0.9750021049), ("tinv", 0.95, 2.5, 3, 11.033833625),
    ("finv", 0.95, 2, 10.3, 2, 7.583766024), ("cinv", 0.95, 3.5, 4.5, 17.504582117),
    ("probbnml", 0.5, 10, 4, 0.376953125), ("poisson", 1, 2, 0.9196986029),
    ("probbnrm", 0, 0, 0.5, 1 / 3), ("probf", -1, 2, 3, 0), ("probhypr", 10, 5, 3, 2, 11 / 12),
    ("yrdif", day(1998, 10, 16), day(2003, 2, 16), "act/act", 4.3369863014),
    ("yrdif", day(1998, 10, 16), day(2010, 2, 16), "age", 11.336986301),
]  # fmt: skip


@pytest.mark.parametrize("case", EXACT, ids=lambda case: case[0])
def test_exact_results(case):
    assert call(*case[:-1]) == case[-1]


@pytest.mark.parametrize("case", CLOSE, ids=lambda case: case[0])
def test_close_results(case):
    assert call(*case[:-1]) == pytest.approx(case[-1], rel=1e-9)


@pytest.mark.parametrize(
    "case",
    [("log", 0), ("sqrt", -1), ("exp", 800), ("mod", 1, 0), ("mdy", 2, 30, 2001), ("probit", 1),
     ("tinv", 0.5, -1), ("trigamma", -1e15), ("tinv", 0.05, 10, 1e9),
     ("cinv", 0.5, 1e308, 3), ("finv", 0.5, 2, 2, 1e9),
     ("probhypr", 2e9, 1e9, 1e9, 5e8), ("squantile", "t", 5e-324, 7, 12), ("pmf", "t", 1e308, 1, 2),
     ("round", 1, 0), ("cdf", "nope", 1), ("intck", "nope", 1, 2)],
)  # fmt: skip
def test_an_invalid_argument_gives_missing_and_is_signalled(case):
    result, invalid = outcome(*case)
    assert math.isnan(result) and invalid


def test_a_missing_argument_is_not_invalid_and_loses_its_letter():
    for name in ("log", "abs", "year", "probnorm", "round"):
        assert missing_text(call(name, special("A"))) == "."
    assert math.isnan(call("sum", NA, NA)) and math.isnan(call("std", 1, NA))


def test_substr_past_the_end_is_invalid_but_gives_the_rest():
    assert outcome("substr", "abc", 2, 9) == ("bc", True)


@pytest.mark.parametrize(
    ("name", "parameters", "reference"),
    [
        ("normal", (1, 2), stats.norm(1, 2)), ("t", (5,), stats.t(5)),
        ("t", (5, 1), stats.nct(5, 1)),
        ("F", (3, 7), stats.f(3, 7)), ("F", (3, 7, 2), stats.ncf(3, 7, 2)),
        ("chisq", (3,), stats.chi2(3)), ("chisquared", (3, 2), stats.ncx2(3, 2)),
        ("gamma", (2, 3), stats.gamma(2, scale=3)), ("beta", (2, 3, 1, 5), stats.beta(2, 3, 1, 4)),
        ("expo", (2,), stats.expon(scale=2)), ("uniform", (1, 4), stats.uniform(1, 3)),
        ("lognormal", (1, 2), stats.lognorm(2, scale=math.e)), ("cauchy", (), stats.cauchy()),
        ("logistic", (1, 2), stats.logistic(1, 2)), ("laplace", (), stats.laplace()),
        ("weibull", (2, 3), stats.weibull_min(2, scale=3)),
        ("pareto", (2, 1.5), stats.pareto(2, scale=1.5)),
        ("binomial", (0.3, 9), stats.binom(9, 0.3)), ("poisson", (4,), stats.poisson(4)),
        ("bernoulli", (0.3,), stats.bernoulli(0.3)), ("negb", (0.3, 4), stats.nbinom(4, 0.3)),
        ("geometric", (0.3,), stats.geom(0.3, loc=-1)),
    ],
)  # fmt: skip
def test_distributions(name, parameters, reference):
    density = reference.pdf if hasattr(reference, "pdf") else reference.pmf
    points, levels = (-1, 0.5, 2, 3.5, 12), (0.01, 0.4, 0.975)
    checks = {
        "cdf": (reference.cdf, points), "sdf": (reference.sf, points), "pdf": (density, points),
        "quantile": (reference.ppf, levels), "squantile": (reference.isf, levels),
    }  # fmt: skip
    for function, (expected, values) in checks.items():
        found = [call(function, name, value, *parameters) for value in values]
        assert found == pytest.approx(expected(values), rel=1e-8)


def test_unknown_and_lacking_functions_are_told_apart():
    assert not LACKING_FUNCTIONS & set(all_functions())
    with pytest.raises(UnsupportedError, match="PRXMATCH"):
        get_function("prxmatch")
    with pytest.raises(SasError, match=r"SQRTT is unknown.*SQRT"):
        get_function("sqrtt")
    with pytest.raises(SasError, match="too many"):
        get_function("log").argument_types(2)


def test_routines_return_new_values():
    assert get_routine("sortn").function.scalar(3.0, NA, 1.0)[1:] == [1, 3]
    assert get_routine("catx").function.scalar("-", "a  ", 2.0) == ["a-2"]


NUMBERS = st.sampled_from([NA, 0.0, 1.0, 2.0, 3.0, -1.0, 0.5, 0.05, 12.0, 2000.0]) | st.floats(
    -99, 99
)
TEXTS = st.sampled_from(["", "month", "normal", "t", "8.2", "kd"]) | st.text("ab1 ,", max_size=6)
REPEATABLE = [f for f in all_functions().values() if not f.stateful and f.signature]


@settings(max_examples=12)
@given(
    st.lists(NUMBERS, min_size=20, max_size=20),
    st.lists(TEXTS, min_size=20, max_size=20),
    st.randoms(use_true_random=True),
)
def test_columns_and_rows_agree(numbers, texts, random):
    for function in REPEATABLE:
        kinds = function.argument_types(random.randint(function.least, function.most or 5))
        columns = []
        for kind in kinds:
            pool = texts if kind == "c" or (kind == "a" and random.random() < 0.5) else numbers
            columns.append(
                random.choices(pool, k=4) if random.random() < 0.7 else [random.choice(pool)] * 4
            )
        arguments = [
            c[0] if len(set(c)) == 1 else pd.array(c) if isinstance(c[0], str) else np.array(c)
            for c in columns
        ]
        try:
            rows = [outcome(function.name, *row) for row in zip(*columns, strict=True)]
        except SasError:  # a format or a distribution's parameters, refused for the whole step
            continue
        values, invalid = function.on_columns(Environment(), arguments, 4)
        expected = [value for value, _ in rows]
        if not function.is_text:
            expected = pytest.approx(expected, nan_ok=True, rel=1e-9)
        assert list(values) == expected, (function.name, columns)
        flags = [False] * 4 if invalid is None else list(invalid)
        assert flags == [flag for _, flag in rows], (function.name, columns)


@pytest.mark.parametrize("span", [300, 3_500_000])
def test_dates_agree_by_column_and_by_row(span):
    random = np.random.default_rng(span)
    days = np.r_[random.integers(-span, span, 700) / 2, NA, -138061, -138062, 2936549, 2936550]
    counts = random.choice([NA, 0, 1, -1.5, 2, 12, 13, 29, 31, 99, 2024, 9999], (3, len(days)))
    cases = [(name, days) for name in ("year", "qtr", "month", "day", "weekday")]
    cases += [("mdy", *counts), ("mdy", 2.0, counts[0], counts[1]), ("intck", "qtr", 5.0, days)]
    for name, place in zip(["month", "year2.7", "week.2", "dtqtr", "hour"], "bemes", strict=True):
        cases += [("intnx", name, days, counts[0], place), ("intck", name, days[::-1], days)]
    for name, *arguments in cases:
        columns = [np.broadcast_to(a, len(days)).tolist() for a in arguments]
        expected, flags = zip(*(outcome(name, *r) for r in zip(*columns, strict=True)), strict=True)
        values, invalid = get_function(name).on_columns(Environment(), arguments, len(days))
        np.testing.assert_array_equal(values, expected, name)
        np.testing.assert_array_equal(invalid is not None and invalid, flags, name)


def test_long_columns_are_worked_in_blocks():
    x = np.arange(20_000.0)
    values, invalid = get_function("mod").on_columns(Environment(), [7.0, x], len(x))
    assert list(values[1:]) == list(7 % x[1:]) and list(np.flatnonzero(invalid)) == [0]
    texts, _ = get_function("ifc").on_columns(Environment(), [x % 2, "odd", "even"], len(x))
    assert list(texts) == ["even", "odd"] * 10_000


def test_only_some_arguments_may_be_left_empty():
    assert get_function("compress").allows_gap(1)
    assert not any(get_function(name).allows_gap(1) for name in ("sum", "round", "substr"))


def test_sysfunc():
    def sysfunc(name, *arguments, format=None):
        return call_with_text(name, list(arguments), format, FormatCatalog())

    assert sysfunc("mdy", "3", "16", "2003", format="date9.") == "16MAR2003"
    assert sysfunc("intnx", "month", "'16mar2003'd", "1", format="date9.") == "01APR2003"
    assert sysfunc("compress", "a1 2", "", "kd") == "12"
    assert sysfunc("cats", "007", "x") == "007x"
    assert sysfunc("find", "abab", "a", "2") == "3"
    with pytest.raises(SasError, match="not a number"):
        sysfunc("sqrt", "x")
    warnings = []
    assert call_with_text("sqrt", ["-1"], None, FormatCatalog(), warn=warnings.append) == "."
    assert "out of range" in warnings[0]
