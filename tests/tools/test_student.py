"""tools/notebooks/student, on a book of two small chapters."""

from zipfile import ZipFile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from catlib.exercises import digest
from tests.tools.helpers import (
    GITHUB_ENVIRONMENT,
    create_empty_book,
    make_exercise_cells,
    run_python,
    write_notebook,
)
from tools.notebooks.reader import read_notebook
from tools.publish.wheel import INSTALL_COMMAND, WHEEL_NAME

HINT = 'Try "σ", a \\ and {braces}.'
LINKS = (
    "[a](02-b.ipynb#whats-in-ols) [b](#exercises) [c](help.md#the-top) "
    "[d](https://example.org/a.md) [e](welcome.md)"
)


@pytest.fixture
def book_directory(tmp_path):
    chapters = create_empty_book(tmp_path, "01-a", "02-b")
    outputs = [new_output("stream", text="SECRET output")]
    write_notebook(
        chapters / "01-a.ipynb",
        new_markdown_cell(f"# 1. A\n\n{LINKS}"),
        new_code_cell("check = 6", execution_count=1),
        new_code_cell("assert 'SECRET'", metadata={"tags": ["remove-cell"]}),
        new_markdown_cell("## Exercises"),
        *make_exercise_cells(
            "1.1", "answer = check * 7  # SECRET", hint=HINT, digest=digest("1.1", 42)
        ),
        new_code_cell("show()", outputs=outputs, metadata={"tags": ["solution"]}),
        *make_exercise_cells("1.2"),
        new_markdown_cell("SECRET words", metadata={"tags": ["solution"]}),
    )
    write_notebook(chapters / "02-b.ipynb", new_markdown_cell("# 2. B\n\n## What's in `ols`?"))
    (chapters / "help.md").write_text("# The top\n\n[`g[a]`](01-a.ipynb#exercises)")
    return tmp_path


def run_student_command(book_directory, *arguments, **environment_overrides):
    result = run_python(
        "-m", "tools.notebooks.student", *arguments, cwd=book_directory, **environment_overrides
    )
    assert result.returncode == 0, result.stderr
    return book_directory / "_build" / "student"


def read_code_sources(path):
    return [cell.source for cell in read_notebook(path).cells if cell.cell_type == "code"]


def test_solutions_are_replaced_with_answer_cells(book_directory, capsys):
    path = run_student_command(book_directory) / "01-a.ipynb"
    nbformat.validate(read_notebook(path))
    assert "SECRET" not in path.read_text(encoding="utf-8")
    assert "github" not in path.read_text(encoding="utf-8")
    assert all(cell.get("execution_count") is None for cell in read_notebook(path).cells)

    chapter_source, answer_source, check_source, unchecked_source = read_code_sources(path)
    assert "exercise 1.2" in unchecked_source
    assert "answer" not in unchecked_source
    namespace = {}
    for source in (
        chapter_source,
        answer_source.replace("...", "41"),
        check_source,
        "answer = check * 7",
        check_source,
    ):
        exec(source, namespace)
    assert capsys.readouterr().out.splitlines() == [
        "Exercise 1.1: 41 is not right, to three significant digits.",
        f"Hint: {HINT}",
        "Exercise 1.1: 42 is right.",
    ]


def test_links_are_rewritten_for_jupyterlab(book_directory):
    run_student_command(book_directory, "--into", "work")
    title_cell = read_notebook(book_directory / "work" / "01-a.ipynb").cells[0]
    assert title_cell.source.splitlines()[-1] == (
        "[a](<02-b.ipynb#What's-in-ols?>) [b](<#Exercises>) [c](<reference/help.md#The-top>) "
        "[d](https://example.org/a.md) e"
    )
    page = (book_directory / "work" / "reference" / "help.md").read_text()
    assert page.endswith("[`g[a]`](<../01-a.ipynb#Exercises>)")


def test_the_distribution_has_the_wheel_and_no_stale_files(book_directory):
    stale_path = book_directory / "_build" / "student" / "03-c.ipynb"
    stale_path.parent.mkdir(parents=True)
    stale_path.touch()
    directory = run_student_command(book_directory)
    assert {path.name for path in directory.iterdir()} == {
        "01-a.ipynb",
        "02-b.ipynb",
        "README.md",
        "reference",
        WHEEL_NAME,
    }
    assert INSTALL_COMMAND in (directory / "README.md").read_text()
    assert "catlib/data/wages.csv" in ZipFile(directory / WHEEL_NAME).namelist()


def test_unwritable_output_directory_is_a_usage_error(book_directory):
    result = run_python("-m", "tools.notebooks.student", "--into", "_toc.yml", cwd=book_directory)
    assert result.returncode == 2
    assert "cannot write into _toc.yml" in result.stderr


def test_a_checked_exercise_needs_a_hint(book_directory):
    write_notebook(
        book_directory / "chapters" / "02-b.ipynb",
        *make_exercise_cells("2.1", "answer = 12", digest="a"),
    )
    result = run_python("-m", "tools.notebooks.student", cwd=book_directory)
    assert result.returncode == 1
    assert "exercise 2.1 has an `answer`, so its metadata needs a 'hint'" in result.stderr


def test_with_a_repository_the_first_code_cell_installs_the_published_wheel(book_directory):
    directory = run_student_command(book_directory, **GITHUB_ENVIRONMENT)
    url = f"https://github.com/OWNER/NAME/raw/student-notebooks/{WHEEL_NAME}"
    assert f"%pip install {url} " in read_code_sources(directory / "01-a.ipynb")[0]
    assert (directory / "requirements.txt").read_text() == f"./{WHEEL_NAME}[lab]\n"
