"""Fixtures: a browser and a loopback HTTP server for the build outputs."""

import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import DESKTOP, PAGES, SITE, monitor_page, wait_for_layout
from tools.publish.chromium import find_chromium

# An assertion may wait for a chapter to load, which takes seconds beside other workers.
expect.set_options(timeout=30_000)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium())
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def serve():
    """`serve(directory)` returns its base URL on the loopback interface, with no final slash."""
    with ExitStack() as servers:

        def start_server(directory):
            handler = partial(QuietHandler, directory=str(directory))
            server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            servers.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield start_server


@pytest.fixture(scope="session")
def site(serve):
    """The base URL of the built site."""
    if not PAGES:
        pytest.fail(f"{SITE} holds no built site: run `make book`, or set BOOK_SITE.")
    return serve(SITE)


@pytest.fixture
def open_page(browser, site):
    """`open_page(path)` opens a page of the site. An external or failed request fails the test."""
    monitored_pages = []

    def open_monitored_page(path, *, base_url=site, viewport=DESKTOP, **options):
        page = browser.new_page(viewport=viewport, **options)
        monitored_pages.append((page, monitor_page(page, base_url)))
        page.goto(f"{base_url}/{path}")
        if options.get("java_script_enabled", True):
            wait_for_layout(page)
        return page

    yield open_monitored_page
    for page, _ in monitored_pages:
        page.close()
    assert [problem for _, problems in monitored_pages for problem in problems] == []
