"""Planned contrasts and ordered factors."""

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
from tools.exams.question import (
    Misconception,
    Question,
    build_number_choices,
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.numeric_outcomes import (
    BREAKS,
    SALARY,
    WAGE,
    describe_predictors,
    format_difference,
)
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

WEIGHTS_AS_CODES = Misconception(
    "Weights used as codes",
    "Codes are the inverse of the hypothesis matrix. Weights used as codes answer other questions.",
)
RESCALING_ONLY = Misconception(
    "Non-orthogonal contrasts treated as merely rescaled",
    "The two steps are not orthogonal, so each difference involves both coefficients.",
)
FIRST_MINUS_SECOND = Misconception(
    "Two coefficients subtracted as under treatment coding",
    "These columns are not dummy variables. Rebuild each mean from its own codes, then subtract.",
)
READ_AS_TREATMENT = Misconception(
    "An ordered coding read as treatment coding",
    "Only treatment coding compares every level with the first.",
)
READ_AS_EFFECTS = Misconception(
    "An ordered coding read as effects coding",
    "The intercept is the mean of all the means, but the other coefficients do not start from it.",
)
HELMERT_AND_SUCCESSIVE_SWAPPED = Misconception(
    "Helmert and successive coding confused",
    "Successive coding compares a level with the one before, and Helmert coding with the average "
    "of all the earlier levels' means.",
)
LINEAR_COEFFICIENT_AS_SLOPE = Misconception(
    "The linear coefficient read as a slope",
    "It is the change for one unit of the linear code, which is not one unit of the dose.",
)
SLOPE_PER_LEVEL = Misconception(
    "A slope per level read as a slope per unit",
    "That is the change from one dose to the next. Divide by the distance between the doses.",
)
CODES_AS_UNIT_STEPS = Misconception(
    "Polynomial codes assumed to be one unit apart",
    "The codes are scaled so that their squares add to 1. Multiply by the step between them.",
)

ORDERED_FACTORS = [(SALARY, "rank"), (BREAKS, "tension")]


@define_template()
def ask_step_from_miscoded_fit(rng: np.random.Generator) -> Question:
    outcome, factor = ORDERED_FACTORS[rng.integers(len(ORDERED_FACTORS))]
    data = draw_subset(rng, outcome.dataset).data
    levels = data[factor].cat.categories
    codes = pd.DataFrame({"step1": [-1, 1, 0], "step2": [0, -1, 1]}, levels.rename(factor))
    coefficients = cl.ols(f"{outcome.column} ~ step1 + step2", data.join(codes, on=factor)).params
    coefficients = coefficients.round(2)
    index = int(rng.integers(2))
    earlier, later = levels[index : index + 2]
    own, other = coefficients[f"step{index + 1}"], coefficients[f"step{2 - index}"]
    step = 2 * own - other
    return Question(
        scenario=join_paragraphs(
            f"{outcome.description} {describe_predictors(factor)} An analyst who wanted the two "
            "steps between its levels put these numbers into the data as two columns.",
            format_table(codes.astype(float), 0),
            f"The regression `{outcome.column} ~ step1 + step2` gave these coefficients.",
            format_table(coefficients.to_frame("Coefficient")),
        ),
        prompt=f"What is the mean for {later} minus the mean for {earlier}?",
        key=build_number_choices(
            step,
            {WEIGHTS_AS_CODES: own, RESCALING_ONLY: 2 * own, FIRST_MINUS_SECOND: own - other},
            2,
            pattern=f"{{}} {outcome.unit}",
        ),
        solution=(
            "The analyst used weights as codes, so neither coefficient is a step. Each mean is the "
            f"intercept plus every coefficient times its code. From {earlier} to {later}, "
            f"`step{index + 1}` rises by 2 and `step{2 - index}` falls by 1. The difference is "
            f"2 × {format_operand(own, 2)} − {format_operand(other, 2)} = "
            f"{format_number(step, 2)}, so the mean for {later} is "
            f"{format_difference(step, outcome.unit)}."
        ),
        given={"earlier": earlier, "later": later},
    )


@define_template()
def ask_ordered_coding_interpretation(rng: np.random.Generator) -> Question:
    outcome, factor = ORDERED_FACTORS[rng.integers(len(ORDERED_FACTORS))]
    data = draw_subset(rng, outcome.dataset).data
    first, second, third = data[factor].cat.categories
    baselines = {
        "Successive": f"the mean for {second}",
        "Helmert": f"the average of the means for {first} and {second}",
    }
    coding_name, other_name = map(str, rng.permutation(list(baselines)))
    coding = {factor: getattr(cl, coding_name)()}
    coefficients = cl.ols(f"{outcome.column} ~ {factor}", data, coding=coding).params.round(2)
    require(coefficients.abs().min() > 0.5, "a coefficient is near 0")
    term = f"{factor}[{third}]"
    stem = f"The mean for {third} is {format_difference(coefficients[term], outcome.unit)} than"
    return Question(
        scenario=join_paragraphs(
            f"{outcome.description} {describe_predictors(factor)} Its levels are in the order "
            f"{first}, {second}, {third}. It is the only predictor, and has the coding "
            f"`cl.{coding_name}()`.",
            format_table(coefficients.to_frame("Coefficient")),
        ),
        prompt=f"Which sentence interprets the coefficient `{term}` correctly?",
        key=build_text_choices(
            f"{stem} {baselines[coding_name]}.",
            {
                HELMERT_AND_SUCCESSIVE_SWAPPED: f"{stem} {baselines[other_name]}.",
                READ_AS_TREATMENT: f"{stem} the mean for {first}.",
                READ_AS_EFFECTS: f"{stem} the average of the means for all three levels.",
            },
        ),
        solution=(
            f"{HELMERT_AND_SUCCESSIVE_SWAPPED.feedback} Here `{term}` is "
            f"{format_number(coefficients[term], 2)}. {stem} {baselines[coding_name]}."
        ),
        given={"term": term, "levels": [first, second, third]},
    )


@define_template()
def ask_slope_from_linear_contrast(rng: np.random.Generator) -> Question:
    level_count, spacing = int(rng.integers(3, 6)), float(rng.choice([0.2, 0.5, 2, 5]))
    doses = (spacing * np.arange(1, level_count + 1)).round(1)
    data = pd.DataFrame({"dose": doses.repeat(12)})
    slope = rng.choice([-1, 1]) * rng.uniform(4, 10) / spacing
    data["score"] = 100 + slope * data["dose"] + rng.normal(0, 5, len(data))
    fit = cl.ols("score ~ C(dose)", data, coding={"dose": cl.Polynomial()})
    coefficients = fit.params.round(2)
    linear = coefficients["dose[linear]"]
    codes = cl.Polynomial().matrix(data["dose"])["linear"]
    code_table = pd.DataFrame({"Linear code": codes.array}, pd.Index(doses, name="Dose (mg)"))
    code_step = codes.iloc[1] - codes.iloc[0]
    slope = linear * code_step / spacing
    return Question(
        scenario=join_paragraphs(
            "In a hypothetical trial, 12 patients took each dose of a drug, and the outcome is a "
            "score in points. Dose is an ordered factor with polynomial coding. These are the "
            "doses with their linear codes, and then the coefficients.",
            format_table(code_table, {"Dose (mg)": 1, "Linear code": 4}),
            format_table(coefficients.to_frame("Coefficient")),
        ),
        prompt="What is the slope of the least-squares line through the group means?",
        key=build_number_choices(
            slope,
            {
                LINEAR_COEFFICIENT_AS_SLOPE: linear,
                SLOPE_PER_LEVEL: linear * code_step,
                CODES_AS_UNIT_STEPS: linear / spacing,
            },
            2,
            pattern="{} points per mg",
        ),
        solution=(
            "The other shapes are orthogonal to the line, so only the linear coefficient matters. "
            f"From one dose to the next, the linear code rises by {code_step:.4f} and the dose by "
            f"{spacing:g} mg. "
            f"The slope is {format_number(linear, 2)} × {code_step:.4f} / {spacing:g} "
            f"= {format_number(slope, 2)} points per mg."
        ),
    )


@define_template()
def ask_omitted_weighted_effect(rng: np.random.Generator) -> Question:
    data = draw_subset(rng, "wages").data
    wages = data.groupby("occupation")["wage"]
    sizes, effects = wages.size(), (wages.mean() - data["wage"].mean()).round(2)
    omitted = str(rng.choice(sizes.index))
    effects = effects.drop(omitted)
    weighted_sum = (sizes * effects).sum()
    effect = -weighted_sum / sizes[omitted]
    require(abs(effect) > 0.3, "the omitted effect is near 0")
    key = build_numeric_key(effect, 2, tolerance=0.03, mistakes=[-effects.sum(), -effect])
    products = " + ".join(
        f"{sizes[level]} × {format_operand(value, 2)}" for level, value in effects.items()
    )
    return Question(
        scenario=join_paragraphs(
            f"{WAGE.description} It was regressed on occupation alone, with weighted effects "
            f"coding. The intercept is {data['wage'].mean():.2f}, and {omitted} is the omitted "
            "level.",
            format_table(pd.DataFrame({"Workers": sizes, "Coefficient": effects})),
        ),
        prompt=(
            f"What is the mean wage in the {omitted} group minus the mean wage of all these "
            "workers, in dollars an hour?"
        ),
        key=key,
        solution=join_paragraphs(
            "That difference is the omitted level's weighted effect. The effects sum to zero once "
            f"each is multiplied by its group's size. The printed ones give {products} = "
            f"{format_number(weighted_sum, 2)}.",
            f"So the effect is {format_number(-weighted_sum, 2)} / {sizes[omitted]} = {key.text}. "
            f"The {omitted} mean is {format_difference(key.value, WAGE.unit)} than the overall "
            "mean.",
        ),
    )


@define_template(needs_computer=True)
def ask_adjusted_planned_contrast(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "wages")
    data = subset.data
    levels = rng.permutation(data["occupation"].cat.categories).tolist()
    positive, negative = levels[:2], levels[2:4]
    covariate = str(rng.choice(["education", "experience"]))
    weights = dict.fromkeys(positive, 0.5) | dict.fromkeys(negative, -0.5)
    formula = f"wage ~ occupation + {covariate}"
    fit = cl.ols(formula, data, coding={"occupation": cl.Hypotheses({"planned": weights})})
    estimate = fit.params["occupation[planned]"]
    require(abs(estimate) > 0.2, "the contrast is near 0")
    unadjusted = (data.groupby("occupation")["wage"].mean() * pd.Series(weights)).sum()
    key = build_numeric_key(estimate, 3, mistakes=[unadjusted, 2 * estimate, -estimate])
    return Question(
        scenario=join_paragraphs(
            f"{WAGE.description} {describe_predictors(covariate)} This code selects the rows.",
            subset.code,
        ),
        prompt=(
            f"A planned contrast is the average of the {' and '.join(positive)} means minus the "
            f"average of the {' and '.join(negative)} means, with equal weights within each "
            f"average. Estimate it in dollars an hour, from `{formula}` fitted to all six "
            "occupations."
        ),
        key=key,
        solution=join_paragraphs(
            "The weights are ½ for each of the first two occupations, −½ for each of the next two "
            "and 0 for the rest. `cl.Hypotheses` turns them into codes.",
            format_code(
                f"weights = {weights}".replace("'", '"'),
                'coding = {"occupation": cl.Hypotheses({"planned": weights})}',
                f'fit = cl.ols("{formula}", data, coding=coding)',
                'print(fit.params["occupation[planned]"])',
            ),
            f"The estimate is {key.text}. At equal {covariate}, the first average is "
            f"{format_difference(estimate, WAGE.unit)} than the second.",
        ),
        given={"positive": positive, "negative": negative, "covariate": covariate},
    )
