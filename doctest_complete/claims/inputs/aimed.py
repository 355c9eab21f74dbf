"""Calls that are aimed at finished code: at its numbers, its switches and its likely slips."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from doctest_complete.claims.inputs import promised
from doctest_complete.claims.inputs.patterns import Pattern, with_keyword
from doctest_complete.claims.inputs.variations import one_changed
from doctest_complete.claims.trees import nodes_in, value_of
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target


def aimed(pattern: Pattern, target: Target, code: Sequence[ast.AST]) -> Iterator[str]:
    """Calls with one argument changed to where bugs tend to show, within what it is promised.

    That is above all at the numbers in the `code`, and at their neighbours.
    """
    constants = (node.value for tree in code for node in nodes_in(tree, ast.Constant))
    numbers = [n for n in constants if isinstance(n, int | float) and not isinstance(n, bool)]
    old, kept = pattern.values, promised(target, [pattern]).borne_out
    changes = list(one_changed(old, map(_roughened, old)))
    for number in dict.fromkeys(each + step for step in (0, 1, -1) for each in numbers):
        changes += one_changed(old, [_reaching(each, number) for each in old])
    for new in changes:
        if all(not was or kept(was) <= kept(now) for was, now in zip(old, new, strict=True)):
            yield pattern.fill(new)


def flagged(source: str, target: Target) -> Iterator[str]:
    """The call, with each of the target's switches set against its default in turn."""
    for parameter in signature_of(target).parameters:
        default = value_of(parameter.default)
        if isinstance(default, bool) and not parameter.positional_only:
            yield with_keyword(source, target.name, parameter.name, repr(not default))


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
