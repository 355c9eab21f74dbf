"""Time outside the model, with a model that answers at once; and the cost of ``%load_ext``.

python -m benchmarks.overhead
"""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

from doctest_complete.cli.bench.report import table
from doctest_complete.engine import api
from doctest_complete.values import Task
from doctest_complete.values.settings import Settings
from tests.cli.bench.workload import PLAIN, WITH_EXAMPLE, disagreeing, reply
from tests.kernel import Kernel
from tests.scripted import ScriptedModel, ScriptedServer

REPEATS = 15
CASES = {
    "a user's example": (WITH_EXAMPLE, reply()),
    "no example, candidates agree": (PLAIN, reply()),
    "no example, candidates disagree": (PLAIN, disagreeing()),
}
LOAD = """
import sys, time, psutil, IPython
shell = IPython.InteractiveShell.instance()
start = time.perf_counter()
shell.run_cell(sys.argv[1]).raise_error()
print(time.perf_counter() - start, len(psutil.Process().children(recursive=True)))
"""


def warm_seconds(work: Callable[[], object]) -> str:
    """Back to back, after two runs that are not counted."""
    seconds = []
    for _ in range(2 + REPEATS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return f"{statistics.median(seconds[2:]):.3f} ({max(seconds[2:]):.3f})"


def completion(prompt: str, script: Any, kernel: Kernel, server: ScriptedServer) -> dict[str, str]:
    """The figures for `complete` and the magic include the HTTP client and the mock server."""
    settings, model = Settings(fresh=True), ScriptedModel(script)
    server.script = script

    def magic() -> None:
        run = kernel.run(f"%%complete {server.flags} --fresh\n{prompt}")
        assert run.next_input, run.error

    return {
        "engine": warm_seconds(
            lambda: api.open_session(Task(prompt), settings, model=model).final()
        ),
        "complete()": warm_seconds(lambda: api.complete(prompt, fresh=True, **server.settings)),
        "%%complete": warm_seconds(magic),
    }


def loading(cell: str) -> dict[str, str]:
    """In fresh IPython processes."""
    command = [sys.executable, "-c", LOAD, cell]
    runs = [subprocess.check_output(command, text=True).split() for _ in range(7)]
    return {
        "Cell": cell,
        "Median s": f"{statistics.median(float(seconds) for seconds, _ in runs):.3f}",
        "Processes started": str(max(int(children) for _, children in runs)),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ScriptedServer() as server:  # noqa: SIM117
        with Kernel(folder) as kernel:
            kernel.run("%load_ext doctest_complete")
            rows = [
                {"Median (worst) seconds": name, **completion(*case, kernel, server)}
                for name, case in CASES.items()
            ]
    print(table(rows), end="\n\n")
    print(table([loading("import ipywidgets"), loading("%load_ext doctest_complete")]))


if __name__ == "__main__":
    main()
