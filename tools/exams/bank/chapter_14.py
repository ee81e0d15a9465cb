"""When logistic regression misleads."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

import catlib as cl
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
from tools.exams.scenarios.logistic_studies import format_coefficients
from tools.exams.scenarios.random_values import draw_item, draw_rounded
from tools.exams.scenarios.treatment_settings import SETTINGS
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

CHANGE_AS_CONFOUNDING = Misconception(
    "Any change in an odds ratio read as confounding",
    "A confounder must be associated with the treatment. Here both groups have the same mix.",
)
CHANGE_AS_INTERACTION = Misconception(
    "A change on adjustment read as an interaction",
    "An interaction in log odds means that the odds ratio differs between the strata. Here it is "
    "the same in both.",
)
ODDS_RATIO_AS_COLLAPSIBLE = Misconception(
    "An odds ratio assumed to be collapsible",
    "Without confounding, a least-squares slope stays the same when a predictor is omitted. An "
    "odds ratio moves towards 1.",
)
WALD_TEST_UNDER_SEPARATION = Misconception(
    "A Wald test trusted under separation",
    "Under separation the standard error grows faster than the estimate, so the Wald p-value "
    "approaches 1 however strong the association is.",
)
SEPARATED_ESTIMATE_AS_VALID = Misconception(
    "A separated estimate taken at face value",
    "With an empty cell, the printed coefficient only records where the iterations stopped.",
)
SEPARATION_AS_ITERATION_LIMIT = Misconception(
    "Separation read as too few iterations",
    "The likelihood has no maximum at a finite coefficient, so more iterations only make the "
    "estimate larger.",
)
PRODUCT_TERM_OMITTED = Misconception(
    "A main effect read as the effect at every age",
    "With a product term, the group's coefficient is the log odds ratio only where the centred "
    "covariate is zero.",
)
CONSTANT_RISK_DIFFERENCE = Misconception(
    "One difference in probability used for every age",
    "A difference in probability changes with age. Convert both groups' log odds at the age in "
    "question, and subtract.",
)


@define_template()
def ask_non_collapsibility(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    conditional_ratio = int(rng.integers(3, 10))
    control = np.array([draw_rounded(rng, 0.04, 0.15), draw_rounded(rng, 0.55, 0.75)])
    treated = expit(logit(control) + np.log(conditional_ratio)).round(4)
    marginal_ratio = np.exp(logit(treated.mean()) - logit(control.mean()))
    table = pd.DataFrame({"Control": control, "Treated": treated}, index=["Site A", "Site B"])
    sentence = "It is {:.1f}, because {}."
    return Question(
        scenario=join_paragraphs(
            f"{setting.description} Exactly half of each group is at each of two sites. The table "
            f"gives the probabilities of {setting.success}. At site A the odds ratio, Treated "
            f"over Control, is {conditional_ratio:.1f}.",
            format_table(table, 4),
        ),
        prompt="What is the odds ratio when the two sites are pooled, and why?",
        key=build_text_choices(
            sentence.format(
                marginal_ratio, "pooling changes an odds ratio even without confounding"
            ),
            {
                CHANGE_AS_CONFOUNDING: sentence.format(
                    marginal_ratio, "site confounds the comparison of the two groups"
                ),
                CHANGE_AS_INTERACTION: sentence.format(
                    marginal_ratio, "treatment interacts with site on the log-odds scale"
                ),
                ODDS_RATIO_AS_COLLAPSIBLE: sentence.format(
                    conditional_ratio, "pooling changes an odds ratio only with confounding"
                ),
            },
        ),
        solution=(
            f"At site B the odds ratio is also {conditional_ratio:.1f}, so there is no interaction "
            "in log odds. Both groups have the same mix of sites, so there is no confounding. "
            f"Pooling averages the probabilities, to {control.mean():.4f} for Control and "
            f"{treated.mean():.4f} for Treated. The odds are {np.exp(logit(control.mean())):.3f} "
            f"and {np.exp(logit(treated.mean())):.3f}, whose ratio is {marginal_ratio:.1f}. This "
            f"is non-collapsibility: treatment multiplies the odds of {setting.success} by "
            f"{conditional_ratio} within a site, and by {marginal_ratio:.1f} in the mixed group."
        ),
    )


@define_template()
def ask_standardized_difference(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    # Axis 0 is the site and axis 1 is the group. Site A has the higher rate and more controls.
    sizes = 10 * rng.integers([[25, 5], [5, 15]], [[50, 12], [12, 40]])
    probabilities = rng.uniform([0.55, 0.15], [0.7, 0.3])[:, None]
    probabilities = probabilities + np.outer(rng.uniform(0.03, 0.2, 2), [0, 1])
    successes = (sizes * probabilities).round().astype(int)
    differences = 100 * np.diff(successes / sizes).ravel()
    site_sizes = sizes.sum(axis=1)
    effect = np.average(differences, weights=site_sizes)
    pooled = 100 * np.diff(successes.sum(axis=0) / sizes.sum(axis=0)).item()
    require(effect > 4 and pooled < -1, "pooling does not clearly reverse the comparison")
    key = build_numeric_key(effect, 1, tolerance=0.2, mistakes=[pooled, differences.mean()])
    table = pd.DataFrame(
        {"People": sizes.ravel(), "Successes": successes.ravel()},
        index=[f"Site {site}, {group}" for site in "AB" for group in ("Control", "Treated")],
    )
    steps = " ".join(
        f"At site {site} the difference is {counts[1]}/{totals[1]} − {counts[0]}/{totals[0]}, or "
        f"{difference:.2f} percentage points."
        for site, counts, totals, difference in zip(
            "AB", successes, sizes, differences, strict=True
        )
    )
    return Question(
        scenario=join_paragraphs(
            f"{setting.description} The study was observational, and ran at two sites. A logistic "
            "regression on group, site and their interaction reproduces the four observed rates "
            f"of {setting.success}.",
            format_table(table),
        ),
        prompt=(
            "What is that model's average marginal effect, Treated minus Control, averaged over "
            "everyone in the study? Answer in percentage points."
        ),
        key=key,
        solution=(
            f"{steps} Weight each site by its number of people: ({site_sizes[0]} × "
            f"{differences[0]:.2f} + {site_sizes[1]} × {differences[1]:.2f}) / {sizes.sum()} = "
            f"{key.text}. With the same mix of sites, the Treated group's rate is {key.text} "
            f"points higher. The pooled difference is {format_number(pooled, 1)} points, because "
            "most of that group were at the site with the lower rate. This is Simpson's paradox."
        ),
    )


@define_template()
def ask_separation(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    treated_count, successes, failures = rng.integers([9, 10, 25], [20, 25, 50])
    # Newton's method for the log odds of a group with no failures, stopped before it diverges.
    treated_log_odds = 0.0
    for _ in range(rng.integers(12, 17)):
        treated_log_odds += 1 / expit(treated_log_odds)
    coefficient = treated_log_odds - np.log(successes / failures)
    information = treated_count * expit(treated_log_odds) * expit(-treated_log_odds)
    std_error = np.sqrt(1 / information + 1 / successes + 1 / failures)
    pvalue = 2 * ndtr(-coefficient / std_error)
    firth_ratio = (treated_count + 0.5) / 0.5 / ((successes + 0.5) / (failures + 0.5))
    table = pd.DataFrame(
        {"Successes": [successes, treated_count], "Failures": [failures, 0]},
        index=["Control", "Treated"],
    )
    return Question(
        scenario=join_paragraphs(
            setting.description,
            format_table(table),
            f"An ordinary logistic regression for {setting.success} on group, with Control as the "
            f"reference level, reports a coefficient of {coefficient:.2f} for Treated, with a "
            f"standard error of {std_error:.1f} and a Wald p-value of {pvalue:.3f}.",
        ),
        prompt="Which conclusion about the odds ratio, Treated over Control, is correct?",
        key=build_text_choices(
            f"It has no finite maximum likelihood estimate, and Firth's is {firth_ratio:.1f}.",
            {
                WALD_TEST_UNDER_SEPARATION: (
                    f"The data give no evidence that it differs from 1, since p = {pvalue:.3f}."
                ),
                SEPARATED_ESTIMATE_AS_VALID: (
                    f"It has a finite maximum likelihood estimate, which is exp({coefficient:.2f})."
                ),
                SEPARATION_AS_ITERATION_LIMIT: (
                    f"More iterations would reach a finite maximum, above exp({coefficient:.2f})."
                ),
            },
        ),
        solution=(
            f"All {treated_count} people in the Treated group succeeded, so every increase in the "
            "coefficient fits better. This is quasi-complete separation, and the printed estimate "
            "and Wald test are useless. With one factor, Firth's method adds a half to each cell: "
            f"({treated_count + 0.5} / 0.5) / ({successes + 0.5} / {failures + 0.5}) = "
            f"{firth_ratio:.1f}. The Treated group has about {firth_ratio:.0f} times the odds of "
            f"{setting.success}, a figure to report with its penalized profile interval."
        ),
    )


@define_template()
def ask_interaction_on_two_scales(rng: np.random.Generator) -> Question:
    setting = draw_item(rng, SETTINGS)
    intercept, coefficient = draw_rounded(rng, -1, 0.3), draw_rounded(rng, 1, 1.8)
    slope, product = draw_rounded(rng, -0.05, -0.01, 3), draw_rounded(rng, -0.04, -0.015, 3)
    age = draw_item(rng, (20, 25, 50, 55, 60))
    centred_age = age - 40
    control_log_odds = intercept + slope * centred_age
    log_ratio = coefficient + product * centred_age
    control, treated = expit([control_log_odds, control_log_odds + log_ratio])
    difference, centre_difference = treated - control, expit(intercept + coefficient)
    centre_difference -= expit(intercept)
    require(abs(difference - centre_difference) > 0.04, "the two differences are close")
    coefficients = {
        "Intercept": intercept,
        "group[Treated]": coefficient,
        "centred_age": slope,
        "group[Treated]:centred_age": product,
    }
    return Question(
        scenario=join_paragraphs(
            f"{setting.description} In this logistic regression for {setting.success}, Control is "
            "the reference level and `centred_age` is age in years minus 40.",
            format_coefficients(coefficients, 3),
        ),
        prompt=f"How does the Treated group compare with the Control group at age {age}?",
        key=build_crossed_choices(
            "It has {:.2f} times the odds, and its probability is higher by {:.2f}.".format,
            (np.exp(log_ratio), np.exp(coefficient), PRODUCT_TERM_OMITTED),
            (difference, centre_difference, CONSTANT_RISK_DIFFERENCE),
        ),
        solution=(
            f"At {age}, `centred_age` is {format_number(centred_age)}. The log odds ratio is "
            f"{coefficient:.2f} + {format_operand(product, 3)} × {format_operand(centred_age)} = "
            f"{log_ratio:.3f}, so the odds ratio is {np.exp(log_ratio):.2f}. The Control log odds "
            f"are {format_number(intercept, 2)} + {format_operand(slope, 3)} × "
            f"{format_operand(centred_age)} = {format_number(control_log_odds, 3)}, and the "
            f"Treated log odds are {format_number(control_log_odds + log_ratio, 3)}. The "
            f"probabilities of {setting.success} are {control:.3f} and {treated:.3f}, so the "
            f"Treated group's is higher by {difference:.2f}."
        ),
        given={"age": age},
    )


@define_template(needs_computer=True)
def ask_firth_odds_ratio(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "endometrial")
    formula = f"hg ~ nv + {draw_item(rng, ('pi', 'eh', 'pi + eh'))}"
    coefficient = cl.logit(formula, subset.data, method="firth").params["nv"]
    key = build_numeric_key(np.exp(coefficient), 1, mistakes=[coefficient])
    return Question(
        scenario=join_paragraphs(
            "This code selects part of the `endometrial` data. `hg` is 1 for a high-grade tumour "
            "and `nv` is 1 if new blood vessels are present; both are otherwise 0. The covariates "
            "are the pulsatility index, `pi`, and the height of the endometrium, `eh`.",
            subset.code,
            f"The ordinary logistic regression `{formula}` for a high grade fails to converge.",
        ),
        prompt=(
            "Fit the same model by the penalized likelihood method that the book recommends for "
            "this failure. What is the odds ratio for new vessels, present over absent?"
        ),
        key=key,
        solution=join_paragraphs(
            f"All {subset.data['nv'].sum()} patients with new vessels have a high grade, so the "
            "data are separated. Use Firth's method.",
            format_code(
                f'fit = cl.logit("{formula}", data, method="firth")', "print(cl.odds_ratios(fit))"
            ),
            f"The coefficient of `nv` is {coefficient:.4f}. With the rest of the model held fixed, "
            f"new vessels go with exp({coefficient:.4f}) = {key.text} times the odds of a high "
            "grade.",
        ),
    )
