"""Comparing all the groups."""

from math import comb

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
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.numeric_outcomes import WAGE, describe_predictors, format_difference
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

NO_CORRECTION = Misconception(
    "The error rate of one comparison read as that of the family",
    "Each comparison is another chance of a Type I error, so together they exceed 5%.",
)
FAMILY_TOO_LARGE = Misconception(
    "All pairs guarded when only those with a control matter",
    "Tukey's method is valid here, but it pays for pairs that are outside the planned family.",
)
BONFERRONI_AS_NARROWEST = Misconception(
    "Bonferroni's correction taken for the most precise",
    "It is valid here, but ignores that the comparisons share means, so its intervals are wider.",
)
CONTROL_NOT_PLANNED = Misconception(
    "Dunnett's method without a control named in advance",
    "Choosing a level by its mean takes a look at every pair, so the family is all the pairs.",
)
ONLY_REPORTED_PAIRS_COUNTED = Misconception(
    "Only the reported comparisons counted",
    "The family includes every comparison that the data could have led you to report.",
)
STANDARD_ERRORS_ADDED = Misconception(
    "Standard errors added, as in the overlap rule",
    "For independent means the variances add, which gives less than the sum of standard errors.",
)
OVERLAP_AS_EQUALITY = Misconception(
    "Overlapping intervals read as equal means",
    "Overlap shows neither equality nor a lack of significance. Test the difference itself.",
)
ONE_STANDARD_ERROR = Misconception(
    "One mean treated as known exactly",
    "Both means are estimates, so both standard errors enter that of the difference.",
)


@define_template()
def ask_adjusted_mean(rng: np.random.Generator) -> Question:
    data = draw_subset(rng, "salaries").data
    data["salary"] = data["salary"] / 1000
    coefficients = cl.ols("salary ~ discipline + rank", data).params.round(2)
    counts = pd.crosstab(data["rank"], data["discipline"])
    level = str(rng.choice(counts.columns))
    averaging = str(rng.choice(["equal", "proportional"]))
    predictions = pd.Series(
        {
            rank: coefficients["Intercept"]
            + coefficients.get(f"discipline[{level}]", 0)
            + coefficients.get(f"rank[{rank}]", 0)
            for rank in counts.index
        }
    )
    weights = {"equal": [1, 1, 1], "proportional": counts.sum(axis=1), "own": counts[level]}
    means = {name: np.average(predictions, weights=values) for name, values in weights.items()}
    key = build_numeric_key(means.pop(averaging), 1, tolerance=0.5, mistakes=list(means.values()))
    products = " + ".join(
        f"{weight} × {prediction:.2f}"
        for weight, prediction in zip(weights[averaging], predictions, strict=True)
    )
    listed_predictions = ", ".join(f"{value:.2f} ({rank})" for rank, value in predictions.items())
    return Question(
        scenario=join_paragraphs(
            "For part of the `salaries` data, professors' salaries in thousands of dollars were "
            "regressed on discipline and rank. The reference levels are theoretical and Assistant.",
            format_table(coefficients.to_frame("Coefficient")),
            "These are the numbers of professors.",
            format_table(counts),
        ),
        prompt=(
            f"What is the adjusted mean salary in {level} disciplines, in thousands of dollars, "
            f"with {averaging} weights for rank?"
        ),
        key=key,
        solution=join_paragraphs(
            f"Adding the coefficients gives the predictions for {level} disciplines: "
            f"{listed_predictions}. Equal weights count each rank once, and proportional weights "
            "count it by its size in the whole sample. Both disciplines get the same weights.",
            f"With {averaging} weights, the adjusted mean is ({products}) / "
            f"{sum(weights[averaging])} = {key.text} thousand dollars.",
        ),
        given={"level": level, "averaging": averaging},
    )


@define_template()
def ask_correction_for_family(rng: np.random.Generator) -> Question:
    settings = [("fertilizer", "yield"), ("feed", "weight"), ("coating", "lifetime")]
    treatment, outcome = settings[rng.integers(len(settings))]
    level_count = int(rng.integers(4, 10))
    pair_count, other_count = comb(level_count, 2), level_count - 1
    tukey = f"Tukey's method, for {pair_count} comparisons"
    dunnett = f"Dunnett's method, for {other_count} comparisons"
    bonferroni = f"Bonferroni's correction, for {other_count} comparisons"
    uncorrected = f"No correction, for {other_count} separate comparisons"
    if rng.random() < 0.5:
        plan = (
            f"Before the experiment, the researchers named the usual {treatment} as the baseline."
        )
        correct, wrong = dunnett, {FAMILY_TOO_LARGE: tukey, BONFERRONI_AS_NARROWEST: bonferroni}
        explanation = (
            f"The baseline is a control named in advance, so the family has {level_count} − 1 = "
            f"{other_count} comparisons. Tukey's and Bonferroni's intervals are valid but wider."
        )
    else:
        extreme = rng.choice(["lowest", "highest"])
        plan = (
            f"After the experiment, the researchers named the {treatment} with the {extreme} mean "
            "as the baseline."
        )
        correct = tukey
        wrong = {CONTROL_NOT_PLANNED: dunnett, ONLY_REPORTED_PAIRS_COUNTED: bonferroni}
        explanation = (
            f"Finding the {extreme} mean took a look at every group, so the family is all "
            f"{level_count} × {other_count} / 2 = {pair_count} pairs, although only {other_count} "
            "are reported."
        )
    return Question(
        scenario=(
            f"A hypothetical experiment compares the mean {outcome} under {level_count} "
            f"{treatment}s, with {rng.integers(10, 31)} independent observations of each and "
            f"similar SDs. {plan} They will report an interval for each other {treatment} minus "
            "the baseline."
        ),
        prompt=(
            "Which method gives the narrowest intervals that keep the family-wise error rate at 5% "
            "or less?"
        ),
        key=build_text_choices(correct, wrong | {NO_CORRECTION: uncorrected}),
        solution=f"{explanation} Uncorrected intervals would miss too often. Use {correct}.",
    )


@define_template()
def ask_overlapping_intervals(rng: np.random.Generator) -> Question:
    errors = rng.uniform(1, 2.5, 2).round(2)
    difference_error = np.hypot(*errors)
    is_significant = rng.random() < 0.6
    z_range = (2.15, 2.6) if is_significant else (1.4, 1.8)
    difference = round(rng.uniform(*z_range) * difference_error, 1)
    means = round(rng.uniform(50, 80), 1) + np.array([0, difference])
    table = pd.DataFrame(
        {
            "Mean": means,
            "SE": errors,
            "Lower": means - 1.96 * errors,
            "Upper": means + 1.96 * errors,
        },
        pd.Index(["Old", "New"], name="Method"),
    )
    require(difference < 1.96 * errors.sum() - 0.3, "the intervals barely overlap")
    require(abs(difference - 1.96 * errors[1]) > 0.1, "a wrong interval has a limit near zero")

    def format_interval(standard_error: float) -> str:
        lower, upper = difference + 1.96 * standard_error * np.array([-1, 1])
        return (
            f"the interval for New minus Old runs from {format_number(lower, 1)} to "
            f"{format_number(upper, 1)} points."
        )

    def format_conclusion(standard_error: float) -> str:
        verb = "differ" if difference > 1.96 * standard_error else "do not differ"
        return f"The means {verb} significantly, since {format_interval(standard_error)}"

    explanation = (
        "It excludes zero, so the new method's mean is significantly higher, although the two "
        "separate intervals overlap."
        if is_significant
        else "It includes zero, so the difference is not significant. That does not show that the "
        "means are equal, and the overlap of the separate intervals could not have decided it."
    )
    return Question(
        scenario=join_paragraphs(
            "A hypothetical trial gave two teaching methods to two large, independent groups of "
            "pupils, and planned only this comparison. The table gives the mean scores in points, "
            "with 95% confidence intervals that use the critical value 1.96.",
            format_table(table),
        ),
        prompt="Which conclusion is correct at the 5% level?",
        key=build_text_choices(
            format_conclusion(difference_error),
            {
                ONE_STANDARD_ERROR: format_conclusion(errors[1]),
                STANDARD_ERRORS_ADDED: format_conclusion(errors.sum()),
                OVERLAP_AS_EQUALITY: (
                    "The population means are equal, since the two methods' intervals overlap from "
                    f"{table.loc['New', 'Lower']:.2f} to {table.loc['Old', 'Upper']:.2f} points."
                ),
            },
        ),
        solution=(
            f"The difference is {means[1]:.2f} − {means[0]:.2f} = {difference:.2f}. The groups are "
            f"independent, so its standard error is √({errors[0]:.2f}² + {errors[1]:.2f}²) = "
            f"{difference_error:.3f}. Taking 1.96 standard errors either way, "
            f"{format_interval(difference_error)} {explanation}"
        ),
    )


@define_template()
def ask_cohens_d(rng: np.random.Generator) -> Question:
    data = draw_subset(rng, "wages").data
    fit = cl.ols("wage ~ occupation + education + sex", data)
    means = cl.adjusted_means(fit, "occupation")["estimate"].round(2)
    level, versus = map(str, rng.choice(means.index, 2, replace=False))
    total_df = len(data) - 1
    sums = pd.DataFrame(
        {
            "Sum of squares": [round(fit.ssr), round(total_df * data["wage"].var())],
            "df": [int(fit.df_resid), total_df],
        },
        pd.Index(["Residual", "Total"], name="Source"),
    )
    residual_sd, total_sd = np.sqrt(sums["Sum of squares"] / sums["df"])
    difference = means[level] - means[versus]
    effect_size = difference / residual_sd
    require(abs(effect_size) > 0.2, "Cohen's d is near 0")
    key = build_numeric_key(
        effect_size, 2, mistakes=[difference / total_sd, difference / residual_sd**2]
    )
    return Question(
        scenario=join_paragraphs(
            f"{WAGE.description} The model `wage ~ occupation + education + sex` gave these "
            "adjusted means and sums of squares.",
            format_table(means.to_frame("Adjusted mean")),
            format_table(sums),
        ),
        prompt=f"What is Cohen's d for {level} minus {versus}, by the residual SD, with its sign?",
        key=key,
        solution=(
            f"The difference is {means[level]:.2f} − {means[versus]:.2f} = "
            f"{format_number(difference, 2)} dollars an hour. The residual SD is "
            f"√({round(fit.ssr)} / {int(fit.df_resid)}) = {residual_sd:.3f}. So d = "
            f"{format_number(difference, 2)} / {residual_sd:.3f} = {key.text}. At equal education "
            f"and sex, the {level} mean is {format_difference(key.value, 'residual SDs')} than "
            f"the {versus} mean."
        ),
        given={"level": level, "versus": versus},
    )


@define_template(needs_computer=True)
def ask_robust_simultaneous_limit(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "wages")
    data = subset.data
    levels = data["occupation"].cat.categories
    versus, level = levels[np.sort(rng.choice(len(levels), 2, replace=False))]
    data["occupation"] = cl.relevel(data["occupation"], versus)
    formula, term = "wage ~ occupation + education", f"occupation[{level}]"
    fit = cl.ols(formula, data, cov_type="HC3")
    estimate, standard_error = fit.params[term], fit.bse[term]
    critical_value, uncorrected_value = stats.t.isf([0.025 / 15, 0.025], fit.df_resid)
    upper = estimate + critical_value * standard_error
    require(abs(upper) > 0.3, "the upper limit is near 0")
    key = build_numeric_key(
        upper,
        2,
        mistakes=[
            estimate + critical_value * cl.ols(formula, data).bse[term],
            estimate + uncorrected_value * standard_error,
        ],
    )
    return Question(
        scenario=join_paragraphs(
            f"{WAGE.description} {describe_predictors('education')} The spread of wages differs "
            "among the six occupations. This code selects the rows.",
            subset.code,
        ),
        prompt=(
            f"Fit `{formula}` with HC3 standard errors, and compare every pair of occupations with "
            "Bonferroni's correction. What is the upper limit of the simultaneous 95% interval "
            f"for {level} minus {versus}, in dollars an hour?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                f'fit = cl.ols("{formula}", data, cov_type="HC3")',
                'pairs = cl.pairwise(fit, "occupation", adjust="bonferroni")',
                'pairs = pairs.set_index(["level", "versus"])',
                f'print(pairs.loc[("{level}", "{versus}"), "upper"])',
            ),
            f"Six occupations make 15 pairs, so the critical value is {critical_value:.3f}, for a "
            "test at the level 0.05 / 15. The upper limit is the estimate plus that many HC3 "
            f"standard errors: {format_operand(estimate, 3)} + {critical_value:.3f} × "
            f"{standard_error:.3f} = {key.text}. At equal education, the interval rules out a "
            f"{level} minus {versus} difference above {key.text} dollars an hour.",
        ),
        given={"level": level, "versus": versus},
    )
