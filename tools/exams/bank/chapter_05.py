"""Restricted models."""

from collections.abc import Sequence
from itertools import combinations
from math import comb
from string import ascii_uppercase

import numpy as np
import pandas as pd
from scipy import stats

import catlib as cl
from tools.exams.formatting import format_code, format_number, format_table, join_paragraphs
from tools.exams.question import (
    Misconception,
    Question,
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.mean_misconceptions import NONSIGNIFICANT_AS_EQUAL
from tools.exams.scenarios.one_factor import ABSENCES, SIX_LEVEL_STUDIES, FactorSample, draw_sample
from tools.exams.scenarios.pvalues import format_pvalue
from tools.exams.templates import define_template

LEVELS_AS_RESTRICTIONS = Misconception(
    "Every merged level counted as a restriction",
    "Merged levels still share one free mean, so each merge costs one less than its level count.",
)
MERGES_AS_RESTRICTIONS = Misconception(
    "Each merge counted as one restriction",
    "A merge of three levels is two restrictions. Count the equals signs in the hypothesis.",
)
RESTRICTED_RESIDUAL_DF = Misconception(
    "The residual df taken from the restricted model",
    "The denominator of F is the full model's s², so it has the full model's residual df.",
)
ESTIMATE_AS_EQUIVALENCE = Misconception(
    "A small estimate taken as evidence of equivalence",
    "The estimate is uncertain. The whole interval must exclude the differences that matter.",
)
LIMIT_AS_DIFFERENCE = Misconception(
    "A confidence limit read as a demonstrated difference",
    "The interval includes zero as well as this limit. It establishes neither value.",
)
MARGIN_IGNORED = Misconception(
    "Any difference in the interval taken to matter",
    "Only a difference beyond the planned margin matters. Compare both limits with that margin.",
)
SELECTION_IGNORED = Misconception(
    "A post hoc test treated as planned because only one test was run",
    "Looking at the means was a search among all the possible merges. The F distribution makes no "
    "allowance for it.",
)
SELECTION_BIAS_REVERSED = Misconception(
    "The bias of a post hoc test reversed",
    "Choosing levels that look alike makes F too small and the p-value too large. Choosing levels "
    "that look different does the opposite.",
)
SELECTION_CURED_BY_ROBUST_ERRORS = Misconception(
    "Robust standard errors thought to correct for selection",
    "Robust errors allow unequal SDs. They still treat the hypothesis as fixed in advance.",
)


def join_levels(levels: Sequence[str]) -> str:
    return f"{', '.join(levels[:-1])} and {levels[-1]}"


def describe_merges(merges: Sequence[Sequence[str]]) -> str:
    return " into one level, and ".join(map(join_levels, merges)) + (
        " into one level" if len(merges) == 1 else " into another"
    )


def compute_extra_ss(sample: FactorSample, levels: Sequence[str]) -> float:
    groups = sample.summary.loc[list(levels)]
    merged_mean = np.average(groups["Mean"], weights=groups["n"])
    return groups["n"] @ (groups["Mean"] - merged_mean) ** 2


@define_template()
def ask_partial_f(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, SIX_LEVEL_STUDIES)
    study = sample.study
    levels = sample.draw_levels(rng, 6)
    hypotheses = [[levels[:3]], [levels[:2], levels[2:4]], [levels[:3], levels[3:5]], [levels]]
    merges = hypotheses[rng.integers(len(hypotheses))]
    restriction_count = sum(len(merge) - 1 for merge in merges)
    row_count = len(sample.data)
    df_resid = row_count - 6
    ss_full = round((sample.summary["n"] - 1) @ sample.summary["SD"] ** 2, 1)
    extra_ss = round(sum(compute_extra_ss(sample, merge) for merge in merges), 1)
    ss_restricted = ss_full + extra_ss
    variance = ss_full / df_resid
    statistic = extra_ss / restriction_count / variance
    require(statistic > 0.5, "the F statistic is near zero")
    key = build_numeric_key(
        statistic, 2, mistakes=[extra_ss / variance, extra_ss / (restriction_count + 1) / variance]
    )
    restriction = (
        "has only an intercept" if restriction_count == 5 else f"merges {describe_merges(merges)}"
    )
    table = pd.DataFrame(
        {"Residual sum of squares": [ss_restricted, ss_full]},
        index=pd.Index(["Restricted", "Full"], name="Model"),
    )
    return Question(
        scenario=join_paragraphs(
            f"{sample.introduction} The full model, `{study.formula}`, gives each of 6 levels its "
            f"own mean. The restricted model {restriction}. Both use the same {row_count} rows.",
            format_table(table, 1),
        ),
        prompt="What is the partial F statistic for testing the restricted model?",
        key=key,
        solution=(
            f"The number of free means falls from 6 to {6 - restriction_count}, so q = "
            f"{restriction_count}. The extra sum of squares is {ss_restricted:.1f} − {ss_full:.1f} "
            f"= {extra_ss:.1f}. The full model has {row_count} − 6 = {df_resid} residual df, so "
            f"s² = {ss_full:.1f} / {df_resid} = {variance:.2f}. Then F = ({extra_ss:.1f} / "
            f"{restriction_count}) / {variance:.2f} = {key.text}. Each restriction costs "
            f"{key.text} times what it would be expected to cost if the restrictions on mean "
            f"`{study.outcome}` were true."
        ),
        given={"merges": merges},
    )


@define_template()
def ask_merge_degrees_of_freedom(rng: np.random.Generator) -> Question:
    level_count = int(rng.integers(7, 12))
    row_count = int(rng.integers(80, 400))
    levels = rng.permutation(list(ascii_uppercase[:level_count])).tolist()
    first_size = rng.integers(3, 5)
    merged_count = first_size + rng.integers(2, 4)
    merges = [sorted(levels[:first_size]), sorted(levels[first_size:merged_count])]
    restriction_count, df_resid = merged_count - 2, row_count - level_count
    pattern = "{} and {} degrees of freedom"
    hypothesis = " and ".join(" = ".join(merge) for merge in merges)
    return Question(
        scenario=(
            f"In a hypothetical study, the waiting time in minutes of {row_count} patients is "
            f"regressed on clinic, a factor with {level_count} levels, A to "
            f"{ascii_uppercase[level_count - 1]}. A restricted model merges "
            f"{describe_merges(merges)}. It is tested against the full model."
        ),
        prompt="What are the numerator and denominator degrees of freedom of the partial F test?",
        key=build_text_choices(
            pattern.format(restriction_count, df_resid),
            {
                LEVELS_AS_RESTRICTIONS: pattern.format(merged_count, df_resid),
                MERGES_AS_RESTRICTIONS: pattern.format(2, df_resid),
                RESTRICTED_RESIDUAL_DF: pattern.format(
                    restriction_count, df_resid + restriction_count
                ),
            },
        ),
        solution=(
            f"The hypothesis about the clinics' means is {hypothesis}, which has "
            f"{restriction_count} equals signs. The full model has {row_count} − {level_count} = "
            f"{df_resid} residual df. So the test has {restriction_count} and {df_resid} df, and "
            f"asks whether {level_count - restriction_count} mean waiting times can stand for "
            f"{level_count}."
        ),
        given={"merges": merges},
    )


@define_template()
def ask_equivalence(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, (*SIX_LEVEL_STUDIES, ABSENCES))
    study = sample.study
    level, other = sample.draw_levels(rng, 2)
    fit = sample.fit_model(cl.Treatment(other))
    estimate, lower, upper, pvalue = fit.to_frame().loc[
        study.format_term(level), ["estimate", "lower", "upper", "pvalue"]
    ]
    require(pvalue > 0.15, "the merge is near rejection")
    far_limit = max(lower, upper, key=abs)
    is_equivalent = rng.random() < 0.5
    if is_equivalent:
        margin = float(f"{1.5 * abs(far_limit):.1g}")
        require(margin > 1.2 * abs(far_limit), "the margin is near the confidence limit")
    else:
        margin = float(f"{(abs(estimate) + abs(far_limit)) / 2:.1g}")
        require(
            1.2 * abs(estimate) < margin < abs(far_limit) / 1.2, "the margin is near a boundary"
        )
    margin_text = study.format_amount(margin)
    estimate_text, limit_text = format_number(estimate, 2), format_number(far_limit, 2)
    interval_claim = f"The interval reaches {limit_text}, so a difference that matters"
    compatible = f"No. {interval_claim} is compatible with the data."
    incompatible = f"Yes. {interval_claim} is incompatible with the data."
    wrong = {LIMIT_AS_DIFFERENCE: f"No. {interval_claim} has been found in the data."}
    if is_equivalent:
        correct = incompatible
        wrong[MARGIN_IGNORED] = compatible
        wrong[NONSIGNIFICANT_AS_EQUAL] = (
            f"Yes. The p-value is {pvalue:.3f}, so the population means have been shown to be "
            "equal."
        )
        explanation = (
            "so it does. The means need not be equal, but the data are incompatible with a "
            f"difference of {margin_text} or more."
        )
    else:
        correct = compatible
        wrong[NONSIGNIFICANT_AS_EQUAL] = (
            f"Yes. The p-value is {pvalue:.3f}, so a difference that matters is incompatible with "
            "the data."
        )
        wrong[ESTIMATE_AS_EQUIVALENCE] = (
            f"Yes. The estimate is only {estimate_text}, so any difference is likely to be too "
            "small to matter."
        )
        explanation = (
            "so it does not. The data are compatible both with equal means and with a difference "
            f"of more than {margin_text}."
        )
    return Question(
        scenario=(
            f"{sample.introduction} Before seeing them, an analyst planned to merge {level} with "
            f"{other} if their population means could be shown to differ by less than "
            f"{margin_text}. In `{study.formula}`, the test of that merge gives "
            f"{format_pvalue(pvalue)}. The estimate of {level} minus {other} is {estimate_text}, "
            f"with a 95% confidence interval from {format_number(lower, 2)} to "
            f"{format_number(upper, 2)}."
        ),
        prompt="Have the two means been shown to be close enough to merge, and why?",
        key=build_text_choices(correct, wrong),
        solution=(
            "To show that the means are close enough, the whole interval must lie between "
            f"−{margin:g} and {margin:g}. Its limit farthest from zero is {limit_text}, "
            f"{explanation}"
        ),
    )


@define_template()
def ask_post_hoc_merge(rng: np.random.Generator) -> Question:
    level_count, merged_count = int(rng.integers(6, 11)), int(rng.integers(2, 4))
    group_size = int(rng.integers(15, 61))
    is_most_alike = bool(rng.integers(2))
    means = rng.normal(0, rng.uniform(1, 3) if is_most_alike else 1, level_count)
    # The means are in units of their standard error, so a merge's F is their sample variance.
    statistics = np.var(list(combinations(means, merged_count)), axis=1, ddof=1)
    statistic = round(statistics.min() if is_most_alike else statistics.max(), 2)
    df, df_resid = merged_count - 1, level_count * (group_size - 1)
    pvalue = stats.f.sf(statistic, df, df_resid)
    require(
        0.3 < pvalue < 0.95 if is_most_alike else 0.002 < pvalue < 0.045,
        "the p-value does not support the analyst's expectation",
    )
    bias, opposite = ("large", "small") if is_most_alike else ("small", "large")
    claim = f"The p-value of {pvalue:.3f} is {{}}."
    biased_claim = claim.format("too {}, because the same data suggested the hypothesis")
    consequence = (
        "It has little power, so this result is poor evidence that those mean scores are equal."
        if is_most_alike
        else "Its Type I error rate is above 5%, so this result overstates the evidence that "
        "those mean scores differ."
    )
    return Question(
        scenario=(
            f"A hypothetical study records the test scores of {group_size} pupils in each of "
            f"{level_count} schools. After looking at the means, an analyst picks the "
            f"{merged_count} schools that look most {'alike' if is_most_alike else 'different'}, "
            "and tests whether they can be merged. This is the only test that the analyst runs. "
            f"It gives F({df}, {df_resid}) = {statistic:.2f} and {format_pvalue(pvalue)}."
        ),
        prompt="How should this p-value be read?",
        key=build_text_choices(
            biased_claim.format(bias),
            {
                SELECTION_BIAS_REVERSED: biased_claim.format(opposite),
                SELECTION_IGNORED: claim.format(
                    "valid as it stands, because the analyst ran only one test"
                ),
                SELECTION_CURED_BY_ROBUST_ERRORS: claim.format(
                    "valid, provided that robust standard errors give a similar one"
                ),
            },
        ),
        solution=(
            f"There are {comb(level_count, merged_count)} ways to choose {merged_count} schools "
            f"from {level_count}. By eye, the analyst found the one with the "
            f"{'largest' if is_most_alike else 'smallest'} p-value. "
            "The F distribution describes a hypothesis fixed in advance, so the p-value of "
            f"{pvalue:.3f} is too {bias}. The test is post hoc. {consequence}"
        ),
    )


@define_template(needs_computer=True)
def ask_merge_on_log_scale(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, SIX_LEVEL_STUDIES)
    study = sample.study
    levels = sorted(sample.draw_levels(rng, 3))
    log_formula = f"np.log({study.outcome}) ~ {study.factor}"
    raw_test, log_test = (
        cl.equal_levels(cl.ols(formula, sample.data), study.factor, levels)
        for formula in [study.formula, log_formula]
    )
    require(log_test.statistic > 0.2, "the F statistic is near zero")
    require(not 0.04 < log_test.pvalue < 0.06, "the p-value is near 0.05")
    key = build_numeric_key(log_test.statistic, 3, mistakes=[raw_test.statistic])
    evidence = "evidence" if log_test.pvalue < 0.05 else "little evidence"
    level_list = ", ".join(f'"{level}"' for level in levels)
    return Question(
        scenario=sample.computer_scenario,
        prompt=(
            f"Regress the natural log of `{study.outcome}` on `{study.factor}`, using all six "
            f"levels. What is the partial F statistic for merging {describe_merges([levels])}?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                "import numpy as np",
                "",
                f'fit = cl.ols("{log_formula}", data)',
                f"levels = [{level_list}]",
                f'print(cl.equal_levels(fit, "{study.factor}", levels).statistic)',
            ),
            f"Three means become one, so q = 2, and F(2, {log_test.df_resid:.0f}) = {key.text} "
            f"({format_pvalue(log_test.pvalue)}). Without the log, the same merge tests another "
            f"hypothesis and gives F = {raw_test.statistic:.3f} ({format_pvalue(raw_test.pvalue)})"
            f". There is {evidence} that the three groups differ in mean log `{study.outcome}`.",
        ),
        given={"outcome": study.outcome, "factor": study.factor, "levels": levels},
    )
