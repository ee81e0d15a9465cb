"""tools/figures."""

import re

from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_notebook

from catlib import PALETTE
from tests.tools.helpers import make_exercise_cells
from tools.figures.render import select_cells
from tools.figures.slide import render_slide_figure
from tools.figures.svg import convert_to_dark, render_svg


def test_a_dark_figure_has_a_dark_background_light_text_and_the_same_orange():
    figure = Figure()
    figure.subplots().plot([1, 2], color=PALETTE[1])
    svg = convert_to_dark(render_svg(figure))
    text_colour, background = re.findall(r"fill: (#\w{6})", svg)[:2]
    assert min(to_rgb(text_colour)) > 0.8 > 0.2 > max(to_rgb(background))
    assert f"stroke: {PALETTE[1]}" in svg


def test_a_crowded_slide_figure_gets_a_wider_layout_or_reports_its_problem():
    def render_with_labels(count):
        figure = Figure(layout="constrained")
        figure.subplots().set_xticks(range(count), count * ["Professional"])
        result = render_slide_figure(figure, {"points": ["A point."]}, "A caption.")
        return result["layout"], bool(result["problems"])

    assert render_with_labels(3) == ("beside", False)
    assert render_with_labels(7) == ("under", False)
    assert render_with_labels(20)[1]


def test_only_the_cells_that_the_figures_need_are_selected():
    *drawing_solution, figure_cell = make_exercise_cells("1.2", "b", "c")
    figure_cell.metadata["mystnb"] = {"figure": {"name": "fig"}}
    cells = [new_code_cell("a"), *make_exercise_cells("1.1", "x"), *drawing_solution, figure_cell]
    notebook = new_notebook(cells=[*cells, new_code_cell("y")])
    assert [cell.source for cell in select_cells(notebook)] == ["a", "b", "c"]
