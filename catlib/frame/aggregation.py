"""Group the rows of a lazy table in its own engine. This module imports narwhals."""

from collections.abc import Sequence
from dataclasses import replace

import narwhals as nw
import numpy as np
import pandas as pd

from catlib.aliases import FloatArray
from catlib.errors import InputError
from catlib.formatting import format_list
from catlib.frame.conversion import ConvertedTable
from catlib.frame.grouping import Grouping

MAX_GROUPS = 1_000_000
_MAX_MEAN_TO_SPREAD = 100  # root mean squares; plain sums then lose under 2 of their digits
_SPLIT_FACTOR = float(2**27 + 1)


def build_empty_table(table: nw.LazyFrame) -> pd.DataFrame:
    """Return the columns with no rows: float if they are numeric, otherwise object."""
    schema = table.collect_schema()
    return pd.DataFrame(
        {
            name: np.empty(0, float if dtype.is_numeric() else object)
            for name, dtype in schema.items()
        }
    )


def group_rows(
    table: nw.LazyFrame, keys: Sequence[str], averaged: str | None, collect_call: str
) -> tuple[pd.DataFrame, Grouping]:
    """Return a row for each combination of `keys`, with the mean of the column `averaged`.

    Missing values form groups too, so they are dropped and counted by the code that reads pandas.
    """
    aliases = [f"key{index}" for index in range(len(keys))]
    columns = dict(zip(aliases, keys, strict=True))
    rows = _select_columns(table, columns if averaged is None else columns | {"y": averaged})
    groups = _collect_groups(rows, aliases, averaged is not None)
    if len(groups) > MAX_GROUPS:
        raise InputError(
            f"The lazy table has more than {MAX_GROUPS:,} combinations of "
            f"{format_list(keys, quote=False)}, which is the limit on groups. In the engine, round "
            "or bin a column with many values, and compute a transformed outcome of cl.ols as a "
            f"column. To load the rows instead, fit to {collect_call}."
        )
    key_table = groups[aliases].set_axis(keys, axis=1)
    grouping = Grouping(key_table, groups["row_count"].to_numpy(np.int64), collect_call, False)
    if averaged is None:
        return key_table, grouping
    means, remainders, squares = _combine_moments(groups)
    grouping = replace(grouping, sums_of_squares=squares, mean_remainders=remainders)
    return pd.concat([key_table, pd.Series(means, name=averaged)], axis=1), grouping


def _select_columns(table: nw.LazyFrame, names_by_alias: dict[str, str]) -> nw.LazyFrame:
    """Select by position, because each engine parses dots, quotes or patterns in a name."""
    names, native = table.collect_schema().names(), table.to_native()
    indices = {alias: names.index(name) for alias, name in names_by_alias.items()}
    if table.implementation.is_duckdb():
        items = (f"#{index + 1} AS {alias}" for alias, index in indices.items())
        return nw.from_native(native.project(", ".join(items)))
    if not table.implementation.is_polars():
        table = nw.from_native(native.toDF(*(f"column{index}" for index in range(len(names)))))
    return table.select(nw.nth(index).alias(alias) for alias, index in indices.items())


def _collect_groups(rows: nw.LazyFrame, keys: list[str], has_outcome: bool) -> pd.DataFrame:
    """Return at most `MAX_GROUPS` + 1 groups."""
    if not _can_scan_twice(rows):
        return _aggregate(rows, keys, has_outcome, is_split=True)
    # An engine finds every group before it returns one. A float key can make that as costly as
    # loading the table, so the first rows are grouped first. In a small table they are all.
    if any(rows.collect_schema()[key].is_float() for key in keys):
        groups = _aggregate(rows.head(2 * MAX_GROUPS), keys, has_outcome, is_split=True)
        if len(groups) > MAX_GROUPS or groups["row_count"].sum() < 2 * MAX_GROUPS:
            return groups
    groups = _aggregate(rows, keys, has_outcome, is_split=False)
    if has_outcome and len(groups) <= MAX_GROUPS and not _is_well_conditioned(groups):
        return _aggregate(rows, keys, has_outcome, is_split=True)
    return groups


def _is_well_conditioned(groups: pd.DataFrame) -> bool:
    """Return whether the outcome's means are small enough beside its spread for plain sums."""
    groups = groups[groups["nonfinite"].to_numpy(float, na_value=np.nan) == 0]
    means, _, squares = _combine_moments(groups)
    mean_squares = groups["row_count"].to_numpy(float) @ means**2
    return bool(mean_squares <= _MAX_MEAN_TO_SPREAD**2 * squares.sum())


def _can_scan_twice(rows: nw.LazyFrame) -> bool:
    """Return False if DuckDB reads from Arrow, since a scan consumes an Arrow stream."""
    if not rows.implementation.is_duckdb():
        return True
    try:
        plan = rows.to_native().explain(format="text")  # in Jupyter, the default only displays it
    except TypeError:  # older DuckDB has no `format`
        plan = rows.to_native().explain()
    return bool(plan) and "ARROW_SCAN" not in plan


def _aggregate(
    rows: nw.LazyFrame, keys: list[str], has_outcome: bool, *, is_split: bool
) -> pd.DataFrame:
    """With `is_split`, sum the outcome's high and low bits apart, which keeps more digits."""
    statistics = {"row_count": nw.len()}
    if has_outcome:
        y, low = nw.col("y"), nw.col("low")
        rows = rows.with_columns(y.cast(nw.Float64)).with_columns(
            # Null, NaN and the infinities each form a group; DuckDB's variance rejects them.
            nonfinite=nw.when(y.is_finite()).then(0.0).otherwise(y),
            y=nw.when(y.is_finite()).then(y).otherwise(0.0),
        )
        keys = [*keys, "nonfinite"]
        statistics |= {"high_sum": y.sum(), "variance": y.var()}
        if is_split:
            rows = rows.with_columns(high=_round_mantissa(y)).with_columns(low=y - nw.col("high"))
            statistics |= {
                "high_sum": nw.col("high").sum(),
                "low_sum": low.sum(),
                "low_variance": low.var(),
            }
    query = rows.group_by(keys).agg(**statistics).head(MAX_GROUPS + 1)
    if query.implementation.is_polars():
        groups = ConvertedTable(query.collect()).to_pandas()
    else:
        groups = query.collect(backend="pandas").to_native()
    if len(groups) > MAX_GROUPS:
        return groups
    # The engine's order varies from run to run. An object column may not be sortable.
    sortable_keys = [key for key in keys if groups[key].dtype != object]
    return groups.sort_values(sortable_keys, ignore_index=True)


def _round_mantissa[T: (nw.Expr, FloatArray)](values: T) -> T:
    """Round to 26 bits, by Veltkamp's splitting. Sums of similar such values are exact."""
    scaled = values * _SPLIT_FACTOR
    return scaled - (scaled - values)


def _combine_moments(groups: pd.DataFrame) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each group's mean, that mean's rounding error, and the sum of squares about it.

    Splitting the outcome into `high` + `low` keeps the digits of one such as 1e9 + noise. If it
    was not split, `low` is 0.
    """

    def get_column(name: str) -> FloatArray:
        if name not in groups:
            return np.zeros(len(groups))
        return groups[name].to_numpy(float, na_value=np.nan)

    counts, high_sums = get_column("row_count"), get_column("high_sum")
    centers = _round_mantissa(high_sums / counts)
    offsets = (high_sums - counts * centers + get_column("low_sum")) / counts
    means = centers + offsets
    # Where `high` is constant, the two variances agree up to the rounding error of the first.
    variances, low_variances = get_column("variance"), get_column("low_variance")
    rounding = 4 * np.spacing(np.abs(means))
    tolerances = rounding * (np.sqrt(np.abs(variances)) + rounding)
    variances = np.where(np.abs(variances - low_variances) <= tolerances, low_variances, variances)
    squares = np.where(counts > 1, variances * (counts - 1), 0)
    return means + get_column("nonfinite"), offsets - (means - centers), squares
