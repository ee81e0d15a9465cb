"""Export an exam as a QTI 1.2 quiz for Canvas, through text2qti."""

from collections.abc import Iterator
from textwrap import indent

from text2qti.config import Config
from text2qti.qti import QTI
from text2qti.quiz import Quiz

from tools.exams.exam import Exam
from tools.exams.question import NumericKey, Question
from tools.exams.text import format_stem, label_choices

MARKER_WIDTH = 4


def format_entry(marker: str, markdown: str) -> str:
    return marker.ljust(MARKER_WIDTH) + indent(markdown, " " * MARKER_WIDTH).lstrip()


def format_entries(question: Question, title: str) -> Iterator[str]:
    yield f"Title: {title}"
    yield format_entry("1.", format_stem(question))
    yield format_entry("...", question.solution)
    if isinstance(question.key, NumericKey):
        yield format_entry("=", f"{question.key.value} +- {question.key.tolerance}")
    for label, choice in label_choices(question).items():
        yield format_entry(f"{label})" if choice.misconception else f"*{label})", choice.text)
        if choice.misconception:
            yield format_entry("...", choice.misconception.feedback)


def render_qti(exam: Exam) -> bytes:
    """Return the zip file. Canvas gives each student one variant from each question group."""
    lines = [f"Quiz title: {exam.title}", "Shuffle answers: true", "Show correct answers: false"]
    for item in exam.items:
        lines += ["", "GROUP", "pick: 1"]
        for label, question in zip(exam.paper_labels, item.variants, strict=True):
            lines += ["", *format_entries(question, f"{item.template.name} {label}")]
        lines += ["", "END_GROUP"]
    return QTI(Quiz("\n".join(lines), config=Config())).zip_bytes()
