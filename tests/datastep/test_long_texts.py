"""The forms of text functions for long columns give what their definitions give row by row."""

import numpy as np
import pandas as pd
import pytest

from procreg.datastep import column_values
from procreg.datastep.long_texts import calls, forms
from procreg.datastep.reading import DatasetReader
from procreg.datastep.texts import Texts
from procreg.procs.shared import levels

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

OF_TEXT = """
    upcase(s); lowcase(s); propcase(s); propcase(s, 'a1'); strip(s); trim(s); trimn(s); left(s);
    right(s); compbl(s); compress(s); compress(s, 'ab', 'i'); compress(s, , 'kd'); first(s);
    translate(s, 'xy', 'ab1'); translate(s, 'é', 'a'); tranwrd(s, 'a', 'bb'); tranwrd(s, '  ', '');
    transtrn(s, 'ab', trimn('')); scan(s, 1); scan(s, 2.5); scan(s, -2, ' a'); scan(s, 0);
    scan(s, 9); scan(s, .); scan(s, 2, , 'kd'); scan(s, 2, ',', 'm'); scan(s, k); countw(s);
    countw(s, 'a'); countw(trimn(s), , 'd'); length(s); lengthn(s); missing(s); index(s, 'b ');
    index(s, t); index(s, trimn('')); find(s, 'A ', 'it'); find(s, 'a', 3); count(s, 'aa');
    count(s, 'B', 'i'); count(s, '  '); indexc(s, 'a', '1'); verify(s, 'ab '); anydigit(s);
    notalpha(s); anyupper(s, 2); (s =: 'a'); (trimn(s) =: 'ab'); substr(s, 2); substr(s, 2, 3);
    substr(s, k, 2); substr(s, 2, k); substr('abcdef', k); substr(s, 8, 20); s || t; cat(s, x, 1);
    cats(s, t, x); cats(x, k); catt(s, ' a ', t); catx('--', s, t, k); catx(' ', k, x);
    catx(t, s, s); catx(',', '', s, , t); trim(s) || '/' || left(t); ifc(k > 2, upcase(s), t)"""
OF_NUMBERS = """
    put(x, 8.2); put(x, 4.); put(x, 3.2); put(x, 20.10); put(x, 32.31); put(x, z7.1); put(k, z2.);
    put(x, comma12.2); put(x, comma7.); put(x, dollar10.1); put(x, 8.2 -l); put(x, band.);
    put(x, partly.); input(n, best12.); input(n, 3.); input(n, ?? 8.); input(n, 8.2); n + 0;
    put(x, best12.); put(x, best8.); x || '|';
    input(put(x, 12.4), 12.)"""
FORMATS = """proc format;
    value band (fuzz=0.01) low-<0='below' 0='nil' 1<-10='few' 10<-high='many' .a='gone' other='?';
    value partly -5-5='small' 100-1000=[8.1]; run;"""


def sample(seed, letters):
    random, rows = np.random.default_rng(seed), 300
    s, t = (
        ["".join(random.choice(list(letters), size)) for size in random.integers(0, 9, rows)]
        for _ in range(2)
    )
    x = random.normal(size=rows) * 10.0 ** random.integers(-4, 14, rows) ** (seed % 2)
    x[::3] = x[::3].round(3)
    x[:12] = 0, -0.0, np.nan, 0.5, 2.675, -0.001, 999.9996, 1e300, 10, 10.005, 1, 0.995
    n = [f"{value:.6g}" for value in x]
    if seed % 2:
        n[-14:] = (
            "",
            ".",
            ".a",
            " 1 ",
            "- 2",
            "+3",
            "1d2",
            "inf",
            "1e999",
            "0x1",
            "1_0",
            "5.",
            "é",
            "-",
        )
    k = random.choice([np.nan, -1, 0, 1, 2, 2.5, 3, 8, 9], rows)
    return pd.DataFrame({"s": s, "t": t, "x": x, "n": n, "k": k})


@pytest.fixture
def both_ways(run, monkeypatch):
    """A program's results by row, and by the forms."""

    def both_ways(program, frame):
        monkeypatch.setattr(DatasetReader, "is_small", True)
        monkeypatch.setattr(column_values, "_LONG_TEXTS", np.inf)
        by_row = run(program, d=frame)
        monkeypatch.setattr(DatasetReader, "is_small", False)
        monkeypatch.setattr(column_values, "_LONG_TEXTS", 1)
        monkeypatch.setattr(Texts, "repeats_much", False)
        by_forms = run(program, d=frame)
        pd.testing.assert_frame_equal(
            by_forms.datasets["out"], by_row.datasets["out"], rtol=0, atol=0
        )
        return by_row, by_forms

    return both_ways


@pytest.mark.parametrize("expressions", [OF_TEXT, OF_NUMBERS], ids=["text", "numbers"])
@pytest.mark.parametrize(("seed", "letters"), [(0, "aabAB1  ,-\t"), (1, "aabB1  .éÖ"), (3, " ")])
def test_forms_equal_definitions(both_ways, expressions, seed, letters):
    statements = [
        f"a{n} = {expression}; b{n} = cat('[', {expression}, ']'); c{n} = {expression};"
        for n, expression in enumerate(expressions.split(";"))
    ]
    lengths = f"length c0-c{len(statements) - 1} $3;"
    program = f"{FORMATS} data out; set d(firstobs=2); {lengths} {' '.join(statements)}"
    both_ways(program, sample(seed, letters))


@pytest.mark.parametrize(
    "test", ["s like 'a%'", "s like '%b_1%'", "s like '_^%%' escape '^'", "s contains 'b '"]
)
def test_where_with_forms(both_ways, test):
    by_row, _ = both_ways(f"data out; set d; where {test};", sample(2, "aab1 %\né"))
    assert len(by_row.datasets["out"])


def test_invalid_arguments_are_reported_alike(both_ways):
    program = "data out; set d; a = substr(s, k, 2); b = input(n, 8.); substr(t, 1, 1) = 'z';"
    by_row, by_forms = both_ways(program, sample(1, "ab é"))
    notes = [result.log.partition("real time")[0] for result in (by_row, by_forms)]
    assert "SUBSTR" in notes[0] and notes[0] == notes[1]


def test_a_long_column_takes_the_forms(run, monkeypatch):
    seen = []
    monkeypatch.setattr(calls, "FORMS", {"SCAN": lambda *arguments: seen.append(arguments)})
    frame = pd.DataFrame({"s": [f"a {n}" for n in range(20_000)]})
    out = run("data out; set d; w = scan(s, 2);", d=frame).datasets["out"]
    assert seen and "SCAN" in forms.FORMS and out["w"].tolist() == list(map(str, range(20_000)))


@pytest.mark.parametrize("format", ["", "6.1", "comma9.", "e10."])
def test_many_levels_are_ordered_and_written_as_few_are(run, monkeypatch, format):
    program, listings = f"proc freq data=d; tables x s / missing; format x {format};", []
    for many in (1, np.inf):
        monkeypatch.setattr(levels, "_MANY_LEVELS", many)
        listings.append(run(program, d=sample(1, "aB éÖ")).listing)
    assert listings[0] == listings[1]


def test_levels_of_ranges_hold_their_least_values(run):
    x = np.random.default_rng(4).normal(0, 8, 2000)
    program = f"{FORMATS} proc freq data=d; tables x / out=out; format x band.;"
    out = run(program, d=pd.DataFrame({"x": x.round(1)})).datasets["out"]
    bands = pd.cut(x.round(1), [-np.inf, -0.05, 0.05, 1.05, 10.05, np.inf])
    expected = pd.Series(x.round(1)).groupby(bands, observed=True).agg(["min", "size"])
    np.testing.assert_array_equal(out[["x", "COUNT"]], expected)
