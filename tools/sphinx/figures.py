"""Sphinx extension: show each figure as an SVG, in a light and a dark version."""

import re
import shutil
from html import escape
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

from tools.figures.cover import COVER_PATH, draw_cover
from tools.figures.render import FIGURE_DIRECTORY, get_figure_path, render_figures, save_site_figure
from tools.notebooks.reader import NOTEBOOK_PATHS

SITE_DIRECTORY = "_figures"
PIXELS_PER_POINT = 1.5  # so that the figures' text is a little smaller than the prose


def render_all_figures(app: Sphinx) -> None:
    if app.builder.name == "html":
        shutil.rmtree(Path(app.outdir, SITE_DIRECTORY), ignore_errors=True)
        render_figures(NOTEBOOK_PATHS)


def render_image(app: Sphinx, docname: str, source_path: Path, mode: str, alt: str) -> str:
    svg = source_path.read_text(encoding="utf-8")
    size = re.search(r'width="([\d.]+)pt" height="([\d.]+)pt"', svg).groups()
    width, height = (round(PIXELS_PER_POINT * float(length)) for length in size)
    name = f"{SITE_DIRECTORY}/{source_path.parent.name}/{source_path.name}"
    url = relative_uri(app.builder.get_target_uri(docname), name)
    return (
        f'<img class="only-{mode}" src="{url}" width="{width}" height="{height}" '
        f'alt="{escape(alt)}" loading="lazy">'
    )


def replace_image(app: Sphinx, docname: str, image: nodes.image, name: str) -> None:
    page_path = Path(app.env.doc2path(docname))
    images = "".join(
        render_image(
            app, docname, get_figure_path(page_path, name, f"{mode}.svg"), mode, image["alt"]
        )
        for mode in ("light", "dark")
    )
    image.replace_self(nodes.raw("", f'<span class="figure-images">{images}</span>', format="html"))


def replace_images(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.name != "html":
        return
    for image in list(doctree.findall(nodes.image)):
        if Path(app.srcdir, image["uri"]).resolve() == COVER_PATH:
            with plt.rc_context():
                save_site_figure(draw_cover(), Path(app.env.doc2path(docname)), COVER_PATH.stem)
            replace_image(app, docname, image, COVER_PATH.stem)
        else:
            replace_image(app, docname, image, image.parent["names"][0])


def copy_figures(app: Sphinx, error: Exception | None) -> None:
    if not error and app.builder.name == "html" and FIGURE_DIRECTORY.exists():
        ignore = shutil.ignore_patterns("key", "*.json")
        shutil.copytree(FIGURE_DIRECTORY, Path(app.outdir, SITE_DIRECTORY), ignore=ignore)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", render_all_figures)
    app.connect("doctree-resolved", replace_images)
    app.connect("build-finished", copy_figures)
    return {"parallel_read_safe": True}
