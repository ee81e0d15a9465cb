"""Sphinx extension: replace Sphinx's search page with one that searches sections.

Each page's records are cached beside the doctrees, so an incremental build indexes every page.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

from tools.sphinx.search.anchors import add_details_anchors, add_glossary_anchors
from tools.sphinx.search.records import attach_glossary_entries, extract_records

PACKAGE_DIRECTORY = Path(__file__).parent
SEARCH_PAGE = "search"
SCRIPTS = (  # in order of dependency
    "language_data.js",
    "search/vendor/minisearch.min.js",
    "search/vocabulary.js",
    "search/tokens.js",
    "search/ranking.js",
    "search/snippets.js",
    "search/records.js",
    "search/page.js",
)


def get_cache_path(app: Sphinx, docname: str) -> Path:
    return Path(app.doctreedir, "search", f"{docname}.json")


def cache_records(
    app: Sphinx, docname: str, _template: str, context: dict[str, Any], doctree: object
) -> None:
    if doctree is None:  # a generated page, such as the index
        return
    context["body"] = add_details_anchors(context["body"])
    records = extract_records(context["body"], app.builder.get_target_uri(docname))
    path = get_cache_path(app, docname)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(records), encoding="utf-8")


def add_search_assets(app: Sphinx, docname: str, *_: object) -> None:
    if docname == SEARCH_PAGE:
        app.add_css_file("search/search.css")
        for script in SCRIPTS:
            app.add_js_file(script, loading_method="defer")


def generate_search_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Write the assets first: Sphinx puts their checksums in the page's URLs."""
    paths = [get_cache_path(app, docname) for docname in sorted(app.env.found_docs)]
    records = [
        record for path in paths if path.exists() for record in json.loads(path.read_bytes())
    ]
    attach_glossary_entries(records)
    output_directory = Path(app.outdir, "_static", "search")
    shutil.copytree(PACKAGE_DIRECTORY / "static", output_directory, dirs_exist_ok=True)
    # A script, because a page opened from file:// cannot fetch JSON.
    serialized = json.dumps(records, ensure_ascii=False, separators=(",", ":"))
    (output_directory / "records.js").write_text(
        f"const SEARCH_RECORDS = {serialized};\n", encoding="utf-8"
    )
    yield SEARCH_PAGE, {}, "section-search.html"


def replace_search(app: Sphinx) -> None:
    if app.builder.name != "html":
        return
    app.builder.search = False  # no searchindex.js, and no built-in search page
    # Sphinx's indexer would otherwise supply these to the template of language_data.js.
    app.config.html_context["search_language_stemming_code"] = SearchEnglish.js_stemmer_code
    app.config.html_context["search_language_stop_words"] = "[]"
    app.connect("doctree-resolved", add_glossary_anchors)
    app.connect("html-page-context", cache_records, priority=950)
    app.connect("html-page-context", add_search_assets)
    app.connect("html-collect-pages", generate_search_page)


def add_templates(_app: Sphinx, config: Any) -> None:
    config.templates_path = [*config.templates_path, str(PACKAGE_DIRECTORY / "templates")]


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("config-inited", add_templates)
    app.connect("builder-inited", replace_search)
    return {"parallel_read_safe": True}
