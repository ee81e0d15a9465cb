"""Lay a figure out again at the size of a slide, with text that a lecture hall can read."""

import re
import textwrap
from collections.abc import Iterator
from itertools import combinations
from typing import Any, TypedDict

from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from tools.figures.svg import render_svg

FONT_SIZE = 10  # points
SLIDE_PIXELS_PER_POINT = 24 / FONT_SIZE
# The figure's width on a slide of 1280 pixels, by where the slide's points go. In `full` they
# follow on the next slide.
LAYOUT_WIDTHS = {"beside": 870, "under": 1280, "full": 1280}
MIN_HEIGHT, MAX_HEIGHT, BODY_HEIGHT = 440, 510, 610
CAPTION_LINE_HEIGHT, POINT_LINE_HEIGHT, LINE_LENGTH = 28, 34, 105
MAX_LEGEND_AREA = 0.2  # as a fraction of the axes that it covers


class SlideFigure(TypedDict):
    svg: str
    layout: str
    problems: list[str]


def enlarge_text(figure: Figure) -> None:
    for ax in figure.axes:
        ax.tick_params(labelsize=FONT_SIZE)  # for the ticks that a new size creates
    for text in figure.findobj(Text):
        text.set_fontsize(max(text.get_fontsize(), FONT_SIZE))


def wrap_axis_labels(figure: Figure, labels: dict[Text, str]) -> None:
    for label, text in labels.items():
        label.set_text(text)
    figure.draw_without_rendering()
    for ax in figure.axes:
        for label, side in [(ax.xaxis.label, "width"), (ax.yaxis.label, "height")]:
            text, length = label.get_text(), getattr(label.get_window_extent(), side)
            if length > getattr(ax.bbox, side) and "$" not in text:
                label.set_text(textwrap.fill(text, int(0.65 * len(text)), break_long_words=False))


def find_drawn_texts(figure: Figure) -> dict[Text, Bbox]:
    """Draw `figure`, and return the box of each text. An axis keeps ticks that it does not draw."""
    figure.draw_without_rendering()
    undrawn = set()
    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis):
            lower, upper = sorted(axis.get_view_interval())
            is_shown = ax.axison and axis.get_visible() and ax.get_visible()
            if not is_shown:
                undrawn.update(axis.findobj(Text))
            for tick in [*axis.majorTicks, *axis.minorTicks]:
                undrawn.update([tick.label1, tick.label2])
            for tick in [*axis.get_major_ticks(), *axis.get_minor_ticks()]:
                if is_shown and tick.get_visible() and lower <= tick.get_loc() <= upper:
                    undrawn -= {tick.label1, tick.label2}
    return {
        text: Text.get_window_extent(text)  # without an annotation's arrow
        for text in figure.findobj(Text)
        if text.get_visible() and text.get_text().strip() and text not in undrawn
    }


def find_layout_problems(figure: Figure) -> Iterator[str]:
    boxes = {text: box.padded(-1.5) for text, box in find_drawn_texts(figure).items()}
    for text, box in boxes.items():
        if not all(figure.bbox.contains(x, y) for x, y in box.corners()):
            yield f"{text.get_text()!r} is cut off"
    # The bounding boxes of slanted labels overlap when the labels do not.
    upright = [text for text in boxes if text.get_rotation() % 90 == 0]
    for first, second in combinations(upright, 2):
        if boxes[first].overlaps(boxes[second]):
            yield f"{first.get_text()!r} overlaps {second.get_text()!r}"
    for ax in figure.axes:
        if legend := ax.get_legend():
            covered = Bbox.intersection(legend.get_window_extent(), ax.bbox)
            if covered and covered.size.prod() > MAX_LEGEND_AREA * ax.bbox.size.prod():
                yield "the legend covers much of the plot"


def compute_height(layout: str, options: dict[str, Any], caption: str) -> int:
    if layout != "under":
        return MAX_HEIGHT
    point_line_count = sum(len(textwrap.wrap(p, LINE_LENGTH)) for p in options.get("points", []))
    caption_height = CAPTION_LINE_HEIGHT * len(textwrap.wrap(caption, LINE_LENGTH))
    return min(BODY_HEIGHT - caption_height - POINT_LINE_HEIGHT * point_line_count, MAX_HEIGHT)


def list_layouts(figure: Figure, options: dict[str, Any], caption: str) -> list[str]:
    if layout := options.get("layout"):
        if layout not in LAYOUT_WIDTHS:
            raise ValueError(f"layout must be one of {list(LAYOUT_WIDTHS)}; got {layout!r}")
        return [layout]
    points = options.get("points", [])
    is_allowed = {
        "beside": points and len(figure.axes) == 1,
        "under": points and compute_height("under", options, caption) >= MIN_HEIGHT,
        "full": True,
    }
    return [layout for layout in LAYOUT_WIDTHS if is_allowed[layout]]


def render_slide_figure(figure: Figure, options: dict[str, Any], caption: str) -> SlideFigure:
    """Return the SVG in the first layout with the fewest problems, the layout and its problems."""
    enlarge_text(figure)
    labels = {a.label: a.get_label_text() for ax in figure.axes for a in (ax.xaxis, ax.yaxis)}
    candidates = []
    for layout in list_layouts(figure, options, caption):
        width, height = LAYOUT_WIDTHS[layout], compute_height(layout, options, caption)
        figure.set_size_inches(
            width / SLIDE_PIXELS_PER_POINT / 72, height / SLIDE_PIXELS_PER_POINT / 72
        )
        wrap_axis_labels(figure, labels)
        problems = list(find_layout_problems(figure))
        svg = render_svg(figure, for_slide=True)
        svg = re.sub(
            r'width="[^"]*" height="[^"]*"', f'width="{width}" height="{height}"', svg, count=1
        )
        svg = re.sub(r"<style.*?</style>", "", svg)  # inline, its rule would apply to the deck
        candidates.append({"svg": svg, "layout": layout, "problems": problems})
        if not problems:
            break
    return min(candidates, key=lambda candidate: len(candidate["problems"]))
