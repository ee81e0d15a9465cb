import numpy as np
import statsmodels.formula.api as smf
from scipy import optimize
from scipy.special import expit

from tests.exams.helpers import read_data, read_table
from tests.exams.keys.choice_patterns import build_pattern
from tests.exams.keys.logistic_fits import read_formula


def solve_non_collapsibility(question):
    table = read_table(question)
    table.loc["Pooled"] = table.mean()
    odds = table / (1 - table)
    first, second, pooled = odds["Treated"] / odds["Control"]
    assert np.isclose(first, second, rtol=0.005)
    return build_pattern(f"is {pooled:.1f},", "even without confounding")


def solve_standardized_difference(question):
    table = read_table(question)
    rates = (table["Successes"] / table["People"]).to_numpy()
    row_differences = np.repeat(rates[1::2] - rates[::2], 2)
    return 100 * np.repeat(row_differences, table["People"]).mean()


def solve_separation(question):
    counts = read_table(question) + 0.5
    odds = counts["Successes"] / counts["Failures"]
    return build_pattern("no finite", f"is {odds['Treated'] / odds['Control']:.1f}.")


def solve_interaction_on_two_scales(question):
    age = question.given["age"] - 40
    design = np.array([[1, 0, age, 0], [1, 1, age, age]])
    control, treated = design @ read_table(question)["Coefficient"].to_numpy()
    return build_pattern(
        f"has {np.exp(treated - control):.2f} times", f"by {expit(treated) - expit(control):.2f}."
    )


def solve_firth_odds_ratio(question):
    model = smf.logit(read_formula(question), read_data(question))

    def compute_objective(coefficients):
        return -model.loglike(coefficients) - np.linalg.slogdet(-model.hessian(coefficients))[1] / 2

    start = np.zeros(len(model.exog_names))
    result = optimize.minimize(compute_objective, start, jac="3-point", tol=1e-7)
    return np.exp(result.x[model.exog_names.index("nv")])
