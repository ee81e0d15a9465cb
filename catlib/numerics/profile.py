"""Tests and confidence limits from the profile likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import scipy

from catlib.aliases import EstimateColumns, FloatArray
from catlib.errors import InputError
from catlib.numerics.newton import (
    Evaluation,
    Optimum,
    compute_gradient,
    compute_inverse_factor,
    make_convergence_error,
    maximize,
)
from catlib.numerics.quasi_newton import QuasiNewtonProfile
from catlib.numerics.wald import compute_two_sided_pvalue
from catlib.progress import track_progress
from catlib.threads import count_threads, map_in_threads

# A function of the coordinates that returns its value and its gradient.
type Quantity = Callable[[FloatArray], tuple[float, FloatArray]]

MAX_PROFILES = 5_000
_MAX_RESTARTS = 20
_USUAL_EVALUATION_COUNT = 7  # for one profile's limits and test
_EXTRAPOLATION_RANGE = 4  # standard errors within which the profile's path is nearly straight
_STEP_TOLERANCE = 1e-5  # standard errors. The error after a Newton step is about its square.
_BRACKET_TOLERANCE = 1e-9  # standard errors
_MIN_IMPROVEMENT = 1e-7  # in log likelihood, or in standard errors of a quantity
_FEASIBILITY_TOLERANCE = 1e-8  # SLSQP approaches a constraint from outside
_NEGLIGIBLE = 1e-12  # relative rounding error of a quantity, and the floor of its scale


class Likelihood(Protocol):
    counts: FloatArray  # the data that each evaluation reads
    is_unimodal: bool
    is_smooth: bool  # whether the information is continuous
    has_bounded_domain: bool  # whether the value can be -inf near the maximum

    def evaluate(self, coordinates: FloatArray) -> Evaluation: ...

    def compute_start(self) -> FloatArray:
        """Return the estimates of the model with no predictors."""

    def find_maxima(self, start: FloatArray, directions: FloatArray | None = None) -> list[Optimum]:
        """Return the local maxima in the column space of `directions`, the highest first."""


@dataclass(frozen=True, eq=False)
class MaximizedLikelihood:
    function: Likelihood
    maxima: list[Optimum]
    covariance_factor: FloatArray  # at a dispersion of 1
    dispersion: float = 1  # what a quasi-likelihood ratio is divided by

    @property
    def optimum(self) -> Optimum:
        return self.maxima[0]

    @cached_property
    def whitening_factor(self) -> FloatArray | None:
        """A root of the inverse observed information, or None if BFGS does not apply."""
        if not (self.function.is_unimodal and self.function.is_smooth):
            return None
        return compute_inverse_factor(self.optimum.information)


class Profile:
    """The largest likelihood that is left when `row @ coordinates` is held at a value.

    BFGS is tried first, because it needs no information matrix. Newton's method is the fallback.
    """

    def __init__(self, likelihood: MaximizedLikelihood, row: FloatArray) -> None:
        self.likelihood, self.function, self.optimum = (
            likelihood,
            likelihood.function,
            likelihood.optimum,
        )
        self.row, factor = row, likelihood.covariance_factor
        self.estimate = float(row @ self.optimum.coordinates)
        root = row @ factor
        self.std_error = float(np.linalg.norm(root))
        # How the other parameters follow this combination, near the maximum.
        self.path = factor @ root / self.std_error**2
        self._quasi_newton = None
        if (whitening := likelihood.whitening_factor) is not None:
            self._quasi_newton = QuasiNewtonProfile(
                self.function.evaluate, self.optimum, whitening, row
            )

    @cached_property
    def free_directions(self) -> FloatArray:
        return np.linalg.qr(self.row[:, None], mode="complete")[0][:, 1:]

    def compute_statistic(self) -> float:
        """The signed root of the likelihood ratio for the value 0."""
        value = self._quasi_newton.compute_value(-self.estimate) if self._quasi_newton else None
        if value is None:
            value = self.maximize_at_zero().value
        return self._compute_signed_root(value, self.estimate) / self.likelihood.dispersion**0.5

    def maximize_at_zero(self) -> Optimum:
        return self.function.find_maxima(
            self._choose_start(0, self.optimum.coordinates), self.free_directions
        )[0]

    def find_limit(self, target: float) -> float:
        """The farthest value at which the signed root, from the estimate, reaches `target`."""
        target *= self.likelihood.dispersion**0.5
        if self._quasi_newton and (displacement := self._quasi_newton.find_displacement(target)):
            return self.estimate + displacement
        threshold = self.optimum.value - target**2 / 2
        candidates = [
            maximum.coordinates for maximum in self.likelihood.maxima if maximum.value >= threshold
        ]
        inside = max(candidates, key=lambda point: target * self.row @ point)
        for _ in range(_MAX_RESTARTS):
            limit, inside = self._trace_limit(target, inside)
            if self.function.is_unimodal:
                return limit
            best = self.function.find_maxima(
                self._choose_start(limit, inside), self.free_directions
            )[0]
            if best.value < threshold + _MIN_IMPROVEMENT:
                return limit
            inside = best.coordinates  # another local maximum reaches farther
        raise make_convergence_error()

    def _compute_signed_root(self, value: float, sign: float) -> float:
        return float(np.copysign(np.sqrt(max(2 * (self.optimum.value - value), 0)), sign))

    def _choose_start(self, value: float, near: FloatArray) -> FloatArray:
        start = near + self.path * (value - self.row @ near)
        if (
            abs(value - self.estimate) > _EXTRAPOLATION_RANGE * self.std_error
            or self.function.has_bounded_domain
        ):
            # The linear extrapolation can leave the region where the likelihood is finite.
            null = self.function.compute_start()
            null = null + self.row * (value - self.row @ null) / (self.row @ self.row)
            start = max(start, null, key=lambda point: self.function.evaluate(point)[0])
        return start

    def _trace_limit(self, target: float, near: FloatArray) -> tuple[float, FloatArray]:
        """Follow one local maximum outwards from `near`, by Newton's method inside a bracket."""
        side = np.sign(target)
        inner, outer = max(side * (self.row @ near - self.estimate), 0), np.inf
        distance, inside = inner + abs(target) * self.std_error, near
        for _ in range(100):
            start = self._choose_start(self.estimate + side * distance, near)
            maximum = maximize(self.function.evaluate, start, self.free_directions)
            if not maximum.converged:  # the step was too long
                distance, near = (inner + distance) / 2, inside
                continue
            root, slope = (
                self._compute_signed_root(maximum.value, side),
                maximum.gradient @ self.path,
            )
            excess = abs(root) - abs(target)
            if excess > 0:
                outer = distance
            else:
                inner, inside = distance, maximum.coordinates
            # Beyond the limit, the iteration may have jumped to a lower local maximum.
            near = maximum.coordinates if self.function.is_unimodal else inside
            step = excess * root / slope if root * slope < 0 else distance
            if abs(step) < _STEP_TOLERANCE * self.std_error:
                return float(self.estimate + side * (distance + step)), maximum.coordinates
            distance = min(distance + step, 2 * distance)
            if not inner < distance < outer:
                distance = (inner + outer) / 2
            if outer - inner < _BRACKET_TOLERANCE * self.std_error:
                return float(self.estimate + side * distance), inside
        raise make_convergence_error()


class NonlinearProfile(Profile):
    """The profile of a smooth `quantity`, such as a difference in probability.

    `row` is its counterpart on the link scale, whose profile gives the starting points.
    """

    def __init__(
        self, likelihood: MaximizedLikelihood, quantity: Quantity, row: FloatArray
    ) -> None:
        super().__init__(likelihood, row)
        self.quantity = quantity
        self.value = quantity(self.optimum.coordinates)[0]

    def compute_statistic(self) -> float:
        point = self.maximize_at_zero().coordinates
        if abs(self.quantity(point)[0]) > _NEGLIGIBLE * abs(self.value):
            # The best fit on the far side of zero has the quantity at zero.
            constraint = _transform(self.quantity, -1 / self.value, 0)
            point = self._maximize(self._evaluate_likelihood, constraint, point)
        return self._compute_signed_root(self.function.evaluate(point)[0], self.value)

    def find_limit(self, target: float) -> float:
        objective = _transform(self.quantity, np.sign(target), 0)
        constraint = _transform(self._evaluate_likelihood, 1, target**2 / 2)
        start = self._trace_limit(target, self.optimum.coordinates)[1]
        return self.quantity(self._maximize(objective, constraint, start))[0]

    def _evaluate_likelihood(self, point: FloatArray) -> tuple[float, FloatArray]:
        value, compute_derivatives = self.function.evaluate(point)
        if not np.isfinite(value):
            return -1e10, np.zeros(len(point))
        return value - self.optimum.value, compute_gradient(compute_derivatives)

    def _maximize(self, objective: Quantity, constraint: Quantity, start: FloatArray) -> FloatArray:
        """Maximize `objective` where `constraint` is not negative.

        A probability near 0 or 1 changes its scale by orders of magnitude, so SLSQP is restarted
        from the best feasible point, with a new scale, until that point stops improving.
        """
        factor = self.likelihood.covariance_factor  # steps are in units of standard errors
        best_value, best_point = -np.inf, start

        def evaluate_constraint(point: FloatArray) -> float:
            nonlocal best_value, best_point
            slack = constraint(point)[0]
            if slack > -_FEASIBILITY_TOLERANCE and (value := objective(point)[0]) > best_value:
                best_value, best_point = value, point
            return slack

        def run_slsqp(origin: FloatArray, scale: float) -> None:
            loss = _transform(lambda step: objective(origin + factor @ step), -1 / scale, 0)
            scipy.optimize.minimize(
                lambda step: loss(step)[0],
                np.zeros(len(origin)),
                jac=lambda step: loss(step)[1] @ factor,
                method="SLSQP",
                constraints={
                    "type": "ineq",
                    "fun": lambda step: evaluate_constraint(origin + factor @ step),
                    "jac": lambda step: constraint(origin + factor @ step)[1] @ factor,
                },
                options={"ftol": 1e-10},
            )

        for point in (
            self.optimum.coordinates,
            np.zeros(len(start)),
        ):  # in case `start` is not feasible
            evaluate_constraint(point)
        origin = start
        for attempt in range(_MAX_RESTARTS):
            previous = best_value
            scale = max(float(np.linalg.norm(objective(origin)[1] @ factor)), _NEGLIGIBLE)
            run_slsqp(origin, scale)
            if (
                attempt
                and best_value <= previous + _MIN_IMPROVEMENT * scale
                and np.isfinite(best_value)
            ):
                return best_point
            origin = best_point
        raise make_convergence_error()


def _transform(quantity: Quantity, slope: float, intercept: float) -> Quantity:
    def evaluate(point: FloatArray) -> tuple[float, FloatArray]:
        value, gradient = quantity(point)
        return slope * value + intercept, slope * gradient

    return evaluate


def apply_profiles(
    columns: EstimateColumns,
    make_profile: Callable[[int], Profile],
    critical_value: float | None,
    df: float,
    *,
    test: bool = True,
) -> EstimateColumns:
    """Replace the Wald tests, and the limits if `critical_value` is given, by profile ones."""
    indices = np.flatnonzero(columns["std_error"] > 0).tolist()
    if len(indices) > MAX_PROFILES:
        raise InputError(
            f"That needs {len(indices):,} profile intervals, and the limit is {MAX_PROFILES:,}. "
            "Ask for fewer rows, or compare each level with one control."
        )
    columns = {name: values.copy() for name, values in columns.items()}

    def fill_row(index: int, profile: Profile) -> None:
        if critical_value is not None:
            columns["lower"][index] = profile.find_limit(-critical_value)
            columns["upper"][index] = profile.find_limit(critical_value)
        if test:  # after the limits, which give it a starting point
            columns["statistic"][index] = profile.compute_statistic()

    pending: list[tuple[int, Profile]] = []
    for index in track_progress(indices, "Profile likelihood", len(indices)):
        pending.append((index, profile := make_profile(index)))
        entry_count = _USUAL_EVALUATION_COUNT * profile.function.counts.size
        if len(pending) >= count_threads(entry_count) or index == indices[-1]:
            map_in_threads(lambda item: fill_row(*item), pending, entry_count)
            pending.clear()
    return columns | {"pvalue": compute_two_sided_pvalue(columns["statistic"], df)}
