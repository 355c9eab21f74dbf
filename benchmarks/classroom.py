"""A class presses Shift-Enter together: how long does each wait for one `model serve`?

    python benchmarks/classroom.py [--model MODEL] [--clients 30] [--slots 8]

Each client is a thread that calls `complete` on a function of its own, with one example.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil

from doctest_complete import complete

EXERCISES = [
    ("add_{k}", "x", "Return x plus {k}.", "1", lambda k: 1 + k),
    ("times_{k}", "x", "Return x multiplied by {k}.", "3", lambda k: 3 * k),
    ("repeat_{k}", "text", "Return the text repeated {k} times.", "'a'", lambda k: "a" * k),
    (
        "first_{k}",
        "text",
        "Return the first {k} characters.",
        "'abcdefgh'",
        lambda k: "abcdefgh"[:k],
    ),
    (
        "above_{k}",
        "numbers",
        "Return the numbers that are greater than {k}.",
        "[1, 5, 9]",
        lambda k: [n for n in [1, 5, 9] if n > k],
    ),
]


def exercise(number):
    """The name and the prompt of a function that no other client has."""
    name, parameter, words, argument, answer = EXERCISES[number % len(EXERCISES)]
    k = 2 + number // len(EXERCISES)
    name = name.format(k=k)
    docstring = f"{words.format(k=k)}\n\n    >>> {name}({argument})\n    {answer(k)!r}\n    "
    return name, f'def {name}({parameter}):\n    """{docstring}"""\n'


def run_class(clients, settings):
    together = threading.Barrier(clients)

    def client(number):
        name, prompt = exercise(number)
        together.wait()
        started = time.monotonic()
        result = complete(prompt, fresh=True, seed=number, **settings)
        assert f"def {name}(" in result.full_output
        return time.monotonic() - started, result

    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(client, range(clients)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local:ibm-granite/granite-4.0-350m")
    parser.add_argument("--clients", type=int, default=30)
    parser.add_argument("--slots", default="8")
    arguments = parser.parse_args()

    os.environ.pop("DOCTEST_COMPLETE_API_KEY", None)
    serve = ["model", "serve", arguments.model, "--port", "0", "--slots", arguments.slots]
    command = [sys.executable, "-m", "doctest_complete", *serve]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            lines = [shlex.split(server.stdout.readline())[1].split("=") for _ in range(3)]
            settings = {name.removeprefix("DOCTEST_COMPLETE_").lower(): v for name, v in lines}
            waits, results = zip(*run_class(arguments.clients, settings), strict=True)
            [model] = psutil.Process(server.pid).children()
            memory, seconds = model.memory_info().rss, sum(model.cpu_times()[:2])
        finally:
            server.terminate()

    print(f"statuses: {dict(Counter(result.status for result in results))}")
    print(f"different answers: {len({result.completion for result in results})}")
    print(f"wait: median {statistics.median(waits):.0f} s, worst {max(waits):.0f} s")
    print(f"server: {memory / 1e6:.0f} MB, {seconds:.0f} s of CPU")


if __name__ == "__main__":
    main()
