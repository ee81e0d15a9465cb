"""Omitted-variable bias, averaged over simulated samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from catlib.aliases import FloatArray
from catlib.formatting import format_number
from catlib.numerics.wald import compute_critical_value
from catlib.progress import track_progress
from catlib.results.rendering import DisplayMixin, FormattedTable, format_table
from catlib.validation import check_count, check_number

_DRAWS_PER_BATCH = 50_000  # few enough to stay in the processor's cache


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(DisplayMixin):
    """The result of ``simulate_ovb``.

    Attributes
    ----------
    estimates : DataFrame
        Each sample's ``short`` and ``long`` estimate.
    expected_bias : float
        The short model's bias in large samples.
    coverage : Series
        How often each model's 95% interval holds the true slope.
    effect : float
        The true slope.
    """

    estimates: pd.DataFrame
    expected_bias: float
    coverage: pd.Series
    effect: float

    def to_frame(self) -> pd.DataFrame:
        """Summarize the estimates.

        Returns
        -------
        DataFrame
            The ``mean``, ``bias``, ``sd`` and ``coverage`` of each model.
        """
        means = self.estimates.mean()
        columns = {"mean": means, "bias": means - self.effect, "sd": self.estimates.std()}
        return pd.DataFrame(columns | {"coverage": self.coverage})

    def _format(self, max_rows: int | None) -> FormattedTable:
        note = (
            f"The true slope is {self.effect:g}. The formula gives the short model a bias of "
            f"{format_number(self.expected_bias)}. coverage is the proportion of 95% intervals "
            "that hold the truth."
        )
        title = f"The slope in {len(self.estimates):,} simulated samples"
        return format_table(title, self.to_frame(), [note], max_rows)


def simulate_ovb(
    *,
    n: int = 1000,
    reps: int = 1000,
    effect: float = 0.5,
    omitted_effect: float = 10,
    shift: float = -3,
    noise_sd: float = 7,
    seed: int | None = None,
) -> Simulation:
    """Draw many samples, and fit each with and without a confounder.

    The confounder z is a fair coin, x is uniform on 3 to 9 plus ``shift`` z, and
    y = 20 + ``effect`` x + ``omitted_effect`` z + normal noise. In large samples the short model's
    bias is ``omitted_effect`` cov(x, z) / var(x). In R, ``replicate`` two ``lm`` fits.

    Parameters
    ----------
    n : int, default 1000
        The number of rows in each sample.
    reps : int, default 1000
        The number of samples.
    effect : float, default 0.5
        The true slope of x.
    omitted_effect : float, default 10
        The true effect of z.
    shift : float, default -3
        How far z moves x.
    noise_sd : float, default 7
        The standard deviation of the noise.
    seed : int, optional
        The same seed gives the same samples.

    Returns
    -------
    Simulation
        The attributes ``estimates``, ``expected_bias`` and ``coverage``.

    See Also
    --------
    omitted_variable_bias : Decompose the bias in one sample.

    Examples
    --------
    >>> round(cl.simulate_ovb(reps=10, seed=1).expected_bias, 3)
    -1.429
    """
    n, reps = check_count("n", n, 4), check_count("reps", reps, 1)
    for name, value in {"effect": effect, "omitted_effect": omitted_effect, "shift": shift}.items():
        check_number(name, value)
    check_number("noise_sd", noise_sd, low=0)
    rng = np.random.default_rng(None if seed is None else check_count("seed", seed, 0))
    errors, covered_counts = np.empty((reps, 2)), np.zeros(2)
    batch_size = max(1, _DRAWS_PER_BATCH // n)
    starts = range(0, reps, batch_size)
    for start in track_progress(starts, "Simulation batches", len(starts)):
        shape, batch = (min(batch_size, reps - start), n), slice(start, start + batch_size)
        z = rng.integers(0, 2, shape, dtype=bool).astype(float)
        x = 6 * rng.random(shape) + shift * z
        # The constants and `effect` x move no estimate away from the truth, so they are left out.
        y = omitted_effect * z + noise_sd * rng.standard_normal(shape)
        errors[batch], margins = _fit_slopes(x, z, y)
        covered_counts += (np.abs(errors[batch]) <= margins).sum(axis=0)
    models = ["short", "long"]
    expected_bias = omitted_effect * (shift / 4) / (3 + shift**2 / 4)
    estimates = pd.DataFrame(np.add(errors, effect, out=errors), columns=models, copy=False)
    return Simulation(estimates, expected_bias, pd.Series(covered_counts / reps, models), effect)


def _fit_slopes(x: FloatArray, z: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each sample (row), return the slope of x without and with z, and its 95% margin."""
    n = x.shape[1]
    for values in (x, z, y):
        values -= values.mean(axis=1, keepdims=True)
    xx, xy, yy, xz, yz, zz = (
        np.einsum("ij,ij->i", a, b) for a, b in [(x, x), (x, y), (y, y), (x, z), (y, z), (z, z)]
    )
    z_varies = zz > 0  # a small sample can hold only one value of z, which is then dropped
    zz = np.where(z_varies, zz, 1)
    sxx, sxy, syy = (
        np.column_stack([total, total - a * b / zz])
        for total, a, b in [(xx, xz, xz), (xy, xz, yz), (yy, yz, yz)]
    )
    uses_z = np.column_stack([np.zeros_like(z_varies), z_varies])
    long_t, short_t = (compute_critical_value(n - count, 0.05) for count in (3, 2))
    variances = np.maximum(syy - sxy**2 / sxx, 0) / (n - 2 - uses_z) / sxx
    return sxy / sxx, np.where(uses_z, long_t, short_t) * np.sqrt(variances)
