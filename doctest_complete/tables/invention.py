"""Find the statements of a reply that replace the user's data unasked.

A small model makes up data, or reads a file again and so undoes the user's work.
"""

from __future__ import annotations

import ast
import re
from itertools import takewhile
from pathlib import PurePath

from doctest_complete.source.bindings import bound_names, changed_names, free_names, mentioned_names
from doctest_complete.source.flow import Flow
from doctest_complete.source.prose import DATA_FILE
from doctest_complete.source.syntax import Import, as_module, is_literal
from doctest_complete.tables.hooks import READERS
from doctest_complete.tables.scene import Scene
from doctest_complete.values.words import first_word, has_any, mentions

#: The signs of made-up data.
_DATA = ("'", "[", "{", "random")
#: A dict of settings to search is no data.
_GRIDS = ("grid", "param")
_LOADS = ("load", "reload", "read", "reset")
_SETS = "|".join([*_LOADS, "set", "replace", "create", "make", "define", "generate", "called"])


def unasked_data(tree: ast.Module, rest: str, words: str, scene: Scene) -> list[ast.stmt]:
    """Those statements, and any that only serve them. `rest` is the code after its first."""
    tools = {*scene.modules, *scene.supplies, "range"} - scene.data
    imported = bound_names(as_module(*(node for node in tree.body if isinstance(node, Import))))
    filled = changed_names(as_module(*(node for node in tree.body if isinstance(node, ast.For))))
    found: list[ast.stmt] = []
    #: What it spells out, such as the rows of a table or the name of a file.
    made: dict[str, ast.Assign] = {}
    for node in (each for each in tree.body if isinstance(each, ast.Assign)):
        name, value = ast.unparse(node.targets[0]), node.value
        is_grid = isinstance(value, ast.Dict) and has_any(name.lower(), _GRIDS)
        # An estimator or an array that is made of the reply's own settings is the work itself.
        is_table = has_any(ast.unparse(value), ("DataFrame", *READERS))
        own = (n for n in made if is_table or not isinstance(made[n].value, ast.Constant))
        if is_grid or not mentioned_names(value) <= {*tools, *own, *(imported if is_table else ())}:
            continue
        if name not in scene.data:
            is_spelt = isinstance(value, ast.Dict | ast.List | ast.Constant) and name not in filled
            made |= {name: node} if is_spelt else {}
            continue
        parts = (each for known, each in made.items() if known in mentioned_names(value))
        whole = ast.unparse(as_module(*parts, node))
        if not (_is_no_data(value, rest == name) or _asks_for(name, whole, words, rest == name)):
            found.append(node)
    found += _replayed(tree.body, found, scene.notebook)
    used = {name for node in tree.body if node not in found for name in free_names(as_module(node))}
    idle = mentioned_names(as_module(*found)) - used
    return [*found, *(node for name, node in made.items() if name in idle)]


def _replayed(body: list[ast.stmt], loads: list[ast.stmt], notebook: str) -> list[ast.stmt]:
    """The notebook's own statements that follow, which would do their work a second time."""
    following = body[body.index(loads[-1]) + 1 : -1] if loads else []
    echoes = takewhile(lambda node: f"\n{ast.unparse(node)}\n" in f"\n{notebook}\n", following)
    return [node for node in echoes if changed_names(as_module(node)) & Flow([node]).inputs]


def _is_no_data(value: ast.expr, is_all: bool) -> bool:
    """An array that spells out no data is the answer, where it `is_all` that the code makes."""
    is_empty = isinstance(value, ast.Call) and not (value.args or value.keywords)
    is_plain = is_literal(value) or isinstance(value, ast.List | ast.Tuple | ast.Dict)
    return is_empty or is_plain or (is_all and not has_any(ast.unparse(value), _DATA))


def _asks_for(name: str, code: str, words: str, is_all: bool) -> bool:
    """Whether the words call for this new value. If that `is_all`, they need not name it.

    >>> [_asks_for("t", "", words, False) for words in ("set t to noise", "make a chart of t")]
    [True, False]
    >>> [_asks_for("t", f"t = read({file!r})", "use b.csv", False) for file in ("a.csv", "b.csv")]
    [False, True]
    """
    is_named = re.search(rf"(?i)\b(?:{_SETS})(?: an?| the| new)* `?{name}\b", words)
    is_loaded = is_all and any(mentions(words.lower(), verb) for verb in _LOADS)
    is_anew = first_word(words.lower()) in ("reload", "simulate", "switch")
    is_file = any(PurePath(file).stem in code for file in DATA_FILE.findall(words))
    is_file |= any(f"'{word}'" in code for word in words.split() if "." in word)
    return bool(is_named) or is_loaded or is_anew or is_file
