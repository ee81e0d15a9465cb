"""Navigation and collapsible answers in the built site."""

import pytest
from playwright.sync_api import expect

from tests.browser.pages import PHONE

WELCOME, CODING = "chapters/welcome.html", "chapters/06-coding-schemes.html"


def test_root_url_redirects_to_the_welcome_page(browser, site):
    with browser.new_page() as page:
        page.goto(site)
        expect(page).to_have_url(f"{site}/{WELCOME}")


def test_the_phone_menu_opens_and_leads_to_a_chapter(open_page, site):
    page = open_page(WELCOME, viewport=PHONE, has_touch=True)
    link = page.locator(".bd-docs-nav").get_by_role("link", name="Coding schemes")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").tap()
    link.tap()
    expect(page).to_have_url(f"{site}/{CODING}")


@pytest.mark.parametrize("selector", ["details.solution", ".self-check details"])
def test_answers_expand_by_mouse_and_collapse_by_keyboard(open_page, selector):
    details_elements = open_page(CODING, reduced_motion="reduce").locator(selector).all()
    assert len(details_elements) >= 3
    for details in details_elements:
        summary, answer = details.locator("> summary"), details.locator("> summary + *")
        expect(answer).to_be_hidden()
        summary.click()
        expect(answer).to_be_visible()
        summary.press("Enter")
        expect(answer).to_be_hidden()
