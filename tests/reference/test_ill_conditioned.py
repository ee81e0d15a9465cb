"""Ill-conditioned designs, with few rows and with enough rows for the cross-product method.

Repeating a table leaves its coefficients unchanged, so each has the same exact solution.
"""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import catlib as cl
from catlib.design import compression
from tests.reference.rational import solve_exact_least_squares

LARGE_ROW_COUNT = 120_000


def repeat_rows(table, min_row_count):
    return table.iloc[np.tile(np.arange(len(table)), -(-min_row_count // len(table)))]


def solve_exactly(design, outcome):
    return solve_exact_least_squares(np.transpose(design).tolist(), outcome.tolist())


@pytest.fixture
def used_cross_products(monkeypatch):
    """A list of whether each compression accepted the cross-products."""
    decisions, reduce = [], compression._reduce_by_cross_products

    def record_decision(*arguments):
        decisions.append((result := reduce(*arguments)) is not None)
        return result

    monkeypatch.setattr(compression, "_reduce_by_cross_products", record_decision)
    return decisions


@pytest.mark.parametrize("row_count", [1, LARGE_ROW_COUNT])
def test_longley(row_count):
    data = sm.datasets.longley.load_pandas()
    fit = cl.ols(f"TOTEMP ~ {' + '.join(data.exog)}", repeat_rows(data.data, row_count))
    expected = solve_exactly(sm.add_constant(data.exog).to_numpy(), data.endog)
    np.testing.assert_allclose(fit.params, expected, rtol=1e-9)


@pytest.mark.parametrize("row_count", [1, LARGE_ROW_COUNT])
@pytest.mark.parametrize("ratio", [1, 0.1])
def test_a_quintic_has_its_known_coefficients(ratio, row_count):
    """These are NIST's Wampler1 and Wampler2."""
    x, expected = np.arange(21.0), ratio ** np.arange(6.0)
    table = pd.DataFrame({"x": x, "y": np.polynomial.polynomial.polyval(x, expected)})
    terms = " + ".join(f"I(x**{power})" for power in range(2, 6))
    fit = cl.ols(f"y ~ x + {terms}", repeat_rows(table, row_count))
    np.testing.assert_allclose(fit.params, expected, rtol=1e-8)


@pytest.mark.parametrize("level_count", [2, 12])
@pytest.mark.parametrize(
    ("noise", "expects_cross_products"), [(1, True), (0.03, True), (0.005, False), (1e-5, False)]
)
def test_the_condition_number_selects_the_method(
    noise, expects_cross_products, level_count, used_cross_products
):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": np.arange(60) % level_count, "x": rng.normal(size=60)})
    table["z"] = table["x"] + 0.2 * table["g"] / level_count + noise * rng.normal(size=60)
    table["y"] = table["x"] + table["z"] + rng.normal(size=60)
    design = np.column_stack([np.ones(60), np.eye(level_count)[table["g"], 1:], table[["x", "z"]]])
    fit = cl.ols("y ~ C(g) + x + z", repeat_rows(table, LARGE_ROW_COUNT))
    assert used_cross_products == [expects_cross_products]
    np.testing.assert_allclose(fit.params, solve_exactly(design, table["y"]), rtol=1e-8)


@pytest.mark.parametrize(("spread", "expects_cross_products"), [(1, True), (1e-4, False)])
def test_the_worst_group_selects_the_method_for_varying_slopes(
    spread, expects_cross_products, used_cross_products
):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": np.arange(60) % 3, "h": np.arange(60) % 4 == 0})
    table["x"] = 1 + rng.normal(size=60) * np.where(table["g"] == 2, spread, 1)
    table["z"], table["y"] = rng.normal(size=(2, 60))
    dummies = np.eye(3)[table["g"], 1:]
    design = np.column_stack(
        [np.ones(60), dummies, table[["x", "h", "z"]].astype(float), dummies * table[["x"]].values]
    )
    fit = cl.ols("y ~ C(g) + x + h + z + C(g):x", repeat_rows(table, LARGE_ROW_COUNT))
    assert used_cross_products == [expects_cross_products]
    np.testing.assert_allclose(fit.params, solve_exactly(design, table["y"]), rtol=1e-8)


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_a_large_binomial_fit_equals_the_fit_to_its_counts(link, used_cross_products):
    wells = cl.load("wells").assign(count=200)
    formula, options = "switch ~ arsenic + distance + association", {"family": "binomial"}
    expected = cl.glm(formula, wells, freq="count", link=link, **options)
    actual = cl.glm(formula, repeat_rows(wells, 200 * len(wells)), link=link, **options)
    assert sum(used_cross_products) > 3
    np.testing.assert_allclose(actual.params, expected.params, rtol=1e-9)
    np.testing.assert_allclose(actual.bse, expected.bse, rtol=1e-9)
