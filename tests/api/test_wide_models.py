"""Models of many variables are read by short cuts, which must change nothing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import procreg
from procreg.syntax.source import Fragment
from procreg.syntax.variables import parse_variables

seeded = settings(max_examples=15, deadline=None, derandomize=True)
NAMES = [f"x{number}" for number in range(1, 41)]
WIDE = [*(f"x{number}" for number in range(1, 251)), "y"]
TYPES = ["float64", "float32", "int64", "int16", "uint8", "Int64", "Float64"]


def counts(seed=0):
    values = np.random.default_rng(seed).integers(0, 100, (60, 41))
    return pd.DataFrame(values, columns=[*NAMES, "y"])


def least_squares(frame, names):
    x = np.column_stack([np.ones(len(frame)), frame[names].to_numpy(float)])
    return np.linalg.lstsq(x, frame["y"].to_numpy(float))[0]


@seeded
@given(
    st.integers(0, 99),
    st.lists(st.sampled_from(TYPES), min_size=1, max_size=3),
    st.permutations(NAMES),
    st.sampled_from([" ", "\n", " \t "]),
    st.sampled_from(["reg", "glm"]),
)
def test_any_order_of_names_and_mix_of_types_gives_least_squares(seed, types, names, gap, call):
    frame = counts(seed).astype({name: types[at % len(types)] for at, name in enumerate(NAMES)})
    frame["note"] = "unused"
    before = frame.copy()
    fit = getattr(procreg, call)(frame, "y = " + gap.join(names).upper())
    assert fit.params.index.tolist() == ["Intercept", *names]
    assert_allclose(fit.params, least_squares(frame, names), atol=1e-9)
    assert_allclose(fit.predict(frame), fit.params.iloc[0] + frame[names] @ fit.params[names])
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("procedure", ["reg", "glm", "glmselect"])
def test_an_unknown_name_in_a_long_model_is_reported_on_its_own_line(procedure):
    names = "\n".join([*NAMES[:35], "absent", *NAMES[35:]])
    with pytest.raises(procreg.ProgramError, match=r"(?is)absent.*\b37\b|\b37\b.*absent"):
        procreg.run(f"proc {procedure} data=d; model y =\n{names};", {"d": counts()})


def test_a_long_model_takes_name_literals_and_a_repeated_name():
    frame = counts().rename(columns={"x2": "two's x"})
    written = " ".join(NAMES).replace("x2 ", "'two''s x'n ")
    expected = least_squares(counts(), NAMES)
    assert_allclose(procreg.reg(frame, f"y = {written}").params, expected, atol=1e-9)
    fit = procreg.glmselect(counts(), f"y = {' '.join(NAMES)} x1", selection="none")
    assert_allclose(fit.params, expected, atol=1e-9)


def test_big_endian_columns_are_read_as_any_others():
    fit = procreg.reg(counts().astype(">f8"), "y = x1-x35")
    assert_allclose(fit.params, least_squares(counts(), NAMES[:35]), atol=1e-9)


def test_a_later_change_to_the_frame_does_not_reach_the_fit():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 251)), columns=WIDE)
    before, fit = frame.copy(), procreg.glmselect(frame, "y = x1-x250", maxstep=2)
    frame.iloc[:, :] = 0.0
    assert_allclose(fit.params, least_squares(before, fit.selected))


def test_a_wrapped_array_that_is_refilled_gives_no_wrong_estimates():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 251))
    frame = pd.DataFrame(values, columns=WIDE, copy=False)
    before, fit = frame.copy(), procreg.glmselect(frame, "y = x1-x250", maxstep=2)
    values[:] = rng.normal(size=values.shape)
    if pd.__version__.startswith("2."):  # where the call takes a copy
        assert_allclose(fit.params, least_squares(before, fit.selected))
    else:
        with pytest.raises(ValueError, match="changed since the call"):
            fit.params.sum()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("x8-x11", "x8 x9 x10 x11"),
        ("x08-x11", "x08 x09 x10 x11"),
        ("x010-x008", "x010 x009 x008"),
        ("x09-x100", " ".join(["x09", *(f"x{n}" for n in range(10, 101))])),
    ],
)
def test_a_numbered_range_keeps_its_zeros(text, names):
    assert [name.text for name in parse_variables(Fragment.of(text))] == names.split()
