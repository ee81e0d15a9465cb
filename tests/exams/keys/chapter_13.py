import numpy as np
from scipy.special import expit

from tests.exams.helpers import read_data, read_table
from tests.exams.keys.choice_patterns import build_pattern
from tests.exams.keys.logistic_fits import fit_logistic


def solve_probability_from_coefficients(question):
    return expit(read_table(question)["Coefficient"] @ [1, 1, question.given["value"]])


def solve_coefficient_interpretation(question):
    odds_ratio = np.exp(read_table(question).loc["group[Treated]", "Coefficient"])
    return build_pattern("multiplies the odds", f"by {odds_ratio:.2f}.")


def solve_deviance_test(question):
    deviances = read_table(question)["Deviance"]
    statistic = deviances["age"] - deviances["age + region"]
    return build_pattern(f"= {statistic:.1f} on {question.given['level_count'] - 1} ")


def solve_classification_table(question):
    counts = read_table(question).to_numpy()
    totals = counts.sum(axis=1)
    gain = 100 * counts.trace() / counts.sum() - 100 * totals.max() / counts.sum()
    return build_pattern(f"is {100 * counts[0, 0] / totals[0]:.1f}%", f"is {gain:.1f} percentage")


def solve_odds_ratio_for_step(question):
    slope = fit_logistic(question, read_data(question)).params.iloc[-1]
    return np.exp(slope) ** question.given["step"]
