"""Select the complete rows of the data, and evaluate a formula's variables on them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from catlib.aliases import BoolArray, FloatArray
from catlib.errors import InputError
from catlib.formatting import format_list
from catlib.frame.columns import (
    Column,
    check_counts,
    find_column,
    is_missing,
    read_column,
    read_factor,
    read_numbers,
    require_numbers,
    require_two_levels,
)
from catlib.frame.conversion import ColumnSource
from catlib.frame.diagnostics import count_rows
from catlib.frame.factors import Factor
from catlib.frame.formula import Formula
from catlib.frame.grouping import Grouping
from catlib.frame.model_frame import DEFAULT_SAMPLING, ModelFrame, multiply_counts, select_rows
from catlib.frame.sampling import Sampling, read_clusters, read_weights
from catlib.frame.variables import Variable
from catlib.threads import map_in_threads


def build_model_frame(
    formula: Formula,
    data: ColumnSource,
    freq: str | None = None,
    trials: str | None = None,
    exposure: str | None = None,
    sampling: Sampling = DEFAULT_SAMPLING,
    grouping: Grouping | None = None,
) -> ModelFrame:
    row_counts = None if grouping is None else grouping.row_counts
    variables = [formula.outcome, *formula.variables.values()]
    factor_names = {v.sources[0] for v in variables if v.as_factor and v.code is None}
    names = [s for v in variables if v.code or not v.as_factor for s in v.sources]
    series = {name: find_column(data, name) for name in dict.fromkeys(names)}
    columns = dict(
        map_in_threads(
            lambda name: (name, read_column(series[name], name, row_counts=row_counts, copy=False)),
            list(series),
            len(data) * len(series),
        )
    )
    factors = {name: read_factor(find_column(data, name), name) for name in factor_names}

    options = {"freq": freq, "trials": trials, "exposure": exposure, "weight": sampling.weight_name}
    readers = {"exposure": read_exposure, "weight": read_weights}
    sizes = {
        option: readers.get(option, _read_counts)(data, name)
        for option, name in options.items()
        if name is not None
    }
    named_sizes = [(str(options[option]), values) for option, values in sizes.items()]
    all_columns = [*columns.items(), *factors.items(), *named_sizes]
    cluster_ids = None
    if sampling.cluster is not None:
        cluster_ids = read_clusters(data, sampling.cluster)
        all_columns.append((str(sampling.cluster), cluster_ids))
    used, missing = _find_complete_rows(all_columns, len(data))
    dropped_count = count_rows(~used, row_counts)
    if row_counts is not None:
        missing = {n: count_rows(is_missing(c), row_counts) for n, c in all_columns if n in missing}
    is_sampled = used
    for option, size in sizes.items():
        is_sampled = used  # the weights come last
        if (is_empty := used & (size == 0)).any():
            if option in ("trials", "exposure"):
                _reject_events(
                    formula.outcome, select_rows(columns, is_empty), str(options[option])
                )
            used = used & ~is_empty
    if not used.any():
        row_count = count_rows(~used, row_counts)
        raise _make_no_rows_error(missing, row_count, " or ".join(name for name, _ in named_sizes))
    if not used.all():
        sizes = {option: values[used] for option, values in sizes.items()}
    if grouping is not None:
        grouping = grouping.select(used)
        sizes["freq"] = grouping.row_counts * sizes.get("freq", 1.0)
    counts = multiply_counts(sizes.get("freq"), sizes.get("trials"))
    dropped_levels = (
        [] if used.all() else _find_lost_levels([*columns.values(), *factors.values()], used)
    )
    columns, labels = _copy_rows(columns, used, formula), select_rows(factors, used)

    def evaluate(variable: Variable) -> Column:
        source = labels if variable.as_factor and variable.code is None else columns
        values = variable.fit_transform(source, counts)
        return values.drop_unused_levels() if isinstance(values, Factor) else values

    outcome = evaluate(formula.outcome)
    if not isinstance(outcome, Factor) and outcome.ndim > 1:
        raise InputError(f"The outcome {formula.outcome.name} has several columns. Choose one.")
    values = {name: evaluate(variable) for name, variable in formula.variables.items()}
    model_frame = ModelFrame(
        formula,
        used,
        data.index,
        missing,
        dropped_count,
        dropped_levels,
        columns,
        outcome,
        values,
        sizes.get("freq"),
        sizes.get("trials"),
        sizes.get("exposure"),
        exposure if trials is None else trials,
        grouping=grouping,
    )
    for factor in model_frame.factors.values():
        require_two_levels(factor)
    return _add_sampling(model_frame, sampling, sizes.get("weight"), cluster_ids, is_sampled)


def _add_sampling(
    frame: ModelFrame,
    sampling: Sampling,
    weights: FloatArray | None,
    cluster_ids: FloatArray | None,
    is_sampled: BoolArray,
) -> ModelFrame:
    """`is_sampled` marks the rows that are used or that have a weight of zero."""
    if sampling == DEFAULT_SAMPLING:
        return frame
    frame = replace(frame, sampling=sampling)
    if weights is not None:
        mean, zero_count = float(weights.mean()), int(is_sampled.sum()) - len(weights)
        frame = replace(
            frame, case_weights=weights / mean, mean_weight=mean, zero_weight_count=zero_count
        )
    sampled_count = frame.nobs + frame.zero_weight_count
    if cluster_ids is not None:
        ids = cluster_ids[frame.is_used].astype(np.intp)
        frame = replace(frame, clusters=(np.cumsum(np.bincount(ids) > 0) - 1)[ids])
        if sampling.sampling_weights is not None:
            sampled_count = len(pd.unique(cluster_ids[is_sampled]))
    if not sampling.is_random_sample and frame.cluster_count < 2:
        unit = "row" if sampling.cluster is None else f"cluster of {sampling.cluster}"
        raise InputError(
            f"The rows used are all one {unit}, and sandwich errors need at least two. Check the "
            "column and any filter on the rows."
        )
    if sampling.sampling_weights is None:
        return frame
    return replace(frame, empty_unit_count=sampled_count - frame.cluster_count)


def read_exposure(data: ColumnSource, name: str) -> FloatArray:
    values = read_numbers(find_column(data, name), str(name))
    if len(negative := values[values < 0]):
        raise InputError(
            f"The exposure {name} must not be negative, but it has "
            f"{format_list(np.unique(negative), max_items=5)}. Pass the exposure itself, not its "
            "logarithm, and set any code for a missing value to NaN."
        )
    return values


def _read_counts(data: ColumnSource, name: str) -> FloatArray:
    counts = read_numbers(find_column(data, name), str(name))
    check_counts(counts, str(name))
    return counts


def _reject_events(outcome: Variable, columns: Mapping[str, Column], denominator: str) -> None:
    """Require that the rows of `columns`, whose `denominator` is 0, have no events."""
    if count := np.count_nonzero(require_numbers(outcome.evaluate(columns))):
        raise InputError(
            f"{denominator} is 0 in {count:,} of the rows in which {outcome.name} is not, which "
            f"is impossible. Correct {denominator} in those rows, or set it to NaN."
        )


def _copy_rows(columns: dict[str, Column], keep: BoolArray, formula: Formula) -> dict[str, Column]:
    """Select rows into new arrays. Plain covariates share one, which the model matrix can reuse."""
    numbers = {name: column for name, column in columns.items() if not isinstance(column, Factor)}
    names = sorted(numbers, key=lambda name: name not in formula.variables)
    rows = slice(None) if keep.all() else keep
    block = np.empty((len(names), np.count_nonzero(keep)))
    map_in_threads(
        lambda i: np.copyto(block[i], numbers[names[i]][rows]), range(len(names)), block.size
    )
    factors = select_rows({name: columns[name] for name in columns.keys() - numbers}, keep)
    return columns | factors | dict(zip(names, block, strict=True))


def _find_lost_levels(columns: list[Column], used: BoolArray) -> list[str]:
    dropped_levels = []
    for factor in (column for column in columns if isinstance(column, Factor)):
        remaining = set(factor[used].drop_unused_levels().levels)
        dropped = factor[~used].drop_unused_levels().levels
        dropped_levels += [
            f"{factor.name} = {level}" for level in dropped if level not in remaining
        ]
    return dropped_levels


def _find_complete_rows(
    columns: Sequence[tuple[str, Column]], row_count: int
) -> tuple[BoolArray, dict[str, int]]:
    incomplete = np.zeros(row_count, dtype=bool)
    missing = {}
    masks = map_in_threads(lambda item: is_missing(item[1]), columns, row_count * len(columns))
    for (name, _), missing_mask in zip(columns, masks, strict=True):
        if count := int(np.count_nonzero(missing_mask)):
            missing[name] = count
            incomplete |= missing_mask
    return ~incomplete, missing


def _make_no_rows_error(missing: dict[str, int], row_count: int, freq: Hashable) -> InputError:
    if not row_count:
        return InputError("The data has no rows. Check any filter that was applied to it.")
    if not missing:
        return InputError(f"Every count in {freq} is 0, so there is nothing to fit.")
    summary = format_list((f"{name} in {count:,}" for name, count in missing.items()), quote=False)
    return InputError(
        f"No complete rows are left: of {row_count:,} rows, values are missing for {summary}. "
        "Remove the column with the most missing values from the formula, or check how it was read."
    )
