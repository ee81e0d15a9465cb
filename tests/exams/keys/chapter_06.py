import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from tests.exams.helpers import read_data, read_numbers, read_table
from tests.exams.keys.coefficient_tables import (
    build_difference_pattern,
    extract_level,
    read_coefficients,
)


def solve_omitted_level_mean(question):
    intercept, *effects = read_coefficients(question)
    other_means = intercept + np.array(effects)
    return (len(effects) + 1) * intercept - other_means.sum()


def solve_coefficient_under_coding(question):
    coefficients = read_coefficients(question)
    if "Intercept" not in coefficients:
        baseline = "zero"
    elif "sum-to-zero" in question.scenario:
        baseline = f"the mean of the {len(coefficients)} means"
    else:
        baseline = f"the mean for {question.given['other']}"
    level = question.given["level"]
    return build_difference_pattern(level, baseline, coefficients[level])


def solve_dummy_trap(question):
    (intercept,) = read_numbers(read_coefficients(question)["Intercept"])
    return rf"is {intercept:.2f} .* measured from it"


def solve_standard_error_from_covariance(question):
    covariance = read_table(question).rename(index=extract_level, columns=extract_level)
    level, other = question.given["level"], question.given["other"]
    weights = pd.Series({level: 1, other: -1} if other else {"Intercept": 1, level: 1})
    return np.sqrt(weights @ covariance.loc[weights.index, weights.index] @ weights)


def solve_omitted_effect_t_statistic(question):
    given = question.given
    fit = smf.ols(f"{given['outcome']} ~ 0 + {given['factor']}", read_data(question)).fit()
    is_level = fit.params.index.map(extract_level) == given["level"]
    return fit.t_test(is_level - 1 / len(is_level)).tvalue.item()
