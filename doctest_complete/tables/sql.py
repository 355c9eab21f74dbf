"""How a notebook's SQL makes labels of values, and which tables of a database hold those."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, pairwise

from doctest_complete.claims.trees import nodes_in
from doctest_complete.source.bindings import changed_names
from doctest_complete.source.flow import Flow
from doctest_complete.values.words import has_any, words_in

#: A pivot, or one by hand, whose aliases Python fills in.
PIVOT = re.compile(
    r"(?is)\bpivot(?:\s*\(|\s.*\son\s)"
    r"""|(?:\)|\bend)\s+as\s+["'`[]?(?:\w*[{%]|(?:\w*_)?\Z)"""
)
#: Stands for a table whose name is computed, and so for any.
ANY_TABLE = "*"
#: The words that come shortly before the name of a table that a database is given.
_CREATING = words_in(
    "table view exists create create_view to_table to_view to_sql register write_database rename"
)
_KEYWORDS = words_in("as select from if not or replace temp temporary to")


def stored(body: Sequence[ast.stmt], reshaping: set[int], connections: set[str]) -> set[str]:
    """The tables that are made of what the `reshaping` statements gave, or of such a table."""
    if not reshaping:
        return set()
    flow = Flow(body, lambda node: changed_names(node) - connections)
    reshaped, tables = set(flow.dependents(reshaping)), set[str]()
    for at, node in enumerate(body):
        if at in reshaped or queries(node, tables):
            tables.update(_created(node))
    return tables


def queries(statement: ast.stmt, tables: Collection[str]) -> bool:
    """Whether it has SQL that may read one. A text that stops at `from` goes on in Python."""
    texts = (str(each.value).lower() for each in nodes_in(statement, ast.Constant) if tables)
    reading = (words for words in map(words_in, texts) if {"from", "rename"}.intersection(words))
    return any(words[-1] in ("from", "join") or {*words} & {*tables} for words in reading)


def is_an_expression(label: str) -> bool:
    """A column that has no alias is called after its expression, with any value in that."""
    return label.count("'") > 1 or has_any(label, "=<>")


def _created(statement: ast.stmt) -> Iterator[str]:
    text = ast.unparse(statement).replace("\\n", " ").lower()
    words = words_in(text)
    # The first of the two words may be a schema.
    after = (words[at + 1 : at + 3] for at, word in enumerate(words) if word in _CREATING)
    yield from set(chain(*after)).difference(_CREATING, _KEYWORDS)
    if any(
        word in _CREATING and name.lstrip("\"'\\")[:1] == "{"
        for word, name in pairwise(text.split())
    ):
        yield ANY_TABLE
