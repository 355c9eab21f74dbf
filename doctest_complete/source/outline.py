"""The block structure of code that need not parse, and what it takes to close it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from doctest_complete.source.indentation import width
from doctest_complete.source.lines import Logical, logical_lines, masked
from doctest_complete.source.syntax import parse
from doctest_complete.values.words import first_word

#: Keywords that carry on the statement before them.
CLAUSES = frozenset({"elif", "else", "except", "finally"})
_COMPOUND = CLAUSES | {"if", "for", "while", "with", "try", "def", "class", "match", "case"}
_KEYWORD = re.compile(r"(?:async\s+)?(@|\w*)")
#: What an expression that stops inside brackets may still lack.
_FILLERS = ("", "None", "_", ": None", "in ()", "else None", "for _ in ()")


@dataclass(eq=False)
class Block:
    """A line of code, and the lines that are indented under it."""

    line: Logical
    parent: Block | None = field(repr=False)
    #: The block before it that has the same parent.
    previous: Block | None = field(repr=False)
    children: list[Block] = field(default_factory=list, repr=False)

    @cached_property
    def code(self) -> str:
        """The line without its indent and comments, and with its strings masked."""
        return masked(self.line.text).strip()

    @cached_property
    def keyword(self) -> str:
        """Its first word after any ``async``, or ``@``."""
        found = _KEYWORD.match(self.line.text.lstrip())
        return found[1] if found else ""

    @cached_property
    def name(self) -> str:
        """The name that a ``def`` or ``class`` line defines."""
        found = re.match(r"(?:async\s+)?(?:def|class)[\s\\]+(\w+)", self.line.text.lstrip())
        return found[1] if found else ""

    @property
    def opens(self) -> bool:
        """Whether an indented block has to follow."""
        return self.keyword in _COMPOUND and self.code.endswith(":") and not self.line.closers

    @property
    def end(self) -> int:
        """The offset at which the last line under it ends."""
        block = self
        while block.children:
            block = block.children[-1]
        return block.line.end

    def path(self) -> list[Block]:
        """The blocks that hold it, outermost first, and then itself."""
        blocks = [self]
        while blocks[-1].parent:
            blocks.append(blocks[-1].parent)
        return blocks[::-1]

    def walk(self) -> Iterator[Block]:
        """It, and every line under it."""
        yield self
        for child in self.children:
            yield from child.walk()

    def decorators(self) -> list[Block]:
        found: list[Block] = []
        block = self.previous
        while block and block.keyword == "@" and block.line.indent == self.line.indent:
            found.append(block)
            block = block.previous
        return found[::-1]


def outline(text: str) -> list[Block]:
    r"""Every line of code, in order.

    >>> [block.keyword for block in outline("class A:\n  async def f(\n):\n    x +")[-1].path()]
    ['class', 'def', 'x']
    """
    blocks: list[Block] = []
    for line in logical_lines(text):
        if not line.is_code:
            continue
        parent, previous = (blocks[-1] if blocks else None), None
        while parent and width(parent.line.indent) >= width(line.indent):
            parent, previous = parent.parent, parent
        blocks.append(Block(line, parent, previous))
        if parent:
            parent.children.append(blocks[-1])
    return blocks


def statements(siblings: list[Block]) -> list[list[Block]]:
    """The siblings in groups: a statement with its decorators and its clauses."""
    groups = [siblings[:1]] if siblings else []
    for above, block in pairwise(siblings):
        is_tied = block.keyword in CLAUSES or above.keyword == "@"
        if is_tied and block.line.indent == above.line.indent:
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def is_whole(statement: str) -> bool:
    """Whether a line parses, given what a clause needs before it and a header after it.

    >>> [is_whole(code) for code in ("elif x:", "case 1: pass", "x = 1 +")]
    [True, True, False]
    """
    before = {"elif": "if _: _\n", "else": "if _: _\n", "except": "try: _\n", "finally": "try: _\n"}
    after = {"try": " _\nfinally: _", "match": "\n case _: _"}
    keyword = first_word(statement)
    statement += (
        after.get(keyword, " _")
        if statement.endswith(":") and keyword in _COMPOUND | {"async"}
        else ""
    )
    readings = (before.get(keyword, "") + statement, f"match _:\n {statement}")
    return any(parse(reading) for reading in readings)


def closing(source: str) -> str | None:
    r"""The least text that makes a source parse by closing what its end leaves open, if any does.

    >>> closing("x = 1"), closing("x = f(1,"), closing("x = 1 +")
    ('', '\n)', None)
    >>> closing("try:\n  if x:")
    '\n      pass\nfinally: pass'
    """
    if parse(source):
        return ""
    blocks = outline(source)
    if not blocks:
        return None
    last = blocks[-1]
    for ending in _line_endings(last):
        suffix = ending + _block_ending(last, ending) + try_endings(last)
        if suffix and parse(source + suffix):
            return suffix
    return None


def try_endings(last: Block) -> str:
    """A clause for each ``try`` that is still open at this block."""
    tries = [block for block in reversed(last.path()) if block.keyword == "try"]
    return "".join(f"\n{block.line.indent}finally: pass" for block in tries)


def _line_endings(last: Block) -> list[str]:
    closers = last.line.closers
    brackets = closers.lstrip("'\"")
    quote = closers.removesuffix(brackets)
    if brackets:
        endings = [f"{quote}\n{last.line.indent}{filler}{brackets}" for filler in _FILLERS]
    elif last.code.endswith("\\"):
        endings = [f"\n{filler or ';'}" for filler in _FILLERS]
    else:
        return [quote]
    if last.keyword in _COMPOUND:
        return [ending.removesuffix(";") + ":" for ending in endings] + endings
    return endings


def _block_ending(last: Block, ending: str) -> str:
    indent = last.line.indent
    if last.keyword == "@":
        return f"\n{indent}def _(): pass"
    if last.opens or ending.endswith(":"):
        return f"\n{indent}    " + ("case _: pass" if last.keyword == "match" else "pass")
    return ""
