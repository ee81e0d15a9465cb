"""The question on an average marginal effect for an outcome with several levels."""

from functools import cache

import catlib as cl
from tools.exams.formatting import format_code, join_paragraphs
from tools.exams.question import Question, build_numeric_key, require
from tools.exams.subsets import Subset


def list_variables(formula: str) -> list[str]:
    """Return the variables of an additive `formula`, with the response first."""
    return [name for name in formula.split() if name not in "~+"]


@cache
def fit_complete_cases(
    subset: Subset, model: str, formula: str
) -> cl.MultinomialFit | cl.OrdinalFit:
    return getattr(cl, model)(formula, subset.data.dropna(subset=list_variables(formula)))


def build_average_difference_question(
    subset: Subset,
    *,
    description: str,
    model: str,
    formula: str,
    factor: str,
    level: str,
    reference: str,
    outcome: str,
) -> Question:
    """Ask for an average marginal effect on `outcome`. `model` is "multinomial" or "ordinal"."""
    columns = list_variables(formula)
    response = columns[0]
    data = subset.data.dropna(subset=columns)
    fit = fit_complete_cases(subset, model, formula)
    first, second = (
        100 * fit.predict(data.assign(**{factor: value}))[outcome].mean()
        for value in (level, reference)
    )
    require(abs(first - second) > 2, "the difference is near 0")
    percentages = 100 * (data[response] == outcome).groupby(data[factor]).mean()
    unadjusted = percentages[level] - percentages[reference]
    key = build_numeric_key(first - second, 1, tolerance=0.1, mistakes=[unadjusted])
    return Question(
        scenario=join_paragraphs(f"{description} This code selects part of the data.", subset.code),
        prompt=(
            f"Fit the {model} regression `{formula}` to its complete cases. What is the average "
            f"marginal effect of `{factor}`, {level} minus {reference}, on the probability that "
            f"`{response}` is {outcome}? Answer in percentage points."
        ),
        key=key,
        solution=join_paragraphs(
            f"Give everyone each level of `{factor}` in turn, keep their other values, and "
            "average the predictions.",
            format_code(
                f"data = data.dropna(subset={columns})",
                f'fit = cl.{model}("{formula}", data)',
                f'first = fit.predict(data.assign({factor}="{level}"))["{outcome}"].mean()',
                f'second = fit.predict(data.assign({factor}="{reference}"))["{outcome}"].mean()',
                "print(100 * (first - second))",
            ),
            f"With the other predictors held fixed, the average probability of {outcome} is "
            f"{first:.2f}% under {level} and {second:.2f}% under {reference}, a difference of "
            f"{key.text} percentage points.",
        ),
        given={"level": level, "reference": reference, "outcome": outcome},
    )
