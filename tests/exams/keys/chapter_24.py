import re
from io import StringIO

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from tests.exams.helpers import read_data, read_numbers, read_table


def solve_erased_level(question):
    levels = question.given["levels"]
    parsed = pd.read_csv(StringIO("\n".join(["level", *levels])))["level"]
    (erased,) = set(levels) - set(parsed)
    coefficient = read_table(question)["Estimate"].iloc[1]
    return f"{coefficient} dollars above the {min(parsed.dropna())} mean, .* answered {erased}"


def solve_mean_without_missing_codes(question):
    row_count, blank_count, code_count, code, raw_mean = read_numbers(question.scenario)
    code_proportion = code_count / (row_count - blank_count)
    return (raw_mean - code_proportion * code) / (1 - code_proportion)


def solve_model_choice(question):
    model = "ordinal" if re.search(r"1 (poor|low|never)", question.scenario) else "multinomial"
    remedy = "errors clustered" if "villages at random" in question.scenario else "sampling weights"
    return f"Fit {model} regression .* with {remedy}"


def solve_residual_sd_from_cells(question):
    """Build rows with each cell's mean and SD, and sum their squared residuals."""
    table = read_table(question)
    residual_ss = 0
    for row_count, mean, sd, fitted in table[["n", "mean", "sd", "fitted"]].to_numpy():
        values = np.linspace(-1, 1, int(row_count))
        residual_ss += ((mean + sd * values / values.std(ddof=1) - fitted) ** 2).sum()
    return np.sqrt(residual_ss / (table["n"].sum() - 3))


def solve_slope_without_influential_row(question):
    data, covariate = read_data(question), question.given["covariate"]
    formula = f"ozone ~ {covariate} + C(month)"
    fit = smf.ols(formula, data).fit()
    row = fit.resid.index[np.argmax(fit.get_influence().cooks_distance[0])]
    return smf.ols(formula, data.drop(row)).fit().params[covariate]
