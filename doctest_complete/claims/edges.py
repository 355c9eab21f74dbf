"""Tell an ordinary case from an edge case, which alone cannot vouch for code."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sized

from doctest_complete.source.bindings import tree_of
from doctest_complete.source.syntax import is_literal
from doctest_complete.values import Example


def is_ordinary(example: Example) -> bool:
    """Whether it is about more than an edge case: an error, or arguments that are next to nothing.

    >>> calls = "f([3, 1], 0)", "f(-3)", "f(t, 0)", "f([], 2)", "f(0)", "list(f(''))", "f([5])"
    >>> [is_ordinary(Example(call, "1")) for call in calls]
    [True, True, True, False, False, False, False]
    """
    tree = tree_of(f"{example.setup}\n{example.source}")
    inside = (
        node for node in ast.walk(tree) if isinstance(node, ast.With) and _expects_error(node)
    )
    raising = {part for node in inside for part in ast.walk(node)}
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and _is_telling(node)]
    is_edge = bool(calls) and all(call in raising or _is_edge(call) for call in calls)
    return not (example.raises or is_edge)


def _expects_error(block: ast.With) -> bool:
    return "raises" in ast.unparse(block.items[0]).lower()


def _is_telling(call: ast.Call) -> bool:
    """One with no arguments, or one that only wraps another, says nothing of the input."""
    arguments = [*call.args, *call.keywords]
    name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
    is_wrapper = hasattr(builtins, name) or name.startswith(("assert", "approx", "isclose"))
    return bool(arguments) and not (is_wrapper and any(isinstance(a, ast.Call) for a in arguments))


def _is_edge(call: ast.Call) -> bool:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    values = [ast.literal_eval(each) if is_literal(each) else ... for each in arguments]
    is_slight = (
        not v or (type(v) is list and len(v) == 1 and not isinstance(v[0], Sized)) for v in values
    )
    return values[0] == "" or any(value in ([], (), {}) for value in values) or all(is_slight)
