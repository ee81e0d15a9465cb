"""Firth's penalized likelihood, and the search for its global maximum.

The penalty acts like pseudo-observations: each row's leverage, split between the two outcomes. It
is not concave. A row of high leverage can either hold the fit near it or have a fitted probability
so extreme that it plays no part, and each such choice can be a local maximum.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy.linalg import lapack

from catlib.aliases import FloatArray
from catlib.interface.protocol import OutcomeCounts
from catlib.interface.structure import ModelStructure
from catlib.models.binomial import Binomial, evaluate_binomial
from catlib.models.separation import refuse_extreme_values
from catlib.numerics.newton import Evaluation, Optimum, compute_inverse_factor, maximize
from catlib.progress import track_progress

_MAX_SMALL_SAMPLE = 200  # units. Up to this, the exact Hessian and a wider search are affordable.
_HIGH_LEVERAGE = 0.15
_FULL_LEVERAGE = 0.8  # such a row cannot gain much more
_MAX_INFLUENTIAL_WEIGHT = 2  # a unit with more information outweighs its pseudocount
_MAX_SEARCHES = 6
_RIVAL_MARGIN = 0.5  # in log likelihood
_SAME_MAXIMUM = 0.01  # squared distance, in standard errors


class PenalizedBinomial(Binomial):
    has_bounded_domain = True  # the determinant underflows

    def __init__(
        self, structure: ModelStructure, outcome: OutcomeCounts, success_code: int
    ) -> None:
        super().__init__(structure, outcome, success_code)
        # With a parameter for each unit, the penalty adds half a count to each and is concave.
        self.is_unimodal = len(self.trials) == self.basis.rank

    def evaluate(self, coordinates: FloatArray) -> Evaluation:
        """Return the penalized log likelihood, with the penalty scaled to be 0 at its largest."""
        value, probabilities, variances = self._evaluate_units(coordinates)
        weights = self.trials * variances
        if (inverse_factor := compute_inverse_factor(self.compute_gram(weights))) is None:
            return -np.inf, super().evaluate(coordinates)[1]

        def compute_derivatives() -> tuple[FloatArray, FloatArray]:
            if (rows := self._small_sample_rows) is None:
                leverages = self._compute_leverages(weights, inverse_factor)
            else:
                whitened = rows @ inverse_factor * np.sqrt(weights)[:, None]
                hat_matrix = whitened @ whitened.T
                leverages = hat_matrix.diagonal()
            skews = 0.5 - probabilities
            residuals = self.successes - self.trials * probabilities + leverages * skews
            information = self.compute_gram(weights + leverages * variances)
            if rows is not None:
                scaled = rows * skews[:, None]
                exact = information - 2 * scaled.T @ (np.diag(leverages) - hat_matrix**2) @ scaled
                information = information if lapack.dpotrf(exact)[1] else exact
            return self.compute_score(residuals), information

        return value + float(np.log(2 / inverse_factor.diagonal()).sum()), compute_derivatives

    def compute_log_likelihood(self, optimum: Optimum) -> float:
        unpenalized = replace(optimum, value=self._evaluate_units(optimum.coordinates)[0])
        return super().compute_log_likelihood(unpenalized)

    def compute_information(self, optimum: Optimum) -> FloatArray:
        _, information = super().evaluate(optimum.coordinates)[1]()
        return information

    def find_maxima(self, start: FloatArray, directions: FloatArray | None = None) -> list[Optimum]:
        maxima = [maximize(self.evaluate, start, directions)]

        def is_known(point: FloatArray) -> bool:
            offsets = ((point - m.coordinates, m.information) for m in maxima if m.converged)
            return any(offset @ metric @ offset < _SAME_MAXIMUM for offset, metric in offsets)

        searched: list[Optimum] = []
        while not self.is_unimodal and len(searched) < _MAX_SEARCHES:
            # A slightly lower maximum can be the only route to a higher one.
            rivals = (m for m in maxima if m.value >= maxima[0].value - _RIVAL_MARGIN)
            if (origin := next((m for m in rivals if m not in searched), None)) is None:
                break
            searched.append(origin)
            proposals = self._propose_pseudocounts(origin.coordinates, directions is None)
            for pseudocounts in track_progress(proposals, "Firth starting points"):
                augmented = self.successes + pseudocounts / 2, self.trials + pseudocounts
                surrogate = partial(self.evaluate_counts, *augmented)
                rough = maximize(surrogate, origin.coordinates, directions, 12, tolerance=1e-2)
                maximum = maximize(
                    self.evaluate, rough.coordinates, directions, should_stop=is_known
                )
                if maximum.converged and not is_known(maximum.coordinates):
                    maxima.append(maximum)
            maxima.sort(key=lambda maximum: -maximum.value)
        if not maxima[0].converged:
            refuse_extreme_values(self.structure.frame.covariates)
        return [maxima[0].require_convergence(), *maxima[1:]]

    def _propose_pseudocounts(self, point: FloatArray, is_thorough: bool) -> Iterator[FloatArray]:
        """Yield pseudocounts whose ordinary fits are the starting points of local searches."""
        is_small, null_leverages = self._small_sample_rows is not None, self._null_leverages
        yield null_leverages
        yield null_leverages * 1e-4  # nearly maximum likelihood
        weights = self.trials * self._evaluate_units(point)[2]
        leverages = self._compute_leverages(weights)
        influence = np.maximum(leverages, null_leverages) * (weights < _MAX_INFLUENTIAL_WEIGHT)
        candidates = np.flatnonzero(influence > _HIGH_LEVERAGE)
        for row in candidates[np.argsort(-influence[candidates])][: 16 if is_small else 4]:
            changed = weights.copy()
            if leverages[row] > _HIGH_LEVERAGE:  # switch the row off
                changed[row] *= 1e-4
                yield self._compute_leverages(changed)
            if leverages[row] < _FULL_LEVERAGE:  # switch it on
                changed[row] = 1e3 * self.trials[row]
                yield self._compute_leverages(changed)
        # Some maxima differ from this one in several rows at once.
        rng = np.random.default_rng(0)
        for _ in range(6 * len(candidates) if is_thorough and is_small else 0):
            yield self._compute_leverages(np.sqrt(weights) * rng.lognormal(0, 4, len(weights)))

    def _evaluate_units(self, coordinates: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        log_odds = self.compute_linear_predictor(self.units, coordinates)
        return evaluate_binomial(log_odds, self.successes, self.trials)

    def _compute_leverages(
        self, weights: FloatArray, inverse_factor: FloatArray | None = None
    ) -> FloatArray:
        if inverse_factor is None:
            inverse_factor = compute_inverse_factor(self.compute_gram(weights))
        if inverse_factor is None:
            return self._null_leverages
        return weights * self.units.compute_squared_row_norms(self.basis.inverse @ inverse_factor)

    @cached_property
    def _null_leverages(self) -> FloatArray:
        return self.trials * self.units.compute_squared_row_norms(self.basis.inverse)

    @cached_property
    def _small_sample_rows(self) -> FloatArray | None:
        if self.is_unimodal or len(self.trials) > _MAX_SMALL_SAMPLE:
            return None
        return self.units.to_dense() @ self.basis.inverse
