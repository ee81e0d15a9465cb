"""Tests of constraints on one fitted model: its terms, and equalities among levels."""

import itertools
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from catlib.aliases import FloatArray, Level
from catlib.errors import InputError, NotEstimableError
from catlib.formatting import format_list, format_number
from catlib.frame.formula import Term
from catlib.frame.recoding import get_group_codes
from catlib.interface.protocol import FittedModel, SupportsModel, find_adapter, get_model
from catlib.postestimation.reference_grid import (
    build_reference_grid,
    check_dummy_sets,
    encode_all_levels,
    find_grid_factor,
    find_grid_factors,
)
from catlib.postestimation.term_constraints import (
    build_removal_constraints,
    build_type_3_constraints,
    find_containing_terms,
)
from catlib.progress import track_progress
from catlib.results.tables import Table, Test
from catlib.validation import check_option

_TYPE_NOTES = {
    1: "Each term is added after those above it, so the order matters.",
    2: "Each term is added after all the terms that do not contain it.",
    3: "Each term tests equal adjusted means: other factors weigh equally, and covariates sit at "
    "their means.",
}


def equal_levels(fit: SupportsModel, factor: str, *groups: Sequence[Level]) -> Test:
    """Test that the levels within each list have the same adjusted mean.

    When the factor is in no interaction, this is the test of merging those levels. The p-value
    assumes that the lists were chosen before the estimates were seen. In R, this is
    ``car::linearHypothesis``, or ``anova`` against the model with the levels merged.

    Parameters
    ----------
    fit : Fit
        Any fitted model.
    factor : str
        The name of the factor.
    *groups : list
        Each a list of two or more levels.

    Returns
    -------
    Test
        The joint test of all the equalities. Its attributes are ``statistic``, ``df``,
        ``pvalue`` and, for an F test, ``df_resid``.

    See Also
    --------
    pairwise : Compare the levels in pairs.
    merge_levels : Combine levels in the data.

    Examples
    --------
    >>> fit = cl.ols("wage ~ occupation", cl.load("wages"))
    >>> round(cl.equal_levels(fit, "occupation", ["Sales", "Clerical", "Service"]).pvalue, 5)
    0.35359
    """
    model = get_model(fit, "equal_levels")
    name, grid_factor = find_grid_factor(model.structure, factor)
    group_codes = get_group_codes(grid_factor, groups)
    if not group_codes or min(map(len, group_codes)) < 2:
        raise InputError(
            "Give one or more lists, each of two or more levels, as in "
            f"cl.equal_levels(fit, {name!r}, {list(grid_factor.levels[:2])})."
        )
    grid = build_reference_grid(model.structure, [name])
    rows = np.vstack([grid.rows[group[1:]] - grid.rows[group[0]] for group in group_codes])
    hypothesis = "; ".join(
        " = ".join(str(grid_factor.levels[i]) for i in group) for group in group_codes
    )
    basis = model.structure.basis
    if not basis.is_estimable(rows).all():
        reason = model.structure.describe_nonestimability()
        raise NotEstimableError(f"The data cannot test {hypothesis}. {reason}")
    if not basis.compute_scaled_norm(rows).all():
        raise InputError(f"The model already makes these levels equal. Add {name} as a term.")
    statistic = model.compute_constraint_statistic(rows @ basis.inverse)
    terms = model.structure.frame.formula.terms
    notes = [grid.note] if any(len(term) > 1 and name in term for term in terms) else []
    return model.make_test(f"Equal levels of {name}: {hypothesis}", statistic, len(rows), *notes)


def anova(
    fit: SupportsModel,
    type: Literal[1, 2, 3] = 2,
    *,
    by: str | Sequence[str] | None = None,
    effect_size: Literal["partial_eta_squared", "partial_omega_squared"] | None = None,
) -> Table:
    """Test each term of a model.

    Type 1 adds terms in order, like R's ``anova``. Type 2 adds each after the terms that do not
    contain it, like ``car::Anova``. Type 3 tests equal adjusted means with covariates at their
    means; car agrees only with sum coding and centred covariates. No type depends on the coding:
    even in "y ~ 0 + g", the test of g is that its means are equal, where R's is that all are zero.
    Nor do Types 2 and 3 depend on centring: unlike in car, ``I(x**2)`` contains ``x``.

    Parameters
    ----------
    fit : Fit
        Any fitted model.
    type : {1, 2, 3}, default 2
        The terms for which each test is adjusted.
    by : str or list of str, optional
        Test the other terms within each level of this factor, as R's ``emmeans::joint_tests``
        does. These simple effects compare adjusted means, so Types 2 and 3 give the same table.
    effect_size : {"partial_eta_squared", "partial_omega_squared"}, optional
        Add that column, for least squares with classical standard errors. Omega squared corrects
        eta squared for chance, and is negative when F is below 1.

    Returns
    -------
    Table
        A row for each term, within any level of ``by``: ``df``, ``statistic``, ``pvalue`` and, for
        least squares with classical standard errors, ``sum_sq``.

    See Also
    --------
    compare : Test one model against another.
    equal_levels : Test some of a factor's levels.

    Examples
    --------
    >>> table = cl.anova(cl.ols("wage ~ occupation", cl.load("wages")))
    >>> print(table.loc["occupation", "statistic"].round(4))
    23.2239
    """
    model = get_model(fit, "anova")
    formula = model.structure.frame.formula
    terms, residual_sum = formula.terms, model.residual_sum_of_squares
    if hasattr(type, "_model") or find_adapter(type):
        raise InputError("To test one model against another, use cl.compare(restricted, full).")
    check_option("type", type, [1, 2, 3])
    if not terms:
        raise InputError(f"{formula.text!r} has no terms to test. Add a predictor.")
    has_sums_of_squares = residual_sum is not None and not model.description.is_robust
    if type == 1 and model.description.is_robust:
        raise InputError(
            "Type 1 splits a sum of squares or a deviance. This fit has Wald tests, as any with a "
            "robust covariance does, and they use neither. Use type=2 or type=3."
        )
    if effect_size is not None:
        check_option("effect_size", effect_size, ["partial_eta_squared", "partial_omega_squared"])
        if not has_sums_of_squares:
            raise InputError(
                f"effect_size needs sums of squares, and this fit is {model.description.kind}. "
                "Report the effect in the outcome's units with cl.average_differences."
            )
    title, method = f"Type {type} tests", _TYPE_NOTES[type]
    index = pd.Index([":".join(term) for term in terms], name="term")
    if by is not None:
        if type == 1:
            raise InputError("type=1 has no simple effects. With by, leave type out.")
        index, results = _compute_simple_effects(model, by)
        title, method = (
            f"Simple effects by {format_list(index.names[:-1], quote=False)}",
            _TYPE_NOTES[3],
        )
    elif type == 3:
        results = _test_constraints(model, build_type_3_constraints(model.structure).values())
    else:
        results = _compute_nested_statistics(model, type)
    tests = [model.make_test("", statistic, df) if df else None for statistic, df in results]
    frame = pd.DataFrame(
        {
            "df": [df * model.estimates.equation_count for _, df in results],
            "sum_sq": [statistic if df else np.nan for statistic, df in results],
            "statistic": [test.statistic if test else np.nan for test in tests],
            "pvalue": [test.pvalue if test else np.nan for test in tests],
        },
        index=index,
    )
    if effect_size is not None:
        explained = frame["df"] * frame["statistic"]  # in units of the residual variance
        rest = model.estimates.df
        if effect_size == "partial_omega_squared":
            explained, rest = explained - frame["df"], model.structure.frame.nobs
        frame[effect_size] = explained / (explained + rest)
    notes = [f"{model.description.test_name}. {method}"]
    if residual_sum is not None:
        prefix = f"sum of squares {format_number(residual_sum)} on " if has_sums_of_squares else ""
        residual_df = int(np.nan_to_num(model.estimates.df))
        notes.append(f"Residual: {prefix}{residual_df} df.")
    if frame["statistic"].isna().any():
        advice = " Type 2 tests what can be tested." if type == 3 and by is None else ""
        reason = model.structure.describe_nonestimability()
        notes.append(f"NaN marks a hypothesis that the data cannot test.{advice} {reason}")
    title = f"{title}: {formula.text}"
    return Table(frame if has_sums_of_squares else frame.drop(columns="sum_sq"), title, notes)


def _compute_nested_statistics(model: FittedModel, type: int) -> list[tuple[float, int]]:
    """Return each term's statistic and df, as the difference between two restricted models."""
    design, basis = model.structure.design, model.structure.basis
    terms, containing = design.formula.terms, find_containing_terms(design)

    @cache
    def remove_terms(removed: frozenset[Term]) -> tuple[float, int]:
        rows = basis.find_estimable_subspace(build_removal_constraints(design, removed))
        return model.compute_constraint_statistic(rows @ basis.inverse), len(rows)

    results = []
    for index, term in track_progress(enumerate(terms), "Testing terms", len(terms)):
        after = terms[index + 1 :] if type == 1 else containing[term]
        restricted, full = remove_terms(frozenset([term, *after])), remove_terms(frozenset(after))
        results.append((max(restricted[0] - full[0], 0), restricted[1] - full[1]))
    return results


def _compute_simple_effects(
    model: FittedModel, by: str | Sequence[str]
) -> tuple[pd.Index, list[tuple[float, int]]]:
    structure = model.structure
    factors = find_grid_factors(structure, by)
    check_dummy_sets(structure, factors, {})
    if nested := [name for name in factors if name in structure.nesting.parents]:
        raise InputError(
            f"{nested[0]} is nested in another factor, which has no effect within its levels. Use "
            f"cl.pairwise(..., by={nested[0]!r}) for the remaining factors."
        )
    if transformed := [name for name in factors if name not in structure.frame.formula.variables]:
        raise InputError(
            f"by needs {transformed[0]} as a term of its own. Write C({transformed[0]})."
        )
    settings = {name: encode_all_levels(structure, name) for name in factors}
    keys, results = [], []
    for codes in itertools.product(*(range(len(factor.levels)) for factor in factors.values())):
        fixed = {name: settings[name][[code]] for name, code in zip(factors, codes, strict=True)}
        constraints = build_type_3_constraints(structure, fixed)
        levels = [factor.levels[code] for factor, code in zip(factors.values(), codes, strict=True)]
        keys += [(*levels, ":".join(term)) for term in constraints]
        results += _test_constraints(model, constraints.values())
    if not keys:
        raise InputError(f"The model has no term besides {format_list(factors)}. Leave by out.")
    return pd.MultiIndex.from_tuples(keys, names=[*factors, "term"]), results


def _test_constraints(
    model: FittedModel, constraints: Iterable[FloatArray]
) -> list[tuple[float, int]]:
    basis, results = model.structure.basis, []
    for rows in track_progress(constraints, "Testing terms"):
        statistic = np.nan
        if basis.is_estimable(rows).all():
            statistic = model.compute_constraint_statistic(rows @ basis.inverse)
        results.append((statistic, len(rows)))
    return results
