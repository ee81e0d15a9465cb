import math

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from tests.exams.helpers import read_data, read_table


def solve_probability_from_cut_points(question):
    estimates, given = read_table(question)["Estimate"], question.given
    eta = estimates[f"influence[{given['influence']}]"] + estimates[f"type[{given['type']}]"]
    low = stats.logistic.cdf(estimates["Low|Medium"], loc=eta)
    high = stats.logistic.sf(estimates["Medium|High"], loc=eta)
    return {"Low": low, "Medium": 1 - low - high, "High": high}[given["outcome"]]


def solve_cumulative_odds_ratio_interpretation(question):
    ratio = math.exp(read_table(question).loc[question.given["term"], "Estimate"])
    comparison = "(Medium or High rather than Low|High rather than Low or Medium)"
    return f"odds of {comparison} are multiplied by {ratio:.2f}"


def solve_model_checks(question):
    table = read_table(question)
    brant, _, interaction = stats.chi2.sf(table["χ²"], table["df"])
    assert min(brant, interaction) < 0.05 < max(brant, interaction)
    dimension = "clinics" if interaction < brant else "two cuts"
    return rf"differ between the {dimension} \(p = {min(brant, interaction):.3f}\)"


def solve_odds_ratios_at_both_cuts(question):
    table = read_table(question)
    cumulative = table.cumsum(axis=1).div(table.sum(axis=1), axis=0).to_numpy()[:, :2]
    first_odds, second_odds = (1 - cumulative) / cumulative
    lower, upper = first_odds / second_odds
    return upper / lower


def solve_average_marginal_effect(question):
    data = read_data(question)
    design = pd.get_dummies(data[["treatment", "sex", "age"]], drop_first=True, dtype=float)
    model = OrderedModel(data["improved"].cat.codes, design, distr="logit")
    fit = model.fit(method="newton", disp=False)
    treated, placebo = (
        np.asarray(fit.predict(design.assign(treatment_Treated=value))).mean(axis=0)
        for value in (1, 0)
    )
    index = data["improved"].cat.categories.get_loc(question.given["outcome"])
    return 100 * (treated - placebo)[index]
