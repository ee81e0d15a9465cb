"""Export an exam as Moodle XML, with a category of variants for each question."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tools.exams.exam import Exam
from tools.exams.question import NumericKey, Question
from tools.exams.text import format_stem, render_html


def add_text(parent: Element, tag: str, text: str, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    SubElement(element, "text").text = text
    return element


def add_markdown(parent: Element, tag: str, markdown: str, **attributes: str) -> Element:
    return add_text(parent, tag, render_html(markdown), format="html", **attributes)


def add_fields(parent: Element, **fields: object) -> None:
    for tag, value in fields.items():
        SubElement(parent, tag).text = str(value)


def add_question(quiz: Element, question: Question, name: str) -> None:
    key = question.key
    question_type = "numerical" if isinstance(key, NumericKey) else "multichoice"
    element = SubElement(quiz, "question", type=question_type)
    add_text(element, "name", name)
    add_markdown(element, "questiontext", format_stem(question))
    add_markdown(element, "generalfeedback", question.solution)
    add_fields(element, defaultgrade=1)
    if isinstance(key, NumericKey):
        answer = add_text(element, "answer", f"{key.value:.{key.decimals}f}", fraction="100")
        add_fields(answer, tolerance=f"{key.tolerance:.{key.decimals}f}")
        return
    add_fields(element, single="true", shuffleanswers="true", answernumbering="abc")
    for choice in key.choices:
        fraction = "0" if choice.misconception else "100"
        answer = add_markdown(element, "answer", choice.text, fraction=fraction)
        if choice.misconception:
            add_markdown(answer, "feedback", choice.misconception.feedback)


def render_moodle_xml(exam: Exam) -> bytes:
    quiz = Element("quiz")
    parent_category = exam.title.replace("/", "//")  # a single slash starts a subcategory
    for number, item in enumerate(exam.items, start=1):
        path = f"$course$/top/{parent_category}/Question {number:02}"
        add_text(SubElement(quiz, "question", type="category"), "category", path)
        for label, question in zip(exam.paper_labels, item.variants, strict=True):
            add_question(quiz, question, f"{item.template.name} {label}")
    indent(quiz)
    return tostring(quiz, encoding="UTF-8", xml_declaration=True)
