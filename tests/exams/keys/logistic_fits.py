"""Fit the logistic regression that a scenario states, with statsmodels."""

import re

import statsmodels.api as sm
import statsmodels.formula.api as smf


def read_formula(question):
    return re.search(r"`(\w+ ~ [^`]+)`", question.scenario)[1]


def fit_logistic(question, data):
    """Fit the scenario's formula for the outcome yes. The covariate's coefficient is last."""
    formula = read_formula(question)
    outcome = formula.split()[0]
    data = data.assign(**{outcome: (data[outcome] == "yes").astype(int)})
    return smf.glm(formula, data, family=sm.families.Binomial()).fit(tol=1e-10)
