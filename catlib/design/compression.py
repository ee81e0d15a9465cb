"""Reduce a matrix to a few rows with the same cross-products.

Covariates and the outcome are reduced by QR from their residuals. Sums of squares are quicker and
lose digits, so they are used only for many rows of columns that prove to be well conditioned.
"""

import itertools

import numpy as np
from scipy.linalg import lapack, solve_triangular

from catlib.aliases import FloatArray, IntArray
from catlib.design import lookup_tables
from catlib.design.model_matrix import ModelMatrix
from catlib.errors import InputError
from catlib.numerics.chunks import split_into_chunks
from catlib.numerics.qr import compute_chunked_r_factor, compute_qr_r_factor
from catlib.threads import map_in_threads

# Each cell's weight, each column's mean by cell, and the R factor of each slope group's deviations.
type _Reduction = tuple[FloatArray, FloatArray, FloatArray]

# Of the within-cell cross-products, over the raw ones. At this value they keep about 11 digits.
_MIN_CROSS_PRODUCT_EIGENVALUE = 1e-4
_MAX_GROUPED_COLUMNS = 6  # with more, QR is faster than summing each pair's products by group
_MAX_EXPLICIT_ENTRIES = 250_000_000  # 2 GB
_SLOPE_PIVOT_TOLERANCE = 1e-7  # smaller Cholesky pivots lose too many digits, so are projected
_CODE_PIVOT_TOLERANCE = 1e-12  # codes are either exactly collinear or well conditioned
_DEPENDENCE_TOLERANCE = 1e-18  # a smaller residual sum of squares is rounding error


def compress_rows(
    matrix: ModelMatrix, weights: FloatArray | None, *extras: FloatArray
) -> FloatArray:
    """Return a few rows with the weighted cross-products of [X, 1, *extras]."""
    return (_compress_by_projection if matrix.is_sparse else _compress_by_cells)(
        matrix, weights, extras
    )


def _compress_by_cells(
    matrix: ModelMatrix, weights: FloatArray | None, extras: tuple[FloatArray, ...]
) -> FloatArray:
    """Return one row of means per cell, then the R factor of the within-cell deviations."""
    multipliers = [part.multipliers for part in matrix.parts if part.multipliers is not None]
    continuous_columns = [*multipliers, *matrix.dense_values, *extras]
    cell_groups, group_cells = matrix.group_cells_by_slopes()
    arguments = matrix, cell_groups, weights, continuous_columns
    reduction = _reduce_by_cross_products(*arguments) or _reduce_by_qr(*arguments)
    cell_weights, means, within_factors = reduction
    cells = np.arange(matrix.cell_count)
    compressed = (np.vstack([np.ones(matrix.cell_count), means]) * np.sqrt(cell_weights)).T
    if continuous_columns:
        compressed = np.vstack(
            [compressed, np.column_stack([np.zeros(len(within_factors)), within_factors])]
        )
        cells = np.append(cells, group_cells.repeat(len(continuous_columns)))

    result = np.empty((len(compressed), matrix.column_count + 1 + len(extras)))
    slope_indices = iter(range(1, 1 + len(multipliers)))
    for part in matrix.parts:
        index = 0 if part.multipliers is None else next(slope_indices)
        result[:, part.columns] = part.table[cells] * compressed[:, [index]]
    result[:, matrix.column_count] = compressed[:, 0]
    explicit_columns = [*matrix.dense_columns, *range(matrix.column_count + 1, result.shape[1])]
    result[:, explicit_columns] = compressed[:, 1 + len(multipliers) :]
    return result


def _reduce_by_cross_products(
    matrix: ModelMatrix,
    cell_groups: IntArray,
    weights: FloatArray | None,
    columns: list[FloatArray],
) -> _Reduction | None:
    """Return None if the rows are few, or if the columns are too ill-conditioned for this."""
    row_count, cell_count = len(matrix.cell_indices), matrix.cell_count
    chunks = split_into_chunks(row_count, len(columns) + 1)
    if len(chunks) < 3 or not columns:
        return None
    if 4 * cell_count > chunks[0].stop:  # the chunks' sums would be as large as the data
        return None
    group_count = int(cell_groups.max()) + 1
    if group_count > 1 and len(columns) > _MAX_GROUPED_COLUMNS:
        return None
    dense_start = len(matrix.design.varying_slopes)
    dense_rows = range(dense_start, dense_start + len(matrix.dense_values))

    def sum_chunk(chunk: slice) -> tuple[FloatArray, FloatArray]:
        cells = matrix.cell_indices[chunk]
        block = np.empty((len(columns) + 1, len(cells)))
        roots = block[-1]
        np.sqrt(1 if weights is None else weights[chunk], out=roots)
        np.multiply(matrix.dense_values[:, chunk], roots, out=block[dense_start : dense_rows.stop])
        for index, values in enumerate(columns):
            if index not in dense_rows:
                np.multiply(values[chunk], roots, out=block[index])
        groups = cell_groups.take(cells) if group_count > 1 else cells
        products = _sum_pair_products(block[:-1], groups, group_count)
        return products, lookup_tables.sum_rows_by_index(cells, block, roots, cell_count)

    totals = zip(*map_in_threads(sum_chunk, chunks, row_count * len(columns)), strict=True)
    products, sums = (np.sum(values, axis=0) for values in totals)
    cell_weights, norms = sums[-1], np.sqrt(products.diagonal(axis1=1, axis2=2))
    means = sums[:-1] / np.where(cell_weights > 0, cell_weights, 1)
    if not np.all((norms > 0) & np.isfinite(norms)):
        return None
    between = _sum_pair_products(means * np.sqrt(cell_weights), cell_groups, group_count)
    within = (products - between) / (norms[:, :, None] * norms[:, None])
    if np.linalg.eigvalsh(within).min() < _MIN_CROSS_PRODUCT_EIGENVALUE:
        return None
    return cell_weights, means, np.concatenate(np.linalg.cholesky(within).mT * norms[:, None])


def _sum_pair_products(columns: FloatArray, groups: IntArray, group_count: int) -> FloatArray:
    """Return each group's cross-products of the rows of `columns`."""
    if group_count == 1:
        return np.dot(columns, columns.T)[None]  # unlike @, dot always releases the GIL
    products = np.empty((group_count, len(columns), len(columns)))
    for i, j in itertools.combinations_with_replacement(range(len(columns)), 2):
        sums = np.bincount(groups, columns[i] * columns[j], group_count)
        products[:, i, j] = products[:, j, i] = sums
    return products


def _reduce_by_qr(
    matrix: ModelMatrix,
    cell_groups: IntArray,
    weights: FloatArray | None,
    columns: list[FloatArray],
) -> _Reduction:
    cell_weights = lookup_tables.sum_by_index(matrix.cell_indices, weights, matrix.cell_count)
    means = np.empty((len(columns), matrix.cell_count))
    for mean, values in zip(means, columns, strict=True):
        sums = lookup_tables.sum_by_index(
            matrix.cell_indices, lookup_tables.multiply_optional(values, weights), matrix.cell_count
        )
        mean[:] = sums / np.where(cell_weights > 0, cell_weights, 1)
    if not columns:
        return cell_weights, means, np.zeros((0, 0))

    def compute_within_r_factor(group: IntArray | None) -> FloatArray:
        def compute_deviations(chunk: slice) -> FloatArray:
            rows = chunk if group is None else group[chunk]
            deviations = means.take(matrix.cell_indices[rows], axis=1)
            for values, mean in zip(columns, deviations, strict=True):
                np.subtract(values[rows], mean, out=mean)
            return (deviations if weights is None else deviations * np.sqrt(weights[rows])).T

        row_count = len(matrix.cell_indices if group is None else group)
        return compute_chunked_r_factor(compute_deviations, row_count, len(columns))

    if not cell_groups.any():
        return cell_weights, means, compute_within_r_factor(None)
    # A stable sort of small integers is a radix sort.
    row_groups = cell_groups.astype(np.min_scalar_type(cell_groups.max()))[matrix.cell_indices]
    order = np.argsort(row_groups, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(row_groups))[:-1])
    return cell_weights, means, np.vstack([*map(compute_within_r_factor, groups)])


def _compress_by_projection(
    matrix: ModelMatrix, weights: FloatArray | None, extras: tuple[FloatArray, ...]
) -> FloatArray:
    """Factor the cross-products of the coded columns, and project the other columns on them.

    Codes are far from collinear unless exactly so, and their cross-products are safe to factor.
    Slope columns can be nearly collinear, and those are projected too.
    """
    column_count, has_slopes = matrix.column_count, bool(matrix.design.varying_slopes)
    gram_matrix = lookup_tables.compute_cross_products(matrix.parts, weights, column_count)
    norms = np.sqrt(gram_matrix.diagonal())
    is_zero = norms == 0
    norms[is_zero] = 1
    tolerance = _SLOPE_PIVOT_TOLERANCE if has_slopes else _CODE_PIVOT_TOLERANCE
    factor, pivots, rank, _ = lapack.dpstrf(gram_matrix / np.outer(norms, norms), tol=tolerance)
    pivots -= 1
    r_factor = np.triu(factor[:rank]) * norms[pivots]
    leading_block = np.asfortranarray(r_factor[:, :rank])

    def project(values: FloatArray) -> FloatArray:
        """Replace `values` by their residuals, and return the projection's coordinates."""
        coordinates, coefficients = np.zeros(rank), np.zeros(column_count)
        for _ in range(2 if rank else 0):  # the second pass removes the first's rounding error
            sums = lookup_tables.rmatvec(
                matrix.parts, lookup_tables.multiply_optional(values, weights), column_count
            )
            step = solve_triangular(
                leading_block, sums[pivots[:rank]], trans="T", check_finite=False
            )
            coefficients[pivots[:rank]] = -solve_triangular(leading_block, step, check_finite=False)
            lookup_tables.add_predictions(values, matrix.parts, coefficients)
            coordinates += step
        return coordinates

    collinear_columns = [column for column in pivots[rank:] if has_slopes and not is_zero[column]]
    if collinear_columns:
        # If a random combination of them is exactly dependent on the others, then each one is.
        random_coefficients = np.zeros(column_count)
        random_coefficients[collinear_columns] = (
            np.random.default_rng(0).uniform(1, 2, len(collinear_columns))
            / norms[collinear_columns]
        )
        project(values := matrix @ random_coefficients)
        if np.sum(lookup_tables.multiply_optional(values**2, weights)) < _DEPENDENCE_TOLERANCE:
            collinear_columns = []
    if len(collinear_columns) * len(matrix.cell_indices) > _MAX_EXPLICIT_ENTRIES:
        name = matrix.design.names[collinear_columns[0]]
        raise InputError(
            f"{name} and {len(collinear_columns) - 1:,} other columns are nearly collinear, which "
            f"exceeds the memory limit for {len(matrix.cell_indices):,} rows. "
            "Centre the covariate within each group."
        )

    extra_vectors = [
        *map(matrix.extract_column, collinear_columns),
        np.ones(len(matrix.cell_indices)),
        *extras,
    ]
    residuals = np.vstack([matrix.dense_values, *extra_vectors])
    explicit_columns = [
        *matrix.dense_columns,
        *collinear_columns,
        *range(column_count, column_count + 1 + len(extras)),
    ]
    result = np.zeros((rank + len(explicit_columns), column_count + 1 + len(extras)))
    result[:rank, pivots] = r_factor
    for column, values in zip(explicit_columns, residuals, strict=True):
        result[:rank, column] = project(values)
    if weights is not None:
        residuals *= np.sqrt(weights)
    result[rank:, explicit_columns] = compute_qr_r_factor(residuals.T)
    return result
