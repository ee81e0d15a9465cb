"""Tests of catlib.progress."""

import os
import subprocess
import sys
from functools import partial

import pytest
import tqdm

import catlib as cl
from catlib import progress
from catlib.progress import track_progress


@pytest.fixture
def immediate_bars(monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    # An argument overrides the TQDM_DISABLE that conftest.py sets.
    monkeypatch.setattr(tqdm, "tqdm", partial(tqdm.tqdm, disable=False, mininterval=0))


def test_bar_counts_items_on_stderr_and_is_cleared(immediate_bars, capsys):
    assert list(track_progress("abc", "Letters", 3)) == ["a", "b", "c"]
    stdout, stderr = capsys.readouterr()
    assert not stdout and "Letters" in stderr and "2/3" in stderr
    assert "\n" not in stderr and stderr.split("\r")[-2].isspace()


def test_loop_shorter_than_the_delay_has_no_bar(immediate_bars, monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY_SECONDS", float("inf"))
    assert list(track_progress("abc", "Letters")) == ["a", "b", "c"]
    assert not capsys.readouterr().err


def test_only_the_outermost_loop_has_a_bar(immediate_bars, capsys):
    for _ in track_progress("ab", "Outer"):
        assert list(track_progress("cd", "Inner")) == ["c", "d"]
    stderr = capsys.readouterr().err
    assert "Outer" in stderr and "Inner" not in stderr


def test_interrupted_loop_does_not_suppress_later_bars(immediate_bars, capsys):
    with pytest.raises(KeyboardInterrupt):
        for _ in track_progress("ab", "First"):
            raise KeyboardInterrupt
    list(track_progress("ab", "Second"))
    assert "Second" in capsys.readouterr().err


def test_environment_variable_disables_the_bar():
    code = (
        "from catlib import progress; progress.DELAY_SECONDS = 0; "
        "list(progress.track_progress('ab', 'Letters'))"
    )
    environment = os.environ | {"TQDM_DISABLE": "1"}
    result = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    )
    assert "Letters" not in result.stderr


def test_long_computations_report_progress(immediate_bars, capsys):
    donner = cl.load("donner")
    fit = cl.logit("status ~ age", donner)
    assert "Newton iterations" in capsys.readouterr().err
    cl.odds_ratios(fit)
    assert "Profile likelihood" in capsys.readouterr().err
    cl.logit("status ~ age", donner, method="firth")
    assert "Firth starting points" in capsys.readouterr().err
    cl.simulate_ovb(reps=2, seed=1)
    assert "Simulation batches" in capsys.readouterr().err
