"""Rewrite a step's code so that it tells its observer what it does."""

from __future__ import annotations

import ast

from doctest_complete.claims.trees import last_name, nodes_in
from doctest_complete.source.bindings import changed_names
from doctest_complete.source.syntax import Import, as_module
from doctest_complete.tables.losses import FORGIVING, LOOKS

#: The variable that holds the observer.
OBSERVER = "_step"
JOINS = ("merge", "join")
#: The methods that may convert values, or that evaluate an expression which does.
_WATCHED = (*JOINS, "map", "apply", "astype", "with_columns", "select", "filter", "group_by", "agg")
#: So are calls with these options.
_WATCHED_OPTIONS = ("strict", "numeric_only", *FORGIVING)


def with_hooks(code: str) -> ast.Module:
    """
    >>> ast.unparse(with_hooks("t.merge(u)"))
    "_step.show(_step.watch(t.merge, 'merge')(u))"
    """
    tree = ast.parse(code)
    looks = _mere_looks(tree)
    for node in nodes_in(tree, ast.Call):
        is_method = isinstance(node.func, ast.Attribute)
        has_option = any(option.arg in _WATCHED_OPTIONS for option in node.keywords)
        if (is_method and last_name(node.func) in _WATCHED) or node.func in looks or has_option:
            node.func = _call("watch", node.func, ast.Constant(last_name(node.func)))
    for statement in tree.body:
        _hear_of_hidden_errors(statement)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        last.value = _call("show", last.value)
    return ast.fix_missing_locations(tree)


def _mere_looks(tree: ast.Module) -> set[ast.Attribute]:
    """Each method that asks where values are missing, in something that has no other use."""
    looks = {node.value: node for node in nodes_in(tree, ast.Attribute) if node.attr in LOOKS}
    reads = (node for node in nodes_in(tree, ast.Name) if isinstance(node.ctx, ast.Load))
    used = {node.id for node in reads if node not in looks}
    return {
        look
        for owner, look in looks.items()
        if isinstance(owner, ast.Call) or (isinstance(owner, ast.Name) and owner.id not in used)
    }


def _hear_of_hidden_errors(statement: ast.stmt) -> None:
    """A handler hides one unless it does the same work in another way."""
    caught = ast.Expr(_call("caught"))
    match statement:
        case ast.With([ast.withitem(ast.Call(manager))]) if last_name(manager) == "suppress":
            again = ast.ExceptHandler(None, None, [caught, ast.Raise()])
            statement.body = [ast.Try(statement.body, [again], [], [])]
        case ast.Try(body, handlers):
            work = changed_names(as_module(*body))
            for handler in handlers:
                has_import = any(isinstance(node, Import) for node in handler.body)
                if work.isdisjoint(changed_names(as_module(*handler.body))) and not has_import:
                    handler.body.insert(0, caught)


def _call(method: str, *arguments: ast.expr) -> ast.Call:
    hook = ast.Attribute(ast.Name(OBSERVER, ast.Load()), method, ast.Load())
    call = ast.Call(hook, [*arguments], [])
    return ast.copy_location(call, arguments[0]) if arguments else call
