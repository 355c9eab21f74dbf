"""The parts of a function in a prompt, found without parsing its body."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from keyword import kwlist

from doctest_complete.holes import marks
from doctest_complete.source.bindings import header_node
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import (
    Edit,
    header_end,
    indent_of,
    logical_lines,
    masked,
    removal,
)
from doctest_complete.source.outline import Block
from doctest_complete.source.syntax import parse
from doctest_complete.values.words import words_in

Extent = tuple[int, int]


@dataclass(frozen=True)
class Anatomy:
    """A function whose header is whole. Every number is an offset into `text`."""

    text: str
    block: Block
    #: Just after the header's colon.
    colon: int
    docstring: Extent | None
    #: Each statement directly in the body, after the docstring; of a compound one, its first line.
    statements: tuple[Extent, ...]

    @property
    def start(self) -> int:
        return [*self.block.decorators(), self.block][0].line.start

    @cached_property
    def end(self) -> int:
        """The end of its last line, counting comments that are under it or end the text."""
        following = logical_lines(self.text, self.block.end + 1)
        below = list(takewhile(lambda line: not line.is_code, following))
        comments = [line for line in below if line.text.strip()]
        if comments and (self.statements or below[-1].end < len(self.text)):
            own = width(self.block.line.indent)
            comments = list(takewhile(lambda line: width(line.indent) > own, comments))
        return comments[-1].end if comments else self.block.end

    @property
    def name(self) -> str:
        """Qualified by the classes and functions that hold it."""
        return ".".join(block.name for block in self.block.path() if block.name)

    @property
    def own_name(self) -> str:
        return self.block.name

    @property
    def is_outermost(self) -> bool:
        """Whether no function holds it."""
        return all(block.keyword != "def" for block in self.block.path()[:-1])

    @property
    def is_test(self) -> bool:
        holders = [block for block in self.block.path() if block.name]
        if any("TestCase" in block.code for block in holders if block.keyword == "class"):
            return True
        return bool(re.match(r"test(_|$)|Test[A-Z_]", holders[0].name)) and not self.has_examples

    @property
    def words(self) -> set[str]:
        """The words of its code, without its strings and comments."""
        return set(words_in(masked(self.text[self.colon : self.block.end])))

    @property
    def lacks_code(self) -> bool:
        """Whether it makes no use of a parameter, or returns a name that is nowhere else."""
        node = header_node(self.text[self.block.line.start : self.colon].lstrip())
        named = (*node.args.args, *node.args.kwonlyargs) if node else ()
        if any(each.arg not in (*self.words, "self", "cls", "_") for each in named):
            return True
        for block in (each for each in self.block.walk() if each.keyword == "return"):
            names = {name.strip() for name in block.code.removeprefix("return").split(",")}
            if all(map(str.isidentifier, names)) and names.difference(
                kwlist, words_in(masked(self.text[: block.line.start]))
            ):
                return True
        return False

    @property
    def documentation(self) -> str:
        return self.text[slice(*self.docstring)] if self.docstring else ""

    @property
    def inline(self) -> Extent | None:
        """The space after the colon, if the body starts on the header's line."""
        first = self.docstring or next(iter(self.statements), None)
        return (self.colon, first[0]) if first and first[0] < self.block.line.end else None

    @property
    def opening_end(self) -> int:
        """The end of the docstring's line, or else of the header's."""
        if self.docstring and not self.inline:
            return self.block.children[0].line.end
        return self.block.line.end

    @cached_property
    def unfinished(self) -> bool:
        """Whether it has no statement but a stub's."""
        statements = [self.text[start:end] for start, end in self.statements]
        real = [each for each in statements if not _is_stub(each)]
        if real != statements[-1:] or not real:
            return not real
        # A last `return` of a constant is a stub too, where something marks it as one.
        is_marked = self.has_mark or any(map(marks.is_marker_string, statements))
        return real[0].startswith("return") and marks.is_stand_in(real[0]) and is_marked

    @property
    def has_mark(self) -> bool:
        """Whether a comment in it is a TODO, or asks for code."""
        return any(marks.is_mark(comment[0]) for comment in self.comments())

    @property
    def has_examples(self) -> bool:
        return ">>>" in self.documentation

    @property
    def inner(self) -> list[Anatomy]:
        """The functions inside it, at any depth."""
        return list(functions_among(self.text, self.block.walk()))[1:]

    def holds(self, offset: int) -> bool:
        return self.colon <= offset <= self.end

    def indent(self, unit: str) -> str:
        """The indent that its body has, or would have."""
        own = self.block.line.indent
        if self.block.children:
            return self.block.children[0].line.indent
        comment = indent_of(self.text[self.block.line.end : self.end].lstrip("\n"))
        return comment if comment.startswith(own) and comment != own else own + unit

    def comments(self) -> list[re.Match[str]]:
        """The comments after the header."""
        return marks.comments_in(self.text, self.colon, self.end)

    def stub(self) -> list[Edit]:
        """Edits that remove the stub's statements, and comments that only mark the place."""
        said = [each.span() for each in self.comments() if marks.is_only_a_mark(each[0])]
        spans: list[Extent] = []
        for start, end in sorted([*self.statements, *said]):
            if spans and not self.text[spans[-1][1] : start].strip(" \t;"):
                start = spans.pop()[0]
            spans.append((start, end))
        return [removal(self.text, *span, spaces=" \t;") for span in spans]


def functions_among(text: str, blocks: Iterable[Block]) -> Iterator[Anatomy]:
    """The function that starts at each of these blocks that is a whole ``def`` header."""
    for block in blocks:
        end = header_end(block.line.text) if block.keyword == "def" else None
        if end and parse(block.line.text[:end].lstrip() + " pass"):
            yield _dissect(text, block, block.line.start + end)


def functions_around(text: str, block: Block) -> list[Anatomy]:
    """The functions that a block is or is in, innermost first."""
    return list(functions_among(text, reversed(block.path())))


def _dissect(text: str, block: Block, colon: int) -> Anatomy:
    spans = list(_statements(text, colon, block.line.end))
    for child in block.children:
        spans += _statements(text, child.line.start, child.line.end)
    first = text[slice(*spans[0])] if spans else ""
    if first and Docstring.read(first) and not marks.is_marker_string(first):
        return Anatomy(text, block, colon, spans[0], tuple(spans[1:]))
    return Anatomy(text, block, colon, None, tuple(spans))


def _statements(text: str, start: int, end: int) -> Iterator[Extent]:
    for part in re.finditer(r"[^;\s](?:[^;]*[^;\s])?", masked(text[start:end])):
        yield start + part.start(), start + part.end()


def _is_stub(statement: str) -> bool:
    is_blank = re.fullmatch(r"(return\s+)?(_{2,}|\.\.\.)|return\s+NotImplemented", statement)
    return bool(is_blank) or marks.is_stub(statement) or marks.is_marker_string(statement)
