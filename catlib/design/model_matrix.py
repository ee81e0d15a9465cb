"""The model matrix, stored once per cell (combination of levels) instead of once per row."""

import copy
import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import scipy.sparse

from catlib.aliases import FloatArray, IntArray
from catlib.design import lookup_tables
from catlib.design.design import Block, Design, compute_kronecker_product
from catlib.design.lookup_tables import LookupTable, Part, densify, multiply_optional
from catlib.frame.columns import Column
from catlib.frame.factors import Factor
from catlib.threads import map_in_threads

_ALL_ROWS = slice(None)
_MAX_DENSE_ENTRIES = 1_000_000  # cells times columns; larger lookup tables are sparse
_MAX_BUNDLE_CELLS = 700  # the cross-tabulation of two bundles must fit in the CPU cache
_MAX_CELL_INDEX = 2**62  # larger mixed-radix indices could overflow int64


def find_cells(
    codes: Sequence[IntArray], level_counts: Sequence[int], row_count: int
) -> tuple[IntArray, IntArray]:
    """Return each row's cell index, and the index of one row in each cell."""
    indices, cell_count = np.zeros(row_count, dtype=np.intp), 1
    for column, level_count in zip(codes, level_counts, strict=True):
        if cell_count * level_count > _MAX_CELL_INDEX:
            indices, cell_count = pd.factorize(indices)[0], row_count
        indices *= level_count
        indices += column
        cell_count *= level_count
    if cell_count > 4 * row_count + 1024:  # mostly empty cells, so hash instead of tabulating
        indices, unique_indices = pd.factorize(indices)
        cell_count = len(unique_indices)
    representatives = np.full(cell_count, -1)
    representatives[indices] = np.arange(row_count)
    is_present = representatives >= 0
    if not is_present.all():
        indices = (np.cumsum(is_present) - 1)[indices]
    return indices, representatives[is_present]


class ModelMatrix:
    """Columns that depend on a factor are in `parts`; the others are in `dense_values`.

    With few cells, every part has a lookup table of all the cells. With many, that table would
    be as large as the matrix, so the blocks are grouped into bundles with one sparse table each.
    """

    def __init__(
        self, design: Design, values: Mapping[str, Column], row_count: int, *, centered: bool = True
    ) -> None:
        self.design, self.column_count = design, len(design.names)
        factors = {name: value for name, value in values.items() if isinstance(value, Factor)}
        self.cell_indices, representatives = find_cells(
            [factor.codes for factor in factors.values()],
            [len(factor.levels) for factor in factors.values()],
            row_count,
        )
        self.cell_count = len(representatives)
        self.cell_levels = {name: factor.codes[representatives] for name, factor in factors.items()}
        self.is_sparse = self.cell_count * self.column_count > _MAX_DENSE_ENTRIES

        covariates = {
            name: value.reshape(row_count, -1)
            for name, value in values.items()
            if not isinstance(value, Factor)
        }
        residuals = design.centering.residualize(covariates) if centered else {}

        def compute_products(product_indices: Sequence[int]) -> FloatArray:
            products = [design.products[index] for index in product_indices]
            unchanged_columns = [
                covariates[name][:, column]
                for (name, column), *other_operands in products
                if not (
                    other_operands or design.shifts[name][column] or (name, column) in residuals
                )
            ]
            shared = _find_shared_rows(unchanged_columns)
            if shared is not None and len(shared) == len(products):
                return shared
            result = np.empty((len(products), row_count))

            def fill_row(index: int) -> None:
                row, product = result[index], products[index]
                for operand_index, (name, column) in enumerate(product):
                    covariate = covariates[name][:, column]
                    shift = design.shifts[name][column] * centered
                    if (name, column) in residuals:
                        covariate, shift = residuals[name, column], 0
                    if operand_index:
                        row *= covariate - shift
                    else:
                        np.subtract(covariate, shift, out=row)

            map_in_threads(fill_row, range(len(result)), result.size)
            return result

        self.dense_columns = np.flatnonzero(
            ~np.isin(design.product_indices, [0, *design.varying_slopes])
        )
        self.dense_values = compute_products(design.product_indices[self.dense_columns].tolist())
        self._multipliers = {0: None} | dict(
            zip(design.varying_slopes, compute_products(design.varying_slopes), strict=True)
        )
        self.parts = self._build_parts()

    def collapse_cells(self) -> "ModelMatrix":
        """Return a matrix with one row per cell. The model must have no covariates."""
        matrix = copy.copy(self)
        matrix.cell_indices = np.arange(self.cell_count)
        matrix.dense_values = self.dense_values[:, : self.cell_count]
        matrix.parts = matrix._build_parts()
        return matrix

    def replace_level(self, name: str, code: int) -> "ModelMatrix":
        """Return a matrix in which the factor `name` has level `code` in every row."""
        matrix = copy.copy(self)
        matrix.cell_levels = self.cell_levels | {name: np.full(self.cell_count, code)}
        matrix.parts = matrix._build_parts()
        return matrix

    def slice_rows(self, rows: slice) -> "ModelMatrix":
        """Return a view of `rows`, which keeps every cell."""
        matrix = copy.copy(self)
        matrix.cell_indices, matrix.dense_values = (
            self.cell_indices[rows],
            self.dense_values[:, rows],
        )
        matrix._multipliers = {
            index: None if values is None else values[rows]
            for index, values in self._multipliers.items()
        }
        matrix.parts = [part.slice_rows(rows) for part in self.parts]
        return matrix

    def extract_column(self, index: int) -> FloatArray:
        return self @ np.eye(1, self.column_count, index)[0]

    def group_cells(self, names: Sequence[str]) -> tuple[IntArray, IntArray]:
        """Group cells by the factors `names`. Return each cell's group, and a cell per group."""
        level_counts = [len(self.design.factors[name].levels) for name in names]
        return find_cells([self.cell_levels[name] for name in names], level_counts, self.cell_count)

    def __matmul__(self, coefficients: FloatArray) -> FloatArray:
        dense_product = _multiply_vector(self.dense_values.T, coefficients[self.dense_columns])
        return lookup_tables.add_predictions(dense_product, self.parts, coefficients)

    def rmatvec(self, values: FloatArray) -> FloatArray:
        """Return X.T @ values."""
        result = lookup_tables.rmatvec(self.parts, values, self.column_count)
        result[self.dense_columns] = _multiply_vector(self.dense_values, values)
        return result

    def sum_by_group(self, groups: IntArray, group_count: int, values: FloatArray) -> FloatArray:
        """Return the sums of the rows, each times its entry of `values`, by group."""
        result = np.empty((group_count, self.column_count))
        for column, row in zip(self.dense_columns, self.dense_values, strict=True):
            result[:, column] = np.bincount(groups, row * values, group_count)
        for part in self.parts:
            entries = multiply_optional(part.multipliers, values), (groups, part.row_indices)
            sums = scipy.sparse.coo_array(entries, shape=(group_count, part.table.shape[0]))
            result[:, part.columns] = densify(sums @ part.table)
        return result

    def take_dense_rows(self, rows: IntArray | slice) -> FloatArray:
        result = np.empty((len(self.cell_indices[rows]), self.column_count))
        result[:, self.dense_columns] = self.dense_values[:, rows].T
        for part in self.parts:
            multipliers = None if part.multipliers is None else part.multipliers[rows][:, None]
            codes = densify(part.table[part.row_indices[rows]])
            result[:, part.columns] = multiply_optional(codes, multipliers)
        return result

    def compute_squared_row_norms(self, factor: FloatArray) -> FloatArray:
        """Return the squared row norms of X @ factor: leverages, or prediction variances."""
        dense_product = factor[self.dense_columns]
        result = np.einsum(
            "ji,ji->i", dense_product @ dense_product.T @ self.dense_values, self.dense_values
        )
        tables = [part.table @ factor[part.columns] for part in self.parts]
        for index, (first, table) in enumerate(zip(self.parts, tables, strict=True)):
            for inner_products, values in zip(
                2 * dense_product @ table.T, self.dense_values, strict=True
            ):
                result += multiply_optional(
                    first.multipliers, inner_products.take(first.row_indices) * values
                )
            for second, other in zip(self.parts[: index + 1], tables, strict=False):
                if first.row_indices is second.row_indices:
                    inner_products, indices = np.einsum("ck,ck->c", table, other), first.row_indices
                else:
                    inner_products, indices = table @ other.T, first.compute_pair_indices(second)
                cross_terms = inner_products * (1 if first is second else 2)
                result += multiply_optional(
                    first.multipliers,
                    multiply_optional(second.multipliers, cross_terms.take(indices)),
                )
        return np.maximum(result, 0, out=result)

    def to_dense(self) -> FloatArray:
        """Return the matrix as a dense array."""
        result = np.empty((self.column_count, len(self.cell_indices)))
        result[self.dense_columns] = self.dense_values
        for part in self.parts:
            for column, codes in zip(part.columns, densify(part.table).T, strict=True):
                result[column] = multiply_optional(part.multipliers, codes.take(part.row_indices))
        return result.T

    def to_sparse(self, rows: IntArray | slice = _ALL_ROWS) -> scipy.sparse.csr_array:
        submatrices = [scipy.sparse.csr_array(self.dense_values[:, rows].T)]
        for part in self.parts:
            submatrix = scipy.sparse.csr_array(part.table)[part.row_indices[rows]]
            submatrices.append(
                submatrix if part.multipliers is None else submatrix * part.multipliers[rows, None]
            )
        order = np.concatenate([self.dense_columns, *(part.columns for part in self.parts)])
        return scipy.sparse.hstack(submatrices, "csr")[:, np.argsort(order)]

    def group_cells_by_slopes(self) -> tuple[IntArray, IntArray]:
        """Call `group_cells` with the factors that interact with a covariate."""
        slope_variables = {
            name
            for block in self.design.blocks
            if block.reduced.keys() & self.design.covariate_column_counts
            for name in block.reduced
        }
        return self.group_cells([name for name in self.cell_levels if name in slope_variables])

    def _build_parts(self) -> list[Part]:
        result = []
        for names, blocks in self._group_blocks():
            row_indices: IntArray = self.cell_indices
            cells: IntArray = np.arange(self.cell_count)
            if self.is_sparse:
                cell_groups, cells = self.group_cells(sorted(names))
                row_indices = cell_groups.take(self.cell_indices)
            tables = [self._encode_block(block, cells) for block in blocks]
            table = scipy.sparse.hstack(tables, "csr") if self.is_sparse else np.hstack(tables)
            columns = np.concatenate([block.columns for block in blocks])
            for product_index, multipliers in self._multipliers.items():
                subset = np.flatnonzero(self.design.product_indices[columns] == product_index)
                if len(subset):
                    result.append(Part(columns[subset], table[:, subset], row_indices, multipliers))
        return result

    def _group_blocks(self) -> list[tuple[set[str], list[Block]]]:
        """Return bundles: sets of factors with few cells, and the blocks that depend on each."""
        if not self.is_sparse:
            return [(set(self.cell_levels), self.design.blocks)]
        level_counts = {name: len(factor.levels) for name, factor in self.design.factors.items()}

        def count_cells(names: Collection[str]) -> int:
            return math.prod(level_counts.get(name, 1) for name in names)

        bundles: list[tuple[set[str], list[Block]]] = []
        for block in sorted(self.design.blocks, key=lambda block: -count_cells(block.reduced)):
            block_factors = block.reduced.keys() & self.cell_levels
            for names, blocks in bundles:
                if (
                    block_factors <= names
                    or count_cells(names | block_factors) <= _MAX_BUNDLE_CELLS
                ):
                    names |= block_factors
                    blocks.append(block)
                    break
            else:
                bundles.append((block_factors, [block]))
        return bundles

    def _encode_block(self, block: Block, cells: IntArray) -> LookupTable:
        """Return the codes of `block`, with one row for each of `cells`."""
        codes: list[FloatArray] = []
        levels: list[IntArray] = []
        for name, reduced in block.reduced.items():
            if name in self.cell_levels:
                codes.append(self.design.get_coding_matrix(name, reduced))
                levels.append(self.cell_levels[name][cells])
            else:
                codes.append(np.ones((1, self.design.covariate_column_counts[name])))
                levels.append(np.zeros(len(cells), dtype=np.intp))
        if self.is_sparse and codes:
            sparse_codes = [scipy.sparse.csr_array(matrix) for matrix in codes]
            product = compute_kronecker_product(sparse_codes, scipy.sparse.kron)
            indices = np.ravel_multi_index(levels, [len(matrix) for matrix in codes], order="F")
            return scipy.sparse.csr_array(product)[indices]
        table = np.ones((len(cells), 1))
        for matrix, rows in zip(codes, levels, strict=True):  # only the cells that have rows
            table = (matrix[rows][:, :, None] * table[:, None, :]).reshape(len(cells), -1)
        return scipy.sparse.csr_array(table) if self.is_sparse else table


def _find_shared_rows(vectors: Sequence[FloatArray]) -> FloatArray | None:
    """Return the first rows of a matrix if `vectors` are views of them, which saves a copy."""
    base = vectors[0].base if vectors else None
    if not isinstance(base, np.ndarray) or base.ndim != 2 or len(base) < len(vectors):
        return None
    is_shared = all(
        (vector.ctypes.data, vector.shape, vector.flags.contiguous)
        == (row.ctypes.data, row.shape, row.flags.contiguous)
        for vector, row in zip(vectors, base, strict=False)
    )
    return base[: len(vectors)] if is_shared else None


def _multiply_vector(matrix: FloatArray, vector: FloatArray) -> FloatArray:
    """`@` is several times slower than this for a single column, and holds the GIL for one row."""
    if len(vector) == 1:
        return matrix[:, 0] * vector
    return np.dot(matrix, vector) if len(matrix) == 1 else matrix @ vector
