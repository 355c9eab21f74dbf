"""Measure how often the engine is right, on tasks whose tests it never sees."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from doctest_complete.cli import say
from doctest_complete.cli.bench import report, runs
from doctest_complete.cli.bench.rows import FIXED, Setup, read_runs
from doctest_complete.cli.bench.scores import score_runs
from doctest_complete.cli.bench.subset import Subset, choose
from doctest_complete.models import open_model
from doctest_complete.notebook import terminal
from doctest_complete.values import files
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings, add_flags, given_flags

SWITCHES = {
    "--give-example": "simulate a user who writes the task's first test as a doctest",
    "--give-assert": "the same, with that test as an assert below the stub",
    "--answer-questions": "simulate a user who answers up to two questions",
    "--no-baseline": "do not run oneshot on the same tasks",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_task_arguments(parser)
    for flag, help in SWITCHES.items():
        parser.add_argument(flag, action="store_true", help=help)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--rescore", action="store_true", help="run the tasks again over the stored generations"
    )
    mode.add_argument("--report", action="store_true", help="print the report and run nothing")
    add_flags(parser, without=FIXED)


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `chosen_tasks` reads."""
    parser.add_argument(
        "tasks", nargs="+", metavar="TASKS.jsonl", help="HumanEval-style tasks, or records"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("bench-results"),
        metavar="DIR",
        help="where runs, generations and the report go (default: bench-results)",
    )
    parser.add_argument("--kind", choices=("body", "line"), help="take only tasks of this kind")
    parser.add_argument("--skip", type=_count, default=0, metavar="N", help="pass over N tasks")
    parser.add_argument("--limit", type=_count, metavar="N", help="then take N at most")


def chosen_tasks(arguments: argparse.Namespace, settings: Settings) -> Subset:
    return choose(
        arguments.tasks,
        arguments.output,
        settings,
        kind=arguments.kind,
        skip=arguments.skip,
        limit=arguments.limit,
    )


def main(arguments: argparse.Namespace) -> int:
    _require_extra()
    settings = Settings.resolve(given_flags(arguments))
    settings = replace(settings, seed=settings.seed or 0, **FIXED)
    subset = chosen_tasks(arguments, settings)
    if not arguments.report:
        say(subset.describe())
        given = arguments.give_example or arguments.give_assert
        setup = Setup(settings, given, arguments.answer_questions, arguments.give_assert)
        alone = arguments.no_baseline or setup == setup.baseline
        setups = [setup] if alone else [setup.baseline, setup]
        model = open_model(settings, terminal.ProgressLines(sys.stderr))
        runs.run_all(
            subset.problems, setups, model, arguments.output, rescore=arguments.rescore, tell=say
        )
    _report(subset, arguments.output)
    return 0


def _report(subset: Subset, folder: Path) -> None:
    from doctest_complete.cli.bench import plot

    scores = score_runs(read_runs(folder), [problem.key for problem in subset.problems])
    if not scores:
        raise InputError(f"{folder} holds no run of these tasks. Run them without --report.")
    print(report.as_markdown(subset, scores))
    files.write_atomically(folder / "report.json", report.as_json(subset, scores).encode())
    files.write_atomically(folder / "report.png", plot.as_png(scores))


def _require_extra() -> None:
    if lacking := [name for name in ("matplotlib", "rapidfuzz") if find_spec(name) is None]:
        raise InputError(
            f"bench needs {' and '.join(lacking)}. Install the bench extra: "
            'run pip install ".[bench]" in your clone of doctest_complete.'
        )


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 up, not {text!r}")
    return int(text)
