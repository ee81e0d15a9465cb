"""Build four choices from two independent errors."""

from collections.abc import Callable

from tools.exams.question import ChoiceKey, Misconception, build_text_choices


def build_crossed_choices[First, Second](
    format_choice: Callable[[First, Second], str],
    first: tuple[First, First, Misconception],
    second: tuple[Second, Second, Misconception],
) -> ChoiceKey:
    """Cross two parts, each `(correct, wrong, misconception)`, into four choices.

    Each value occurs in two choices, so counting occurrences does not reveal the key.
    """
    first_correct, first_wrong, first_error = first
    second_correct, second_wrong, second_error = second
    both_errors = Misconception(
        f"{first_error.name}, and {second_error.name[0].lower()}{second_error.name[1:]}",
        f"{first_error.feedback} {second_error.feedback}",
    )
    return build_text_choices(
        format_choice(first_correct, second_correct),
        {
            first_error: format_choice(first_wrong, second_correct),
            second_error: format_choice(first_correct, second_wrong),
            both_errors: format_choice(first_wrong, second_wrong),
        },
    )
