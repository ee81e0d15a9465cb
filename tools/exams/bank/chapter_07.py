"""Multiple regression and omitted-variable bias."""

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
    build_number_choices,
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.numeric_outcomes import (
    BIRTH_WEIGHT,
    BODY_MASS,
    SALARY,
    WAGE,
    describe_predictors,
    format_difference,
)
from tools.exams.subsets import draw_subset
from tools.exams.templates import define_template

ADJUSTED_AS_RAW = Misconception(
    "An adjusted difference read as a raw difference",
    "With a covariate in the model, a dummy's coefficient compares rows with equal values of it.",
)
ALL_ELSE_EQUAL = Misconception(
    "Variables outside the model read as held fixed",
    "A coefficient holds only the model's other predictors fixed. Anything else is free to differ.",
)
DUMMY_AS_SLOPE_DIFFERENCE = Misconception(
    "A dummy's coefficient read as a difference of slopes",
    "Without an interaction the groups share one slope. The dummy changes only the intercept.",
)
CONFOUNDER_OMITTED = Misconception(
    "A confounder left out",
    "A common cause of the predictor and the outcome opens a backdoor path. Adjust for it.",
)
MEDIATOR_ADJUSTED = Misconception(
    "A mediator treated as a confounder",
    "Adjusting for a mediator closes a path that is part of the total effect.",
)
COLLIDER_ADJUSTED = Misconception(
    "A collider treated as a confounder",
    "Adjusting for a common effect opens a path and adds bias, even if it raises R².",
)
SMALL_GROUP_AS_EXTRAPOLATION = Misconception(
    "A small group confused with a lack of overlap",
    "Few rows give a large standard error. Shape matters most where the covariate has no overlap.",
)
LARGE_ESTIMATE_AS_FRAGILE = Misconception(
    "The largest estimate taken for the most model-dependent",
    "Groups with similar covariate values need little adjustment, however far apart their means.",
)
LARGE_PVALUE_AS_FRAGILE = Misconception(
    "Statistical significance read as a check of the model",
    "A t statistic assumes that the model is right. It says nothing about the shape of the line.",
)


@define_template()
def ask_short_slope(rng: np.random.Generator) -> Question:
    settings = [
        (WAGE, ["education", "experience"]),
        (SALARY, ["years_of_service", "years_since_phd"]),
        (BODY_MASS, ["bill_depth_mm", "flipper_length_mm"]),
        (BODY_MASS, ["bill_length_mm", "flipper_length_mm"]),
    ]
    outcome, predictors = settings[rng.integers(len(settings))]
    focus, omitted = map(str, rng.permutation(predictors))
    data = draw_subset(rng, outcome.dataset).data
    formulas = [
        f"{outcome.column} ~ {focus} + {omitted}",
        *sorted([f"{omitted} ~ {focus}", f"{focus} ~ {omitted}"]),
    ]
    slopes = pd.concat(
        {formula: cl.ols(formula, data).params.iloc[1:].round(4) for formula in formulas},
        names=["Model", "Predictor"],
    )
    long_slope, effect = slopes[formulas[0]]
    auxiliary_slope = slopes[f"{omitted} ~ {focus}", focus]
    reversed_slope = slopes[f"{focus} ~ {omitted}", omitted]
    bias = effect * auxiliary_slope
    require(abs(long_slope + bias) > 0.2, "the short slope is near 0")
    key = build_numeric_key(
        long_slope + bias,
        2,
        mistakes=[long_slope, bias, long_slope - bias, long_slope + effect * reversed_slope],
    )
    return Question(
        scenario=join_paragraphs(
            f"{outcome.description} {describe_predictors(focus, omitted)} Three models were "
            "fitted to the same rows by least squares. Their intercepts are not shown.",
            format_table(slopes.to_frame("Slope"), 4),
        ),
        prompt=f"What is the slope in the short model `{outcome.column} ~ {focus}`, with its sign?",
        key=key,
        solution=join_paragraphs(
            "The auxiliary regression has the omitted variable as its outcome: "
            f"`{omitted} ~ {focus}`. The bias is the omitted variable's coefficient in the long "
            f"model times the auxiliary slope: {format_number(effect, 4)} × "
            f"{format_operand(auxiliary_slope, 4)} = {format_number(bias, 4)}.",
            f"The short slope is the long slope plus the bias: {format_number(long_slope, 4)} + "
            f"{format_operand(bias, 4)} = {key.text}. With `{omitted}` ignored, one more unit of "
            f"`{focus}` goes with a mean {format_difference(key.value, outcome.unit)}.",
        ),
        given={"focus": focus, "omitted": omitted},
    )


@define_template()
def ask_adjusted_difference_interpretation(rng: np.random.Generator) -> Question:
    settings = [
        (WAGE, "sex", "experience"),
        (WAGE, "union", "experience"),
        (SALARY, "discipline", "years_since_phd"),
        (BIRTH_WEIGHT, "smoke", "mother_weight"),
    ]
    outcome, factor, covariate = settings[rng.integers(len(settings))]
    data = draw_subset(rng, outcome.dataset).data
    reference, level = data[factor].cat.categories
    formula = f"{outcome.column} ~ {factor} + {covariate}"
    coefficients = cl.ols(formula, data).params.round(2)
    term = f"{factor}[{level}]"
    raw_difference = data.groupby(factor)[outcome.column].mean().diff().iloc[-1]
    require(abs(raw_difference / coefficients[term] - 1) > 0.03, "the adjustment is negligible")
    difference = format_difference(coefficients[term], outcome.unit)
    comparison = f'is {difference} in the "{level}" group than in the "{reference}" group.'
    return Question(
        scenario=join_paragraphs(
            f"{outcome.description} {describe_predictors(factor, covariate)} The model is "
            f'`{formula}`, with "{reference}" as the reference level.',
            format_table(coefficients.to_frame("Coefficient")),
        ),
        prompt=f"Which sentence interprets the coefficient `{term}` correctly?",
        key=build_text_choices(
            f"Among rows with the same value of `{covariate}`, the fitted mean {comparison}",
            {
                ADJUSTED_AS_RAW: f"With `{covariate}` ignored, the sample mean {comparison}",
                ALL_ELSE_EQUAL: (
                    f"Among rows alike in every other way, measured or not, the mean {comparison}"
                ),
                DUMMY_AS_SLOPE_DIFFERENCE: (
                    f"For each extra unit of `{covariate}`, the change in the mean {comparison}"
                ),
            },
        ),
        solution=(
            f"The model draws two parallel lines with slope "
            f"{format_number(coefficients[covariate], 2)}, and `{term}` is the vertical distance "
            f"between them. It holds `{covariate}` fixed, and nothing else. The raw difference, "
            f"which the table does not show, is {format_number(raw_difference, 2)}. At equal "
            f"`{covariate}`, the fitted mean {comparison}"
        ),
        given={"term": term, "covariate": covariate},
    )


@define_template()
def ask_total_effect(rng: np.random.Generator) -> Question:
    # The order is predictor, outcome, confounder, mediator, collider.
    settings = [
        ("pupils", ["tutoring", "score", "income", "practice", "prize"]),
        ("adults", ["exercise", "fitness", "leisure", "muscle", "trophies"]),
        ("employees", ["training", "output", "seniority", "skill", "bonus"]),
        ("shops", ["advertising", "sales", "size", "visitors", "publicity"]),
    ]
    population, names = settings[rng.integers(len(settings))]
    predictor, outcome, confounder, mediator, collider = names
    parents = {
        confounder: [],
        predictor: [confounder],
        mediator: [predictor],
        outcome: [predictor, confounder, mediator],
        collider: [predictor, outcome],
    }
    row_count = 100 * int(rng.integers(3, 10))
    columns: dict[str, np.ndarray] = {}
    for name, causes in parents.items():
        noise = rng.normal(size=row_count)
        columns[name] = noise + sum(rng.uniform(0.5, 1.2) * columns[cause] for cause in causes)
    data = pd.DataFrame(columns)
    data[outcome] *= 5
    adjustments = {
        None: [confounder],
        CONFOUNDER_OMITTED: [],
        MEDIATOR_ADJUSTED: [confounder, mediator],
        COLLIDER_ADJUSTED: [confounder, collider],
    }
    rows, slopes = {}, {}
    for misconception, covariates in adjustments.items():
        fit = cl.ols(f"{outcome} ~ {' + '.join([predictor, *covariates])}", data)
        slopes[misconception] = round(fit.params[predictor], 2)
        label = ", ".join(sorted(covariates)) or "nothing"
        rows[label] = {"Slope": slopes[misconception], "R²": fit.rsquared}
    table = pd.DataFrame(rows).T.iloc[rng.permutation(len(rows))].rename_axis("Adjusted for")
    total_effect = slopes.pop(None)
    edges = sorted(f"- {cause} → {name}" for name, causes in parents.items() for cause in causes)
    return Question(
        scenario=join_paragraphs(
            f"A hypothetical observational study rates {row_count} {population} on five numeric "
            "scales, each in points. Assume that these are all the arrows of the causal diagram.",
            "\n".join(edges),
            f"The table gives the slope of `{predictor}` in four regressions of `{outcome}`.",
            format_table(table),
        ),
        prompt=f"Which slope estimates the total effect of `{predictor}` on `{outcome}`?",
        key=build_number_choices(total_effect, slopes, 2),
        solution=(
            f"The backdoor path {predictor} ← {confounder} → {outcome} must be closed, so adjust "
            f"for `{confounder}`. Leave out `{mediator}`, a mediator that carries part of the "
            f"effect, and `{collider}`, a collider. R² cannot tell these roles apart. One more "
            f"point of `{predictor}` raises `{outcome}` by an estimated "
            f"{format_number(total_effect, 2)} points in total."
        ),
        given={"predictor": predictor, "outcome": outcome},
    )


@define_template()
def ask_difference_without_overlap(rng: np.random.Generator) -> Question:
    separate, small, distant, similar = map(str, rng.permutation(list("BCDE")))
    sizes = pd.Series(rng.integers(40, 70, 5), index=list("ABCDE"))
    sizes[small] = rng.integers(12, 18)
    data = pd.DataFrame({"district": sizes.index.repeat(sizes)})
    shifts = {separate: rng.uniform(38, 48)}
    data["percent"] = rng.uniform(10, 40, len(data)) + data["district"].map(shifts).fillna(0)
    effects = data["district"].map({small: 14, distant: rng.choice([-45, 45])}).fillna(0)
    data["score"] = 640 - 40 * np.log(data["percent"]) + effects + rng.normal(0, 8, len(data))
    fit = cl.ols("score ~ district + percent", data)
    table = data.groupby("district")["percent"].agg(Schools="count", Lowest="min", Highest="max")
    for name, values in {"Adjusted difference": fit.params, "SE": fit.bse}.items():
        table[name] = values.rename(lambda term: term.removeprefix("district[").removesuffix("]"))
    table = table.rename_axis("District").round(1)
    differences = table["Adjusted difference"]
    t_values = differences.abs() / table["SE"]
    require(differences.abs().idxmax() == distant, f"{distant} is not the largest difference")
    require(t_values.idxmin() == similar, f"{similar} does not have the smallest t statistic")
    texts = {
        level: f"The difference of {format_number(value, 1)} points for district {level}"
        for level, value in differences.dropna().items()
    }
    return Question(
        scenario=join_paragraphs(
            "In a hypothetical study, schools' mean test scores, in points, were regressed on "
            "district and on a straight line in participation, the percentage of pupils who took "
            "the test. The table gives each district's lowest and highest participation, and its "
            "adjusted difference from district A, the reference level.",
            format_table(table, 1),
        ),
        prompt="Which adjusted difference depends most on the assumption of a straight line?",
        key=build_text_choices(
            texts[separate],
            {
                SMALL_GROUP_AS_EXTRAPOLATION: texts[small],
                LARGE_ESTIMATE_AS_FRAGILE: texts[distant],
                LARGE_PVALUE_AS_FRAGILE: texts[similar],
            },
        ),
        solution=(
            f"Participation is at most {table.loc['A', 'Highest']}% in district A and at least "
            f"{table.loc[separate, 'Lowest']}% in district {separate}. With no overlap, comparing "
            "them at equal participation extends the line to where one of them has no data. The "
            f"other districts overlap A, and need little adjustment. {texts[separate]} could "
            "change greatly under a curve, and its standard error does not allow for that."
        ),
    )


@define_template(needs_computer=True)
def ask_standard_error_inflation(rng: np.random.Generator) -> Question:
    settings = [
        (BODY_MASS, ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]),
        (SALARY, ["years_of_service", "years_since_phd", "discipline"]),
    ]
    outcome, predictors = settings[rng.integers(len(settings))]
    focus = str(rng.choice([name for name in predictors if name != "discipline"]))
    subset = draw_subset(rng, outcome.dataset)
    formula = f"{focus} ~ {' + '.join(name for name in predictors if name != focus)}"
    r_squared = cl.ols(formula, subset.data).rsquared
    vif = 1 / (1 - r_squared)
    key = build_numeric_key(np.sqrt(vif), 3, mistakes=[vif, 1])
    return Question(
        scenario=join_paragraphs(
            f"{outcome.description} {describe_predictors(*predictors)} This code selects the rows.",
            subset.code,
        ),
        prompt=(
            f"In `{outcome.column} ~ {' + '.join(predictors)}`, by what factor does "
            f"multicollinearity multiply the standard error of the slope of `{focus}`, compared "
            "with uncorrelated predictors and the same residual SD? Omit incomplete rows."
        ),
        key=key,
        solution=join_paragraphs(
            f"Regress `{focus}` on the other predictors.",
            format_code(
                f'r_squared = cl.ols("{formula}", data).rsquared',
                "print((1 / (1 - r_squared)) ** 0.5)",
            ),
            f"R² is {r_squared:.4f}, so the variance inflation factor is 1 / (1 − "
            f"{r_squared:.4f}) = {vif:.3f}. The standard error grows by its square root, so the "
            f"slope's interval is {key.text} times as wide. Multicollinearity causes no bias.",
        ),
        given={"focus": focus, "predictors": predictors},
    )
