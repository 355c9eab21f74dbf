"""Tell an ordinary case from an edge case, which alone cannot vouch for code."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence, Sized
from dataclasses import replace

from doctest_complete.claims.stated.cell import has_assert
from doctest_complete.claims.trees import (
    arguments_of,
    called_names,
    last_name,
    nodes_in,
    substituted,
    value_of,
)
from doctest_complete.source.bindings import Comprehension, tree_of
from doctest_complete.source.syntax import as_module
from doctest_complete.values import Example

_NOTHING = ("0", "0.0", "[]", "{}", "()", "''", "set()")
_RAISES = ("raises", "assertRaises", "assert_raises")
_CONTAINERS = ("set", "list", "dict", "array", "Series", "DataFrame")
_ABOUT_DATA = ("dtype", "columns", "schema")
#: Reading all the lines above each example would take seconds in a long docstring.
_LINES_ABOVE = 10
_KEEPS_NAMES = ast.For | ast.While | Comprehension | ast.JoinedStr


def is_ordinary(example: Example) -> bool:
    """Whether it is about more than an edge case: an error, or arguments that are next to nothing.

    >>> calls = "f([3, 1], 0)", "f(-3)", "f(t, 0)", "f([], 2)", "f(0)", "list(f(''))", "f([5])"
    >>> [is_ordinary(Example(call, "1")) for call in calls]
    [True, True, True, False, False, False, False]
    >>> calls = "f(pd.Series([1, 2]))", "f(pd.DataFrame())", "A().size()", "assertRaises(E, f, 4)"
    >>> [is_ordinary(Example(call, "0")) for call in calls]
    [True, False, False, False]
    >>> data = "Series([], dtype=float)", "DataFrame(columns=['a'])", "DataFrame({'a': []})"
    >>> data += "DataFrame({'a': [0]})", "DataFrame(data=rows, columns=[])", "g.set(0, 2)"
    >>> [is_ordinary(Example(f"f({each})", "0")) for each in data]
    [False, False, False, True, True, True]
    """
    tree = tree_of(f"{example.setup}\n{example.source}")
    raising = _raising(tree)
    calls = list(filter(_is_telling, nodes_in(tree, ast.Call)))
    # A new object, as in `Stack().size()`, is an edge case too where the answer is nothing.
    is_bare = len(nodes_in(tree, ast.Call)) > 1 and example.want in _NOTHING
    is_edge = (bool(calls) or is_bare) and all(c in raising or _is_edge(c) for c in calls)
    return not (example.raises or is_edge)


def spelt_out(example: Example, earlier: Sequence[Example]) -> Example:
    """With its names' values in their place, so that no name hides an edge case.

    >>> earlier = [Example("none = []"), Example("memo = {}"), Example("x = f(none, memo)")]
    >>> spelt_out(Example("print(x)", "0"), earlier).source
    'print(f([], memo))'
    """
    # In an edge case, a call that only made an argument would pass for the input.
    if example.free or not is_ordinary(example):
        return example
    lines = [each.source for each in earlier if each.scope == example.scope][-_LINES_ABOVE:]
    set_up, own = tree_of(example.setup), tree_of(example.source)
    whole = tree_of("\n".join([example.setup, *lines, example.source]))
    body = tree_of(substituted(whole, _values_used_once(whole))).body
    parts = body[: len(set_up.body)], body[len(body) - len(own.body) :]
    setup, source = (ast.unparse(as_module(*part)) for part in parts)
    return replace(example, setup=setup, source=source) if body else example


def without_forgotten_outputs(examples: Sequence[Example]) -> list[Example]:
    """A call with no output counts beside one that expects something, if it never shows any."""
    answering = {name for e in examples for name in _answering(e)}
    mute = [
        e for e in examples if e.form == "doctest" and not (e.want or has_assert(tree_of(e.source)))
    ]
    if len(mute) == len(examples):
        return []
    return [e for e in examples if e not in mute or not called_names(tree_of(e.source)) & answering]


def _answering(example: Example) -> set[str]:
    """The names of the calls from which it expects a result, and no error."""
    tree = tree_of(f"{example.setup}\n{example.source}")
    expects = (example.want or has_assert(tree)) and not example.raises
    return called_names(tree, but=_raising(tree)) if expects else set()


def _raising(tree: ast.AST) -> set[ast.Call]:
    blocks = filter(_expects_an_error, ast.walk(tree))
    return {call for block in blocks for call in nodes_in(block, ast.Call)}


def _expects_an_error(node: ast.AST) -> bool:
    match node:
        case ast.With([ast.withitem(head), *_]) | ast.Call(head):
            return last_name(getattr(head, "func", head)).startswith(_RAISES)
        case ast.Try(handlers=[ast.ExceptHandler(body=[ast.Pass()]), *_]):
            return True
    return False


def _values_used_once(tree: ast.Module) -> dict[ast.expr, ast.expr]:
    """Not so in a loop or an f-string, as a later argument such as a memo, or for an object that
    was given its state."""
    names, calls = nodes_in(tree, ast.Name), nodes_in(tree, ast.Call)
    kept = {each for call in calls for each in arguments_of(call)[1:]}
    holders = (node for node in ast.walk(tree) if isinstance(node, _KEEPS_NAMES))
    kept.update(name for holder in holders for name in nodes_in(holder, ast.Name))
    owners = {getattr(call.func, "value", call.func) for call in calls}
    values = dict[ast.expr, ast.expr]()
    for node in nodes_in(tree, ast.Assign):
        uses = [name for name in names if name.id == ast.unparse(node.targets[0])]
        has_state = isinstance(node.value, ast.Call) and arguments_of(node.value)
        for name in uses if len(uses) == 2 else ():
            is_read = isinstance(name.ctx, ast.Load) and name.lineno > (node.end_lineno or 0)
            if is_read and name not in kept and not (has_state and name in owners):
                values[name] = node.value
    return values


def _is_telling(call: ast.Call) -> bool:
    """One with no arguments, or one that only wraps another, says nothing of the input."""
    name = last_name(call.func)
    is_wrapper = hasattr(builtins, name) or name.startswith(("assert", "approx", "isclose"))
    if is_wrapper and any(isinstance(each, ast.Call) for each in call.args):
        return False
    return bool(arguments_of(call))


def _is_made_empty(node: ast.expr) -> bool:
    if not (isinstance(node, ast.Call) and last_name(node.func) in _CONTAINERS):
        return False
    named = [each.value for each in node.keywords if each.arg not in _ABOUT_DATA]
    given = filter(None, map(value_of, (*node.args, *named)))
    return all(type(each) is dict and all(c == [] for c in each.values()) for each in given)


def _is_edge(call: ast.Call) -> bool:
    values = list(map(value_of, arguments_of(call)))
    is_slight = (
        not v or (type(v) is list and len(v) == 1 and not isinstance(v[0], Sized)) for v in values
    )
    starts_empty = values[0] == "" or any(map(_is_made_empty, (call, arguments_of(call)[0])))
    return starts_empty or any(value in ([], (), {}) for value in values) or all(is_slight)
