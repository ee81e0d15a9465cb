"""Sphinx extension: collapse solutions and long code, restyle tables and number figures.

The notebooks contain only tags, so that JupyterLab displays no markup. The markup is added to
the text that Sphinx reads; the files, and the copies that readers download, do not change.
"""

import re
from collections.abc import Callable
from itertools import groupby
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx

from tools.notebooks.reader import get_tags, is_image
from tools.notebooks.tables import restyle_tables

MAX_UNFOLDED_PLOT_LINES = 6


def collapse_solutions(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Wrap each group of consecutive solution cells in a closed <details> element."""
    result = []
    for is_solution, group in groupby(cells, lambda cell: "solution" in get_tags(cell)):
        if is_solution:
            opening_cell = new_markdown_cell(
                '<details class="solution"><summary>Solution</summary>'
            )
            result += [opening_cell, *group, new_markdown_cell("</details>")]
        else:
            result += group
    return result


def wrap_self_checks(cells: list[NotebookNode]) -> None:
    for cell in cells:
        if "self-check" in get_tags(cell):
            cell.source = f'<div class="self-check">\n\n{cell.source}\n\n</div>'


def fold_code(cell: NotebookNode) -> None:
    """Fold the imports, and plotting code that is too long to read beside its figure."""
    lines = [line for line in cell.source.splitlines() if line]
    if all(line.startswith(("import ", "from ", "cl.use_style(")) for line in lines):
        subject = "the imports"
    elif any(map(is_image, cell.outputs)) and len(lines) > MAX_UNFOLDED_PLOT_LINES:
        subject = "the code for this figure"
    else:
        return
    cell.metadata["tags"] = [*get_tags(cell), "hide-input"]
    cell.metadata.setdefault("mystnb", {}).update(
        code_prompt_show=f"Show {subject}", code_prompt_hide=f"Hide {subject}"
    )


def restyle_outputs(cell: NotebookNode) -> None:
    for output in cell.outputs:
        if "text/html" in output.get("data", {}):
            output.data["text/html"] = restyle_tables(output.data["text/html"])


def number_figures(cells: list[NotebookNode], chapter_number: int) -> None:
    """Sphinx numbers figures by chapter only when it numbers the headings as well."""
    figures = [cell.metadata.get("mystnb", {}).get("figure", {}) for cell in cells]
    captioned_figures = [figure for figure in figures if figure.get("caption")]
    for number, figure in enumerate(captioned_figures, start=1):
        figure["caption"] = f"**Figure {chapter_number}.{number}.** {figure['caption']}"


def add_markup(cells: list[NotebookNode], docname: str) -> list[NotebookNode]:
    # Drop these first, or a hidden assertion would split a solution in two.
    cells = [cell for cell in cells if "remove-cell" not in get_tags(cell)]
    wrap_self_checks(cells)
    for cell in cells:
        if cell.cell_type == "code":
            fold_code(cell)
            restyle_outputs(cell)
    if number_match := re.match(r"\d+", docname.rpartition("/")[2]):
        number_figures(cells, int(number_match[0]))
    return collapse_solutions(cells)


def register_cell_transform(
    app: Sphinx, transform: Callable[[list[NotebookNode], str], list[NotebookNode]]
) -> None:
    """Apply `transform` to the cells and docname of each notebook on `source-read`."""

    def transform_source(app: Sphinx, docname: str, source: list[str]) -> None:
        if str(app.env.doc2path(docname)).endswith(".ipynb"):
            notebook = nbformat.reads(source[0], as_version=4)
            notebook.cells = transform(notebook.cells, docname)
            source[0] = nbformat.writes(notebook)

    app.connect("source-read", transform_source)


def setup(app: Sphinx) -> dict[str, Any]:
    register_cell_transform(app, add_markup)
    return {"parallel_read_safe": True}
