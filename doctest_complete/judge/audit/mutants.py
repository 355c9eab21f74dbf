"""Plant small bugs in a function, one at a time, to see whether its examples notice."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple, TypeVar

from asttokens import ASTText

from doctest_complete.claims.trees import is_docstring, last_name, nodes_in
from doctest_complete.source.bindings import bound_names, root_name
from doctest_complete.source.lines import masked, row_at, splice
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
    """New text for a span of the source."""

    span: tuple[int, int]
    text: str
    kind: Kind


def mutants(source: str, function: Function) -> list[Mutant]:
    r"""The mutants of one function of `source`, in the order of its lines.

    >>> source = "def f(n):\n    return n < 10"
    >>> [mutant.after for mutant in mutants(source, ast.parse(source).body[0])]
    ['return n <= 10', 'return n < 11']
    """
    found: dict[str, Mutant] = {}
    planter = _Planter(source, function)
    edits = (edit for node in _nodes(function) for edit in planter.edits(node))
    for (start, end), text, kind in sorted(edits):
        changed, line = splice(source, [(start, end, text)]), row_at(source, start)
        is_new = changed != source and changed not in found
        if is_new and "\n" not in source[start:end] and not compile_error(changed):
            before, after = (each.split("\n")[line - 1].strip() for each in (source, changed))
            found[changed] = Mutant(kind, line, before, after, changed)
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
        # Before Python 3.12 the places within an f-string are wrong.
        if is_docstring(node) or isinstance(node, ast.Raise | ast.JoinedStr | ast.arg):
            continue
        yield node
        skipped = [getattr(node, field, None) for field in ("annotation", "returns")]
        if not isinstance(node, ast.Assert):
            pending.extend(child for child in ast.iter_child_nodes(node) if child not in skipped)


class _Planter:
    """The slips that could be made at each node of one function."""

    def __init__(self, source: str, function: Function) -> None:
        self._source, self._masked = source, masked(source)
        self._span = partial(ASTText(source).get_text_range, padded=False)
        self._statements = {node.value for node in nodes_in(function, ast.Expr)}
        self._variables = bound_names(function) - {"self", "cls"}

    def edits(self, node: ast.AST) -> Iterator[_Edit]:
        match node:
            case ast.Compare(left, operators, others):
                for operator, pair in zip(operators, pairwise([left, *others]), strict=True):
                    yield from self._swap(operator, *pair, "comparison")
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                yield from self._swap(operator, left, right, "operator")
            case ast.BoolOp(operator, values):
                for pair in pairwise(values):
                    yield from self._swap(operator, *pair, "operator")
            case ast.UnaryOp(ast.Not()):
                start, end = self._span(node)
                rest = self._source[start:end].removeprefix("not").lstrip(" ")
                yield _Edit((start, end - len(rest)), "", "operator")
            case ast.Constant(int() | float() | str() as value):
                yield _Edit(self._span(node), _other_constant(value), "constant")
            case ast.If(test, [*_, last], []) if isinstance(last, _EXITS):
                yield _Edit(self._span(test), "False", "dropped guard")
            case ast.Assert(test):
                yield _Edit(self._span(test), "True", "dropped guard")
            case ast.Slice(lower, upper):
                yield from self._off_by_one(lower, "+")
                yield from self._off_by_one(upper, "-")
            case ast.Call():
                yield from self._miscalled(node)
                yield from self._dropped(node)

    def _swap(
        self, operator: ast.AST, left: ast.expr, right: ast.expr, kind: Kind
    ) -> Iterator[_Edit]:
        """Change the operator between two operands, on whichever of their lines it stands."""
        if type(operator) in _SLIPS:
            old, new = _SLIPS[type(operator)]
            spelling = re.compile(re.escape(old).replace(r"\ ", r"\s+"))
            if found := spelling.search(self._masked, self._span(left)[1], self._span(right)[0]):
                yield _Edit(found.span(), new, kind)

    def _off_by_one(self, bound: ast.expr | None, sign: str) -> Iterator[_Edit]:
        # A bound that holds a number gets its mutant from that number.
        if isinstance(bound, ast.Name | ast.Call | ast.Attribute):
            _, end = self._span(bound)
            yield _Edit((end, end), f" {sign} 1", "bound")

    def _miscalled(self, call: ast.Call) -> Iterator[_Edit]:
        name, (_, end) = last_name(call.func), self._span(call.func)
        if name == "range" and call.args:
            yield from self._off_by_one(call.args[:2][-1], "-")
        elif name in _OPPOSITES:
            yield _Edit((end - len(name), end), _OPPOSITES[name], "operator")

    def _dropped(self, call: ast.Call) -> Iterator[_Edit]:
        """``f(x)`` and ``x.f()`` become ``x``, and a call that is a statement becomes ``pass``."""
        if root_name(call) == "super":
            return
        if call in self._statements:
            yield _Edit(self._span(call), "pass", "dropped call")
        elif last_name(call.func) not in _NEVER_DROPPED and (kept := self._subject(call)):
            text = self._source[slice(*self._span(kept))]
            is_atom = isinstance(kept, ast.Name | ast.Call | ast.Attribute | ast.Subscript)
            yield _Edit(self._span(call), text if is_atom else f"({text})", "dropped call")

    def _subject(self, call: ast.Call) -> ast.expr | None:
        """What a call works on: the owner of a method, or a function's first argument."""
        if isinstance(call.func, ast.Attribute):
            owner = call.func.value
            if (
                not isinstance(owner, ast.Name | ast.Constant)
                or root_name(owner) in self._variables
            ):
                return owner
        return call.args[0] if call.args else None


def _other_constant(value: float | str) -> str:
    if isinstance(value, str):
        return '""' if value else '" "'
    if isinstance(value, bool):
        return repr(not value)
    return f"{value + 1:.12g}" if value % 1 else repr(value + 1)
