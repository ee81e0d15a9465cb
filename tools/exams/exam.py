"""Draw an exam: one list of templates, and a variant of each for every paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from string import ascii_uppercase
from typing import Literal

from tools.exams.question import Question
from tools.exams.templates import Template, create_generator, load_templates

type QuestionKind = Literal["calculator", "computer", "mixed"]

MAX_VARIANT_COUNT = len(ascii_uppercase)
DEFAULT_QUESTION_COUNT = 12
MAX_ATTEMPT_COUNT = 40
MAX_ATTEMPT_COUNT_FOR_NEW_ANSWER = 8


@dataclass(frozen=True)
class Item:
    """One position on the papers, with a question for each paper."""

    template: Template
    variants: list[Question]


@dataclass(frozen=True)
class Exam:
    title: str
    items: list[Item]

    @property
    def paper_labels(self) -> str:
        return ascii_uppercase[: len(self.items[0].variants)]


def select_templates(
    chapters: Sequence[int], kind: QuestionKind, question_count: int | None, seed: int
) -> list[Template]:
    """Select `question_count` templates, as evenly as possible from `chapters`."""
    rng = create_generator("templates", seed)
    pools = []
    for chapter in rng.permutation(chapters):
        pool = [
            template
            for template in load_templates(int(chapter))
            if kind == "mixed" or template.needs_computer == (kind == "computer")
        ]
        pools.append([pool[index] for index in rng.permutation(len(pool))])
    candidates = list(filter(None, chain.from_iterable(zip_longest(*pools))))
    if question_count is None:
        question_count = min(max(DEFAULT_QUESTION_COUNT, len(chapters)), len(candidates))
    if not 1 <= question_count <= len(candidates):
        raise ValueError(
            f"questions must be from 1 to {len(candidates)}, the number of {kind} templates in "
            f"these chapters; got {question_count}"
        )
    return sorted(candidates[:question_count], key=lambda template: template.chapter)


def draw_variants(template: Template, variant_count: int, seed: int) -> list[Question]:
    """Draw variants with distinct texts and, while the template has enough, distinct answers."""
    variants: list[Question] = []
    for paper_index in range(variant_count):
        used_texts = {(variant.scenario, variant.prompt) for variant in variants}
        used_answers = {variant.key.text for variant in variants}
        selected = None
        for attempt in range(MAX_ATTEMPT_COUNT):
            question = template.draw_question(seed, paper_index, attempt)
            if (question.scenario, question.prompt) not in used_texts:
                selected = question
                if (
                    question.key.text not in used_answers
                    or attempt >= MAX_ATTEMPT_COUNT_FOR_NEW_ANSWER
                ):
                    break
        if selected is None:
            raise ValueError(f"{template.name} gave only {paper_index} variants; ask for fewer")
        variants.append(selected)
    return variants


def draw_exam(
    chapters: Sequence[int],
    seed: int,
    *,
    variant_count: int = 1,
    question_count: int | None = None,
    kind: QuestionKind = "calculator",
    title: str = "Exam",
) -> Exam:
    if not 1 <= variant_count <= MAX_VARIANT_COUNT:
        raise ValueError(f"variants must be from 1 to {MAX_VARIANT_COUNT}; got {variant_count}")
    templates = select_templates(chapters, kind, question_count, seed)
    items = [Item(template, draw_variants(template, variant_count, seed)) for template in templates]
    return Exam(title, items)
