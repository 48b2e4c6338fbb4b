"""PROC GENMOD against converged fits of statsmodels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

sm = pytest.importorskip("statsmodels.api")
smf = pytest.importorskip("statsmodels.formula.api")
pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.DomainWarning")

links, families = sm.families.links, sm.families
TIGHT = "converge=1e-10"


def estimates(result):
    return result.tables["ParameterEstimates"][["Estimate", "StdErr"]].to_numpy()


def criteria(result):
    return result.tables["ModelFit"].set_index("Criterion").Value


@pytest.mark.parametrize(
    ("response", "options", "family"),
    [
        ("amount", "", families.Gaussian()),
        ("amount", "link=log", families.Gaussian(links.Log())),
        ("amount", "dist=gamma", families.Gamma()),
        ("amount", "dist=gamma link=log", families.Gamma(links.Log())),
        ("amount", "dist=igaussian link=log", families.InverseGaussian(links.Log())),
        ("count", "dist=poisson", families.Poisson()),
        ("count", "dist=poisson link=power(.5)", families.Poisson(links.Sqrt())),
    ],
)
def test_distributions_and_links_under_a_pearson_scale(run, d, response, options, family):
    program = (
        f"proc genmod data=d; weight w; model {response} = noise z / {options} pscale expected "
        f"{TIGHT};"
    )
    result = run(program, d=d)
    fit = smf.glm(f"{response} ~ noise + z", d, family=family, var_weights=d.w).fit(
        scale="X2", tol=1e-13
    )
    assert_allclose(estimates(result)[:3], np.c_[fit.params, fit.bse], rtol=1e-4)
    assert_allclose(
        criteria(result)[["Deviance", "Pearson Chi-Square"]],
        [fit.deviance, fit.pearson_chi2],
        rtol=1e-6,
    )


@pytest.mark.parametrize(
    ("name", "density"),
    [
        ("normal", lambda y, mean, s: stats.norm.logpdf(y, mean, s)),
        ("gamma", lambda y, mean, s: stats.gamma.logpdf(y, s, scale=mean / s)),
        ("igaussian", lambda y, mean, s: stats.invgauss.logpdf(y, mean * s * s, scale=s**-2)),
    ],
)
def test_the_scale_is_estimated_jointly_with_observed_information(run, d, name, density):
    def likelihood(b):
        return density(d.amount, np.exp(b[0] + b[1] * d.x), b[2]).sum()

    result = run(f"proc genmod data=d; model amount = x / dist={name} link=log {TIGHT};", d=d)
    values, errors = estimates(result).T
    assert criteria(result)["Full Log Likelihood"] == pytest.approx(likelihood(values))
    assert_allclose(optimize.approx_fprime(values, likelihood), 0, atol=1e-3)
    hessian = sm.tools.numdiff.approx_hess(values, likelihood)
    assert_allclose(errors, np.sqrt(np.linalg.inv(-hessian).diagonal()), rtol=1e-4)


def test_negative_binomial_with_an_offset(run, d):
    result = run(f"proc genmod data=d; model count = x / dist=negbin offset=exposure {TIGHT};", d=d)
    fit = smf.negativebinomial("count ~ x", d, offset=d.exposure).fit(
        method="newton", start_params=[0.5, 0.4, 0.5], disp=False
    )
    assert_allclose(estimates(result), np.c_[fit.params, fit.bse], rtol=1e-5)
    assert criteria(result)["AIC (smaller is better)"] == pytest.approx(fit.aic)


@pytest.mark.parametrize("step", [1.0, 0.5])
def test_negative_binomial_of_many_rows_with_few_values(run, step):
    random = np.random.default_rng(3)
    x = random.normal(size=1500)
    d = pd.DataFrame(
        {"x": x, "y": step * random.poisson(np.exp(1 + x / 3) * random.gamma(1, 1, 1500))}
    )
    result = run(f"proc genmod data=d; model y = x / dist=negbin {TIGHT};", d=d)
    fit = smf.negativebinomial("y ~ x", d).fit(
        method="newton", start_params=estimates(result)[:, 0] * 1.05, disp=False
    )
    assert_allclose(estimates(result), np.c_[fit.params, fit.bse], rtol=1e-5)
    assert criteria(result)["AIC (smaller is better)"] == pytest.approx(fit.aic)


def test_a_dispersion_at_its_bound_gives_poisson_and_says_so(run, d):
    result = run("proc genmod data=d; model n = x / dist=negbin;", d=d)
    fit = smf.poisson("n ~ x", d).fit(disp=False)
    assert_allclose(estimates(result)[:, 0], [*fit.params, 0], atol=1e-5)
    assert "lower bound of 0" in " ".join(result.log.split())


def test_a_dispersion_below_one_narrows_the_errors(run, d):
    result = run(f"proc genmod data=d; model n = x / dist=poisson dscale {TIGHT};", d=d)
    fit = smf.glm("n ~ x", d, family=families.Poisson()).fit(scale="dev")
    assert fit.scale < 1
    assert_allclose(estimates(result)[:2, 1], fit.bse, rtol=1e-6)


def test_type1_type3_and_contrasts_are_likelihood_ratios(run, d):
    program = """proc genmod data=d; class g h; model count = g|h / dist=poisson type1 type3;
        contrast 'g' g 1 -1 0, g 1 0 -1; contrast 'cell' g*h 1;"""
    result = run(program, d=d)
    x = smf.poisson("count ~ C(g, Sum) * C(h, Sum)", d).exog

    def twice(columns):
        return 2 * sm.GLM(d["count"], x[:, columns], families.Poisson()).fit().llf

    whole = twice(range(6))
    assert_allclose(
        result.tables["Type1"].ChiSq[1:],
        np.diff([twice(range(k)) for k in (1, 3, 4, 6)]),
        atol=1e-5,
    )
    expected = [whole - twice(kept) for kept in ([0, 3, 4, 5], [0, 1, 2, 4, 5], [0, 1, 2, 3])]
    assert_allclose(result.tables["Type3"].ChiSq, expected, atol=1e-5)
    assert_allclose(result.tables["Contrasts"].ChiSq, [expected[0], np.nan], atol=1e-5)
    assert "'cell' is not estimable" in result.log


def test_estimate_and_lsmeans(run, d):
    program = f"""proc genmod data=d; class g; model r/n = g x / {TIGHT};
        estimate 'b less a' g -2 2 / exp divisor=2;
        lsmeans g / ilink cl diff oddsratio adjust=bon;"""
    tables = run(program, d=d).tables
    fit = smf.glm("r + I(n - r) ~ g + x", d, family=families.Binomial()).fit(tol=1e-13)
    b, means = (
        fit.params.iloc[1],
        fit.get_prediction({"g": ["a", "b", "c"], "x": [d.x.mean()] * 3}).summary_frame(),
    )
    assert_allclose(tables["Estimates"].LBetaEstimate, [b, np.exp(b)], rtol=1e-6)
    assert_allclose(tables["LSMeans"][["Mu", "StdErrMu", "LowerMu", "UpperMu"]], means, rtol=1e-6)
    assert tables["Diffs"].OddsRatio[0] == pytest.approx(np.exp(-b))
    assert tables["Diffs"].Adjp[0] == pytest.approx(3 * fit.pvalues.iloc[1], rel=1e-4)


def test_statistics_of_each_observation(run, d):
    program = f"""proc genmod data=d; model amount = x / dist=gamma link=log pscale obstats {TIGHT};
        output out=o p=p resdev=dev stdreschi=chi leverage=hat cookd=cook dfbeta=b0 b1;"""
    result = run(program, d=d)
    fit = smf.glm("amount ~ x", d, family=families.Gamma(links.Log())).fit(tol=1e-13)
    influence, out = fit.get_influence(observed=False), result.datasets["o"]
    expected = [
        fit.mu,
        fit.resid_deviance,
        influence.resid_studentized,
        influence.hat_matrix_diag,
        influence.cooks_distance[0],
    ]
    assert_allclose(out[["p", "dev", "chi", "hat", "cook"]].T, expected, rtol=1e-4)
    assert_allclose(out[["b0", "b1"]], influence.d_params, rtol=1e-4, atol=1e-9)
    assert_allclose(result.tables["ObStats"].CookD, out.cook)


def test_multinomial_agrees_with_logistic(run, d):
    genmod = run(f"proc genmod data=d; model grade = x / dist=mult link=cumprobit {TIGHT};", d=d)
    logistic = run(
        "proc logistic data=d; model grade = x / link=probit tech=newton gconv=1e-16;", d=d
    )
    assert_allclose(estimates(genmod)[:-1], estimates(logistic), rtol=1e-5)
