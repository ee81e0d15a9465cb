"""Dummy variables, and the one-factor samples that chapters 2 to 6 share."""

import numpy as np
import pandas as pd
from scipy import stats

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
from tools.exams.scenarios.mean_misconceptions import COEFFICIENT_AS_MEAN
from tools.exams.scenarios.one_factor import (
    ABSENCES,
    CHICKS,
    READING,
    SIX_LEVEL_STUDIES,
    draw_sample,
    format_coefficients,
)
from tools.exams.scenarios.pvalues import format_pvalue
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

INTERCEPT_AS_ANY_MEAN = Misconception(
    "The intercept read as every group's mean",
    "The intercept is the mean of the reference level alone.",
)
REVERSED_DIFFERENCE = Misconception(
    "A difference read in the wrong direction",
    "A dummy's coefficient is its own level's mean minus the reference level's mean.",
)
PREVIOUS_ROW_AS_REFERENCE = Misconception(
    "A coefficient read as a difference from the row above",
    "Every row is compared with the reference level. To compare two other levels, subtract their "
    "coefficients.",
)
MEAN_DIFFERENCE_FOR_INDIVIDUALS = Misconception(
    "A difference in means applied to every individual",
    "The coefficients describe group means. Individuals scatter around those means.",
)
CODE_SLOPE_AS_FACTOR_TEST = Misconception(
    "The slope of numeric codes read as a test of the factor",
    "The slope looks only for a straight-line trend in one arbitrary order. The means can differ "
    "widely with no such trend.",
)
CODE_SLOPE_AS_DIFFERENCE = Misconception(
    "The slope of numeric codes read as a dummy's coefficient",
    "One slope is a compromise among all the levels. It need not match the difference between any "
    "two of their means.",
)
CODE_INTERCEPT_AS_MEAN = Misconception(
    "The intercept of numeric codes read as a reference level's mean",
    "The intercept is the height of the line at code 0, which no group has.",
)


@define_template()
def ask_mean_from_coefficients(rng: np.random.Generator) -> Question:
    fit = cl.ols("wage ~ occupation", draw_subset(rng, "wages").data)
    coefficients = fit.params.round(2)
    term = rng.choice(coefficients.index[1:])
    level = term.removeprefix("occupation[").removesuffix("]")
    intercept, coefficient = coefficients["Intercept"], coefficients[term]
    return Question(
        scenario=join_paragraphs(
            "Hourly wages in US dollars were regressed on occupation, for part of the `wages` "
            "data. Management is the reference level.",
            format_coefficients(coefficients),
        ),
        prompt=f"What is the mean hourly wage in the {level} group?",
        key=build_number_choices(
            intercept + coefficient,
            {
                COEFFICIENT_AS_MEAN: abs(coefficient),
                INTERCEPT_AS_ANY_MEAN: intercept,
                REVERSED_DIFFERENCE: intercept - coefficient,
            },
            decimals=2,
            pattern="{} dollars",
        ),
        solution=(
            f"The intercept is the mean for Management, and `{term}` is the {level} mean minus "
            f"that. So the mean is {format_number(intercept, 2)} + "
            f"{format_operand(coefficient, 2)} = {format_number(intercept + coefficient, 2)} "
            "dollars an hour."
        ),
        given={"level": level},
    )


@define_template()
def ask_comparison_in_words(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng)
    study = sample.study
    (reference,) = sample.draw_levels(rng, 1)
    coefficients = sample.fit_model(cl.Treatment(reference)).params.round(2)
    other_levels = [level for level in sample.levels if level != reference]
    index = rng.integers(1, len(other_levels))
    previous, level = other_levels[index - 1 : index + 1]
    coefficient = coefficients[study.format_term(level)]
    previous_coefficient = coefficients[study.format_term(previous)]
    difference = coefficient - previous_coefficient
    require(min(abs(difference), abs(previous_coefficient)) > 0.2, "two means are nearly equal")
    baseline = f"the mean for {previous}"
    correct = study.describe_difference(level, baseline, difference)
    return Question(
        scenario=join_paragraphs(sample.describe_fit(reference), format_coefficients(coefficients)),
        prompt=f"How do {level} and {previous} compare in this sample?",
        key=build_text_choices(
            correct,
            {
                PREVIOUS_ROW_AS_REFERENCE: study.describe_difference(level, baseline, coefficient),
                REVERSED_DIFFERENCE: study.describe_difference(level, baseline, -difference),
                MEAN_DIFFERENCE_FOR_INDIVIDUALS: (
                    f"Each value for {level} is {study.format_amount(abs(difference))} "
                    f"{'above' if difference > 0 else 'below'} each value for {previous}."
                ),
            },
        ),
        solution=(
            f"Both coefficients are measured from the mean for {reference}, which cancels when we "
            f"subtract them: {format_number(coefficient, 2)} − "
            f"{format_operand(previous_coefficient, 2)} = {format_number(difference, 2)}. {correct}"
        ),
        given={"level": level, "other": previous},
    )


@define_template()
def ask_dummy_t_statistic(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, (CHICKS, READING, ABSENCES))
    study = sample.study
    level, reference = sample.draw_levels(rng, 2)
    table = sample.summary.loc[sorted([level, reference])].round(2)
    sizes, means, sds = (table.loc[[level, reference], name].to_numpy() for name in table)
    difference = means[0] - means[1]
    df_resid = sizes.sum() - 2
    pooled_sd = np.sqrt((sizes - 1) @ sds**2 / df_resid)
    standard_error = pooled_sd * np.sqrt((1 / sizes).sum())
    statistic = difference / standard_error
    require(abs(statistic) > 0.5, "the t statistic is near zero")
    key = build_numeric_key(
        statistic,
        2,
        tolerance=max(0.02, 0.01 * abs(statistic)),
        mistakes=[-statistic, difference / pooled_sd],
    )
    return Question(
        scenario=join_paragraphs(
            f"{sample.introduction} Using only the two groups below, `{study.outcome}` is "
            f"regressed on a dummy variable that is 1 for {level} and 0 for {reference}.",
            format_table(table),
        ),
        prompt="What is the usual t statistic of the dummy's coefficient, with its sign?",
        key=key,
        solution=(
            f"The test of the slope is the pooled t test. The slope is {means[0]:.2f} − "
            f"{means[1]:.2f} = {format_number(difference, 2)}. The pooled SD is "
            f"√(({sizes[0] - 1} × {sds[0]:.2f}² + {sizes[1] - 1} × {sds[1]:.2f}²) / {df_resid}) = "
            f"{pooled_sd:.3f}, so the standard error is {pooled_sd:.3f} × √(1/{sizes[0]} + "
            f"1/{sizes[1]}) = {standard_error:.3f}. Then t = {format_number(difference, 2)} / "
            f"{standard_error:.3f} = {key.text}. "
            f"{study.describe_difference(level, f'the mean for {reference}', difference)} That is "
            f"{abs(key.value):.1f} standard errors from zero."
        ),
        given={"level": level, "reference": reference},
    )


@define_template()
def ask_numeric_codes(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, SIX_LEVEL_STUDIES)
    study = sample.study
    levels = sample.draw_levels(rng, 6)
    codes = pd.Series(range(1, 7), index=levels)
    line = stats.linregress(codes[sample.data[study.factor]], sample.data[study.outcome])
    table = sample.summary.loc[levels, ["n", "Mean"]].round(2).assign(Code=codes)
    means = table["Mean"]
    require(line.pvalue > 0.15 and abs(line.slope) > 0.05, "the slope is significant or near zero")
    require(abs(means.iloc[1] - means.iloc[0] - line.slope) > 0.5, "the slope matches a difference")
    require(abs(means.iloc[0] - line.intercept) > 0.5, "the intercept matches the first mean")
    slope, intercept = format_number(line.slope, 2), format_number(line.intercept, 2)
    return Question(
        scenario=join_paragraphs(
            f"{sample.introduction} An analyst stores `{study.factor}` as the codes below, and "
            f"regresses `{study.outcome}` on the code as a number. The intercept is {intercept}, "
            f"and the slope is {slope} ({format_pvalue(line.pvalue)}).",
            format_table(table[["Code", "n", "Mean"]]),
        ),
        prompt="Which statement about this fit is correct?",
        key=build_text_choices(
            f"The slope, {slope}, is a trend over these codes, and other codes would give another.",
            {
                CODE_SLOPE_AS_FACTOR_TEST: (
                    f"The slope's p-value, {line.pvalue:.3f}, shows that mean `{study.outcome}` "
                    f"varies little with `{study.factor}`."
                ),
                CODE_SLOPE_AS_DIFFERENCE: (
                    f"The slope, {slope}, is the sample mean for {levels[1]} minus that for "
                    f"{levels[0]}."
                ),
                CODE_INTERCEPT_AS_MEAN: (
                    f"The intercept, {intercept}, is the sample mean for {levels[0]}, which has "
                    "the lowest code."
                ),
            },
        ),
        solution=(
            "Numeric codes force the six means onto a line, in an arbitrary order. Reversing the "
            f"codes would turn the slope into {format_number(-line.slope, 2)}. The line does not "
            f"reproduce the means: {levels[0]} averages {means.iloc[0]:.2f}, and {levels[1]} minus "
            f"{levels[0]} is {format_number(means.iloc[1] - means.iloc[0], 2)}. A factor, with "
            "five dummy variables, would show what the slope hides: the means run from "
            f"{means.min():.2f} to {study.format_amount(means.max())}."
        ),
    )


@define_template(needs_computer=True)
def ask_coefficient_with_new_reference(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "wages")
    data = subset.data
    reference, level = map(str, rng.choice(data["occupation"].cat.categories[1:], 2, False))
    means = data.groupby("occupation")["wage"].mean()
    coefficient = means[level] - means[reference]
    require(abs(coefficient) > 0.05, "the coefficient is near zero")
    return Question(
        scenario=join_paragraphs(
            "This code selects part of the `wages` data, where `wage` is in US dollars an hour.",
            subset.code,
        ),
        prompt=(
            f"Regress `wage` on `occupation`, with {reference} as the reference level. What is "
            f"the coefficient of {level}?"
        ),
        key=build_numeric_key(
            coefficient, 3, mistakes=[-coefficient, means[level] - means["Management"]]
        ),
        solution=join_paragraphs(
            format_code(
                f'data["occupation"] = cl.relevel(data["occupation"], "{reference}")',
                f'print(cl.ols("wage ~ occupation", data).params["occupation[{level}]"])',
            ),
            f"The coefficient is the {level} mean minus the {reference} mean: "
            f"{format_number(means[level], 4)} − {format_number(means[reference], 4)} = "
            f"{format_number(coefficient, 3)} dollars an hour.",
        ),
        given={"level": level, "reference": reference},
    )
