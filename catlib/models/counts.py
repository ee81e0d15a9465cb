"""The Poisson and negative binomial likelihoods, with the log link."""

import numpy as np
import pandas as pd
import scipy.sparse
from scipy import special

from catlib.aliases import FloatArray
from catlib.design.model_matrix import ModelMatrix
from catlib.errors import ConvergenceError
from catlib.frame.columns import require_numbers
from catlib.interface.links import LOG
from catlib.interface.structure import ModelStructure
from catlib.models.binomial import evaluate_binomial
from catlib.models.family import Family
from catlib.numerics.newton import (
    Derivatives,
    Evaluation,
    Optimum,
    compute_inverse_factor,
    maximize,
)

_MAX_LOG_MEAN = 300  # a trial step beyond this is rejected before its exponential overflows
_MAX_THETA = 1e9  # the negative binomial is then a Poisson
_STIRLING_THETA = 100  # above it, Stirling's series has a smaller error than differences of gammas


class Poisson(Family):
    """`counts` holds each unit's total exposure and total events."""

    link = LOG

    def __init__(self, structure: ModelStructure, units: ModelMatrix, counts: FloatArray) -> None:
        super().__init__(structure, units, counts)
        self.exposures, self.events = counts

    def evaluate(self, coordinates: FloatArray) -> Evaluation:
        return self.evaluate_units(_differentiate_poisson, coordinates, self.exposures, self.events)

    def compute_start(self) -> FloatArray:
        constant = self.structure.constant
        # Without a constant, use its projection: a rate of 1 can be far too large.
        ones = self.basis.extra_coordinates[:, 0] if constant is None else constant
        return ones * np.log(self.events.sum() / self.exposures.sum())

    def compute_log_likelihood(self, optimum: Optimum) -> float:
        frame = self.structure.frame
        observed = require_numbers(frame.outcome)
        offsets = 0 if frame.exposure is None else observed * np.log(frame.exposure)
        return optimum.value + frame.compute_sum(offsets - special.gammaln(observed + 1))

    def compute_unit_deviances(
        self, observed: FloatArray, sizes: FloatArray, linear_predictor: FloatArray
    ) -> FloatArray:
        return 2 * special.kl_div(observed, sizes * np.exp(linear_predictor))

    def compute_variances(self, means: FloatArray, linear_predictor: FloatArray) -> FloatArray:
        return means

    def compute_min_expected(self, coordinates: FloatArray) -> float:
        return float((self.exposures * self.predict_mean(self.units, coordinates)).min())

    def build_separation_constraints(self, rows: scipy.sparse.csr_array) -> scipy.sparse.sparray:
        return scipy.sparse.vstack([rows[self.events > 0], -rows])

    def describe_separated_group(self, counts: FloatArray) -> str | None:
        return None if counts[1] else "always 0"


class NegativeBinomial(Poisson):
    """The variance is mean + mean² / theta. Each evaluation maximizes over theta.

    The units are the rows, since the sum of such counts does not determine their likelihood.
    """

    nuisance_count = 1

    def __init__(self, poisson: Poisson, start: FloatArray) -> None:
        """`start` maximizes the `poisson` likelihood."""
        structure, frame = poisson.structure, poisson.structure.frame
        self.observed = require_numbers(frame.outcome)
        ones = np.ones(len(self.observed))
        self.frequencies = ones if frame.row_weights is None else frame.row_weights
        self.sizes = ones if frame.exposure is None else frame.exposure
        self._log_sizes = np.log(self.sizes)
        counts = np.array([self.sizes, self.observed]) * self.frequencies
        super().__init__(structure, structure.matrix, counts)
        indices, distinct = pd.factorize(self.observed)
        self._distinct = distinct[distinct > 0]
        self._distinct_frequencies = np.bincount(indices, self.frequencies)[distinct > 0]
        # The line search allows for rounding in proportion to the objective, whose terms are of
        # this size before they cancel.
        self._rounding_scale = 10 * frame.compute_sum(
            (1 + self.observed) * np.log(2 + self.observed)
        )

        means = np.exp(self._predict_log_counts(start))
        # The score of 1 / theta at the Poisson fit, and a moment estimate of theta.
        excess_variance = frame.compute_sum((self.observed - means) ** 2 - self.observed)
        squared_means = frame.compute_sum(means**2)
        if excess_variance * _MAX_THETA <= squared_means:
            raise ConvergenceError(
                f"{self.outcome_name} shows no overdispersion: it varies no more than Poisson "
                "counts do, so the negative binomial's theta is infinite. Use family='poisson', "
                "or 'quasipoisson' if it varies less."
            )
        self.theta = squared_means / excess_variance
        self.theta = self._estimate_theta(self._predict_log_counts(start))

    def evaluate(self, coordinates: FloatArray) -> Evaluation:
        log_rates = self.compute_linear_predictor(self.units, coordinates)
        log_means = self._log_sizes + log_rates
        theta = self._estimate_theta(log_means)
        value, differentiate_theta = self._evaluate_theta(log_means, np.log([theta]))

        def compute_derivatives() -> Derivatives:
            _, shares, complements = _split_variance(log_means - np.log(theta))
            residuals = self.events * complements - theta * self.frequencies * shares
            yield self.compute_score(residuals)
            weights = (self.events + theta * self.frequencies) * shares * complements
            information = self.compute_gram(weights)
            cross_term = self.compute_score(residuals * shares)
            _, theta_information = differentiate_theta()
            profiled = information - np.outer(cross_term, cross_term) / theta_information
            is_positive_definite = compute_inverse_factor(profiled) is not None
            yield profiled if is_positive_definite else information

        return value + float(self.events @ log_rates), compute_derivatives

    def check_optimum(self, optimum: Optimum) -> None:
        self.theta = self._estimate_theta(self._predict_log_counts(optimum.coordinates))

    def compute_information(self, optimum: Optimum) -> FloatArray:
        """Return the expected information at the estimated theta, as MASS::glm.nb does."""
        means = np.exp(self._predict_log_counts(optimum.coordinates))
        return self.compute_gram(self.frequencies * means / (1 + means / self.theta))

    def compute_unit_deviances(
        self, observed: FloatArray, sizes: FloatArray, linear_predictor: FloatArray
    ) -> FloatArray:
        means = sizes * np.exp(linear_predictor)
        shifted = special.kl_div(observed + self.theta, means + self.theta)
        return 2 * (special.kl_div(observed, means) - shifted)

    def compute_variances(self, means: FloatArray, linear_predictor: FloatArray) -> FloatArray:
        return means + means**2 / self.theta

    def find_null_log_rate(self) -> float:
        """Maximize over a constant at the estimated theta, as R's null deviance does."""

        def evaluate(log_rate: FloatArray) -> Evaluation:
            means = self.sizes * np.exp(log_rate)
            totals = self.frequencies * (self.observed + self.theta)
            value, fractions, variances = evaluate_binomial(
                np.log(means / self.theta), self.events, totals
            )
            score = np.sum(self.events - totals * fractions)
            return value, lambda: (np.array([score]), np.full((1, 1), float(totals @ variances)))

        start = np.log([self.events.sum() / self.exposures.sum()])
        return float(maximize(evaluate, start).require_convergence().coordinates[0])

    def _predict_log_counts(self, coordinates: FloatArray) -> FloatArray:
        return self._log_sizes + self.compute_linear_predictor(self.units, coordinates)

    def _estimate_theta(self, log_means: FloatArray) -> float:
        def objective(log_theta: FloatArray) -> Evaluation:
            value, compute_derivatives = self._evaluate_theta(log_means, log_theta)
            return value - self._rounding_scale, compute_derivatives

        limit = np.log(_MAX_THETA)  # a restricted fit may have no overdispersion
        optimum = maximize(objective, np.log([self.theta]), should_stop=lambda x: abs(x[0]) > limit)
        return float(np.exp(np.clip(optimum.coordinates[0], -limit, limit)))

    def _evaluate_theta(self, log_means: FloatArray, log_theta: FloatArray) -> Evaluation:
        """Evaluate the terms of the log likelihood that depend on theta."""
        theta = float(np.exp(log_theta[0]))
        distinct, weights = self._distinct, self._distinct_frequencies
        log_ratios, shares, complements = _split_variance(log_means - log_theta)
        rising, rising_slopes = _compute_log_rising(theta, distinct)
        log_ratio_sum = self.frequencies @ log_ratios
        value = weights @ rising - self.events @ log_ratios - theta * log_ratio_sum

        def compute_derivatives() -> tuple[FloatArray, FloatArray]:
            residuals = shares - self.observed * complements / theta
            trigammas = weights @ (special.zeta(2, theta + distinct) - special.zeta(2, theta))
            score = theta * (weights @ rising_slopes - log_ratio_sum + self.frequencies @ residuals)
            row_terms = self.frequencies @ (shares - complements * residuals) / theta
            information = -(theta**2) * (trigammas + row_terms) - score
            # Far from the maximum the curvature can have either sign, so limit the step to 1.
            return np.array([score]), np.full((1, 1), float(max(information, abs(score))) or 1.0)

        return float(value), compute_derivatives


def _differentiate_poisson(
    log_rates: FloatArray, exposures: FloatArray, events: FloatArray
) -> tuple[float, FloatArray, FloatArray]:
    means = exposures * np.exp(np.minimum(log_rates, _MAX_LOG_MEAN))
    return np.sum(events * log_rates - means), events - means, means


def _split_variance(log_excess: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """From log(mean / theta), return log(variance / mean) and the variance's two shares.

    The first share is the overdispersion's, mean / (mean + theta). A restricted fit can have means
    that would overflow, so they are never formed.
    """
    smaller = np.exp(-np.abs(log_excess))
    larger_share, is_positive = 1 / (1 + smaller), log_excess > 0
    smaller_share = smaller * larger_share
    return (
        np.maximum(log_excess, 0) + np.log1p(smaller),
        np.where(is_positive, larger_share, smaller_share),
        np.where(is_positive, smaller_share, larger_share),
    )


def _compute_log_rising(theta: float, counts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return log(Γ(theta + y) / Γ(theta) / theta**y), and digamma(theta + y) - digamma(theta)."""
    totals = theta + counts
    if theta < _STIRLING_THETA:
        values = special.gammaln(totals) - special.gammaln(theta) - counts * np.log(theta)
        return values, special.digamma(totals) - special.digamma(theta)
    log_ratios = np.log1p(counts / theta)
    first, second, third, fourth = (totals**-power - theta**-power for power in (1, 2, 3, 4))
    return (
        (totals - 0.5) * log_ratios - counts + first / 12 - third / 360,
        log_ratios - first / 2 - second / 12 + fourth / 120,
    )
