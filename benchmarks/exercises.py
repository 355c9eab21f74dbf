"""How often the model fills the gaps of an exercise rightly.

    python -m benchmarks.exercises MBPP.jsonl [--skip 0] [--limit 40] [--out exercises-results]

Each task's own solution has four statements or more, and loses two of them or their values, in
one of four styles that courses use. Its asserts stand below it, but for the last, which is held
out. A result is right if its cell passes them all. Replies are stored, so a run can be repeated
without the model.
"""

from __future__ import annotations

import argparse
import ast
import json
import random
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.hints import passes
from doctest_complete.cli.bench.generations import StoredModel
from doctest_complete.cli.bench.problems import digest
from doctest_complete.engine.api import open_session
from doctest_complete.models import open_model
from doctest_complete.runner import open_runner
from doctest_complete.source.lines import indent_of
from doctest_complete.values import Task
from doctest_complete.values.events import ignore
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Runner

#: The lines that take the place of one, where `head` is what stands before its value.
STYLES = {
    "markers": ("### START CODE HERE ###", "{head}None{colon}", "### END CODE HERE ###"),
    "underscores": ("{head}____{colon}",),
    "dots": ("{head}...{colon}  # TODO",),
    "lines": ("# YOUR CODE HERE", "raise NotImplementedError()"),
}


def with_gaps(source: str, style: str, seed: str) -> str | None:
    rows = source.split("\n")
    kinds = ast.Assign | ast.AugAssign | ast.Return
    kinds = kinds if style == "lines" else kinds | ast.If | ast.While
    nodes = [node for node in ast.walk(ast.parse(source).body[-1]) if isinstance(node, kinds)]
    values = [(node, getattr(node, "test", None) or node.value) for node in nodes]
    worked_out = [(n, v) for n, v in values if v and not isinstance(v, ast.Constant | ast.Name)]
    if len(worked_out) < 2:
        return None
    for node, value in random.Random(seed).sample(worked_out, 2):
        row = rows[node.lineno - 1]
        parts = {"head": row[: value.col_offset].lstrip(), "colon": row[value.end_col_offset :]}
        new = (indent_of(row) + line.format(**parts) for line in STYLES[style])
        rows[node.lineno - 1] = "\n".join(new)
    return "\n".join(rows)


def exercises(path: Path, runner: Runner) -> Iterator[tuple[str, str, str, str]]:
    """The id, the style, the cell and the held-out assert of each."""
    tasks = sorted(map(json.loads, path.read_text().splitlines()), key=digest)
    styles = cycle(STYLES)
    style = next(styles)
    for task in tasks:
        above, _, docstring = task["prompt"].partition("    '''")
        try:
            tree = ast.parse(above + task["canonical_solution"])
        except SyntaxError:
            continue
        function = tree.body[-1]
        if sum(isinstance(node, ast.stmt) for node in ast.walk(function)) <= 4:
            continue
        function.body.insert(0, ast.Expr(ast.Constant(docstring.strip("' \n"))))
        *shown, held_out = map(ast.unparse, ast.parse(task["test"]).body[-1].body)
        source, asserts = ast.unparse(tree), "\n".join(shown)
        cell = with_gaps(source, style, task["task_id"])
        if cell and passes(f"{source}\n{asserts}\n{held_out}", runner):
            yield task["task_id"], style, f"{cell}\n\n{asserts}\n", held_out
            style = next(styles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--limit", type=int, default=40)
    parser.add_argument("--out", type=Path, default=Path("exercises-results"))
    arguments, tally = parser.parse_args(), Counter()
    settings = Settings.resolve({"seed": 1, "fresh": True, "timeout": 1, "budget": 600})
    arguments.out.mkdir(exist_ok=True)
    model = StoredModel(open_model(settings, ignore), arguments.out)
    with open_runner(settings, None) as runner:
        found = exercises(arguments.tasks, runner)
        for name, style, cell, held_out in islice(
            found, arguments.skip, arguments.skip + arguments.limit
        ):
            with model.metered() as cost:
                result = open_session(Task(cell), settings, model=model).final()
            is_right = bool(passes(f"{result.full_output}\n{held_out}", runner))
            (arguments.out / f"{Path(name).name}.json").write_text(json.dumps(result.to_dict()))
            tally.update([(style, is_right), (result.status, is_right)])
            said = f"{len(result.requests)} requests, {cost.seconds:.0f} s"
            print(name, style, result.status, "right" if is_right else "wrong", said, flush=True)
    print(dict(sorted(tally.items())))


if __name__ == "__main__":
    main()
