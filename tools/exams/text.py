"""The Markdown of a question and its solution, which every output format shares."""

from string import ascii_lowercase

from markdown_it import MarkdownIt

from tools.exams.formatting import format_number, join_paragraphs
from tools.exams.question import Choice, ChoiceKey, Question

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
render_html = MARKDOWN.render


def format_stem(question: Question) -> str:
    """The scenario and the prompt, with the rounding of a numeric answer."""
    match question.key:
        case ChoiceKey():
            instruction = ""
        case key if key.decimals == 0:
            instruction = " Give a whole number."
        case key if key.decimals == 1:
            instruction = " Give your answer to 1 decimal place."
        case key:
            instruction = f" Give your answer to {key.decimals} decimal places."
    return join_paragraphs(question.scenario, question.prompt + instruction)


def label_choices(question: Question) -> dict[str, Choice]:
    choices = question.key.choices if isinstance(question.key, ChoiceKey) else ()
    return dict(zip(ascii_lowercase, choices, strict=False))


def format_question(question: Question) -> str:
    choices = (f"({label}) {choice.text}" for label, choice in label_choices(question).items())
    return join_paragraphs(format_stem(question), *choices)


def format_solution(question: Question) -> str:
    key = question.key
    if isinstance(key, ChoiceKey):
        answer = f"({ascii_lowercase[key.correct_index]}) {key.text}"
    elif key.tolerance:
        answer = f"{key.text}, within {format_number(key.tolerance, key.decimals)}"
    else:
        answer = key.text
    feedback_items = "\n".join(
        f"- ({label}) *{choice.misconception.name}.* {choice.misconception.feedback}"
        for label, choice in label_choices(question).items()
        if choice.misconception
    )
    return join_paragraphs(f"**Answer:** {answer}", question.solution, feedback_items).strip()
