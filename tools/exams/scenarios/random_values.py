"""Draw an item or a rounded number, as a plain Python value."""

from collections.abc import Sequence

import numpy as np


def draw_item[T](rng: np.random.Generator, items: Sequence[T]) -> T:
    return items[rng.integers(len(items))]


def draw_rounded(rng: np.random.Generator, low: float, high: float, decimals: int = 2) -> float:
    return round(float(rng.uniform(low, high)), decimals)
