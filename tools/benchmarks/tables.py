"""Simulated tables of several shapes. Each has a numeric outcome y and a binary one, s.

Every table function takes `max_rows`, which reduces a simulated table for an untimed check.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import catlib as cl

MILLION = 1_000_000
CENSUS = {"a": 51, "b": 12, "c": 2}
GRADES = list("pqrs")
MIN_ROWS_PER_LEVEL = 100  # on average, in a table reduced by `max_rows`


def simulate_table(
    rows: int,
    levels: dict[str, int],
    *,
    covariates: int = 1,
    skewed: bool = False,
    max_rows: int | None = None,
) -> pd.DataFrame:
    """Factors with these numbers of levels, and covariates x0, x1, ..., all with real effects."""
    if max_rows is not None:
        rows = min(rows, max_rows)
        levels = {name: min(size, rows // MIN_ROWS_PER_LEVEL) for name, size in levels.items()}
    rng = np.random.default_rng(1)
    columns, linear_predictor = {}, np.zeros(rows)
    for name, size in levels.items():
        shares = np.arange(1.0, size + 1) ** (-1.5 * skewed)
        codes = rng.permutation(
            np.searchsorted(shares.cumsum() / shares.sum(), compute_midpoints(rows))
        )
        # Padded, so that every program sorts the levels in the same way.
        columns[name] = pd.Categorical.from_codes(codes, [f"{name}{i:04}" for i in range(size)])
        linear_predictor += rng.normal(0, 0.3, size)[codes]
    for index in range(covariates):
        columns[f"x{index}"] = rng.normal(size=rows)
        linear_predictor += 0.5 / (1 + index) * columns[f"x{index}"]
    latent = linear_predictor + rng.logistic(size=rows)
    columns |= {"y": latent, "s": (latent > 0).astype(int)}
    grade = np.digitize(latent, special.logit([0.25, 0.5, 0.75]))
    return pd.DataFrame(columns | {"grade": pd.Categorical.from_codes(grade, GRADES, True)})


def compute_midpoints(rows: int) -> np.ndarray:
    return (np.arange(rows) + 0.5) / rows


def simulate_text_table(dtype: object, max_rows: int | None = None) -> pd.DataFrame:
    return census(max_rows=max_rows).astype(dict.fromkeys(CENSUS, dtype))


def simulate_counts(max_rows: int | None = None) -> pd.DataFrame:
    """A million observations, as counts."""
    rows = simulate_table(MILLION, {"b": 12, "c": 2, "d": 5}, max_rows=max_rows)
    return rows.groupby(["grade", "b", "c", "d"], observed=True).size().reset_index(name="count")


def simulate_events(
    build_table: Callable[..., pd.DataFrame],
    theta: float | None = None,
    max_rows: int | None = None,
) -> pd.DataFrame:
    """Add an exposure and a count of events: Poisson, or negative binomial with shape `theta`."""
    table, rng = build_table(max_rows=max_rows), np.random.default_rng(2)
    log_rate = 0.3 * table["x0"].to_numpy()
    for name in table.select_dtypes("category").columns.drop("grade"):
        factor = table[name].cat
        log_rate += rng.normal(0, 0.3, len(factor.categories))[factor.codes]
    exposure = rng.uniform(0.5, 2, len(table))
    means = exposure * np.exp(log_rate)
    if theta is not None:
        means *= rng.gamma(theta, 1 / theta, len(table))
    return table.assign(exposure=exposure, events=rng.poisson(means))


def load_wages(max_rows: int | None = None) -> pd.DataFrame:
    return cl.load("wages").iloc[:max_rows]


def load_donner(max_rows: int | None = None) -> pd.DataFrame:
    table = cl.load("donner").iloc[:max_rows]
    return table.assign(s=(table["status"] == "Survived").astype(int))


def load_housing(max_rows: int | None = None) -> pd.DataFrame:
    return cl.load("housing").iloc[:max_rows]


def load_admissions(max_rows: int | None = None) -> pd.DataFrame:
    """A row for each gender and department: the counts Admitted and Rejected, and their sum."""
    counts = cl.load("ucb_admissions").pivot(
        index=["gender", "dept"], columns="admit", values="count"
    )
    return counts.assign(trials=counts.sum(axis=1)).reset_index().iloc[:max_rows]


census = partial(simulate_table, MILLION, CENSUS)
skewed = partial(census, skewed=True)
text = partial(simulate_text_table, "str")
objects = partial(simulate_text_table, object)
survey = partial(simulate_table, MILLION, dict.fromkeys("abcdefghjk", 5))
numeric = partial(simulate_table, MILLION, {"c": 2}, covariates=20)
wide = partial(simulate_table, 200_000, {"c": 3}, covariates=120)
crossed = partial(simulate_table, 200_000, {"a": 20, "b": 12})
three_groups = partial(simulate_table, 300_000, {"a": 3})
levels_2000 = partial(simulate_table, 20_000, {"a": 2_000})
levels_500 = partial(simulate_table, 50_000, {"a": 500})
levels_50 = partial(simulate_table, 5_000, {"a": 50})
medium = partial(simulate_table, 100_000, {"b": 12, "c": 2, "d": 5})
small = partial(simulate_table, 5_000, {"b": 12, "c": 2, "d": 5})
census_events = partial(simulate_events, census)
medium_events = partial(simulate_events, medium)
overdispersed_events = partial(simulate_events, medium, theta=2)
