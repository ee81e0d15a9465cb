"""Contingency tables of random samples from the bundled data sets."""

import numpy as np
import pandas as pd

from tools.exams.question import require
from tools.exams.subsets import load_dataset


def draw_sample_counts(rng: np.random.Generator, name: str, factors: list[str]) -> pd.Series:
    """Count a random sample of 50% to 90% of the people in data set `name`, by `factors`."""
    data = load_dataset(name)
    groups = data.groupby(factors, observed=False)
    counts = groups["count"].sum() if "count" in data else groups.size()
    sample_size = int(rng.uniform(0.5, 0.9) * counts.sum())
    sample = rng.multivariate_hypergeometric(counts.to_numpy(), sample_size)
    require(sample.min() > 0, "a cell is empty")
    return pd.Series(sample, counts.index, name="count")
