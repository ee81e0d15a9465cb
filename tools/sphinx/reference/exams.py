"""Render the sample exams from the question bank."""

from tools.exams.exam import draw_exam
from tools.exams.text import format_question, format_solution

from .chapters import read_chapters
from .markup import join_paragraphs


def render_sample_exam(argument: str) -> str:
    """`argument` has the first and last chapter, the number of questions and the seed."""
    first, last, question_count, seed = map(int, argument.split())
    exam = draw_exam(range(first, last + 1), seed, question_count=question_count)
    paragraphs = [
        f"For printable copies, run `make exam CHAPTERS={first}-{last} "
        f"QUESTIONS={question_count} SEED={seed}`. This page is paper A."
    ]
    for number, item in enumerate(exam.items, start=1):
        (question,), chapter = item.variants, read_chapters()[item.template.chapter]
        paragraphs += [
            f"## Question {number}",
            format_question(question),
            '<details class="solution"><summary>Solution</summary>',
            format_solution(question),
            f"See {chapter.render_link(f'chapter {chapter.number}')}.",
            "</details>",
        ]
    return join_paragraphs(paragraphs)
