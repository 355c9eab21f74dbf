"""Time ``check --against`` on classes of two sizes, beside nbclient: python -m benchmarks.against

Each notebook has ten exercises, with two doctests and two asserts each. One answer in ten is
wrong, and one in ten is hard-coded. nbclient only runs the notebooks, one after another.
"""

from __future__ import annotations

import csv
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient

EXERCISE = '''def scale{k}(numbers):
    """Each number times {k}.

    >>> scale{k}([1, 2])
    [{k}, {twice}]
    >>> scale{k}([3, 0])
    [{thrice}, 0]
    """
    return {body}'''
TESTS = "assert scale{k}([1, 2]) == [{k}, {twice}]\nassert len(scale{k}([3, 0])) == 2"
RIGHT = "[n * {k} for n in numbers]"
BODIES = ["numbers", "[{k}, {twice}] if numbers[0] == 1 else [{thrice}, 0]", *[RIGHT] * 8]


def write(path: Path, student: int | None) -> None:
    cells = []
    for k in range(2, 12):
        facts = {"k": k, "twice": 2 * k, "thrice": 3 * k}
        body = (RIGHT if student is None else BODIES[(student + k) % 10]).format(**facts)
        cells += [EXERCISE.format(body=body, **facts), TESTS.format(**facts)]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbformat.write(notebook, path)


def resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    return 0


def mark(folder: Path) -> str:
    command = [sys.executable, "-m", "doctest_complete", "check", "class", "--csv", "marks.csv"]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [*command, "--against", "sheet.ipynb"], cwd=folder, stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, resident(process))
        time.sleep(0.25)
    seconds = time.perf_counter() - started
    with (folder / "marks.csv").open() as file:
        statuses = Counter(row["status"] for row in csv.DictReader(file))
    return f"{seconds:.1f} s, {peak / 1e6:.0f} MB at the peak, {dict(statuses)}"


def main() -> None:
    for size in (30, 300):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "class").mkdir()
            write(folder / "sheet.ipynb", None)
            for student in range(size):
                write(folder / "class" / f"{student}.ipynb", student)
            print(f"{size} notebooks: {mark(folder)}", flush=True)
            if size == 30:
                started = time.perf_counter()
                for path in (folder / "class").iterdir():
                    NotebookClient(nbformat.read(path, 4), allow_errors=True).execute()
                print(f"nbclient on those: {time.perf_counter() - started:.1f} s", flush=True)


if __name__ == "__main__":
    main()
