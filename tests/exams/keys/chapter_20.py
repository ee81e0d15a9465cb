import math

import numpy as np
import pandas as pd
import statsmodels.api as sm

from tests.exams.helpers import read_data, read_numbers, read_table


def compute_probabilities(logits):
    return np.exp(logits) / (1 + np.exp(logits).sum())


def solve_probability_from_softmax(question):
    table, given = read_table(question), question.given
    logits = (
        table.loc["Intercept"]
        + given["income"] * table.loc["husband_income"]
        + given["has_children"] * table.loc["children[present]"]
    )
    return compute_probabilities(logits)[given["outcome"]]


def solve_coefficient_interpretation(question):
    table = read_table(question)
    outcome, baseline = question.given["outcome"], question.given["baseline"]
    north, south = compute_probabilities(table.loc["Intercept"]), compute_probabilities(table.sum())
    ratio = (south[outcome] / (1 - south.sum())) / (north[outcome] / (1 - north.sum()))
    direction = "higher" if south[outcome] > north[outcome] else "lower"
    return f"odds of {outcome} against {baseline} are multiplied by {ratio:.2f},.* {direction}"


def solve_odds_ratio_with_new_baseline(question):
    row = read_table(question).loc[f"education[{question.given['level']}]"]
    return math.exp(row[question.given["first"]]) / math.exp(row[question.given["second"]])


def solve_likelihood_ratio_test(question):
    _, party_count, region_count, full, restricted = read_numbers(question.scenario)
    return f"= {2 * (full - restricted):.1f} on {(party_count - 1) * (region_count - 1):.0f} "


def solve_average_marginal_effect(question):
    data = read_data(question)[["vote", "education", "sex", "age"]].dropna()
    design = sm.add_constant(pd.get_dummies(data.drop(columns="vote"), drop_first=True, dtype=int))
    fit = sm.MNLogit(data["vote"].cat.codes, design).fit(disp=False)
    primary = design.assign(education_S=0, education_PS=0)
    other = primary.assign(**{f"education_{question.given['level']}": 1})
    differences = (fit.predict(other) - fit.predict(primary)).mean()
    return 100 * differences[data["vote"].cat.categories.get_loc(question.given["outcome"])]
