"""The Quarto Markdown of a deck. These tests need no Quarto; tests/browser checks the HTML."""

import re
import shutil
from collections import defaultdict

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from tools.notebooks.reader import CHAPTER_PATHS, read_notebook
from tools.publish.slides import render_deck_source, render_decks

OPENING = "# 4. A title\n\n> **You will learn to** add.\n>\n> **You need** sums.\n>\n> **Time:** 1h"
SUMMARY = "## Summary\n\n- One.\n\n## Exercises\n\n- Not a summary point."
PROSE = "Some prose.\n\n$$a = b.$$\n\n| x |\n| - |\n| 1 |\n\nMore.\n\n| y |\n| - |\n| 2 |"


def make_chapter(*cells, opening=OPENING, summary=SUMMARY):
    return new_notebook(cells=[new_markdown_cell(opening), *cells, new_markdown_cell(summary)])


def make_slide_metadata(**options):
    return {"tags": ["slide"], "slide": {"title": "Idea", "points": ["A point."], **options}}


def render_source(notebook, layout="beside"):
    figure = {"svg": "<svg ></svg>", "layout": layout}
    return render_deck_source(notebook, defaultdict(lambda: figure), "page.html")


def parse_slides(notebook):
    """Return (body, speaker notes) for each slide, keyed by title."""
    matches = re.findall(
        r"^## ([^\n]*) \{\.[^}]+\}\n(.*?)(?=^## |\Z)", render_source(notebook), re.S | re.M
    )
    return {title: text.partition("::: {.notes}")[::2] for title, text in matches}


def test_an_untagged_cell_makes_no_slide():
    notebook = make_chapter(new_markdown_cell(PROSE), new_code_cell("hidden()"))
    assert list(parse_slides(notebook)) == ["Goals", "Summary", "Read on"]
    assert "prose" not in render_source(notebook)
    assert "title: A title" in render_source(notebook)
    assert "chapter 4" in render_source(notebook)


def test_goals_slide_omits_the_reading_time():
    goals, _ = parse_slides(make_chapter())["Goals"]
    assert "add." in goals and "sums." in goals and "Time" not in goals


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, []), ({"show": "math"}, ["$$a = b$$"]), ({"show": "table"}, ["| x |"])],
)
def test_prose_is_rendered_only_in_the_speaker_notes(options, expected):
    body, notes = parse_slides(
        make_chapter(new_markdown_cell(PROSE, metadata=make_slide_metadata(**options)))
    )["Idea"]
    assert [part for part in ["prose", "$$a = b$$", "| x |", "| y |"] if part in body] == expected
    assert "- A point." in body
    assert PROSE in notes


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, ["1 &lt; 2"]), ({"show": "code"}, ["go()"]), ({"show": "both"}, ["go()", "1 &lt; 2"])],
)
def test_show_option_selects_the_code_or_the_output(options, expected):
    outputs = [new_output("stream", text="1 < 2\n")]
    cell = new_code_cell("go()", outputs=outputs, metadata=make_slide_metadata(**options))
    body, notes = parse_slides(make_chapter(cell, new_markdown_cell("### Why\n\nBecause.")))["Idea"]
    assert [part for part in ["go()", "1 &lt; 2"] if part in body] == expected
    assert "**Why**\n\nBecause." in notes


@pytest.mark.parametrize(("layout", "slide_count"), [("beside", 1), ("under", 1), ("full", 2)])
def test_a_figure_keeps_its_alt_text_caption_and_points(layout, slide_count):
    figure = {"image": {"alt": 'A "rising" line'}, "figure": {"caption": "A trend.", "name": "fig"}}
    cell = new_code_cell("plot()", metadata={**make_slide_metadata(), "mystnb": figure})
    source = render_source(make_chapter(cell), layout)
    assert '<svg role="img" aria-label="A &quot;rising&quot; line" ></svg>' in source
    assert source.count("A trend.") == source.count("- A point.") == 1
    assert source.count("## Idea") == slide_count


def test_style_element_is_stripped_from_html_output():
    outputs = [new_output("display_data", {"text/html": "<style>td {}</style><table></table>"})]
    body, _ = parse_slides(
        make_chapter(new_code_cell("table", outputs=outputs, metadata=make_slide_metadata()))
    )["Idea"]
    assert "<table>" in body and "<style" not in body


def test_self_check_answer_is_a_fragment():
    text = "**Check yourself.** Why?\n\n<details><summary>Answer</summary>\n\nSo.\n\n</details>"
    cell = new_markdown_cell(text, metadata={"tags": ["self-check"]})
    body, _ = parse_slides(make_chapter(cell))["Check yourself"]
    assert body.index("Why?") < body.index("{.fragment .answer}") < body.index("So.")


def test_a_long_summary_is_split_evenly_between_slides():
    summary = "## Summary\n\n- A\n  a\n- B\n- C\n- D\n\n**For a report:** It rose.\n\nNew terms."
    bodies = {
        title: body for title, (body, _) in parse_slides(make_chapter(summary=summary)).items()
    }
    assert "\n- A\n  a\n- B\n:::" in bodies["Summary (1 of 2)"]
    assert "\n- C\n- D\n:::" in bodies["Summary (2 of 2)"]
    assert "\nIt rose.\n:::" in bodies["For a report"]


@pytest.mark.parametrize(
    ("notebook", "message"),
    [
        (make_chapter(opening="# A title\n\n> Box"), "a numbered title"),
        (make_chapter(opening="# 4. A title"), "the opening box"),
        (make_chapter(summary="The end."), "'## Summary'"),
        (make_chapter(summary="## Summary\n\nNo list."), "a bulleted list"),
        (
            make_chapter(new_markdown_cell("Why?", metadata={"tags": ["self-check"]})),
            "each self-check",
        ),
        (make_chapter(new_markdown_cell("So.", metadata={"tags": ["slide"]})), "needs a title"),
    ],
)
def test_error_names_the_file_and_the_missing_part(notebook, message, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    nbformat.write(notebook, tmp_path / "bad.ipynb")
    with pytest.raises(SystemExit, match=f"bad.ipynb: .*{message}"):
        render_decks([tmp_path / "bad.ipynb"], tmp_path)


def test_missing_quarto_error_includes_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="conda install -c conda-forge quarto"):
        render_decks(CHAPTER_PATHS, tmp_path)


@pytest.mark.parametrize("path", CHAPTER_PATHS, ids=lambda path: path.stem)
def test_every_chapter_has_the_parts_of_a_deck(path):
    assert "You will learn" in parse_slides(read_notebook(path))["Goals"][0]
