import re

import numpy as np
import pandas as pd

from tests.exams.helpers import read_data, read_table
from tests.exams.keys.coefficient_tables import (
    build_comparison_pattern,
    extract_level,
    read_coefficients,
)


def parse_weights(text, level_count):
    """Return the weights of the expression `text` on μ and on each τ."""
    expression = text.translate(str.maketrans("₁₂₃₄₅₆−", "123456-"))
    expression = re.sub(r"(\d)([μτ])", r"\1*\2", expression).replace("μ", "τ0")
    return eval(re.sub(r"τ(\d)", r"basis[\1]", expression), {"basis": np.eye(level_count + 1)})


def solve_estimable_function(question):
    level_count = question.given["level_count"]
    design = np.column_stack([np.ones(level_count), np.eye(level_count)])
    (expected,) = (
        choice.text
        for choice in question.key.choices
        if np.linalg.matrix_rank([*design, parse_weights(choice.text, level_count)]) == level_count
    )
    return f"^{re.escape(expected)}$"


def solve_effect_under_new_constraint(question):
    effects = read_coefficients(question).drop("Intercept")
    reference = question.given["reference"]
    return effects[question.given["level"]] - (effects[reference] if reference else effects.mean())


def solve_hypothesis_of_row(question):
    level = question.given["level"]
    pvalue = read_table(question)["p-value"].rename(extract_level)[level]
    reference = re.search(r"with (\w+) as the reference", question.scenario)[1]
    return rf"{pvalue} .* mean for {level} equals that for {reference}\."


def solve_pseudoinverse_table(question):
    coefficients = read_coefficients(question)
    # The minimum-norm solution has an intercept equal to the sum of the effects.
    assert abs(coefficients["Intercept"] - coefficients.drop("Intercept").sum()) < 0.04
    return build_comparison_pattern(question)


def solve_pseudoinverse_coefficient(question):
    given = question.given
    data = read_data(question).dropna(subset=given["outcome"])
    design = pd.get_dummies(data[given["factor"]], dtype=float).assign(intercept=1.0)
    solution = np.linalg.lstsq(design, data[given["outcome"]], rcond=1e-10)[0]
    return solution[design.columns.get_loc(given["level"])]
