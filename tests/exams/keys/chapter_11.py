import re
from math import comb

import pandas as pd
import statsmodels.api as sm
from scipy import stats

from tests.exams.helpers import read_data, read_table


def read_counts(question):
    return read_table(question).drop(index="Total", columns="Total")


def solve_analysis_for_design(question):
    scenario = question.scenario
    has_covariates = "age in years" in scenario
    if "before and after" in scenario:
        return "McNemar"
    if "yes or no" in scenario:
        return "Logistic" if has_covariates else "Pearson"
    if "bus, car or bicycle" in scenario:
        return "Multinomial" if has_covariates else "Pearson"
    return "Poisson" if "the number of" in scenario else "ANOVA"


def solve_pearson_statistic(question):
    return stats.chi2_contingency(read_counts(question)).statistic


def solve_adjusted_residual_interpretation(question):
    counts = read_counts(question)
    row, column = question.given["row"], question.given["column"]
    cell = counts.index.get_loc(row), counts.columns.get_loc(column)
    residual = sm.stats.Table(counts.to_numpy(), shift_zeros=False).standardized_resids[cell]
    expected = counts.loc[row].sum() * counts[column].sum() / counts.to_numpy().sum()
    direction = "above" if residual > 0 else "below"
    return re.escape(f" {abs(residual):.1f} standard errors {direction} the {expected:.1f} ")


def solve_test_for_unordered_rows(question):
    pvalue = stats.chi2_contingency(read_table(question)).pvalue
    strength = "evidence" if pvalue < 0.05 else "no clear evidence"
    text = "< 0.001" if pvalue < 0.001 else f"= {pvalue:.3f}"
    return rf"^There is {strength} that .*\(p {text}\)"


def solve_adjusted_subtable_pvalue(question):
    data = read_data(question)
    counts = pd.crosstab(data["occupation"], data[question.given["outcome"]])
    test = stats.chi2_contingency(counts.loc[question.given["levels"]], correction=False)
    return comb(len(counts), 2) * test.pvalue
