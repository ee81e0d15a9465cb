"""The cross-products of the design for each pair of outcome levels, computed cell by cell.

Within a cell only the covariates vary, so its rows have low rank, and one matrix product serves
every pair of levels.
"""

import numpy as np

from catlib.aliases import FloatArray
from catlib.design.model_matrix import ModelMatrix
from catlib.numerics.chunks import split_into_chunks

_MAX_BATCH_ENTRIES = 10_000_000  # 80 MB


class CellFactorization:
    """Each cell's rows of X = diag(sqrt(trials)) @ units @ inverse, as `left @ right`."""

    def __init__(self, units: ModelMatrix, inverse: FloatArray, trials: FloatArray) -> None:
        max_rank = 1 + len(units.dense_values) + len(units.design.varying_slopes)
        order = np.argsort(units.cell_indices, kind="stable")
        self.column_count, self.cells = inverse.shape[1], []
        for rows in np.split(order, np.cumsum(np.bincount(units.cell_indices))[:-1]):
            left, scales, right = np.linalg.svd(
                units.take_dense_rows(rows) @ inverse * np.sqrt(trials[rows, None]),
                full_matrices=False,
            )
            self.cells.append(
                (rows, left[:, :max_rank] * scales[:max_rank], right[:max_rank].copy())
            )

    def compute_pair_grams(self, weights: FloatArray) -> FloatArray:
        """Return X' diag(weights[i] * weights[j]) X as `result[i, :, j]`, for every i and j."""
        level_count, column_count = len(weights), self.column_count
        result = np.zeros((column_count, level_count**2 * column_count))
        weights_by_row = np.ascontiguousarray(weights.T)  # a cell's rows are scattered
        rights, products = [], []
        for index, (rows, left, right) in enumerate(self.cells, 1):
            size = len(right) * level_count
            gram = np.zeros((size, size))
            for chunk in split_into_chunks(len(rows), size):
                columns = left[chunk, :, None] * weights_by_row[rows[chunk], None]
                columns = columns.reshape(-1, size)
                gram += columns.T @ columns
            blocks = gram.reshape(len(right), level_count, len(right), level_count)
            products.append(np.tensordot(blocks, right, (2, 0)).reshape(len(right), -1))
            rights.append(right)
            if index == len(self.cells) or len(products) * products[0].size > _MAX_BATCH_ENTRIES:
                result += np.vstack(rights).T @ np.vstack(products)
                rights, products = [], []
        return result.reshape(column_count, level_count, level_count, -1).swapaxes(0, 1)
