"""Statements with the comments above them, and the gaps that may be found there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from doctest_complete.source.indentation import width
from doctest_complete.source.lines import Logical, code_of, masked
from doctest_complete.values.words import first_word, words_in


@dataclass(frozen=True)
class Gap:
    #: The end of the statement that code replaces, or of the comment under which it goes.
    end: int
    indent: str
    #: Whether it can mean nothing else. Finished code may well have a TODO.
    sure: bool = False
    is_statement: bool = False
    #: Whether it is real code beside a gap, between the same markers, and so may stay or change.
    is_soft: bool = False
    #: Whether it is an exercise's kind of gap, in a function that seems to lack code.
    is_likely: bool = False
    #: Whether its comment may be no more than a title, set one blank line above its code.
    may_be_a_title: bool = False

    @classmethod
    def at(
        cls, line: Logical, *, sure: bool = False, is_soft: bool = False, is_likely: bool = False
    ) -> Gap:
        """The gap that a statement is."""
        return cls(line.end, line.indent, sure, True, is_soft, is_likely)


@dataclass(frozen=True)
class Place:
    """A statement, with what stands above it. After the last statement comes one with none."""

    above: Logical
    comments: tuple[Logical, ...]
    line: Logical | None
    is_first: bool
    #: Those directly above the statement.
    blank_lines: int = 0

    @cached_property
    def code(self) -> str:
        return code_of(self.line) if self.line else ""

    @property
    def remark(self) -> str:
        """The comment at the end of its line."""
        return self.line.text.strip()[len(self.code) :].strip() if self.line else ""

    @property
    def depth(self) -> int:
        return width(self.line.indent) if self.line else -1

    @property
    def heading(self) -> list[str]:
        """The comments that speak of the statement, and not of a block that ended above it."""
        return [each.text for each in self.comments if width(each.indent) <= max(self.depth, 0)]

    @property
    def follows_empty_block(self) -> bool:
        is_header = masked(self.above.text).rstrip().endswith(":")
        return is_header and self.depth <= width(self.above.indent)

    @property
    def only_returns(self) -> bool:
        """Whether it returns names, and works nothing out."""
        rest = self.code.removeprefix("return ")
        return rest != self.code and words_in(rest) == rest.replace(",", " ").split()

    def is_past_the_end(self, indent: str) -> bool:
        """Whether code at this indent would follow the last that a block can do."""
        word = first_word(code_of(self.above)) or code_of(self.above)
        has_left = word in ("return", "raise", "pass", "...")
        return has_left and width(self.above.indent) <= width(indent)


def places_in(lines: Iterable[Logical], header: Logical) -> Iterator[Place]:
    above, comments, blank_lines = header, list[Logical](), 0
    for line in lines:
        if line.is_code:
            yield Place(above, tuple(comments), line, above is header, blank_lines)
            above, comments = line, []
        elif line.text.strip():
            comments.append(line)
        blank_lines = 0 if line.text.strip() else blank_lines + 1
    yield Place(above, tuple(comments), None, above is header)
