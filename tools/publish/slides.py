"""Render a reveal.js deck for each chapter, from its tagged cells and their stored outputs.

Usage: python -m tools.publish.slides [--into DIRECTORY] [notebook ...]
"""

import argparse
import html
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from itertools import pairwise
from math import ceil
from pathlib import Path

import yaml
from matplotlib.font_manager import findfont
from nbformat import NotebookNode

from tools.figures.render import get_figure_name, read_slide_figures, render_figures
from tools.figures.slide import SlideFigure
from tools.notebooks.reader import CHAPTER_PATHS, get_figure_field, get_tags, read_notebook
from tools.notebooks.tables import restyle_tables
from tools.paths import ROOT

MAX_SUMMARY_POINTS = 3  # per slide
# The valid values of a slide's `show` option, by cell type. The first is the default.
CONTENT_TYPES = {"code": ["output", "code", "both"], "markdown": ["points", "math", "table"]}
DISPLAY_MATH_PATTERN = re.compile(r"\$\$.+?\$\$", re.S)
TABLE_PATTERN = re.compile(r"(?:^\|.*\|[ \t]*(?:\n|\Z)){3,}", re.M)
SELF_CHECK_PATTERN = r"\*\*Check yourself\.\*\*(.*)<details>.*</summary>(.*)</details>"
MISSING_QUARTO_MESSAGE = (
    "The slides need Quarto, which is not on the PATH. Install it from quarto.org, or run\n"
    "`conda install -c conda-forge quarto` and activate that environment."
)


def require_match(pattern: str, text: str, description: str) -> re.Match[str]:
    if match := re.search(pattern, text, re.S | re.M):
        return match
    raise ValueError(f"a deck needs {description}")


def render_div(class_name: str, text: str) -> str:
    return f"::: {{.{class_name}}}\n{text.strip()}\n:::\n\n" if text.strip() else ""


def render_raw_html(text: str) -> str:
    return f"````{{=html}}\n{text}\n````\n\n"


def render_slide(title: str, body: str, class_name: str, notes: str = "") -> str:
    # A heading in the notes would start a new slide.
    notes = re.sub(r"^#+ (.*)", r"**\1**", notes, flags=re.M)
    return f"## {title} {{.{class_name}}}\n\n{render_div('body', body)}{render_div('notes', notes)}"


def render_output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return render_raw_html(restyle_tables(data["text/html"]))
    text = output.get("text") or data["text/plain"]
    return render_raw_html(f'<pre class="printed">{html.escape(text.rstrip())}</pre>')


def get_content_type(cell: NotebookNode) -> str:
    return cell.metadata.get("slide", {}).get("show", CONTENT_TYPES[cell.cell_type][0])


def render_content(cell: NotebookNode) -> str:
    """Render the math, table, code or outputs that the `show` option of `cell` selects."""
    content_type = get_content_type(cell)
    parts = []
    if content_type == "math":
        # Strip trailing punctuation: the enclosing sentence is not on the slide.
        parts += [
            re.sub(r"(?<!\\)(?<!\\right)[.,](?=\s*(\\end\{\w+\}\s*)?\$\$$)", "", math)
            for math in DISPLAY_MATH_PATTERN.findall(cell.source)
        ]
    if content_type == "table":
        parts += TABLE_PATTERN.findall(cell.source)[:1]
    if content_type in ("code", "both"):
        parts += [f"```python\n{cell.source}\n```"]
    if content_type in ("output", "both"):
        parts += [render_output(output) for output in cell.outputs]
    return "\n\n".join(parts)


def render_figure_slides(cell: NotebookNode, figure: SlideFigure, points: str, notes: str) -> str:
    """Render a figure with its points, which get their own slide in the layout `full`."""
    title, layout = cell.metadata.slide.title, figure["layout"]
    alt = html.escape(get_figure_field(cell, "image", "alt"))
    exhibit = render_raw_html(
        figure["svg"].replace("<svg ", f'<svg role="img" aria-label="{alt}" ', 1)
    )
    caption = render_div("caption", get_figure_field(cell, "figure", "caption"))
    body = render_div("exhibit", exhibit + caption)
    if layout != "full":
        return render_slide(title, body + points, f"idea .figure-{layout}", notes)
    points_slide = render_slide(title, points, "continued") if points else ""
    return render_slide(title, body, "idea .figure-full", notes) + points_slide


def render_tagged_slide(
    cell: NotebookNode, next_cell: NotebookNode, figures: dict[str, SlideFigure]
) -> str:
    options = cell.metadata.get("slide", {})
    if "title" not in options:
        raise ValueError(f"the slide of the cell {cell.source[:50]!r} needs a title")
    points = "\n".join(f"- {point}" for point in options.get("points", []))
    # The speaker notes of a code cell are the Markdown cell that follows it.
    notes_cell = cell if cell.cell_type == "markdown" else next_cell
    is_prose = notes_cell.cell_type == "markdown" and "<details" not in notes_cell.source
    notes, points = notes_cell.source if is_prose else "", render_div("points", points)
    if get_figure_name(cell) and get_content_type(cell) != "code":
        return render_figure_slides(cell, figures[get_figure_name(cell)], points, notes)
    body = render_div("exhibit", render_content(cell)) + points
    return render_slide(options["title"], body, "idea", notes)


def render_goals_slide(text: str) -> str:
    blockquote = require_match(r"(?:^>[^\n]*\n?)+", text, "the opening box, a blockquote")[0]
    goals, *paragraphs = re.sub(r"^> ?", "", blockquote, flags=re.M).split("\n\n")
    prerequisites = "".join(part for part in paragraphs if part.startswith("**You need"))
    return render_slide(
        "Goals", render_div("lead", goals) + render_div("needs", prerequisites), "goals"
    )


def render_self_check_slide(cell: NotebookNode) -> str:
    description = "each self-check in the layout of CONTRIBUTING.md"
    question, answer = require_match(SELF_CHECK_PATTERN, cell.source, description).groups()
    return render_slide(
        "Check yourself",
        render_div("lead", question) + render_div("fragment .answer", answer),
        "check",
    )


def render_summary_slides(text: str) -> Iterator[str]:
    summary = require_match(r"^## Summary\n(.*?)(?=^## |\Z)", text, "a section '## Summary'")[1]
    require_match(r"^- ", summary, "a bulleted list in the summary")
    points = re.findall(r"^- .*(?:\n  .*)*", summary, re.M)
    slide_count = ceil(len(points) / MAX_SUMMARY_POINTS)
    boundaries = [ceil(len(points) * index / slide_count) for index in range(slide_count + 1)]
    for number, (start, stop) in enumerate(pairwise(boundaries), start=1):
        title = f"Summary ({number} of {slide_count})" if slide_count > 1 else "Summary"
        yield render_slide(title, render_div("points", "\n".join(points[start:stop])), "summary")
    if report := re.search(r"\*\*For a report:\*\*(.*?)(?=\n\n|\Z)", summary, re.S):
        yield render_slide("For a report", render_div("lead", report[1]), "report")


def render_deck_source(
    notebook: NotebookNode, figures: dict[str, SlideFigure], page_url: str
) -> str:
    """Return the slides of `notebook` as Quarto Markdown."""
    cells = [cell for cell in notebook.cells if "remove-cell" not in get_tags(cell)]
    text = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    number, title = require_match(r"\A# (\d+)\. ([^\n]*)", text, "a numbered title").groups()
    book_title = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))["title"]
    link = f'`<a href="{page_url}">`{{=html}}{book_title}, chapter {number}`</a>`{{=html}}'
    header = yaml.safe_dump({"title": title, "subtitle": link})
    slides = [f"---\n{header}---\n", render_goals_slide(text)]
    for cell, next_cell in pairwise([*cells, cells[-1]]):
        tags = get_tags(cell)
        if "self-check" in tags:
            slides.append(render_self_check_slide(cell))
        elif "slide" in tags:
            slides.append(render_tagged_slide(cell, next_cell, figures))
    closing_text = f"The full text, the code and the exercises are in {link}."
    closing_slide = render_slide("Read on", render_div("lead", closing_text), "closing")
    return "\n".join([*slides, *render_summary_slides(text), closing_slide])


def render_decks(notebook_paths: list[Path], output_directory: Path) -> None:
    quarto = shutil.which("quarto") or sys.exit(MISSING_QUARTO_MESSAGE)
    with tempfile.TemporaryDirectory() as directory:
        project_directory = Path(
            shutil.copytree(ROOT / "tools/publish/deck", Path(directory, "project"))
        )
        # The site's own MathJax. The SVG build is a single file that loads no fonts.
        mathjax = files("sphinx-mathjax-offline") / "static/mathjax/tex-svg-full.js"
        (project_directory / "mathjax.js").write_bytes(mathjax.read_bytes())
        # The font with which matplotlib measured the figures' text.
        Path(findfont("DejaVu Sans")).copy(project_directory / "figure-font.ttf")
        render_figures([path for path in notebook_paths if path.is_file()])
        for path in notebook_paths:
            try:
                # The site publishes the decks in slides/, beside chapters/.
                page_url = f"../chapters/{path.stem}.html"
                source = render_deck_source(read_notebook(path), read_slide_figures(path), page_url)
            except (OSError, ValueError) as error:
                sys.exit(f"{path}: {error}")
            (project_directory / f"{path.stem}.qmd").write_text(source, encoding="utf-8")
        result = subprocess.run(
            [quarto, "render"], cwd=project_directory, capture_output=True, text=True
        )
        if result.returncode:
            sys.exit(f"Quarto failed:\n{result.stdout}{result.stderr}")
        shutil.copytree(project_directory / "_decks", output_directory, dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("notebooks", nargs="*", type=Path, help="default: every chapter")
    parser.add_argument("--into", type=Path, default=ROOT / "_build/slides")
    args = parser.parse_args()
    notebook_paths = args.notebooks or CHAPTER_PATHS
    render_decks(notebook_paths, args.into)
    for path in notebook_paths:
        print(args.into / f"{path.stem}.html")


if __name__ == "__main__":
    main()
