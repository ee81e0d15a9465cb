"""Tests of independence in a table of counts."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from catlib.aliases import BoolArray, FloatArray, IntArray
from catlib.analyses.fisher import compute_fisher_test
from catlib.errors import InputError
from catlib.formatting import format_fixed
from catlib.frame.columns import is_alphabetical, read_factor
from catlib.frame.crosstabs import read_counts
from catlib.results.rendering import DisplayMixin, FormattedTable, format_table
from catlib.results.tables import Table, Test, make_chi_square_test
from catlib.validation import check_count, check_flag, check_number, check_option

type Scores = Sequence[float] | None

_MIN_EXPECTED_COUNT = 5  # the usual rule for trusting the chi-square approximation


@dataclass(frozen=True, repr=False, eq=False)
class Independence(DisplayMixin):
    """The result of ``independence``.

    Attributes
    ----------
    pearson : Test
        Pearson's chi-square test.
    likelihood_ratio : Test
        The likelihood-ratio chi-square test.
    linear_by_linear : Test
        The test of a trend in the scores.
    observed : DataFrame
        The counts, without totals or empty rows and columns.
    expected : DataFrame
        The counts expected under independence.
    residuals : DataFrame
        Adjusted residuals, each roughly standard normal under independence.
    cramers_v : float
        The strength of the association, from 0 to 1.
    nobs : int
        The sum of the counts.
    correction : bool
        Whether Yates' correction applies to 2 by 2 tables.
    """

    pearson: Test
    likelihood_ratio: Test
    linear_by_linear: Test
    observed: pd.DataFrame
    expected: pd.DataFrame
    residuals: pd.DataFrame
    cramers_v: float
    nobs: int
    correction: bool

    def exact(self, *, reps: int = 100_000, seed: int | None = 0) -> Test:
        """Run Fisher's test, as R's ``fisher.test`` does.

        It is exact for a 2 by 2 table, and otherwise estimated from random tables.

        Parameters
        ----------
        reps : int, default 100000
            The number of random tables.
        seed : int or None, default 0
            The same seed gives the same p-value.

        Returns
        -------
        Test
            The ``pvalue``.
        """
        seed = None if seed is None else check_count("seed", seed, 0)
        return compute_fisher_test(self.observed.to_numpy(), check_count("reps", reps, 1), seed)

    def posthoc(self, *, axis: Literal["rows", "columns"] | None = None) -> Table:
        """Run Pearson's test on each pair of rows or columns, with Bonferroni's adjustment.

        Parameters
        ----------
        axis : {"rows", "columns"}, optional
            What to pair. The default is rows, unless there are only two.

        Returns
        -------
        Table
            A row for each pair. Its ``pvalue`` is adjusted, and its ``pvalue_raw`` is not.
        """
        if axis is None:
            axis = "columns" if len(self.observed) == 2 < self.observed.shape[1] else "rows"
        check_option("axis", axis, ["rows", "columns"])
        table = self.observed if axis == "rows" else self.observed.T
        counts = table.to_numpy(dtype=float)
        pairs = np.column_stack(np.triu_indices(len(table), 1))
        batches = np.array_split(pairs, len(table) - 1)
        results = (_compute_pearson(counts[batch], self.correction) for batch in batches)
        statistic, df, min_expected = map(np.concatenate, zip(*results, strict=True))
        versus, level = (table.index[rows].tolist() for rows in pairs.T)
        frame = pd.DataFrame({"level": level, "versus": versus, "statistic": statistic, "df": df})
        frame["pvalue_raw"] = np.where(df > 0, special.chdtrc(df, statistic), 1)
        frame["pvalue"] = np.minimum(frame["pvalue_raw"] * len(frame), 1)
        notes = [f"Pearson's chi-square. pvalue is pvalue_raw × {len(frame)} (Bonferroni)."]
        if sparse_count := np.count_nonzero(min_expected < _MIN_EXPECTED_COUNT):
            notes.append(f"An expected count is below 5 in {sparse_count} of the sub-tables.")
        return Table(frame, f"Sub-tables: each pair of {axis}", notes)

    def to_frame(self) -> pd.DataFrame:
        """Return the three tests at full precision.

        Returns
        -------
        DataFrame
            The columns ``statistic``, ``df`` and ``pvalue``.
        """
        names = ["pearson", "likelihood_ratio", "linear_by_linear"]
        return pd.concat([getattr(self, name).to_frame() for name in names]).set_axis(names)

    def _format(self, max_rows: int | None) -> FormattedTable:
        tests = (self.pearson, self.likelihood_ratio, self.linear_by_linear)
        summary = f"{self.nobs:,} observations; Cramér's V {format_fixed(self.cramers_v, 3)}."
        notes = [" ".join([summary, *self.pearson.notes]), *self.linear_by_linear.notes]
        title = "Chi-square tests of independence: {} by {} table".format(*self.observed.shape)
        frame = self.to_frame().set_axis([test.title for test in tests])
        return format_table(title, frame, notes, max_rows)


def independence(
    table: pd.DataFrame | ArrayLike,
    *,
    correction: bool = False,
    scores: tuple[Scores, Scores] | None = None,
) -> Independence:
    """Test whether the rows and columns of a table of counts are independent.

    Pearson's statistic is the sum of (O - E)² / E, as in R's ``chisq.test``.

    Parameters
    ----------
    table : DataFrame or list of lists
        The counts. Labelled totals, as from ``pd.crosstab(..., margins=True)``, and empty rows and
        columns are left out.
    correction : bool, default False
        Apply Yates' correction to Pearson's test on a 2 by 2 table. R and SciPy do so by default.
    scores : pair of lists, optional
        The row scores and column scores for the linear-by-linear test. None means 1, 2, 3, ...,
        unless the labels are text in alphabetical order, for which that test is NaN.

    Returns
    -------
    Independence
        The three tests, the ``expected`` counts and ``residuals``, and the methods ``exact`` and
        ``posthoc``.

    See Also
    --------
    plot_residuals : Draw the cells that depart from independence.

    Examples
    --------
    >>> round(cl.independence([[12, 5], [5, 12]]).pearson.statistic, 4)
    5.7647
    """
    check_flag("correction", correction)
    observed = read_counts(table)
    if scores is not None and not (isinstance(scores, Sequence) and len(scores) == 2):
        raise InputError("scores is a pair of lists, rows first, as in scores=([0, 1, 5], None).")
    masks = [observed.to_numpy().any(axis=axis) for axis in (1, 0)]
    if min(mask.sum() for mask in masks) < 2:
        raise InputError(
            "A test of independence needs two rows and two columns that have counts. Build the "
            "table with pd.crosstab(data['a'], data['b'])."
        )
    axis_scores = list(map(_read_scores, scores or (None, None), masks, observed.axes))
    if not all(mask.all() for mask in masks):
        observed = observed.loc[masks[0], masks[1]]

    counts = observed.to_numpy(dtype=float)
    nobs, expected = int(counts.sum()), _compute_expected(counts)
    differences = counts - expected
    variances = expected * np.outer(1 - counts.sum(axis=1) / nobs, 1 - counts.sum(axis=0) / nobs)
    note = f"The least expected count is {format_fixed(expected.min(), 2)}."
    if sparse_count := int(np.sum(expected < _MIN_EXPECTED_COUNT)):
        note += (
            f" With {sparse_count} of {expected.size} expected counts below 5, chi-square p-values "
            "may be off; use .exact()."
        )
    statistic = _compute_pearson(counts, correction)[0].item()
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    name = "Pearson with Yates' correction" if correction and df == 1 else "Pearson"
    deviance = max(2 * special.xlogy(counts, counts / expected).sum(), 0)
    return Independence(
        pearson=make_chi_square_test(name, statistic, df, note),
        likelihood_ratio=make_chi_square_test("Likelihood ratio", deviance, df, note),
        linear_by_linear=_test_trend(counts, observed.axes, axis_scores),
        observed=observed,
        expected=pd.DataFrame(expected, *observed.axes),
        residuals=pd.DataFrame(differences / np.sqrt(variances), *observed.axes),
        cramers_v=float(
            np.sqrt(np.sum(differences**2 / expected) / nobs / (min(counts.shape) - 1))
        ),
        nobs=nobs,
        correction=correction,
    )


def _test_trend(counts: FloatArray, axes: list[pd.Index], scores: list[FloatArray]) -> Test:
    nobs = counts.sum()
    rows, columns = counts.sum(axis=1) / nobs, counts.sum(axis=0) / nobs
    u, v = scores[0] - rows @ scores[0], scores[1] - columns @ scores[1]
    squared_correlation = (u @ counts @ v / nobs) ** 2 / ((rows @ u**2) * (columns @ v**2))
    orders = [
        ", ".join(
            f"{label} = {score:g}"
            for label, score in zip(labels.tolist(), values.tolist(), strict=True)
        )
        for labels, values in zip(axes, scores, strict=True)
        if len(labels) > 2
    ]
    notes = []
    if np.isnan(squared_correlation):
        notes.append(
            "Linear-by-linear needs an order, and the labels are alphabetical. To state one, pass "
            "scores=(row scores, column scores)."
        )
    elif orders:
        notes.append(f"Linear-by-linear is meaningful only for this order: {'; '.join(orders)}.")
    return make_chi_square_test("Linear-by-linear", (nobs - 1) * squared_correlation, 1, *notes)


def _compute_expected(counts: FloatArray) -> FloatArray:
    row_totals, column_totals = (counts.sum(axis=axis, keepdims=True) for axis in (-1, -2))
    return row_totals * column_totals / row_totals.sum(axis=-2, keepdims=True)


def _compute_pearson(
    counts: FloatArray, correction: bool
) -> tuple[FloatArray, IntArray, FloatArray]:
    """Return the statistic, df and least expected count of a table, or of each in a stack.

    Empty columns play no part.
    """
    expected = _compute_expected(counts)
    df = (counts.shape[-2] - 1) * (counts.any(axis=-2).sum(axis=-1) - 1)
    continuity = 0.5 * (correction & (df == 1))[..., None, None]
    differences = np.maximum(np.abs(counts - expected) - continuity, 0)
    expected[expected == 0] = np.inf
    return (differences**2 / expected).sum(axis=(-2, -1)), df, expected.min(axis=(-2, -1))


def _has_order(labels: pd.Index) -> bool:
    """Whether the labels of an axis are in an order that someone chose."""
    if len(labels) < 3 or labels.nlevels > 1 or labels.has_duplicates or labels.hasnans:
        return True
    values = labels.tolist()
    if "".join(map(str, values)).lower() == string.ascii_lowercase[: len(labels)]:  # A, B, C
        return True
    if isinstance(labels, pd.CategoricalIndex) and labels.is_monotonic_increasing:
        return labels.dtype.ordered or read_factor(pd.Series(labels), "labels").has_order
    return not is_alphabetical(values)


def _read_scores(given: Scores, is_kept: BoolArray, labels: pd.Index) -> FloatArray:
    if given is None:
        scores = np.arange(1.0, len(labels) + 1)[is_kept]
        return (
            scores
            if _has_order(labels if is_kept.all() else labels[is_kept])
            else np.full(len(scores), np.nan)
        )
    if not pd.api.types.is_list_like(given) or isinstance(given, dict) or len(given) != len(labels):
        raise InputError(f"scores needs a list of {len(labels)} numbers here, one for each label.")
    scores = np.array([check_number("A score", score) for score in given])[is_kept]
    if not np.ptp(scores):
        raise InputError(
            f"scores must contain at least 2 distinct values; got {scores.tolist()}. Give scores "
            "that rise with the levels."
        )
    return scores
