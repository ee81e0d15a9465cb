"""Read a one-factor coefficient table, and match sentences that compare its levels."""

import re

from tests.exams.helpers import read_table


def extract_level(term):
    return re.sub(r".*\[(.*)\]", r"\1", term)


def read_coefficients(question):
    return read_table(question)["Coefficient"].rename(extract_level)


def build_difference_pattern(level, baseline, difference):
    direction = "above" if difference > 0 else "below"
    return rf"^The mean for {level} is {abs(difference):.2f} [a-z ]+ {direction} {baseline}\.$"


def build_comparison_pattern(question):
    coefficients = read_coefficients(question)
    level, other = question.given["level"], question.given["other"]
    difference = coefficients[level] - coefficients[other]
    return build_difference_pattern(level, f"the mean for {other}", difference)
