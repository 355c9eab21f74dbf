"""An exercise's given lines, which are locked, and the gaps among them."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal

from doctest_complete.holes import marks
from doctest_complete.holes.anatomy import Anatomy
from doctest_complete.holes.places import Gap
from doctest_complete.holes.prompt import Prompt
from doctest_complete.source.imports import is_importable
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import (
    Edit,
    code_of,
    logical_lines,
    masked,
    removal,
    splice,
)
from doctest_complete.source.outline import Block
from doctest_complete.source.shallow import shape
from doctest_complete.values.words import first_word, has_any, mentions, words_in

#: A `blank` has to be written, and a `stub` only holds a place. A `soft` line may be written anew,
#: and a `dummy` may get other values for those that could be placeholders.
Role = Literal["given", "soft", "dummy", "blank", "stub"]


@dataclass(frozen=True, eq=False)
class FrameRow:
    """A statement, or the place under a comment, with all that is indented under it."""

    role: Role
    #: Empty for the place under a comment.
    code: str
    indent: str
    #: Where its line starts and where it ends, any comment included.
    start: int
    end: int
    sure: bool = False
    children: tuple[FrameRow, ...] = ()

    @property
    def is_gap(self) -> bool:
        return self.role != "given"

    @property
    def opens(self) -> bool:
        return bool(self.children)

    @property
    def code_end(self) -> int:
        return self.start + len(self.indent) + len(self.code) if self.code else self.end

    @property
    def last(self) -> int:
        """The end of the last line under it."""
        return self.children[-1].last if self.children else self.end

    def walk(self) -> Iterator[FrameRow]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, eq=False)
class Frame:
    """The statements of a function or, where `is_cell`, those that no function holds."""

    #: The whole prompt, into which every offset points.
    text: str
    rows: tuple[FrameRow, ...]
    unit: str
    comments: Sequence[re.Match[str]]
    is_cell: bool = False

    @classmethod
    def of(cls, function: Anatomy, gaps: Sequence[Gap], unit: str) -> Frame:
        blocks = function.block.children[bool(function.docstring) :]
        unit = function.indent(unit).removeprefix(function.block.line.indent)
        rows = _rows(blocks, gaps, False, _is_vague(gaps))
        return cls(function.text, rows, unit, function.comments())

    @classmethod
    def outside(cls, prompt: Prompt) -> Frame:
        found = marks.comments_in(prompt.code)
        own = [each for each in found if not any(f.holds(each.start()) for f in prompt.outermost)]
        rows = _rows(prompt.top_level, prompt.blanks, True, _is_vague(prompt.blanks))
        return cls(prompt.code, rows, prompt.unit, own, is_cell=True)

    @cached_property
    def all_rows(self) -> list[FrameRow]:
        return [each for row in self.rows for each in row.walk()]

    @cached_property
    def gaps(self) -> list[FrameRow]:
        return [row for row in self.all_rows if row.is_gap]

    @cached_property
    def given(self) -> set[str]:
        """The shapes of the statements that are no gaps."""
        return {shape(row.code) for row in self.all_rows if not row.is_gap}

    @property
    def is_vague(self) -> bool:
        """Whether nothing shows for sure where code is wanted, so that the reply has to."""
        return not any(row.sure for row in self.gaps)

    @property
    def wants_imports(self) -> bool:
        """Whether one of its blanks is in an import."""
        return any(mentions(gap.code, "import") for gap in self.gaps)

    @property
    def has_code(self) -> bool:
        """Whether it has more to show than the place for a body."""
        return any(row.role != "stub" for row in self.all_rows)

    @cached_property
    def remarks(self) -> set[str]:
        return {comment[0].strip() for comment in self.comments}

    @cached_property
    def without_marks(self) -> list[Edit]:
        """Edits that remove each comment which only marks a place."""
        marked = (each for each in self.comments if marks.is_only_a_mark(each[0]))
        return [removal(self.text, *each.span()) for each in marked]

    def is_to_set(self, name: str, line: str, written: Collection[str]) -> bool:
        """Whether a gap is to set the variable that this given line reads.

        It may as well be a constant, a grader or data from a cell that was not run. So in a cell,
        a comment has to speak of it, or nothing reads the names that were `written` instead.
        """
        targets = (gap.code.partition("=")[0] for gap in self.gaps if "=" in gap.code)
        if any(name in words_in(each) for each in targets if not has_any(each, "(.[")):
            return True
        top = min((gap.start for gap in self.gaps if gap.role == "stub"), default=len(self.text))
        below = masked(self.text)[top:]
        after = line.partition(f"{name}.")[2]
        is_called = f"{name}(" in line or (
            self.is_cell and after[len(first_word(after)) :][:1] == "("
        )
        is_claim = line.startswith("assert ")
        is_unread = bool(written or is_claim) and set(written).isdisjoint(words_in(below))
        is_tool = is_called and not (is_unread and is_claim)
        is_likely = (is_unread or not self.is_cell) and not (is_tool or name.isupper())
        is_meant = mentions(" ".join(self.remarks), name) or (is_likely and not is_importable(name))
        return is_meant and line in self.text[top:]

    def end_of(self, row: FrameRow) -> int:
        """After the last line under it, and the comments that end its block."""
        end = row.last
        for line in logical_lines(self.text, end + 1) if row.opens else ():
            if line.is_code or width(line.indent) <= width(row.indent):
                break
            end = line.end
        return end

    def shown(self, text: str, start: int, end: int) -> str:
        """That part of the prompt, with dots where only a comment marks a gap."""
        places = (gap for gap in self.gaps if not gap.code and (gap.sure or self.is_vague))
        dots = [(gap.end, gap.end, f"\n{gap.indent}...") for gap in places]
        return splice(text[:end], dots)[start:]

    def opening(self, text: str, start: int) -> str:
        """The prompt from `start` to the first gap. In a cell, that may follow an ``=``."""
        gap = self.gaps[0]
        end = max(gap.start - 1, 0) if gap.code else gap.end
        name, sign, _ = gap.code.partition("=")
        if self.is_cell and sign and name.strip("_ ").isidentifier():
            end = gap.start + len(gap.indent + name + sign)
        marked = [edit for edit in self.without_marks if edit[1] <= end]
        return splice(text[:end], [(0, start, ""), *marked])


def _is_vague(gaps: Sequence[Gap]) -> bool:
    return not any(gap.sure for gap in gaps)


def _rows(
    blocks: Sequence[Block], gaps: Sequence[Gap], is_cell: bool, is_vague: bool
) -> tuple[FrameRow, ...]:
    """The blocks of one level, with the gaps that are among them and under them."""
    at_line = {gap.end: gap for gap in gaps if gap.is_statement}
    rows, placed = [], set[Gap]()
    for block, following in zip_longest(blocks, blocks[1:]):
        line, stop = block.line, following.line.start if following else math.inf
        is_header = block.opens or block.children
        below = [gap for gap in gaps if line.end < gap.end < stop] if is_header else []
        under = [gap for gap in below if width(gap.indent) > width(line.indent)]
        placed.update(under)
        is_opaque = is_cell and block.keyword == "def"
        children = () if is_opaque else _rows(block.children, under, is_cell, is_vague)
        gap, code = at_line.get(line.end), code_of(line)
        sure = gap is not None and gap.sure
        is_dummy = is_vague and not (gap or block.name) and marks.has_dummy(code)
        role = "dummy" if is_dummy else _role(code, gap)
        rows.append(FrameRow(role, code, line.indent, line.start, line.end, sure, children))
    for gap in gaps:
        if not gap.is_statement and gap not in placed:
            indent = blocks[0].line.indent if blocks else gap.indent
            rows.append(FrameRow("stub", "", indent, gap.end, gap.end, gap.sure))
    return tuple(sorted(rows, key=lambda row: row.start))


def _role(code: str, gap: Gap | None) -> Role:
    if gap is None or gap.is_soft:
        return "soft" if gap else "given"
    is_string = not masked(code).strip("'")
    return "stub" if marks.is_stub(code) or is_string or code in ("None", "break") else "blank"
