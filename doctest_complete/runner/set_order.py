"""Have code go through its sets in another order, as it may in another process."""

from __future__ import annotations

import ast
from collections.abc import Container
from numbers import Number
from typing import Any

from doctest_complete.claims.trees import last_name, nodes_in
from doctest_complete.runner.asserts import calling
from doctest_complete.source.bindings import mentioned_names

#: Calls that mostly only go through their arguments, so that a list may stand in for a set.
_READERS = {
    *("list", "tuple", "sorted", "min", "max", "iter", "enumerate", "zip", "map", "filter"),
    *("str", "repr", "print", "join", "extend", "fromkeys", "Counter", "deque", "Series"),
    *("chain", "islice", "product", "combinations", "permutations"),
}


class _Items(list[Any]):
    def __repr__(self) -> str:
        return f"{{{super().__repr__()[1:-1]}}}"


def turned(value: Any) -> Any:
    """A set's items backwards, unless they are numbers, whose hashes are the same anywhere.

    >>> letters = {"a", "b"}
    >>> turned({1, 2}), turned(letters) == list(letters)
    ({1, 2}, False)
    """
    if type(value) not in (set, frozenset) or len(value) < 2:
        return value
    items = list(value)
    parts = (part for item in items for part in (item if type(item) is tuple else [item]))
    return value if all(isinstance(part, Number) for part in parts) else _Items(items[::-1])


def makes_a_set(tree: ast.AST) -> bool:
    is_spelt = bool(nodes_in(tree, ast.Set) or nodes_in(tree, ast.SetComp))
    return is_spelt or not mentioned_names(tree).isdisjoint(("set", "frozenset"))


def turn_sets(tree: ast.AST, lines: Container[int] | None = None) -> None:
    """On these lines. With None it is on all, and in any call, though a list may not do there."""
    for node in list(ast.walk(tree)):
        place = node.iter if isinstance(node, ast.comprehension) else node
        if lines is not None and getattr(place, "lineno", 0) not in lines:
            continue
        if isinstance(node, ast.Call) and (lines is None or last_name(node.func) in _READERS):
            node.args = [a if isinstance(a, ast.Starred) else calling(turned, a) for a in node.args]
        elif isinstance(node, ast.For | ast.comprehension):
            node.iter = calling(turned, node.iter)
        elif isinstance(node, ast.Starred | ast.YieldFrom | ast.FormattedValue):
            is_read = not isinstance(getattr(node, "ctx", None), ast.Store)
            node.value = calling(turned, node.value) if is_read else node.value
    ast.fix_missing_locations(tree)
