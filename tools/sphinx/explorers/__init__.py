"""Sphinx extension: an interactive figure below each cell whose metadata names an "explorer".

Each explorer has a module here, which precomputes every state and generates the markup, and a
script in _static/explorers, which only draws. The cell's static figure is the fallback in print
and without JavaScript. The single-page build for the PDF has no explorers.
"""

from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

from tools.sphinx.cells import register_cell_transform
from tools.sphinx.explorers import centering, coding, cutpoints, odds, omitted, simpson

EXPLORER_RENDERERS = {
    "coding": coding.render,
    "omitted": omitted.render,
    "centering": centering.render,
    "odds": odds.render,
    "simpson": simpson.render,
    "cutpoints": cutpoints.render,
}


def add_explorers(cells: list[NotebookNode], docname: str) -> list[NotebookNode]:
    result = []
    for cell in cells:
        result.append(cell)
        if name := cell.metadata.get("explorer"):
            if name not in EXPLORER_RENDERERS:
                raise ExtensionError(
                    f"{docname}: explorer must be one of {list(EXPLORER_RENDERERS)}; got {name!r}"
                )
            if "caption" not in cell.metadata.get("mystnb", {}).get("figure", {}):
                raise ExtensionError(f"{docname}: explorer {name!r} needs a figure with a caption")
            # Builders share the cached doctrees; `only` defers the condition to the write phase.
            markup = f"```{{only}} not builder_singlehtml\n{EXPLORER_RENDERERS[name]()}\n```"
            result.append(new_markdown_cell(markup))
    return result


def setup(app: Sphinx) -> dict[str, Any]:
    register_cell_transform(app, add_explorers)
    return {"parallel_read_safe": True}
