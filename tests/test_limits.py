"""Input at each limit works, and input just past it is refused, in a process with little room."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from procreg import limits
from procreg.datastep.environment import deep_recursion

pytest.importorskip("resource")

# The caps end the process, so a case that outgrows them has no result.
RUNNER = """
import json, resource, sys
import procreg
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
for name, program in json.load(sys.stdin).items():
    result = procreg.run(program, check=False)
    print(json.dumps([name, result.status, " ".join(result.log.split())]))
"""
DATA = """data d; array x[24]; do n = 1 to 40; do i = 1 to 24; x[i] = ranuni(1); end;
y = ranuni(1); output; end; run;"""


def step(statements):
    return f"data _null_; x = 1; {statements} put 'got ' x; run;"


def nested(opening, core, closing, count):
    return opening * count + core + closing * count


def recursive(count, body="%m(%eval(&n - 1))"):
    return f"%macro m(n); %if &n > 1 %then {body}; %else %put got 1; %mend; %m({count})"


def references(count):
    chain = " ".join(f"call symputx('v{n}', '&v{n + 1}');" for n in range(1, count))
    return f"data _null_; {chain} call symputx('v{count}', 1); run; %put got &v1;"


def bars(count):
    return "|".join(f"x{n}" for n in range(1, count + 1))


# For each limit: its value, a program of a given size that logs "got 1", and words of the refusal.
LIMITS = {
    "calls": (
        limits.EXPRESSION_DEPTH,
        lambda n: step(f"x = {nested('abs(', 'x', ')', n)};"),
        "may nest at most 200",
    ),
    "operators": (
        limits.EXPRESSION_DEPTH,
        lambda n: step(f"x = {nested('x and (', 'x', ')', n)};"),
        "may nest at most 200",
    ),
    "expressions in blocks": (
        limits.BLOCK_DEPTH,
        lambda n: step(
            nested("do i = 1 to 1;", f"x = {nested('max(0, ', 'x', ')', 200)};", "end;", n)
        ),
        "Blocks may nest at most 100",
    ),
    "where": (
        limits.EXPRESSION_DEPTH,
        lambda n: (
            f"{DATA} proc means data=d; where {nested('abs(', 'y', ')', n)}; run; %put got 1;"
        ),
        "may nest at most 200",
    ),
    "if": (
        limits.BLOCK_DEPTH,
        lambda n: step(nested("if x then do;", "x = 1;", "end;", n)),
        "Blocks may nest at most 100",
    ),
    "select": (
        limits.BLOCK_DEPTH,
        lambda n: step(nested("select (x); when (1) ", "x = 1;", "end;", n)),
        "Blocks may nest at most 100",
    ),
    "link": (
        limits.BLOCK_DEPTH,
        lambda n: f"data _null_; link a; put 'got 1'; stop; a: k + 1; if k < {n} then link a; run;",
        "LINK may nest at most 100",
    ),
    "macro calls": (limits.MACRO_DEPTH, recursive, "more than 100 deep"),
    "macro references": (limits.MACRO_DEPTH + 1, references, "more than 100 deep"),
    "macro functions": (
        limits.BLOCK_DEPTH,
        lambda n: f"%put got {nested('%upcase(', '1', ')', n - 1)};",
        "more than 100 deep",
    ),
    "macro blocks": (
        limits.BLOCK_DEPTH,
        lambda n: nested("%do;", "%put got 1;", "%end;", n - 1),
        "more than 100 deep",
    ),
    "macro expression": (
        limits.EXPRESSION_DEPTH,
        lambda n: f"%put got %eval({nested('(', '1', ')', n)});",
        "over 200 deep",
    ),
    "macro value": (
        limits.MACRO_VALUE,
        lambda n: f"%let a={'x' * n}; %put got 1;",
        "at most 65,534 characters",
    ),
    "include": (
        limits.INCLUDE_DEPTH,
        lambda n: f"%let n = {n}; %include 'self.sas';",
        "more than 50 deep",
    ),
    "call execute": (
        limits.INCLUDE_DEPTH,
        lambda n: recursive(
            n + 1, "%do; data _null_; call execute('%nrstr(%m(%eval(' || \"&n - 1)))\"); run; %end"
        ),
        "at most 50 deep",
    ),
    "variable list": (
        limits.LIST_LENGTH,
        lambda n: step(f"retain v1-v{n};"),
        "at most 100,000 names",
    ),
    "temporary array": (
        limits.ARRAY_LENGTH,
        lambda n: step(f"array v[{n}] _temporary_; v[{n}] = 1; x = v[{n}];"),
        "at most 1,000,000 elements",
    ),
    "text": (limits.TEXT_LENGTH, lambda n: step(f"length s ${n};"), "32767"),
}
DEEP = 5000
# Programs far past a limit, or past one that costs too much to meet exactly.
REFUSED = {
    "deep calls": (step(f"x = {nested('abs(', 'x', ')', DEEP)};"), "may nest at most"),
    "deep signs": (step(f"x = {'- ' * DEEP} x;"), "may nest at most"),
    "deep blocks": (step(nested("do;", "", "end;", DEEP)), "may nest at most"),
    "deep then": (step("if x then " * 2000 + "x = 1;"), "may nest at most"),
    "deep labels": (step("a: " * 2000 + "x = 1;"), "may nest at most"),
    "deep formats": (step(f"put (x) {nested('(', '1.', ')', DEEP)};"), "Syntax error"),
    "deep options": (
        f"{DATA} proc reg plots={nested('(', 'none', ')', DEEP)}; run;",
        "Syntax error",
    ),
    "deep data set options": (
        f"{DATA} data e; set d(keep={nested('(', 'y', ')', DEEP)});",
        "Syntax error",
    ),
    "deep where=": (f"{DATA} proc print data=d(where={nested('(not ', 'y', ')', DEEP)});", "nest"),
    "deep macro functions": (f"%put {nested('%str(', '1', ')', DEEP)};", "deep"),
    "deep macro signs": (f"%put %eval({'- ' * DEEP} 1);", "deep"),
    "deep tables": (f"{DATA} proc freq; tables {nested('(', 'n', ')', DEEP)}*;", "Syntax error"),
    "deep types": (
        f"{DATA} proc means; class n; types {nested('(', 'n', ')', DEEP)}*;",
        "Syntax error",
    ),
    "endless macro loop": ("%macro m; %do %while(1); %end; %mend; %m", "1,000,000 steps"),
    "doubling value": ("%let a = x;" + "%let a = &a&a;" * 40, "at most 65,534 characters"),
    "macro text": (
        f"%let a = {'x' * 60_000}; %macro m; %do i = 1 %to 900; %let b = &a; %end; %mend; %m",
        "50,000,000 characters",
    ),
    "chained comparisons": (step(f"x = {nested('(0 <= ', 'x', ' <= 1)', 40)};"), "at most 6 deep"),
    "nested in": (step(f"x = {nested('(', 'x', ' in (0:1))', 40)};"), "at most 6 deep"),
    "nested between": (
        f"{DATA} proc print; where {nested('(', 'y', ' between 0 and 1)', 40)};",
        "at most 6 deep",
    ),
    "vast list": (step("keep v1-v99999999999;"), "at most 100,000 names"),
    "array of variables": (step("array v[100001];"), "at most 100,000 variables"),
    "vast array": (step("array v[99999, 99999] _temporary_;"), "at most 1,000,000 elements"),
    "vast text array": (
        step("array v[1000000] $32767 _temporary_; x = v[2000000];"),
        "out of range",
    ),
    "number list": (f"{DATA} proc reg ridge=0 to 1 by 1e-12 outest=e; model y = x1;", "100,000"),
    "subsets": (
        f"{DATA} proc reg; model y = x1-x20 / selection=cp best=1000001;",
        "more than 1,000,000 subsets",
    ),
    "effects": (f"{DATA} proc glm; model y = {bars(24)};", "100,000 effects"),
    "parameters": (f"{DATA} proc glm; model y = {bars(14)};", "10,000 parameters"),
}
ACCEPTED = {
    "parentheses alone": step(f"x = {nested('(', 'x', ')', DEEP)};"),
    "initial values": step(f"array v[1] {nested('(', '1', ')', DEEP)};"),
    "long sum": step(f"x = x {'+ 0' * 5000};"),
    "long else if": step("if x = 0 then y = 0; else " * 1000 + "y = 1;"),
    "long macro loop": "%macro m; %do i = 1 %to 50000; %end; %put got 1; %mend; %m",
    "macro text": f"%let a = {'x' * 60_000};"
    "%macro m; %do i = 1 %to 800; %let b = &a; %end; %put got 1; %mend; %m",
    "subsets": f"{DATA} proc reg outest=e noprint; model y = x1-x15 / selection=cp best=1000000;"
    "run; %put got 1;",
    "effects": f"{DATA} proc glm noprint; model y = {bars(24)}@2; run; %put got 1;",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "self.sas").write_text(
        "%let n = %eval(&n - 1); %if &n %then %do; %include 'self.sas'; %end; %else %put got 1;"
    )
    programs = {f"refused {name}": program for name, (program, _) in REFUSED.items()}
    programs |= {f"accepted {name}": program for name, program in ACCEPTED.items()}
    for name, (limit, make, _) in LIMITS.items():
        programs |= {f"at {name}": make(limit), f"past {name}": make(limit + 1)}
    done = subprocess.run(
        [sys.executable, "-c", RUNNER],
        input=json.dumps(programs),
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return {name: (status, log) for name, status, log in map(json.loads, done.stdout.splitlines())}


def works(result):
    status, log = result
    return status == 0 and "got 1" in log


def refuses(result, words):
    status, log = result
    return status == 1 and words in log


@pytest.mark.parametrize("name", LIMITS)
def test_each_limit_is_exact(results, name):
    assert works(results[f"at {name}"])
    assert refuses(results[f"past {name}"], LIMITS[name][2])


@pytest.mark.parametrize("name", REFUSED)
def test_refused(results, name):
    assert refuses(results[f"refused {name}"], REFUSED[name][1])


@pytest.mark.parametrize("name", ACCEPTED)
def test_accepted(results, name):
    assert works(results[f"accepted {name}"])


@pytest.mark.parametrize(
    ("limit", "body", "words"),
    [("MACRO_ITERATIONS", "", "1,000 passes"), ("MACRO_CALLS", "%n", "1,000 other calls")],
)
def test_macro_work_is_counted(run, monkeypatch, limit, body, words):
    """With a lower limit, since meeting the real one takes seconds."""
    monkeypatch.setattr(limits, limit, 1000)
    program = "%macro n; %mend; %macro m(n); %do i = 1 %to &n; " + body + " %end; %mend; %m({})"
    assert run(program.format(998)).status == 0
    assert words in " ".join(run(program.format(1001), check=False).log.split())


def test_the_manual_states_the_limits():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        assert not name.isupper() or f"| {value:,} |" in page, name


def test_steps_that_overlap_as_threads_do_leave_the_recursion_limit_as_it_was():
    before, first, second = sys.getrecursionlimit(), deep_recursion(), deep_recursion()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert sys.getrecursionlimit() > before
    second.__exit__(None, None, None)
    assert sys.getrecursionlimit() == before
