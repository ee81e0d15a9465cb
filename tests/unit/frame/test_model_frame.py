"""Tests of catlib.frame.model_frame."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import catlib as cl
from tests.printed import assert_printed


def test_unused_level_is_dropped(unbalanced_data):
    fit = cl.ols("y ~ g", unbalanced_data.astype({"g": "category"}).query("g != 'a'"))
    assert_printed(fit.fvalue, "15.90")
    assert fit.df_model == 1


def test_factor_with_one_level_is_rejected(unbalanced_data):
    with pytest.raises(ValueError, match="g has only one level, 'a'"):
        cl.ols("y ~ g + x", unbalanced_data.query("g == 'a'"))


def test_duplicate_column_names_are_rejected(unbalanced_data):
    with pytest.raises(cl.InputError, match="2 columns named 'x'"):
        cl.ols("y ~ x", pd.concat([unbalanced_data, unbalanced_data["x"]], axis=1))


def test_level_dropped_for_missing_values_is_reported(unbalanced_data):
    fit = cl.ols(
        "y ~ g + x",
        unbalanced_data.assign(x=unbalanced_data["x"].mask(unbalanced_data["g"] == "a")),
    )
    assert "No rows are left with g = a" in fit._repr_html_()
    assert fit.rows_used.tolist() == (unbalanced_data["g"] != "a").tolist()


@pytest.mark.parametrize("terms", ["x + z", "z + x + I(x * z)", "x * z", "I(x) + z", "z:x + z"])
def test_a_fit_keeps_its_own_copy_of_the_numbers(terms):
    values = np.random.default_rng(0).normal(size=(3, 20))
    data = pd.DataFrame(dict(zip("yxz", values, strict=True)), copy=False)
    expected = smf.ols(f"y ~ {terms}", data.copy()).fit()
    fit = cl.ols(f"y ~ {terms}", data)
    values[:] = 0
    assert not data.any(axis=None)
    np.testing.assert_allclose(fit.fittedvalues, expected.fittedvalues)
    np.testing.assert_allclose(fit.resid, expected.resid)
