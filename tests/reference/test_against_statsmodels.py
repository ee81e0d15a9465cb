"""Compare catlib's fit to compressed cells with statsmodels' fit to the uncompressed rows."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import catlib as cl
from catlib.design import model_matrix
from catlib.models import family
from catlib.numerics import chunks

FORMULAS = [
    "1",
    "a",
    "a + b + x",
    "a * b",
    "a * x + b + w",
    "a * b * x",
    "x * w + a",
    "a / b",
    "a:b",
    "a:x",
    "0 + a + b",
    "0 + x",
    "a + np.log(w) + I(x**2)",
]


# Size limits that, set to 0, select the code paths for large tables.
SIZE_LIMITS = {
    "few rows": [],
    "many rows": [(family, "_MAX_UNCOMPRESSED_ROWS"), (chunks, "_CHUNK_ENTRIES")],
    "many cells": [(model_matrix, "_MAX_DENSE_ENTRIES")],
    "many bundles": [(model_matrix, "_MAX_DENSE_ENTRIES"), (model_matrix, "_MAX_BUNDLE_CELLS")],
}


@pytest.fixture(params=SIZE_LIMITS)
def data(request, monkeypatch):
    for module, name in SIZE_LIMITS[request.param]:
        monkeypatch.setattr(module, name, 0)
    rng = np.random.default_rng(3)
    row_count = 300
    table = pd.DataFrame(
        {
            "a": rng.choice(list("pqrs"), row_count, p=[0.4, 0.3, 0.15, 0.15]),
            "b": rng.choice(list("uv"), row_count),
            "x": rng.normal(size=row_count),
            "w": rng.uniform(50, 60, row_count),
        }
    )
    table["y"] = (
        table["x"] + (table["a"] == "q") + rng.normal(size=row_count) * (1 + (table["b"] == "u"))
    )
    return table.assign(z=(table["y"] > 0.3).astype(int))


def normalize_name(name):
    """Return a coefficient's name without patsy's "T." and spaces, with its variables sorted."""
    return ":".join(sorted(re.sub(r"(?<=\[)T\.| ", "", name).split(":")))


def assert_equal_by_name(actual, expected, rtol):
    actual, expected = (series.rename(normalize_name).sort_index() for series in (actual, expected))
    pd.testing.assert_series_equal(actual, expected, rtol=rtol, atol=0, check_names=False)


@pytest.mark.parametrize("cov_type", ["nonrobust", "HC1", "HC3"])
@pytest.mark.parametrize("terms", FORMULAS)
def test_least_squares(data, terms, cov_type):
    fit = cl.ols(f"y ~ {terms}", data, cov_type=cov_type)
    reference = smf.ols(f"y ~ {terms}", data).fit(cov_type=cov_type, use_t=True)
    for name in ["fittedvalues", "resid", "ssr", "scale", "llf", "aic", "bic", "df_resid"]:
        assert_allclose(getattr(fit, name), getattr(reference, name), rtol=1e-9, atol=1e-10)
    assert_allclose(fit.rsquared_adj, reference.rsquared_adj, atol=1e-10)
    for name in ["params", "bse", "pvalues"]:
        assert_equal_by_name(getattr(fit, name), getattr(reference, name), rtol=1e-7)
    expected = reference.get_prediction(data[:9]).summary_frame()
    actual = fit.predict(data[:9], interval="prediction")
    assert_allclose(actual[["lower", "upper"]], expected[["obs_ci_lower", "obs_ci_upper"]])
    assert_equal_by_name(fit.to_statsmodels().bse, fit.bse, rtol=1e-7)


@pytest.mark.parametrize("terms", FORMULAS)
def test_logit(data, terms):
    fit, reference = cl.logit(f"z ~ {terms}", data), smf.logit(f"z ~ {terms}", data).fit(disp=False)
    assert_allclose(fit.fittedvalues, reference.predict(), rtol=1e-7)
    assert_allclose(
        [fit.llf, fit.aic, fit.df_resid], [reference.llf, reference.aic, reference.df_resid]
    )
    for name in ["params", "bse"]:
        assert_equal_by_name(getattr(fit, name), getattr(reference, name), rtol=1e-6)
    assert_allclose(fit.to_statsmodels().cov_params(), fit.cov_params(), rtol=1e-6, atol=1e-9)


def test_redundant_columns_are_dropped_in_order(data):
    data = data.assign(c=data["a"].isin(["p", "q"]), v=2 * data["x"] + 1)
    fit, reference = cl.ols("y ~ c + a + x + v + w", data), smf.ols("y ~ a + x + w", data).fit()
    assert fit.params.index[fit.params.isna()].tolist() == ["a[s]", "v"]
    assert_allclose(fit.fittedvalues, reference.fittedvalues)
    assert_allclose(fit.bse[["x", "w"]], reference.bse[["x", "w"]])
    assert fit.dependencies() == ["a[s] = Intercept - c[True] - a[r]", "v = Intercept + 2 x"]
