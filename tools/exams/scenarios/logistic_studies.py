"""Logistic regressions of the bundled data sets, and their printed coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import pandas as pd

import catlib as cl
from tools.exams.formatting import format_table, join_paragraphs
from tools.exams.subsets import Subset


@dataclass(frozen=True)
class Study:
    """A logistic model of a bundled data set, with a two-level factor and a covariate."""

    dataset: str
    description: str
    outcome: str
    factor: str
    covariate: str
    covariate_steps: tuple[int, ...]

    @property
    def formula(self) -> str:
        return f"{self.outcome} ~ {self.factor} + {self.covariate}"

    def format_scenario(self, subset: Subset) -> str:
        return join_paragraphs(
            f"This code selects part of the `{self.dataset}` data. {self.description}",
            subset.code,
            f"Fit the logistic regression `{self.formula}` for the outcome yes.",
        )


BIRTH_STUDY = Study(
    "birth_weight",
    "Each row is a birth. `low` is yes if the baby weighed under 2.5 kg, `smoke` is yes if the "
    "mother smoked, and `mother_weight` is in pounds.",
    "low",
    "smoke",
    "mother_weight",
    (10, 20, 30),
)
UNION_STUDY = Study(
    "wages",
    "Each row is a worker. `union` is yes for a union member, `sex` is Male or Female, and `wage` "
    "is in US dollars an hour.",
    "union",
    "sex",
    "wage",
    (3, 5, 10),
)
VOLUNTEER_STUDY = Study(
    "volunteers",
    "Each row is a person. `volunteer` is yes if they would volunteer for research, `sex` is "
    "female or male, and `extraversion` is a score on a personality test.",
    "volunteer",
    "sex",
    "extraversion",
    (4, 5, 10),
)
STUDIES = (BIRTH_STUDY, UNION_STUDY, VOLUNTEER_STUDY)


def format_coefficients(coefficients: Mapping[str, float], decimals: int = 2) -> str:
    return format_table(pd.DataFrame({"Coefficient": coefficients}), decimals)


@cache
def fit_study(study: Study, subset: Subset) -> cl.Fit:
    return cl.logit(study.formula, subset.data)
