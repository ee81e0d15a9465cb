"""Run the exercises in the student notebooks. For one chapter: pytest tests/book -k 04-"""

import ast
import re
import sys
import tomllib
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from tests.book.exercise_runner import run_exercises
from tests.tools.helpers import GITHUB_ENVIRONMENT, run_python
from tools.notebooks.exercises import find_exercises
from tools.notebooks.reader import CHAPTER_PATHS, get_tags, read_notebook
from tools.notebooks.student.notebook import EXTRA_PACKAGES
from tools.paths import ROOT

parametrize_chapters = pytest.mark.parametrize("path", CHAPTER_PATHS, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def executor():
    """A single worker process, which isolates the chapters' global state from other tests."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield pool


@pytest.fixture(scope="module")
def student_directory(tmp_path_factory):
    """The directory of student notebooks, as generated in GitHub Actions."""
    directory = tmp_path_factory.mktemp("student")
    result = run_python("-m", "tools.notebooks.student", "--into", directory, **GITHUB_ENVIRONMENT)
    assert result.returncode == 0, result.stderr
    return directory


def get_code_sources(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def extract_guesses(question):
    """Return each number in `question` or its hint, with both signs."""
    text = question.source.partition("\n")[2] + "\n" + question.metadata.hint
    numbers = [float(n.replace(",", "")) for n in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]
    return [sign * number for number in numbers for sign in (1, -1)]


@parametrize_chapters
def test_each_check_accepts_only_the_solution(path, student_directory, executor, tmp_path):
    chapter = read_notebook(path)
    submissions = {}
    for exercise in find_exercises(chapter):
        number, question = exercise.number, exercise.question
        requests_answer = "`answer`" in question.source
        if "kind" not in question.metadata:  # a plot or an open analysis need not end in a number
            assert requests_answer == bool(exercise.solution_code_cells), (
                f"{number} must ask for `answer` if, and only if, it computes"
            )
        if requests_answer:
            assert question.metadata.get("hint"), f"{number} has no hint"
            assert "digest" in question.metadata, f"{number}: assign `answer`, then refresh"
            solution = "\n".join(cell.source for cell in exercise.solution_code_cells)
            submissions[number] = (solution, extract_guesses(question))
    assert submissions

    setup, *cells = get_code_sources(read_notebook(student_directory / path.name))
    assert "%pip install" in setup
    results = executor.submit(run_exercises, cells, submissions, tmp_path).result()

    assert results.keys() == submissions.keys()
    for number, outputs in results.items():
        assert "not yet answered" in outputs["skipped"], number
        assert "not yet answered" in outputs["blank"], number
        assert outputs["solution"].endswith(" is right.\n"), f"{number}: stale or unstable digest"
        assert outputs["rounded"].endswith(" is right.\n"), number
        for text in outputs["incorrect"]:
            assert " is not right" in text, number
        assert "Check the sign." in outputs["incorrect"][0], number
        assert "Hint: " in outputs["incorrect"][-1], number
        assert outputs["accepted_guesses"] == [], f"{number}: the question or hint has the answer"
        assert float(f"{outputs['value']:.3g}") not in range(10), (
            f"{number}: the answer is one digit"
        )
    assert list(tmp_path.iterdir()) == [], "the notebook leaves files in its working directory"


@parametrize_chapters
def test_solutions_and_hidden_assertions_are_removed(path, student_directory):
    chapter = read_notebook(path)
    removed_cells = [cell for cell in chapter.cells if get_tags(cell) & {"solution", "remove-cell"}]
    retained_cells = [cell for cell in chapter.cells if cell not in removed_cells]
    notebook = read_notebook(student_directory / path.name)

    def collect_lines(cells):
        return {line.strip() for cell in cells for line in cell.source.splitlines()}

    def collect_outputs(cells):
        all_outputs = (output for cell in cells for output in cell.get("outputs", []))
        return [output.get("data") or output.text for output in all_outputs]

    removed_lines = {
        line
        for line in collect_lines(removed_cells) - collect_lines(retained_cells)
        if len(line) > 1
    }
    assert removed_lines
    assert removed_lines & collect_lines(notebook.cells) == set()
    assert collect_outputs(notebook.cells) == collect_outputs(retained_cells)
    assert {key for cell in notebook.cells for key in cell.metadata} <= {"jupyter"}


def test_the_setup_cell_installs_all_that_the_chapters_import():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    catlib_dependencies = {re.match(r"\w+", name)[0] for name in project["dependencies"]}
    extras = EXTRA_PACKAGES
    imported = set()
    for node in ast.walk(
        ast.parse(
            "\n".join(
                source for path in CHAPTER_PATHS for source in get_code_sources(read_notebook(path))
            )
        )
    ):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (
                [node.module] if hasattr(node, "module") else [alias.name for alias in node.names]
            )
            imported |= {name.partition(".")[0] for name in names}
    assert imported - sys.stdlib_module_names - catlib_dependencies - {"catlib", "IPython"} <= set(
        extras
    )
    for name in ("book", "lab"):
        assert set(extras) <= set(project["optional-dependencies"][name])


def test_every_link_of_the_student_files_has_a_target(student_directory):
    def read_markdown(path):
        if path.suffix == ".md":
            return path.read_text(encoding="utf-8")
        cells = read_notebook(path).cells
        return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")

    paths = [*student_directory.glob("*.ipynb"), *student_directory.glob("reference/*.md")]
    texts = {path.resolve(): read_markdown(path) for path in paths}
    assert {"glossary.md", "api.md", "troubleshooting.md"} <= {path.name for path in texts}
    for path, text in texts.items():
        assert not re.search(r"```\{|<!-- reference", text), path.name
        for name in re.findall(r"\]\(<?([\w./-]+\.(?:md|ipynb))", text):
            assert (path.parent / name).resolve() in texts, f"{path.name} links to {name}"


def test_dependency_on_an_earlier_solution_raises(executor, tmp_path):
    cells = ["table = {}", "# Your work for exercise 1.1", "", "# Your work for exercise 1.2", ""]
    for first_source, second_expression, error in [
        ("x = 1", "x", NameError),
        ("table[0] = 1", "table[0]", KeyError),
    ]:
        submissions = {
            "1.1": (f"{first_source}; answer = 12", []),
            "1.2": (f"answer = {second_expression}", []),
        }
        with pytest.raises(error, match=r"exercise 1\.2"):
            executor.submit(run_exercises, cells, submissions, tmp_path).result()
