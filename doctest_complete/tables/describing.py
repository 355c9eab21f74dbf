"""Describe a table to the model in a few tokens, however many rows it has."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from doctest_complete.source.credentials import is_credential_name
from doctest_complete.tables import frames, sources
from doctest_complete.tables.data import describe_data
from doctest_complete.tables.frames import Field
from doctest_complete.values.words import counted, listed, shortened

#: Of a wide table, the first columns are described, and more are only named.
DESCRIBED_COLUMNS = 14
NAMED_COLUMNS = 40
MOST_PATTERNS = 4
TEXT_LENGTH = 40


class Describer:
    """Says of each variable what has not been said yet.

    >>> import pandas as pd
    >>> t = pd.DataFrame({"n": [3, 1, None], "state": pd.Categorical(["A", "B", "A"])})
    >>> describer = Describer(with_values=True)
    >>> print(describer.note("t", t))
    `t` is a pandas DataFrame.
    t['n'] float64, 1 to 3, some missing
    t['state'] category: 'A', 'B'
    >>> print(describer.note("t", t.set_index("state").fillna(0)))
    t['n'] float64, 0 to 3
    t.index 'state' category: 'A', 'B'
    `t` no longer has the column 'state'.
    >>> describer.note("u", t)
    "`u` is a pandas DataFrame.\\nIts columns: 'n', 'state'"
    """

    def __init__(self, with_values: bool, labels: Collection[str] = ()) -> None:
        self.with_values = with_values
        #: Without values, a column is named only if it is among these.
        self.labels = labels
        self._said: dict[str, list[str]] = {}
        self._columns: dict[str, list[str]] = {}
        #: Each column that has been described, under any table, with its type.
        self._known: set[tuple[str, str]] = set()

    def note(self, name: str, value: Any) -> str:
        before, columns = self._said.get(name, []), self._columns.pop(name, [])
        fields = [field for field in frames.fields(value) if self.is_public(field)]
        if frames.is_frame(value):
            self._columns[name] = [_label(field) for field in fields]
            # A table that is made from another has columns of which the model has read.
            own = [f for f in fields if _key(f) not in self._known or self._has_told(name, f)]
            said = self._frame(name, value, fields, own[:DESCRIBED_COLUMNS], columns)
        else:
            said = self._other(name, value).split("\n")
        self._said[name] = said
        new = [line for line in said if line not in before]
        if gone := [c for c in columns if c not in self._columns.get(name, columns)]:
            new.append(f"`{name}` no longer has the column {listed(gone, 6)}.")
        return "\n".join(new)

    def is_public(self, field: Field) -> bool:
        return bool(field.name) and (self.with_values or field.name in self.labels)

    def _has_told(self, name: str, field: Field) -> bool:
        start = f"{name}[{_label(field)}] "
        return any(line.startswith(start) for line in self._said.get(name, ()))

    def knows(self, field: Field) -> bool:
        return _key(field) in self._known

    def column(self, name: str, field: Field) -> str:
        return f"{name}[{_label(field)}] {_contents(field, self.with_values)}"

    def _frame(
        self, name: str, table: Any, fields: list[Field], own: list[Field], named: list[str]
    ) -> list[str]:
        self._known.update(map(_key, own))
        lines = [f"`{name}` is a {frames.library(table)} DataFrame."]
        lines += [self.column(name, field) for field in own]
        if others := [_label(f) for f in fields if f not in own and _label(f) not in named]:
            more = len(others) - NAMED_COLUMNS
            labels = ", ".join(others[:NAMED_COLUMNS]) + (f" and {more} more" if more > 0 else "")
            lines.append(f"{'Other' if own or named else 'Its'} columns: {labels}")
        if private := [field for field in frames.fields(table) if not self.is_public(field)]:
            kinds = ", ".join(dict.fromkeys(field.dtype for field in private))
            lines.append(
                f"{counted(len(private), 'column')} named after values of the data: {kinds}"
            )
        return [*lines, *self._index(name, table)]

    def _index(self, name: str, table: Any) -> Iterator[str]:
        for level in frames.index_fields(table):
            label = f" {level.name!r}" if self.is_public(level) else ""
            yield f"{name}.index{label} {_contents(level, self.with_values)}"

    def _other(self, name: str, value: Any) -> str:
        library, fields, with_values = frames.library(value), frames.fields(value), self.with_values
        if sources.kind_of(value):
            return sources.describe(name, value, with_values, self.labels)
        if not library:
            return describe_data(name, value, (), with_values).removeprefix("# ")
        if library != "numpy":
            called = f", named {fields[0].name!r}" if self.is_public(fields[0]) else ""
            values = f"{name}.values {_contents(fields[0], with_values)}"
            return "\n".join(
                [f"`{name}` is a {library} Series{called}.", *self._index(name, value), values]
            )
        if value.dtype.names:
            columns = (self.column(name, field) for field in fields if self.is_public(field))
            return "\n".join([f"`{name}` is a numpy record array.", *columns])
        flat = Field(name, value.flat[list(frames.spread(value.size))])
        return f"`{name}` is a numpy array of shape {value.shape}, {_contents(flat, with_values)}"


def _key(field: Field) -> tuple[str, str]:
    return field.name, field.whole_type if field.is_time else field.dtype


def examples(values: Iterable[Any], most: int = MOST_PATTERNS) -> str:
    """A few different values, with as many patterns among them as there are.

    >>> examples(["$5.10", "$7.25", "$7.25", "n/a"], most=3)
    "'$5.10', 'n/a', '$7.25'"
    """
    different = {_spelt(value): value for value in values}
    patterns = {frames.shape(value): text for text, value in reversed(different.items())}
    first = [text for text in different if text in patterns.values()]
    return ", ".join(list(dict.fromkeys([*first, *different]))[:most])


def _label(field: Field) -> str:
    return shortened(repr(field.label), 2 * TEXT_LENGTH)


def _contents(field: Field, with_values: bool) -> str:
    if not with_values or field.is_secret or not len(field.data):
        return field.dtype
    missing = ", some missing" if field.missing else ""
    if field.is_number or field.is_time:
        span = " to ".join(map(_spelt, field.ends()))
        return field.dtype + (f", {span}" if span else "") + missing
    labels = field.label_rows()
    values = [v for v in field.values(labels or frames.telling_rows(field)) if v is not None]
    if labels:
        has_spaces = any(v != v.strip() for v in values if isinstance(v, str))
        untidy = " with stray spaces" if has_spaces else ""
        return f"{field.dtype}{untidy}: {_listed(values)}{missing}"
    are_long = all(isinstance(v, str) and len(v) > TEXT_LENGTH for v in values)
    if values and are_long and not is_credential_name(values[0]):
        # One whole line of a log says more than the starts of several.
        whole = frames.as_text(values[0], MOST_PATTERNS * TEXT_LENGTH)
        return f"{field.dtype} like {whole!r}{missing}"
    if values[1:] and all(isinstance(v, str) and any(map(str.isdigit, v)) for v in values):
        return f"{field.dtype} in mixed formats: {_listed(values[:MOST_PATTERNS])}{missing}"
    return f"{field.dtype} like {_listed(values[:MOST_PATTERNS])}{missing}"


def _listed(values: Collection[Any]) -> str:
    return ", ".join(map(_spelt, values))


def _spelt(value: Any) -> str:
    if isinstance(value, str):
        return repr(frames.as_text(value, TEXT_LENGTH))
    return f"{value:.4g}" if isinstance(value, float) else frames.as_text(value, TEXT_LENGTH)
