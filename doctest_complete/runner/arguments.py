"""Notice whether a call changes its arguments, at a cost that does not grow with their size."""

from __future__ import annotations

import inspect
from collections import deque
from contextlib import suppress
from itertools import islice
from types import FrameType
from typing import Any

from doctest_complete.runner.canonical import canonical

_PARTS = 5000
_ROWS = 200
_CONTAINERS = (list, tuple, set, deque, bytearray)
_PLAIN = (int, float, complex, bool, str, bytes, frozenset, type(None))

#: By name, each argument and the state that it had.
Arguments = dict[str, tuple[object, list[object]]]


def changeable(frame: FrameType) -> Arguments:
    """Those arguments of a call that can change, as they are now."""
    names, rest, keywords, values = inspect.getargvalues(frame)
    given = [name for name in (*names, rest, keywords) if name and name not in ("self", "cls")]
    states = {name: (values[name], _state(values[name])) for name in given if name in values}
    return {name: state for name, state in states.items() if state[1]}


def changed_since(before: Arguments) -> list[str]:
    return [name for name, (value, state) in before.items() if _state(value) != state]


def _state(value: object) -> list[object]:
    """The first parts of a value, flat; none if nothing in it can change.

    >>> _state({"a": [1]}), _state((1, "a"))
    ([1, 'a', 1, 1], [])
    """
    state: list[object] = []
    pending: deque[Any] = deque([value])
    can_change = False
    while pending and len(state) < _PARTS:
        part = pending.popleft()
        kind, room = type(part), max(0, _PARTS - len(state) - len(pending))
        library = str(kind.__module__).partition(".")[0]
        if kind in _PLAIN:
            state.append(part)
        elif issubclass(kind, (dict, *_CONTAINERS)):
            can_change |= not issubclass(kind, tuple)
            state.append(len(part))
            pending.extend(islice(part, room))
            pending.extend(islice(part.values(), room) if issubclass(kind, dict) else ())
        elif kind.__name__ in ("ndarray", "DataFrame", "Series") and library != "__main__":
            can_change = True
            with suppress(Exception):
                head = part.flat[:_PARTS] if library == "numpy" else part.head(_ROWS)
                state += [part.shape, canonical(head)]
        elif library == "__main__" and not callable(part) and hasattr(part, "__dict__"):
            pending.append(vars(part))
        else:
            state.append(id(part))  # Its inside is not looked at, but where it stands is.
    return state if can_change else []
