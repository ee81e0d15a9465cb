"""Analysis of variance as a regression."""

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
from tools.exams.scenarios.mean_misconceptions import NONSIGNIFICANT_AS_EQUAL
from tools.exams.scenarios.one_factor import (
    ABSENCES,
    CHICKS,
    READING,
    SIX_LEVEL_STUDIES,
    WAGES,
    draw_sample,
)
from tools.exams.scenarios.pvalues import format_pvalue
from tools.exams.templates import define_template

ALL_MEANS_DIFFER = Misconception(
    "A significant F test read as showing that all the means differ",
    "One unusual level is enough to make the null hypothesis false. The test does not say which "
    "means differ.",
)
RESIDUAL_PROPORTION_AS_R_SQUARED = Misconception(
    "The residual proportion of the variation read as R²",
    "R² is the model sum of squares divided by the total sum of squares.",
)
MEAN_SQUARES_AS_R_SQUARED = Misconception(
    "R² computed from mean squares",
    "Sums of squares add up to the total, and mean squares do not. Use the sums of squares.",
)
COEFFICIENTS_AS_UNCORRELATED = Misconception(
    "Two coefficients treated as uncorrelated",
    "Both coefficients contain the reference level's mean. Its error cancels in their difference, "
    "so adding their variances counts it twice.",
)
STANDARD_ERRORS_ADDED = Misconception(
    "The standard errors of two means added",
    "For independent means the variances add. Take the square root of their sum.",
)
SIZES_POOLED = Misconception(
    "A difference treated as one mean of both groups",
    "Dividing s by the square root of the combined size gives the standard error of one mean. A "
    "difference carries the errors of two.",
)
SAME_LABEL_AS_SAME_TEST = Misconception(
    "Rows with the same label read as the same test",
    "A row compares its level with the reference. With a new reference it tests a new hypothesis.",
)
REFERENCE_CHANGES_FIT = Misconception(
    "The reference level thought to change the fit",
    "Releveling is a reparameterization. The fitted values, R² and the F test stay the same.",
)


@define_template()
def ask_f_from_summaries(rng: np.random.Generator) -> Question:
    sizes, means, sds = (rng.integers(*bounds, 3) for bounds in [(6, 26), (18, 36), (4, 9)])
    row_count = sizes.sum()
    grand_mean = sizes @ means / row_count
    ss_model = sizes @ (means - grand_mean) ** 2
    ss_resid = (sizes - 1) @ sds**2
    df_resid = row_count - 3
    ms_model, ms_resid = ss_model / 2, ss_resid / df_resid
    statistic = ms_model / ms_resid
    require(statistic > 2, "the F statistic is too sensitive to rounding")
    key = build_numeric_key(
        statistic, 2, mistakes=[ss_model / ss_resid, ss_model / 3 / ms_resid, ss_model / ms_resid]
    )
    table = pd.DataFrame(
        {"n": sizes, "Mean": means, "SD": sds},
        index=pd.Index(["Rest", "Exercise", "Therapy"], name="Treatment"),
    )
    between = " + ".join(
        f"{size} × ({mean} − {grand_mean:.3f})²" for size, mean in zip(sizes, means, strict=True)
    )
    within = " + ".join(f"{size - 1} × {sd}²" for size, sd in zip(sizes, sds, strict=True))
    return Question(
        scenario=join_paragraphs(
            "A hypothetical trial reports the days that patients took to recover under three "
            "treatments.",
            format_table(table),
        ),
        prompt="What is the overall F statistic of the regression of days on treatment?",
        key=key,
        solution=join_paragraphs(
            f"The grand mean weights each mean by its size: {sizes @ means} / {row_count} = "
            f"{grand_mean:.3f} days.",
            f"The between-group sum of squares is {between} = {ss_model:.1f}, on 2 df. The "
            f"within-group sum of squares is {within} = {ss_resid}, on {df_resid} df.",
            f"So F = ({ss_model:.1f} / 2) / ({ss_resid} / {df_resid}) = {key.text}. Equal "
            "population means would give about 1, so the variation among the mean recovery times "
            f"is about {key.value:.0f} times what chance alone would produce.",
        ),
    )


@define_template()
def ask_anova_table_in_words(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, (*SIX_LEVEL_STUDIES, ABSENCES, READING))
    study = sample.study
    fit = sample.fit_model(cl.Treatment())
    require(fit.f_pvalue < 0.02, "the F test is not clearly significant")
    level_count = len(sample.levels)
    table = pd.DataFrame(
        {"SS": [fit.ess, fit.ssr], "df": [level_count - 1, int(fit.df_resid)]},
        index=pd.Index(["Model", "Residual"], name="Source"),
    ).round(1)
    table["MS"] = (table["SS"] / table["df"]).round(1)
    ss_model, ss_resid = table["SS"]
    r_squared = ss_model / (ss_model + ss_resid)
    require(abs(r_squared - 0.5) > 0.02, "R² is near its complement")
    claim = (
        f"There is evidence that {{}} of the {level_count} population means differ, and "
        f"`{study.factor}` accounts for {{:.1%}} of the variation."
    )
    return Question(
        scenario=join_paragraphs(
            f"{sample.introduction} This is the ANOVA table of `{study.formula}`. Its test gives "
            f"F = {fit.fvalue:.2f} and {format_pvalue(fit.f_pvalue)}.",
            format_table(table, 1),
        ),
        prompt="Which conclusion follows from these results?",
        key=build_text_choices(
            claim.format("at least two", r_squared),
            {
                ALL_MEANS_DIFFER: claim.format("all pairs", r_squared),
                RESIDUAL_PROPORTION_AS_R_SQUARED: claim.format("at least two", 1 - r_squared),
                MEAN_SQUARES_AS_R_SQUARED: claim.format(
                    "at least two", table.loc["Model", "MS"] / table["MS"].sum()
                ),
            },
        ),
        solution=(
            f"The null hypothesis is that all {level_count} population means are equal. Rejecting "
            "it says that at least two differ, without saying which. R² is "
            f"{ss_model:.1f} / ({ss_model:.1f} + {ss_resid:.1f}) = {r_squared:.3f}, so "
            f"`{study.factor}` accounts for {r_squared:.1%} of the variation in `{study.outcome}`."
        ),
    )


@define_template()
def ask_standard_error_of_difference(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng)
    study = sample.study
    reference, level, other = sample.draw_levels(rng, 3)
    fit = sample.fit_model(cl.Treatment(reference))
    residual_sd = round(np.sqrt(fit.scale), 2)
    table = pd.DataFrame({"Coefficient": fit.params, "SE": fit.bse}).round(2)
    coefficients, standard_errors = (
        table.loc[[study.format_term(level), study.format_term(other)]].to_numpy().T
    )
    sizes = sample.summary.loc[[level, other], "n"].to_numpy()
    standard_error = residual_sd * np.sqrt((1 / sizes).sum())
    size_list = ", ".join(f"{size} for {name}" for name, size in sample.summary["n"].items())
    return Question(
        scenario=join_paragraphs(
            f"{sample.describe_fit(reference)} The residual SD is {residual_sd:.2f}, and the group "
            f"sizes are {size_list}.",
            format_table(table),
        ),
        prompt=f"What is the standard error of the mean for {level} minus the mean for {other}?",
        key=build_number_choices(
            standard_error,
            {
                COEFFICIENTS_AS_UNCORRELATED: np.hypot(*standard_errors),
                STANDARD_ERRORS_ADDED: (residual_sd / np.sqrt(sizes)).sum(),
                SIZES_POOLED: residual_sd / np.sqrt(sizes.sum()),
            },
            decimals=2,
            pattern=f"{{}} {study.unit}",
        ),
        solution=(
            f"The mean for {reference} cancels in this difference. The other two means are "
            f"independent, so the standard error is {residual_sd:.2f} × √(1/{sizes[0]} + "
            f"1/{sizes[1]}) = {standard_error:.2f}. The estimated difference is "
            f"{study.format_amount(coefficients[0] - coefficients[1])}, and it would vary from "
            f"sample to sample by about {study.format_amount(standard_error)}."
        ),
        given={"level": level, "other": other},
    )


@define_template()
def ask_change_of_reference(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, SIX_LEVEL_STUDIES)
    study = sample.study
    level, *references = sample.draw_levels(rng, 3)
    # With `level` as the reference, one fit holds both comparisons, with their signs reversed.
    fit = sample.fit_model(cl.Treatment(level))
    terms = [study.format_term(reference) for reference in references]
    table = pd.DataFrame(
        {"Coefficient": -fit.params[terms], "SE": fit.bse[terms], "p-value": fit.pvalues[terms]}
    ).set_axis(pd.Index(references, name="Reference level"))
    pvalues = table["p-value"]
    require(pvalues.min() < 0.02 and pvalues.max() > 0.1, "the p-values do not straddle 0.05")
    distant, near = pvalues.idxmin(), pvalues.idxmax()
    small, large = format_pvalue(pvalues[distant]), format_pvalue(pvalues[near])
    table["p-value"] = [format_pvalue(pvalue).lstrip("p= ") for pvalue in pvalues]
    return Question(
        scenario=join_paragraphs(
            f"{sample.introduction} Two analysts fit `{study.formula}` to the same rows, with "
            f"different reference levels. Each reports the row `{study.format_term(level)}`.",
            format_table(table),
        ),
        prompt="Which statement is correct?",
        key=build_text_choices(
            f"There is evidence that the mean for {level} differs from that for {distant} "
            f"({small}), and little evidence that it differs from that for {near} ({large}).",
            {
                NONSIGNIFICANT_AS_EQUAL: (
                    f"There is evidence that the mean for {level} differs from that for {distant} "
                    f"({small}), and strong evidence that it equals that for {near} ({large})."
                ),
                SAME_LABEL_AS_SAME_TEST: (
                    f"The two rows test the same hypothesis about {level} and disagree ({small} "
                    f"and {large}), so the evidence for its effect may be too fragile to report."
                ),
                REFERENCE_CHANGES_FIT: (
                    f"The model with {distant} as the reference ({small}) accounts for more of "
                    f"the variation than the model with {near} as the reference ({large})."
                ),
            },
        ),
        solution=(
            "The two fits are one model, with the same R² and F test. Their rows share a label "
            f"and test different hypotheses. The estimate of {level} minus {distant} is "
            f"{study.format_amount(table.loc[distant, 'Coefficient'])} ({small}), which is "
            f"evidence of a difference. The estimate of {level} minus {near} is "
            f"{study.format_amount(table.loc[near, 'Coefficient'])} ({large}), which leaves open "
            "whether those two means differ."
        ),
    )


@define_template(needs_computer=True)
def ask_robust_comparison(rng: np.random.Generator) -> Question:
    sample = draw_sample(rng, (WAGES, CHICKS, ABSENCES))
    study = sample.study
    level, other = sample.draw_levels(rng, 2)
    weights = {level: 1, other: -1}
    usual, robust = (
        cl.lincom(
            cl.ols(study.formula, sample.data, cov_type=cov_type), weights, factor=study.factor
        )
        for cov_type in ["nonrobust", "HC3"]
    )
    require(abs(robust.statistic) > 0.3, "the t statistic is near zero")
    key = build_numeric_key(robust.statistic, 3, mistakes=[usual.statistic, -robust.statistic])
    sds = sample.summary["SD"]
    return Question(
        scenario=sample.computer_scenario,
        prompt=(
            f"Fit `{study.formula}` to all the levels, with robust (HC3) standard errors in case "
            f"the groups' SDs differ. What is the t statistic of the mean for {level} minus the "
            f"mean for {other}, with its sign?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                f'fit = cl.ols("{study.formula}", data, cov_type="HC3")',
                f'weights = {{"{level}": 1, "{other}": -1}}',
                f'print(cl.lincom(fit, weights, factor="{study.factor}").statistic)',
            ),
            f"The groups' SDs run from {sds.min():.2f} to {sds.max():.2f}. The robust standard "
            f"error is {robust.std_error:.4f}, where one pooled SD gives {usual.std_error:.4f}. So "
            f"t = {format_number(robust.estimate, 4)} / {robust.std_error:.4f} = {key.text}. The "
            f"estimated difference is {study.format_amount(robust.estimate)}, with a 95% "
            f"confidence interval from {format_number(robust.lower, 2)} to "
            f"{format_number(robust.upper, 2)}.",
        ),
        given={"outcome": study.outcome, "factor": study.factor, "level": level, "other": other},
    )
