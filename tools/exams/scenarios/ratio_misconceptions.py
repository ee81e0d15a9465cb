"""Misreadings of a coefficient on the log scale, and of its exponential."""

from tools.exams.question import Misconception

ODDS_RATIO_AS_RISK_RATIO = Misconception(
    "An odds ratio read as a risk ratio",
    "An odds ratio multiplies odds. It is close to a ratio of probabilities only when the outcome "
    "is rare in both groups.",
)
COEFFICIENT_AS_RATIO = Misconception(
    "A coefficient read as a ratio",
    "The coefficient is a difference on the log scale. Exponentiate it to get a ratio.",
)
