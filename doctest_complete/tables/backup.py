"""Some of a notebook's variables as they were, in a form that can be put back.

Each table, array, container and object of the user's own classes is saved one level deep, and
restored in place. So whatever else refers to it, by another name or as a view, is restored too.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from doctest_complete.source import inert
from doctest_complete.tables import frames

#: What an item of a container counts towards a limit, in bytes. Looking at one takes time too.
ITEM_BYTES = 1000
#: A tensor takes as long to look at as this many items.
_TENSOR_ITEMS = 25
_ABSENT = object()
_MUTABLE = (dict, list, set, deque)
_SCALARS = (bool, int, float, complex, str, bytes, type(None))

#: Tables, arrays and containers, by the variable that holds them.
Parts = Mapping[str, list[Any]]


class TooLarge(Exception):
    pass


class Backup:
    """
    >>> names = {"xs": [1], "n": 1}
    >>> before = Backup(names, ["xs", "n", "new"], limit=10**6)
    >>> exec("xs.append(2); n = 2; new = 3", {}, names)
    >>> before.changed(names)
    ['xs', 'n', 'new']
    >>> before.restore(names, before.touched())
    >>> names
    {'xs': [1], 'n': 1}
    """

    def __init__(
        self,
        names: Mapping[str, Any],
        wanted: Iterable[str],
        limit: float,
        former: Parts | None = None,
    ) -> None:
        """Raises `TooLarge`, before any copy is made, where they hold over `limit` bytes.

        `former` are saved too: parts that a variable had, and that another may still have.
        """
        self._bound = {name: names.get(name, _ABSENT) for name in wanted}
        parts = {name: list(_parts(value, limit)) for name, value in self._bound.items()}
        distinct = {id(part): part for found in parts.values() for part in found}
        if sum(map(_size, distinct.values())) > limit:
            raise TooLarge
        for name, more in (former or {}).items():
            parts[name] += more
            distinct |= {id(part): part for part in more}
        copies = {key: frames.copied(part) for key, part in distinct.items()}
        self._saved = {
            name: {id(part): (part, copies[id(part)]) for part in found}
            for name, found in parts.items()
        }

    def add_absent(self, names: Iterable[str]) -> None:
        """Note variables that did not exist."""
        for name in set(names) - self._bound.keys():
            self._bound[name], self._saved[name] = _ABSENT, {}

    def changed(self, names: Mapping[str, Any]) -> list[str]:
        return [name for name in self._bound if not self._holds(name, names.get(name, _ABSENT))]

    def touched(self) -> Parts:
        """Those that have been changed in place."""
        return {
            name: [part for part, copy in saved.values() if not _is_same(part, copy)]
            for name, saved in self._saved.items()
        }

    def keep_only(self, names: Collection[str]) -> None:
        self._bound = {name: self._bound[name] for name in names}
        self._saved = {name: self._saved[name] for name in names}

    def restore(self, names: dict[str, Any], touched: Parts) -> None:
        """Bind these variables as they were, and put back what these parts held."""
        for name, parts in touched.items():
            for pair in filter(None, map(self._saved[name].get, map(id, parts))):
                if not _is_same(*pair):  # A view may have come back with its base.
                    _overwrite(*pair)
            names[name] = self._bound[name]
            if names[name] is _ABSENT:
                del names[name]

    def _holds(self, name: str, value: Any) -> bool:
        saved, bound = self._saved[name], self._bound[name]
        if value is bound:
            return all(_is_same(*pair) for pair in saved.values())
        # An earlier cell may have made it again.
        return _is_same(value, saved[id(bound)][1] if id(bound) in saved else bound)


def can_save(value: object) -> bool:
    return type(value) in _SCALARS or _is_data(value) or _items(value) is not None


def _is_data(value: Any) -> bool:
    """A tensor with a gradient has more to it than its numbers."""
    if inert.is_tensor(value):
        is_plain = value.is_cpu and not (value.requires_grad or value.is_inference())
        return is_plain and inert.as_array(value) is not value
    return bool(frames.library(value))


def size_of(names: Mapping[str, Any], wanted: Iterable[str], limit: float) -> float:
    """What a backup of them would count. Containers are not read past `limit`."""
    try:
        return sum(map(_size, _parts([names[name] for name in wanted], limit)))
    except TooLarge:
        return math.inf


def _items(value: Any) -> Collection[Any] | None:
    if inert.is_a(value, dict) and inert.is_library(inert.home(value)):
        return dict.values(value)
    if type(value) in (list, tuple, set, frozenset, deque):
        items: Collection[Any] = value
        return items
    is_own = inert.home(value) == "__main__" and not callable(value)
    return [vars(value)] if is_own and type(value).__dictoffset__ else None


def _parts(value: Any, limit: float) -> Iterator[Any]:
    """The value and all that it holds, as far as they can change."""
    pending, seen, count = [value], set(), 0
    while pending:
        part = pending.pop()
        if type(part) in _SCALARS or id(part) in seen:
            continue
        seen.add(id(part))
        items = _items(part)
        count += _TENSOR_ITEMS if inert.is_tensor(part) else len(items or ())
        if count * ITEM_BYTES > limit:
            raise TooLarge
        pending += items or ()
        if _is_data(part) or (items is not None and isinstance(part, _MUTABLE)):
            yield part


def _size(part: Any) -> int:
    if frames.library(part) == "polars":
        return int(part.estimated_size())
    if frames.library(part) == "pandas":
        return int(part.memory_usage().sum() if frames.is_frame(part) else part.memory_usage())
    return len(part) * ITEM_BYTES if isinstance(part, _MUTABLE) else int(part.nbytes)


def _is_same(now: Any, saved: Any) -> bool:
    library = frames.library(now)
    # The copy of a dict's subclass may be a plain dict.
    kinds = (type(now), dict) if inert.is_a(now, dict) else (type(now),)
    if now is saved or type(saved) not in kinds:
        return now is saved
    if inert.is_tensor(now):
        return _is_data(now) and _is_same(inert.as_array(now), inert.as_array(saved))
    if library == "numpy":
        return bool(
            (now.shape, now.dtype, now.tobytes()) == (saved.shape, saved.dtype, saved.tobytes())
        )
    if library:
        return _labels(now) == _labels(saved) and bool(now.equals(saved))
    if isinstance(now, dict):
        return _is_same([*now, *now.values()], [*saved, *saved.values()])
    if isinstance(now, list | deque):
        return len(now) == len(saved) and all(map(_is_same_item, now, saved))
    return isinstance(now, (set, *_SCALARS)) and bool(now == saved)


def _is_same_item(now: Any, saved: Any) -> bool:
    return now is saved or (type(now) in _SCALARS and _is_same(now, saved))


def _labels(table: Any) -> str:
    """What `equals` overlooks."""
    axes = [axis.names for axis in getattr(table, "axes", ())]
    return str([axes, list(table.dtypes) if frames.is_frame(table) else (table.name, table.dtype)])


def _overwrite(part: Any, saved: Any) -> None:
    if frames.library(part) == "numpy":
        part.shape = saved.shape
        part[...] = saved
    elif inert.is_tensor(part):
        part.requires_grad_(False).resize_(saved.shape).copy_(saved)
    elif frames.library(part):
        part.__init__(frames.copied(saved))
    else:
        part.clear()
        (part.extend if isinstance(part, list | deque) else part.update)(saved)
