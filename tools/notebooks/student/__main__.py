"""Write the chapters without their solutions.

By default, _build/student is replaced by the distribution, which includes catlib's wheel. With
--into, DIRECTORY is brought up to date, and a file that the student has edited is never changed.
"""

import argparse
from pathlib import Path

from tools.notebooks.reader import CHAPTER_PATHS
from tools.notebooks.student.distribution import build_course_files, write_distribution
from tools.notebooks.student.workspace import update_workspace
from tools.paths import ROOT
from tools.publish.repository import read_repository_from_environment


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.notebooks.student", description=__doc__)
    parser.add_argument("--into", type=Path, metavar="DIRECTORY")
    workspace_directory = parser.parse_args().into
    repository = read_repository_from_environment()
    if workspace_directory is None:
        output_directory = ROOT / "_build" / "student"
        write_distribution(CHAPTER_PATHS, repository, output_directory)
        print(output_directory)
        return
    files = build_course_files(CHAPTER_PATHS, repository)
    try:
        report_lines = update_workspace(files, workspace_directory)
    except OSError as error:
        parser.error(f"cannot write into {workspace_directory}: {error.strerror}")
    print(f"{workspace_directory} is up to date.", *report_lines, sep="\n")


if __name__ == "__main__":
    main()
