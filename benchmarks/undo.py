"""What the backup behind Undo costs: python benchmarks/undo.py

Each row is one step on a table of five columns of numbers, in a process of its own. The time is
what the backup adds to the cell. The memory is what the process holds afterwards because of it.
"""

from __future__ import annotations

import gc
import json
import subprocess
import sys
import time

import numpy as np
import psutil

from doctest_complete.notebook.effect import MOST_BYTES, Effect

STEPS = {
    "pandas": "t['a'] = t['a'] * 2",
    "polars": "t = t.with_columns(t['a'] * 2)",
    "numpy": "t[:, 0] *= 2",
}


def table(library: str, rows: int) -> object:
    generator = np.random.default_rng(0)
    if library == "numpy":
        return generator.random((rows, 5))
    return __import__(library).DataFrame({name: generator.random(rows) for name in "abcde"})


def measure(library: str, rows: int, backs_up: bool) -> list[float]:
    names = {"t": table(library, rows)}
    started = time.perf_counter()
    effect = Effect(names, STEPS[library], MOST_BYTES) if backs_up else None
    exec(STEPS[library], names)
    if effect:
        effect.finish()
    seconds = time.perf_counter() - started
    gc.collect()
    time.sleep(1.5)  # Polars gives memory back after a while.
    return [seconds, psutil.Process().memory_info().rss / 1e6]


def main() -> None:
    print(
        "| Table | Rows | Its size, MB | Added time, ms | Added memory, MB |\n|---|---|---|---|---|"
    )
    for library in STEPS:
        for rows in (10**6, 10**7):
            commands = ([sys.executable, __file__, library, str(rows), flag] for flag in ("", "on"))
            plain, backed = (json.loads(subprocess.check_output(each)) for each in commands)
            seconds, memory = (b - a for a, b in zip(plain, backed, strict=True))
            cells = (library, f"{rows:,}", rows * 40 // 10**6, round(seconds * 1000), round(memory))
            print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(measure(sys.argv[1], int(sys.argv[2]), bool(sys.argv[3])))
    else:
        main()
