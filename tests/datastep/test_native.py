"""A step that numba compiles gives the bits and the log of one that Python runs."""

import math
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import procreg
from procreg.data.functions.table import all_functions
from procreg.data.missing import special
from procreg.datastep import execution
from procreg.datastep.native import choice, machine, repeats, rows
from procreg.datastep.native.functions import compilable_form
from procreg.datastep.native.kernel import StepKernel
from procreg.datastep.reading import DatasetReader

EDGES = [0, -0.0, 1, -1, 2, 0.5, -2.5, 0.1, 0.3, 1 - 1e-13, 1e15, 1e200, -1e308, 5e-324, math.nan]
EDGES += [special("A"), special("_"), *np.random.default_rng(1).normal(0, 3, 6)]
D = pd.DataFrame([(x, y) for x in EDGES for y in EDGES], columns=["x", "y"]).assign(
    g=lambda d: d.index // 4.0, s=lambda d: np.resize(["a", "", "bc"], len(d))
)


def outcome(result):
    """The sign of a NaN means nothing."""
    return (
        result.status,
        re.sub(r"(real|cpu) time .*", "", result.log),
        {
            (name, label): column.tolist()
            if column.dtype != float
            else np.where(column.isna(), column.abs(), column).view(np.int64).tolist()
            for name, frame in result.datasets.items()
            for label, column in frame.items()
        },
    )


@pytest.fixture
def both_ways(run, monkeypatch):
    """Runs a program in Python and compiled, in batches and buffers of a few rows."""
    monkeypatch.setattr(DatasetReader, "is_small", True)
    monkeypatch.setattr(execution, "_may_be_long", lambda program: True)
    monkeypatch.setattr(rows, "_BATCH_ROWS", 50)
    monkeypatch.setattr(rows, "_BUFFER_CELLS", 400)
    monkeypatch.setattr(rows, "_BLOCK_CELLS", 400)
    run_kernel, kernels = StepKernel.run, []
    monkeypatch.setattr(StepKernel, "run", lambda *a: kernels.append(a) or run_kernel(*a))

    def both_ways(program, status=0, compiles=True):
        outcomes = []
        for saving in (0.0, math.inf):
            kernels.clear()
            monkeypatch.setattr(choice, "seconds_saved", lambda program, saving=saving: saving)
            outcomes.append(outcome(run(program, check=False, d=D)))
            assert bool(kernels) == (saving > 0 and compiles)
        assert outcomes[0][0] == status, outcomes[0][1]
        assert outcomes[0][1] == outcomes[1][1], program
        for name, column in outcomes[0][2].items():
            assert outcomes[1][2][name] == column, f"{name} in {program}"
        assert outcomes[0] == outcomes[1], program

    return both_ways


def test_every_compiled_function(both_ways):
    calls = []
    for name, function in all_functions().items():
        count = min(function.most or 2, 3)
        if compilable_form(function, count):
            calls.append(f"{name}({', '.join(['x', 'y', 'g'][:count])})")
    calls += ["x ** y", "x ** 2", "x / y", "-x", "x >< y", "x <> y", "x < y", "x = y", "round(x)"]
    both_ways("data out; set d;" + "".join(f"r{n} = {call};\n" for n, call in enumerate(calls)))


DRAWS = """rand('uniform'), rand('normal'), rand('unif', x, y), rand('normal', g, y),
    rand('bern', x), rand('integer', x, y), rand('table', .2, x), rand('expo'), rand('cauchy'),
    rand('lognormal', 1, y), rand('weibull', g, y), rand('triangle', x), rand('gamma', y),
    ranuni(1e10), ranuni(g + 5), rannor(1), ranexp(1), rancau(1), rantbl(1, x, .1), rantri(1, y)"""


def test_random_streams(both_ways):
    draws = re.findall(r"\w+\(.*?\)", DRAWS)
    statements = "".join(f"r{n} = {draw};\n" for n, draw in enumerate(draws))
    both_ways(f"data out; set d; if _n_ = 1 then call streaminit(7); {statements}")


@pytest.mark.parametrize(
    "program",
    [
        """data out last(keep=g s t); set d end=done; by g; length note $3; retain note 'n';
        if first.g then t = 0; t + y; a = lag(x); b = lag3(y); c = dif(x); e = dif0(y);
        if s = 'a' or s in ('bc') then n + 1; output out; if last.g then output last;
        if done then do; put n= t=; call symputx('n', n); end; run; %put &n;""",
        """data e; set d(keep=g y rename=(y=z)); by g; if first.g and g < 50; run;
        data out; merge d e(in=matched); by g; z = z + 1; if _n_ > 300 then stop;""",
        """data out; if _n_ = 1 then set d(keep=y firstobs=3); set d(keep=x); z = x / y;""",
        """data out; array t[0:2, 2] _temporary_ (1:6); call streaminit(1);
        do i = 1 to 600; again: u = ranbin(3, 4, .5) + ranuni(3) + rand('logistic') + rand('unif');
        if u < 2 then goto again; t[mod(i, 3), 1.5] + probnorm(u); v = t[1, 1]; output; end;""",
        """data out; set d; array v[50]; do i = 1 to 50; v[i] = x + i; end;
        a = mean(of v[*]); b = max(of v[*]); c = g in (1, 2, 3, 5, 8); keep a b c;""",
    ],
    ids=["by", "merge", "two sets", "simulation", "many arguments"],
)
def test_whole_steps(both_ways, program):
    both_ways(program)


def test_an_error_is_the_same(both_ways):
    both_ways("data out; set d; array v[2]; z = log(x); v[g / 30 + 1] = 1;", status=1)


def test_changed_text_is_left_to_python(both_ways):
    both_ways("data out; set d; t + x; if t > 1 then s = 'z';", compiles=False)


# For each kind of phrase: its simplest forms, then those that hold other phrases.
PHRASES = {
    "n": (
        "x @ y @ z @ g @ 0 @ 2 @ . @ .a @ _n_ @ v[1 + (x > 0)] @ first.g @ _error_ @ (s = 'a')",
        "({n} + {n}) @ ({n} * {n}) @ ({n} / {n}) @ ({n} ** 2) @ (-{n}) @ sqrt({n}) @ ({n} < {n}) "
        "@ ({n} >= {n}) @ ({n} ne {n}) @ ({n} and {n}) @ ({n} or {n}) @ (not {n}) @ sum({n}, {n}) "
        "@ ({n} in (1, ., 2:3)) @ lag({n}) @ dif2({n}) @ ranuni(1) @ gamma({n}) @ median({n}, 1)",
    ),
    "s": (
        "z = {n}; @ x = {n}; @ t + {n}; @ v[1 + (y = 2)] = {n}; @ if {n}; @ output;",
        "do; {s} {s} end; @ if {n} then do; {s} end; else {s} @ do i = 1 to 2; {s} end; "
        "@ do i = 1, 3; if {n} then continue; {s} if {n} then leave; end; "
        "@ select ({n}); when (1) {s} otherwise; end;",
    ),
}


def phrase(kind, random, depth):
    form = random.choice(PHRASES[kind][depth > 0 and random.random() < 0.6].split(" @ "))

    def part(match):
        return phrase(match[1], random, 2 if kind == "s" != match[1] else depth - 1)

    return re.sub(r"\{(\w)\}", part, form.replace("do i", f"do i{depth}"))


@settings(
    max_examples=int(os.environ.get("PROCREG_EXAMPLES", 8)),
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # each attempt at shrinking would be compiled
)
@given(st.randoms(use_true_random=True))
def test_random_steps(both_ways, random):
    statements = "\n".join(phrase("s", random, 2) for _ in range(4))
    both_ways(f"data out; set d; by g; array v(2) x z;\n{statements}")


def test_only_a_long_step_is_compiled(monkeypatch):
    compiled = []
    monkeypatch.setattr(choice, "_compiled", {})
    monkeypatch.setattr(StepKernel, "run", lambda kernel, function: compiled.append(function))
    step = "data out; n = {}; do i = 1 to n; {} t + i; end;"
    procreg.run(step.format("1e3", ""))
    procreg.run(step.format("1e9", "if i > 5 then leave;"))
    assert not compiled
    procreg.run(step.format("1e9", ""))
    assert compiled


@pytest.fixture
def kernels_run(monkeypatch):
    """Compiling costs as much as four and a half runs of any step."""
    kernels = []
    monkeypatch.setattr(choice, "_compiled", {})
    monkeypatch.setattr(repeats, "_forgone", defaultdict(dict))
    monkeypatch.setattr(choice, "seconds_saved", lambda program: 1.0)
    monkeypatch.setattr(choice, "_compiling_time", lambda size, calls: 4.5)
    monkeypatch.setattr(machine, "compile_kernel", lambda kernel: object())
    monkeypatch.setattr(StepKernel, "run", lambda kernel, function: kernels.append(function))
    return kernels


def test_a_step_of_earlier_programs_is_compiled(kernels_run):
    counts = []
    for n in range(7):
        procreg.run(f"data out; do i = 1 to 3; t + {n}; end;")
        counts.append(len(kernels_run))
    assert counts == [0, 0, 0, 0, 1, 2, 3]
    assert len(set(kernels_run)) == 1


@pytest.mark.parametrize(
    ("body", "compiled_runs"),
    [
        ("%step; " * 8, 0),
        ("%do r = 1 %to 5; %step; %end;", 0),
        ("%do r = 1 %to 6; %step; %end;", 5),
        ("%do r = 60 %to 1 %by -10; %step; %end;", 5),
        ("%do r = 1 %to 4; %do s = 1 %to 2; %step; %end; %end;", 6),
        ("%do r = 1 %to 50; %if &r = 1 or &r = 9 %then %step; %end;", 0),
        ("%do r = 1 %to 50; %step; %if &r = 3 %then %return; %end;", 0),
        ("%do r = 1 %to 50; %step; %if &r = 3 %then %let R = 50; %end;", 0),
        ("%let r = 0; %do %while (&r < 80); %step; %let r = %eval(&r + 1); %end;", 10),
    ],
)
def test_repeats_in_one_program_count_if_they_lie_ahead(kernels_run, body, compiled_runs):
    step = "%macro step; data out; do i = 1 to 3; t + i; end; run; %mend;"
    procreg.run(f"{step} %macro all; {body} %mend; %all;")
    assert len(kernels_run) == compiled_runs


def test_a_step_that_numba_fails_on_runs_in_python(monkeypatch):
    monkeypatch.setattr(choice, "seconds_saved", lambda program: math.inf)
    program = "data out; do i = 1 to 3; if i = 9 then do while (1); end; t + i; end;"
    assert procreg.run(program).datasets["out"]["t"].item() == 6


def test_a_small_simulation_does_not_import_numba():
    program = "data a; do i = 1 to 100000; x = rand('normal'); output; end; data b; set a; t + x;"
    code = f"import sys, procreg; procreg.run({program!r}); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
def test_a_compiled_loop_can_be_interrupted(monkeypatch):
    run_kernel = StepKernel.run

    def run_with_timer(*arguments):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        run_kernel(*arguments)

    monkeypatch.setattr(StepKernel, "run", run_with_timer)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            procreg.run("data out; do i = 1 to 1e10; t + i; end;")
    finally:
        signal.signal(signal.SIGVTALRM, before)
