"""Tests of catlib.plots.coefficients."""

from itertools import combinations

import pytest
from matplotlib.text import Text

import catlib as cl


@pytest.mark.parametrize("is_styled", [False, True])
@pytest.mark.parametrize("terms", ["occupation", "sector * sex", "sex * age", "occupation * union"])
def test_plot_coding_legend_is_below_the_axis_and_inside_the_figure(terms, is_styled):
    if is_styled:
        cl.use_style()
    ax = cl.plot_coding(cl.ols(f"wage ~ {terms}", cl.load("wages")))
    ax.figure.canvas.draw()
    legend_bbox = ax.get_legend().get_window_extent()
    assert legend_bbox.y0 >= 0
    assert legend_bbox.y1 <= ax.xaxis.get_tightbbox().y0


@pytest.mark.parametrize("terms", ["occupation", "sector * sex", "sex * age", "occupation * union"])
def test_arrow_labels_are_inside_the_axes_and_do_not_overlap(terms):
    ax = cl.plot_coding(cl.ols(f"wage ~ {terms}", cl.load("wages")))
    ax.figure.canvas.draw()
    boxes = [Text.get_window_extent(text) for text in ax.texts if text.get_text()]
    assert len(boxes) >= 3
    assert all(ax.bbox.contains(x, y) for box in boxes for x, y in box.corners())
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
