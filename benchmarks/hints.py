"""How often ``--explain`` names the line of a planted bug.

    python -m benchmarks.hints MBPP.jsonl [--limit 40]

Each task's own solution gets one bug that its asserts catch, and has four statements or more.
Half the bugs are slips of an operator or a constant, of the kinds that a hint tries to mend by
itself. The other half are a wrong variable, which takes the model to mend.
"""

from __future__ import annotations

import argparse
import ast
import json
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from doctest_complete import complete
from doctest_complete.judge.audit.mutants import mutants
from doctest_complete.runner import open_runner
from doctest_complete.source.bindings import bound_names
from doctest_complete.values import Example
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Runner


def slips(source: str, function: ast.FunctionDef) -> Iterator[tuple[int, str]]:
    return ((each.line, each.source) for each in mutants(source, function))


def wrong_variables(source: str, function: ast.FunctionDef) -> Iterator[tuple[int, str]]:
    rows, own = source.split("\n"), sorted(bound_names(function))
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in own:
            row, at = rows[node.lineno - 1], node.lineno
            for other in (name for name in own if name != node.id):
                new = row[: node.col_offset] + other + row[node.end_col_offset :]
                yield at, "\n".join([*rows[: at - 1], new, *rows[at:]])


def passes(cell: str, runner: Runner) -> bool | None:
    """None for code that does not end."""
    trial = runner.run(Program(cell), (Example("pass"),), 1)
    return None if trial.outcomes[0].halt else trial.load_fault is None


def planted(task: dict[str, str], plant: Callable, runner: Runner) -> tuple[int, str] | None:
    """The line of a bug, and the cell that has it."""
    try:
        header = task["prompt"].rstrip().split("\n")
        start = next(at for at, row in enumerate(header) if row.startswith("def "))
        tree = ast.parse("\n".join([*header[: start + 1], task["canonical_solution"]]))
    except SyntaxError:
        return None
    source = ast.unparse(tree)
    function = ast.parse(source).body[-1]
    asserts = ast.unparse(ast.Module(ast.parse(task["test"]).body[-1].body, []))
    is_long = sum(isinstance(node, ast.stmt) for node in ast.walk(function)) > 4
    if not (
        is_long and isinstance(function, ast.FunctionDef) and passes(f"{source}\n{asserts}", runner)
    ):
        return None
    bugs = list(plant(source, function))
    random.Random(task["task_id"]).shuffle(bugs)
    cells = ((line, f"{text}\n\n{asserts}") for line, text in bugs[:10])
    return next((pair for pair in cells if passes(pair[1], runner) is False), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--limit", type=int, default=40)
    arguments, tally = parser.parse_args(), Counter()
    with open_runner(Settings(timeout=1), None) as runner:
        for task in map(json.loads, arguments.tasks.read_text().splitlines()):
            plant = (slips, wrong_variables)[tally.total() % 2]
            if tally.total() < arguments.limit and (bug := planted(task, plant, runner)):
                started = time.perf_counter()
                line = complete(bug[1], explain=True, seed=1, max_iterations=1).explanation.line
                outcome = "right" if line == bug[0] else "wrong" if line else "no line"
                tally[plant.__name__, outcome] += 1
                print(
                    task["task_id"],
                    plant.__name__,
                    outcome,
                    f"{time.perf_counter() - started:.0f} s",
                    flush=True,
                )
    print(dict(tally))


if __name__ == "__main__":
    main()
