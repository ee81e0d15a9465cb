"""Clusters, repeated measures and weights."""

import math

import numpy as np
import pandas as pd
from scipy import special, stats

import catlib as cl
from tools.exams.formatting import format_code, format_table, join_paragraphs
from tools.exams.question import (
    Misconception,
    Question,
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.ratio_misconceptions import ODDS_RATIO_AS_RISK_RATIO
from tools.exams.subsets import draw_subset, load_dataset
from tools.exams.templates import define_template

SWAPPED_ESTIMANDS = Misconception(
    "Subject-specific and population-averaged odds ratios swapped",
    "A mixed model holds the random intercept fixed. GEE compares whole populations, and its "
    "odds ratio is closer to 1.",
)
NONCOLLAPSIBILITY_AS_CONFOUNDING = Misconception(
    "Non-collapsibility taken for confounding",
    "The treatment was randomized. Averaging over people flattens the logistic curve, so the "
    "two odds ratios differ without any confounding.",
)
DUMMIES_AS_INDEPENDENCE = Misconception(
    "A dummy for each subject taken to make rows independent",
    "The dummies remove each subject's level. Subjects also differ in slope, so their "
    "residuals are still correlated.",
)
RANDOM_INTERCEPT_AS_SUFFICIENT = Misconception(
    "A random intercept taken to allow for varying slopes",
    "A random intercept lets the lines differ only in height. The standard error of the mean "
    "slope needs a random slope.",
)
SD_AS_STANDARD_ERROR = Misconception(
    "The SD of the slopes taken for the standard error of their mean",
    "The SD describes differences between people. The uncertainty of their mean is the SD "
    "divided by the square root of the number of people.",
)
ROWS_AS_SAMPLE_SIZE = Misconception(
    "Rows counted in place of subjects",
    "There is one slope for each subject, so the sample size is the number of subjects.",
)
WEIGHT_MISCONCEPTIONS = {
    "frequency": Misconception(
        "Another kind of weight used as a frequency",
        "A frequency weight of 10 claims that 10 identical values were observed.",
    ),
    "precision": Misconception(
        "Another kind of weight used as a precision",
        "A precision weight of 10 claims that the row has a tenth of the variance of a row with "
        "weight 1, as a mean of 10 values has.",
    ),
    "sampling": Misconception(
        "Another kind of weight used as a sampling weight",
        "A sampling weight of 10 claims that one person was observed, who represents 10 because "
        "of the chance of selection.",
    ),
}
IGNORED_WEIGHTS = Misconception(
    "The weights ignored",
    "The rows do not count equally. Leaving out the weights changes the estimate as well as its "
    "standard error.",
)

WEIGHT_DESIGNS = {
    "frequency": (
        "Each row holds one commuting time, and `w` people in a simple random sample each "
        "reported exactly that time."
    ),
    "precision": (
        "Each row holds the mean commuting time of `w` people, all drawn independently from one "
        "population. Their individual times were not kept."
    ),
    "sampling": (
        "Each row holds the commuting time of one person, whose chance of being selected was 1 "
        "in `w`."
    ),
}


@define_template()
def ask_standard_error_from_design_effect(rng: np.random.Generator) -> Question:
    school_count, pupil_count = 2 * int(rng.integers(25, 46)), int(rng.integers(12, 41))
    correlation, std_error = int(rng.integers(4, 21)) / 100, int(rng.integers(40, 96)) / 100
    design_effect = 1 + (pupil_count - 1) * correlation
    key = build_numeric_key(
        std_error * math.sqrt(design_effect),
        2,
        mistakes=[
            std_error,
            std_error * design_effect,
            std_error * math.sqrt(1 + (school_count - 1) * correlation),
        ],
    )
    row_count = school_count * pupil_count
    return Question(
        scenario=(
            f"A hypothetical trial assigned {school_count} whole schools at random to two "
            f"teaching methods, and tested {pupil_count} pupils in each school. A regression that "
            "treats the pupils as independent gives the difference between the methods a "
            f"standard error of {std_error:.2f} marks. The intraclass correlation is "
            f"{correlation:.2f}."
        ),
        prompt="Using the design effect, what should the standard error be, in marks?",
        key=key,
        solution=(
            f"The method is a between-cluster predictor, and the design effect is 1 + "
            f"({pupil_count} − 1) × {correlation:.2f} = {design_effect:.2f}. It multiplies the "
            f"variance, so the standard error is {std_error:.2f} × √{design_effect:.2f} = "
            f"{key.text} marks. The {row_count} pupils are worth about "
            f"{row_count / design_effect:.0f} independent ones."
        ),
    )


@define_template()
def ask_population_averaged_odds_ratio(rng: np.random.Generator) -> Question:
    conditional, intercept_sd = round(rng.uniform(0.7, 1.6), 2), round(rng.uniform(1.5, 2.8), 1)
    intercepts = stats.norm.ppf((np.arange(200) + 0.5) / 200, -1, intercept_sd)
    placebo, treated = (special.expit(intercepts + shift).mean() for shift in (0, conditional))
    marginal = round(special.logit(treated) - special.logit(placebo), 2)
    mixed_ratio, gee_ratio = f"{math.exp(conditional):.2f}", f"{math.exp(marginal):.2f}"
    population = "across the whole population of patients"
    subject = "among patients with the same random intercept"
    is_marginal = bool(rng.integers(2))
    target, other = (population, subject) if is_marginal else (subject, population)
    ratio, other_ratio = (gee_ratio, mixed_ratio) if is_marginal else (mixed_ratio, gee_ratio)
    pattern = "The drug multiplies the {} of relief by {} {}."
    table = pd.DataFrame(
        {"Coefficient of the drug": [marginal, conditional]},
        pd.Index(["GEE", "Mixed model"], name="Model"),
    )
    return Question(
        scenario=join_paragraphs(
            "A large hypothetical trial randomized patients to a drug or a placebo (the reference "
            "level), and recorded at four visits whether each had relief from pain. The log odds "
            "of relief were modelled by logistic GEE, and by a logistic mixed model whose random "
            f"intercepts for patients have an SD of {intercept_sd}.",
            format_table(table),
        ),
        prompt="Which statement interprets these fits correctly?",
        key=build_text_choices(
            pattern.format("odds", ratio, target),
            {
                SWAPPED_ESTIMANDS: pattern.format("odds", ratio, other),
                ODDS_RATIO_AS_RISK_RATIO: pattern.format("probability", other_ratio, other),
                NONCOLLAPSIBILITY_AS_CONFOUNDING: f"The odds ratios {ratio} and {other_ratio} "
                "differ because the patients' own tendencies confound the drug's effect.",
            },
        ),
        solution=(
            f"GEE gives the population-averaged odds ratio, exp({marginal:.2f}) = {gee_ratio}. "
            f"The mixed model gives the subject-specific one, exp({conditional:.2f}) = "
            f"{mixed_ratio}. They differ because averaging over patients flattens the curve, and "
            f"both are valid. {pattern.format('odds', ratio, target)}"
        ),
    )


@define_template()
def ask_standard_error_of_mean_slope(rng: np.random.Generator) -> Question:
    sleep = load_dataset("sleep_study").query("days >= 2")
    reactions = sleep.pivot(index="days", columns="subject", values="reaction")
    subject_count = int(rng.integers(12, 18))
    reactions = reactions[rng.choice(reactions.columns, subject_count, replace=False)]
    days = reactions.index.to_numpy() - reactions.index.to_numpy().mean()
    slopes = days @ reactions.to_numpy() / (days @ days)
    residuals = (reactions - reactions.mean()).to_numpy() - slopes.mean() * days[:, None]
    variance = (residuals**2).sum() / (reactions.size - subject_count - 1)
    fixed_error = round(math.sqrt(variance / (subject_count * days @ days)), 2)
    slope_sd = round(slopes.std(ddof=1), 2)
    std_error = slope_sd / math.sqrt(subject_count)
    require(std_error > 1.3 * fixed_error, "the slopes hardly vary")
    return Question(
        scenario=(
            f"A random sample of {subject_count} subjects from a study of sleep restriction had "
            "their reaction times measured on the same 8 days. With a dummy for each subject, "
            f"the slope is {slopes.mean():.2f} ms per night, with a standard error of "
            f"{fixed_error:.2f}. A mixed model with only a random intercept gives the same two "
            "numbers. When each subject gets a separate line, the slopes have that same mean, "
            f"and an SD of {slope_sd:.2f}."
        ),
        prompt="Which standard error should be reported for the mean slope of people in general?",
        key=build_text_choices(
            f"{std_error:.2f}, since each subject supplies one independent slope.",
            {
                DUMMIES_AS_INDEPENDENCE: f"{fixed_error:.2f}, since the dummies make the rows "
                "independent.",
                RANDOM_INTERCEPT_AS_SUFFICIENT: f"{fixed_error:.2f}, since the random intercept "
                "allows for the clusters.",
                SD_AS_STANDARD_ERROR: f"{slope_sd:.2f}, since that is how much the subjects' "
                "slopes vary.",
                ROWS_AS_SAMPLE_SIZE: f"{slope_sd / math.sqrt(reactions.size):.2f}, since each of "
                f"the {reactions.size} rows is an observation.",
            },
        ),
        solution=(
            "Dummies and random intercepts allow for different levels, but not for different "
            f"slopes, so {fixed_error:.2f} is too small. The subjects' own slopes are a sample of "
            f"{subject_count} independent numbers, whose mean has the standard error "
            f"{slope_sd:.2f} / √{subject_count} = {std_error:.2f} ms per night."
        ),
    )


@define_template()
def ask_kind_of_weight(rng: np.random.Generator) -> Question:
    kind = str(rng.choice(list(WEIGHT_DESIGNS)))
    row_count = int(rng.integers(40, 81))
    weights = rng.choice([2, 5, 10, 40], row_count)
    sds = 10 / np.sqrt(weights) if kind == "precision" else 10
    data = pd.DataFrame({"minutes": rng.normal(rng.uniform(35, 50), sds, row_count), "w": weights})
    arguments = {"frequency": "freq", "precision": "weights", "sampling": "sampling_weights"}
    fits = {name: cl.ols("minutes ~ 1", data, **{value: "w"}) for name, value in arguments.items()}
    fits["no"] = cl.ols("minutes ~ 1", data)
    texts = {
        name: f"Use {name} weights, which give a mean of {fit.params['Intercept']:.2f} minutes "
        f"with a standard error of {fit.bse['Intercept']:.3f}."
        for name, fit in fits.items()
    }
    misconceptions = WEIGHT_MISCONCEPTIONS | {"no": IGNORED_WEIGHTS}
    return Question(
        scenario=(
            f"A hypothetical file on commuting has {row_count} rows, and a column `w` that adds "
            f"up to {weights.sum()}. {WEIGHT_DESIGNS[kind]} An analyst estimates the "
            "population's mean commuting time in four ways."
        ),
        prompt="Which analysis matches the way that these data arose?",
        key=build_text_choices(
            texts[kind], {misconceptions[name]: texts[name] for name in texts if name != kind}
        ),
        solution=(
            "All three kinds of weight give the same mean, so the estimates cannot choose among "
            f"them. The design does. {WEIGHT_DESIGNS[kind]} That makes `w` a {kind} weight, which "
            f"catlib takes as `{arguments[kind]}`. The mean commuting time is "
            f"{fits[kind].params['Intercept']:.2f} minutes, with a standard error of "
            f"{fits[kind].bse['Intercept']:.3f}."
        ),
    )


@define_template(needs_computer=True)
def ask_clustered_standard_error(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "wheeze")
    term, role = [("smoke[yes]", "between"), ("age", "within")][rng.integers(2)]
    formula = "wheeze ~ smoke + age"
    std_error = cl.logit(formula, subset.data, cluster="child").bse[term]
    unclustered = cl.logit(formula, subset.data).bse[term]
    key = build_numeric_key(std_error, 4, mistakes=[unclustered])
    return Question(
        scenario=join_paragraphs(
            "The `wheeze` data have one row for each `child` at each `age` from 7 to 10 years. "
            "`wheeze` is 1 if the child wheezed that year, and `smoke` says whether the mother "
            "smoked, with no as the reference level. This code selects some of the rows.",
            subset.code,
        ),
        prompt=(
            f"Fit the logistic regression `{formula}`, with cluster-robust standard errors (CR1) "
            f"that suit the design. What is the standard error of the coefficient `{term}`?"
        ),
        key=key,
        solution=join_paragraphs(
            "The rows of one child are correlated, so the children are the clusters.",
            format_code(f'fit = cl.logit("{formula}", data, cluster="child")', "print(fit.bse)"),
            f"The standard error of the log odds ratio is {key.text}. Treating the rows as "
            f"independent gives {unclustered:.4f}, which is too "
            f"{'small' if unclustered < std_error else 'large'} for this {role}-cluster predictor.",
        ),
        given={"term": term},
    )
