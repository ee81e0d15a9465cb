"""The test of one fitted model against another that contains it."""

import numpy as np

from catlib.aliases import FloatArray, IntArray
from catlib.design.lookup_tables import multiply_optional
from catlib.errors import InputError
from catlib.frame.columns import Column
from catlib.frame.factors import Factor
from catlib.interface.protocol import FittedModel, SupportsModel, get_model
from catlib.interface.structure import ModelStructure
from catlib.results.tables import Test, make_chi_square_test

_NESTING_TOLERANCE = 1e-12  # the relative mean squared residual of a nested model's prediction


def compare(restricted: SupportsModel, full: SupportsModel) -> Test:
    """Test a model against a larger one that contains it, given in either order.

    For least squares, F = (extra residual sum of squares / df) / (full model's residual
    variance); otherwise the statistic is twice the gain in log likelihood. Unlike R's ``anova``,
    this checks that rows and outcome are the same and that the models really are nested.

    Two statsmodels results are compared in the same way, or by a Wald test if they have a robust
    covariance or an estimated dispersion. GEE and REML fits have no likelihood to compare.

    Parameters
    ----------
    restricted, full : Fit
        Two fits of the same kind, rows and outcome.

    Returns
    -------
    Test
        The test of the restricted model. Its attributes are ``statistic``, ``df``,
        ``pvalue`` and, for an F test, ``df_resid``.

    See Also
    --------
    anova : Test each term of one model.
    model_table : Show several models side by side.

    Examples
    --------
    >>> wages = cl.load("wages")
    >>> test = cl.compare(cl.ols("wage ~ 1", wages), cl.ols("wage ~ occupation", wages))
    >>> round(test.statistic, 4), test.df, test.df_resid
    (23.2239, 5, 528)
    """
    models = [get_model(fit, "compare") for fit in (restricted, full)]
    smaller, larger = sorted(models, key=lambda model: model.structure.basis.rank)
    if smaller.description.kind != larger.description.kind:
        raise InputError(
            f"One fit is {smaller.description.kind} and the other {larger.description.kind}. "
            "Fit both in the same way."
        )
    small, large = smaller.structure, larger.structure
    order = _match_rows(small, large)
    _check_same_outcome(smaller, larger, order)
    _check_nested(small, large, order)
    if smaller.success_code != larger.success_code and not larger.link.is_symmetric:
        raise InputError("The fits model different levels. Pass the same success to both.")
    statistic = larger.compute_nested_statistic(smaller)
    title = f"{small.frame.formula.text}  against  {large.frame.formula.text}"
    constraint_count = large.basis.rank - small.basis.rank
    if statistic is not None and (method := larger.description.nested_test_name):
        return make_chi_square_test(title, statistic, constraint_count, f"{method}.")
    if statistic is None:
        span = [_project_prediction(small, large, order, c)[0] for c in small.basis.inverse.T]
        complement = np.linalg.qr(np.transpose(span), mode="complete")[0][:, small.basis.rank :]
        statistic = larger.compute_constraint_statistic(complement.T)
    return larger.make_test(title, statistic, constraint_count)


def _match_rows(small: ModelStructure, large: ModelStructure) -> IntArray | slice:
    """Return the index in `small` of each row of `large`."""
    first, second = small.frame, large.frame
    order: IntArray | slice = slice(None)
    are_rows_equal = first.index.equals(second.index)
    if not are_rows_equal and first.index.is_unique and len(first.index) == len(second.index):
        order = indices = first.index.get_indexer(second.index)
        are_rows_equal = second.index.is_unique and bool((indices >= 0).all())
    if are_rows_equal and not first.index.is_unique and len(first.is_used) == len(second.is_used):
        are_rows_equal = np.array_equal(first.is_used, second.is_used)
    if not are_rows_equal or first.nobs != second.nobs:
        variables = [
            v for s in (first, second) for v in (s.formula.outcome, *s.formula.variables.values())
        ]
        columns = list(
            dict.fromkeys(source for variable in variables for source in variable.sources)
        )
        raise InputError(
            f"The models were fitted to different rows ({first.nobs:,} and {second.nobs:,} "
            f"observations), so no test can compare them. Fit both to the same rows: "
            f"data.dropna(subset={columns}), or, to drop blank text too, "
            "data[fit1.rows_used & fit2.rows_used]."
        )
    return order


def _check_same_outcome(smaller: FittedModel, larger: FittedModel, order: IntArray | slice) -> None:
    first, second = smaller.structure.frame, larger.structure.frame
    if not (
        _are_columns_equal(first.frequencies, second.frequencies, order)
        and _are_weights_equal(first.case_weights, second.case_weights, order)
        and _are_columns_equal(first.denominators, second.denominators, order)
        and _are_columns_equal(smaller.outcome, larger.outcome, order)
    ):
        raise InputError(
            f"The outcomes or counts differ ({first.formula.outcome.name} and "
            f"{second.formula.outcome.name}). Fit both models to the same outcome in the same "
            "table, with the same freq, weights, trials and exposure."
        )


def _are_columns_equal(
    first: Column | None, second: Column | None, order: IntArray | slice
) -> bool:
    """Compare `first[order]` with `second`. None stands for frequencies of 1."""
    if first is None or second is None:
        return all(counts is None or np.all(counts == 1) for counts in (first, second))
    if isinstance(first, Factor) and isinstance(second, Factor):
        return first.levels == second.levels and np.array_equal(first.codes[order], second.codes)
    if isinstance(first, Factor) or isinstance(second, Factor):
        return False
    return np.array_equal(first[order], second)


def _are_weights_equal(
    first: FloatArray | None, second: FloatArray | None, order: IntArray | slice
) -> bool:
    """Allow for rounding, since weights are divided by a mean that depends on the row order."""
    return first is second or np.allclose(
        1 if first is None else first[order], 1 if second is None else second, atol=0
    )


def _project_prediction(
    small: ModelStructure, large: ModelStructure, order: IntArray | slice, coefficients: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the coordinates in `large` of a prediction of `small`, and that prediction."""
    values = (small.matrix @ coefficients)[order]
    weighted_values = multiply_optional(values, large.frame.weights)
    return large.basis.inverse.T @ large.matrix.rmatvec(weighted_values), values


def _has_same_terms(small: ModelStructure, large: ModelStructure, order: IntArray | slice) -> bool:
    """Return whether `large` has every term of `small`, with the same values."""
    first, second = small.frame, large.frame
    return (
        first.formula.has_intercept <= second.formula.has_intercept
        and set(map(frozenset, first.formula.terms)) <= set(map(frozenset, second.formula.terms))
        and all(
            _are_columns_equal(values, second.values[name], order)
            for name, values in first.values.items()
        )
    )


def _has_same_predictions(
    small: ModelStructure, large: ModelStructure, order: IntArray | slice
) -> bool:
    # If one prediction in general position lies in the larger model, then all of them do.
    general = np.random.default_rng(0).uniform(1, 2, small.basis.rank)
    coordinates, values = _project_prediction(small, large, order, small.basis.inverse @ general)
    residuals = values - large.matrix @ (large.basis.inverse @ coordinates)
    threshold = _NESTING_TOLERANCE * large.frame.compute_mean(values**2)
    return large.frame.compute_mean(residuals**2) <= threshold


def _check_nested(small: ModelStructure, large: ModelStructure, order: IntArray | slice) -> None:
    formulas = f"{small.frame.formula.text!r} and {large.frame.formula.text!r}"
    if not (_has_same_terms(small, large, order) or _has_same_predictions(small, large, order)):
        raise InputError(
            f"{formulas} are not nested: neither is a special case "
            "of the other. Compare each with a model that has the terms of both, or use their aic."
        )
    if small.basis.rank == large.basis.rank:
        raise InputError(
            f"{formulas} are the same model, written in two ways, so "
            "there is nothing to test. Drop a term or merge levels in one of them."
        )
