"""Numerical accuracy on ill-conditioned data, against NIST's values and rational arithmetic."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

import catlib as cl
from tests.reference.rational import solve_exact_least_squares

NIST_DATASETS = ["SiRstv", "AtmWtAg", *(f"SmLs0{i}" for i in range(1, 10))]


@pytest.mark.parametrize("formula", ["y ~ C(g)", "y ~ 0 + C(g)"])
@pytest.mark.parametrize("name", NIST_DATASETS)
def test_certified_anova(name, formula):
    path = files("scipy") / "stats/tests/data/nist_anova" / f"{name}.dat"
    lines = path.read_text().splitlines()
    certified = float(next(line for line in lines if line.startswith("Between")).split()[-1])
    fit = cl.ols(formula, pd.DataFrame(np.loadtxt(lines[60:]), columns=["g", "y"]))
    # SmLs07 to SmLs09 have 13 constant leading digits, so float64 stores only about 4 more.
    digits = 3.5 if name in ("SmLs07", "SmLs08", "SmLs09") else 9
    for actual in (
        fit.fvalue,
        *(cl.anova(fit, anova_type)["statistic"].item() for anova_type in (1, 2, 3)),
    ):
        assert abs(actual / certified - 1) < 10**-digits


@pytest.mark.parametrize(
    "formula",
    ["y ~ x + g", "y ~ x * g", "y ~ 0 + x + g", "y ~ g / x", "y ~ x * w", "y ~ x * h + w * h"],
)
@pytest.mark.parametrize("shift", [0, 2000, 1e9])
def test_covariates_far_from_zero(unbalanced_data, formula, shift):
    data = unbalanced_data.assign(
        x=unbalanced_data["x"] + shift, w=(unbalanced_data["x"] ** 2 % 7) + min(shift, 1e6)
    )
    fit = cl.ols(formula, data, coding={"g": cl.Effects()} if "g" in formula else None)
    expected = solve_exact_least_squares(
        fit.design_matrix().to_numpy().T.tolist(), unbalanced_data["y"].tolist()
    )
    np.testing.assert_allclose(fit.params, expected, rtol=1e-9)


def test_a_cubic_in_calendar_years():
    data = pd.DataFrame({"x": np.arange(1980.0, 2025), "y": np.sin(np.arange(45))})
    fit = cl.ols("y ~ x + I(x**2) + I(x**3)", data)
    expected = solve_exact_least_squares(
        [(data["x"] ** k).tolist() for k in range(4)], data["y"].tolist()
    )
    np.testing.assert_allclose(fit.params, expected, rtol=1e-8)
