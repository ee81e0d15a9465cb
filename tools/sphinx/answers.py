"""Sphinx extension: a box for each exercise with a digest, and the choices of each self-check.

_static/answers.js shows and checks them. They stay hidden without JavaScript.
"""

import hashlib
import json
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx

from tools.notebooks.exercises import Exercise
from tools.notebooks.reader import get_tags
from tools.sphinx.cells import register_cell_transform

# Hints are plain text with code spans, as a notebook prints them.
HINT_MARKDOWN = MarkdownIt("zero").enable("backticks")
FORM_END = '<button class="book-button">Check</button><p role="status"></p></form>'


def render_answer_box(cell: NotebookNode, element_id: str) -> str:
    number, digest = Exercise(cell).number, escape(cell.metadata.digest)
    return (
        f'<form class="answer-box" id="{element_id}" data-question="{digest}" '
        f'data-exercise="{number}" data-digest="{digest}" hidden>'
        f'<label>Your answer<span class="visually-hidden"> to exercise {number}</span>'
        '<input name="response" autocomplete="off" autocapitalize="off" spellcheck="false"></label>'
        f"<template>Hint: {HINT_MARKDOWN.renderInline(cell.metadata.hint)}</template>{FORM_END}"
    )


def render_choices(choices: list[dict[str, str]], element_id: str) -> str:
    """Return one Markdown paragraph, so that the choices can have formulas and code."""
    texts = [(choice["text"], "feedback" in choice) for choice in choices]
    question_id = hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:12]
    items = []
    for index, choice in enumerate(choices):
        feedback = choice.get("feedback")
        items.append(
            f'<span class="choice"><label><input type="radio" name="response" value="{index}">'
            f"<span>{choice['text']}</span></label>"
            + (f'<span class="choice-feedback">{feedback}</span>' if feedback else "")
            + "</span>"
        )
    return (
        f'<form class="choices" id="{element_id}" data-question="{question_id}" hidden>'
        f'<fieldset aria-label="Choices">\n\n{"".join(items)}\n\n</fieldset>{FORM_END}'
    )


def add_answer_forms(cells: list[NotebookNode], docname: str) -> list[NotebookNode]:
    result, links, check_count = [], [], 0
    for cell in cells:
        result.append(cell)
        element_id = f"question-{len(links) + 1}"
        if choices := cell.metadata.get("choices"):
            check_count += 1
            question, _, answer = cell.source.partition("<details>")
            cell.source = f"{question}{render_choices(choices, element_id)}\n\n<details>{answer}"
            label, title = f"Q{check_count}", f"Self-check {check_count}"
        elif "exercise" in get_tags(cell) and "digest" in cell.metadata:
            result.append(new_markdown_cell(render_answer_box(cell, element_id)))
            label = Exercise(cell).number
            title = f"Exercise {label}"
        else:
            continue
        links.append(f'<a href="#{element_id}" title="{title}">{label}</a>')
    if links:
        summary = (
            f'<nav class="chapter-progress" aria-label="Your progress" hidden><span></span>'
            f'{"".join(links)}<button type="button">Clear</button></nav>'
        )
        opening, separator, rest = result[0].source.partition("\n## ")
        result[0].source = f"{opening}\n\n{summary}\n{separator}{rest}"
    return result


def setup(app: Sphinx) -> dict[str, Any]:
    register_cell_transform(app, add_answer_forms)
    return {"parallel_read_safe": True}
