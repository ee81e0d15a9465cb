"""Subsets of the bundled data sets, which a question states and a student can reproduce."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

import catlib as cl
from tools.exams.formatting import format_code

load_dataset = cache(cl.load)


@dataclass(frozen=True)
class Subset:
    """Data set `name` without every `step`-th row from position `start`."""

    name: str
    start: int
    step: int

    @property
    def data(self) -> pd.DataFrame:
        data = load_dataset(self.name)
        return data.drop(index=data.index[self.start :: self.step])

    @property
    def code(self) -> str:
        """The Markdown of the code that puts the subset in `data`."""
        return format_code(
            "import catlib as cl",
            "",
            f'data = cl.load("{self.name}")',
            f"data = data.drop(index=data.index[{self.start}::{self.step}])",
        )


def draw_subset(rng: np.random.Generator, name: str) -> Subset:
    """Draw one of 42 subsets, each without a ninth to a third of the rows."""
    step = int(rng.integers(3, 10))
    return Subset(name, int(rng.integers(step)), step)
