"""Steps long enough to cross the edges of batches, checked against numpy and pandas."""

import numpy as np
import pandas as pd

import procreg
from procreg.datastep import by_column

SIZE = 100_000
X = np.where(np.arange(SIZE) % 7 == 0, np.nan, np.arange(SIZE) - 50_000.0)
D = pd.DataFrame({"x": X, "k": np.arange(SIZE) // 3, "s": ["a", "bb"] * (SIZE // 2)})


def test_by_column(run):
    result = run("data out; set d;\ny = 1 / x + 1;", d=D)
    with np.errstate(divide="ignore"):
        np.testing.assert_array_equal(result.datasets["out"].y, np.where(X == 0, np.nan, 1 / X + 1))
    assert "_ERROR_=1 _N_=50001" in result.log
    assert f"{np.isnan(X).sum()} at 2:7" in result.log


def test_by_row(run):
    sets = run(
        """data every; set d; total + x; before = lag(s);
        data some; set d; by k; n + 1; if last.k;""",
        d=D,
    ).datasets
    pd.testing.assert_frame_equal(sets["every"][["x", "s"]], D[["x", "s"]])
    np.testing.assert_array_equal(sets["every"].total, np.nancumsum(X))
    assert sets["every"].before.tolist() == ["", *D.s[:-1]]
    last = D.drop_duplicates("k", keep="last")
    np.testing.assert_array_equal(sets["some"].n, last.index + 1)
    assert sets["some"].s.tolist() == last.s.tolist()


def test_many_rows_from_one(run):
    program = "data out; set d(obs=2); do i = 1 to 200000; output; end;"
    out = run(program, d=D).datasets["out"]
    assert out.groupby("s").i.sum().to_dict() == dict.fromkeys(["a", "bb"], 200_000 * 200_001 / 2)


def test_a_long_file_with_a_few_odd_lines(run, tmp_path):
    lines = [f"{n} s{n % 3}" for n in range(3000)]
    lines[199], lines[2500] = "199\ns1", "oops s1"
    (tmp_path / "a.txt").write_text("\n".join(lines))
    result = run("data out; infile 'a.txt'; input x s $;")
    out = result.datasets["out"]
    np.testing.assert_array_equal(out.x, [np.nan if n == 2500 else n for n in range(3000)])
    assert out.s.tolist() == [f"s{n % 3}" for n in range(3000)]
    assert "Invalid data for x in line 2502 1-4." in result.log


def test_a_loop_with_output_runs_on_parts_of_columns(run, monkeypatch):
    monkeypatch.setattr(by_column, "_CELLS_AT_ONCE", 100_000)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12_000, 3)), columns=[*"abc"])
    program = """data out; set d; array x[*] a b c; row = _n_ - 1; keep row name value;
        do j = 1 to dim(x); name = vname(x[j]); value = x[j]; if value > 0 then output; end;"""
    long = frame.rename_axis(index="row", columns="name").stack().reset_index(name="value")
    out = run(program, d=frame).datasets["out"]
    assert out.to_numpy().tolist() == long[long["value"] > 0].to_numpy().tolist()


def test_normals_drawn_ahead_are_those_drawn_in_turn(run):
    program = """data out; call streaminit(9); do i = 1 to 5001;
        x = rand('normal', i, 2); y = rand('normal'); {} output; end;"""
    ahead, in_turn = (run(program.format(more)) for more in ("", "if 0 then y = rand('uniform');"))
    assert ahead.datasets["out"].equals(in_turn.datasets["out"])


LONG = "data a; do id = 1 to 2000; first = id = 1; output; end; run;"


def test_a_long_step_stops_at_the_first_row_that_fails_with_the_notes_before_it():
    step = """data o; set a; array v{3}; at = 1 + 2 * (id = 2) + 8 * (id = 2000);
        do i = 1 to 2; l = log(-first + 0.5); y = v{at + i - 1}; output; end; run;"""
    log = " ".join(procreg.run(LONG + step, check=False).log.split())
    assert "Invalid argument to function LOG" in log
    assert "It is 4" in log


def test_a_long_step_keeps_the_edges_of_the_calendar_and_the_sign_of_zero():
    step = """data o; set a; zero = 0 * id; angle = atan2(max(-zero, 0), -1);
        end = intnx('month', '01jan1582'd + zero, -first, 'e'); run;"""
    rows = procreg.run(LONG + step).datasets["o"]
    assert rows["end"].isna().tolist() == [True] + [False] * 1999
    assert (rows["angle"] < 0).all()  # of equal values MAX keeps the first
