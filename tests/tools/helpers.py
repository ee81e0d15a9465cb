"""Build small notebooks and books, and run the tools on them in a subprocess."""

import os
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools.paths import ROOT
from tools.publish.wheel import SOURCE_NAMES

GITHUB_ENVIRONMENT = {
    "GITHUB_SERVER_URL": "https://github.com",
    "GITHUB_REPOSITORY": "OWNER/NAME",
}


def run_python(*arguments, cwd=ROOT, **environment_overrides):
    # Do not inherit these variables when the tests run in GitHub Actions.
    environment = {
        name: value for name, value in os.environ.items() if name not in GITHUB_ENVIRONMENT
    }
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=environment | environment_overrides,
        capture_output=True,
        text=True,
        errors="replace",
    )


def write_notebook(path, *cells):
    metadata = {"language_info": {"name": "python"}}
    nbformat.write(new_notebook(cells=list(cells), metadata=metadata), path)
    return path


def make_exercise_cells(number, *solution_sources, **metadata):
    question = new_markdown_cell(
        f"### Exercise {number}", metadata={"tags": ["exercise"], **metadata}
    )
    return [
        question,
        *(new_code_cell(code, metadata={"tags": ["solution"]}) for code in solution_sources),
    ]


def create_empty_book(directory, *pages):
    """Copy the tools and catlib to `directory`, list `pages` in _toc.yml, return chapters/."""
    for name in ["_config.yml", "_static", "tools", *SOURCE_NAMES]:
        (ROOT / name).copy_into(directory)
    (directory / "chapters").mkdir()
    root, *other_pages = (f"chapters/{page}" for page in pages)
    entries = "".join(f"- file: {page}\n" for page in other_pages)
    (directory / "_toc.yml").write_text(f"format: jb-book\nroot: {root}\nchapters:\n{entries}")
    return directory / "chapters"


def build_book(directory, *options, **environment_overrides):
    entry_point = "from jupyter_book.cli.main import main; main()"
    result = run_python(
        "-c",
        entry_point,
        "build",
        ".",
        "-W",
        "-n",
        *options,
        cwd=directory,
        **environment_overrides,
    )
    assert result.returncode == 0, result.stdout + result.stderr
