"""Each check of a page detects its problem when injected into a valid page."""

import pytest

from tests.browser.pages import (
    PHONE,
    SITE,
    find_accessibility_violations,
    find_broken_links,
    find_cut_off_content,
    find_horizontal_overflow,
    find_illegible_figures,
    find_unrendered_formulas,
    monitor_page,
    wait_for_layout,
)

VALID_PAGE = "chapters/02-dummy-variables.html"
INJECT_HTML_SCRIPT = """async html => {
  const article = document.querySelector(".bd-article");
  article.innerHTML = html;
  await MathJax.typesetPromise([article]);
}"""


@pytest.fixture(scope="module")
def page(browser, site):
    with browser.new_page(viewport=PHONE, color_scheme="dark") as page:
        page.goto(f"{site}/{VALID_PAGE}")
        wait_for_layout(page)
        yield page


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (r'<a href="#main-content">It costs $5, or $6</a><p class="math">\(\beta\)</p>', None),
        ('<a href="nowhere.html">A link</a>', "broken link"),
        ('<a href="welcome.html#nowhere">A link</a>', "broken anchor"),
        (r'<span class="math">\(\frac{1}\)</span>', "unrendered formula"),
        (r'<span class="math">\(\nonsense\)</span>', "unrendered formula"),
        ('<span class="math">x</span>', "unrendered formula"),
        ("<p>The slope of $x$.</p>", "unrendered formula"),
        ('<p style="width: 500px">Wide</p>', "horizontal overflow"),
        (rf'<div class="math">\[{"x + " * 30}x\]</div>', "wide formula"),
        ('<div style="overflow: auto"><table><tr><td>' + "wide" * 30, "wide table"),
        ('<img src="../_static/file.png" alt="A" style="filter: invert()">', "illegible figure"),
        ('<p style="color: #333">Dim</p>', "color-contrast"),
        ("<button></button>", "button-name"),
    ],
)
def test_injected_content_problem_is_detected(page, site, html, expected):
    page.evaluate(INJECT_HTML_SCRIPT, html)
    wait_for_layout(page)
    problems = find_broken_links(page, site, SITE)
    for check in (
        find_unrendered_formulas,
        find_horizontal_overflow,
        find_cut_off_content,
        find_illegible_figures,
        find_accessibility_violations,
    ):
        problems += check(page)
    kinds = {problem.partition(":")[0] for problem in problems}
    assert expected in kinds if expected else not kinds


def test_request_and_script_errors_are_detected(browser, serve, tmp_path):
    # A second server on loopback simulates an external origin.
    internal_url, external_url = serve(tmp_path), serve(tmp_path)
    (tmp_path / "external.js").write_text("document.title = 'reached'")
    (tmp_path / "index.html").write_text(
        f'<link rel="icon" href="data:,"><script src="{external_url}/external.js"></script>'
        '<script src="missing.js"></script><script>throw Error("injected")</script>'
    )
    with browser.new_page() as page:
        problems = monitor_page(page, internal_url)
        page.goto(f"{internal_url}/index.html")
        assert page.title() == ""
    assert sorted(problems) == [
        f"external request: {external_url}/external.js",
        f"failed request: {internal_url}/missing.js",
        "script error: injected",
    ]
