"""Read a column of a DataFrame as a factor or as an array of floats."""

import re
from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from catlib.aliases import BoolArray, FloatArray, IntArray, Level
from catlib.errors import InputError
from catlib.formatting import format_factor_term, format_list
from catlib.frame.conversion import ColumnSource, is_encoded_text
from catlib.frame.diagnostics import (
    MAX_COEFFICIENTS,
    PLAIN_NUMBER,
    count_rows,
    is_number,
    make_non_numeric_error,
    make_size_error,
    reject_ambiguous_labels,
    reject_numbers_as_text,
    reject_partly_labelled_numbers,
    reject_total_row,
)
from catlib.frame.factors import Factor, normalize_label
from catlib.validation import make_unknown_name_error

# The name of a categorical's `categories` when their order has no meaning, as after relevel.
UNORDERED = "unordered"

_RAW_COUNTS_REMEDY = (
    "Use the raw counts: percentages and survey weights would give wrong standard errors."
)


type Column = Factor | FloatArray


def is_missing(column: Column) -> BoolArray:
    return column.codes < 0 if isinstance(column, Factor) else np.isnan(column)


def find_column(data: ColumnSource, name: object) -> pd.Series:
    if not pd.api.types.is_hashable(name) or name is pd.NA:
        raise InputError(
            f"Give a column's name in quotes, such as 'count', not a {type(name).__name__}."
        )
    labels = data.columns.tolist()
    matches = [index for index, label in enumerate(labels) if label == name] or [
        index
        for index, label in enumerate(labels)
        if normalize_label(str(label)) == normalize_label(name)
    ]
    if len(matches) > 1:
        raise InputError(f"The data has {len(matches)} columns named {name!r}. Rename or drop one.")
    if not matches:
        hint = "In a formula, a name with spaces or symbols goes in backticks: `my column`."
        if name in data.index.names:
            hint = "It is in the index; data.reset_index() makes it a column."
        elif len(labels) == 1 and (separator := re.search("[;\t,|]", str(labels[0]))):
            hint = f"The file was read as one column; give pd.read_csv sep={separator[0]!r}."
        elif sum(str(label).startswith("Unnamed: ") for label in labels[1:]):
            hint = "If the file has a title above its header, skip it with pd.read_csv's skiprows."
        elif all(str(label).isidentifier() for label in labels):
            hint = ""
        raise make_unknown_name_error(name, labels, "a column of the data", hint)
    return data[labels[matches[0]]]


def read_column(
    values: pd.Series,
    name: str,
    *,
    as_factor: bool = False,
    row_counts: IntArray | None = None,
    copy: bool = True,
) -> Column:
    """Read text, booleans and categoricals as a factor, and numbers as floats (NaN if missing).

    `row_counts` has the number of rows behind each value, if the values are those of groups.
    Without `copy`, floats may be a view of the user's data.
    """
    values = _convert_arrow_dictionary(values)
    if as_factor or pd.api.types.is_bool_dtype(values.dtype):
        return read_factor(values, name)
    if _is_categorical(values):
        factor = read_factor(values, name)
        reject_partly_labelled_numbers(factor)
        return factor
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal", "empty"):
        return _require_finite(
            values.to_numpy(dtype=float, na_value=np.nan, copy=copy), name, row_counts
        )
    if kind == "bytes":
        raise InputError(
            f"{name} holds bytes. Name the file's encoding when you read it, or decode them: "
            f"data[{name!r}] = data[{name!r}].str.decode('utf-8')."
        )
    if kind.startswith(("date", "time", "period", "complex")):
        days = f"(pd.to_datetime(data[{name!r}].astype(str)) - pd.Timestamp('2000')).dt.days"
        if kind.startswith("timedelta"):
            days = f"pd.to_timedelta(data[{name!r}]).dt.days"
        raise InputError(
            f"{name} holds {kind} values, which are neither numbers nor labels. Derive a number, "
            f"such as {days}, or write {format_factor_term(name)}."
        )
    factor = _factorize_values(values, name)
    if all(is_number(level) or normalize_label(level) is None for level in factor.levels):
        numeric_levels = [level if is_number(level) else np.nan for level in factor.levels]
        return _require_finite(np.array([*numeric_levels, np.nan], dtype=float)[factor.codes], name)
    reject_numbers_as_text(factor)
    reject_total_row(factor, row_counts)
    return _sort_levels(factor)


def read_factor(values: pd.Series, name: str, *, check_case: bool = True) -> Factor:
    """Read any column as labels."""
    values = _convert_arrow_dictionary(values)
    if not _is_categorical(values):
        return _sort_levels(_factorize_values(values, name), check_case)
    if len(values.dtype.categories) > MAX_COEFFICIENTS:
        values = values.cat.remove_unused_categories()
    levels = tuple(values.dtype.categories.tolist())
    has_order = bool(values.dtype.ordered) or not (
        values.dtype.categories.name == UNORDERED or is_alphabetical(levels)
    )
    factor = Factor(name, values.array.codes.copy(), levels, has_order)
    return factor.relabel(_normalize_levels(factor))


def read_numbers(values: pd.Series, name: str) -> FloatArray:
    return require_numbers(read_column(values, name))


def require_numbers(column: Column, remedy: str = "") -> FloatArray:
    if not isinstance(column, Factor):
        return column
    if all(isinstance(level, bool) for level in column.levels):
        return np.array([*column.levels, np.nan], dtype=float)[column.codes]
    raise make_non_numeric_error(column, remedy)


def check_counts(counts: FloatArray, name: str, remedy: str = _RAW_COUNTS_REMEDY) -> None:
    invalid = counts[(counts < 0) | (np.floor(counts) < counts)]
    if len(invalid):
        if invalid.min() < 0:
            remedy = "If a negative value is a code for a missing one, set it to NaN."
        raise InputError(
            f"{name} must hold counts, which are whole numbers from 0 up, but it has "
            f"{format_list(np.unique(invalid), max_items=5)}. {remedy}"
        )


def is_alphabetical(levels: Sequence[Level]) -> bool:
    """Return whether text levels are sorted, as pandas leaves them when it is given no order."""
    labels = [level for level in levels if isinstance(level, str)]
    if not labels:
        return False
    if all(PLAIN_NUMBER.fullmatch(label) for label in labels):
        if len(labels) == len(levels) and labels == sorted(labels, key=float):
            return False
    elif len(labels) < len(levels):  # pandas sorts numbers before text
        return list(levels[-len(labels) :]) == sorted(labels)
    return labels in (sorted(labels), sorted(labels, key=str.casefold))


def _is_categorical(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype) and not is_encoded_text(values)


def _convert_arrow_dictionary(values: pd.Series) -> pd.Series:
    """Convert an ordered Arrow dictionary to a categorical, which keeps its order."""
    if not getattr(getattr(values.dtype, "pyarrow_dtype", None), "ordered", False):
        return values
    return values.array.__arrow_array__().to_pandas().set_axis(values.index)


def _require_finite(
    values: FloatArray, name: str, row_counts: IntArray | None = None
) -> FloatArray:
    if count := count_rows(np.isinf(values), row_counts):
        raise InputError(
            f"{name} is infinite in {count:,} of its rows, often because of a division by zero. "
            f"To treat them as missing: data[{name!r}] = "
            f"data[{name!r}].replace([np.inf, -np.inf], np.nan)"
        )
    return values


def _factorize_values(values: pd.Series, name: str) -> Factor:
    if is_encoded_text(values):
        labels = tuple(values.dtype.categories.tolist())
        return Factor(name, values.array.codes, labels, has_order=False).drop_unused_levels()
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError):
        raise InputError(
            f"{name} holds lists or other containers. Give each row one value, for example "
            f"with data.explode({name!r})."
        ) from None
    return Factor(
        name,
        codes,
        tuple(distinct.to_numpy() if distinct.dtype == "float32" else distinct.tolist()),
        has_order=False,
    )


def _normalize_levels(factor: Factor) -> list[Level]:
    # Normalization merges few labels, so an ID column is rejected before each label is visited.
    if len(factor.levels) > 10 * MAX_COEFFICIENTS:
        raise make_size_error(factor.name, len(factor.levels))
    return [normalize_label(level) for level in factor.levels]


def _sort_levels(factor: Factor, check_case: bool = True) -> Factor:
    labels = _normalize_levels(factor)
    is_text = any(isinstance(label, str) for label in labels)
    if is_text or len({type(label) for label in labels} - {int, float, bool}) > 1:
        # A spreadsheet column can hold both the number 1 and the text "1".
        labels = [None if label is None else str(label) for label in labels]
    present = [label for label in dict.fromkeys(labels) if label is not None]
    if not is_text:
        order = sorted(present)  # type: ignore[type-var]  # the labels have one comparable type
    else:
        order = [*_sort_text_labels(cast(list[str], present), factor.name, check_case)]
    return Factor(factor.name, factor.codes, factor.levels, not is_text).relabel(labels, order)


def _sort_text_labels(labels: list[str], name: str, check_case: bool) -> list[str]:
    if all(PLAIN_NUMBER.fullmatch(label) for label in labels):
        order = sorted(labels, key=lambda label: (float(label), label))
    else:
        order = sorted(labels, key=lambda label: (label.casefold(), label))
    if check_case:
        reject_ambiguous_labels(order, name)
    return order


def require_two_levels(factor: Factor) -> None:
    if len(factor.levels) < 2:
        description = f"only one level, {factor.levels[0]!r}," if factor.levels else "no values"
        raise InputError(
            f"{factor.name} has {description} in the rows used, so there is nothing to compare. "
            "Leave it out, or use rows with another level too."
        )
