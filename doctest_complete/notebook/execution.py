"""Run a finished cell in the kernel as IPython would, but for the history."""

from __future__ import annotations

import ast
import asyncio
import builtins
import inspect
import textwrap
from collections.abc import Callable, Collection, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

from IPython.display import display

from doctest_complete.holes.cell import tree_in, without_magics
from doctest_complete.holes.comments import PARTIAL
from doctest_complete.judge.reasons import Why
from doctest_complete.judge.reporting import overruled
from doctest_complete.judge.result import Result
from doctest_complete.runner import options
from doctest_complete.source.bindings import (
    bound_names,
    changed_names,
    free_names,
    root_name,
    tree_of,
)
from doctest_complete.source.credentials import redact
from doctest_complete.source.flow import Flow
from doctest_complete.source.lines import masked
from doctest_complete.source.references import through_functions
from doctest_complete.source.syntax import Definition, Function, Import, as_module, definitions
from doctest_complete.values.words import words_in

_PURE_BUILTINS = set(vars(builtins)) - {"input", "next", "open", "print", "eval", "exec"}
_UNREPEATABLE = {"random", "os", "subprocess", "requests", "getpass", "await"}


def is_for_the_user(result: Result) -> bool:
    """Whether its code stands outside any function, or replaces one that was only named."""
    return not result.name or result.task_type == "STEP" or result.unrun


def define(shell: Any, result: Result) -> Result:
    """Run a result's whole cell. If that raises, the result that comes back is no success."""
    error = execute(shell, result.full_output, partial(_allowed, held_back=result.held_back))
    if not error:
        return result
    failed = overruled(result, Why.RAISED_IN_KERNEL.of(redact(error, shell.user_ns)), fails=True)
    return replace(
        failed,
        full_output=f"{PARTIAL}\n{result.full_output}",
        stop_reason=result.stop_reason or "passed",
    )


def define_only(shell: Any, result: Result) -> bool:
    """Define a result's functions and classes, if that takes nothing that must not run twice."""
    body = _allowed(tree_in(result.full_output).body, result.held_back)
    wanted = _definitions(body, shell.user_ns)
    texts = {ast.dump(statement) for statement in wanted}

    def chosen(body: Sequence[ast.stmt]) -> list[ast.stmt]:
        return [s for s in body if isinstance(s, Definition) or ast.dump(s) in texts]

    # The result cell will draw its constants again, and has to get the same numbers.
    with options.keeping_generators():
        return bool(wanted) and not execute(shell, result.full_output, chosen)


def has_statements(cell: str) -> bool:
    """Whether it does more than import and define."""
    body = tree_in(cell).body
    return cell != without_magics(cell) or not all(isinstance(s, Definition | Import) for s in body)


def execute(
    shell: Any, text: str, chosen: Callable[[list[ast.stmt]], list[ast.stmt]] = list
) -> str:
    """Run the `chosen` statements of a cell, and give the error, if any.

    After an error, the functions and classes are as they were before.
    """
    names, before = shell.user_ns, {}
    try:
        source = shell.transform_cell(text)
        # The compiler's cache is where inspect and tracebacks find a cell's lines.
        filename = shell.compile.cache(source, shell.execution_count, raw_code=text)
        body = shell.compile.ast_parse(source, filename).body
        shown = None if text.rstrip().endswith(";") or not body else body[-1]
        body = chosen(body)
        before = {each.name: names.get(each.name) for each in body if isinstance(each, Definition)}
        codes = [_compiled(shell, each, filename, each is shown) for each in body]
        awaits = any(code.co_flags & inspect.CO_COROUTINE for code in codes)
        (_on_a_loop if awaits else _at_once)(_run(shell, codes))
    except (Exception, SystemExit) as error:
        names.update(before)
        for name in (name for name, value in before.items() if value is None):
            del names[name]
        return f"{type(error).__name__}: {error}"
    return ""


def _definitions(body: Sequence[ast.stmt], names: Mapping[str, Any]) -> list[ast.stmt]:
    """The imports and definitions, with the constants that they use. None, if that is too few."""
    if _may_register(body, names):
        return []
    flow = Flow(body, bound_names)
    places = {at for at, each in enumerate(body) if isinstance(each, Definition | Import)}
    needed = {
        at for place in places for name, end in flow.wanted(place) for at in flow.needs([name], end)
    }
    known = {name for name in names if isinstance(names[name], ModuleType)} | _PURE_BUILTINS
    read = set[str]()
    for at, (statement, uses) in enumerate(zip(body, flow.uses, strict=True)):
        is_constant = _is_constant(statement, known) and uses.binds.isdisjoint(read | uses.reads)
        if at in places or (at in needed and is_constant):
            places.add(at)
            known |= set() if isinstance(statement, Function) else uses.binds
        elif at in needed and not uses.binds <= names.keys():
            return []
        else:
            read |= uses.reads
    return [body[at] for at in sorted(places)]


def _may_register(body: Sequence[ast.stmt], names: Mapping[str, Any]) -> bool:
    """Whether a decorator is, or leads to, something of an earlier cell's that can keep a list."""
    module = as_module(*body)
    decorators = (d for node in ast.walk(module) for d in getattr(node, "decorator_list", ()))
    used = set(map(root_name, decorators)) & (names.keys() - bound_names(module))
    used -= {path[-1].name for path in definitions(module)}  # As in `@radius.setter`.
    behind = through_functions(used, names) & names.keys()
    is_object = (not issubclass(type(names[n]), FunctionType | ModuleType | type) for n in used)
    return any(is_object) or any(issubclass(type(names[name]), list | dict) for name in behind)


def _is_constant(statement: ast.stmt, known: Collection[str]) -> bool:
    """Whether it only binds names, to what is made of `known` ones and is the same each time."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return False
    alone = as_module(statement)
    is_plain = changed_names(alone) == bound_names(alone) and free_names(alone) <= set(known)
    return is_plain and _UNREPEATABLE.isdisjoint(words_in(masked(ast.unparse(statement))))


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
            body = (
                [*ast.parse("pass").body, statement]
                if isinstance(statement, ast.Expr)
                else [statement]
            )
            code = shell.compile(ast.Module(body, []), filename, "exec")
    return code


async def _run(shell: Any, codes: Sequence[CodeType]) -> None:
    for code in codes:
        value = eval(code, shell.user_global_ns, shell.user_ns)
        if code.co_flags & inspect.CO_COROUTINE:
            value = await value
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
