"""Reparameterize covariates that are far from zero or nearly collinear, without changing the fit.

A covariate's midrange, or its projection on earlier covariates, is subtracted only if other
columns of the model absorb it. So year, I(year**2) and I(year**3) fit as well as centred powers.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from catlib.aliases import FloatArray
from catlib.errors import InputError
from catlib.numerics.basis import RANK_TOLERANCE
from catlib.threads import map_in_threads

type CovariateColumn = tuple[str, int]  # a variable's name, and the index of one of its columns

_SUBSAMPLE_SIZE = 256  # any projection gives the same fit, so a rough one is enough
_CONDITIONING_TOLERANCE = 1e-3  # below this relative residual, cross-products lose 6 digits
_ROUNDING_ERROR = 1e-15  # of a stored value, relative to its magnitude
_MIN_SIGNAL_TO_NOISE = 1e3  # a residual closer to its rounding error counts as aliased
_MAX_OFFSET_RATIO = 3  # magnitude over range; an offset below it costs less than a digit
_MIN_MAGNITUDE, _MAX_MAGNITUDE = 1e-100, 1e100  # keeps squares clear of underflow and overflow


@dataclass
class Centering:
    """Each fitted column is the original, minus its shift, minus multiples of earlier ones."""

    shifts: dict[str, FloatArray] = field(default_factory=dict)
    scales: dict[str, FloatArray] = field(default_factory=dict)  # of the fitted columns
    noise: dict[str, FloatArray] = field(default_factory=dict)  # rounding error over scale
    projections: dict[CovariateColumn, dict[CovariateColumn, float]] = field(default_factory=dict)

    def residualize(
        self, covariates: Mapping[str, FloatArray]
    ) -> dict[CovariateColumn, FloatArray]:
        """Return the fitted values of each column that has a projection."""
        residuals: dict[CovariateColumn, FloatArray] = {}

        def get_column(name: str, index: int) -> FloatArray:
            if (name, index) in residuals:
                return residuals[name, index]
            return covariates[name][:, index] - self.shifts[name][index]

        for column, slopes in self.projections.items():
            projection = sum(slope * get_column(*other) for other, slope in slopes.items())
            residuals[column] = get_column(*column) - projection
        return residuals


def fit_centering(
    covariates: Mapping[str, FloatArray],
    sources: Mapping[str, Collection[str]],
    shiftable: Collection[str],
    can_absorb: Callable[[CovariateColumn, CovariateColumn], bool],
) -> Centering:
    """Choose shifts and projections that improve the conditioning of `covariates`.

    `can_absorb(a, b)` is true if subtracting a multiple of a from b leaves the model unchanged.
    """
    centering = Centering()
    matrices = list(covariates.values())
    extremes = map_in_threads(
        lambda values: (values.min(axis=0), values.max(axis=0)),
        matrices,
        sum(values.size for values in matrices),
    )
    for name, (low, high) in zip(covariates, extremes, strict=True):
        magnitude = np.maximum(-low, high)
        if magnitude.max() > _MAX_MAGNITUDE or 0 < magnitude.max() < _MIN_MAGNITUDE:
            raise InputError(
                f"The largest absolute value of {name} must be between {_MIN_MAGNITUDE:g} and "
                f"{_MAX_MAGNITUDE:g}; got {magnitude.max():g}. Express it in other units."
            )
        is_shifted = (magnitude > _MAX_OFFSET_RATIO * (high - low)) & (name in shiftable)
        scale = np.where(is_shifted, (high - low) / 2, magnitude)
        centering.shifts[name] = np.where(is_shifted, (low + high) / 2, 0.0)
        centering.scales[name] = np.where(scale > 0, scale, 1.0)
        centering.noise[name] = _ROUNDING_ERROR * magnitude / centering.scales[name]

    columns = [(name, i) for name, values in covariates.items() for i in range(values.shape[1])]
    if len(columns) < 2:
        return centering
    row_step = 1 + len(covariates[columns[0][0]]) // max(_SUBSAMPLE_SIZE, 4 * len(columns))
    sample = np.hstack(
        [(values[::row_step] - centering.shifts[name]) for name, values in covariates.items()]
    )
    scales = np.concatenate(list(centering.scales.values()))
    sample = np.column_stack([np.ones(len(sample)), sample / scales])
    residual_norms = np.abs(np.linalg.qr(sample, mode="r").diagonal()[1:])
    for index in np.flatnonzero(residual_norms < _CONDITIONING_TOLERANCE * len(sample) ** 0.5):
        name, offset = column = columns[index]
        predictor_indices = [i for i in range(index) if can_absorb(columns[i], column)]
        if not predictor_indices:
            continue
        intercept = [0] if name in shiftable else []
        predictors = sample[:, intercept + [i + 1 for i in predictor_indices]]
        slopes = np.linalg.lstsq(predictors, sample[:, index + 1], rcond=RANK_TOLERANCE)[0]
        shift = centering.shifts[name][offset]
        centering.shifts[name][offset] += slopes[0] * scales[index] * (name in shiftable)
        centering.projections[column] = {
            columns[i]: slope * scales[index] / scales[i]
            for i, slope in zip(predictor_indices, slopes[-len(predictor_indices) :], strict=True)
        }
        residuals = centering.residualize(covariates)[column]
        ratio = np.abs(residuals).max() / scales[index]
        is_transform = any(
            set(sources[columns[i][0]]) & set(sources[name]) for i in predictor_indices
        )
        # Transforms of one column, such as its powers, are kept below the rank tolerance.
        noise_floor = _MIN_SIGNAL_TO_NOISE * centering.noise[name][offset]
        min_ratio = max(noise_floor, 0 if is_transform else RANK_TOLERANCE)
        if min_ratio < ratio < 10 * _CONDITIONING_TOLERANCE:
            centering.noise[name][offset] /= ratio
            centering.scales[name][offset] = scales[index] = scales[index] * ratio
            sample[:, index + 1] = residuals[::row_step] / scales[index]
        else:
            centering.shifts[name][offset] = shift
            del centering.projections[column]
    return centering
