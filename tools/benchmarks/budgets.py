"""Performance budgets: scaling with row count, import time and chapter execution time."""

import compileall
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

import catlib as cl
from tools.benchmarks import tables
from tools.benchmarks.fits import get_estimates
from tools.benchmarks.measure import measure_best_time, trace_peak_memory
from tools.notebooks.reader import CHAPTER_PATHS
from tools.paths import ROOT

type Budget = tuple[str, float, float, str]  # name, measured value, limit, unit


def measure_scaling() -> Iterator[Budget]:
    small, large = tables.census(), tables.simulate_table(10 * tables.MILLION, tables.CENSUS)
    for model, formula in [(cl.ols, "y ~ a + b + c"), (cl.logit, "s ~ a + b + c")]:

        def fit_model(data, model=model, formula=formula):
            return get_estimates(model(formula, data))

        name = f"`{model.__name__}` on 10M rows"
        yield (
            f"{name}: memory beyond the table",
            trace_peak_memory(partial(fit_model, large))[1] / 1e6,
            1000,
            " MB",
        )
        per_row = (
            measure_best_time(partial(fit_model, large))
            / 10
            / measure_best_time(partial(fit_model, small))
        )
        yield f"{name}: time per row, against 1M rows", per_row, 1.5, "×"


def measure_simulation_memory() -> Iterator[Budget]:
    small_peak, large_peak = (
        trace_peak_memory(partial(cl.simulate_ovb, n=100, reps=reps))[1] for reps in (10**4, 10**6)
    )
    # The results are two numbers for each sample.
    bytes_per_sample = round((large_peak - small_peak) / 990_000)
    yield "`simulate_ovb`: memory for each further sample", bytes_per_sample, 16, " bytes"


def measure_import_time() -> Iterator[Budget]:
    def time_import(module: str) -> float:
        command = [sys.executable, "-c", f"import {module}"]
        return measure_best_time(partial(subprocess.run, command, check=True), 0)

    # pip compiles an installed package, such as the peer, but not an editable one.
    compileall.compile_dir(ROOT / "catlib", quiet=1)
    # Interleaved, so that variation in system load affects both imports.
    timings = [(time_import("catlib"), time_import("statsmodels.api")) for _ in range(7)]
    ratio = min(catlib_time for catlib_time, _ in timings) / min(
        peer_time for _, peer_time in timings
    )
    yield "`import catlib`, against `import statsmodels.api`", ratio, 0.5, "×"


def measure_chapter_time() -> Iterator[Budget]:
    times = {}
    for path in CHAPTER_PATHS:
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "pytest", "-q", path], capture_output=True, check=True
        )
        times[int(path.name[:2])] = time.perf_counter() - start
    slowest = max(times, key=times.__getitem__)
    yield f"The slowest chapter ({slowest}), re-executed under nbval", times[slowest], 20, " s"


BUDGETS = {
    "growth": measure_scaling,
    "simulation": measure_simulation_memory,
    "importing": measure_import_time,
    "chapters": measure_chapter_time,
}
