"""Turn an outcome into a preview, and say what changed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from doctest_complete.source.credentials import MASK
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


def preview(table: Table | None, output: str, changes: Sequence[str] = ()) -> Preview:
    text = "\n".join(filter(None, [output, _as_text(table) if table else "", *changes]))
    return Preview(text, table, output, changes=tuple(changes))


def head(value: Any, change: Change | None = None, secrets: Collection[str] = ()) -> Table | None:
    """Its first rows, or the first that changed. Of a wide table, changed columns come first."""
    changed = change.columns if change else ()
    fields, index = (
        frames.fields(value, None if changed else frames.MOST_COLUMNS),
        frames.index_fields(value),
    )
    if not fields:
        return None
    rows: Sequence[int] = range(len(value) if len(value) <= SHORT_TABLE else HEAD_ROWS)
    which = f"the first {len(rows)} rows"
    if change and change.rows and change.rows[-1] not in rows:
        rows, which = change.rows, f"{counted(len(change.rows), 'row')} that changed"
    shown = sorted(fields, key=lambda field: field.name not in changed)[:MOST_COLUMNS]
    is_moved = len(fields) > COLUMNS_IN_SIGHT and shown != fields[:MOST_COLUMNS]
    shown = shown if is_moved else fields[:MOST_COLUMNS]
    columns = tuple(
        Column(
            frames.as_text(field.name, CELL_LENGTH),
            field.dtype,
            tuple(
                None if v is None else shown_as(v, CELL_LENGTH, secrets) for v in field.shown(rows)
            ),
            field.is_number,
            is_label=field in index,
            is_changed=field not in index and field.name in changed,
        )
        for field in (*index, *shown)
    )
    parts = [which] if len(rows) < len(value) else []
    parts += [f"{len(shown)} columns"] if len(shown) < len(fields) else []
    said = [size(value), "showing " + " of ".join(parts) if parts else ""]
    return Table(
        columns, "; ".join(filter(None, [*said, "changed columns first" if is_moved else ""]))
    )


def shown_as(value: object, length: int, secrets: Collection[str]) -> str:
    return MASK if str(value) in secrets else frames.as_text(value, length)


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
    #: Those that were written over, row for row, as they were and as they are.
    replaced: tuple[tuple[Field, Field], ...]
    #: The first rows in which those differ.
    rows: tuple[int, ...]


def change(before: Any, after: Any) -> Change:
    old, new = (
        {field.name: field for field in frames.fields(table, None)} for table in (before, after)
    )
    facts = []
    if len(before) != len(after):
        facts.append(f"{len(before):,} → {counted(len(after), 'row')}")
    elif _is_reordered(before, after):
        facts.append("the rows are in another order")
    has_same_rows = not facts
    if has_same_rows and _is_relabelled(before, after):
        facts.append("the rows have other labels")
    for word, these, those in (("adds", new, old), ("drops", old, new)):
        if names := [f"`{n}`" for n in these if n not in those and these[n].label is not None]:
            facts.append(f"{word} {listed(names)}")
    if [name for name in old if name in new] != [name for name in new if name in old]:
        facts.append("the columns are in another order")
    said = {name: _column_facts(old.get(name), now, has_same_rows) for name, now in new.items()}
    changed = tuple(name for name in new if said[name] or name not in old)
    facts += [
        (f"`{n}` " if n else "") + ", ".join(said[n]) for n in changed[:MOST_COLUMNS] if said[n]
    ]
    replaced = tuple((old[name], new[name]) for name in changed if name in old and has_same_rows)
    differing = (was.differing(now)[:HEAD_ROWS] for was, now in replaced if was.dtype == now.dtype)
    rows = sorted({int(row) for each in differing for row in each})[:HEAD_ROWS]
    return Change(tuple(facts), changed, replaced, tuple(rows))


def _column_facts(was: Field | None, now: Field, has_same_rows: bool) -> list[str]:
    if was is None:
        return [f"{now.missing:,} missing"] if now.missing else []
    if was.dtype != now.dtype:
        fact = f"{was.dtype} → {now.dtype}"
        # A cast to whole numbers cuts off fractions, and wraps round what is too large.
        is_cut = has_same_rows and was.is_number and now.is_whole
        if is_cut and (number := len(was.differing(now))):
            fact += f", differs in {counted(number, 'row')}"
    elif was.whole_type != now.whole_type:
        fact = " → ".join(frames.as_text(each.whole_type, CELL_LENGTH) for each in (was, now))
    elif has_same_rows and (number := len(was.differing(now))):
        fact = f"differs in {counted(number, 'row')}"
    else:
        return []
    if was.missing == now.missing:
        return [fact]
    return [fact, f"{was.missing:,} → {now.missing:,} missing"]


def _is_relabelled(before: Any, after: Any) -> bool:
    if not frames.library(before) == frames.library(after) == "pandas":
        return False
    old, new = before.index, after.index
    return not old.equals(new) or old.dtype != new.dtype or old.names != new.names


def _is_reordered(before: Any, after: Any) -> bool:
    is_other = _is_relabelled(before, after) and not before.index.equals(after.index)
    return (
        is_other
        and before.index.dtype == after.index.dtype
        and bool(after.index.isin(before.index).all())
    )


def _as_text(table: Table) -> str:
    columns = []
    for column in table.columns:
        texts = [column.name, *("<NA>" if cell is None else cell for cell in column.cells)]
        pad = str.rjust if column.is_number else str.ljust
        columns.append([pad(text, max(map(len, texts))) for text in texts])
    return "\n".join([*("  ".join(row).rstrip() for row in zip(*columns, strict=True)), table.size])
