"""Coding schemes."""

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
from tools.exams.scenarios.mean_misconceptions import (
    COEFFICIENT_AS_MEAN,
    ROW_AS_COMPARISON_WITH_AVERAGE,
)
from tools.exams.scenarios.one_factor import (
    ABSENCES,
    CHICKS,
    PENGUINS,
    READING,
    WAGES,
    FactorSample,
    draw_sample,
    format_coefficients,
)
from tools.exams.templates import define_template

OMITTED_LEVEL_AS_REFERENCE = Misconception(
    "The omitted level read as a reference",
    "Under effects coding the intercept is the mean of the means, and every effect is measured "
    "from it. Nothing is measured from the omitted level.",
)
OMITTED_EFFECT_AS_SUM = Misconception(
    "The omitted effect taken as the sum of the others",
    "The effects sum to zero, so the omitted effect is minus the sum of the others.",
)
OMITTED_EFFECT_AS_AVERAGE = Misconception(
    "The omitted effect taken as minus the average of the others",
    "All the effects together sum to zero, so the omitted one must cancel the whole sum of the "
    "others.",
)
INTERCEPT_AS_GRAND_MEAN = Misconception(
    "The intercept read as the mean of all the rows",
    "The grand mean weights each group by its size. With unequal sizes, it is neither the mean of "
    "the means nor a reference level's mean.",
)
CELL_MEAN_AS_DIFFERENCE = Misconception(
    "A cell mean read as a difference from a reference",
    "Without an intercept every level has a dummy, and its coefficient is its own mean.",
)
CELL_MEAN_AS_DEVIATION = Misconception(
    "A cell mean read as a deviation from an average",
    "Without an intercept there is no baseline. Each coefficient is a group's mean.",
)
CELL_MEAN_AS_GRAND_DEVIATION = Misconception(
    "Removing the intercept read as centring the outcome",
    "Removing the intercept subtracts nothing from the outcome. The dummies take over its job.",
)
EFFECT_AS_MEAN = Misconception(
    "An effect read as a group's mean",
    "An effect is a deviation from the mean of the means. Add the intercept to get the mean.",
)
ALIASED_LEVEL_AS_DROPPED_ROWS = Misconception(
    "A redundant column read as rows left out of the fit",
    "Only the column was set aside. Its rows are still in the fit, as the reference level.",
)
ALIASED_LEVEL_AS_NO_EFFECT = Misconception(
    "A redundant column read as a level with no effect",
    "The column is redundant because the dummies add up to the intercept's column. That happens "
    "whatever the outcomes are.",
)
ALIASED_LEVEL_AS_OMITTED_EFFECT = Misconception(
    "A dropped dummy read as the omitted level of effects coding",
    "These columns are zeros and ones, so the coefficients need not sum to zero. The level with "
    "no dummy is the reference.",
)


def describe_effects_fit(sample: FactorSample, omitted: str) -> str:
    return (
        f"{sample.introduction} The model is `{sample.study.formula}`, under effects (sum-to-zero) "
        f"coding with {omitted} as the omitted level."
    )


def format_sum(values: pd.Series) -> str:
    return " + ".join(format_operand(value, 2) for value in values)


@define_template()
def ask_omitted_level_mean(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng)
    study = sample.study
    (omitted,) = sample.draw_levels(rng, 1)
    coefficients = sample.fit_model(cl.Effects(omitted)).params.round(2)
    intercept, effects = coefficients["Intercept"], coefficients.iloc[1:]
    mean = intercept - effects.sum()
    return Question(
        scenario=join_paragraphs(
            describe_effects_fit(sample, omitted), format_coefficients(coefficients)
        ),
        prompt=f"What is the sample mean for {omitted}?",
        key=build_number_choices(
            mean,
            {
                OMITTED_LEVEL_AS_REFERENCE: intercept,
                OMITTED_EFFECT_AS_SUM: intercept + effects.sum(),
                OMITTED_EFFECT_AS_AVERAGE: intercept - effects.mean(),
            },
            decimals=2,
            pattern=f"{{}} {study.unit}",
        ),
        solution=(
            f"The effects sum to zero, so the effect of {omitted} is −({format_sum(effects)}) = "
            f"{format_number(-effects.sum(), 2)}. The intercept is the mean of the means, so the "
            f"mean for {omitted} is {intercept:.2f} + {format_operand(-effects.sum(), 2)} = "
            f"{study.format_amount(mean)}."
        ),
    )


@define_template()
def ask_coefficient_under_coding(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, (WAGES, CHICKS, ABSENCES, PENGUINS))
    study = sample.study
    level, other = sample.draw_levels(rng, 2)
    means = sample.summary["Mean"]
    # Each coding's coefficient is the level's mean minus a baseline.
    baselines = {
        "zero": 0,
        f"the mean for {other}": means[other],
        f"the mean of the {len(means)} means": means.mean(),
        f"the mean of all {len(sample.data)} rows": sample.data[study.outcome].mean(),
    }
    require(np.diff(sorted(baselines.values())).min() > 0.1, "two baselines are nearly equal")
    coding = str(rng.choice(["cell-means", "treatment", "effects"]))
    # In the order of `baselines`; None marks the coding's own baseline.
    if coding == "cell-means":
        introduction = f"{sample.introduction} The model is `{study.outcome} ~ 0 + {study.factor}`."
        coefficients = means.rename(study.format_term).rename_axis(None)
        misconceptions = [
            None,
            CELL_MEAN_AS_DIFFERENCE,
            CELL_MEAN_AS_DEVIATION,
            CELL_MEAN_AS_GRAND_DEVIATION,
        ]
    elif coding == "treatment":
        introduction = sample.describe_fit(other)
        coefficients = sample.fit_model(cl.Treatment(other)).params
        misconceptions = [
            COEFFICIENT_AS_MEAN,
            None,
            ROW_AS_COMPARISON_WITH_AVERAGE,
            INTERCEPT_AS_GRAND_MEAN,
        ]
    else:
        introduction = describe_effects_fit(sample, other)
        coefficients = sample.fit_model(cl.Effects(other)).params
        misconceptions = [EFFECT_AS_MEAN, OMITTED_LEVEL_AS_REFERENCE, None, INTERCEPT_AS_GRAND_MEAN]
    term = study.format_term(level)
    coefficient = coefficients[term]
    require(abs(coefficient) > 0.1, "the coefficient is near zero")
    claims = {
        misconception: study.describe_difference(level, baseline, coefficient)
        for misconception, baseline in zip(misconceptions, baselines, strict=True)
    }
    correct = claims.pop(None)
    baseline = list(baselines)[misconceptions.index(None)]
    return Question(
        scenario=join_paragraphs(
            f"{introduction} The groups have unequal sizes.", format_coefficients(coefficients)
        ),
        prompt=f"What does the coefficient `{term}` say about this sample?",
        key=build_text_choices(correct, claims),
        solution=(
            f"This is {coding} coding, which measures each level's mean from {baseline}. The "
            f"coefficient `{term}` is {format_number(coefficient, 2)}. {correct}"
        ),
        given={"level": level, "other": other},
    )


@define_template()
def ask_dummy_trap(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng)
    study = sample.study
    levels = sample.draw_levels(rng, len(sample.levels))
    aliased = levels[-1]
    means = sample.summary["Mean"]
    intercept = round(means[aliased], 2)
    differences = (means[levels[:-1]] - means[aliased]).round(2)
    require(abs(differences.sum()) > 1, "the aliased level is near the mean of the means")
    require(abs(intercept - sample.data[study.outcome].mean()) > 0.2, "it is near the grand mean")
    require(intercept > differences.sum(), "a wrong choice is a negative mean")
    cells = {"Intercept": intercept, **differences}
    table = pd.Series({name: format_number(value, 2) for name, value in cells.items()})
    table[aliased] = "NA"
    return Question(
        scenario=join_paragraphs(
            f"{sample.introduction} An analyst makes a dummy of zeros and ones for every level of "
            f"`{study.factor}`, and regresses `{study.outcome}` on all of them, with an intercept. "
            f"R prints these estimates, with NA for {aliased}.",
            format_coefficients(table),
        ),
        prompt=f"What does the table tell you about {aliased}?",
        key=build_text_choices(
            f"Its mean is {study.format_amount(intercept)}, and the other levels are measured "
            "from it.",
            {
                ALIASED_LEVEL_AS_DROPPED_ROWS: (
                    "Its mean cannot be recovered, because its rows were left out of the fit."
                ),
                ALIASED_LEVEL_AS_NO_EFFECT: (
                    f"Its mean is {study.format_amount(intercept)}, and equals the mean of all "
                    "the rows."
                ),
                ALIASED_LEVEL_AS_OMITTED_EFFECT: (
                    f"Its mean is {study.format_amount(intercept - differences.sum())}, and the "
                    "effects of all the levels sum to zero."
                ),
            },
        ),
        solution=(
            f"This is the dummy trap: the {len(levels)} dummies add up to the intercept's column "
            f"of ones, so R sets the last one aside. The rows for {aliased} stay in the fit with "
            "zeros on all the remaining dummies, which makes it the reference level. Its mean is "
            f"the intercept, {study.format_amount(intercept)}."
        ),
    )


@define_template()
def ask_standard_error_from_covariance(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, (CHICKS, ABSENCES, PENGUINS, READING))
    study = sample.study
    excluded, level, other = sample.draw_levels(rng, 3)
    is_effects, is_mean = rng.integers(2, size=2)
    fit = sample.fit_model(cl.Effects(excluded) if is_effects else cl.Treatment(excluded))
    describe_fit = describe_effects_fit if is_effects else FactorSample.describe_fit
    shown_terms = ["Intercept", study.format_term(level), study.format_term(other)]
    table = fit.cov_params().loc[shown_terms, shown_terms].round(4)
    if is_mean:
        quantity, (first, second), sign = f"the mean for {level}", shown_terms[:2], 1
    else:
        quantity = f"the mean for {level} minus the mean for {other}"
        (first, second), sign = shown_terms[1:], -1
    variances = table.loc[first, first], table.loc[second, second]
    covariance = table.loc[first, second]
    variance = sum(variances) + 2 * sign * covariance
    key = build_numeric_key(
        np.sqrt(variance),
        2,
        mistakes=[variance, np.sqrt(sum(variances)), np.sqrt(variances).sum()],
    )
    operator = "+" if is_mean else "−"
    return Question(
        scenario=join_paragraphs(
            f"{describe_fit(sample, excluded)} These entries are from the covariance matrix of its "
            "coefficients.",
            format_table(table, 4),
        ),
        prompt=f"What is the standard error of {quantity}, in {study.unit}?",
        key=key,
        solution=(
            f"The estimate is `{first}` {operator} `{second}`. Its variance is the sum of the two "
            f"variances, {'plus' if is_mean else 'minus'} twice the covariance: "
            f"{variances[0]:.4f} + {variances[1]:.4f} {operator} 2 × "
            f"{format_operand(covariance, 4)} = {variance:.4f}. The square root is {key.text}, so "
            f"under any coding {quantity} has a standard error of {key.text} {study.unit}."
        ),
        given={"level": level, "other": None if is_mean else other},
    )


@define_template(needs_computer=True)
def ask_omitted_effect_t_statistic(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng)
    study = sample.study
    level, other = sample.draw_levels(rng, 2)
    fit = sample.fit_model(cl.Effects(other))
    term = study.format_term(level)
    effect, standard_error, statistic = fit.params[term], fit.bse[term], fit.tvalues[term]
    require(abs(statistic) > 0.3, "the t statistic is near zero")
    key = build_numeric_key(
        statistic,
        3,
        mistakes=[-statistic, effect / np.sqrt(fit.scale / sample.summary.loc[level, "n"])],
    )
    return Question(
        scenario=sample.computer_scenario,
        prompt=(
            f"Under effects (sum-to-zero) coding with {level} as the omitted level, the table of "
            f"`{study.formula}` has no row for {level}. What is the t statistic of that level's "
            "effect, with its sign? Use the usual standard errors."
        ),
        key=key,
        solution=join_paragraphs(
            "A new omitted level changes only which effect goes unprinted, so omit another.",
            format_code(
                f'coding = {{"{study.factor}": cl.Effects(omit="{other}")}}',
                f'fit = cl.ols("{study.formula}", data, coding=coding)',
                f'print(fit.tvalues["{term}"])',
            ),
            f"The effect divided by its standard error is {format_number(effect, 4)} / "
            f"{standard_error:.4f} = {key.text}. "
            f"{study.describe_difference(level, 'the mean of the means', effect)}",
        ),
        given={"outcome": study.outcome, "factor": study.factor, "level": level},
    )
