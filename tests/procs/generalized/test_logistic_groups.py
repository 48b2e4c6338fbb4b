"""A binary model fitted in all its BY groups at once gives what the groups give one by one."""

import pickle

import numpy as np
import pandas as pd
import pytest

import procreg
from procreg.procs.regression.logistic.batch import LogisticBatch

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ODD = ["separated", "all events", "twins", "lost level", "idle level", "empty", "gaps", "far"]
KINDS = ["plain", *ODD[:4], "plain", "plain", *ODD[4:], "plain", "plain"]


def group(kind, random):
    rows = random.integers(50, 70)
    x, z, c = random.normal(size=rows), random.normal(size=rows), random.choice([*"abc"], rows)
    y = 1.0 * (x - (c == "b") + random.logistic(size=rows) * (kind != "separated") > 0)
    frame = pd.DataFrame({"x": x, "z": z, "c": c, "y": y, "n": random.integers(1, 4, rows) * 1.0})
    changes = {
        "all events": {"y": 1.0, "n": 1.0},
        "twins": {"z": 2 * x},
        "lost level": {"c": np.where(c == "a", "b", c)},
        "idle level": {"y": y * (c != "c")},
        "empty": {"x": np.nan},
        "gaps": {"x": np.where(z > 1, np.nan, x), "c": np.where(z < -1.5, "", c)},
        "far": {"x": x + 1e4},
    }
    frame = frame.assign(**changes.get(kind, {}), w=random.uniform(-0.2, 2, rows))
    return frame.assign(answer=np.where(frame["y"] == 1, "yes", "no"))


@pytest.fixture(scope="module")
def samples():
    random = np.random.default_rng(8)
    return pd.concat([group(kind, random).assign(g=1.0 * g) for g, kind in enumerate(KINDS)])


@pytest.fixture
def both_ways(monkeypatch):
    def results(call):
        batches, make = [], LogisticBatch.of
        monkeypatch.setattr(LogisticBatch, "of", lambda *a: batches.append(make(*a)) or batches[0])
        together = call()
        monkeypatch.setattr(LogisticBatch, "of", lambda *_: None)
        return together, call(), batches[0]

    return results


def untimed(log):
    return [line for line in log.splitlines() if " time " not in line]


def same(ours, theirs):
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-8, atol=1e-11)


@pytest.mark.parametrize(
    "statements",
    [
        "model y = x z",
        "model answer(event='yes') = x z x*z / link=probit expb parmlabel covb; weight w",
        "class c(ref='b') / param=ref; model y(desc) = x c z / link=cloglog tech=newton; freq n",
        "class c; model y/n = x z c x*c / gconv=1e-4 rsquare",
        "model y = x z / maxiter=4; where n < 3",
        "model y = ",
    ],
)
def test_together_and_one_by_one(both_ways, samples, statements):
    program = f"""ods output ParameterEstimates=estimates ConvergenceStatus=status NObs=counts;
        proc logistic data=d outest=outest covout; by g; {statements};
        output out=rows p=p lower=l reschi=r; run;"""
    together, alone, batch = both_ways(lambda: procreg.run(program, {"d": samples}))
    assert 2 < batch.fits.settled.sum() < len(KINDS)
    assert untimed(together.log) == untimed(alone.log)
    assert together.listing.splitlines() == alone.listing.splitlines()
    for name in ("outest", "estimates", "status", "counts", "rows"):
        same(together.datasets[name], alone.datasets[name])
    assert list(together.tables) == list(alone.tables)
    same(together.tables["ParameterEstimates"], alone.tables["ParameterEstimates"])


def test_only_uneventful_groups_are_settled(both_ways, samples):
    program = "proc logistic data=d noprint; by g; class c; model y = x z c; run;"
    *_, batch = both_ways(lambda: procreg.run(program, {"d": samples}))
    assert batch.fits.settled.tolist() == [kind in ("plain", "gaps", "far") for kind in KINDS]


def test_the_python_function_gives_each_groups_model(both_ways, samples):
    together, alone, batch = both_ways(
        lambda: procreg.logistic(samples, "y(event='1') = x c", by="g", freq="n")
    )
    assert batch.fits.settled.any()
    for name in ("params", "bse", "nobs", "aic", "sbc"):
        same(*(pd.DataFrame(getattr(fit, name)) for fit in (together, alone)))
    for name in ("ParameterEstimates", "OddsRatios"):
        same(together.tables[name], alone.tables[name])
    assert together.listing == alone.listing
    same(pickle.loads(pickle.dumps(together)).params, alone.params)
    np.testing.assert_allclose(together.predict(samples), alone.predict(samples), atol=1e-10)


@pytest.mark.parametrize(
    "statements",
    [
        "model y = x / firth",
        "model y = x / offset=z",
        "model n = x",
        "model y(order=data) = x",
        "model y = x; format y 4.1",
        "model y = x; test x",
    ],
)
def test_other_steps_are_not_batched(both_ways, samples, statements):
    program = f"proc logistic data=d noprint; by g; {statements}; run;"
    assert both_ways(lambda: procreg.run(program, {"d": samples}))[2] is None


@pytest.mark.parametrize("groups", [3, len(KINDS)])
def test_a_table_keeps_the_older_name_by_which_the_program_asks_for_it(samples, groups):
    program = "ods output Type3=t; proc logistic; by g; class c / param=ref; model y = x c; run;"
    result = procreg.run(program, {"d": samples[samples["g"] < groups]}, check=False)
    assert result.tables["Type3"]["Effect"].tolist() == result.datasets["t"]["Effect"].tolist()
