"""Misconceptions about comparisons of group means that several chapters test."""

from tools.exams.question import Misconception

COEFFICIENT_AS_MEAN = Misconception(
    "A coefficient read as a group's mean",
    "A dummy's coefficient is a difference from the reference level. Add the intercept.",
)
ROW_AS_COMPARISON_WITH_AVERAGE = Misconception(
    "A treatment coefficient read as a comparison with the average",
    "Under treatment coding, a level's row compares it with the reference level alone.",
)
NONSIGNIFICANT_AS_EQUAL = Misconception(
    "A large p-value read as showing equal means",
    "A large p-value means that the data are compatible with equal means. They may be compatible "
    "with large differences too.",
)
