"""One variant of a question: its text, its key and its worked solution.

All text is Markdown with tables and fenced code. It has no TeX, so that it reads the same on paper
and in any learning management system.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from tools.exams.formatting import format_number

DEFAULT_RELATIVE_TOLERANCE = 0.01
MIN_CHOICE_SEPARATION = 3  # in units of the last decimal shown


class DegenerateDrawError(Exception):
    """The random parameters give no fair question, so the template must be called again."""


def require(condition: object, reason: str) -> None:
    """Reject this draw unless `condition` holds."""
    if not condition:
        raise DegenerateDrawError(reason)


@dataclass(frozen=True)
class Misconception:
    name: str  # a noun phrase, for the key
    feedback: str  # one or two sentences, addressed to the student


@dataclass(frozen=True)
class Choice:
    text: str
    misconception: Misconception | None = None  # None marks the correct choice


@dataclass(frozen=True)
class NumericKey:
    value: float
    tolerance: float
    decimals: int

    @property
    def text(self) -> str:
        return format_number(self.value, self.decimals)

    def accepts(self, response: float) -> bool:
        return abs(response - self.value) <= self.tolerance * (1 + 1e-9)


@dataclass(frozen=True)
class ChoiceKey:
    choices: tuple[Choice, ...]

    @property
    def correct_index(self) -> int:
        return [choice.misconception for choice in self.choices].index(None)

    @property
    def text(self) -> str:
        return self.choices[self.correct_index].text


@dataclass(frozen=True)
class Question:
    scenario: str
    prompt: str
    key: NumericKey | ChoiceKey
    solution: str
    # The inputs that the scenario states, from which the tests recompute the key.
    given: Mapping[str, object] = field(default_factory=dict)


def build_numeric_key(
    value: float,
    decimals: int,
    *,
    tolerance: float | None = None,
    mistakes: Sequence[float] = (),
) -> NumericKey:
    """Round `value` to `decimals`, and reject the draw if 0 or one of `mistakes` would pass.

    `tolerance` is absolute. By default it is 1% of `value`, and at least one unit of the last
    decimal. An integer key is exact by default.
    """
    require(math.isfinite(value), f"the answer is {value}")
    unit = 10.0**-decimals
    if tolerance is None:
        tolerance = max(DEFAULT_RELATIVE_TOLERANCE * abs(value), unit) if decimals else 0
    key = NumericKey(round(float(value), decimals), round(float(tolerance), decimals), decimals)
    for mistake in (0, *mistakes):
        margin = max(2 * key.tolerance, unit / 2)
        require(abs(mistake - key.value) > margin, f"the wrong answer {mistake} is near the key")
    return key


def build_text_choices(correct: str, wrong: Mapping[Misconception, str]) -> ChoiceKey:
    choices = (Choice(correct), *(Choice(text, reason) for reason, text in wrong.items()))
    require(len({choice.text for choice in choices}) == len(choices), "two choices are the same")
    return ChoiceKey(choices)


def build_number_choices(
    correct: float, wrong: Mapping[Misconception, float], decimals: int, pattern: str = "{}"
) -> ChoiceKey:
    """Show each value in `pattern`, and reject the draw if rounding could confuse two of them."""
    values = [correct, *wrong.values()]
    require(all(map(math.isfinite, values)), f"a choice is not finite: {values}")
    for first, second in combinations(values, 2):
        separation = max(
            MIN_CHOICE_SEPARATION * 10.0**-decimals if decimals else 1,
            2 * DEFAULT_RELATIVE_TOLERANCE * abs(correct),
        )
        require(abs(first - second) >= separation, f"the choices {first} and {second} are close")
    correct_text, *wrong_texts = (pattern.format(format_number(v, decimals)) for v in values)
    return build_text_choices(correct_text, dict(zip(wrong, wrong_texts, strict=True)))
