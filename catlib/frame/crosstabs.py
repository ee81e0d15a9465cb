"""Read a two-way table of counts, without its totals."""

import re

import numpy as np
import pandas as pd

from catlib.aliases import BoolArray, FloatArray, IntArray
from catlib.errors import InputError
from catlib.frame.columns import check_counts, read_factor, read_numbers
from catlib.frame.conversion import convert_table

_TOTAL_LABEL = re.compile(r"all|sum|overall|.*\b(sub)?totals?\b.*", re.I)


def read_counts(table: object) -> pd.DataFrame:
    remedy = "Build it with pd.crosstab(data['a'], data['b'])."
    table = convert_table(table, "table")
    if not isinstance(table, pd.DataFrame) and (
        not isinstance(table, list | tuple | np.ndarray) or np.array(table, object).ndim != 2
    ):
        raise InputError(f"independence needs a two-way table of counts. {remedy}")
    source = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    if source.empty:
        raise InputError(f"The table is empty. {remedy}")
    values = source.to_numpy()
    if set(source.dtypes) != {np.dtype(np.int64)} or values.min() < 0:
        values = np.column_stack(
            [_read_column_counts(label, column, remedy) for label, column in source.items()]
        )
    counts = pd.DataFrame(values.astype(np.int64), source.index, source.columns, copy=False)
    _reject_observations(counts, remedy)
    counts = _drop_totals(counts)
    rows, column_labels = map(_normalize_axis_labels, counts.axes)
    if rows is not None:
        counts = counts.groupby(rows, sort=False).sum()
    return counts if column_labels is None else counts.T.groupby(column_labels, sort=False).sum().T


def _read_column_counts(label: object, values: pd.Series, remedy: str) -> FloatArray:
    try:
        counts = read_numbers(values, f"Column {label}")
    except InputError:
        raise InputError(
            f"Column {label} does not hold counts. If it labels the rows, use "
            f"table.set_index({label!r}). If it is raw data, count it first. {remedy}"
        ) from None
    if np.isnan(counts).any():
        raise InputError(
            f"Column {label} has missing values. If they mean zero, pass table.fillna(0)."
        )
    check_counts(counts, f"Column {label}")
    return counts


def _reject_observations(table: pd.DataFrame, remedy: str) -> None:
    """Reject a table whose numbers are codes or measurements, one row for each observation."""
    first, last = table.columns[0], str(table.columns[-1]).casefold()
    is_numbered = table.index.dtype.kind in "iu" and table.index.name is None
    if table.columns.name is not None:
        if is_numbered and isinstance(first, str):
            raise InputError(f"{first!r} seems to label the rows. Pass table.set_index({first!r}).")
        return
    # Codes repeat from row to row, and counts seldom do.
    row_count, values = len(table), table.to_numpy()
    is_data = row_count >= 8 and len(np.unique(values, axis=0)) <= row_count / 2
    if is_numbered and isinstance(first, str):
        is_data |= (
            row_count > 12
            or (row_count >= 5 and min(len(set(column)) for column in values.T) <= row_count / 2)
            or (table.shape[1] > 2 and last in ("0", "count", "freq", "n", "size"))
        )
    if is_data:
        raise InputError(
            f"This looks like rows of data, not a two-way table of counts. {remedy} Add values= "
            "and aggfunc='sum' if a column has counts. If it is such a table, name its axes: "
            "pd.DataFrame(table).rename_axis(index='row', columns='column')."
        )


def _drop_totals(counts: pd.DataFrame) -> pd.DataFrame:
    """Drop labelled totals and subtotals, and reject a total that might be a level."""
    values = counts.to_numpy()
    labels = [
        [
            " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
            for label in axis.tolist()
        ]
        for axis in counts.axes
    ]
    rows, row_total = _find_totals(values, labels[0])
    columns, column_total = _find_totals(values.T, labels[1])
    if row_total is not None and column_total is not None:
        label = counts.index[row_total]
        if isinstance(label, str) and label == counts.columns[column_total]:  # margins_name
            rows[row_total] = columns[column_total] = False
    for axis, kept, total, name in zip(
        counts.axes, (rows, columns), (row_total, column_total), ("index", "columns"), strict=True
    ):
        if total is not None and kept[total] and not isinstance(axis, pd.CategoricalIndex):
            kind, label = "row" if name == "index" else "column", axis.tolist()[total]
            raise InputError(
                f"The {kind} {label!r} is the sum of the other {kind}s. If it is a total, pass "
                f"table.drop({name}=[{label!r}]). If it is a level, say so first: "
                f"table.{name} = pd.CategoricalIndex(table.{name}), with table a DataFrame."
            )
    return counts if rows.all() and columns.all() else counts.iloc[rows, columns]


def _find_totals(values: IntArray, labels: list[str]) -> tuple[BoolArray, int | None]:
    """Return a mask of the rows that are not labelled totals, and an unlabelled total's index."""
    kept = np.ones(len(values), dtype=bool)
    total_indices = [
        index for index, label in enumerate(labels) if _TOTAL_LABEL.fullmatch(label.strip())
    ]
    for index in sorted(total_indices, key=lambda index: values[index].sum()):  # subtotals first
        before, after = values[:index][kept[:index]][::-1], values[index + 1 :][kept[index + 1 :]]
        cumulative_sums = [np.cumsum(rows, axis=0)[1:] for rows in (before, after)]
        others = np.vstack([before, after])
        sums = np.vstack([*cumulative_sums, others.sum(axis=0)])
        kept[index] = len(others) < 2 or not (sums == values[index]).all(axis=1).any()
        is_larger = len(others) > 1 and (values[index] >= others.sum(axis=0)).all()
        if kept[index] and is_larger and "total" in labels[index].casefold():
            raise InputError(
                f"{labels[index]!r} exceeds the sum of the other counts. If it is a total, "
                "remove it with table.drop. If it is a level, rename it with table.rename."
            )
    is_total = kept & (2 * values == values[kept].sum(axis=0)).all(axis=1)
    has_total = is_total.any() and np.count_nonzero(values[kept].any(axis=1)) > 2
    return kept, int(is_total.argmax()) if has_total else None


def _normalize_axis_labels(labels: pd.Index) -> pd.Index | None:
    """Return the normalized labels if normalization merges any of them, otherwise None."""
    if labels.nlevels > 1:
        return None
    try:
        factor = read_factor(pd.Series(labels), str(labels.name or "A variable"))
    except InputError as error:
        raise InputError(
            f"{error} Then count again. For distinct labels in a table that you typed: "
            "table.index = pd.CategoricalIndex(table.index), and likewise table.columns."
        ) from None
    if len(factor.levels) == len(labels):
        return None
    return pd.Index(factor.to_categorical().tolist(), name=labels.name)
