import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from tests.exams.helpers import read_data, read_numbers, read_table
from tests.exams.keys.coefficient_tables import build_comparison_pattern


def solve_mean_from_coefficients(question):
    coefficients = read_table(question)["Coefficient"]
    return coefficients["Intercept"] + coefficients[f"occupation[{question.given['level']}]"]


def solve_comparison_in_words(question):
    return build_comparison_pattern(question)


def solve_dummy_t_statistic(question):
    table = read_table(question)[["Mean", "SD", "n"]]
    level, reference = (table.loc[question.given[name]] for name in ["level", "reference"])
    return stats.ttest_ind_from_stats(*level, *reference).statistic


def solve_numeric_codes(question):
    table = read_table(question)
    slope = read_numbers(question.scenario.partition("the slope is")[2])[0]
    expected = np.polyfit(table["Code"], table["Mean"], 1, w=np.sqrt(table["n"]))[0]
    assert slope == pytest.approx(expected, abs=0.01)
    return rf"{abs(slope):.2f}, is a trend over these codes"


def solve_coefficient_with_new_reference(question):
    term = f"C(occupation, Treatment({question.given['reference']!r}))"
    fit = smf.ols(f"wage ~ {term}", read_data(question)).fit()
    return fit.params[f"{term}[T.{question.given['level']}]"]
