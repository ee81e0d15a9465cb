"""What a likelihood defines, and the linear algebra that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse

from catlib.aliases import FloatArray
from catlib.design.compression import compress_rows
from catlib.design.model_matrix import ModelMatrix
from catlib.formatting import format_list
from catlib.interface.estimates import Covariance, Estimates, Parameters
from catlib.interface.links import LOGIT
from catlib.interface.protocol import MeanDerivatives, OutcomeCounts, differentiate_link
from catlib.interface.structure import ModelStructure
from catlib.numerics.chunks import split_into_chunks
from catlib.numerics.newton import Derivatives, Evaluation, Optimum, maximize
from catlib.threads import map_in_threads

# From some units' linear predictors and data: their total log likelihood, and each one's first
# derivative and negated second derivative.
type UnitLikelihood = Callable[..., tuple[float, FloatArray, FloatArray]]

_MAX_UNCOMPRESSED_ROWS = 500  # too few to be worth compressing at each iteration
_MAX_COPIED_ENTRIES = 2_000_000  # a larger copy takes longer to make than it saves


class Family(ABC):
    """A log likelihood, as a function of coordinates in the orthonormal basis.

    The coordinates are those of each equation, followed by any further parameters. `units` is the
    design, with rows that the likelihood cannot tell apart merged, and `counts` has a column of
    their outcomes for each.
    """

    link = LOGIT
    equation_count = 1
    nuisance_count = 0  # parameters that `evaluate` maximizes out
    is_unimodal = True
    is_smooth = True
    has_bounded_domain = False
    separation_remedy = "Merge sparse levels with cl.merge_levels, or leave the term out."

    def __init__(self, structure: ModelStructure, units: ModelMatrix, counts: FloatArray) -> None:
        self.structure, self.basis = structure, structure.basis
        self.units, self.counts = units, counts
        self.outcome_name = structure.frame.formula.outcome.name

    @abstractmethod
    def evaluate(self, coordinates: FloatArray) -> Evaluation: ...

    @abstractmethod
    def compute_start(self) -> FloatArray:
        """Return the estimates of the model with no predictors."""

    @abstractmethod
    def build_separation_constraints(self, rows: scipy.sparse.csr_array) -> scipy.sparse.sparray:
        """Return a row for each way in which an observation can become more likely.

        `rows` is the design. The columns are each equation's, then any further parameters.
        """

    @abstractmethod
    def describe_separated_group(self, counts: FloatArray) -> str | None:
        """Complete "the outcome is ...", if a group with these counts has no finite estimate."""

    @abstractmethod
    def compute_min_expected(self, coordinates: FloatArray) -> float:
        """Return the smallest of the fitted values that separation would drive to zero."""

    def predict_mean(self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray) -> FloatArray:
        return self.link.inverse(self.compute_linear_predictor(matrix, coordinates))[None]

    def differentiate_mean(
        self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray
    ) -> MeanDerivatives:
        return differentiate_link(self.link, self.compute_linear_predictor(matrix, coordinates))

    def check_optimum(self, optimum: Optimum) -> None:  # noqa: B027
        """Raise an error if `optimum` is on the boundary of the parameter space."""

    def compute_log_likelihood(self, optimum: Optimum) -> float:
        """Return the log likelihood with its constant, and without any penalty."""
        return optimum.value

    def compute_information(self, optimum: Optimum) -> FloatArray:
        """Return the information matrix that standard errors come from."""
        return optimum.information

    def build_estimates(
        self, coordinates: FloatArray, covariance: Covariance, df: float
    ) -> Estimates:
        return Estimates(self.basis, coordinates, covariance, df, self.equation_count)

    def build_parameters(self, estimates: Estimates) -> Parameters:
        names, rows = pd.Index(self.structure.design.names), self.structure.coefficient_map
        return Parameters.build(estimates, names, rows, np.arange(len(names)))

    def find_maxima(self, start: FloatArray, directions: FloatArray | None = None) -> list[Optimum]:
        return [maximize(self.evaluate, start, directions).require_convergence()]

    def compute_linear_predictor(
        self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray
    ) -> FloatArray:
        return matrix @ (self.basis.inverse @ coordinates)

    def evaluate_units(
        self, unit_likelihood: UnitLikelihood, coordinates: FloatArray, *columns: FloatArray
    ) -> Evaluation:
        """Sum `unit_likelihood(linear_predictor, *columns)`, reading each chunk of units once."""
        coefficients = self.basis.inverse.dot(coordinates)  # unlike @, dot releases the GIL

        def evaluate_chunk(
            chunk: tuple[slice, ModelMatrix],
        ) -> tuple[float, FloatArray, FloatArray]:
            rows, units = chunk
            value, slopes, curvatures = unit_likelihood(
                units @ coefficients, *(column[rows] for column in columns)
            )
            return value, units.rmatvec(slopes), curvatures

        results = map_in_threads(evaluate_chunk, self._unit_chunks, self.counts.size)
        values, scores, curvatures = zip(*results, strict=True)

        def compute_derivatives() -> Derivatives:
            yield np.dot(sum(scores), self.basis.inverse)
            yield self.compute_gram(np.concatenate(curvatures))

        return float(sum(values)), compute_derivatives

    def compute_score(self, residuals: FloatArray) -> FloatArray:
        """Return X' residuals for the units, in the orthonormal coordinates."""
        return self.basis.inverse.T @ self.units.rmatvec(residuals)

    def compute_gram(self, weights: FloatArray) -> FloatArray:
        """Return X' diag(weights) X for the units, in the orthonormal coordinates."""
        if (columns := self._dense_units) is None:
            compressed = compress_rows(self.units, weights)[:, :-1] @ self.basis.inverse
            return compressed.T @ compressed
        gram = np.zeros((len(columns), len(columns)))
        for chunk in split_into_chunks(len(weights), len(columns)):
            weighted = columns[:, chunk] * np.sqrt(weights[chunk])
            gram += weighted @ weighted.T  # NumPy sees the symmetry, and computes half
        return gram

    @cached_property
    def _unit_chunks(self) -> list[tuple[slice, ModelMatrix]]:
        # Covariates are only read, so they take less of the cache than the other arrays.
        width = max(len(self.counts), len(self.units.dense_values) // 2)
        chunks = split_into_chunks(len(self.units.cell_indices), width)
        return [(rows, self.units.slice_rows(rows)) for rows in chunks]

    @cached_property
    def _dense_units(self) -> FloatArray | None:
        """The units written out, a column each, where compressing them would save little."""
        units = self.units
        extra_row_count = len(units.cell_indices) - units.cell_count
        has_few_rows = not units.is_sparse and extra_row_count <= _MAX_UNCOMPRESSED_ROWS
        is_mostly_dense = units.column_count <= 2 * len(units.dense_values)
        is_small = len(units.cell_indices) * units.column_count <= _MAX_COPIED_ENTRIES
        if has_few_rows or (is_mostly_dense and (is_small or units.is_sparse)):
            return self.basis.inverse.T @ units.to_dense().T
        return None


class CategoricalFamily(Family):
    """A family whose `counts` has a row for each level of the outcome."""

    def __init__(self, structure: ModelStructure, outcome: OutcomeCounts) -> None:
        super().__init__(structure, outcome.units, outcome.counts)
        self.outcome, self.trials = outcome, outcome.trials

    def compute_gram(self, weights: FloatArray) -> FloatArray:
        # The coordinates are orthonormal under the trials, and the null model's weights are a
        # multiple of those. The last unit rules out nearly all other weights.
        ratio = weights[0] / self.trials[0]
        if weights[-1] == ratio * self.trials[-1] and np.array_equal(weights, ratio * self.trials):
            return ratio * np.eye(self.basis.rank)
        return super().compute_gram(weights)

    def is_separated(self, counts: FloatArray) -> bool:
        return bool((counts == 0).any())

    def describe_separated_group(self, counts: FloatArray) -> str | None:
        if not self.is_separated(counts):
            return None
        levels = np.array(self.outcome.levels, dtype=object)
        if np.count_nonzero(counts) == 1:
            return f"always {format_list(levels[counts > 0])}"
        return f"never {format_list(levels[counts == 0], conjunction='or')}"

    def compute_min_expected(self, coordinates: FloatArray) -> float:
        return float(self.predict_mean(self.units, coordinates).min())
