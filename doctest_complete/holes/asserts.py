"""Turn the cell's plain asserts into doctests."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence

from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import free_names
from doctest_complete.source.syntax import is_literal, parse, parse_expression
from doctest_complete.values import Example
from doctest_complete.values.attempts import Check

MOST_ASSERTS = 3


def as_doctests(target: Target, checks: Sequence[Check]) -> list[Example]:
    """The first passing ``assert f(x) == y`` that hold on their own, and are not yet doctests."""
    passing = (check for check in checks if check.form == "statement" and check.passed)
    plain = [found for check in passing if (found := _as_doctest(target, check))]
    written = [check.source for check in checks if check.form in ("doctest", "pair")]
    examples = dict(plain[:MOST_ASSERTS])
    return [new for call, new in examples.items() if not any(call in old for old in written)]


def _as_doctest(target: Target, check: Check) -> tuple[str, Example] | None:
    """The call, and its doctest. `Check.got` is the call's output, where the trial noted it."""
    tree = parse(check.source)
    match tree.body if tree else None:
        case [ast.Assert(ast.Compare(ast.Call() as left, [ast.Eq()], [right]) as test)]:
            call = ast.get_source_segment(check.source, left) or ""
            comparison = ast.get_source_segment(check.source, test) or ""
        case _:
            return None
    # The cell's other names may have changed by the time that doctest runs, and a function with
    # no arguments keeps a state.
    names = free_names(ast.Expression(test)) - vars(builtins).keys()
    has_input = any(isinstance(n, ast.Call) and (n.args or n.keywords) for n in ast.walk(left))
    if names != {target.entry.partition(".")[0]} or not has_input or "\n" in comparison:
        return None
    if not (is_literal(parse_expression(check.got)) and is_literal(right)):
        # Equal values may print differently, and NumPy's comparisons do not print as True.
        return call, Example(f"assert {comparison}")
    if any(isinstance(node, ast.Set | ast.Dict) for node in ast.walk(ast.parse(check.got))):
        return call, Example(comparison, "True")
    return call, Example(call, "" if check.got == "None" else check.got)
