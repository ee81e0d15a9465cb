"""The proportional-odds model, for an outcome whose levels have an order."""

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, cast

import numpy as np
import pandas as pd
import scipy.sparse

from catlib.aliases import FloatArray
from catlib.design.codings import Coding
from catlib.design.model_matrix import ModelMatrix
from catlib.errors import InputError
from catlib.frame.conversion import NativeTable
from catlib.frame.factors import Factor
from catlib.frame.reading import read_model_frame
from catlib.frame.sampling import CLUSTER_COVARIANCE_TYPES, Sampling
from catlib.interface.estimates import Covariance, Estimates, Parameters
from catlib.interface.links import LOGIT
from catlib.interface.protocol import MeanDerivatives, ModelDescription
from catlib.models.binomial import evaluate_binomial
from catlib.models.conversion import build_statsmodels_data, check_conversion
from catlib.models.family import CategoricalFamily
from catlib.models.likelihood import LikelihoodModel, maximize_likelihood
from catlib.models.likelihood_fit import PolytomousFit
from catlib.models.outcomes import count_outcomes, read_outcome
from catlib.numerics.newton import Derivatives, Evaluation

if TYPE_CHECKING:
    from statsmodels.base.wrapper import ResultsWrapper


def ordinal(
    formula: str,
    data: NativeTable,
    *,
    coding: Mapping[str, Coding] | None = None,
    freq: str | None = None,
    sampling_weights: str | None = None,
    cluster: str | None = None,
    cov_type: Literal["nonrobust", "CR3"] = "nonrobust",
) -> "OrdinalFit":
    """Fit the proportional-odds model, logit P(y ≤ level) = cut point - slopes · x.

    A positive slope moves the outcome towards its higher levels. This is R's ``MASS::polr``.

    Parameters
    ----------
    formula : str
        The outcome and the terms, as for ``ols``. The outcome must be numbers, or a categorical
        whose levels are in a stated order, as ``cl.factor(values, labels=...)`` gives.
    data : DataFrame
        The rows. One with a missing value in a column that is used is dropped, and the display
        counts them. The table may be from pandas, polars or Arrow, or be a lazy one from DuckDB,
        polars or PySpark, which its engine reduces to at most 1,000,000 groups.
    coding : dict, optional
        A coding by factor, as in ``{"g": cl.Effects()}``. The default is ``cl.Treatment()``.
    freq : str, optional
        A column of counts. The results are those of the rows repeated that many times.
    sampling_weights : str, optional
        A column of survey weights: inverse probabilities of selection. Standard errors are then
        sandwich errors, with no strata or finite-population correction.
    cluster : str, optional
        A column that names each row's cluster, within which rows may be correlated. Standard errors
        are those of R's ``sandwich::vcovCL``, and tests are Wald tests.
    cov_type : {"nonrobust", "CR3"}, default "nonrobust"
        With ``cluster``, "CR3" is the cluster jackknife, which suits few clusters.

    Returns
    -------
    OrdinalFit
        The fitted model. Its ``params`` are the slopes, and its ``cutpoints`` are as in R;
        statsmodels reports the logs of the steps between them instead.

    See Also
    --------
    brant : Test that the slopes are the same at every cut point.
    multinomial : Ignore the order of the levels.

    Examples
    --------
    >>> housing = cl.load("housing")
    >>> fit = cl.ordinal("satisfaction ~ influence + type + contact", housing, freq="count")
    >>> fit.cutpoints.round(3).to_dict()
    {'Low|Medium': -0.496, 'Medium|High': 0.691}
    """
    sampling = Sampling(None, sampling_weights, cluster, cov_type)
    sampling.check(freq, CLUSTER_COVARIANCE_TYPES)
    frame = read_model_frame(formula, data, freq, sampling=sampling)
    outcome = read_outcome(frame)
    outcome.require_order("An ordinal model")
    if not frame.formula.has_intercept:
        raise InputError("The cut points are this model's intercepts. Remove the 0 or -1.")
    description = ModelDescription(
        constructor="cl.ordinal",
        kind="ordinal regression",
        heading="Proportional odds",
        summary=f"Proportional odds for {outcome.name}",
        test_name="Likelihood-ratio chi-square test",
        scale_labels={
            "link": f"latent score of {outcome.name}",
            "odds": f"odds of a higher level of {outcome.name}",
            "response": f"probability of each level of {outcome.name}",
        },
        event=f"a higher level of {outcome.name}",
        ratio_name="odds",
        outcome_levels=outcome.levels,
    )
    family = CumulativeLogit(*count_outcomes(frame, coding, outcome))
    return OrdinalFit(
        LikelihoodModel(family, [maximize_likelihood(family)], description, outcome, family.outcome)
    )


class CumulativeLogit(CategoricalFamily):
    """The intercept stands for the first cut point, and the last coordinates offset the others."""

    has_bounded_domain = True  # the cut points must stay in order

    def evaluate(self, coordinates: FloatArray) -> Evaluation:
        # A level's probability is P(below its upper cut) P(above its lower cut) (1 - exp(-width)),
        # so the likelihood is a binomial at each cut point, and a term for each interior level.
        log_odds, widths = self._predict_log_odds(self.units, coordinates)
        successes, trials = self.counts[1:], self.counts[1:] + self.counts[:-1]
        value, probabilities, variances = evaluate_binomial(log_odds, successes, trials)
        interior_counts = self.counts[1:-1].sum(axis=1)

        def compute_derivatives() -> Derivatives:
            residuals, weights = successes - trials * probabilities, trials * variances
            differencing = np.diff(np.eye(len(log_odds)), axis=0)[:, 1:]
            slopes = np.exp(-widths) / -np.expm1(-widths)
            cut_score = differencing.T @ (interior_counts * slopes) - residuals[1:].sum(axis=1)
            yield np.append(self.compute_score(residuals.sum(axis=0)), cut_score)
            curvatures = interior_counts * slopes * (1 + slopes)
            cut_block = (
                np.diag(weights[1:].sum(axis=1)) + differencing.T * curvatures @ differencing
            )
            cross_block = -np.reshape(
                [*map(self.compute_score, weights[1:])], (-1, self.basis.rank)
            )
            gram = self.compute_gram(weights.sum(axis=0))
            yield np.block([[gram, cross_block.T], [cross_block, cut_block]])

        if (widths <= 0).any():
            return -np.inf, compute_derivatives
        return value + float(interior_counts @ np.log(-np.expm1(-widths))), compute_derivatives

    def compute_start(self) -> FloatArray:
        cuts = LOGIT.function(self.counts.sum(axis=1).cumsum()[:-1] / self.trials.sum())
        return np.concatenate([-cuts[0] * self.basis.coordinates[:, 0], cuts[1:] - cuts[0]])

    def predict_mean(self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray) -> FloatArray:
        log_odds, widths = self._predict_log_odds(matrix, coordinates)
        probabilities = np.ones((len(log_odds) + 1, log_odds.shape[1]))
        probabilities[:-1] *= LOGIT.inverse(-log_odds)
        probabilities[1:] *= LOGIT.inverse(log_odds)
        probabilities[1:-1] *= -np.expm1(-widths)[:, None]
        return probabilities

    def differentiate_mean(
        self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray
    ) -> MeanDerivatives:
        densities = LOGIT.inverse_derivative(self._predict_log_odds(matrix, coordinates)[0])
        # A level's probability is P(above its lower cut) minus P(above its upper cut).
        signs = -np.diff(np.eye(len(densities)), axis=0, prepend=0, append=0)
        means = self.predict_mean(matrix, coordinates)
        return MeanDerivatives(
            means, (signs @ densities)[:, None], -signs[:, 1:, None] * densities[1:]
        )

    def build_estimates(
        self, coordinates: FloatArray, covariance: Covariance, df: float
    ) -> Estimates:
        # As in emmeans, the latent score is measured from the mean of the cut points.
        cut_count = len(self.counts) - 1
        weights = np.full(cut_count - 1, -1 / cut_count)
        return Estimates(self.basis, coordinates, covariance, df, extra_weights=weights)

    def build_separation_constraints(self, rows: scipy.sparse.csr_array) -> scipy.sparse.sparray:
        blocks = []
        for cut, offset in enumerate(np.eye(len(self.counts) - 1)[:, 1:]):
            above = scipy.sparse.hstack([rows, np.tile(-offset, (rows.shape[0], 1))], "csr")
            blocks += [above[self.counts[cut + 1] > 0], -above[self.counts[cut] > 0]]
        return scipy.sparse.vstack(blocks)

    def is_separated(self, counts: FloatArray) -> bool:
        return bool(counts[[0, -1]].max() == counts.sum())

    def build_parameters(self, estimates: Estimates) -> Parameters:
        names, rows = self.structure.design.names, self.structure.coefficient_map
        labels = [f"{low}|{high}" for low, high in itertools.pairwise(self.outcome.levels)]
        slope_rows = np.pad(rows[1:], [(0, 0), (0, len(labels) - 1)])
        cut_rows = np.hstack([np.tile(-rows[0], (len(labels), 1)), np.eye(len(labels))[:, 1:]])
        return Parameters.build(
            estimates,
            pd.Index([*names[1:], *labels]),
            np.vstack([slope_rows, cut_rows]),
            np.pad(np.arange(1, len(names)), (0, len(labels))),
            cut_point_count=len(labels),
        )

    def _predict_log_odds(
        self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the log odds of lying above each cut point, and the distances between those."""
        offsets = np.append(0, coordinates[self.basis.rank :])
        linear_predictor = self.compute_linear_predictor(matrix, coordinates[: self.basis.rank])
        return linear_predictor - offsets[:, None], np.diff(offsets)


class OrdinalFit(PolytomousFit[CumulativeLogit, pd.Series]):
    """The result of ``ordinal``.

    Its ``params`` are the slopes alone; see also ``cutpoints`` and ``predict``. Pass the fit to
    ``cl.odds_ratios``, ``cl.anova``, ``cl.average_differences`` or ``cl.plot_predictions``, and
    check it with ``cl.brant``.
    """

    @property
    def cutpoints(self) -> pd.Series:
        """The log odds of being at or below each level, where every predictor column is zero."""
        count = self._model.parameters.coefficient_count
        return self.to_frame()["estimate"].iloc[count:].rename(None)

    def to_statsmodels(self) -> "ResultsWrapper":
        """Convert to a statsmodels result on the same rows.

        Returns
        -------
        OrderedResults
            The same fit. It is an error if statsmodels' standard errors would differ.
        """
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        model = self._model
        outcome, columns = build_statsmodels_data(
            model.structure, cast(Factor, model.outcome).codes
        )
        slopes = columns.iloc[:, 1:] if self.df_model else None
        converted = OrderedModel(outcome, slopes, distr="logit")
        cuts = converted.transform_reverse_threshold_params(np.append(self.cutpoints, np.inf))
        start = np.append(self.params.dropna(), cuts)
        return check_conversion(model, converted.fit(start, method="bfgs", disp=False))

    def _list_fit_notes(self) -> list[str]:
        order = " < ".join(map(str, self._model.labels.outcome_levels))
        scale = f"Slopes are log odds of a higher level, in the order {order}."
        return [scale, "Rows named with a bar are cut points.", *super()._list_fit_notes()]
