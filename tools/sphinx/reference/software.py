"""The tables of chapters/software.toml: one for each task, with a row for each program.

Five columns of code would not fit a phone or a printed page.
"""

import textwrap
import tomllib
from collections.abc import Callable, Iterable
from typing import Any

from tools.paths import ROOT

from .chapters import read_chapters
from .markup import join_paragraphs, render_code_block

type Entries = dict[str, str]  # the Markdown for each program's label

# Each program's label, and the language in which it is highlighted.
PROGRAMS = {
    "catlib": ("catlib", "python"),
    "statsmodels": ("statsmodels", "python"),
    "r": ("R", "r"),
    "stata": ("Stata *(not run)*", "text"),
    "spss": ("SPSS *(not run)*", "text"),
}


def read_toml(name: str) -> tuple[dict[str, str], dict[str, Any]]:
    tables = tomllib.loads((ROOT / "chapters" / name).read_text(encoding="utf-8"))
    return tables.pop("setup"), tables


def read_tasks() -> tuple[dict[str, str], dict[str, dict[str, Any]]]:
    """Return the setup code keyed by program, and the tasks keyed by name."""
    return read_toml("software.toml")


def read_options() -> tuple[dict[str, str], dict[str, list[dict[str, str]]]]:
    """Return the setup code keyed by program, and the options of each function."""
    return read_toml("software-options.toml")


def list_entries(task: dict[str, Any], programs: Iterable[str]) -> Entries:
    return {
        PROGRAMS[program][0]: render_code_block(PROGRAMS[program][1], task[program])
        if program in task
        else task["lacks"][program]
        for program in programs
    }


def render_program_table(entries: Entries) -> str:
    rows = (
        f"* - {label}\n  - {textwrap.indent(entry, '    ').lstrip()}"
        for label, entry in entries.items()
    )
    return "\n".join(
        ["````{list-table}", ":class: programs", ":stub-columns: 1", "", *rows, "````"]
    )


def render_program_list(entries: Entries) -> str:
    """The same content in plain Markdown, for JupyterLab."""
    return join_paragraphs(f"**{label}**\n\n{entry}" for label, entry in entries.items())


def render_setup(render_entries: Callable[[Entries], str] = render_program_table) -> str:
    setup, _ = read_tasks()
    return render_entries(list_entries(setup, setup))


def render_tasks(render_entries: Callable[[Entries], str] = render_program_table) -> str:
    chapters, parts = read_chapters(), []
    for task in read_tasks()[1].values():
        chapter_link = chapters[task["chapter"]].render_link(f"chapter {task['chapter']}")
        parts += [
            f"## {task['title']}",
            render_entries(list_entries(task, PROGRAMS)),
            f"{task.get('differences', '')} See {chapter_link}.".strip(),
        ]
    return join_paragraphs(parts)


def render_options(render_entries: Callable[[Entries], str] = render_program_table) -> str:
    setup, options = read_options()
    parts = [render_entries(list_entries(setup, setup))]
    for function_name, entries in options.items():
        parts.append(f"### Options of `{function_name}`")
        for entry in entries:
            parts += [
                f"{entry['option']}. {entry.get('note', '')}",
                render_entries(list_entries(entry, setup)),
            ]
    return join_paragraphs(parts)
