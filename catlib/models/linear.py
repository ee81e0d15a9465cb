"""`ols`, `ols_from_summary` and their result."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal, overload

import numpy as np
import pandas as pd

from catlib.design.codings import Coding
from catlib.errors import InputError
from catlib.formatting import (
    format_confidence_level,
    format_fixed,
    format_list,
    format_number,
    format_pvalue_phrase,
)
from catlib.frame.columns import find_column, read_numbers
from catlib.frame.complete_rows import build_model_frame
from catlib.frame.conversion import NativeTable, read_table
from catlib.frame.formula import check_formula_type, parse_formula
from catlib.frame.reading import read_model_frame
from catlib.frame.sampling import CovarianceType, Sampling
from catlib.models.conversion import build_statsmodels_data, check_conversion
from catlib.models.fit import Fit
from catlib.models.least_squares import LeastSquaresModel, fit_least_squares
from catlib.models.prediction import NewData, predict_intervals, predict_means
from catlib.models.sandwich import describe_unit_leverage
from catlib.results.tables import Table, Test
from catlib.validation import check_option

if TYPE_CHECKING:
    from statsmodels.base.wrapper import ResultsWrapper


def ols(
    formula: str,
    data: NativeTable,
    *,
    coding: Mapping[str, Coding] | None = None,
    freq: str | None = None,
    weights: str | None = None,
    sampling_weights: str | None = None,
    cluster: str | None = None,
    cov_type: CovarianceType = "nonrobust",
) -> "LeastSquaresFit":
    """Fit a linear model by least squares, as R's ``lm`` does.

    Parameters
    ----------
    formula : str
        The outcome and the terms, as in ``"y ~ g * x"``. Text, boolean and categorical columns are
        factors, and ``C(x)`` makes one of numbers. Arithmetic goes inside ``I()``, and may use your
        own constants and functions.
    data : DataFrame
        The rows. One with a missing value in a column that is used is dropped, and the display
        counts them. The table may be from pandas, polars or Arrow, or be a lazy one from DuckDB,
        polars or PySpark, which its engine reduces to at most 1,000,000 groups.
    coding : dict, optional
        A coding by factor, as in ``{"g": cl.Effects()}``. The default is ``cl.Treatment()``.
    freq : str, optional
        A column of counts. The results are those of the rows repeated that many times.
    weights : str, optional
        A column of precision weights, as in R's ``lm``: a row's variance is inversely proportional
        to its weight. A fit takes one kind of weight, and leaves out rows where it is zero.
    sampling_weights : str, optional
        A column of survey weights: inverse probabilities of selection. Standard errors are then
        sandwich errors, with no strata or finite-population correction.
    cluster : str, optional
        A column that names each row's cluster, within which rows may be correlated. Standard errors
        are those of R's ``sandwich::vcovCL``, and tests have one df fewer than there are clusters.
    cov_type : {"nonrobust", "HC0", "HC1", "HC2", "HC3", "CR3"}, default "nonrobust"
        "HC0" to "HC3" allow unequal variances, as R's ``sandwich::vcovHC`` does. A standard error
        that rests on a row of leverage 1, such as the only row of a level, is NaN. With
        ``cluster``, "CR3" is the cluster jackknife, which suits few clusters.

    Returns
    -------
    LeastSquaresFit
        The fitted model, which displays as a table of coefficients.

    See Also
    --------
    explain : Say what each coefficient means.
    anova : Test each term.
    ols_from_summary : Fit from group sizes, means and standard deviations.

    Examples
    --------
    >>> fit = cl.ols("wage ~ occupation", cl.load("wages"))
    >>> print(fit.params["occupation[Sales]"].round(5))
    -5.11137
    """
    sampling = Sampling(weights, sampling_weights, cluster, cov_type).check(freq)
    frame = read_model_frame(formula, data, freq, sampling=sampling, average_outcome=True)
    return LeastSquaresFit(fit_least_squares(frame, coding))


def ols_from_summary(
    formula: str,
    table: NativeTable,
    *,
    n: str,
    sd: str,
    coding: Mapping[str, Coding] | None = None,
) -> "LeastSquaresFit":
    """Fit a linear model from one row per group: its size, mean and standard deviation.

    The result is that of R's ``lm`` on the original rows, except that nothing that needs those
    rows is available.

    Parameters
    ----------
    formula : str
        As for ``ols``, with the column of means as the outcome.
    table : DataFrame
        A row for each group.
    n : str
        The column of group sizes.
    sd : str
        The column of standard deviations: the usual ones, with n - 1. A group of one may have none.
    coding : dict, optional
        A coding by factor, as in ``{"g": cl.Effects()}``. The default is ``cl.Treatment()``.

    Returns
    -------
    LeastSquaresFit
        The fitted model.

    See Also
    --------
    ols : Fit from the rows.

    Examples
    --------
    >>> fit = cl.ols_from_summary("mean ~ region", cl.load("sat_regions"), n="n", sd="pooled_sd")
    >>> print(round(fit.fvalue, 2))
    12.26
    """
    check_formula_type(formula)
    table = read_table(table, "table")
    parsed = parse_formula(formula, table)
    if parsed.outcome.code is not None:
        raise InputError(
            f"{parsed.outcome.name} transforms the means, which is not the mean of transformed "
            "rows. Transform the rows first, then summarize them."
        )
    find_column(table, n)  # None would mean no frequencies
    frame = build_model_frame(parsed, table, n)
    deviations = read_numbers(find_column(table, sd), str(sd))[frame.is_used]
    within_df = np.asarray(frame.frequencies) - 1
    if (is_invalid := (within_df > 0) & ~(deviations >= 0)).any():
        raise InputError(
            f"{sd} is missing or negative in rows {format_list(frame.index[is_invalid])}. Every "
            "group of two or more needs its standard deviation."
        )
    within = float(within_df @ np.nan_to_num(deviations) ** 2)
    return LeastSquaresFit(fit_least_squares(frame, coding, within_sum_of_squares=within))


class LeastSquaresFit(Fit[LeastSquaresModel, pd.Series]):
    """The result of ``ols`` and ``ols_from_summary``.

    Read ``params``, ``conf_int()`` and ``rsquared``, or call ``predict``. Pass the fit to
    ``cl.explain`` for what the coefficients mean, to ``cl.anova`` or ``cl.compare`` for tests, to
    ``cl.adjusted_means`` or ``cl.pairwise`` to compare levels, and to ``cl.termplot`` or
    ``cl.plot_coding`` to draw it.
    """

    @property
    def ssr(self) -> float:
        """The residual sum of squares."""
        return self._model.residual_sum_of_squares

    @property
    def ess(self) -> float:
        """The sum of squares that the model explains."""
        return self._model.explained_sum_of_squares

    @property
    def scale(self) -> float:
        """The residual variance, whose square root is the residual SD."""
        return self._model.scale

    @property
    def rsquared(self) -> float:
        """The proportion of variation explained, about the mean if the model can fit one."""
        return self._model.rsquared

    @property
    def rsquared_adj(self) -> float:
        """R², less what that many useless predictors would earn by chance."""
        return self._model.rsquared_adj

    @property
    def fvalue(self) -> float:
        """The F statistic for all the predictors together."""
        return self._overall_test.statistic

    @property
    def f_pvalue(self) -> float:
        """The p-value of ``fvalue``."""
        return self._overall_test.pvalue

    @property
    def fittedvalues(self) -> pd.Series:
        """The model's mean for each row used, under that row's label."""
        return self.predict()

    @property
    def resid(self) -> pd.Series:
        """Observed minus fitted, for each row used."""
        self._require_rows("A residual")
        return self._model.outcome - self.fittedvalues

    @overload
    def predict(
        self, new: NewData = None, *, interval: None = None, alpha: float = 0.05
    ) -> pd.Series: ...
    @overload
    def predict(
        self,
        new: NewData = None,
        *,
        interval: Literal["confidence", "prediction"],
        alpha: float = 0.05,
    ) -> Table: ...
    def predict(
        self, new: NewData = None, *, interval: str | None = None, alpha: float = 0.05
    ) -> pd.Series | Table:
        """Predict the mean for each row, as R's ``predict`` does.

        Parameters
        ----------
        new : DataFrame or dict, optional
            The predictors' values. The default is the rows that were fitted.
        interval : {"confidence", "prediction"}, optional
            Add an interval for the mean, or for one new observation.
        alpha : float, default 0.05
            The intervals have the level 1 - ``alpha``.

        Returns
        -------
        Series or Table
            With ``interval``, the columns ``estimate``, ``std_error``, ``lower`` and ``upper``.
        """
        if interval is None:
            return predict_means(self._model, new)[0].rename(None)
        check_option("interval", interval, ["confidence", "prediction"])
        noise_variance = self.scale if interval == "prediction" else 0
        weight_name = self._model.structure.frame.sampling.weights
        predictions = predict_intervals(self._model, new, alpha, noise_variance)
        target = "the mean"
        if noise_variance:
            target = "one new observation, with the same variance everywhere"
            if weight_name is not None:
                target = f"one new observation with the given {weight_name}"
        note = f"{format_confidence_level(alpha)} {interval} intervals, for {target}."
        title = f"Predicted {self._model.structure.frame.formula.outcome.name}"
        return Table(predictions, title, [note, *self._model.description.error_notes])

    def to_statsmodels(self) -> "ResultsWrapper":
        """Convert to a statsmodels result on the same rows, for its diagnostics.

        Returns
        -------
        RegressionResults
            The same fit. It is an error if statsmodels' standard errors would differ.
        """
        from statsmodels.regression.linear_model import OLS, WLS

        model = self._model
        self._require_rows("to_statsmodels()")
        frame = model.structure.frame
        if model.sandwich is not None and len(rows := model.sandwich.unit_leverage_rows):
            cause = describe_unit_leverage(model.structure, rows)
            raise InputError(f"statsmodels would give wrong standard errors. {cause}")
        arrays = build_statsmodels_data(model.structure, model.outcome)
        converted = OLS(*arrays)
        if frame.case_weights is not None:
            converted = WLS(*arrays, weights=frame.case_weights * frame.mean_weight)
        result = converted.fit(method="qr", cov_type=frame.sampling.cov_type, use_t=True)
        return check_conversion(model, result) if self.ssr else result

    @cached_property
    def _overall_test(self) -> Test:
        model, statistic = self._model, self.ess
        if not (self.df_model and self.ssr):
            return Test("", np.nan, self.df_model, np.nan)
        if model.sandwich is not None:
            if not model.sandwich.can_test(self.df_model):
                return Test("", np.nan, self.df_model, np.nan)
            constraints = np.eye(model.structure.basis.rank)
            if (constant := model.structure.constant) is not None:
                constraints = np.linalg.qr(constant[:, None], mode="complete")[0][:, 1:].T
            statistic = model.compute_constraint_statistic(constraints)
        return model.make_test("", statistic, self.df_model)

    def _require_rows(self, purpose: str) -> None:
        self._model.structure.frame.require_rows(purpose)
        if self._model.within_sum_of_squares is not None:
            raise InputError(
                f"{purpose} needs the individual rows, and this model was fitted from group "
                "summaries. Fit it with cl.ols on the rows."
            )

    def _list_fit_notes(self) -> list[str]:
        origin = " about zero" if self._model.structure.constant is None else ""
        summary = f"R²{origin} {format_fixed(self.rsquared, 4)}"
        if self.ssr:
            summary += (
                f", adjusted {format_fixed(self.rsquared_adj, 4)}; residual SD "
                f"{format_number(self.scale**0.5)} on {self.df_resid} df"
            )
        overall_test, df = "", self._model.estimates.df
        if not np.isnan(self.fvalue):
            overall_test = (
                f"F({self.df_model}, {df:.0f}) = {format_fixed(self.fvalue, 2)}, "
                f"{format_pvalue_phrase(self.f_pvalue)}. "
            )
        statistic = "t" if df == self.df_resid or np.isnan(df) else f"t on {df:,.0f} df"
        return [f"{summary}.", f"{overall_test}The statistic is {statistic}; intervals are 95%."]
