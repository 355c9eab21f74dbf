"""Time ``doctest-complete check`` on a class's notebooks, of which some loop, crash or are torn.

python -m benchmarks.marking [--notebooks 100] [--strength]
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.strength import COLLATZ
from tests.cli.fill.notebooks import code, prompt, save, slot
from tests.notebook.test_doctests_magic import GRADE

#: What goes wrong in the first few notebooks of each hundred.
MISHAPS = ["while True: pass", "import os; os._exit(1)", "def torn(:"]


def hand_in(folder, number):
    """Writes one student's notebook, and gives the statuses that its rows should have."""
    is_wrong = number % 10 == 9
    mishap = MISHAPS[number % 100 :][:1]
    save(
        code("%load_ext doctest_complete"),
        *map(code, mishap),
        slot(prompt()),
        code(f"{prompt()}\n    return {'n * n' if is_wrong else '2 * n'}  # Student {number}."),
        code(GRADE + "assert grade(50) == 'pass'"),
        code(COLLATZ + "assert collatz(1) == 0"),
        path=Path(folder, f"student{number:03}.ipynb"),
    )
    return ["ERROR"] * len(mishap) + ["FAILED" if is_wrong else "PASSED", "PASSED", "PASSED"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notebooks", type=int, default=100)
    parser.add_argument("--strength", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        expected = [s for number in range(arguments.notebooks) for s in hand_in(folder, number)]
        command = [sys.executable, "-m", "doctest_complete", "check", folder, "--csv", "-"]
        started = time.perf_counter()
        done = subprocess.run(
            command + ["--strength"] * arguments.strength, stdout=subprocess.PIPE, text=True
        )
        seconds = time.perf_counter() - started
    statuses = [row["status"] for row in csv.DictReader(done.stdout.splitlines())]
    print(f"{arguments.notebooks} notebooks in {seconds:.1f} s: {dict(Counter(statuses))}")
    if statuses != expected:
        sys.exit(f"The rows should have been {dict(Counter(expected))}, in the same order.")


if __name__ == "__main__":
    main()
