"""The axes of the plots, and the values that a slider selects."""

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike


def compute_axis(values: ArrayLike, margin: float = 0.04) -> dict[str, list[float]]:
    """Return a range that contains `values`, padded by the fraction `margin`, and its ticks."""
    array = np.asarray(values, dtype=float)
    lower, upper = array.min(), array.max()
    lower, upper = lower - margin * (upper - lower), upper + margin * (upper - lower)
    ticks = np.round(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(lower, upper), 6)
    return {"range": [lower, upper], "ticks": [tick for tick in ticks if lower <= tick <= upper]}


def substitute_nearest(grid: ArrayLike, values: list[float]) -> tuple[list[float], list[int]]:
    """Replace the nearest element of `grid` by each of `values`; return the grid and indices.

    A slider can then select a chapter's own value exactly.
    """
    result = np.asarray(grid, dtype=float).round(6)
    indices = [int(np.abs(result - value).argmin()) for value in values]
    result[indices] = values
    return result.tolist(), indices
