import numpy as np
from scipy.special import expit

from tests.exams.helpers import read_data, read_table
from tests.exams.keys.choice_patterns import build_pattern
from tests.exams.keys.logistic_fits import fit_logistic


def solve_average_marginal_effect(question):
    intercept, treatment, site = read_table(question)["Coefficient"]
    counts = read_table(question, 1)
    sizes = counts.sum(axis=1) if "everyone" in question.prompt else counts["Treated"]
    log_odds = intercept + site * np.repeat([0, 1], sizes)
    return 100 * (expit(log_odds + treatment).mean() - expit(log_odds).mean())


def solve_risk_ratio_for_opposite_outcome(question):
    risks = 1 - read_table(question)["Average prediction"]
    return risks["Treated"] / risks["Control"]


def solve_delta_method(question):
    table = read_table(question)
    gradient = table.pop("Gradient")
    return np.sqrt((np.outer(gradient, gradient) * table.to_numpy()).sum())


def solve_slopes_in_two_models(question):
    logistic, linear = read_table(question)["Coefficient"]
    probability = question.given["probability"]
    slope = 100 * logistic * (probability * (1 - probability))
    return build_pattern(f"is {slope:.2f} in", f"and {100 * linear:.2f} in")


def solve_average_slope(question):
    return 100 * fit_logistic(question, read_data(question)).get_margeff().margeff[-1]
