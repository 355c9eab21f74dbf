"""Find the statements of a reply that replace the user's data unasked.

A small model makes up data, or reads a file again and so undoes the user's work.
"""

from __future__ import annotations

import ast
import re

from doctest_complete.source.bindings import free_names, mentioned_names
from doctest_complete.source.prose import DATA_FILE
from doctest_complete.source.syntax import as_module, is_literal
from doctest_complete.tables.scene import Scene
from doctest_complete.values.words import has_any, mentions

#: The signs of made-up data.
_DATA = ("'", "[", "{", "random")
#: A dict of settings to search is no data.
_GRIDS = ("grid", "param")
_LOADS = ("load", "reload", "read", "reset")
_SETS = "|".join([*_LOADS, "set", "replace", "create", "make", "define", "generate", "called"])


def unasked_data(tree: ast.Module, rest: str, words: str, scene: Scene) -> list[ast.stmt]:
    """Those statements, and any that only serve them. `rest` is the code after its first."""
    tools = {*scene.modules, *scene.supplies, "range"} - scene.data
    found: list[ast.stmt] = []
    #: The lists and dicts that it spells out, as for the rows of a table.
    made: dict[str, ast.stmt] = {}
    for node in (each for each in tree.body if isinstance(each, ast.Assign)):
        name, value = ast.unparse(node.targets[0]), node.value
        is_grid = isinstance(value, ast.Dict) and has_any(name.lower(), _GRIDS)
        if is_grid or not mentioned_names(value) <= {*tools, *made}:
            continue
        if name not in scene.data:
            made |= {name: node} if isinstance(value, ast.Dict | ast.List) else {}
        elif not (_is_no_data(value, rest == name) or _asks_for(name, words, rest == name)):
            found.append(node)
    used = {name for node in tree.body if node not in found for name in free_names(as_module(node))}
    parts = mentioned_names(as_module(*found)) - used
    return [*found, *(node for name, node in made.items() if name in parts)]


def _is_no_data(value: ast.expr, is_all: bool) -> bool:
    """An array that spells out no data is the answer, where it `is_all` that the code makes."""
    is_empty = isinstance(value, ast.Call) and not (value.args or value.keywords)
    return is_empty or is_literal(value) or (is_all and not has_any(ast.unparse(value), _DATA))


def _asks_for(name: str, words: str, is_all: bool) -> bool:
    """Whether the words call for a new value. If that `is_all`, they need not name it.

    >>> [_asks_for("t", words, False) for words in ("set t to noise", "make a chart of t")]
    [True, False]
    """
    is_named = re.search(rf"(?i)\b(?:{_SETS})(?: an?| the| new)* `?{name}\b", words)
    is_loaded = is_all and any(mentions(words.lower(), verb) for verb in _LOADS)
    return bool(is_named or is_loaded or DATA_FILE.search(words))
