"""Tests of catlib.plots.means."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import catlib as cl


def test_termplot_of_one_factor_draws_the_data_and_the_means(unbalanced_data):
    ax = cl.termplot(cl.ols("y ~ g", unbalanced_data), "g")
    points = np.concatenate([collection.get_offsets()[:, 1] for collection in ax.collections[:3]])
    np.testing.assert_allclose(points, unbalanced_data["y"])
    np.testing.assert_allclose(ax.lines[0].get_ydata(), unbalanced_data.groupby("g")["y"].mean())


@pytest.mark.parametrize("term", ["log(x)", "I(1 / x)", "poly(x, 2)"])
def test_partial_residuals_of_a_single_term_equal_the_data(term):
    x = [1, 3, 10, 30, 100, 300, 1e3, 1e4, 1e5]
    data = pd.DataFrame({"x": x, "y": [0.1, 1, 2.4, 3.3, 4.7, 5.6, 7, 9.1, 11.6]})
    ax = cl.termplot(cl.ols(f"y ~ {term}", data), "x")
    assert_allclose(ax.collections[0].get_offsets(), data)


@pytest.mark.parametrize(
    "terms", ["age * sex + C(group)", "age + I((age > 30) & (group > 0))", "age + I(sex == 'Male')"]
)
def test_prediction_curve_averages_over_the_rows(terms):
    data = cl.load("donner").assign(group=np.arange(45) % 3, count=1 + np.arange(45) % 4)
    fit = cl.logit(f"status ~ {terms}", data, freq="count")
    ages, curve = cl.plot_predictions(fit, "age").lines[0].get_data()
    for age, actual in zip(ages[::15], curve[::15], strict=True):
        expected = np.average(fit.predict(data.assign(age=age)), weights=data["count"])
        assert_allclose(actual, expected, rtol=1e-10)
