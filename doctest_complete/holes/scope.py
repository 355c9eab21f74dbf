"""Names that a candidate uses and nothing defines."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection

from doctest_complete.holes.candidate import Candidate
from doctest_complete.source.bindings import bound_names, own_nodes, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import (
    Function,
    all_statements,
)

_ALWAYS_BOUND = frozenset({*vars(builtins), "__file__", "__class__", "__builtins__"}) - {"_"}


def missing_names(candidate: Candidate) -> set[str]:
    """The names that the cell needs from outside, the user's own lines included."""
    tree = tree_of(candidate.program.source)
    missing = Flow(tree.body).inputs - _ALWAYS_BOUND
    for node in all_statements(tree) if missing else ():
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            return set()  # It may bind anything.
        if isinstance(node, Function):
            declared = (each.names for each in own_nodes(node) if isinstance(each, ast.Global))
            missing -= bound_names(node) & {name for names in declared for name in names}
    return missing


def unbound_names(candidate: Candidate, known: Collection[str]) -> tuple[str, ...]:
    """The global names in the new code that neither the cell nor `known` binds, in order of use."""
    module = candidate.program
    tree = tree_of(module.source)
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    uses = sorted((n.lineno, n.col_offset, n.id) for n in names if n.lineno in module.new_lines)
    missing = missing_names(candidate).difference(known, bound_names(tree))
    return tuple(dict.fromkeys(name for _, _, name in uses if name in missing))
