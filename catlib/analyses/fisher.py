"""Fisher's test of independence, which needs no large counts."""

import itertools

import numpy as np
import scipy
from scipy import special

from catlib.aliases import FloatArray, IntArray
from catlib.formatting import format_number
from catlib.progress import track_progress
from catlib.results.tables import Test
from catlib.threads import map_in_threads

_ENTRIES_PER_BATCH = 200_000
_MAX_MEAN_COUNT_TO_PERMUTE = 8  # per free cell; above it, drawing each cell's count is quicker
_BATCHES_PER_STEP = 24  # of the progress bar
_TIE_TOLERANCE = 1e-13  # relative; tables as probable as the observed one count despite rounding


def compute_fisher_test(counts: IntArray, replicate_count: int, seed: int | None) -> Test:
    """Find the probability, given both margins, of a table no more probable than this one."""
    margins = counts.sum(axis=1), counts.sum(axis=0)
    statistic = -2 * float(scipy.stats.random_table.logpmf(counts, *margins))
    definition = "The statistic is -2 log of the table's probability, given its margins."
    if counts.shape == (2, 2):
        pvalue = float(scipy.stats.fisher_exact(counts).pvalue)
        return Test("Fisher's exact test", statistic, None, pvalue, notes=(definition,))

    extreme_count = _count_extreme_tables(counts, *margins, replicate_count, seed)
    pvalue = (extreme_count + 1) / (replicate_count + 1)
    error = format_number((pvalue * (1 - pvalue) / replicate_count) ** 0.5, 1)
    note = (
        f"From {replicate_count:,} random tables, so the p-value has a standard error of {error}."
    )
    return Test("Fisher's test, by Monte Carlo", statistic, None, pvalue, notes=(definition, note))


def _count_extreme_tables(
    counts: IntArray,
    row_totals: IntArray,
    column_totals: IntArray,
    replicate_count: int,
    seed: int | None,
) -> int:
    """Draw tables with the margins of `counts`, and count those that are no more probable."""
    total, max_count = int(counts.sum()), int(min(row_totals.max(), column_totals.max()))
    is_sparse = total <= _MAX_MEAN_COUNT_TO_PERMUTE * (len(row_totals) - 1) * (
        len(column_totals) - 1
    )
    draw_tables = _permute_observations if is_sparse else _draw_cells
    lookup = special.gammaln(np.arange(min(max_count, _ENTRIES_PER_BATCH) + 1) + 1)

    def sum_log_factorials(tables: IntArray) -> FloatArray:
        values = lookup.take(tables) if max_count < len(lookup) else special.gammaln(tables + 1)
        return np.einsum("ij->i", values.reshape(-1, counts.size))

    threshold = sum_log_factorials(counts)[0] * (1 - _TIE_TOLERANCE)
    batch_size = max(1, _ENTRIES_PER_BATCH // (total if is_sparse else counts.size))
    starts = range(0, replicate_count, batch_size)
    entropy = np.random.SeedSequence(seed).entropy

    def count_in_batch(start: int) -> int:
        """Each batch has its own generator, so that the threads do not affect the draws."""
        rng = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=[start]))
        size = min(batch_size, replicate_count - start)
        tables = draw_tables(row_totals, column_totals, size, rng)
        return int(np.sum(sum_log_factorials(tables) >= threshold))

    steps = list(itertools.batched(starts, _BATCHES_PER_STEP, strict=False))
    parallel_entry_count = replicate_count * counts.size if is_sparse else 0  # SciPy holds the GIL
    return sum(
        sum(map_in_threads(count_in_batch, step, parallel_entry_count))
        for step in track_progress(steps, "Drawing tables", len(steps))
    )


def _draw_cells(rows: IntArray, columns: IntArray, size: int, rng: np.random.Generator) -> IntArray:
    return scipy.stats.random_table.rvs(
        rows, columns, size=size, method="patefield", random_state=rng
    )


def _permute_observations(
    rows: IntArray, columns: IntArray, size: int, rng: np.random.Generator
) -> IntArray:
    """This is SciPy's method "boyett", at twice its speed and without the GIL."""
    cell_count = len(rows) * len(columns)
    cells = np.tile(np.repeat(np.arange(len(columns)), columns), (size, 1))
    rng.permuted(cells, axis=1, out=cells)
    cells += np.repeat(np.arange(len(rows)) * len(columns), rows)
    cells += cell_count * np.arange(size)[:, None]
    return np.bincount(cells.ravel(), minlength=size * cell_count)
