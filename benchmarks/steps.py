"""Steps beside jupyter-ai's ``%%ai`` on the same weights and engine, request by request.

    python -m benchmarks.steps [REQUESTS.toml] --python aivenv/bin/python

Install ``%%ai`` as in ai_magic.py. Its cell holds the request after the columns and types of every
table, and all the code in its reply is graded. Ours is typed in a real kernel after a pause, in
which the model may read ahead. Its first result is graded, and is then run as the next cell.
The code runs here with no guards, on tables that are made for the purpose.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import io
import os
import statistics
import subprocess
import tempfile
import time
import uuid
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from benchmarks import ai_magic
from doctest_complete.source.replies import code_blocks
from doctest_complete.tables import frames
from doctest_complete.values.settings import ENV_PREFIX, Settings
from tests.kernel import Kernel


@dataclass(frozen=True)
class Answer:
    code: str
    seconds: float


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


def as_pandas(value: Any) -> Any:
    if isinstance(value, pl.DataFrame):
        dated = value.with_columns(pl.col(pl.Date).cast(pl.Datetime))
        return pd.DataFrame(dated.to_dict(as_series=False))
    return pd.Series(value.to_list()) if isinstance(value, pl.Series) else value


def measured(code: str, measure: str, setup: str) -> Counter[float]:
    names = notebook(setup)
    value = as_pandas(outcome(code, names))
    value = eval(measure, {"value": value}, {name: as_pandas(v) for name, v in names.items()})
    value = pd.Series(value) if isinstance(value, dict) else value
    if isinstance(value, pd.Series | pd.DataFrame):
        value = pd.DataFrame(value).select_dtypes("number")
    numbers = np.asarray(value, dtype=float).ravel()
    return Counter(np.round(numbers[~np.isnan(numbers)], 3).tolist())


def is_right(code: str, task: dict[str, str], setup: str, in_pandas: str) -> bool:
    """It has the reference's numbers, in any layout, and a table may have key columns too."""
    measure = task.get("measure", "value")
    wanted = measured(task["reference"], measure, in_pandas)
    try:
        found = measured(code, measure, setup)
    except Exception:
        return False
    return not wanted - found and found.total() <= (wanted.total() * 3 if wanted.total() > 1 else 1)


def silently(kernel: Kernel, expression: str) -> Any:
    """Its value, got without a cell that the model would read."""
    content = {"code": "", "silent": True, "user_expressions": {"value": expression}}
    reply = kernel.finish(kernel.send("execute_request", content)).reply
    return ast.literal_eval(reply["user_expressions"]["value"]["data"]["text/plain"])


def ask_step(kernel: Kernel, request: str) -> Answer:
    started = time.perf_counter()
    # As a notebook sends it. In a console, the cell would wait for the final result.
    cell = f"%%complete --seed 1 --fresh --out _result\n{request}"
    run = kernel.run(cell, {"cellId": uuid.uuid4().hex}, allow_stdin=True)
    seconds = time.perf_counter() - started
    while silently(kernel, "_result.comparing"):  # It would take the cores from %%ai.
        time.sleep(0.5)
    return Answer(run.next_input or "", seconds)


def ask_ai(shell: subprocess.Popen[str], request: str, names: dict[str, Any]) -> Answer:
    tables = [
        f"`{name}` is a {frames.library(table)} DataFrame with columns "
        + ", ".join(f"{field.name} ({field.dtype})" for field in frames.fields(table))
        for name, table in names.items()
        if frames.is_frame(table)
    ]
    reply = ai_magic.ask(shell, "\n".join([*tables, "", request]))
    return Answer("\n".join(code_blocks(reply["text"])), reply["seconds"])


def main() -> None:
    import tomllib  # It needs Python 3.11.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "requests", nargs="?", type=Path, default=Path(__file__).with_suffix(".toml")
    )
    parser.add_argument("--python", required=True, help="the Python that has jupyter-ai")
    parser.add_argument("--pause", type=float, default=10, help="seconds to type a request")
    parser.add_argument("--polars", action="store_true", help="make the tables with polars")
    arguments = parser.parse_args()
    tasks = tomllib.loads(arguments.requests.read_text(encoding="utf-8"))
    setup = in_pandas = tasks.pop("setup")
    if arguments.polars:
        setup = setup.replace("pandas as pd", "polars as pl").replace("pd.", "pl.")
    settings = Settings.resolve()
    own = {name: value for name, value in os.environ.items() if name.startswith(ENV_PREFIX)}
    own[f"{ENV_PREFIX}CACHE_DIR"] = str(settings.cache_path)
    rows = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        Kernel(folder, own) as kernel,
        ai_magic.opened(arguments.python, settings) as shell,
    ):
        kernel.run("%load_ext doctest_complete")
        for name, task in tasks.items():
            kernel.run(setup)
            time.sleep(arguments.pause)
            answers = {"%%complete": ask_step(kernel, task["request"])}
            answers["%%ai"] = ask_ai(shell, task["request"], notebook(setup))
            for tool, answer in answers.items():
                right = is_right(answer.code, task, setup, in_pandas)
                rows[tool].append((right, answer.seconds))
                print(f"{tool} {name}: {right}, {answer.seconds:.1f} s {answer.code!r}", flush=True)
            kernel.run(answers["%%complete"].code)
    for tool, results in rows.items():
        rights, seconds = zip(*results, strict=True)
        print(f"{tool}: {sum(rights)} of {len(tasks)}, median {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    main()
