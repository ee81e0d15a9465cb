"""Draw many variants of every template. For one chapter: pytest tests/exams -k 04-

`keys/chapter_NN.py` has a function `solve_X` for each template `ask_X`. It answers the question
with statsmodels, SciPy or arithmetic, and returns a number or a pattern that only the correct
choice matches. EXAM_SEED_COUNT sets the number of variants.
"""

import os
import re
from collections import Counter
from importlib import import_module

import pytest

from tests.exams.helpers import read_numbers, run_code
from tools.exams.question import ChoiceKey
from tools.exams.templates import list_chapters, load_templates
from tools.notebooks.reader import CHAPTER_PATHS

SEED_COUNT = int(os.environ.get("EXAM_SEED_COUNT", "25"))
TEMPLATES = [template for chapter in list_chapters() for template in load_templates(chapter)]


def get_solver(template):
    module = import_module(f"tests.exams.keys.chapter_{template.chapter:02}")
    return getattr(module, template.build_question.__name__.replace("ask_", "solve_", 1))


def shows_number(text, value):
    """Return whether `text` has `value`, correctly rounded to the decimals that it shows."""
    for number in re.findall(r"(?<![\w.])−?\d+(?:\.\d+)?", text):
        half_unit = 0.5 * 10.0 ** -len(number.partition(".")[2])
        if abs(read_numbers(number)[0] - value) <= half_unit * 1.001:
            return True
    return False


def check_choices(question, expected):
    choices = question.key.choices
    assert len(choices) in (3, 4, 5)
    assert len({choice.text for choice in choices}) == len(choices)
    assert len({choice.misconception for choice in choices}) == len(choices)
    matches = [
        bool(re.search(expected, choice.text))
        if isinstance(expected, str)
        else shows_number(choice.text, expected)
        for choice in choices
    ]
    assert matches == [choice.misconception is None for choice in choices], expected


def check_numeric_key(question, expected):
    key = question.key
    assert key.value == pytest.approx(expected, abs=0.5005 * 10.0**-key.decimals)
    assert key.accepts(round(expected, key.decimals))
    assert key.tolerance <= 0.1 * abs(key.value), "a guess could pass"
    assert key.decimals <= 4, "the QTI export rounds the limits to 4 decimals"
    assert key.text in question.solution


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("template", TEMPLATES, ids=lambda template: template.name)
def test_every_variant_agrees_with_an_independent_computation(template):
    solve = get_solver(template)
    questions = [template.draw_question(seed) for seed in range(SEED_COUNT)]
    for question in questions:
        check = check_choices if isinstance(question.key, ChoiceKey) else check_numeric_key
        check(question, solve(question))
        text = "\n".join([question.scenario, question.prompt, question.solution])
        assert not re.search(r"(?i)\b(nan|inf)\b|np\.(float|int|str)|\$", text)
        assert ("cl.load(" in question.scenario) == template.needs_computer

    answer_counts = Counter(question.key.text for question in questions)
    assert len(answer_counts) >= 5
    assert len({(question.scenario, question.prompt) for question in questions}) >= 15
    assert max(answer_counts.values()) <= 0.4 * SEED_COUNT
    repeated = template.draw_question(0)
    assert (repeated.scenario, repeated.key) == (questions[0].scenario, questions[0].key)


@pytest.mark.parametrize(
    "template", [t for t in TEMPLATES if t.needs_computer], ids=lambda template: template.name
)
def test_the_code_of_a_worked_solution_runs(template):
    question = template.draw_question(0)
    assert "```python" in question.solution
    run_code(f"{question.scenario}\n{question.solution}")


@pytest.mark.parametrize("path", CHAPTER_PATHS, ids=lambda path: path.stem)
def test_each_chapter_has_both_kinds_of_question_for_paper_and_one_for_a_computer(path):
    templates = load_templates(int(path.name[:2]))
    assert len(templates) >= 4
    paper_templates = [template for template in templates if not template.needs_computer]
    assert 3 <= len(paper_templates) < len(templates)
    assert len({type(template.draw_question(0).key) for template in paper_templates}) == 2
