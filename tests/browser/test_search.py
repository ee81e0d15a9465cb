"""The search page: its rankings, its snippets and its links."""

import re
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.pages import (
    DESKTOP,
    PAGES,
    PHONE,
    SITE,
    find_accessibility_violations,
    find_horizontal_overflow,
    read_anchor_ids,
)

EXPECTED_URLS = tomllib.loads(Path(__file__).with_name("search_queries.toml").read_text("utf-8"))
RESULT_LINKS = "#search-matches a"


@pytest.fixture
def search_page(open_page):
    return open_page("search.html", base_url=SITE.as_uri())


def submit_query(page, query):
    """Return the URLs of the first page of results, relative to chapters/."""
    urls = page.evaluate(
        """([query, links]) => {
      const input = document.querySelector("#search-query");
      input.value = query;
      input.form.requestSubmit();
      return [...document.querySelectorAll(links)].map((link) => link.href);
    }""",
        [query, RESULT_LINKS],
    )
    return [url.rpartition("/")[2] for url in urls]


def test_each_query_finds_an_expected_section_in_the_first_three_results(search_page):
    results = {query: submit_query(search_page, query)[:3] for query in EXPECTED_URLS}
    failures = {
        query: urls for query, urls in results.items() if not {*urls} & {*EXPECTED_URLS[query]}
    }
    assert failures == {}


def test_equivalent_spellings_give_the_same_results(search_page):
    for spellings in [
        ["R²", "R^2", "r-squared", "R squared", "r2"],
        ["χ²", "chi-squared", "chi square", "chisq"],
        ["centring", "centering", "centered"],
        ["Scheffé's", "scheffe"],
        ["type III", "type 3"],
        ["standardised", "standardized"],
    ]:
        expected, *others = (submit_query(search_page, spelling) for spelling in spellings)
        assert expected, spellings
        assert others == [expected] * len(others), spellings


def test_the_theme_dialog_leads_to_the_section(open_page):
    page = open_page("chapters/welcome.html")
    page.keyboard.press("ControlOrMeta+k")
    page.keyboard.type("dummy trap")
    page.keyboard.press("Enter")
    page.locator(f"{RESULT_LINKS}[href*='06-coding-schemes']").first.click()
    expect(page.get_by_role("heading", name=re.compile("the dummy trap"))).to_be_in_viewport()


def test_results_update_while_typing_and_are_restored_by_the_back_button(search_page):
    search_page.keyboard.type("overdisp")
    marks = search_page.locator("#search-matches mark")
    expect(marks.first).to_have_text(re.compile("overdispers", re.I))
    expect(search_page).to_have_url(re.compile(r"\?q=overdisp$"))
    search_page.locator(RESULT_LINKS).first.click()
    expect(search_page).to_have_url(re.compile("/chapters/"))
    search_page.go_back()
    expect(marks.first).to_have_text(re.compile("overdispers", re.I))


def test_more_results_appends_a_page_and_moves_the_focus(search_page):
    assert len(submit_query(search_page, "odds")) == 10
    search_page.get_by_role("button", name="More results").click()
    expect(search_page.locator(RESULT_LINKS)).to_have_count(20)
    expect(search_page.locator(RESULT_LINKS).nth(10)).to_be_focused()


def test_a_match_in_a_solution_opens_the_solution(search_page):
    submit_query(search_page, "none of these conversions")
    search_page.locator(f"{RESULT_LINKS}[href*='06-coding-schemes.html#revealed']").first.click()
    expect(search_page.get_by_text("none of these conversions")).to_be_in_viewport()


@pytest.mark.parametrize("query", ["zzqxjv", "the of", "((*\\"])
def test_an_empty_result_says_what_to_try(search_page, query):
    assert submit_query(search_page, query) == []
    expect(search_page.locator("#search-status")).to_contain_text("Nothing matches")
    expect(search_page.locator("#search-help").get_by_role("link", name="glossary")).to_be_visible()


def test_the_query_is_not_parsed_as_html(search_page):
    query = "<i>odds</i> constructor __proto__"
    assert submit_query(search_page, query)
    expect(search_page.locator("#search-status")).to_contain_text(query)
    expect(search_page.locator(".bd-search-container i")).to_have_count(0)


def test_records_have_valid_anchors_and_only_prose(search_page):
    records = search_page.evaluate("SEARCH_RECORDS")
    non_prose = re.compile(r"\\[a-zA-Z(]|Student notebook Notebook|Your answer to|Show code|>>>")
    for record in records:
        path, _, anchor = record["url"].partition("#")
        details = record.get("details", {})
        assert {anchor, *details} <= read_anchor_ids(SITE / path)
        assert not non_prose.search(" ".join([record["text"], *details.values()])), record["url"]
    assert {"glossary", "api", "dataset", "software"} <= {record["kind"] for record in records}


def test_only_the_search_page_loads_search_scripts():
    for path in PAGES:
        html = (SITE / path).read_text(encoding="utf-8")
        assert not re.search(r"searchindex\.js|searchtools\.js", html), path
        assert ("_static/search/" in html) == (path == "search.html"), path


@pytest.mark.parametrize(("viewport", "color_scheme"), [(PHONE, "dark"), (DESKTOP, "light")])
def test_results_are_accessible_and_fit_the_viewport(open_page, viewport, color_scheme):
    page = open_page("search.html?q=adjusted+means", viewport=viewport, color_scheme=color_scheme)
    expect(page.locator(RESULT_LINKS)).to_have_count(10)
    assert find_accessibility_violations(page) + find_horizontal_overflow(page) == []
