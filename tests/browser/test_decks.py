"""The decks in _build/slides, opened from disk as in a lecture hall with no network."""

import pytest

from tests.browser.decks import FIND_PROBLEMS_SCRIPT, iterate_slide_problems, open_deck
from tools.figures.render import read_slide_figures
from tools.notebooks.conventions import FIT_CALL_PATTERN
from tools.notebooks.reader import CHAPTER_PATHS, read_notebook
from tools.paths import ROOT

SHOW_IDEA_SLIDE_SCRIPT = (
    "Reveal.slide(Reveal.getSlides().findIndex((slide) => slide.matches('.idea')))"
)


def get_deck_path(chapter):
    path = ROOT / f"_build/slides/{chapter.stem}.html"
    if not path.exists():
        pytest.fail(f"{path} is not built: run `make slides`.", pytrace=False)
    return path


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}, offline=True) as context:
        yield context.new_page()


@pytest.mark.parametrize("chapter", CHAPTER_PATHS, ids=lambda path: path.stem)
def test_deck_is_complete_legible_and_offline(page, chapter):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("requestfailed", lambda request: errors.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    open_deck(page, get_deck_path(chapter))
    if problems := [item for items in iterate_slide_problems(page) for item in items]:
        pytest.fail("\n".join(problems), pytrace=False)
    assert errors == []
    directory = get_deck_path(chapter).parent.as_uri()
    assert [url for url in requests if not url.startswith((directory, "data:"))] == []

    figures = read_slide_figures(chapter)
    assert page.locator(".exhibit > svg").count() == len(figures) > 0
    assert {name: f["problems"] for name, f in figures.items() if f["problems"]} == {}
    assert FIT_CALL_PATTERN.search("".join(page.locator("code.python").all_text_contents()))
    links = page.locator("section a").evaluate_all(
        "links => links.map((a) => a.getAttribute('href'))"
    )
    assert links.count(f"../chapters/{chapter.stem}.html") == 2

    cells = read_notebook(chapter).cells
    tags = [tag for cell in cells for tag in cell.metadata.get("tags", [])]
    assert page.locator("section.idea").count() == tags.count("slide")
    assert page.locator("section.check").count() == tags.count("self-check")


def test_an_answer_waits_for_a_key_press(page):
    open_deck(page, get_deck_path(CHAPTER_PATHS[0]))
    page.evaluate(SHOW_IDEA_SLIDE_SCRIPT.replace(".idea", ".check"))
    answer = page.locator("section.present .answer")
    answer.wait_for(state="hidden")
    page.keyboard.press("ArrowRight")
    answer.wait_for(state="visible")


@pytest.mark.parametrize(
    ("markup", "problem"),
    [
        ("<div>" + "A line<br>" * 24 + "</div>", "overflows"),
        ('<div class="exhibit"><pre class="printed">' + "wide " * 20 + "</pre></div>", "overflows"),
        ('<p style="font-size: 20px">Small print</p>', "too small"),
        (r'<p class="tex">\(\nonsense\)</p>', "unrendered formula"),
        ('<img src="data:," alt="Nothing">', "has a bitmap"),
        (
            '<div class="exhibit"><svg aria-label="A"><text font-size="18">A</text></svg></div>',
            "figure text too small",
        ),
        ("", "is empty"),
    ],
    ids=["tall", "wide", "small", "formula", "bitmap", "figure", "empty"],
)
def test_invalid_slide_is_reported(page, markup, problem):
    open_deck(page, get_deck_path(CHAPTER_PATHS[0]))
    page.evaluate(SHOW_IDEA_SLIDE_SCRIPT)
    page.evaluate(
        """(markup) => {
          const slide = Reveal.getCurrentSlide();
          slide.querySelector(".body").innerHTML = markup;
          MathJax.typeset([slide]);
          layOut(slide);
        }""",
        markup,
    )
    assert problem in "\n".join(page.evaluate(FIND_PROBLEMS_SCRIPT))
