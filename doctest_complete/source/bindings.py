"""Which names a piece of code binds, and which it needs from outside."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from doctest_complete.source import shallow
from doctest_complete.source.indentation import indent_code
from doctest_complete.source.syntax import Definition, Function, as_module, parse, symbols

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Scope = Definition | ast.Lambda | _Comprehension


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes under `scope`, down to the scopes nested in it but not inside them."""
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, _Scope):
            pending.extend(ast.iter_child_nodes(node))


def bound_names(scope: ast.AST) -> set[str]:
    r"""The names that a module or function binds itself.

    >>> sorted(bound_names(parse("import os.path\nx = [i for i in y]\ndef f(a): b = 1")))
    ['f', 'os', 'x']
    """
    names: set[str | None] = set()
    for node in own_nodes(scope):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(imported_name(node))
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, Definition | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
            names.add(node.name)
        elif isinstance(node, ast.MatchMapping):
            names.add(node.rest)
        elif isinstance(node, _Comprehension):
            names.update(n.target.id for n in own_nodes(node) if isinstance(n, ast.NamedExpr))
    return {name for name in names if name and name != "*"}


def free_names(code: ast.AST) -> set[str]:
    r"""The names that the code reads and does not bind, builtins included.

    >>> sorted(free_names(parse("x = [y * k for y in y]\ndef f(a): return len(a) + x")))
    ['k', 'len', 'y']
    """
    # One at a time, since `symtable` searches all of a scope's children for each of its names.
    statements = code.body if isinstance(code, ast.Module) else [code]
    free = {name for statement in statements for name in _globals_of(statement)}
    declared = {name for node in statements if isinstance(node, ast.Global) for name in node.names}
    return (free - bound_names(code) if isinstance(code, ast.Module) else free) | declared


def _globals_of(statement: ast.AST) -> set[str]:
    """As if it stood in a coroutine, where it may return, yield and await."""
    mentioned = mentioned_names(statement)
    try:
        table = symbols("async def _():\n" + indent_code(ast.unparse(statement), " "))
    except (RecursionError, ValueError):
        table = None
    if table is None:
        return mentioned - bound_names(statement)
    found, pending = set(), table.get_children()[:]
    while pending:
        scope = pending.pop()
        pending += scope.get_children()
        # `symtable` takes a function named `top` for the module, and calls its locals global.
        found |= {s.get_name() for s in scope.get_symbols() if s.is_global() and not s.is_local()}
    return found & mentioned


def mentioned_names(tree: ast.AST) -> set[str]:
    """Every variable in the code, whether it is read or written."""
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def root_name(node: ast.AST) -> str:
    """The variable that a chain of attributes, items and calls starts from, if any.

    >>> root_name(parse("table[0].rows.append(x)").body[0].value)
    'table'
    """
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def changed_names(tree: ast.AST) -> set[str]:
    r"""The names that the code binds, or whose objects it visibly changes.

    >>> sorted(changed_names(parse("a = b\nc[0] = d\ne.sort()\nf = g.copy()")))
    ['a', 'c', 'e', 'f']
    """
    names = written_names(tree)
    for node in own_nodes(tree):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(owner))):
                names.add(root_name(owner))
    return names - {""}


def written_names(tree: ast.AST) -> set[str]:
    """The names that the code binds, or of which it sets or deletes an attribute or an item."""
    parts = (node for node in own_nodes(tree) if isinstance(node, ast.Attribute | ast.Subscript))
    return bound_names(tree) | {root_name(p) for p in parts if not isinstance(p.ctx, ast.Load)}


def parameters(function: Function) -> list[str]:
    """A function's parameter names, in the order of its signature."""
    args = function.args
    ordered = (*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg)
    return [arg.arg for arg in ordered if arg]


def gives_a_value(function: ast.stmt) -> bool:
    return any(isinstance(n, ast.Return | ast.Yield) and n.value for n in own_nodes(function))


def tree_of(source: str) -> ast.Module:
    """The syntax tree, which is empty for a source that does not parse."""
    return parse(source) or as_module()


def header_node(header: str) -> Function | None:
    """The function that a ``def`` line declares.

    >>> parameters(header_node("def f(a, /, b=1, *rest, c, **more):"))
    ['a', 'b', 'rest', 'c', 'more']
    """
    tree = shallow.parse(header + "\n pass")
    return tree.body[0] if tree and tree.body and isinstance(tree.body[0], Function) else None


def renamed(code: str, old: str, new: str) -> str:
    r"""The code with another name for one of its variables, functions or classes.

    >>> renamed("def n(a):\n    return f(n=n, m=a.n)", "n", "k")
    'def k(a):\n    return f(n=k, m=a.n)'
    """
    rows = code.encode().split(b"\n")  # The tree counts columns in bytes.
    names = (node for node in ast.walk(tree_of(code)) if getattr(node, "id", "") == old)
    places = ((node.lineno - 1, node.col_offset) for node in names if isinstance(node, ast.Name))
    for row, at in sorted(places, reverse=True):
        rows[row] = rows[row][:at] + rows[row][at:].replace(old.encode(), new.encode(), 1)
    declared = rf"(?m)^((?:async def|def|class) |\s*global (?:\w+, *)*){old}\b"
    return re.sub(declared, rf"\g<1>{new}", b"\n".join(rows).decode())
