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
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.values import Example
from doctest_complete.values.trials import Outcome

_NOTHING = ("0", "0.0", "[]", "{}", "()", "''", "set()")
_RAISES = ("raises", "assertRaises", "assert_raises")
_CONTAINERS = ("set", "list", "dict", "array", "Series", "DataFrame")
_ABOUT_DATA = ("dtype", "columns", "schema")


def is_ordinary(example: Example) -> bool:
    """Whether it is about more than an edge case: an error, or arguments that are next to nothing.

    >>> calls = "f([3, 1], 0)", "f(-3)", "f(t, 0)", "f([], 2)", "f(0)", "list(f(''))", "f([5])"
    >>> [is_ordinary(Example(call, "1")) for call in calls]
    [True, True, True, False, False, False, False]
    >>> calls = "f(pd.Series([1, 2]))", "f(pd.DataFrame())", "A().size()", "assertRaises(E, f, 4)"
    >>> [is_ordinary(Example(call, "0")) for call in calls]
    [True, False, False, False]
    >>> data = "Series([], dtype=float)", "DataFrame(columns=['a'])", "DataFrame({'a': []})"
    >>> data += "DataFrame({'a': [0]})", "DataFrame(data=rows, columns=[])", "dict(a=0)"
    >>> [is_ordinary(Example(f"f({each})", "0")) for each in data]
    [False, False, False, True, True, True]
    """
    tree = _with_values_in_place(tree_of(f"{example.setup}\n{example.source}"))
    raising, calls = _raising(tree), _telling_calls(tree)
    # A new object, as in `Stack().size()`, is an edge case too where the answer is nothing.
    is_bare = len(nodes_in(tree, ast.Call)) > 1 and example.want in _NOTHING
    is_edge = (bool(calls) or is_bare) and all(c in raising or _is_edge(c) for c in calls)
    return not (example.raises or is_edge)


def with_set_up(examples: Sequence[Example], outcomes: Sequence[Outcome], at: int) -> Example:
    """A doctest, with the earlier lines of its docstring that make it the case that it is."""
    example = examples[at]
    if example.form not in ("doctest", "elsewhere"):
        return example
    earlier = [p for p in range(at) if examples[p].scope == example.scope]
    trees, own = [tree_of(examples[p].source) for p in earlier], tree_of(example.source)
    needed = Flow(trees).needs(mentioned_names(own))
    if _telling_calls(own):
        # In `f([], rng)`, the call that made `rng` is no input of the code on trial.
        needed = [n for n in needed if outcomes[earlier[n]].reached or not _telling_calls(trees[n])]
    return replace(example, setup="\n".join(examples[earlier[n]].source for n in needed))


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


def _with_values_in_place(tree: ast.Module) -> ast.Module:
    r"""A name that is used only once says no more than its value would.

    >>> tree = ast.parse("a = []\nb = []\nx = f(a, b)\nprint(x, b)")
    >>> ast.unparse(_with_values_in_place(tree).body[-1])
    'print(f([], b), b)'
    """
    names, new = nodes_in(tree, ast.Name), dict[ast.expr, ast.expr]()
    for assignment in nodes_in(tree, ast.Assign):
        uses = [name for name in names if name.id == ast.unparse(assignment.targets[0])]
        if len(uses) == 2:
            below = (name for name in uses if name.lineno > (assignment.end_lineno or 0))
            new.update((n, assignment.value) for n in below if isinstance(n.ctx, ast.Load))
    return tree_of(substituted(tree, new))


def _telling_calls(tree: ast.AST) -> list[ast.Call]:
    return list(filter(_is_telling, nodes_in(tree, ast.Call)))


def _is_telling(call: ast.Call) -> bool:
    """One with no arguments, or one that only wraps another, says nothing of the input."""
    name = last_name(call.func)
    is_wrapper = hasattr(builtins, name) or name.startswith(("assert", "approx", "isclose"))
    if is_wrapper and any(isinstance(each, ast.Call) for each in call.args):
        return False
    return bool(arguments_of(call)) and not _is_made_empty(call)


def _is_made_empty(node: ast.expr) -> bool:
    if not (isinstance(node, ast.Call) and last_name(node.func) in _CONTAINERS):
        return False
    named = [each.value for each in node.keywords if each.arg not in _ABOUT_DATA]
    given = [value_of(each) for each in node.args[:1] or named]
    columns = (c for each in given for c in (each.values() if type(each) is dict else [each]))
    return all(column in ([], (), "", None) for column in columns)


def _is_edge(call: ast.Call) -> bool:
    values = list(map(value_of, arguments_of(call)))
    is_slight = (
        not v or (type(v) is list and len(v) == 1 and not isinstance(v[0], Sized)) for v in values
    )
    starts_empty = values[0] == "" or _is_made_empty(arguments_of(call)[0])
    return starts_empty or any(value in ([], (), {}) for value in values) or all(is_slight)
