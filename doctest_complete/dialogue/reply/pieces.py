"""Cut code into its top-level statements, so that one broken statement spoils only itself."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import Logical, header_end, logical_lines
from doctest_complete.source.syntax import parse

_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_DEFINITION = re.compile(r"(?:async\s+)?(def|class)\s+(\w+)")


@dataclass(frozen=True)
class Piece:
    """One statement, with the blank lines, comments and decorators above it."""

    lines: tuple[Logical, ...]

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def parsed(self) -> ast.Module | None:
        return parse(self.text)

    @property
    def tree(self) -> ast.Module:
        """The syntax tree, which is empty for a piece that does not parse."""
        return self.parsed or ast.Module([], [])

    @cached_property
    def head(self) -> Logical:
        """The first line that is no comment and no decorator."""
        return next(filter(_is_head, self.lines), self.lines[-1])

    @cached_property
    def defines(self) -> tuple[str, str]:
        """Such as ``("def", "f")`` or ``("class", "A")``; two empty strings for other code."""
        found = _DEFINITION.match(self.head.text)
        return (found[1], found[2]) if found else ("", "")

    @property
    def header(self) -> str:
        """A definition up to its colon, which a stop string may have cut off."""
        end = header_end(self.head.text)
        return self.head.text[:end] if end else self.head.text + ":"

    @cached_property
    def inside(self) -> list[Piece]:
        """The statements of a definition's body."""
        inline = self.head.text[len(self.header) :].strip()
        if inline and not inline.startswith("#"):
            return split(inline)
        below = [line.text for line in self.lines if line.start > self.head.start]
        return split("\n".join(below))


def split(code: str) -> list[Piece]:
    r"""The statements of code at any indentation. Comments after the last one are dropped.

    >>> [piece.text for piece in split("  if a:\n    b\n  else:\n    c\n  # why\n  d(")]
    ['if a:\n  b\nelse:\n  c', '# why\nd(']
    """
    groups: list[list[Logical]] = []
    waiting: list[Logical] = []
    for line in logical_lines(dedent_code(code)):
        waiting.append(line)
        if groups and line.is_code and (line.indent or _CLAUSE.match(line.text)):
            groups[-1] += waiting
        elif _is_head(line):
            groups.append(waiting)
        else:
            continue
        waiting = []
    return [Piece(tuple(group)) for group in groups]


def split_block(block: str) -> list[Piece]:
    r"""Like `split`, for a block whose first lines may have lost their indent.

    >>> [piece.text for piece in split_block("x = 1\n    return x")]
    ['x = 1', 'return x']
    """
    pieces = split(block)
    if all(piece.parsed for piece in pieces):
        return pieces
    lines = [line for line in logical_lines(block) if line.is_code]
    first = next((line for line in lines if line.indent), None)
    if first is None or first is lines[0]:
        return pieces
    for indent in sorted({line.indent for line in lines if line.indent}, key=len)[:2]:
        opening = indent_code(block[: first.start - 1], indent)
        rest = block[first.start :]
        end = next((line.start for line in logical_lines(rest) if _is_at_margin(line)), None)
        shifted = split(f"{opening}\n{rest[:end]}")
        if all(piece.parsed for piece in shifted):
            return shifted
    return pieces


def joined(pieces: Sequence[Piece]) -> str:
    return "\n".join(piece.text for piece in pieces).strip("\n").rstrip()


def functions(pieces: Sequence[Piece], depth: int = 6) -> Iterator[tuple[Piece, ...]]:
    """Each function among the pieces, down to `depth`, after the definitions that hold it."""
    for piece in pieces:
        kind, _ = piece.defines
        if kind == "def":
            yield (piece,)
        if kind and depth:
            yield from ((piece, *path) for path in functions(piece.inside, depth - 1))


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


def _is_head(line: Logical) -> bool:
    return line.is_code and not line.text.startswith("@")


def _is_at_margin(line: Logical) -> bool:
    return line.is_code and not line.indent
