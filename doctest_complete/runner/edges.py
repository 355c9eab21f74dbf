"""Tell an ordinary call from an edge case, by what the code was really given."""

from __future__ import annotations

import ast
import gc
import inspect
import linecache
import traceback
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from numbers import Number
from types import CodeType, FrameType, FunctionType
from typing import Any

from doctest_complete.claims.stated.cell import RAISES, has_assert
from doctest_complete.claims.trees import last_name, nodes_in
from doctest_complete.runner.arguments import DATA, fields
from doctest_complete.source import inert
from doctest_complete.source.bindings import gives_a_value, tree_of
from doctest_complete.source.syntax import first_line
from doctest_complete.values.trials import CallKind

_CONTAINERS = (list, tuple, set, frozenset, dict, deque, range)


class SeenCall:
    """A call in the cell, as it began. `kind` is None where it had no input."""

    def __init__(self, frame: FrameType) -> None:
        self._object, given = _given(frame)
        self._given = list(map(_as_numbers, given))
        self.makes_an_object = frame.f_code.co_name == "__init__"
        self._expects_an_error = any(
            line in _meant_to_raise(_source(caller))
            for caller, line in traceback.walk_stack(frame)
            if caller.f_code.co_filename.startswith((frame.f_code.co_filename, "<example"))
            if caller is not frame
        )
        self._are_slight = all(map(_is_slight, self._given))
        self._holds_data = _holds_data(self._object)
        self._is_new = self._object is not None and _is_slight(self._object)
        self._gave_nothing = False
        #: These make it an edge case, unless the call fills them, as it does a memo.
        self._empty = [value for value in self._given if _size(value) == 0]

    def look(self, gave: object = None) -> None:
        """While it runs, and as it ends."""
        self._empty = [value for value in self._empty if _size(value) == 0]
        self._is_new = self._is_new and _is_slight(self._object)
        self._gave_nothing = gave is not None and gave is not False and _is_nothing(gave)

    @property
    def kind(self) -> CallKind | None:
        if self._expects_an_error:
            return "error"
        if self._given:
            first = self._given[0]
            is_edge = (type(first) is str and not first) or bool(self._empty)
            return "edge" if is_edge or (self._are_slight and not self._holds_data) else "ordinary"
        is_edge = self._is_new or (self._gave_nothing and not self._holds_data)
        return None if self._object is None else "edge" if is_edge else "ordinary"


def passes_work_on(frame: FrameType) -> bool:
    """Whether it is a function of the cell that a claim may call, and no test or helper of one."""
    return frame.f_code.co_firstlineno in _plain_functions(_source(frame))


def kinds_of(calls: Collection[SeenCall]) -> frozenset[CallKind]:
    """The making of an object says nothing of a method that is then called."""
    telling = [call for call in calls if not call.makes_an_object] or calls
    return frozenset(call.kind for call in telling if call.kind)


def _source(frame: FrameType) -> str:
    return "".join(linecache.getlines(frame.f_code.co_filename))


@lru_cache(maxsize=8)
def _plain_functions(source: str) -> set[int]:
    """The first lines of the functions that are no tests, nor helpers of tests."""
    functions = nodes_in(tree_of(source), ast.FunctionDef)
    return {first_line(node) for node in functions if gives_a_value(node) and not has_assert(node)}


@lru_cache(maxsize=8)
def _meant_to_raise(source: str) -> set[int]:
    lines = set[int]()
    for node in ast.walk(tree_of(source)):
        match node:
            case ast.With([ast.withitem(ast.Call(head)), *_]) | ast.Call(head):
                is_meant = last_name(head).startswith(RAISES)
            case ast.Try(handlers=[ast.ExceptHandler(body=[ast.Pass()]), *_]):
                is_meant = has_assert(node)
            case _:
                continue
        lines.update(range(node.lineno, (node.end_lineno or 0) + 1) if is_meant else ())
    return lines


def _given(frame: FrameType) -> tuple[object, list[object]]:
    """The object of a method, if it holds anything, and the arguments that are no defaults."""
    names, rest, keywords, values = inspect.getargvalues(frame)
    first = values.get(names[0]) if names else None
    is_bound = names[:1] == ["self"] or (names[:1] == ["cls"] and inert.is_a(first, type))
    named = {n: values[n] for n in names[is_bound:] if n in values and n.isidentifier()}
    defaults = _defaults(frame.f_code, id(frame.f_code)) if named else {}
    given = [value for name, value in named.items() if value is not defaults.get(name, ...)]
    # A generator that was begun earlier may have bound these two names anew.
    if type(values.get(rest or "")) is tuple:
        given += values[rest or ""]
    if type(values.get(keywords or "")) is dict:
        given += values[keywords or ""].values()
    owner = first if names[:1] == ["self"] and _held(first) else None
    return owner, given if given or owner is not None else list(named.values())


@lru_cache(maxsize=64)
def _defaults(code: CodeType, identity: int) -> dict[str, object]:
    """A frame does not say which function it runs. Equal code may have other defaults."""
    for function in gc.get_referrers(code):
        if type(function) is FunctionType:
            parameters = inspect.signature(function, follow_wrapped=False).parameters
            return {name: parameter.default for name, parameter in parameters.items()}
    return {}


def _as_numbers(value: object) -> object:
    """A tensor as the array, or the one number, that it holds."""
    numbers = inert.as_array(value)
    return value if numbers is value else numbers[()]


def _size(value: Any) -> int | None:
    """That of a container, an array or a table. None of the user's code is run to find it."""
    with suppress(Exception):  # A lazy table has no rows yet.
        if type(value).__name__ in DATA and inert.is_library(inert.home(value)):
            return int(value.shape[0])
        return next(kind.__len__(value) for kind in _CONTAINERS if inert.is_a(value, kind))
    return None


def _held(value: object) -> list[object]:
    """The attributes of one of the user's objects, or itself where it is a container."""
    if _size(value) is not None:
        return [value]
    return [] if inert.is_library(inert.home(value)) else list(fields(value).values())


def _holds_data(owner: object) -> bool:
    """Whether an object has items, and not only a name, settings or empty buckets."""
    parts = (part for part in _held(owner) if _size(part))
    return any(type(p) is not list or any(_size(item) != 0 for item in p[:100]) for p in parts)


def _is_nothing(value: object) -> bool:
    is_scalar = issubclass(type(value), Number | str | bytes | None)
    return not value if is_scalar and inert.is_library(inert.home(value)) else _size(value) == 0


def _is_slight(value: Any) -> bool:
    """
    >>> [_is_slight(value) for value in (0, None, "", [5], -3, [0, 0], ["ab"], [[1, 2]])]
    [True, True, True, True, False, False, False, False]
    """
    is_single = (
        type(value) is list and len(value) == 1 and issubclass(type(value[0]), Number | None)
    )
    return is_single or all(map(_is_nothing, _held(value) or [value]))
