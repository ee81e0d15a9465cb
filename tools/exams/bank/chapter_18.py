"""Counts and rates."""

import numpy as np
import pandas as pd

import catlib as cl
from tools.exams.formatting import format_code, format_number, format_table, join_paragraphs
from tools.exams.question import (
    Misconception,
    Question,
    build_number_choices,
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.random_values import draw_item, draw_rounded
from tools.exams.scenarios.ratio_misconceptions import COEFFICIENT_AS_RATIO
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

OFFSET_OMITTED = Misconception(
    "A ratio of counts read as a ratio of rates",
    "Without an offset, the model compares the counts, which mostly reflect the sizes of the "
    "groups.",
)
REVERSED_RATE_RATIO = Misconception(
    "A rate ratio read in the wrong direction",
    "The rate of the group being described goes on top, and the rate it is compared with below.",
)
OVERDISPERSION_IGNORED = Misconception(
    "The Poisson standard error kept",
    "Quasi-Poisson keeps the Poisson coefficient, but it changes the standard error.",
)
DISPERSION_WITHOUT_ROOT = Misconception(
    "A standard error multiplied by the dispersion",
    "The dispersion multiplies the variance, so its square root multiplies the standard error.",
)
DISPERSION_FROM_DEVIANCE = Misconception(
    "The dispersion estimated from the deviance",
    "Use Pearson's statistic. With small means, the deviance need not be near its degrees of "
    "freedom even when the model is right.",
)
ZEROS_JUDGED_BY_POISSON = Misconception(
    "Zeros judged against the Poisson distribution",
    "Overdispersion alone produces more zeros than exp(−μ). Compare the zeros with what the "
    "negative binomial expects.",
)
THETA_AS_ALPHA = Misconception(
    "R's θ read as α",
    "R reports θ = 1/α, so a small θ means strong overdispersion.",
)

# The subjects, the events and the two groups of a hypothetical cohort study.
COHORTS = (
    ("factory workers", "injuries", "day shift", "night shift"),
    ("care home residents", "falls", "old building", "new building"),
    ("delivery drivers", "collisions", "rural depot", "urban depot"),
)
# The subjects, the events and the binary predictor of a hypothetical study of counts.
COUNT_STUDIES = (
    ("patients", "visits to a doctor", "living alone"),
    ("employees", "absences", "working nights"),
    ("customers", "complaints", "ordering online"),
)


def draw_cohort(rng: np.random.Generator) -> tuple[str, str, pd.DataFrame]:
    """Return a scenario, the name of its events and its table, with the reference group first."""
    subjects, events, *groups = draw_item(rng, COHORTS)
    exposures = 100 * rng.integers([10, 45], [25, 90])
    rates = rng.uniform(0.015, 0.03) * np.array([1, rng.uniform(0.5, 2.2)])
    table = pd.DataFrame(
        {"Events": (rates * exposures).round().astype(int), "Person-years": exposures},
        index=pd.Index(groups, name="Group"),
    )
    scenario = join_paragraphs(
        f"A hypothetical study counted {events} among two groups of {subjects}.",
        format_table(table),
    )
    return scenario, events, table


def compute_rate_ratio(table: pd.DataFrame) -> tuple[float, str]:
    """Return the rate in the second row of `table` over that in the first, and the calculation."""
    (first_count, first_exposure), (second_count, second_exposure) = table.to_numpy()
    ratio = (second_count / second_exposure) / (first_count / first_exposure)
    return ratio, f"({second_count} / {second_exposure}) / ({first_count} / {first_exposure})"


@define_template()
def ask_rate_ratio_interval(rng: np.random.Generator) -> Question:
    scenario, events, table = draw_cohort(rng)
    (reference, group), counts = table.index, table["Events"].to_numpy()
    ratio, calculation = compute_rate_ratio(table)
    std_error = np.sqrt((1 / counts).sum())
    lower, upper = ratio * np.exp(np.array([-1.96, 1.96]) * std_error)
    limit_name, limit, sign = draw_item(rng, (("lower", lower, -1), ("upper", upper, 1)))
    key = build_numeric_key(
        limit,
        2,
        mistakes=[ratio + sign * 1.96 * std_error, ratio * (1 + sign * 1.96 * std_error)],
    )
    return Question(
        scenario=f"{scenario}\n\nTreat the counts as Poisson.",
        prompt=(
            f"What is the {limit_name} limit of the 95% Wald interval for the rate ratio, {group} "
            f"over {reference}? Use z = 1.96."
        ),
        key=key,
        solution=(
            f"The rate ratio is {calculation} = {ratio:.3f}. The standard error of its logarithm "
            f"depends only on the events: √(1/{counts[0]} + 1/{counts[1]}) = {std_error:.4f}. The "
            f"{limit_name} limit is {ratio:.3f} × exp({format_number(sign * 1.96, 2)} × "
            f"{std_error:.4f}) = {key.text}. The rate of {events} for the {group} is plausibly "
            f"{lower:.2f} to {upper:.2f} times that for the {reference}."
        ),
    )


@define_template()
def ask_missing_offset(rng: np.random.Generator) -> Question:
    scenario, events, table = draw_cohort(rng)
    (reference, group), counts = table.index, table["Events"].to_numpy()
    ratio, calculation = compute_rate_ratio(table)
    coefficient = round(np.log(counts[1] / counts[0]), 3)
    return Question(
        scenario=join_paragraphs(
            scenario,
            "An analyst fitted a Poisson regression of the events on group, with the log link and "
            f"no other terms. The reference level was the {reference}, and the coefficient of the "
            f"{group} was {format_number(coefficient, 3)}.",
        ),
        prompt="Which sentence should the report contain?",
        key=build_number_choices(
            ratio,
            {
                OFFSET_OMITTED: np.exp(coefficient),
                COEFFICIENT_AS_RATIO: coefficient,
                REVERSED_RATE_RATIO: 1 / ratio,
            },
            decimals=2,
            pattern=f"The {group} had {{}} times the {reference}'s rate of {events}.",
        ),
        solution=(
            f"The model has no offset, so exp({format_number(coefficient, 3)}) = "
            f"{np.exp(coefficient):.2f} is only the ratio of the counts, {counts[1]} / "
            f"{counts[0]}. With the log of the person-years as an offset, the model would give "
            f"{calculation} = {ratio:.2f}. Per person-year, the {group} had {ratio:.2f} times as "
            f"many {events} as the {reference}."
        ),
    )


@define_template()
def ask_quasi_poisson_statistic(rng: np.random.Generator) -> Question:
    subjects, events, predictor = draw_item(rng, COUNT_STUDIES)
    df = int(rng.integers(150, 600))
    pearson = round(df * rng.uniform(1.8, 4), 1)
    deviance = round(pearson * rng.uniform(0.7, 0.85), 1)
    std_error = draw_rounded(rng, 0.05, 0.11, 3)
    coefficient = round(std_error * rng.uniform(2.3, 5), 3)
    dispersion, z = pearson / df, coefficient / std_error
    statistic = z / np.sqrt(dispersion)
    require(abs(statistic - 2) > 0.2, "the statistic is near the 5% critical value")
    table = pd.DataFrame(
        {"Statistic": [deviance, pearson], "df": df}, index=["Deviance", "Pearson's X²"]
    )
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical study of {subjects}, each person's number of {events} in a year "
            f"was modelled by Poisson regression. The dummy variable for {predictor} has a "
            f"coefficient of {coefficient:.3f}, with a standard error of {std_error:.3f}. Checks "
            "of the linear predictor found no fault.",
            format_table(table, 1),
        ),
        prompt=(
            "What is the test statistic for that coefficient in a quasi-Poisson model, with the "
            "standard estimate of the dispersion?"
        ),
        key=build_number_choices(
            statistic,
            {
                OVERDISPERSION_IGNORED: z,
                DISPERSION_WITHOUT_ROOT: z / dispersion,
                DISPERSION_FROM_DEVIANCE: z / np.sqrt(deviance / df),
            },
            decimals=2,
        ),
        solution=(
            f"The dispersion is {pearson:.1f} / {df} = {dispersion:.3f}. The coefficient is "
            f"unchanged, and the standard error becomes {std_error:.3f} × √{dispersion:.3f} = "
            f"{std_error * np.sqrt(dispersion):.4f}. The statistic falls from {z:.2f} to "
            f"{statistic:.2f}. People {predictor} have an estimated {np.exp(coefficient):.2f} "
            f"times as many {events}, and that ratio is "
            f"{'still' if statistic > 2 else 'no longer'} significant at the 5% level."
        ),
    )


@define_template()
def ask_excess_zeros(rng: np.random.Generator) -> Question:
    subjects, events, _ = draw_item(rng, COUNT_STUDIES)
    row_count, mean = 100 * int(rng.integers(8, 20)), draw_rounded(rng, 1.5, 3)
    theta = draw_item(rng, (draw_rounded(rng, 0.5, 0.7), draw_rounded(rng, 1.6, 2.5)))
    alpha = 1 / theta
    expected, expected_with_theta = (row_count * (1 + a * mean) ** (-1 / a) for a in (alpha, theta))
    expected_poisson = row_count * np.exp(-mean)
    observed = round(expected * draw_item(rng, (rng.uniform(0.98, 1.02), rng.uniform(1.2, 1.3))))

    def format_choice(expected_count: float) -> str:
        relative_error = observed / expected_count - 1
        require(not 0.03 < abs(relative_error) < 0.15, "the comparison of zeros is borderline")
        verdict = "too few" if relative_error > 0 else "too many"
        return (
            f"It expects about {expected_count:.0f} zeros, which is "
            f"{'close to the data' if abs(relative_error) <= 0.03 else f'clearly {verdict}'}."
        )

    conclusion = (
        "Overdispersion does not explain the zeros, so a two-part model is worth trying."
        if observed > 1.1 * expected
        else "Overdispersion explains the zeros, which need no model of their own."
    )
    return Question(
        scenario=(
            f"In a hypothetical study of {row_count} {subjects}, {observed} had no {events} in a "
            f"year. A negative binomial model with only an intercept has a mean of μ = {mean:.2f}, "
            f"and R reports θ = {theta:.2f}. For a negative binomial count with variance μ + αμ², "
            "the probability of zero is `(1 + αμ)^(−1/α)`."
        ),
        prompt="How well does this model account for the zeros?",
        key=build_text_choices(
            format_choice(expected),
            {
                ZEROS_JUDGED_BY_POISSON: format_choice(expected_poisson),
                THETA_AS_ALPHA: format_choice(expected_with_theta),
            },
        ),
        solution=(
            f"Here α = 1/θ = {alpha:.3f}, so the probability of zero is `(1 + {alpha:.3f} × "
            f"{mean:.2f})^(−{theta:.2f})` = {expected / row_count:.4f}. Among {row_count} "
            f"{subjects}, the model expects {expected:.0f} zeros, against {observed} observed. A "
            f"Poisson model would expect only {expected_poisson:.0f}. {conclusion}"
        ),
    )


@define_template(needs_computer=True)
def ask_adjusted_rate_ratio(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "insurance")
    data = subset.data
    factors = ["district", "engine", "age"]
    require((data[factors].nunique() == 4).all(), "the subset lacks a level")
    factor = draw_item(rng, factors)
    reference, *levels = data[factor].cat.categories
    level = draw_item(rng, levels)
    formula, term = f"claims ~ {' + '.join(factors)}", f"{factor}[{level}]"
    coefficient = cl.glm(formula, data, family="poisson", exposure="holders").params[term]
    count_ratio = np.exp(cl.glm(formula, data, family="poisson").params[term])
    key = build_numeric_key(
        np.exp(coefficient), 3, tolerance=0.003, mistakes=[count_ratio, np.exp(-coefficient)]
    )
    return Question(
        scenario=join_paragraphs(
            "This code selects part of the `insurance` data. Each row gives the number of car "
            "insurance `claims` made by a number of policy `holders`, for one combination of the "
            "factors `district`, `engine` size and the holder's `age` group.",
            subset.code,
        ),
        prompt=(
            "Model the rate of claims per holder by Poisson regression on the three factors, with "
            f"no interactions. What is the rate ratio for `{factor}`, `{level}` over `{reference}`?"
        ),
        key=key,
        solution=join_paragraphs(
            "The rows have different numbers of holders, so `holders` is the exposure.",
            format_code(
                f'formula = "{formula}"',
                'fit = cl.glm(formula, data, family="poisson", exposure="holders")',
                "print(cl.estimate_ratios(fit))",
            ),
            f"The coefficient of `{term}` is {format_number(coefficient, 4)}, whose exponential is "
            f"{key.text}. With the other two factors fixed, that level has {key.text} times as "
            f"many claims per holder as `{reference}`. Omitting the exposure gives "
            f"{count_ratio:.3f}, which mostly compares the sizes of the groups.",
        ),
        given={"factor": factor, "level": level},
    )
