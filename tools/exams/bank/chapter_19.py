"""Log-linear models."""

import math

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
    require,
)
from tools.exams.scenarios.crossed_choices import build_crossed_choices
from tools.exams.scenarios.random_values import draw_item
from tools.exams.scenarios.sample_counts import draw_sample_counts
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

CONDITIONAL_AS_MARGINAL = Misconception(
    "Conditional independence read as marginal independence",
    "Two factors that share no term are independent given the third. If both are associated "
    "with the third, they can still be associated in their marginal table.",
)
REVERSED_FIT_TEST = Misconception(
    "A goodness-of-fit p-value read in the wrong direction",
    "The null hypothesis of a goodness-of-fit test is that the model holds. It is a small "
    "p-value that rejects the model.",
)
BRACKET_AS_INDEPENDENCE = Misconception(
    "A shared term read as independence",
    "Factors in the same brackets are allowed to be associated. Independence is claimed for "
    "the pair that shares no term.",
)
OMITTED_PREDICTOR_INTERACTION = Misconception(
    "The predictors' interaction left out",
    "Without that term the predictors are independent given the outcome, and the odds ratio "
    "equals the unadjusted one.",
)
SATURATED_AS_ADDITIVE = Misconception(
    "The saturated model taken for the additive logistic regression",
    "The saturated model matches the logistic regression with an interaction. Its two-way "
    "coefficient applies only at the third factor's reference level.",
)
MAIN_EFFECT_AS_ASSOCIATION = Misconception(
    "A main effect read as an association",
    "A main effect in a log-linear model reflects how common a level is. The log odds ratios "
    "are the interactions.",
)

FACTOR_TRIPLES = (
    ("diet", "exercise", "region"),
    ("newspaper", "party", "education"),
    ("transport", "housing", "income"),
)


def draw_factors(rng: np.random.Generator) -> tuple[list[str], list[int]]:
    """Draw the names of three factors, and the number of levels of each."""
    names = rng.permutation(FACTOR_TRIPLES[rng.integers(len(FACTOR_TRIPLES))])
    return names.tolist(), rng.integers(3, 6, 3).tolist()


@define_template()
def ask_conditional_independence(rng: np.random.Generator) -> Question:
    (first, second, third), level_counts = draw_factors(rng)
    x, y, z = (name[0].upper() for name in (first, second, third))
    df = (level_counts[0] - 1) * (level_counts[1] - 1) * level_counts[2]
    pvalue_range = draw_item(rng, ((0.002, 0.02), (0.2, 0.85)))
    deviance = round(stats.chi2.isf(rng.uniform(*pvalue_range), df), 1)
    pvalue = stats.chi2.sf(deviance, df)
    symbol = f"[{x}{z}][{y}{z}]"
    hypothesis = f"{first} and {second} are independent at each level of {third}"
    wrong_hypotheses = (
        (f"{first} and {second} are independent when added over {third}", CONDITIONAL_AS_MARGINAL),
        (f"{first} and {third} are independent at each level of {second}", BRACKET_AS_INDEPENDENCE),
    )
    verdict, opposite = (
        ("rejected", "not rejected") if pvalue < 0.05 else ("not rejected", "rejected")
    )
    return Question(
        scenario=(
            f"A hypothetical survey classified {rng.integers(20, 60) * 100} adults by three "
            f"factors: {first} ({x}), {second} ({y}) and {third} ({z}). The log-linear model "
            f"{symbol} has a deviance of {deviance} on {df} degrees of freedom, with a "
            f"goodness-of-fit p-value of {pvalue:.3f}."
        ),
        prompt="Which hypothesis does this deviance test, and what is the result at the 5% level?",
        key=build_crossed_choices(
            "The hypothesis is that {}, and it is {}.".format,
            (hypothesis, *draw_item(rng, wrong_hypotheses)),
            (verdict, opposite, REVERSED_FIT_TEST),
        ),
        solution=(
            f"In {symbol}, {first} and {second} share no term, so the model says that "
            f"{hypothesis}. With a p-value of {pvalue:.3f}, that hypothesis is {verdict}. The "
            f"model lets both factors be associated with {third}, so the test does not say "
            "whether they are independent in their marginal table."
        ),
    )


@define_template()
def ask_odds_ratio_from_interactions(rng: np.random.Generator) -> Question:
    counts = draw_sample_counts(rng, "danish_welfare", ["alcohol", "urban"])
    fit = cl.glm("count ~ alcohol * urban", counts.reset_index(), family="poisson")
    level = str(rng.choice(["1-2", ">2"]))
    residences = ["SubCopenhagen", "LargeCity", "City", "Country"]
    first, second = rng.choice(residences, 2, replace=False).tolist()
    coefficients = fit.params.round(3)
    first_term, second_term = (f"alcohol[{level}]:urban[{name}]" for name in (first, second))
    first_value, second_value = coefficients[first_term], coefficients[second_term]
    difference = first_value - second_value
    require(abs(difference) > 0.15, "the odds ratio is near 1")
    key = build_numeric_key(
        math.exp(difference), 2, mistakes=[math.exp(-difference), math.exp(first_value), difference]
    )
    return Question(
        scenario=join_paragraphs(
            f"A random sample of {counts.sum()} people from the Danish Welfare Study was "
            "classified by `alcohol` (units a day) and `urban` (residence). These are the "
            "coefficients of the log-linear model `count ~ alcohol * urban`. The reference "
            "levels are `<1` and Copenhagen.",
            format_table(coefficients.rename("`{}`".format).to_frame("Coefficient"), 3),
        ),
        prompt=(
            f"Consider the odds of drinking `{level}` units a day rather than `<1`. What are "
            f"those odds in {first}, divided by those in {second}?"
        ),
        key=key,
        solution=(
            "Each interaction is a log odds ratio against Copenhagen, and the main effects "
            f"cancel. Subtracting `{second_term}` from `{first_term}` gives "
            f"{format_number(first_value, 3)} − {format_operand(second_value, 3)} = "
            f"{format_number(difference, 3)}, whose exponential is {key.text}. The odds of "
            f"`{level}` units rather than `<1` were {key.text} times as high in {first} as in "
            f"{second}."
        ),
        given={"level": level, "first": first, "second": second},
    )


@define_template()
def ask_equivalent_logistic_odds_ratio(rng: np.random.Generator) -> Question:
    descriptions = {"employed": "was employed", "citizen": "was a citizen"}
    predictor, control = rng.permutation(list(descriptions)).tolist()
    counts = draw_sample_counts(rng, "arrests", ["released", predictor, control])
    x, z = predictor[0].upper(), control[0].upper()
    adjusted, unadjusted, saturated = f"[R{x}][R{z}][{x}{z}]", f"[R{x}][R{z}]", f"[R{x}{z}]"
    formulas = {
        unadjusted: f"released * ({predictor} + {control})",
        adjusted: f"(released + {predictor} + {control})**2",
        saturated: f"released * {predictor} * {control}",
    }
    main_effect, interaction = f"{predictor}[Yes]", f"released[Yes]:{predictor}[Yes]"
    cells = counts.reset_index()
    table = pd.DataFrame(
        {
            symbol: cl.glm(f"count ~ {terms}", cells, family="poisson").params
            for symbol, terms in formulas.items()
        }
    )
    table = table.loc[[main_effect, interaction]].T.round(3).rename_axis("Model")
    ratios = np.exp(table)
    odds_ratio = ratios.loc[adjusted, interaction]
    return Question(
        scenario=join_paragraphs(
            f"A random sample of {counts.sum()} arrests in Toronto was classified by whether the "
            f"person was released with a summons (R), {descriptions[predictor]} ({x}) and "
            f"{descriptions[control]} ({z}). No is the reference level of each factor. The table "
            "shows two coefficients from each of three log-linear models.",
            format_table(table, 3),
        ),
        prompt=(
            f"The logistic regression `released ~ {predictor} + {control}` models the odds of "
            f"release. What is its odds ratio for `{predictor}`, Yes against No?"
        ),
        key=build_number_choices(
            odds_ratio,
            {
                OMITTED_PREDICTOR_INTERACTION: ratios.loc[unadjusted, interaction],
                SATURATED_AS_ADDITIVE: ratios.loc[saturated, interaction],
                MAIN_EFFECT_AS_ASSOCIATION: ratios.loc[adjusted, main_effect],
            },
            decimals=2,
        ),
        solution=(
            f"The equivalent log-linear model has the predictors' full interaction, [{x}{z}], "
            f"and crosses R with each term of the logistic formula. That is {adjusted}. The "
            f"logistic coefficient is its `{interaction}`, and "
            f"exp({format_number(table.loc[adjusted, interaction], 3)}) = {odds_ratio:.2f}. With "
            f"`{control}` held fixed, the odds of release were {odds_ratio:.2f} times as high "
            f"for a person who {descriptions[predictor]} as for one who was not."
        ),
    )


@define_template()
def ask_residual_df_with_zeros(rng: np.random.Generator) -> Question:
    names, level_counts = draw_factors(rng)
    x, y, z = (name[0].upper() for name in names)
    pairs = [(0, 1), (1, 2), (0, 2)][: rng.integers(1, 4)]
    symbol = [f"[{x}{y}][{z}]", f"[{x}{y}][{y}{z}]", f"[{x}{y}][{y}{z}][{x}{z}]"][len(pairs) - 1]
    sampling_count, structural_count = int(rng.integers(4, 7)), int(rng.integers(2, 4))
    cell_count = math.prod(level_counts)
    require(cell_count >= 48, "the table is too small for its empty cells")
    main_counts = [count - 1 for count in level_counts]
    interaction_counts = [main_counts[i] * main_counts[j] for i, j in pairs]
    coefficient_count = 1 + sum(main_counts) + sum(interaction_counts)
    df = cell_count - structural_count - coefficient_count
    factors = ", ".join(
        f"{name} ({name[0].upper()}, {count} levels)"
        for name, count in zip(names, level_counts, strict=True)
    )
    return Question(
        scenario=(
            f"A hypothetical survey has three factors: {factors}. In the three-way table, "
            f"{structural_count} cells are empty because those combinations cannot occur. "
            f"Another {sampling_count} are empty because the survey happened to meet no such "
            f"people. The model {symbol} is fitted, with each kind of empty cell handled "
            "correctly. All its coefficients have finite estimates."
        ),
        prompt="How many residual degrees of freedom does the model have?",
        key=build_numeric_key(df, 0, mistakes=[df - sampling_count, df + structural_count]),
        solution=(
            f"The table has {' × '.join(map(str, level_counts))} = {cell_count} cells. The "
            f"{structural_count} structural zeros are left out, and the {sampling_count} "
            "sampling zeros are observations, which stay in. The model has an intercept, "
            f"{sum(main_counts)} coefficients for main effects and "
            f"{' + '.join(f'{main_counts[i]} × {main_counts[j]}' for i, j in pairs)} = "
            f"{sum(interaction_counts)} for interactions, which makes {coefficient_count}. Its "
            f"deviance has {cell_count} − {structural_count} − {coefficient_count} = {df} "
            "degrees of freedom."
        ),
        given={"symbol": symbol},
    )


@define_template(needs_computer=True)
def ask_conditional_independence_deviance(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "values_survey")
    factors = rng.choice(["poverty", "religion", "degree", "country"], 3, replace=False).tolist()
    first, second, third = factors
    cells = subset.data.groupby(factors, observed=False).size().reset_index(name="count")
    require(cells["count"].min() > 0, "a cell is empty")
    formula = f"count ~ ({first} + {second}) * {third}"
    fit = cl.glm(formula, cells, family="poisson")
    pvalue = stats.chi2.sf(fit.deviance, fit.df_resid)
    require(not 0.02 < pvalue < 0.1, "the p-value is near 0.05")
    key = build_numeric_key(fit.deviance, 2, tolerance=0.02, mistakes=[fit.pearson_chi2])
    return Question(
        scenario=join_paragraphs(
            "This code selects part of the World Values Surveys, with one row for each person. "
            "The factors include `country`, belonging to a `religion`, having a `degree`, and an "
            "opinion of what the government does about `poverty`.",
            subset.code,
        ),
        prompt=(
            f"Build the table of `{first}`, `{second}` and `{third}`. Fit the log-linear model "
            f"whose only claim is that `{first}` and `{second}` are independent at each level of "
            f"`{third}`. What is its deviance?"
        ),
        key=key,
        solution=join_paragraphs(
            f"The model lets each of the two factors interact with `{third}`, but not with the "
            "other.",
            format_code(
                f"groups = data.groupby({factors}, observed=False)",
                'cells = groups.size().reset_index(name="count")',
                f'fit = cl.glm("{formula}", cells, family="poisson")',
                "print(fit.deviance, fit.df_resid)",
            ),
            f"The deviance is {key.text} on {fit.df_resid} degrees of freedom. At the 5% level, "
            f"the data {'reject' if pvalue < 0.05 else 'are consistent with'} independence of "
            f"`{first}` and `{second}` given `{third}`.",
        ),
        given={"factors": factors},
    )
