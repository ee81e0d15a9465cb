"""Re-execute notebooks and store their outputs: python -m tools.notebooks.refresh [notebook ...]

The default is every chapter. A notebook that raises an error, writes to stderr or prints a local
path is not modified. If the outputs are unchanged, the file is byte-identical.

An exercise whose solution assigns `answer` gets a digest of that number in its metadata, from
which tools/notebooks/student.py generates its check cell.
"""

import argparse
import hashlib
import json
import math
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from catlib.exercises import digest
from tools.notebooks.exercises import Exercise, find_exercises
from tools.notebooks.reader import NOTEBOOK_PATHS, read_notebook
from tools.paths import ROOT

SANITIZER_PATH = ROOT / "tests" / "book" / "nbval.cfg"
NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}
EDITOR_METADATA_KEYS = (
    "execution",
    "collapsed",
    "scrolled",
    "trusted",
    "jupyter",
    "lines_to_next_cell",
)
CELL_TIMEOUT_SECONDS = 600


class OutputError(Exception):
    """A cell executed, but its output or its `answer` is invalid."""


async def evaluate_expression(client: NotebookClient, expression: str) -> str:
    """Return the repr of `expression` in the kernel, with no output or execution count."""
    reply = await client.kc.execute_interactive(
        "", silent=True, user_expressions={"value": expression}, output_hook=lambda _: None
    )
    result = reply["content"]["user_expressions"]["value"]
    if result["status"] != "ok":
        raise OutputError(f"{expression} raised {result['ename']}: {result['evalue']}")
    return result["data"]["text/plain"]


async def store_digest(client: NotebookClient, exercise: Exercise) -> None:
    if await evaluate_expression(client, "'answer' in globals()") == "False":
        return
    answer_repr = await evaluate_expression(
        client, "__import__('catlib.exercises').exercises.extract_number(answer)"
    )
    if answer_repr == "None" or not math.isfinite(float(answer_repr)):
        raise OutputError(
            f"in the solution of exercise {exercise.number}, `answer` must be one finite number; "
            f"got:\n\n{await evaluate_expression(client, 'answer')}"
        )
    exercise.question.metadata.digest = digest(exercise.number, float(answer_repr))


def register_digest_hooks(client: NotebookClient) -> None:
    """Make `client` store a digest of `answer` after it executes each solution."""
    exercises = find_exercises(client.nb)

    async def on_cell_start(cell: NotebookNode, **_: object) -> None:
        if any(cell is exercise.question for exercise in exercises):
            cell.metadata.pop("digest", None)
            await evaluate_expression(
                client, "globals().pop('answer', None)"
            )  # from the previous exercise

    async def on_cell_executed(cell: NotebookNode, execute_reply: dict, **_: object) -> None:
        if execute_reply["content"]["status"] != "ok":
            return  # the client reports the cell's own error
        for exercise in exercises:
            if exercise.solution_code_cells and cell is exercise.solution_code_cells[-1]:
                await store_digest(client, exercise)

    client.on_cell_start, client.on_cell_executed = on_cell_start, on_cell_executed


def execute_notebook(notebook: NotebookNode, working_directory: Path) -> None:
    # With empty kernel_dirs, the kernel is sys.executable regardless of installed kernelspecs.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        notebook,
        km=kernel,
        timeout=CELL_TIMEOUT_SECONDS,
        record_timing=False,
        coalesce_streams=True,
        force_raise_errors=True,
        resources={"metadata": {"path": str(working_directory)}},
    )
    register_digest_hooks(client)
    with tempfile.TemporaryDirectory() as socket_directory:
        if os.name == "posix":  # ipykernel warns about TCP, the only transport on Windows
            kernel.transport, kernel.ip = "ipc", os.path.join(socket_directory, "kernel")
        # ipykernel selects its inline backend, which captures figures, only without MPLBACKEND.
        environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
        environment["TQDM_DISABLE"] = "1"  # a slow cell would write a progress bar to stderr
        client.execute(cleanup_kc=True, env=environment)


def check_outputs(cell: NotebookNode) -> None:
    for output in cell.get("outputs", []):
        text = output.get("text") or output.get("data", {}).get("text/plain", "")
        if output.get("name") == "stderr":
            violation = "writes to stderr"
        elif str(ROOT) in text or "site-packages" in text:
            violation = "prints a local path"
        elif re.search(r" at 0x[0-9a-fA-F]+", text):
            violation = "prints a memory address (end a plot with plt.show())"
        else:
            continue
        raise OutputError(f"this cell {violation}:\n\n{cell.source}\n\n{text}")


def strip_timestamps(outputs: list[NotebookNode]) -> str:
    """Serialize `outputs` without the dates and times that nbval ignores."""
    text = json.dumps(outputs, sort_keys=True)
    for pattern in re.findall(r"^regex: (.*)$", SANITIZER_PATH.read_text(encoding="utf-8"), re.M):
        text = re.sub(pattern, "", text)
    return text


def normalize_metadata(notebook: NotebookNode) -> None:
    """Remove editor and machine metadata, and derive each cell id from its source."""
    notebook.metadata = nbformat.from_dict(NOTEBOOK_METADATA)
    notebook.nbformat_minor = 5
    source_counts: Counter[str] = Counter()
    for cell in notebook.cells:
        for key in EDITOR_METADATA_KEYS:
            cell.metadata.pop(key, None)
        source_counts[cell.source] += 1
        cell.id = hashlib.sha256(
            f"{source_counts[cell.source]}:{cell.source}".encode()
        ).hexdigest()[:8]


def refresh_notebook(path: Path) -> None:
    notebook = read_notebook(path)
    stored_outputs = [list(cell.get("outputs", [])) for cell in notebook.cells]
    execute_notebook(notebook, path.parent)
    for cell, old_outputs in zip(notebook.cells, stored_outputs, strict=True):
        check_outputs(cell)
        if old_outputs and strip_timestamps(old_outputs) == strip_timestamps(cell.outputs):
            cell.outputs = old_outputs
    normalize_metadata(notebook)
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, metavar="notebook")
    paths = parser.parse_args().notebooks or NOTEBOOK_PATHS
    if missing_paths := [str(path) for path in paths if not path.is_file()]:
        parser.error(f"no such notebook: {', '.join(missing_paths)}")
    has_failed = False
    for path in paths:
        try:
            refresh_notebook(path)
        except (CellExecutionError, CellTimeoutError, DeadKernelError, OutputError) as error:
            has_failed = True
            message = re.sub(r"\x1b\[[0-9;]*m", "", str(error))  # ANSI colour codes
            print(f"{path.name} was not changed: {message}", file=sys.stderr)
        else:
            print(f"refreshed {path.name}")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
