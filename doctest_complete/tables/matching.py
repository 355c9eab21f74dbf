"""Find the rows of a table in its earlier state. Row numbers that were reset only look alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from doctest_complete.tables import frames
from doctest_complete.tables.frames import Field

#: No more columns than this are read to tell rows apart.
_MOST_WITNESSES = 20


def by_name(table: Any) -> dict[str, Field]:
    """All of its columns. A name that repeats is numbered."""
    named, times = {}, Counter[str]()
    for field in frames.fields(table, None):
        times[name := field.name] += 1
        named[name if times[name] == 1 else f"{name} ({times[name]})"] = field
    return named


def matched(before: Any, after: Any) -> Any:
    """The earlier state, row for row with the later one; or None where that cannot be told."""
    if len(before) == len(after) and not _has_labels_in_other_order(before, after):
        return before
    if len(before) < len(after) or not frames.library(before) == frames.library(after) == "pandas":
        return None
    with suppress(Exception):  # Nested labels and values cannot be compared.
        if len(before) == len(after) and _are_same_rows(before, after):
            return before
        old, new = before.index, after.index
        if (old.dtype, old.names) == (new.dtype, new.names) and old.is_unique:
            rows = old.get_indexer(new)
            if (rows >= 0).all():
                taken = before.take(rows)
                if frames.index_fields(after) or _are_same_rows(taken, after):
                    return taken
    return None


def with_keys(value: Any, tables: Collection[Any]) -> Any:
    """With a name for an index of integers that are no row numbers, so that it counts as data.

    The `tables` are those from which the value may have its rows.
    """
    if frames.library(value) != "pandas" or frames.index_fields(value) or _is_numbered(value):
        return value
    sources = [t for t in tables if frames.is_frame(t) or _is_numbered(t)]
    known = {f.name: f for t in sources if frames.library(t) == "pandas" for f in frames.fields(t)}
    with suppress(Exception):  # Labels that repeat cannot be looked up.
        # The parts of a date are narrower than row numbers ever are.
        if value.index.dtype != "int64" or not _has_rows_from(value, known):
            return value.rename_axis("")
    return value


def _is_numbered(table: Any) -> bool:
    index: Any = getattr(table, "index", None)
    return type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)


def _has_rows_from(value: Any, known: Mapping[str, Field]) -> bool:
    """A frame is taken to, unless it is all numbers and all of them are new."""
    fields = frames.fields(value.head(frames.SAMPLE_ROWS))
    pairs = [(field.data, known[field.name].data) for field in fields if field.name in known]
    if not frames.is_frame(value):
        return any(own.equals(other.reindex(own.index)) for own, other in pairs)
    has_labels = not all(field.is_number for field in fields)
    return has_labels or not known or any(own.isin(other).all() for own, other in pairs)


def is_relabelled(before: Any, after: Any) -> bool:
    if not frames.library(before) == frames.library(after) == "pandas":
        return False
    old, new = before.index, after.index
    return not old.equals(new) or old.dtype != new.dtype or old.names != new.names


def _has_labels_in_other_order(before: Any, after: Any) -> bool:
    is_other = is_relabelled(before, after) and not before.index.equals(after.index)
    return (
        is_other
        and before.index.dtype == after.index.dtype
        and bool(after.index.isin(before.index).all())
    )


def _are_same_rows(before: Any, after: Any) -> bool:
    """Whether all shared columns are as they were, or enough of them to tell most rows apart."""
    old = by_name(before.reset_index(drop=True))
    new = by_name(after.reset_index(drop=True))
    shared = [name for name in new if name in old]
    kept = [new[name] for name in shared if new[name].data.equals(old[name].data)]
    rows = frames.spread(len(after))
    samples = (map(str, field.values(rows)) for field in kept[:_MOST_WITNESSES])
    return 0 < len(kept) == len(shared) or 2 * len(set(zip(*samples, strict=True))) > len(rows)
