"""Mend what web pages and word processors do to code."""

from __future__ import annotations

import re

from doctest_complete.source.indentation import dedent_code
from doctest_complete.source.lines import LITERAL, logical_lines
from doctest_complete.source.syntax import parse

_SPACES = "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"
_INVISIBLE = "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_DOUBLE, _SINGLE = "\u201c\u201d\u201e", "\u2018\u2019"
_PLAIN = {
    **dict.fromkeys(map(ord, _SPACES), " "),
    **dict.fromkeys(map(ord, _INVISIBLE), ""),
    **dict.fromkeys(map(ord, _DOUBLE), '"'),
    **dict.fromkeys(map(ord, _SINGLE), "'"),
    0x2026: "...",
    0x2013: "-",
    0x2212: "-",
}
_PIECE = re.compile(
    rf"""(?P<curly_long> [{_DOUBLE}]{{3}} .*? (?:[{_DOUBLE}]{{3}}|\Z)
                       | [{_SINGLE}]{{3}} .*? (?:[{_SINGLE}]{{3}}|\Z) )
       | (?P<curly> [{_DOUBLE}] [^{_DOUBLE}"\n]* [{_DOUBLE}"]
                  | [{_SINGLE}] [^{_SINGLE}'\n]* [{_SINGLE}'] )
       | {LITERAL.pattern}
       | (?P<odd> [^\0-\x7f] )""",
    LITERAL.flags,
)
_FENCED = re.compile(r"```\w*(?P<code>\n.*\n)```", re.DOTALL)
#: Definitions that were commented out by making one string of them.
_QUOTED = re.compile(r"""("{3}|'{3})(?=.*\n *def )(?P<code>\n(?:(?!\1).)*\n)\1""", re.DOTALL)
_MARGIN = re.compile(rf"[ \t{_SPACES}{_INVISIBLE}]*(?:(?P<prompt>>>>|\.\.\.)[ {_SPACES}]+)?")


def mend_paste(text: str) -> tuple[str, tuple[str, ...]]:
    r"""The text without what would keep it from parsing, and a notice for each kind of change.

    >>> mend_paste("\xa0 x = \u201ca\u201d + '\u201c'")[0] == "x = \"a\" + '\u201c'"
    True
    """
    notices = []
    for wrapping, name in ((_FENCED, "Markdown fence"), (_QUOTED, "pair of triple quotes")):
        if wrapped := wrapping.fullmatch(text.strip()):
            # An empty line in its place keeps the line numbers.
            text = wrapped["code"]
            notices.append(f"The {name} around the code was removed.")
    if not text.isascii() and not parse(text):
        mended = _mend_characters(text)
        if mended != text:
            notices.append(
                "Curly quotes, no-break spaces or other characters that Python does not accept "
                "were replaced with plain ones."
            )
        text = mended
    if all(line.indent for line in logical_lines(text) if line.is_code):
        # The last line's trailing space marks the cursor.
        kept = text.rstrip()
        dedented = dedent_code(kept, docstrings=True) + text[len(kept) :]
        if dedented != text:
            notices.append("The indent that all lines shared was removed.")
        text = dedented
    return text, tuple(notices)


def mend_examples(literal: str) -> str:
    """A docstring whose examples doctest can see and Python can parse.

    Only margins change, and the quotes of an example that does not parse with them.
    """
    if literal.isascii() or ">>>" not in literal:
        return literal
    rows, curly = [], False
    for row in literal.split("\n"):
        margin = _MARGIN.match(row)
        assert margin
        rest = row[margin.end() :]
        if margin["prompt"] == ">>>":
            curly = not parse(rest) and _mend_characters(rest) != rest
        curly = curly and bool(rest)
        rows.append(margin[0].translate(_PLAIN) + (_mend_characters(rest) if curly else rest))
    return "\n".join(rows)


def _mend_characters(text: str) -> str:
    return _PIECE.sub(_mend_piece, text)


def _mend_piece(piece: re.Match[str]) -> str:
    text = piece[0]
    if piece["curly"]:
        return text[0].translate(_PLAIN) + text[1:-1] + text[-1].translate(_PLAIN)
    return text.translate(_PLAIN) if piece["curly_long"] or piece["odd"] else text
