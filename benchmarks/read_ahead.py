"""What reading ahead costs an ordinary cell, in a real kernel with the embedded model loaded.

    python -m benchmarks.read_ahead

A cell makes a new table, which gives the model something to read. A second later, the next cell is
timed from its request to its reply. Reading ahead is on and off in a shuffled order.
"""

from __future__ import annotations

import random
import statistics
import tempfile
import time
from collections import defaultdict
from itertools import product

from doctest_complete.values.settings import ENV_PREFIX, Settings
from tests.kernel import Kernel

ROUNDS = 12
SET_UP = """
import numpy as np, pandas as pd
sales = pd.DataFrame({"amount": [1.5, 2.5]})
def multiply(size): return (np.ones((size, size)) @ np.ones((size, size))).sum()
"""
TABLE = "t{0} = pd.DataFrame(np.random.rand(1000, 3)).add_prefix('c{0}_')"
CELLS = {"Nothing": "pass", "A product of matrices, on all cores": "multiply(2000)"}


def main() -> None:
    settings, seconds = Settings.resolve(), defaultdict(list)
    own = {f"{ENV_PREFIX}MODEL": settings.model, f"{ENV_PREFIX}CACHE_DIR": str(settings.cache_path)}
    with tempfile.TemporaryDirectory() as folder, Kernel(folder, own) as kernel:
        kernel.run(f"%load_ext doctest_complete\n{SET_UP}")
        kernel.run("%complete --strategy oneshot the total amount")
        trials = [*product(CELLS, (True, False))] * ROUNDS
        random.Random(0).shuffle(trials)
        for number, (name, is_on) in enumerate(trials):
            kernel.run(f"%config CompleteMagics.read_ahead = {is_on}\n{TABLE.format(number)}")
            time.sleep(1)
            started = time.perf_counter()
            kernel.run(CELLS[name])
            seconds[name, is_on].append(time.perf_counter() - started)
    print("| Median ms of a cell | Reading ahead | Not |\n|---|---|---|")
    for name in CELLS:
        on, off = (1000 * statistics.median(seconds[name, is_on]) for is_on in (True, False))
        print(f"| {name} | {on:.0f} | {off:.0f} |")


if __name__ == "__main__":
    main()
