"""Anchors for the search results that are not sections."""

import re
from itertools import count

from docutils import nodes
from sphinx.application import Sphinx

TERM_PREFIX, DETAILS_PREFIX = "term-", "revealed-"
# Matches up to the tag name of the element after a <summary>, unless that element has an id.
DETAILS_CONTENT_PATTERN = re.compile(r"</summary>\s*<\w++(?![^>]*\sid=)")


def add_glossary_anchors(_app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Give an id to each paragraph of the glossary that begins with a bold term."""
    if docname.rpartition("/")[2] != "glossary":
        return
    used_ids = set()
    for paragraph in doctree.findall(nodes.paragraph):
        term = next((child for child in paragraph.children if child.astext()), None)
        if isinstance(term, nodes.strong):
            anchor = nodes.make_id(TERM_PREFIX + term.astext())
            if anchor in used_ids:
                anchor += f"-{len(used_ids)}"
            used_ids.add(anchor)
            paragraph["ids"].append(anchor)


def add_details_anchors(body: str) -> str:
    """Give an id to the content of each <details>, which a browser opens for a link to it."""
    numbers = count(1)
    return DETAILS_CONTENT_PATTERN.sub(
        lambda match: f'{match[0]} id="{DETAILS_PREFIX}{next(numbers)}"', body
    )
