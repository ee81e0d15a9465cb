"""What a model's design and rows can estimate, whatever the estimator is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catlib.aliases import BoolArray, FloatArray
from catlib.design.design import Design
from catlib.design.model_matrix import ModelMatrix
from catlib.design.nesting import Nesting, find_dummy_sets, find_nesting
from catlib.errors import InputError
from catlib.formatting import format_combination, format_list
from catlib.frame.model_frame import ModelFrame
from catlib.numerics.basis import RANK_TOLERANCE, OrthonormalBasis

ALIASED_MARK = "†"
ALIASED_NOTE = (
    f"{ALIASED_MARK} marks a coefficient that is not estimable by itself: its value depends on "
    "which column was dropped."
)
_CONSTANT_TOLERANCE = 1e-12  # the RMS residual at which the columns reproduce a column of ones
_NEGLIGIBLE_WEIGHT = 1e-9  # of a scaled column in a dependency


@dataclass(frozen=True, eq=False)
class ModelStructure:
    frame: ModelFrame
    design: Design
    matrix: ModelMatrix
    basis: OrthonormalBasis

    @classmethod
    def build(
        cls, frame: ModelFrame, matrix: ModelMatrix, compressed: FloatArray
    ) -> "ModelStructure":
        """`compressed` has the cross-products of the matrix, a column of ones and any others."""
        design = matrix.design
        basis = OrthonormalBasis(compressed, design.column_scales, design.column_rounding_errors)
        if not basis.rank:
            raise InputError(
                f"Every predictor in {frame.formula.text!r} is zero. Add an intercept."
            )
        return cls(frame, design, matrix, basis)

    @cached_property
    def constant(self) -> FloatArray | None:
        """The coordinates of a column of ones, or None if the model cannot fit a constant."""
        if self.frame.formula.has_intercept:
            return self.basis.coordinates[:, 0]
        residual = abs(self.basis.extra_residuals[0, 0]) / self.frame.nobs**0.5
        if self.design.has_constant or residual < _CONSTANT_TOLERANCE:
            return self.basis.extra_coordinates[:, 0]
        return None

    @cached_property
    def nesting(self) -> Nesting:
        return find_nesting(self.matrix, is_rank_deficient=not self.basis.is_kept.all())

    @cached_property
    def dummy_sets(self) -> list[dict[str, float]]:
        return find_dummy_sets(self.frame)

    @cached_property
    def coefficient_map(self) -> FloatArray:
        """The matrix from one equation's coordinates to its coefficients; NaN if dropped."""
        rows = self.basis.inverse
        if self.design.is_centered:
            rows = self.design.coefficient_rows @ rows
            rows = rows - self._null_space @ rows[~self.basis.is_kept]
        return np.where(self.basis.is_kept[:, None], rows, np.nan)

    @cached_property
    def is_aliased(self) -> BoolArray:
        """Which of the design's columns have a coefficient only because others were dropped."""
        if self.basis.is_kept.all():
            return ~self.basis.is_kept
        is_aliased = self.basis.is_kept.copy()
        is_aliased[is_aliased] = ~self.basis.is_estimable(self.design.coefficient_rows[is_aliased])
        return is_aliased

    @cached_property
    def _null_space(self) -> FloatArray:
        """Each dropped column, minus the combination of the user's columns that equals it."""
        null_space = self.basis.multiply_null_space(self.design.coefficient_rows)
        if not self.design.is_centered:
            return null_space
        return null_space @ np.linalg.inv(null_space[~self.basis.is_kept])

    def find_estimable_rows(self, matrix: ModelMatrix) -> BoolArray:
        """Return `basis.is_estimable` for the rows of `matrix`, without forming them."""
        if self.basis.is_kept.all():
            return np.ones(len(matrix.cell_indices), dtype=bool)
        scaling = np.diag(1 / self.design.column_scales)
        null_space = self.basis.project_onto_null_space(np.eye(len(scaling)))
        limits = RANK_TOLERANCE**2 * matrix.compute_squared_row_norms(scaling)
        return matrix.compute_squared_row_norms(null_space) <= limits

    def list_dependencies(self) -> list[str]:
        """Return an equation for each column that earlier columns determine."""
        names, scales, equations = np.array(self.design.names), self.design.column_scales, []
        dropped_columns = np.flatnonzero(~self.basis.is_kept)
        for dropped, null_vector in zip(dropped_columns, self._null_space.T, strict=True):
            weights = -null_vector
            weights[dropped] = 0
            is_involved = np.abs(weights * scales) > _NEGLIGIBLE_WEIGHT * scales[dropped]
            combination = format_combination(weights[is_involved], names[is_involved])
            equations.append(f"{names[dropped]} = {combination}")
        return equations

    def describe_nonestimability(self) -> str:
        """Say why an estimate or a test is NaN, and give the remedy."""
        factors, empty_cells = self.design.factors, []
        for term in self.frame.formula.terms:
            if len(term) > 1 and set(term) <= set(factors):
                has_rows = np.zeros([len(factors[name].levels) for name in term], dtype=bool)
                has_rows[tuple(self.matrix.cell_levels[name] for name in term)] = True
                empty_cells += [
                    self.format_cell(dict(zip(term, codes, strict=True)))
                    for codes in np.argwhere(~has_rows)
                ]
        if empty_cells:
            cells = format_list(empty_cells, quote=False, conjunction="or", max_items=4)
            return (
                f"There are no rows for {cells}. Compare cells that have rows, merge levels, or "
                "drop the interaction."
            )
        if self.basis.is_kept.all() and self.frame.clusters is not None:
            return "A clustered variance needs two clusters that differ in each level compared."
        if self.basis.is_kept.all():
            return "A robust variance needs two rows that differ in each cell. Merge sparse levels."
        equations = format_list(self.list_dependencies(), quote=False, max_items=4)
        return f"In every row, {equations}. Ask about a combination, or drop a redundant term."

    def format_cell(self, codes: Mapping[str, int]) -> str:
        parts = [f"{name} = {self.design.factors[name].levels[i]}" for name, i in codes.items()]
        return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"

    def list_coding_notes(self) -> list[str]:
        """Return a note for each factor in the model whose coding has no reference level."""
        matrices = (self.design.contrast_matrices[name] for name in self.contrasted_factors)
        return [matrix.note for matrix in matrices if matrix.reference is None]

    @cached_property
    def contrasted_factors(self) -> list[str]:
        """The factors whose coding matters, because some block gives up one of their columns."""
        blocks = self.design.blocks
        return [name for name in self.design.factors if any(b.reduced.get(name) for b in blocks)]
