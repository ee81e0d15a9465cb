"""Tests of catlib.numerics.newton."""

import pytest

import catlib as cl
from catlib.models import likelihood
from catlib.numerics import newton


def test_iteration_limit_raises_convergence_error(monkeypatch):
    def run_one_iteration(objective, start, **_):
        return newton.maximize(objective, start, max_iterations=1)

    monkeypatch.setattr(likelihood, "maximize", run_one_iteration)
    with pytest.raises(cl.ConvergenceError):
        cl.multinomial("vote ~ statusquo", cl.load("chile"))
