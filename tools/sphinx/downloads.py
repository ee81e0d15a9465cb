"""Sphinx extension: publish the student notebooks, and the slides and PDF if they have been built.

Each chapter gets a line of links under its title, and `<!-- downloads -->` in a page becomes the
list of all downloads. The links are added on `doctree-resolved`, because the cached doctrees
are shared with the PDF build, which has no download links.
"""

import shutil
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

from tools.notebooks.reader import CHAPTER_PATHS
from tools.notebooks.student.distribution import write_distribution
from tools.publish.repository import read_repository_from_environment
from tools.publish.wheel import INSTALL_COMMAND, WHEEL_NAME

DOWNLOADS_MARKER = "<!-- downloads -->"
# Paths relative to the site root. The last two have the same names in _build.
NOTEBOOK_DIRECTORY, ARCHIVE_NAME = "student-notebooks", "student-notebooks.zip"
SOLUTION_DIRECTORY = "solutions"
SLIDES_DIRECTORY, PDF_NAME = "slides", "categorical-regression.pdf"


def get_build_path(app: Sphinx, name: str) -> Path:
    return Path(app.srcdir, "_build", name)


def find_chapters(app: Sphinx) -> dict[str, Path]:
    paths = {docname: Path(app.env.doc2path(docname)) for docname in sorted(app.env.found_docs)}
    return {docname: path for docname, path in paths.items() if path.resolve() in CHAPTER_PATHS}


def render_link(label: str, url: str) -> str:
    # A browser might otherwise show a notebook as raw JSON.
    download_attribute = (
        " download" if url.endswith((".ipynb", ".csv")) and "://" not in url else ""
    )
    return f'<a href="{escape(url)}"{download_attribute}>{escape(label)}</a>'


def render_site_link(app: Sphinx, docname: str, label: str, name: str) -> str:
    return render_link(label, relative_uri(app.builder.get_target_uri(docname), name))


def find_deck(app: Sphinx, chapter_path: Path) -> str | None:
    name = f"{SLIDES_DIRECTORY}/{chapter_path.stem}.html"
    return name if get_build_path(app, name).is_file() else None


def get_solution_name(chapter_path: Path) -> str:
    return f"{SOLUTION_DIRECTORY}/{chapter_path.stem}-solutions.ipynb"


def render_chapter_links(app: Sphinx, docname: str, chapter_path: Path) -> str:
    links = [
        render_site_link(
            app, docname, "Student notebook", f"{NOTEBOOK_DIRECTORY}/{chapter_path.name}"
        ),
        render_site_link(app, docname, "Notebook with solutions", get_solution_name(chapter_path)),
    ]
    if deck_path := find_deck(app, chapter_path):
        links.append(render_site_link(app, docname, "Slides", deck_path))
    if get_build_path(app, PDF_NAME).is_file():
        links.append(render_site_link(app, docname, "The book as PDF", PDF_NAME))
    if repository := read_repository_from_environment():
        launch_urls = repository.build_launch_urls(chapter_path.name)
        links += [render_link(f"Open in {name}", url) for name, url in launch_urls.items()]
    return f'<p class="downloads">{" ".join(links)}</p>'


def render_download_list(app: Sphinx, docname: str) -> str:
    archive_link = render_site_link(app, docname, "Student notebooks", ARCHIVE_NAME)
    wheel_link = render_site_link(app, docname, "catlib", f"{NOTEBOOK_DIRECTORY}/{WHEEL_NAME}")
    items = [
        f"{archive_link} (zip): every chapter, with room for answers in place of the solutions. "
        "It includes the library and the reference pages.",
        f"{wheel_link} (wheel): the library alone. In the folder with the wheel, or in the "
        "unzipped notebooks, these lines install everything and open JupyterLab:"
        f'<div class="highlight"><pre tabindex="0">{escape(INSTALL_COMMAND)}\n'
        "python -m jupyterlab</pre></div>",
    ]
    if get_build_path(app, PDF_NAME).is_file():
        items.append(
            f"{render_site_link(app, docname, 'The whole book', PDF_NAME)} (PDF), for printing."
        )
    deck_items = [
        f"<li>{render_site_link(app, docname, app.env.titles[name].astext(), deck_path)}</li>"
        for name, chapter_path in find_chapters(app).items()
        if (deck_path := find_deck(app, chapter_path))
    ]
    if deck_items:
        items.append(f'Slides for each chapter:<ul class="decks">{"".join(deck_items)}</ul>')
    return f'<ul class="downloads">{"".join(f"<li>{item}</li>" for item in items)}</ul>'


def add_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.name != "html":
        return
    for node in list(doctree.findall(nodes.raw)):
        if node.astext().strip() == DOWNLOADS_MARKER:
            node.replace_self(nodes.raw("", render_download_list(app, docname), format="html"))
    if chapter_path := find_chapters(app).get(docname):
        title = doctree.next_node(nodes.title)
        links_node = nodes.raw("", render_chapter_links(app, docname, chapter_path), format="html")
        title.parent.insert(title.parent.index(title) + 1, links_node)


def copy_downloads(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.name != "html":
        return
    site_directory = Path(app.outdir)
    for name in (SLIDES_DIRECTORY, SOLUTION_DIRECTORY):  # from an earlier build
        shutil.rmtree(site_directory / name, ignore_errors=True)
    (site_directory / PDF_NAME).unlink(missing_ok=True)

    (site_directory / SOLUTION_DIRECTORY).mkdir()
    for path in CHAPTER_PATHS:
        path.copy(site_directory / get_solution_name(path))
    repository = read_repository_from_environment()
    write_distribution(CHAPTER_PATHS, repository, site_directory / NOTEBOOK_DIRECTORY)
    archive_path = site_directory / ARCHIVE_NAME
    shutil.make_archive(archive_path.with_suffix(""), "zip", site_directory, NOTEBOOK_DIRECTORY)
    if get_build_path(app, SLIDES_DIRECTORY).is_dir():
        shutil.copytree(get_build_path(app, SLIDES_DIRECTORY), site_directory / SLIDES_DIRECTORY)
    if get_build_path(app, PDF_NAME).is_file():
        shutil.copy(get_build_path(app, PDF_NAME), site_directory)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("doctree-resolved", add_links)
    app.connect("build-finished", copy_downloads)
    return {"parallel_read_safe": True}
