"""Tests of catlib.numerics.quasi_newton."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import special, stats

import catlib as cl
from catlib.models.family import Family
from catlib.numerics import quasi_newton


def simulate_rows(level_sizes):
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(len(level_sizes)), level_sizes)
    x = rng.normal(size=len(codes)) + codes / 4
    y = (rng.random(len(codes)) < special.expit(x - 1)).astype(int)
    return pd.DataFrame({"g": pd.Categorical(codes), "x": x, "y": y})


@pytest.mark.parametrize("max_iterations", [40, 0], ids=["BFGS", "Newton fallback"])
def test_limits_and_statistics_match_constrained_statsmodels_fits(monkeypatch, max_iterations):
    monkeypatch.setattr(quasi_newton, "_MAX_ITERATIONS", max_iterations)
    data = simulate_rows([300, 8, 15, 40, 100])
    table = cl.odds_ratios(cl.logit("y ~ g + x", data))
    matrix = np.column_stack([np.ones(len(data)), np.eye(5)[data["g"].cat.codes, 1:], data["x"]])

    def compute_deviance(columns, offset=None):
        model = sm.GLM(data["y"], columns, sm.families.Binomial(), offset=offset)
        return model.fit(tol=1e-12).deviance

    for index, (_, row) in enumerate(table.iterrows()):
        deviances = [
            compute_deviance(np.delete(matrix, index, 1), value * matrix[:, index])
            for value in np.log([row["lower"], row["upper"], 1])
        ]
        expected = [stats.chi2.ppf(0.95, 1)] * 2 + [row["statistic"] ** 2]
        assert_allclose(np.subtract(deviances, compute_deviance(matrix)), expected, atol=1e-8)


def test_profiles_compute_no_information_matrix(monkeypatch):
    fit = cl.logit("y ~ g + x", simulate_rows([200] * 10))
    monkeypatch.delattr(Family, "compute_gram")
    assert cl.odds_ratios(fit)[["lower", "upper"]].notna().all(axis=None)
