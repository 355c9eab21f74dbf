"""Tell a lookup of the examples' own inputs from an honest table or base case.

Both pair constants with constants. An honest table has keys that no example asks for, and a base
case is about a small input.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from doctest_complete.claims.trees import arguments_of, last_name, nodes_in
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import header_node, mentioned_names, parameters, tree_of
from doctest_complete.source.syntax import is_literal, parse_expression
from doctest_complete.values import Example
from doctest_complete.values.words import mentions

#: The largest number that a base case may be about: in code that repeats itself, and in any.
_BASE_CASE, _TRIVIAL = 5, 2
_TRUTHS = {"True", "False"}


@dataclass(frozen=True)
class Pairing:
    """An example's literal arguments and its output, each as `_spelt` has it."""

    inputs: frozenset[str]
    output: str
    #: Those of them that the prose states. Where that is all of them, this very pairing is the job.
    stated: frozenset[str]


def canned_answers(target: Target, body: ast.Module, examples: Sequence[Example]) -> str:
    """Why the body is no more than its examples' answers, or an empty string."""
    function = header_node(target.header)
    names = {*parameters(function)} - {"self", "cls"} if function else set()
    asked = [row for example in examples if (row := _pairing(example, target))]
    if not names or not asked:
        return ""
    nodes = list(ast.walk(body))
    constants = {_spelt(node) for node in nodes if is_literal(node)}
    used = mentioned_names(body) | mentioned_names(tree_of(target.shown + "\n    pass"))
    is_constant = not any(isinstance(node, ast.Attribute | ast.Global) for node in nodes)
    if is_constant and target.task_type == "FUNCTION_BODY" and used.isdisjoint({*names, "locals"}):
        is_copied = any(row.output in constants - row.stated for row in asked)
        return "it ignores its arguments and returns the example's output" if is_copied else ""
    repeats = target.name in mentioned_names(body) or any(
        isinstance(node, ast.For | ast.While | ast.comprehension) for node in nodes
    )
    is_table = bool(nodes_in(body, ast.Dict)) and not repeats
    assigned = [(ast.unparse(node.targets[0]), node.value) for node in nodes_in(body, ast.Assign)]
    names |= {name for name, value in assigned if _is_input(value, names)}
    is_input, first_values = partial(_is_input, names=names), dict(reversed(assigned))
    keys = {key for node in nodes for key in _keys(node, is_input, first_values)}
    answered = [row for row in asked if row.inputs & keys and row.output in {*constants, "True"}]
    given = {value for row in answered for value in row.inputs}
    if any(not _is_small(key, _TRIVIAL) for key in keys - given):
        return ""
    limit = _BASE_CASE if repeats or len(answered) < len(asked) or keys - given else _TRIVIAL
    suspect = (
        row
        for row in answered
        if not row.stated.issuperset({row.output, *row.inputs & keys} - _TRUTHS)
    )
    if any(is_table or not all(_is_small(k, limit) for k in row.inputs & keys) for row in suspect):
        return "it looks up the examples' own inputs instead of working out the answer"
    return ""


def _pairing(example: Example, target: Target) -> Pairing | None:
    tree, want = tree_of(example.source), parse_expression(example.want)
    match tree.body:
        case [ast.Expr(ast.Compare(_, [ast.Eq()], [right]))] if example.want == "True":
            want = right
    for call in nodes_in(tree, ast.Call) if example.want and not example.raises else ():
        if last_name(call.func) == target.name:
            values = arguments_of(call)
            inputs = {_spelt(each) for each in values if is_literal(each)}
            output = _spelt(want) if want and is_literal(want) else example.want.strip()
            is_example = example.form == "pair" or f"{target.name}(" in target.prose
            said = "" if is_example else f"{target.name.replace('_', ' ')} {target.prose}".lower()
            stated = {each for each in {*inputs, output} - _TRUTHS if mentions(said, each.lower())}
            return Pairing(
                frozenset({*inputs, _spelt(ast.Tuple(values))}), output, frozenset(stated)
            )
    return None


def _spelt(node: ast.AST) -> str:
    """One text for a value, whether it is a list or a tuple, a number or its digits."""
    if isinstance(node, ast.Constant):
        return str(node.value).translate(str.maketrans("[]", "()"))
    return ast.unparse(node).translate(str.maketrans("[]", "()")).replace(",)", ")")


def _is_input(node: ast.expr, names: set[str]) -> bool:
    """Whether an expression is an argument whole, such as ``tuple(xs)`` or ``(a, b)``."""
    match node:
        case ast.Tuple(items) | ast.List(items):
            return bool(items) and all(_is_input(item, names) for item in items)
        case ast.Call(ast.Name("tuple" | "list" | "str" | "repr" | "int"), [inner]):
            return _is_input(inner, names)
    return getattr(node, "id", None) in names


def _keys(
    node: ast.AST, is_input: Callable[[ast.expr], bool], values: Mapping[str, ast.expr]
) -> list[str]:
    """The constants that a node singles an argument out by. `values` are those of the variables."""
    found: list[Any] = []
    match node:
        case ast.Compare(left, [ast.Eq()], [right]) if is_input(left) or is_input(right):
            found = [left, right]
        case ast.Compare(left, [ast.In()], [ast.Tuple(items) | ast.List(items) | ast.Set(items)]):
            # `day in ("Saturday", "Sunday")` is the rule itself.
            found = [i for i in items if is_input(left) and type(getattr(i, "value", 0)) is not str]
        case ast.Match(subject, cases) if is_input(subject):
            found = [getattr(part, "value", None) for c in cases for part in ast.walk(c.pattern)]
        case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get" | "index"), [key, *_]):
            table = values.get(ast.unparse(table), table) if is_input(key) else key
            found = getattr(table, "keys", None) or getattr(table, "elts", [])
            if isinstance(node, ast.Subscript) and not isinstance(table, ast.Dict):
                # Zeros and Nones only pad a list out to the indexes that are asked for.
                found = [ast.Constant(at) for at, n in enumerate(found) if getattr(n, "value", 1)]
    return [_spelt(each) for each in found if isinstance(each, ast.expr) and is_literal(each)]


def _is_small(key: str, limit: int) -> bool:
    number = key.removeprefix("-")
    is_empty = key in ("", "()", "{}", "None", "True", "False")
    return is_empty or (len(number) == 1 and number.isdecimal() and int(number) <= limit)
