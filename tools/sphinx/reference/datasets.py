"""Render each data set's entry from the catalogue, the data and the notes in data/README.md."""

import re

import pandas as pd

import catlib
from tools.paths import ROOT

from .chapters import Chapter, read_chapters
from .markup import join_paragraphs, render_table


def read_readme() -> str:
    # A dollar sign would start a formula.
    return (ROOT / "data" / "README.md").read_text(encoding="utf-8").replace("$", r"\$")


def read_readme_section(heading: str) -> str:
    return read_readme().split(f"\n## {heading}\n")[1].split("\n## ")[0].strip()


def render_notes(name: str) -> str:
    """Render the column notes of data set `name` or, if it is simulated, its process and seed."""
    if notes_match := re.search(rf"(?m)^- \*\*{name}:\*\* (.*(?:\n  .*)*)", read_readme()):
        return f"**Notes:** {notes_match[1]}"
    if process_match := re.search(
        rf"(?m)^\|[^|]*\b{name}\b[^|]*\|[^|]*\| (\d+) \| (.*) \|$", read_readme()
    ):
        return f"**Process:** {process_match[2]}. The seed is {process_match[1]}."
    raise ValueError(f"data/README.md must describe {name}")


def loads_dataset(chapter: Chapter, name: str) -> bool:
    """Return whether `chapter` loads `name`, as a literal or in a loop over a list of names."""
    pattern = rf'\.load\("{name}"\)|\.load\(\w+\).*"{name}"'
    return any(re.search(pattern, source) for source in chapter.get_sources("code"))


def describe_values(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return ", ".join(column.cat.categories)
    if not pd.api.types.is_numeric_dtype(column):
        return f"text, {column.nunique()} different values"
    bounds = dict.fromkeys(f"{round(bound, 2):g}" for bound in (column.min(), column.max()))
    return " to ".join(bounds).replace("-", "−")


def render_entry(name: str, metadata: pd.Series, chapters: list[Chapter]) -> str:
    data = catlib.load(name)
    size_text = f"{len(data):,} rows"
    if "count" in data:
        size_text += f", which count {data['count'].sum():,} cases"
    chapter_links = (
        ", ".join(chapter.render_link() for chapter in chapters if loads_dataset(chapter, name))
        or "none"
    )
    facts = [
        f"**Kind:** {metadata['kind']}; {size_text}.",
        f"**Source:** {metadata['source']}.",
        f"**Licence:** {metadata['licence']}.",
        f"**Chapters:** {chapter_links}.",
        render_notes(name),
    ]
    rows = [
        (f"`{column}`", describe_values(data[column]), data[column].isna().sum()) for column in data
    ]
    return join_paragraphs(
        [
            f"### {name}",
            f"{metadata['description']}.",
            f"<!-- data file: {name} -->",
            "\n".join(f"- {fact}" for fact in facts),
            render_table(["Variable", "Values", "Missing"], rows),
        ]
    )


def render_entries(kind: str) -> str:
    catalogue, chapters = catlib.datasets(), list(read_chapters().values())
    selected = catalogue[catalogue["kind"] == kind]
    return join_paragraphs(
        render_entry(name, metadata, chapters) for name, metadata in selected.iterrows()
    )
