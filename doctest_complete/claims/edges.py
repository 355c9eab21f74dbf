"""Tell an ordinary case from an edge case, which alone cannot vouch for code."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sized

from doctest_complete.claims.trees import arguments_of, last_name, nodes_in, value_of
from doctest_complete.source.bindings import tree_of
from doctest_complete.values import Example


def is_ordinary(example: Example) -> bool:
    """Whether it is about more than an edge case: an error, or arguments that are next to nothing.

    >>> calls = "f([3, 1], 0)", "f(-3)", "f(t, 0)", "f([], 2)", "f(0)", "list(f(''))", "f([5])"
    >>> [is_ordinary(Example(call, "1")) for call in calls]
    [True, True, True, False, False, False, False]
    """
    tree = tree_of(f"{example.setup}\n{example.source}")
    blocks = (b for b in nodes_in(tree, ast.With) if "raises" in ast.unparse(b.items[0]).lower())
    raising = {call for block in blocks for call in nodes_in(block, ast.Call)}
    calls = list(filter(_is_telling, nodes_in(tree, ast.Call)))
    is_edge = bool(calls) and all(call in raising or _is_edge(call) for call in calls)
    return not (example.raises or is_edge)


def _is_telling(call: ast.Call) -> bool:
    """One with no arguments, or one that only wraps another, says nothing of the input."""
    name = last_name(call.func)
    is_wrapper = hasattr(builtins, name) or name.startswith(("assert", "approx", "isclose"))
    if is_wrapper and any(isinstance(each, ast.Call) for each in call.args):
        return False
    return bool(arguments_of(call))


def _is_edge(call: ast.Call) -> bool:
    values = list(map(value_of, arguments_of(call)))
    is_slight = (
        not v or (type(v) is list and len(v) == 1 and not isinstance(v[0], Sized)) for v in values
    )
    return values[0] == "" or any(value in ([], (), {}) for value in values) or all(is_slight)
