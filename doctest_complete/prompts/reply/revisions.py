"""A reply's changes to the user's other statements, in an edit or a repair."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from doctest_complete.holes.anatomy import Anatomy, functions_among
from doctest_complete.holes.candidate import Helper
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.revisable import revisable
from doctest_complete.holes.template import Template
from doctest_complete.prompts.reply.pieces import Piece, is_stub, joined, without_docstring
from doctest_complete.source.bindings import bound_names, tree_of
from doctest_complete.source.credentials import MASK, redact
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import Edit, code_of
from doctest_complete.source.outline import Block
from doctest_complete.source.shallow import shape
from doctest_complete.values.words import mentions


def revisions(pieces: Sequence[Piece], template: Template) -> Iterator[Helper]:
    """The reply's versions of those statements, where they differ from the user's."""
    blocks = revisable(template)
    for name, piece in _named(pieces) if blocks else ():
        if name in blocks and piece.parsed and MASK not in piece.text:
            edits = tuple(_edits(blocks[name], piece, template))
            shown = f"{piece.heading} ..." if piece.kind == "class" else piece.text.strip("\n")
            yield from [Helper(shown, edits=edits)] if edits else ()


def new_fields(pieces: Sequence[Piece], template: Template, code: str) -> Iterator[Helper]:
    """The fields that a reply adds to a finished ``__init__``, where its `code` uses them."""
    written, holes = dict(_named(pieces)), {target.qualname for target in template.targets}
    holders = {t.layout.holder for t in template.targets if t.layout.holder and t.body is None}
    for block in (member for holder in holders for member in holder.children):
        name = ".".join(each.name for each in block.path())
        if block.name != "__init__" or name in holes or not (name in written and block.children):
            continue
        fields = (p.code for p in written[name].inside if _is_new_field(p, template.text, code))
        if lines := "\n".join(fields):
            added = indent_code(lines, block.children[0].line.indent, template.first.layout.unit)
            yield Helper(lines, edits=((block.end, block.end, f"\n{added}"),))


def _is_new_field(piece: Piece, cell: str, code: str) -> bool:
    match piece.tree.body:
        case [ast.Assign([ast.Attribute(attr=name)]) | ast.AnnAssign(ast.Attribute(attr=name))]:
            is_known = mentions(cell, f"self.{name}") or mentions(cell, f"def {name}")
            return mentions(code, f"self.{name}") and not is_known
    return False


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
