"""Convert a chapter to a student's notebook, with answer cells in place of the solutions."""

import json
import re
from copy import deepcopy

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from tools.notebooks.exercises import Exercise
from tools.notebooks.reader import get_tags
from tools.publish.repository import Repository
from tools.publish.wheel import WHEEL_NAME

EXTRA_PACKAGES = ["duckdb", "openpyxl", "pyreadstat", "seaborn"]  # not in catlib's dependencies
REFERENCE_LINKS = (
    "**Look it up:** [Glossary](glossary.md) · [When something looks wrong](troubleshooting.md) · "
    "[catlib's functions](api.md) · [Data sets](datasets.md) · [R, Stata and SPSS](software.md)"
)
INSTRUCTIONS = (
    "The exercises use the chapter's variables, so run the cells above first. Where one asks "
    "for `answer`, run the folded cell after yours. It checks your number to three significant "
    "digits, and gives a hint if it is wrong."
)
# With --quiet, Colab would not detect an upgrade that requires a restart.
SETUP_TEMPLATE = """\
# Installs the book's library where it is missing, as in Colab. Run this cell first.
from importlib.util import find_spec

if not all(map(find_spec, {modules})):
    %pip install {requirements}"""
# Not `from ... import check`, which would overwrite a variable of that name.
CHECK_TEMPLATE = """\
# Run this cell to check exercise {number}.
import catlib.exercises

catlib.exercises.check(
    "{number}",
    globals().get("answer"),
    expected="{digest}",
    hint={hint},
)"""


def build_answer_cells(exercise: Exercise) -> list[NotebookNode]:
    number, metadata = exercise.number, exercise.question.metadata
    answer_cell = new_code_cell(f"# Your work for exercise {number}\n")
    text_cell = new_markdown_cell("*Your answer in words: double-click to write it here.*")
    if "digest" not in metadata:
        return [answer_cell, text_cell]
    if "hint" not in metadata:
        raise ValueError(f"exercise {number} has an `answer`, so its metadata needs a 'hint'")
    answer_cell.source += "\nanswer = ...  # replace the dots"
    hint = json.dumps(metadata.hint, ensure_ascii=False)
    check_cell = new_code_cell(
        CHECK_TEMPLATE.format(number=number, digest=metadata.digest, hint=hint)
    )
    check_cell.metadata.jupyter = {"source_hidden": True}  # the source contains the hint
    return [answer_cell, check_cell, text_cell]


def build_setup_cell(repository: Repository) -> NotebookNode:
    requirements = " ".join([repository.build_file_url(WHEEL_NAME), *EXTRA_PACKAGES])
    modules = json.dumps(["catlib", *EXTRA_PACKAGES])
    return new_code_cell(SETUP_TEMPLATE.format(modules=modules, requirements=requirements))


def build_student_notebook(chapter: NotebookNode, repository: Repository | None) -> NotebookNode:
    notebook = deepcopy(chapter)
    cells = []
    for cell in notebook.cells:
        if get_tags(cell) & {"solution", "remove-cell"}:
            continue
        answer_cells = build_answer_cells(Exercise(cell)) if "exercise" in get_tags(cell) else []
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"(?m)^## Exercises$", rf"\g<0>\n\n{INSTRUCTIONS}", cell.source)
        # Keep the outputs. An execution_count would imply that the kernel has run the cell.
        for node in (cell, *cell.get("outputs", [])):
            if "execution_count" in node:
                node.execution_count = None
        cell.metadata = {}  # tags, slides, hints and digests are for the book's tools
        cells += [cell, *answer_cells]
    cells.insert(1, new_markdown_cell(REFERENCE_LINKS))
    if repository:
        setup_index = next((i for i, cell in enumerate(cells) if cell.cell_type == "code"), 0)
        cells.insert(setup_index, build_setup_cell(repository))
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"  # new cells have random ids
    notebook.cells = cells
    return notebook
