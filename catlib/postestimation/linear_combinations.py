"""Weighted sums of coefficients or of adjusted means, and their estimability."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from catlib.aliases import ComparisonScale, FloatArray, Level
from catlib.errors import InputError, NotEstimableError
from catlib.formatting import format_combination
from catlib.frame.columns import find_column, read_numbers
from catlib.frame.conversion import NativeTable, read_table
from catlib.interface.delta_method import estimate_rows, infer_smooth, linearize_grid_means
from catlib.interface.links import IDENTITY, LOG, get_scale_link, rescale
from catlib.interface.protocol import (
    FittedModel,
    SupportsModel,
    get_model,
    get_response_link,
    list_outcomes,
)
from catlib.numerics.basis import OrthonormalBasis
from catlib.postestimation.estimates import check_scale, describe_scale, list_interval_notes
from catlib.postestimation.reference_grid import (
    build_reference_grid,
    find_grid_factors,
    get_cell_code,
)
from catlib.results.tables import Estimate, Table
from catlib.validation import check_number, make_unknown_name_error


def lincom[Key: Hashable](
    fit: SupportsModel,
    weights: Mapping[Key, float],
    *,
    factor: str | Sequence[str] | None = None,
    scale: ComparisonScale = "link",
    alpha: float = 0.05,
) -> Estimate | Table:
    """Estimate a weighted sum, as Stata's ``lincom`` does. Its variance is w' V w.

    Weights are by coefficient name or, when ``factor`` is given, by level; they then apply to
    that factor's adjusted means, and the answer is the same under every coding. In R, this is
    ``emmeans::contrast`` or ``multcomp::glht``.

    Parameters
    ----------
    fit : Fit
        Any fitted model.
    weights : dict
        A weight for each coefficient name, or for each level of ``factor``.
    factor : str or list of str, optional
        The factor whose adjusted means are weighted. With a list, each key of ``weights`` is a
        tuple of levels, as for an interaction contrast.
    scale : {"link", "odds", "response", "ratio"}, default "link"
        "odds" exponentiates the sum. "response" transforms a prediction or, with ``factor``, sums
        the levels' probabilities, rates or geometric means. "ratio" applies a contrast to their
        logarithms, and exponentiates it.
    alpha : float, default 0.05
        One minus the confidence level.

    Returns
    -------
    Estimate or Table
        The sum, with ``estimate``, ``std_error``, ``statistic``, ``pvalue``, ``lower`` and
        ``upper``. It is a table if there is one for each ``outcome`` level.

    See Also
    --------
    pairwise : Compare all the levels in pairs.
    equal_levels : Test several equalities jointly.

    Examples
    --------
    >>> fit = cl.ols_from_summary("mean ~ region", cl.load("sat_regions"), n="n", sd="pooled_sd")
    >>> difference = cl.lincom(fit, {"Northeast": 1, "Midwest": -1}, factor="region")
    >>> round(difference.estimate, 5), round(difference.std_error, 5)
    (-67.47222, 11.81979)
    """
    model = get_model(fit, "lincom")
    structure, response_link = model.structure, get_response_link(model)
    check_scale(model, scale, is_comparison=True)
    names, weight_values = _parse_weights(weights)
    rows, note = _select_rows(model, names, factor)
    is_nonzero = weight_values != 0
    rows, weight_values = rows[is_nonzero], weight_values[is_nonzero]
    labels = [f"({', '.join(map(str, n))})" if isinstance(n, tuple) else n for n in names]
    title = format_combination(weight_values, np.array(labels, dtype=object)[is_nonzero])

    total = (weight_values @ rows)[None]
    # The weight on the constant: 1 for a prediction, 0 for a comparison.
    constant_weight = float(total[0, structure.design.constant_columns].sum())
    is_comparison = bool(np.isclose(constant_weight, 0))
    is_ratio_of_means = scale == "ratio" and not response_link.is_logarithm
    is_sum_of_means = scale == "response" and factor is not None and weight_values.tolist() != [1]
    if not structure.basis.is_estimable(
        rows if is_sum_of_means or is_ratio_of_means else total
    ).all():
        raise NotEstimableError(f"{title} is not estimable. {structure.describe_nonestimability()}")
    if scale == "response" and not is_sum_of_means and not np.isclose(constant_weight, 1):
        raise InputError(
            f"{title} is not the {describe_scale(model, 'link')} of any case, so it has no "
            f"{describe_scale(model, scale)}. Use scale='odds' or 'ratio' for a ratio, or weigh "
            "levels with factor= for a difference."
        )
    if scale == "ratio" and (not is_comparison or (is_ratio_of_means and factor is None)):
        raise InputError(
            f"scale='ratio' needs a contrast of levels, and {title} is not one. Pass factor=, with "
            "weights that sum to 0."
        )
    link = IDENTITY if is_sum_of_means else get_scale_link(response_link, scale)
    if is_sum_of_means:
        bounds = np.sort(np.outer(weight_values, response_link.mean_bounds), axis=1).sum(axis=0)
        sums = linearize_grid_means(model, rows).sum_groups(weight_values)
        columns = infer_smooth(model, sums, alpha, test=bounds[0] < 0 < bounds[1])
        columns |= {name: np.clip(columns[name], *bounds) for name in ("lower", "upper")}
    elif is_ratio_of_means:
        sums = linearize_grid_means(model, rows).transform(LOG).sum_groups(weight_values)
        columns = rescale(infer_smooth(model, sums, alpha), LOG)
    else:
        columns = estimate_rows(model, total, scale, alpha)
    label = describe_scale(model, scale, is_comparison=is_comparison)
    heading = f"{label[0].upper()}{label[1:]}: {title}"
    notes = list(filter(None, [note, *list_interval_notes(model, link, alpha)]))
    if outcomes := list_outcomes(model, scale):
        return Table(pd.DataFrame(columns, pd.Index(outcomes, name="outcome")), heading, notes)
    values = {name: float(column[0]) for name, column in columns.items()}
    return Estimate(heading, notes=tuple(notes), **values)


def _select_rows(
    model: FittedModel, names: Sequence[Level], factor: str | Sequence[str] | None
) -> tuple[FloatArray, str]:
    """Return the design row of each coefficient or level in `names`, and a note on the grid."""
    design, parameters = model.structure.design, model.parameters
    if factor is None:
        columns = np.unique(parameters.design_columns[: parameters.coefficient_count])
        valid = [design.names[column] for column in columns]
        hint = "To weigh levels, name their factor: factor='...'."
        return design.coefficient_rows[
            columns[_find_indices(names, valid, "a coefficient", hint)]
        ], ""
    factors = find_grid_factors(model.structure, factor)
    grid = build_reference_grid(model.structure, list(factors))
    return grid.rows[[get_cell_code(factors, name) for name in names]], grid.note


def is_estimable[Key: Hashable](design: NativeTable, weights: Mapping[Key, float]) -> bool:
    """Test whether a design matrix determines a weighted sum of its coefficients.

    It does when the weights are a combination of the matrix's rows. In R, this is
    ``estimability::is.estble``.

    Parameters
    ----------
    design : DataFrame
        A numeric design matrix.
    weights : dict
        A weight for each column named.

    Returns
    -------
    bool
        True if the sum is estimable.

    See Also
    --------
    lincom : Estimate a weighted sum from a fit.

    Examples
    --------
    >>> design = pd.DataFrame({"mu": [1, 1], "a": [1, 0], "b": [0, 1]})
    >>> cl.is_estimable(design, {"a": 1}), cl.is_estimable(design, {"a": 1, "b": -1})
    (False, True)
    """
    design = read_table(design, "design")
    names, weight_values = _parse_weights(weights)
    row = np.zeros((1, len(design.columns)))
    np.add.at(
        row[0], _find_indices(names, list(design.columns), "a column of the design"), weight_values
    )
    matrix = np.column_stack([read_numbers(find_column(design, c), str(c)) for c in design.columns])
    if not len(matrix) or np.isnan(matrix).any():
        raise InputError("The design is empty or has missing values. Pass design.dropna().")
    column_scales = np.abs(matrix).max(axis=0)
    basis = OrthonormalBasis(matrix, np.where(column_scales > 0, column_scales, 1))
    return bool(basis.is_estimable(row)[0])


def _parse_weights(weights: object) -> tuple[list[Level], FloatArray]:
    if not isinstance(weights, Mapping | pd.Series):
        raise InputError("Give the weights as a dict by name, such as {'b': 1, 'a': -1}.")
    weight_values = np.array([check_number(f"The weight of {n}", w) for n, w in weights.items()])
    if not weight_values.any():
        raise InputError("Every weight is zero, so there is nothing to estimate. Give one a value.")
    return list(weights.keys()), weight_values


def _find_indices(
    names: Sequence[Level], valid: Sequence[Level], description: str, hint: str = ""
) -> list[int]:
    for name in names:
        if name not in valid:
            raise make_unknown_name_error(name, valid, description, hint)
    return [valid.index(name) for name in names]
