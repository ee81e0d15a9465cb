"""Replace each `<!-- reference: NAME ARGUMENT -->` with the text that RENDERERS[NAME] returns."""

import re
from collections.abc import Callable

from . import datasets, exams, software, timings

MARKER_PATTERN = re.compile(r"<!-- reference: (\S+)(.*?)-->", re.S)
RENDERERS: dict[str, Callable[..., str]] = {
    "datasets": datasets.render_entries,
    "data-notes": datasets.read_readme_section,
    "sample-exam": exams.render_sample_exam,
    "software-options": software.render_options,
    "software-setup": software.render_setup,
    "software-tasks": software.render_tasks,
    "timings": timings.render_chapter_table,
}


def expand_markers(text: str, renderers: dict[str, Callable[..., str]] = RENDERERS) -> str:
    def render_marker(marker: re.Match[str]) -> str:
        renderer, argument = renderers[marker[1]], marker[2].strip()
        return renderer(argument) if argument else renderer()

    return MARKER_PATTERN.sub(render_marker, text)
