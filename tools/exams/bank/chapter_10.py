"""Interactions and unbalanced designs."""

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
    BIRTH_WEIGHT,
    BODY_MASS,
    BREAKS,
    SALARY,
    WAGE,
    Outcome,
    describe_predictors,
    format_difference,
)
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

SIMPLE_EFFECT_AS_AVERAGE = Misconception(
    "A treatment-coded Type III test read as a test of the average effect",
    "statsmodels tests the term's coefficient, which is an average only under effects coding.",
)
SIMPLE_EFFECT_AS_RAW = Misconception(
    "A main effect read as a difference between raw means",
    "Raw means are compared by the Type I test with that factor entered first.",
)
MAIN_EFFECT_AS_INTERACTION = Misconception(
    "A main effect's test read as the interaction's",
    "Whether the simple effects differ is tested in the row of the product term.",
)
ADDITIVE_IN_ORIGINAL_UNITS = Misconception(
    "No interaction on the log scale read as equal differences",
    "An additive model for the log gives equal ratios, so the differences vary with the baseline.",
)
INCREASE_AS_MEAN = Misconception(
    "A percentage increase used as a ratio",
    "That is only the increase. Add it to the other mean in the same row.",
)
NO_INTERACTION_AS_NO_EFFECT = Misconception(
    "No interaction read as no effect of the other factor",
    "Both factors still matter. No interaction means that each has the same ratio at every level.",
)
EMPTY_CELL_FILLED = Misconception(
    "An empty cell filled by assuming additivity",
    "With the interaction, every cell has a free mean, so the others say nothing about this one.",
)
AVERAGE_OVER_EMPTY_CELL = Misconception(
    "An average effect assumed to survive an empty cell",
    "The average of all the simple effects gives weight to every cell, including the empty one.",
)
ADJUSTED_MEAN_FROM_ONE_CELL = Misconception(
    "A level's only observed cell taken for its adjusted mean",
    "An adjusted mean averages over both of the level's cells, and one of them is empty.",
)

CONFORMITY = Outcome(
    "moore", "conformity", "trials", "a subject", "the number of trials with conformity, out of 40"
)
# Each entry has the outcome, a three-level factor and a two-level factor.
UNBALANCED_DESIGNS = [
    (CONFORMITY, "fcategory", "partner_status"),
    (BIRTH_WEIGHT, "race", "smoke"),
    (SALARY, "rank", "discipline"),
]
DESIGNS = [*UNBALANCED_DESIGNS, (BREAKS, "tension", "wool")]


@define_template()
def ask_difference_at_covariate_value(rng: np.random.Generator) -> Question:
    settings = [
        (WAGE, "sex", "experience", range(5, 36)),
        (WAGE, "union", "education", range(9, 17)),
        (SALARY, "discipline", "years_since_phd", range(5, 36)),
        (BODY_MASS, "species", "flipper_length_mm", range(185, 206)),
    ]
    outcome, factor, covariate, values = settings[rng.integers(len(settings))]
    data = draw_subset(rng, outcome.dataset).data
    reference, level = data[factor].cat.categories[:2]
    formula = f"{outcome.column} ~ {covariate} * {factor}"
    coefficients = cl.ols(formula, data).params.round(3)
    term, value = f"{factor}[{level}]", int(rng.choice(values))
    main_effect, interaction = coefficients[term], coefficients[f"{covariate}:{term}"]
    difference = main_effect + interaction * value
    require(abs(difference) > 0.3, "the lines nearly cross at this value")
    key = build_numeric_key(
        difference,
        2,
        mistakes=[main_effect, interaction * value, difference + coefficients[covariate] * value],
    )
    return Question(
        scenario=join_paragraphs(
            f"{outcome.description} {describe_predictors(covariate, factor)} The model is "
            f'`{formula}`, with "{reference}" as the reference level and no centring.',
            format_table(coefficients.to_frame("Coefficient"), 3),
        ),
        prompt=(
            f'Where `{covariate}` is {value}, what is the fitted mean for "{level}" minus that for '
            f'"{reference}", in {outcome.unit}?'
        ),
        key=key,
        solution=(
            f"The coefficient `{term}` is the difference only where `{covariate}` is 0. The "
            f"product's coefficient is the change in that difference for each unit. At {value}, "
            f"it is {format_number(main_effect, 3)} + {format_operand(interaction, 3)} × {value} "
            f'= {key.text}. There, the mean for "{level}" is '
            f"{format_difference(key.value, outcome.unit)}."
        ),
        given={"term": term, "covariate": covariate, "value": value},
    )


@define_template()
def ask_treatment_coded_type_3_test(rng: np.random.Generator) -> Question:
    outcome, row_factor, factor = DESIGNS[rng.integers(len(DESIGNS))]
    data = draw_subset(rng, outcome.dataset).data
    means = data.groupby([row_factor, factor])[outcome.column].mean().unstack().round(1)
    versus, level = means.columns
    reference = str(rng.choice(means.index))
    effects = means[level] - means[versus]
    raw_difference = data.groupby(factor)[outcome.column].mean().diff().iloc[-1]

    def format_estimate(estimate: float) -> str:
        return f"The estimate is {format_number(estimate, 1)} {outcome.unit}."

    stem = f'Whether "{level}" minus "{versus}" is'
    return Question(
        scenario=join_paragraphs(
            f"{outcome.description} {describe_predictors(row_factor, factor)} These are the cell "
            f"means, with a column for each level of `{factor}`.",
            format_table(means, 1),
            f"An analyst fits `{outcome.column} ~ {row_factor} * {factor}` in statsmodels, with "
            f'treatment coding and the reference levels "{reference}" for `{row_factor}` and '
            f'"{versus}" for `{factor}`, and calls `anova_lm(fit, typ=3)`.',
        ),
        prompt=f"What does the `{factor}` row of that table test?",
        key=build_text_choices(
            f'{stem} zero among the rows where `{row_factor}` is "{reference}". '
            + format_estimate(effects[reference]),
            {
                SIMPLE_EFFECT_AS_AVERAGE: f"{stem} zero when averaged equally over `{row_factor}`. "
                + format_estimate(effects.mean()),
                SIMPLE_EFFECT_AS_RAW: f"{stem} zero among all rows, with `{row_factor}` ignored. "
                + format_estimate(raw_difference),
                MAIN_EFFECT_AS_INTERACTION: (
                    f"{stem} the same at every level of `{row_factor}`. The estimates span "
                    f"{np.ptp(effects):.1f} {outcome.unit}."
                ),
            },
        ),
        solution=(
            "`anova_lm` tests whether the term's coefficient is zero. Under treatment coding with "
            "an interaction, that coefficient is the simple effect at the other factor's reference "
            "level. Testing the equally weighted average needs effects coding, or "
            f"`cl.anova(fit, type=3)`. So the row tests only the difference where `{row_factor}` "
            f'is "{reference}": {means.loc[reference, level]:.1f} − '
            f"{means.loc[reference, versus]:.1f} = {format_number(effects[reference], 1)} "
            f"{outcome.unit}."
        ),
        given={"reference": reference},
    )


@define_template()
def ask_cell_without_log_interaction(rng: np.random.Generator) -> Question:
    settings = [
        ("crop yield", "kilograms", ["Poor soil", "Good soil"], ["Unfertilized", "Fertilized"]),
        ("reaction time", "milliseconds", ["Easy task", "Hard task"], ["Rested", "Tired"]),
        ("weekly sales", "dollars", ["Small shop", "Large shop"], ["No poster", "Poster"]),
    ]
    outcome, unit, rows, columns = settings[rng.integers(len(settings))]
    baseline = 10 * int(rng.integers(15, 40))
    row_mean = round(baseline * rng.uniform(1.3, 2.5))
    if rng.random() < 0.5:  # Otherwise the correct choice would always be the largest.
        rows, baseline, row_mean = rows[::-1], row_mean, baseline
    column_mean = round(baseline * rng.uniform(1.3, 2.5))
    ratio = column_mean / baseline
    table = pd.DataFrame([[baseline, column_mean], [row_mean, np.nan]], rows, columns)
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical experiment, the log of {outcome} was regressed on two factors, "
            f"with no interaction. The table gives three of the fitted geometric means, in {unit}.",
            format_table(table.astype(float), 0),
        ),
        prompt=f'What is the fitted geometric mean for "{rows[1]}" and "{columns[1]}"?',
        key=build_number_choices(
            row_mean * ratio,
            {
                ADDITIVE_IN_ORIGINAL_UNITS: row_mean + column_mean - baseline,
                INCREASE_AS_MEAN: row_mean * (ratio - 1),
                NO_INTERACTION_AS_NO_EFFECT: column_mean,
            },
            0,
            pattern=f"{{}} {unit}",
        ),
        solution=(
            "With no interaction on the log scale, both rows have the same ratio, "
            f"{column_mean} / {baseline} = {ratio:.4f}. The missing value is {row_mean} × "
            f"{ratio:.4f} = {row_mean * ratio:.0f} {unit}. The two differences, "
            f"{column_mean - baseline} and {row_mean * ratio - row_mean:.0f} {unit}, are unequal, "
            "so there is an interaction in the original units."
        ),
    )


@define_template()
def ask_estimable_with_empty_cell(rng: np.random.Generator) -> Question:
    outcome, row_factor, factor = DESIGNS[rng.integers(len(DESIGNS))]
    data = draw_subset(rng, outcome.dataset).data
    counts = pd.crosstab(data[row_factor], data[factor])
    require((counts > 1).all(axis=None), "a cell has fewer than 2 rows")
    empty_row, first, second = map(str, rng.permutation(counts.index))
    empty_column, full_column = map(str, rng.permutation(counts.columns))
    counts.loc[empty_row, empty_column] = 0
    row_comparison = f'The difference between `{row_factor}` "{empty_row}" and "{first}"'
    simple_effect = f"The simple effect of `{factor}`"
    estimable = [
        f'{row_comparison}, where `{factor}` is "{full_column}"',
        f'{simple_effect} where `{row_factor}` is "{first}", minus that where it is "{second}"',
    ]
    correct = estimable[rng.integers(len(estimable))]
    return Question(
        scenario=join_paragraphs(
            f"{outcome.description} {describe_predictors(row_factor, factor)} Suppose that one "
            f"cell's rows were lost. These counts remain, with a column for each level of "
            f"`{factor}`. The model is `{outcome.column} ~ {row_factor} * {factor}`.",
            format_table(counts),
        ),
        prompt="Which of these is estimable?",
        key=build_text_choices(
            correct,
            {
                EMPTY_CELL_FILLED: f'{simple_effect} where `{row_factor}` is "{empty_row}"',
                AVERAGE_OVER_EMPTY_CELL: (
                    f"{simple_effect}, averaged equally over all three levels of `{row_factor}`"
                ),
                ADJUSTED_MEAN_FROM_ONE_CELL: f"{row_comparison}, averaged equally over `{factor}`",
            },
        ),
        solution=(
            "With the interaction in the model, a weighted sum of cell means is estimable exactly "
            f'when the empty cell has a weight of zero. That cell has `{row_factor}` "{empty_row}" '
            f'and `{factor}` "{empty_column}", and three of the choices need its mean. '
            f"{correct}, uses only cells that have rows."
        ),
    )


@define_template(needs_computer=True)
def ask_f_statistic_for_hypothesis(rng: np.random.Generator) -> Question:
    outcome, row_factor, factor = UNBALANCED_DESIGNS[rng.integers(len(UNBALANCED_DESIGNS))]
    subset = draw_subset(rng, outcome.dataset)
    data = subset.data
    require(data.value_counts([row_factor, factor]).min() > 1, "a cell has fewer than 2 rows")
    formula = f"{outcome.column} ~ {factor} * {row_factor}"
    fit = cl.ols(formula, data)
    hypotheses = {
        1: f"whether `{factor}` matters when it is entered first, with `{row_factor}` ignored",
        2: f"whether `{factor}` matters given `{row_factor}`, if their interaction is negligible",
        3: f"whether `{factor}` matters on average, counting the levels of `{row_factor}` equally",
    }
    tests = {number: cl.anova(fit, type=number).loc[factor] for number in hypotheses}
    test_type = int(rng.integers(1, 4))
    test = tests.pop(test_type)
    require(test["statistic"] > 1, "the F statistic is at most 1")
    key = build_numeric_key(
        test["statistic"], 2, mistakes=[other["statistic"] for other in tests.values()]
    )
    strength = "evidence" if test["pvalue"] < 0.05 else "no clear evidence"
    return Question(
        scenario=join_paragraphs(
            f"{outcome.description} {describe_predictors(factor, row_factor)} The design is "
            "unbalanced. This code selects the rows.",
            subset.code,
        ),
        prompt=(
            f"Fit `{formula}` with ordinary standard errors. Choose the type of ANOVA table that "
            f"asks {hypotheses[test_type]}. What is its F statistic for `{factor}`?"
        ),
        key=key,
        solution=join_paragraphs(
            f"The Type {'I' * test_type} test asks {hypotheses[test_type]}.",
            format_code(
                f'fit = cl.ols("{formula}", data)',
                f'print(cl.anova(fit, type={test_type}).loc["{factor}", "statistic"])',
            ),
            f"It gives F = {key.text} on 1 and {int(fit.df_resid)} degrees of freedom. At the 5% "
            f"level, that is {strength} that mean `{outcome.column}` differs with `{factor}` in "
            "this sense. The other two types weight the cells differently, and give "
            f"{' and '.join(f'{other["statistic"]:.2f}' for other in tests.values())}.",
        ),
        given={"outcome": outcome.column, "factor": factor, "row_factor": row_factor},
    )
