"""A reply's changes to the user's other statements, in an edit or a repair."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from doctest_complete.holes.anatomy import Anatomy, functions_among
from doctest_complete.holes.candidate import Helper
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.revisable import revisable
from doctest_complete.holes.template import Template
from doctest_complete.prompts.reply.decorators import with_decorators
from doctest_complete.prompts.reply.pieces import Piece, is_stub, joined, without_docstring
from doctest_complete.source.bindings import bound_names, tree_of
from doctest_complete.source.credentials import MASK, redact
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import Edit, code_of
from doctest_complete.source.outline import Block
from doctest_complete.source.shallow import shape


def revisions(pieces: Sequence[Piece], template: Template) -> Iterator[Helper]:
    """The reply's versions of those statements, where they differ from the user's."""
    blocks = revisable(template)
    for name, piece in _named(pieces) if blocks else ():
        if name in blocks and piece.parsed and MASK not in piece.text:
            edits = tuple(_edits(blocks[name], piece, template))
            shown = f"{piece.heading} ..." if piece.kind == "class" else piece.text.strip("\n")
            yield from [Helper(shown, edits=edits)] if edits else ()


def _named(pieces: Sequence[Piece], holder: str = "") -> Iterator[tuple[str, Piece]]:
    for piece in pieces:
        name = holder + (piece.name or ",".join(sorted(bound_names(piece.tree))))
        yield from [] if name == holder else [(name, piece)]
        yield from _named(piece.inside, f"{name}.") if piece.kind == "class" else ()


def _edits(block: Block, piece: Piece, template: Template) -> Iterator[Edit]:
    """A docstring stays the user's, with its examples."""
    text, line, unit = without_magics(template.text), block.line, template.first.layout.unit
    start, end = [*block.decorators(), block][0].line.start, line.start + len(line.indent)
    if piece.kind != (block.keyword if block.name else ""):
        return
    whole = dedent_code(text[start : line.end if piece.kind == "class" else block.end])
    # A model is likelier to miscopy data, or what was masked, than to mean a change.
    if not _items(tree_of(whole)) <= _items(piece.tree) or redact(whole) != whole:
        return
    function = next(functions_among(text, [block]), None)
    end = function.colon if function else end + len(code_of(line))
    old, new = dedent_code(text[start:end]), piece.heading if piece.kind else piece.code
    new = with_decorators(new, old, template.first.hint)
    is_echo = (piece.kind and is_stub(piece.inside)) or shape(old) == shape(new)
    if template.first.may_change and not is_echo:
        yield start, end, indent_code(new, line.indent, unit)
    if function and not is_stub(piece.inside):
        yield from _body_edits(function, joined(without_docstring(piece.inside)), unit)


def _items(tree: ast.Module) -> set[str]:
    """The constants in its lists, sets and dicts."""
    held = (n for n in ast.walk(tree) if isinstance(n, ast.List | ast.Set | ast.Dict))
    return {repr(n.value) for each in held for n in ast.walk(each) if isinstance(n, ast.Constant)}


def _body_edits(function: Anatomy, body: str, unit: str) -> Iterator[Edit]:
    start, end = function.docstring[1] if function.docstring else function.colon, function.block.end
    if shape(dedent_code(function.text[start:end])) != shape(body):
        yield start, end, "\n" + indent_code(body, function.indent(unit), unit)
