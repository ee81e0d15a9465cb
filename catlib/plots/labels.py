"""Position the labels of vertical arrows so that they cover no label, arrow or fitted line."""

import itertools

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation, Text

from catlib.aliases import FloatArray
from catlib.plots.canvas import FOREGROUND, MUTED

_PADDING = 4  # points between a label and its arrow
_OUTWARD = np.array([-1, -1, 1, 1])
# Candidate positions, in half label sizes from the arrow's tip.
_STEPS = np.array([step for step in itertools.product(range(-5, 6), range(-7, 8)) if any(step)])


def _compute_overlaps(boxes: FloatArray, others: FloatArray) -> FloatArray:
    """Return the area that each of `boxes` shares with `others`. A box is (x0, y0, x1, y1)."""
    upper = np.minimum(boxes[:, None, 2:], others[:, 2:])
    return (upper - np.maximum(boxes[:, None, :2], others[:, :2])).clip(0).prod(axis=2).sum(axis=1)


class ArrowLabels(Artist):
    """Moves the labels at each draw, when the size of the axes is known. It draws nothing."""

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self.ax = ax
        self.labels: list[Annotation] = []
        self.arrows: list[list[tuple[float, float]]] = []
        self.line_points: list[FloatArray] = []
        self.set(zorder=0, in_layout=False)
        ax.add_artist(self)

    def avoid_lines(self, segments: FloatArray) -> None:
        """Keep the labels off `segments`, of shape (count, 2, 2) in data coordinates."""
        points = np.linspace(segments[:, 0], segments[:, 1], 40).reshape(-1, 2)
        self.line_points.append(points[np.isfinite(points).all(axis=1)])

    def add_label(self, text: str, x: float, start: float, end: float) -> None:
        self.arrows.append([(x, start), (x, end)])
        label = self.ax.annotate(
            text,
            (x, end),
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            color=FOREGROUND,
            zorder=5,
            size="small",
            in_layout=False,
            bbox={"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none", "alpha": 0.85},
            arrowprops={"arrowstyle": "-", "color": MUTED, "linewidth": 0.7, "shrinkA": 0},
        )
        self.labels.append(label)

    def draw(self, renderer: RendererBase) -> None:
        if not self.labels:
            return
        point = self.ax.figure.dpi / 72
        ends = self.ax.transData.transform(np.reshape(self.arrows, (-1, 2))).reshape(-1, 2, 2)
        half_width = np.array([_PADDING * point, 0])
        obstacles = shafts = np.hstack(
            [ends.min(axis=1) - half_width, ends.max(axis=1) + half_width]
        )
        points = self.ax.transData.transform(np.vstack(self.line_points))
        lines = np.hstack([points - point, points + point])
        for index, (label, (tail, tip)) in enumerate(zip(self.labels, ends, strict=True)):
            half_size = np.array(Text.get_window_extent(label, renderer).size) / 2 + point
            offsets = _STEPS * half_size + np.sign(_STEPS) * _PADDING * point
            boxes = np.hstack([tip + offsets - half_size, tip + offsets + half_size])
            area = 4 * half_size.prod()
            outside = area - _compute_overlaps(boxes, np.array([self.ax.bbox.extents]))
            distances = np.hypot(*(np.abs(offsets) - half_size).clip(0).T) / point
            is_beyond_tip = (_STEPS[:, 0] == 0) & (_STEPS[:, 1] * (tip[1] - tail[1]) >= 0)
            # The costs, in points of distance, of covering anything and of nearing another arrow.
            costs = 1e4 * (_compute_overlaps(boxes, obstacles) + outside) / area + distances
            costs += 40 * (_compute_overlaps(boxes, lines) > 0)
            padded = boxes + 3 * _PADDING * point * _OUTWARD
            costs += 15 * (_compute_overlaps(padded, np.delete(shafts, index, 0)) > 0)
            best = np.argmin(costs - 3 * is_beyond_tip)
            label.xyann = tuple(offsets[best] / point)
            if label.arrow_patch:  # a leader line
                label.arrow_patch.set_visible(
                    bool(distances[best] > 2 * _PADDING or not is_beyond_tip[best])
                )
            obstacles = np.vstack([obstacles, boxes[best]])
