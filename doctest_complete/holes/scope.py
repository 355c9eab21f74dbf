"""Names that code uses and nothing defines."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection

from doctest_complete.holes.placement import program
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import bound_names, free_names, own_nodes
from doctest_complete.source.syntax import Function, all_statements, first_line, parse

_ALWAYS_BOUND = frozenset({*vars(builtins), "__file__", "__class__", "__builtins__"}) - {"_"}


def unbound_names(target: Target, code: str, known: Collection[str]) -> tuple[str, ...]:
    """The global names in the code that neither the prompt nor `known` binds, in order of use."""
    module = program(target, code)
    tree = parse(module.source)
    if tree is None or module.focus is None:
        return ()
    first, last = module.focus
    around = [s for s in tree.body if first_line(s) <= last and first <= (s.end_lineno or last)]
    missing = free_names(ast.Module(around, [])) - _ALWAYS_BOUND - {*known} - bound_names(tree)
    for node in all_statements(tree) if missing else ():
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            return ()  # It may bind anything.
        if isinstance(node, Function):
            declared = (each.names for each in own_nodes(node) if isinstance(each, ast.Global))
            missing -= bound_names(node) & {name for names in declared for name in names}
    uses = sorted(
        (node.lineno, node.col_offset, node.id)
        for statement in around
        for node in ast.walk(statement)
        if isinstance(node, ast.Name) and first <= node.lineno <= last and node.id in missing
    )
    return tuple(dict.fromkeys(name for _, _, name in uses))
