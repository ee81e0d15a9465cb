"""Matched pairs."""

import math
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit

from tools.exams.formatting import format_code, format_table, join_paragraphs
from tools.exams.question import (
    Misconception,
    Question,
    build_number_choices,
    build_numeric_key,
    require,
)
from tools.exams.scenarios.crossed_choices import build_crossed_choices
from tools.exams.scenarios.random_values import draw_item
from tools.exams.subsets import load_dataset
from tools.exams.templates import define_template

MARGINS_AS_INDEPENDENT = Misconception(
    "Paired margins treated as independent samples",
    "The same people answered twice. A test that ignores the pairs uses the wrong standard "
    "error, so use McNemar's test on the discordant pairs.",
)
ASSOCIATION_AS_CHANGE = Misconception(
    "The test of independence taken for a test of change",
    "Pearson's test on the table of pairs shows that the two answers are associated. It says "
    "nothing about whether the margins differ.",
)
DISCORDANT_DENOMINATOR = Misconception(
    "The change divided by the discordant pairs alone",
    "Concordant pairs drop out of the test, but they count in the size of the change. Divide "
    "by all the pairs.",
)
DUMMY_FOR_EACH_PAIR = Misconception(
    "A dummy for each pair taken for the conditional fit",
    "With an intercept to estimate for every pair, maximum likelihood doubles the log odds "
    "ratio, however many pairs there are.",
)
IGNORED_MATCHING = Misconception(
    "The matching ignored",
    "Matching makes the controls resemble the cases in exposure, which pulls the pooled odds "
    "ratio towards 1.",
)
CROSS_PRODUCT_OF_PAIRS = Misconception(
    "The cross-product ratio of the table of pairs",
    "That ratio measures how alike a case and its control are in exposure, not the association "
    "of exposure with disease.",
)


def format_square_table(counts: np.ndarray, row: str, column: str, levels: list[str]) -> str:
    return format_table(
        pd.DataFrame(
            counts,
            [f"{row}: {level}" for level in levels],
            [f"{column}: {level}" for level in levels],
        )
    )


def draw_ratings(rng: np.random.Generator) -> tuple[str, np.ndarray]:
    """Return a scenario and its 3 × 3 table of counts, for two raters of the same scans."""
    counts = rng.integers(
        [[40, 6, 2], [6, 25, 6], [2, 6, 12]], [[99, 32, 9], [32, 60, 25], [9, 25, 40]]
    )
    scenario = join_paragraphs(
        f"In a hypothetical study, doctors A and B each graded the same {counts.sum()} scans. "
        "The table counts the scans.",
        format_square_table(counts, "A", "B", ["mild", "moderate", "severe"]),
    )
    return scenario, counts


@define_template()
def ask_change_in_proportion(rng: np.random.Generator) -> Question:
    counts = rng.integers([[80, 10], [10, 80]], [[220, 55], [55, 220]])
    pair_count, loss_count, gain_count = counts.sum(), counts[0, 1], counts[1, 0]
    net_count, discordant_count = abs(gain_count - loss_count), gain_count + loss_count
    statistic = net_count**2 / discordant_count
    require(statistic > 5, "the change is not clear")
    margins = [counts.sum(axis=1), counts.sum(axis=0)]
    unpaired, association = (
        stats.chi2_contingency(table, correction=False).statistic for table in (margins, counts)
    )
    wrong_statistics = ((unpaired, MARGINS_AS_INDEPENDENT), (association, ASSOCIATION_AS_CHANGE))
    direction = "rose" if gain_count > loss_count else "fell"
    change = 100 * net_count / pair_count

    def describe_change(points: float, chi_square: float) -> str:
        return (
            f"Support {direction} by {points:.1f} percentage points, and the test of no change "
            f"gives χ² = {chi_square:.2f}."
        )

    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical poll, the same {pair_count} people said whether they supported a "
            "proposal before and after a debate. The table counts the people.",
            format_square_table(counts, "Before", "After", ["yes", "no"]),
        ),
        prompt=(
            "Which sentence correctly reports the change in support? No statistic has a "
            "continuity correction."
        ),
        key=build_crossed_choices(
            describe_change,
            (change, 100 * net_count / discordant_count, DISCORDANT_DENOMINATOR),
            (statistic, *draw_item(rng, wrong_statistics)),
        ),
        solution=(
            f"The discordant pairs are the {gain_count} people who changed to yes and the "
            f"{loss_count} who changed to no. McNemar's statistic is ({gain_count} − "
            f"{loss_count})² / {discordant_count} = {statistic:.2f}, above the 5% critical value "
            f"of 3.84. The net change is {net_count} of all {pair_count} people, so support "
            f"{direction} by {change:.1f} percentage points."
        ),
    )


@define_template()
def ask_bowker_statistic(rng: np.random.Generator) -> Question:
    scenario, counts = draw_ratings(rng)
    mirror_cells = [(counts[j, k], counts[k, j]) for j, k in combinations(range(3), 2)]
    statistic = sum((upper - lower) ** 2 / (upper + lower) for upper, lower in mirror_cells)
    require(2 < statistic < 6 or statistic > 10, "the statistic is near 0 or the critical value")
    upper_total, lower_total = np.sum(mirror_cells, axis=0)
    pooled = (upper_total - lower_total) ** 2 / (upper_total + lower_total)
    key = build_numeric_key(statistic, 2, mistakes=[pooled])
    terms = " + ".join(f"({upper} − {lower})² / {upper + lower}" for upper, lower in mirror_cells)
    return Question(
        scenario=scenario,
        prompt="What is Bowker's chi-square statistic for the symmetry of this table?",
        key=key,
        solution=(
            "The diagonal plays no part. Each pair of mirror cells gives a McNemar statistic, "
            f"and their sum is {terms} = {key.text}. On 3 degrees of freedom the 5% critical "
            f"value is 7.81, so there is {'clear' if statistic > 7.81 else 'no clear'} evidence "
            "that the doctors' disagreements run more often one way than the other."
        ),
    )


@define_template()
def ask_kappa(rng: np.random.Generator) -> Question:
    scenario, counts = draw_ratings(rng)
    scan_count, row_totals, column_totals = counts.sum(), counts.sum(axis=1), counts.sum(axis=0)
    observed = counts.trace() / scan_count
    expected = row_totals @ column_totals / scan_count**2
    kappa = (observed - expected) / (1 - expected)
    key = build_numeric_key(
        kappa, 3, tolerance=0.01, mistakes=[observed, observed - expected, (3 * observed - 1) / 2]
    )
    products = " + ".join(f"{a} × {b}" for a, b in zip(row_totals, column_totals, strict=True))
    return Question(
        scenario=scenario,
        prompt="What is Cohen's kappa, unweighted, for the two doctors?",
        key=key,
        solution=(
            f"The observed agreement is {counts.trace()} / {scan_count} = {observed:.4f}. From "
            f"the margins, independent ratings would agree in the proportion ({products}) / "
            f"{scan_count}² = {expected:.4f}. So κ = ({observed:.4f} − {expected:.4f}) / (1 − "
            f"{expected:.4f}) = {key.text}. The doctors go {100 * kappa:.0f}% of the way from "
            "chance to perfect agreement."
        ),
    )


@define_template()
def ask_matched_odds_ratio(rng: np.random.Generator) -> Question:
    counts = rng.integers([[25, 28], [8, 50]], [[70, 60], [20, 130]])
    (both_count, case_count), (control_count, neither_count) = counts
    odds_ratio = case_count / control_count
    case_odds, control_odds = (np.divide(*counts.sum(axis=axis)) for axis in (1, 0))
    return Question(
        scenario=join_paragraphs(
            "In a hypothetical case-control study of asthma and exposure to damp housing, each "
            "case was matched with one control of the same age and neighbourhood. The table "
            "counts the pairs.",
            format_square_table(counts, "Case", "Control", ["exposed", "unexposed"]),
            "An ordinary logistic regression with the exposure and a dummy for each pair "
            f"converges, and gives the exposure a coefficient of {2 * math.log(odds_ratio):.4f}.",
        ),
        prompt=(
            "Which estimate of the odds ratio for asthma within a pair, exposed against "
            "unexposed, should be reported?"
        ),
        key=build_number_choices(
            odds_ratio,
            {
                DUMMY_FOR_EACH_PAIR: odds_ratio**2,
                IGNORED_MATCHING: case_odds / control_odds,
                CROSS_PRODUCT_OF_PAIRS: both_count * neither_count / (case_count * control_count),
            },
            decimals=2,
        ),
        solution=(
            "Conditional logistic regression uses the discordant pairs: only the case was "
            f"exposed in {case_count}, and only the control in {control_count}. Its estimate is "
            f"{case_count} / {control_count} = {odds_ratio:.2f}. The dummies double the log odds "
            f"ratio, which gives {odds_ratio**2:.2f}. At the same age and neighbourhood, damp "
            f"housing goes with {odds_ratio:.2f} times the odds of asthma."
        ),
    )


@cache
def fit_matched_sets(formula: str, condition: str) -> pd.Series:
    """Return the conditional logistic coefficients for the `infert` rows that meet `condition`."""
    data = load_dataset("infert").query(condition)
    model = ConditionalLogit.from_formula(formula, data, groups="matched_set")
    return model.fit(method="newton", disp=False).params


@define_template(needs_computer=True)
def ask_conditional_odds_ratio(rng: np.random.Generator) -> Question:
    step = int(rng.integers(4, 11))
    condition = f"matched_set % {step} != {rng.integers(step)}"
    events = {"spontaneous": "miscarriage", "induced": "induced abortion"}
    exposure = str(rng.choice(list(events)))
    formula = "case ~ 0 + spontaneous + induced"
    coefficient = fit_matched_sets(formula, condition)[exposure]
    key = build_numeric_key(math.exp(coefficient), 2, mistakes=[coefficient])
    return Question(
        scenario=join_paragraphs(
            "In the `infert` study, each infertile woman (`case` is 1) and her controls form a "
            "`matched_set`. Earlier miscarriages (`spontaneous`) and induced abortions "
            "(`induced`) are coded 0, 1, or 2 for two or more. This code selects some of the sets.",
            format_code(
                "import catlib as cl", "", f'data = cl.load("infert").query("{condition}")'
            ),
        ),
        prompt=(
            "Model infertility within the matched sets, with both counts entered as numbers and "
            f"no other terms. What is the odds ratio for one step up in `{exposure}`?"
        ),
        key=key,
        solution=join_paragraphs(
            "Conditional logistic regression removes the sets' intercepts. A dummy for each set "
            "would exaggerate the odds ratio.",
            format_code(
                "import numpy as np",
                "from statsmodels.discrete.conditional_models import ConditionalLogit",
                "",
                f'formula = "{formula}"',
                'model = ConditionalLogit.from_formula(formula, data, groups="matched_set")',
                'print(np.exp(model.fit(method="newton", disp=False).params))',
            ),
            f"The coefficient is {coefficient:.4f}. Within a set, and with the other count held "
            f"fixed, each {events[exposure]} goes with {key.text} times the odds of infertility.",
        ),
        given={"exposure": exposure},
    )
