"""Plots of what a model predicts along one variable."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from catlib.aliases import FloatArray, Level, Scale
from catlib.errors import InputError
from catlib.interface.delta_method import estimate_rows, infer_bounded
from catlib.interface.protocol import (
    FittedModel,
    SupportsModel,
    get_model,
    list_outcomes,
    make_unsupported_error,
)
from catlib.plots import canvas
from catlib.plots.predictor_axis import POINT_COUNT, PredictorAxis, check_single_values
from catlib.postestimation.estimates import check_scale, describe_scale
from catlib.postestimation.marginal_effects import describe_mean
from catlib.postestimation.reference_grid import GridValues, find_grid_factor
from catlib.postestimation.row_averages import average_at_values, split_rows
from catlib.validation import check_flag

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LEGEND_ENTRIES = 30
_CURVE_COLUMNS = ("estimate", "lower", "upper")


def termplot(
    fit: SupportsModel,
    term: str,
    *,
    by: str | None = None,
    residuals: bool | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw one variable's part in the model, with 95% intervals and partial residuals.

    The other variables are held as in ``adjusted_means``, so the picture is in the outcome's
    units and does not depend on the coding; R's ``termplot`` centres it on zero instead. A partial
    residual is that prediction plus the row's residual, drawn when the fit has residuals.

    Parameters
    ----------
    fit : LeastSquaresFit or LogitFit
        Any fitted model.
    term : str
        The variable on the x axis. ``"a:b"`` means ``term="a", by="b"``.
    by : str, optional
        A factor with a line for each level. The default is one that ``term`` interacts with.
    residuals : bool, optional
        Whether to draw partial residuals. The default is to draw them if the fit has residuals.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    plot_means : Draw the means without residuals, on any scale.

    Examples
    --------
    >>> cl.termplot(cl.ols("wage ~ occupation", cl.load("wages")), "occupation").get_xlabel()
    'occupation'
    """
    model = get_model(fit, "termplot")
    structure, design = model.structure, model.structure.design
    for pair in design.formula.terms:
        if len(pair) == 2 and term in (":".join(pair), ":".join(pair[::-1])):
            term, by = sorted(term.split(":"), key=lambda name: name in design.factors)
    axis = PredictorAxis(structure, term)
    if by is None:
        partners = [n for t in design.formula.terms if set(axis.variables) & set(t) for n in t]
        nested = [n for n, parents in structure.nesting.parents.items() if axis.name in parents]
        excluded = [*axis.variables, *nested]
        factors = [*design.factors, *structure.frame.binary_columns]
        by = next((n for n in partners if n in factors and n not in excluded), None)
    return _draw_means(
        model, axis, by, None, "link", ax, residuals=_select_residuals(model, residuals)
    )


def plot_means(
    fit: SupportsModel,
    factor: str,
    *,
    by: str | None = None,
    at: GridValues | None = None,
    scale: Scale = "link",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw ``adjusted_means`` with 95% intervals, with a line for each level of ``by``.

    Whether two intervals overlap is no test of their difference. In R, this is ``emmip``.

    Parameters
    ----------
    fit : LeastSquaresFit or LogitFit
        Any fitted model.
    factor : str
        The factor or covariate on the x axis.
    by : str, optional
        A factor with a line for each level.
    at : dict, optional
        A single value at which to hold each named predictor, as in ``{'age': 30}``.
    scale : {"link", "odds", "response"}, default "link"
        The scale of the y axis, as for ``cl.adjusted_means``.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    adjusted_means : Return the same estimates as a table.
    plot_pairwise : Draw intervals for the differences.

    Examples
    --------
    >>> fit = cl.ols("conformity ~ fcategory * partner_status", cl.load("moore"))
    >>> cl.plot_means(fit, "fcategory", by="partner_status").get_ylabel()
    'mean conformity'
    """
    model = get_model(fit, "plot_means")
    check_scale(model, scale)
    return _draw_means(
        model, PredictorAxis(model.structure, factor), by, at, scale, ax, residuals=None
    )


def plot_predictions(
    fit: SupportsModel,
    x: str,
    *,
    by: str | None = None,
    at: GridValues | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the average prediction, with 95% intervals, against a factor or a covariate.

    Every fitted row is given each value of ``x`` in turn, as in ``average_differences``. Limits
    for a probability or a rate are found on its log-odds or log scale. A multinomial or ordinal fit
    gets a line for each outcome level. In R, plot ``marginaleffects::avg_predictions``.

    Parameters
    ----------
    fit : Fit
        Any fitted model.
    x : str
        The predictor along the x axis.
    by : str, optional
        A factor with a line for each level, averaged over that level's own rows.
    at : dict, optional
        A value to set in every row, for each predictor named.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    See Also
    --------
    plot_means : Draw the prediction for one typical case.
    estimate_slopes : Estimate the average slope of these curves.

    Examples
    --------
    >>> fit = cl.logit("status ~ age + sex", cl.load("donner"))
    >>> cl.plot_predictions(fit, "age", by="sex").get_ylabel()
    'probability of status = Survived'
    """
    model = get_model(fit, "plot_predictions")
    axis = PredictorAxis(model.structure, x)
    check_single_values(at)
    if axis.name in (at or {}) or (
        by is not None and find_grid_factor(model.structure, by)[0] == axis.name
    ):
        raise InputError(f"{axis.name} is on the x axis, so remove it from by and at.")
    groups = split_rows(model.structure, by, at)[0]
    means = average_at_values(
        model, groups, axis.name, axis.levels if axis.is_factor else axis.positions.tolist()
    )
    columns = infer_bounded(model, means, 0.05, test=False)
    curves = np.array([columns[name].reshape(-1, len(axis.positions)) for name in _CURVE_COLUMNS])
    ax = canvas.get_axes(ax)
    _draw_curves(ax, axis, by, model.description.outcome_levels, curves, 0.3 / curves.shape[1])
    ax.set_ylabel(canvas.escape_text(describe_mean(model)))
    return ax


def _select_residuals(model: FittedModel, requested: bool | None) -> FloatArray | None:
    """Return the residuals to draw, given `termplot`'s `residuals` argument."""
    if requested is None:
        return model.compute_residuals()
    check_flag("residuals", requested)
    if not requested:
        return None
    if (residuals := model.compute_residuals()) is not None:
        return residuals
    if model.residual_sum_of_squares is None:
        raise make_unsupported_error(model, "A partial residual", "cl.ols")
    model.structure.frame.require_rows("A partial residual")
    raise InputError(
        "A partial residual needs the individual rows, and this model was fitted from group "
        "summaries. Fit it with cl.ols on the rows."
    )


def _draw_means(
    model: FittedModel,
    axis: PredictorAxis,
    by: str | None,
    at: GridValues | None,
    scale: Scale,
    ax: "Axes | None",
    *,
    residuals: FloatArray | None,
) -> "Axes":
    structure = model.structure
    columns = estimate_rows(model, axis.build_grid(by, at).rows, scale, test=False)
    groups = None if by is None else find_grid_factor(structure, by)[1]
    shape = (-1, len(axis.positions), 1 if groups is None else len(groups.levels))
    curves = np.array(
        [columns[name].reshape(shape).mT.reshape(-1, shape[1]) for name in _CURVE_COLUMNS]
    )
    mean = curves[0]
    ax = canvas.get_axes(ax)
    width = (0.3 if residuals is None else 0.6) / len(mean)
    offsets = _compute_offsets(axis, len(mean), width)

    if residuals is not None:
        rows = canvas.sample_rows(structure.frame, ax)
        x = axis.x[rows]
        line_indices = np.zeros(len(rows), dtype=int) if groups is None else groups.codes[rows]
        if axis.is_factor:
            predictions, indices = mean, x.astype(int)
        else:
            values, indices = np.unique(x.astype(float), return_inverse=True)
            grid = axis.build_grid(by, at, values).rows
            predictions = model.estimates.evaluate(grid).reshape(len(values), -1).T
        y = residuals[rows] + predictions[line_indices, indices]
        styles = indices if axis.is_factor and groups is None else line_indices
        canvas.draw_points(ax, x + offsets[line_indices], y, styles, 0.35 * width * axis.is_factor)

    _draw_curves(ax, axis, by, list_outcomes(model, scale), curves, width)
    if residuals is None:
        label = describe_scale(model, scale)
    else:
        formula = structure.frame.formula
        adjusted = set(formula.variables) - {*axis.variables, groups and groups.name}
        label = formula.outcome.name + (" (adjusted)" if adjusted else "")
    ax.set_ylabel(canvas.escape_text(label))
    return ax


def _compute_offsets(axis: PredictorAxis, count: int, width: float) -> FloatArray:
    return (np.arange(count) - (count - 1) / 2) * width * axis.is_factor


def _draw_curves(
    ax: "Axes",
    axis: PredictorAxis,
    by: str | None,
    outcomes: Sequence[Level],
    curves: FloatArray,
    width: float,
) -> None:
    """Draw `curves`: estimates and limits, by outcome level and then group, along the axis."""
    groups = None if by is None else find_grid_factor(axis.structure, by)[1]
    group_count = 1 if groups is None else len(groups.levels)
    offsets = _compute_offsets(axis, curves.shape[1], width)
    entries: list[canvas.LegendEntry] = []
    for index, (heights, lower, upper) in enumerate(curves.swapaxes(0, 1)):
        outcome, group = divmod(index, group_count)
        labels = [
            *outcomes[outcome : outcome + 1],
            *([] if groups is None else [groups.levels[group]]),
        ]
        x, color = axis.positions + offsets[index], canvas.get_color(outcome if outcomes else group)
        if not labels and axis.is_factor:
            color = canvas.FOREGROUND
        line_style = canvas.get_line_style(outcome if groups is None else group)
        style: canvas.Style = {"color": color, "linestyle": line_style, "zorder": 3}
        if axis.is_factor:
            ax.vlines(x, lower, upper, color=color, zorder=3)
            for limit in (lower, upper):
                ax.hlines(limit, x - width / 7, x + width / 7, color, linewidth=1.2, zorder=3)
            style |= {"marker": canvas.get_marker(index), "markersize": 5}
            style |= {} if labels else {"linestyle": "none"}
        else:
            observed_x = axis.x if groups is None else axis.x[groups.codes == group]
            step = np.ptp(x) / POINT_COUNT
            x = np.where((x >= observed_x.min() - step) & (x <= observed_x.max() + step), x, np.nan)
            ax.fill_between(x, lower, upper, color=color, alpha=0.15, linewidth=0)
        (line,) = ax.plot(x, heights, **style)
        if labels:
            entries.append((line, ", ".join(map(str, labels))))
    titles = [axis.structure.frame.formula.outcome.name] if outcomes else []
    title = ", ".join(titles + ([] if groups is None else [groups.name]))
    if outcomes and len(entries) <= _MAX_LEGEND_ENTRIES:  # the lines fill the axes
        canvas.add_legend(ax, entries, title, loc="center left", bbox_to_anchor=(1, 0.5))
    elif len(entries) <= _MAX_LEGEND_ENTRIES:
        canvas.add_legend(ax, entries, title)
    axis.add_labels(ax)
