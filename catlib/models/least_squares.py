"""The least-squares estimator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import cast

import numpy as np
import pandas as pd

from catlib.aliases import FloatArray, Scale
from catlib.design.codings import Coding
from catlib.design.compression import compress_rows
from catlib.design.design import Design
from catlib.design.model_matrix import ModelMatrix
from catlib.errors import InputError
from catlib.frame.columns import require_numbers
from catlib.frame.model_frame import ModelFrame
from catlib.interface.estimates import Covariance, Estimates, Parameters
from catlib.interface.links import IDENTITY, Link, make_log_link
from catlib.interface.protocol import (
    FittedModel,
    MeanDerivatives,
    ModelDescription,
    differentiate_link,
)
from catlib.interface.structure import ModelStructure
from catlib.models.sandwich import Sandwich
from catlib.results.tables import Test, make_f_test

_EXACT_FIT = 1e-28  # a residual sum of squares below this share of the explained one is rounding


@dataclass(frozen=True, eq=False)
class LeastSquaresModel:
    structure: ModelStructure
    estimates: Estimates
    outcome: FloatArray
    # The coordinates of the centred outcome. Tests use these, to keep the digits of an outcome
    # such as 1000000000000.4.
    centered_effects: FloatArray
    explained_sum_of_squares: float
    residual_sum_of_squares: float
    within_sum_of_squares: float | None  # for a fit to group summaries
    sandwich: Sandwich | None

    link = IDENTITY
    likelihood = outcome_counts = success_code = None

    @property
    def df_resid(self) -> int:
        return self.structure.frame.nobs - self.structure.basis.rank

    @property
    def scale(self) -> float:
        return self.residual_sum_of_squares / (self.df_resid or np.nan)

    @property
    def rsquared(self) -> float:
        explained = self.explained_sum_of_squares
        return explained / (explained + self.residual_sum_of_squares)

    @property
    def rsquared_adj(self) -> float:
        total_df = self.structure.frame.nobs - (self.structure.constant is not None)
        return 1 - (1 - self.rsquared) * total_df / (self.df_resid or np.nan)

    @property
    def log_likelihood(self) -> float:
        frame = self.structure.frame
        if not frame.sampling.is_random_sample:
            return np.nan
        if not self.residual_sum_of_squares:
            return np.inf
        variance = self.residual_sum_of_squares / frame.nobs / frame.mean_weight
        log_weight_sum = 0 if frame.case_weights is None else np.log(frame.case_weights).sum()
        return float(log_weight_sum - frame.nobs * (np.log(2 * np.pi * variance) + 1)) / 2

    @property
    def parameter_count(self) -> int:
        return self.structure.basis.rank

    @cached_property
    def outcome_transform(self) -> Link:
        logarithm = self.structure.frame.formula.outcome.find_logarithm()
        return IDENTITY if logarithm is None else make_log_link(logarithm[0])

    @cached_property
    def parameters(self) -> Parameters:
        names, rows = pd.Index(self.structure.design.names), self.structure.coefficient_map
        return Parameters.build(self.estimates, names, rows, np.arange(len(names)))

    @cached_property
    def description(self) -> ModelDescription:
        sampling = self.structure.frame.sampling
        name, is_robust = self.structure.frame.formula.outcome.name, sampling.is_robust
        is_summary = self.within_sum_of_squares is not None and not self.structure.frame.grouping
        source = " from summaries" if is_summary else ""
        weights = "" if sampling.weight_name is None else f", with {sampling.describe_weights()}"
        scale_labels: dict[Scale, str] = {"link": "mean" if name == "mean" else f"mean {name}"}
        if logarithm := self.structure.frame.formula.outcome.find_logarithm():
            scale_labels["response"] = f"geometric mean {logarithm[1]}"
        return ModelDescription(
            constructor="cl.ols",
            kind=f"least squares with {sampling.describe_errors()}{source}{weights}",
            heading="Least squares",
            summary=f"Least squares for {name}{weights}",
            test_name=f"Wald F test with {sampling.describe_errors()}" if is_robust else "F test",
            scale_labels=scale_labels,
            event=logarithm[1] if logarithm else "",
            ratio_name="geometric mean" if logarithm else "",
            statistics={"R²": (self.rsquared, 3), "Adjusted R²": (self.rsquared_adj, 3)},
            error_notes=tuple(self._list_error_notes()),
            is_robust=is_robust,
        )

    def compute_residuals(self) -> FloatArray | None:
        if self.within_sum_of_squares is not None:
            return None
        return self.outcome - self.predict_mean(self.structure.matrix)[0]

    def compute_observed_means(self) -> None:
        return None

    def predict_mean(self, matrix: ModelMatrix | FloatArray) -> FloatArray:
        return (matrix @ self.estimates.coefficients)[None]

    def differentiate_mean(
        self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray
    ) -> MeanDerivatives:
        return differentiate_link(IDENTITY, matrix @ (self.structure.basis.inverse @ coordinates))

    def compute_constraint_statistic(self, constraints: FloatArray) -> float:
        """Return the extra residual sum of squares, or the Wald statistic if robust."""
        self._require_residual_variance()
        if not len(constraints):
            return 0.0
        directions = np.linalg.qr(constraints.T)[0].T
        values = directions @ self.centered_effects
        if self.sandwich is not None:
            return self.sandwich.compute_wald_statistic(directions, values)
        return float(values @ values) * self.structure.frame.mean_weight

    def compute_nested_statistic(self, smaller: FittedModel) -> float | None:
        # Two groupings round differently, so their sums of squares must not be subtracted.
        if self.sandwich is not None or self.structure.frame.grouping is not None:
            return None
        self._require_residual_variance()
        other = cast(LeastSquaresModel, smaller)
        if not math.isclose(other.within_sum_of_squares or 0, self.within_sum_of_squares or 0):
            raise InputError("The summaries have different standard deviations. Use one table.")
        return max(other.residual_sum_of_squares - self.residual_sum_of_squares, 0)

    def make_test(self, title: str, statistic: float, constraint_count: int, *notes: str) -> Test:
        self._require_residual_variance()
        f_value = statistic / constraint_count / (1 if self.sandwich else self.scale)
        notes = (f"{self.description.test_name}.", *notes)
        if np.isnan(statistic):
            notes = (*notes, self.structure.describe_nonestimability())
        return make_f_test(title, f_value, constraint_count, int(self.estimates.df), *notes)

    def _require_residual_variance(self) -> None:
        if not self.residual_sum_of_squares:
            cause = "has no residual degrees of freedom"
            if self.df_resid:
                cause = "fits every row exactly"
            raise InputError(
                f"The model {cause}, so there is no residual variance to test against. Use more "
                "rows or fewer terms."
            )

    def _list_error_notes(self) -> list[str]:
        if not self.df_resid:
            return ["No residual degrees of freedom are left, so there are no standard errors."]
        if not self.residual_sum_of_squares:
            return ["The model fits every row exactly, so there are no tests."]
        return [] if self.sandwich is None else self.sandwich.list_notes()


def fit_least_squares(
    frame: ModelFrame,
    coding: Mapping[str, Coding] | None = None,
    within_sum_of_squares: float | None = None,
) -> LeastSquaresModel:
    name = frame.formula.outcome.name
    remedy = "For an outcome of categories use cl.logit, cl.multinomial or cl.ordinal."
    outcome = require_numbers(frame.outcome, remedy)
    if frame.grouping is not None:
        within_sum_of_squares = frame.within_sum_of_squares
    matrix = ModelMatrix(Design(frame, coding), frame.values, len(outcome))
    mean = float(np.average(outcome, weights=frame.row_weights))
    structure = ModelStructure.build(
        frame, matrix, compress_rows(matrix, frame.row_weights, frame.center_outcome(mean))
    )
    basis, constant = structure.basis, structure.constant

    ones_coordinates, effects = basis.extra_coordinates.T
    ones_residuals, residuals = basis.extra_residuals.T
    if constant is None:
        coordinates = explained = effects = effects + mean * ones_coordinates
        residuals = residuals + mean * ones_residuals
    else:
        coordinates = effects + mean * constant
        explained = effects - constant * (constant @ effects) / frame.nobs
    df_resid = frame.nobs - basis.rank
    ess, ssr = float(explained @ explained), float(residuals @ residuals)
    ssr += within_sum_of_squares or 0
    if ssr <= _EXACT_FIT * ess or not df_resid:
        ssr = 0.0
    if not within_sum_of_squares and constant is not None and not np.ptp(outcome):
        raise InputError(
            f"{name} is {mean:g} in every row used, so there is nothing to explain. Check the "
            "column and any filter on the rows."
        )
    if not 0 < ess + ssr < np.inf:
        raise InputError(f"The sum of squares of {name} overflows or underflows. Use other units.")

    df, sandwich = df_resid or np.nan, None
    covariance = Covariance((ssr / df) ** 0.5)
    if frame.sampling.is_robust and df_resid:
        scores = (outcome - matrix @ (basis.inverse @ coordinates)) * (ssr > 0)
        roots = partial(np.broadcast_to, 1.0, (1, 1, len(outcome)))
        sandwich = Sandwich(structure, scores[None], roots, scale=ssr / df)
        covariance = sandwich.covariance
        if not frame.sampling.is_random_sample:
            df = frame.cluster_count - 1
    # Precision weights set the units of a sum of squares. Sampling weights have none.
    units = 1 if frame.sampling.weights is None else frame.mean_weight
    return LeastSquaresModel(
        structure=structure,
        estimates=Estimates(basis, coordinates, covariance, df),
        outcome=outcome,
        centered_effects=effects,
        explained_sum_of_squares=ess * units,
        residual_sum_of_squares=ssr * units,
        within_sum_of_squares=within_sum_of_squares,
        sandwich=sandwich,
    )
