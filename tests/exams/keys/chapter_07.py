import re

import statsmodels.formula.api as smf

from tests.exams.helpers import read_data, read_table


def solve_short_slope(question):
    focus, omitted = question.given["focus"], question.given["omitted"]
    table = read_table(question)
    long_slopes = table[table.index.str.contains("+", regex=False)].set_index("Predictor")["Slope"]
    return long_slopes[focus] + long_slopes[omitted] * table.loc[f"{omitted} ~ {focus}", "Slope"]


def solve_adjusted_difference_interpretation(question):
    coefficient = read_table(question).loc[question.given["term"], "Coefficient"]
    direction = "higher" if coefficient > 0 else "lower"
    return rf"same value of `{question.given['covariate']}`.* {abs(coefficient):.2f} .*{direction}"


def solve_total_effect(question):
    edges = re.findall(r"- (\w+) → (\w+)", question.scenario)
    predictor_causes, outcome_causes = (
        {cause for cause, effect in edges if effect == question.given[role]}
        for role in ("predictor", "outcome")
    )
    return read_table(question).loc[", ".join(sorted(predictor_causes & outcome_causes)), "Slope"]


def solve_difference_without_overlap(question):
    table = read_table(question)
    (district,) = table.index[table["Lowest"] > table.loc["A", "Highest"]]
    return f"district {district}$"


def solve_standard_error_inflation(question):
    focus, predictors = question.given["focus"], question.given["predictors"]
    formula = re.search(r"`(\w+ ~ .*?)`", question.prompt)[1]
    data = read_data(question).dropna(subset=predictors)
    fit = smf.ols(formula, data).fit()
    uncorrelated_variance = fit.scale / (len(data) * data[focus].var(ddof=0))
    return fit.bse[focus] / uncorrelated_variance**0.5
