"""Mend a candidate without a model: add a forgotten import, or convert what it returns."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Sequence

from doctest_complete.engine.fixes.conversions import conversions, convert_returns
from doctest_complete.holes.scope import unbound_names
from doctest_complete.holes.signature import imported_names, signature_of
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import mentioned_names
from doctest_complete.source.imports import import_for, undefined_name
from doctest_complete.source.syntax import parse
from doctest_complete.values import Context
from doctest_complete.values.attempts import Check


def fixes(target: Target, code: str, checks: Sequence[Check], context: Context) -> tuple[str, ...]:
    """New candidates that are worth a run. With no checks, only imports are looked at."""
    # The rest of a line has no room for an import, and may not hold the whole `return`.
    tree = parse(code) if target.task_type == "FUNCTION_BODY" else None
    if tree is None:
        return ()
    if statements := _missing_imports(target, code, tree, checks, context):
        return ("\n".join([*statements, "", code]),)
    converted = (convert_returns(code, template) for template in conversions(checks))
    return tuple(dict.fromkeys(fixed for fixed in converted if fixed != code))


def foreign_imports(target: Target, code: str, available: Collection[str]) -> tuple[str, ...]:
    """The third-party modules that the code imports, and neither prompt nor kernel has."""
    tree = parse(code) if target.task_type == "FUNCTION_BODY" else None
    allowed = {"", *sys.stdlib_module_names, *available, *_modules(signature_of(target).module)}
    return tuple(module for module in _modules(tree) if module not in allowed) if tree else ()


def _modules(tree: ast.AST) -> dict[str, None]:
    """The top-level modules that a tree imports, in order; "" for a relative import."""
    return dict.fromkeys(dotted.partition(".")[0] for dotted in imported_names(tree).values())


def _missing_imports(
    target: Target, code: str, tree: ast.Module, checks: Sequence[Check], context: Context
) -> list[str]:
    reported = {undefined_name(check.fault) for check in checks} & mentioned_names(tree)
    unbound = {*unbound_names(target, code, context.names), *reported} - set(imported_names(tree))
    available = {*context.modules, *_modules(signature_of(target).module)}
    statements = {import_for(name, tree, available) for name in unbound} - {""}
    return sorted(statements, key=lambda statement: (statement.startswith("from"), statement))
