"""Why a drafted check proves nothing, or cannot give the same output twice."""

from __future__ import annotations

import ast
import re

from doctest_complete.claims.trees import nodes_in
from doctest_complete.source.lines import logical_line
from doctest_complete.source.shallow import parse_expression
from doctest_complete.values import Example

_ADDRESS = re.compile(r"\bat 0x|<[^<>]*\b0x[\da-fA-F]{4,}")
_MOMENT = re.compile(r"\b20\d\d(?:[-/]\d\d?[-/]\d|, \d\d?, \d)|\b1\d{9}\.\d")
_ERROR = re.compile(r"Traceback \(most recent call last\):(?:\n\W[^\n]*)*\n\w[\w.]*(?::|$)")
_PLACEHOLDER = re.compile(r"\.\.\.|\?+|<?(?:expected|output|result)(?:[ _]\w+)?>?", re.IGNORECASE)


def flaw(check: Example, inputs: str) -> str:
    """The reason to drop a check, if there is one. `inputs` is its source and its set-up.

    >>> flaw(Example("f(1) is not None", "True"), "")
    'it only checks that there is a result'
    """
    return _unstable(check, inputs) or _empty(check)


def only_names_a_type(source: str) -> bool:
    """Whether an example shows the name of a type and no more, which says nothing of a value.

    >>> only_names_a_type("type(f(1)).__name__"), only_names_a_type("f(1).__name__")
    (True, False)
    """
    claim = parse_expression(source)
    match claim.left if isinstance(claim, ast.Compare) else claim:
        case ast.Attribute(ast.Call(ast.Name("type")) | ast.Attribute(_, "__class__"), "__name__"):
            return True
    return False


def _unstable(check: Example, inputs: str) -> str:
    if _ADDRESS.search(check.want) or check.source.startswith(("id(", "hex(id(")):
        return "it shows a memory address"
    # A date that the example supplies is as stable as any other input.
    if _MOMENT.search(check.want) and not re.search(r"\d{4}|\d+[-/]\d+[-/]\d", inputs):
        return "it shows a timestamp"
    has_set = any(len(node.elts) > 1 for node in nodes_in(parse_expression(check.want), ast.Set))
    lists_set = check.source.startswith(("list(set(", "tuple(set(")) and "," in check.want
    return "it depends on the order of a set" if has_set or lists_set else ""


def _empty(check: Example) -> str:
    if "+SKIP" in check.source.rpartition("# doctest:")[2]:
        return "it is marked +SKIP"
    if _PLACEHOLDER.fullmatch(check.want):
        return "its output is a placeholder"
    unclosed = re.match(r"""[][({'"]|\w+\(""", check.want) and logical_line(check.want, 0).closers
    if unclosed or (check.want.startswith("Traceback") and not _ERROR.match(check.want)):
        return "its output is cut off"
    if only_names_a_type(check.source):
        return "it only shows the name of a type"
    claim = parse_expression(check.source)
    match claim:
        case ast.Compare(_, [ast.IsNot() | ast.NotEq()], [ast.Constant(None)]):
            return "it only checks that there is a result"
        case ast.Compare(_, [ast.Is() | ast.Eq()], [ast.Constant(None)]) if check.want == "False":
            return "it only checks that there is a result"
    return "it is true whatever the function does" if is_tautology(claim) else ""


def is_tautology(claim: ast.expr | None) -> bool:
    match claim:
        case ast.Compare(ast.Call(ast.Name("len")), [ast.GtE()], [ast.Constant(0)]):
            return True
        case ast.Compare(left, [ast.Eq() | ast.LtE() | ast.GtE()], [right]):
            return ast.dump(left) == ast.dump(right)
        case ast.Call(ast.Name("isinstance"), [_, ast.Name("object")]):
            return True
        case ast.BoolOp(ast.Or(), options):
            return any(isinstance(option, ast.Constant) and option.value for option in options)
    return False
