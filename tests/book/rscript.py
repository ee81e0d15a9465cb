"""Run R code from the repository root."""

import os
import shutil
import subprocess

import pytest

from tools.paths import ROOT

R_PACKAGES = ("car", "emmeans", "MASS", "nnet", "sandwich", "brglm2", "survival", "survey")


def run_rscript(script):
    """Return the script's stdout. Without R or its packages, skip the test or, in CI, fail it."""
    fail_or_skip = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    if not shutil.which("Rscript"):
        fail_or_skip("Rscript is not on the PATH")
    options = {"cwd": ROOT, "capture_output": True, "text": True}
    if subprocess.run(["Rscript", "-"], input=f"find.package(c{R_PACKAGES})", **options).returncode:
        fail_or_skip(f"R needs the packages {', '.join(R_PACKAGES)}")
    result = subprocess.run(["Rscript", "-"], input=script, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout
