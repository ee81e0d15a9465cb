import re

import numpy as np
from scipy import stats

from tests.exams.helpers import read_data, read_numbers, read_table


def solve_slope_interval(question):
    lower, upper = question.given["distance"] * read_table(question).iloc[1][["lower", "upper"]]
    return rf"mean `\w+` is {lower:.2f} to {upper:.2f} "


def solve_residual_sd(question):
    row_count, missing_count, ss_total, r_squared = read_numbers(question.scenario)
    return np.sqrt(ss_total * (1 - r_squared) / (row_count - missing_count - 2))


def solve_residual_pattern(question):
    residuals = read_table(question)["Mean residual"]
    middle = residuals["Middle"]
    assert (residuals[["Lowest", "Highest"]] * middle < 0).all()
    return rf"curved.* {abs(middle):.1f} kg too {'low' if middle > 0 else 'high'}"


def solve_influential_row(question):
    row_count, mean, sd = read_numbers(question.scenario)[:3]
    residuals = read_table(question)["Residual"]
    deviations = residuals.index.astype(float).to_numpy() - mean
    leverages = 1 / row_count + deviations**2 / ((row_count - 1) * sd**2)
    slope_changes = deviations * residuals / (1 - leverages)
    return re.escape(f"house of {slope_changes.abs().idxmax()} square")


def solve_winsorized_slope(question):
    given = question.given
    x, y = read_data(question)[[given["predictor"], given["outcome"]]].dropna().to_numpy().T
    return stats.linregress(x, np.minimum(y, np.percentile(y, given["percentile"]))).slope
