"""Fit a body that was written under another signature to the target's own."""

from __future__ import annotations

import ast
import re

from doctest_complete.holes.target import Target
from doctest_complete.prompts.reply.pieces import Piece
from doctest_complete.source.bindings import (
    free_names,
    header_node,
    mentioned_names,
    parameters,
    tree_of,
)
from doctest_complete.source.indentation import DEFAULT_UNIT, indent_code

_CACHE = re.compile(r"^@(?:functools\.)?(?:lru_)?cache\b.*", re.MULTILINE)


def under_target_signature(code: str, function: Piece, target: Target) -> str:
    """Bind the parameters that the reply renamed or added, so that its body runs as it stands."""
    theirs, ours = header_node(function.header), header_node(target.header)
    if not (theirs and ours):
        return code
    their_names, our_names = parameters(theirs), parameters(ours)
    new = [name for name in their_names if name not in our_names]
    unused = [name for name in our_names if name not in (*their_names, "self", "cls")]
    renamed = dict(zip((name for name in new if name != "self"), unused, strict=False))
    used = mentioned_names(tree_of(code))
    caches = [] if _CACHE.search(target.shown) else _CACHE.findall(function.above)
    if theirs.name in free_names(tree_of(code)) and (new or caches or theirs.name != ours.name):
        # A recursive function stays whole, since its calls rely on its own signature or cache.
        given = [renamed.get(arg.arg, arg.arg) for arg in theirs.args.args]
        call = f"{theirs.name}({', '.join(name for name in given if name in our_names)})"
        wait = "await " if isinstance(theirs, ast.AsyncFunctionDef) else ""
        nested = [*caches, function.header, indent_code(code, DEFAULT_UNIT)]
        return "\n".join([*nested, "", f"return {wait}{call}"])
    args = theirs.args
    pairs = [*zip(args.args[::-1], args.defaults[::-1], strict=False)]
    pairs += [(a, d) for a, d in zip(args.kwonlyargs, args.kw_defaults, strict=True) if d]
    values = {arg.arg: ast.unparse(default) for arg, default in pairs} | renamed
    return "\n".join([*(f"{n} = {values[n]}" for n in new if n in used and n in values), code])
