"""Work whose natural implementation is slow: nested factors and the exact test."""

from functools import partial

import pandas as pd

import catlib as cl
from tools.benchmarks import tables
from tools.benchmarks.fits import get_estimates
from tools.benchmarks.measure import Case, Python, R


def simulate_nested_table(max_rows: int | None = None) -> pd.DataFrame:
    """30 groups `a`, each with 4 levels of `b` that no other has."""
    table = tables.simulate_table(12_000, {"b": 120}, max_rows=max_rows)
    return table.assign(a=(table["b"].cat.codes // 4).astype("category"))


def simulate_independent_factors(
    row_count: int, level_count: int, max_rows: int | None = None
) -> pd.DataFrame:
    levels = dict.fromkeys("ab", level_count)
    return tables.simulate_table(row_count, levels, max_rows=max_rows)[["a", "b"]]


def build_exact_case(row_count: int, level_count: int, replicate_count: int) -> Case:
    return Case(
        f"`independence`, exact test by {replicate_count:,} random tables, "
        f"{level_count} by {level_count} with {row_count:,} cases",
        partial(simulate_independent_factors, row_count, level_count),
        Python(
            lambda result: result.exact(reps=replicate_count).pvalue,
            lambda data: cl.independence(pd.crosstab(data["a"], data["b"])),
        ),
        {
            "fisher.test": R(
                f"set.seed(1); fisher.test(counts, simulate.p.value = TRUE, B = {replicate_count})"
                "$p.value",
                "counts <- table(data$a, data$b)",
            )
        },
        target=1,
        tolerance=0.2,  # each draws its own tables
    )


HARD_CASES = [
    Case(
        f"`ols`, `{formula}`, 30 groups with 4 levels of their own",
        simulate_nested_table,
        Python(lambda data, formula=formula: get_estimates(cl.ols(formula, data))),
    )
    for formula in ("y ~ a / b", "y ~ b")
] + [build_exact_case(5_000, 50, 10_000), build_exact_case(50_000, 50, 10_000)]
