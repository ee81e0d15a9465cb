"""Draw each coefficient as an arrow on the data."""

from typing import TYPE_CHECKING

import numpy as np

from catlib.aliases import FloatArray
from catlib.frame.model_frame import ModelFrame
from catlib.interface.inference import format_parameters
from catlib.interface.protocol import SupportsModel, get_model, make_unsupported_error
from catlib.plots import canvas
from catlib.plots.arrows import Arrow, ArrowLayout
from catlib.validation import check_flag

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_GUIDE_STYLE: canvas.Style = {
    "color": canvas.FOREGROUND,
    "linestyle": ":",
    "linewidth": 1,
    "zorder": 2,
}
_ARROW_STYLE = {
    "arrowstyle": "-|>",
    "color": canvas.FOREGROUND,
    "shrinkA": 0,
    "shrinkB": 0,
    "linewidth": 1.5,
}


def plot_coding(
    fit: SupportsModel,
    factor: str | None = None,
    *,
    points: bool = True,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the intercept as a height, and each other coefficient as a labelled arrow.

    An arrow's length is its coefficient. A comparison runs from what is subtracted to what it
    is subtracted from; an interaction starts where the group would be without it. With a
    covariate, the groups are lines: differences are drawn at zero, and slopes over a stated run.
    A label gives the coefficient, and its name unless that is the level under the arrow.

    Parameters
    ----------
    fit : LeastSquaresFit or LogitFit
        A fit from ``cl.ols``, ``cl.glm`` or ``cl.logit``.
    factor : str, optional
        Limit the plot to this variable and those it interacts with. The rest are then held
        where the intercept has them, and the points are partial residuals.
    points : bool, default True
        Whether to draw the data. Leaving them out enlarges small steps.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    explain : Describe each coefficient in words.

    Examples
    --------
    >>> ax = cl.plot_coding(cl.ols("body_mass_g ~ species", cl.load("penguins")))
    >>> [text.get_text() for text in ax.texts if text.get_text()]
    ['+32.43', '+1375.35']
    """
    from catlib.plots.labels import ArrowLabels  # it imports matplotlib

    check_flag("points", points)
    model = get_model(fit, "plot_coding")
    if model.description.outcome_levels:
        raise make_unsupported_error(model, "plot_coding", "cl.ols, cl.glm or cl.logit")
    structure, layout = model.structure, ArrowLayout(model, factor)
    ax = canvas.get_axes(
        ax, height=3.8 + 0.11 * len(layout.arrows), min_width=0.85 * len(layout.groups)
    )
    values = format_parameters(model)
    ax.set_ylabel(canvas.escape_text(model.description.scale_labels["link"]))
    if points and (residuals := model.compute_residuals()) is not None:
        _draw_data(ax, layout, structure.frame, residuals)
    entries = _draw_steps(ax, layout) if layout.covariate is None else _draw_lines(ax, layout)
    if layout.design.formula.has_intercept and layout.is_estimable[0]:
        line = ax.axhline(
            layout.params[0], color=canvas.FOREGROUND, linestyle="--", linewidth=1, zorder=2
        )
        entries.insert(0, (line, f"Intercept = {values[0]}".replace("= -", "= −")))

    x_positions = _position_arrows(layout)
    labels = ArrowLabels(ax)
    labels.avoid_lines(_list_fitted_segments(layout))
    for index, (arrow, x) in enumerate(zip(layout.arrows, x_positions, strict=True)):
        _draw_arrow(ax, layout, arrow, x)
        labels.add_label(
            _format_label(layout, arrow, values[arrow.column]), x, arrow.start, arrow.end
        )
        if arrow.trend is not None:
            entries.append((_draw_trend(ax, arrow.trend, index), layout.design.names[arrow.column]))
    if layout.run != 1 and any(arrow.is_slope for arrow in layout.arrows):
        entries.append((ax.plot([], [], " ")[0], f"Slopes are drawn × {layout.run:,g}"))
    if not structure.basis.is_kept.all():
        entries.append((ax.plot([], [], " ")[0], "No arrow: what the data cannot estimate"))
    ax.margins(y=0.16)
    ax.autoscale_view()
    if layout.covariate is None:
        ax.set_xlim(-0.5, max([len(layout.groups) - 0.5, *(x + 0.45 for x in x_positions)]))

    canvas.add_legend(
        ax,
        entries,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=canvas.build_offset_transform(ax),
        ncols=max(1, min(4, 80 // max([len(str(label)) + 6 for _, label in entries] or [1]))),
        fontsize="small",
    )
    return ax


def _draw_data(ax: "Axes", layout: ArrowLayout, frame: ModelFrame, residuals: FloatArray) -> None:
    rows = canvas.sample_rows(frame, ax)
    group = np.zeros(len(rows), dtype=int)
    for name in layout.factors:
        factor = layout.design.factors[name]
        group = group * len(factor.levels) + factor.codes[rows]
    y = layout.means[group] + residuals[rows]
    if layout.covariate is None:
        canvas.draw_points(ax, group - 0.14, y, group % _count_colors(layout), jitter=0.14)
    else:
        canvas.draw_points(ax, layout.x[rows], y + layout.slopes[group] * layout.x[rows], group)
    suffix = " (adjusted)" if layout.is_partial else ""
    ax.set_ylabel(canvas.escape_text(frame.formula.outcome.name + suffix))


def _count_colors(layout: ArrowLayout) -> int:
    """Return the number of levels of the last factor, which sets the colours."""
    return len(layout.design.factors[layout.factors[-1]].levels) if layout.factors else 1


def _list_fitted_segments(layout: ArrowLayout) -> FloatArray:
    """Return the ends of each group's bar or line, with shape (group_count, 2, 2)."""
    if layout.covariate is None:
        x = np.arange(len(layout.groups))[:, None] + np.array([-0.34, 0.34])
    else:
        x = np.tile([min(layout.x.min(), 0), max(layout.x.max(), 0)], (len(layout.groups), 1))
    return np.dstack([x, layout.means[:, None] + layout.slopes[:, None] * x])


def _draw_steps(ax: "Axes", layout: ArrowLayout) -> list[canvas.LegendEntry]:
    colors = [canvas.get_color(i % _count_colors(layout)) for i in range(len(layout.groups))]
    starts, ends = _list_fitted_segments(layout)[..., 0].T
    ax.hlines(layout.means, starts, ends, colors, linewidth=2.5, zorder=3)
    names = ["\n".join(map(str, group)) for group in layout.groups]
    canvas.label_levels(ax, names, " and ".join(layout.factors))
    return []


def _draw_lines(ax: "Axes", layout: ArrowLayout) -> list[canvas.LegendEntry]:
    ax.axvline(0, color=canvas.MUTED, linewidth=0.8, zorder=1)
    ax.set_xlabel(canvas.escape_text(layout.covariate))
    entries: list[canvas.LegendEntry] = []
    for index, segment in enumerate(_list_fitted_segments(layout)):
        (line,) = ax.plot(
            *segment.T, color=canvas.get_color(index), linestyle=canvas.get_line_style(index)
        )
        entries.append((line, ", ".join(map(str, layout.groups[index]))))
    return entries if layout.factors else []


def _position_arrows(layout: ArrowLayout) -> list[float]:
    """Return an x position for each arrow, near its groups and clear of the other arrows."""
    x_positions: list[float] = []
    for arrow in layout.arrows:
        if layout.covariate is not None:
            x = layout.run * arrow.is_slope
            step = 0.08 * max(np.ptp(layout.x), abs(layout.run)) * (1 if arrow.is_slope else -1)
        elif len(arrow.targets) > 1:  # between two groups, since it belongs to neither
            x, step = np.floor(arrow.targets.mean()) + 0.5, 0.035 * max(len(layout.groups), 5)
        else:
            x = arrow.targets[0] + 0.14 if len(arrow.targets) else len(layout.groups) - 0.4
            step = 0.035 * max(len(layout.groups), 5)
        while any(abs(x - other) < 0.99 * abs(step) for other in x_positions):
            x += step
        x_positions.append(x)
    return x_positions


def _format_label(layout: ArrowLayout, arrow: Arrow, value: str) -> str:
    name = layout.design.names[arrow.column]
    text = value.replace("-", "−") if value.startswith(("-", "−")) else f"+{value}"
    if layout.covariate is None and len(layout.factors) == len(arrow.targets) == 1:
        (level,) = layout.groups[arrow.targets[0]]
        if name.endswith(f"[{level}]"):
            return text
    return canvas.escape_text(f"{name}\n{text}".replace("]:", "]:\n" if len(name) > 24 else "]:"))


def _draw_trend(ax: "Axes", trend: FloatArray, index: int) -> "Line2D":
    style: canvas.Style = {
        "linestyle": canvas.get_line_style(index),
        "marker": canvas.get_marker(index),
    }
    return ax.plot(trend, color=canvas.MUTED, linewidth=1.2, markersize=4, **style)[0]


def _draw_arrow(ax: "Axes", layout: ArrowLayout, arrow: Arrow, x: float) -> None:
    """Draw an arrow and the guides that tie it to the groups."""
    ax.update_datalim([(x, arrow.start), (x, arrow.end)])
    ax.annotate("", (x, arrow.end), (x, arrow.start), arrowprops=_ARROW_STYLE, zorder=4)
    if arrow.trend is not None:
        return
    anchor = layout.run * arrow.is_slope
    for groups, height in ((arrow.sources, arrow.start), (arrow.targets, arrow.end)):
        span = [*groups, x - 0.08, x + 0.08] if layout.covariate is None else [anchor, x]
        ax.plot([min(span), max(span)], [height, height], **_GUIDE_STYLE)
        if layout.covariate is None and 1 < len(groups) < len(layout.groups):
            ax.plot(groups, [height] * len(groups), "|", color=canvas.FOREGROUND, markersize=7)
    if arrow.is_slope and len(arrow.targets) == 1:
        ax.plot([0, anchor], [layout.means[arrow.targets[0]], arrow.start], **_GUIDE_STYLE)
