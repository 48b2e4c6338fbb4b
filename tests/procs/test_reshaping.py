"""PROC STANDARD, RANK, TRANSPOSE and SURVEYSELECT."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import procreg
from procreg.engine.descriptive import sampling

approx = pytest.approx
NAN = np.nan


@pytest.fixture
def d():
    return pd.DataFrame({"g": [1.0, 1, 1, 2, 2, 2], "s": list("abcbad"), "x": [3, NAN, 8, 1, 1, 7]})


@pytest.fixture
def made(run, d):
    return lambda procedure, rest, frame=d: run(
        f"proc {procedure} data=d out=o {rest}", d=frame
    ).datasets["o"]


def test_standard_by_groups(made, d):
    groups = d.groupby("g").x
    z = (d.x - groups.transform("mean")) / groups.transform("std")
    assert list(made("standard", "m=50 s=10; by g;").x) == approx(list(50 + 10 * z), nan_ok=True)
    assert list(made("standard", "replace; var x;").x) == list(d.x.fillna(4))
    assert list(made("standard", "mean=0 std=1; where g=1;").g) == [0, 0, 0]
    assert d.x[0] == 3


def test_standard_prints_weighted_statistics(run, d):
    table = run("proc standard data=d mean=0 print; freq g;", d=d).tables["Standard"]
    repeated = d.x.repeat(d.g).dropna()
    assert list(table.iloc[0, 1:4]) == approx([repeated.mean(), repeated.std(), 8])


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from([NAN, -1, 0, 2, 2.5])), min_size=1),
    st.sampled_from([("mean", "average"), ("low", "min"), ("high", "max"), ("dense", "dense")]),
    st.booleans(),
)
def test_ranks_agree_with_pandas(rows, ties, down):
    d = pd.DataFrame(rows, columns=["g", "x"], dtype=float).sort_values("g")
    program = f"proc rank data=d out=o ties={ties[0]} {'descending' * down}; by g; var x; ranks r;"
    expected = d.groupby("g").x.rank(ties[1], ascending=not down)
    assert list(procreg.run(program, {"d": d}).datasets["o"].r) == approx(
        list(expected), nan_ok=True
    )


def test_rank_scores(made):
    def scores(option):
        return list(made("rank", f"{option}; var x;").x.dropna())

    assert scores("fraction") == approx([0.6, 1, 0.4, 0.4, 0.8])
    assert scores("percent ties=low") == approx([60, 100, 20, 20, 80])
    assert scores("groups=2") == [1, 1, 0, 0, 1]
    blom = stats.norm.ppf((np.arange(1, 6) - 3 / 8) / 5.25)
    assert scores("normal=blom") == approx([blom[2], blom[4], *[blom[:2].mean()] * 2, blom[3]])
    assert scores("savage")[0] == approx(1 / 5 + 1 / 4 + 1 / 3 - 1)


def test_transpose_by_id_agrees_with_pivot(made, d):
    out = made("transpose", "prefix=v_ name=was; by g; id s; var x;")
    assert list(out) == ["g", "was", "v_a", "v_b", "v_c", "v_d"]
    np.testing.assert_array_equal(out.iloc[:, 2:], d.pivot(index="g", columns="s", values="x"))


def test_transposing_twice_restores_the_numbers(run, d):
    found = run("proc transpose data=d out=t; proc transpose data=t out=u;", d=d).datasets
    assert list(found["t"]) == ["_NAME_", *(f"COL{n}" for n in range(1, 7))]
    np.testing.assert_array_equal(found["u"][["g", "x"]], d[["g", "x"]])


def test_transpose_copy_mixed_types_and_numeric_ids(made, run, d):
    out = made("transpose", "; by g; var x; copy s;")
    assert (list(out.s), list(out._NAME_)) == (list(d.s), ["x", "", ""] * 2)
    assert list(made("transpose", "; var s x;").COL1) == ["a", "3".rjust(12)]
    frame = pd.DataFrame({"k": [-1.5, 2, NAN], "x": [1.0, 2, 3], "t": ["one", "two", ""]})
    assert list(made("transpose", "; id k;", frame)) == ["_NAME_", "N1D5", "_2"]
    assert (
        "two" in run("proc transpose data=d; id k; idlabel t; proc print label;", d=frame).listing
    )
    assert list(made("transpose", "let; id s; var x;").iloc[0, 1:]) == [1, 1, 8, 7]


def test_simple_samples_are_seeded_and_uniform(made):
    frame = pd.DataFrame({"i": np.arange(10.0)})
    first, second = (made("surveyselect", "n=3 seed=7 reps=1500;", frame) for _ in range(2))
    assert first.equals(second)
    assert (first.groupby("Replicate").i.nunique() == 3).all()
    assert stats.chisquare(first.i.value_counts()).pvalue > 0.01


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 5)), min_size=1), st.integers(0, 99))
def test_samples_drawn_at_once_are_those_of_floyds_loop(samples, seed):
    sizes, spare = np.array(samples).T
    uniforms = np.random.default_rng(seed).random(sizes.sum())
    expected, first, stream = set(), 0, iter(uniforms)
    for units, size in zip(sizes + spare, sizes, strict=True):
        for last in range(units - size, units):
            pick = first + int(next(stream) * (last + 1))
            expected.add(first + last if pick in expected else pick)
        first += units
    assert sampling.without_replacement(sizes + spare, sizes, uniforms).tolist() == sorted(expected)


def test_rates_round_up_within_strata(made, d):
    out = made("surveyselect", "samprate=50 seed=1 outall; strata g;")
    assert list(out) == ["g", "Selected", "s", "x", "SelectionProb", "SamplingWeight"]
    assert list(out.s) == list(d.s)
    assert (
        out.groupby("g")[["Selected", "SamplingWeight"]].sum().to_numpy().tolist() == [[2, 3]] * 2
    )


def test_replacement_and_systematic_samples(made):
    assert made("surveyselect", "method=urs n=40 seed=1;").NumberHits.sum() == 40
    assert len(made("surveyselect", "method=urs n=40 seed=1 outhits; id s;")) == 40
    frame = pd.DataFrame({"i": np.arange(20.0)})
    assert list(np.diff(made("surveyselect", "method=sys n=4 seed=3;", frame).i)) == [5, 5, 5]


@pytest.mark.parametrize("procedure", ["standard mean=0", "rank", "transpose"])
@pytest.mark.parametrize("by", ["", "by g;"])
def test_empty_data(made, procedure, by):
    assert len(made(procedure, f"; where x>99; var x; {by}")) == (
        procedure == "transpose" and not by
    )


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("standard data=d mean=0; var s;", "does not match type"),
        ("rank data=d; ranks r;", "needs a VAR statement"),
        ("rank data=d groups=2 normal=vw;", "cannot be used together"),
        ("transpose data=d; id s;", 'The ID value "a" occurs twice'),
        ("surveyselect data=d n=7;", "greater than the number of sampling units"),
        ("surveyselect data=d n=(1 2 3); strata g;", "3 values for 2 strata"),
        ("surveyselect data=d n=1; strata s;", "not sorted"),
        ("surveyselect data=d n=2 reps=1e9;", "at most"),
        ("surveyselect data=d n=1 method=pps;", "METHOD=PPS is not supported"),
    ],
)
def test_bad_input(run, d, program, message):
    result = run(f"proc {program}", check=False, d=d)
    assert message in result.log
    assert "data1" not in result.datasets


def test_a_seed_gives_the_sample_of_a_published_sas_listing(run):
    program = """data d; do i = 1 to 498; output; end;
        proc surveyselect data=d seed=12345 rate=0.2 outall out=o;"""
    result = run(program)
    assert result.datasets["o"].Selected.tolist()[:11] == [0] * 6 + [1] + [0] * 4
    assert result.tables["Summary"].cValue1.tolist()[3:6] == ["100", "0.200803", "4.98"]
    assert "may differ" not in result.log
    assert "may differ" in run(program.replace("outall", "method=urs")).log


def test_strata_seeded_anew_give_a_published_sample_of_sashelp_cars(run):
    options = "seed=312152788 rate=0.1 stratumseed=restore; strata make"
    rows = [5, 5, 14, 14, 18, 6, 8, 7, 12, 14, 14, 15, 7, 13, 9, 14, 17, 7, 4, 5, 1, 7, 9, 2]
    sizes = [7, 19, 20, 9, 8, 27, 15, 13, 23, 8, 17, 1, 12, 8]
    cars = pd.DataFrame([(m, i + 1) for m, size in enumerate(sizes) for i in range(size)])
    result = run(
        f"proc surveyselect data=d out=o {options};", d=cars.set_axis(["make", "i"], axis=1)
    )
    assert result.datasets["o"].i.tolist() == rows
    assert "may differ" not in result.log


@pytest.mark.parametrize(
    ("step", "first"),
    [("rank fraction", 1 / 3), ("standard mean=0.1 std=1", -0.9), ("stdize method=sum", 1 / 6)],
)
def test_a_result_is_not_cut_to_the_length_of_its_source(run, step, first):
    program = f"""data d; length x 3; do x = 1 to 3; output; end; run;
        proc {step} data=d out=e; var x; run; data e; set e; run;"""
    assert run(program).datasets["e"]["x"][0] == pytest.approx(first, rel=1e-14)


def test_stacking_warns_of_a_number_that_a_shorter_one_would_cut(run):
    program = "data a; length x 3; x = 1; data b; x = 0.1; data c; set a b; run;"
    assert "Multiple lengths were specified for the variable x" in run(program).log
