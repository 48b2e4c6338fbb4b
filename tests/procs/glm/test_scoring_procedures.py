import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

FITTED = "proc reg data=d outest=e noprint; m: model y = x w; {} run;"


@pytest.mark.parametrize(
    ("options", "names", "share"),
    [
        ("", "x w", (1, 0)),
        ("predict", "y x w", (1, 0)),
        ("residual", "y x w", (-1, 1)),
        ("", "x w y", (1, -1)),
    ],
)
def test_score(run, d, options, names, share):
    d.loc[0, "x"] = np.nan
    step = f"proc score data=d score=e type=parms out=o {options}; var {names}; run;"
    predicted = smf.ols("y ~ x + w", d).fit().predict(d)
    assert_allclose(
        run(FITTED.format("") + step, d=d).datasets["o"].m, share[0] * predicted + share[1] * d.y
    )


def test_score_by_groups_with_id(run, d):
    step = "proc score data=d score=e type=parms out=o; by g; id a; var x w; run;"
    out = run(FITTED.format("by g;") + step, d=d).datasets["o"]
    assert list(out) == ["g", "a", "m"]
    assert_allclose(out.m, smf.ols("y ~ C(g) * (x + w)", d).fit().fittedvalues)


def test_score_names_the_type_that_is_missing(run, d):
    result = run(FITTED.format("") + "proc score data=d score=e; var x; run;", False, d=d)
    assert result.status == 1
    assert "TYPE=PARMS" in result.log


def test_score_refuses_a_numeric_type(run, d):
    result = run("data e; _type_ = 1; _name_ = 'm'; x = 1; proc score data=d score=e;", False, d=d)
    assert "_type_ of WORK.E must be text" in result.log


def test_plm_scores_new_rows(run, d):
    new = pd.DataFrame({"A": ["q", "unseen"], "X": [3.0, 3.0]})
    result = run(
        """proc glm data=d noprint; class a; model y = a|x; store s;
        proc plm restore=s; show parms; score data=new out=o predicted lclm=low ucl / alpha=.1;""",
        d=d,
        new=new,
    )
    fit = smf.ols("y ~ a * x", d).fit()
    expected = fit.get_prediction(new[:1].rename(columns=str.lower)).summary_frame(0.1)
    out = result.datasets["o"][["Predicted", "low", "UCL"]]
    assert_allclose(out[:1], expected[["mean", "mean_ci_lower", "obs_ci_upper"]])
    assert out.iloc[1].isna().all()
    slope = np.polyfit(d.x[d.a == "s"], d.y[d.a == "s"], 1)[0]
    assert_allclose(result.tables["ParameterEstimates"].set_index("Parameter").Estimate.x, slope)


def test_plm_matches_by_groups_or_repeats_rows(run, d):
    steps = "proc plm restore=s; score data=d out=o; score data=d(drop=g) out=every; run;"
    found = run(FITTED.format("by g; store s;") + steps, d=d).datasets
    fit = smf.ols("y ~ C(g) * (x + w)", d).fit()
    assert_allclose(found["o"].Predicted, fit.fittedvalues)
    assert len(found["every"]) == 180
    assert_allclose(found["every"].Predicted, fit.predict(found["every"].astype({"g": int})))


def test_box_cox(run, d):
    result = run(
        """ods output BoxCoxPlot=g; proc transreg data=d ss2 details;
        model boxcox(y / lambda=-2 to 2 by .5 parameter=1) = identity(x) class(a);
        output out=o; run;""",
        d=d,
    )
    table, y = result.tables["BoxCox"], d.y + 1
    fits = [
        smf.ols("t ~ x + a", d.assign(t=stats.boxcox(y, power))).fit() for power in table.Lambda
    ]
    expected = -45 * np.log([fit.mse_resid for fit in fits]) + (table.Lambda - 1) * np.log(y).sum()
    assert_allclose(table.LogLike, expected)
    assert_allclose(table.RSquare, [fit.rsquared for fit in fits])
    assert (table.CI != "").tolist() == (2 * (expected.max() - expected) < 3.8415).tolist()
    best = fits[expected.argmax()]
    assert_allclose(result.datasets["o"].Ty, best.model.endog)
    assert_allclose(result.tables["Coef"].Coefficient[1], best.params.x)
    assert_allclose(result.datasets["g"].query("Panel == 2 and Layer == 'Line'").Y, expected)


def test_box_cox_takes_a_convenient_power(run, d):
    program = "proc transreg data=d; model boxcox(y / convenient geo cll=0) = ide(x); output out=o;"
    assert_allclose(run(program, d=d).datasets["o"].Ty, np.log(d.y) * stats.gmean(d.y))


@pytest.mark.parametrize(
    ("model", "status", "message"),
    [
        ("boxcox(g) = identity(x)", 1, "45 invalid values"),
        ("boxcox(y) = spline(x)", 3, "SPLINE is not supported"),
        ("boxcox(a) = identity(x)", 1, "does not match type"),
    ],
)
def test_transreg_refusals(run, d, model, status, message):
    result = run(f"proc transreg data=d; model {model}; run;", False, d=d)
    assert result.status == status
    assert message in result.log
