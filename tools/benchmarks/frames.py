"""Fits from polars and Arrow tables, and from a Parquet file through DuckDB."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import statsmodels.formula.api as smf

import catlib as cl
from tools.benchmarks import tables
from tools.benchmarks.budgets import Budget
from tools.benchmarks.fits import TableFactory, feols, get_estimates, get_pyfixest_estimates
from tools.benchmarks.measure import Case, Python, measure_best_time, trace_peak_memory

FORMULA = "y ~ a + b + c"
PARQUET_QUERY = """
    SELECT 'a' || hash(i, 1) % 51 AS a, 'b' || hash(i, 2) // 51 % 12 AS b,
           'c' || hash(i, 3) // 612 % 2 AS c, random() AS y, (random() < 0.3)::INTEGER AS s
    FROM range(?) AS indices(i)
"""
# Each model, and the query that summarizes its rows with no checks.
LAZY_FITS = [
    (cl.ols, FORMULA, "a, b, c, count(y), avg(y), var_samp(y)"),
    (cl.logit, "s ~ a + b + c", "a, b, c, s, count(*)"),
]


def convert_to_polars(table: pd.DataFrame) -> pl.DataFrame:
    return pl.from_pandas(table).cast({pl.Categorical: pl.String})


def convert_to_arrow(table: pd.DataFrame) -> pa.Table:
    return convert_to_polars(table).to_arrow()


def build_frame_case(
    name: str, table: TableFactory, convert: Callable[[pd.DataFrame], Any], target: float
) -> Case:
    """Every program starts from the converted table, whose factors are text."""
    peers = {
        "statsmodels": Python(
            lambda data: get_estimates(smf.ols(FORMULA, data.to_pandas()).fit()), convert
        ),
        "pyfixest": Python(
            lambda data: get_pyfixest_estimates(feols(FORMULA, data, "iid")), convert
        ),
    }
    catlib_program = Python(lambda data: get_estimates(cl.ols(FORMULA, data)), convert)
    return Case(f"`ols` from {name}", table, catlib_program, peers, target)


def measure_parquet_fits(row_count: int = 100 * tables.MILLION) -> Iterator[Budget]:
    with TemporaryDirectory() as directory, duckdb.connect() as database:
        path = str(Path(directory) / "rows.parquet")
        database.sql(PARQUET_QUERY, params=[row_count]).write_parquet(path)
        for model, formula, aggregates in LAZY_FITS:

            def fit_model(model=model, formula=formula):
                return get_estimates(model(formula, database.read_parquet(path)))

            def group_rows(aggregates=aggregates):
                return database.read_parquet(path).aggregate(aggregates).df()

            name = f"`{model.__name__}` on {row_count // tables.MILLION}M rows of Parquet in DuckDB"
            peak_bytes = trace_peak_memory(fit_model)[1]  # tracemalloc does not see the engine's
            yield f"{name}: memory beyond the engine's", peak_bytes / 1e6, 1000, " MB"
            ratio = measure_best_time(fit_model) / measure_best_time(group_rows)
            yield f"{name}: time, against the bare GROUP BY", ratio, 1.5, "×"


CASES = [
    build_frame_case(
        f"{library}, {size}, 3 text factors",
        partial(tables.simulate_table, row_count, {"a": 6, "b": 4, "c": 2}),
        convert,
        target,
    )
    for library, convert in [("polars", convert_to_polars), ("Arrow", convert_to_arrow)]
    for size, row_count, target in [("600 rows", 600, 1), ("1M rows", tables.MILLION, 2)]
]
BUDGETS = {"parquet": measure_parquet_fits}
