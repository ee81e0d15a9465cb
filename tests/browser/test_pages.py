"""Every page of the site, with its answers expanded."""

from itertools import product

import pytest
import yaml
from playwright.sync_api import expect

from tests.browser.pages import (
    DESKTOP,
    PAGES,
    PHONE,
    SITE,
    expand_details,
    find_accessibility_violations,
    find_broken_links,
    find_cut_off_content,
    find_horizontal_overflow,
    find_illegible_figures,
    find_unrendered_formulas,
    wait_for_layout,
)
from tools.paths import ROOT


def test_the_pages_found_include_the_whole_table_of_contents(site):
    contents = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    listed = {entry["file"] for part in contents["parts"] for entry in part["chapters"]}
    assert {f"{name}.html" for name in [contents["root"], *listed]} <= set(PAGES)


# One test for each page, because loading it is a large part of the cost.
@pytest.mark.parametrize("path", PAGES)
def test_page_is_complete_and_accessible(open_page, site, path):
    page = open_page(path, viewport=PHONE, reduced_motion="reduce")
    expand_details(page)
    problems = find_broken_links(page, site, SITE) + find_unrendered_formulas(page)
    for mode, viewport in product(["light", "dark"], [PHONE, DESKTOP]):
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=mode)
        expect(page.locator("html")).to_have_attribute("data-theme", mode)
        wait_for_layout(page)
        for check in (
            find_horizontal_overflow,
            find_cut_off_content,
            find_illegible_figures,
            find_accessibility_violations,
        ):
            problems += [f"{mode}, {viewport['width']}px: {problem}" for problem in check(page)]
    assert not problems, "\n".join(problems)
