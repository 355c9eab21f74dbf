"""One spelling for each value, so that candidates can be compared by what they give."""

from __future__ import annotations

import math
import re
import sys
import zlib
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from contextlib import suppress
from inspect import ismodule
from itertools import islice
from typing import Any

from doctest_complete.source import inert
from doctest_complete.source.bindings import mentioned_names, tree_of

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_DIGITS = 12
_DEPTH = 30
#: An iterator is followed this far. Of an array or a table, the rest goes into a checksum.
_ITEMS = 1000
_CHARACTERS = 20_000


def canonical(value: object, printed: str = "") -> str:
    """Spell a value, and what was printed on the way to it.

    >>> canonical({"b": {2.0, 1}, "a": (0.1 + 0.2, True)})
    "{'a': (0.3, True), 'b': {1, 2}}"
    >>> canonical(None, printed="hello\\n")
    "prints 'hello'"
    """
    text = _spell(value, ())
    if printed:
        lines = [line.rstrip() for line in _ADDRESS.sub("", printed).splitlines()]
        shown = "prints " + repr("\n".join(lines))
        text = shown if value is None else f"{shown} and gives {text}"
    if len(text) > _CHARACTERS:
        return f"{text[:200]}... (checksum {zlib.crc32(text.encode(errors='replace'))})"
    return text


def without_printed(text: str) -> str:
    """
    >>> without_printed(canonical(3, printed="a")), without_printed("3")
    ('3', '3')
    """
    return text.rpartition(" and gives ")[2] if text.startswith("prints ") else text


def respelt(output: str, names: dict[str, Any]) -> str:
    """The `repr` of an output that is written with a library's names, or else "".

    >>> import datetime
    >>> respelt("date(2024, 2, 29)", {"date": datetime.date}), respelt("x", {"x": 1})
    ('datetime.date(2024, 2, 29)', '')
    """
    if not (mentioned := mentioned_names(tree_of(output))):
        return ""
    names = {"np": sys.modules.get("numpy"), **names}
    used = [names.get(name) for name in mentioned]
    with suppress(Exception):
        homes = (each.__name__ if ismodule(each) else each.__module__ for each in used)
        are_named = all(ismodule(each) or callable(each) for each in used)
        if are_named and all(map(inert.is_library, homes)):
            spelt = repr(eval(output, names))
            return "" if "..." in spelt else spelt  # It would hide a difference.
    return ""


class Drained(list[Any]):
    """The first items of an iterator. Getting them runs its code, which may raise."""

    def __init__(self, iterator: Iterator[Any]) -> None:
        super().__init__(islice(iterator, _ITEMS))


def _spell(value: Any, parents: tuple[int, ...]) -> str:
    if value is None or type(value) in (bool, int, str, bytes):
        return repr(value)
    if isinstance(value, float):
        return _spell_float(float(value))
    if isinstance(value, complex):
        real, imaginary = _spell_float(float(value.real)), _spell_float(float(value.imag))
        return real if imaginary == "0" else f"({real}+{imaginary}j)".replace("+-", "-")
    if id(value) in parents or len(parents) > _DEPTH:
        return "..."
    parents = (*parents, id(value))
    library = str(type(value).__module__).partition(".")[0]
    if library in ("numpy", "pandas", "polars") and (text := _spell_data(value, parents)):
        return text
    return _spell_container(value, parents) or _spell_object(value, parents)


def _spell_float(number: float) -> str:
    """
    >>> [_spell_float(number) for number in (-0.0, 2.9999999999999996, 1e300, math.nan)]
    ['0', '3', '1e+300', "float('nan')"]
    """
    if not math.isfinite(number):
        return f"float('{number}')"
    for near in (number, float(f"{number:.{_DIGITS}g}")):
        if near.is_integer() and abs(near) <= 2**53:
            return str(int(near))
    return repr(near)


def _spell_container(value: Any, parents: tuple[int, ...]) -> str:
    if isinstance(value, dict):
        pairs = (f"{_spell(key, parents)}: {_spell(item, parents)}" for key, item in value.items())
        return "{" + ", ".join(sorted(pairs)) + "}"
    if not isinstance(value, list | tuple | set | frozenset | KeysView | ValuesView | ItemsView):
        return ""
    items = [_spell(item, parents) for item in value]
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(items)) + "}" if items else "set()"
    listed = ", ".join(items)
    if isinstance(value, tuple):
        return f"({listed},)" if len(items) == 1 else f"({listed})"
    if isinstance(value, Drained):
        return f"iter([{listed}])"
    return f"[{listed}]" if isinstance(value, list) else f"{type(value).__name__}([{listed}])"


def _spell_data(value: Any, parents: tuple[int, ...]) -> str:
    """NumPy, pandas and polars values by their contents, whatever their dtypes."""
    kind, shape = type(value).__name__, getattr(value, "shape", None)
    if shape == () and hasattr(value, "item"):
        # The shortest digits, so that a float32 of 0.1 is 0.1.
        item = float(str(value)) if value.dtype.kind == "f" else value.item()
        plain = type(item) is not type(value) and value.dtype.kind not in "mM"
        return _spell(item, parents) if plain else ""
    if kind == "ndarray":
        kind, parts = "array", _array_parts(value)
    elif kind in ("DataFrame", "Series"):
        parts = _table_parts(value)
    else:
        return ""
    return f"{kind}({', '.join(_spell(part, parents) for part in parts)})"


def _array_parts(array: Any) -> list[Any]:
    if array.size <= _ITEMS:
        return [array.tolist()]
    # Single precision forgives a double's last digits.
    rest = array.astype("float32").tobytes() if array.dtype.kind in "biuf" else b""
    return [array.flat[:_ITEMS].tolist(), array.shape, zlib.crc32(rest)]


def _table_parts(table: Any) -> list[Any]:
    is_pandas = hasattr(table, "iloc")
    if len(table.shape) == 1:
        head = table.head(_ITEMS)
        parts = [head.to_list()]
    else:
        head = table.head(max(1, _ITEMS // max(1, table.shape[1])))
        columns = [column for _, column in head.items()] if is_pandas else head.get_columns()
        parts = [[(column.name, column.to_list()) for column in columns]]
    if is_pandas:
        parts.append(head.index.to_list())
    if len(head) < len(table):
        if is_pandas:
            hashes = sys.modules["pandas"].util.hash_pandas_object(table)
        else:
            hashes = table.hash() if len(table.shape) == 1 else table.hash_rows()
        parts += [table.shape, zlib.crc32(hashes.to_numpy().tobytes())]
    return parts


def _spell_object(value: Any, parents: tuple[int, ...]) -> str:
    kind: Any = type(value)
    if hasattr(kind, "__dataclass_fields__") or kind.__repr__ is object.__repr__:
        names = getattr(kind, "__dataclass_fields__", None) or sorted(
            getattr(value, "__dict__", ())
        )
        fields = (f"{name}={_spell(getattr(value, name, None), parents)}" for name in names)
        return f"{kind.__name__}({', '.join(fields)})"
    # A tensor's `repr` names the last operation that made it.
    return _ADDRESS.sub("", repr(value.detach() if inert.is_tensor(value) else value))
