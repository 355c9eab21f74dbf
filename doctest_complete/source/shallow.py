"""Parse a scrap of a reply that is to be printed or compared as a tree.

A model that is stuck in a loop writes ``x + x + x`` until its tokens run out. That parses, but
`ast.unparse` and `ast.dump` overflow the stack on it, so here it counts as not parsing.
"""

from __future__ import annotations

import ast

from doctest_complete.source import syntax
from doctest_complete.source.lines import masked

_DEEPEST = 80
#: Python refuses to print a number much longer than this.
_MOST_BITS = 10_000


def parse(source: str) -> ast.Module | None:
    """
    >>> bool(parse("x" + " + x" * 10)), bool(parse("x" + " + x" * 500))
    (True, False)
    """
    tree = syntax.parse(source)
    return tree if tree and (len(source) < _DEEPEST or _is_printable(tree)) else None


def parse_expression(source: str) -> ast.expr | None:
    tree = syntax.parse_expression(source)
    return tree if tree and _is_printable(tree) else None


def _is_printable(tree: ast.AST) -> bool:
    level = [tree]
    for _ in range(_DEEPEST):
        values = [node.value for node in level if isinstance(node, ast.Constant)]
        if any(isinstance(value, int) and value.bit_length() > _MOST_BITS for value in values):
            return False
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        if not level:
            return True
    return False


def shape(statement: str) -> str:
    """A statement without what changes in copying: spacing, quotes and comments.

    >>> shape('if x == "a":  # why') == shape("if x=='a':")
    True
    """
    code = statement[: len(masked(statement).rstrip())].strip()
    tree = parse(f"{code} pass" if code.endswith(":") else code)
    return "".join((ast.unparse(tree) if tree else code.replace('"', "'")).split())
