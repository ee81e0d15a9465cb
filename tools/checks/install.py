"""Use the site's downloads as a student does: python -m tools.checks.install

Each is installed in a new environment, outside the checkout and with no git on PATH.
Run `make book` first.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from zipfile import ZipFile

from tools.paths import ROOT
from tools.publish.wheel import WHEEL_NAME
from tools.sphinx.downloads import ARCHIVE_NAME, NOTEBOOK_DIRECTORY

SITE_DIRECTORY = ROOT / "_build" / "html"
NOTEBOOK_NAME = "24-your-own-data.ipynb"  # it imports every optional package
SMOKE_TEST = """
import sys
from importlib.resources import files
from pathlib import Path

import catlib as cl

assert Path(cl.__file__).resolve().is_relative_to(Path(sys.prefix).resolve()), cl.__file__
for name in sys.argv[1:]:
    assert (files("catlib") / name).is_file(), f"{name} was not installed"
estimate = cl.ols("wage ~ occupation", cl.load("wages")).params["occupation[Sales]"]
assert abs(estimate + 5.11137) < 5e-6, estimate
"""


def list_package_files() -> list[str]:
    """Return the package's committed files, as paths relative to the installed package."""
    names = subprocess.check_output(["git", "ls-files", "catlib", "data"], cwd=ROOT, text=True)
    return [name.removeprefix("catlib/") for name in names.splitlines()]


def run_python(environment_directory: Path, *arguments: str | Path, cwd: Path) -> None:
    scripts_directory = environment_directory / ("Scripts" if os.name == "nt" else "bin")
    variables = os.environ | {
        "PATH": str(scripts_directory),
        "PYTHONPATH": "",
        "PIP_CONSTRAINT": str(ROOT / "constraints.txt"),
        "PIP_QUIET": "1",
        "PIP_NO_COMPILE": "0",  # pip inverts this variable: 0 skips byte compilation
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    subprocess.run([scripts_directory / "python", *arguments], cwd=cwd, env=variables, check=True)


def main() -> None:
    if not (SITE_DIRECTORY / ARCHIVE_NAME).is_file():
        sys.exit(f"{SITE_DIRECTORY} has no {ARCHIVE_NAME}: run `make book`")
    with tempfile.TemporaryDirectory() as name:
        environment, notebook_directory = Path(name, "env"), Path(name, NOTEBOOK_DIRECTORY)
        venv.create(environment, with_pip=True)
        with ZipFile(SITE_DIRECTORY / ARCHIVE_NAME) as archive:
            archive.extractall(name)

        # First without extras, so that an undeclared dependency of the library fails.
        wheel_path = SITE_DIRECTORY / NOTEBOOK_DIRECTORY / WHEEL_NAME
        run_python(environment, "-m", "pip", "install", wheel_path, cwd=notebook_directory)
        run_python(environment, "-c", SMOKE_TEST, *list_package_files(), cwd=notebook_directory)
        print("The site's wheel loads the data and fits a model.")

        uninstall_arguments = ["-m", "pip", "uninstall", "--yes", WHEEL_NAME.partition("-")[0]]
        run_python(environment, *uninstall_arguments, cwd=notebook_directory)
        readme = (notebook_directory / "README.md").read_text(encoding="utf-8")
        install_arguments = shlex.split(re.search(r"(?m)^python (-m pip install .*)", readme)[1])
        run_python(environment, *install_arguments, cwd=notebook_directory)
        run_python(environment, "-m", "jupyterlab", "--version", cwd=notebook_directory)
        run_python(environment, "-m", "jupyter", "execute", NOTEBOOK_NAME, cwd=notebook_directory)
        print(f"The install line of {ARCHIVE_NAME} is enough to run {NOTEBOOK_NAME}.")


if __name__ == "__main__":
    main()
