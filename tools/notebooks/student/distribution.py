"""Assemble the student files, and the distribution that runs without the repository."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import nbformat

from tools.notebooks.reader import read_notebook
from tools.notebooks.student.links import LinkTarget, get_heading_anchors, rewrite_links
from tools.notebooks.student.notebook import build_student_notebook
from tools.notebooks.student.reference import REFERENCE_DIRECTORY, read_reference_pages
from tools.paths import ROOT
from tools.publish.repository import Repository
from tools.publish.wheel import INSTALL_COMMAND, LAB_REQUIREMENT, build_wheel

README = f"""\
# Categorical Regression: student notebooks

Each notebook is a chapter of the book, with room for your answers in place of the solutions.
You need Python 3.15. Open a terminal in this folder, and run:

```sh
{INSTALL_COMMAND}
python -m jupyterlab
```

The first line installs `catlib`, the book's library, with its data sets and JupyterLab. After that
everything works offline. If pip says that your Python is externally managed, first run
`python -m venv .venv`, and activate it with `source .venv/bin/activate` (on Windows,
`.venv\\Scripts\\activate`).

The folder `{REFERENCE_DIRECTORY}` has the glossary and the book's other reference pages.
"""


def build_course_files(
    chapter_paths: Sequence[Path], repository: Repository | None
) -> dict[str, str]:
    """Return the text of each notebook and reference page, keyed by its relative path."""
    pages = read_reference_pages(ROOT / "chapters")
    notebooks = {
        path.name: build_student_notebook(read_notebook(path), repository) for path in chapter_paths
    }
    markdown_cells = {
        name: [cell for cell in notebook.cells if cell.cell_type == "markdown"]
        for name, notebook in notebooks.items()
    }
    targets = {
        name: LinkTarget(f"{REFERENCE_DIRECTORY}/{name}", get_heading_anchors(text))
        for name, text in pages.items()
    } | {
        name: LinkTarget(name, get_heading_anchors("\n".join(cell.source for cell in cells)))
        for name, cells in markdown_cells.items()
    }
    files = {targets[name].path: rewrite_links(text, name, targets) for name, text in pages.items()}
    for name, notebook in notebooks.items():
        for cell in markdown_cells[name]:
            cell.source = rewrite_links(cell.source, name, targets)
        files[name] = nbformat.writes(notebook) + "\n"
    return files


def write_distribution(
    chapter_paths: Sequence[Path], repository: Repository | None, output_directory: Path
) -> None:
    files = build_course_files(chapter_paths, repository) | {"README.md": README}
    if repository:
        # Binder builds its environment from these two files.
        files["requirements.txt"] = f"{LAB_REQUIREMENT}\n"
        files["runtime.txt"] = "python-3.14\n"  # the newest that Binder can build
    if output_directory.exists():
        shutil.rmtree(output_directory)
    for name, text in files.items():
        path = output_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    build_wheel(output_directory)
