"""Sphinx extension, loaded only by pdf.py: convert the single-page build to a print layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from bs4 import BeautifulSoup, Tag
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.singlehtml import SingleFileHTMLBuilder
from sphinx.errors import ExtensionError

from tools.paths import ROOT

TEMPLATE_DIRECTORY = ROOT / "tools" / "publish" / "print"
DOCUMENT_ID_PREFIX = "document-"  # Sphinx inserts a span with this + docname before a page


class PrintBuilder(SingleFileHTMLBuilder):
    def fix_refuris(self, tree: nodes.Node) -> None:
        """Keep the docname in each link, because heading ids repeat across chapters."""


@dataclass
class Chapter:
    name: str
    body: Tag

    @property
    def title(self) -> str:
        return self.body.h1.get_text()

    @property
    def sections(self) -> list[tuple[str, str]]:
        """The anchor and the markup of each main heading, other than the glossary's letters."""
        headings = [h2 for h2 in self.body.select("section > h2") if len(h2.text) > 1]
        return [(h2.parent["id"], h2.decode_contents()) for h2 in headings]


def split_chapters(soup: BeautifulSoup, root_docname: str) -> Iterator[Chapter]:
    """Extract the pages that Sphinx nests in the root, and promote their headings by 1 level."""
    markers = soup.select(f"span[id^='{DOCUMENT_ID_PREFIX}']")
    pages = [(marker["id"], marker.find_next_sibling("section").extract()) for marker in markers]
    for wrapper in soup.select(".toctree-wrapper"):
        wrapper.decompose()
    yield Chapter(root_docname, soup.section)
    for marker, body in pages:
        for heading in body.select("h2, h3, h4, h5, h6"):
            heading.name = f"h{int(heading.name[1]) - 1}"
        yield Chapter(marker.removeprefix(DOCUMENT_ID_PREFIX), body)


def rewrite_anchors(chapters: list[Chapter]) -> None:
    """Make each element id unique across `chapters`, and update the links to it."""
    anchors: dict[tuple[str, str], str] = {}
    for chapter in chapters:
        for node in [chapter.body, *chapter.body.select("[id]")]:
            node["id"] = anchors.setdefault((chapter.name, node["id"]), f"at-{len(anchors)}")
        anchors[chapter.name, ""] = chapter.body["id"]
    for chapter in chapters:
        for link in chapter.body.select("a[href]"):
            path, *fragments = link["href"].split("#")
            if path.startswith(("https:", "http:", "mailto:")):
                continue
            if fragments and fragments[0].startswith(DOCUMENT_ID_PREFIX):
                name, anchor = fragments[0].removeprefix(DOCUMENT_ID_PREFIX), "".join(fragments[1:])
            elif not path:
                name, anchor = chapter.name, fragments[0]
            else:
                link.unwrap()  # a site file, which is not distributed with the PDF
                continue
            if (name, anchor) not in anchors:
                raise ExtensionError(f"{chapter.name} links to {link['href']}, which is missing")
            link["href"] = f"#{anchors[name, anchor]}"


def parse_chapters(html: str, root_docname: str) -> list[Chapter]:
    soup = BeautifulSoup(html, "html.parser")
    for node in soup.select("a.headerlink, form, .chapter-progress, details.hide > summary"):
        node.decompose()
    for details in soup.select("details.hide"):  # folded code
        details.unwrap()
    for details in soup.select("details"):
        details["open"] = ""
    chapters = list(split_chapters(soup, root_docname))
    rewrite_anchors(chapters)
    return chapters


def use_template(
    app: Sphinx,
    docname: str,
    template: str,
    context: dict[str, Any],
    _doctree: nodes.document | None,
) -> str | None:
    if docname != app.config.root_doc:
        return None
    toc = yaml.safe_load(Path(app.srcdir, "_toc.yml").read_text(encoding="utf-8"))
    context["parts"] = {part["chapters"][0]["file"]: part["caption"] for part in toc["parts"]}
    context["chapters"] = parse_chapters(context["body"], docname)
    context.update(title=app.config.html_title, author=app.config.author)
    return "book.html"


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_builder(PrintBuilder, override=True)
    app.connect(
        "config-inited", lambda _, config: config.templates_path.append(str(TEMPLATE_DIRECTORY))
    )
    app.connect("html-page-context", use_template, priority=900)
    return {"parallel_read_safe": True}
