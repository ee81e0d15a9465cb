"""Check each chapter against the conventions. For one chapter: pytest tests/book -k 04-"""

import pytest
import yaml

from tools.notebooks.conventions import RULES, parse_chapter_number
from tools.notebooks.drift import find_drifted_numbers
from tools.notebooks.reader import CHAPTER_PATHS, NOTEBOOK_PATHS, read_notebook
from tools.paths import ROOT

TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
TOC_PAGES = [entry["file"] for part in TOC["parts"] for entry in part["chapters"]]
parametrize_chapters = pytest.mark.parametrize("path", CHAPTER_PATHS, ids=lambda path: path.stem)


@parametrize_chapters
@pytest.mark.parametrize("rule", [*RULES, find_drifted_numbers], ids=lambda rule: rule.__name__)
def test_chapter_satisfies_rule(rule, path):
    if violations := list(rule(read_notebook(path))):
        pytest.fail("\n".join(violations), pytrace=False)


@pytest.mark.parametrize("path", sorted({*NOTEBOOK_PATHS} - {*CHAPTER_PATHS}), ids=lambda p: p.stem)
def test_the_numbers_of_another_notebook_match_its_outputs(path):
    assert list(find_drifted_numbers(read_notebook(path))) == []


@parametrize_chapters
def test_chapter_is_in_the_table_of_contents(path):
    assert f"chapters/{path.stem}" in TOC_PAGES, f"add chapters/{path.stem} to _toc.yml"


@parametrize_chapters
def test_title_has_the_number_of_the_file(path):
    assert path.name.startswith(f"{parse_chapter_number(read_notebook(path)):02}-")


def test_every_page_in_the_table_of_contents_exists():
    pages = {f"chapters/{path.stem}" for path in (ROOT / "chapters").iterdir()}
    assert [page for page in [TOC["root"], *TOC_PAGES] if page not in pages] == []


def test_the_table_of_contents_keeps_the_chapters_in_order():
    numbered_pages = [page for page in TOC_PAGES if page.removeprefix("chapters/")[0].isdigit()]
    assert numbered_pages == sorted(numbered_pages)
