"""How the request for a step grows with the notebook: python benchmarks/long_notebook.py

Each notebook has three tables of ten columns and 5,000 rows for every twenty cells. The first
request reads all of it. The next comes after one more cell.
"""

from __future__ import annotations

import time
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from doctest_complete.models.server import WINDOW
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.scene import scene_of
from doctest_complete.values.told import Sendable

TABLE = "t{0} = pd.DataFrame(np.random.rand(5000, 10)).add_prefix('c{0}_')"


def request(shell: InteractiveShell, with_values: bool) -> tuple[float, int]:
    """The seconds that it takes to build, and its characters."""
    started = time.perf_counter()
    scene = scene_of(
        Wish("", "mean c0_1"),
        shell.user_ns,
        lambda told: Sendable(told.private() if with_values else told.public()),
        Path(),
        WINDOW,
        "embedded" if with_values else "remote",
    )
    return time.perf_counter() - started, len(scene.notebook + scene.now)


def main() -> None:
    shell = InteractiveShell.instance()
    print("| Cells | Tables | Values | First request, s | Next, s | Characters |")
    print("|---" * 6 + "|")
    for cells in (100, 200, 400, 800):
        tables = cells * 3 // 20
        for with_values in (True, False):
            shell.reset()
            sources = ["import numpy as np, pandas as pd", *map(TABLE.format, range(tables))]
            sources += [f"n{n} = len(t{n % tables})" for n in range(cells - len(sources))]
            with capture_output():
                for source in sources:
                    shell.run_cell(source, store_history=True)
            first, _ = request(shell, with_values)
            shell.run_cell("t0['more'] = 1", store_history=True)
            following, size = request(shell, with_values)
            print(
                f"| {cells} | {tables} | {with_values} | {first:.2f} | {following:.2f} | {size} |"
            )


if __name__ == "__main__":
    main()
