"""Find the chapters and read their cells."""

import html
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from tools.paths import ROOT

NOTEBOOK_PATHS = sorted((ROOT / "chapters").glob("*.ipynb"))
CHAPTER_PATHS = [path for path in NOTEBOOK_PATHS if path.name[0].isdigit()]


def read_notebook(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def get_tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", []))


def describe_cell(cell: NotebookNode) -> str:
    """Identify `cell` in a message by the first 50 characters of its source."""
    return f"cell {' '.join(cell.source.split())[:50]!r}"


def is_image(output: NotebookNode) -> bool:
    return any(mime.startswith("image/") for mime in output.get("data", {}))


def get_figure_field(cell: NotebookNode, group: str, field: str) -> str:
    return cell.metadata.get("mystnb", {}).get(group, {}).get(field, "")


def get_prose(cell: NotebookNode) -> str:
    """Return the Markdown source, caption, alt text, choices and slide text of `cell`."""
    slide = cell.metadata.get("slide", {})
    texts = [get_figure_field(cell, "figure", "caption"), get_figure_field(cell, "image", "alt")]
    if cell.cell_type == "markdown":
        choices = cell.metadata.get("choices", [])
        texts = [cell.source, *(text for choice in choices for text in choice.values())]
    return "\n\n".join(filter(None, [*texts, slide.get("title"), *slide.get("points", [])]))


def get_visible_outputs(cell: NotebookNode) -> list[NotebookNode]:
    if get_tags(cell) & {"remove-cell", "remove-output"}:
        return []
    return cell.get("outputs", [])


def get_output_text(output: NotebookNode) -> str:
    """Return the text of the richest MIME type in `output`, or an empty string for an image."""
    data = output.get("data", {})
    if is_image(output):
        return ""
    if "text/html" in data:
        pattern = r"<(style|script)\b.*?</\1>|</?[a-zA-Z][^>]*>"
        return html.unescape(re.sub(pattern, " | ", data["text/html"], flags=re.S))
    representations = (data.get(f"text/{subtype}") for subtype in ("markdown", "latex", "plain"))
    return next(filter(None, representations), output.get("text", ""))
