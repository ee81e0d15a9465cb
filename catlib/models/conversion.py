"""Write a model's design out row by row, for the user or for statsmodels."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from catlib.aliases import FloatArray, IntArray
from catlib.design.design import Design
from catlib.design.model_matrix import ModelMatrix
from catlib.errors import InputError
from catlib.interface.protocol import FittedModel
from catlib.interface.structure import ModelStructure

if TYPE_CHECKING:
    from statsmodels.base.wrapper import ResultsWrapper

_MAX_GIGABYTES = 4
_STD_ERROR_TOLERANCE = 1e-3  # relative. statsmodels' ordinal Hessian is a finite difference.


def build_design_matrix(structure: ModelStructure) -> pd.DataFrame:
    frame, design = structure.frame, structure.design
    frame.require_rows("design_matrix()")
    _check_memory(len(frame.index), design)
    matrix = ModelMatrix(design, frame.values, len(frame.index), centered=False)
    return pd.DataFrame(matrix.to_dense() + 0.0, index=frame.index, columns=design.names)


def build_statsmodels_data(
    structure: ModelStructure, outcome: FloatArray | IntArray
) -> tuple[pd.Series, pd.DataFrame]:
    """Return the outcome and the independent columns, with counted rows repeated."""
    frame = structure.frame
    frame.require_rows("to_statsmodels()")
    frame.sampling.require_random_sample("to_statsmodels()", "For diagnostics, refit without it.")
    _check_memory(frame.nobs, structure.design)
    rows = frame.repeat_row_indices()
    columns = build_design_matrix(structure).iloc[rows, structure.basis.is_kept]
    return pd.Series(outcome[rows], index=columns.index, name=frame.formula.outcome.name), columns


def check_conversion(model: FittedModel, result: "ResultsWrapper") -> "ResultsWrapper":
    """Refuse a statsmodels result that its own arithmetic has made inaccurate."""
    expected = model.parameters.std_errors[: model.parameters.coefficient_count]
    expected = expected[~np.isnan(expected)]
    actual = np.ravel(result.bse, "F")[: len(expected)]
    is_close = np.isclose(actual, expected, rtol=_STD_ERROR_TOLERANCE, atol=0) | (expected == 0)
    df_resid = model.structure.frame.nobs - len(model.estimates.coordinates)
    if is_close.all() and result.df_resid == df_resid:
        return result
    remedy = "Merge levels that have few rows."
    if scales := model.structure.design.centering.scales:
        name = max(scales, key=lambda name: abs(np.log(scales[name].max())))
        remedy = (
            f"Centre and rescale the covariates, starting with {name}, as scale(x) and poly(x, 3) "
            "do, and fit again."
        )
    raise InputError(
        "statsmodels cannot reproduce this fit's standard errors, because the design matrix is "
        f"ill-conditioned. {remedy}"
    )


def _check_memory(row_count: int, design: Design) -> None:
    if (gigabytes := 8e-9 * row_count * len(design.names)) > _MAX_GIGABYTES:
        raise InputError(
            f"Written out row by row, this design would take {gigabytes:,.0f} GB, and the limit "
            f"is {_MAX_GIGABYTES}. For diagnostics, fit a sample of the rows: data.sample(100_000)."
        )
