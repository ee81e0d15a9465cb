"""Tests of catlib.exercises."""

import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import catlib as cl
from catlib.exercises import check, digest


@pytest.fixture(autouse=True)
def _reset_last_submission(monkeypatch):
    monkeypatch.setattr("catlib.exercises._last_submission", ("", None))


@pytest.fixture
def run_check(capsys):
    def capture_check_output(answer, correct_answer):
        check("1.1", answer, expected=digest("1.1", correct_answer), hint="Look again.")
        return capsys.readouterr().out

    return capture_check_output


@pytest.mark.parametrize(
    ("correct_answer", "accepted", "rejected"),
    [
        (-5.11137, [-5.11, -5.111, -5.114], [5.11, -5.1, -5.12]),
        (2.9646, [2.96, 2.965], [2.97, 2.966]),
        (2.125, [2.12, 2.13], [2.11, 2.14]),
        (9.996, [10, 9.996], [9.99, 10.1]),
        (0.999, [0.9991], [1, 0.998]),
        (3.21e-12, [3.214e-12], [0, 3.21e-11]),
        (41, [41.0], [40, 42, float("nan"), float("inf"), 10**400]),
    ],
)
def test_answers_are_compared_at_three_significant_digits(
    run_check, correct_answer, accepted, rejected
):
    for answer in [correct_answer, *accepted]:
        assert run_check(answer, correct_answer).endswith(" is right.\n"), answer
    for answer in rejected:
        assert "is not right" in run_check(answer, correct_answer), answer


def test_any_rounding_to_three_digits_or_more_is_accepted(run_check):
    rng = np.random.default_rng(0)
    for correct_answer in rng.normal(size=500) * 10.0 ** rng.integers(-8, 8, size=500):
        for digits in (3, 4, 5, 6):
            assert run_check(float(f"{correct_answer:.{digits}g}"), correct_answer).endswith(
                " is right.\n"
            )


@pytest.mark.parametrize(
    "answer",
    [
        np.float32(2.5),
        [2.5],
        np.array([[2.5]]),
        pd.Series({"a": 2.5}),
        Fraction(5, 2),
        Decimal("2.5"),
    ],
)
def test_a_scalar_is_accepted_in_any_container(run_check, answer):
    assert run_check(answer, 2.5) == "Exercise 1.1: 2.5 is right.\n"


@pytest.mark.parametrize(
    "answer", ["1", True, [], [1, 1], [1, [1]], pd.Series([1, 1]), pd.NA, 1j, {"a": 1}, np.mean]
)
def test_non_scalar_answer_reports_its_type(run_check, answer):
    assert f"must be one number, and this {type(answer).__name__} is not" in run_check(answer, 1)


@pytest.mark.parametrize("answer", [None, ...])
def test_missing_answer_prints_no_hint(run_check, answer):
    text = run_check(answer, 12)
    assert "not yet answered" in text
    assert "Look again" not in text


@pytest.mark.parametrize(
    ("correct_answer", "answer", "advice"),
    [
        (5 / 6, 0.83, "It is rounded too far: give three digits."),
        (5 / 6, 0.8, "It is rounded too far: give three digits."),
        (0.0996, 0.1, "It is rounded too far: give three digits."),
        (-12.4, -12, "It is rounded too far: give three digits."),
        (5 / 6, 83.3, "Give a proportion, not a percentage."),
        (
            5 / 6,
            83,
            "Give a proportion, not a percentage. It is rounded too far: give three digits.",
        ),
        (83.33, 0.8333, "Give a percentage, not a proportion."),
        (-5.11137, 5.11, "Check the sign."),
        (-5.11137, 5.1, "Check the sign. It is rounded too far: give three digits."),
        (5 / 6, 0.84, "Hint: Look again."),
        (5 / 6, 0.834, "Hint: Look again."),
        (5 / 6, 1, "Hint: Look again."),
        (0.3, 0, "Hint: Look again."),
        (41, 40, "Hint: Look again."),
        (5.11, 511, "Hint: Look again."),
    ],
)
def test_a_near_miss_gets_advice_in_place_of_the_hint(run_check, correct_answer, answer, advice):
    verdict, printed_advice = run_check(answer, correct_answer).splitlines()
    assert "is not right" in verdict
    assert printed_advice == advice


def test_a_result_object_is_told_which_attribute_to_use(run_check):
    fit = cl.ols("wage ~ occupation", cl.load("wages"))
    assert "such as `.estimate`" in run_check(cl.lincom(fit, {"occupation[Sales]": 1}), 12)
    assert "such as `.statistic` or `.pvalue`." in run_check(
        cl.equal_levels(fit, "occupation", ["Sales", "Service"]), 12
    )
    assert "Select one cell" in run_check(cl.pairwise(fit, "occupation"), 12)


def test_an_answer_left_from_the_last_check_is_not_judged(capsys):
    answer = 2.5
    for number, correct_answer in [("1.1", 2.5), ("1.2", 12), ("1.3", 12), ("1.1", 2.5)]:
        check(number, answer, expected=digest(number, correct_answer), hint="Look again.")
    output = capsys.readouterr().out
    assert output.count("not yet answered. `answer` still holds its value from exercise 1.1") == 2
    assert output.count("2.5 is right") == 2


@pytest.mark.parametrize(
    ("last_cell", "expected"),
    [
        ("anwser = 7", "still holds its value from exercise 1.9"),
        ("print(answer == 7)  # answer = 7", "still holds its value from exercise 1.9"),
        ("_, answer = 1, 7", "7 is not right"),
        ("# Your work for exercise 1.1\nanswer = 7", "7 is not right"),
    ],
)
def test_an_unchecked_answer_is_traced_to_its_cell(run_check, monkeypatch, last_cell, expected):
    history = ["# Your work for exercise 1.9\nanswer = 7", last_cell]
    monkeypatch.setattr(sys.modules["__main__"], "_ih", history, raising=False)
    assert expected in run_check(7, 12)


def test_digest_depends_on_the_exercise_id():
    assert digest("1.1", 12) != digest("1.2", 12)
