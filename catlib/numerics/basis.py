"""Find the linearly independent columns, and orthonormal coordinates for them."""

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from catlib.aliases import BoolArray, FloatArray
from catlib.numerics.qr import compute_qr_r_factor

RANK_TOLERANCE = 1e-7  # R's: a column is aliased if its relative residual norm is smaller
_NULL_ENTRY_TOLERANCE = 1e-9  # relatively smaller entries of a null vector are rounding error


class OrthonormalBasis:
    """A QR decomposition that skips each column that depends linearly on earlier ones, as in R.

    Models are solved in the orthonormal coordinates, so a covariate's scale and its correlation
    with others do not affect the conditioning. `inverse` maps coordinates to coefficients.
    """

    def __init__(
        self, columns: FloatArray, column_scales: FloatArray, noise: FloatArray | float = 0
    ) -> None:
        """Factor one column per scale; express any further `columns` in the resulting basis."""
        self.column_scales, column_count = column_scales, len(column_scales)
        # The columns of empty cells can outnumber the others by far, and need no factoring.
        is_nonzero = columns.any(axis=0) | (np.arange(columns.shape[1]) >= column_count)
        r_factor = compute_qr_r_factor(columns if is_nonzero.all() else columns[:, is_nonzero])
        nonzero = np.flatnonzero(is_nonzero[:column_count])
        norms, self.is_kept = np.zeros(column_count), np.zeros(column_count, dtype=bool)
        norms[nonzero] = np.linalg.norm(r_factor[:, : len(nonzero)], axis=0)
        thresholds = norms * np.maximum(RANK_TOLERANCE, noise)
        self.is_kept[nonzero] = is_kept = _deflate_aliased_columns(r_factor, thresholds[nonzero])
        self.rank = int(is_kept.sum())

        kept_rows = r_factor[: len(nonzero)][is_kept]
        self.coordinates = np.zeros((self.rank, column_count))
        self.coordinates[:, nonzero] = kept_rows[:, : len(nonzero)]
        self.extra_coordinates = kept_rows[:, len(nonzero) :]
        self.extra_residuals = r_factor[len(nonzero) :, len(nonzero) :]
        self.inverse = np.zeros((column_count, self.rank))
        if self.rank:
            self.inverse[self.is_kept] = lapack.dtrtri(self.coordinates[:, self.is_kept])[0]

        # Each dropped column, as a combination of the kept ones.
        aliased = nonzero[~is_kept]
        weights = self.inverse[self.is_kept] @ self.coordinates[:, aliased]
        contributions = np.abs(weights) * norms[self.is_kept, None]
        weights[contributions < _NULL_ENTRY_TOLERANCE * norms[aliased]] = 0
        self.dependencies = np.zeros((self.rank, column_count - self.rank))
        self.dependencies[:, is_nonzero[:column_count][~self.is_kept]] = weights

    def multiply_null_space(self, rows: FloatArray) -> FloatArray:
        """Apply `rows` to each combination of the design's columns that is zero in every row."""
        return rows[:, ~self.is_kept] - rows[:, self.is_kept] @ self.dependencies

    def project_onto_null_space(self, rows: FloatArray) -> FloatArray:
        """Return each row's scaled components in the null space of the model matrix."""
        scaled = np.abs(self.dependencies * self.column_scales[self.is_kept, None])
        norms = np.maximum(scaled.max(axis=0, initial=0), self.column_scales[~self.is_kept])
        return self.multiply_null_space(rows) / norms

    def compute_scaled_norm(self, rows: FloatArray) -> FloatArray:
        """Return each row's maximum norm after dividing by the column scales."""
        return np.abs(rows / self.column_scales).max(axis=1)

    def is_estimable(self, rows: FloatArray) -> BoolArray:
        thresholds = RANK_TOLERANCE * self.compute_scaled_norm(rows)
        is_negligible = np.abs(self.project_onto_null_space(rows)) <= thresholds[:, None]
        return is_negligible.all(axis=1) & ~np.isnan(thresholds)

    def find_estimable_subspace(self, rows: FloatArray) -> FloatArray:
        """Return a basis of the estimable combinations of the linearly independent `rows`."""
        if not len(rows):
            return rows
        rows = rows / self.compute_scaled_norm(rows)[:, None]
        null_components = self.project_onto_null_space(rows)
        is_nonestimable = (np.abs(null_components) > RANK_TOLERANCE).any(axis=1)
        if not is_nonestimable.any():
            return rows
        combinations = scipy.linalg.null_space(
            null_components[is_nonestimable].T, rcond=RANK_TOLERANCE
        )
        return np.vstack([rows[~is_nonestimable], combinations.T @ rows[is_nonestimable]])


def _deflate_aliased_columns(r_factor: FloatArray, thresholds: FloatArray) -> BoolArray:
    """Return a mask of independent columns, and eliminate the others' rows in place."""
    is_kept = np.abs(r_factor.diagonal()[: len(thresholds)]) > thresholds
    if is_kept.all():
        return is_kept
    deflated_rows = np.zeros((0, len(r_factor)))
    for column in range(int(np.argmin(is_kept)), len(r_factor)):
        if deflated_rows[:, column].any():
            stack = np.vstack([r_factor[column, column:], deflated_rows[:, column:]])
            pivot, tail, tau = lapack.dlarfg(len(stack), stack[0, 0], stack[1:, 0].copy())
            reflector = np.append(1, tail)
            stack -= np.outer(tau * reflector, reflector @ stack)
            r_factor[column, column:], deflated_rows[:, column:] = stack[0], stack[1:]
            r_factor[column, column] = pivot
        if column < len(thresholds):
            is_kept[column] = abs(r_factor[column, column]) > thresholds[column]
            if not is_kept[column]:
                deflated_rows = np.vstack([deflated_rows, r_factor[column]])
                r_factor[column] = 0
    return is_kept
