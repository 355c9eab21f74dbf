"""What a reply to a cell's gaps makes up, so as to stand alone, though the notebook has it."""

from __future__ import annotations

import ast

from doctest_complete.claims.stated.cell import is_named_as_a_check
from doctest_complete.claims.trees import last_name
from doctest_complete.holes.target import Target
from doctest_complete.prompts.reply.pieces import Piece, joined, split
from doctest_complete.source.bindings import bound_names, free_names, tree_of
from doctest_complete.source.lines import masked
from doctest_complete.values import Context
from doctest_complete.values.words import has_any, mentions, words_in

_ASKS_FOR_DATA = ("create", "make", "build", "define", "construct", "dataframe")
_LIBRARIES = {"pd", "pl", "np"}


def without_props(code: str, target: Target, context: Context) -> str:
    """The code without its own version of the notebook's checker, or of its table."""
    pieces = split(code)
    work = [piece for piece in pieces if not _is_a_prop(piece, target, context)]
    # If the rest gives the cell nothing, that was the answer, and the notebook's an earlier try.
    gives = bound_names(tree_of(joined(work))).intersection(words_in(masked(target.skeleton)))
    return joined(work) if gives and work != pieces else code


def _is_a_prop(piece: Piece, target: Target, context: Context) -> bool:
    match piece.tree.body:
        case [ast.FunctionDef(name)] if name in context.names:
            is_check = is_named_as_a_check(name) or name.startswith("assert")
            return is_check and not mentions(target.prose, name)
        case [ast.Assign([ast.Name(name)], ast.Call(maker))] if name in context.tables:
            is_spelt = last_name(maker) == "DataFrame" and free_names(piece.tree) <= _LIBRARIES
            is_asked = name in bound_names(tree_of(target.skeleton))
            return is_spelt and not (is_asked or has_any(target.prose.lower(), _ASKS_FOR_DATA))
    return False
