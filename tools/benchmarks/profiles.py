"""Benchmarks of profile intervals for many coefficients, and of outcomes with many levels.

The rows have no peer, because `confint` and `multinom` take minutes at these sizes.
"""

from functools import partial

import numpy as np
import pandas as pd

import catlib as cl
from tools.benchmarks.measure import Case, Python
from tools.benchmarks.tables import simulate_table

MIN_EXPECTED_COUNT = 25  # per level and outcome, so that a reduced table has no separation


def simulate_choices(
    outcome_count: int, level_count: int, max_rows: int | None = None
) -> pd.DataFrame:
    """Add an unordered outcome, choice, that depends on the factor a and the covariate x0."""
    row_count = min(100_000, max_rows or 100_000)
    max_cell_count = row_count // MIN_EXPECTED_COUNT
    outcome_count = min(outcome_count, max_cell_count // 2)
    level_count = min(level_count, max_cell_count // outcome_count)
    table, rng = simulate_table(row_count, {"a": level_count}), np.random.default_rng(2)
    utilities = rng.normal(0, 0.3, (level_count, outcome_count))[table["a"].cat.codes]
    utilities += np.outer(table["x0"], rng.normal(0, 0.3, outcome_count))
    return table.assign(choice=(utilities + rng.gumbel(size=utilities.shape)).argmax(axis=1))


PROFILES = [
    Case(
        "`logit`, 40,000 rows, 400 levels and a covariate",
        partial(simulate_table, 40_000, {"a": 400}),
        Python(lambda data: cl.logit("s ~ a + x0", data).bse),
    ),
    Case(
        "`odds_ratios` by profile, 400 levels and a covariate",
        partial(simulate_table, 40_000, {"a": 400}),
        Python(cl.odds_ratios, partial(cl.logit, "s ~ a + x0")),
    ),
    Case(
        "`odds_ratios` by profile, 5 outcomes by 50 levels",
        partial(simulate_choices, 5, 50),
        Python(cl.odds_ratios, partial(cl.multinomial, "choice ~ a")),
    ),
    Case(
        "`multinomial`, 100 outcomes by 20 levels",
        partial(simulate_choices, 100, 20),
        Python(lambda data: cl.multinomial("choice ~ a", data).params),
    ),
    Case(
        "`multinomial`, 100 outcomes by 10 levels and a covariate",
        partial(simulate_choices, 100, 10),
        Python(lambda data: cl.multinomial("choice ~ a + x0", data).params),
    ),
]
