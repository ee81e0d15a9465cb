"""Ordinal outcomes."""

import math

import numpy as np
import pandas as pd
from scipy import special, stats

import catlib as cl
from tools.exams.formatting import format_number, format_operand, format_table, join_paragraphs
from tools.exams.question import (
    Misconception,
    Question,
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.average_differences import build_average_difference_question
from tools.exams.scenarios.ratio_misconceptions import ODDS_RATIO_AS_RISK_RATIO
from tools.exams.scenarios.sample_counts import draw_sample_counts
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

CUMULATIVE_AS_ADJACENT = Misconception(
    "A cumulative logit read as an adjacent-category logit",
    "A cumulative odds ratio compares everyone above a cut with everyone at or below it, not "
    "two neighbouring levels.",
)
REVERSED_SLOPE = Misconception(
    "A slope read as the odds of a lower level",
    "When the log odds above a cut are η − θ, a positive slope moves people to higher levels.",
)
BRANT_AS_OVERALL_CHECK = Misconception(
    "Brant's test taken as a check of the whole model",
    "Brant's test asks only whether the slopes are the same at every cut. A missing "
    "interaction affects all cuts alike, and needs its own test.",
)
INTERACTION_AS_NONPROPORTIONAL = Misconception(
    "An interaction confused with non-proportional odds",
    "An interaction is a difference between groups. Non-proportional odds are a difference "
    "between cuts, which is what Brant's test examines.",
)
INTERACTION_AS_OVERALL_CHECK = Misconception(
    "A test of an interaction taken as a check of proportional odds",
    "The interaction compares groups, and assumes the same slopes at every cut. Brant's test "
    "examines that assumption.",
)
DEVIANCE_AS_OVERALL_CHECK = Misconception(
    "A passed deviance test taken to rule out every fault",
    "The deviance dilutes one fault among many degrees of freedom. A test aimed at that fault "
    "has more power.",
)

LEVELS = ("Low", "Medium", "High")


def draw_housing_output(rng: np.random.Generator) -> tuple[str, pd.Series]:
    """Return a scenario and its printed estimates, for a random sample of `housing`."""
    counts = draw_sample_counts(rng, "housing", ["satisfaction", "influence", "type"])
    fit = cl.ordinal("satisfaction ~ influence + type", counts.reset_index(), freq="count")
    estimates = pd.concat([fit.params, fit.cutpoints]).round(3)
    scenario = join_paragraphs(
        f"A random sample of {counts.sum()} tenants from a Copenhagen survey rated their "
        "satisfaction as Low, Medium or High. A proportional-odds model has their influence on "
        "the management (reference level Low) and their type of housing (reference level Tower) "
        "as predictors. The log odds of being above a cut are η − θ, where η is the linear "
        "predictor. The last two rows are the cut points θ.",
        format_table(estimates.to_frame("Estimate"), 3),
    )
    return scenario, estimates


@define_template()
def ask_probability_from_cut_points(rng: np.random.Generator) -> Question:
    scenario, estimates = draw_housing_output(rng)
    influence = str(rng.choice(LEVELS[1:]))
    housing_type = str(rng.choice(["Apartment", "Atrium", "Terrace"]))
    slopes = estimates[[f"influence[{influence}]", f"type[{housing_type}]"]]
    eta, cutpoints = slopes.sum(), estimates.to_numpy()[-2:]
    cumulative = special.expit(cutpoints - eta)
    index = int(rng.integers(3))
    probability = np.diff([0, *cumulative, 1])[index]
    reversed_probability = np.diff([0, *special.expit(cutpoints + eta), 1])[index]
    key = build_numeric_key(
        probability, 3, tolerance=0.004, mistakes=[reversed_probability, cumulative[1]]
    )
    steps = " and ".join(
        f"expit({format_number(cutpoint, 3)} − {format_operand(eta, 3)}) = {value:.4f}"
        for cutpoint, value in zip(cutpoints, cumulative, strict=True)
    )
    lower, upper = (f"{value:.4f}" for value in cumulative)
    expression = ["the first of these,", f"{upper} − {lower} =", f"1 − {upper} ="][index]
    return Question(
        scenario=scenario,
        prompt=(
            f"What is the fitted probability, from 0 to 1, of {LEVELS[index]} satisfaction for a "
            f"tenant with {influence} influence in {housing_type} housing?"
        ),
        key=key,
        solution=(
            f"Here η = {format_number(slopes.iloc[0], 3)} + {format_operand(slopes.iloc[1], 3)} "
            f"= {format_number(eta, 3)}. With expit(x) = 1 / (1 + exp(−x)), the probabilities of "
            f"being at or below Low and at or below Medium are {steps}. The probability of "
            f"{LEVELS[index]} is {expression} {key.text}, or about {100 * probability:.0f} in "
            "100 such tenants."
        ),
        given={"influence": influence, "type": housing_type, "outcome": LEVELS[index]},
    )


@define_template()
def ask_cumulative_odds_ratio_interpretation(rng: np.random.Generator) -> Question:
    scenario, estimates = draw_housing_output(rng)
    term = str(rng.choice(estimates.index[:-2]))
    slope = estimates[term]
    require(abs(slope) > 0.3, "the odds ratio is near 1")
    factor, level = term.removesuffix("]").split("[")
    reference = {"influence": "Low", "type": "Tower"}[factor]
    above, below, adjacent = [
        ("Medium or High", "Low", "Medium rather than Low"),
        ("High", "Low or Medium", "High rather than Medium"),
    ][rng.integers(2)]
    suffix = f"multiplied by {math.exp(slope):.2f}."
    return Question(
        scenario=scenario,
        prompt=(
            f"What does the model say about satisfaction when `{factor}` is {level} instead of "
            f"{reference}, with the other predictor held fixed?"
        ),
        key=build_text_choices(
            f"The odds of {above} rather than {below} are {suffix}",
            {
                REVERSED_SLOPE: f"The odds of {below} rather than {above} are {suffix}",
                CUMULATIVE_AS_ADJACENT: f"The odds of {adjacent} alone are {suffix}",
                ODDS_RATIO_AS_RISK_RATIO: f"The probability of a rating of {above} is {suffix}",
            },
        ),
        solution=(
            f"The cumulative odds ratio is exp({format_number(slope, 3)}) = "
            f"{math.exp(slope):.2f}. It applies to the odds of being above a cut, and is the same "
            f"at both cuts. So the odds of {above} rather than {below} satisfaction are {suffix}"
        ),
        given={"term": term},
    )


@define_template()
def ask_model_checks(rng: np.random.Generator) -> Question:
    clinic_count = int(rng.integers(4, 8))
    slope_count = clinic_count + 1
    residual_df = 2 * 3 * clinic_count - slope_count - 2
    dfs = np.array([slope_count, residual_df, 2 * (clinic_count - 1)])
    pvalues = rng.uniform([0.3, 0.11, 0.002], [0.8, 0.3, 0.01])
    has_interaction = bool(rng.integers(2))
    if not has_interaction:
        pvalues = pvalues[::-1]
    statistics = stats.chi2.isf(pvalues, dfs).round(1)
    require(statistics[1] > statistics[0] + statistics[2], "the deviance is below its components")
    table = pd.DataFrame(
        {"χ²": statistics, "df": dfs, "p-value": stats.chi2.sf(statistics, dfs)},
        pd.Index(["Brant, overall", "Deviance", "Adding dose:clinic"], name="Test"),
    )
    brant, deviance, interaction = (f"p = {value:.3f}" for value in table["p-value"])
    between_clinics = "The odds ratios for dose differ between the clinics"
    between_cuts = "Some of the odds ratios differ between the two cuts"
    if has_interaction:
        finding, wrong_finding, significant = between_clinics, between_cuts, interaction
        wrong_check = BRANT_AS_OVERALL_CHECK
        wrong_conclusion = f"The odds ratios for dose are common to all clinics ({brant})."
        remedy = "Report the odds ratios for dose separately for each clinic."
    else:
        finding, wrong_finding, significant = between_cuts, between_clinics, brant
        wrong_check = INTERACTION_AS_OVERALL_CHECK
        wrong_conclusion = f"All of the odds ratios are common to the two cuts ({interaction})."
        remedy = "Find which predictor is responsible, and report its odds ratios at each cut."
    return Question(
        scenario=join_paragraphs(
            f"A hypothetical trial of three doses in {clinic_count} clinics rated each patient's "
            "relief as none, some or complete. The proportional-odds model "
            "`relief ~ dose + clinic` treats both predictors as factors. It was checked by "
            "Brant's test, by its deviance against the saturated model, and by a likelihood-ratio "
            "test of an interaction that the protocol specified in advance.",
            format_table(table, {"χ²": 1, "p-value": 3}),
        ),
        prompt="Which conclusion do these tests support?",
        key=build_text_choices(
            f"{finding} ({significant}).",
            {
                wrong_check: wrong_conclusion,
                DEVIANCE_AS_OVERALL_CHECK: f"The model is complete, with no fault ({deviance}).",
                INTERACTION_AS_NONPROPORTIONAL: f"{wrong_finding} ({significant}).",
            },
        ),
        solution=(
            f"Brant's test ({brant}) compares the cuts, and the test of the interaction "
            f"({interaction}) compares the clinics. Only the "
            f"{'second' if has_interaction else 'first'} is significant. The deviance "
            f"({deviance}) misses the fault, because it dilutes it among {residual_df} df. "
            f"{finding}. {remedy}"
        ),
    )


@define_template()
def ask_odds_ratios_at_both_cuts(rng: np.random.Generator) -> Question:
    counts = draw_sample_counts(rng, "values_survey", ["country", "poverty"]).unstack()
    first, second = rng.choice(counts.index, 2, replace=False).tolist()
    table = counts.loc[[first, second]]
    rows = table.to_numpy()
    ratios, steps = [], []
    for cut, name in enumerate(table.columns[:2], start=1):
        above, below = rows[:, cut:].sum(axis=1), rows[:, :cut].sum(axis=1)
        ratios.append(above[0] / below[0] / (above[1] / below[1]))
        steps.append(
            f"Above {name}, the odds ratio is ({above[0]} / {below[0]}) / ({above[1]} / "
            f"{below[1]}) = {ratios[-1]:.3f}."
        )
    quotient = ratios[1] / ratios[0]
    require(abs(math.log(quotient)) > 0.4, "the odds are nearly proportional")
    require(quotient > 0.11, "the answer is too small for 2 decimals")
    key = build_numeric_key(
        quotient, 2, tolerance=max(0.03 * quotient, 0.01), mistakes=[1 / quotient, *ratios]
    )
    return Question(
        scenario=join_paragraphs(
            "The World Values Surveys asked what the government was doing for people in poverty. "
            "The answers are ordered from Too Little to Too Much. The table counts a random "
            "sample of the respondents in two countries.",
            format_table(table),
        ),
        prompt=(
            "To check proportional odds, find the odds ratio for an answer above each cut, "
            f"{first} against {second}. What is the odds ratio at the upper cut divided by that "
            "at the lower cut?"
        ),
        key=key,
        solution=(
            f"Each cut uses every respondent. {' '.join(steps)} The second divided by the first "
            f"is {key.text}. Proportional odds would make it about 1, so a single odds ratio "
            f"would describe the difference between {first} and {second} poorly."
        ),
    )


@define_template(needs_computer=True)
def ask_average_marginal_effect(rng: np.random.Generator) -> Question:
    return build_average_difference_question(
        draw_subset(rng, "arthritis"),
        description=(
            "A trial in rheumatoid arthritis rated how much each patient `improved`: None, Some "
            "or Marked, in that order. It also records `treatment`, `sex`, and `age` in years. "
            "Assume proportional odds."
        ),
        model="ordinal",
        formula="improved ~ treatment + sex + age",
        factor="treatment",
        level="Treated",
        reference="Placebo",
        outcome=str(rng.choice(["None", "Some", "Marked"])),
    )
