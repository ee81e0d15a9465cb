"""The book's other pages as plain Markdown, which JupyterLab renders offline."""

import inspect
import re
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from tools.sphinx.reference import software
from tools.sphinx.reference.markup import join_paragraphs, render_code_block
from tools.sphinx.reference.pages import RENDERERS, expand_markers

REFERENCE_DIRECTORY = "reference"
# These describe the site and its downloads, or have solutions.
EXCLUDED_PAGES = ("welcome", "instructors", "question-bank", "sample-exam-")
PLAIN_RENDERERS = RENDERERS | {
    name: partial(render, software.render_program_list)
    for name, render in RENDERERS.items()
    if name.startswith("software-")
}


def format_signature(function: object) -> str:
    """Format the signature without annotations, which name internal types."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def render_docstring(name: str, value: object, heading_level: int) -> str:
    signature = [f"{name}{format_signature(value)}"] if inspect.isfunction(value) else []
    text = join_paragraphs([*signature, inspect.getdoc(value).replace("``", "`")])
    return f"{'#' * heading_level} {name}\n\n{render_code_block('text', text)}"


def render_autodoc_block(block: re.Match[str]) -> str:
    entries = []
    for name in re.findall(r"\.\. auto(?:function|class|exception):: ([\w.]+)", block[0]):
        name = name.removeprefix("catlib.")
        value = resolve_name(f"catlib.{name}")
        entries.append(render_docstring(name, value, 3))
        entries += [
            render_docstring(f"{name}.{member_name}", member, 4)
            for member_name, member in (vars(value).items() if inspect.isclass(value) else ())
            if not member_name.startswith("_")
            and (inspect.isfunction(member) or hasattr(member, "__get__"))
            and member.__doc__
        ]
    return join_paragraphs(entries)


def read_reference_pages(chapters_directory: Path) -> dict[str, str]:
    return {
        path.name: re.sub(
            r"(?s)```\{eval-rst\}.*?```",
            render_autodoc_block,
            expand_markers(path.read_text(encoding="utf-8"), PLAIN_RENDERERS),
        )
        for path in sorted(chapters_directory.glob("*.md"))
        if not path.name.startswith(EXCLUDED_PAGES)
    }
