"""Checking and choosing a model."""

import numpy as np
import pandas as pd

import catlib as cl
from tools.exams.formatting import (
    format_code,
    format_number,
    format_operand,
    format_table,
    join_paragraphs,
)
from tools.exams.question import Misconception, Question, build_numeric_key, require
from tools.exams.scenarios.crossed_choices import build_crossed_choices
from tools.exams.scenarios.logistic_studies import (
    BIRTH_STUDY,
    UNION_STUDY,
    fit_study,
    format_coefficients,
)
from tools.exams.scenarios.random_values import draw_item, draw_rounded
from tools.exams.scenarios.treatment_settings import SETTINGS
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

REVERSED_RESIDUAL = Misconception(
    "A residual's sign read in the wrong direction",
    "A residual is observed minus fitted, so a negative mean says that the model predicts too "
    "many successes.",
)
ONE_STANDARD_ERROR_BAND = Misconception(
    "A band of one standard error",
    "A band that holds about 19 bins in 20 runs two standard errors either side of zero.",
)
FACTOR_AS_ONE_COEFFICIENT = Misconception(
    "A factor charged as one coefficient",
    "AIC and BIC charge for every coefficient, and a factor has one for each level but the "
    "reference.",
)
HIGHER_CRITERION_AS_BETTER = Misconception(
    "A higher criterion read as better",
    "AIC and BIC add a penalty to the lack of fit, so the lower value is better.",
)
LEAKED_VALIDATION_AS_VALID = Misconception(
    "Cross-validation trusted after a search on all the rows",
    "The search had seen every fold, so the held-out rows were not new. Only the test set is free "
    "of data leakage.",
)
AUC_AS_ACCURACY = Misconception(
    "The AUC read as accuracy",
    "The AUC is the chance that a success has a higher prediction than a failure. Accuracy "
    "depends on a threshold and on how common success is.",
)


@define_template()
def ask_binned_residual(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    row_count, fitted = 10 * int(rng.integers(8, 21)), draw_rounded(rng, 0.25, 0.75)
    std_error = np.sqrt(fitted * (1 - fitted) / row_count)
    z = draw_item(rng, (-1, 1)) * draw_item(rng, (rng.uniform(1.3, 1.7), rng.uniform(2.4, 3.5)))
    success_count = round(row_count * (fitted + z * std_error))
    residual = success_count / row_count - fitted
    direction, opposite = ("more", "fewer") if residual < 0 else ("fewer", "more")
    is_outside = abs(residual) > 2 * std_error

    def format_choice(comparative: str, margin: float) -> str:
        return (
            f"The model predicts {comparative} successes than occurred, and the mean residual is "
            f"{'outside' if abs(residual) > margin else 'inside'} the band of ±{margin:.3f}."
        )

    return Question(
        scenario=(
            f"In a hypothetical study of {setting.subjects}, a logistic regression for "
            f"{setting.success} is checked with a binned residual plot against age. One bin has "
            f"{row_count} people, of whom {success_count} succeeded. Their fitted probabilities "
            f"are all close to their mean, {fitted:.2f}. The plot's band should hold about 19 bins "
            "in 20 if the model is right."
        ),
        prompt="What does the plot show for this bin?",
        key=build_crossed_choices(
            format_choice,
            (direction, opposite, REVERSED_RESIDUAL),
            (2 * std_error, std_error, ONE_STANDARD_ERROR_BAND),
        ),
        solution=(
            f"The mean residual is {success_count}/{row_count} − {fitted:.2f} = "
            f"{format_number(residual, 3)}. Its standard error is √({fitted:.2f} × "
            f"{1 - fitted:.2f} / {row_count}) = {std_error:.4f}, and the band is twice that. "
            f"{format_choice(direction, 2 * std_error)} A gap of {100 * abs(residual):.0f} "
            f"percentage points is {'more' if is_outside else 'no more'} than chance usually "
            "gives, though a pattern across neighbouring bins matters more than any one bin."
        ),
    )


@define_template()
def ask_linear_spline(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    knot = draw_item(rng, (35, 40, 45))
    younger, older = knot - int(rng.integers(4, 13)), knot + int(rng.integers(5, 16))
    slope, slope_change = draw_rounded(rng, 0.02, 0.06, 3), draw_rounded(rng, -0.15, -0.07, 3)
    log_ratio = slope * (older - younger) + slope_change * (older - knot)
    key = build_numeric_key(
        np.exp(log_ratio),
        3,
        mistakes=[
            1,
            np.exp(slope * (knot - younger) + slope_change * (older - knot)),
            np.exp((slope + slope_change) * (older - younger)),
        ],
    )
    coefficients = {
        "Intercept": draw_rounded(rng, -2, -1, 3),
        "age": slope,
        f"max(age − {knot}, 0)": slope_change,
    }
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical study of {setting.subjects}, binned residuals formed an arch "
            f"against age. The logistic regression for {setting.success} was refitted with a "
            f"linear spline in age, with a knot at {knot} years.",
            format_coefficients(coefficients, 3),
        ),
        prompt=f"What is the odds ratio for {setting.success}, age {older} over age {younger}?",
        key=key,
        solution=(
            f"The slope is {slope:.3f} before the knot, and {slope:.3f} + "
            f"{format_operand(slope_change, 3)} = {format_number(slope + slope_change, 3)} after "
            f"it. The log odds change by {knot - younger} × {slope:.3f} + {older - knot} × "
            f"{format_operand(slope + slope_change, 3)} = {format_number(log_ratio, 3)}. "
            f"Exponentiating, the odds of {setting.success} at {older} are {key.text} times those "
            f"at {younger}."
        ),
        given={"knot": knot, "ages": (younger, older)},
    )


@define_template()
def ask_information_criteria(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    row_count, level_count = int(rng.integers(300, 2000)), int(rng.integers(3, 7))
    added_count, log_n = level_count - 1, np.log(row_count)
    drop = round(added_count * rng.uniform(0.5, 10), 1)
    deviance = round(row_count * rng.uniform(1.1, 1.3), 1)
    penalties = np.array([2, log_n])
    for count in (added_count, 1):
        require((abs(count * penalties - drop) > 2).all(), "a criterion changes by less than 2")
    aic_change, bic_change = added_count * penalties - drop

    def format_choice(coefficient_count: int, lower_is_better: bool) -> str:
        clauses = (
            f"{name} {'falls' if change < 0 else 'rises'} by {abs(change):.1f}, which favours "
            f"{'adding' if (change < 0) == lower_is_better else 'omitting'} region"
            for name, change in zip(
                ("AIC", "BIC"), coefficient_count * penalties - drop, strict=True
            )
        )
        return "; ".join(clauses) + "."

    table = pd.DataFrame(
        {"Deviance": [deviance, deviance - drop]},
        index=pd.Index(["age + sex", "age + sex + region"], name="Model"),
    )
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical study of {row_count} {setting.subjects}, with one row each, two "
            f"logistic regressions were fitted for {setting.success}. Region is a factor with "
            f"{level_count} levels.",
            format_table(table, 1),
        ),
        prompt="What happens to AIC and BIC when region is added?",
        key=build_crossed_choices(
            format_choice,
            (added_count, 1, FACTOR_AS_ONE_COEFFICIENT),
            (True, False, HIGHER_CRITERION_AS_BETTER),
        ),
        solution=(
            f"Region adds {added_count} coefficients and lowers the deviance by {drop:.1f}. AIC "
            f"changes by 2 × {added_count} − {drop:.1f} = {format_number(aic_change, 1)}. BIC "
            f"charges log({row_count}) = {log_n:.3f} for each coefficient, so it changes by "
            f"{log_n:.3f} × {added_count} − {drop:.1f} = {format_number(bic_change, 1)}. Lower is "
            f"better: {format_choice(added_count, True)}"
        ),
    )


@define_template()
def ask_auc_after_selection(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    test_auc = draw_rounded(rng, 0.52, 0.7)
    validation_auc = test_auc + draw_rounded(rng, 0.06, 0.11)
    training_auc = validation_auc + draw_rounded(rng, 0.04, 0.08)
    training_count, other_count, predictor_count = 10 * rng.integers([20, 150, 5], [40, 300, 10])
    table = pd.DataFrame(
        {"AUC": [training_auc, validation_auc, test_auc]},
        index=[
            f"Fitted values for the {training_count} people",
            f"Ten-fold cross-validation on the {training_count} people",
            f"Predictions for the other {other_count} people",
        ],
    )
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical study of {setting.subjects}, an analyst drew {training_count} "
            f"people at random and ran backward selection on them, starting from {predictor_count} "
            f"predictors of {setting.success}. The selected logistic model was then scored in "
            "three ways. Cross-validation refitted its coefficients in each fold.",
            format_table(table),
        ),
        prompt="What should the analyst expect of this model on new people from this population?",
        key=build_crossed_choices(
            lambda auc, meaning: meaning.format(f"{100 * auc:.0f}%"),
            (test_auc, validation_auc, LEAKED_VALIDATION_AS_VALID),
            (
                "It will rank a random success above a random failure about {} of the time.",
                "It will predict the right outcome for a random person about {} of the time.",
                AUC_AS_ACCURACY,
            ),
        ),
        solution=(
            f"The AUC of {training_auc:.2f} scores the model on its own training rows. The "
            f"cross-validated {validation_auc:.2f} is also too high, because the predictors were "
            "selected with every fold in view, which is data leakage. The other "
            f"{other_count} people are a true test set. Their AUC of {test_auc:.2f} says that a "
            f"success gets a higher prediction than a failure in {100 * test_auc:.0f}% of such "
            "pairs, where guessing achieves 50%."
        ),
    )


@define_template(needs_computer=True)
def ask_refit_without_influential_row(rng: np.random.Generator) -> Question:
    study = draw_item(rng, (BIRTH_STUDY, UNION_STUDY))
    subset = draw_subset(rng, study.dataset)
    data = subset.data
    fit = fit_study(study, subset)
    distances = pd.Series(fit.to_statsmodels().get_influence().cooks_distance[0], data.index)
    largest, second_largest = distances.nlargest(2)
    require(largest > 1.1 * second_largest, "the two largest Cook's distances are close")
    original = fit.params[study.covariate]
    refitted = cl.logit(study.formula, data.drop(distances.idxmax())).params[study.covariate]
    key = build_numeric_key(refitted, 4, tolerance=0.0002, mistakes=[original])
    return Question(
        scenario=study.format_scenario(subset),
        prompt=(
            "Refit the model without the row that has the largest Cook's distance. What is the "
            f"coefficient of `{study.covariate}` now, in log odds per unit?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                f'formula = "{study.formula}"',
                "influence = cl.logit(formula, data).to_statsmodels().get_influence()",
                "index = data.index[influence.cooks_distance[0].argmax()]",
                f'print(cl.logit(formula, data.drop(index)).params["{study.covariate}"])',
            ),
            f"The row labelled {distances.idxmax()} has the largest Cook's distance, "
            f"{largest:.3f}. Without it, the coefficient moves from {format_number(original, 4)} "
            f"to {key.text}, so each unit of `{study.covariate}` multiplies the odds by "
            f"{np.exp(refitted):.3f} instead of {np.exp(original):.3f}. The refit is a check: "
            "being influential is no reason to delete a row.",
        ),
    )
