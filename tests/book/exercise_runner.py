"""Execute a student notebook, and submit answers to its check cells."""

import io
import os
import re
from contextlib import redirect_stdout
from copy import deepcopy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display

# Types that a solution could mutate, which would leak state into the next solution.
MUTABLE_TYPES = (pd.DataFrame, pd.Series, np.ndarray, np.random.Generator, list, dict, set)


def run_cell(source, namespace):
    """Execute `source` in `namespace`, and return its stdout."""
    with redirect_stdout(io.StringIO()) as stdout:
        exec(source, namespace)
    plt.close("all")
    return stdout.getvalue()


def restore_namespace(namespace, snapshot):
    """Reset `namespace` to `snapshot` in place: it is the globals of the chapter's functions."""
    namespace.clear()
    for name, value in snapshot.items():
        is_copied = isinstance(value, MUTABLE_TYPES) and name != "__builtins__"
        # An array may contain Axes, and deepcopy fails on Axes with tick labels.
        copy = np.copy if isinstance(value, np.ndarray) else deepcopy
        namespace[name] = copy(value) if is_copied else value
    np.random.seed()


def attempt_exercise(answer_source, check_source, solution_source, guesses, namespace):
    """Return the check cell's output before and after the solution, and for other values."""
    outputs = {
        "skipped": run_cell(check_source, namespace),
        "blank": run_cell(f"{answer_source}\n{check_source}", namespace),
    }
    run_cell(solution_source, namespace)
    outputs["solution"] = run_cell(check_source, namespace)
    outputs["value"] = expected = float(np.asarray(namespace["answer"]).item())

    def run_check(value):
        return run_cell(check_source, {"answer": value})

    outputs["rounded"] = run_check(float(f"{expected:.3g}"))
    outputs["incorrect"] = [run_check(expected * factor) for factor in (-1, 0.98, 1.02, 100, 3.7)]
    outputs["accepted_guesses"] = [guess for guess in guesses if " is right" in run_check(guess)]
    return outputs


def run_exercises(cell_sources, submissions, directory):
    """Run the code cells in `directory`, and attempt each exercise in isolation.

    `submissions` maps each exercise number to (solution source, guesses).
    """
    os.chdir(directory)
    plt.switch_backend("agg")
    namespace, results = {"__name__": "__main__", "display": display}, {}
    cell_iterator = iter(cell_sources)
    for source in cell_iterator:
        exercise_match = re.match(r"# Your work for exercise (\S+)", source)
        if not exercise_match:
            run_cell(source, namespace)
        elif exercise_match[1] in submissions:
            snapshot = dict(namespace)
            restore_namespace(namespace, snapshot)
            try:
                results[exercise_match[1]] = attempt_exercise(
                    source, next(cell_iterator), *submissions[exercise_match[1]], namespace
                )
            except Exception as error:
                error.add_note(
                    f"in exercise {exercise_match[1]}, with no other solution run before it"
                )
                raise
            restore_namespace(namespace, snapshot)
    return results
