"""A claim about the code on trial has failed, even if the cell catches that and only prints it."""

from __future__ import annotations

import ast
import sys
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from doctest_complete.claims.stated.cell import RAISES
from doctest_complete.claims.trees import arguments_of, called_names, last_name, nodes_in
from doctest_complete.runner.asserts import calling, is_inert
from doctest_complete.runner.faults import reduce_fault
from doctest_complete.source.bindings import bound_names, gives_a_value, mentioned_names, parameters
from doctest_complete.source.syntax import Function, as_module

#: No code can spell this name.
_FAILURES = "@failures"


def harnesses(tree: ast.Module, on_trial: set[str]) -> set[str]:
    r"""The cell's functions that are handed the code on trial or its result, and expect a value.

    >>> tree = ast.parse("def check(a, b): assert a == b\ncheck(f(1), 2)\nprint(f(1))")
    >>> harnesses(tree, {"f"})
    {'check'}
    """
    kept = (n for n in nodes_in(tree, ast.Assign) if mentioned_names(n.value) & on_trial)
    given = on_trial.union(*map(bound_names, kept))
    calls = (call for call in nodes_in(tree, ast.Call) if mentioned_names(call) & given)
    handed = {last_name(call.func) for call in calls}
    functions = (node for node in tree.body if isinstance(node, Function) and node.name in handed)
    return {node.name for node in functions if any(map(_expects_a_value, _claims_in(node)))}


def unswallow(node: ast.AST, on_trial: set[str], new_lines: frozenset[int]) -> None:
    """A function that gives a value, or has nothing to do with `on_trial`, stays as it is."""
    if isinstance(node, Function):
        is_about_it = node.name.startswith("test") or {node.name, *mentioned_names(node)} & on_trial
        if gives_a_value(node) or not is_about_it:
            return
        on_trial = on_trial.union(parameters(node) if node.name in on_trial else ())
    for child in ast.iter_child_nodes(node):
        unswallow(child, on_trial, new_lines)
    if isinstance(node, ast.With) and _is_tested_inside(node):
        outside = calling(raising_again, ast.List([], ast.Load()))
        node.items.insert(-1, ast.withitem(outside, ast.Name(_FAILURES, ast.Store())))
        node.items.append(ast.withitem(calling(noting, ast.Name(_FAILURES, ast.Load()))))
    if not (isinstance(node, ast.Try) and (claims := _claims_in(body := as_module(*node.body)))):
        return
    rows = tuple(row for each in claims for row in range(each.lineno, (each.end_lineno or 0) + 1))
    last = max((each.lineno for each in claims if _expects_a_value(each)), default=0)
    lines: Any = (rows if mentioned_names(body) & on_trial else (), last, new_lines)
    for handler in filter(_takes_anything, node.handlers):
        handler.body.insert(0, ast.Expr(calling(let_through, ast.Constant(lines))))
    kind = ast.Name("AssertionError", ast.Load())
    node.handlers.insert(0, ast.ExceptHandler(kind, None, [ast.Raise()]))


def let_through(lines: tuple[Collection[int], int, Collection[int]]) -> None:
    """Raise what is being handled, if a claim crashed, or new code above one that expects a value.

    Any other error may be one that the cell waits for, or means to skip.
    """
    claims, last_expecting, new = lines
    error: Any = sys.exc_info()[1]
    (frame, line), *deeper = traceback.walk_tb(error.__traceback__)
    in_the_cell = (at for each, at in deeper if each.f_code.co_filename == frame.f_code.co_filename)
    is_crash = any(at in new for at in in_the_cell) and not reduce_fault(error).deliberate
    if line in claims or (is_crash and line < last_expecting):
        raise


@contextmanager
def raising_again(failures: list[AssertionError]) -> Iterator[list[AssertionError]]:
    """Stands outside a context manager, which may hide what `noting` saw inside it."""
    yield failures
    for failure in failures:
        raise failure


@contextmanager
def noting(failures: list[AssertionError]) -> Iterator[None]:
    try:
        yield
    except AssertionError as failure:
        failures.append(failure)
        raise


def _is_tested_inside(node: ast.With) -> bool:
    """Not so where a failure is expected, or looked at afterwards: ``with Collector() as seen``."""
    item, claims = node.items[-1], _claims_in(as_module(*node.body))
    is_bare = isinstance(item.context_expr, ast.Call) and not arguments_of(item.context_expr)
    is_for_later = item.optional_vars and not any(
        mentioned_names(item) & mentioned_names(claim) for claim in claims
    )
    is_expected = any(name.startswith(RAISES) for each in node.items for name in called_names(each))
    return bool(claims) and not (is_expected or (is_bare and is_for_later))


def _claims_in(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt) and _is_claim(node)]


def _expects_a_value(claim: ast.stmt) -> bool:
    is_near = not called_names(claim).isdisjoint(("abs", "isclose", "allclose"))
    return not isinstance(claim, ast.Assert) or is_near or bool(nodes_in(claim.test, ast.Eq))


def _is_claim(node: ast.stmt) -> bool:
    """``assert False`` and its like only mark a line that an exception should have skipped."""
    match node:
        case ast.Assert(test):
            return not is_inert(test)
        case ast.Expr(ast.Call(callee, [one, other, *_])):
            return last_name(callee).startswith("assert") and not all(map(is_inert, (one, other)))
    return False


def _takes_anything(handler: ast.ExceptHandler) -> bool:
    """One that looks at the error, or at the case, may have been waiting for it."""
    is_broad = handler.type is None or ast.unparse(handler.type) in ("Exception", "BaseException")
    looking = ast.If | ast.IfExp | ast.Assert | ast.Compare
    looks = any(isinstance(node, looking) for node in ast.walk(handler))
    return is_broad and not looks and "isinstance" not in mentioned_names(handler)
