"""The commands of the `tools` package, each run in a subprocess."""

import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from catlib.exercises import digest
from tests.tools.helpers import (
    build_book,
    create_empty_book,
    make_exercise_cells,
    run_python,
    write_notebook,
)
from tools.notebooks.reader import is_image, read_notebook

PIXEL_PNG_BASE64 = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAA"  # a PNG of one pixel
    "DUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)


def test_refresh_is_deterministic(tmp_path):
    first, second = (
        write_notebook(tmp_path / f"{name}.ipynb", new_code_cell("print(6 * 7)")) for name in "ab"
    )
    assert run_python("-m", "tools.notebooks.refresh", first, second).returncode == 0
    assert read_notebook(first).cells[0].outputs[0].text == "42\n"
    assert first.read_bytes() == second.read_bytes()


def test_refresh_stores_a_figure_when_mplbackend_is_set(tmp_path):
    source = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"
    path = write_notebook(tmp_path / "a.ipynb", new_code_cell(source))
    result = run_python("-m", "tools.notebooks.refresh", path, MPLBACKEND="Agg")
    assert result.returncode == 0, result.stderr
    assert [is_image(output) for output in read_notebook(path).cells[0].outputs] == [True]


def test_refresh_keeps_an_output_that_differs_only_in_its_timestamp(tmp_path):
    stored_outputs = [new_output("stream", text="Time: 09:00:00\n")]
    cells = [
        new_code_cell(f"print('Time: 10:00:00{suffix}')", outputs=stored_outputs)
        for suffix in ("", " 1")
    ]
    path = write_notebook(tmp_path / "a.ipynb", *cells)
    assert run_python("-m", "tools.notebooks.refresh", path).returncode == 0
    texts = [cell.outputs[0].text for cell in read_notebook(path).cells]
    assert texts == ["Time: 09:00:00\n", "Time: 10:00:00 1\n"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import sys; print('careful', file=sys.stderr)", "writes to stderr"),
        ("import nbformat; print(nbformat.__file__)", "local path"),
        ("object()", "memory address"),
    ],
)
def test_refresh_does_not_modify_a_failing_notebook(tmp_path, source, message):
    path = write_notebook(tmp_path / "a.ipynb", new_code_cell(source))
    original_bytes = path.read_bytes()
    result = run_python("-m", "tools.notebooks.refresh", path)
    assert result.returncode == 1
    assert message in result.stderr
    assert path.read_bytes() == original_bytes


def test_refresh_stores_digests_without_changing_outputs_or_execution_counts(tmp_path):
    cells = [
        *make_exercise_cells(
            "1.1", "answer = [6, 7]", "answer = answer[0] * answer[1]; answer", digest="old"
        ),
        *make_exercise_cells("1.2", "print('this one assigns nothing')", digest="old"),
        *make_exercise_cells("1.3", digest="old"),
        *make_exercise_cells("1.4", "import numpy as np; answer = np.array([2 / 3])"),
    ]
    path = write_notebook(tmp_path / "a.ipynb", *cells)
    assert run_python("-m", "tools.notebooks.refresh", path).returncode == 0
    cells = read_notebook(path).cells
    digests = [cell.metadata.get("digest") for cell in cells if cell.cell_type == "markdown"]
    assert digests == [digest("1.1", 42), None, None, digest("1.4", 2 / 3)]
    code = [(cell.execution_count, len(cell.outputs)) for cell in cells if "outputs" in cell]
    assert code == [(1, 0), (2, 1), (3, 1), (4, 0)]


def test_refresh_rejects_an_answer_that_is_not_one_finite_number(tmp_path):
    solutions = {"a": "answer = [1, 2]", "b": "answer = float('nan')", "c": "answer = 1 / 0"}
    paths = [
        write_notebook(tmp_path / f"{name}.ipynb", *make_exercise_cells("1.1", source))
        for name, source in solutions.items()
    ]
    original_bytes = [path.read_bytes() for path in paths]
    result = run_python("-m", "tools.notebooks.refresh", *paths)
    assert result.returncode == 1
    assert result.stderr.count("exercise 1.1, `answer` must be one finite number") == 2
    assert "ZeroDivisionError" in result.stderr
    assert [path.read_bytes() for path in paths] == original_bytes


@pytest.mark.parametrize(
    ("page", "exit_code"),
    [
        ('<a href="https://example.org">a link</a><script src="local.js"></script>', 0),
        ('<script async src="https://example.org/a.js"></script>', 1),
        ('<link rel="stylesheet" href="//example.org/a.css">', 1),
        ("<style>p { background: url(https://example.org/a.png) }</style>", 1),
    ],
)
def test_site_check_rejects_remote_resources_and_allows_links(tmp_path, page, exit_code):
    (tmp_path / "index.html").write_text(page)
    assert run_python("-m", "tools.checks.site", tmp_path).returncode == exit_code


def test_the_site_collapses_solutions_numbers_figures_and_links_notebooks(tmp_path):
    chapters = create_empty_book(tmp_path, "01-a", "02-b")
    solution = {"tags": ["solution"]}
    figure = {"image": {"alt": "One dot"}, "figure": {"caption": "A dot.", "name": "fig-02-dot"}}
    image = new_output("display_data", {"image/png": PIXEL_PNG_BASE64})
    write_notebook(
        chapters / "01-a.ipynb", new_markdown_cell("# 1. A\n\n[go](02-b.ipynb#two-groups)")
    )
    write_notebook(
        chapters / "02-b.ipynb",
        new_markdown_cell("# 2. B\n\n## Two groups"),
        new_code_cell(
            "import matplotlib.pyplot as plt\nplt.plot([1], 'o')",
            outputs=[image],
            metadata={**solution, "mystnb": figure},
        ),
        new_code_cell("assert hidden", metadata={"tags": ["remove-cell"]}),
        new_markdown_cell("Because $x$.", metadata=solution),
        new_markdown_cell("Afterwards."),
    )
    build_book(tmp_path)

    site = tmp_path / "_build" / "html" / "chapters"
    first, second = (
        BeautifulSoup((site / name).read_bytes(), "html.parser").article
        for name in ("01-a.html", "02-b.html")
    )
    assert first.find("a", string="go")["href"] == "02-b.html#two-groups"
    (details,) = second.select("details.solution")
    assert not details.has_attr("open")
    assert details.img["alt"] == "One dot"
    assert (site / details.img["src"]).read_text().startswith("<svg")
    assert details.figcaption.text.strip().startswith("Figure 2.1. A dot.")
    assert "Because" in details.text
    assert "Afterwards" not in details.text
    assert "hidden" not in second.text
