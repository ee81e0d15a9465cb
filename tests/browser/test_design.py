"""The site's first screen, typography, figures, tables and downloads."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

import catlib as cl
from tests.browser.pages import DESKTOP, PHONE

WELCOME, CODING = "chapters/welcome.html", "chapters/06-coding-schemes.html"


def get_style(locator, name):
    return locator.first.evaluate("(node, name) => getComputedStyle(node)[name]", name)


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_the_first_screen_has_the_title_once_a_figure_and_a_way_in(open_page, viewport):
    page = open_page(WELCOME, viewport=viewport)
    expect(page.locator(".bd-article img:visible").first).to_be_in_viewport(ratio=0.9)
    expect(page.get_by_role("link", name="Start with chapter 1")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Try an explorer")).to_be_in_viewport()
    title_count = page.get_by_text("Categorical Regression").evaluate_all("""nodes => nodes.filter(
      (node) => {
        const { x, y, width, height } = node.getBoundingClientRect();
        return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      }).length""")
    assert title_count == 1


def test_each_card_of_the_welcome_page_leads_to_an_explorer(open_page):
    page = open_page(WELCOME)
    urls = page.locator(".cards a").evaluate_all("links => links.map((link) => link.href)")
    assert len(set(urls)) == 6
    for url in urls:
        page.goto(url)
        expect(page.locator(".explorer:target")).to_be_in_viewport()


def test_the_typefaces_load_and_the_headings_descend(open_page):
    page = open_page(CODING)
    families = page.evaluate(
        "[...document.fonts].filter((font) => font.status === 'loaded').map((font) => font.family)"
    )
    assert {"Source Serif 4", "Source Sans 3", "Source Code Pro"} <= set(families)
    headings = [page.locator(f".bd-article {tag}") for tag in ("h1", "h2", "h3")]
    sizes = [float(get_style(heading, "fontSize").removesuffix("px")) for heading in headings]
    weights = [int(get_style(heading, "fontWeight")) for heading in headings]
    assert sizes[0] > sizes[1] > sizes[2]
    assert weights[1] >= weights[2]
    code = page.locator("section > p > code")
    assert get_style(code, "color") == get_style(page.locator("section > p:has(code)"), "color")
    assert page.request.get(page.locator("link[rel~=icon]").evaluate("link => link.href")).ok


def test_a_tap_enlarges_a_figure(open_page):
    page = open_page(CODING, viewport=PHONE, has_touch=True, reduced_motion="reduce")
    image, enlarged = page.locator("figure img:visible").first, page.locator("dialog img")
    image.tap()
    assert enlarged.bounding_box()["width"] > 2 * image.bounding_box()["width"]
    page.get_by_role("button", name="Close").tap()
    expect(enlarged).to_be_hidden()


def test_the_imports_and_long_plotting_code_are_folded(open_page):
    page = open_page(CODING)
    for label, code in [("the imports", "import numpy"), ("the code for this figure", "plt.show")]:
        details = page.locator("details.hide", has_text=f"Show {label}").first
        expect(details.locator("pre", has_text=code)).to_be_hidden()
        details.locator("summary").click()
        expect(details.locator("pre", has_text=code)).to_be_visible()


def test_a_pandas_table_has_one_header_row(open_page):
    table = open_page(CODING).locator("table.dataframe").first
    expect(table.locator("thead th")).to_have_text(["region", "size", "mean", "std"])


def test_the_contents_drawer_closes_after_a_tap(open_page):
    page = open_page(CODING, viewport=PHONE, has_touch=True, reduced_motion="reduce")
    page.locator(".secondary-toggle:visible").tap()
    page.locator("dialog[open]").get_by_role("link", name="Summary").tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#summary > h2")).to_be_in_viewport()


def test_only_a_file_named_for_them_has_the_solutions(open_page):
    page = open_page(CODING)
    urls = page.locator("a[href$='.ipynb']").evaluate_all("links => links.map((a) => a.href)")
    has_solutions = {
        url.rpartition("/")[2]: '"solution"' in page.request.get(url).text() for url in urls
    }
    assert has_solutions == {
        "06-coding-schemes.ipynb": False,
        "06-coding-schemes-solutions.ipynb": True,
    }
    expect(page.locator("[onclick*='print']")).to_have_count(0)


def test_every_data_set_downloads_with_its_licence(open_page):
    page = open_page("chapters/datasets.html")
    for name in cl.datasets().index:
        links = page.locator(f"p.downloads:has(a[href$='/{name}.csv']) a")
        expect(links).to_have_text([f"Download {name}.csv", "Licence"])
        content = page.request.get(links.first.evaluate("link => link.href")).body()
        assert pd.read_csv(io.BytesIO(content)).shape == cl.load(name).shape
