"""Match the groups of two fits to a lazy table, which each grouped by its own columns."""

import numpy as np

from catlib.aliases import IntArray
from catlib.errors import InputError
from catlib.formatting import format_list
from catlib.frame.columns import require_numbers
from catlib.frame.grouping import Grouping, make_rows_error
from catlib.frame.model_frame import ModelFrame

_TOLERANCE = 1e-6  # relative to the residual variation, for the engines' rounding errors


def match_groups(small: ModelFrame, large: ModelFrame) -> IntArray | None:
    """Return the group of `small` that contains each group of `large`; None if rows differ."""
    coarse, fine = small.grouping, large.grouping
    if coarse is None or fine is None:
        raise InputError(
            "One fit is to a lazy table and the other is not, so their rows cannot be matched. "
            "Fit both to the same table."
        )
    if extra := [name for name in coarse.keys if name not in fine.keys]:
        raise make_rows_error(
            f"Only the smaller model uses {format_list(extra, quote=False)}, so checking that it "
            "is nested",
            fine.collect_call,
            "To test merged levels, use cl.equal_levels.",
        )
    parents = fine.find_parents(coarse)
    if (parents < 0).any():
        return None
    counts = np.bincount(parents, large.frequencies, len(coarse.keys))
    return parents if np.array_equal(counts, np.asarray(small.frequencies)) else None


def are_means_consistent(small: ModelFrame, large: ModelFrame, parents: IntArray) -> bool:
    """Return whether pooling the groups of `large` gives the means and variation of `small`."""
    coarse, fine = small.grouping, large.grouping
    if not (_is_averaged(coarse) and _is_averaged(fine)):
        return False
    center = require_numbers(small.outcome)[0]
    differences = large.center_outcome(center) - small.center_outcome(center)[parents]
    expected = small.within_sum_of_squares or 0
    pooled = (large.within_sum_of_squares or 0) + large.compute_sum(differences**2)
    sums = np.bincount(parents, differences * np.asarray(large.frequencies))
    mean_squares = float(np.sum(sums**2 / np.asarray(small.frequencies)))
    # An engine's variance can be in error by the spacing of the outcome's floats.
    rounding = small.compute_sum((4 * np.spacing(require_numbers(small.outcome))) ** 2)
    limit = _TOLERANCE * expected + np.sqrt(rounding * expected) + rounding
    return bool(
        abs(pooled - expected) <= limit and mean_squares <= _TOLERANCE**2 * expected + rounding
    )


def _is_averaged(grouping: Grouping | None) -> bool:
    return grouping is not None and grouping.sums_of_squares is not None
