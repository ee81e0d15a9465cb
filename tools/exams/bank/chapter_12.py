"""Risks, odds and stratified tables."""

import numpy as np
import pandas as pd
from scipy.special import expit
from statsmodels.stats.contingency_tables import StratifiedTable

from tools.exams.formatting import format_code, format_number, format_table, join_paragraphs
from tools.exams.question import (
    Misconception,
    Question,
    build_number_choices,
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.pvalues import format_pvalue
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

ODDS_RATIO_AS_RISK_RATIO = Misconception(
    "An odds ratio read as a risk ratio",
    "An odds ratio multiplies the odds. It is close to the risk ratio only for a rare outcome.",
)
ODDS_AS_RISK = Misconception(
    "Odds reported as a risk",
    "Convert the odds back: the risk is the odds divided by one plus the odds.",
)
RISK_AS_ODDS = Misconception(
    "A risk used as odds",
    "Convert the reference risk to odds before you multiply by the odds ratio.",
)
CASE_CONTROL_RISK = Misconception(
    "A risk estimated from a case-control study",
    "The proportion of cases in a row depends on how many controls the researchers recruited.",
)
CASE_CONTROL_RISK_RATIO = Misconception(
    "A risk ratio computed from a case-control table",
    "This ratio of proportions changes with the number of controls. The odds ratio does not.",
)
CASE_CONTROL_RISK_DIFFERENCE = Misconception(
    "A risk difference computed from a case-control table",
    "Recruiting more controls would shrink this difference, with no change in the disease.",
)
CRUDE_AS_ADJUSTED = Misconception(
    "A crude odds ratio read as a within-stratum one",
    "The crude ratio ignores the strata, so it does not compare people within one.",
)
ASSOCIATION_AS_MODIFICATION = Misconception(
    "The Cochran-Mantel-Haenszel test read as a test of equal odds ratios",
    "It tests whether the odds ratio is 1. Breslow-Day tests whether the strata's ratios differ.",
)
HOMOGENEITY_AS_INDEPENDENCE = Misconception(
    "The Breslow-Day test read as a test of association",
    "Its null hypothesis is that the odds ratios are equal, and they may all be far from 1.",
)
POOLED_DESPITE_MODIFICATION = Misconception(
    "Odds ratios pooled despite effect modification",
    "When Breslow-Day rejects a common odds ratio, the pooled value describes neither stratum.",
)
CANCELLATION_AS_INDEPENDENCE = Misconception(
    "Opposite associations read as no association",
    "Differences in opposite directions cancel in the Cochran-Mantel-Haenszel test.",
)

TRIAL_OUTCOMES = ["recovery within a week", "relief of pain", "a healed wound", "remission"]
EXPOSURES = ["a solvent", "wood dust", "a pesticide", "welding fumes"]


def compute_odds_ratio(counts: np.ndarray) -> float:
    (a, b), (c, d) = counts
    return a * d / (b * c)


@define_template()
def ask_upper_wald_limit(rng: np.random.Generator) -> Question:
    sizes = rng.integers(60, 200, 2)
    successes = rng.binomial(sizes, [rng.uniform(0.4, 0.65), rng.uniform(0.15, 0.3)])
    counts = pd.DataFrame({"Yes": successes, "No": sizes - successes}, ["Treated", "Placebo"])
    (a, b), (c, d) = counts.to_numpy()
    treated_risk, placebo_risk = risks = successes / sizes
    require(min(a, b, c, d) >= 10, "a count is below 10")
    require(treated_risk - placebo_risk > 0.1, "the risks are close")
    # Each entry has the estimate, its arithmetic, the variance and its arithmetic.
    measures = {
        "risk difference": (
            treated_risk - placebo_risk,
            f"{a}/{a + b} − {c}/{c + d}",
            (risks * (1 - risks) / sizes).sum(),
            " + ".join(f"{p:.3f} × {1 - p:.3f} / {n}" for p, n in zip(risks, sizes, strict=True)),
        ),
        "risk ratio": (
            treated_risk / placebo_risk,
            f"({a}/{a + b}) / ({c}/{c + d})",
            (1 / successes - 1 / sizes).sum(),
            f"1/{a} − 1/{a + b} + 1/{c} − 1/{c + d}",
        ),
        "odds ratio": (
            compute_odds_ratio(counts.to_numpy()),
            f"({a} × {d}) / ({b} × {c})",
            (1 / counts.to_numpy()).sum(),
            f"1/{a} + 1/{b} + 1/{c} + 1/{d}",
        ),
    }
    measure = str(rng.choice(list(measures)))
    estimate, estimate_text, variance, variance_text = measures[measure]
    standard_error = np.sqrt(variance)
    margin = 1.96 * standard_error
    if measure == "risk difference":
        key = build_numeric_key(estimate + margin, 3, tolerance=0.01, mistakes=[estimate])
        direction, error_label = "treated minus placebo, as a proportion", "Its standard error"
        limit_text = f"{estimate:.3f} + 1.96 × {standard_error:.4f}"
        meaning = f"a risk up to {100 * key.value:.1f} percentage points higher"
    else:
        upper = estimate * np.exp(margin)
        key = build_numeric_key(
            upper, 2, tolerance=0.02 * upper, mistakes=[estimate + margin, estimate * (1 + margin)]
        )
        direction, error_label = "treated over placebo", "The standard error of its logarithm"
        limit_text = f"{estimate:.3f} × exp(1.96 × {standard_error:.4f})"
        meaning = f"up to {key.text} times the {measure.removesuffix(' ratio')}"
    return Question(
        scenario=join_paragraphs(
            "A hypothetical trial assigned patients at random to a treatment or a placebo. The "
            f"outcome counted as a success (Yes) is {rng.choice(TRIAL_OUTCOMES)}.",
            format_table(counts),
        ),
        prompt=(
            f"What is the upper limit of the 95% Wald interval for the {measure}, {direction}? "
            "Use the critical value 1.96, on the scale that suits this measure."
        ),
        key=key,
        solution=(
            f"The {measure} is {estimate_text} = {estimate:.3f}. {error_label} is "
            f"√({variance_text}) = {standard_error:.4f}. The upper limit is {limit_text} = "
            f"{key.text}. The data are compatible with {meaning} on the treatment."
        ),
        given={"measure": measure},
    )


@define_template()
def ask_risk_from_odds_ratio(rng: np.random.Generator) -> Question:
    percentage, odds_ratio = int(rng.integers(15, 41)), round(rng.uniform(1.5, 3.5), 1)
    risk = percentage / 100
    reference_odds = risk / (1 - risk)
    odds = odds_ratio * reference_odds
    require(odds < 1, "the odds cannot be mistaken for a risk")
    treated_risk = odds / (1 + odds)
    outcome = rng.choice(TRIAL_OUTCOMES)
    return Question(
        scenario=(
            f"In a hypothetical trial, the outcome is {outcome}. Its risk on placebo is "
            f"{percentage}%, and the crude odds ratio, treated over placebo, is {odds_ratio}."
        ),
        prompt="What is the risk of this outcome on the treatment?",
        key=build_number_choices(
            100 * treated_risk,
            {
                ODDS_RATIO_AS_RISK_RATIO: percentage * odds_ratio,
                ODDS_AS_RISK: 100 * odds,
                RISK_AS_ODDS: 100 * odds_ratio * risk / (1 + odds_ratio * risk),
            },
            1,
            pattern="{}%",
        ),
        solution=(
            f"The odds on placebo are {percentage} / {100 - percentage} = {reference_odds:.4f}, so "
            f"the odds on the treatment are {odds_ratio} × {reference_odds:.4f} = {odds:.4f}. The "
            f"risk is {odds:.4f} / (1 + {odds:.4f}) = {100 * treated_risk:.1f}%. Treated patients "
            f"are {treated_risk / risk:.2f} times as likely to have the outcome, a risk ratio "
            "closer to 1 than the odds ratio."
        ),
    )


@define_template()
def ask_case_control_interpretation(rng: np.random.Generator) -> Question:
    case_count = 10 * int(rng.integers(10, 30))
    sizes = np.array([case_count, case_count * rng.integers(1, 4)])
    exposed = rng.binomial(sizes, [rng.uniform(0.4, 0.6), rng.uniform(0.15, 0.3)])
    counts = pd.DataFrame(
        [exposed, sizes - exposed], ["Exposed", "Unexposed"], ["Cases", "Controls"]
    )
    (a, b), (c, d) = counts.to_numpy()
    odds_ratio = compute_odds_ratio(counts.to_numpy())
    exposed_risk, unexposed_risk = a / (a + b), c / (c + d)
    risk_ratio = exposed_risk / unexposed_risk
    require(odds_ratio > 1.3 * risk_ratio, "the two ratios are close")
    ratio_text = "Exposed workers have {:.2f} times the {} of the disease that unexposed ones have."
    return Question(
        scenario=join_paragraphs(
            f"A hypothetical study recruited {sizes[0]} workers with a rare lung disease and "
            f"{sizes[1]} workers without it from the same population, and then looked up their "
            f"exposure to {rng.choice(EXPOSURES)}. Recruitment did not depend on the exposure.",
            format_table(counts),
        ),
        prompt="Which estimate for the population does this study support?",
        key=build_text_choices(
            ratio_text.format(odds_ratio, "odds"),
            {
                CASE_CONTROL_RISK_RATIO: ratio_text.format(risk_ratio, "risk"),
                CASE_CONTROL_RISK: (
                    f"Exposed workers have a {exposed_risk:.0%} risk of the disease, and unexposed "
                    f"ones have a {unexposed_risk:.0%} risk."
                ),
                CASE_CONTROL_RISK_DIFFERENCE: (
                    f"Exposed workers have a risk {100 * (exposed_risk - unexposed_risk):.0f} "
                    "percentage points above that of unexposed ones."
                ),
            },
        ),
        solution=(
            "This is a case-control study: the researchers fixed the numbers of cases and "
            f"controls, so proportions such as {a}/{a + b} describe the recruitment. The number "
            f"of controls cancels in the odds ratio, ({a} × {d}) / ({b} × {c}) = {odds_ratio:.2f}. "
            f"{ratio_text.format(odds_ratio, 'odds')} As the disease is rare, the population's "
            f"risk ratio is also close to {odds_ratio:.2f}, and not to {risk_ratio:.2f}."
        ),
    )


@define_template()
def ask_stratified_conclusion(rng: np.random.Generator) -> Question:
    has_modification = rng.random() < 0.5
    log_ratios = rng.uniform(0.7, 1.1) * np.array([1, -1 if has_modification else 1])
    # The axes are stratum and exposure. Older workers have more exposure and a higher risk.
    sizes = rng.integers([[80, 220], [220, 80]], [[140, 320], [320, 140]])
    risks = expit(np.array([[-1.7], [-0.2]]) + np.outer(log_ratios, [1, 0]))
    successes = rng.binomial(sizes, risks)
    tables = np.stack([successes, sizes - successes], axis=2)
    result = StratifiedTable(list(tables))
    association, homogeneity = result.test_null_odds().pvalue, result.test_equal_odds().pvalue
    smaller, larger = (homogeneity, association) if has_modification else (association, homogeneity)
    require(smaller < 0.005 and larger > 0.3, "a test is inconclusive")
    younger, older = map(compute_odds_ratio, tables)
    crude, pooled = compute_odds_ratio(tables.sum(axis=0)), result.oddsratio_pooled
    require(crude > 1.3 * pooled, "the crude and pooled odds ratios are close")
    common_text = (
        "Within each age group, exposure goes with about {:.2f} times the odds of a cough."
    )
    varying = (
        f"There is evidence that age modifies the odds ratio: {younger:.2f} against {older:.2f}."
    )
    unrelated = "Within each age group, the data suggest that exposure and a cough are unrelated."
    if has_modification:
        correct = varying
        wrong = {
            POOLED_DESPITE_MODIFICATION: common_text.format(pooled),
            CANCELLATION_AS_INDEPENDENCE: unrelated,
        }
        explanation = (
            "It rejects a common odds ratio, so report the strata separately. Their associations "
            "have opposite directions, and cancel in the Cochran-Mantel-Haenszel test."
        )
    else:
        correct = common_text.format(pooled)
        wrong = {ASSOCIATION_AS_MODIFICATION: varying, HOMOGENEITY_AS_INDEPENDENCE: unrelated}
        explanation = (
            "It finds no sign that the odds ratio varies, so one number is a fair summary. The "
            "Cochran-Mantel-Haenszel test shows that it is not 1. The crude ratio mixes exposure "
            "with age, so report the Mantel-Haenszel ratio."
        )
    counts = pd.DataFrame(
        tables.reshape(2, 4),
        pd.Index(["Younger", "Older"], name="Age"),
        ["Exposed, cough", "Exposed, none", "Unexposed, cough", "Unexposed, none"],
    )
    return Question(
        scenario=join_paragraphs(
            f"A hypothetical cohort study recorded workers' exposure to {rng.choice(EXPOSURES)} "
            "and whether they developed a cough. Each odds ratio is exposed over unexposed.",
            format_table(counts.assign(**{"Odds ratio": [younger, older]})),
            f"The crude odds ratio is {crude:.2f}, and the Mantel-Haenszel odds ratio is "
            f"{pooled:.2f}. The Cochran-Mantel-Haenszel test gives {format_pvalue(association)}, "
            f"and the Breslow-Day test gives {format_pvalue(homogeneity)}.",
        ),
        prompt="Which conclusion do these results support?",
        key=build_text_choices(correct, wrong | {CRUDE_AS_ADJUSTED: common_text.format(crude)}),
        solution=(
            f"Read the Breslow-Day test first ({format_pvalue(homogeneity)}). {explanation} "
            f"{correct}"
        ),
    )


@define_template(needs_computer=True)
def ask_mantel_haenszel_odds_ratio(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "arrests")
    data = subset.data
    exposure = str(rng.choice(["employed", "citizen", "colour"]))
    stratifier = str(
        rng.choice([name for name in ["checks", "employed", "colour"] if name != exposure])
    )
    first, second = data[exposure].cat.categories
    cells = data.groupby([stratifier, exposure, "released"], observed=False).size()
    tables = cells.to_numpy().reshape(-1, 2, 2)
    a, b, c, d = tables.reshape(-1, 4).T
    sizes = a + b + c + d
    numerator, denominator = (a * d / sizes).sum(), (b * c / sizes).sum()
    crude = compute_odds_ratio(tables.sum(axis=0))
    key = build_numeric_key(numerator / denominator, 3, mistakes=[crude, denominator / numerator])
    return Question(
        scenario=join_paragraphs(
            "This code selects part of the `arrests` data, on people arrested in Toronto for "
            'possessing marijuana. A person was held if `released` is "No". The variable `checks` '
            "counts the police databases that had the person's name, and `employed`, `citizen` "
            "and `colour` each have two levels.",
            subset.code,
        ),
        prompt=(
            f'What is the Mantel-Haenszel odds ratio of being held, for `{exposure}` "{first}" '
            f'over "{second}", with one stratum for each value of `{stratifier}`?'
        ),
        key=key,
        solution=join_paragraphs(
            f'Make one table for each stratum, with "{first}" in the first row and those who were '
            "held in the first column. The levels are already in that order.",
            format_code(
                "import statsmodels.api as sm",
                "",
                f'columns = ["{stratifier}", "{exposure}", "released"]',
                "cells = data.groupby(columns, observed=False).size()",
                "tables = list(cells.to_numpy().reshape(-1, 2, 2))",
                "print(sm.stats.StratifiedTable(tables).oddsratio_pooled)",
            ),
            f"The sum of ad/n over the strata is {numerator:.3f}, and that of bc/n is "
            f"{denominator:.3f}. Their ratio is {key.text}, where the crude odds ratio is "
            f"{format_number(crude, 3)}. At the same value of `{stratifier}`, people with "
            f'`{exposure}` "{first}" had {key.text} times the odds of being held.',
        ),
        given={"exposure": exposure, "levels": [first, second], "stratifier": stratifier},
    )
