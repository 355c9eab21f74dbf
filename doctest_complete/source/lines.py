"""Cut text into statements without parsing it.

`tokenize` gives up at the first bad indent or open bracket, and differently in each Python
version. Prompts and replies are full of both, so this scanner knows only strings, comments and
brackets, and never fails.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

#: A comment or a string. A string that is never closed runs as far as it can. A match that
#: has begun cannot fail; `fullmatch`, or more pattern after this, would backtrack without end.
LITERAL = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<long>\"{3}|'{3}) (?:[^\\"']+|\\.?|(?!(?P=long))["'])* (?P<long_end>(?P=long))?
      | (?P<short>["']) (?:[^\\"'\n]+|\\.?|(?!(?P=short))["'])* (?P<short_end>(?P=short))?
    """,
    re.VERBOSE | re.DOTALL,
)
_TOKEN = re.compile(LITERAL.pattern + r"| \\\n | [][(){}\n]", LITERAL.flags)
#: A span of text, and what replaces it.
Edit = tuple[int, int, str]

_CLOSER = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Logical:
    """One statement, block header, comment or blank line, with its continuation lines."""

    #: Offsets into the text. `end` is at the final newline, or the text's end.
    start: int
    end: int
    text: str
    #: The quotes and brackets that would close what it leaves open.
    closers: str = ""

    @property
    def indent(self) -> str:
        return indent_of(self.text)

    @property
    def is_code(self) -> bool:
        return self.text.lstrip()[:1] not in ("", "#")

    @property
    def is_string(self) -> bool:
        """Whether it is one plain string and no more, as a docstring is."""
        return bool(re.fullmatch(r"[rRuU]?'+", masked(self.text).strip()))


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def logical_line(text: str, start: int) -> Logical:
    r"""The logical line that begins at `start`.

    >>> logical_line("f(1,\n  2)\ng()", 0).text
    'f(1,\n  2)'
    >>> logical_line("f(['a", 0).closers
    "'])"
    """
    closers: list[str] = []
    for token in _TOKEN.finditer(text, start):
        mark = token.group()
        if mark == "\n" and not closers:
            return Logical(start, token.start(), text[start : token.start()])
        if mark in _CLOSER:
            closers.append(_CLOSER[mark])
        elif closers and mark in (")", "]", "}"):
            closers.pop()
        elif token.end() == len(text) and (quote := open_quote(token)):
            closers.append(quote)
    return Logical(start, len(text), text[start:], "".join(reversed(closers)))


def logical_lines(text: str, start: int = 0) -> Iterator[Logical]:
    """All logical lines from `start`. As with `str.split`, a final newline gives an empty one."""
    while start <= len(text):
        line = logical_line(text, start)
        yield line
        start = line.end + 1


def open_quote(literal: re.Match[str]) -> str:
    """The quote that a match of `LITERAL` lacks at its end, if any."""
    if literal["long_end"] or literal["short_end"]:
        return ""
    return literal["long"] or literal["short"] or ""


def masked(text: str) -> str:
    """The text at the same length, with strings turned to quotes and comments to spaces.

    >>> masked("f('a:b'):  # why").rstrip()
    "f('''''):"
    """
    return LITERAL.sub(lambda found: (" " if found["comment"] else "'") * len(found[0]), text)


def without_comments(text: str) -> str:
    return LITERAL.sub(lambda found: "" if found["comment"] else found[0], text)


def header_end(line: str) -> int | None:
    """The offset just after the colon that ends a block's header, if the line has one.

    >>> header_end("def f(a: int): return {1: 2}"), header_end("def f(a: int")
    (14, None)
    """
    depth = 0
    for end, letter in enumerate(masked(line), 1):
        depth += (letter in "([{") - (letter in ")]}")
        if letter == ":" and not depth:
            return end
    return None


def code_rows(text: str) -> list[str]:
    r"""The lines. A string that spans several stays whole, in the one where it starts.

    >>> code_rows('x = "a\\\nb"\ny = 1')
    ['x = "a\\\nb"', 'y = 1']
    """
    return [text[row.start() : row.end()] for row in re.finditer("(?m)^.*$", masked(text))]


def row_at(text: str, offset: int) -> int:
    """The line, from 1, that an offset is on."""
    return text.count("\n", 0, offset) + 1


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Apply the edits. Those that insert at one offset keep their order.

    >>> splice("abc", [(3, 3, "!"), (0, 1, "A"), (3, 3, "?")])
    'Abc!?'
    """
    pieces, position = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[position:start], new]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def removal(text: str, start: int, end: int, spaces: str = " \t") -> Edit:
    r"""Take a span out, with the spaces around it, and with its line if nothing else is on that.

    >>> [splice(text, [removal(text, 3, 4)]) for text in ("a\n b\nc", "a\n b  # why")]
    ['a\nc', 'a\n # why']
    """
    left, right = len(text[:start].rstrip(spaces)), len(text) - len(text[end:].lstrip(spaces))
    is_first = left == 0 or text[left - 1] == "\n"
    if text.startswith("#", right):
        return (start, right, "") if is_first else (left, end, "")
    return (max(left - 1, 0) if is_first else left), right, ""


def code_of(line: Logical) -> str:
    """The line without its indent and its last comment."""
    return line.text[: len(masked(line.text).rstrip())].lstrip()


def comments_above(text: str, start: int) -> int:
    """Where the comment lines directly above the line at `start` begin."""
    while start:
        above = text.rfind("\n", 0, start - 1) + 1
        if not text[above:start].lstrip().startswith("#"):
            break
        start = above
    return start


def trimmed(cell: str) -> str:
    """Without the blank space that an editor trims. An indent, or a space in a string, counts."""
    return "\n".join(row.rstrip() for row in cell.splitlines() if row.strip())
