"""Render an exam's printable papers, their solutions and the CSV key."""

import csv
import io
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from tools.exams.exam import Exam
from tools.exams.question import ChoiceKey
from tools.exams.text import MARKDOWN, format_solution, format_stem, label_choices, render_html

KEY_COLUMNS = ["paper", "question", "chapter", "template", "answer", "tolerance", "misconceptions"]


def render_paper(exam: Exam, paper_index: int, *, with_solutions: bool) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters.update(
        stem=format_stem,
        choices=label_choices,
        solution=format_solution,
        markdown=render_html,
        inline_markdown=MARKDOWN.renderInline,
    )
    return environment.get_template("paper.html").render(
        title=exam.title,
        label=exam.paper_labels[paper_index],
        questions=[item.variants[paper_index] for item in exam.items],
        needs_computer=any(item.template.needs_computer for item in exam.items),
        with_solutions=with_solutions,
    )


def render_key(exam: Exam) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(KEY_COLUMNS)
    for paper_index, paper_label in enumerate(exam.paper_labels):
        for number, item in enumerate(exam.items, start=1):
            question = item.variants[paper_index]
            key, choices = question.key, label_choices(question)
            if isinstance(key, ChoiceKey):
                answer_fields = [list(choices)[key.correct_index], ""]
            else:
                answer_fields = [f"{v:.{key.decimals}f}" for v in (key.value, key.tolerance)]
            misconceptions = "; ".join(
                f"{label}: {choice.misconception.name}"
                for label, choice in choices.items()
                if choice.misconception
            )
            template_fields = [item.template.chapter, item.template.name]
            writer.writerow([paper_label, number, *template_fields, *answer_fields, misconceptions])
    return stream.getvalue()
