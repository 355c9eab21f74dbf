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
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    is_huge = any(isinstance(value, int) and value.bit_length() > _MOST_BITS for value in values)
    return not is_huge and syntax.is_within_depth(tree, _DEEPEST)


def shape(code: str) -> str:
    """Code without what changes in copying: spacing, quotes and comments.

    >>> shape('if x == "a":  # why') == shape("if x=='a':"), shape("f(' ')") == shape("f('')")
    (True, False)
    """
    code = code[: len(masked(code).rstrip())].strip()
    tree = parse(f"{code} pass" if code.endswith(":") else code)
    return ast.unparse(tree) if tree else "".join(code.replace('"', "'").split())
