"""Register the templates of the bank, and draw a variant of one from a seed."""

import hashlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

import numpy as np

from tools.exams import bank
from tools.exams.question import ChoiceKey, DegenerateDrawError, Question

MAX_DRAW_COUNT = 200

type QuestionBuilder = Callable[[np.random.Generator], Question]


@dataclass(frozen=True)
class Template:
    build_question: QuestionBuilder
    needs_computer: bool

    @property
    def chapter(self) -> int:
        return int(self.build_question.__module__.rpartition("_")[2])

    @property
    def name(self) -> str:
        topic = self.build_question.__name__.removeprefix("ask_").replace("_", "-")
        return f"{self.chapter:02}-{topic}"

    def draw_question(self, *seeds: object) -> Question:
        """Draw the variant that `seeds` select, whichever other templates exist."""
        rng = create_generator(self.name, *seeds)
        for _ in range(MAX_DRAW_COUNT):
            try:
                question = self.build_question(rng)
            except DegenerateDrawError as error:
                last_error = error
                continue
            if not isinstance(question.key, ChoiceKey):
                return question
            choices = question.key.choices
            shuffled = tuple(choices[index] for index in rng.permutation(len(choices)))
            return replace(question, key=ChoiceKey(shuffled))
        raise RuntimeError(f"{self.name} rejected {MAX_DRAW_COUNT} draws") from last_error


def create_generator(*seeds: object) -> np.random.Generator:
    digest = hashlib.sha256(":".join(map(str, seeds)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


def define_template(*, needs_computer: bool = False) -> Callable[[QuestionBuilder], Template]:
    """Mark a function of `bank/chapter_NN.py` as a template.

    Without `needs_computer`, a student must be able to answer from the page, with a calculator.
    """
    return lambda build_question: Template(build_question, needs_computer)


def list_chapters() -> list[int]:
    return [int(module.name.rpartition("_")[2]) for module in pkgutil.iter_modules(bank.__path__)]


@cache
def load_templates(chapter: int) -> list[Template]:
    module = import_module(f"{bank.__name__}.chapter_{chapter:02}")
    return [value for value in vars(module).values() if isinstance(value, Template)]
