"""Execute the notebooks' figure cells, and cache the results in _build/figures."""

import hashlib
import io
import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stdout
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from nbformat import NotebookNode

from tools.figures.slide import SlideFigure, render_slide_figure
from tools.figures.svg import convert_to_dark, render_svg
from tools.notebooks.reader import describe_cell, get_figure_field, get_tags, read_notebook
from tools.paths import ROOT

FIGURE_DIRECTORY = ROOT / "_build" / "figures"
DEPENDENCY_PATTERNS = [
    "catlib/**/*.py",
    "catlib/**/*.mplstyle",
    "data/*.csv",
    "tools/figures/*.py",
    "constraints.txt",
]
MAX_WORKER_COUNT = 4


def get_figure_name(cell: NotebookNode) -> str:
    return get_figure_field(cell, "figure", "name")


def get_figure_path(notebook_path: Path, figure_name: str, suffix: str) -> Path:
    """`suffix` is `light.svg`, `dark.svg` or `slide.json`."""
    return FIGURE_DIRECTORY / notebook_path.stem / f"{figure_name}.{suffix}"


def read_slide_figures(notebook_path: Path) -> dict[str, SlideFigure]:
    paths = (FIGURE_DIRECTORY / notebook_path.stem).glob("*.slide.json")
    return {path.name.removesuffix(".slide.json"): json.loads(path.read_bytes()) for path in paths}


def select_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the code cells that the figures need. No solution depends on another."""
    selected, pending_solution_cells = [], []
    for cell in notebook.cells:
        if "exercise" in get_tags(cell):
            pending_solution_cells = []
        if cell.cell_type == "code" and "remove-cell" not in get_tags(cell):
            pending_solution_cells.append(cell)
            if "solution" not in get_tags(cell) or get_figure_name(cell):
                selected += pending_solution_cells
                pending_solution_cells = []
    while selected and not get_figure_name(selected[-1]):
        selected.pop()
    return selected


@cache
def hash_dependencies() -> str:
    paths = sorted(path for pattern in DEPENDENCY_PATTERNS for path in ROOT.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def compute_cache_key(cells: list[NotebookNode]) -> str:
    inputs = [
        (cell.source, cell.metadata.get("mystnb"), cell.metadata.get("slide")) for cell in cells
    ]
    return hashlib.sha256(json.dumps([hash_dependencies(), inputs]).encode()).hexdigest()


def save_site_figure(figure: Figure, page_path: Path, name: str) -> None:
    svg = render_svg(figure)
    (FIGURE_DIRECTORY / page_path.stem).mkdir(parents=True, exist_ok=True)
    for suffix, text in [("light.svg", svg), ("dark.svg", convert_to_dark(svg))]:
        get_figure_path(page_path, name, suffix).write_text(text, encoding="utf-8")


def save_figure(notebook_path: Path, cell: NotebookNode) -> None:
    figure, name = plt.gcf(), get_figure_name(cell)
    save_site_figure(figure, notebook_path, name)
    if "slide" in get_tags(cell):  # last, because it changes the figure
        caption = get_figure_field(cell, "figure", "caption")
        slide_figure = render_slide_figure(figure, cell.metadata.slide, caption)
        get_figure_path(notebook_path, name, "slide.json").write_text(json.dumps(slide_figure))


def render_notebook(notebook_path: Path, cells: list[NotebookNode]) -> None:
    output_directory = FIGURE_DIRECTORY / notebook_path.stem
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.mkdir(parents=True)
    plt.switch_backend("agg")
    np.random.seed(0)  # seaborn's jitter uses the global generator
    namespace = {"__name__": "__main__", "display": lambda *values: None}
    with (
        tempfile.TemporaryDirectory() as working_directory,
        chdir(working_directory),
        redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),  # plt.show() warns without a display
        plt.rc_context(),
    ):
        for cell in cells:
            try:
                exec(cell.source, namespace)
                if get_figure_name(cell):
                    save_figure(notebook_path, cell)
            except Exception as error:
                message = f"{notebook_path.name}, {describe_cell(cell)}: {error!r}"
                raise RuntimeError(message) from error
            plt.close("all")
    (output_directory / "key").write_text(compute_cache_key(cells))


def render_figures(notebook_paths: Sequence[Path]) -> None:
    """Render the figures of each notebook whose cached figures are out of date."""
    jobs = {}
    for path in notebook_paths:
        cells, key_path = select_cells(read_notebook(path)), FIGURE_DIRECTORY / path.stem / "key"
        if cells and not (key_path.exists() and key_path.read_text() == compute_cache_key(cells)):
            jobs[path] = cells
    if not jobs:
        return
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the workers already use every core
    worker_count = min(len(jobs), os.process_cpu_count(), MAX_WORKER_COUNT)
    with ProcessPoolExecutor(worker_count, get_context("spawn")) as pool:
        for index, _ in enumerate(pool.map(render_notebook, jobs, jobs.values()), start=1):
            print(f"drew the figures of {index} of {len(jobs)} notebooks", flush=True)
