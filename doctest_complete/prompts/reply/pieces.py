"""Cut code into its top-level statements, so that one broken statement spoils only itself."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from doctest_complete.source.bindings import header_node, parameters
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import header_end, logical_line, logical_lines
from doctest_complete.source.outline import outline, statements
from doctest_complete.source.syntax import as_module, parse

#: No function can hold these. What they would have bound is imported by name, as a fix.
UNNAMED_IMPORT = re.compile(r"from (?:__future__ |\S+ import \*)")


@dataclass(frozen=True)
class Piece:
    """One statement, with the blank lines, comments and decorators above it."""

    above: str
    code: str
    #: ``def`` or ``class``, and the name that it defines. Both are empty for other code.
    kind: str
    name: str

    @property
    def text(self) -> str:
        return self.above + self.code

    @cached_property
    def parsed(self) -> ast.Module | None:
        return parse(self.text)

    @property
    def tree(self) -> ast.Module:
        """The syntax tree, which is empty for a piece that does not parse."""
        return self.parsed or as_module()

    @property
    def header(self) -> str:
        """A definition up to its colon, which a stop string may have cut off."""
        head = logical_line(self.code, 0).text
        return head[:end] if (end := header_end(head)) else head + ":"

    @property
    def heading(self) -> str:
        """The header, with any decorators."""
        decorators = [line.text for line in logical_lines(self.above) if line.is_code]
        return "\n".join([*decorators, self.header])

    @cached_property
    def inside(self) -> list[Piece]:
        """The statements of a definition's body."""
        head = logical_line(self.code, 0)
        inline = head.text[len(self.header) :].strip()
        return split(inline if inline[:1] not in ("", "#") else self.code[head.end + 1 :])


def split(code: str) -> list[Piece]:
    r"""The statements of code at any indentation. Comments after the last one are dropped.

    >>> [piece.text for piece in split("  if a:\n    b\n  else:\n    c\n  # why\n  d(")]
    ['if a:\n  b\nelse:\n  c', '# why\nd(']
    """
    code = dedent_code(code)
    pieces, top = [], 0
    for group in statements([block for block in outline(code) if not block.parent]):
        head = next((each for each in group if each.keyword != "@"), group[-1])
        # One that is indented for no reason is broken code, and defines nothing.
        kind, name = (head.keyword, head.name) if head.name and not head.line.indent else ("", "")
        start = head.line.start
        pieces.append(Piece(code[top:start], code[start : group[-1].end], kind, name))
        top = group[-1].end + 1
    return pieces


def split_block(block: str) -> list[Piece]:
    r"""Like `split`, for a block whose first lines may have lost their indent.

    >>> [piece.text for piece in split_block("x = 1\n    return x")]
    ['x = 1', 'return x']
    """
    pieces = split(block)
    indented = [line for line in logical_lines(block) if line.is_code and line.indent]
    if all(piece.parsed for piece in pieces) or not indented:
        return pieces
    opening, rest = block[: indented[0].start].removesuffix("\n"), block[indented[0].start :]
    for indent in sorted({line.indent for line in indented}, key=len)[:2]:
        shifted = split(f"{indent_code(opening, indent)}\n{rest}")
        if opening and all(piece.parsed for piece in shifted):
            return shifted
    return pieces


def without_docstring(pieces: Sequence[Piece]) -> Sequence[Piece]:
    match pieces[0].tree.body if pieces else None:
        case [ast.Expr(ast.Constant(str()))]:
            return pieces[1:]
    return pieces


def joined(pieces: Sequence[Piece]) -> str:
    return "\n".join(piece.text for piece in pieces).strip("\n").rstrip()


def functions(pieces: Sequence[Piece], depth: int = 6) -> Iterator[tuple[Piece, ...]]:
    """Each function among the pieces, down to `depth`, after the definitions that hold it."""
    for piece in pieces:
        if piece.kind == "def":
            yield (piece,)
        if piece.kind and depth:
            yield from ((piece, *path) for path in functions(piece.inside, depth - 1))


def parameters_in(header: str) -> list[str]:
    function = header_node(header)
    return parameters(function) if function else []


def is_stub(pieces: Sequence[Piece]) -> bool:
    r"""Whether the statements do nothing but hold a place.

    >>> is_stub(split("'Doc.'\nraise NotImplementedError('later')")), is_stub(split("return"))
    (True, False)
    """
    return all(piece.parsed and all(map(_is_filler, piece.tree.body)) for piece in pieces)


def _is_filler(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant() | ast.Name()) | ast.Import() | ast.ImportFrom():
            return True
        case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
            return name == "NotImplementedError"
    return False
