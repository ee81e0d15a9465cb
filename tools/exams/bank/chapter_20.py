"""Multinomial outcomes."""

import math

import numpy as np
import pandas as pd
from scipy import special, stats

import catlib as cl
from tools.exams.formatting import (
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
from tools.exams.scenarios.average_differences import (
    build_average_difference_question,
    fit_complete_cases,
)
from tools.exams.scenarios.crossed_choices import build_crossed_choices
from tools.exams.scenarios.random_values import draw_item
from tools.exams.scenarios.sample_counts import draw_sample_counts
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

SIGN_AS_DIRECTION = Misconception(
    "A coefficient's sign read as the direction of the probability",
    "A coefficient describes one outcome against the baseline. Its probability depends on "
    "every equation, and can move the other way.",
)
OTHER_EQUATION_AS_DOMINANT = Misconception(
    "The other outcome assumed to reverse the direction",
    "A probability can move against its coefficient, but it need not. Apply the softmax function "
    "to both groups to find out.",
)
ODDS_AGAINST_ALL_OTHERS = Misconception(
    "A baseline-category logit read as one outcome against all the others",
    "Each equation compares its outcome with the baseline alone, and leaves out everyone who "
    "gave a third answer.",
)
UNCHANGED_BASELINE = Misconception(
    "The baseline left unchanged",
    "That odds ratio is against the fitted baseline. To compare two other outcomes, subtract "
    "one equation from the other.",
)
REVERSED_OUTCOMES = Misconception(
    "The two outcomes in the wrong order",
    "For the odds of A against B, subtract B's coefficient from A's.",
)
SUBTRACTED_ODDS_RATIOS = Misconception(
    "Odds ratios subtracted",
    "Coefficients are subtracted on the log scale, so their exponentials are divided.",
)
DF_FOR_ONE_EQUATION = Misconception(
    "A factor counted in one equation only",
    "The factor has its dummies in every equation, and the test sets all of them to zero.",
)
EQUATION_FOR_BASELINE = Misconception(
    "An equation counted for the baseline",
    "The baseline has no coefficients, so there is one equation fewer than there are outcomes.",
)
UNDOUBLED_LOG_LIKELIHOOD = Misconception(
    "The fall in log likelihood not doubled",
    "The likelihood-ratio statistic is twice the difference between the log likelihoods.",
)

VOTE_LABELS = {"N": "No", "Y": "Yes", "U": "Undecided", "A": "Abstain"}
CHILE_DESCRIPTION = (
    "Before the 1988 plebiscite, Chileans were asked how they meant to `vote`: No (N), Yes (Y), "
    "Undecided (U) or Abstain (A). Their `education` is primary (P), secondary (S) or "
    "post-secondary (PS)."
)


@define_template()
def ask_probability_from_softmax(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "women_work")
    table = fit_complete_cases(
        subset, "multinomial", "work ~ husband_income + children"
    ).params.round(3)
    income, has_children = int(rng.integers(5, 31)), int(rng.integers(2))
    outcome = str(rng.choice(table.columns))
    logits = pd.Series([1, income, has_children], table.index) @ table
    odds = np.exp(logits)
    probability = odds[outcome] / (1 + odds.sum())
    require(probability > 0.08, "the probability is too small")
    key = build_numeric_key(
        probability,
        3,
        tolerance=0.004,
        mistakes=[special.expit(logits[outcome]), odds[outcome] / odds.sum(), odds[outcome]],
    )
    steps = [
        f"For {name}, the log odds are {format_number(intercept, 3)} + "
        f"{format_operand(slope, 3)} × {income} + {format_operand(dummy, 3)} × {has_children} = "
        f"{format_number(logits[name], 3)}, and the odds are {odds[name]:.4f}."
        for name, (intercept, slope, dummy) in table.items()
    ]
    return Question(
        scenario=join_paragraphs(
            "A multinomial regression was fitted to part of a 1977 survey of married Canadian "
            "women. The outcome is no job (the baseline), part-time work or full-time work. The "
            "husband's income is in thousands of dollars, and women without children are the "
            "reference level. Each column holds one equation's coefficients.",
            format_table(table, 3),
        ),
        prompt=(
            f"What is the fitted probability, from 0 to 1, of {outcome} work for a woman "
            f"{'with' if has_children else 'without'} children whose husband earns {income} "
            "thousand dollars?"
        ),
        key=key,
        solution=join_paragraphs(
            " ".join(steps),
            f"The baseline contributes 1, so the softmax function gives {odds[outcome]:.4f} / "
            f"(1 + {odds.iloc[0]:.4f} + {odds.iloc[1]:.4f}) = {key.text}. About "
            f"{100 * probability:.0f} in 100 such women worked {outcome}.",
        ),
        given={"income": income, "has_children": has_children, "outcome": outcome},
    )


@define_template()
def ask_coefficient_interpretation(rng: np.random.Generator) -> Question:
    baseline, outcome, other = rng.permutation(["car", "bus", "train"]).tolist()
    slope_ranges = draw_item(rng, (([0.2, 1.2], [0.6, 2.2]), ([0.6, 0.6], [1.4, 1.2])))
    slopes = rng.choice([-1, 1]) * rng.uniform(*slope_ranges)
    table = pd.DataFrame(
        [rng.uniform(-0.5, 0.9, 2), slopes], ["Intercept", "campus[South]"], [outcome, other]
    ).round(2)
    north_logits, south_logits = table.iloc[0], table.sum()
    north, south = (special.softmax([0, *logits])[1] for logits in (north_logits, south_logits))
    slope = table.loc["campus[South]", outcome]
    require(abs(south - north) > 0.03, "the two probabilities are close")
    follows_sign = (south > north) == (slope > 0)
    ratio = f"{math.exp(slope):.2f}"
    actual, opposite = ("higher", "lower") if south > north else ("lower", "higher")
    log_ratio_against_rest = special.logit(south) - special.logit(north)
    require(abs(log_ratio_against_rest - slope) > 0.1, "the two odds ratios are close")
    explanation = (
        "in the direction of its coefficient, which the other equation does not outweigh"
        if follows_sign
        else f"despite its coefficient, because the odds of {other} change more"
    )
    return Question(
        scenario=join_paragraphs(
            "In a hypothetical survey, staff commute by car, bus or train. A multinomial "
            f"regression has {baseline} as the baseline. Its only predictor is `campus`, North "
            "(the reference level) or South. Each column holds one equation's coefficients.",
            format_table(table.sort_index(axis=1)),
        ),
        prompt="Which statement describes the South campus, compared with the North campus?",
        key=build_crossed_choices(
            lambda comparison, direction: (
                f"The odds of {outcome} against {comparison} are multiplied by {ratio}, and the "
                f"probability of {outcome} is {direction}."
            ),
            (baseline, "all else", ODDS_AGAINST_ALL_OTHERS),
            (actual, opposite, OTHER_EQUATION_AS_DOMINANT if follows_sign else SIGN_AS_DIRECTION),
        ),
        solution=(
            f"The odds ratio for {outcome} against {baseline} is exp({format_number(slope, 2)}) "
            f"= {ratio}. The log odds of {outcome} and of {other} are "
            f"{' and '.join(format_number(value, 2) for value in north_logits)} in the North, "
            f"and {' and '.join(format_number(value, 2) for value in south_logits)} in the "
            f"South. The softmax function gives {outcome} a probability of {north:.3f} in the "
            f"North and {south:.3f} in the South. So commuting by {outcome} has a {actual} "
            f"probability in the South, {explanation}."
        ),
        given={"baseline": baseline, "outcome": outcome},
    )


@define_template()
def ask_odds_ratio_with_new_baseline(rng: np.random.Generator) -> Question:
    counts = draw_sample_counts(rng, "chile", ["education", "vote"])
    fit = cl.multinomial("vote ~ education", counts.reset_index(), freq="count", baseline="N")
    table = fit.params.rename(columns=VOTE_LABELS).round(3)
    first, second = rng.choice(table.columns, 2, replace=False).tolist()
    level = str(rng.choice(["S", "PS"]))
    first_value, second_value = table.loc[f"education[{level}]", [first, second]]
    difference = first_value - second_value
    return Question(
        scenario=join_paragraphs(
            f"{CHILE_DESCRIPTION} The multinomial regression `vote ~ education` was fitted to a "
            f"random sample of {counts.sum()} of the respondents. No is the baseline, and P is "
            "the reference level. Each column holds one equation's coefficients.",
            format_table(table, 3),
        ),
        prompt=(
            f"Consider the odds of {first} against {second}. What is their odds ratio for "
            f"education {level} against P?"
        ),
        key=build_number_choices(
            math.exp(difference),
            {
                UNCHANGED_BASELINE: math.exp(first_value),
                REVERSED_OUTCOMES: math.exp(-difference),
                SUBTRACTED_ODDS_RATIOS: abs(math.exp(first_value) - math.exp(second_value)),
            },
            decimals=2,
        ),
        solution=(
            f"The baseline cancels when we subtract the equation for {second} from that for "
            f"{first}: {format_number(first_value, 3)} − {format_operand(second_value, 3)} = "
            f"{format_number(difference, 3)}. Exponentiating, the odds of {first} against "
            f"{second} were {math.exp(difference):.2f} times as high with education {level} as "
            "with primary education."
        ),
        given={"first": first, "second": second, "level": level},
    )


@define_template()
def ask_likelihood_ratio_test(rng: np.random.Generator) -> Question:
    party_count, region_count = rng.integers(3, 7, 2).tolist()
    df = (party_count - 1) * (region_count - 1)
    restricted = -round(rng.uniform(1200, 1300), 1)
    full = round(restricted + rng.uniform(1.8, 3) * df, 1)
    statistic = 2 * (full - restricted)
    wrong_dfs = (
        (region_count - 1, DF_FOR_ONE_EQUATION),
        (party_count * (region_count - 1), EQUATION_FOR_BASELINE),
    )
    return Question(
        scenario=(
            f"In a hypothetical poll, 1500 voters each chose one of {party_count} parties. They "
            f"live in {region_count} regions. The multinomial regression `party ~ age + region` "
            f"has a log likelihood of {format_number(full, 1)}. For the same voters, "
            f"`party ~ age` has a log likelihood of {format_number(restricted, 1)}."
        ),
        prompt="What is the likelihood-ratio test that region is unrelated to party, given age?",
        key=build_crossed_choices(
            "χ² = {:.1f} on {} degrees of freedom".format,
            (statistic, statistic / 2, UNDOUBLED_LOG_LIKELIHOOD),
            (df, *draw_item(rng, wrong_dfs)),
        ),
        solution=(
            f"The statistic is 2 × ({format_number(full, 1)} − {format_operand(restricted, 1)}) "
            f"= {statistic:.1f}. Region has {region_count - 1} dummies in each of "
            f"{party_count - 1} equations, which makes {df} degrees of freedom. The 5% critical "
            f"value is {stats.chi2.isf(0.05, df):.1f}, so the choice of party differs by region "
            "among voters of the same age."
        ),
    )


@define_template(needs_computer=True)
def ask_average_marginal_effect(rng: np.random.Generator) -> Question:
    return build_average_difference_question(
        draw_subset(rng, "chile"),
        description=f"{CHILE_DESCRIPTION} The survey also records `sex`, and `age` in years.",
        model="multinomial",
        formula="vote ~ education + sex + age",
        factor="education",
        level=str(rng.choice(["S", "PS"])),
        reference="P",
        outcome=str(rng.choice(list(VOTE_LABELS))),
    )
