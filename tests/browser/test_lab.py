"""A student's session in the real JupyterLab, with no access to any other host."""

import json
import os
import re
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from tests.browser.pages import DESKTOP
from tests.tools.helpers import run_python

NOTEBOOK_NAME = "02-dummy-variables.ipynb"
TIMEOUT_S = 120
# Render every cell, so that a locator finds those outside the viewport.
NOTEBOOK_SETTINGS = {"windowingMode": "none"}


def wait_for_server_info(runtime_directory):
    deadline = time.monotonic() + TIMEOUT_S
    while time.monotonic() < deadline:
        for path in runtime_directory.glob("jpserver-*.json"):
            if text := path.read_text():
                return json.loads(text)
        time.sleep(0.2)
    pytest.fail(f"JupyterLab did not start within {TIMEOUT_S} s")


@pytest.fixture
def lab_page(browser, tmp_path):
    work_directory = tmp_path / "work"
    result = run_python("-m", "tools.notebooks.student", "--into", work_directory)
    assert result.returncode == 0, result.stderr
    settings_path = tmp_path / "config/lab/user-settings/@jupyterlab/notebook-extension"
    settings_path.mkdir(parents=True)
    (settings_path / "tracker.jupyterlab-settings").write_text(json.dumps(NOTEBOOK_SETTINGS))
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(tmp_path / "config"),
        "JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime"),
        "IPYTHONDIR": str(tmp_path / "ipython"),
    }
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options, work_directory]
    with subprocess.Popen(command, env=environment) as server:
        try:
            info = wait_for_server_info(tmp_path / "runtime")
            with browser.new_page(viewport=DESKTOP) as page:
                page.set_default_timeout(TIMEOUT_S * 1000)
                page.route(
                    re.compile(f"^(?!{re.escape(info['url'])})"), lambda route: route.abort()
                )
                page.goto(f"{info['url']}lab/tree/{NOTEBOOK_NAME}?token={info['token']}")
                page.get_by_text("| Idle").wait_for()
                yield page
        finally:
            server.terminate()


def run_command(page, name):
    page.evaluate("name => jupyterapp.commands.execute(name).then(() => {})", name)


def find_cell(page, text):
    return page.locator(".jp-NotebookPanel:visible .jp-CodeCell").filter(has_text=text).first


def follow_link(page, label, heading):
    document = page.locator(".jp-Document:visible")
    document.get_by_role("link", name=label, exact=True).first.click()
    expect(document.get_by_role("heading", name=heading)).to_be_in_viewport()


def submit_answer(page, number, source, run_check=True):
    """Type `source` into the exercise's cell, run it and the check, and return both outputs."""
    header = f"# Your work for exercise {number}"
    cell = find_cell(page, header)
    cell.scroll_into_view_if_needed()
    cell.locator(".cm-content").fill(f"{header}\n{source}")
    page.keyboard.press("Shift+Enter")
    page.locator(".jp-InputPrompt", has_text="[*]").wait_for(state="detached")
    if run_check:
        run_command(page, "notebook:run-cell")
    check_cell = cell.locator("xpath=following-sibling::*[1]")
    return cell.locator(".jp-OutputArea"), check_cell.locator(".jp-OutputArea")


def test_a_student_runs_a_chapter_answers_checks_and_follows_links(lab_page):
    page = lab_page
    run_command(page, "notebook:clear-all-cell-outputs")
    run_command(page, "notebook:run-all-cells")
    expect(page.locator(".jp-OutputArea-output img").first).to_be_attached()
    expect(page.get_by_text("Exercise 2.1: not yet answered")).to_be_attached()
    expect(page.locator("[data-mime-type$='.stderr'], [data-mime-type$='.error']")).to_have_count(0)

    # The means are 25, 42 and 31 minutes, so Car minus Bus is -11.
    _, verdict = submit_answer(page, "2.1", "answer = 42 - 31")
    expect(verdict).to_contain_text("Check the sign.")
    _, verdict = submit_answer(page, "2.1", "answer = 31 - 42")
    expect(verdict).to_contain_text("-11 is right.")

    output, verdict = submit_answer(page, "2.3", "answer = cl.ols('wag ~ sex', cl.load('wages'))")
    expect(output).to_contain_text("InputError")
    expect(verdict).to_contain_text("still holds its value from exercise 2.1")
    output, _ = submit_answer(page, "2.3", "answer = 1 / 0")
    expect(output).to_contain_text("ZeroDivisionError")
    assert not re.search(r"\[[\d;]+m", output.inner_text()), "escape codes are shown as text"

    submit_answer(page, "2.4", "answer = 25.6", run_check=False)
    _, verdict = submit_answer(page, "2.5", "anwser = 17.7")
    expect(verdict).to_contain_text("still holds its value from exercise 2.4")

    follow_link(page, "Irizarry and Love (2016)", heading="Irizarry and Love (2016)")
    page.get_by_role("tab", name=NOTEBOOK_NAME).click()
    follow_link(page, "Glossary", heading="Glossary")
    follow_link(page, "chapter 13", heading="How often is the model right?")
