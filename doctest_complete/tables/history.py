"""What the notebook holds, what it did last, and which of its cells raised."""

from __future__ import annotations

import ast
import linecache
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from doctest_complete.holes.cell import is_plain_words, tree_in
from doctest_complete.source import inert
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.source.lines import with_lf
from doctest_complete.source.syntax import as_module, parse_expression
from doctest_complete.tables import frames, sources
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import split_words
from doctest_complete.values.words import has_any, one_line

Names = Mapping[str, Any]
#: The cell magics whose body is Python.
_WRAPPERS = ("time", "capture", "prun")
#: With other arguments, the magic clears only some names, or may be told not to.
_RESETS = [f"\nget_ipython().run_line_magic('reset', '{flags}')" for flags in ("-f", "-sf", "-fs")]


@dataclass(frozen=True)
class PastCell:
    """A cell that ran, or a request in plain words."""

    #: Its execution count.
    number: int
    code: str = ""
    words: str = ""


def data_in(names: Names) -> dict[str, Any]:
    """The user's tables, arrays, containers, connections and fitted models."""
    return {
        name: value
        for name, value in list(names.items())
        if type(name) is str and not name.startswith("_") and name not in ("In", "Out")
        if frames.library(value)
        or inert.is_container(value)
        or inert.is_tensor(value)
        or sources.kind_of(value)
    }


def cells_in(names: Names, start: int = 0) -> list[PastCell]:
    """From that execution count on, without the cell that is running and any that raised."""
    cells, raised = since_reset(names), _raised(names)
    if cells and "_magic('complete'" in cells[-1].replace('"', "'"):
        cells.pop()
    ran = (n for n in range(start, len(cells)) if n not in raised)
    return [cell for n in ran if (cell := read_cell(n, cells[n])).code or cell.words]


def all_code(names: Names) -> list[str]:
    """That of each cell. One that raised stands under an ``if``, as any part may not have run."""
    cells, raised = (read_cell(0, cell).code for cell in cells_of(names)), _raised(names)
    return [
        ast.unparse(as_module(*(ast.If(ast.Constant(True), [s], []) for s in tree_of(code).body)))
        if number in raised
        else code
        for number, code in enumerate(cells)
    ]


def _raised(names: Names) -> set[int]:
    shell = getattr(names.get("get_ipython"), "__self__", None)
    known = getattr(getattr(shell, "history_manager", None), "exceptions", ())
    failure = _failure(names)
    return {*known, *(n for n, cell in enumerate(cells_of(names)) if cell.strip() == failure)}


def last_step(names: Names) -> PastCell:
    """The last cell that worked on data, with the words that asked for it, if any did."""
    cells, data = [PastCell(0), *cells_in(names)], data_in(names)
    for before, cell in reversed(list(pairwise(cells))):
        if not mentioned_names(tree_of(cell.code)).isdisjoint(data):
            return replace(cell, words=before.words)
    return cells[0]


def read_cell(number: int, source: str) -> PastCell:
    """IPython's history has each magic and shell line as a call."""
    kept = []
    for statement in tree_of(source).body:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython"))), arguments)):
                texts = [str(getattr(argument, "value", "")) for argument in arguments]
                if texts[:1] == ["complete"]:
                    words = one_line(split_words(texts[-1])[1])
                    return PastCell(number, words=words if is_plain_words(texts[-1]) else "")
                if texts[1:] and texts[0] in _WRAPPERS:
                    kept += tree_in(texts[-1]).body
            case ast.Assign(value=ast.Call(_, [ast.Constant("time"), ast.Constant(str(line))])) if (
                "get_ipython" in mentioned_names(statement)
            ):
                statement.value = parse_expression(line) or statement.value
                kept.append(statement)
            case _:
                kept.append(statement)
    return PastCell(number, ast.unparse(as_module(*kept)))


def failed_cell(names: Names) -> str:
    """The text of the cell that raised last."""
    source = with_lf(_failure(names))
    if not source or "_magic('complete'" in source:
        raise InputError(
            "No cell has raised an error that could be fixed. Run the failing cell first, "
            "or put its code under `%%complete --repair`."
        )
    # IPython keeps each cell as it was typed, with its magics, under a name such as `_i7`.
    cells = enumerate(cells_of(names))
    typed = [names.get(f"_i{n}") for n, cell in cells if with_lf(cell).strip() == source]
    return with_lf(typed[-1]).strip() if typed and type(typed[-1]) is str else source


def cells_of(names: Names) -> list[str]:
    return list(map(str, names["In"])) if type(names.get("In")) is list else []


def since_reset(names: Names) -> list[str]:
    """The cells, of which those are empty whose work a ``%reset`` has thrown away."""
    cells = cells_of(names)
    last = max((at for at, cell in enumerate(cells) if has_any(f"\n{cell}", _RESETS)), default=0)
    return [""] * last + cells[last:]


def _failure(names: Names) -> str:
    error = getattr(sys, "last_value", None)
    for frame, _ in traceback.walk_tb(getattr(sys, "last_traceback", None)):
        if frame.f_globals is names:
            return "".join(linecache.getlines(frame.f_code.co_filename)).strip()
    if isinstance(error, SyntaxError) and error.text:
        cells = [cell.strip() for cell in cells_of(names) if error.text.strip() in cell]
        return "".join(cells[-1:])
    return ""
