"""Tests of catlib.analyses.contingency."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import catlib as cl
from tests.printed import assert_printed
from tests.unit.helpers import EDUCATION_DATA, EDUCATION_LEVELS


def test_zero_count_is_not_adjusted():
    actual = cl.independence([[5, 0], [2, 4]])
    assert_printed(actual.pearson.statistic, "5.238")
    assert "below 5" in actual._repr_html_()


def test_yates_correction_is_off_by_default():
    actual = cl.independence([[12, 5], [5, 12]])
    values = [actual.pearson.statistic, actual.likelihood_ratio.statistic, actual.cramers_v]
    assert_printed(values, "5.7647 5.9398 .412")
    corrected = cl.independence([[12, 5], [5, 12]], correction=True)
    assert corrected.pearson.statistic == pytest.approx(4 * 3**2 / 8.5)
    assert_printed(corrected.likelihood_ratio.statistic, "5.9398")


def test_monte_carlo_pvalue_is_deterministic_for_a_seed():
    actual = cl.independence([[3, 1, 4], [1, 5, 2]])
    assert actual.exact().pvalue == actual.exact().pvalue != actual.exact(seed=1).pvalue


@pytest.mark.parametrize("correction", [False, True])
@pytest.mark.parametrize("axis", ["rows", "columns"])
def test_each_sub_table_matches_scipy(axis, correction):
    counts = pd.DataFrame([[9, 0, 4], [3, 0, 8], [5, 7, 2], [0, 6, 0], [0, 2, 0]], list("pqrst"))
    actual = cl.independence(counts if axis == "rows" else counts.T, correction=correction)
    pairs = actual.posthoc(axis=axis)
    assert {*zip(pairs["versus"], pairs["level"], strict=True)} == {
        *itertools.combinations("pqrst", 2)
    }
    for pair in pairs.itertuples():
        table = counts.loc[[pair.versus, pair.level]]
        expected = stats.chi2_contingency(table.loc[:, table.any()], correction)
        assert_allclose(
            [pair.statistic, pair.df, pair.pvalue],
            [expected.statistic, expected.dof, min(10 * expected.pvalue, 1)],
        )


def test_linear_by_linear_requires_a_declared_order():
    ordered = pd.crosstab(cl.factor(EDUCATION_DATA["y"], EDUCATION_LEVELS), EDUCATION_DATA["x"] > 3)
    alphabetical = pd.crosstab(EDUCATION_DATA["y"], EDUCATION_DATA["x"] > 3)
    assert np.isnan(cl.independence(alphabetical).linear_by_linear.statistic)
    correlation = np.corrcoef(
        EDUCATION_DATA["y"].map(EDUCATION_LEVELS.index), EDUCATION_DATA["x"] > 3
    )[0, 1]
    for result in (
        cl.independence(ordered),
        cl.independence(alphabetical, scores=([3, 1, 2], None)),
    ):
        assert_allclose(result.linear_by_linear.statistic, 8 * correlation**2)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([[3, 1, 0], [1, 2, 2], [0, 1, 3]], 0.246087),  # the observations are permuted
        ([[30, 20, 10], [22, 24, 19]], 0.1302),  # each cell's count is drawn
    ],
)
def test_random_tables_agree_with_complete_enumeration(counts, expected):
    """The expected values are from R's fisher.test."""
    standard_error = (expected * (1 - expected) / 100_000) ** 0.5
    assert cl.independence(counts).exact().pvalue == pytest.approx(expected, abs=4 * standard_error)
