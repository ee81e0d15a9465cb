"""Predictions for the fitted rows or for new ones."""

import warnings
from collections.abc import Callable, Hashable, Mapping

import numpy as np
import pandas as pd

from catlib.aliases import FloatArray
from catlib.design.model_matrix import ModelMatrix
from catlib.errors import InputError, NotEstimableError
from catlib.formatting import format_list
from catlib.frame.complete_rows import read_exposure
from catlib.frame.conversion import NativeTable, read_table
from catlib.frame.sampling import read_weights
from catlib.interface.delta_method import estimate_rows
from catlib.interface.inference import get_default_profile, infer_combinations
from catlib.interface.links import rescale
from catlib.interface.protocol import FittedModel
from catlib.numerics.chunks import split_into_chunks
from catlib.numerics.wald import compute_wald_columns

_INTERVAL_COLUMNS = ["estimate", "std_error", "lower", "upper"]

type NewData = NativeTable | Mapping[str, object] | None


def predict_means(model: FittedModel, new: NewData) -> pd.DataFrame:
    """Return a column for each row of `model.predict_mean`, numbered from 0."""
    return _predict_columns(model, new, lambda matrix: dict(enumerate(model.predict_mean(matrix))))


def predict_intervals(
    model: FittedModel, new: NewData, alpha: float, noise_variance: float = 0
) -> pd.DataFrame:
    """Find limits on the link scale, with `noise_variance` added, and transform them."""
    estimates, noise = (
        model.estimates,
        noise_variance and noise_variance / _read_precisions(model, new),
    )

    def compute_columns(matrix: ModelMatrix) -> Mapping[str, FloatArray]:
        if (likelihood := get_default_profile(model)) is not None:
            rows = estimates.to_coordinates(matrix.to_dense())
            columns = infer_combinations(model, rows, alpha, likelihood, test=False)
        else:
            inverse = estimates.basis.inverse
            variances = estimates.covariance.compute_prediction_variances(matrix, inverse)
            values, errors = matrix @ estimates.coefficients, np.sqrt(variances + noise)
            columns = compute_wald_columns(values, errors, estimates.df, alpha, test=False)
        columns = rescale(columns, model.link)
        return {name: columns[name] for name in _INTERVAL_COLUMNS}

    return _predict_columns(model, new, compute_columns)


def predict_level_intervals(model: FittedModel, new: NewData, alpha: float) -> pd.DataFrame:
    """Return a row of `_INTERVAL_COLUMNS` for each row of `new` and each outcome level."""
    levels = model.description.outcome_levels

    def compute_columns(matrix: ModelMatrix) -> Mapping[int, FloatArray]:
        rows, blocks = matrix.to_sparse(), []
        for chunk in split_into_chunks(
            rows.shape[0], len(levels) * len(model.estimates.coordinates)
        ):
            columns = estimate_rows(model, rows[chunk].toarray(), "response", alpha)
            blocks.append([columns[name].reshape(len(levels), -1) for name in _INTERVAL_COLUMNS])
        by_level = np.concatenate([np.array(block) for block in blocks], axis=2)
        return dict(enumerate(by_level.swapaxes(0, 1).reshape(-1, rows.shape[0])))

    wide = _predict_columns(model, new, compute_columns)
    row_labels = wide.index.repeat(len(levels))
    arrays = [row_labels.get_level_values(depth) for depth in range(row_labels.nlevels)]
    outcomes = pd.Index(levels * len(wide), name="outcome")
    index = pd.MultiIndex.from_arrays([*arrays, outcomes])
    return pd.DataFrame(wide.to_numpy().reshape(len(index), -1), index, _INTERVAL_COLUMNS)


def _predict_columns[Key: Hashable](
    model: FittedModel,
    new: NewData,
    compute_columns: Callable[[ModelMatrix], Mapping[Key, FloatArray]],
) -> pd.DataFrame:
    structure, frame = model.structure, model.structure.frame
    if new is None:
        frame.require_rows("A fitted value", "For chosen values, call fit.predict(new).")
        table = pd.DataFrame(compute_columns(structure.matrix), index=frame.index)
        return table if frame.exposure is None else table.mul(frame.exposure, axis=0)
    data = _convert_mapping(new) if isinstance(new, Mapping) else read_table(new, "new")
    is_complete, values = structure.frame.read_new_data(data)
    matrix = ModelMatrix(structure.design, values, int(is_complete.sum()))
    is_estimable = structure.find_estimable_rows(matrix)
    if not is_estimable.all():
        cause = structure.describe_nonestimability()
        if not is_estimable.any():
            raise NotEstimableError(f"This prediction is not estimable. {cause}")
        message = f"{np.sum(~is_estimable):,} predictions are NaN: not estimable. {cause}"
        warnings.warn(message, stacklevel=4)
    indices, columns = np.flatnonzero(is_complete)[is_estimable], {}
    for name, predictions in compute_columns(matrix).items():
        columns[name] = np.full(len(data), np.nan)
        columns[name][indices] = predictions[is_estimable]
    table = pd.DataFrame(columns, index=data.index)
    if frame.exposure is None:
        return table
    try:
        return table.mul(read_exposure(data, str(frame.denominator_name)), axis=0)
    except InputError as error:
        raise InputError(
            f"{error} A count needs its exposure; for a rate, set that to 1."
        ) from None


def _read_precisions(model: FittedModel, new: NewData) -> FloatArray | float:
    """Return the precision weight of each row that gets a prediction."""
    frame = model.structure.frame
    if frame.sampling.weights is None or frame.case_weights is None:
        return 1
    if new is None:
        return frame.case_weights * frame.mean_weight
    data = _convert_mapping(new) if isinstance(new, Mapping) else read_table(new, "new")
    is_complete = frame.read_new_data(data)[0]
    try:
        weights = read_weights(data, frame.sampling.weights)[is_complete]
    except InputError as error:
        raise InputError(f"{error} A prediction interval needs the new row's weight.") from None
    return np.where(weights > 0, weights, np.nan)


def _convert_mapping(new: Mapping[str, object]) -> pd.DataFrame:
    columns = {name: np.atleast_1d(np.array(values, dtype=object)) for name, values in new.items()}
    lengths = {len(values) for values in columns.values()}
    if len(lengths - {1}) > 1:
        raise InputError(
            f"The lists in new differ in length: {format_list(sorted(lengths))}. Give each row "
            "every value."
        )
    return pd.DataFrame({name: np.resize(values, max(lengths)) for name, values in columns.items()})
