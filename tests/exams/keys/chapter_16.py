import numpy as np

from tests.exams.helpers import read_data, read_numbers, read_table
from tests.exams.keys.choice_patterns import build_pattern
from tests.exams.keys.logistic_fits import fit_logistic


def solve_binned_residual(question):
    row_count, success_count, fitted, *_ = read_numbers(question.scenario)
    residual = success_count / row_count - fitted
    margin = 2 * np.sqrt(row_count * fitted * (1 - fitted)) / row_count
    return build_pattern(
        "predicts fewer" if residual > 0 else "predicts more",
        "outside" if abs(residual) > margin else "inside",
        f"±{margin:.3f}",
    )


def solve_linear_spline(question):
    coefficients = read_table(question)["Coefficient"]
    younger, older = (
        np.exp(coefficients @ [1, age, max(age - question.given["knot"], 0)])
        for age in question.given["ages"]
    )
    return older / younger


def solve_information_criteria(question):
    row_count, level_count, *_ = read_numbers(question.scenario)
    deviances = read_table(question)["Deviance"].to_numpy()
    coefficient_counts = np.array([3, 2 + level_count])
    fragments = []
    for name, penalty in [("AIC", 2), ("BIC", np.log(row_count))]:
        smaller, larger = deviances + penalty * coefficient_counts
        verb, decision = ("falls", "adding") if larger < smaller else ("rises", "omitting")
        fragments.append(f"{name} {verb} by {abs(larger - smaller):.1f}, which favours {decision}")
    return build_pattern(*fragments)


def solve_auc_after_selection(question):
    test_auc = read_table(question)["AUC"].filter(like="other").item()
    return build_pattern("rank", f"{test_auc:.0%}")


def solve_refit_without_influential_row(question):
    data = read_data(question)
    fit = fit_logistic(question, data)
    leverage = fit.get_hat_matrix_diag()
    distances = fit.resid_pearson**2 * leverage / (1 - leverage) ** 2
    return fit_logistic(question, data.drop(distances.idxmax())).params.iloc[-1]
