"""Notice whether a call changes its arguments, at a cost that has a limit."""

from __future__ import annotations

import inspect
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, islice
from math import inf
from types import FrameType, FunctionType, MemberDescriptorType
from typing import Any

from doctest_complete.runner.canonical import canonical
from doctest_complete.runner.importable import is_own_module
from doctest_complete.source import inert

#: How many cells of an argument are looked at, at most and at least. A number in an array is one.
_CELLS, _FEWEST_CELLS = 1_000_000, 25_000
#: These take longer, and count as several: an item of a container, a text in a table.
_OBJECT_CELLS, _TEXT_CELLS = 5, 20
#: The parts that are looked at one by one: this many, or more where there are many cells.
_PARTS, _CELLS_TO_A_PART = 1000, 200
_ROWS = 200
_YIELDS = 5
_RESUMED = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_CONTAINERS = (dict, list, tuple, set, deque, bytearray)
_CODE = (FunctionType, type)
DATA = ("ndarray", "DataFrame", "Series")
_PLAIN = {int, float, complex, bool, str, bytes, frozenset, type(None)}


class Arguments:
    """Those of a call that can change, as they were when it began."""

    def __init__(self, frame: FrameType, earlier_calls: int) -> None:
        """Less is looked at in each further call, and where every `yield` means another look."""
        cells = 0 if frame.f_code.co_flags & _RESUMED else _CELLS >> earlier_calls
        self._cells = max(cells, _FEWEST_CELLS)
        self._returns = 0
        names, rest, keywords, values = inspect.getargvalues(frame)
        given = (n for n in (*names, rest, keywords) if n and n not in ("self", "cls"))
        looks = {name: _Look(values[name], self._cells) for name in given if name in values}
        self._before = {name: look for name, look in looks.items() if look.can_change}
        self._first = next(iter(looks.values()), None) or _Look(None, 0)

    def changed(self, gave: object = None) -> list[str] | None:
        """None if none can change, or if none was seen to and the first cannot be looked into.

        After its first items, a generator is looked at only as it ends, when it `gave` nothing.
        """
        self._returns += 1
        before = self._before if gave is None or self._returns <= _YIELDS else {}
        names = [n for n, it in before.items() if _Look(it.value, self._cells).state != it.state]
        # A call that gives a new list for the old one has not worked on the items in its place.
        first = self._first
        is_remade = first.can_change and type(gave) is type(first.value) and gave is not first.value
        return names if before and (names or is_remade or not first.has_unseen) else None


class _Look:
    """The `state` of a value's first parts, flat.

    >>> _Look({"a": [1]}, 100).can_change, _Look((1, "a"), 100).can_change
    (True, False)
    """

    def __init__(self, value: object, cells: int) -> None:
        self.value, self._cells = value, cells
        self.state: list[object] = []
        self.can_change = False
        #: Whether it holds an object that may change out of sight.
        self.has_unseen = False
        self._pending: deque[Any] = deque([value])
        self._instances: set[int] = set()
        self._is_own = cache(lambda module: module == "__main__" or is_own_module(module))
        for _ in range(max(_PARTS, cells // _CELLS_TO_A_PART)):
            if not self._pending:
                break
            self._add(self._pending.popleft())
        self._pending.clear()

    def _add(self, part: Any) -> None:
        kind = type(part)
        if kind in _PLAIN:
            self.state += kind, part
        elif issubclass(kind, _CONTAINERS):
            self._add_container(part)
        elif inert.is_tensor(part) and (numbers := inert.as_array(part)) is not part:
            self._add(numbers)
            self.has_unseen |= part.requires_grad
        elif self._is_own(str(kind.__module__)) and not callable(part):
            if id(part) not in self._instances:
                self._instances.add(id(part))
                self._add_container(fields(part))
        elif kind.__name__ in DATA:
            self.can_change = True
            with suppress(Exception):
                self.state += self._array(part) if kind.__name__ == "ndarray" else self._table(part)
        elif (home := inert.home(part)).startswith("sklearn") and hasattr(kind, "fit"):
            self._add_container({n: it for n, it in fields(part).items() if n[0] != "_"})
        elif home.startswith("scipy.sparse") and getattr(part, "nnz", inf) < self._cells:
            entries = part.tocoo(copy=True)
            entries.sum_duplicates()  # Merely reading the matrix may do that, and sort it.
            self._add_container([entries.data, entries.row, entries.col])
        else:
            self.state.append(id(part))  # Its inside is not looked at, but where it stands is.
            # What is hashed by its value does not change.
            hashing: object = kind.__hash__
            self.has_unseen |= not issubclass(kind, _CODE) and hashing in (None, object.__hash__)

    def _add_container(self, container: Any) -> None:
        self.can_change |= not isinstance(container, tuple)
        is_dict = isinstance(container, dict)
        count = self._afford(len(container), _OBJECT_CELLS * (1 + is_dict))
        values = islice(container.values(), count) if is_dict else ()
        items = list(chain(islice(container, count), values))
        self.state.append(len(container))
        if _PLAIN.issuperset(kinds := list(map(type, items))):
            self.state += kinds, items
        else:
            self._pending += items

    def _array(self, array: Any) -> Iterator[object]:
        yield array.shape, array.dtype.str
        if array.dtype.kind in "biufcmMSU":
            count = self._afford(array.size, max(1, array.itemsize // 8))
            yield zlib.crc32(array.flat[:count].tobytes())
        else:
            yield canonical(array.flat[: self._afford(array.size, _TEXT_CELLS)].tolist())

    def _table(self, table: Any) -> Iterator[object]:
        rows = int(table.shape[0])  # A lazy table raises here, and is not computed.
        dtypes = list(table.dtypes) if len(table.shape) == 2 else [table.dtype]
        yield table.shape, list(map(repr, dtypes))
        texts = sum(getattr(dtype, "kind", "") == "O" for dtype in dtypes)
        more = self._afford(max(0, rows - _ROWS), len(dtypes) + texts * _TEXT_CELLS or 1)
        try:
            yield canonical(table.head(_ROWS + more))
        except Exception:  # Cells that are lists have no checksum, but a few can be spelt.
            yield canonical(table.head(_ROWS))

    def _afford(self, count: int, cells_each: int) -> int:
        """How many of `count` things there are cells left for."""
        afforded = min(count, self._cells // cells_each)
        self._cells -= afforded * cells_each
        return afforded


def fields(instance: Any) -> dict[str, object]:
    """What it holds, but for what reading a `cached_property` has left there."""
    kind: type = type(instance)
    held = {
        name: value
        for name, value in inert.attributes(instance).items()
        if type(getattr(kind, name, None)) is not cached_property
    }
    for name, slot in _slots(kind):
        with suppress(AttributeError):  # It is not set yet, and `getattr` would ask the class.
            held[name] = slot.__get__(instance)
    return held


@cache
def _slots(kind: type) -> list[tuple[str, Any]]:
    members = (pair for base in inert.bases(kind) for pair in inert.attributes(base).items())
    return [(name, member) for name, member in members if type(member) is MemberDescriptorType]
