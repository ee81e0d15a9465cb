"""Odds, rate and risk ratios, with intervals from the profile likelihood."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from catlib.advice import add_lookup_advice
from catlib.aliases import FloatArray
from catlib.design.design import Design
from catlib.errors import InputError
from catlib.formatting import format_confidence_level, format_list
from catlib.interface.inference import describe_profile_method, infer_combinations
from catlib.interface.links import LOG, Link, get_scale_link, rescale
from catlib.interface.protocol import FittedModel, SupportsModel, get_model, get_response_link
from catlib.postestimation.sentences import describe_conditions
from catlib.results.tables import Table
from catlib.validation import check_number, check_option, make_unknown_name_error


def odds_ratios(
    fit: SupportsModel,
    *,
    per: Mapping[str, float] | None = None,
    interval: Literal["profile", "wald"] = "profile",
    alpha: float = 0.05,
) -> Table:
    """Exponentiate the coefficients of a logit, multinomial or ordinal fit.

    ``per={"age": 10}`` gives the ratios with age counted in tens, in every term that uses it. A
    "profile" interval holds the values that a likelihood-ratio test would not reject, and comes
    with that test, as a signed z. R's ``confint`` interpolates the same limits. A "wald" interval
    is what Stata and SPSS print.

    Parameters
    ----------
    fit : Fit
        A fit from ``cl.logit``, ``cl.multinomial`` or ``cl.ordinal``, or a statsmodels result with
        a logit link, whose intervals are always Wald's.
    per : dict, optional
        The size of the unit for each covariate named.
    interval : {"profile", "wald"}, default "profile"
        The method of the intervals and tests.
    alpha : float, default 0.05
        One minus the confidence level.

    Returns
    -------
    Table
        A row for each coefficient, with the columns ``estimate``, ``std_error``, ``statistic``,
        ``pvalue``, ``lower`` and ``upper``.

    See Also
    --------
    pairwise : With ``scale="odds"``, give the odds ratio for each pair of levels.
    average_differences : Estimate differences in probability.

    Examples
    --------
    >>> fit = cl.logit("status ~ age + sex", cl.load("donner"))
    >>> cl.odds_ratios(fit).loc["age", ["estimate", "lower", "upper"]].round(4).tolist()
    [0.9248, 0.8501, 0.986]
    """
    model = get_model(fit, "odds_ratios")
    if "odds" not in model.description.scale_labels:
        raise _make_link_error(model, "odds_ratios", "cl.logit or cl.glm with a logit link")
    return _tabulate_ratios(model, LOG, per, interval, alpha)


def estimate_ratios(
    fit: SupportsModel,
    *,
    per: Mapping[str, float] | None = None,
    interval: Literal["profile", "wald"] = "profile",
    alpha: float = 0.05,
) -> Table:
    """Exponentiate the coefficients of a fit with a log link: rate ratios or risk ratios.

    This is ``odds_ratios`` for the log link, and R's ``exp(confint(fit))``. For least squares on a
    logged outcome, it gives ratios of geometric means, with t intervals.

    Parameters
    ----------
    fit : Fit
        A fit from ``cl.glm`` with the log link, or from ``cl.ols`` with an outcome ``log(y)``.
        It may be such a result from statsmodels, whose intervals are always Wald's.
    per : dict, optional
        The size of the unit for each covariate named.
    interval : {"profile", "wald"}, default "profile"
        The method of the intervals and tests.
    alpha : float, default 0.05
        One minus the confidence level.

    Returns
    -------
    Table
        A row for each coefficient, with the columns ``estimate``, ``std_error``, ``statistic``,
        ``pvalue``, ``lower`` and ``upper``.

    See Also
    --------
    pairwise : With ``scale="ratio"``, give the ratio for each pair of levels.
    average_differences : With ``comparison="ratio"``, give risk ratios from any link.

    Examples
    --------
    >>> fit = cl.glm("status ~ sex", cl.load("donner"), family="binomial", link="log")
    >>> print(cl.estimate_ratios(fit).loc["sex[Female]", "estimate"].round(4))
    2.0
    """
    model = get_model(fit, "estimate_ratios")
    if not (link := get_response_link(model)).is_logarithm:
        raise _make_link_error(model, "estimate_ratios", "cl.glm with a log link")
    return _tabulate_ratios(model, get_scale_link(link, "ratio"), per, interval, alpha)


def _make_link_error(model: FittedModel, function: str, requirement: str) -> InputError:
    remedy = "For a ratio of averages, use cl.average_differences(fit, factor, comparison='ratio')."
    if get_response_link(model).is_logarithm:
        remedy = "Use cl.estimate_ratios."
    elif "odds" in model.description.scale_labels:
        remedy = f"Use cl.odds_ratios. {remedy}"
    description = model.description
    return InputError(
        f"{function} needs a fit from {requirement}, and this one is "
        f"{description.kind}, from {description.constructor}. {remedy}"
    )


def _tabulate_ratios(
    model: FittedModel, link: Link, per: Mapping[str, float] | None, interval: str, alpha: float
) -> Table:
    check_option("interval", interval, ["profile", "wald"])
    structure, parameters = model.structure, model.parameters
    design, count = structure.design, parameters.coefficient_count
    units = _compute_column_units(design, per)[parameters.design_columns[:count]]
    likelihood = model.likelihood if interval == "profile" else None
    columns = infer_combinations(model, parameters.rows[:count], alpha, likelihood)
    method = describe_profile_method(model) if likelihood else "Wald's z; intervals are Wald's too"
    if likelihood is None and np.isfinite(model.estimates.df):
        method = f"t on {model.estimates.df:.0f} df, as are the intervals"
    ratio_name = model.description.ratio_name
    for name in ("estimate", "std_error", "lower", "upper"):
        columns[name] = columns[name] * units
    notes = [
        f"The statistic is {method}, at {format_confidence_level(alpha)}. Tests are against 1."
    ]
    if per:
        notes.append(
            f"Per {format_list((f'{n:g} units of {x}' for x, n in per.items()), quote=False)}."
        )
    has_cut_points = count < len(parameters.names)  # they replace the intercept
    if design.has_constant and not has_cut_points:
        constant_names = np.array(design.names)[design.constant_columns]
        listed = format_list(constant_names, quote=False)
        article = "an" if ratio_name[0] in "aeiou" else "a"
        notes.append(f"For {listed} the estimate is {article} {ratio_name}, not a ratio.")
    notes += [*describe_conditions(design, ratio_name), *model.description.error_notes]
    if structure.is_aliased.any():
        aliased = format_list(
            np.array(design.names)[structure.is_aliased], quote=False, max_items=6
        )
        notes.append(f"Not estimable by themselves, so do not interpret them: {aliased}.")
    if not structure.basis.is_kept.all():
        reason = structure.describe_nonestimability()
        notes.append(f"NaN marks a column that earlier ones determine. {reason}")
    table = pd.DataFrame(rescale(columns, link), index=parameters.names[:count])
    title = f"{ratio_name.capitalize()} ratios for {model.description.event}"
    return add_lookup_advice(Table(table, title, notes))


def _compute_column_units(design: Design, per: Mapping[str, float] | None) -> FloatArray:
    """Return the multiplier that `per` implies for each design column's coefficient."""
    if per is not None and not isinstance(per, Mapping):
        raise InputError("per is a dict of units by covariate, as in per={'age': 10}.")
    for name, size in (per or {}).items():
        if name not in design.covariate_column_counts:
            raise make_unknown_name_error(
                name, design.covariate_column_counts, "a numeric predictor of this model"
            )
        if design.covariate_column_counts[name] > 1:
            raise InputError(
                f"per cannot rescale {name}, which has several columns. Compare two values with "
                "cl.adjusted_means(..., at=...)."
            )
        check_number(f"per[{name!r}]", size, low=0)
    variables, units = design.formula.variables, dict(per or {})
    for name, variable in variables.items():
        related = [key for key in per or {} if set(variables[key].sources) & set(variable.sources)]
        if name in units or not related or name not in design.covariate_column_counts:
            continue
        if name not in design.polynomials:
            raise InputError(
                f"per cannot rescale {related[0]}, because {name} changes with it. Compare two "
                f"values with cl.adjusted_means(..., at=...), or divide the column before fitting."
            )
        factors = design.polynomials[name].items()
        units[name] = np.prod([units.get(base, 1) ** p.degree() for base, p in factors])
    product_units = [np.prod([units.get(name, 1) for name, _ in p]) for p in design.products]
    return np.array(product_units, dtype=float)[design.product_indices]
