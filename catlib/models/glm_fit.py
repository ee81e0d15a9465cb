"""The results of `glm` and `logit`."""

import warnings
from typing import TYPE_CHECKING, Literal, overload

import numpy as np
import pandas as pd

from catlib.aliases import Level
from catlib.errors import InputError
from catlib.formatting import format_confidence_level, format_fixed, format_number
from catlib.frame.factors import Factor
from catlib.interface.inference import describe_profile_method
from catlib.models.conversion import build_statsmodels_data, check_conversion
from catlib.models.counts import NegativeBinomial
from catlib.models.glm_model import GeneralizedLinearModel
from catlib.models.likelihood_fit import LikelihoodFit
from catlib.models.prediction import NewData, predict_intervals, predict_means
from catlib.results.tables import Table
from catlib.validation import check_number, check_option

if TYPE_CHECKING:
    from statsmodels.base.wrapper import ResultsWrapper

_TIE_TOLERANCE = 1e-8  # in log likelihood
_STATSMODELS_LINKS = {"logit": "Logit", "probit": "Probit", "cloglog": "CLogLog", "log": "Log"}


class GLMFit(LikelihoodFit[GeneralizedLinearModel, pd.Series]):
    """The result of ``glm``.

    Read ``params`` on the link scale, ``deviance`` and ``dispersion``, or call ``predict``. Pass
    the fit to ``cl.estimate_ratios`` or ``cl.average_differences`` to report it, to ``cl.explain``
    for what the coefficients mean, to ``cl.anova`` or ``cl.pairwise`` for tests, and to
    ``cl.plot_predictions`` to draw it.
    """

    @property
    def family(self) -> str:
        """The name of the family."""
        return self._model.family_name

    @property
    def link(self) -> str:
        """The name of the link."""
        return self._model.link_name

    @property
    def success(self) -> Level:
        """The level whose probability is modelled, or None if the outcome is a count."""
        return self._get_level(is_success=True)

    @property
    def failure(self) -> Level:
        """The other level, or None if the outcome is a count."""
        return self._get_level(is_success=False)

    @property
    def dispersion(self) -> float:
        """Pearson's estimate for a quasi family, 1 / theta for the negative binomial, or 1."""
        family = self._model.family
        return 1 / family.theta if isinstance(family, NegativeBinomial) else self._model.dispersion

    @property
    def deviance(self) -> float:
        """Twice the log likelihood that is lost against a model that fits every row exactly."""
        return self._model.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance of the model with no predictors."""
        return self._model.null_deviance

    @property
    def pearson_chi2(self) -> float:
        """The sum of the squared Pearson residuals."""
        return self._model.pearson_chi2

    @property
    def resid_deviance(self) -> pd.Series:
        """The signed root of each row's contribution to the deviance."""
        model = self._model
        model.structure.frame.require_rows("A residual")
        return pd.Series(model.compute_deviance_residuals(), model.structure.frame.index)

    @property
    def resid_pearson(self) -> pd.Series:
        """Observed minus fitted, over the family's standard deviation at a dispersion of 1."""
        model = self._model
        model.structure.frame.require_rows("A residual")
        return pd.Series(model.compute_pearson_residuals(), model.structure.frame.index)

    @property
    def fittedvalues(self) -> pd.Series:
        """The probability or count for each row used. statsmodels' ``Logit`` gives log odds."""
        return self.predict()

    @overload
    def predict(
        self, new: NewData = None, *, interval: None = None, alpha: float = 0.05
    ) -> pd.Series: ...
    @overload
    def predict(
        self, new: NewData = None, *, interval: Literal["confidence"], alpha: float = 0.05
    ) -> Table: ...
    def predict(
        self, new: NewData = None, *, interval: str | None = None, alpha: float = 0.05
    ) -> pd.Series | Table:
        """Predict a probability or a count, as R's ``predict(type = "response")`` does.

        Parameters
        ----------
        new : DataFrame or dict, optional
            The predictors' values, and the exposure if the model has one. The default is the rows
            that were fitted.
        interval : {"confidence"}, optional
            Add limits. They are found on the link scale, so they stay in the mean's range.
        alpha : float, default 0.05
            The intervals have the level 1 - ``alpha``.

        Returns
        -------
        Series or Table
            With ``interval``, the columns ``estimate``, ``std_error``, ``lower`` and ``upper``.
        """
        model = self._model
        if interval is None:
            return predict_means(model, new)[0].rename(None)
        check_option("interval", interval, ["confidence"])
        quantity = model.labels.scale_labels["response"]
        if model.success_code is None:
            quantity = model.family.outcome_name
        level = format_confidence_level(alpha := check_number("alpha", alpha, 0, 1))
        note = f"{level} confidence intervals, found on the {model.link.scale_name} scale."
        notes = [note, *model.description.error_notes]
        return Table(predict_intervals(model, new, alpha), f"Predicted {quantity}", notes)

    def to_statsmodels(self) -> "ResultsWrapper":
        """Convert to a statsmodels result on the same rows, for its diagnostics.

        Returns
        -------
        LogitResults or GLMResults
            The same fit: a ``Logit`` for a logit without ``trials``, and otherwise a ``GLM``. It
            is an error if statsmodels' standard errors would differ.
        """
        from statsmodels.discrete.discrete_model import Logit
        from statsmodels.genmod import families, generalized_linear_model
        from statsmodels.tools.sm_exceptions import DomainWarning

        model, frame, start = self._model, self._model.structure.frame, self.params.dropna()
        if model.labels.is_penalized:
            raise InputError("statsmodels has no Firth fit. Refit with method='ml' to convert.")
        outcome, columns = build_statsmodels_data(model.structure, model.observed)
        if model.sandwich is not None:
            raise InputError(
                f"Errors from cov_type={frame.sampling.cov_type!r} would be lost in statsmodels. "
                "To convert, refit without cov_type."
            )
        if (self.family, self.link) == ("binomial", "logit") and frame.trials is None:
            return check_conversion(model, Logit(outcome, columns).fit(start, disp=False))
        family, rows = families.Poisson(), frame.repeat_row_indices()
        if model.success_code is not None:
            link = getattr(families.links, _STATSMODELS_LINKS[self.link])()
            family = families.Binomial(link, check_link=False)
        elif self.family == "negative_binomial":
            family = families.NegativeBinomial(alpha=self.dispersion)
        if frame.trials is not None:
            outcome = outcome.to_frame().assign(_failures=frame.trials[rows] - outcome.to_numpy())
        exposure = None if frame.exposure is None else frame.exposure[rows]
        # The fit has already checked that a log link keeps every probability below 1.
        with warnings.catch_warnings(action="ignore", category=DomainWarning):
            converted = generalized_linear_model.GLM(outcome, columns, family, exposure=exposure)
        result = converted.fit(start, scale=float(model.dispersion), use_t=model.is_quasi)
        return check_conversion(model, result)

    def _get_level(self, *, is_success: bool) -> Level:
        outcome, code = self._model.outcome, self._model.success_code
        if code is None or not isinstance(outcome, Factor):
            return None
        return outcome.levels[code if is_success else 1 - code]

    def _list_fit_notes(self) -> list[str]:
        model = self._model
        notes = [f"Coefficients are on the scale of {model.labels.scale_labels['link']}."]
        if self.link == "logit" and self.success is not None:
            notes = [f"Coefficients are log odds of {self.success} against {self.failure}."]
        if model.labels.is_penalized:
            notes += self._describe_overall_test("penalized chi-square")
            best, *others = model.maxima
            if others and others[0].value > best.value - _TIE_TOLERANCE:
                notes.append("Other estimates fit equally well. The intervals cover them too.")
            return [*notes, f"The statistic is {describe_profile_method(model)}, at 95%."]
        if (
            self.success is None and model.sandwich is None
        ):  # the deviance of single trials says nothing about the fit
            notes.append(
                f"Deviance {format_fixed(self.deviance, 2)} and Pearson's chi-square "
                f"{format_fixed(self.pearson_chi2, 2)} on {self.df_resid:,} df."
            )
        if self.family == "negative_binomial":
            theta, dispersion = (format_number(self.dispersion**power) for power in (-1, 1))
            notes.append(f"The variance is mean + {dispersion} × mean², so theta is {theta}.")
        if np.isfinite(model.estimates.df):
            method = f"The statistic is t on {self.df_resid:,} df; intervals are 95%."
            return [*notes, *self._describe_overall_test("F"), method]
        return [*notes, *super()._list_fit_notes()]


class LogitFit(GLMFit):
    """The result of ``logit``, and of ``glm`` with the binomial family and the logit link.

    Read ``params`` for log odds, or call ``predict`` for probabilities. Pass the fit to
    ``cl.odds_ratios`` or ``cl.average_differences`` to report it, to ``cl.explain`` for what the
    coefficients mean, to ``cl.anova`` or ``cl.pairwise`` for tests, and to ``cl.plot_binned`` or
    ``cl.hosmer_lemeshow`` to check it.
    """
