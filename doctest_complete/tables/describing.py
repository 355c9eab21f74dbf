"""Describe a table to the model in a few tokens, however many rows it has."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from doctest_complete.tables import frames
from doctest_complete.tables.deciding import stems
from doctest_complete.tables.frames import Field
from doctest_complete.values.words import counted, mentions, shortened

#: Of a wide table, those columns that fit the words are described, and more are only named.
DESCRIBED_COLUMNS = 14
NAMED_COLUMNS = 40
MOST_PATTERNS = 4
TEXT_LENGTH = 40


def describe(
    name: str, table: Any, words: str, with_values: bool, labels: Collection[str] = ()
) -> str:
    """Without values, a column is named only if it is among the public `labels` or the `words`.

    >>> import pandas as pd
    >>> t = pd.DataFrame({"n": [3, 1, None], "state": pd.Categorical(["A", "B", "A"])})
    >>> print(describe("t", t, "", with_values=True))
    `t` is a pandas DataFrame.
    t['n'] float64, 1 to 3, some missing
    t['state'] category: 'A', 'B'
    """
    library, fields = frames.library(table), frames.fields(table)
    if library == "numpy" and not table.dtype.names:
        flat = Field(name, table.flat[list(frames.spread(table.size))])
        return f"`{name}` is a numpy array of shape {table.shape}, {_contents(flat, with_values)}"

    def is_public(field: Field) -> bool:
        return bool(field.name) and (
            with_values or field.name in labels or mentions(words, field.name)
        )

    index = [
        f"{name}.index{f' {level.name!r}' if is_public(level) else ''} "
        f"{_contents(level, with_values)}"
        for level in frames.index_fields(table)
    ]
    if not frames.is_frame(table) and library != "numpy":
        values = f"{name}.values {_contents(fields[0], with_values)}"
        called = f", named {fields[0].name!r}" if is_public(fields[0]) else ""
        return "\n".join([f"`{name}` is a {library} Series{called}.", *index, values])
    private, fields = [f for f in fields if not is_public(f)], list(filter(is_public, fields))
    meant = stems(words)
    ranked = sorted(fields, key=lambda field: -len(stems(field.name) & meant))
    first, others = ranked[:DESCRIBED_COLUMNS], ranked[DESCRIBED_COLUMNS:]
    lines = [f"{name}[{_label(f)}] {_contents(f, with_values)}" for f in fields if f in first]
    if others:
        more = len(others) - NAMED_COLUMNS
        labels = ", ".join(map(_label, others[:NAMED_COLUMNS]))
        lines.append(f"Other columns: {labels}" + f" and {more} more" * (more > 0))
    if private:
        kinds = ", ".join(dict.fromkeys(field.dtype for field in private))
        lines.append(f"{counted(len(private), 'column')} named after values of the data: {kinds}")
    kind = "record array" if library == "numpy" else "DataFrame"
    return "\n".join([f"`{name}` is a {library} {kind}.", *lines, *index])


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
    missing = ", some missing" * bool(field.missing)
    if field.is_number or field.is_time:
        return field.dtype + _range(field) + missing
    labels = field.label_rows()
    values = [v for v in field.values(labels or frames.telling_rows(field)) if v is not None]
    if labels:
        untidy = " with stray spaces" * any(v != v.strip() for v in values if isinstance(v, str))
        return f"{field.dtype}{untidy}: {_listed(values)}{missing}"
    if values[1:] and all(isinstance(v, str) and any(map(str.isdigit, v)) for v in values):
        return f"{field.dtype} in mixed formats: {_listed(values[:MOST_PATTERNS])}{missing}"
    return f"{field.dtype} like {_listed(values[:MOST_PATTERNS])}{missing}"


def _range(field: Field) -> str:
    ends = field.ends()
    return "" if ends is None else f", {_spelt(ends[0])} to {_spelt(ends[1])}"


def _listed(values: Collection[Any]) -> str:
    return ", ".join(map(_spelt, values))


def _spelt(value: Any) -> str:
    if isinstance(value, str):
        return repr(frames.as_text(value, TEXT_LENGTH))
    return f"{value:.4g}" if isinstance(value, float) else frames.as_text(value, TEXT_LENGTH)
