"""jupyter-ai's ``%%ai -f code`` on the tasks of `doctest-complete bench`, as one more run there.

    python -m venv aivenv && aivenv/bin/pip install jupyter-ai-magic-commands
    doctest-complete model serve    # in another terminal; export the settings that it prints
    python -m benchmarks.ai_magic TASKS.jsonl --python aivenv/bin/python --limit 100

The code is taken from each reply by this project's own reader, so that prose or a changed header
round it costs ``%%ai`` nothing, and is graded like any other run.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from doctest_complete.bench import grading
from doctest_complete.bench.generations import Cost
from doctest_complete.bench.problems import Problem
from doctest_complete.bench.rows import Graded, Row, Run
from doctest_complete.cli.bench import add_task_arguments, chosen_tasks
from doctest_complete.dialogue.reply import read_code
from doctest_complete.result import Result
from doctest_complete.settings import Settings
from doctest_complete.target import placement
from doctest_complete.target.find import find_target

ASK = {"body": "Complete this Python function.", "line": "Complete the last line of this code."}


def ask(shell: subprocess.Popen[str], cell: str) -> dict[str, Any]:
    assert shell.stdin and shell.stdout
    print(json.dumps(cell), file=shell.stdin, flush=True)
    reply: dict[str, Any] = json.loads(shell.stdout.readline() or "{}")
    if "text" not in reply:
        sys.exit("%%ai gave no reply. Its own message is above.")
    return reply


@contextmanager
def opened(python: str, settings: Settings) -> Iterator[subprocess.Popen[str]]:
    """A shell to `ask`, in the Python that has jupyter-ai."""
    if not (settings.base_url and settings.api_key):
        sys.exit("Export the settings that `doctest-complete model serve` prints.")
    script = Path(__file__).with_name("ai_magic_shell.py")
    command = [Path(python).absolute(), script, settings.model.partition(":")[2], settings.base_url]
    env = os.environ | {"OPENAI_API_KEY": settings.api_key, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    env.pop("VIRTUAL_ENV", None)  # IPython would put that environment's packages first.
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # In an empty folder, where %%ai finds no .env file to override the key.
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env=env, **pipes) as shell,
    ):
        ask(shell, "Reply with the one word OK.")  # The first request pays for imports.
        yield shell


def run_task(problem: Problem, shell: subprocess.Popen[str], settings: Settings) -> Row:
    prompt = problem.task.prompt.rstrip()
    reply = ask(shell, f"{ASK[problem.kind]} Reply with code only.\n\n```python\n{prompt}\n```")
    target = find_target(problem.task, task_flag=problem.kind)
    code = read_code(reply["text"], target) if target else ""
    completion = placement.completion_for(target, code) if target and code else None
    with grading.open_grader(settings) as grader:
        right = grading.is_right(problem, completion, grader)
    result = Result(
        "UNVERIFIED",
        "Written by %%ai.",
        completion=completion,
        full_output=reply["text"],
        model=settings.model,
    )
    cost = Cost(reply["seconds"] - reply["model_seconds"], reply["model_seconds"], reply["tokens"])
    return Row(problem.key, problem.task.task_id, Graded(result, right, cost, {}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    parser.add_argument("--python", required=True, help="the Python that has jupyter-ai")
    arguments = parser.parse_args()
    settings = Settings.resolve()
    subset = chosen_tasks(arguments, settings)
    run = Run(arguments.output, {"strategy": "%%ai", "served": settings.model})
    with opened(arguments.python, settings) as shell:
        for problem in subset.problems:
            if problem.key not in run.rows:
                run.add(row := run_task(problem, shell, settings))
                print(row.task_id, "right" if row.first.right else "wrong", file=sys.stderr)


if __name__ == "__main__":
    main()
