"""pytest configuration for the tests and for catlib's doctests."""

import os

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
import pytest

import catlib

matplotlib.use("Agg")
# nbval's kernels inherit the environment, and ipykernel selects its inline backend, which
# captures figures, only without MPLBACKEND.
os.environ.pop("MPLBACKEND", None)
# The workers and kernels already use every core, and BLAS threads would compete with them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# On a slow machine, a progress bar would add stderr output to a notebook.
os.environ["TQDM_DISABLE"] = "1"


@pytest.fixture(autouse=True)
def _configure_doctests_and_matplotlib(doctest_namespace):
    doctest_namespace.update(cl=catlib, pd=pd)
    with matplotlib.rc_context():
        yield
    plt.close("all")
