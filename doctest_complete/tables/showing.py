"""Turn an outcome into a preview, say what changed, and tell outcomes apart."""

from __future__ import annotations

import base64
import hashlib
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from doctest_complete.tables import frames
from doctest_complete.tables.frames import Field
from doctest_complete.values.preview import Column, Preview, Table
from doctest_complete.values.words import counted, listed

#: A table of no more rows than this is shown whole.
SHORT_TABLE = 12
HEAD_ROWS = 5
MOST_COLUMNS = 12
COLUMNS_IN_SIGHT = 5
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
    """Its first rows. Of a wide table, the columns that changed come first, so as to be seen."""
    fields, index = frames.fields(value), frames.index_fields(value)
    if not fields:
        return None
    rows = range(len(value) if len(value) <= SHORT_TABLE else HEAD_ROWS)
    shown = sorted(fields, key=lambda field: field.name not in changed)[:MOST_COLUMNS]
    is_moved = len(fields) > COLUMNS_IN_SIGHT and shown != fields[:MOST_COLUMNS]
    shown = shown if is_moved else fields[:MOST_COLUMNS]
    columns = tuple(
        Column(
            frames.as_text(field.name, CELL_LENGTH),
            field.dtype,
            tuple(None if v is None else frames.as_text(v, CELL_LENGTH) for v in field.shown(rows)),
            field.is_number,
            is_label=field in index,
            is_changed=field not in index and field.name in changed,
        )
        for field in (*index, *shown)
    )
    part = f"the first {len(rows)} rows" * (len(rows) < len(value))
    part += f"{' of ' * bool(part)}{len(shown)} columns" * (len(shown) < len(fields))
    return Table(
        columns,
        size(value) + f"; showing {part}" * bool(part) + "; changed columns first" * is_moved,
    )


def size(value: Any) -> str:
    if len(value.shape) == 2:
        return f"{counted(len(value), 'row')}, {counted(value.shape[1], 'column')}"
    return counted(len(value), "value") if len(value.shape) == 1 else f"shape {value.shape}"


@dataclass(frozen=True)
class Change:
    """How two states of a table differ: in rows, columns, types and missing values."""

    facts: tuple[str, ...]
    #: The columns that are new, or hold other values.
    columns: tuple[str, ...]


def change(before: Any, after: Any) -> Change:
    old, new = ({field.name: field for field in frames.fields(table)} for table in (before, after))
    facts = []
    if len(before) != len(after):
        facts.append(f"{len(before):,} → {counted(len(after), 'row')}")
    elif _is_reordered(before, after):
        facts.append("the rows are in another order")
    has_same_rows = not facts
    if has_same_rows and _is_relabelled(before, after):
        facts.append("the rows have other labels")
    for word, these, those in (("adds", new, old), ("drops", old, new)):
        if names := [f"`{name}`" for name in these if name not in those]:
            facts.append(f"{word} {listed(names)}")
    said = {name: _column_facts(old.get(name), now, has_same_rows) for name, now in new.items()}
    changed = tuple(name for name in new if said[name] or name not in old)
    facts += [
        f"{f'`{n}` ' * bool(n)}{', '.join(said[n])}" for n in changed[:MOST_COLUMNS] if said[n]
    ]
    return Change(tuple(facts), changed)


def _column_facts(was: Field | None, now: Field, has_same_rows: bool) -> list[str]:
    if was is None:
        return [f"{now.missing:,} missing"] if now.missing else []
    if was.dtype != now.dtype:
        fact = f"{was.dtype} → {now.dtype}"
    elif has_same_rows and (number := was.differences(now)):
        fact = f"differs in {counted(number, 'row')}"
    else:
        return []
    return [fact, *[f"{was.missing:,} → {now.missing:,} missing"] * (was.missing != now.missing)]


def _is_relabelled(before: Any, after: Any) -> bool:
    return frames.library(before) == frames.library(after) == "pandas" and not before.index.equals(
        after.index
    )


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
    return _is_relabelled(before, after) and bool(after.index.isin(before.index).all())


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
