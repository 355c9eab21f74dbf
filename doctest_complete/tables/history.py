"""What the notebook holds, what it did last, and which of its cells raised."""

from __future__ import annotations

import ast
import linecache
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from doctest_complete.source import inert
from doctest_complete.source.bindings import changed_names, mentioned_names, tree_of
from doctest_complete.source.syntax import as_module
from doctest_complete.tables import frames
from doctest_complete.values.errors import InputError

Names = Mapping[str, Any]
#: After one of these, "it" is the table and not the few rows that were shown.
GLANCES = ("head", "tail", "sample")
CELLS_BACK = 20


@dataclass(frozen=True)
class Last:
    """The last cell that worked on data, and its result."""

    code: str = ""
    #: The variable that holds the result or, where none does, the expression that gave it.
    name: str = ""
    expression: str = ""
    value: Any = None
    #: The variables that the cell read.
    sources: tuple[str, ...] = ()


def data_in(names: Names) -> dict[str, Any]:
    """The user's tables, arrays and containers."""
    return {
        name: value
        for name, value in list(names.items())
        if type(name) is str and not name.startswith("_") and name not in ("In", "Out")
        if frames.library(value) or inert.is_container(value)
    }


def last_step(names: Names) -> Last:
    data = data_in(names)
    outputs = names["Out"] if type(names.get("Out")) is dict else {}
    for number, code in reversed(list(enumerate(cells_of(names)))[-CELLS_BACK:]):
        tree = tree_of(code)
        if not mentioned_names(tree).isdisjoint(data) and not _raised(code, names):
            return _last(code, tree, outputs.get(number), data)
    shown = names.get("_")
    return Last(name=next((name for name in data if data[name] is shown), ""))


def failed_cell(names: Names) -> str:
    """The text of the cell that raised last."""
    source = _failure(names)
    if not source or "_magic('complete'" in source:
        raise InputError(
            "No cell has raised an error that could be fixed. Run the failing cell first, "
            "or put its code under `%%complete --repair`."
        )
    # IPython keeps each cell as it was typed, with its magics, under a name such as `_i7`.
    typed = [
        names.get(f"_i{n}") for n, cell in enumerate(cells_of(names)) if cell.strip() == source
    ]
    return typed[-1].strip() if typed and type(typed[-1]) is str else source


def cells_of(names: Names) -> list[str]:
    return list(map(str, names["In"])) if type(names.get("In")) is list else []


def _failure(names: Names) -> str:
    error = getattr(sys, "last_value", None)
    for frame, _ in traceback.walk_tb(getattr(sys, "last_traceback", None)):
        if frame.f_globals is names:
            return "".join(linecache.getlines(frame.f_code.co_filename)).strip()
    if isinstance(error, SyntaxError) and error.text:
        cells = [cell.strip() for cell in cells_of(names) if error.text.strip() in cell]
        return "".join(cells[-1:])
    return ""


def _raised(code: str, names: Names) -> bool:
    return code.strip() == _failure(names)


def _last(code: str, tree: ast.Module, shown: Any, data: Names) -> Last:
    read = [n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and type(n.ctx) is ast.Load]
    sources = tuple(name for name in dict.fromkeys(read) if name in data)
    match tree.body[-1]:
        case ast.Expr(ast.Name(name)) if name in data:
            return Last(code, name, sources=sources)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if (
            name in data and method in GLANCES
        ):
            return Last(code, name, sources=sources)
        case ast.Expr(expression) if frames.library(shown):
            return Last(code, "", ast.unparse(expression), shown, sources)
    changed = [n for node in tree.body for n in changed_names(as_module(node)) if n in data]
    return Last(code, [*sources[:1], *changed][-1] if sources or changed else "", sources=sources)
