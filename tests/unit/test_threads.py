"""Tests of catlib.threads."""

import os
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

import catlib as cl
from catlib import threads
from catlib.numerics import chunks
from catlib.threads import map_in_threads


@pytest.fixture
def force_threads(monkeypatch):
    """Return a function after which even a small table is split between three threads."""

    def apply_limits():
        monkeypatch.setattr(os, "process_cpu_count", lambda: 3)
        monkeypatch.setattr(threads, "_MIN_PARALLEL_ENTRIES", 0)
        monkeypatch.setattr(chunks, "_CHUNK_ENTRIES", 1000)

    return apply_limits


def test_results_keep_their_order_and_workers_start_no_threads(force_threads):
    force_threads()

    def list_inner_threads(item):
        inner_threads = map_in_threads(lambda _: threading.get_ident(), range(3), 1)
        assert set(inner_threads) == {threading.get_ident()} != {threading.main_thread().ident}
        return item

    assert map_in_threads(list_inner_threads, range(10), 1) == list(range(10))
    assert threads.count_threads(1) == 3


def test_blas_has_one_thread_in_a_worker_and_is_restored_after_an_error(force_threads):
    force_threads()

    def get_blas_limits(_=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        expected = get_blas_limits()
        assert all(limits <= {1} for limits in map_in_threads(get_blas_limits, range(2), 1))
        with pytest.raises(ZeroDivisionError):
            map_in_threads(lambda item: 1 / item, range(2), 1)
        assert get_blas_limits() == expected
    assert threads.count_threads(1) == 3


def test_the_first_invalid_column_is_reported(force_threads):
    force_threads()
    data = pd.DataFrame({"y": [1, 2, 3], "a": [1, np.inf, 2], "b": [np.inf, 1, 2]})
    with pytest.raises(cl.InputError, match="a is infinite"):
        cl.ols("y ~ a + b", data)


@pytest.mark.parametrize(
    ("model", "formula", "compute_ratios"),
    [
        (cl.logit, "switch ~ arsenic * C(association) + distance", cl.odds_ratios),
        (cl.multinomial, "I(education // 6) ~ arsenic + C(association)", cl.odds_ratios),
        (
            partial(cl.glm, family="poisson"),
            "education ~ arsenic * C(association)",
            cl.estimate_ratios,
        ),
    ],
    ids=["logit", "multinomial", "poisson"],
)
def test_threads_and_chunks_do_not_change_profiles(model, formula, compute_ratios, force_threads):
    wells = cl.load("wells")
    expected = compute_ratios(model(formula, wells)).select_dtypes("float")
    force_threads()
    assert_allclose(compute_ratios(model(formula, wells))[expected.columns], expected, rtol=1e-7)
