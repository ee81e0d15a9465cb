"""The R factor of a tall matrix, computed in chunks of rows."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from catlib.aliases import FloatArray
from catlib.numerics.chunks import split_into_chunks


def compute_qr_r_factor(matrix: FloatArray) -> FloatArray:
    """Return the square R factor, which has the same cross-products as `matrix`."""
    return compute_chunked_r_factor(matrix.__getitem__, *matrix.shape)


def compute_chunked_r_factor(
    read_rows: Callable[[slice], FloatArray], row_count: int, column_count: int
) -> FloatArray:
    """Return the R factor of a matrix that `read_rows` supplies in chunks."""
    if len(chunks := split_into_chunks(row_count, column_count)) > 1:
        return compute_qr_r_factor(
            np.vstack([compute_qr_r_factor(read_rows(chunk)) for chunk in chunks])
        )
    result = np.zeros((column_count, column_count))
    # dgeqrt works in blocks even on a narrow matrix, where it is twice as fast as dgeqrf.
    factored = lapack.dgeqrt(
        min(8 + column_count // 32, row_count, column_count), read_rows(slice(None))
    )[0]
    result[:row_count] = np.triu(factored[:column_count])
    return result
