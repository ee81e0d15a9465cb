"""Model fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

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
from tools.exams.subsets import draw_subset, load_dataset
from tools.exams.templates import define_template

INTERVAL_FOR_INDIVIDUALS = Misconception(
    "A confidence interval read as the range of individual differences",
    "The interval is for a difference in means. Single rows scatter far more widely.",
)
UNSCALED_INTERVAL = Misconception(
    "The interval for one unit used for several units",
    "The slope is per unit of the predictor. Multiply both limits by the number of units.",
)
ONE_STANDARD_ERROR_INTERVAL = Misconception(
    "One standard error used as the margin of a 95% interval",
    "A 95% interval reaches about two standard errors to either side of the estimate.",
)
R_SQUARED_AS_SHAPE = Misconception(
    "R² read as a check of the relationship's shape",
    "R² only compares one line with the mean. It can be high for a curve, and near zero for a "
    "strong relationship that is not straight.",
)
REVERSED_RESIDUAL = Misconception(
    "A residual read as fitted minus observed",
    "A residual is observed minus fitted, so the line is too low where residuals are positive.",
)
ZERO_MEAN_RESIDUAL_AS_FIT = Misconception(
    "Residuals that average zero taken as evidence of a good fit",
    "Least-squares residuals average zero in every fit with an intercept. Look at their pattern.",
)
RESIDUAL_AS_INFLUENCE = Misconception(
    "The largest residual taken as the most influential",
    "A row near the mean of the predictor has little leverage, so it hardly tilts the line.",
)
LEVERAGE_AS_INFLUENCE = Misconception(
    "Leverage taken as influence",
    "A row with high leverage changes the slope only if it also departs from the pattern.",
)
EQUAL_INFLUENCE = Misconception(
    "Every row taken to have the same influence",
    "A row's influence on the slope grows with its leverage and with its residual.",
)


@dataclass(frozen=True)
class LineStudy:
    dataset: str
    outcome: str
    predictor: str
    description: str
    row_noun: str  # plural
    outcome_unit: str
    predictor_unit: str  # plural

    @property
    def formula(self) -> str:
        return f"{self.outcome} ~ {self.predictor}"


LINE_STUDIES = (
    LineStudy(
        "airquality",
        "ozone",
        "temp",
        "daily `ozone` in parts per billion (ppb) and temperature (`temp`) in °F in New York",
        "days",
        "ppb",
        "degrees",
    ),
    LineStudy(
        "penguins",
        "body_mass_g",
        "flipper_length_mm",
        "penguins' body mass in grams (`body_mass_g`) and flipper length in millimetres "
        "(`flipper_length_mm`)",
        "penguins",
        "grams",
        "millimetres",
    ),
    LineStudy(
        "wages",
        "wage",
        "education",
        "the `wage` in dollars an hour and the years of `education` of US workers in 1985",
        "workers",
        "dollars an hour",
        "years",
    ),
    LineStudy(
        "prestige",
        "prestige",
        "education",
        "the `prestige` in points and the mean years of `education` of Canadian occupations",
        "occupations",
        "points",
        "years",
    ),
)


@define_template()
def ask_slope_interval(rng: np.random.Generator) -> Question:
    study = rng.choice(LINE_STUDIES)
    fit = cl.ols(study.formula, draw_subset(rng, study.dataset).data)
    table = fit.to_frame()[["estimate", "std_error", "lower", "upper"]].round(2)
    slope, standard_error, lower, upper = table.loc[study.predictor]
    distance = int(rng.integers(3, 9))

    def format_limits(first: float, second: float) -> str:
        return f"{first:.2f} to {second:.2f} {study.outcome_unit}"

    limits = format_limits(distance * lower, distance * upper)
    mean_claim = f"With 95% confidence, mean `{study.outcome}` is {{}} higher in the second group."
    return Question(
        scenario=join_paragraphs(
            f"The `{study.dataset}` data record {study.description}. The line `{study.formula}` "
            "was fitted to part of them. The limits are those of 95% confidence intervals.",
            format_table(table),
        ),
        prompt=(
            f"Two groups of {study.row_noun} differ in `{study.predictor}`, which is {distance} "
            f"{study.predictor_unit} higher in the second. If the model's assumptions hold, which "
            "statement is correct?"
        ),
        key=build_text_choices(
            mean_claim.format(limits),
            {
                INTERVAL_FOR_INDIVIDUALS: (
                    f"In 95% of pairs with one from each group, `{study.outcome}` is {limits} "
                    "higher in the second."
                ),
                UNSCALED_INTERVAL: mean_claim.format(format_limits(lower, upper)),
                ONE_STANDARD_ERROR_INTERVAL: mean_claim.format(
                    format_limits(
                        distance * (slope - standard_error), distance * (slope + standard_error)
                    )
                ),
            },
        ),
        solution=(
            f"The slope is the difference in mean `{study.outcome}` for one unit more of "
            f"`{study.predictor}`. For {distance} {study.predictor_unit}, multiply both limits: "
            f"{distance} × {lower:.2f} = {distance * lower:.2f} and {distance} × {upper:.2f} = "
            f"{distance * upper:.2f}. Single {study.row_noun} scatter far more widely, but with "
            f"95% confidence the second group's mean is {limits} higher."
        ),
        given={"distance": distance},
    )


@define_template()
def ask_residual_sd(rng: np.random.Generator) -> Question:
    study = LINE_STUDIES[0]
    row_count = int(rng.integers(14, 25))
    data = load_dataset(study.dataset).sample(row_count, random_state=rng)
    ozone = data["ozone"].dropna()
    complete_count = len(ozone)
    missing_count = row_count - complete_count
    require(missing_count >= 2 and complete_count >= 8, "too few missing or complete rows")
    r_squared = round(ozone.corr(data["temp"]) ** 2, 3)
    ss_total = round(((ozone - ozone.mean()) ** 2).sum())
    ss_resid = (1 - r_squared) * ss_total
    df_resid = complete_count - 2
    key = build_numeric_key(
        np.sqrt(ss_resid / df_resid),
        2,
        mistakes=[
            *np.sqrt(ss_resid / np.array([row_count - 2, complete_count, complete_count - 1])),
            np.sqrt(r_squared * ss_total / df_resid),
        ],
    )
    return Question(
        scenario=(
            f"The `airquality` data record {study.description}. In a random sample of {row_count} "
            f"days, {missing_count} have no ozone reading and all have a temperature. The line "
            f"`{study.formula}`, fitted to the complete cases, has a total sum of squares of "
            f"{ss_total} and an R² of {r_squared:.3f}."
        ),
        prompt="What is the residual SD, in ppb?",
        key=key,
        solution=(
            f"The fit uses {row_count} − {missing_count} = {complete_count} days and estimates two "
            f"coefficients, which leaves {df_resid} residual degrees of freedom. The residual sum "
            f"of squares is (1 − {r_squared:.3f}) × {ss_total} = {ss_resid:.1f}, so the residual "
            f"SD is √({ss_resid:.1f} / {df_resid}) = {key.text}. A day's ozone is typically about "
            f"{key.value:.0f} ppb from the line."
        ),
    )


@define_template()
def ask_residual_pattern(rng: np.random.Generator) -> Question:
    band_size = int(rng.integers(8, 21))
    x = np.linspace(-1, 1, 5 * band_size)
    slope = rng.choice([0, rng.uniform(25, 45)])
    curvature = rng.choice([-1, 1]) * rng.uniform(10, 18)
    y = slope * x + curvature * x**2 + rng.normal(0, 2, x.size)
    residuals = y - np.polyval(np.polyfit(x, y, 1), x)
    r_squared = 1 - residuals.var() / y.var()
    require(r_squared >= 0.001, "R² rounds to zero")
    table = pd.DataFrame(
        {"Mean residual": residuals.reshape(5, -1).mean(axis=1)},
        index=pd.Index(["Lowest", "Second", "Middle", "Fourth", "Highest"], name="Fifth of plots"),
    )
    middle_residual = table.loc["Middle", "Mean residual"]
    direction, opposite = ("high", "low") if middle_residual < 0 else ("low", "high")
    curve_claim = (
        "The relationship is curved, and in the middle fifth the line is about "
        f"{abs(middle_residual):.1f} kg too {{}}."
    )
    shape_claim = (
        "The relationship is straight, because the line accounts for as much as"
        if slope
        else "Yield is unrelated to water, because the line accounts for only"
    )
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical field trial, the yield in kg of {x.size} plots was regressed on "
            f"the amount of water that each received. The line has an R² of {r_squared:.3f}. The "
            "plots were then sorted by water and split into fifths. Each mean residual below is "
            f"in kg, and has a standard error of about {2 / np.sqrt(band_size):.1f} kg.",
            format_table(table, 1),
        ),
        prompt="Which conclusion do these results support?",
        key=build_text_choices(
            curve_claim.format(direction),
            {
                REVERSED_RESIDUAL: curve_claim.format(opposite),
                R_SQUARED_AS_SHAPE: f"{shape_claim} {r_squared:.1%} of the variation.",
                ZERO_MEAN_RESIDUAL_AS_FIT: (
                    f"A line describes the relationship well, because the {x.size} residuals "
                    "average zero."
                ),
            },
        ),
        solution=(
            "If a line were adequate, every fifth would have a mean residual near zero. Here the "
            "two ends have one sign and the middle has the other, by several standard errors, so "
            f"the relationship is curved. The R² of {r_squared:.3f} cannot show that. A residual "
            "is observed minus fitted, so the middle fifth's mean of "
            f"{format_number(middle_residual, 1)} says that the line is about "
            f"{abs(middle_residual):.1f} kg too {direction} there."
        ),
    )


@define_template()
def ask_influential_row(rng: np.random.Generator) -> Question:
    row_count = int(rng.integers(30, 61))
    # The first three rows have a large residual, high leverage, and both.
    x = rng.normal(100, 10, row_count)
    side = rng.choice([-1, 1])
    x[:3] = 100 + side * rng.uniform([-3, -55, 32], [3, -45, 42])
    x = x.round()
    errors = rng.normal(0, 8, row_count)
    errors[:3] = rng.choice([-1, 1], 3) * rng.uniform([55, 0, 38], [70, 2, 48])
    y = 100 + 2 * x + errors
    residuals = (y - np.polyval(np.polyfit(x, y, 1), x)).round(1)
    deviations = x - round(x.mean(), 1)
    products = (deviations * residuals)[:3]
    require(abs(products[2]) > 4 * abs(products[:2]).max(), "no row is clearly most influential")
    require(abs(residuals).argmax() == 0, "the first row does not have the largest residual")
    require(abs(deviations).argmax() == 1, "the second row does not have the highest leverage")
    order = np.argsort(x[:3])
    table = pd.DataFrame(
        {"Residual": residuals[order]}, index=pd.Index(x[order].astype(int), name="Floor area")
    )
    claims = [
        f"Removing the house of {area:.0f} square metres would change the slope the most."
        for area in x[:3]
    ]
    steps = ", ".join(
        f"{format_operand(deviations[index], 1)} × {format_operand(residuals[index], 1)} = "
        f"{format_number(products[index])} for {x[index]:.0f} square metres"
        for index in order
    )
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical survey of {row_count} houses, price in thousands of dollars was "
            f"regressed on floor area in square metres. Floor area has a mean of {x.mean():.1f} "
            f"and an SD of {x.std(ddof=1):.1f}. Three houses stand apart in the plot.",
            format_table(table, 1),
        ),
        prompt="The line is refitted without each of these houses in turn. What would you find?",
        key=build_text_choices(
            claims[2],
            {
                RESIDUAL_AS_INFLUENCE: claims[0],
                LEVERAGE_AS_INFLUENCE: claims[1],
                EQUAL_INFLUENCE: "Removing any of the three would change the slope about equally.",
            },
        ),
        solution=(
            "Influence takes both leverage and a departure from the pattern. As a rough guide, "
            f"multiply each distance from the mean area by the residual: {steps}. The house of "
            f"{x[0]:.0f} square metres has little leverage, and the house of {x[1]:.0f} lies "
            f"close to the line. The house of {x[2]:.0f} square metres is far from both the mean "
            "area and the line, so the estimated price per square metre depends on it most."
        ),
    )


@define_template(needs_computer=True)
def ask_winsorized_slope(rng: np.random.Generator) -> Question:
    study = rng.choice(LINE_STUDIES)
    subset = draw_subset(rng, study.dataset)
    percentile = int(rng.choice([90, 95, 98]))
    data = subset.data.dropna(subset=[study.outcome, study.predictor])
    x, y = data[study.predictor], data[study.outcome]
    cap = y.quantile(percentile / 100)
    original_slope = np.polyfit(x, y, 1)[0]
    key = build_numeric_key(
        np.polyfit(x, y.clip(upper=cap), 1)[0],
        3,
        tolerance=max(0.002, 0.001 * original_slope),
        mistakes=[original_slope, np.polyfit(x[y <= cap], y[y <= cap], 1)[0]],
    )
    return Question(
        scenario=join_paragraphs(
            f"The `{study.dataset}` data record {study.description}. This code selects part of "
            "them.",
            subset.code,
        ),
        prompt=(
            f"Winsorize `{study.outcome}` at its {percentile}th percentile in this subset, capping "
            f"the top only and using pandas' default `quantile`. Then fit `{study.formula}`. What "
            "is the slope?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                f'cap = data["{study.outcome}"].quantile({percentile / 100})',
                f'data["{study.outcome}"] = data["{study.outcome}"].clip(upper=cap)',
                f'print(cl.ols("{study.formula}", data).params["{study.predictor}"])',
            ),
            f"The cap is {cap:.2f} {study.outcome_unit}. It replaces {(y > cap).sum()} of the "
            f"{len(y)} values, and their rows stay in the fit. The slope moves from "
            f"{original_slope:.3f} to {key.text}: the mean of the capped outcome is {key.text} "
            f"{study.outcome_unit} higher for each extra "
            f"{study.predictor_unit.removesuffix('s')} of `{study.predictor}`.",
        ),
        given={"outcome": study.outcome, "predictor": study.predictor, "percentile": percentile},
    )
