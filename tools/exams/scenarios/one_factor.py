"""Samples of a numeric outcome and one factor, from the bundled data sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

import catlib as cl
from tools.exams.formatting import format_number, format_table, join_paragraphs
from tools.exams.subsets import Subset, draw_subset


@dataclass(frozen=True)
class FactorStudy:
    dataset: str
    outcome: str
    factor: str
    unit: str
    description: str

    @property
    def formula(self) -> str:
        return f"{self.outcome} ~ {self.factor}"

    def format_term(self, level: str) -> str:
        return f"{self.factor}[{level}]"

    def format_amount(self, value: float, decimals: int = 2) -> str:
        return f"{format_number(value, decimals)} {self.unit}"

    def describe_difference(self, level: str, baseline: str, difference: float) -> str:
        """State that the mean for `level` minus `baseline`, a noun phrase, is `difference`."""
        direction = "above" if difference > 0 else "below"
        amount = self.format_amount(abs(difference))
        return f"The mean for {level} is {amount} {direction} {baseline}."


WAGES = FactorStudy(
    "wages",
    "wage",
    "occupation",
    "dollars an hour",
    "the `wage` in dollars an hour and the `occupation` of US workers in 1985",
)
CHICKS = FactorStudy(
    "chick_weights",
    "weight",
    "feed",
    "grams",
    "the `weight` in grams of six-week-old chicks and the `feed` that each was given",
)
ABSENCES = FactorStudy(
    "absences",
    "days",
    "form",
    "days",
    "the `days` that children were absent from school in a year, and each child's school `form`",
)
PENGUINS = FactorStudy(
    "penguins",
    "flipper_length_mm",
    "species",
    "millimetres",
    "penguins' flipper length in millimetres (`flipper_length_mm`) and their `species`",
)
READING = FactorStudy(
    "reading",
    "posttest_3",
    "group",
    "points",
    "children's comprehension score in points (`posttest_3`) and their teaching method (`group`)",
)
SIX_LEVEL_STUDIES = (WAGES, CHICKS)
FACTOR_STUDIES = (*SIX_LEVEL_STUDIES, ABSENCES, PENGUINS, READING)


@dataclass(frozen=True)
class FactorSample:
    study: FactorStudy
    subset: Subset

    @cached_property
    def data(self) -> pd.DataFrame:
        return self.subset.data[[self.study.outcome, self.study.factor]].dropna()

    @cached_property
    def summary(self) -> pd.DataFrame:
        groups = self.data.groupby(self.study.factor)[self.study.outcome]
        return groups.agg(n="size", Mean="mean", SD="std")

    @property
    def levels(self) -> list[str]:
        return list(self.summary.index)

    @property
    def introduction(self) -> str:
        return (
            f"These results are for part of the `{self.study.dataset}` data, which record "
            f"{self.study.description}."
        )

    @property
    def computer_scenario(self) -> str:
        return join_paragraphs(
            f"The `{self.study.dataset}` data record {self.study.description}. This code selects "
            "part of them.",
            self.subset.code,
        )

    def describe_fit(self, reference: str) -> str:
        return (
            f"{self.introduction} The model is `{self.study.formula}`, with {reference} as the "
            "reference level."
        )

    def draw_levels(self, rng: np.random.Generator, count: int) -> list[str]:
        return rng.choice(self.levels, count, replace=False).tolist()

    def fit_model(self, coding: cl.Coding) -> cl.LeastSquaresFit:
        return fit_sample(self, coding)


@cache
def fit_sample(sample: FactorSample, coding: cl.Coding) -> cl.LeastSquaresFit:
    return cl.ols(sample.study.formula, sample.data, coding={sample.study.factor: coding})


@cache
def get_sample(study: FactorStudy, subset: Subset) -> FactorSample:
    """Return one instance per `study` and `subset`, so that draws share its cached properties."""
    return FactorSample(study, subset)


def draw_sample(
    rng: np.random.Generator, studies: Sequence[FactorStudy] = FACTOR_STUDIES
) -> FactorSample:
    study = studies[rng.integers(len(studies))]
    return get_sample(study, draw_subset(rng, study.dataset))


def format_coefficients(coefficients: pd.Series) -> str:
    return format_table(pd.DataFrame({"Coefficient": coefficients}))
