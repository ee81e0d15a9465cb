import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

from tests.exams.helpers import read_data, read_numbers, read_table


def fit_cohort(question):
    table = read_table(question)
    design = [[1, 0], [1, 1]]
    model = sm.Poisson(table["Events"].to_numpy(), design, exposure=table["Person-years"].values)
    rates = (table["Events"] / table["Person-years"]).to_numpy()
    coefficients = np.linalg.solve(design, np.log(rates))
    assert np.allclose(model.score(coefficients), 0)
    return coefficients[1], np.sqrt(np.linalg.inv(-model.hessian(coefficients))[1, 1])


def solve_rate_ratio_interval(question):
    coefficient, std_error = fit_cohort(question)
    return np.exp(coefficient + (1.96 if "upper" in question.prompt else -1.96) * std_error)


def solve_missing_offset(question):
    coefficient, _ = fit_cohort(question)
    return np.exp(coefficient)


def solve_quasi_poisson_statistic(question):
    coefficient, std_error, *_ = read_numbers(question.scenario)
    pearson, df = read_table(question).loc["Pearson's X²"]
    return coefficient / np.sqrt(std_error**2 * pearson / df)


def solve_excess_zeros(question):
    row_count, observed, mean, theta, *_ = read_numbers(question.scenario)
    expected = row_count * stats.nbinom.pmf(0, theta, theta / (theta + mean))
    verdict = "clearly too few" if observed > 1.1 * expected else "close to the data"
    return f"about {expected:.0f} zeros, which is {verdict}"


def solve_adjusted_rate_ratio(question):
    data = read_data(question)
    fit = smf.glm(
        "claims ~ district + engine + age",
        data,
        family=sm.families.Poisson(),
        offset=np.log(data["holders"]),
    ).fit()
    return np.exp(fit.params[f"{question.given['factor']}[T.{question.given['level']}]"])
