"""Small questions about a syntax tree, which claims of every kind ask."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from doctest_complete.source.syntax import is_literal

Node = TypeVar("Node", bound=ast.AST)


def nodes_in(tree: ast.AST | None, kind: type[Node]) -> list[Node]:
    """The nodes of one kind, outermost first. Code that did not parse has none."""
    return [node for node in ast.walk(tree) if isinstance(node, kind)] if tree else []


def last_name(node: ast.AST) -> str:
    """The ``c`` of ``a.b.c``; empty for what is neither a name nor an attribute."""
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def called_names(tree: ast.AST) -> set[str]:
    return {last_name(call.func) for call in nodes_in(tree, ast.Call)}


def value_of(node: ast.expr | None) -> Any:
    """A literal's value, or ``...`` for anything else."""
    return ast.literal_eval(node) if node and is_literal(node) else ...


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def by_parameter(call: ast.Call, names: Iterable[str]) -> dict[str, ast.expr]:
    """A call's arguments, each under the name of the parameter that takes it."""
    named = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    return dict(zip(names, call.args, strict=False)) | named


def substituted(tree: ast.AST, new: Mapping[ast.expr, ast.expr]) -> str:
    """The code with `new` nodes in the place of some of its own. This changes the tree."""

    class Substitution(ast.NodeTransformer):
        def visit(self, node: Any) -> ast.AST:
            return new.get(node) or self.generic_visit(node)

    return ast.unparse(Substitution().visit(tree))
