"""Find examples in a reply that wrote a script: asserts, prints and calls with comments."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from doctest_complete.dialogue.reply.markup import code_blocks
from doctest_complete.dialogue.reply.pieces import Piece, split
from doctest_complete.source.shallow import parse
from doctest_complete.values import Example

_HOLDS_TESTS = re.compile(r"if __name__|def (?:test|main|check)|class Test")
_OUTPUT_COMMENT = re.compile(r"#\s*(?:output|expected|returns|prints|=>|->)", re.IGNORECASE)


def script_examples(answer: str) -> list[Example]:
    """Each top-level statement as an example, to be mended as any other.

    >>> [(e.source, e.want) for e in script_examples("def test():\\n    f(1)\\n    # Output: 2")]
    [('f(1)', '# Output: 2')]
    """
    # A last statement keeps the comments at a block's end from being dropped.
    blocks = [re.sub(r"(?m)^([ \t]*)#.*\Z", r"\g<0>\n\1pass", b) for b in code_blocks(answer)]
    return [example for block in blocks for example in _examples(split(block))]


def _examples(pieces: Sequence[Piece], depth: int = 3) -> Iterator[Example]:
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        if _HOLDS_TESTS.match(piece.head.text) and depth:
            yield from _examples(piece.inside, depth - 1)
        elif raising := _expected_error(piece):
            yield raising
        elif not piece.defines[0] and piece.head.text != "pass":
            source = "\n".join(line.text for line in piece.lines if line.start >= piece.head.start)
            comment = following.lines[0].text if following else ""
            yield Example(source, comment if _OUTPUT_COMMENT.match(comment) else "", "drafted")


def _expected_error(piece: Piece) -> Example | None:
    tree = parse(piece.text)
    match tree.body if tree else None:
        case [
            ast.With(
                [ast.withitem(ast.Call(ast.Attribute(_, "raises" | "assertRaises"), [error, *_]))],
                [ast.Expr()],
            )
        ]:
            return Example(piece.inside[0].head.text, ast.unparse(error), "drafted")
    return None
