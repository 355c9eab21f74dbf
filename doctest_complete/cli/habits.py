"""What all the inputs of a sheet's tests have in common, and an exercise may well promise."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from doctest_complete.claims.inputs.patterns import literal_arguments
from doctest_complete.judge.audit.rig import Script
from doctest_complete.source.bindings import tree_of

#: Fewer lists than this may all be in order because that is quickest to type.
_TELLING = 3


class Habits:
    def __init__(self, scripts: Iterable[Script]) -> None:
        given = [items for script in scripts for items in _lists_in(script)]
        different = {repr(items) for items in given if len(items) > 2}
        self._is_sorted = len(different) >= _TELLING and all(map(_is_sorted, given))
        self._tied = set[int]().union(*map(_tied_columns, given))

    def is_out_of_order(self, script: Script) -> bool:
        return self._is_sorted and not all(map(_is_sorted, _lists_in(script)))

    def has_new_ties(self, script: Script) -> bool:
        return any(_tied_columns(items) - self._tied for items in _lists_in(script))


def _lists_in(script: Script) -> list[list[Any]]:
    values = (value for each in script for _, value in literal_arguments(tree_of(each.source)))
    return [
        list(value.items() if isinstance(value, dict) else value)
        for value in values
        if isinstance(value, list | tuple | dict)
    ]


def _is_sorted(items: list[Any]) -> bool:
    with suppress(TypeError):
        return items == sorted(items)
    return False


def _tied_columns(items: Sequence[Any]) -> set[int]:
    """
    >>> _tied_columns([("a", 1), ("b", 1)]), _tied_columns([2, 2]), _tied_columns([1, 2])
    ({1}, {0}, set())
    """
    rows = (list(each.values()) if isinstance(each, dict) else each for each in items)
    cells = (each if isinstance(each, list | tuple) else [each] for each in rows)
    columns = enumerate(zip(*cells, strict=False))
    return {at for at, column in columns if len(set(map(repr, column))) < len(column)}
