"""tools/sphinx/downloads.py, in a book of three small pages."""

from urllib.parse import urlsplit
from zipfile import ZipFile

import yaml
from bs4 import BeautifulSoup
from nbformat.v4 import new_markdown_cell

from tests.tools.helpers import (
    GITHUB_ENVIRONMENT,
    build_book,
    create_empty_book,
    make_exercise_cells,
    write_notebook,
)
from tools.paths import ROOT
from tools.publish.repository import BRANCH

ALWAYS_LISTED = ["Student notebooks", "catlib"]


def get_download_urls(page_path):
    """Return the download URLs by label, and assert that each relative URL resolves to a file."""
    links = BeautifulSoup(page_path.read_bytes(), "html.parser").select(".downloads a")
    urls = {link.text: link["href"] for link in links}
    for url in urls.values():
        assert urlsplit(url).scheme or (page_path.parent / url).is_file(), url
    return urls


def test_html_links_to_existing_downloads_and_singlehtml_to_none(tmp_path):
    chapters = create_empty_book(tmp_path, "start", "01-a", "02-b")
    (chapters / "start.md").write_text("# Start\n\n<!-- downloads -->\n")
    title_cell = new_markdown_cell("# 1. A\n\n## Exercises")
    write_notebook(chapters / "01-a.ipynb", title_cell, *make_exercise_cells("1.1", "SECRET = 1"))
    write_notebook(chapters / "02-b.ipynb", new_markdown_cell("# 2. B"))
    build_directory = tmp_path / "_build"
    site, deck = build_directory / "html", build_directory / "slides" / "01-a.html"
    start_page, first_page, second_page = (
        site / "chapters" / f"{name}.html" for name in ("start", "01-a", "02-b")
    )
    pdf = build_directory / "categorical-regression.pdf"
    deck.parent.mkdir(parents=True)
    deck.touch()
    pdf.touch()

    build_book(tmp_path, **GITHUB_ENVIRONMENT)
    assert list(get_download_urls(start_page)) == [*ALWAYS_LISTED, "The whole book", "1. A"]
    assert get_download_urls(first_page) == {
        "Student notebook": "../student-notebooks/01-a.ipynb",
        "Notebook with solutions": "../solutions/01-a-solutions.ipynb",
        "Slides": "../slides/01-a.html",
        "The book as PDF": "../categorical-regression.pdf",
        "Open in Colab": "https://colab.research.google.com/github/"
        "OWNER/NAME/blob/student-notebooks/01-a.ipynb",
        "Open in Binder": "https://mybinder.org/v2/gh/"
        "OWNER/NAME/student-notebooks?urlpath=lab/tree/01-a.ipynb",
    }
    assert "Slides" not in get_download_urls(second_page)
    with ZipFile(site / "student-notebooks.zip") as archive:
        notebook = archive.read("student-notebooks/01-a.ipynb")
    assert notebook == (site / "student-notebooks" / "01-a.ipynb").read_bytes()
    assert b"Exercise 1.1" in notebook
    assert b"SECRET" not in notebook

    build_book(tmp_path, "--builder", "singlehtml", **GITHUB_ENVIRONMENT)
    (single_page,) = (build_directory / "singlehtml").rglob("start.html")
    assert "Exercise 1.1" in single_page.read_text(encoding="utf-8")
    assert get_download_urls(single_page) == {}
    assert not list((build_directory / "singlehtml").rglob("*.zip"))

    deck.unlink()
    pdf.unlink()
    build_book(tmp_path, "--all")
    assert list(get_download_urls(start_page)) == ALWAYS_LISTED
    assert list(get_download_urls(first_page)) == ["Student notebook", "Notebook with solutions"]
    assert not (site / "slides" / deck.name).exists()
    assert not (site / pdf.name).exists()


def test_the_workflow_pushes_the_branch_that_the_links_open():
    workflow = yaml.safe_load((ROOT / ".github/workflows/book.yml").read_text(encoding="utf-8"))
    script = workflow["jobs"]["notebooks"]["steps"][-1]["run"]
    assert script.splitlines()[-1] == f"git push --force origin {BRANCH}"
