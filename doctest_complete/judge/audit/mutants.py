"""Plant small bugs in a function, one at a time, to see whether its examples notice."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeVar

from doctest_complete.source.bindings import bound_names, root_name
from doctest_complete.source.syntax import Function, compile_error

#: For one function or class. Past this, an even sample is tried.
MOST_MUTANTS = 50

Item = TypeVar("Item")
Kind = Literal["comparison", "bound", "constant", "operator", "dropped guard", "dropped call"]

#: Each operator's own spelling, and the slip that people make with it.
_SLIPS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Lt: ("<", "<="),
    ast.LtE: ("<=", "<"),
    ast.Gt: (">", ">="),
    ast.GtE: (">=", ">"),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
    ast.Is: ("is", "is not"),
    ast.IsNot: ("is not", "is"),
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "+"),
    ast.Div: ("/", "//"),
    ast.FloorDiv: ("//", "/"),
    ast.Mod: ("%", "//"),
    ast.Pow: ("**", "*"),
    ast.BitAnd: ("&", "|"),
    ast.BitOr: ("|", "&"),
    ast.BitXor: ("^", "|"),
    ast.LShift: ("<<", ">>"),
    ast.RShift: (">>", "<<"),
    ast.And: ("and", "or"),
    ast.Or: ("or", "and"),
}
_PAIRS = (("min", "max"), ("any", "all"), ("lower", "upper"), ("startswith", "endswith"))
_OPPOSITES = {**dict(_PAIRS), **{second: first for first, second in _PAIRS}, "strip": "lstrip"}
#: Nobody forgets these: what they give is nothing like what they take.
_NEVER_DROPPED = {
    "all", "any", "enumerate", "isinstance", "items", "join", "len", "max", "min", "range", "split",
    "sum", "type", "zip", "startswith", "endswith",
}  # fmt: skip
_EXITS = (ast.Raise, ast.Return, ast.Continue, ast.Break)


@dataclass(frozen=True)
class Mutant:
    kind: Kind
    #: The line that changed, from 1, and its text before and after, without its indent.
    line: int
    before: str
    after: str
    #: The whole source with the change. Every line keeps its number.
    source: str


class _Edit(NamedTuple):
    """New text for a span of one line. Columns count bytes, as the syntax tree does."""

    line: int
    start: int
    end: int
    text: str
    kind: Kind


def mutants(source: str, function: Function) -> list[Mutant]:
    r"""The mutants of one function of `source`, in the order of its lines.

    >>> source = "def f(n):\n    return n < 10"
    >>> [mutant.after for mutant in mutants(source, ast.parse(source).body[0])]
    ['return n <= 10', 'return n < 11']
    """
    rows = source.encode().split(b"\n")
    found: dict[str, Mutant] = {}
    nodes = list(_nodes(function))
    edits = [edit for node in nodes for edit in _edits(node, rows)]
    for edit in sorted([*edits, *_dropped_calls(nodes, bound_names(function), rows)]):
        old = rows[edit.line - 1]
        new = old[: edit.start] + edit.text.encode() + old[edit.end :]
        changed = b"\n".join([*rows[: edit.line - 1], new, *rows[edit.line :]]).decode()
        if new != old and changed not in found and not compile_error(changed):
            before, after = old.decode().strip(), new.decode().strip()
            found[changed] = Mutant(edit.kind, edit.line, before, after, changed)
    return list(found.values())


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """
    >>> evenly("abcdef", 3), evenly("ab", 3)
    (['a', 'c', 'e'], ['a', 'b'])
    """
    count = min(len(items), most)
    return [items[at * len(items) // count] for at in range(count)]


def _nodes(function: Function) -> Iterator[ast.AST]:
    """What the body computes with: no docstrings, annotations or error messages."""
    pending: list[ast.AST] = list(function.body)
    while pending:
        node = pending.pop()
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        # Before Python 3.12 the places within an f-string are wrong.
        if is_docstring or isinstance(node, ast.Raise | ast.JoinedStr | ast.arg):
            continue
        yield node
        skipped = [getattr(node, field, None) for field in ("annotation", "returns")]
        if not isinstance(node, ast.Assert):
            pending.extend(child for child in ast.iter_child_nodes(node) if child not in skipped)


def _edits(node: ast.AST, rows: list[bytes]) -> Iterator[_Edit]:
    match node:
        case ast.Compare(left, operators, others):
            for operator, (one, other) in zip(operators, pairwise([left, *others]), strict=True):
                yield from _swap(operator, one, other, rows, "comparison")
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            yield from _swap(operator, left, right, rows, "operator")
        case ast.BoolOp(operator, values):
            for one, other in pairwise(values):
                yield from _swap(operator, one, other, rows, "operator")
        case ast.UnaryOp(ast.Not()):
            yield from _drop_not(node, rows)
        case ast.Constant(value):
            yield from _replace(node, _other_constant(value), "constant")
        case ast.If(test, [*_, last], []) if isinstance(last, _EXITS):
            yield from _replace(test, "False", "dropped guard")
        case ast.Assert(test):
            yield from _replace(test, "True", "dropped guard")
        case ast.Slice(lower, upper):
            yield from _off_by_one(lower, "+")
            yield from _off_by_one(upper, "-")
        case ast.Call():
            yield from _call_edits(node)


def _call_edits(call: ast.Call) -> Iterator[_Edit]:
    name = _callee(call)
    if name == "range" and call.args:
        yield from _off_by_one(call.args[:2][-1], "-")
    elif name in _OPPOSITES and call.func.end_lineno and call.func.end_col_offset:
        end = call.func.end_col_offset
        yield _Edit(call.func.end_lineno, end - len(name), end, _OPPOSITES[name], "operator")


def _dropped_calls(nodes: list[ast.AST], own: set[str], rows: list[bytes]) -> Iterator[_Edit]:
    """``f(x)`` and ``x.f()`` become ``x``, and a call that is a statement becomes ``pass``."""
    statements = [node.value for node in nodes if isinstance(node, ast.Expr)]
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        if root_name(call) == "super":
            continue
        if call in statements:
            yield from _replace(call, "pass", "dropped call")
        elif _callee(call) not in _NEVER_DROPPED and (
            kept := _subject(call, own - {"self", "cls"})
        ):
            text = rows[kept.lineno - 1][kept.col_offset : kept.end_col_offset]
            is_atom = isinstance(kept, ast.Name | ast.Call | ast.Attribute | ast.Subscript)
            spelt = text.decode(errors="replace")
            yield from _replace(call, spelt if is_atom else f"({spelt})", "dropped call")


def _subject(call: ast.Call, variables: set[str]) -> ast.expr | None:
    """What a call works on: the owner of a method, or a function's first argument."""
    if isinstance(call.func, ast.Attribute):
        owner = call.func.value
        if not isinstance(owner, ast.Name | ast.Constant) or root_name(owner) in variables:
            return owner
    return call.args[0] if call.args else None


def _callee(call: ast.Call) -> str:
    return str(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))


def _swap(
    operator: ast.AST, left: ast.expr, right: ast.expr, rows: list[bytes], kind: Kind
) -> Iterator[_Edit]:
    """Change the operator between two operands, on whichever of their lines it stands."""
    if type(operator) not in _SLIPS:
        return
    old, new = _SLIPS[type(operator)]
    pattern = re.compile(rb"[\s()]*(" + re.escape(old).replace(r"\ ", r"\s+").encode() + rb")")
    for line in range(left.end_lineno or right.lineno, right.lineno + 1):
        start = (left.end_col_offset or 0) if line == left.end_lineno else 0
        if found := pattern.match(rows[line - 1], start):
            yield _Edit(line, found.start(1), found.end(1), new, kind)
            return


def _drop_not(node: ast.UnaryOp, rows: list[bytes]) -> Iterator[_Edit]:
    row = rows[node.lineno - 1]
    rest = row[node.col_offset :].removeprefix(b"not").lstrip(b" ")
    yield _Edit(node.lineno, node.col_offset, len(row) - len(rest), "", "operator")


def _replace(node: ast.expr, text: str, kind: Kind) -> Iterator[_Edit]:
    if text and node.lineno == node.end_lineno and node.end_col_offset:
        yield _Edit(node.lineno, node.col_offset, node.end_col_offset, text, kind)


def _off_by_one(bound: ast.expr | None, sign: str) -> Iterator[_Edit]:
    # A bound that holds a number gets its mutant from that number.
    if isinstance(bound, ast.Name | ast.Call | ast.Attribute):
        end = bound.end_col_offset or 0
        yield _Edit(bound.end_lineno or bound.lineno, end, end, f" {sign} 1", "bound")


def _other_constant(value: object) -> str:
    if isinstance(value, bool):
        return repr(not value)
    if isinstance(value, int | float):
        return f"{value + 1:.12g}" if isinstance(value, float) and value % 1 else repr(value + 1)
    if isinstance(value, str):
        return '""' if value else '" "'
    return ""
