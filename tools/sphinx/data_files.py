"""Sphinx extension: publish the data files, and link each `<!-- data file: NAME -->` to its own."""

import re
import shutil
from functools import cache
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

import catlib
from tools.paths import ROOT
from tools.sphinx.downloads import render_link, render_site_link

MARKER_PATTERN = re.compile(r"<!-- data file: (\w+) -->")
DATA_DIRECTORY = "data"
CC_BY = "CC BY 4.0"  # also the licence of the one file that is not in the catalogue
CC_BY_URL = "https://creativecommons.org/licenses/by/4.0/"
# The text of each licence, by the start of its name in the catalogue.
LICENCE_FILES = {
    "CC0": "CC0-1.0.txt",
    "GPL (>= 2)": "GPL-2.txt",
    "GPL-2": "GPL-2.txt",
    "GPL (>= 3)": "GPL-3.txt",
    "GPL-3": "GPL-3.txt",
    "None granted": "LicenseRef-Lecture-Figures.txt",
    "Unlimited": "LicenseRef-Unlimited.txt",
}


@cache
def read_licences() -> dict[str, str]:
    return catlib.datasets()["licence"].to_dict()


def render_file_links(app: Sphinx, docname: str, name: str) -> str:
    licence = read_licences().get(name, CC_BY)
    if licence == CC_BY:
        licence_link = render_link("Licence", CC_BY_URL)
    else:
        (file_name,) = {file for start, file in LICENCE_FILES.items() if licence.startswith(start)}
        licence_link = render_site_link(
            app, docname, "Licence", f"{DATA_DIRECTORY}/licenses/{file_name}"
        )
    file_link = render_site_link(
        app, docname, f"Download {name}.csv", f"{DATA_DIRECTORY}/{name}.csv"
    )
    return f'<p class="downloads">{file_link} {licence_link}</p>'


def add_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.name == "html":
        for node in list(doctree.findall(nodes.raw)):
            if marker := MARKER_PATTERN.fullmatch(node.astext().strip()):
                links = render_file_links(app, docname, marker[1])
                node.replace_self(nodes.raw("", links, format="html"))


def copy_data_files(app: Sphinx, error: Exception | None) -> None:
    if not error and app.builder.name == "html":
        ignore = shutil.ignore_patterns("__*", "*.toml")
        output_directory = Path(app.outdir, DATA_DIRECTORY)
        shutil.copytree(ROOT / "data", output_directory, ignore=ignore, dirs_exist_ok=True)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("doctree-resolved", add_links)
    app.connect("build-finished", copy_data_files)
    return {"parallel_read_safe": True}
