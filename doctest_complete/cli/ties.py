"""Find the ties in a call's arguments, whose order an exercise may well leave open."""

from __future__ import annotations

from collections.abc import Iterator

from doctest_complete.claims.inputs.patterns import literal_arguments
from doctest_complete.judge.audit.rig import Script
from doctest_complete.source.bindings import tree_of


def tied_columns(script: Script) -> Iterator[int]:
    """Of each list of rows, the places at which two rows are equal.

    >>> from doctest_complete.values import Example
    >>> calls = "f([('a', 1), ('b', 1)])", "f({'a': 1, 'b': 1})", "f([2, 2])", "f([1, 2])"
    >>> [list(tied_columns((Example(call),))) for call in calls]
    [[1], [1], [0], []]
    """
    values = (value for each in script for _, value in literal_arguments(tree_of(each.source)))
    for value in (each for each in values if isinstance(each, list | tuple | dict)):
        rows = map(_cells, value.items() if isinstance(value, dict) else value)
        for at, column in enumerate(zip(*rows, strict=False)):
            if len(set(map(repr, column))) < len(column):
                yield at


def _cells(row: object) -> list[object]:
    if isinstance(row, dict):
        return list(row.values())
    return list(row) if isinstance(row, list | tuple) else [row]
