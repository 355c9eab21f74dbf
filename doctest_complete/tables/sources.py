"""Data that are no table in memory: lazy frames, databases, fitted models, figures and files."""

from __future__ import annotations

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from doctest_complete.source import inert
from doctest_complete.source.credentials import in_column, in_columns, is_credential_name
from doctest_complete.tables import frames
from doctest_complete.values.words import first_word, shortened

MOST_NAMES = 40
MOST_SECRETS = 100_000
MOST_JSON_BYTES = 20_000_000
FIRST_ROWS = 4
ROW_LENGTH = 160
LAZY = "polars LazyFrame"
_SCHEMAS = {
    "sqlite3": (
        "select t.name, c.name, c.type from sqlite_master t, pragma_table_info(t.name) c "
        "where t.type in ('table', 'view') and t.name not like 'sqlite_%'"
    ),
    "duckdb": (
        "select table_name, column_name, data_type from information_schema.columns "
        "order by table_name, ordinal_position"
    ),
}


def kind_of(value: Any) -> str:
    """Told by its class alone, so that none of its code runs. Empty for any other value."""
    home, name = inert.home(value).lstrip("_").partition(".")[0], inert.class_name(type(value))
    if not inert.is_library(inert.home(value)) or inert.is_a(value, type):
        return ""
    if name == "LazyFrame":
        return LAZY
    if name.lower().endswith("connection") or (home, name) == ("sqlalchemy", "Engine"):
        return f"{home} connection"
    if home == "sklearn" and any(map(_is_learnt, inert.attributes(value))):
        return f"fitted {name}"
    return ""


def _is_learnt(attribute: str) -> bool:
    """As ``coef_`` is, and ``__wrapped__`` is not."""
    return attribute.endswith("_") and not attribute.startswith("_")


def is_table(value: Any) -> bool:
    return frames.is_frame(value) or kind_of(value) == LAZY


def rows_in(table: Any) -> int:
    """A lazy frame is counted without being held in memory."""
    is_lazy = kind_of(table) == LAZY
    return int(
        table.select(sys.modules["polars"].len()).collect().item() if is_lazy else len(table)
    )


def describe(name: str, value: Any, with_values: bool, labels: Collection[str]) -> str:
    """Without values, a column is named only if it is among the `labels`."""
    lines = [f"`{name}` is a {kind_of(value)}."]
    with suppress(Exception):  # A model may have been fitted on columns with no names.
        lines += _details(value, with_values, labels)
    return "\n".join(lines)


def _details(value: Any, with_values: bool, labels: Collection[str]) -> Iterator[str]:
    first = kind_of(value).partition(" ")[0]
    # The arguments of a type, such as an enumeration's, are data.
    public = ((t, name, first_word(kind)) for t, name, kind in schema_of(value) if name in labels)
    shown = schema_of(value) if with_values else list(public)
    if first in _SCHEMAS:
        for table, columns in islice(groupby(shown, lambda row: row[0]), MOST_NAMES):
            yield f"Table {table}({_some(f'{column} {kind}' for _, column, kind in columns)})"
    elif kind_of(value) == LAZY:
        yield f"Columns: {_some(f'{label!r} {kind}' for _, label, kind in shown)}"
    elif first == "fitted":
        inputs = (each for each in value.feature_names_in_ if with_values or each in labels)
        yield f"It takes {_some(map(repr, inputs))}"


def schema_of(value: Any) -> list[tuple[str, str, str]]:
    """The table, name and type of each column of a database or a lazy frame."""
    with suppress(Exception):  # It is closed, its plan does not hold, or it has no schema.
        if kind_of(value) == LAZY:
            return [("", n, first_word(str(kind))) for n, kind in value.collect_schema().items()]
        return _rows(value, _SCHEMAS[kind_of(value).partition(" ")[0]])
    return []


def secrets_in(value: Any) -> Iterator[str]:
    """In a trial, since it reads them: the values of the columns that are named as secrets."""
    for table, name, _ in (each for each in schema_of(value) if is_credential_name(each[1])):
        with suppress(Exception):  # The step cannot read it either.
            if kind_of(value) == LAZY:
                yield from in_columns(value.select(name).collect())
            else:
                column, source = (each.replace('"', '""') for each in (name, table))
                rows = _rows(value, f'select "{column}" from "{source}" limit {MOST_SECRETS}')
                yield from in_column(name, (row[0] for row in rows))


def sizes(value: Any, words: Collection[str]) -> dict[str, int] | None:
    """In a trial: the rows in each of a database's tables that is among the `words`, if it says."""
    with suppress(Exception):  # It is closed, or has a table in another schema.
        if kind_of(value).partition(" ")[0] in _SCHEMAS:
            found = _rows(value, "select name from sqlite_master where type = 'table'")
            tables = (name for [name] in found if name.lower() in words)
            return {name: _rows(value, f'select count(*) from "{name}"')[0][0] for name in tables}
    return None


def _rows(connection: Any, query: str) -> list[Any]:
    with closing(connection.cursor()) as cursor:
        if hasattr(cursor, "row_factory"):
            cursor.row_factory = None
        return list(cursor.execute(query).fetchall())


def describe_file(path: Path, name: str) -> str:
    """How a text file or each of a workbook's sheets begins, or JSON's keys. These are values."""
    with suppress(Exception):  # It is missing or damaged, or no reader is installed.
        if path.suffix in (".csv", ".tsv", ".jsonl", ".log") and path.is_file():
            with path.open(encoding="utf-8", errors="replace") as file:
                rows = file.read(4000).splitlines()
            # With no header, the row that names a secret holds it too.
            has_header = path.suffix in (".csv", ".tsv")
            rows = [row for row in rows if has_header or not is_credential_name(row)]
            return _beginning(f"The file {name}", rows[:2]) if rows else ""
        if path.suffix == ".json" and path.is_file() and path.stat().st_size <= MOST_JSON_BYTES:
            outline = _outline(json.loads(path.read_bytes()))
            return f"The file {name} holds {shortened(outline, 4 * ROW_LENGTH)}"
        if path.suffix in (".xlsx", ".xls") and path.is_file():
            import pandas as pd

            sheets = pd.read_excel(path, None, header=None, nrows=FIRST_ROWS, dtype=str)
            return "\n".join(
                _beginning(
                    f"Sheet {sheet!r} of {name}", [",".join(r) for r in rows.fillna("").values]
                )
                for sheet, rows in islice(sheets.items(), MOST_NAMES)
            )
    return ""


def _outline(value: Any) -> str:
    """
    >>> _outline({"rows": [{"id": 1, "tags": []}, {"id": 2}]})
    "{'rows': [{'id': int, 'tags': []}, ...]}"
    """
    if isinstance(value, dict):
        return "{" + _some(f"{key!r}: {_outline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{_outline(value[0])}, ...]" if value else "[]"
    return type(value).__name__


def _beginning(what: str, rows: Sequence[str]) -> str:
    """No row is shown below one that names a secret."""
    end = next((at + 1 for at, row in enumerate(rows) if is_credential_name(row)), None)
    return "\n".join(
        [f"{what} begins:", *(shortened(row, ROW_LENGTH) or "," for row in rows[:end])]
    )


def _some(items: Iterable[str]) -> str:
    return ", ".join(islice(items, MOST_NAMES))
