"""Tell an ordinary call from an edge case, by what the code was really given."""

from __future__ import annotations

import dis
import inspect
from collections import deque
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from numbers import Number
from types import FrameType
from typing import Any

from doctest_complete.claims.trees import value_of
from doctest_complete.runner.arguments import DATA, fields
from doctest_complete.source import inert
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.syntax import Function, definitions, first_line
from doctest_complete.values.trials import Input

_CONTAINERS = (list, tuple, set, frozenset, dict, deque, range)
#: The instructions at which a frame is left without an exception.
_LEAVES = ("RETURN", "YIELD", "RESUME")


class SeenCall:
    """One call into the code on trial. `kind` is None where it has no input to speak of."""

    def __init__(self, frame: FrameType, source: str) -> None:
        given = _given(frame, _defaults(source).get(frame.f_code.co_firstlineno, {}))
        self.makes_an_object = frame.f_code.co_name == "__init__"
        self._self = frame.f_locals.get("self")
        # Among more arguments, an empty one is where the work is gathered, as in a search.
        self._empty = [value for value in given[1:] if _size(value) == 0 and len(given) == 2]
        self.kind: Input | None = None
        if given:
            self.kind = "edge" if _is_empty(given[0]) or all(map(_is_slight, given)) else "ordinary"

    def left(self, frame: FrameType, gave: object) -> None:
        """An empty argument that the call fills, such as a memo, makes no edge case."""
        if not dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(_LEAVES):
            self.kind = "error"
        elif any(_size(value) == 0 for value in self._empty):
            self.kind = "edge"
        elif self.kind is None and self._self is not None and gave is not None:
            # A method with no arguments is about its object, as in `Stack().size()`.
            is_blank = _is_empty(self._self) if type(gave) is bool else _is_nothing(gave)
            self.kind = "edge" if is_blank else "ordinary"


def inputs_of(calls: Collection[SeenCall]) -> frozenset[Input]:
    """The making of an object says nothing of a method that is then called."""
    telling = [call for call in calls if not call.makes_an_object] or calls
    return frozenset(call.kind for call in telling if call.kind)


def _given(frame: FrameType, defaults: Mapping[str, object]) -> list[object]:
    """The arguments, without those at their defaults, unless a function then has none."""
    names, rest, _, values = inspect.getargvalues(frame)
    named = [n for n in names if n in values and n.isidentifier() and n not in ("self", "cls")]
    given = [values[n] for n in named if n not in defaults or _differs(values[n], defaults[n])]
    given += values.get(rest or "", ())
    return given if given or named != names else [values[name] for name in named]


def _differs(value: object, default: object) -> bool:
    """A default that is no literal is `...`, and its parameter is taken to have been left alone."""
    with suppress(Exception):  # A list may hold arrays, which cannot be compared.
        return default is not ... and (type(value) is not type(default) or value != default)
    return True


@lru_cache(maxsize=1)
def _defaults(source: str) -> dict[int, dict[str, object]]:
    """Those of each function, by its first line."""
    found = {}
    for *_, node in definitions(tree_of(source)):
        if isinstance(node, Function):
            args = node.args
            last = reversed(args.posonlyargs + args.args)
            pairs = [
                *zip(last, reversed(args.defaults), strict=False),
                *zip(args.kwonlyargs, args.kw_defaults, strict=True),
            ]
            found[first_line(node)] = {arg.arg: value_of(node) for arg, node in pairs if node}
    return found


def _size(value: Any) -> int | None:
    """That of a container, an array or a table. None of the user's code is run to find it."""
    with suppress(Exception):  # A lazy table has no rows yet.
        if type(value).__name__ in DATA:
            return int(value.shape[0])
        return next(kind.__len__(value) for kind in _CONTAINERS if inert.is_a(value, kind))
    return None


def _is_nothing(value: object) -> bool:
    is_scalar = value is None or issubclass(type(value), Number | str | bytes)
    return not value if is_scalar else _size(value) == 0


def _is_empty(value: object) -> bool:
    """A text or a container with nothing in it, or an object that holds only such values."""
    held = fields(value).values() if _size(value) is None else ()
    if held:
        return all(map(_is_nothing, held))
    return value == "" if type(value) is str else _size(value) == 0


def _is_slight(value: Any) -> bool:
    """
    >>> [_is_slight(value) for value in (0, None, "", [5], -3, [0, 0], ["ab"], [[1, 2]])]
    [True, True, True, True, False, False, False, False]
    """
    is_single = type(value) is list and len(value) == 1 and issubclass(type(value[0]), Number)
    return is_single or _is_nothing(value)
