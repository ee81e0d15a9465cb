"""Axes, colours and labels for every plot. matplotlib loads only when something is drawn."""

from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from catlib.aliases import FloatArray, IntArray
from catlib.errors import InputError
from catlib.frame.model_frame import ModelFrame

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.container import BarContainer
    from matplotlib.transforms import Transform

type Style = dict[str, Any]  # keyword arguments for a matplotlib artist
type LegendEntry = tuple[Artist | BarContainer, object]  # a handle and its label

# Okabe and Ito's colour-blind-safe palette, without its yellow, which is faint on white.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
LINE_STYLES = ("-", "--", "-.", ":")
FOREGROUND, MUTED = "#222222", "#8a8a8a"
MAX_POINT_COUNT = 3_000


def use_style() -> None:
    """Give later figures the book's size, fonts and palette. Nothing else changes these settings.

    See Also
    --------
    plot_means : Draw adjusted means with intervals.

    Examples
    --------
    >>> cl.use_style()
    """
    import matplotlib.style

    matplotlib.style.use(str(files("catlib.plots") / "book.mplstyle"))
    matplotlib.rcParams["axes.prop_cycle"] = f"cycler(color={PALETTE})"


def get_axes(ax: object, height: float | None = None, min_width: float = 0) -> "Axes":
    """Return `ax`, or if it is None the axes of a new figure that is `height` inches tall."""
    from matplotlib import pyplot

    if ax is None:
        width, default_height = pyplot.rcParams["figure.figsize"]
        return pyplot.subplots(
            figsize=(max(width, min_width), height or default_height), layout="constrained"
        )[1]
    if not isinstance(ax, pyplot.Axes):
        raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}. Try axes[0].")
    return ax


def get_color(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def get_marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def get_line_style(index: int) -> str:
    return LINE_STYLES[index % len(LINE_STYLES)]


def escape_text(label: object) -> str:
    """Return `label` as text that matplotlib will not parse as mathtext."""
    return str(label).replace("$", r"\$")


def label_levels(ax: "Axes", levels: Sequence[object], name: str) -> None:
    positions = range(0, len(levels), 1 + len(levels) // 60)
    labels = [escape_text(levels[position]) for position in positions]
    widest = max(len(line) for label in labels for line in label.splitlines() or [""])
    inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    is_crowded = widest * len(labels) > 14 * inches
    # Rotated labels of several lines would overlap their neighbours.
    ax.set_xticks(
        positions, [label.replace("\n", ", ") for label in labels] if is_crowded else labels
    )
    if is_crowded:
        for label in ax.get_xticklabels():
            label.set(rotation=90 if len(labels) > 20 else 35, ha="right", rotation_mode="anchor")
    ax.set(xlabel=escape_text(name), xlim=(-0.5, len(levels) - 0.5))


def add_legend(
    ax: "Axes", entries: Sequence[LegendEntry], title: object = None, **options: Any
) -> None:
    if not entries:
        return
    legend = ax.legend(
        [h for h, _ in entries],
        ["x"] * len(entries),
        title=escape_text(title) if title else None,
        **options,
    )
    # Set afterwards, because matplotlib hides a label that starts with an underscore.
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(escape_text(label))


def build_offset_transform(ax: "Axes") -> "Transform":
    """Return axes coordinates, lowered by the height of the x axis's tick labels and label."""
    from matplotlib.transforms import offset_copy

    figure, labels = ax.get_figure(root=True), ax.xaxis.get_tightbbox()
    if figure is None or labels is None:
        return ax.transAxes
    height = (ax.bbox.y0 - labels.y0) / figure.dpi
    if not ax.get_xlabel():  # leave room for one that the caller sets
        height += 0.25
    return offset_copy(ax.transAxes, figure, y=-height, units="inches")


def sample_rows(frame: ModelFrame, ax: "Axes") -> IntArray:
    """Return each observation's row index, or above MAX_POINT_COUNT a seeded random sample."""
    if frame.nobs <= MAX_POINT_COUNT:
        return frame.repeat_row_indices()
    note = f"{MAX_POINT_COUNT:,} of {frame.nobs:,} observations shown"
    ax.text(
        1,
        1,
        note,
        transform=ax.transAxes,
        ha="right",
        va="bottom",
        color=FOREGROUND,
        size="x-small",
    )
    indices = np.random.default_rng(0).choice(frame.nobs, MAX_POINT_COUNT, replace=False)
    return (
        indices
        if frame.frequencies is None
        else np.searchsorted(frame.frequencies.cumsum(), indices, "right")
    )


def draw_points(
    ax: "Axes", x: FloatArray, y: FloatArray, groups: IntArray, jitter: float = 0
) -> None:
    x = x + np.random.default_rng(0).uniform(-jitter, jitter, len(x))
    alpha = float(np.clip(8 / np.sqrt(len(x) + 1), 0.15, 0.5))
    styles = groups % (len(PALETTE) * len(MARKERS))
    for style in np.unique(styles).tolist():
        mask = styles == style
        ax.scatter(
            x[mask],
            y[mask],
            14,
            get_color(style),
            marker=get_marker(style),
            alpha=alpha,
            linewidths=0,
        )
