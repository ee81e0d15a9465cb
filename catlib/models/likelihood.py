"""The maximum-likelihood estimator, for any family, with likelihood-ratio tests."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import scipy.linalg

from catlib.aliases import FloatArray
from catlib.design.model_matrix import ModelMatrix
from catlib.errors import SeparationError
from catlib.frame.columns import Column
from catlib.frame.factors import Factor
from catlib.interface.estimates import Covariance, Estimates, Parameters
from catlib.interface.links import IDENTITY, Link
from catlib.interface.protocol import (
    FittedModel,
    MeanDerivatives,
    ModelDescription,
    OutcomeCounts,
    compute_aic,
)
from catlib.interface.structure import ModelStructure
from catlib.models.family import Family
from catlib.models.sandwich import Sandwich
from catlib.models.separation import (
    describe_separated_cells,
    describe_separation,
    refuse_extreme_values,
)
from catlib.numerics.newton import Optimum, compute_inverse_factor, make_convergence_error, maximize
from catlib.numerics.profile import MaximizedLikelihood
from catlib.results.tables import Test, make_chi_square_test

_FIRST_CHECKED_ITERATION = 5  # most fits have converged by then, and pay for no check
_USUAL_ITERATIONS = 15  # a fit that needs more is checked for separation first
_MIN_OVERLAP_EXPECTED = 1e-9  # far above the solver's tolerance on the Newton decrement
_MAX_CONDITION_NUMBER = 1e10  # beyond it, standard errors have fewer than six digits
_SEPARATION_EFFECT = (
    "The likelihood keeps rising as a coefficient grows, so there is no finite estimate."
)


@dataclass(frozen=True, eq=False)
class LikelihoodModel[F: Family]:
    family: F
    maxima: list[Optimum]
    labels: ModelDescription  # the description, less what takes a pass over the rows
    outcome: Column
    outcome_counts: OutcomeCounts | None = None
    success_code: int | None = None

    outcome_transform = IDENTITY
    residual_sum_of_squares = None

    @property
    def structure(self) -> ModelStructure:
        return self.family.structure

    @property
    def link(self) -> Link:
        return self.family.link

    @cached_property
    def likelihood(self) -> MaximizedLikelihood | None:
        if self.sandwich is not None:
            return None
        return MaximizedLikelihood(self.family, self.maxima, self._bread, self.dispersion)

    @cached_property
    def sandwich(self) -> Sandwich | None:
        if not self.structure.frame.sampling.is_robust:
            return None
        return Sandwich(
            self.structure,
            self.compute_row_scores(),
            self.compute_information_roots,
            self._bread,
            equation_count=self.family.equation_count,
        )

    @cached_property
    def estimates(self) -> Estimates:
        if self.sandwich is None:
            covariance, df = Covariance(self._bread * self.dispersion**0.5), self.dispersion_df
        else:
            covariance, df = self.sandwich.covariance, np.inf
        return self.family.build_estimates(self.maxima[0].coordinates, covariance, df)

    @cached_property
    def dispersion(self) -> float:
        return 1

    @property
    def dispersion_df(self) -> float:
        """The degrees of freedom of an estimated dispersion; infinite if it is known."""
        return np.inf

    @cached_property
    def parameters(self) -> Parameters:
        return self.family.build_parameters(self.estimates)

    @cached_property
    def log_likelihood(self) -> float:
        if self.sandwich is not None or np.isfinite(self.dispersion_df):
            return np.nan
        return self.family.compute_log_likelihood(self.maxima[0])

    @property
    def parameter_count(self) -> int:
        return len(self.maxima[0].coordinates) + self.family.nuisance_count

    @cached_property
    def description(self) -> ModelDescription:
        if self.sandwich is not None:
            sampling = self.structure.frame.sampling
            errors = sampling.describe_errors()
            weights = (
                "" if sampling.weight_name is None else f", with {sampling.describe_weights()}"
            )
            return replace(
                self.labels,
                kind=f"{self.labels.kind} with {errors}{weights}",
                summary=f"{self.labels.summary}{weights}",
                test_name=f"Wald chi-square test with {errors}",
                error_notes=tuple(self.sandwich.list_notes()),
                is_robust=True,
            )
        aic = compute_aic(self)
        statistics = {"Log likelihood": (self.log_likelihood, 2), "AIC": (aic, 2)}
        return replace(self.labels, statistics=statistics)

    @cached_property
    def null_optimum(self) -> Optimum:
        """The maximum with no predictors, under the fit's own penalty if it has one."""
        constant = self.structure.constant
        free = np.zeros((self.family.basis.rank, 0)) if constant is None else constant[:, None]
        return self._maximize_within(free / (np.linalg.norm(free) or 1))

    def compute_residuals(self) -> None:
        return None

    def compute_observed_means(self) -> FloatArray | None:
        return None

    def predict_mean(self, matrix: ModelMatrix | FloatArray) -> FloatArray:
        return self.family.predict_mean(matrix, self.maxima[0].coordinates)

    def differentiate_mean(
        self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray
    ) -> MeanDerivatives:
        return self.family.differentiate_mean(matrix, coordinates)

    def compute_row_scores(self) -> FloatArray:
        """Differentiate each row's log likelihood in its components, as `Sandwich` needs."""
        means, slopes = self._differentiate_rows()
        codes, rows = cast(Factor, self.outcome).codes, np.arange(means.shape[1])
        return slopes[codes, :, rows].T / means[codes, rows]

    def compute_information_roots(self) -> FloatArray:
        means, slopes = self._differentiate_rows()
        return slopes / np.sqrt(np.maximum(means, np.finfo(float).tiny))[:, None]

    def compute_constraint_statistic(self, constraints: FloatArray) -> float:
        """Return twice the log likelihood that the constraints cost, or the Wald statistic."""
        if not len(constraints):
            return 0.0
        if self.sandwich is not None:
            coordinates = self.maxima[0].coordinates
            rows = np.kron(np.eye(self.family.equation_count), np.linalg.qr(constraints.T)[0].T)
            rows = np.pad(rows, [(0, 0), (0, len(coordinates) - rows.shape[1])])
            return self.sandwich.compute_wald_statistic(rows, rows @ coordinates)
        free = np.linalg.qr(constraints.T, mode="complete")[0][:, len(constraints) :]
        return 2 * (self.maxima[0].value - self._maximize_within(free).value)

    def compute_nested_statistic(self, smaller: FittedModel) -> float | None:
        # A penalized smaller model has another penalty.
        if self.labels.is_penalized or self.sandwich is not None:
            return None
        return 2 * (
            self.maxima[0].value - cast(MaximizedLikelihood, smaller.likelihood).optimum.value
        )

    def make_test(self, title: str, statistic: float, constraint_count: int, *notes: str) -> Test:
        df, method = constraint_count * self.family.equation_count, f"{self.labels.test_name}."
        if self.sandwich is not None:
            method = f"{self.description.test_name}."
            notes += (self.structure.describe_nonestimability(),) if np.isnan(statistic) else ()
        return make_chi_square_test(title, np.maximum(statistic, 0), df, method, *notes)

    @cached_property
    def _bread(self) -> FloatArray:
        """A root of the inverse information."""
        factor = compute_inverse_factor(self.family.compute_information(self.maxima[0]))
        if factor is None:
            raise make_convergence_error()
        return factor

    def _differentiate_rows(self) -> tuple[FloatArray, FloatArray]:
        means, *slopes = self.differentiate_mean(self.structure.matrix, self.maxima[0].coordinates)
        return means, np.concatenate(slopes, axis=1)

    def _maximize_within(self, free: FloatArray) -> Optimum:
        """Maximize with each equation confined to the orthonormal columns of `free`."""
        equation_count = self.family.equation_count
        extra_count = len(self.maxima[0].coordinates) - equation_count * len(free)
        directions = scipy.linalg.block_diag(*[free] * equation_count, np.eye(extra_count))
        start = directions @ (directions.T @ self.family.compute_start())
        return self.family.find_maxima(start, directions)[0]


def maximize_likelihood(
    family: Family, start: FloatArray | None = None, separation_advice: str = ""
) -> Optimum:
    """Find the maximum, or say why there is none. `separation_advice` ends that error."""
    start = family.compute_start() if start is None else start
    iterations = itertools.count()

    def is_diverging(coordinates: FloatArray) -> bool:
        iteration = next(iterations)
        if iteration == _FIRST_CHECKED_ITERATION and describe_separated_cells(family):
            return True
        return (
            iteration >= _FIRST_CHECKED_ITERATION
            and family.compute_min_expected(coordinates) <= _MIN_OVERLAP_EXPECTED
        )

    optimum = maximize(
        family.evaluate, start, max_iterations=_USUAL_ITERATIONS, should_stop=is_diverging
    )
    # Under separation, the distance to the maximum is at least the smallest fitted value. So a
    # converged fit with no tiny one proves that there is no separation.
    is_proven = optimum.converged and (
        family.compute_min_expected(optimum.coordinates) > _MIN_OVERLAP_EXPECTED
    )
    if not is_proven and (cause := describe_separation(family)):
        advice = separation_advice or f"{_SEPARATION_EFFECT} {family.separation_remedy}"
        raise SeparationError(f"{cause} {advice}")
    if not optimum.converged:
        optimum = maximize(family.evaluate, optimum.coordinates)
    family.check_optimum(optimum)
    if not is_proven and (
        not optimum.converged or np.linalg.cond(optimum.information) > _MAX_CONDITION_NUMBER
    ):
        refuse_extreme_values(family.structure.frame.covariates)
    return optimum.require_convergence(f"The fit for {family.outcome_name}")
