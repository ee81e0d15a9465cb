"""The public face of a fitted model: its coefficients, their uncertainty and its display."""

from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from catlib.advice import ATTRIBUTE_ADVICE, UnknownAttributeError, add_lookup_advice
from catlib.aliases import BoolArray, EstimateColumns, FloatArray
from catlib.design.lookup_tables import multiply_optional
from catlib.formatting import format_list, format_number
from catlib.frame.model_frame import ModelFrame
from catlib.interface.inference import get_default_profile, infer_combinations
from catlib.interface.protocol import FittedModel, compute_aic
from catlib.interface.structure import ALIASED_MARK, ALIASED_NOTE, ModelStructure
from catlib.models.conversion import build_design_matrix
from catlib.numerics.wald import compute_wald_columns
from catlib.results.rendering import DisplayMixin, FormattedTable, format_table
from catlib.validation import check_number


class Fit[Model: FittedModel, Values: (pd.Series, pd.DataFrame)](DisplayMixin):
    """A fitted model, which displays as a table of coefficients.

    Its attributes have statsmodels' names, and it needs no ``.fit()``. Next, ask what the
    coefficients mean with ``cl.explain``, test terms with ``cl.anova`` or ``cl.compare``, compare
    levels with ``cl.adjusted_means`` and ``cl.pairwise``, or call ``predict``.
    """

    # `Values` is the type of `params`: a DataFrame if the model has several equations.

    def __init__(self, model: Model) -> None:
        self._model = model
        self._tables: dict[float, EstimateColumns] = {}  # by alpha, since profiles are slow

    if not TYPE_CHECKING:  # a type checker would accept every attribute

        def __getattr__(self, name: str) -> object:
            if name in ATTRIBUTE_ADVICE:
                raise UnknownAttributeError(f"A fit has no .{name}. {ATTRIBUTE_ADVICE[name]}")
            return object.__getattribute__(self, name)

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self._model.structure.frame.formula.text

    @property
    def nobs(self) -> int:
        """The number of observations used."""
        return self._model.structure.frame.nobs

    @property
    def rows_used(self) -> BoolArray:
        """True for each row of the data that was used, so ``data[fit.rows_used]`` gives them."""
        self._model.structure.frame.require_rows("rows_used")
        return self._model.structure.frame.is_used.copy()

    @property
    def params(self) -> Values:
        """The coefficients. One whose column earlier columns determine is NaN."""
        return self._label_coefficients(self._model.parameters.values)

    @property
    def bse(self) -> Values:
        """The standard errors of the coefficients."""
        return self._label_coefficients(self._model.parameters.std_errors)

    @property
    def tvalues(self) -> Values:
        """Each coefficient over its standard error; for Firth, the signed root of its test."""
        return self._label_coefficients(self._infer_parameters()["statistic"])

    @property
    def pvalues(self) -> Values:
        """Two-sided p-values for the hypothesis that a coefficient is zero."""
        return self._label_coefficients(self._infer_parameters()["pvalue"])

    @property
    def df_resid(self) -> int:
        """The number of observations minus the number of parameters estimated."""
        return self.nobs - len(self._model.estimates.coordinates)

    @property
    def df_model(self) -> int:
        """The number of coefficients estimated, not counting a constant."""
        structure = self._model.structure
        slope_count = structure.basis.rank - (structure.constant is not None)
        return slope_count * self._model.estimates.equation_count

    @property
    def llf(self) -> float:
        """The log likelihood. For least squares it is that of normal errors."""
        return self._model.log_likelihood

    @property
    def aic(self) -> float:
        """Akaike's criterion. As in statsmodels, unlike R, the residual variance is not counted."""
        return compute_aic(self._model)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, with parameters counted as for ``aic``."""
        return float(np.log(self.nobs)) * self._model.parameter_count - 2 * self.llf

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Compute confidence intervals for the coefficients: Wald's, or for Firth the profile's.

        Parameters
        ----------
        alpha : float, default 0.05
            The intervals have the level 1 - ``alpha``.

        Returns
        -------
        DataFrame
            The columns ``lower`` and ``upper``.
        """
        count = self._model.parameters.coefficient_count
        return self._add_advice(self.to_frame(alpha)[["lower", "upper"]].iloc[:count])

    def cov_params(self) -> pd.DataFrame:
        """Compute the covariance matrix of the coefficients, as R's ``vcov`` does.

        Returns
        -------
        DataFrame
            A row and a column for each coefficient.
        """
        parameters = self._model.parameters
        count = parameters.coefficient_count
        factor = self._model.estimates.covariance.compute_masked_factor(parameters.rows[:count])
        names = parameters.names[:count]
        return pd.DataFrame(factor @ factor.T, index=names, columns=names)

    def to_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return the table of coefficients at full precision.

        Parameters
        ----------
        alpha : float, default 0.05
            The intervals have the level 1 - ``alpha``.

        Returns
        -------
        DataFrame
            The columns ``estimate``, ``std_error``, ``statistic``, ``pvalue``, ``lower`` and
            ``upper``.
        """
        names = self._model.parameters.names
        return self._add_advice(pd.DataFrame(self._infer_parameters(alpha), index=names))

    def design_matrix(self) -> pd.DataFrame:
        """Write out the columns that the formula and codings stand for, as R's ``model.matrix``.

        Returns
        -------
        DataFrame
            A row for each row used, and a column for each coefficient.
        """
        return build_design_matrix(self._model.structure)

    def dependencies(self) -> list[str]:
        """List an equation for each column that earlier columns determine, as R's ``alias``.

        Returns
        -------
        list of str
            Equations such as ``"male = Intercept - female"``.
        """
        return self._model.structure.list_dependencies()

    def notes(self) -> list[str]:
        """List the footnotes of the display.

        Returns
        -------
        list of str
            The rows used, fit statistics, codings and dependencies.
        """
        structure: ModelStructure = self._model.structure
        frame = structure.frame
        notes = [_describe_rows(frame), *self._list_fit_notes()]
        notes += [*self._model.description.error_notes, *structure.list_coding_notes()]
        for name, factor in structure.design.factors.items():
            if factor.has_numeric_labels() and not frame.formula.variables[name].as_factor:
                notes.append(f"{name} is text, so it is a factor. For a slope, use pd.to_numeric.")
        if not structure.basis.is_kept.all():
            equations = format_list(self.dependencies(), quote=False, max_items=6)
            notes.append(
                f"NaN marks a column that earlier ones determine: in every row, {equations}."
            )
        if structure.is_aliased.any():
            notes.append(ALIASED_NOTE)
        return notes

    def summary(self) -> Self:
        """Return the fit itself, which displays as its summary.

        Returns
        -------
        Fit
            This fit.
        """
        return self

    def _list_fit_notes(self) -> list[str]:
        raise NotImplementedError

    def _label_coefficients(self, values: FloatArray) -> Values:
        parameters = self._model.parameters
        series = pd.Series(values, parameters.names, copy=True)
        return self._add_advice(series.iloc[: parameters.coefficient_count])

    def _add_advice[T: (pd.Series, pd.DataFrame)](self, values: T) -> T:
        return add_lookup_advice(values, tuple(self._find_reference_rows().values()))

    def _infer_parameters(self, alpha: float = 0.05) -> EstimateColumns:
        model, parameters = self._model, self._model.parameters
        if (likelihood := get_default_profile(model)) is None:
            df = model.estimates.df
            return compute_wald_columns(parameters.values, parameters.std_errors, df, alpha)
        if (alpha := check_number("alpha", alpha, 0, 1)) not in self._tables:
            self._tables[alpha] = infer_combinations(model, parameters.rows, alpha, likelihood)
        return self._tables[alpha]

    def _find_reference_rows(self) -> dict[str, str]:
        """Map the first coefficient of each treatment-coded factor to its reference's label."""
        design, labels = self._model.structure.design, {}
        for block in design.blocks:
            if list(block.reduced.values()) == [True]:
                (name,) = block.reduced
                if (reference := design.contrast_matrices[name].reference) is not None:
                    level = design.factors[name].levels[reference]
                    labels[design.names[block.columns[0]]] = f"{name}[{level}]"
        return labels

    def _format(self, max_rows: int | None) -> FormattedTable:
        model = self._model
        title = f"{model.description.heading}: {self.formula}"
        table = format_table(title, self.to_frame(), self.notes(), max_rows)
        is_aliased = model.structure.is_aliased[model.parameters.design_columns]
        reference_rows, rows = self._find_reference_rows(), []
        for row, is_marked in zip(table.rows, is_aliased, strict=False):  # the table is truncated
            *equation, name = row[: table.label_column_count]
            if name in reference_rows:
                blanks: list[str] = [""] * (len(row) - table.label_column_count - 1)
                rows.append([*equation, reference_rows[name], "reference", *blanks])
            if is_marked:
                row[table.label_column_count - 1] += f" {ALIASED_MARK}"
            rows.append(row)
        return replace(table, rows=rows)


def _describe_rows(frame: ModelFrame) -> str:
    text = f"{frame.nobs:,} observations"
    if frame.trials is not None:
        text += f" of {multiply_optional(frame.trials, frame.frequencies).sum():,.0f} trials in all"
    if frame.exposure is not None:
        total = format_number(multiply_optional(frame.exposure, frame.frequencies).sum())
        text += f", with a total exposure ({frame.denominator_name}) of {total}"
    if frame.counted_row_count is not None:
        text += f", from a table of {frame.counted_row_count:,} rows"
    if frame.sampling.weight_name is not None:
        text += f", with {frame.sampling.describe_weights()}"
    if count := frame.zero_weight_count:
        text += f"; {count:,} with a weight of zero left out"
    if frame.dropped_count:
        counts = ", ".join(f"{name}: {count:,}" for name, count in frame.missing_counts.items())
        dropped = "1 row" if frame.dropped_count == 1 else f"{frame.dropped_count:,} rows"
        text += f"; {dropped} dropped for missing values ({counts})"
    if frame.dropped_levels:
        levels = format_list(frame.dropped_levels, quote=False, conjunction="or")
        text += f". No rows are left with {levels}"
    return f"{text}."
