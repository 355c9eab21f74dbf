"""Fit a body that was written under another signature to the target's own."""

from __future__ import annotations

import ast
import re

from doctest_complete.dialogue.reply.pieces import Piece
from doctest_complete.source.bindings import (
    free_names,
    header_node,
    mentioned_names,
    parameters,
    tree_of,
)
from doctest_complete.source.indentation import DEFAULT_UNIT, indent_code
from doctest_complete.source.syntax import Function, parse
from doctest_complete.target.target import Target

_CACHE = re.compile(r"^@(?:functools\.)?(?:lru_)?cache\b.*", re.MULTILINE)


def under_target_signature(code: str, function: Piece, target: Target) -> str:
    """Give the reply's function and parameters the target's names, and bind those it added."""
    theirs, ours, tree = header_node(function.header), header_node(target.header), parse(code)
    if not (theirs and ours and tree):
        return code
    their_names, our_names = parameters(theirs), parameters(ours)
    if target.owner == "class" and our_names[:1] in (["self"], ["cls"]):
        our_names = our_names if len(their_names) >= len(our_names) else our_names[1:]
    renames = dict(
        zip(
            (name for name in their_names if name not in parameters(ours)),
            (name for name in our_names if name not in their_names),
            strict=False,
        )
    )
    added = {
        name: default
        for name, default in _defaults(theirs).items()
        if name not in renames and name not in our_names and name in mentioned_names(tree)
    }
    recursive = theirs.name in free_names(tree)
    caches = [] if _CACHE.search(target.shown) else _CACHE.findall(function.text)[:1]
    is_method = target.owner == "class" and theirs.name != ours.name
    if recursive and (added or caches or is_method or _calls_by_keyword(tree, renames)):
        header = "\n".join([*caches, function.header])
        return _nested(code, header, theirs, renames, our_names)
    if recursive and theirs.name != ours.name:
        renames[theirs.name] = ours.name
    opening = [f"{name} = {ast.unparse(default)}" for name, default in added.items()]
    code = "\n".join([*opening, code])
    for old, new in renames.items():
        code = _renamed(code, old, new)
    return code


def _defaults(function: Function) -> dict[str, ast.expr]:
    args = function.args
    positional = reversed([*args.posonlyargs, *args.args])
    pairs = [*zip(positional, reversed(args.defaults), strict=False)][::-1]
    named = [*pairs, *zip(args.kwonlyargs, args.kw_defaults, strict=True)]
    return {arg.arg: default for arg, default in named if default}


def _calls_by_keyword(tree: ast.Module, renames: dict[str, str]) -> bool:
    return any(isinstance(node, ast.keyword) and node.arg in renames for node in ast.walk(tree))


def _nested(
    code: str, header: str, theirs: Function, renames: dict[str, str], ours: list[str]
) -> str:
    """Keep a recursive function whole, since its calls rely on its own signature or cache."""
    positional = [arg.arg for arg in (*theirs.args.posonlyargs, *theirs.args.args)]
    given = [renames.get(name, name) for name in positional if renames.get(name, name) in ours]
    wait = "await " if isinstance(theirs, ast.AsyncFunctionDef) else ""
    call = f"return {wait}{theirs.name}({', '.join(given)})"
    return "\n".join([header, indent_code(code, DEFAULT_UNIT), "", call])


def _renamed(code: str, old: str, new: str) -> str:
    r"""Rename a variable. Where that could change the meaning, bind the old name instead.

    >>> _renamed("return n.n + len('n')", "n", "count"), _renamed("b = 1\nreturn a + b", "a", "b")
    ("return count.n + len('n')", 'a = b\nb = 1\nreturn a + b')
    """
    nodes = [*ast.walk(tree_of(code))]
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == old]
    if not uses:
        return code
    rows = [row.encode() for row in code.split("\n")]
    for use in sorted(uses, key=lambda node: -node.col_offset):
        row, start = rows[use.lineno - 1], use.col_offset
        rows[use.lineno - 1] = row[:start] + new.encode() + row[start + len(old.encode()) :]
    renamed = b"\n".join(rows).decode(errors="replace")
    # Before Python 3.12 the positions inside an f-string can be wrong.
    exact = re.sub(rf"\b{new}\b", old, renamed) == re.sub(rf"\b{new}\b", old, code)
    clash = any(
        (isinstance(node, ast.Name) and node.id == new)
        or (isinstance(node, ast.arg) and node.arg in (old, new))
        or (isinstance(node, ast.Nonlocal) and old in node.names)
        for node in nodes
    )
    return renamed if exact and not clash else f"{old} = {new}\n{code}"
