"""This engine beside jupyter-ai's ``%%ai -f code``, on the same weights, task by task.

    python -m venv aivenv && aivenv/bin/pip install jupyter-ai-magic-commands
    python -m benchmarks.ai_magic TASKS.jsonl --python aivenv/bin/python --limit 100

It adds three runs to a folder of `doctest-complete bench`, and carries on where it was stopped:
``%%ai``, `oneshot`, and `search`, whose questions are answered. With --give-example, `search` gets
the task's first test as a doctest, and `oneshot` is left out.
DOCTEST_COMPLETE_MODEL chooses the embedded model. `bench --report` prints the tables.

The code is taken from each ``%%ai`` reply by this project's own reader, so that prose or a changed
header round it costs nothing, and is graded like any other run.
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
from functools import partial
from pathlib import Path
from typing import Any

from doctest_complete.cli.bench import grading
from doctest_complete.cli.bench.command import add_task_arguments, chosen_tasks
from doctest_complete.cli.bench.generations import Cost
from doctest_complete.cli.bench.problems import Problem
from doctest_complete.cli.bench.rows import Graded, Row, Run, Setup
from doctest_complete.cli.bench.runs import run_all
from doctest_complete.holes.candidate import fill
from doctest_complete.holes.template import read_template
from doctest_complete.judge.result import Result
from doctest_complete.models import open_model
from doctest_complete.models.engines import find_engine
from doctest_complete.models.server import Options, Server
from doctest_complete.models.weights import find_weights
from doctest_complete.prompts.reply import read_reply
from doctest_complete.values import Context
from doctest_complete.values.events import ignore
from doctest_complete.values.settings import Settings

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
    """A shell to `ask`, in the Python that has jupyter-ai, with a server of its own."""
    weights = find_weights(settings).fetch(ignore)
    server = Server(find_engine(settings), Options(str(weights), slots=1))
    script = Path(__file__).with_name("ai_magic_shell.py")
    command = [Path(python).absolute(), script, weights.stem, f"{server.url()}/v1"]
    env = os.environ | {"OPENAI_API_KEY": server.options.key}
    env["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    env.pop("VIRTUAL_ENV", None)  # IPython would put that environment's packages first.
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # In an empty folder, where %%ai finds no .env file to override the key.
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env=env, **pipes) as shell,
    ):
        ask(shell, "Reply with the one word OK.")  # The first request pays for imports.
        yield shell
    server.stop()


def run_task(problem: Problem, shell: subprocess.Popen[str], settings: Settings, name: str) -> Row:
    prompt = problem.task.prompt.rstrip()
    reply = ask(shell, f"{ASK[problem.kind]} Reply with code only.\n\n```python\n{prompt}\n```")
    template = read_template(problem.task, task_flag=problem.kind)
    assert template is not None
    candidate = read_reply(reply["text"], fill(template, {}), template.keys, Context())
    completion = candidate.completion or None
    with grading.open_grader(settings) as grader:
        right = grading.is_right(problem, completion, grader)
    result = Result(
        "UNVERIFIED",
        "Written by %%ai.",
        completion=completion,
        full_output=reply["text"],
        model=name,
    )
    cost = Cost(reply["seconds"] - reply["model_seconds"], reply["model_seconds"], reply["tokens"])
    return Row(problem.key, problem.task.task_id, Graded(result, right, cost, {}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    parser.add_argument("--python", required=True, help="the Python that has jupyter-ai")
    parser.add_argument("--give-example", action="store_true")
    arguments = parser.parse_args()
    settings, folder = Settings.resolve({"seed": 0}), arguments.output
    problems = chosen_tasks(arguments, settings).problems
    model, tell = open_model(settings, ignore), partial(print, flush=True)
    ours = Setup(settings, give_example=arguments.give_example, answer_questions=True)
    # With an example, `oneshot` would only leave the start of the prompt in the server's memory.
    setups = [ours] if arguments.give_example else [ours.baseline, ours]
    theirs = Run(folder, {"strategy": "%%ai", "served": model.name})
    with opened(arguments.python, settings) as shell:
        for problem in problems:
            if problem.key not in theirs.rows:
                theirs.add(row := run_task(problem, shell, settings, model.name))
                tell(f"%%ai {row.task_id}: {row.first.right}, {row.first.cost.seconds:.1f} s")
            run_all([problem], setups, model, folder, tell=tell)


if __name__ == "__main__":
    main()
