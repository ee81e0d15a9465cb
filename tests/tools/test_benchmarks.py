"""Tests of the benchmark harness. No assertion depends on timing."""

import functools
import importlib
import inspect
import shutil
import sys
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pytest

import catlib as cl
from tools.benchmarks import agreement, measure

MAX_ROWS = 1_200
CATLIB_ANSWER = {
    "estimate": pd.Series({"Intercept": 1.0, "g[b]:x": 2.0, "I(x**2)": 3.0}),
    "std_error": pd.Series({"Intercept": 4.0, "g[b]:x": 5.0, "I(x**2)": 6.0}),
}
# The terms of CATLIB_ANSWER in reverse order, as patsy and R's fixest spell them.
PEER_TERMS = {
    "Python": ["I(x ** 2)", "x:g[T.b]", "Intercept"],
    "R": ["I(I(x^2))", "gb:x", "(Intercept)"],
}
requires_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not on the PATH")
each_language = pytest.mark.parametrize("language", ["Python", pytest.param("R", marks=requires_r)])


def build_peer(language, estimates, std_errors, terms=None):
    terms = PEER_TERMS[language] if terms is None else terms
    if language == "Python":
        table = pd.DataFrame({"estimate": estimates, "std_error": std_errors}, terms)
        return measure.Python(lambda _: table)
    estimates, std_errors, terms = (
        f"c({', '.join(map(repr, values))})".replace("nan", "NA")
        for values in (estimates, std_errors, terms)
    )
    return measure.R(
        f"estimates(matrix(c({estimates}, {std_errors}), ncol = 2, dimnames = list({terms})))"
    )


def build_case(peer, catlib_answer=CATLIB_ANSWER):
    def build_table(max_rows=None):
        return pd.DataFrame({"g": pd.Categorical(["low", "NA", "NA"], ["low", "NA"])})

    return measure.Case(
        "example", build_table, measure.Python(lambda _: catlib_answer), {"peer": peer}
    )


def run_benchmark(peer, directory, catlib_answer=CATLIB_ANSWER):
    return measure.measure_case(build_case(peer, catlib_answer), directory, seconds=0).peer_seconds


@each_language
def test_a_peer_may_order_and_spell_its_terms_differently(language, tmp_path):
    peer = build_peer(language, [3, 2 + 1e-9, 1], [6, 5, 4])
    assert list(run_benchmark(peer, tmp_path)) == ["peer"]


@each_language
@pytest.mark.parametrize(
    ("estimates", "std_errors", "message"),
    [
        pytest.param([1, 2, 3], [6, 5, 4], "for 'estimate/.* error 5.7e-01", id="swapped terms"),
        pytest.param([3, 5, 1], [6, 2, 4], "returned 5 for 'estimate/gb:x'", id="swapped columns"),
        pytest.param([3, 2, 1], [6.001, 5, 4], "relative error 1.7e-04", id="inaccurate"),
        pytest.param([3, np.nan, 1], [6, 5, 4], "returned nan for 'estimate/gb:x'", id="NaN"),
    ],
)
def test_a_peer_with_different_values_raises(language, estimates, std_errors, message, tmp_path):
    with pytest.raises(agreement.DisagreementError, match=f"example: peer .*{message}"):
        run_benchmark(build_peer(language, estimates, std_errors), tmp_path)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (["I(x^2)", "gb:x"], "2 missing .*Intercept.* 0 extra"),
        (["I(x^2)", "gc:x", "Intercept"], "2 missing .*gb:x.* 2 extra .*gc:x"),
        (["I(x^2)", "gb:x", "x:g[b]"], "duplicate labels"),
        ([], "no values"),
    ],
)
def test_a_peer_with_different_labels_raises(terms, message, tmp_path):
    peer = build_peer("Python", [3, 2, 1][: len(terms)], [6, 5, 4][: len(terms)], terms)
    with pytest.raises(agreement.DisagreementError, match=message):
        run_benchmark(peer, tmp_path)


def test_an_unlabelled_array_is_rejected(tmp_path):
    with pytest.raises(TypeError, match="got ndarray, which has no labels"):
        run_benchmark(measure.Python(lambda _: np.arange(1, 7)), tmp_path)


def test_the_untimed_check_compares_by_label(tmp_path):
    matching, swapped = (
        build_case(build_peer("Python", estimates, [6, 5, 4]))
        for estimates in ([3, 2, 1], [1, 2, 3])
    )
    assert measure.check_case(matching, tmp_path, MAX_ROWS) == ["peer"]
    with pytest.raises(agreement.DisagreementError, match=r"example: peer .* error 5\.7e-01"):
        measure.check_case(swapped, tmp_path, MAX_ROWS)


@requires_r
def test_r_receives_the_level_names_in_order(tmp_path):
    peer = measure.R("setNames(seq_along(levels(data$g)), levels(data$g))")
    expected = pd.Series({"low": 1, "NA": 2})
    assert list(run_benchmark(peer, tmp_path, expected)) == ["peer"]


@requires_r
def test_r_keeps_the_label_of_a_single_coefficient(tmp_path):
    peer = build_peer("R", [1], [4], ["(Intercept)"])
    expected = {name: values[["Intercept"]] for name, values in CATLIB_ANSWER.items()}
    assert list(run_benchmark(peer, tmp_path, expected)) == ["peer"]


def test_every_public_function_is_timed(monkeypatch):
    public_names = {name for name in cl.__all__ if inspect.isfunction(getattr(cl, name))}
    calls = []

    def record_calls(name, function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            calls.append(name)
            return function(*args, **kwargs)

        return wrapper

    # catlib's modules import from one another, so only the benchmark's own calls are recorded.
    for name in public_names:
        monkeypatch.setattr(cl, name, record_calls(name, getattr(cl, name)))
    # The cases bind catlib functions at import, so the import must follow the patching.
    monkeypatch.setitem(sys.modules, "pyfixest", MagicMock())  # only in the bench extra
    sections = importlib.import_module("tools.benchmarks.__main__").SECTIONS

    timed_names = set()
    for cases in sections.values():
        for case in cases:
            argument = case.catlib_program.prepare(case.table(max_rows=MAX_ROWS))
            calls.clear()  # `prepare` is not timed
            case.catlib_program.run(argument)
            timed_names.update(calls)
    assert public_names - timed_names == set()
