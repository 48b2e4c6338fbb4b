"""Many BY groups at once give what each gives alone."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import procreg
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.groups import GroupBatch
from procreg.engine.selection.step_limits import StepLimits
from procreg.engine.selection.stepwise import Ending, select
from procreg.engine.selection.stepwise_batch import select_batch

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X = ["a", "bb", "c", "dddd"]
KINDS = ["plain"] * 4 + ["twins", "tie", "perfect", "short", "empty", "gaps", "close", "constant"]


def group(kind, random):
    x = random.normal(size=(3 if kind == "short" else 12, 4))
    x[:, 2] = x[:, 0] + x[:, 1] + 0.6 * x[:, 2]  # enters early, and may leave again
    y = x[:, 0] + x[:, 1] + random.normal(size=len(x)) * {"perfect": 0, "close": 1e-2}.get(kind, 1)
    if kind == "twins":
        x[:, 3] = x[:, 0]
    if kind == "constant":
        x[:, 3] = 7
    if kind == "tie":
        x, y = np.vstack([x, x[:, [1, 0, 2, 3]]]), np.tile(y, 2)
    if kind == "gaps":
        x[0, 1] = x[1, 2] = np.nan
    if kind == "empty":
        y[:] = np.nan
    weights = random.integers(1, 4, len(x)).astype(float)
    return pd.DataFrame(x, columns=X).assign(y=y, z=random.normal(size=len(x)), w=weights)


def groups(kinds, seed=0):
    random = np.random.default_rng(seed)
    frames = [group(kind, random).assign(g=float(i)) for i, kind in enumerate(kinds)]
    return pd.concat(frames, ignore_index=True)


def same(batch, alone):
    pd.testing.assert_frame_equal(batch, alone, rtol=1e-8, atol=1e-11)


def stacked(frames):
    parts = [frame.assign(g=g)[["g", *frame.columns]] for g, frame in frames.items()]
    whole = pd.concat(parts, ignore_index=True)
    return whole.fillna({name: "" for name in whole if whole[name].dtype != float})


@settings(max_examples=30)
@given(
    method=st.sampled_from(["forward", "backward", "stepwise"]),
    intercept=st.booleans(),
    seed=st.integers(0, 1000),
    controls=st.fixed_dictionaries(
        {},
        optional={
            "slentry": st.sampled_from([0.05, 0.6, 1.0]),
            "slstay": st.sampled_from([0.01, 0.3]),
            "include": st.integers(0, 4),
            "start": st.integers(0, 4),
            "maxstep": st.integers(0, 3),
        },
    ),
)
def test_a_batch_takes_each_groups_own_steps(method, intercept, seed, controls):
    data = groups(KINDS, seed)
    batch = GroupBatch(Block(data[[*X, "y"]].to_numpy()), data["g"].searchsorted(range(13)))
    paths = select_batch(batch.moments, intercept, 1e-7, StepLimits.of(method, 4, 4, **controls))
    assert paths.regular[:4].all() and not paths.regular[[4, 6, 7, 8]].any()
    for index in np.flatnonzero(paths.regular):
        problem = batch.sample(index).problem(range(4), 4, intercept)
        together, alone = paths.path(index, problem), select(problem, method, **controls)
        assert together.ending is alone.ending
        for ours, theirs in zip(together.steps, alone.steps, strict=True):
            for name in ("number", "entered", "removed", "columns", "df"):
                assert getattr(ours, name) == getattr(theirs, name)
            for name in ("sse", "ss", "f_value", "error_df"):
                assert getattr(ours, name) == pytest.approx(getattr(theirs, name), nan_ok=True)


def test_a_batch_leaves_ties_alone_and_stops_a_cycle():
    data = groups(["tie", *["plain"] * 9])
    batch = GroupBatch(Block(data[[*X, "y"]].to_numpy()), data["g"].searchsorted(range(11)))
    forward, stepwise = (
        select_batch(batch.moments, True, 1e-7, StepLimits.of(method, 4, 4, slentry=1.0))
        for method in ("forward", "stepwise")
    )
    assert forward.regular.tolist() == [False] + [True] * 9
    assert Ending.JUST_REMOVED in stepwise.endings


MODELS = [
    "model y = a--dddd / clb stb vif ss1 pcorr2",
    "model y z = a--dddd / selection=forward cp aic outseb",
    "model y = a--dddd / selection=backward noint stb tol scorr1(seqtests) pcorr1; weight w",
    "model y = a--dddd / selection=stepwise slentry=0.4 include=1; label c='Third'; freq w",
    "model z = a bb / selection=backward; second: model y = c dddd / selection=forward; test c",
    "model z = a--dddd / selection=stepwise noint details=summary",
]
TABLES = ["ParameterEstimates", "FitStatistics", "ANOVA", "SelectionSummary", "SelParmEst"]


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=2, phases=[Phase.generate])
@given(kinds=st.permutations(KINDS[1:]), seed=st.integers(0, 1000))
def test_reg_in_a_batch_equals_one_group_at_a_time(model, kinds, seed):
    count = 3 if "selection" not in model else 4 if "summary" in model else 5
    data, names = groups(kinds, seed), TABLES[:count]
    captures = "ods output " + " ".join(f"{name}={name}" for name in names)
    step = f"proc reg data=d outest=outest tableout; {model};"
    batch = procreg.run(f"{captures}; {step} by g; run;", {"d": data}, check=False)
    alone = {g: procreg.run(step, {"d": rows}, check=False) for g, rows in data.groupby("g")}
    for name in ["outest", *names]:
        frames = {g: r.datasets if name == "outest" else r.tables for g, r in alone.items()}
        same(batch.datasets[name], stacked({g: f[name] for g, f in frames.items() if name in f}))
    for name in names:
        same(batch.tables[name], batch.datasets[name])


@pytest.mark.parametrize("model", MODELS[1:5])
def test_output_that_waits_is_that_of_its_own_step(run, model):
    """ODS TRACE has every table made at once, a group at a time."""
    program = f"""
        proc format; value name 0='first' 1='second';
        title 'Group #byval1'; proc print data=d(obs=1); var a; run;
        ods exclude ConditionBounds; ods output SelectionSummary=s SelParmEst=p;
        proc reg data=d; by g; format g name.; {model}; run;
        proc format; value name 0='changed'; title 'Later'; options nocenter;
        proc contents data=s; ods select Variables; run;"""
    data = groups(["plain", "twins", "empty", "plain", "plain"])
    waited, at_once = (run(start + program, d=data, check=False) for start in ("", "ods trace on;"))
    same(waited.tables["ParameterEstimates"], at_once.tables["ParameterEstimates"])
    assert "g=first" in waited.listing and waited.listing == at_once.listing
    assert list(waited.tables) == list(at_once.tables)
    for name, frame in pickle.loads(pickle.dumps(waited)).tables.items():
        same(frame, at_once.tables[name])
    same(waited.datasets["p"], at_once.datasets["p"])


@pytest.mark.parametrize(
    "step",
    [
        "reg data=d; model y = a bb / selection=forward r lackfit",
        "glm data=d; class w; model y = w a / solution; lsmeans w / pdiff; means w / tukey",
        "glmselect data=d; model y = a--dddd / details=all",
        "logistic data=d; model w = a",
        "genmod data=d; model w = a / dist=poisson type3",
        "mixed data=d; class w; model y = a / s; random w",
        "robustreg data=d; model y = a",
        "nlin data=d; parms k=1; model y = k*a",
        "autoreg data=d; model y = a / nlag=1",
        "loess data=d; model y = a / smooth=0.8 1",
        "ttest data=d; var y a",
        "freq data=d; tables w bb",
        "means data=d printalltypes; class w; var y a",
        "corr data=d fisher; var y a",
        "univariate data=d normal; var y a",
    ],
)
def test_tables_that_are_not_shown_are_kept_all_the_same(run, step):
    data, program = groups(["plain", "gaps", "plain"]), f"proc {step}; by g; run;"
    hidden, shown = (run(start + program, d=data) for start in ("ods select none;", ""))
    assert not hidden.listing and list(hidden.tables) == list(shown.tables)
    assert shown.listing == run("ods trace on;" + program, d=data).listing
    for name, frame in hidden.tables.items():
        same(frame, shown.tables[name])


@pytest.mark.parametrize(
    ("step", "names"),
    [
        ("corr data=d outp=out; var a--dddd; label c='Third'", ["PearsonCorr", "SimpleStats"]),
        ("corr data=d outp=out cov sscp; var a bb; with c y; weight w", ["PearsonCorr", "Cov"]),
        ("corr data=d outp=out spearman nomiss; var a c y; freq w", ["PearsonCorr", "SimpleStats"]),
        (
            "univariate data=d mu0=1 normal; var y c; freq w; output out=out mean=m1 m2 nobs=n "
            "nmiss=gaps std=s skewness=k t=t probn=p mode=mode median=half pctlpts=2.5 pctlpre=q",
            ["TestsForNormality", "ExtremeObs"],
        ),
        ("freq data=d noprint; tables w * y / out=out; weight w", []),
        ("freq data=d; tables w bb / out=out outcum missprint; weight w", ["OneWayFreqs"]),
        ("means data=d; class w; var y bb; output out=out mean=m", ["Summary"]),
        ("means data=d stackodsoutput; var y bb; output out=out mean=m", ["Summary"]),
        ("freq data=d noprint; tables bb / out=out missing", []),
        ("freq data=d noprint; tables z / out=out; format z 2.", []),
    ],
)
def test_descriptions_in_a_batch_equal_one_group_at_a_time(run, step, names):
    data = groups(KINDS[2:])
    captures = "ods output " + " ".join(f"{name}={name}" for name in names)
    batch = run(f"{captures}; proc {step}; by g; run;", d=data).datasets
    program = f"{captures}; proc {step}; where g = {{}}; run;"
    alone = {g: run(program.format(g), d=data, check=False).datasets for g in data["g"].unique()}
    for name in ["out", *names]:
        same(batch[name], stacked({g: f[name] for g, f in alone.items() if name in f}))


@pytest.mark.parametrize(
    "step",
    [
        "ci=equal umpu; class half; var y bb",
        "sides=l h0=1 alpha=0.1; class half; var y dddd; freq w",
        "sides=u; paired y * bb; weight w",
        "dist=lognormal; var w",
    ],
)
def test_t_tests_in_a_batch_equal_one_group_at_a_time(run, step):
    data = groups(KINDS[2:])
    data["half"] = np.arange(len(data)) % 2.0
    names = ["Statistics", "ConfLimits", "TTests"] + ["Equality"] * ("class" in step)
    program = "ods output " + " ".join(f"{n}={n}" for n in names) + f"; proc ttest data=d {step};"
    batch = run(f"{program} by g;", d=data).datasets
    alone = {g: run(program, d=rows).datasets for g, rows in data.groupby("g")}
    for name in names:
        same(batch[name], stacked({g: datasets[name] for g, datasets in alone.items()}))


def test_class_cells_in_a_batch_have_their_own_statistics(run):
    data = groups(KINDS).sample(frac=1, random_state=0)
    program = "proc univariate data=d noprint; class g w; var y; output out=out median=h std=s;"
    expected = data.groupby(["g", "w"])["y"].agg(h="median", s="std").reset_index()
    same(run(program, d=data).datasets["out"][[*"gwhs"]], expected)


@pytest.mark.parametrize(
    "options",
    ["", "selection=forward(select=aic stop=aic include=1) stb", "selection=backward(select=aicc)"],
)
@settings(max_examples=2, phases=[Phase.generate])
@given(seed=st.integers(0, 1000))
def test_glmselect_in_a_batch_equals_one_group_at_a_time(options, seed):
    data = groups([kind for kind in KINDS if kind not in ("short", "empty")], seed)
    step = f"proc glmselect data=d; model y = a--dddd / {options};"
    batch = procreg.run(f"ods output ParameterEstimates=out; {step} by g; run;", {"d": data})
    alone = {g: procreg.run(step, {"d": rows}) for g, rows in data.groupby("g")}
    estimates = stacked({g: result.tables["ParameterEstimates"] for g, result in alone.items()})
    same(batch.datasets["out"], estimates)
    for number, result in enumerate(alone.values(), 1):
        assert batch.variables[f"_GLSIND{number}"] == result.variables["_GLSIND"]
