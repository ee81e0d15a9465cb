"""Benchmark catlib: python -m tools.benchmarks [--only PATTERN | --page] [--check]"""

import argparse
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import matplotlib

from tools.benchmarks import budgets, frames
from tools.benchmarks.covariances import COVARIANCES
from tools.benchmarks.effects import EFFECTS
from tools.benchmarks.fits import FITS
from tools.benchmarks.glm_fits import GLM_FITS
from tools.benchmarks.hard_cases import HARD_CASES
from tools.benchmarks.measure import Result, check_case, has_r_package, measure_case
from tools.benchmarks.plots import PLOTS
from tools.benchmarks.profiles import PROFILES
from tools.benchmarks.questions import QUESTIONS
from tools.benchmarks.report import (
    format_duration,
    format_headline,
    format_number,
    format_result,
    format_table_row,
    format_verdict,
)
from tools.benchmarks.scaling import ROW_COUNTS, measure_calls
from tools.paths import ROOT

type Line = tuple[str, str]  # a line of the page, and the verdict that only the terminal shows

SPEED_PAGE = ROOT / "chapters" / "speed.md"
MARKER = "<!-- figures -->"
SECTIONS = {
    "Fits": FITS + GLM_FITS + COVARIANCES + frames.CASES,
    "Questions and tables": QUESTIONS + EFFECTS + PROFILES + HARD_CASES,
    "Plots": PLOTS,
}
BUDGETS = budgets.BUDGETS | frames.BUDGETS
CHECK_MAX_ROWS = 20_000


def describe_environment() -> str:
    packages = ["numpy", "pandas", "scipy", "statsmodels", "pyfixest"]
    versions = [f"Python {platform.python_version()}"]
    versions += [f"{package} {version(package)}" for package in packages]
    for name, package in {"R": "stats", "fixest": "fixest"}.items():
        if has_r_package(package):
            command = ["Rscript", "-e", f"cat(format(packageVersion('{package}')))"]
            versions.append(f"{name} {subprocess.check_output(command, text=True)}")
    hardware = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    return f"Measured on {hardware}, with {', '.join(versions)}."


def measure_sections(pattern: str, directory: Path, results: list[Result]) -> Iterator[Line]:
    for title, cases in SECTIONS.items():
        yield f"\n## {title}\n\n| Work | catlib | Lead | Peers | Peak MB |", ""
        yield "| --- | --: | --: | --- | --: |", ""
        for case in cases:
            if re.search(pattern, case.name):
                results.append(result := measure_case(case, directory))
                yield format_result(result), format_verdict(result)


def measure_scaling() -> Iterator[Line]:
    yield "\n## Every function, by size\n", ""
    yield format_table_row("Function", *(f"{count:,} rows" for count in ROW_COUNTS)), ""
    yield format_table_row("---", *["--:"] * len(ROW_COUNTS)), ""
    columns = list(map(measure_calls, ROW_COUNTS))
    for name in sorted(columns[0]):
        yield format_table_row(name, *(format_duration(column[name]) for column in columns)), ""


def measure_budgets(pattern: str) -> Iterator[Line]:
    yield "\n## Other measures\n\n| Measure | Found |\n| --- | --: |", ""
    for budget_name, measure_budget in BUDGETS.items():
        if budget_name == "chapters" and not pattern:  # it measures the book, not the library
            continue
        for name, value, limit, unit in measure_budget() if re.search(pattern, budget_name) else []:
            verdict = f"limit {limit:,g}{unit}: {'met' if value <= limit else 'MISSED'}"
            yield format_table_row(name, format_number(value) + unit), verdict


def generate_report(pattern: str, directory: Path, results: list[Result]) -> Iterator[Line]:
    yield describe_environment(), ""
    yield from measure_sections(pattern, directory, results)
    if re.search(pattern, "scaling"):
        yield from measure_scaling()
    yield from measure_budgets(pattern)


def replace_figures(path: Path, text: str) -> None:
    before, _, after = path.read_text(encoding="utf-8").split(MARKER)
    path.write_text(f"{before}{MARKER}\n\n{text}\n\n{MARKER}{after}", encoding="utf-8")


def check_cases(pattern: str, directory: Path) -> Iterator[str]:
    for cases in SECTIONS.values():
        for case in cases:
            if re.search(pattern, case.name):
                peer_names = ", ".join(check_case(case, directory, CHECK_MAX_ROWS))
                status = f"agrees with {peer_names}" if peer_names else "not compared"
                yield f"{case.name}: {status}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join([*BUDGETS, "scaling"])
    exclusive_group = parser.add_mutually_exclusive_group()
    exclusive_group.add_argument(
        "--only", default="", help=f"a pattern in a row's name, or one of {names}"
    )
    exclusive_group.add_argument(
        "--page", action="store_true", help=f"write the results to {SPEED_PAGE.name} and the README"
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help=f"only compare the answers, untimed, on at most {CHECK_MAX_ROWS:,} rows",
    )
    arguments = parser.parse_args()
    if arguments.check and arguments.page:
        parser.error("--check measures no times, so it cannot be combined with --page")
    matplotlib.use("Agg")
    lines, results = [], []
    with tempfile.TemporaryDirectory() as directory:
        if arguments.check:
            for line in check_cases(arguments.only, Path(directory)):
                print(line, flush=True)
            return
        for line, verdict in generate_report(arguments.only, Path(directory), results):
            print(line, verdict, flush=True)
            lines.append(line)
    if arguments.page:
        replace_figures(SPEED_PAGE, "\n".join(lines))
        replace_figures(ROOT / "README.md", format_headline(results))


if __name__ == "__main__":
    main()
