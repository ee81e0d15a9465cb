"""Your own data."""

import math

import numpy as np
import pandas as pd

import catlib as cl
from tools.exams.formatting import format_code, format_number, format_table, join_paragraphs
from tools.exams.question import (
    Misconception,
    Question,
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

ERASED_LEVEL_AS_NONRESPONSE = Misconception(
    "An erased level taken for skipped answers",
    "By default, `read_csv` reads None, NA and several other labels as missing. Those people "
    "answered, and `keep_default_na=False` recovers them.",
)
ERASED_LEVEL_AS_REFERENCE = Misconception(
    "An erased level taken for the reference level",
    "Three levels would give two dummies. There is only one, and the footnote shows that the "
    "absent level's rows were dropped.",
)
DROPPED_ROWS_AS_POOLED = Misconception(
    "Missing values taken to join the reference level",
    "A fit uses only complete cases. A row with a missing predictor is dropped, and belongs to "
    "no level.",
)
IGNORED_DESIGN = Misconception(
    "The way the rows were collected ignored",
    "The outcome chooses the model, but the design decides whether it needs clusters or "
    "sampling weights.",
)
CLUSTERS_CONFUSED_WITH_WEIGHTS = Misconception(
    "Clusters confused with unequal chances of selection",
    "Clustered errors allow for rows that belong together. Sampling weights allow for unequal "
    "chances of being sampled. Neither does the other's work.",
)
CODES_AS_MEASUREMENTS = Misconception(
    "An outcome's codes taken for measurements",
    "Numeric codes for categories have no distances between them. The codebook, not the way a "
    "column is stored, says what kind of outcome it is.",
)
MISJUDGED_ORDER = Misconception(
    "The order of an outcome's levels misjudged",
    "Ordinal regression needs levels whose meanings have an order, and uses it. Multinomial "
    "regression is for levels that have none.",
)

# Each entry has the factor, its levels with the one that pandas erases first, and the outcome.
SURVEY_FACTORS = (
    ("parking", ("None", "Garage", "Street"), "rent"),
    ("insurance", ("None", "Basic", "Full"), "spending"),
    ("region", ("NA", "EU", "SA"), "spending"),
)
CODED_OUTCOMES = (
    ("their health (1 poor, 2 fair, 3 good, 4 excellent)", "ordinal"),
    ("their job satisfaction (1 low, 2 medium, 3 high)", "ordinal"),
    ("how often they cook (1 never, 2 sometimes, 3 often, 4 always)", "ordinal"),
    ("their transport to work (1 car, 2 bus, 3 train, 4 bicycle)", "multinomial"),
    ("their main source of news (1 radio, 2 television, 3 websites)", "multinomial"),
    ("their heating fuel (1 gas, 2 oil, 3 wood, 4 electricity)", "multinomial"),
)


@define_template()
def ask_erased_level(rng: np.random.Generator) -> Question:
    factor, (erased, reference, level), outcome = SURVEY_FACTORS[rng.integers(len(SURVEY_FACTORS))]
    erased_count, blank_count, used_count = rng.integers([70, 4, 180], [160, 16, 320]).tolist()
    dropped_count = erased_count + blank_count
    intercept, coefficient = rng.uniform([600, 30], [900, 140]).round(1)
    table = pd.DataFrame(
        {"Estimate": [intercept, coefficient]}, ["Intercept", f"{factor}[{level}]"]
    )
    prefix = f"The {level} mean is {coefficient} dollars above the"
    return Question(
        scenario=join_paragraphs(
            f"In a hypothetical survey of {used_count + dropped_count} households, `{outcome}` "
            f"is in dollars a month. The codebook gives `{factor}` three levels, {erased}, "
            f"{reference} and {level}, all of them common. A skipped answer is an empty cell. An "
            "analyst reads the file with `pd.read_csv(path)`, and fits "
            f"`{outcome} ~ {factor}`. These are all the coefficients, and the footnote.",
            format_table(table, 1),
            f"{used_count} observations; {dropped_count} rows dropped for missing values "
            f"({factor}: {dropped_count}).",
        ),
        prompt="Which statement describes this fit correctly?",
        key=build_text_choices(
            f"{prefix} {reference} mean, and the dropped rows include all who answered {erased}.",
            {
                ERASED_LEVEL_AS_NONRESPONSE: f"{prefix} {reference} mean, and the dropped rows "
                f"are {dropped_count} households that gave no answer.",
                ERASED_LEVEL_AS_REFERENCE: f"{prefix} {erased} mean, because the level listed "
                "first in the codebook is the reference.",
                DROPPED_ROWS_AS_POOLED: f"{prefix} mean of {erased} and {reference} together, "
                "since both are in the intercept.",
            },
        ),
        solution=(
            f"Three levels need two dummies, and the fit has one. By default pandas reads "
            f"{erased} as missing, so those households are among the {dropped_count} dropped "
            f"rows. {reference} is the reference level of the two that remain, and the {level} "
            f"mean is {coefficient} dollars a month above it. To recover {erased}, read the file "
            'with `keep_default_na=False, na_values=[""]`.'
        ),
        given={"levels": (erased, reference, level)},
    )


@define_template()
def ask_mean_without_missing_codes(rng: np.random.Generator) -> Question:
    row_count, blank_count, code_count = rng.integers([150, 8, 5], [400, 30, 16]).tolist()
    code = int(rng.choice([999, -99]))
    numeric_count = row_count - blank_count
    answer_count = numeric_count - code_count
    raw_mean = round((answer_count * rng.uniform(28, 55) + code_count * code) / numeric_count, 2)
    total = raw_mean * numeric_count - code_count * code
    key = build_numeric_key(
        total / answer_count,
        2,
        tolerance=0.05,
        mistakes=[
            total / numeric_count,
            (raw_mean * row_count - code_count * code) / (row_count - code_count),
        ],
    )
    return Question(
        scenario=(
            f"A hypothetical survey file has {row_count} rows. In the column `age`, in years, "
            f"{blank_count} cells are empty, and pandas reads them as missing. Another "
            f"{code_count} hold {format_number(code)}, which the codebook defines as no answer. "
            f"Before any cleaning, pandas gives the column a mean of {raw_mean:.2f}."
        ),
        prompt="What is the mean age, in years, of the people who gave their age?",
        key=key,
        solution=(
            f"pandas skips the empty cells but counts the codes, so it averaged {numeric_count} "
            f"values, with a sum of {numeric_count} × {raw_mean:.2f} = "
            f"{raw_mean * numeric_count:.2f}. The {code_count} codes contribute "
            f"{format_number(code_count * code)}. Without them, {answer_count} real ages add up "
            f"to {total:.2f}, and their mean is {key.text} years."
        ),
    )


@define_template()
def ask_model_choice(rng: np.random.Generator) -> Question:
    outcome, model = CODED_OUTCOMES[rng.integers(len(CODED_OUTCOMES))]
    other_model = "multinomial" if model == "ordinal" else "ordinal"
    village_count, adult_count = int(rng.integers(60, 100)), int(rng.integers(8, 21))
    row_count = village_count * adult_count
    designs = {
        "errors clustered by village": f"It drew {village_count} villages at random, and "
        f"interviewed {adult_count} adults in each, so that every adult had the same chance of "
        "selection.",
        "sampling weights": f"It drew {row_count} adults one by one from a national register, "
        f"giving those who live in villages {rng.integers(3, 7)} times the chance of selection "
        "of the others.",
    }
    remedy, other_remedy = rng.permutation(list(designs)).tolist()
    pattern = f"Fit {{}} regression to the {row_count} rows, with {{}}."
    return Question(
        scenario=(
            f"A hypothetical survey asked adults about {outcome}. {designs[remedy]} The aim is "
            "to describe how the answers differ between men and women in the whole population."
        ),
        prompt="Which analysis suits both the kind of outcome and the design?",
        key=build_text_choices(
            pattern.format(model, remedy),
            {
                IGNORED_DESIGN: pattern.format(model, "no weights or clusters"),
                CLUSTERS_CONFUSED_WITH_WEIGHTS: pattern.format(model, other_remedy),
                CODES_AS_MEASUREMENTS: pattern.format("linear", remedy),
                MISJUDGED_ORDER: pattern.format(other_model, other_remedy),
            },
        ),
        solution=(
            "The codes stand for categories that have "
            f"{'an' if model == 'ordinal' else 'no'} order, which calls for {model} regression. "
            + (
                "The adults had unequal chances of selection, and were not drawn in groups. "
                if remedy == "sampling weights"
                else "Adults in one village tend to be alike, and their chances were equal. "
            )
            + f"So the analysis of the {row_count} rows needs {remedy}."
        ),
    )


@define_template()
def ask_residual_sd_from_cells(rng: np.random.Generator) -> Question:
    cells = pd.DataFrame(
        {
            "exercise": ["None", "None", "Daily", "Daily"],
            "job": ["no", "yes", "no", "yes"],
            "n": 1000 * rng.integers(10, 60, 4),
            "mean": rng.uniform(5.8, 8.4, 4).round(2),
            "sd": rng.uniform(0.6, 1.1, 4).round(2),
        }
    )
    fit = cl.ols_from_summary("mean ~ exercise + job", cells, n="n", sd="sd")
    cells["fitted"] = np.asarray(fit.predict(cells)).round(2)
    within = ((cells["n"] - 1) * cells["sd"] ** 2).sum()
    lack_of_fit = (cells["n"] * (cells["mean"] - cells["fitted"]) ** 2).sum()
    df = cells["n"].sum() - 3
    variance = (within + lack_of_fit) / df
    key = build_numeric_key(
        math.sqrt(variance),
        3,
        tolerance=0.005,
        mistakes=[math.sqrt(within / df), cells["sd"].mean(), variance],
    )
    return Question(
        scenario=join_paragraphs(
            "A database summarizes a large hypothetical survey of sleep, in hours a night, by "
            "the size, mean and SD of each cell. The last column holds the fitted values of the "
            "least-squares model `sleep ~ exercise + job`.",
            format_table(cells.set_index(["exercise", "job"])),
        ),
        prompt="What residual SD, in hours, would this model have if fitted to all the rows?",
        key=key,
        solution=(
            f"The spread within cells is Σ (n − 1) × sd² = {within:.0f}. The lack of fit to the "
            f"cell means is Σ n × (mean − fitted)² = {lack_of_fit:.0f}. With 3 coefficients "
            f"there are {df + 3} − 3 = {df} residual degrees of freedom. The residual SD is "
            f"√(({within:.0f} + {lack_of_fit:.0f}) / {df}) = {key.text} hours, the typical "
            "distance of a person's sleep from the fitted value."
        ),
    )


@define_template(needs_computer=True)
def ask_slope_without_influential_row(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "airquality")
    units = {"wind": "mile an hour", "temp": "°F"}
    covariate = str(rng.choice(list(units)))
    formula = f"ozone ~ {covariate} + C(month)"
    complete = subset.data.dropna(subset=["ozone", covariate, "month"])
    fit = cl.ols(formula, complete)
    distances = np.asarray(fit.to_statsmodels().get_influence().cooks_distance[0])
    second_largest, largest = np.sort(distances)[-2:]
    require(largest > 1.1 * second_largest, "two rows have nearly the same influence")
    refit = cl.ols(formula, complete.drop(complete.index[distances.argmax()]))
    key = build_numeric_key(
        refit.params[covariate], 3, tolerance=0.002, mistakes=[fit.params[covariate]]
    )
    return Question(
        scenario=join_paragraphs(
            "This code selects some days of the New York `airquality` data. `ozone` is in parts "
            "per billion, `wind` in miles an hour and `temp` in °F. Some values are missing.",
            subset.code,
        ),
        prompt=(
            f"Regress `ozone` on `{covariate}` and the factor `month`, using every row that is "
            "complete for this model. Then refit without the row that has the largest Cook's "
            f"distance. What is the new slope of `{covariate}`?"
        ),
        key=key,
        solution=join_paragraphs(
            "Drop rows for the model's own columns only. A bare `dropna()` would also lose the "
            "days with no value of `solar_r`.",
            format_code(
                f'complete = data.dropna(subset=["ozone", "{covariate}", "month"])',
                f'fit = cl.ols("{formula}", complete)',
                "distances = fit.to_statsmodels().get_influence().cooks_distance[0]",
                "retained = complete.drop(complete.index[distances.argmax()])",
                f'print(cl.ols("{formula}", retained).params)',
            ),
            f"Of {len(subset.data)} rows, {len(complete)} are complete, and the largest distance "
            f"is {largest:.3f}. Without that row, the slope moves from "
            f"{format_number(fit.params[covariate], 3)} to {key.text} parts per billion per "
            f"{units[covariate]}. Influence alone is no reason to delete a row, so report both.",
        ),
        given={"covariate": covariate},
    )
