"""Time ``%doctests --strength`` in a real kernel.

python -m benchmarks.strength
"""

import tempfile
import time
from statistics import median

import psutil

from tests.kernel import Kernel
from tests.notebook.test_doctests_magic import ACCOUNT, GRADE

SEARCH = '''
def search(xs, x):
    """The index of x in the sorted xs, or -1.

    >>> search([1, 3, 5, 7], 5)
    2
    >>> search([1, 3, 5, 7], 4)
    -1
    """
    low, high = 0, len(xs) - 1
    while low <= high:
        middle = (low + high) // 2
        if xs[middle] == x:
            return middle
        if xs[middle] < x:
            low = middle + 1
        else:
            high = middle - 1
    return -1
'''
COLLATZ = '''
def collatz(n):
    """
    >>> collatz(6)
    8
    """
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps
'''
CELLS = {"search": SEARCH, "collatz": COLLATZ, "grade": GRADE, "Account": ACCOUNT}


def clocks(kernel):
    """The time of day, and the CPU time of the kernel, its worker and the finished trials."""
    process = psutil.Process(kernel.pid)
    family = [process, *process.children(recursive=True)]
    return time.perf_counter(), sum(sum(member.cpu_times()[:4]) for member in family)


def main():
    with tempfile.TemporaryDirectory() as folder, Kernel(folder) as kernel:
        kernel.run("%load_ext doctest_complete")
        for name, cell in CELLS.items():
            kernel.run(cell)
            walls, cpus = [], []
            for _ in range(5):
                wall, cpu = clocks(kernel)
                run = kernel.run(f"%doctests {name} --strength")
                walls.append(clocks(kernel)[0] - wall)
                cpus.append(clocks(kernel)[1] - cpu)
            print(name, run.text.partition("\n")[0])
            for label, seconds in (("wall", walls), ("CPU", cpus)):
                print(f"  {label}: first {seconds[0]:.2f} s, median {median(seconds):.2f} s")


if __name__ == "__main__":
    main()
