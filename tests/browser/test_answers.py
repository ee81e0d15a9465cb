"""Answer boxes, choices and the reader's progress, with the site opened from disk."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from catlib.exercises import check, digest
from tests.browser.pages import SITE
from tools.notebooks.reader import CHAPTER_PATHS, read_notebook

CHAPTER = "chapters/02-dummy-variables.html"
JUDGE_SCRIPT = """cases => cases.map(([value, digest]) => {
  const key = { exercise: "1.1", digest };
  if (answerRules.isCorrect(value, key)) return "right";
  return answerRules.diagnoseNearMiss(value, key) ?? "Hint: ";
})"""


@pytest.fixture
def page(open_page):
    return open_page(CHAPTER, base_url=SITE.as_uri(), reduced_motion="reduce")


def submit_number(page, text):
    box = page.locator("form[data-exercise='2.1']")
    box.get_by_label("Your answer").fill(text)
    box.get_by_label("Your answer").press("Enter")
    return box.get_by_role("status")


def test_the_page_judges_as_the_notebook_does(page, capsys):
    rng = np.random.default_rng(0)
    ties = [2.125, 2.0625, 12345, 0.0996, 9.996, 999.5, 41, 0.5, 1, 3.21e-12]
    cases, expected = [], []
    for answer in [*ties, *rng.normal(size=120) * 10.0 ** rng.integers(-3, 4, size=120)]:
        for factor in (1, -1, 100, 0.01, 1.004, 1.5):
            for digits in (1, 2, 3, 4, 17):
                cases.append([float(f"{answer * factor:.{digits}g}"), digest("1.1", answer)])
                check("1.1", cases[-1][0], expected=cases[-1][1], hint="")
                verdict, *advice = capsys.readouterr().out.splitlines()
                expected.append("right" if verdict.endswith("is right.") else advice[0])
    assert len(set(expected)) == 9
    assert page.evaluate(JUDGE_SCRIPT, cases) == expected


def test_a_box_gives_advice_or_the_hint(page):
    # The means are 25, 42 and 31 minutes, so Car minus Bus is -11.
    for text, message in [
        ("11", "Check the sign."),
        ("6", "Hint: "),
        ("<b>eleven</b>", "Type one number"),
        ("", "Type one number"),
        ("-11", "is right"),
        (" − 11,0", "is right"),
        ("-22/2", "is right"),
    ]:
        expect(submit_number(page, text)).to_contain_text(message)


def test_a_wrong_choice_gets_its_feedback_and_the_right_one_opens_the_answer(page):
    cells = [cell for cell in read_notebook(CHAPTER_PATHS[1]).cells if "choices" in cell.metadata]
    self_checks = page.locator(".self-check:has(.choices)").all()
    assert len(self_checks) >= 2
    for cell, self_check in zip(cells, self_checks, strict=True):
        is_right = ["feedback" not in choice for choice in cell.metadata.choices]
        messages = set()
        for index in np.argsort(is_right):
            expect(self_check.locator("details")).not_to_have_attribute("open", "")
            self_check.get_by_role("radio").nth(int(index)).check()
            self_check.get_by_role("button", name="Check").click()
            message = self_check.get_by_role("status").inner_text()
            assert message.startswith("Right." if is_right[index] else "Not quite. ")
            messages.add(message)
        assert len(messages) == len(is_right)
        expect(self_check.locator("details")).to_have_attribute("open", "")


def test_progress_survives_a_reload_shows_on_other_pages_and_can_be_cleared(page):
    summary, badge = page.locator(".chapter-progress"), page.locator(".progress-badge")
    submit_number(page, "6")
    expect(summary).to_contain_text("Solved 0 of")
    submit_number(page, "-11")
    page.reload()
    expect(summary).to_contain_text("Solved 1 of")
    expect(page.locator("form[data-exercise='2.1']")).to_contain_text("-11 is right.")
    page.locator(".navbar-brand").click()
    expect(badge).to_contain_text("1/")
    badge.click()
    page.once("dialog", lambda dialog: dialog.accept())
    summary.get_by_role("button", name="Clear").click()
    page.reload()
    expect(summary).to_contain_text("Solved 0 of")
    expect(badge).to_have_count(0)


def test_a_box_works_when_the_browser_refuses_storage(page):
    page.evaluate("""() => {
      Storage.prototype.setItem = (key) => { if (key.includes("progress")) throw Error() };
    }""")
    expect(submit_number(page, "-11")).to_contain_text("is right")


@pytest.mark.parametrize("path", CHAPTER_PATHS, ids=lambda path: path.stem)
def test_every_digest_and_every_list_of_choices_has_a_form(path):
    html = (SITE / "chapters" / f"{path.stem}.html").read_text(encoding="utf-8")
    metadata = [cell.metadata for cell in read_notebook(path).cells]
    digests = [item.digest for item in metadata if "digest" in item]
    assert re.findall(r'data-digest="([^"]*)"', html) == digests
    choice_count = sum(len(item.get("choices", [])) for item in metadata)
    assert html.count('<span class="choice">') == choice_count > 0
