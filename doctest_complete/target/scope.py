"""Names that code uses and nothing defines."""

from __future__ import annotations

import ast
import builtins
import symtable
from collections.abc import Collection, Iterator

from doctest_complete.source.syntax import parse, symbols
from doctest_complete.target.placement import program
from doctest_complete.target.target import Target

_ALWAYS_BOUND = frozenset({*vars(builtins), "__file__", "__class__", "__builtins__"}) - {"_"}


def unbound_names(target: Target, code: str, known: Collection[str]) -> tuple[str, ...]:
    """The global names in the code that neither the prompt nor `known` binds, in order of use."""
    module = program(target, code)
    tree, top = parse(module.source), symbols(module.source)
    if tree is None or top is None or module.focus is None:
        return ()
    nodes = list(ast.walk(tree))
    if any(isinstance(node, ast.alias) and node.name == "*" for node in nodes):
        return ()  # It may bind anything.
    tables = list(_tables(top))
    bound = {
        symbol.get_name()
        for table in tables
        for symbol in table.get_symbols()
        if (table is top or symbol.is_declared_global())
        and (symbol.is_assigned() or symbol.is_imported())
    }
    own = next((t for t in tables if t is not top and t.get_lineno() == target.def_line), top)
    used_as_global = {
        symbol.get_name()
        for table in _tables(own)
        for symbol in table.get_symbols()
        # `symtable` takes a function named `top` for the module, and calls its locals global.
        if symbol.is_referenced() and symbol.is_global() and not symbol.is_local()
    }
    missing = used_as_global - bound - _ALWAYS_BOUND
    first, last = module.focus
    uses = sorted(
        (node.lineno, node.col_offset, node.id)
        for node in nodes
        if isinstance(node, ast.Name) and first <= node.lineno <= last and node.id in missing
    )
    return tuple(dict.fromkeys(name for _, _, name in uses if name not in known))


def _tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _tables(child)
