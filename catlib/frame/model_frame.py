"""The rows that a model is fitted to, and the evaluation of its variables on new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from catlib.aliases import BoolArray, FloatArray, IntArray
from catlib.errors import InputError
from catlib.formatting import format_list
from catlib.frame.columns import (
    Column,
    find_column,
    is_missing,
    read_factor,
    read_numbers,
    require_numbers,
)
from catlib.frame.conversion import ColumnSource
from catlib.frame.factors import Factor
from catlib.frame.formula import Formula
from catlib.frame.grouping import Grouping, make_rows_error
from catlib.frame.sampling import Sampling
from catlib.frame.variables import Variable

DEFAULT_SAMPLING = Sampling()


@dataclass(frozen=True, eq=False)
class ModelFrame:
    formula: Formula
    is_used: BoolArray  # mask over the rows of the data
    data_index: pd.Index
    missing_counts: dict[str, int]  # number of missing values by column
    dropped_count: int
    dropped_levels: list[str]  # levels that had rows, all of which were dropped
    columns: dict[str, Column]  # the sources of the variables
    outcome: Column
    values: dict[str, Column]  # the predictors
    frequencies: FloatArray | None  # how many rows each row stands for
    trials: FloatArray | None = None
    exposure: FloatArray | None = None
    denominator_name: str | None = None  # the column of trials or of exposure
    sampling: Sampling = DEFAULT_SAMPLING
    # Precision or sampling weights, over their mean, so that no tolerance depends on their units.
    case_weights: FloatArray | None = None
    mean_weight: float = 1
    clusters: IntArray | None = None  # numbered from 0
    zero_weight_count: int = 0  # rows that are left out
    empty_unit_count: int = 0  # sampled rows or clusters that have only zero sampling weights
    grouping: Grouping | None = None  # if the rows are the groups of a lazy table

    @property
    def counted_row_count(self) -> int | None:
        """The number of rows used of a table that was given with `freq`; otherwise None."""
        if self.grouping is not None:
            return int(self.grouping.row_counts.sum()) if self.grouping.has_freq else None
        return None if self.frequencies is None else len(self.frequencies)

    @property
    def within_sum_of_squares(self) -> float | None:
        """The outcome's sum of squares within the groups of a lazy table; otherwise None."""
        if (grouping := self.grouping) is None:
            return None
        if grouping.sums_of_squares is None:
            return 0.0
        return self.compute_sum(grouping.sums_of_squares / grouping.row_counts)

    @property
    def denominators(self) -> FloatArray | None:
        return self.exposure if self.trials is None else self.trials

    @property
    def row_weights(self) -> FloatArray | None:
        """What each row's term of the objective is multiplied by."""
        return self.frequencies if self.case_weights is None else self.case_weights

    @cached_property
    def cluster_count(self) -> int:
        """The number of independent units: clusters if there are any, otherwise observations."""
        return self.nobs if self.clusters is None else int(self.clusters.max()) + 1

    @property
    def sampled_unit_count(self) -> int:
        """`cluster_count`, with the units of zero sampling weight, as R's survey counts them."""
        return self.cluster_count + self.empty_unit_count

    @cached_property
    def weights(self) -> FloatArray | None:
        """Each row's weight in an average: the number of ungrouped rows that it stands for."""
        return multiply_counts(self.row_weights, self.trials)

    @cached_property
    def index(self) -> pd.Index:
        return self.data_index if self.is_used.all() else self.data_index[self.is_used]

    @cached_property
    def nobs(self) -> int:
        return int(
            np.count_nonzero(self.is_used) if self.frequencies is None else self.frequencies.sum()
        )

    @cached_property
    def factors(self) -> dict[str, Factor]:
        return {name: value for name, value in self.values.items() if isinstance(value, Factor)}

    @cached_property
    def covariates(self) -> dict[str, FloatArray]:
        """Each numeric predictor as a matrix, usually of one column."""
        return {
            name: value.reshape(len(value), -1)
            for name, value in self.values.items()
            if not isinstance(value, Factor)
        }

    @cached_property
    def binary_columns(self) -> dict[str, Factor]:
        """The numeric source columns with two distinct values, as factors."""
        factors = {}
        for name, values in self.columns.items():
            # The first rows rule out nearly every other column.
            if isinstance(values, Factor) or len(np.unique(values[:50])) > 2:
                continue
            low, high = values.min(), values.max()
            if low < high and ((values == low) | (values == high)).all():
                levels = tuple(int(v) if v.is_integer() else float(v) for v in (low, high))
                factors[name] = Factor(name, (values == high).astype(np.int8), levels, True)
        return factors

    def require_rows(self, purpose: str, alternative: str = "") -> None:
        if self.grouping is not None:
            raise make_rows_error(purpose, self.grouping.collect_call, alternative)

    def center_outcome(self, center: float) -> FloatArray:
        """Subtract `center`, and restore the digits that a group's mean lost to rounding."""
        deviations = require_numbers(self.outcome) - center
        if self.grouping is not None and self.grouping.mean_remainders is not None:
            deviations += self.grouping.mean_remainders
        return deviations

    def compute_mean(self, values: FloatArray) -> float:
        """Return the population's mean, on which precision weights have no bearing."""
        weights = self.weights if self.sampling.weights is None else None
        return float(np.average(values, weights=weights))

    def compute_sum(self, values: FloatArray) -> float:
        return float(values.sum() if self.row_weights is None else values @ self.row_weights)

    def repeat_row_indices(self) -> IntArray:
        """Return the row indices, each repeated by its frequency."""
        rows = np.arange(len(self.index))
        return (
            rows if self.frequencies is None else np.repeat(rows, self.frequencies.astype(np.intp))
        )

    def evaluate(self, variable: Variable, columns: Mapping[str, Column]) -> Column:
        """Evaluate `variable` on new rows, with the fitted levels and transform state."""
        fitted = self.values[variable.name]
        variable.require_elementwise(self.columns, fitted)
        if variable.code is not None:
            columns = {s: _align_levels(columns[s], self.columns[s]) for s in variable.sources}
        values = variable.evaluate(columns)
        variable.require_elementwise(columns, values)
        if isinstance(fitted, Factor) and isinstance(values, Factor):
            values = values.drop_unused_levels()
            labels = [fitted.levels[fitted.get_code(level)] for level in values.levels]
            return values.relabel(labels, list(fitted.levels))
        return require_numbers(values)

    def read_new_data(self, table: ColumnSource) -> tuple[BoolArray, dict[str, Column]]:
        """Return the mask of complete rows in `table`, and the predictors on those rows."""
        source_columns: dict[str, dict[str, Column]] = {}
        for name, variable in self.formula.variables.items():
            source_columns[name] = {}
            for source in variable.sources:
                fitted = self.columns[source] if variable.code else self.values[name]
                values = find_column(table, source)
                source_columns[name][source] = (
                    read_factor(values, source, check_case=False)
                    if isinstance(fitted, Factor)
                    else read_numbers(values, source)
                )
        complete = np.ones(len(table), dtype=bool)
        for columns in source_columns.values():
            for column in columns.values():
                complete &= ~is_missing(column)
        if not complete.any():
            raise InputError(
                "new has no row with a value for every predictor. Fill in "
                f"{format_list(self.formula.variables, quote=False)}."
            )
        return complete, {
            name: self.evaluate(variable, select_rows(source_columns[name], complete))
            for name, variable in self.formula.variables.items()
        }


def multiply_counts(first: FloatArray | None, second: FloatArray | None) -> FloatArray | None:
    return second if first is None else first if second is None else first * second


def _align_levels(column: Column, fitted: Column) -> Column:
    """Give a new factor the fitted level order, which g > 'a' and g.cat.codes depend on."""
    if not (isinstance(column, Factor) and isinstance(fitted, Factor)):
        return column
    order = list(dict.fromkeys([*fitted.levels, *column.drop_unused_levels().levels]))
    return replace(column.relabel(list(column.levels), order), has_order=fitted.has_order)


def select_rows(columns: Mapping[str, Column], keep: BoolArray) -> dict[str, Column]:
    return dict(columns) if keep.all() else {name: column[keep] for name, column in columns.items()}
