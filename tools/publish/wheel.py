"""Build catlib's wheel, which the site and the student notebooks distribute."""

import tempfile
import tomllib
from pathlib import Path

from build import ProjectBuilder
from pyproject_hooks import quiet_subprocess_runner

from tools.paths import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
WHEEL_NAME = f"{PROJECT['name'].replace('-', '_')}-{PROJECT['version']}-py3-none-any.whl"
LAB_REQUIREMENT = f"./{WHEEL_NAME}[lab]"
INSTALL_COMMAND = f'python -m pip install "{LAB_REQUIREMENT}"'
SOURCE_NAMES = ["pyproject.toml", "LICENSE", "LICENSE-TEXT", "catlib", "data"]


def build_wheel(output_directory: Path) -> None:
    # From a copy, because setuptools would include the stale files of an earlier build/.
    # Without build isolation, so that the book builds offline.
    with tempfile.TemporaryDirectory() as source_directory:
        for name in SOURCE_NAMES:
            (ROOT / name).copy_into(source_directory)
        ProjectBuilder(source_directory, runner=quiet_subprocess_runner).build(
            "wheel", output_directory
        )
