"""Move the imports, constants and helpers that a body needs inside it."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.prompts.reply.pieces import Piece, is_stub, joined, split
from doctest_complete.source.bindings import (
    bound_names,
    changed_names,
    free_names,
    header_node,
    imported_name,
    own_nodes,
    parameters,
    tree_of,
)
from doctest_complete.source.lines import masked
from doctest_complete.source.syntax import Function, Import

#: Imports that a function may not hold. What they would have bound is imported as a fix.
_MODULE_ONLY = re.compile(r"from (?:__future__ |\S+ import \*)")


def with_helpers(
    code: str,
    others: Sequence[Piece],
    holder: Piece | None,
    target: Target,
    names: Collection[str],
) -> str:
    """`code` after those of the reply's `others` that it needs and the prompt lacks.

    `holder` is the reply's class, where the code came from one of its methods.
    """
    pieces = split(code)
    code = joined([piece for piece in pieces if not _MODULE_ONLY.match(piece.code)])
    if not others:
        return code
    signature = signature_of(target)
    prompt, path = signature.module, (*signature.holders, signature.function)
    if target.owner == "class" and signature.holders:
        methods = holder.inside if holder else others
        code = _with_methods(code, methods, bound_names(signature.holders[-1]))
    scopes = [prompt, *(scope for scope in path if isinstance(scope, Function))]
    in_prompt = {name for scope in scopes for name in bound_names(scope)}
    function = header_node(target.header)
    fixed = {target.name, *(parameters(function) if function else ()), *_declared_global(code)}

    candidates = [
        *_new_imports(others, prompt, in_prompt, names),
        *_new_definitions(others, fixed, {*in_prompt, *names}),
    ]
    chosen = _closure(free_names(tree_of(code)) - fixed, candidates, fixed)
    spaced = (piece.text.strip("\n") + "\n" * bool(piece.defines[0]) for piece in chosen)
    return "\n".join([*spaced, code])


def _closure(needed: set[str], candidates: list[Piece], fixed: set[str]) -> list[Piece]:
    """The candidates that give the needed names, and what they need in turn, in their order."""
    chosen: dict[str, Piece] = {}
    while fresh := [
        piece
        for piece in candidates
        if piece.text.strip() not in chosen and changed_names(piece.tree) & needed
    ]:
        chosen.update((piece.text.strip(), piece) for piece in fresh)
        needed = needed.union(*(free_names(piece.tree) for piece in fresh)) - fixed
    return [piece for piece in candidates if chosen.get(piece.text.strip()) is piece]


def _new_imports(
    others: Sequence[Piece], prompt: ast.Module, in_prompt: set[str], names: Collection[str]
) -> Iterator[Piece]:
    """One statement for each imported name, but for those that mean the same in the prompt."""
    present = dict(_single_imports(own_nodes(prompt)))
    imported = {imported_name(alias) for alias in present.values()}
    nodes = [node for piece in others for node in piece.tree.body]
    for statement, alias in _single_imports(iter(nodes)):
        name = imported_name(alias)
        # After `import datetime`, `from datetime import datetime` is no repetition.
        defined = name in in_prompt - imported or (alias.asname and name in names)
        if statement not in present and not defined and not _MODULE_ONLY.match(statement):
            yield from split(statement)


def _single_imports(nodes: Iterator[ast.AST]) -> Iterator[tuple[str, ast.alias]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((ast.unparse(ast.Import([alias])), alias) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield ast.unparse(ast.ImportFrom(node.module, [alias], node.level)), alias


def _new_definitions(others: Sequence[Piece], fixed: set[str], known: set[str]) -> Iterator[Piece]:
    for piece in others:
        if not piece.tree.body or isinstance(piece.tree.body[0], Import):
            continue
        kind, _ = piece.defines
        if changed_names(piece.tree) & (known | fixed):
            continue
        # A stub is the model's echo of a signature that it was shown.
        if kind == "def" and is_stub(piece.inside):
            continue
        is_demonstration = re.match(r"if __name__|print\(|assert ", piece.code)
        if kind or not (is_demonstration or free_names(piece.tree) & fixed):
            yield piece


def _with_methods(code: str, methods: Sequence[Piece], present: set[str]) -> str:
    """Make nested functions of the private methods that the reply added to the class."""
    pending = {
        piece.defines[1]: piece
        for piece in methods
        if piece.defines[0] == "def" and piece.parsed and piece.defines[1] not in present
    }
    moved: dict[str, bool] = {}
    while called := [name for name in pending if re.search(rf"\bself\.{name}\(", masked(code))]:
        for name in called:
            method = pending.pop(name)
            moved[name] = "@staticmethod" not in method.above
            code = f"{method.code}\n\n{code}"
    for call in reversed([*re.finditer(r"\bself\.(\w+)\((\))?", masked(code))]):
        if call[1] in moved:
            first = ("self" if call[2] else "self, ") if moved[call[1]] else ""
            code = f"{code[: call.start()]}{call[1]}({first}{call[2] or ''}{code[call.end() :]}"
    return code


def _declared_global(code: str) -> Iterator[str]:
    for node in ast.walk(tree_of(code)):
        if isinstance(node, ast.Global | ast.Nonlocal):
            yield from node.names
