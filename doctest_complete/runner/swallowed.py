"""A claim about the code on trial has failed, even if the cell catches that and only prints it."""

from __future__ import annotations

import ast
import sys
import traceback
from collections.abc import Collection
from typing import Any

from doctest_complete.claims.trees import last_name, nodes_in
from doctest_complete.runner.asserts import calling, is_inert
from doctest_complete.runner.faults import is_deliberate
from doctest_complete.source.bindings import gives_a_value, mentioned_names, parameters
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Function, as_module


def names_on_trial(tree: ast.Module, places: Collection[int]) -> set[str]:
    r"""What the statements at these places give, and the cell's functions that are handed that.

    >>> tree = ast.parse("def f(): pass\ndef check(a): pass\ngot = f()\nprint(check(got))")
    >>> sorted(names_on_trial(tree, [0]))
    ['check', 'f', 'got']
    """
    flow = Flow(tree.body)
    given = set[str]().union(*(flow.uses[at].binds for at in flow.dependents(places)))
    others = as_module(*(node for at, node in enumerate(tree.body) if at not in places))
    handed = (call for call in nodes_in(others, ast.Call) if mentioned_names(call) & given)
    functions = {node.name for node in tree.body if isinstance(node, Function)}
    return given | functions.intersection(last_name(call.func) for call in handed)


def unswallow(node: ast.AST, on_trial: set[str], new_lines: frozenset[int]) -> None:
    """A function that gives a value, or has nothing to do with `on_trial`, stays as it is."""
    if isinstance(node, Function):
        if gives_a_value(node) or not (node.name.startswith("test") or node.name in on_trial):
            return
        on_trial = on_trial.union(parameters(node))
    for child in ast.iter_child_nodes(node):
        unswallow(child, on_trial, new_lines)
    if not isinstance(node, ast.Try):
        return
    body = as_module(*node.body)
    claims = [part for part in ast.walk(body) if isinstance(part, ast.stmt) and _is_claim(part)]
    if not claims:
        return
    rows = tuple(row for each in claims for row in range(each.lineno, (each.end_lineno or 0) + 1))
    lines: Any = (rows if mentioned_names(body) & on_trial else (), new_lines)
    for handler in filter(_takes_anything, node.handlers):
        handler.body.insert(0, ast.Expr(calling(let_through, ast.Constant(lines))))
    kind = ast.Name("AssertionError", ast.Load())
    node.handlers.insert(0, ast.ExceptHandler(kind, None, [ast.Raise()]))


def let_through(lines: tuple[Collection[int], Collection[int]]) -> None:
    """Raise what is being handled, if a claim's line crashed, or the new code on the way to one.

    Any other error may be one that the cell waits for, or means to skip.
    """
    claims, new = lines
    error: Any = sys.exc_info()[1]
    (frame, line), *deeper = traceback.walk_tb(error.__traceback__)
    in_the_cell = (at for each, at in deeper if each.f_code.co_filename == frame.f_code.co_filename)
    is_crash = any(at in new for at in in_the_cell) and not is_deliberate(error)
    if line in claims or (is_crash and line < max(claims, default=0)):
        raise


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
