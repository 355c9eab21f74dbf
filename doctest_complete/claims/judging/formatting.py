"""Where the new code chose an output's format itself, a difference in it is no mere spelling."""

from __future__ import annotations

import ast
from collections.abc import Collection
from dataclasses import dataclass

from doctest_complete.claims.trees import last_name, nodes_in, value_of
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.template import Template
from doctest_complete.source.bindings import free_names, tree_of
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values import Example
from doctest_complete.values.trials import Outcome
from doctest_complete.values.words import has_any

_OF_ARRAYS = ("array", "elementwise", "element-wise", "vectori")
_PADDING = ("ljust", "rjust", "center", "expandtabs")


@dataclass(frozen=True)
class Formatting:
    #: The code pads text, so a table that it prints is not laid out by a library.
    pads: bool = False
    #: It writes the text of an object that is shown.
    writes_repr: bool = False
    #: What the function that the example calls is declared to return. With "None" it has to print.
    declared: str = ""
    #: No conversion in the code could make a plain number of a NumPy one: the example works it out
    #: itself, or the function is for arrays too.
    allows_numpy: bool = False


def formatting_of(candidate: Candidate, example: Example, outcome: Outcome) -> Formatting:
    """A model cannot count spaces, so a draft is held to none of it."""
    if outcome.passed or not (example.origin == "user" or example.pinned):
        return Formatting()
    template, program = candidate.template, candidate.program
    lines = {n for s in program.focus or () if s.hole in ("", *outcome.reached) for n in s.lines}
    new = (node for node in nodes_in(tree_of(program.source), ast.expr) if node.lineno in lines)
    reached = {target.name for target in template.targets if target.key in outcome.reached}
    called = last_name(getattr(parse_expression(example.source), "func", ast.Pass()))
    declared = filter(None, (signature_of(t).returns for t in template.targets if t.name == called))
    return Formatting(
        pads=any(map(_pads, new)),
        writes_repr=not reached.isdisjoint(("__repr__", "__str__")),
        declared=next(declared, "").rpartition(".")[2],
        allows_numpy=_allows_numpy(example, template, outcome.reached),
    )


def _allows_numpy(example: Example, template: Template, reached: Collection[str]) -> bool:
    shown, targets = parse_expression(example.source), template.targets
    if any("_" in free_names(tree_of(each.source)) for t in targets for each in t.examples):
        return False  # It may need the value as it is.
    returns = {signature_of(t).returns for t in targets if t.key in reached}
    if example.want not in ("True", "False") and not returns.isdisjoint(("int", "float")):
        return False
    if not isinstance(shown, ast.Call):
        return isinstance(shown, ast.Compare | ast.BoolOp | ast.BinOp | ast.UnaryOp | ast.Subscript)
    target = next((each for each in targets if each.name == last_name(shown.func)), None)
    if target is None:
        return True
    said = " ".join([target.header, target.prose, *(each.source for each in target.examples)])
    are_numbers = all(isinstance(value_of(each), int | float) for each in shown.args)
    return bool(shown.args) and are_numbers and has_any(said.lower(), _OF_ARRAYS)


def _pads(node: ast.AST) -> bool:
    """
    >>> ways = ['f"{x:<6}"', 'f"{x:{n}}"', '"%-6s" % x', '"{:4d}".format(x)', 'f"{x:,.2f}"']
    >>> [any(map(_pads, ast.walk(parse_expression(way)))) for way in ways]
    [True, True, True, True, False]
    """
    match node:
        case ast.FormattedValue(format_spec=ast.JoinedStr() as spec):
            return _is_width(ast.unparse(spec)[2:])
        case ast.Call(ast.Name("format"), [_, ast.Constant(str(text))]):
            return _is_width(text)
        case ast.BinOp(left, ast.Mult(), right):
            return " " in (getattr(left, "value", ""), getattr(right, "value", ""))
        case ast.Constant(str(text)):
            fields = (field.partition(":")[2] for field in text.split("{")[1:])
            rows = [text] if text.isspace() else map(str.strip, text.split("\n"))
            is_gap = any("  " in row for row in rows)
            return is_gap or any(map(_is_width, (*fields, *text.split("%")[1:])))
    return last_name(node) in _PADDING


def _is_width(spec: str) -> bool:
    """Whether a format specification starts with an alignment or a width."""
    return spec.removeprefix("-").startswith((*"<>^123456789*{", " <", " >", " ^"))
