"""Generalized linear models."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special, stats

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
from tools.exams.scenarios.crossed_choices import build_crossed_choices
from tools.exams.scenarios.random_values import draw_item
from tools.exams.subsets import Subset, draw_subset
from tools.exams.templates import define_template

FAMILY_FROM_APPEARANCE = Misconception(
    "A family chosen without regard to the outcome's range",
    "The binomial is for successes out of a known number of trials, the Poisson for counts with "
    "no maximum, and the gamma for positive, skewed amounts.",
)
CONSTANT_VARIANCE = Misconception(
    "A constant variance assumed for every family",
    "Only the normal family has a constant variance. A link transforms the mean, and leaves the "
    "family's variance function as it is.",
)
UNGROUPED_DEVIANCE_AS_TEST = Misconception(
    "The deviance of ungrouped binary data used to test fit",
    "With one trial in each row, the deviance does not follow a chi-square distribution, however "
    "many rows there are.",
)
REVERSED_GOODNESS_OF_FIT = Misconception(
    "A significant goodness-of-fit test read as a good fit",
    "The null hypothesis is that the model is right, so a large deviance is evidence against it.",
)
LINKS_AS_NESTED = Misconception(
    "Two links compared by a likelihood-ratio test",
    "Neither link is a special case of the other, so the difference in deviance has no chi-square "
    "distribution.",
)
COEFFICIENTS_COMPARED_ACROSS_LINKS = Misconception(
    "Coefficients compared across links",
    "Each link has its own units. Compare links by their predictions or marginal effects.",
)
ANY_COEFFICIENT_AS_LOG_ODDS_RATIO = Misconception(
    "Any binomial coefficient read as a log odds ratio",
    "Only the logit link gives coefficients whose exponentials are odds ratios.",
)

LINK_NAMES = {"logit": "logit", "probit": "probit", "cloglog": "complementary log-log"}
MENARCHE_DESCRIPTION = (
    "Each row of the `menarche` data is an age group of girls in Warsaw: `age` is its mean age in "
    "years, and `reached` of its `girls` had reached menarche."
)
# Each family's outcomes, the family that students confuse it with, and the reason for choosing it.
FAMILY_CASES = {
    "binomial": (
        (
            "the number of seeds that sprout, out of {} in each tray",
            "the number of eggs that hatch, out of {} in each incubator",
        ),
        "Poisson",
        "The outcome counts successes out of a known number of trials",
    ),
    "Poisson": (
        (
            "the number of weeds that appear in each plot of {} square metres",
            "the number of calls that each office receives in {} minutes",
        ),
        "gamma",
        "The outcome is a count with no maximum, and it can be zero",
    ),
    "gamma": (
        (
            "the cost of each repair, in hundreds of dollars, which is positive and skewed",
            "the time to complete each task, in minutes, which is positive and skewed",
        ),
        "Poisson",
        "The outcome is a positive, skewed amount, and not a count",
    ),
}


@cache
def fit_menarche(subset: Subset, link: str, term: str = "age") -> cl.Fit:
    return cl.glm(f"reached ~ {term}", subset.data, family="binomial", link=link, trials="girls")


@define_template()
def ask_family_and_variance(rng: np.random.Generator) -> Question:
    family = draw_item(rng, list(FAMILY_CASES))
    outcomes, wrong_family, reason = FAMILY_CASES[family]
    size = draw_item(rng, (20, 25, 30))
    low, high = int(rng.integers(2, 7)), int(rng.integers(9, 17))
    variance_functions = {
        "binomial": (f"μ(1 − μ/{size})", low * (1 - low / size), high * (1 - high / size)),
        "Poisson": ("μ", low, high),
        "gamma": ("μ²", low**2, high**2),
    }
    ratios = {name: second / first for name, (_, first, second) in variance_functions.items()}
    require(abs(ratios[family] - 1) > 0.2, "the two variances are close")
    expression, low_variance, high_variance = variance_functions[family]

    def format_choice(name: str, is_constant: bool) -> str:
        return (
            f"The {name} family, under which the variance in B is "
            f"{1 if is_constant else ratios[name]:.2f} times the variance in A."
        )

    return Question(
        scenario=(
            f"In a hypothetical experiment, the outcome is {draw_item(rng, outcomes).format(size)}"
            f". Its mean is {low} under condition A and {high} under condition B."
        ),
        prompt="Which family is the usual first choice for a GLM, and what does it assume?",
        key=build_crossed_choices(
            format_choice,
            (family, wrong_family, FAMILY_FROM_APPEARANCE),
            (False, True, CONSTANT_VARIANCE),
        ),
        solution=(
            f"{reason}, so the family is the {family}. At a mean of μ, the variance is "
            f"proportional to {expression}, which is {low_variance:.2f} in A and "
            f"{high_variance:.2f} in B. So the outcome's variance in B is {ratios[family]:.2f} "
            "times that in A, whichever link and linear predictor produced the two means."
        ),
    )


@define_template()
def ask_latent_percentile(rng: np.random.Generator) -> Question:
    link = draw_item(rng, list(LINK_NAMES))
    coefficients = fit_menarche(draw_subset(rng, "menarche"), link).params.round(4)
    intercept, slope = coefficients
    percent = draw_item(rng, (10, 15, 20, 25, 75, 80, 85, 90))
    proportion = percent / 100
    transforms = {
        "logit": (f"log({proportion:.2f} / {1 - proportion:.2f})", special.logit(proportion)),
        "probit": (f"Φ⁻¹({proportion:.2f})", round(special.ndtri(proportion), 3)),
        "cloglog": (f"log(−log({1 - proportion:.2f}))", np.log(-np.log1p(-proportion))),
    }
    ages = {name: (value - intercept) / slope for name, (_, value) in transforms.items()}
    key = build_numeric_key(ages.pop(link), 2, tolerance=0.02, mistakes=list(ages.values()))
    expression, eta = transforms[link]
    return Question(
        scenario=join_paragraphs(
            f"{MENARCHE_DESCRIPTION} A binomial GLM with the {LINK_NAMES[link]} link was fitted to "
            "some of the groups, for the probability of having reached menarche.",
            format_table(pd.DataFrame({"Coefficient": coefficients}), 4),
            f"If you need it, the standard normal distribution has {percent}% of its area to the "
            f"left of {format_number(transforms['probit'][1], 3)}.",
        ),
        prompt=f"By what age, in years, have {percent}% of girls reached menarche in this model?",
        key=key,
        solution=(
            f"The link gives η = {expression} = {format_number(eta, 3)}. Set the linear predictor "
            f"equal to that and solve for age: ({format_number(eta, 3)} − "
            f"{format_operand(intercept, 4)}) / {slope:.4f} = {key.text}. By this model, "
            f"{percent}% of girls have reached menarche by {key.text} years."
        ),
        given={"link": link, "percent": percent},
    )


@define_template()
def ask_goodness_of_fit(rng: np.random.Generator) -> Question:
    group_count, group_size = int(rng.integers(6, 12)), 10 * int(rng.integers(8, 16))
    row_count = group_count * group_size
    dose = np.linspace(-1, 1, group_count)
    curvature = draw_item(rng, (0, 1.2))
    deaths = rng.binomial(group_size, special.expit(1.8 * dose + curvature * (dose**2 - 0.5)))
    data = pd.DataFrame({"dose": dose, "deaths": deaths, "insects": group_size})
    fit = cl.glm("deaths ~ dose", data, family="binomial", trials="insects")
    fitted = special.expit(fit.params["Intercept"] + fit.params["dose"] * dose)
    require(group_size * min(fitted.min(), 1 - fitted.max()) >= 5, "an expected count is below 5")
    log_likelihood = deaths @ np.log(fitted) + (group_size - deaths) @ np.log1p(-fitted)
    table = pd.DataFrame(
        {"Deviance": [fit.deviance, -2 * log_likelihood], "df": [group_count - 2, row_count - 2]},
        index=["One row for each dose", "One row for each insect"],
    )
    table["5% critical value"] = stats.chi2.isf(0.05, table["df"])
    table = table.round(1)
    deviances, critical_values = table["Deviance"].to_numpy(), table.iloc[:, 2].to_numpy()
    require((abs(deviances - critical_values) > 2).all(), "a deviance is near its critical value")

    def format_choice(index: int, large_rejects: bool) -> str:
        is_above = bool(deviances[index] > critical_values[index])
        return (
            f"The deviance of {deviances[index]:.1f} is {'above' if is_above else 'below'} "
            f"{critical_values[index]:.1f}, so the test "
            f"{'finds' if is_above == large_rejects else 'finds no'} evidence of lack of fit."
        )

    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical experiment, {group_size} insects received each of {group_count} "
            "doses of a pesticide. A logistic regression of death on dose was fitted to the same "
            "results in two layouts. The critical values are from the chi-square distribution.",
            format_table(table, 1),
        ),
        prompt="Which is a valid goodness-of-fit test at the 5% level, correctly interpreted?",
        key=build_crossed_choices(
            format_choice,
            (0, 1, UNGROUPED_DEVIANCE_AS_TEST),
            (True, False, REVERSED_GOODNESS_OF_FIT),
        ),
        solution=(
            "The chi-square approximation needs large counts in each row, so only the grouped "
            f"layout gives a test, on {group_count} − 2 = {group_count - 2} degrees of freedom. "
            f"{format_choice(0, True)} The observed death rates are "
            f"{'further' if deviances[0] > critical_values[0] else 'no further'} from the fitted "
            "curve than binomial variation explains."
        ),
    )


@define_template()
def ask_link_comparison(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "menarche")
    other_link = draw_item(rng, ("probit", "cloglog"))
    fits = {LINK_NAMES[link]: fit_menarche(subset, link) for link in ("logit", other_link)}
    slopes = pd.Series({name: fit.params["age"] for name, fit in fits.items()}).round(3)
    deviances = pd.Series({name: fit.deviance for name, fit in fits.items()}).round(2)
    other_name, difference = LINK_NAMES[other_link], deviances.max() - deviances.min()
    require(difference > 2, "the two AICs differ by less than 2")
    table = pd.DataFrame({"Coefficient of age": slopes, "Deviance": deviances})
    return Question(
        scenario=join_paragraphs(
            f"{MENARCHE_DESCRIPTION} The binomial GLM `reached ~ age` was fitted to the same "
            f"{len(subset.data)} groups with two links.",
            format_table(table.rename_axis("Link"), {"Coefficient of age": 3, "Deviance": 2}),
        ),
        prompt="Which statement is correct?",
        key=build_text_choices(
            f"The {deviances.idxmin()} model is favoured by a difference of {difference:.2f} in "
            "AIC.",
            {
                LINKS_AS_NESTED: (
                    f"The {deviances.idxmin()} model is favoured by a χ² test of {difference:.2f} "
                    "on 1 df."
                ),
                COEFFICIENTS_COMPARED_ACROSS_LINKS: (
                    "The logit model's probabilities rise "
                    f"{slopes['logit'] / slopes[other_name]:.2f} times as fast with age."
                ),
                ANY_COEFFICIENT_AS_LOG_ODDS_RATIO: (
                    f"The {other_name} model multiplies the odds by "
                    f"{np.exp(slopes[other_name]):.2f} for each year."
                ),
            },
        ),
        solution=(
            "Both models have two coefficients and the same rows, so their AICs differ by as much "
            f"as their deviances: {deviances.max():.2f} − {deviances.min():.2f} = "
            f"{difference:.2f}. They are not nested, so this is no chi-square test. Their "
            "coefficients are in different units, and only the logit's is a log odds ratio. The "
            f"{deviances.idxmin()} curve is the better description of the proportions who had "
            "reached menarche."
        ),
    )


@define_template(needs_computer=True)
def ask_grouped_deviance(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "menarche")
    link = draw_item(rng, list(LINK_NAMES))
    term, predictor = draw_item(rng, (("age", "age"), ("np.log(age)", "the logarithm of age")))
    fit = fit_menarche(subset, link, term)
    key = build_numeric_key(fit.deviance, 2, tolerance=0.05, mistakes=[fit.pearson_chi2])
    pvalue = stats.chi2.sf(fit.deviance, fit.df_resid)
    require(not 0.03 < pvalue < 0.08, "the p-value is near 0.05")
    return Question(
        scenario=join_paragraphs(
            f"{MENARCHE_DESCRIPTION} This code selects some of the groups.", subset.code
        ),
        prompt=(
            "Model the probability of having reached menarche with a binomial GLM that has the "
            f"{LINK_NAMES[link]} link and is linear in {predictor}. What is the deviance that "
            "tests its goodness of fit?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                "import numpy as np",
                "",
                f'formula = "reached ~ {term}"',
                f'fit = cl.glm(formula, data, family="binomial", link="{link}", trials="girls")',
                "print(fit.deviance, fit.df_resid)",
            ),
            f"Keep the rows grouped. The deviance is {key.text} on {len(subset.data)} − 2 = "
            f"{fit.df_resid:.0f} degrees of freedom, so "
            f"{'p < 0.001' if pvalue < 0.001 else f'p = {pvalue:.3f}'}. The observed proportions "
            f"are {'further' if pvalue < 0.05 else 'no further'} from this curve than binomial "
            "variation explains.",
        ),
        given={"link": link, "term": term},
    )
