"""Decide by linear programming whether predictors separate the outcomes.

They do when some direction in the coefficients makes no observation less likely and at least
one more likely: complete or quasi-complete separation.
"""

from collections.abc import Mapping

import numpy as np
import scipy
import scipy.sparse

from catlib.aliases import FloatArray, IntArray
from catlib.errors import ConvergenceError
from catlib.formatting import format_list
from catlib.frame.formula import Term
from catlib.models.family import Family
from catlib.numerics.newton import make_convergence_error

_CONSTRAINTS_PER_BATCH = 300
_MAX_DYNAMIC_RANGE = 1e4  # a covariate's range, over the range it would have if evenly spaced
# For margins between -1 and 1: HiGHS's tightest setting, a violation, and a strict inequality.
_SOLVER_TOLERANCE, _VIOLATION_TOLERANCE, _STRICT_MARGIN = 1e-10, 1e-12, 1e-9


def describe_separation(family: Family) -> str | None:
    """Name the cells or terms that separate the outcomes, or return None if they overlap."""
    causes = describe_separated_cells(family)
    if not causes:
        terms = _find_separating_terms(_SeparationProgram(family))
        if terms is None:
            return None
        refuse_extreme_values(family.structure.frame.covariates)
        verb = "predicts" if len(terms) == 1 else "predict"
        causes = [
            f"{format_list(terms, quote=False)} {verb} {family.outcome_name} perfectly in "
            "some or all of the rows"
        ]
    return f"Separation: {format_list(causes, quote=False, max_items=6)}."


def refuse_extreme_values(covariates: Mapping[str, FloatArray]) -> None:
    """After a failed fit, name a value so extreme that the others differ by rounding error."""
    for name, columns in covariates.items():
        for values in map(np.unique, columns.T):
            if len(values) < 3:
                continue
            spacing = np.quantile(np.diff(values), 0.5, method="lower")
            if np.ptp(values) > _MAX_DYNAMIC_RANGE * spacing * len(values):
                median = np.quantile(values, 0.5, method="lower")
                extreme = values[np.abs(values - median).argmax()]
                raise ConvergenceError(
                    f"{name} has the extreme value {extreme:g}, against a median of {median:g}, "
                    "so the fit cannot be computed accurately. If it is a code for a missing "
                    "value or a mistake, set it to NaN. Otherwise fit its logarithm."
                )


def describe_separated_cells(family: Family) -> list[str]:
    """Describe the cells of the first term of factors that has any without a finite estimate."""
    structure, matrix, causes = family.structure, family.structure.matrix, []
    for term in structure.frame.formula.terms:
        if not set(term) <= set(structure.design.factors):
            continue
        group_of_cell, example_cells = matrix.group_cells(term)
        group_of_unit = group_of_cell[family.units.cell_indices]
        counts = np.array([np.bincount(group_of_unit, row) for row in family.counts])
        for group in np.flatnonzero((counts == 0).any(axis=0)):
            if observed := family.describe_separated_group(counts[:, group]):
                codes = {name: matrix.cell_levels[name][example_cells[group]] for name in term}
                cell = structure.format_cell(codes)
                causes.append(f"{family.outcome_name} is {observed} for {cell}")
        if causes:
            break
    return causes


def _find_separating_terms(program: "_SeparationProgram") -> list[str] | None:
    """Return a minimal set of terms that separates the outcomes, or None if they overlap."""
    all_terms = list(program.design.formula.terms)
    # A few rows usually name the terms, which then take one check against every row.
    for is_exact in (False, False, True):
        if not program.is_separable(all_terms, is_exact=is_exact):
            return None
        terms = all_terms
        for term in reversed(all_terms):
            others = [other for other in terms if other != term]
            if program.is_separable(others, is_exact=is_exact):
                terms = others
        if is_exact or program.is_separable(terms, is_exact=True):
            break
    return [":".join(term) for term in terms]


class _SeparationProgram:
    """Maximizes the sum of all margins, with only the `active` ones kept from being negative."""

    def __init__(self, family: Family) -> None:
        self.units, self.design = family.units, family.structure.design
        self.equation_count, self.unit_count = family.equation_count, len(self.units.cell_indices)
        # With the identity for a design, a constraint has weights on the units' linear predictors.
        identity = scipy.sparse.eye_array(self.unit_count, format="csr")
        self.weights = family.build_separation_constraints(identity).tocsr()
        totals, extra_totals = self._split(self.weights.sum(axis=0), self.unit_count)
        gradients = [self.units.rmatvec(total) / self.design.column_scales for total in totals]
        self.objective = -np.concatenate([*gradients, extra_totals])
        self.batch_size = max(_CONSTRAINTS_PER_BATCH, 4 * len(self.objective))
        count = self.weights.shape[0]
        self.active = np.arange(0, count, 1 + count // self.batch_size)
        self.rows = self._build_rows(self.active)

    def is_separable(self, terms: list[Term], *, is_exact: bool) -> bool:
        """Unless `is_exact`, only False is certain, since a constraint may yet be violated."""
        design, is_free = self.design, np.ones(len(self.objective))
        excluded = design.get_term_columns(*(set(design.formula.terms) - set(terms)))
        self._split(is_free, len(design.names))[0][:, excluded] = 0
        options = {
            f"{kind}_feasibility_tolerance": _SOLVER_TOLERANCE for kind in ("primal", "dual")
        }
        while True:
            solution = scipy.optimize.linprog(
                self.objective,
                -self.rows,
                np.zeros(len(self.active)),
                bounds=np.column_stack([-is_free, is_free]),
                options=options,
            )
            if not solution.success:
                raise make_convergence_error()
            if not is_exact or not solution.x.any():
                return bool(-solution.fun > _STRICT_MARGIN)
            directions, extras = self._split(solution.x, len(design.names))
            predictors = [self.units @ (row / design.column_scales) for row in directions]
            margins = self.weights @ np.concatenate([*predictors, extras])
            is_violated = margins < -_VIOLATION_TOLERANCE
            is_violated[self.active] = False
            if not len(violated := np.flatnonzero(is_violated)):
                return bool(margins.max() > _STRICT_MARGIN)
            count = min(self.batch_size, len(violated))
            worst = violated[np.argpartition(margins[violated], count - 1)[:count]]
            self.active = np.append(self.active, worst)
            self.rows = scipy.sparse.vstack([self.rows, self._build_rows(worst)], "csr")

    def _split(self, values: FloatArray, length: int) -> tuple[FloatArray, FloatArray]:
        """Return views of `length` values for each equation, and of the further parameters."""
        size = self.equation_count * length
        return values[:size].reshape(-1, length), values[size:]

    def _build_rows(self, indices: IntArray) -> scipy.sparse.csr_array:
        """Return the constraints `indices` as weights on the scaled coefficients."""
        weights, size = self.weights[indices], self.equation_count * self.unit_count
        units = np.unique(weights.indices[weights.indices < size] % self.unit_count)
        design_rows = self.units.to_sparse(units) / self.design.column_scales
        starts = range(0, size, self.unit_count)
        blocks = [weights[:, start + units] @ design_rows for start in starts]
        return scipy.sparse.hstack([*blocks, weights[:, size:]], "csr")
