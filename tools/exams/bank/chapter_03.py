"""Estimability."""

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
    READING,
    SIX_LEVEL_STUDIES,
    FactorSample,
    draw_sample,
    format_coefficients,
)
from tools.exams.templates import define_template

EFFECTS_AS_ESTIMABLE = Misconception(
    "Effects taken as estimable without a comparison",
    "An effect, or an average of effects, moves with the baseline, which the data cannot choose.",
)
ANY_DIFFERENCE_AS_CONTRAST = Misconception(
    "Any difference of effects taken as a contrast",
    "The baseline cancels only if the weights on the effects sum to zero.",
)
ANY_SUM_WITH_BASELINE = Misconception(
    "Any sum that includes the baseline taken as estimable",
    "The weight on μ must equal the sum of the weights on the effects.",
)
ROW_AS_FACTOR_TEST = Misconception(
    "One row's p-value read as a test of the whole factor",
    "A row compares two levels. The overall F test asks whether all the means are equal.",
)
PSEUDOINVERSE_AS_TREATMENT = Misconception(
    "A pseudoinverse coefficient read as a difference from the first level",
    "Every level has a dummy here, so there is no reference level. Subtract two coefficients to "
    "compare their levels.",
)
PSEUDOINVERSE_AS_DEVIATION = Misconception(
    "A pseudoinverse coefficient read as a deviation from the average",
    "The pseudoinverse's baseline is the sum of the G means divided by G + 1, not their average.",
)
PSEUDOINVERSE_BASELINE_AS_AVERAGE = Misconception(
    "The pseudoinverse's intercept read as the average of the means",
    "The baseline is not estimable. The pseudoinverse chooses it to make the parameters small.",
)

# Each estimable function, with the same function written in the group means.
ESTIMABLE_FUNCTIONS = (
    ("τ{0} − τ{1}", "μ{0} − μ{1}"),
    ("τ{0} − (τ{1} + τ{2})/2", "μ{0} − (μ{1} + μ{2})/2"),
    ("τ{0} − 2τ{1} + τ{2}", "μ{0} − 2μ{1} + μ{2}"),
    ("μ + (τ{0} + τ{1})/2", "(μ{0} + μ{1})/2"),
    ("2μ + τ{0} + τ{1}", "μ{0} + μ{1}"),
)
NONESTIMABLE_FUNCTIONS = {
    EFFECTS_AS_ESTIMABLE: ("τ{0}", "(τ{0} + τ{1})/2", "(τ{0} + τ{1} + τ{2})/3"),
    ANY_DIFFERENCE_AS_CONTRAST: ("τ{0} − τ{1} − τ{2}", "τ{0} − (τ{1} + τ{2})/3", "2τ{0} − τ{1}"),
    ANY_SUM_WITH_BASELINE: ("μ + τ{0} + τ{1}", "μ + τ{0} − τ{1}", "μ + (τ{0} − τ{1})/2"),
}
SUBSCRIPTS = "₁₂₃₄₅₆"


def compute_effects_solution(sample: FactorSample, baseline: float) -> pd.Series:
    """Return the least-squares solution of the effects model whose intercept is `baseline`."""
    effects = (sample.summary["Mean"] - baseline).rename(sample.study.format_term)
    return pd.Series({"Intercept": baseline, **effects})


def compute_pseudoinverse_baseline(sample: FactorSample) -> float:
    return sample.summary["Mean"].sum() / (len(sample.levels) + 1)


@define_template()
def ask_estimable_function(rng: np.random.Generator) -> Question:
    level_count = int(rng.integers(4, 7))
    subscripts = rng.permutation(list(SUBSCRIPTS[:level_count]))
    function, function_of_means = (
        pattern.format(*subscripts) for pattern in rng.choice(ESTIMABLE_FUNCTIONS)
    )
    wrong = {
        misconception: rng.choice(patterns).format(*subscripts)
        for misconception, patterns in NONESTIMABLE_FUNCTIONS.items()
    }
    return Question(
        scenario=(
            f"In a hypothetical trial, each of {level_count} fertilizers is used on "
            f"{rng.integers(8, 31)} plots, and the yield is measured in kg. In the effects model, "
            "the mean yield is μ + τ₁ for the first fertilizer, μ + τ₂ for the second, and so on. "
            "No constraint is placed on the parameters."
        ),
        prompt="Which of these quantities is estimable?",
        key=build_text_choices(function, wrong),
        solution=(
            "With data in every level, a combination is estimable exactly when the weight on μ "
            f"equals the sum of the weights on the effects. Only {function} passes. Each of the "
            "others changes if we add a number to μ and subtract it from every effect, which "
            f"moves no mean. Writing μ₁ for μ + τ₁ and so on, {function} equals "
            f"{function_of_means}. The same weights on the sample means estimate it in kg."
        ),
        given={"level_count": level_count},
    )


@define_template()
def ask_effect_under_new_constraint(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng)
    study = sample.study
    old_reference, reference, level = sample.draw_levels(rng, 3)
    solution = compute_effects_solution(sample, sample.summary.loc[old_reference, "Mean"]).round(2)
    means = (solution.iloc[1:] + solution["Intercept"]).set_axis(sample.levels)
    old_effect = solution[study.format_term(level)]
    is_sum_to_zero = bool(rng.integers(2))
    if is_sum_to_zero:
        constraint, baseline = "the effects sum to zero", means.mean()
        baseline_name = f"the plain average of the {len(means)} means"
    else:
        constraint, baseline = f"the effect of {reference} is zero", means[reference]
        baseline_name = f"the mean for {reference}"
    effect = means[level] - baseline
    require(abs(effect) > 0.3, "the effect is near zero")
    key = build_numeric_key(effect, 2, tolerance=0.02, mistakes=[old_effect, -effect])
    mean_list = ", ".join(f"{name} {mean:.2f}" for name, mean in means.items())
    return Question(
        scenario=join_paragraphs(
            f"{sample.introduction} In the effects model, each level's mean `{study.outcome}` is "
            "a baseline (the intercept) plus that level's effect. This is the least-squares "
            f"solution in which the effect of {old_reference} is zero.",
            format_coefficients(solution),
        ),
        prompt=(
            f"Another analyst fits the same model under the constraint that {constraint}. What is "
            f"that analyst's estimate of the effect of {level}, in {study.unit} and with its sign?"
        ),
        key=key,
        solution=(
            "Every solution gives the same means. Adding the intercept to each effect gives them: "
            f"{mean_list}. The new baseline is {baseline_name}, {baseline:.3f}. So the effect is "
            f"{means[level]:.2f} − {baseline:.3f} = {key.text}. "
            f"{study.describe_difference(level, baseline_name, effect)}"
        ),
        given={"level": level, "reference": None if is_sum_to_zero else reference},
    )


@define_template()
def ask_hypothesis_of_row(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, (*SIX_LEVEL_STUDIES, ABSENCES, READING))
    study = sample.study
    reference, level = sample.draw_levels(rng, 2)
    fit = sample.fit_model(cl.Treatment(reference))
    term = study.format_term(level)
    pvalue = fit.pvalues[term]
    require(pvalue > 0.001, "the p-value rounds to zero")
    table = pd.DataFrame(
        {
            "Coefficient": fit.params,
            "SE": fit.bse,
            "p-value": ["< 0.001" if p < 0.001 else f"{p:.3f}" for p in fit.pvalues],
        }
    )
    claim = f"The p-value of {pvalue:.3f} tests whether the population {{}}."
    return Question(
        scenario=join_paragraphs(sample.describe_fit(reference), format_table(table)),
        prompt=f"What does the p-value in the row `{term}` test?",
        key=build_text_choices(
            claim.format(f"mean for {level} equals that for {reference}"),
            {
                COEFFICIENT_AS_MEAN: claim.format(f"mean for {level} equals zero {study.unit}"),
                ROW_AS_COMPARISON_WITH_AVERAGE: claim.format(
                    f"mean for {level} equals the average of the means"
                ),
                ROW_AS_FACTOR_TEST: claim.format(
                    f"means for all {len(sample.levels)} levels are equal"
                ),
            },
        ),
        solution=(
            f"The row is labelled with one level, but it estimates a contrast: {level} minus the "
            f"reference level, {reference}. Its null hypothesis is that these two population "
            f"means are equal. The estimated difference is {study.format_amount(fit.params[term])}"
            f", with a standard error of {fit.bse[term]:.2f} and a p-value of {pvalue:.3f}."
        ),
        given={"level": level},
    )


@define_template()
def ask_pseudoinverse_table(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng)
    study = sample.study
    first_level = sample.levels[0]
    level, other = rng.choice(sample.levels[1:], 2, replace=False).tolist()
    solution = compute_effects_solution(sample, compute_pseudoinverse_baseline(sample)).round(2)
    effects = solution.iloc[1:].set_axis(sample.levels)
    difference = effects[level] - effects[other]
    require(
        min(abs(difference), abs(effects[first_level]), abs(effects[level])) > 0.2,
        "a difference or an effect is near zero",
    )
    average = f"the average of the {len(effects)} means"
    correct = study.describe_difference(level, f"the mean for {other}", difference)
    return Question(
        scenario=join_paragraphs(
            f"{sample.introduction} An analyst regresses `{study.outcome}` on a column of ones and "
            f"a dummy for every level of `{study.factor}`. The software uses the pseudoinverse, "
            "and prints these estimates.",
            format_coefficients(solution),
        ),
        prompt="Which statement about the sample means is correct?",
        key=build_text_choices(
            correct,
            {
                PSEUDOINVERSE_AS_TREATMENT: study.describe_difference(
                    level, f"the mean for {first_level}", effects[level]
                ),
                PSEUDOINVERSE_AS_DEVIATION: study.describe_difference(
                    level, average, effects[level]
                ),
                PSEUDOINVERSE_BASELINE_AS_AVERAGE: (
                    f"The plain average of the {len(effects)} group means is "
                    f"{study.format_amount(solution['Intercept'])}."
                ),
            },
        ),
        solution=(
            "The design is rank-deficient, so this is one solution of many, and only its estimable "
            f"functions have a meaning. The intercept is not {average}, which is "
            f"{solution['Intercept'] + effects.mean():.2f}. Nor is it the mean for {first_level}, "
            f"which is {solution['Intercept'] + effects[first_level]:.2f}. A difference of two "
            f"effects is estimable: {format_number(effects[level], 2)} − "
            f"{format_operand(effects[other], 2)} = {format_number(difference, 2)}. {correct}"
        ),
        given={"level": level, "other": other},
    )


@define_template(needs_computer=True)
def ask_pseudoinverse_coefficient(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng)
    study = sample.study
    (level,) = sample.draw_levels(rng, 1)
    means = sample.summary["Mean"]
    baseline = compute_pseudoinverse_baseline(sample)
    coefficient = means[level] - baseline
    require(abs(coefficient) > 0.1, "the coefficient is near zero")
    key = build_numeric_key(
        coefficient, 3, mistakes=[means[level] - means.mean(), means[level] - means.iloc[0]]
    )
    return Question(
        scenario=sample.computer_scenario,
        prompt=(
            f"Drop any row with no `{study.outcome}`. Regress `{study.outcome}` on a column of "
            f"ones and a dummy for every level of `{study.factor}`, using "
            f"`np.linalg.pinv(design, rcond=1e-10)`. What is the coefficient of {level}?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                "import numpy as np",
                "import pandas as pd",
                "",
                f'data = data.dropna(subset="{study.outcome}")',
                f'design = pd.get_dummies(data["{study.factor}"], dtype=int).assign(mu=1)',
                "inverse = np.linalg.pinv(design, rcond=1e-10)",
                f'values = inverse @ data["{study.outcome}"].to_numpy()',
                f'print(pd.Series(values, design.columns)["{level}"])',
            ),
            f"The pseudoinverse's baseline is the sum of the {len(means)} means divided by "
            f"{len(means) + 1}, or {baseline:.4f}. The coefficient is the mean for {level} minus "
            f"that: {means[level]:.4f} − {baseline:.4f} = {key.text} {study.unit}. The baseline "
            "describes no group, so this number alone says nothing about how the groups differ.",
        ),
        given={"outcome": study.outcome, "factor": study.factor, "level": level},
    )
