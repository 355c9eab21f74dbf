"""The prompt's own text above the target, cut to fit."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from doctest_complete.holes.marks import is_stub
from doctest_complete.holes.target import Target
from doctest_complete.prompts.context.references import References
from doctest_complete.source.bindings import bound_names
from doctest_complete.source.lines import indent_of
from doctest_complete.source.syntax import Definition, Function, as_module, first_line, path_to


class Importance(IntEnum):
    """How much the model needs a statement. The last of these are the first to be cut."""

    HOLDS_TARGET = 0
    USED_IMPORT = 1
    SETS_FIELDS = 2
    USED = 3
    IMPORT = 4
    OTHER = 5


@dataclass(frozen=True)
class Passage:
    text: str
    need: Importance
    #: A definition's header alone, for when the whole is too long.
    short: str = ""


def parts_of(target: Target, tree: ast.Module, references: References) -> list[Passage]:
    """The statements above the target, with those below it that it needs, in the order to show."""
    rows = target.skeleton.split("\n")
    if path := path_to(tree, target.def_line) if target.def_line else ():
        limit = first_line(path[-1])
    else:
        limit = target.layout.head.count("\n") - target.shown.count("\n") + 1
    return list(_parts(tree, rows, limit, references))


def fitted(parts: list[Passage], budget: int) -> tuple[str, bool]:
    """The parts as text of at most `budget` characters, and whether any had to be cut.

    The headers that hold the target are kept in any case.
    """
    chosen: dict[int, str] = {}
    # Among equals, the nearest to the target comes first.
    for index in sorted(range(len(parts)), key=lambda index: (parts[index].need, -index)):
        part = parts[index]
        for text in (part.text, part.short or part.text):
            if len(text) < budget or part.need is Importance.HOLDS_TARGET:
                chosen[index] = text
                budget -= len(text) + 1
                break
    is_cut = any(chosen.get(index, "") != part.text for index, part in enumerate(parts))
    return "\n".join(chosen[index] for index in sorted(chosen)).strip("\n").rstrip(), is_cut


def _parts(
    tree: ast.Module, rows: list[str], limit: int, references: References
) -> Iterator[Passage]:
    def part(statement: ast.stmt, first: int, in_class: bool) -> Passage:
        return _part(statement, rows, first, _need(statement, references, in_class))

    holder: ast.Module | ast.stmt = tree
    position = 1
    while True:
        in_class = isinstance(holder, ast.ClassDef)
        inner = None
        for statement in getattr(holder, "body", ()):
            if statement.end_lineno < limit:
                # Statements that share a line are all in the first one's part.
                if statement.end_lineno >= position:
                    yield part(statement, position, in_class)
                position = statement.end_lineno + 1
            elif inner is None:
                inner = statement
            elif _is_shown(below := part(statement, first_line(statement), in_class), in_class):
                yield below
        body = getattr(inner, "body", None)
        if not inner or first_line(inner) >= limit or not body or body[-1].end_lineno < limit:
            break
        end = min(first_line(body[0]), limit)
        if position < first_line(inner):
            yield Passage(_text(rows, position, first_line(inner) - 1), Importance.OTHER)
        yield Passage(_text(rows, first_line(inner), end - 1), Importance.HOLDS_TARGET)
        holder, position = inner, end
    # What is left is comments, or the earlier clauses of an `if` or `try` that holds the target.
    is_clause = inner is not None and first_line(inner) < limit
    yield Passage(
        _text(rows, position, limit - 1), Importance.HOLDS_TARGET if is_clause else Importance.USED
    )


def _text(rows: list[str], first: int, last: int) -> str:
    joined = "\n".join(row.rstrip() for row in rows[first - 1 : last])
    return re.sub(r"^\n+", "\n", re.sub(r"\n{3,}", "\n\n", joined)) if joined.strip() else ""


def _part(statement: ast.stmt, rows: list[str], first: int, need: Importance) -> Passage:
    whole, short = _text(rows, first, statement.end_lineno or first), ""
    if isinstance(statement, Definition) and statement.body[0].lineno > statement.lineno:
        header = _text(rows, statement.lineno, first_line(statement.body[0]) - 1)
        short = f"{header}\n{indent_of(rows[statement.body[0].lineno - 1])}..."
    if _is_unwritten(statement):
        # Shown a function with no body, a model gives the next one none either.
        indent = indent_of(rows[statement.lineno - 1])
        whole, short = _commented(whole, indent), _commented(short, indent)
    return Passage(whole, need, short)


def _is_unwritten(statement: ast.stmt) -> bool:
    if not isinstance(statement, Function):
        return False
    body = statement.body[ast.get_docstring(statement) is not None :]
    return all(is_stub(ast.unparse(each)) for each in body)


def _commented(code: str, indent: str) -> str:
    return "\n".join(row and f"{indent}# {row.removeprefix(indent)}" for row in code.split("\n"))


def _is_shown(below: Passage, in_class: bool) -> bool:
    """Of what follows the target, that which it names, and the other methods of its class."""
    return below.need <= Importance.USED or (in_class and bool(below.short))


def _need(statement: ast.stmt, references: References, in_class: bool) -> Importance:
    names = bound_names(as_module(statement))
    is_used = not names.isdisjoint(references.words if in_class else references.names)
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return Importance.USED_IMPORT if is_used else Importance.IMPORT
    if in_class and ("__init__" in names or isinstance(statement, ast.AnnAssign | ast.Assign)):
        return Importance.SETS_FIELDS
    return Importance.USED if is_used else Importance.OTHER
