"""One damped Newton solver for every likelihood, free or constrained."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from catlib.aliases import FloatArray
from catlib.errors import ConvergenceError
from catlib.progress import track_progress

# The objective's value, and a function that computes its gradient and information on demand.
# If that is a generator, a caller that needs only the gradient does not pay for the information.
type Derivatives = Iterable[FloatArray]
type Evaluation = tuple[float, Callable[[], Derivatives]]
type Objective = Callable[[FloatArray], Evaluation]

# The Newton decrement is the squared distance to the maximum, in standard errors.
_DECREMENT_TOLERANCE = 1e-16
_STALLED_DECREMENT = 1e-11  # a smaller one that has stopped falling is rounding error
_ARMIJO_FRACTION = 0.1  # of the predicted increase that a step must achieve
_OBJECTIVE_ROUNDING = 1e-12  # relative
_MAX_HALVINGS = 60  # more would leave no digit of the step
_RIDGE = 1e-10  # makes an information matrix invertible after its weights underflow


@dataclass(frozen=True, eq=False)
class Optimum:
    coordinates: FloatArray
    value: float
    gradient: FloatArray
    information: FloatArray
    converged: bool

    def require_convergence(self, subject: str = "The fit") -> "Optimum":
        if not self.converged:
            raise make_convergence_error(subject)
        return self


def make_convergence_error(subject: str = "The fit") -> ConvergenceError:
    return ConvergenceError(
        f"{subject} did not converge. Look for extreme values in the covariates and for levels "
        "with very few rows, or fit a smaller model."
    )


def maximize(
    objective: Objective,
    start: FloatArray,
    directions: FloatArray | None = None,
    max_iterations: int = 500,
    *,
    tolerance: float = _DECREMENT_TOLERANCE,
    should_stop: Callable[[FloatArray], bool] | None = None,
) -> Optimum:
    """Maximize `objective` from `start`, within the column space of `directions` if given."""
    point, previous_decrement = start, np.inf
    value, compute_derivatives = objective(point)
    if not np.isfinite(value):
        return Optimum(point, -np.inf, np.zeros_like(point), np.eye(len(point)), False)
    for remaining in track_progress(reversed(range(max_iterations + 1)), "Newton iterations"):
        gradient, information = compute_derivatives()
        if directions is None:
            step = _solve(information, gradient)
        else:
            reduced_information = directions.T @ information @ directions
            step = directions @ _solve(reduced_information, directions.T @ gradient)
        decrement = float(gradient @ step)
        converged = decrement < tolerance or previous_decrement <= decrement < _STALLED_DECREMENT
        if converged or not remaining or not np.isfinite(decrement):
            break
        if should_stop is not None and should_stop(point):
            break
        for _ in range(_MAX_HALVINGS):
            trial_value, compute_derivatives = objective(point + step)
            if is_sufficient_increase(value, trial_value, float(gradient @ step)):
                break
            step = step / 2
        else:
            break
        point, value, previous_decrement = point + step, trial_value, decrement
    return Optimum(point, value, gradient, information, converged)


def is_sufficient_increase(value: float, trial_value: float, predicted_increase: float) -> bool:
    """Armijo's condition, with an allowance for rounding error in the objective."""
    rounding = _OBJECTIVE_ROUNDING * (1 + abs(value))
    return trial_value >= value + _ARMIJO_FRACTION * predicted_increase - rounding


def compute_gradient(compute_derivatives: Callable[[], Derivatives]) -> FloatArray:
    return next(iter(compute_derivatives()))


def compute_inverse_factor(information: FloatArray) -> FloatArray | None:
    """Return F with F @ F.T the inverse of `information`, or None if that is singular."""
    cholesky_factor, failed = lapack.dpotrf(information)
    return None if failed else lapack.dtrtri(cholesky_factor)[0]


def _solve(information: FloatArray, gradient: FloatArray) -> FloatArray:
    if not len(gradient):
        return gradient
    _, step, failed = lapack.dposv(information.T, gradient)  # symmetric; LAPACK's layout
    if failed:
        step = np.linalg.solve(information + _RIDGE * np.eye(len(gradient)), gradient)
    return step
