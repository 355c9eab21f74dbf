"""Calls that are aimed at finished code: at its numbers, its switches and its likely slips."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from doctest_complete.claims.inputs.patterns import Pattern
from doctest_complete.claims.trees import last_name, nodes_in, value_of
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target


def aimed(pattern: Pattern, code: Sequence[ast.AST]) -> Iterator[str]:
    """Calls with one argument changed to where bugs tend to show.

    That is above all at the numbers in the `code`, and at their neighbours.
    """
    constants = (node.value for tree in code for node in nodes_in(tree, ast.Constant))
    numbers = [n for n in constants if isinstance(n, int | float) and not isinstance(n, bool)]
    changes = [(at, new) for at, old in enumerate(pattern.values) for new in _roughened(old)]
    for number in dict.fromkeys(each + step for step in (0, 1, -1) for each in numbers):
        for at, old in enumerate(pattern.values):
            changes += [(at, new) for new in _reaching(old, number)]
    for at, new in changes:
        yield pattern.fill([*pattern.values[:at], new, *pattern.values[at + 1 :]])


def flagged(source: str, target: Target) -> Iterator[str]:
    """The call, with each of the target's switches set against its default in turn."""
    for parameter in signature_of(target).parameters:
        default = value_of(parameter.default)
        if isinstance(default, bool) and not parameter.positional_only:
            tree, thrown = ast.parse(source), ast.keyword(parameter.name, ast.Constant(not default))
            for call in nodes_in(tree, ast.Call):
                if last_name(call.func) == target.name:
                    call.keywords = [*(k for k in call.keywords if k.arg != thrown.arg), thrown]
            yield ast.unparse(tree)


def _roughened(value: object) -> list[object]:
    """The value with spaces, in another case, out of order, or with an item twice."""
    if isinstance(value, str):
        return [f" {value} ", value.swapcase()] if value else ["a", " Ab a "]
    if isinstance(value, list):
        return [[*value[::-1], value[-1]]] if value else [[2, 1, 2], ["b", "a", "b"]]
    return []


def _reaching(value: object, number: float) -> Iterator[object]:
    """The value, changed so that it, an item of it, or its length is the number."""
    if type(value) is type(number) or type(value) is float:
        yield number if type(value) is int else float(number)
    elif isinstance(value, list | tuple | str) and value:
        if isinstance(value, list) and type(value[-1]) in (int, float):
            yield [*value[:-1], number]
        if isinstance(number, int) and 0 <= number <= 20:
            yield (value * number)[:number]
