"""Run a finished cell in the kernel as IPython would, but for the history."""

from __future__ import annotations

import ast
import asyncio
import inspect
import textwrap
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from types import CodeType
from typing import Any

from IPython.display import display

from doctest_complete.holes.comments import PARTIAL
from doctest_complete.judge.reasons import Why
from doctest_complete.judge.reporting import overruled
from doctest_complete.judge.result import Result
from doctest_complete.notebook.once import Done
from doctest_complete.source.bindings import bound_names, tree_of
from doctest_complete.source.credentials import redact
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Definition


def is_for_the_user(result: Result) -> bool:
    """Whether its code stands outside any function, or replaces one that was only named."""
    return not result.name or result.task_type == "STEP" or result.unrun


def define(shell: Any, result: Result, done: Done | None = None, *, whole: bool = True) -> Result:
    """Run a result's cell. If that raises, the result that comes back is no success."""
    error = execute(shell, result.full_output, result.held_back, done, whole=whole)
    if not error:
        return result
    failed = overruled(result, Why.RAISED_IN_KERNEL.of(redact(error, shell.user_ns)), fails=True)
    return replace(
        failed,
        full_output=f"{PARTIAL}\n{result.full_output}",
        stop_reason=result.stop_reason or "passed",
    )


def execute(
    shell: Any,
    text: str,
    held_back: Sequence[str] = (),
    done: Done | None = None,
    *,
    whole: bool = True,
) -> str:
    """Run `text`, but for what is `held_back` or `done`. Returns the error, if any.

    Unless `whole`, it ends with the last definition. After an error, the functions and classes
    are as they were before.
    """
    names, before = shell.user_ns, {}
    done = done or Done()
    try:
        source = shell.transform_cell(text)
        # The compiler's cache is where inspect and tracebacks find a cell's lines.
        filename = shell.compile.cache(source, shell.execution_count, raw_code=text)
        body = shell.compile.ast_parse(source, filename).body
        shown = None if text.rstrip().endswith(";") or not body else body[-1]
        while body and not whole and not isinstance(body[-1], Definition):
            body.pop()
        left = done.remaining(_allowed(body, held_back), None)
        before = {each.name: names.get(each.name) for each in left if isinstance(each, Definition)}
        steps = [(each, _compiled(shell, each, filename, each is shown)) for each in left]
        awaits = any(code.co_flags & inspect.CO_COROUTINE for _, code in steps)
        (_on_a_loop if awaits else _at_once)(_run(shell, steps, done))
    except (Exception, SystemExit) as error:
        names.update(before)
        for name in (name for name, value in before.items() if value is None):
            del names[name]
        return f"{type(error).__name__}: {error}"
    return ""


def _allowed(body: Sequence[ast.stmt], held_back: Sequence[str]) -> list[ast.stmt]:
    """The statements that are not held back, and need nothing from one that is."""
    held = {ast.dump(node) for text in held_back for node in tree_of(textwrap.dedent(text)).body}
    roots = [place for place, node in enumerate(body) if ast.dump(node) in held]
    skipped = Flow(body, bound_names).dependents(roots, calls=False) if roots else []
    return [node for place, node in enumerate(body) if place not in skipped]


def _compiled(shell: Any, statement: ast.stmt, filename: str, shown: bool) -> CodeType:
    with shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
        if shown and isinstance(statement, ast.Expr):
            code: CodeType = shell.compile(ast.Expression(statement.value), filename, "eval")
        else:
            # After `pass`, a string is not taken for the notebook's docstring.
            body = [*ast.parse("pass").body * isinstance(statement, ast.Expr), statement]
            code = shell.compile(ast.Module(body, []), filename, "exec")
    return code


async def _run(shell: Any, steps: Sequence[tuple[ast.stmt, CodeType]], done: Done) -> None:
    for statement, code in steps:
        value = eval(code, shell.user_global_ns, shell.user_ns)
        if code.co_flags & inspect.CO_COROUTINE:
            value = await value
        done.add(statement, shell.user_ns)
        if value is not None:
            display(value)


def _at_once(work: Coroutine[None, None, None]) -> None:
    with suppress(StopIteration):
        work.send(None)


def _on_a_loop(work: Coroutine[None, None, None]) -> None:
    """The kernel's own event loop is busy with the magic, so this one runs on a thread."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1, "finished cell") as pool:
            try:
                pool.submit(copy_context().run, loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)
    finally:
        if not loop.is_running():
            loop.close()
