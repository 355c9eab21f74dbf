"""Turn an outcome into a preview, say what changed, and tell outcomes apart."""

from __future__ import annotations

import base64
import hashlib
import io
import re
from collections.abc import Collection, Iterator, Sequence
from numbers import Real
from typing import Any

from doctest_complete.preview import Column, Preview, Table
from doctest_complete.steps import frames
from doctest_complete.words import counted, listed

#: A table of no more rows than this is shown whole.
SHORT_TABLE = 12
HEAD_ROWS = 5
MOST_COLUMNS = 12
CELL_LENGTH = 48
COMPARED_ROWS = 10_000
FIGURE_DPI = 80


def preview(
    table: Table | None, output: str, figures: Sequence[Any] = (), changes: Sequence[str] = ()
) -> Preview:
    drawn = f"[{counted(len(figures), 'figure')}]" if figures else ""
    text = "\n".join(filter(None, [output, _as_text(table) if table else "", drawn, *changes]))
    return Preview(text, table, output, tuple(map(_png, figures)), tuple(changes))


def head(value: Any, changed: Collection[str] = ()) -> Table | None:
    """Its first rows. Of a wide table, the columns that changed are among those shown."""
    fields, index = frames.fields(value), frames.index_fields(value)
    if not fields:
        return None
    rows = range(len(value) if len(value) <= SHORT_TABLE else HEAD_ROWS)
    shown = sorted(fields, key=lambda field: field.name not in changed)[:MOST_COLUMNS]
    columns = tuple(
        Column(
            frames.as_text(field.name, CELL_LENGTH),
            field.dtype,
            tuple(None if v is None else frames.as_text(v, CELL_LENGTH) for v in field.shown(rows)),
            field.is_number,
            is_label=field in index,
            is_changed=field not in index and field.name in changed,
        )
        for field in (*index, *(field for field in fields if field in shown))
    )
    part = f"the first {len(rows)} rows" * (len(rows) < len(value))
    part += f"{' of ' * bool(part)}{len(shown)} columns" * (len(shown) < len(fields))
    return Table(columns, size(value) + f"; showing {part}" * bool(part))


def size(value: Any) -> str:
    if len(value.shape) == 2:
        return f"{counted(len(value), 'row')}, {counted(value.shape[1], 'column')}"
    return counted(len(value), "value") if len(value.shape) == 1 else f"shape {value.shape}"


def changed_columns(before: Any, after: Any) -> list[str]:
    """Those that are new, or hold other values in the same rows."""
    old = {field.name: field for field in frames.fields(before)}
    comparable = len(before) == len(after) and not _is_reordered(before, after)
    return [
        field.name
        for field in frames.fields(after)
        if field.name not in old
        or field.dtype != old[field.name].dtype
        or (comparable and not field.equals(old[field.name]))
    ]


def changes(before: Any, after: Any) -> Iterator[str]:
    """What differs between two states of a table: rows, columns, types and missing values."""
    old, new = ({field.name: field for field in frames.fields(table)} for table in (before, after))
    if len(before) != len(after):
        yield f"{len(before):,} → {counted(len(after), 'row')}"
    elif _is_reordered(before, after):
        yield "the rows are in another order"
    for word, these, those in (("adds", new, old), ("drops", old, new)):
        if names := [f"`{name}`" for name in these if name not in those]:
            yield f"{word} {listed(names)}"
    for name in changed_columns(before, after)[:MOST_COLUMNS]:
        was, now = old.get(name), new[name]
        facts = [f"{was.dtype} → {now.dtype}"] if was and was.dtype != now.dtype else []
        if was and not facts:
            facts.append(f"{counted(was.differences(now), 'value')} changed")
        if now.missing() != (was.missing() if was else 0):
            facts.append(f"{f'{was.missing():,} → ' if was else ''}{now.missing():,} missing")
        if facts:
            yield f"{f'`{name}` ' * bool(name)}{', '.join(facts)}"


def digest(value: Any, output: str, figures: Sequence[Any], *, is_ordered: bool) -> str:
    """Equal for outcomes that differ only in form: names, an index for a column, a title."""
    rows: list[Sequence[Any]]
    if figures:
        rows = [row for figure in figures for axes in figure.axes for row in _drawn(axes)]
    elif fields := (*frames.index_fields(value), *frames.fields(value)):
        first = range(min(len(value), COMPARED_ROWS))
        rows = list(zip(*(field.values(first) for field in fields), strict=True))
    else:
        numbers = re.findall(r"-?\d+(?:\.\d+)?", output) if value is None else []
        rows = [list(map(float, numbers)) or [output if value is None else value]]
    texts = [sorted(f"{v:.6g}" if isinstance(v, Real) else str(v) for v in row) for row in rows]
    return hashlib.sha256(ascii(texts if is_ordered else sorted(texts)).encode()).hexdigest()


def _is_reordered(before: Any, after: Any) -> bool:
    if not frames.library(before) == frames.library(after) == "pandas":
        return False
    return not before.index.equals(after.index) and bool(after.index.isin(before.index).all())


def _drawn(axes: Any) -> Iterator[list[Any]]:
    yield from (["line", *line.get_xydata()[:COMPARED_ROWS, 1]] for line in axes.lines)
    yield from (["dots", *dots.get_offsets()[:COMPARED_ROWS, 1]] for dots in axes.collections)
    for patch in axes.patches:
        yield ["bar", patch.get_height()] if hasattr(patch, "get_height") else ["shape"]


def _png(figure: Any) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=FIGURE_DPI, bbox_inches="tight")
    return base64.b64encode(file.getvalue()).decode()


def _as_text(table: Table) -> str:
    columns = []
    for column in table.columns:
        texts = [column.name, *("<NA>" if cell is None else cell for cell in column.cells)]
        pad = str.rjust if column.is_number else str.ljust
        columns.append([pad(text, max(map(len, texts))) for text in texts])
    return "\n".join([*("  ".join(row).rstrip() for row in zip(*columns, strict=True)), table.size])
