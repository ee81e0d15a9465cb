"""What every model must satisfy. To cover a new model, add it to MODELS."""

import pickle
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import catlib as cl
from catlib.interface.delta_method import linearize_grid_means, linearize_mean_sum
from catlib.interface.protocol import FittedModel, get_model

# The function that fits each model, and its outcome.
MODELS = {
    "ols": (cl.ols, "y"),
    "ols-HC3": (partial(cl.ols, cov_type="HC3"), "y"),
    "ols-logged": (cl.ols, "log2(years)"),
    "logit": (cl.logit, "binary"),
    "logit-first-level": (partial(cl.logit, success=False), "binary"),
    "firth": (partial(cl.logit, method="firth"), "binary"),
    **{
        link: (partial(cl.glm, family="binomial", link=link), "rare")
        for link in ("probit", "cloglog", "log")
    },
    **{
        f"grouped-{family}": (partial(cl.glm, family=family, trials="trials"), "successes")
        for family in ("binomial", "quasibinomial")
    },
    **{
        family: (partial(cl.glm, family=family, exposure="years"), "events")
        for family in ("poisson", "quasipoisson", "negative_binomial")
    },
    "multinomial": (partial(cl.multinomial, baseline=1), "grade"),
    "ordinal": (cl.ordinal, "grade"),
    "ols-weighted": (partial(cl.ols, weights="years"), "y"),
    "ols-clustered": (partial(cl.ols, cluster="site"), "y"),
    "logit-HC3": (partial(cl.logit, cov_type="HC3"), "binary"),
    "poisson-surveyed": (partial(cl.glm, family="poisson", sampling_weights="years"), "events"),
    "multinomial-clustered": (partial(cl.multinomial, cluster="site"), "grade"),
    "ordinal-CR3": (partial(cl.ordinal, cluster="site", cov_type="CR3"), "grade"),
}
WEIGHTED_MODELS = ("ols-weighted", "poisson-surveyed")
TERMS = "g * x + h"

pytestmark = pytest.mark.parametrize("name", MODELS)


@cache
def make_data():
    rng, row_count = np.random.default_rng(0), 240
    data = pd.DataFrame({"g": rng.choice(list("abc"), row_count, p=[0.5, 0.3, 0.2])})
    data["h"], data["x"] = rng.choice(list("uv"), row_count), rng.normal(50, 1, row_count)
    data["y"] = (data["g"] == "b") + (data["x"] - 50) / 2 + rng.logistic(size=row_count)
    data["n"] = rng.integers(1, 4, row_count)
    data["years"], data["trials"] = rng.uniform(1, 3, row_count), rng.integers(1, 9, row_count)
    data["events"] = rng.poisson(data["years"] * np.exp(data["y"] / 3))
    data["successes"] = rng.binomial(data["trials"], special.expit(data["y"] / 2))
    data["site"] = np.arange(row_count) % 30
    data["rare"] = data["y"] > 2
    return data.assign(binary=data["y"] > 0, grade=np.digitize(data["y"], [-1, 0.5, 2]))


def fit_model(name, terms=TERMS, data=None, **options):
    function, outcome = MODELS[name]
    return function(f"{outcome} ~ {terms}", make_data() if data is None else data, **options)


def test_model_has_every_member_of_the_protocol(name):
    model = get_model(fit_model(name), "test")
    members = [member for member in vars(FittedModel) if not member.startswith("_")]
    assert "predict_mean" in members
    assert [member for member in members if not hasattr(model, member)] == []


def test_parameters_and_their_covariance_follow_from_the_estimates(name):
    fit = fit_model(name)
    model, table = get_model(fit, "test"), fit.to_frame()
    rows = model.parameters.rows
    factor = model.estimates.covariance.compute_factor(rows)
    assert_allclose(rows @ model.estimates.coordinates, table["estimate"])
    assert_allclose(np.sqrt(np.diag(factor @ factor.T)), table["std_error"])
    assert_allclose(np.sqrt(np.diag(fit.cov_params())), np.ravel(fit.bse, "F"))
    assert fit.df_resid == 240 - len(table)


def test_predicted_means_lie_within_the_bounds_of_the_link(name):
    model = get_model(fit_model(name), "test")
    means = model.predict_mean(model.structure.matrix)
    assert ((model.link.mean_bounds[0] < means) & (means < model.link.mean_bounds[1])).all()
    assert_allclose(model.predict_mean(model.structure.matrix.to_dense()), means)
    if model.description.outcome_levels:
        assert_allclose(means.sum(axis=0), 1)


def differentiate(function, point, step=1e-5):
    """Central differences, with a column for each coordinate."""
    steps = step * np.eye(len(point))
    return np.transpose([function(point + h) - function(point - h) for h in steps]) / (2 * step)


def test_mean_gradients_match_finite_differences(name):
    model = get_model(fit_model(name), "test")
    matrix, weights = model.structure.matrix, np.random.default_rng(1).uniform(size=240)
    point, rows = model.estimates.coordinates, matrix.to_dense()[:5]

    def predict(matrix, coordinates):
        return model.differentiate_mean(matrix, coordinates).means

    assert_allclose(predict(matrix, point), model.predict_mean(matrix))
    expected = differentiate(lambda x: predict(matrix, x) @ weights, point)
    assert_allclose(linearize_mean_sum(model, matrix, weights, point)[1], expected, atol=1e-7)
    expected = differentiate(
        lambda x: model.outcome_transform.inverse(predict(rows, x)).ravel(), point
    )
    assert_allclose(linearize_grid_means(model, rows).jacobian, expected, atol=1e-8)


def test_score_matches_finite_differences(name):
    if (likelihood := get_model(fit_model(name), "test").likelihood) is None:
        assert name.startswith("ols") or get_model(fit_model(name), "test").description.is_robust
        return
    point, evaluate = 1.05 * likelihood.optimum.coordinates, likelihood.function.evaluate
    expected = differentiate(lambda x: evaluate(x)[0], point)
    gradient, _ = evaluate(point)[1]()
    assert_allclose(gradient, expected, atol=1e-6)


def predict_rates(fit, data):
    return np.reshape(fit.predict(data.assign(years=1)).to_numpy(), (len(data), -1))


def get_weights(name):
    if name in WEIGHTED_MODELS:
        return make_data()["years"]
    return make_data()["trials"] if name.startswith("grouped") else None


def test_average_differences_average_the_predictions(name):
    fit, data = fit_model(name), make_data()
    expected = np.transpose(
        [np.average(predict_rates(fit, data.assign(g=g)), 0, get_weights(name)) for g in "abc"]
    )
    table = cl.average_differences(fit, "g")
    assert_allclose(table.means, expected.ravel())
    assert_allclose(table["estimate"], (expected[:, [1, 2, 2]] - expected[:, [0, 0, 1]]).ravel())
    assert ((table["lower"] < table["estimate"]) & (table["estimate"] < table["upper"])).all()


def test_slopes_differentiate_the_predictions(name):
    fit, data = fit_model(name), make_data()
    upper, lower = (predict_rates(fit, data.assign(x=data["x"] + h)) for h in (1e-4, -1e-4))
    expected = np.average(upper - lower, 0, get_weights(name)) / 2e-4
    assert_allclose(cl.estimate_slopes(fit, "x")["estimate"], expected, rtol=1e-6)
    slopes = cl.estimate_slopes(fit, "x", by="h")["estimate"].to_numpy()
    assert_allclose(cl.compare_slopes(fit, "x", by="h")["estimate"], slopes[1::2] - slopes[::2])


def test_adjusted_means_at_one_case_are_its_prediction(name):
    fit, at = fit_model(name), {"h": "v", "x": 50.5}
    scale = "link" if name.startswith("ols") else "response"
    means = cl.adjusted_means(fit, "g", at=at, scale=scale)
    expected = fit.predict({"g": list("abc"), "years": 1} | at, interval="confidence")
    for column in expected:
        by_outcome = expected[column].to_numpy().reshape(3, -1).T
        assert_allclose(means[column], by_outcome.ravel(), rtol=1e-6)


def test_lincom_agrees_with_pairwise_on_every_scale(name):
    fit = fit_model(name)
    scales = list(get_model(fit, "test").description.scale_labels)
    for scale in [*scales, "ratio"] if "response" in scales else scales:
        expected = cl.pairwise(fit, "h", scale=scale).loc[:, "estimate":]
        actual = cl.lincom(fit, {"v": 1, "u": -1}, factor="h", scale=scale).to_frame()
        assert_allclose(actual, expected, rtol=1e-5)


def test_explained_weights_give_the_coefficients(name):
    fit = fit_model(name, coding={"g": cl.Effects()})
    explanation = cl.explain(fit)
    assert_allclose(explanation.weights @ explanation.means, fit.params, atol=1e-8)
    assert len(explanation.sentences) == fit.params.size
    assert "holding" in repr(explanation)


def test_plots_draw_the_estimates(name):
    fit = fit_model(name)
    for ax, expected in [
        (cl.plot_predictions(fit, "g"), cl.average_differences(fit, "g").means),
        (cl.plot_means(fit, "g"), cl.adjusted_means(fit, "g")["estimate"]),
    ]:
        assert_allclose(np.concatenate([line.get_ydata() for line in ax.lines]), expected)


def test_constraint_and_nested_tests_agree(name):
    fit = fit_model(name)
    expected = cl.compare(fit_model(name, "g * x"), fit)
    for type in (2, 3):
        row = cl.anova(fit, type).loc["h", ["statistic", "df", "pvalue"]]
        assert_allclose(row, [expected.statistic, expected.df, expected.pvalue])
    assert cl.equal_levels(fit, "h", ["u", "v"]).statistic == pytest.approx(expected.statistic)
    distribution = stats.chi2(expected.df)
    if expected.df_resid is not None:
        distribution = stats.f(expected.df, expected.df_resid)
    assert expected.pvalue == pytest.approx(distribution.sf(expected.statistic))


def test_coding_changes_no_prediction(name):
    recoded = fit_model(name, coding={"g": cl.Effects(), "h": cl.Treatment("v")})
    assert_allclose(recoded.predict(make_data()), fit_model(name).fittedvalues, atol=1e-8)


def test_frequencies_are_repeated_rows(name):
    data = make_data()
    if name in WEIGHTED_MODELS:
        with pytest.raises(cl.InputError, match="one kind of weight"):
            fit_model(name, freq="n")
        return
    counted = fit_model(name, freq="n")
    repeated = fit_model(name, data=data.loc[data.index.repeat(data["n"])])
    assert_allclose(counted.params, repeated.params, rtol=1e-6)
    assert_allclose(counted.bse, repeated.bse, rtol=1e-6)


def test_redundant_column_changes_nothing_else(name):
    data = make_data().assign(copy=lambda data: data["h"] == "v")
    fit = fit_model(name, f"{TERMS} + copy", data)
    assert np.isnan(fit.params.loc["copy[True]"]).all()
    assert_allclose(fit.params.dropna(), fit_model(name).params, rtol=1e-6)


def test_fit_survives_pickling(name):
    fit = fit_model(name)
    restored = pickle.loads(pickle.dumps(fit))
    assert repr(restored) == repr(fit)
    assert repr(cl.model_table({"fit": restored})) == repr(cl.model_table({"fit": fit}))
