"""`glm` and `logit`: from the user's options to a family and its labels."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from catlib.aliases import Level, Scale
from catlib.design.codings import Coding
from catlib.errors import InputError
from catlib.frame.columns import Column
from catlib.frame.conversion import NativeTable
from catlib.frame.model_frame import ModelFrame
from catlib.frame.reading import read_model_frame
from catlib.frame.sampling import CovarianceType, Sampling
from catlib.interface.protocol import ModelDescription, OutcomeCounts
from catlib.models.binomial import Binomial, CloglogBinomial, LogBinomial, ProbitBinomial
from catlib.models.counts import NegativeBinomial, Poisson
from catlib.models.firth import PenalizedBinomial
from catlib.models.glm_fit import GLMFit, LogitFit
from catlib.models.glm_model import GeneralizedLinearModel
from catlib.models.likelihood import maximize_likelihood
from catlib.models.outcomes import (
    count_outcomes,
    read_binary_outcome,
    read_count_outcome,
    sum_by_unit,
)
from catlib.validation import check_option

type FamilyName = Literal[
    "binomial", "quasibinomial", "poisson", "quasipoisson", "negative_binomial"
]
type LinkName = Literal["logit", "probit", "cloglog", "log"]

# Each link's family, its name for a regression, and its words for the linear predictor.
_BINOMIAL_LINKS: dict[str, tuple[type[Binomial], str, str]] = {
    "logit": (Binomial, "logistic", "log odds"),
    "probit": (ProbitBinomial, "probit", "probit"),
    "cloglog": (CloglogBinomial, "complementary log-log", "complementary log-log"),
    "log": (LogBinomial, "log-binomial", "log risk"),
}
_COUNT_FAMILIES = {
    "poisson": "Poisson",
    "quasipoisson": "quasi-Poisson",
    "negative_binomial": "negative binomial",
}


def glm(
    formula: str,
    data: NativeTable,
    *,
    family: FamilyName,
    link: LinkName | None = None,
    success: Level = None,
    trials: str | None = None,
    exposure: str | None = None,
    coding: Mapping[str, Coding] | None = None,
    freq: str | None = None,
    sampling_weights: str | None = None,
    cluster: str | None = None,
    cov_type: CovarianceType = "nonrobust",
) -> GLMFit:
    """Fit a generalized linear model, as R's ``glm`` and ``MASS::glm.nb`` do.

    A quasi family multiplies the variance by Pearson's dispersion, and uses t and F; it has no
    likelihood, so ``llf`` and ``aic`` are NaN. The others use likelihood ratios in ``anova``,
    ``compare`` and ``equal_levels``. The negative binomial's theta is estimated again in every
    such test and profile interval, where R's ``drop1`` and ``confint`` hold it fixed.

    Parameters
    ----------
    formula : str
        The outcome and the terms, as for ``ols``.
    data : DataFrame
        The rows. One with a missing value in a column that is used is dropped, and the display
        counts them. The table may be from pandas, polars or Arrow, or be a lazy one from DuckDB,
        polars or PySpark, which its engine reduces to at most 1,000,000 groups.
    family : str
        One of "binomial", "quasibinomial", "poisson", "quasipoisson" and "negative_binomial".
    link : {"logit", "probit", "cloglog", "log"}, optional
        The default is "logit" for the binomial families. The others have only "log".
    success : label, optional
        The level of a binary outcome that is modelled. The default is the last.
    trials : str, optional
        The column with each row's number of trials. The outcome is then the count of successes,
        as with R's ``cbind(y, n - y)``.
    exposure : str, optional
        The column with the time or size over which each count arose, as with R's
        ``offset(log(exposure))``. Adjusted means and marginal effects are then rates per unit of
        it. A row with no exposure and no events is left out.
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
    cov_type : {"nonrobust", "HC0", "HC1", "HC2", "HC3", "CR3"}, default "nonrobust"
        "HC0" to "HC3" allow unequal variances, as R's ``sandwich::vcovHC`` does. A standard error
        that rests on a row of leverage 1, such as the only row of a level, is NaN. With
        ``cluster``, "CR3" is the cluster jackknife, which suits few clusters.

    Returns
    -------
    GLMFit
        The fitted model, which displays as a table of coefficients on the link scale.

    See Also
    --------
    estimate_ratios : Exponentiate the coefficients of a log link.
    average_differences : Compare levels on the scale of the outcome.
    logit : Fit the binomial family with the logit link, or by Firth's method.

    Examples
    --------
    >>> claims = pd.DataFrame({"g": ["a", "b"], "count": [10, 30], "years": [100, 150]})
    >>> fit = cl.glm("count ~ g", claims, family="poisson", exposure="years")
    >>> cl.estimate_ratios(fit)["estimate"].round(4).tolist()
    [0.1, 2.0]
    """
    check_option("family", family, ["binomial", "quasibinomial", *_COUNT_FAMILIES])
    is_count = family in _COUNT_FAMILIES
    links = ["log"] if is_count else list(_BINOMIAL_LINKS)
    link_name = links[0] if link is None else link
    check_option(f"link for family={family!r}", link_name, links)
    if is_count and not (success is None and trials is None):
        raise InputError(
            f"family={family!r} takes neither success nor trials. For successes out of trials, use "
            "family='binomial'; for events over time, pass exposure."
        )
    if not is_count and exposure is not None:
        raise InputError(
            f"family={family!r} takes no exposure. If {exposure} is the number of trials, pass "
            f"trials={exposure!r}; for a rate, use family='poisson'."
        )
    sampling = Sampling(None, sampling_weights, cluster, cov_type).check(freq)
    frame = read_model_frame(formula, data, freq, trials, exposure, sampling)
    if is_count:
        return GLMFit(_fit_counts(frame, coding, family))
    model = _fit_binomial(frame, coding, success, family, link_name)
    return (LogitFit if (family, link_name) == ("binomial", "logit") else GLMFit)(model)


def logit(
    formula: str,
    data: NativeTable,
    *,
    success: Level = None,
    trials: str | None = None,
    coding: Mapping[str, Coding] | None = None,
    freq: str | None = None,
    sampling_weights: str | None = None,
    cluster: str | None = None,
    cov_type: CovarianceType = "nonrobust",
    method: Literal["ml", "firth"] = "ml",
) -> LogitFit:
    """Model the log odds of one of two outcomes, as R's ``glm(family = binomial)`` does.

    If the predictors separate the outcomes there is no maximum likelihood estimate, and the error
    says where.

    Parameters
    ----------
    formula : str
        The outcome and the terms, as for ``ols``. The outcome has two levels, unless there are
        ``trials``.
    data : DataFrame
        The rows. One with a missing value in a column that is used is dropped, and the display
        counts them. The table may be from pandas, polars or Arrow, or be a lazy one from DuckDB,
        polars or PySpark, which its engine reduces to at most 1,000,000 groups.
    success : label, optional
        The level modelled. The default is the last, which is 1, True or "yes".
    trials : str, optional
        The column with each row's number of trials. The outcome is then the count of successes,
        as with R's ``cbind(y, n - y)``.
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
    cov_type : {"nonrobust", "HC0", "HC1", "HC2", "HC3", "CR3"}, default "nonrobust"
        "HC0" to "HC3" allow unequal variances, as R's ``sandwich::vcovHC`` does. A standard error
        that rests on a row of leverage 1, such as the only row of a level, is NaN. With
        ``cluster``, "CR3" is the cluster jackknife, which suits few clusters.
    method : {"ml", "firth"}, default "ml"
        Firth's method adds half the log determinant of the information to the log likelihood,
        which reduces bias and always gives finite estimates. Its tests are penalized likelihood
        ratios and its intervals are from their profile, as in R's logistf. So are ``llr`` and
        ``prsquared``, while ``llf``, ``llnull`` and ``aic`` leave the penalty out.

    Returns
    -------
    LogitFit
        The fitted model, which displays as a table of log odds.

    See Also
    --------
    odds_ratios : Exponentiate the coefficients.
    average_differences : Compare levels in probability.
    glm : Use another link or family.
    multinomial : Model an outcome with more levels.

    Examples
    --------
    >>> fit = cl.logit("status ~ age + sex", cl.load("donner"))
    >>> fit.params.round(3).to_dict()
    {'Intercept': 1.633, 'age': -0.078, 'sex[Female]': 1.597}
    """
    check_option("method", method, ["ml", "firth"])
    sampling = Sampling(None, sampling_weights, cluster, cov_type).check(freq)
    if method == "firth" and sampling.is_robust:
        raise InputError(
            "method='firth' takes its tests from the likelihood, so it has no sandwich errors. "
            "Use method='ml', or leave out sampling_weights, cluster and cov_type."
        )
    frame = read_model_frame(formula, data, freq, trials, None, sampling)
    return LogitFit(_fit_binomial(frame, coding, success, is_penalized=method == "firth"))


def _fit_binomial(
    frame: ModelFrame,
    coding: Mapping[str, Coding] | None,
    success: Level,
    family_name: str = "binomial",
    link_name: str = "logit",
    *,
    is_penalized: bool = False,
) -> GeneralizedLinearModel:
    event, code = frame.formula.outcome.name, 1
    outcome: Column
    if frame.trials is None:
        outcome = read_binary_outcome(frame, success)
        code = 1 if success is None else outcome.get_code(success)
        event, observed = f"{event} = {outcome.levels[code]}", (outcome.codes == code).astype(float)
        structure, counts = count_outcomes(frame, coding, outcome)
    elif success is not None:
        raise InputError(f"With trials, {event} counts the successes, so leave success out.")
    else:
        outcome = observed = read_count_outcome(frame)
        structure, units, sums = sum_by_unit(frame, coding, frame.trials - observed, observed)
        counts = OutcomeCounts(("failure", "success"), units, sums, sums.sum(axis=0))

    family_class, adjective, link_label = _BINOMIAL_LINKS[link_name]
    family: Binomial
    if is_penalized:
        family, adjective = PenalizedBinomial(structure, counts, code), f"Firth {adjective}"
        maxima = family.find_maxima(family.compute_start())
    else:
        family = family_class(structure, counts, code)
        maxima = [maximize_likelihood(family)]
    if family_name != "binomial":
        adjective = f"quasi-binomial {adjective}"
    mean_name = "risk" if link_name == "log" else "probability"
    scale_labels: dict[Scale, str] = {
        "link": f"{link_label} of {event}",
        "response": f"{mean_name} of {event}",
    }
    if link_name == "logit":
        scale_labels["odds"] = f"odds of {event}"
    ratio_name = {"logit": "odds", "log": "risk"}.get(link_name, "")
    labels = _describe(adjective, family_name, event, scale_labels, ratio_name, is_penalized)
    model = GeneralizedLinearModel(
        family,
        maxima,
        labels,
        outcome,
        counts,
        code,
        family_name=family_name,
        link_name=link_name,
        observed=observed,
    )
    return _check_covariance(model)


def _fit_counts(
    frame: ModelFrame, coding: Mapping[str, Coding] | None, family_name: str
) -> GeneralizedLinearModel:
    name, observed = frame.formula.outcome.name, read_count_outcome(frame)
    exposures = np.ones(len(observed)) if frame.exposure is None else frame.exposure
    family = Poisson(*sum_by_unit(frame, coding, exposures, observed))
    optimum = maximize_likelihood(family)
    if family_name == "negative_binomial":
        family = NegativeBinomial(family, optimum.coordinates)
        optimum = maximize_likelihood(family, optimum.coordinates)
    scale_labels: dict[Scale, str] = {"link": f"log mean {name}", "response": f"mean {name}"}
    if frame.exposure is not None:
        rate = f"rate of {name} per unit of {frame.denominator_name}"
        scale_labels = {"link": f"log rate of {name}", "response": rate}
    labels = _describe(_COUNT_FAMILIES[family_name], family_name, name, scale_labels, "rate")
    model = GeneralizedLinearModel(
        family,
        [optimum],
        labels,
        observed,
        family_name=family_name,
        link_name="log",
        observed=observed,
    )
    return _check_covariance(model)


def _check_covariance(model: GeneralizedLinearModel) -> GeneralizedLinearModel:
    _ = model.estimates  # computed lazily, but its errors belong to the fit
    return model


def _describe(
    adjective: str,
    family_name: str,
    event: str,
    scale_labels: Mapping[Scale, str],
    ratio_name: str,
    is_penalized: bool = False,
) -> ModelDescription:
    heading = f"{adjective[0].upper()}{adjective[1:]} regression for {event}"
    test_name = f"{'Penalized likelihood' if is_penalized else 'Likelihood'}-ratio chi-square test"
    return ModelDescription(
        constructor="cl.logit"
        if adjective.endswith("logistic") and family_name == "binomial"
        else "cl.glm",
        kind=f"{adjective} regression",
        heading=heading,
        summary=heading,
        test_name="F test of the change in deviance"
        if family_name.startswith("quasi")
        else test_name,
        scale_labels=scale_labels,
        event=event,
        ratio_name=ratio_name,
        is_penalized=is_penalized,
    )
