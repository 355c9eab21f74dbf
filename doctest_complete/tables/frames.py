"""One way to read pandas, polars and NumPy. Nothing here imports them, or changes a table."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from doctest_complete.source import inert
from doctest_complete.source.credentials import MASK, is_credential_name, redact
from doctest_complete.tables.data import library_kind
from doctest_complete.values.words import first_word, shortened

#: A column with no more different values than this is a list of labels.
MOST_LABELS = 12
#: The rows that stand for a longer table.
SAMPLE_ROWS = 2000
MOST_COLUMNS = 500
#: A dict with more items than this is not searched for tables.
MOST_SHEETS = 50


def library(value: object) -> str:
    """``pandas``, ``polars`` or ``numpy`` for a table, a series or an array; else nothing."""
    package, _ = library_kind(type(value))
    return "" if package == "numpy" and not getattr(value, "ndim", 0) else package


def is_frame(value: object) -> bool:
    return library_kind(type(value))[1] == "DataFrame"


def sheets_in(value: Any) -> dict[Any, Any]:
    """The tables of a dict, such as a workbook's, by their keys."""
    items = value.items() if type(value) is dict and len(value) <= MOST_SHEETS else ()
    return {key: item for key, item in items if is_frame(item)}


@dataclass(frozen=True, eq=False)
class Field:
    """One column of a table, or the whole of a series."""

    label: Any
    data: Any

    @property
    def name(self) -> str:
        parts = self.label if isinstance(self.label, tuple) else [self.label]
        return " ".join(str(part) for part in parts if part is not None)

    @property
    def dtype(self) -> str:
        """Without its arguments, which for an enumeration are the data."""
        return first_word(str(self.data.dtype).lstrip("<>|")) or "record"

    @property
    def whole_type(self) -> str:
        """With its time zone, its precision or its categories."""
        dtype = self.data.dtype
        return repr(dtype) if str(dtype) == "category" else str(dtype)

    @property
    def is_text(self) -> bool:
        return not (self.is_number or self.is_time or self.dtype.lower().startswith("bool"))

    @property
    def is_number(self) -> bool:
        return self.is_whole or self.dtype.lower().startswith(("float", "decimal", "double"))

    @property
    def is_whole(self) -> bool:
        return self.dtype.lower().rstrip("0123456789") in ("int", "uint")

    @property
    def is_time(self) -> bool:
        return self.dtype.lower().startswith(("date", "time", "duration", "period"))

    @property
    def is_secret(self) -> bool:
        return is_credential_name(self.name)

    def values(self, rows: Sequence[int] | None = None) -> list[Any]:
        """As Python's own values, with None for a missing one."""
        data = self.data if rows is None else take(self.data, rows)
        if library(data) == "pandas":
            pairs = zip(data.tolist(), data.isna().tolist(), strict=True)
            return [None if is_missing else value for value, is_missing in pairs]
        values = data.to_list() if library(data) == "polars" else data.tolist()
        return [None if isinstance(value, float) and value != value else value for value in values]

    def shown(self, rows: Sequence[int]) -> list[Any]:
        """The values, as far as they may be written anywhere."""
        return [MASK] * len(rows) if self.is_secret else self.values(rows)

    @cached_property
    def missing(self) -> int:
        data, is_float = self.data, self.dtype.lower().startswith("float")
        if library(data) == "pandas":
            return int(data.isna().sum())
        if library(data) == "polars":
            return int(data.null_count() + (data.is_nan().sum() if is_float else 0))
        return int((data != data).sum())

    def ends(self) -> tuple[Any, ...]:
        """The least and the greatest of its numbers or times, if it has any."""
        data = self.data[self.data == self.data] if library(self.data) == "numpy" else self.data
        return () if self.missing == len(self.data) else (data.min(), data.max())

    def label_rows(self) -> list[int]:
        """The first row of each value, however rare, where there are only a few values."""
        sample = self.values(spread(len(self.data)))
        if not all(isinstance(value, str | int | float | None) for value in sample):
            return []
        if len(set(sample) - {None}) > MOST_LABELS or library(self.data) == "numpy":
            return []
        try:
            if library(self.data) == "polars":
                rows = self.data.arg_unique()
            else:
                rows = (~self.data.duplicated()).to_numpy().nonzero()[0]
        except Exception:  # Past the sample it holds what cannot be compared, such as lists.
            return []
        return [int(row) for row in rows] if len(rows) <= MOST_LABELS + 1 else []

    def holds(self, value: str | bool) -> bool:
        return value in self.values(self.label_rows() or None)

    def has_values_of(self, other: Field) -> bool:
        """Whether a column of the same type has the same values, in any order."""
        with suppress(Exception):  # They have no order.
            if library(self.data) == "polars":
                return bool(self.data.sort().equals(other.data.sort()))
            mine, theirs = (each.data.sort_values(ignore_index=True) for each in (self, other))
            return bool(mine.equals(theirs))
        return True

    def differing(self, other: Field) -> Any:
        """The rows in which it differs from a column of the same length and type."""
        mine, theirs = self.data, other.data
        with suppress(Exception):  # Nested values cannot be compared this way.
            if library(mine) == "polars":
                return mine.ne_missing(theirs).arg_true()
            if library(mine) == "pandas":
                mine, theirs = mine.reset_index(drop=True), theirs.reset_index(drop=True)
                return [] if mine.equals(theirs) else mine.compare(theirs).index
            return ((mine != theirs) & ((mine == mine) | (theirs == theirs))).nonzero()[0]
        pairs = enumerate(zip(self.values(), other.values(), strict=True))
        return [row for row, (a, b) in pairs if repr(a) != repr(b)]


def fields(value: Any, most: int | None = MOST_COLUMNS) -> list[Field]:
    """Its first columns, or all. An array of more than two dimensions has none."""
    if library(value) == "numpy":
        if value.dtype.names:
            return [Field(name, value[name]) for name in value.dtype.names]
        if value.ndim == 2:
            return [Field(n, value[:, n]) for n in range(value.shape[1])[:most]]
        return [Field(None, value)] if value.ndim == 1 else []
    if not is_frame(value):
        return [Field(value.name, value)] if library(value) else []
    if library(value) == "polars":
        return [Field(name, value[name]) for name in value.columns[:most]]
    return [Field(name, value.iloc[:, n]) for n, name in enumerate(value.columns[:most])]


def index_fields(value: Any) -> list[Field]:
    """The levels of a pandas index that says more than a row's number."""
    if library(value) != "pandas":
        return []
    index = value.index
    if index.names == [None] and index.dtype.kind in "iu":
        return []
    levels = map(index.get_level_values, range(index.nlevels))
    return [Field(level.name, level.to_series()) for level in levels]


def take(value: Any, rows: Sequence[int]) -> Any:
    return value.iloc[list(rows)] if library(value) == "pandas" else value[list(rows)]


def copied(value: Any) -> Any:
    """Polars, and pandas from version 3, share each column with the copy until one is written."""
    if library(value) == "pandas":
        return value.copy(deep=sys.modules["pandas"].__version__.startswith("2."))
    return value.clone() if library(value) == "polars" or inert.is_tensor(value) else value.copy()


def spread(length: int, most: int = SAMPLE_ROWS) -> Sequence[int]:
    """Rows from all over a table. The steps are uneven, since data often repeat in a cycle.

    >>> list(spread(3)), len(spread(10**9))
    ([0, 1, 2], 2000)
    """
    if length <= most:
        return range(length)
    return sorted({int(n * 0.6180339887498949 % 1 * length) for n in range(most)})


def as_text(value: object, length: int) -> str:
    """A value for the eye. It is cut only after any credential in it has been found.

    >>> as_text(1234.56789, 20), as_text(2 / 3e6, 20), as_text("a long text", 9)
    ('1234.5679', '6.66667e-07', 'a long...')
    """
    if isinstance(value, float):
        return str(round(float(value), 4)) if abs(value) >= 0.01 or not value else f"{value:.6g}"
    text = str(value)[: length + 5000].encode(errors="backslashreplace").decode()
    text = text if isinstance(value, str) else text.removesuffix(" 00:00:00")
    return shortened(redact(text), length)


def shape(value: object) -> str:
    """What texts of one pattern share.

    >>> shape("$1,200.50"), shape("16 Jan 2024"), shape(" west"), shape(-3)
    ('$9,9.9', '9 Aa 9', ' a', 'int')
    """
    if not isinstance(value, str):
        return type(value).__name__
    return re.sub(r"\d+", "9", re.sub(r"[A-Z]+", "A", re.sub(r"[^\W\dA-Z]+", "a", value[:40])))


def telling_rows(field: Field) -> list[int]:
    """A row for each label, or else for each pattern of text, the commonest first."""
    if (field.is_whole or not field.is_number) and (rows := field.label_rows()):
        return rows
    rows = list(spread(len(field.data)))
    groups: dict[str, list[int]] = {}
    for row, value in zip(rows, field.values(rows), strict=True):
        groups.setdefault(shape(value), []).append(row)
    return [group[0] for group in sorted(groups.values(), key=len, reverse=True)]


def has_padded_text(table: Any) -> bool:
    """Whether a label or a text among its first rows has spaces that pass for padding."""
    head = table.head(SAMPLE_ROWS)
    texts = (v for f in (*index_fields(head), *fields(head)) for v in (f.label, *f.values()))
    return any(isinstance(text, str) and text != " ".join(text.split()) for text in texts)
