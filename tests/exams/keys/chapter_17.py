import numpy as np
import statsmodels.api as sm
from scipy import stats

from tests.exams.helpers import read_data, read_numbers, read_table
from tests.exams.keys.choice_patterns import build_pattern

LINKS = {
    "logit": sm.families.links.Logit(),
    "probit": sm.families.links.Probit(),
    "cloglog": sm.families.links.CLogLog(),
}


def solve_family_and_variance(question):
    numbers = read_numbers(question.scenario)
    means = np.array(numbers[-2:])
    if "out of" in question.scenario:
        family, variances = "binomial", stats.binom.var(numbers[0], means / numbers[0])
    elif "the number of" in question.scenario:
        family, variances = "Poisson", stats.poisson.var(means)
    else:
        family, variances = "gamma", stats.gamma.var(1, scale=means)
    return build_pattern(family, f"is {variances[1] / variances[0]:.2f} times")


def solve_latent_percentile(question):
    intercept, slope = read_table(question)["Coefficient"]
    eta = LINKS[question.given["link"]](question.given["percent"] / 100)
    if question.given["link"] == "probit":
        eta = round(eta, 3)  # the precision of the z-score in the scenario
    return (eta - intercept) / slope


def solve_goodness_of_fit(question):
    deviance, df, _ = read_table(question).loc["One row for each dose"]
    verdict = "finds evidence" if stats.chi2.sf(deviance, df) < 0.05 else "finds no evidence"
    return build_pattern(f"of {deviance:.1f} is", verdict)


def solve_link_comparison(question):
    aic = read_table(question)["Deviance"] + 2 * 2
    return build_pattern(f"The {aic.idxmin()} model", f"{aic.max() - aic.min():.2f} in AIC")


def solve_grouped_deviance(question):
    data = read_data(question)
    predictor = data["age"] if question.given["term"] == "age" else np.log(data["age"])
    outcome = np.column_stack([data["reached"], data["girls"] - data["reached"]])
    family = sm.families.Binomial(LINKS[question.given["link"]])
    return sm.GLM(outcome, sm.add_constant(predictor), family).fit().deviance
