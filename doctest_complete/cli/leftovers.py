"""Find what spoils a finished function by taking a name, as ``area = area(3, 4)`` does."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence

from doctest_complete.claims.trees import nodes_in
from doctest_complete.cli.sheet import Statement
from doctest_complete.source.bindings import bound_names, free_names
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Definition, Import

_VALUES = ast.Constant | ast.BinOp | ast.UnaryOp | ast.Compare | ast.JoinedStr
_CONTAINERS = ast.List | ast.Tuple | ast.Set | ast.Dict | ast.ListComp | ast.DictComp


def leftovers(statements: Sequence[Statement]) -> list[Statement]:
    """Those that give a plain value to a name which the definitions, all above, only call.

    One that leads to a variable of theirs is none.
    """
    last, as_data = dict[str, int](), set[str]()
    for at, each in enumerate(statements):
        if each.name:
            callees, free = {c.func for c in nodes_in(each.node, ast.Call)}, free_names(each.node)
            as_data |= free & {n.id for n in nodes_in(each.node, ast.Name) if n not in callees}
            last |= dict.fromkeys([each.name, *(free & vars(builtins).keys())], at)
    as_data.difference_update(*(s.binds for s in statements if isinstance(s.node, Import)))
    flow, found = Flow([each.node for each in statements]), []
    for at, each in enumerate(statements):
        if any(last.get(n, at) < at and _gives_a_value(each.node, n) for n in each.binds):
            later = flow.dependents([at], calls=False)
            if all(as_data.isdisjoint(flow.changes[place]) for place in later):
                found.append(each)
    return found


def _gives_a_value(node: ast.stmt, name: str) -> bool:
    """As a wrapper, a lambda or another function does not."""
    if any(isinstance(each, Import | Definition) for each in ast.walk(node)):
        return False
    assignments = (each for each in ast.walk(node) if isinstance(each, ast.Assign | ast.AnnAssign))
    values = (each.value for each in assignments if name in bound_names(each))
    return all(
        isinstance(value, _VALUES | _CONTAINERS)
        or (isinstance(value, ast.Call) and ast.unparse(value.func) in (name, *vars(builtins)))
        for value in values
    )
