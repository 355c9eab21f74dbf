"""Tell outcomes apart by their data: every column in order, and all that a figure draws."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

from doctest_complete.source import inert
from doctest_complete.tables import frames
from doctest_complete.values.words import has_address

#: An outcome with more values than this is not compared.
MOST_VALUES = 2_000_000
#: The libraries whose single values say all that there is to say in their ``repr``.
_PLAIN_HOMES = ("builtins", "datetime", "decimal", "fractions", "numpy", "pandas")


class _Incomparable(Exception):
    pass


def fingerprint(values: Sequence[Any], printed: str = "", figures: Sequence[Any] = ()) -> str:
    """Equal for outcomes that differ only in names, titles, or an index for a column.

    It is empty where they cannot be compared.

    >>> fingerprint([1_234_572]) != fingerprint([1_234_570]), fingerprint([object()])
    (True, '')
    """
    try:
        drawn = [list(_drawn(axes)) for figure in figures for axes in figure.axes]
        return hashlib.sha256(ascii(_data([values, printed, drawn])).encode()).hexdigest()
    except Exception:  # Any value may be an outcome, even a class whose `tolist` needs an object.
        return ""


def _data(value: Any) -> object:
    if isinstance(value, float):
        return f"{value + 0.0:.12g}"
    if isinstance(value, str | int | None):
        return repr(value)
    if math.prod(value.shape if frames.library(value) else ()) > MOST_VALUES:
        raise _Incomparable
    if frames.library(value) in ("pandas", "polars"):
        fields = (*frames.index_fields(value), *frames.fields(value, None))
        return [(field.whole_type, _data(field.values())) for field in fields]
    if hasattr(value, "tolist"):
        return _data(value.tolist())
    if isinstance(value, set | frozenset):
        return sorted(map(str, map(_data, value)))
    if isinstance(value, list | tuple | dict):
        return list(map(_data, value.items() if isinstance(value, dict) else value))
    text = repr(value)
    if (
        inert.home(value).partition(".")[0] not in _PLAIN_HOMES
        or has_address(text)
        or "..." in text
    ):
        raise _Incomparable
    return text


def _drawn(axes: Any) -> Iterator[object]:
    if axes.tables or axes.artists or axes.name == "3d":
        raise _Incomparable
    yield axes.name, axes.get_xscale(), axes.get_yscale()
    yield [
        label.get_text()
        for label in (*axes.get_xticklabels(), *axes.get_yticklabels(), *axes.texts)
    ]
    yield from (line.get_xydata() for line in axes.lines)
    yield from (image.get_array() for image in axes.images)
    yield from (p.get_patch_transform().transform(p.get_path().vertices) for p in axes.patches)
    for each in axes.collections:
        yield each.get_offsets(), each.get_array(), [path.vertices for path in each.get_paths()]
        yield getattr(each, "get_sizes", tuple)(), _colouring(each)


def _colouring(collection: Any) -> list[int]:
    """Which of its points share a colour, whatever the colours are. An array says that itself."""
    colours = collection.get_facecolor() if collection.get_array() is None else ()
    seen: dict[bytes, int] = {}
    groups = [seen.setdefault(colour.tobytes(), len(seen)) for colour in colours]
    return groups if len(seen) > 1 else []
