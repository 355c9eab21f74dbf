"""Take the code out of a program's holes, to learn which claims notice."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from doctest_complete.source.syntax import Function, first_line
from doctest_complete.values.trials import Span


def with_decoy(node: ast.stmt, holes: Sequence[Span], decoy: str) -> ast.stmt:
    r"""The statement, giving `decoy` wherever a hole would have had a say.

    >>> function = ast.parse("def f(n):\n    return 2 * n").body[0]
    >>> print(ast.unparse(with_decoy(function, [Span("f", 2, 2)], "()")))
    def f(n):
        return ()
    """
    if not any(overlaps(node, span) for span in holes):
        return node
    value = ast.parse(decoy, mode="eval").body
    if isinstance(node, Function):
        node.body = [ast.Return(None if node.name == "__init__" else value)]
    elif isinstance(node, ast.ClassDef):
        node.body = [with_decoy(member, holes, decoy) for member in node.body]
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        node.value = value
    else:
        return ast.copy_location(ast.Pass(), node)
    return ast.fix_missing_locations(node)


def overlaps(node: ast.stmt, span: Span) -> bool:
    return first_line(node) <= span.last and span.first <= (node.end_lineno or 0)
