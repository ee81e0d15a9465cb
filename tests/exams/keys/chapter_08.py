import numpy as np
import statsmodels.formula.api as smf

from tests.exams.helpers import read_data, read_table


def solve_step_from_miscoded_fit(question):
    means = read_table(question).assign(Intercept=1) @ read_table(question, 1)["Coefficient"]
    return means[question.given["later"]] - means[question.given["earlier"]]


def solve_ordered_coding_interpretation(question):
    coefficient = read_table(question).loc[question.given["term"], "Coefficient"]
    first, second, _ = question.given["levels"]
    baseline = f"{first} and {second}" if "Helmert" in question.scenario else second
    direction = "higher" if coefficient > 0 else "lower"
    return rf" {abs(coefficient):.2f} .*{direction} .* for {baseline}\.$"


def solve_slope_from_linear_contrast(question):
    doses = read_table(question).index.astype(float).to_numpy()
    centred = doses - doses.mean()
    linear = read_table(question, 1).loc["dose[linear]", "Coefficient"]
    return np.polyfit(doses, linear * centred / np.linalg.norm(centred), 1)[0]


def solve_omitted_weighted_effect(question):
    table = read_table(question)
    printed = table.dropna()
    omitted_size = table["Workers"].sum() - printed["Workers"].sum()
    return -(printed["Workers"] @ printed["Coefficient"]) / omitted_size


def solve_adjusted_planned_contrast(question):
    formula = f"wage ~ 0 + occupation + {question.given['covariate']}"
    intercepts = smf.ols(formula, read_data(question)).fit().params
    positive, negative = (
        np.mean([intercepts[f"occupation[{level}]"] for level in question.given[side]])
        for side in ("positive", "negative")
    )
    return positive - negative
