"""A loop's statements are read once. That must not show."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import procreg

D = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)), columns=["x1", "x2", "x3", "y"])
STEPS = [
    "proc reg data=d outest=e; model y = x1-x3; run; proc append base=all data=e; run;",
    "proc reg data=d(obs=1&i); model y = x&i; run;",
    "proc reg data=d; model y = x1 x2 / selction=forward; test x1; run;",
    "proc reg data=d; model y = absent; model y = x1; run;",
    "proc means data=d maxdec=&i; var x:; where x1 > 0; run;",
    "data d; set d; y = y + &i; run;",
    "proc print data=d(obs=2 bufsize=4); run;",
    "options nonotes;",
    "options notes;",
]


def looped(body, before="", after=""):
    program = f"%macro m; {before} %do i = 1 %to 3; {body} %end; {after} %mend; %m"
    return procreg.run(f"options nodate; {program}", {"d": D}, check=False)


def written_out(body, before="", after=""):
    passes = " ".join(body.replace("&i", str(i)) for i in (1, 2, 3))
    return procreg.run(f"options nodate; {before} {passes} {after}", {"d": D}, check=False)


def messages(result):
    return [line for line in result.log.splitlines() if line.startswith(("NOTE", "WARN", "ERROR"))]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(STEPS), min_size=1, max_size=4))
def test_a_loop_does_what_its_passes_do_when_written_out(steps):
    loop, plain = looped(" ".join(steps)), written_out(" ".join(steps))
    assert loop.listing == plain.listing
    assert messages(loop) == messages(plain)


def test_each_model_of_a_loop_in_one_step_has_its_own_restriction():
    loop = looped("model y = x1 x2; restrict x1 = 2;", "proc reg data=d outest=e;", "run;")
    assert loop.datasets["e"]["x1"].tolist() == pytest.approx([2, 2, 2])


def test_a_date_is_read_under_each_pass_s_year_cutoff():
    body = """options yearcutoff=%eval(1700 + 100 * &i);
        proc means data=t noprint; where day = '01jan50'd; var year; output out=e max=year; run;
        proc append base=all data=e; run;"""
    years = "data t; do year = 1850, 1950, 2050; day = mdy(1, 1, year); output; end; run;"
    assert looped(body, years).datasets["all"]["year"].tolist() == [1850, 1950, 2050]


def test_rows_that_a_loop_appends_keep_their_text_and_special_missing_values():
    body = """data e; length tag $4; do k = 1 to 30 * &i; tag = "é&i"; gap = .B; output; end; run;
        proc append base=all data=e; run;"""
    shown = "data all; set all; code = put(gap, 1.); run;"
    rows = looped(body, after=shown).datasets["all"]
    assert rows["k"].tolist() == [k for size in (30, 60, 90) for k in range(1, size + 1)]
    assert rows["tag"].tolist() == ["é1"] * 30 + ["é2"] * 60 + ["é3"] * 90
    assert set(rows["code"]) == {"B"}
