"""Rewrite the book's links for JupyterLab, which has other anchors and another layout."""

import posixpath
import re
from dataclasses import dataclass

LINK_PATTERN = re.compile(
    r"(?<!!)\[((?:[^\[\]]|\[[^\[\]]*\])+)\]\((?![a-z]+:)([^)#\s]*\.[a-z]+|(?=#))(?:#([^)\s]+))?\)"
)


@dataclass(frozen=True)
class LinkTarget:
    path: str  # relative to the student's directory
    anchors: dict[str, str]


def get_heading_anchors(markdown: str) -> dict[str, str]:
    """Map the site's anchor for each heading to JupyterLab's anchor."""
    names = [
        re.sub(r"[`*]", "", heading).replace(" ", "-")
        for heading in re.findall(r"(?m)^#+ (.*\S)", markdown)
    ]
    return {re.sub(r"[^\w-]", "", name.lower()): name for name in names}


def rewrite_links(markdown: str, source_name: str, targets: dict[str, LinkTarget]) -> str:
    """Rewrite the links of page `source_name`. A link to no page of `targets` becomes its label."""
    source_directory = posixpath.dirname(f"/{targets[source_name].path}")

    def rewrite_link(link: re.Match[str]) -> str:
        label, name, slug = link.groups()
        if (target := targets.get(name or source_name)) is None:
            return label
        path = posixpath.relpath(f"/{target.path}", source_directory)
        if anchor := target.anchors.get(slug):
            return f"[{label}](<{path if name else ''}#{anchor}>)"
        return f"[{label}]({path})"

    return LINK_PATTERN.sub(rewrite_link, markdown)
