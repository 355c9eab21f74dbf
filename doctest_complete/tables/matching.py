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
_RESETTING = frozenset({"reset_index", "ignore_index", "set_index"})
#: With these polars gives rows in any order, unless one of the next is in the code too.
HASHING = frozenset({"group_by", "unique", "value_counts"})
_ORDERING = frozenset({"sort", "sort_by", "maintain_order", "top_k", "bottom_k"})
_SORTING = frozenset({"sort", "sort_values", "sort_index", "top_k", "bottom_k", "nlargest"})
_MOVING = HASHING | _SORTING | {"sample", "reverse"}


def by_name(table: Any) -> dict[str, Field]:
    """All of its columns. A name that repeats is numbered."""
    named, times = {}, Counter[str]()
    for field in frames.fields(table, None):
        times[name := field.name] += 1
        named[name if times[name] == 1 else f"{name} ({times[name]})"] = field
    return named


def matched(before: Any, after: Any, words: Collection[str] = ()) -> Any:
    """The earlier state, row for row with the later one; or None where that cannot be told.

    The `words` of the code say whether rows that have no labels may have moved.
    """
    if len(before) == len(after) and not _has_labels_in_other_order(before, after):
        is_unlabelled = frames.library(after) == "polars" or not _RESETTING.isdisjoint(words)
        may_move = is_unlabelled and not _MOVING.isdisjoint(words)
        return None if may_move and not _is_in_place(before, after) else before
    if len(before) < len(after) or not frames.library(before) == frames.library(after) == "pandas":
        return None
    witnesses = {}
    with suppress(Exception):  # Nested labels and values cannot be compared.
        taken = _by_labels(before, after)
        # In a few rows, a column may agree by chance with the wrong order.
        orders = [each for each in (taken, before) if each is not None and len(each) == len(after)]
        witnesses = {_witnesses(each, after, before): each for each in orders}
        # Fewer dates may each stand for a period.
        is_resampled = len(after) < len(before) and after.index.dtype.kind == "M"
        if not any(witnesses) and frames.index_fields(after) and not is_resampled:
            return taken
    return witnesses[max(witnesses)] if any(witnesses) else None


def _is_in_place(before: Any, after: Any) -> bool:
    """Whether the columns that are as they were show that no row has moved."""
    old, new, rows = by_name(before), by_name(after), frames.spread(len(after))
    shared = [name for name in new if name in old]
    kept = [n for n in shared if str(old[n].values(rows)) == str(new[n].values(rows))]
    variety = max((len({*map(str, new[name].values(rows))}) for name in kept), default=0)
    others = (n for n in shared if n not in kept and old[n].whole_type == new[n].whole_type)
    if kept == shared or 2 * variety > len(rows) + 1:
        return True
    return variety > 1 and not any(new[name].has_values_of(old[name]) for name in others)


def in_one_order(value: Any, words: Collection[str]) -> Any:
    """Sorted, where the `words` of the code show that polars gives its rows in any order."""
    # What `is_in` is given may come in any order, to no effect.
    hashing = HASHING - {"unique"} if "is_in" in words else HASHING
    may_shuffle = not hashing.isdisjoint(words) and _ORDERING.isdisjoint(words)
    if frames.library(value) == "polars" and frames.is_frame(value) and may_shuffle:
        with suppress(Exception):  # Nested values have no order.
            return value.sort(value.columns)
    return value


def _by_labels(before: Any, after: Any) -> Any:
    """The earlier rows that have the later ones' labels, if each label names one."""
    old, new = before.index, after.index
    if (old.dtype, old.names) != (new.dtype, new.names) or not old.is_unique:
        return None
    rows = old.get_indexer(new)
    return before.take(rows) if (rows >= 0).all() else None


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


def _witnesses(before: Any, after: Any, whole: Any) -> int:
    """How many columns are as they were, if that is all, or tells the `whole`'s rows apart."""
    old = by_name(before.reset_index(drop=True))
    new = by_name(after.reset_index(drop=True))
    shared = [name for name in new if name in old]
    every = by_name(whole)
    kept = [every[name] for name in shared if new[name].data.equals(old[name].data)]
    rows = frames.spread(len(whole))
    samples = (map(str, field.values(rows)) for field in kept[:_MOST_WITNESSES])
    is_enough = len(kept) == len(shared) or 2 * len(set(zip(*samples, strict=True))) > len(rows)
    return len(kept) if is_enough else 0
