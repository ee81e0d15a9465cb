"""Logistic regression."""

import numpy as np
import pandas as pd
from scipy.special import expit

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
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.crossed_choices import build_crossed_choices
from tools.exams.scenarios.logistic_studies import STUDIES, fit_study, format_coefficients
from tools.exams.scenarios.random_values import draw_item, draw_rounded
from tools.exams.scenarios.ratio_misconceptions import (
    COEFFICIENT_AS_RATIO,
    ODDS_RATIO_AS_RISK_RATIO,
)
from tools.exams.scenarios.treatment_settings import SETTINGS
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

COEFFICIENT_AS_RISK_DIFFERENCE = Misconception(
    "A coefficient read as a difference in probability",
    "A logistic coefficient adds to the log odds. The change in probability depends on the "
    "starting probability.",
)
NULL_DEVIANCE_AS_RESTRICTED = Misconception(
    "The null deviance used for the restricted model",
    "The drop from the null deviance tests all the predictors together. The restricted model must "
    "lack only the term being tested.",
)
LEVEL_COUNT_AS_DF = Misconception(
    "One degree of freedom for each level",
    "The reference level has no dummy variable, so a factor adds one coefficient fewer than it "
    "has levels.",
)
SENSITIVITY_FROM_PREDICTIONS = Misconception(
    "Sensitivity computed among the predicted successes",
    "Sensitivity is the proportion of the observed successes that the rule predicts. Divide by "
    "the observed total, not the predicted total.",
)
ONE_HALF_AS_BASELINE = Misconception(
    "Accuracy judged against 50%",
    "Predicting the commoner outcome for everyone needs no model, and scores more than 50%.",
)


@define_template()
def ask_probability_from_coefficients(rng: np.random.Generator) -> Question:
    study = draw_item(rng, STUDIES)
    subset = draw_subset(rng, study.dataset)
    data = subset.data
    coefficients = fit_study(study, subset).params.round(4)
    intercept, factor_coefficient, slope = coefficients
    reference, level = data[study.factor].cat.categories
    value = round(data[study.covariate].quantile(rng.uniform(0.05, 0.95)))
    log_odds = intercept + factor_coefficient + slope * value
    odds, probability = np.exp(log_odds), expit(log_odds)
    key = build_numeric_key(
        probability,
        3,
        tolerance=0.004,
        mistakes=[odds, 1 - probability, expit(log_odds - factor_coefficient)],
    )
    return Question(
        scenario=join_paragraphs(
            f"A logistic regression for `{study.outcome}` = yes was fitted to part of the "
            f"`{study.dataset}` data. {study.description} The reference level of "
            f"`{study.factor}` is {reference}.",
            format_coefficients(coefficients, 4),
        ),
        prompt=(
            f"What is the fitted probability of yes, as a proportion, when `{study.factor}` is "
            f"{level} and `{study.covariate}` is {value}?"
        ),
        key=key,
        solution=(
            f"The log odds are {format_number(intercept, 4)} + "
            f"{format_operand(factor_coefficient, 4)} + {format_operand(slope, 4)} × {value} = "
            f"{format_number(log_odds, 4)}. Exponentiating gives odds of {odds:.4f}, so the "
            f"probability is {odds:.4f} / (1 + {odds:.4f}) = {key.text}. The model expects "
            f"`{study.outcome}` to be yes in about {100 * probability:.0f} of 100 such cases."
        ),
        given={"value": value},
    )


@define_template()
def ask_coefficient_interpretation(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    coefficient = draw_rounded(rng, 0.3, 0.95)
    intercept, slope = draw_rounded(rng, 0.2, 1.2), draw_rounded(rng, -0.03, -0.01, 3)
    odds_ratio = np.exp(coefficient)
    control, treated = expit(intercept + 40 * slope + np.array([0, coefficient]))
    sentence = f"At any given age, treatment {{}} of {setting.success} by {{:.2f}}."
    return Question(
        scenario=join_paragraphs(
            f"{setting.description} The groups were assigned at random. This is a logistic "
            f"regression for {setting.success}, with age in years and Control as the reference "
            "level.",
            format_coefficients(
                {"Intercept": intercept, "group[Treated]": coefficient, "age": slope}, 3
            ),
        ),
        prompt="Which statement follows from the fitted model?",
        key=build_text_choices(
            sentence.format("multiplies the odds", odds_ratio),
            {
                ODDS_RATIO_AS_RISK_RATIO: sentence.format("multiplies the probability", odds_ratio),
                COEFFICIENT_AS_RATIO: sentence.format("multiplies the odds", coefficient),
                COEFFICIENT_AS_RISK_DIFFERENCE: sentence.format(
                    "raises the probability", coefficient
                ),
            },
        ),
        solution=(
            f"Treatment adds {coefficient:.2f} to the log odds, so it multiplies the odds of "
            f"{setting.success} by exp({coefficient:.2f}) = {odds_ratio:.2f} at every age. No "
            "single number does this for probabilities. At age 40 they are "
            f"{control:.3f} for Control and {treated:.3f} for Treated, a risk ratio of only "
            f"{treated / control:.2f} and a difference of {treated - control:.2f}."
        ),
    )


@define_template()
def ask_deviance_test(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    row_count, level_count = int(rng.integers(200, 600)), int(rng.integers(3, 8))
    null_deviance = round(row_count * rng.uniform(1.2, 1.38), 1)
    restricted = null_deviance - draw_rounded(rng, 6, 30, 1)
    statistic, df = draw_rounded(rng, 2, 25, 1), level_count - 1
    table = pd.DataFrame(
        {"Deviance": [null_deviance, restricted, restricted - statistic]},
        index=pd.Index(["Intercept only", "age", "age + region"], name="Model"),
    )
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical study of {row_count} {setting.subjects}, three logistic "
            f"regressions were fitted for {setting.success}. Age is a covariate, and region is a "
            f"factor with {level_count} levels.",
            format_table(table, 1),
        ),
        prompt=(
            f"Which likelihood-ratio test asks whether the odds of {setting.success} differ "
            f"between regions, among {setting.subjects} of the same age?"
        ),
        key=build_crossed_choices(
            "χ² = {:.1f} on {} degrees of freedom".format,
            (statistic, null_deviance - restricted + statistic, NULL_DEVIANCE_AS_RESTRICTED),
            (df, level_count, LEVEL_COUNT_AS_DF),
        ),
        solution=(
            "Age is held fixed, so it stays in both models. The statistic is the drop in "
            f"deviance, {restricted:.1f} − {restricted - statistic:.1f} = {statistic:.1f}. Region "
            f"adds {level_count} − 1 = {df} dummy variables, so there are {df} degrees of "
            f"freedom. If region did not matter, the drop would average about {df}."
        ),
        given={"level_count": level_count},
    )


@define_template()
def ask_classification_table(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    true_positives, false_negatives, false_positives, true_negatives = rng.integers(
        [15, 30, 5, 200], [50, 70, 25, 400]
    )
    table = pd.DataFrame(
        {
            "Predicted yes": [true_positives, false_positives],
            "Predicted no": [false_negatives, true_negatives],
        },
        index=["Observed yes", "Observed no"],
    )
    success_count, failure_count = table.sum(axis=1)
    row_count = success_count + failure_count
    sensitivity = 100 * true_positives / success_count
    accuracy = 100 * (true_positives + true_negatives) / row_count
    baseline = 100 * failure_count / row_count
    require(accuracy - baseline > 1, "the accuracy is within 1 point of the baseline")
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical study of {setting.subjects}, a logistic regression predicts "
            f"{setting.success} (yes) whenever the fitted probability is at least 0.5.",
            format_table(table),
        ),
        prompt="Which statement describes this rule correctly?",
        key=build_crossed_choices(
            "Its sensitivity is {:.1f}%, and its accuracy is {:.1f} percentage points above the "
            "best that a rule with no predictors achieves.".format,
            (sensitivity, 100 * true_positives / table.sum().iloc[0], SENSITIVITY_FROM_PREDICTIONS),
            (accuracy - baseline, accuracy - 50, ONE_HALF_AS_BASELINE),
        ),
        solution=(
            f"The sensitivity is {true_positives} / {success_count} = {sensitivity:.1f}%. The "
            f"accuracy is ({true_positives} + {true_negatives}) / {row_count} = {accuracy:.2f}%. "
            f"Predicting no for everyone scores {failure_count} / {row_count} = {baseline:.2f}%. "
            f"So the rule gains {accuracy - baseline:.1f} percentage points, and it misses "
            f"{false_negatives} of the {success_count} cases of {setting.success}."
        ),
    )


@define_template(needs_computer=True)
def ask_odds_ratio_for_step(rng: np.random.Generator) -> Question:
    study = draw_item(rng, STUDIES)
    subset, step = draw_subset(rng, study.dataset), draw_item(rng, study.covariate_steps)
    slope = fit_study(study, subset).params[study.covariate]
    ratio = np.exp(step * slope)
    key = build_numeric_key(
        ratio, 3, tolerance=0.005, mistakes=[np.exp(slope), 1 / ratio, 1 + step * np.expm1(slope)]
    )
    return Question(
        scenario=study.format_scenario(subset),
        prompt=(
            f"By what factor are the odds of yes multiplied when `{study.covariate}` is higher by "
            f"{step}, with `{study.factor}` held fixed?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                "import numpy as np",
                "",
                f'fit = cl.logit("{study.formula}", data)',
                f'print(np.exp({step} * fit.params["{study.covariate}"]))',
            ),
            f"Each unit adds {format_number(slope, 5)} to the log odds, so {step} units multiply "
            f"the odds by exp({step} × {format_operand(slope, 5)}) = {key.text}. The odds, not "
            f"the probability, are {100 * abs(ratio - 1):.0f}% "
            f"{'higher' if ratio > 1 else 'lower'}.",
        ),
        given={"step": step},
    )
