"""Check a student's answer against a digest of the correct one.

Students' notebooks store the digests, so their format may not change.
"""

import hashlib
import math
import numbers
import re
import sys
from collections.abc import Iterable
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal

import numpy as np

_SIGNIFICANT_DIGITS = 3
# Relative distance from a rounding tie within which both roundings are accepted.
_TIE_TOLERANCE = 1e-9
_ASSIGNMENT_PATTERN = re.compile(r"(?m)^[^#=(\n]*\banswer\b[^#=(\n]*=(?!=)")
_CELL_HEADER_PATTERN = re.compile(r"# Your work for exercise (\S+)")

# The exercise that was last checked, and the object that it was given.
_last_submission: tuple[str, object] = ("", None)


def _compute_digests(exercise: str, values: Iterable[float]) -> set[str]:
    texts = (f"{exercise}:{value:.{_SIGNIFICANT_DIGITS - 1}e}" for value in values)
    return {hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts}


def digest(exercise: str, value: float) -> str:
    """Hash the correct answer to an exercise, for use by ``check``.

    The digest hides the number from a reader. A brute-force search would recover it, so do not
    use it for grading.

    Parameters
    ----------
    exercise : str
        The identifier of the exercise, such as ``"1.1"``.
    value : float
        The correct answer. It is rounded to three significant digits.

    Returns
    -------
    str
        A hexadecimal digest, or two separated by a space if ``value`` is a rounding tie.

    See Also
    --------
    check : Compare an answer with a digest.

    Examples
    --------
    >>> from catlib.exercises import digest
    >>> digest("1.1", 2 / 3) == digest("1.1", 0.667)
    True
    """
    # A tie such as 2.125 may be rounded either way, and gets two digests.
    return " ".join(
        sorted(
            _compute_digests(exercise, [value * (1 - _TIE_TOLERANCE), value * (1 + _TIE_TOLERANCE)])
        )
    )


def _is_correct(exercise: str, value: float, expected: str) -> bool:
    # 2.9646 may be copied from a table as 2.965, so a fourth digit of 5 rounds both ways.
    displayed = f"{value:.{_SIGNIFICANT_DIGITS}e}"
    roundings = (
        Context(_SIGNIFICANT_DIGITS, rounding_mode).create_decimal(displayed)
        for rounding_mode in (ROUND_HALF_DOWN, ROUND_HALF_UP)
    )
    return not _compute_digests(exercise, map(float, roundings)).isdisjoint(expected.split())


def _is_rounded_too_far(exercise: str, value: Decimal, expected: str) -> bool:
    """Return whether the correct answer rounds to `value`, which has too few digits."""
    exponent = min(int(value.normalize().as_tuple().exponent), 0)
    missing_digit_count = _SIGNIFICANT_DIGITS - 1 - value.adjusted() + exponent
    if missing_digit_count <= 0 or abs(value) in (0, 1):  # 0 and 1 are guesses
        return False
    # One digit finer than the digest, which is enough for 0.1 as a rounding of 0.0996.
    step = Decimal(10) ** (exponent - missing_digit_count - 1)
    step_count = 5 * 10**missing_digit_count
    candidates = (float(value + index * step) for index in range(-step_count, step_count + 1))
    return not _compute_digests(exercise, candidates).isdisjoint(expected.split())


def _diagnose_near_miss(exercise: str, value: float, expected: str) -> str | None:
    """Return advice if `value` is the correct answer in another form."""
    if not math.isfinite(value):
        return None
    typed = Decimal(f"{value:.12g}")
    alternatives = [(typed, ""), (-typed, "Check the sign.")]
    if abs(typed) <= 100:
        alternatives.append((typed / 100, "Give a proportion, not a percentage."))
    if abs(typed) <= 1:
        alternatives.append((typed * 100, "Give a percentage, not a proportion."))
    for alternative, advice in alternatives:
        if _is_correct(exercise, float(alternative), expected):
            return advice
        if _is_rounded_too_far(exercise, alternative, expected):
            return f"{advice} It is rounded too far: give three digits.".strip()
    return None


def _find_source_exercise(exercise: str, answer: object) -> str:
    """Return the exercise that `answer` was assigned for. The exercises share that variable."""
    last_exercise, last_answer = _last_submission
    if answer is last_answer and last_exercise != exercise:
        return last_exercise
    for source in reversed(getattr(sys.modules["__main__"], "_ih", [])):  # IPython's input history
        if _ASSIGNMENT_PATTERN.search(source):
            header = _CELL_HEADER_PATTERN.match(source)
            return header[1] if header else exercise
    return exercise


def _describe_non_number(answer: object, hint: str) -> str:
    message = f"`answer` must be one number, and this {type(answer).__name__} is not.\n"
    if isinstance(answer, str):
        return f"{message}Write the number without quotes or a unit."
    names = [f"`.{name}`" for name in ("estimate", "statistic", "pvalue") if hasattr(answer, name)]
    if not names:
        return f"{message}Hint: {hint}"
    if hasattr(answer, "loc"):
        return f"{message}Select one cell, as in `.loc[row, column]`.\nHint: {hint}"
    return f"{message}Add the part that the question asks for, such as {' or '.join(names)}."


def extract_number(answer: object) -> float | None:
    """Return the single number in `answer`, or None if it contains anything else."""
    try:
        value = np.asarray(answer).item()
    except ValueError:  # it holds more than one value, or none
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        return None
    try:
        return float(value)
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def check(exercise: str, answer: object, *, expected: str, hint: str) -> None:
    """Print whether an answer is correct to three significant digits.

    An answer with too few digits, the wrong sign, or a percentage for a proportion is told so.
    Any other incorrect answer prints ``hint``. An answer that is left over from another exercise
    counts as no answer. No exception is raised, so an unfinished notebook still runs to its end.

    Parameters
    ----------
    exercise : str
        The identifier of the exercise.
    answer : object
        A number, or an array or Series that holds one. ``None`` and ``...`` mean no answer.
    expected : str
        The ``digest`` of the correct answer.
    hint : str
        The text to print after an incorrect answer.

    See Also
    --------
    digest : Hash the correct answer.

    Examples
    --------
    >>> from catlib.exercises import check, digest
    >>> key = {"expected": digest("1.1", 2 / 3), "hint": "Divide the other way."}
    >>> check("1.1", 0.667, **key)
    Exercise 1.1: 0.667 is right.
    >>> check("1.1", 3 / 2, **key)
    Exercise 1.1: 1.5 is not right, to three significant digits.
    Hint: Divide the other way.
    >>> check("1.1", 0.67, **key)
    Exercise 1.1: 0.67 is not right, to three significant digits.
    It is rounded too far: give three digits.
    >>> check("1.1", None, **key)
    Exercise 1.1: not yet answered. Store one number in `answer`, and run that cell first.
    """
    global _last_submission
    if answer is None or answer is ...:
        message = "not yet answered. Store one number in `answer`, and run that cell first."
    elif (value := extract_number(answer)) is not None and _is_correct(exercise, value, expected):
        message = f"{value:g} is right."
        _last_submission = (exercise, answer)
    elif (source_exercise := _find_source_exercise(exercise, answer)) != exercise:
        message = (
            f"not yet answered. `answer` still holds its value from exercise {source_exercise}.\n"
            "Check that your cell spells `answer` correctly, and that it ran without an error."
        )
    else:
        if value is None:
            message = _describe_non_number(answer, hint)
        else:
            advice = _diagnose_near_miss(exercise, value, expected) or f"Hint: {hint}"
            message = f"{value:g} is not right, to three significant digits.\n{advice}"
        _last_submission = (exercise, answer)
    print(f"Exercise {exercise}: {message}")
