"""Fit a body to the target's own signature, unless the target is finished code that may change."""

from __future__ import annotations

import ast
import re

from doctest_complete.holes.candidate import Filling
from doctest_complete.holes.target import Target
from doctest_complete.prompts.reply.body import Body
from doctest_complete.prompts.reply.decorators import with_decorators
from doctest_complete.prompts.reply.pieces import Piece
from doctest_complete.source import shallow
from doctest_complete.source.bindings import (
    free_names,
    header_node,
    mentioned_names,
    parameters,
    tree_of,
)
from doctest_complete.source.credentials import MASK
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.examples import read_examples, write_examples
from doctest_complete.source.indentation import DEFAULT_UNIT, indent_code
from doctest_complete.source.syntax import is_literal, parse

_CACHE = re.compile(r"^@(?:functools\.)?(?:lru_)?cache\b.*", re.MULTILINE)


def filling_of(reading: Body, target: Target) -> Filling:
    code = reading.code or "pass"
    if not reading.path or not parse(code):
        return Filling(code)
    function, old = reading.path[-1], target.heading
    if target.body is not None and not target.may_change and _changes_a_default(function, old):
        return Filling(code, function.heading)
    if not target.has_open_header or function.name != target.name:
        header = with_decorators(old, function.heading) if function.name == target.name else old
        is_added = header != old and not (target.has_open_header or target.layout.window)
        return Filling(under_target_signature(code, function, target), header if is_added else "")
    header = function.heading if shallow.shape(function.heading) != shallow.shape(old) else ""
    body = target.body or ""
    is_same = shallow.shape(code) == shallow.shape(body) and code.count("#") <= body.count("#")
    docstring = _reworded(function, target) if (is_same and not header) or not target.prose else ""
    return Filling(body if is_same else code, header, docstring)


def _changes_a_default(function: Piece, old: str) -> bool:
    """Whether that is all that differs in its heading. The bug to repair may be in a default."""
    theirs, ours = header_node(function.heading), header_node(old)
    if not (theirs and ours) or ast.dump(theirs) == ast.dump(ours):
        return False
    defaults = [*theirs.args.defaults, *filter(None, theirs.args.kw_defaults)]
    is_plain = all(map(is_literal, defaults)) and MASK not in function.heading
    has_as_many = len(theirs.args.defaults) == len(ours.args.defaults)
    theirs.args.defaults, theirs.args.kw_defaults = ours.args.defaults, ours.args.kw_defaults
    return is_plain and has_as_many and ast.dump(theirs) == ast.dump(ours)


def _reworded(function: Piece, target: Target) -> str:
    """The reply's docstring, where that says something else. The examples stay the user's."""
    written = Docstring.read(function.inside[0].code.strip()) if function.inside else None
    prose = read_examples(written, 1, "").prose if written and written.value else ""
    if not prose or prose.split() == target.prose.split():
        return ""
    indent = target.layout.docstring_indent
    return str(write_examples(Docstring.of(prose, indent), indent, [], target.examples))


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
