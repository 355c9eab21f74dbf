"""Put real records through `run`, with a scripted model that answers with the true body.

    python -m benchmarks.records RECORDS.jsonl [run's flags]

Run it from the repository's root. This measures everything but the model: whether each record is
accepted, and whether a right reply comes out as the right completion.
"""

import argparse
import ast
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from doctest_complete.values.files import read_json_values
from tests.scripted import ScriptedServer


def results(path: str, flags: list[str]) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each record's line, true body and result. One goes in at a time, so the mock knows which."""
    with ScriptedServer() as server, tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "doctest_complete", "run", *server.flags.split(), *flags]
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env={**os.environ, "DOCTEST_COMPLETE_CACHE_DIR": cache},
        ) as run:
            for line, record in read_json_values(path):
                server.script = truth = record["metadata"]["ground_truth"]
                print(json.dumps(record), file=run.stdin, flush=True)
                if not (answer := run.stdout.readline()):
                    sys.exit(f"run stopped at line {line}, with exit code {run.wait()}.")
                yield line, truth, json.loads(answer)


def tree(body: str | None) -> str | None:
    """The syntax tree of an indented body. Dedenting it first would change its strings."""
    try:
        return ast.dump(ast.parse(f"async def f():\n{body}")) if body else None
    except SyntaxError:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("records")
    arguments, flags = parser.parse_known_args()
    statuses: Counter[str] = Counter()
    same = 0
    started = time.monotonic()
    for line, truth, result in results(arguments.records, flags):
        statuses[result["status"]] += 1
        if tree(truth) and tree(truth) == tree(result["completion"]):
            same += 1
        else:
            print(f"line {line} differs: {result['status']}: {result['summary']:.200}", flush=True)
    total = statuses.total()
    print(f"{total} records in {time.monotonic() - started:.0f} s")
    for label, count in [*statuses.most_common(), ("same syntax tree", same)]:
        print(f"{label}: {count} ({count / total:.1%})")


if __name__ == "__main__":
    main()
