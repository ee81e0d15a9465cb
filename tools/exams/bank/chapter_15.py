"""Marginal effects."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from tools.exams.formatting import (
    format_code,
    format_number,
    format_operand,
    format_table,
    join_paragraphs,
)
from tools.exams.question import (
    Misconception,
    Question,
    build_number_choices,
    build_numeric_key,
    require,
)
from tools.exams.scenarios.crossed_choices import build_crossed_choices
from tools.exams.scenarios.logistic_studies import STUDIES, fit_study, format_coefficients
from tools.exams.scenarios.random_values import draw_item, draw_rounded
from tools.exams.scenarios.ratio_misconceptions import ODDS_RATIO_AS_RISK_RATIO
from tools.exams.scenarios.treatment_settings import SETTINGS
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

EFFECT_AT_MEAN_AS_AVERAGE = Misconception(
    "The effect at the mean read as the average effect",
    "The prediction at the mean is not the mean of the predictions. Convert to probabilities "
    "first, and average afterwards.",
)
WRONG_AVERAGING_ROWS = Misconception(
    "An average over the wrong rows",
    "An average marginal effect belongs to a set of rows. Weight the sites by their numbers among "
    "the people whom the question names.",
)
EQUAL_WEIGHTS = Misconception(
    "Equal weights for unequal strata",
    "Equal weights describe a population that is split evenly between the sites. These people "
    "are not.",
)
RECIPROCAL_RISK_RATIO = Misconception(
    "A risk ratio inverted for the opposite outcome",
    "An odds ratio inverts when you count the other outcome, but a risk ratio does not. Subtract "
    "each probability from 1, and then divide.",
)
DIFFERENCE_AS_RELATIVE_CHANGE = Misconception(
    "Percentage points read as a relative change",
    "A fall of 10 percentage points does not multiply a probability by 0.90. Divide the two "
    "probabilities.",
)
DIVIDE_BY_FOUR_EVERYWHERE = Misconception(
    "The divide-by-four rule applied at any probability",
    "A quarter of the coefficient is the steepest slope, reached at a probability of one half. "
    "Elsewhere, multiply the coefficient by π(1 − π).",
)
LINEAR_COEFFICIENT_CONVERTED = Misconception(
    "A linear probability coefficient converted like a logistic one",
    "A linear probability model's coefficient is already a slope in probability, and is the same "
    "for everyone.",
)


@define_template()
def ask_average_marginal_effect(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    intercept, coefficient = draw_rounded(rng, -1, 0), draw_rounded(rng, 0.7, 1.5)
    site_coefficient = draw_rounded(rng, 2, 3.5)
    counts = pd.DataFrame(
        10 * rng.integers(4, 40, (2, 2)), ["Site A", "Site B"], ["Control", "Treated"]
    )
    populations = {
        "everyone in the study": counts.sum(axis=1),
        "the people in the Treated group": counts["Treated"],
    }
    population, other_population = map(str, rng.permutation(list(populations)))
    weights = populations[population].to_numpy()
    log_odds = intercept + np.array([0, site_coefficient])
    control, treated = expit(log_odds), expit(log_odds + coefficient)
    differences = 100 * (treated - control)
    effect = np.average(differences, weights=weights)
    mean_log_odds = np.average(log_odds, weights=weights)
    effect_at_mean = 100 * (expit(mean_log_odds + coefficient) - expit(mean_log_odds))
    steps = " ".join(
        f"At site {site} the log odds are {format_number(log_odds[index], 2)} for Control and "
        f"{format_number(log_odds[index] + coefficient, 2)} for Treated, so the probabilities are "
        f"{control[index]:.4f} and {treated[index]:.4f}."
        for index, site in enumerate("AB")
    )
    return Question(
        scenario=join_paragraphs(
            f"{setting.description} This is a logistic regression for {setting.success}, with "
            "Control and site A as the reference levels.",
            format_coefficients(
                {"Intercept": intercept, "group[Treated]": coefficient, "site[B]": site_coefficient}
            ),
            "These are the numbers of people.",
            format_table(counts),
        ),
        prompt=f"What is the average marginal effect, Treated minus Control, over {population}?",
        key=build_number_choices(
            effect,
            {
                EFFECT_AT_MEAN_AS_AVERAGE: effect_at_mean,
                WRONG_AVERAGING_ROWS: np.average(
                    differences, weights=populations[other_population]
                ),
                EQUAL_WEIGHTS: differences.mean(),
            },
            decimals=1,
            pattern="{} percentage points",
        ),
        solution=(
            f"{steps} Weight the differences, in percentage points, by the numbers of people: "
            f"({weights[0]} × {differences[0]:.2f} + {weights[1]} × {differences[1]:.2f}) / "
            f"{weights.sum()} = {effect:.1f}. Over {population}, the model expects about "
            f"{effect:.0f} more cases of {setting.success} per 100 with treatment than without."
        ),
    )


@define_template()
def ask_risk_ratio_for_opposite_outcome(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    control = draw_rounded(rng, 0.45, 0.75, 3)
    treated = round(control + rng.uniform(0.12, 0.2), 3)
    ratio = (1 - treated) / (1 - control)
    table = pd.DataFrame({"Average prediction": [control, treated]}, index=["Control", "Treated"])
    return Question(
        scenario=join_paragraphs(
            f"{setting.description} A logistic regression on group, age and sex gives these "
            f"average predictions of {setting.success}, each over everyone in the study.",
            format_table(table, 3),
        ),
        prompt=f"A report is to describe the other outcome, {setting.failure}. Which is correct?",
        key=build_number_choices(
            ratio,
            {
                RECIPROCAL_RISK_RATIO: control / treated,
                ODDS_RATIO_AS_RISK_RATIO: np.exp(logit(control) - logit(treated)),
                DIFFERENCE_AS_RELATIVE_CHANGE: 1 - (treated - control),
            },
            decimals=2,
            pattern=(
                f"Adjusted for age and sex, {setting.failure} is {{}} times as likely in the "
                "Treated group as in the Control group."
            ),
        ),
        solution=(
            f"The average predictions of {setting.failure} are 1 − {treated:.3f} = "
            f"{1 - treated:.3f} for Treated and 1 − {control:.3f} = {1 - control:.3f} for Control. "
            f"The adjusted risk ratio is {1 - treated:.3f} / {1 - control:.3f} = {ratio:.2f}, so "
            f"{setting.failure} is {100 * (1 - ratio):.0f}% less likely in the Treated group."
        ),
    )


@define_template()
def ask_delta_method(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    probabilities = np.array([draw_rounded(rng, 0.1, 0.25), draw_rounded(rng, 0.35, 0.6)])
    slopes = probabilities * (1 - probabilities)
    control_variance, treated_variance = 1 / (slopes * 100 * rng.integers(1, 4, 2))
    covariance = control_variance * np.array([[1, -1], [-1, 1]]) + np.diag([0, treated_variance])
    covariance = covariance.round(4)
    gradient = np.array([slopes[1] - slopes[0], slopes[1]]).round(4)
    variance = gradient @ covariance @ gradient
    key = build_numeric_key(
        np.sqrt(variance),
        4,
        mistakes=[variance, np.sqrt(gradient**2 @ covariance.diagonal())],
    )
    terms = ["Intercept", "group[Treated]"]
    effect = probabilities[1] - probabilities[0]
    return Question(
        scenario=join_paragraphs(
            f"{setting.description} A logistic regression on group gives an average marginal "
            f"effect of {effect:.2f}, Treated minus Control. The table gives the covariance matrix "
            "of the two coefficients, and then the gradient of the effect.",
            format_table(pd.DataFrame(covariance, terms, terms).assign(Gradient=gradient), 4),
        ),
        prompt="What is the delta-method standard error of the effect, as a proportion?",
        key=key,
        solution=(
            "The variance is the double sum dᵀVd, in which the covariance appears twice: "
            f"{gradient[0]:.4f}² × {covariance[0, 0]:.4f} + {gradient[1]:.4f}² × "
            f"{covariance[1, 1]:.4f} + 2 × {gradient[0]:.4f} × {gradient[1]:.4f} × "
            f"{format_operand(covariance[0, 1], 4)} = {variance:.6f}. Its square root is "
            f"{key.text}. So the probability of {setting.success} is {100 * effect:.0f} percentage "
            f"points higher in the Treated group, give or take {196 * key.value:.0f} points at "
            "95% confidence."
        ),
    )


@define_template()
def ask_slopes_in_two_models(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    coefficient = draw_rounded(rng, 0.15, 0.5, 3)
    linear_slope = round(coefficient * rng.uniform(0.18, 0.21), 4)
    probability = draw_item(rng, (draw_rounded(rng, 0.08, 0.2), draw_rounded(rng, 0.8, 0.92)))
    variance = probability * (1 - probability)
    slope = 100 * coefficient * variance
    require(abs(slope - 100 * linear_slope) > 0.3, "the two models' slopes are close")
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical study of {setting.subjects}, {setting.success} was modelled on a "
            "motivation score and other predictors, with no squares or product terms. The table "
            "gives the coefficient of the score in two models.",
            format_coefficients({"Logistic": coefficient, "Linear probability": linear_slope}, 4),
            f"Both models give one person a fitted probability of about {probability:.2f}.",
        ),
        prompt=(
            "What is the slope of that person's probability, in percentage points per unit of "
            "the score?"
        ),
        key=build_crossed_choices(
            "It is {:.2f} in the logistic model and {:.2f} in the linear model.".format,
            (slope, 25 * coefficient, DIVIDE_BY_FOUR_EVERYWHERE),
            (100 * linear_slope, 100 * linear_slope * variance, LINEAR_COEFFICIENT_CONVERTED),
        ),
        solution=(
            f"The logistic slope is βπ(1 − π) = {coefficient:.3f} × {probability:.2f} × "
            f"{1 - probability:.2f} = {slope / 100:.4f}, or {slope:.2f} percentage points per "
            f"unit. The linear model gives everyone its coefficient, {100 * linear_slope:.2f} "
            "points per unit. That is usually near the logistic model's average slope, but it is "
            "steeper than the logistic curve for someone so far from a probability of one half."
        ),
        given={"probability": probability},
    )


@define_template(needs_computer=True)
def ask_average_slope(rng: np.random.Generator) -> Question:
    study = draw_item(rng, STUDIES)
    subset = draw_subset(rng, study.dataset)
    fit = fit_study(study, subset)
    coefficient, fitted = fit.params[study.covariate], fit.predict()
    mean_variance = np.mean(fitted * (1 - fitted))
    slope_at_mean = 100 * coefficient * expit(logit(fitted).mean()) * expit(-logit(fitted).mean())
    key = build_numeric_key(
        100 * coefficient * mean_variance,
        3,
        tolerance=0.002,
        mistakes=[25 * coefficient, slope_at_mean],
    )
    return Question(
        scenario=study.format_scenario(subset),
        prompt=(
            "What is the average slope of the probability of yes over these rows, in percentage "
            f"points per unit of `{study.covariate}`?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                f'fit = cl.logit("{study.formula}", data)',
                f'print(100 * cl.estimate_slopes(fit, "{study.covariate}")["estimate"].iloc[0])',
            ),
            f"Each row's slope is βπ(1 − π). Here β is {format_number(coefficient, 6)} and the "
            f"mean of π(1 − π) is {mean_variance:.5f}. Their product, times 100, is {key.text}. "
            f"On average the probability {'rises' if coefficient > 0 else 'falls'} by "
            f"{abs(key.value):.3f} percentage points per unit of `{study.covariate}`.",
        ),
    )
