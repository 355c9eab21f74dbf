"""Copy the database behind a sqlite3 or DuckDB connection, so that no trial writes to it."""

from __future__ import annotations

import ast
import importlib
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from doctest_complete.claims.trees import nodes_in, value_of
from doctest_complete.runner import limits
from doctest_complete.source.bindings import own_nodes, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import as_module
from doctest_complete.tables.history import cells_of
from doctest_complete.values.words import first_word, has_any, words_in

#: A larger SQLite file is opened for reading instead.
MOST_BYTES = 200 * limits.MEGABYTE
#: These belong to a connection and not to its file, and decide what a statement does.
_PRAGMAS = ("foreign_keys", "recursive_triggers", "ignore_check_constraints", "query_only")
#: A setting with one of these in its name would have a trial write to the user's files.
_OF_FILES = ("profil", "log_query", "logging", "temp_directory")
_OPENING, _CLOSING = ("begin", "start"), ("commit", "rollback", "end", "abort")


def reduce_connection(
    connection: Any, names: Mapping[str, Any], check_size: Callable[[int], None]
) -> Any:
    """A pickle's reduction; NotImplemented for any other value. `names` are the notebook's."""
    kind = type(connection)
    if kind.__name__ == "DuckDBPyConnection":
        return _reduce_duckdb(connection, list(_told(connection, names)), check_size)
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


def _told(connection: Any, names: Mapping[str, Any]) -> Iterator[str]:
    """The SQL that the notebook's cells spelt out for it, since they last bound its name."""
    flow = Flow(body := [node for cell in cells_of(names) for node in tree_of(cell).body])
    for name in (name for name, value in list(names.items()) if value is connection):
        for statement in body[min(flow.givers(name), default=0) :]:
            said = [part for call in _calls_in(statement) for part in _sql_in(call, name)]
            if nodes_in(statement, ast.If) and any(map(_is_a_setting, said)):
                raise pickle.PicklingError("one of its settings depends on a condition")
            yield from said


def _calls_in(statement: ast.stmt) -> list[ast.Call]:
    """In their order, and without those of a handler, which may well not have run."""
    handled = {n for each in nodes_in(statement, ast.ExceptHandler) for n in ast.walk(each)}
    nodes = (node for node in own_nodes(as_module(statement)) if node not in handled)
    calls = (node for node in nodes if isinstance(node, ast.Call))
    return sorted(calls, key=lambda call: (call.lineno, call.col_offset))


def _sql_in(call: ast.Call, name: str) -> list[str]:
    """A method such as `begin` stands for the statement of its name."""
    match call:
        case ast.Call(ast.Attribute(ast.Name(owner), method), given) if owner == name:
            return (str(value_of(given[0])) if given else method).split(";")
    return []


def _is_a_setting(sql: str) -> bool:
    verb, name, *_ = [*words_in(sql.lower()), "", ""]
    return verb == "use" or (verb in ("set", "reset") and not has_any(name, _OF_FILES))


def _reduce_duckdb(connection: Any, told: list[str], check_size: Callable[[int], None]) -> Any:
    """DuckDB lets no second process open a file, so its contents are exported.

    A cursor has neither the connection's settings nor its transaction. To ask the connection
    itself would discard a result that the user has yet to fetch, so these go by what it was `told`.
    """
    verbs = [first_word(each.strip()).lower() for each in told]
    if next((verb for verb in verbs[::-1] if verb in (*_OPENING, *_CLOSING)), "") in _OPENING:
        raise pickle.PicklingError("it is in a transaction")
    settings = list(filter(_is_a_setting, told))
    with closing(connection.cursor()) as cursor, tempfile.TemporaryDirectory() as folder:
        cells = "select coalesce(sum(estimated_size * column_count), 0) from duckdb_tables()"
        check_size(8 * cursor.execute(cells).fetchone()[0])
        cursor.execute(f"export database {_quoted(folder)} (format parquet)")
        files = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
        [mode] = cursor.execute("select current_setting('access_mode')").fetchone()
        return _duckdb, (files, settings, mode == "read_only")


def _duckdb(files: dict[str, bytes], settings: list[str], is_read_only: bool) -> Any:
    folder = tempfile.mkdtemp()
    for name, contents in files.items():
        Path(folder, name).write_bytes(contents)
    address = str(Path(folder, "copy.duckdb")) if is_read_only else ":memory:"
    connect = partial(importlib.import_module("duckdb").connect, address, config={"threads": 1})
    connection = connect().execute(f"import database {_quoted(folder)}")
    if is_read_only:
        connection.close()
        connection = connect(read_only=True)
    for setting in settings:
        with suppress(Exception):  # It may have failed in the notebook too.
            connection.execute(setting)
    return connection


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
