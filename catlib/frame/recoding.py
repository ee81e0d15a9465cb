"""Make and rearrange categorical columns. Each function returns a new Series."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import cast

import pandas as pd

from catlib.aliases import Level
from catlib.errors import InputError
from catlib.formatting import format_list
from catlib.frame.columns import UNORDERED, is_alphabetical, read_factor
from catlib.frame.conversion import convert_column
from catlib.frame.factors import Factor, normalize_label


def factor[K: Level](
    values: object, labels: Mapping[K, Level] | Iterable[Level] | None = None
) -> pd.Series:
    """Make a categorical Series, with its levels in the order given.

    Unlike in R's ``factor`` and ``pd.Categorical``, a value that ``labels`` omits raises an error
    instead of becoming missing. Levels in alphabetical order could have been sorted by accident,
    so if ``labels`` lists them that way the result is marked ordered.

    Parameters
    ----------
    values : array_like
        The values of one column.
    labels : dict or list, optional
        A mapping from codes to labels, or the levels in order. Codes that share a label merge,
        and a code labelled ``None`` becomes missing. By default, a categorical keeps its order
        and other values are sorted.

    Returns
    -------
    pandas.Series
        A categorical without unused levels. It keeps the index and name of a Series.

    See Also
    --------
    relevel : Change the reference level.
    merge_levels : Combine levels.

    Examples
    --------
    >>> cl.factor([2, 1, 9], labels={1: "Low", 2: "High", 9: None}).tolist()
    ['High', 'Low', nan]
    """
    series, original = read_values(values, check_case=labels is None)
    if labels is None:
        return _make_series(series, original)
    if hasattr(labels, "to_pandas"):  # polars and Arrow
        labels = convert_column(labels).tolist()
    if not pd.api.types.is_list_like(labels, allow_sets=False):
        raise InputError("labels must be a list of levels or a dict such as {1: 'Low', 2: 'High'}.")
    is_dict = isinstance(labels, Mapping | pd.Series)
    pairs = (
        list(cast(Mapping[Level, Level], labels).items())
        if is_dict
        else [(level, level) for level in labels]
    )
    if not all(pd.api.types.is_scalar(new) for _, new in pairs):
        raise InputError("Each label must be one value, as in {1: 'Low', 2: 'Low', 3: 'High'}.")
    label_of = {normalize_label(code): None if pd.isna(new) else new for code, new in pairs}
    by_string = {str(code): label for code, label in label_of.items()}  # 1 may be saved as "1"
    label_of |= {
        x: by_string[str(x)] for x in original.levels if str(x) in by_string and x not in label_of
    }
    if unlabelled := [level for level in original.levels if level not in label_of]:
        raise InputError(
            f"{original.name} holds {format_list(unlabelled)}, but labels covers only "
            f"{format_list(label_of)}. Add each value to labels; {{{unlabelled[0]!r}: None}} makes "
            "it missing."
        )
    order = [label for label in dict.fromkeys(label_of.values()) if label is not None]
    relabelled = original.relabel([label_of[level] for level in original.levels], order)
    return _make_series(series, replace(relabelled.drop_unused_levels(), has_order=True))


def relevel(values: object, reference: Level) -> pd.Series:
    """Move one level to the front, where it is the default reference.

    If the level moves, the result has no order from low to high, so it cannot be an ordinal
    outcome. The R equivalent is ``relevel``.

    Parameters
    ----------
    values : array_like
        The values of one column.
    reference : scalar
        The level to put first.

    Returns
    -------
    pandas.Series
        A categorical with the same values, and ``reference`` as its first level.

    See Also
    --------
    factor : Set the order of all levels.
    Treatment : Choose the reference level for one model.

    Examples
    --------
    >>> cl.relevel(["a", "b", "c"], "c").cat.categories.tolist()
    ['c', 'a', 'b']
    """
    series, original = read_values(values)
    order = list(original.levels)
    order.insert(0, order.pop(original.get_code(reference)))
    has_order = original.has_order and order == list(original.levels)
    return _make_series(
        series,
        replace(original.relabel(list(original.levels), order), has_order=has_order),
    )


def merge_levels[K: Level](values: object, groups: Mapping[K, Iterable[Level]]) -> pd.Series:
    """Combine levels under new names.

    Each new level takes the position of its earliest member, and other levels are unchanged.
    The R equivalent is ``forcats::fct_collapse``.

    Parameters
    ----------
    values : array_like
        The values of one column.
    groups : dict
        A mapping from each new level to the levels that it replaces. No level may occur twice.

    Returns
    -------
    pandas.Series
        A categorical with the combined levels.

    See Also
    --------
    factor : Relabel and order all levels.
    equal_levels : Test whether levels can be combined.

    Examples
    --------
    >>> cl.merge_levels(["a", "b", "c"], {"a or c": ["a", "c"]}).cat.categories.tolist()
    ['a or c', 'b']
    """
    series, original = read_values(values, check_case=False)
    if not isinstance(groups, Mapping):
        raise InputError("Give the merges as a dict, such as {'new': ['old 1', 'old 2']}.")
    labels = list(original.levels)
    for new, members in zip(groups, get_group_codes(original, groups.values()), strict=True):
        for code in members:
            labels[code] = new
    return _make_series(series, original.relabel(labels))


def get_group_codes(original: Factor, groups: Iterable[object]) -> list[list[int]]:
    """Return the codes of the levels in each group. No level may be named twice."""
    lists = [
        cast(Iterable[Level], group) if pd.api.types.is_list_like(group) else [group]
        for group in groups
    ]
    group_codes = [[original.get_code(level) for level in group] for group in lists]
    named = pd.Index([code for group in group_codes for code in group])
    if named.has_duplicates:
        duplicates = [original.levels[code] for code in named[named.duplicated()].unique()]
        raise InputError(
            f"{format_list(duplicates)} is named more than once. Put a level in one list only."
        )
    return group_codes


def read_values(values: object, *, check_case: bool = True) -> tuple[pd.Series, Factor]:
    is_column = getattr(values, "ndim", 1) == 1 and not hasattr(type(values), "columns")
    if not (is_column and pd.api.types.is_list_like(values, allow_sets=False)):
        raise InputError(
            f"Expected the values of one column, such as data['region'], not a "
            f"{type(values).__name__}."
        )
    if hasattr(values, "to_pandas"):  # polars and Arrow
        series = convert_column(values)
    else:
        series = values if isinstance(values, pd.Series) else pd.Series(values)
    name = "values" if series.name in (None, "") else str(series.name)
    return series, read_factor(series, name, check_case=check_case).drop_unused_levels()


def _make_series(series: pd.Series, original: Factor) -> pd.Series:
    """Make a categorical that `read_factor` reads back with the same `has_order`."""
    is_sorted = is_alphabetical(original.levels)
    was_ordered = isinstance(series.dtype, pd.CategoricalDtype) and bool(series.dtype.ordered)
    values = original.to_categorical(original.has_order and (was_ordered or is_sorted))
    if not (original.has_order or is_sorted):
        values = pd.Categorical.from_codes(values.codes, values.categories.rename(UNORDERED))
    return pd.Series(values, index=series.index, name=series.name)
