"""Model matrix columns stored as lookup tables with one index per row of the data."""

from dataclasses import dataclass
from typing import cast, overload

import numpy as np
import scipy.sparse

from catlib.aliases import FloatArray, IntArray

type LookupTable = FloatArray | scipy.sparse.csr_array


@dataclass(frozen=True)
class Part:
    """Row i of `columns` is `table[row_indices[i]]`, times `multipliers[i]` for slopes."""

    columns: IntArray
    table: LookupTable
    row_indices: IntArray
    multipliers: FloatArray | None

    def slice_rows(self, rows: slice) -> "Part":
        multipliers = None if self.multipliers is None else self.multipliers[rows]
        return Part(self.columns, self.table, self.row_indices[rows], multipliers)

    def compute_pair_indices(self, other: "Part") -> IntArray:
        """Return each row's index in the flattened cross-tabulation of the two parts."""
        return self.row_indices * other.table.shape[0] + other.row_indices


@overload
def multiply_optional(first: FloatArray, second: FloatArray | None) -> FloatArray: ...
@overload
def multiply_optional(first: FloatArray | None, second: FloatArray) -> FloatArray: ...
@overload
def multiply_optional(first: FloatArray | None, second: FloatArray | None) -> FloatArray | None: ...
def multiply_optional(first: FloatArray | None, second: FloatArray | None) -> FloatArray | None:
    """Multiply elementwise, treating None as an array of ones."""
    if first is None or second is None:
        return second if first is None else first
    return first * second


def densify(table: LookupTable) -> FloatArray:
    return table if isinstance(table, np.ndarray) else table.toarray()


def sum_by_index(row_indices: IntArray, values: FloatArray | None, table_length: int) -> FloatArray:
    """Sum `values` by index, or count the rows if `values` is None."""
    if table_length == 1:  # several times faster
        return np.array([len(row_indices) if values is None else values.sum()], dtype=float)
    return cast(FloatArray, np.bincount(row_indices, values, table_length))


def sum_rows_by_index(
    indices: IntArray, rows: FloatArray, multipliers: FloatArray, table_length: int
) -> FloatArray:
    """Return `sum_by_index` of each of `rows` times `multipliers`."""
    if table_length > len(rows):
        return np.array([np.bincount(indices, row * multipliers, table_length) for row in rows])
    return np.dot(rows, ((indices == np.arange(table_length)[:, None]) * multipliers).T)


def add_predictions(total: FloatArray, parts: list[Part], coefficients: FloatArray) -> FloatArray:
    """Add X @ coefficients to `total`, in place."""
    for part in parts:
        total += multiply_optional(
            part.multipliers, part.table.dot(coefficients[part.columns]).take(part.row_indices)
        )
    return total


def rmatvec(parts: list[Part], values: FloatArray, column_count: int) -> FloatArray:
    """Return X.T @ values."""
    result = np.zeros(column_count)
    for part in parts:
        totals = sum_by_index(
            part.row_indices, multiply_optional(part.multipliers, values), part.table.shape[0]
        )
        result[part.columns] = part.table.T.dot(totals)
    return result


def compute_cross_products(
    parts: list[Part], weights: FloatArray | None, column_count: int
) -> FloatArray:
    """Return the weighted X.T @ X, from a cross-tabulation of each pair of parts."""
    result = np.zeros((column_count, column_count))
    for index, first in enumerate(parts):
        weighted, table_length = multiply_optional(first.multipliers, weights), first.table.shape[0]
        for second in parts[: index + 1]:
            products = multiply_optional(second.multipliers, weighted)
            if first.row_indices is second.row_indices:
                totals = sum_by_index(first.row_indices, products, table_length)
                block = densify(first.table.T * totals @ second.table)
            else:
                counts = sum_by_index(
                    first.compute_pair_indices(second),
                    products,
                    table_length * second.table.shape[0],
                )
                block = first.table.T @ counts.reshape(table_length, -1) @ second.table
            result[np.ix_(first.columns, second.columns)] = block
            result[np.ix_(second.columns, first.columns)] = block.T
    return result
