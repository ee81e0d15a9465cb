"""Run one benchmark case in catlib and in its peers: the answer and the time."""

import gc
import io
import json
import shutil
import subprocess
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tools.benchmarks.agreement import check_agreement

MIN_DURATION_SECONDS = 1  # each program repeats for this long; the minimum time is reported
MAX_REPEATED_SECONDS = 4  # a first call up to this long is repeated, since it may include a warm-up


@dataclass(frozen=True)
class Python:
    """Only `run` is timed. The answer to compare is `label(run(prepare(table)))`.

    That is a scalar, a Series, a DataFrame or a dict of those, labelled as catlib's answer is.
    """

    run: Callable[[Any], Any]
    prepare: Callable[[pd.DataFrame], Any] = lambda table: table
    label: Callable[[Any], Any] = lambda answer: answer


@dataclass(frozen=True)
class R:
    """R code for the steps of `Python`. The table is `data`, and the value of `run` is `answer`."""

    run: str
    prepare: str = "NULL"
    package: str = "stats"
    label: str = "answer"


@dataclass(frozen=True)
class Case:
    name: str
    table: Callable[..., pd.DataFrame]  # takes an optional `max_rows`
    catlib_program: Python
    peers: dict[str, Python | R] = field(default_factory=dict)
    target: float = 2  # times as fast as the fastest peer; 1 means no slower than statsmodels
    tolerance: float | None = 1e-6  # None where there is no number to compare, as for a plot
    baseline_peer: str | None = None  # the Python peer that `target` refers to, if not the default


@dataclass(frozen=True)
class Result:
    case: Case
    seconds: float
    peak_bytes: float
    peer_seconds: dict[str, float]  # fastest first

    def compute_lead(self, peer: str | None = None) -> float:
        """Return the time of `peer`, by default the fastest, over catlib's."""
        return self.peer_seconds[peer or next(iter(self.peer_seconds))] / self.seconds


@cache
def has_r_package(name: str) -> bool:
    if not shutil.which("Rscript"):
        return False
    expression = f"quit(status = !nzchar(system.file(package = '{name}')))"
    return subprocess.run(["Rscript", "-e", expression]).returncode == 0


def trace_peak_memory(function: Callable[[], Any]) -> tuple[Any, int]:
    gc.collect()
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def time_calls(function: Callable[[], Any], seconds: float) -> tuple[Any, float]:
    """Call `function` until `seconds` have passed, and return its result and its best time."""
    times: list[float] = []
    while not times or sum(times) < (_choose_first_limit(seconds) if len(times) == 1 else seconds):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, min(times)


def _choose_first_limit(seconds: float) -> float:
    """Return the time of a first call above which it is not repeated."""
    return max(seconds, MAX_REPEATED_SECONDS) if seconds >= MIN_DURATION_SECONDS else seconds


def measure_best_time(function: Callable[[], Any], seconds: float = MIN_DURATION_SECONDS) -> float:
    return time_calls(function, seconds)[1]


def write_r_table(table: pd.DataFrame, directory: Path) -> Path:
    """Write the columns as doubles, and their names, types and levels to that path plus ".json".

    R reads a million rows of CSV more slowly than most peers fit them.
    """
    columns, schema = [], []
    for name, values in table.items():
        entry = {"name": str(name), "type": "number"}
        if not pd.api.types.is_numeric_dtype(values):
            factor = pd.Categorical(values)
            entry["type"] = "factor" if values.dtype == "category" else "text"
            entry["levels"] = list(map(str, factor.categories))
            values = np.where(factor.codes < 0, np.nan, factor.codes + 1.0)
        columns.append(np.asarray(values, dtype=float))
        schema.append(entry)
    path = directory / "table.bin"
    np.array(columns).tofile(path)
    Path(f"{path}.json").write_text(json.dumps(schema), encoding="utf-8")
    return path


def run_r(peer: R, table: pd.DataFrame, directory: Path, seconds: float) -> tuple[pd.Series, float]:
    """The labelled answer and the best time. With `seconds` 0, the peer runs once."""
    prepare = f"suppressMessages(library({peer.package})); {peer.prepare}"
    arguments = [write_r_table(table, directory), prepare, peer.run, peer.label, str(seconds)]
    arguments.append(str(_choose_first_limit(seconds)))
    command = ["Rscript", Path(__file__).with_name("peer.R"), *arguments]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    header, _, body = output.partition("\n")
    rows = pd.read_csv(
        io.StringIO(body), sep="\t", names=["label", "value"], dtype=str, keep_default_na=False
    )
    values = rows["value"].replace("NA", "nan").astype(float)
    return values.set_axis(rows["label"]), float(header)


def get_installed_peers(case: Case) -> dict[str, Python | R]:
    return {
        name: peer
        for name, peer in case.peers.items()
        if isinstance(peer, Python) or has_r_package(peer.package)
    }


def check_case(case: Case, directory: Path, max_rows: int) -> list[str]:
    """Compare each installed peer with catlib, untimed, and return the names of those compared."""
    table = case.table(max_rows=max_rows)

    def compute_answer(program: Python | R) -> Any:
        if isinstance(program, R):
            return run_r(program, table, directory, seconds=0)[0]
        return program.label(program.run(program.prepare(table)))

    catlib_answer = compute_answer(case.catlib_program)
    peers = {} if case.tolerance is None else get_installed_peers(case)
    for name, peer in peers.items():
        check_agreement(catlib_answer, compute_answer(peer), case.tolerance, f"{case.name}: {name}")
    return list(peers)


def measure_case(case: Case, directory: Path, seconds: float = MIN_DURATION_SECONDS) -> Result:
    """Measure catlib and each installed peer. Raise DisagreementError if their answers differ."""
    table, times = case.table(), {}
    program = case.catlib_program
    function = partial(program.run, program.prepare(table))
    result, peak_bytes = trace_peak_memory(function)
    catlib_answer, catlib_seconds = program.label(result), measure_best_time(function, seconds)
    for name, peer in get_installed_peers(case).items():
        if isinstance(peer, R):
            answer, times[name] = run_r(peer, table, directory, seconds)
        else:
            result, times[name] = time_calls(partial(peer.run, peer.prepare(table)), seconds)
            answer = peer.label(result)
        check_agreement(catlib_answer, answer, case.tolerance, f"{case.name}: {name}")
    return Result(case, catlib_seconds, peak_bytes, dict(sorted(times.items(), key=itemgetter(1))))
