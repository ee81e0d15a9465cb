"""Points on a profile likelihood from gradients alone, by BFGS from the maximum's information.

Over a few standard errors the information changes little, or in few directions, so one
factorization serves every profile. Points are offsets from the maximum in whitened coordinates,
where that information is the identity and a unit is a standard error.
"""

from collections.abc import Callable

import numpy as np

from catlib.aliases import FloatArray
from catlib.numerics.newton import Objective, Optimum, compute_gradient, is_sufficient_increase

# From the value and gradient's quadratic model, as (its maximum, the position of that maximum along
# the axis, the variance along the axis), return the position that the next step should reach.
type _PositionRule = Callable[[float, float, float], float]

# A squared step, in standard errors. The error of the result is a small fraction of the last one.
_DECREMENT_TOLERANCE = 1e-9
_MAX_ITERATIONS = 40
_MAX_HALVINGS = 10
_MAX_EXTRAPOLATION = 5  # standard errors within which the known points predict the path
_MAX_PATH_POINTS = 2


class QuasiNewtonProfile:
    """The profile of `row @ coordinates`. A method returns None if its iteration fails.

    `objective` must be smooth and unimodal, and `factor @ factor.T` its inverse information.
    """

    def __init__(
        self, objective: Objective, optimum: Optimum, factor: FloatArray, row: FloatArray
    ) -> None:
        self.objective, self.optimum, self.factor = objective, optimum, factor
        root = row @ factor
        self.scale = float(np.linalg.norm(root))
        self.axis = root / self.scale
        # By signed root, the offset divided by it: this varies slowly along the profile.
        self._path = {0.0: self.axis}

    def find_displacement(self, signed_root: float) -> float | None:
        """Return the change in `row @ coordinates` at which the profile has `signed_root`."""

        def choose_position(maximum: float, position: float, variance: float) -> float:
            squared_distance = max(2 * maximum + signed_root**2, 0) * variance
            return position + np.sign(signed_root) * squared_distance**0.5

        solution = self._solve(self._predict_offset(signed_root), choose_position)
        if solution is None or (position := float(self.axis @ solution[0])) * signed_root <= 0:
            return None
        if len(self._path) <= _MAX_PATH_POINTS:
            self._path[signed_root] = solution[0] / signed_root
        return position * self.scale

    def compute_value(self, displacement: float) -> float | None:
        """Return the objective's maximum where `row @ coordinates` changes by `displacement`."""
        position = displacement / self.scale
        start = self._predict_offset(position)
        if (ratio := self.axis @ start / (position or 1)) > 0.5:
            start = self._predict_offset(position / ratio)
        start += self.axis * (position - self.axis @ start)
        solution = self._solve(start, lambda *_: position)
        return None if solution is None else self.optimum.value + solution[1]

    def _predict_offset(self, signed_root: float) -> FloatArray:
        """Interpolate the known points of the path by Lagrange's formula."""
        if abs(signed_root) > _MAX_EXTRAPOLATION:
            return signed_root * self.axis
        offset = np.zeros(len(self.axis))
        for node, direction in self._path.items():
            weights = [(signed_root - x) / (node - x) for x in self._path if x != node]
            offset += np.prod([signed_root, *weights]) * direction
        return offset

    def _solve(
        self, offset: FloatArray, choose_position: _PositionRule
    ) -> tuple[FloatArray, float] | None:
        """Return a point of the profile, and its value relative to the maximum."""
        origin, factor, axis = self.optimum, self.factor, self.axis
        # Unlike @, dot always releases the GIL, and profiles run in threads.
        value, compute_derivatives = self.objective(origin.coordinates + factor.dot(offset))
        if not np.isfinite(value):
            return None
        gradient = compute_gradient(compute_derivatives).dot(factor)
        # For a cubic objective, this is the information at `offset` times `offset`.
        secants = [(offset, -2 * gradient - offset)]
        for _ in range(_MAX_ITERATIONS):
            ascent, path = _apply_inverse_information(secants, np.array([gradient, axis]))
            maximum = value - origin.value + gradient @ ascent / 2
            position, variance = axis @ (offset + ascent), axis @ path
            if not (np.isfinite(maximum) and variance > 0):
                return None
            multiplier = (position - choose_position(maximum, position, variance)) / variance
            step, residual = ascent - multiplier * path, gradient - multiplier * axis
            if max(residual @ step, step @ step) < _DECREMENT_TOLERANCE:
                return offset + step, float(maximum - multiplier**2 * variance / 2)
            for _ in range(_MAX_HALVINGS):  # a line search on the Lagrangian
                trial_value, compute_derivatives = self.objective(
                    origin.coordinates + factor.dot(offset + step)
                )
                lagrangian = trial_value - multiplier * (axis @ step)
                if is_sufficient_increase(value, lagrangian, residual @ step):
                    break
                step = step / 2
            else:
                return None
            trial_gradient = compute_gradient(compute_derivatives).dot(factor)
            secants.append((step, gradient - trial_gradient))
            offset, value, gradient = offset + step, trial_value, trial_gradient
        return None


def _apply_inverse_information(
    secants: list[tuple[FloatArray, FloatArray]], rows: FloatArray
) -> FloatArray:
    """The two-loop BFGS recursion from the identity. A secant is (step, information @ step)."""
    updates = []
    for step, change in reversed(secants):
        if (curvature := step @ change) > 0:
            weights = (rows @ step / curvature)[:, None]
            rows = rows - weights * change
            updates.append((step, change / curvature, weights))
    for step, scaled_change, weights in reversed(updates):
        rows = rows + (weights - (rows @ scaled_change)[:, None]) * step
    return rows
