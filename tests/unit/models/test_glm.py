"""Tests of catlib.models.glm and its families."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import catlib as cl
from catlib.models import counts
from catlib.numerics import newton

COUNT_FAMILIES = ["poisson", "quasipoisson", "negative_binomial"]
LINKS = ["logit", "probit", "cloglog", "log"]


@pytest.fixture
def data():
    """Simulate overdispersed counts `y` over `years`, and successes `k` out of `n`."""
    rng, row_count = np.random.default_rng(0), 120
    data = pd.DataFrame(
        {
            "g": rng.choice(list("abc"), row_count),
            "x": rng.uniform(1, 9, row_count),
            "years": rng.uniform(0.5, 3, row_count),
            "n": rng.integers(2, 12, row_count),
        }
    )
    rates = rng.gamma(2, 0.5, row_count) * np.exp(0.2 * data.x + 0.5 * (data.g == "b"))
    successes = rng.binomial(data.n, rng.beta(2, 5, row_count))
    return data.assign(y=rng.poisson(data.years * rates), k=successes)


def replace_first_row(data, **values):
    return data.assign(**{name: data[name].mask(data.index == 0, v) for name, v in values.items()})


@pytest.mark.parametrize("family", COUNT_FAMILIES)
@pytest.mark.parametrize(("count", "remedy"), [(-1, "set it to NaN"), (2.5, "exposure=")])
def test_invalid_count_names_the_column_and_the_value(data, family, count, remedy):
    with pytest.raises(cl.InputError, match=rf"y .*{count}.*{remedy}"):
        cl.glm("y ~ g", replace_first_row(data, y=count), family=family)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"k": 13}, "k exceeds n in rows 0"),
        ({"k": 0.5}, r"I\(round\(k \* n\)\)"),
        ({"k": 1, "n": 0}, "n is 0 in 1 of the rows in which k is not"),
        ({"n": -3}, "n .*-3"),
    ],
)
def test_invalid_successes_or_trials(data, values, message):
    with pytest.raises(cl.InputError, match=message):
        cl.logit("k ~ g", replace_first_row(data, **values), trials="n")


@pytest.mark.parametrize(
    ("years", "message"), [(0, "years is 0 in 1 of the rows"), (-0.7, "not its logarithm")]
)
def test_invalid_exposure(data, years, message):
    invalid = replace_first_row(data, y=2, years=years)
    with pytest.raises(cl.InputError, match=message):
        cl.glm("y ~ g", invalid, family="poisson", exposure="years")


@pytest.mark.parametrize("size", [0, np.nan])
@pytest.mark.parametrize(
    ("outcome", "options"),
    [("y", {"family": "poisson", "exposure": "n"}), ("k", {"family": "binomial", "trials": "n"})],
)
def test_row_without_a_denominator_is_left_out(data, size, outcome, options):
    fit = cl.glm(f"{outcome} ~ g + x", replace_first_row(data, y=0, k=0, n=size), **options)
    expected = cl.glm(f"{outcome} ~ g + x", data[1:], **options)
    assert_allclose(fit.params, expected.params)
    assert (fit.df_resid, fit.resid_pearson.index[0]) == (115, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "poisson", "trials": "n"}, "pass exposure"),
        ({"family": "poisson", "link": "logit"}, "link for family='poisson'"),
        ({"family": "binomial", "exposure": "n"}, "trials='n'"),
        ({"family": "binomial", "trials": "n", "success": 1}, "leave success out"),
        ({"family": "gamma"}, "negative_binomial"),
    ],
)
def test_options_that_do_not_belong_to_the_family(data, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.glm("k ~ g", data, **options)


@pytest.mark.parametrize(
    "options",
    [
        *({"family": family} for family in COUNT_FAMILIES),
        *({"family": "binomial", "link": link, "trials": "n"} for link in LINKS),
    ],
    ids=str,
)
def test_level_with_no_events_is_separation(data, options):
    with pytest.raises(cl.SeparationError, match=r"(?s)(?=.*always 0)(?=.*\bc\b).*merge_levels"):
        cl.glm("k ~ g + x", data.assign(k=data.k.mask(data.g == "c", 0)), **options)


def test_unconverged_fit_is_an_error(data, monkeypatch):
    monkeypatch.setattr(newton, "_MAX_HALVINGS", 0)  # no step is accepted
    with pytest.raises(cl.ConvergenceError, match=r"for y did not converge.*extreme values"):
        cl.glm("y ~ g + x", data, family="poisson")


def test_negative_binomial_without_overdispersion():
    data = pd.DataFrame({"g": list("aaabbb"), "y": [3, 4, 5, 7, 8, 9]})
    with pytest.raises(cl.ConvergenceError, match=r"y shows no overdispersion.*family='poisson'"):
        cl.glm("y ~ g", data, family="negative_binomial")


def test_log_binomial_on_the_boundary_points_to_marginal_ratios():
    with pytest.raises(cl.ConvergenceError, match=r'boundary.*comparison="ratio"'):
        cl.glm("status ~ age + sex", cl.load("donner"), family="binomial", link="log")


def test_quasi_family_needs_residual_variation():
    data = pd.DataFrame({"g": ["a", "b"], "y": [3, 8]})
    with pytest.raises(cl.InputError, match=r"no dispersion to estimate.*family='poisson'"):
        cl.glm("y ~ g", data, family="quasipoisson")


def test_overdispersion_note_names_the_family(data):
    poisson = cl.glm("y ~ g + x", data, family="poisson", exposure="years")
    assert "quasipoisson" in repr(poisson)
    assert "quasipoisson" in repr(cl.pairwise(poisson, "g"))
    assert "quasibinomial" in repr(cl.logit("k ~ g", data, trials="n"))
    equidispersed = data.assign(y=np.random.default_rng(1).poisson(4, len(data)))
    assert "quasi" not in repr(cl.glm("y ~ g", equidispersed, family="poisson"))


@pytest.mark.parametrize("link", LINKS)
def test_grouped_and_ungrouped_successes_agree(data, link):
    rows = data.loc[data.index.repeat(data.n)]
    rows = rows.assign(k=rows.groupby(level=0).cumcount() < rows.k)
    grouped = cl.glm("k ~ g + x", data, family="binomial", link=link, trials="n")
    ungrouped = cl.glm("k ~ g + x", rows, family="binomial", link=link)
    assert_allclose(grouped.params, ungrouped.params, rtol=1e-7)
    assert_allclose(grouped.bse, ungrouped.bse, rtol=1e-7)
    for question in (cl.average_differences, cl.pairwise):
        columns = ["estimate", "std_error"]
        assert_allclose(question(grouped, "g")[columns], question(ungrouped, "g")[columns], 1e-7)
    assert (grouped.df_resid, ungrouped.df_resid) == (len(data) - 4, len(rows) - 4)


def test_grouped_and_ungrouped_events_give_the_crude_rates(data):
    totals = data.groupby("g", as_index=False)[["y", "years"]].sum()
    for table in (data, totals):
        fit = cl.glm("y ~ 0 + g", table, family="poisson", exposure="years")
        assert_allclose(np.exp(fit.params), totals.y / totals.years)
        assert_allclose(fit.bse, totals.y**-0.5)
        assert_allclose(fit.predict(totals.assign(years=2 * totals.years)), 2 * totals.y)


def test_results_say_rate_or_risk(data):
    rates = cl.glm("y ~ g", data, family="poisson", exposure="years")
    risks = cl.glm("k ~ g", data, family="binomial", link="log", trials="n")
    for fit, word in [(rates, "rate"), (risks, "risk")]:
        assert f"{word} ratio" in repr(cl.estimate_ratios(fit)).lower()
        for table in (cl.explain(fit), cl.adjusted_means(fit, "g", scale="response")):
            assert word in repr(table)
            assert "odds" not in repr(table)
        with pytest.raises(cl.InputError, match="estimate_ratios"):
            cl.odds_ratios(fit)


@pytest.mark.parametrize("multiplier", [1, 100_000])
def test_negative_binomial_profile_limits_reestimate_theta(data, multiplier):
    data = data.assign(y=data.y * multiplier)
    fit = cl.glm("y ~ x", data, family="negative_binomial")

    def compute_loss(parameters, slope):
        means, theta = np.exp(parameters[0] + slope * data.x), np.exp(parameters[1])
        return -stats.nbinom.logpmf(data.y, theta, theta / (theta + means)).sum()

    start = [fit.params["Intercept"], -np.log(fit.dispersion)]
    for slope in np.log(cl.estimate_ratios(fit).loc["x", ["lower", "upper"]].astype(float)):
        loss = optimize.minimize(compute_loss, start, (slope,), "Nelder-Mead", tol=1e-8).fun
        assert 2 * (fit.llf + loss) == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-6)


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        *(("y", {"family": family, "exposure": "years"}) for family in COUNT_FAMILIES),
        *(("k", {"family": "quasibinomial", "link": link, "trials": "n"}) for link in LINKS),
    ],
    ids=str,
)
def test_statsmodels_conversion_has_the_same_residuals(data, outcome, options):
    fit = cl.glm(f"{outcome} ~ g + x", data, **options)
    converted = fit.to_statsmodels()
    assert_allclose(converted.pvalues, fit.pvalues, rtol=1e-5)
    assert_allclose(converted.resid_deviance, fit.resid_deviance, atol=1e-6)


def test_negative_binomial_profile_survives_means_that_overflow():
    """With the intercept held at 0, the skewed covariate needs log means of several hundred."""
    rng = np.random.default_rng(0)
    x, y = rng.lognormal(0, 2, 40), rng.poisson(rng.gamma(2, 5e4, 40))
    fit = cl.glm("y ~ x", pd.DataFrame({"x": x, "y": y}), family="negative_binomial")
    ratios = cl.estimate_ratios(fit)
    assert (ratios["lower"] < [1e5, 1]).all()
    assert (ratios["upper"] > [1e5, 1]).all()


def test_negative_binomial_profile_with_little_overdispersion():
    """With a dispersion near 0, the profile is nearly the Poisson's."""
    rng = np.random.default_rng(6)
    data = pd.DataFrame({"x": rng.lognormal(0, 1, 40), "y": rng.poisson(4, 40)})
    fit = cl.glm("y ~ x", data, family="negative_binomial")
    assert fit.dispersion < 0.01
    poisson = cl.glm("y ~ x", data, family="poisson")
    assert 0 < fit.llf - poisson.llf < 0.01
    limits, poisson_limits = (cl.estimate_ratios(f)[["lower", "upper"]] for f in (fit, poisson))
    assert_allclose(limits, poisson_limits, rtol=0.03)


@pytest.mark.parametrize("theta", [0.01, 99, 101, 1e5, 1e9])
def test_log_rising_factorial_is_accurate_for_any_theta(theta):
    steps = np.arange(50.0)
    values, slopes = counts._compute_log_rising(theta, steps + 1)
    assert_allclose(values, np.log1p(steps / theta).cumsum(), atol=1e-12)
    assert_allclose(slopes, (1 / (theta + steps)).cumsum(), rtol=1e-10)


@pytest.mark.parametrize("options", [{}, {"freq": "w"}])
def test_errors_where_the_null_model_is_the_maximum(options):
    """Every group has 1 success in 4, so each variance is the sum of two 1 / (n p q)."""
    data = pd.DataFrame({"g": list("abc"), "successes": [1, 2, 8], "trials": [4, 8, 32], "w": 2})
    fit = cl.logit("successes ~ g", data, trials="trials", **options)
    variances = 1 / (data["trials"].to_numpy() * (2 if options else 1) * 3 / 16)
    np.testing.assert_allclose(fit.bse**2, variances + np.array([0, 1, 1]) * variances[0])
