"""What a model frame knows when its rows are the groups of a lazy table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from catlib.aliases import BoolArray, FloatArray, IntArray
from catlib.errors import InputError


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each array has an entry for each group."""

    keys: pd.DataFrame  # the columns that define the groups
    row_counts: IntArray
    collect_call: str  # "data.df()"
    has_freq: bool
    # If the outcome is averaged: the sum of squares about each mean, and the mean's rounding error.
    sums_of_squares: FloatArray | None = None
    mean_remainders: FloatArray | None = None

    def select(self, keep: BoolArray) -> "Grouping":
        squares, remainders = self.sums_of_squares, self.mean_remainders
        return replace(
            self,
            keys=self.keys[keep],
            row_counts=self.row_counts[keep],
            sums_of_squares=None if squares is None else squares[keep],
            mean_remainders=None if remainders is None else remainders[keep],
        )

    def find_parents(self, coarser: "Grouping") -> IntArray:
        """Return the index of the group in `coarser` that contains each group, or -1."""
        names = list(coarser.keys.columns)
        if not names:
            return np.zeros(len(self.keys), dtype=np.intp)
        parents, children = (pd.MultiIndex.from_frame(g.keys[names]) for g in (coarser, self))
        return parents.get_indexer(children)


def make_rows_error(purpose: str, collect_call: str, alternative: str = "") -> InputError:
    return InputError(
        f"{purpose} needs the individual rows, and a lazy table gives only their groups. "
        f"{alternative}{' ' * bool(alternative)}To load the rows, fit to {collect_call}."
    )
