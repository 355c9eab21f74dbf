"""An edit or a repair may reach past the finished function, into what the cell gives it.

That is the functions, classes and constants that it needs. Tests and their data are never among
them, so no reply can pass by changing what is expected.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from doctest_complete.holes.anatomy import Anatomy, functions_among
from doctest_complete.holes.candidate import Helper
from doctest_complete.holes.cell import tree_in, without_magics
from doctest_complete.holes.template import Template
from doctest_complete.prompts.reply.pieces import Piece, is_stub, joined, without_docstring
from doctest_complete.source.bindings import bound_names, tree_of
from doctest_complete.source.credentials import MASK
from doctest_complete.source.flow import Flow
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import Edit, code_of
from doctest_complete.source.outline import Block, outline
from doctest_complete.source.shallow import shape

#: A longer assignment is data, which a model is likelier to miscopy than to change.
LONGEST_CONSTANT = 200


def revisable(template: Template) -> dict[str, Block]:
    """By their qualified names, the statements that may change beside the finished functions."""
    first, own = template.first, {target.qualname for target in template.targets}
    if first.body is None or first.layout.window:
        return {}
    flow = Flow(tree_in(template.text).body)
    places = flow.needs(name.partition(".")[0] for name in own)
    needed = {name for place in places for name in flow.uses[place].binds}
    found: dict[str, list[Block]] = {}
    for block in outline(without_magics(template.text)):
        path = [_name_of(each) for each in block.path()]
        if path[0] in needed and all(each.keyword == "class" for each in block.path()[:-1]):
            found.setdefault(".".join(path), []).append(block)
    # Of a name that is bound twice, nobody can say which one a reply means.
    return {name: one for name, (one, *more) in found.items() if not (more or name in own)}


def revisions(pieces: Sequence[Piece], template: Template) -> Iterator[Helper]:
    """The reply's versions of those statements, where they differ from the user's."""
    blocks = revisable(template)
    for name, piece in _named(pieces) if blocks else ():
        if name in blocks and piece.parsed and MASK not in piece.text:
            edits = tuple(_edits(blocks[name], piece, template))
            shown = piece.heading if piece.kind == "class" else piece.text.strip("\n")
            yield from [Helper(shown, edits=edits)] if edits else ()


def _name_of(block: Block) -> str:
    is_assignment = not block.opens and block.keyword not in ("import", "from")
    names = bound_names(tree_of(block.line.text.strip())) if is_assignment else ()
    return block.name or ",".join(sorted(names))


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
    function = next(functions_among(text, [block]), None)
    end = function.colon if function else end + len(code_of(line))
    old, new = dedent_code(text[start:end]), piece.heading if piece.kind else piece.code
    is_data = not piece.kind and (len(old) > LONGEST_CONSTANT or "..." in new)
    if shape(old) != shape(new) and not (is_data or (piece.kind and is_stub(piece.inside))):
        yield start, end, indent_code(new, line.indent, unit)
    if function and not is_stub(piece.inside):
        yield from _body_edits(function, joined(without_docstring(piece.inside)), unit)


def _body_edits(function: Anatomy, body: str, unit: str) -> Iterator[Edit]:
    start, end = function.docstring[1] if function.docstring else function.colon, function.block.end
    if shape(dedent_code(function.text[start:end])) != shape(body):
        yield start, end, "\n" + indent_code(body, function.indent(unit), unit)
