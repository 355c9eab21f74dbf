"""How `run` scales: with --jobs against a slow model, and with the number of records.

    python -m benchmarks.jobs speed     # a mock that takes one second a request
    python -m benchmarks.jobs growth    # a mock that answers at once

Run it from the repository's root. The mock is the tests' scripted server, on loopback.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.scripted import ScriptedServer

PROMPT = 'def twice(n):\n    """Double n.\n\n    >>> twice({0})\n    {1}\n    """'
REPLY = "```python\ndef twice(n):\n    return 2 * n\n```"


def measure(server: ScriptedServer, records: int, jobs: int) -> float:
    """Print one run's figures, start-up included, and return its seconds."""
    server.requests.clear()
    with tempfile.TemporaryDirectory() as folder:
        tasks, results = Path(folder, "tasks.jsonl"), Path(folder, "results.jsonl")
        with tasks.open("w") as stream:
            for n in range(records):
                record = {"prompt": PROMPT.format(n, 2 * n), "metadata": {"function_name": "twice"}}
                print(json.dumps(record), file=stream)
        command = [sys.executable, "-m", "doctest_complete", "run", str(tasks), "--fresh"]
        command += ["--output", str(results), "--jobs", str(jobs), *server.flags.split()]
        environment = {**os.environ, "DOCTEST_COMPLETE_CACHE_DIR": folder}
        started = time.monotonic()
        peak = peak_memory(psutil.Popen(command, stderr=subprocess.DEVNULL, env=environment))
        seconds = time.monotonic() - started
        statuses = [json.loads(line)["status"] for line in results.read_text().splitlines()]
    if statuses != ["SUCCESS"] * records:
        sys.exit(f"Only {statuses.count('SUCCESS')} of {records} records succeeded.")
    print(
        f"{records} records, --jobs {jobs}: {len(server.requests)} requests, "
        f"{seconds:.1f} s, {peak / 1e6:.0f} MB in the run's own process"
    )
    return seconds


def peak_memory(process: psutil.Popen) -> int:
    """Wait for the process, and return the most resident memory that it was seen to have."""
    peak = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    return peak


def slow_reply(request: object) -> str:
    time.sleep(1)
    return REPLY


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["speed", "growth"])
    parser.add_argument("--records", type=int, default=64)
    arguments = parser.parse_args()
    records = arguments.records
    if arguments.what == "speed":
        with ScriptedServer(slow_reply) as server:
            alone, together = measure(server, records, 1), measure(server, records, 8)
        print(f"--jobs 8 is {alone / together:.1f} times as fast")
    else:
        with ScriptedServer(REPLY) as server:
            few, many = measure(server, records, 1), measure(server, 10 * records, 1)
        print(f"ten times the records take {many / few:.1f} times as long")


if __name__ == "__main__":
    main()
