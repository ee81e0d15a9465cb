"""The binomial likelihood, with its four links."""

from dataclasses import replace

import numpy as np
import scipy.sparse
from scipy import special

from catlib.aliases import FloatArray
from catlib.errors import ConvergenceError
from catlib.frame.columns import require_numbers
from catlib.interface.links import CLOGLOG, LOG_PROBABILITY, PROBIT
from catlib.interface.protocol import OutcomeCounts
from catlib.interface.structure import ModelStructure
from catlib.models.family import CategoricalFamily, Family
from catlib.numerics.chunks import map_elementwise
from catlib.numerics.newton import Evaluation, Optimum

_BOUNDARY_PENALTY = 1e8  # per success, on the squared excess of a log probability over 0
_BOUNDARY_TOLERANCE = 1e-9  # a log probability above minus this is 0


def evaluate_binomial(
    log_odds: FloatArray, successes: FloatArray, trials: FloatArray
) -> tuple[float, FloatArray, FloatArray]:
    """Return the log likelihood, each p, and each p(1 - p), from one exponential per unit."""
    values, probabilities, variances = map_elementwise(_evaluate_units, log_odds, successes, trials)
    return float(values.sum()), probabilities, variances


def _evaluate_units(
    log_odds: FloatArray, successes: FloatArray, trials: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    # In place, so that few enough arrays are alive to stay in the CPU cache.
    smaller_odds = np.abs(log_odds)
    np.exp(np.negative(smaller_odds, out=smaller_odds), out=smaller_odds)
    log_normalizers, values = np.log1p(smaller_odds), np.maximum(log_odds, 0)
    log_normalizers += values
    log_normalizers *= trials
    np.multiply(successes, log_odds, out=values)
    values -= log_normalizers
    larger = np.reciprocal(np.add(smaller_odds, 1, out=log_normalizers), out=log_normalizers)
    variances = smaller_odds
    variances *= larger
    variances *= larger
    larger -= 0.5
    probabilities = np.copysign(larger, log_odds, out=larger)
    probabilities += 0.5
    return values, probabilities, variances


def _differentiate_logit(
    log_odds: FloatArray, successes: FloatArray, trials: FloatArray
) -> tuple[float, FloatArray, FloatArray]:
    values, means, variances = _evaluate_units(log_odds, successes, trials)
    means *= trials
    variances *= trials
    return values.sum(), np.subtract(successes, means, out=means), variances


class Binomial(CategoricalFamily):
    """The logit link."""

    separation_remedy = (
        'Fit with method="firth", which always gives finite estimates, merge sparse levels '
        "with cl.merge_levels, or leave the term out."
    )

    def __init__(
        self, structure: ModelStructure, outcome: OutcomeCounts, success_code: int
    ) -> None:
        super().__init__(structure, outcome)
        self.success_code = success_code
        self.successes, self.failures = outcome.counts[[success_code, 1 - success_code]]

    def evaluate(self, coordinates: FloatArray) -> Evaluation:
        return self.evaluate_counts(self.successes, self.trials, coordinates)

    def evaluate_counts(
        self, successes: FloatArray, trials: FloatArray, coordinates: FloatArray
    ) -> Evaluation:
        return self.evaluate_units(_differentiate_logit, coordinates, successes, trials)

    def compute_start(self) -> FloatArray:
        if self.structure.constant is None:
            return np.zeros(self.basis.rank)
        return self.structure.constant * self.link.function(
            self.successes.sum() / self.trials.sum()
        )

    def compute_complement(self, linear_predictor: FloatArray) -> FloatArray:
        """Return 1 - p, without cancellation. This holds for a symmetric link."""
        return self.link.inverse(-linear_predictor)

    def compute_min_expected(self, coordinates: FloatArray) -> float:
        values = self.compute_linear_predictor(self.units, coordinates)
        extremes = np.array([values.min(), values.max()])
        return float(min(self.link.inverse(extremes)[0], self.compute_complement(extremes)[1]))

    def compute_log_likelihood(self, optimum: Optimum) -> float:
        frame = self.structure.frame
        if (trials := frame.trials) is None:
            return optimum.value
        successes = require_numbers(frame.outcome)
        log_choices = -np.log1p(trials) - special.betaln(successes + 1, trials - successes + 1)
        return optimum.value + frame.compute_sum(log_choices)

    def compute_unit_deviances(
        self, observed: FloatArray, sizes: FloatArray, linear_predictor: FloatArray
    ) -> FloatArray:
        successes = special.kl_div(observed, sizes * self.link.inverse(linear_predictor))
        failures = special.kl_div(
            sizes - observed, sizes * self.compute_complement(linear_predictor)
        )
        return 2 * (successes + failures)

    def compute_variances(self, means: FloatArray, linear_predictor: FloatArray) -> FloatArray:
        return means * self.compute_complement(linear_predictor)

    def build_separation_constraints(self, rows: scipy.sparse.csr_array) -> scipy.sparse.sparray:
        return scipy.sparse.vstack([rows[self.successes > 0], -rows[self.failures > 0]])

    def describe_separated_group(self, counts: FloatArray) -> str | None:
        trials_name = self.structure.frame.denominator_name
        if trials_name is None or not self.is_separated(counts):
            return super().describe_separated_group(counts)
        return f"always equal to {trials_name}" if counts[self.success_code] else "always 0"


class NoncanonicalBinomial(Binomial):
    """Newton's method uses the observed information, and standard errors the expected, as in R."""

    separation_remedy = Family.separation_remedy

    def differentiate_logs(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return log p and log(1 - p), each stacked with its first two derivatives in `x`."""
        raise NotImplementedError

    def evaluate(self, coordinates: FloatArray) -> Evaluation:
        def differentiate_units(
            x: FloatArray, successes: FloatArray, failures: FloatArray
        ) -> tuple[float, FloatArray, FloatArray]:
            log_p, log_q = self.differentiate_logs(x)
            values, slopes, curvatures = successes * log_p + failures * log_q
            return values.sum(), slopes, np.maximum(-curvatures, 0)

        return self.evaluate_units(differentiate_units, coordinates, self.successes, self.failures)

    def compute_information(self, optimum: Optimum) -> FloatArray:
        linear_predictor = self.compute_linear_predictor(self.units, optimum.coordinates)
        log_p, log_q = map_elementwise(self.differentiate_logs, linear_predictor)
        return self.compute_gram(-self.trials * log_p[1] * log_q[1])


class ProbitBinomial(NoncanonicalBinomial):
    link = PROBIT

    def differentiate_logs(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        log_density = -(x**2 + np.log(2 * np.pi)) / 2
        log_p, log_q = special.log_ndtr(x), special.log_ndtr(-x)
        up, down = np.exp(log_density - log_p), np.exp(log_density - log_q)
        return np.array([log_p, up, -up * (up + x)]), np.array([log_q, -down, -down * (down - x)])


class CloglogBinomial(NoncanonicalBinomial):
    link = CLOGLOG

    def compute_complement(self, linear_predictor: FloatArray) -> FloatArray:
        return np.exp(-np.exp(np.minimum(linear_predictor, 700)))

    def differentiate_logs(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        hazard = np.exp(np.clip(x, -700, 300))  # products of these stay finite
        slope = 1 / special.exprel(np.minimum(hazard, 700))
        log_p = np.array([np.log(-np.expm1(-hazard)), slope, slope * (1 - slope - hazard)])
        return log_p, np.broadcast_to(-hazard, log_p.shape)


class LogBinomial(NoncanonicalBinomial):
    """A probability above 1 is penalized, not forbidden, so that no iteration stalls at 1."""

    link = LOG_PROBABILITY
    is_smooth = False

    def compute_complement(self, linear_predictor: FloatArray) -> FloatArray:
        return -np.expm1(linear_predictor)

    def differentiate_logs(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        excess = _BOUNDARY_PENALTY * np.maximum(x, 0)
        log_p = np.array([x - excess * x / 2, 1 - excess, -_BOUNDARY_PENALTY * (x > 0)])
        # Beyond a 1 - p that no failure could have at the maximum, log(1 - p) is a parabola.
        inside = np.minimum(x, -0.01 / self.trials.sum())
        complement, step = -np.expm1(inside), x - inside
        slope = -np.exp(inside) / complement
        curvature = slope / complement
        value = np.log(complement) + step * (slope + step * curvature / 2)
        return log_p, np.array([value, slope + step * curvature, curvature])

    def check_optimum(self, optimum: Optimum) -> None:
        if (
            self.compute_linear_predictor(self.units, optimum.coordinates).max()
            > -_BOUNDARY_TOLERANCE
        ):
            raise ConvergenceError(
                f"With link='log', the fit for {self.outcome_name} is on the boundary: some row's "
                "probability reaches 1, so its standard errors would be wrong. For risk ratios, "
                'fit cl.logit and call cl.average_differences(fit, factor, comparison="ratio").'
            )

    def find_maxima(self, start: FloatArray, directions: FloatArray | None = None) -> list[Optimum]:
        (optimum,) = super().find_maxima(start, directions)
        linear_predictor = self.compute_linear_predictor(self.units, optimum.coordinates)
        if (linear_predictor[self.failures > 0] > -_BOUNDARY_TOLERANCE).any():  # impossible
            return [replace(optimum, value=-np.inf)]
        return [optimum]

    def is_separated(self, counts: FloatArray) -> bool:
        return not counts[self.success_code]

    def compute_min_expected(self, coordinates: FloatArray) -> float:
        return float(self.predict_mean(self.units, coordinates).min())

    def build_separation_constraints(self, rows: scipy.sparse.csr_array) -> scipy.sparse.sparray:
        return scipy.sparse.vstack([rows[self.successes > 0], -rows])
