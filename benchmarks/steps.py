"""Grade steps on requests about tables, or grade jupyter-ai's ``%%ai`` on the same weights.

    python -m benchmarks.steps [REQUESTS.toml] [--stored FOLDER] [--first]

For ``%%ai``, install it as in ai_magic.py and add ``--ai aivenv/bin/python``. Its cell holds the
request after the columns and types of every table. All the code in its reply is graded.
The code runs here with no guards, on tables that are made for the purpose.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import io
import statistics
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import ai_magic
from doctest_complete.cli.bench.generations import StoredModel
from doctest_complete.engine.api import open_session
from doctest_complete.models import open_model
from doctest_complete.source.replies import code_blocks
from doctest_complete.values import Task
from doctest_complete.values.events import ignore
from doctest_complete.values.settings import Settings


@dataclass(frozen=True)
class Answer:
    first: str
    seconds: float
    final: str
    status: str = ""


Solve = Callable[[str, dict[str, Any]], Answer]


def notebook(setup: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(setup, names)
    return {name: value for name, value in names.items() if name[0] != "_"}


def outcome(code: str, names: dict[str, Any]) -> Any:
    """What the code ends in: a value that it shows or prints, or what it assigns."""
    *before, last = ast.parse(code).body
    match last:
        case ast.Expr(ast.Call(ast.Name("print" | "display"), [*_, ast.JoinedStr(parts)])):
            shown = [part.value for part in parts if isinstance(part, ast.FormattedValue)][-1]
        case ast.Expr(ast.Call(ast.Name("print" | "display"), [*_, shown])) | ast.Expr(shown):
            pass
        case _:
            before.append(last)
            shown = last.targets[0] if isinstance(last, ast.Assign) else ast.Constant(None)
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(ast.unparse(ast.Module(before, [])), names)
        return eval(ast.unparse(shown), names)


def measured(code: str, measure: str, setup: str) -> Counter[float]:
    names = notebook(setup)
    value = eval(measure, {"value": outcome(code, names)}, names)
    value = pd.Series(value) if isinstance(value, dict) else value
    if isinstance(value, pd.Series | pd.DataFrame):
        value = pd.DataFrame(value).select_dtypes("number")
    numbers = np.asarray(value, dtype=float).ravel()
    return Counter(np.round(numbers[~np.isnan(numbers)], 3).tolist())


def is_right(code: str, task: dict[str, str], setup: str) -> bool:
    """It has the reference's numbers, in any layout, and a table may have key columns too."""
    measure = task.get("measure", "value")
    wanted = measured(task["reference"], measure, setup)
    try:
        found = measured(code, measure, setup)
    except Exception:
        return False
    return not wanted - found and found.total() <= (wanted.total() * 3 if wanted.total() > 1 else 1)


def with_steps(settings: Settings, folder: Path | None, first_only: bool) -> Solve:
    """A stored reply counts for the time that it took when it was written."""
    model = open_model(settings, ignore)
    model = StoredModel(model, folder) if folder else model

    def solve(request: str, names: dict[str, Any]) -> Answer:
        session = open_session(Task(request), settings, namespace=names, model=model)
        with contextlib.closing(session.results()) as results:
            started = time.perf_counter()
            with (
                model.metered()
                if isinstance(model, StoredModel)
                else contextlib.nullcontext() as cost
            ):
                first = next(results)
            seconds = cost.seconds if cost else time.perf_counter() - started
            final = first if first_only else [first, *results][-1]
        return Answer(first.full_output, seconds, final.full_output, final.status)

    return solve


@contextlib.contextmanager
def with_ai_magic(python: str, settings: Settings) -> Iterator[Solve]:
    def solve(request: str, names: dict[str, Any]) -> Answer:
        tables = [
            f"`{name}` is a pandas DataFrame with columns "
            + ", ".join(f"{column} ({dtype})" for column, dtype in table.dtypes.items())
            for name, table in names.items()
            if isinstance(table, pd.DataFrame)
        ]
        reply = ai_magic.ask(shell, "\n".join([*tables, "", request]))
        code = "\n".join(code_blocks(reply["text"]))
        return Answer(code, reply["seconds"], code)

    with ai_magic.opened(python, settings) as shell:
        yield solve


def report(solve: Solve, path: Path, only: list[str]) -> None:
    import tomllib  # It needs Python 3.11.

    tasks = tomllib.loads(path.read_text(encoding="utf-8"))
    setup, rows = tasks.pop("setup"), []
    for name in only or tasks:
        answer = solve(tasks[name]["request"], notebook(setup))
        first, final = (is_right(code, tasks[name], setup) for code in (answer.first, answer.final))
        rows.append((first, final, answer.seconds))
        marks = " then ".join("right" if right else "WRONG" for right in (first, final))
        print(
            f"{name}: {marks} {answer.status} {answer.seconds:.1f} s {answer.final!r}", flush=True
        )
    firsts, finals, seconds = zip(*rows, strict=True)
    print(
        f"Of {len(rows)}, {sum(firsts)} are right at first and {sum(finals)} in the end. "
        f"The median time to the first result is {statistics.median(seconds):.1f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "requests", nargs="?", type=Path, default=Path(__file__).with_suffix(".toml")
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="just these requests")
    parser.add_argument("--stored", type=Path, metavar="FOLDER", help="keep and reuse replies here")
    parser.add_argument("--first", action="store_true", help="stop at the first result")
    parser.add_argument("--ai", metavar="PYTHON", help="grade %%%%ai, with the Python that has it")
    arguments = parser.parse_args()
    settings = Settings.resolve({"seed": 1})
    if arguments.ai:
        with with_ai_magic(arguments.ai, settings) as solve:
            report(solve, arguments.requests, arguments.only)
    else:
        solve = with_steps(settings, arguments.stored, arguments.first)
        report(solve, arguments.requests, arguments.only)


if __name__ == "__main__":
    main()
