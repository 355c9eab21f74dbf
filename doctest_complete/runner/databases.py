"""Copy the database behind a sqlite3 or DuckDB connection, so that no trial writes to it."""

from __future__ import annotations

import importlib
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from doctest_complete.runner import limits

#: A larger SQLite file is opened for reading instead.
MOST_BYTES = 200 * limits.MEGABYTE
#: These belong to a connection and not to its file, and decide what a statement does.
_PRAGMAS = ("foreign_keys", "recursive_triggers", "ignore_check_constraints", "query_only")


def reduce_connection(connection: Any, check_size: Callable[[int], None]) -> Any:
    """A pickle's reduction; NotImplemented for any other value."""
    kind = type(connection)
    if kind.__name__ == "DuckDBPyConnection":
        return _reduce_duckdb(connection, check_size)
    is_sqlite = kind is getattr(sys.modules.get("sqlite3"), "Connection", None)
    return _reduce_sqlite(connection) if is_sqlite else NotImplemented


def _reduce_sqlite(connection: Any) -> Any:
    with closing(connection.cursor()) as cursor:
        cursor.row_factory = None
        files = {name: file for _, name, file in cursor.execute("pragma database_list")}
        if (
            files.keys() - {"main", "temp"}
            or cursor.execute("select 1 from sqlite_temp_master").fetchone()
        ):
            raise pickle.PicklingError("it has temporary tables, or other databases attached")
        [size] = cursor.execute(
            "select page_count * page_size from pragma_page_count, pragma_page_size"
        ).fetchone()
        pragmas = {name: cursor.execute(f"pragma {name}").fetchone()[0] for name in _PRAGMAS}
    options = {
        name: getattr(connection, name)
        for name in ("isolation_level", "row_factory", "text_factory")
    }
    if size > MOST_BYTES and files["main"] and not connection.in_transaction:
        return _sqlite, (Path(files["main"]).as_uri() + "?mode=ro", "", options, pragmas)
    is_whole = size and hasattr(connection, "serialize")  # Python 3.10 cannot.
    contents = connection.serialize() if is_whole else "\n".join(connection.iterdump())
    return _sqlite, (":memory:", contents, options, pragmas)


def _sqlite(
    address: str, contents: str | bytes, options: dict[str, Any], pragmas: dict[str, int]
) -> Any:
    import sqlite3

    connection = sqlite3.connect(address, uri=True, check_same_thread=False)
    if isinstance(contents, str):
        connection.executescript(contents)
    else:
        # These two bytes say that it has a write-ahead log, which none in memory can have.
        cast(Any, connection).deserialize(contents[:18] + b"\1\1" + contents[20:])
    connection.executescript("".join(f"pragma {name} = {on};" for name, on in pragmas.items()))
    for name, value in options.items():
        setattr(connection, name, value)
    return connection


def _reduce_duckdb(connection: Any, check_size: Callable[[int], None]) -> Any:
    """DuckDB lets no second process open a file, so its contents are exported."""
    with closing(connection.cursor()) as cursor, tempfile.TemporaryDirectory() as folder:
        cells = "select coalesce(sum(estimated_size * column_count), 0) from duckdb_tables()"
        check_size(8 * cursor.execute(cells).fetchone()[0])
        cursor.execute(f"export database {_quoted(folder)} (format parquet)")
        return _duckdb, ({file.name: file.read_bytes() for file in Path(folder).iterdir()},)


def _duckdb(files: dict[str, bytes]) -> Any:
    folder = tempfile.mkdtemp()
    for name, contents in files.items():
        Path(folder, name).write_bytes(contents)
    connection = importlib.import_module("duckdb").connect(config={"threads": 1})
    return connection.execute(f"import database {_quoted(folder)}")


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
