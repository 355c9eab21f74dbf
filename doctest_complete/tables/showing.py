"""Turn an outcome into a preview, and say what changed."""

from __future__ import annotations

import base64
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from doctest_complete.source.credentials import MASK
from doctest_complete.tables import frames
from doctest_complete.tables.frames import Field
from doctest_complete.tables.matching import by_name, is_relabelled, matched
from doctest_complete.values.preview import Column, Preview, Table
from doctest_complete.values.words import counted, listed

#: A table of no more rows than this is shown whole.
SHORT_TABLE = 12
HEAD_ROWS = 5
MOST_COLUMNS = 12
COLUMNS_IN_SIGHT = 5
CELL_LENGTH = 48
#: A richer form than this is left out of a preview.
MOST_CHARACTERS = 2_000_000
MOST_CHANGES = 20


def preview(
    table: Table | None,
    output: str,
    changes: Sequence[str] = (),
    bundles: Iterable[Mapping[str, Any]] = (),
) -> Preview:
    """It has each bundle in the one form that a front end would choose."""
    figures, pages, others = [], [], []
    for bundle in bundles:
        own = {kind: bundle[kind] for kind in bundle if kind.startswith("application/vnd.")}
        if own and "application/vnd.jupyter.widget-view+json" not in own:
            others.append(json.dumps(own))
        elif png := bundle.get("image/png"):
            figures.append(png if isinstance(png, str) else base64.b64encode(png).decode())
        elif page := bundle.get("text/html") or bundle.get("image/svg+xml"):
            pages.append(page)
    if len(changes) > MOST_CHANGES:
        changes = [*changes[:MOST_CHANGES], f"And {len(changes) - MOST_CHANGES:,} more."]
    count = len(figures) + len(pages) + len(others)
    parts = [
        f"[{counted(count, 'figure')}]" if count else "",
        output,
        _as_text(table) if table else "",
    ]
    return Preview(
        "\n".join(filter(None, [*parts, *changes])),
        table,
        output,
        figures=tuple(figures),
        changes=tuple(changes),
        pages=tuple(each for each in pages if len(each) <= MOST_CHARACTERS),
        bundles=tuple(each for each in others if len(each) <= MOST_CHARACTERS),
    )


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
    if change and (differing := change.first_rows()) and differing[-1] not in rows:
        rows, which = differing, f"{counted(len(differing), 'row')} that changed"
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


class Change:
    """How two states of a table differ: in rows, columns, types and missing values."""

    def __init__(
        self, name: str, before: Any, after: Any, words: Collection[str], *, is_apart: bool = False
    ) -> None:
        """It `is_apart` if the later state is only shown, so that the variable stays as it was."""
        self.name, self.before, self.after, self.is_apart = name, before, after, is_apart
        #: The variable that is the table, or the dict that holds it.
        self.variable = name.partition("[")[0]
        earlier = matched(before, after, words)
        has_same_rows = earlier is not None
        old, new = by_name(earlier if has_same_rows else before), by_name(after)
        said = {n: _column_facts(old.get(n), now, has_same_rows) for n, now in new.items()}
        #: The columns that are new, or hold other values.
        self.columns = [n for n in new if said[n] or n not in old]
        written = [(old[n], new[n]) for n in self.columns if n in old]
        #: Those that were written over, row for row, as they were and as they are.
        self.replaced = written if has_same_rows else []
        #: Those with more missing values, for which no new rows account.
        self.emptied = {now.name for was, now in written if _has_new_gaps(was, now)}
        #: The old and the new name of each column that only has another name.
        self.renamed = _renamed(old, new) if has_same_rows else []
        keys = {field.name for field in frames.index_fields(after)}
        self.facts = [*_row_facts(before, after, earlier is before), *_layout_facts(old, new, keys)]
        if not self.facts and _is_retitled(before, after, old, new):
            self.facts.append("the columns have other labels")
        self.facts += [
            (f"`{n}` " if n else "") + said[n] for n in self.columns[:MOST_COLUMNS] if said[n]
        ]

    def first_rows(self) -> list[int]:
        """Those in which the replaced columns differ."""
        differing = (was.differing(now) for was, now in self.replaced if _is_comparable(was, now))
        return sorted({int(row) for each in differing for row in each[:HEAD_ROWS]})[:HEAD_ROWS]


def _row_facts(before: Any, after: Any, is_in_place: bool) -> Iterator[str]:
    if len(before) != len(after):
        yield f"{len(before):,} → {counted(len(after), 'row')}"
    elif not is_in_place:
        yield "the rows are in another order"
    elif is_relabelled(before, after):
        yield "the rows have other labels"


def _layout_facts(
    old: Mapping[str, Field], new: Mapping[str, Field], keys: Collection[str]
) -> Iterator[str]:
    """The `keys` are the names of the new index."""
    added = [name for name in new if name not in old and new[name].label is not None]
    gone = [name for name in old if name not in new and old[name].label is not None]
    moved, dropped = [n for n in gone if n in keys], [n for n in gone if n not in keys]
    for word, names in (("adds", added), ("is indexed by", moved), ("drops", dropped)):
        if names:
            yield f"{word} {listed([f'`{name}`' for name in names])}"
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield "the columns are in another order"


def _column_facts(was: Field | None, now: Field, has_same_rows: bool) -> str:
    if was is None:
        return f"{now.missing:,} missing" if now.missing else ""
    facts = []
    if was.dtype != now.dtype:
        facts.append(f"{was.dtype} → {now.dtype}")
    elif was.whole_type != now.whole_type:
        facts.append(" → ".join(frames.as_text(f.whole_type, CELL_LENGTH) for f in (was, now)))
    if has_same_rows and _is_comparable(was, now) and (number := len(was.differing(now))):
        facts.append(f"differs in {counted(number, 'row')}")
    is_moved = not has_same_rows and len(was.data) == len(now.data)
    if is_moved and not facts and not now.has_values_of(was):
        facts.append("has other values")
    if (facts and was.missing != now.missing) or (not has_same_rows and _has_new_gaps(was, now)):
        facts.append(f"{was.missing:,} → {now.missing:,} missing")
    return ", ".join(facts)


def _is_comparable(was: Field, now: Field) -> bool:
    """A cast to whole numbers cuts off fractions, and arithmetic on them may give fractions."""
    are_numbers = was.is_number and now.is_number and (was.is_whole or now.is_whole)
    is_one_library = frames.library(was.data) == frames.library(now.data)
    return (are_numbers and is_one_library) or was.whole_type == now.whole_type


def _renamed(old: Mapping[str, Field], new: Mapping[str, Field]) -> list[tuple[str, str]]:
    pairs = zip((n for n in old if n not in new), (n for n in new if n not in old), strict=False)
    alike = ((was, now) for was, now in pairs if old[was].whole_type == new[now].whole_type)
    return [(was, now) for was, now in alike if not len(old[was].differing(new[now]))]


def _has_new_gaps(was: Field, now: Field) -> bool:
    return len(now.data) <= len(was.data) and now.missing > was.missing


def _is_retitled(
    before: Any, after: Any, old: Mapping[str, Field], new: Mapping[str, Field]
) -> bool:
    """In ways that the names do not show: the type of a label, or the title over all of them."""
    titles = [
        each.columns.names
        for each in (before, after)
        if frames.is_frame(each) and frames.library(each) == "pandas"
    ]
    labels = ((old[name].label, new[name].label) for name in new if name in old)
    return titles[:1] != titles[-1:] or any(repr(was) != repr(now) for was, now in labels)


def _as_text(table: Table) -> str:
    columns = []
    for column in table.columns:
        texts = [column.name, *("<NA>" if cell is None else cell for cell in column.cells)]
        pad = str.rjust if column.is_number else str.ljust
        columns.append([pad(text, max(map(len, texts))) for text in texts])
    return "\n".join([*("  ".join(row).rstrip() for row in zip(*columns, strict=True)), table.size])
