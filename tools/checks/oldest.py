"""Run the library's tests on the oldest version of each dependency that pyproject.toml allows.

Run it with the oldest supported Python: those versions have no wheels for the newest.
"""

import os
import subprocess
import tempfile
import tomllib
import venv
from pathlib import Path

from tools.paths import ROOT

TEST_PACKAGES = ["duckdb", "hypothesis", "polars", "pyarrow", "pytest", "pytest-xdist"]


def main() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pinned_requirements = [
        requirement.replace(">=", "==") for requirement in project["dependencies"]
    ]
    with tempfile.TemporaryDirectory() as directory:
        venv.create(directory, with_pip=True)
        python = Path(directory) / ("Scripts" if os.name == "nt" else "bin") / "python"
        pip_arguments = [
            "install",
            "--quiet",
            "--disable-pip-version-check",
            *pinned_requirements,
            *TEST_PACKAGES,
        ]
        subprocess.run([python, "-m", "pip", *pip_arguments, "-e", ROOT], check=True)
        test_directories = ["tests/unit", "tests/contract", "tests/reference", "tests/properties"]
        pytest_arguments = ["-o", "addopts=", "-q", "-n", "auto", *test_directories]
        subprocess.run([python, "-m", "pytest", *pytest_arguments], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
