"""Results that must not depend on the coding, the row order, the origin or the storage of data."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import stats

import catlib as cl
from tests.properties.helpers import assert_close, fit_model
from tests.properties.reference_model import OUTCOMES, ReferenceModel
from tests.properties.strategies import (
    DESIGN_TERMS,
    draw_codings,
    draw_designs,
    generators,
    limit_examples,
)

TOLERANCES = {"rtol": 1e-7, "atol": 1e-9}
# Newton's method and the profile search stop at a tolerance; least squares has none.
ITERATIVE_TOLERANCES = {"rtol": 1e-5, "atol": 1e-6}
LINEAR_KINDS = ["nonrobust", "HC1", "HC3"]
SEPARATION_FREE_TERMS = ["a * x", "a + b + x", "b + a / x"]


def assert_same_results(kind, first, second):
    is_linear = kind in LINEAR_KINDS
    tolerances = TOLERANCES if is_linear else ITERATIVE_TOLERANCES
    for anova_type in (2, 3) if kind.startswith("HC") else (1, 2, 3):
        tables = [cl.anova(fit, anova_type) for fit in (first, second)]
        assert_frame_equal(*tables, **tolerances)
    if OUTCOMES[kind] != "o":
        for function in (cl.adjusted_means, cl.pairwise):
            assert_frame_equal(function(first, "a"), function(second, "a"), **tolerances)
    statistics = ["rsquared", "rsquared_adj", "fvalue"] if is_linear else ["llr"]
    for name in ("nobs", "df_resid", "llf", "aic", *statistics):
        assert_close(getattr(first, name), getattr(second, name), **tolerances)


def assert_same_fitted_values(first, second):
    assert_close(first.fittedvalues, second.fittedvalues.sort_index(), atol=1e-7)


def assume_overlap(kind, data, terms):
    assume(not ReferenceModel(kind, data, terms).is_separated)


def get_example_count(kind):
    return {"nonrobust": 12, "firth": 2}.get(kind, 3)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_coding_and_row_order(kind):
    @limit_examples(get_example_count(kind))
    @given(table=draw_designs(), rng=generators, data=st.data())
    def check_property(table, rng, data):
        terms = data.draw(
            st.sampled_from(DESIGN_TERMS if kind in LINEAR_KINDS else SEPARATION_FREE_TERMS)
        )
        assume_overlap(kind, table, ["a", "b", "a:x"])
        coding = data.draw(draw_codings(table, terms))
        default_fit = fit_model(kind, terms, table)
        shuffled = table.sample(frac=1, random_state=rng)
        for intercept in ["1"] if kind == "ordinal" else ["1", "0"]:
            recoded_fit = fit_model(kind, f"{intercept} + {terms}", shuffled, coding=coding)
            if kind in LINEAR_KINDS:
                assert_series_equal(
                    default_fit.fittedvalues, recoded_fit.fittedvalues.sort_index(), **TOLERANCES
                )
            assert_same_fitted_values(default_fit, recoded_fit)
            assert_same_results(kind, default_fit, recoded_fit)

    check_property()


@pytest.mark.parametrize(
    "terms",
    [
        "a * x",
        "a * b * x",
        "a * x * w",
        "b + a / x",
        "a + b + a:x + b:x",
        "a + x + I(x**2)",
        "a * (x + I(x**2))",
        "a * (x + I(x**2) + I(x**3)) + b",
        "a + w * (x + I(x**2))",
    ],
)
@limit_examples(3)
@given(table=draw_designs(), shift=st.sampled_from([0, -7, 100]), data=st.data())
def test_centring_a_covariate(terms, table, shift, data):
    kind = data.draw(st.sampled_from(["nonrobust", "HC3", "ml"]))
    if kind == "ml":
        # Larger models of these cells can be separated.
        assume(terms in ("a * x", "a + x + I(x**2)", "a * (x + I(x**2))", "a + b + a:x + b:x"))
        assume_overlap(kind, table.assign(s=table["x"] ** 2), ["a", "b", "a:x", "b:x", "a:s"])
    centred = table.assign(x=table["x"] - table["x"].mean())
    fits = [
        fit_model(kind, terms, version)
        for version in (centred, centred.assign(x=centred["x"] + shift + 3))
    ]
    assert_same_fitted_values(*fits)
    assert_same_results(kind, *fits)


@pytest.mark.parametrize("terms", ["a * b", "a + b + x", "a * b * x", "a + b * x"])
@limit_examples(3)
@given(table=draw_designs(), kind=st.sampled_from(["nonrobust", "HC3", "ml", "ordinal"]))
def test_storage_of_a_binary_predictor(terms, table, kind):
    is_first = (table["b"] == "u").to_numpy()
    labelled = table.assign(b=np.where(is_first, "yes", "no"))
    assume_overlap(kind, labelled, ["a:b", "a:b:x"])
    expected = fit_model(kind, terms, labelled)
    for dtype in (bool, int, float):
        fit = fit_model(kind, terms, table.assign(b=is_first.astype(dtype)))
        assert_same_fitted_values(expected, fit)
        assert_same_results(kind, expected, fit)


@limit_examples(12)
@given(
    table=draw_designs(),
    terms=st.sampled_from(DESIGN_TERMS),
    covariate=st.sampled_from(["x", "center(x)", "scale(x)", "poly(x, 2)"]),
    kind=st.sampled_from(LINEAR_KINDS),
    data=st.data(),
)
def test_counts_equal_repeated_rows(table, terms, covariate, kind, data):
    coding = data.draw(draw_codings(table, terms))
    terms = terms.replace("x", covariate)
    weighted_fit = fit_model(kind, terms, table, freq="n", coding=coding)
    repeated_fit = fit_model(kind, terms, table.loc[table.index.repeat(table["n"])], coding=coding)
    assert_frame_equal(weighted_fit.to_frame(), repeated_fit.to_frame(), **TOLERANCES)
    assert_same_results(kind, weighted_fit, repeated_fit)
    assert_series_equal(weighted_fit.to_statsmodels().bse, weighted_fit.bse.dropna(), rtol=1e-6)


@limit_examples(10)
@given(table=draw_designs(), terms=st.sampled_from(DESIGN_TERMS), data=st.data())
def test_summaries_equal_rows(table, terms, data):
    table = table.round({"x": 0, "w": 0})
    groups = table.groupby(["a", "b", "x", "w"], observed=True)["y"]
    summary = groups.agg(y="mean", n="size", sd="std").reset_index()
    coding = data.draw(draw_codings(table, terms))
    summary_fit = cl.ols_from_summary(f"y ~ {terms}", summary, n="n", sd="sd", coding=coding)
    row_fit = cl.ols(f"y ~ {terms}", table, coding=coding)
    assert_frame_equal(summary_fit.to_frame(), row_fit.to_frame(), **TOLERANCES)
    assert_same_results("nonrobust", summary_fit, row_fit)
    for access_rows in (lambda: summary_fit.resid, summary_fit.to_statsmodels):
        with pytest.raises(cl.InputError, match="group summaries"):
            access_rows()


@pytest.mark.parametrize("intercept", ["1", "0"])
@limit_examples(10)
@given(table=draw_designs(), terms=st.sampled_from(DESIGN_TERMS), data=st.data())
def test_weighted_predictions_equal_the_coefficients(intercept, table, terms, data):
    fit = cl.ols(f"y ~ {intercept} + {terms}", table, coding=data.draw(draw_codings(table, terms)))
    explanation = cl.explain(fit)
    predictions = fit.predict(explanation.means.index.to_frame())
    assert_close(explanation.means, predictions)
    assert_close(explanation.weights @ predictions, fit.params)
    is_flagged = explanation.sentences.str.startswith("not estimable")
    assert is_flagged.tolist() == fit.params.isna().tolist()


@limit_examples(8)
@given(table=draw_designs(), terms=st.sampled_from(DESIGN_TERMS), data=st.data())
def test_arrow_lengths_equal_the_coefficients(table, terms, data):
    terms = terms.replace("* w", "")
    fit = cl.ols(f"y ~ {terms}", table, coding=data.draw(draw_codings(table, terms)))
    ax = cl.plot_coding(fit)
    plt.close(ax.figure)
    lengths = [text.xy[1] - text.xyann[1] for text in ax.texts if not text.get_text()]
    labels = [text.get_text().replace("−", "-") for text in ax.texts if text.get_text()]
    legend = " ".join(text.get_text() for text in ax.get_legend().get_texts())
    covariate_step = float(legend.partition("× ")[2].partition(" ")[0].replace(",", "") or 1)
    assert len(lengths) == len(fit.params) - 1 or fit.params.isna().any()
    for length, label in zip(lengths, labels, strict=True):
        name, _, value = label.rpartition("\n")
        candidates = fit.params[[name.replace("\n", "")]] if name else fit.params.dropna()
        coefficient = candidates.iloc[np.argmin(abs(candidates - float(value)))]
        assert float(value) == pytest.approx(coefficient, rel=0.01, abs=0.005)
        is_slope = "x" in name.replace("\n", "").split(":")
        assert length == pytest.approx(coefficient * (covariate_step if is_slope else 1))


@limit_examples(12)
@given(level_count=st.integers(3, 11), rng=generators)
def test_letters_mark_exactly_the_significant_pairs(level_count, rng):
    means, sizes = rng.normal(size=level_count), rng.integers(2, 40, level_count)
    table = pd.DataFrame({"g": range(level_count), "mean": means, "n": sizes, "sd": 1.0})
    pairs = cl.pairwise(cl.ols_from_summary("mean ~ C(g)", table, n="n", sd="sd"), "g")
    letters = pairs.letters()["letters"].map(set)
    shares_letter = [
        bool(letters[pair.level] & letters[pair.versus]) for pair in pairs.itertuples()
    ]
    assert shares_letter == (pairs["pvalue"] >= 0.05).tolist()
    assert shares_letter == ((pairs["lower"] < 0) & (pairs["upper"] > 0)).tolist()

    # SciPy integrates for each p-value, so only the first pair is compared.
    pair = next(pairs.itertuples())
    indexes = [pair.level, pair.versus]
    q = np.ptp(means[indexes]) / np.sqrt(np.mean(1 / sizes[indexes]))
    expected = stats.studentized_range.sf(q, level_count, sizes.sum() - level_count)
    assert pair.pvalue == pytest.approx(expected, abs=1e-8)
