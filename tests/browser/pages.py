"""The pages of the built site, and functions that detect problems in a page.

The site is _build/html, or the directory that the environment variable BOOK_SITE names.
"""

import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup

from tools.paths import ROOT

SITE = Path(os.environ.get("BOOK_SITE", ROOT / "_build" / "html")).resolve()
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
# The decks have tests of their own, and _static holds the theme's templates.
PAGES = sorted(
    path.relative_to(SITE).as_posix()
    for path in SITE.rglob("*.html")
    if "_static" not in path.parts and 'id="main-content"' in path.read_text(encoding="utf-8")
)
CONTENT_SELECTOR = ".bd-article, .bd-search-container"  # excludes the theme's elements


def monitor_page(page, base_url):
    """Block requests that leave `base_url`. Errors are appended to the returned list."""
    problems = []

    def block_request(route):
        problems.append(f"external request: {route.request.url}")
        route.abort()

    def on_response(response):
        if response.status >= 400:
            problems.append(f"failed request: {response.url}")

    def on_failure(request):
        # Requests cancelled by navigation or by disabled JavaScript are not errors.
        cancelled = request.failure in ("net::ERR_ABORTED", "csp")
        if request.url.startswith(f"{base_url}/") and not cancelled:
            problems.append(f"failed request: {request.url}")

    page.route(re.compile(f"^(?!{re.escape(base_url)}/)"), block_request)
    page.on("response", on_response)
    page.on("requestfailed", on_failure)
    page.on("pageerror", lambda error: problems.append(f"script error: {error.message}"))
    return problems


def wait_for_layout(page):
    """Wait for formulas and fonts, then for the scripts that react to the layout."""
    page.evaluate("""async () => {
      await window.MathJax?.startup?.promise;
      await document.fonts.ready;
      for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
    }""")


def expand_details(page):
    page.evaluate(
        """content => {
      for (const part of document.querySelectorAll(content)) {
        part.querySelectorAll("details").forEach((details) => (details.open = true));
        part.querySelectorAll("img").forEach((image) => (image.loading = "eager"));
      }
    }""",
        CONTENT_SELECTOR,
    )
    wait_for_layout(page)


@cache
def read_anchor_ids(path):
    soup = BeautifulSoup(path.read_bytes(), "html.parser")
    return {tag["id"] for tag in soup.select("[id]")}


def find_broken_links(page, base_url, directory):
    """Links within the site to a missing file or anchor. Links out of it are not followed."""
    problems = []
    for link in sorted(set(page.evaluate("[...document.links].map((link) => link.href)"))):
        if link.startswith(f"{base_url}/"):
            parts = urlsplit(link)
            target, anchor = directory / unquote(parts.path[1:]), unquote(parts.fragment)
            if not target.is_file():
                problems.append(f"broken link: {link}")
            elif anchor and target.suffix == ".html" and anchor not in read_anchor_ids(target):
                problems.append(f"broken anchor: {link}")
    return problems


def find_unrendered_formulas(page):
    """Formulas that MathJax skipped or rejected, and TeX that was never seen as a formula."""
    matches = page.evaluate(
        r"""content => {
      const skipped = [...document.querySelectorAll(".math:not(:has(mjx-container))")];
      // MathJax sets an unknown command in red.
      const rejected = [...document.querySelectorAll("mjx-merror, mjx-mtext[style*='color: red']")];
      const prose = document.querySelector(content).cloneNode(true);
      prose.querySelectorAll("pre, code, script, style, .math").forEach((node) => node.remove());
      const tex = /\\[a-zA-Z]{2,}|\\[([]|\$\$|\$[a-zA-Z][^$\n]{0,40}\$|[_^]\{/g;
      return [
        ...skipped.map((node) => node.textContent),
        ...rejected.map((node) => node.closest("mjx-container").textContent),
        ...(prose.textContent.match(tex) ?? []),
      ];
    }""",
        CONTENT_SELECTOR,
    )
    return [f"unrendered formula: {text}" for text in matches]


def find_horizontal_overflow(page):
    """Report the pixels by which the document or its content exceeds its client width."""
    overflow_pixels = page.evaluate(
        """content => Math.max(
      ...[document.documentElement, document.querySelector(content)].map(
        (node) => node.scrollWidth - node.clientWidth,
      ),
    )""",
        CONTENT_SELECTOR,
    )
    return [f"horizontal overflow: {overflow_pixels}px"] if overflow_pixels > 0 else []


def find_cut_off_content(page):
    """Formulas that do not fit, and tables that scroll with no cue or lose their row labels."""
    return page.evaluate("""() => {
      const article = document.querySelector(".bd-article");
      if (!article) return [];
      const describe = (node) => node.textContent.trim().replace(/\\s+/g, " ").slice(0, 60);
      const isWide = (node) => node.scrollWidth > node.clientWidth + 1;
      const getBox = (node) => node.getBoundingClientRect();
      const problems = [];
      for (const formula of article.querySelectorAll("mjx-math")) {
        const block = formula.closest("div.math, p, label, li, td, article");
        if (formula.closest("table, .choice-feedback")) continue;
        if (getBox(formula).right > getBox(block).right + 1) {
          problems.push(`wide formula: ${describe(formula.parentElement)}`);
        }
      }
      for (const table of article.querySelectorAll("table:not(.explorer *)")) {
        const scroller = table.parentElement;
        if (!isWide(scroller) && getBox(table).right <= getBox(article).right) continue;
        const label = table.tBodies[0].rows[0].cells[0];
        const left = getBox(label).left;
        scroller.scrollLeft = scroller.scrollWidth;
        const isPinned = Math.abs(getBox(label).left - left) < 2;
        const labels = [...table.querySelectorAll(".row-label")];
        const labelsEnd = Math.max(...labels.map((cell) => getBox(cell).right));
        const hasRoom = getBox(scroller).right - labelsEnd > 0.3 * scroller.clientWidth;
        scroller.scrollLeft = 0;
        const hasCue = scroller.nextElementSibling?.matches(".scroll-hint")
          && scroller.nextElementSibling.checkVisibility();
        if (!hasCue || !isPinned || !hasRoom) problems.push(`wide table: ${describe(table)}`);
      }
      return problems;
    }""")


def find_illegible_figures(page):
    """A visible figure must be a loaded, unfiltered SVG for the page's colour mode."""
    matches = page.evaluate("""async () => {
      const images = [...document.querySelectorAll(".bd-article img")].filter(
        (image) => image.checkVisibility(),
      );
      await Promise.allSettled(images.map((image) => image.decode()));
      const suffix = `.${document.documentElement.dataset.theme}.svg`;
      return images
        .filter((image) => !image.naturalWidth || getComputedStyle(image).filter !== "none"
          || !image.src.endsWith(suffix))
        .map((image) => image.alt);
    }""")
    return [f"illegible figure: {alt}" for alt in matches]


def find_accessibility_violations(page):
    """What axe-core, with all its default rules, rates serious or critical in our content."""
    # No default rule needs a second copy of the style sheets, which axe requests at a wrong URL.
    options = {"resultTypes": ["violations"], "preload": {"assets": ["media"]}}
    return [
        f"{rule['id']}: {node['html'][:150]} {node['failureSummary']}"
        for rule in Axe().run(page, CONTENT_SELECTOR, options).response["violations"]
        for node in rule["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
