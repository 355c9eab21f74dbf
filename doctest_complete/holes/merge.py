"""Put written code into a frame.

The code may be the whole of the function or cell, or only what was missing. Its statements are
paired with the frame's, level by level. A given statement stays as the user wrote it, a gap takes
its partner, and a statement with no partner joins the gap beside it.
"""

from __future__ import annotations

import keyword
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

from doctest_complete.holes import marks
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.frame import Frame, FrameRow
from doctest_complete.source import shallow
from doctest_complete.source.bindings import changed_names, tree_of
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import Edit, code_of, comments_above, masked, removal, with_lf
from doctest_complete.source.outline import CLAUSES, Block, outline
from doctest_complete.source.syntax import is_literal, parse_expression
from doctest_complete.values.words import first_word, mentions, words_in

#: A statement that is this much like a given one is a careless copy of it.
_LIKE = 0.7
#: What a pair is worth. A gap is served before a doubtful copy is recognised.
_SAME, _SAME_SUBJECT, _HOLDS_GAPS, _ANY_FOR_A_GAP, _COPY = 3.0, 2.0, 1.5, 0.6, 0.5
_SUBJECT = re.compile(r"(?:async +)?(?:def|class) +\w+|[^=(]*(?:\(.*\]\s*)?[-+*/]?=(?!=)|[\w.]+")
_DEFINES = ("def", "class", "@")
DEMONSTRATION = ("if __name__", "print(", "display(", "assert ")


@dataclass(frozen=True)
class Merged:
    #: Each either removes text, or brings in new code.
    edits: tuple[Edit, ...]
    #: The gaps that got no code.
    left: tuple[FrameRow, ...]

    @property
    def new_code(self) -> list[str]:
        return [new.strip("\n") for *_, new in sorted(self.edits, key=lambda e: e[:2]) if new]


@lru_cache(maxsize=64)
def merged(frame: Frame, code: str) -> Merged:
    code = without_magics(dedent_code(with_lf(code)))
    blocks = outline(code)
    merge = _Merge(frame, code, blocks)
    merge.level(frame.rows, [block for block in blocks if not block.parent])
    if not (merge.filled or merge.has_placed):
        # It is only what was missing, and so has no depth of its own.
        new = [b for b in blocks if not b.parent and shallow.shape(b.line.text) not in frame.given]
        merge = _Merge(frame, code, new)
        merge.level(list(_outermost_gaps(frame.rows)), new)
    return Merged((*frame.without_marks, *merge.edits), tuple(merge.left))


def _outermost_gaps(rows: Sequence[FrameRow]) -> Iterator[FrameRow]:
    for row in rows:
        yield from [row] if row.role in ("blank", "stub") else _outermost_gaps(row.children)


class _Merge:
    def __init__(self, frame: Frame, code: str, blocks: Sequence[Block]) -> None:
        self._frame, self._code = frame, code
        lines = {shallow.shape(code_of(block.line)) for block in blocks}
        #: Code that repeats all the given lines means what it adds to them, and what it leaves out.
        self._is_whole = bool(frame.given) and frame.given <= lines
        self.edits: list[Edit] = []
        self.left: list[FrameRow] = []
        self.filled: set[FrameRow] = set()
        #: Whether the code has shown, by the given lines around it, that it goes elsewhere.
        self.has_placed = False
        # A grader takes out what is between its markers, so no solution may stand outside them.
        ends = list(filter(marks.closes, frame.remarks))
        may_stray = self._is_whole and not (frame.is_cell or "solution" in "".join(ends).lower())
        self._is_open = (may_stray or not ends) and (frame.is_vague or not frame.is_cell)

    def level(self, rows: Sequence[FrameRow], blocks: Sequence[Block]) -> None:
        unwrapped = (each for block in blocks for each in self._unwrapped(block, rows))
        written = [block for block in unwrapped if not self._is_filler(block)]
        rows = [replace(r, role="stub") if self._is_set_elsewhere(r, written) else r for r in rows]
        pairs = _paired([[self._worth(row, block) for block in written] for row in rows])
        partners = {rows[at]: written[number] for at, number in pairs}
        before: dict[FrameRow, list[Block]] = defaultdict(list)
        after: dict[FrameRow, list[Block]] = defaultdict(list)
        for (left, start), (right, stop) in pairwise([(-1, -1), *pairs, (len(rows), len(written))]):
            if spare := written[start + 1 : stop]:
                self._share_out(rows, left, right, spare, before, after)
        for row in rows:
            self._add(
                (row.start, row.start), before[row], row.indent, "{}\n" if row.code else "\n{}"
            )
            self._take(row, partners.get(row))
            end = self._frame.end_of(row)
            self._add((end, end), after[row], row.indent, "\n{}")
        for at, row in enumerate(rows):
            if row.role in ("blank", "stub") and row not in self.filled:
                self._leave(
                    row, rows, is_served=not self.filled.isdisjoint(rows[max(at - 1, 0) : at + 2])
                )

    def _unwrapped(self, block: Block, rows: Sequence[FrameRow]) -> Sequence[Block]:
        """A cell's lines cannot move into a new ``with`` block, so its lines come out to them."""
        is_new = block.keyword == "with" and not any(row.code.startswith("with") for row in rows)
        is_new &= self._frame.is_cell
        inside = {shallow.shape(code_of(each.line)) for each in block.children} if is_new else ()
        holds_given = any(shallow.shape(row.code) in inside for row in rows if not row.is_gap)
        return block.children if holds_given and not mentions(block.code, "as") else [block]

    def _is_filler(self, block: Block) -> bool:
        code = code_of(block.line)
        # In a cell an import is a helper, unless one of its blanks is in an import.
        is_import = self._frame.is_cell and block.keyword in ("import", "from")
        is_import &= not any(mentions(gap.code, "import") for gap in self._frame.gaps)
        return is_import or block.line.is_string or marks.is_stub(code)

    def _worth(self, row: FrameRow, block: Block) -> float:
        code = code_of(block.line)
        is_tied = block.keyword in CLAUSES or (block.previous and block.previous.keyword == "@")
        if row.role == "stub":
            heading = self._heading(self._frame.text, row.start + (not row.code))
            repeats = not set(heading).isdisjoint(self._heading(self._code, block.line.start))
            return 0 if is_tied else _ANY_FOR_A_GAP + repeats
        if shallow.shape(row.code) == shallow.shape(code):
            return _SAME
        if row.role == "dummy" and _fills(row.code, code):
            return _SAME_SUBJECT
        subject, rest = _split(row.code)
        other, their_rest = _split(code)
        if (
            subject.startswith("___")
            and not rest.startswith(("(", "."))
            and row.opens == block.opens
        ):
            return _ANY_FOR_A_GAP + SequenceMatcher(None, rest, their_rest).ratio()
        if subject != other or (row.opens and not block.opens):
            fits = _may_give_way(row, code) and not (
                row.opens or is_tied or block.keyword in _DEFINES
            )
            return _ANY_FOR_A_GAP if fits else 0
        likeness = SequenceMatcher(None, rest, their_rest).ratio()
        if row.role == "blank" or block.keyword in _DEFINES:
            return _SAME_SUBJECT + likeness / 2
        if row.role == "soft":
            return _ANY_FOR_A_GAP + likeness if row.opens == block.opens else 0
        is_other_value = all(is_literal(parse_expression(each)) for each in (rest, their_rest))
        if likeness < _LIKE and not (self._frame.is_cell and is_other_value):
            return 0
        return _HOLDS_GAPS if any(each.is_gap for each in row.walk()) else _COPY

    def _share_out(
        self,
        rows: Sequence[FrameRow],
        left: int,
        right: int,
        spare: list[Block],
        before: dict[FrameRow, list[Block]],
        after: dict[FrameRow, list[Block]],
    ) -> None:
        """Find a place for the statements that stand between two pairs."""
        above = rows[left] if left >= 0 else None
        gaps = [row for row in rows[left + 1 : right + 1] if row.is_gap]
        if self._frame.is_cell and not any(r and r.role == "stub" for r in (above, *gaps)):
            # Definitions are helpers, and have a place of their own.
            spare = [
                b
                for b in spare
                if b.keyword not in _DEFINES and not b.code.startswith(DEMONSTRATION)
            ]
        follows_on = not gaps or any(block.keyword in CLAUSES for block in spare[:1])
        if above and (above.role == "stub" or (above.is_gap and follows_on)):
            after[above] += spare
        elif gaps:
            before[gaps[0]] += spare
        elif self._is_open and right == left + 1 and rows:
            (after[above] if above else before[rows[0]]).extend(spare)
            self.has_placed |= self._frame.is_vague and self._frame.is_cell and above is not None
        elif gap := next((row for row in rows[right:] if row.is_gap), None):
            needed = [b for b in spare if b.keyword in (*_DEFINES, "import", "from")]
            before[gap] += [] if self._frame.is_cell else needed

    def _take(self, row: FrameRow, block: Block | None) -> None:
        is_copy = block is None or shallow.shape(row.code) == shallow.shape(block.line.text)
        is_copy |= row.role == "dummy" and not (block and _fills(row.code, code_of(block.line)))
        if block and row.is_gap and not is_copy:
            self.filled.add(row)
            if not row.code:
                self._add((row.end, row.end), [block], row.indent, "\n{}")
            elif row.opens:
                self.edits.append((row.start, row.code_end, row.indent + code_of(block.line)))
            elif (assigned := _assigned(row.code)) and parse_expression(block.line.text):
                value = f"{assigned} {code_of(block.line)}"
                self.edits.append((row.start, row.code_end, row.indent + value))
            else:
                self._add((row.start, row.code_end), [block], row.indent, "{}")
        if row.children:
            self.level(row.children, block.children if block else ())

    def _leave(self, row: FrameRow, rows: Sequence[FrameRow], is_served: bool) -> None:
        """A gap that got no code goes where the code does without it."""
        names = changed_names(tree_of(row.code))
        others = [each.code for each in self._frame.all_rows if not each.is_gap]
        is_used = not names.isdisjoint(words_in("\n".join([self._code, *others])))
        is_stale = names and not (is_used or self._frame.is_cell) and self.filled
        stands_alone = all(each.role == "stub" and each not in self.filled for each in rows)
        goes = is_stale or (row.role == "stub" and not stands_alone)
        if goes and row.code:
            remark = self._frame.text[row.code_end : row.end].strip()
            end = row.end if marks.is_only_a_mark(remark) else row.code_end
            self.edits.append(removal(self._frame.text, row.start + len(row.indent), end))
        is_excused = goes and (is_stale or is_served or row.code.startswith("raise"))
        if (row.sure or marks.has_dots(row.code) or row.code.endswith("None")) and not is_excused:
            self.left.append(row)

    def _is_set_elsewhere(self, row: FrameRow, beside: Sequence[Block]) -> bool:
        """Whether the code sets a blank's variable only in branches, an ``else`` among them."""
        subject = _split(row.code)[0]
        if not (row.role == "blank" and subject.endswith("=") and self._is_whole and self._is_open):
            return False
        is_here = any(_split(code_of(block.line))[0] == subject for block in beside)
        last = (each for block in beside if block.keyword == "else" for each in block.children)
        return not is_here and any(_split(code_of(each.line))[0] == subject for each in last)

    def _add(self, span: tuple[int, int], blocks: Sequence[Block], indent: str, shape: str) -> None:
        rows = []
        for block in blocks:
            heading = self._heading(self._code, block.line.start)
            rows += [each for each in heading if each not in self._frame.remarks]
            end = (
                block.end
                if block.children
                else block.line.start + len(block.line.indent + code_of(block.line))
            )
            rows.append(dedent_code(self._code[block.line.start : end]))
        if rows:
            new = indent_code("\n".join(rows), indent, self._frame.unit)
            self.edits.append((*span, shape.replace("{}", new)))

    @staticmethod
    def _heading(text: str, start: int) -> list[str]:
        """The comments directly above a line that say something."""
        rows = (row.strip() for row in text[comments_above(text, start) : start].split("\n"))
        return list(filter(marks.is_remark, rows))


def _may_give_way(row: FrameRow, code: str) -> bool:
    """Whether a statement about something else can take a blank's line, and lose none of it."""
    given = {word for word in words_in(masked(row.code)) if not word.startswith("__")}
    is_partly_written = given and marks.has_blank(row.code) and not _assigned(row.code)
    is_lost = is_partly_written and given.isdisjoint(words_in(code))
    is_meant = not row.sure and row.code.endswith("None")
    return row.role == "blank" and not (is_lost or is_meant)


def _fills(dummy: str, code: str) -> bool:
    """One constant for another is a careless copy: ``total = 0`` may well be meant."""
    is_constant = marks.is_stand_in(dummy) and marks.is_stand_in(code) and "None" not in dummy
    return marks.completes(dummy, code) and not is_constant


def _assigned(code: str) -> str:
    """Up to its ``=``, an assignment whose whole value is blank. A reply may give only that.

    >>> _assigned("n += ____"), _assigned("n = f(...)")
    ('n +=', '')
    """
    target, sign, value = code.partition("=")
    return target + sign if sign and not value.strip(" ._") else ""


def _split(code: str) -> tuple[str, str]:
    """What a statement is about, and the rest of it.

    >>> _split("out[f(i)] += 1"), _split("if x == 1:"), _split("print(a, end='')")
    (('out[f(i)]+=', '1'), ('if', 'x==1:'), ('print', "(a,end='')"))
    """
    word = first_word(code)
    is_keyword = keyword.iskeyword(word) and word not in ("def", "class", "async")
    found = None if is_keyword else _SUBJECT.match(code)
    cut = found.end() if found else len(word)
    subject, rest = ("".join(part.replace('"', "'").split()) for part in (code[:cut], code[cut:]))
    return subject, rest


def _paired(worth: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """The pairs, in order on both sides, that are worth most together.

    >>> _paired([[3, 0, 0], [0, 1, 2]])
    [(0, 0), (1, 2)]
    """
    best: list[tuple[float, list[tuple[int, int]]]] = [(0, [])] * (
        len(worth[0]) + 1 if worth else 1
    )
    for row, values in enumerate(worth):
        above, best = best, best[:1]
        for column, value in enumerate(values):
            options = [best[-1], above[column + 1]]
            if value:
                options.append((above[column][0] + value, [*above[column][1], (row, column)]))
            best.append(max(options, key=lambda option: option[0]))
    return best[-1][1]
