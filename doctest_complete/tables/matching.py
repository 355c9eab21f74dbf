"""Find the rows of a table in its earlier state. Row numbers that were reset only look alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from doctest_complete.tables import frames
from doctest_complete.tables.frames import Field

#: No more columns than this are read to tell rows apart.
_MOST_WITNESSES = 20
_GROUPING = frozenset({"groupby", "value_counts"})
_NUMBERING = frozenset({"reset_index", "as_index", "transform", "isin"})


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
        if len(before) == len(after) and _are_same_rows(before, after, before):
            return before
        old, new = before.index, after.index
        if (old.dtype, old.names) == (new.dtype, new.names) and old.is_unique:
            rows = old.get_indexer(new)
            if (rows >= 0).all():
                taken = before.take(rows)
                # Fewer dates may each stand for a period.
                is_resampled = len(after) < len(before) and new.dtype.kind == "M"
                has_keys = frames.index_fields(after) and not is_resampled
                if has_keys or _are_same_rows(taken, after, before):
                    return taken
    return None


def with_keys(value: Any, words: Collection[str]) -> Any:
    """With a name for an index of integers that are no row numbers, so that it counts as data.

    Nothing in the value shows that, so it goes by the `words` of the code that made it.
    """
    is_grouped = _GROUPING.intersection(words) and _NUMBERING.isdisjoint(words)
    if frames.library(value) != "pandas" or frames.index_fields(value) or not is_grouped:
        return value
    return value if type(value.index).__name__ == "RangeIndex" else value.rename_axis("")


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


def _are_same_rows(before: Any, after: Any, whole: Any) -> bool:
    """Whether all shared columns are as they were, or enough to tell the `whole`'s rows apart."""
    old = by_name(before.reset_index(drop=True))
    new = by_name(after.reset_index(drop=True))
    shared = [name for name in new if name in old]
    every = by_name(whole)
    kept = [every[name] for name in shared if new[name].data.equals(old[name].data)]
    rows = frames.spread(len(whole))
    samples = (map(str, field.values(rows)) for field in kept[:_MOST_WITNESSES])
    return 0 < len(kept) == len(shared) or 2 * len(set(zip(*samples, strict=True))) > len(rows)
