"""The multinomial logit, for an outcome whose levels have no order."""

import itertools
import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal, cast

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.sparse

from catlib.aliases import FloatArray, Level
from catlib.design.codings import Coding
from catlib.design.model_matrix import ModelMatrix
from catlib.frame.conversion import NativeTable
from catlib.frame.diagnostics import MAX_COEFFICIENTS, make_size_error
from catlib.frame.factors import Factor
from catlib.frame.reading import read_model_frame
from catlib.frame.sampling import CLUSTER_COVARIANCE_TYPES, Sampling
from catlib.interface.estimates import Estimates, Parameters
from catlib.interface.protocol import MeanDerivatives, ModelDescription, OutcomeCounts
from catlib.interface.structure import ModelStructure
from catlib.models.conversion import build_statsmodels_data, check_conversion
from catlib.models.family import CategoricalFamily
from catlib.models.likelihood import LikelihoodModel, maximize_likelihood
from catlib.models.likelihood_fit import PolytomousFit
from catlib.models.outcomes import count_outcomes, read_outcome
from catlib.models.pair_grams import CellFactorization
from catlib.numerics.newton import Derivatives, Evaluation
from catlib.threads import map_in_threads

if TYPE_CHECKING:
    from statsmodels.base.wrapper import ResultsWrapper


def multinomial(
    formula: str,
    data: NativeTable,
    *,
    baseline: Level = None,
    coding: Mapping[str, Coding] | None = None,
    freq: str | None = None,
    sampling_weights: str | None = None,
    cluster: str | None = None,
    cov_type: Literal["nonrobust", "CR3"] = "nonrobust",
) -> "MultinomialFit":
    """Model the log odds of each outcome level against a baseline level.

    This is R's ``nnet::multinom`` and Stata's ``mlogit``.

    Parameters
    ----------
    formula : str
        The outcome and the terms, as for ``ols``.
    data : DataFrame
        The rows. One with a missing value in a column that is used is dropped, and the display
        counts them. The table may be from pandas, polars or Arrow, or be a lazy one from DuckDB,
        polars or PySpark, which its engine reduces to at most 1,000,000 groups.
    baseline : label, optional
        The outcome level that the others are set against. The default is the first.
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
    MultinomialFit
        The fitted model. Its ``params`` has a column for each level but the baseline.

    See Also
    --------
    ordinal : Use the order of the levels.
    plot_probabilities : Draw each level's probability.

    Examples
    --------
    >>> fit = cl.multinomial("vote ~ sex", cl.load("chile"), baseline="N")
    >>> fit.params.columns.tolist()
    ['A', 'U', 'Y']
    """
    sampling = Sampling(None, sampling_weights, cluster, cov_type)
    sampling.check(freq, CLUSTER_COVARIANCE_TYPES)
    frame = read_model_frame(formula, data, freq, sampling=sampling)
    outcome = read_outcome(frame)
    code = 0 if baseline is None else outcome.get_code(baseline)
    family = Multinomial(*count_outcomes(frame, coding, outcome), code)
    if (size := family.equation_count * len(family.structure.design.names)) > MAX_COEFFICIENTS:
        raise make_size_error(f"With {len(outcome.levels)} outcome levels, the formula", size)
    event = f"each level of {outcome.name} against {outcome.levels[code]}"
    heading = f"Multinomial regression for {outcome.name}, against {outcome.levels[code]}"
    description = ModelDescription(
        constructor="cl.multinomial",
        kind="multinomial regression",
        heading=heading,
        summary=heading,
        test_name="Likelihood-ratio chi-square test",
        scale_labels={
            "link": f"log odds of {event}",
            "odds": f"odds of {event}",
            "response": f"probability of each level of {outcome.name}",
        },
        event=event,
        ratio_name="odds",
        outcome_levels=outcome.levels,
        equation_labels={
            level: f"log odds of {level} against {outcome.levels[code]}"
            for level in outcome.levels
            if level != outcome.levels[code]
        },
    )
    return MultinomialFit(
        LikelihoodModel(family, [maximize_likelihood(family)], description, outcome, family.outcome)
    )


class Multinomial(CategoricalFamily):
    def __init__(
        self, structure: ModelStructure, outcome: OutcomeCounts, baseline_code: int
    ) -> None:
        super().__init__(structure, outcome)
        self.baseline_code = baseline_code
        self.modelled_codes = np.delete(np.arange(len(outcome.counts)), baseline_code)
        self.equation_count = len(self.modelled_codes)

    def evaluate(self, coordinates: FloatArray) -> Evaluation:
        log_odds = self._predict_log_odds(self.units, coordinates)
        # BLAS's threads spin after a call, and would slow the next pass. einsum starts none.
        value = np.einsum("ij,ij", self.counts, log_odds)
        probabilities = np.exp(log_odds, out=log_odds)
        probabilities /= (normalizers := probabilities.sum(axis=0))

        def compute_score(code: int) -> FloatArray:
            return self.compute_score(self.counts[code] - self.trials * probabilities[code])

        def compute_derivatives() -> Derivatives:
            yield np.concatenate(
                map_in_threads(compute_score, self.modelled_codes.tolist(), probabilities.size)
            )
            blocks = self._compute_pair_grams(probabilities)
            # As p(1 - p) is the sum of p times each other probability, nothing cancels.
            for code, row in enumerate(blocks):
                row[:, code] = 0
                row[:, code] = -row.sum(axis=1)
            information = np.empty((self.equation_count, self.basis.rank) * 2)
            for row, level in zip(information, self.modelled_codes, strict=True):
                np.negative(blocks[level][:, self.modelled_codes], out=row)
            yield information.reshape(len(coordinates), -1)

        return float(
            value - np.einsum("i,i", self.trials, np.log(normalizers))
        ), compute_derivatives

    def compute_start(self) -> FloatArray:
        log_totals, constant = np.log(self.counts.sum(axis=1)), self.structure.constant
        log_odds = log_totals[self.modelled_codes] - log_totals[self.baseline_code]
        return np.kron(log_odds, np.zeros(self.basis.rank) if constant is None else constant)

    def predict_mean(self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray) -> FloatArray:
        odds = np.exp(self._predict_log_odds(matrix, coordinates))
        return np.divide(odds, odds.sum(axis=0), out=odds)

    def differentiate_mean(
        self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray
    ) -> MeanDerivatives:
        means = self.predict_mean(matrix, coordinates)
        indicators = np.eye(len(means))[:, self.modelled_codes, None]
        slopes = means[:, None] * (indicators - means[self.modelled_codes])
        return MeanDerivatives(means, slopes, slopes[:, :0])

    def build_separation_constraints(self, rows: scipy.sparse.csr_array) -> scipy.sparse.sparray:
        indicators = np.eye(len(self.counts))[:, self.modelled_codes]
        blocks = [
            scipy.sparse.kron(indicators[level] - np.delete(indicators, level, 0), rows[counts > 0])
            for level, counts in enumerate(self.counts)
        ]
        return scipy.sparse.vstack(blocks)

    def build_parameters(self, estimates: Estimates) -> Parameters:
        outcome, names = self.outcome, self.structure.design.names
        levels = [outcome.levels[code] for code in self.modelled_codes]
        return Parameters.build(
            estimates,
            pd.MultiIndex.from_product([levels, names], names=[self.outcome_name, None]),
            scipy.linalg.block_diag(*[self.structure.coefficient_map] * self.equation_count),
            np.tile(np.arange(len(names)), self.equation_count),
        )

    def _predict_log_odds(
        self, matrix: ModelMatrix | FloatArray, coordinates: FloatArray
    ) -> FloatArray:
        """Return each level's log odds against the row's most probable one, so none overflows."""
        row_count = len(matrix.cell_indices if isinstance(matrix, ModelMatrix) else matrix)
        log_odds = np.zeros((len(self.counts), row_count))
        equations = coordinates.reshape(self.equation_count, -1)

        def fill_row(index: int) -> None:
            code = self.modelled_codes[index]
            log_odds[code] = self.compute_linear_predictor(matrix, equations[index])

        map_in_threads(fill_row, range(self.equation_count), log_odds.size)
        log_odds -= log_odds.max(axis=0)
        return log_odds

    def _compute_pair_grams(self, probabilities: FloatArray) -> FloatArray:
        """Return X' diag(trials p[i] p[j]) X as `result[i, :, j]`, for distinct levels i and j."""
        level_count = len(probabilities)
        if self.units.cell_count < math.comb(level_count, 2):  # loop over whichever are fewer
            return self._cell_factorization.compute_pair_grams(probabilities)
        blocks = np.empty((level_count, self.basis.rank) * 2)
        for i, j in itertools.combinations(range(level_count), 2):
            weights = self.trials * probabilities[i] * probabilities[j]
            blocks[i, :, j] = blocks[j, :, i] = self.compute_gram(weights)
        return blocks

    @cached_property
    def _cell_factorization(self) -> CellFactorization:
        return CellFactorization(self.units, self.basis.inverse, self.trials)


class MultinomialFit(PolytomousFit[Multinomial, pd.DataFrame]):
    """The result of ``multinomial``.

    Its ``params`` has a column of log odds for each level but the baseline, and ``predict`` gives
    a column of probabilities for every level. Pass the fit to ``cl.odds_ratios``, ``cl.explain``,
    ``cl.anova``, ``cl.average_differences`` or ``cl.plot_predictions``.
    """

    @property
    def baseline(self) -> Level:
        """The outcome level that the others are set against."""
        return self._model.labels.outcome_levels[self._model.family.baseline_code]

    def to_statsmodels(self) -> "ResultsWrapper":
        """Convert to a statsmodels result on the same rows, with the baseline as outcome 0.

        Returns
        -------
        MultinomialResults
            The same fit. It is an error if statsmodels' standard errors would differ.
        """
        from statsmodels.discrete.discrete_model import MNLogit

        model, family = self._model, self._model.family
        codes = np.argsort([family.baseline_code, *family.modelled_codes])[
            cast(Factor, model.outcome).codes
        ]
        converted = MNLogit(*build_statsmodels_data(model.structure, codes))
        start = self.params.dropna().to_numpy().ravel("F")
        return check_conversion(model, converted.fit(start, disp=False))

    def _label_coefficients(self, values: FloatArray) -> pd.DataFrame:
        model = self._model
        levels = model.parameters.names.get_level_values(0).unique()
        table = values.reshape(model.family.equation_count, -1).T
        return self._add_advice(
            pd.DataFrame(table, model.structure.design.names, levels, copy=True)
        )

    def _list_fit_notes(self) -> list[str]:
        scale = f"Coefficients are log odds of the level at the left against {self.baseline}."
        return [scale, *super()._list_fit_notes()]
