"""How time and memory grow with the prompt and the namespace, and over many completions.

python -m benchmarks.scaling [COMPLETIONS]

All of it runs in real kernels, with a scripted model that answers at once.
"""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.memory import Peak
from doctest_complete.cli.bench.report import table
from tests.cli.bench.workload import WITH_EXAMPLE, complete_many, reply, vitals
from tests.kernel import Kernel
from tests.scripted import ScriptedServer

HELPER = 'def helper_{0}(values):\n    """Add {0}."""\n    return [v + {0} for v in values]\n\n\n'
VARIABLES = "globals().update({{f'table_{{n}}': list(range(1000)) for n in range({})}})"
READS_DATA = WITH_EXAMPLE.replace("[1, 4, 2]", "data")


def prompt_of(lines: int) -> str:
    return "".join(map(HELPER.format, range(lines // 5))) + WITH_EXAMPLE


def functions(count: int) -> str:
    return "".join(f"def f{n}(x):\n    return x + {n}\n\n" for n in range(count)) + WITH_EXAMPLE


#: For each: a cell that runs first, and the prompt.
CASES = {
    "the function alone": ("", WITH_EXAMPLE),
    "a prompt of 100 lines": ("", prompt_of(100)),
    "a prompt of 1,000 lines": ("", prompt_of(1000)),
    "2,000 small functions": ("", functions(2000)),
    "20,000 small functions": ("", functions(20_000)),
    "200 variables": (VARIABLES.format(200), WITH_EXAMPLE),
    "2,000 variables": (VARIABLES.format(2000), WITH_EXAMPLE),
    "an example reads 100,000 numbers": ("data = [1, 4] * 50_000", READS_DATA),
    "an example reads 1,000,000 numbers": ("data = [1, 4] * 500_000", READS_DATA),
    "an unmentioned 1 GB variable": ("ballast = bytearray(b'x') * 10**9", WITH_EXAMPLE),
}


@contextmanager
def notebook() -> Iterator[Kernel]:
    with tempfile.TemporaryDirectory() as folder, Kernel(folder) as kernel:
        kernel.run("%load_ext doctest_complete")
        yield kernel


def measure(setup: str, prompt: str, server: ScriptedServer) -> dict[str, str]:
    """Memory is the peak during completions, less what the kernel held before the first."""
    server.script = reply()
    with notebook() as kernel:

        def complete() -> float:
            start = time.perf_counter()
            kernel.run(f"%%complete {server.flags} --fresh --out r\n{prompt}")
            return time.perf_counter() - start

        assert kernel.run(setup).ok
        before = vitals(kernel)["megabytes"]
        with Peak(kernel.pid, interval=0.02) as peak:
            complete()
            complete()
        # Sampling memory takes time of its own, so these runs go unwatched.
        seconds = statistics.median(complete() for _ in range(5))
        assert kernel.value("r.status") == "SUCCESS"
    return {"Median s": f"{seconds:.3f}", "Added RSS, MB": f"{peak.rss / 1e6 - before:.0f}"}


def soak(count: int, server: ScriptedServer) -> list[dict[str, str]]:
    rows, done = [], 0
    with notebook() as kernel:
        for total in sorted({min(20, count), count // 2, count}):
            complete_many(kernel, server, total - done)
            done = total
            signs = {name: str(value) for name, value in vitals(kernel).items()}
            rows.append({"After completions": str(done), **signs})
    return rows


def main() -> None:
    with ScriptedServer() as server:
        rows = [{"Input": name, **measure(*case, server)} for name, case in CASES.items()]
        print(table(rows), end="\n\n", flush=True)
        print(table(soak(int(sys.argv[1]) if sys.argv[1:] else 500, server)))


if __name__ == "__main__":
    main()
