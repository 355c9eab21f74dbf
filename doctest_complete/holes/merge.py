"""Put written code into a frame.

The code may be the whole of the function or cell, or only what was missing. Its statements are
paired with the frame's, level by level. A given statement stays as the user wrote it, a gap takes
its partner, and a statement with no partner joins the gap beside it.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise

from doctest_complete.holes import marks
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.frame import Frame, FrameRow
from doctest_complete.holes.leftovers import Leftovers
from doctest_complete.holes.pairing import (
    DEFINES,
    assigned_in,
    fills,
    heading,
    in_given_order,
    partners_in,
)
from doctest_complete.source import shallow
from doctest_complete.source.bindings import renamed, tree_of
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import Edit, code_of, masked, with_lf
from doctest_complete.source.outline import CLAUSES, Block, outline
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values.words import first_word, has_any, mentions, words_in

DEMONSTRATION = ("if __name__", "print(", "display(", "assert ")


@dataclass(frozen=True)
class Merged:
    #: Each either removes text, or brings in new code.
    edits: tuple[Edit, ...]
    #: The gaps that got no code.
    left: tuple[FrameRow, ...]
    #: The statements of a whole reply for which the given lines leave no place.
    unplaced: tuple[str, ...]

    @property
    def new_code(self) -> list[str]:
        return [new.strip("\n") for *_, new in sorted(self.edits, key=lambda e: e[:2]) if new]


@lru_cache(maxsize=64)
def merged(frame: Frame, code: str) -> Merged:
    code = _with_given_loop_names(frame, without_magics(dedent_code(with_lf(code))))
    blocks = outline(code)
    merge = _Merge(frame, code, blocks)
    merge.level(frame.rows, [block for block in blocks if not block.parent])
    if not (merge.filled or merge.has_placed or (merge.is_whole and merge.edits)):
        # It is only what was missing, and so has no depth of its own.
        new = [b for b in blocks if not b.parent and shallow.shape(b.line.text) not in frame.given]
        merge = _Merge(frame, code, new)
        merge.level(list(_outermost_gaps(frame.rows)), new)
    rest = Leftovers(frame, code, merge.is_whole, merge.edits, merge.filled, merge.repeated)
    for rows in merge.levels:
        rest.clear(rows)
    new_code = (_clear_of(rest.removals, edit) for edit in merge.edits)
    edits = (*frame.without_marks, *new_code, *rest.removals)
    unplaced = filter(_is_work, merge.spare if merge.is_whole else ())
    return Merged(edits, tuple(rest.left), tuple(code_of(block.line) for block in unplaced))


def _is_work(block: Block) -> bool:
    """A definition is a helper, which has a place of its own, and a demonstration needs none."""
    return block.keyword not in DEFINES and not block.code.startswith(DEMONSTRATION)


def _clear_of(removals: Sequence[Edit], edit: Edit) -> Edit:
    """A line goes with the line break above it, so what is put before it moves above that."""
    start, end, new = edit
    is_inside = start == end and any(cut[0] == start - 1 for cut in removals)
    return (start - 1, start - 1, "\n" + new.removesuffix("\n")) if is_inside else edit


def _with_given_loop_names(frame: Frame, code: str) -> str:
    """A given loop stays as it is, so code that calls its variable otherwise takes up its name."""
    open_rows = (row for row in frame.all_rows if any(each.is_gap for each in row.walk()))
    given = [_loop(row.code) for row in open_rows if not row.is_gap]
    arguments = {node.arg for node in ast.walk(tree_of(code)) if isinstance(node, ast.arg)}
    taken = {*words_in(frame.text), *arguments}
    for theirs, over in (_loop(block.code) for block in outline(code)):
        alike = (names for names, each in given if each == over and len(names) == len(theirs))
        ours = next(alike, theirs)
        pairs = [(old, new) for old, new in zip(theirs, ours, strict=True) if old != new]
        if not any(old in taken or mentions(masked(code), new) for old, new in pairs):
            for old, new in pairs:
                code = renamed(code, old, new)
    return code


def _loop(header: str) -> tuple[list[str], str]:
    """The variables of a ``for``, and what it goes through.

    >>> _loop("for k, v in d.items():"), _loop("if k in d:")[0]
    ((['k', 'v'], 'd.items():'), [])
    """
    variables, _, over = header.partition(" in ")
    is_plain = first_word(header) == "for" and not has_any(variables, ".[*")
    return words_in(variables)[1:] if is_plain else [], over


def _outermost_gaps(rows: Sequence[FrameRow]) -> Iterator[FrameRow]:
    for row in rows:
        yield from [row] if row.role in ("blank", "stub") else _outermost_gaps(row.children)


class _Merge:
    def __init__(self, frame: Frame, code: str, blocks: Sequence[Block]) -> None:
        self._frame, self._code = frame, code
        lines = {shallow.shape(code_of(block.line)) for block in blocks}
        #: Code that repeats all the given lines means what it adds to them, and what it leaves out.
        self.is_whole = bool(frame.given) and frame.given <= lines
        self.edits: list[Edit] = []
        self.levels: list[Sequence[FrameRow]] = []
        #: The blocks that went nowhere.
        self.spare: list[Block] = []
        self.filled: set[FrameRow] = set()
        #: The rows that the code has as they are, or in a careless copy.
        self.repeated: set[FrameRow] = set()
        #: Whether the code has shown, by the given lines around it, that it goes elsewhere.
        self.has_placed = False
        # A grader takes out what is between its markers, so no solution may stand outside them.
        ends = list(filter(marks.closes, frame.remarks))
        may_stray = self.is_whole and not (frame.is_cell or "solution" in "".join(ends).lower())
        self._is_open = (may_stray or not ends) and (frame.is_vague or not frame.is_cell)

    def level(self, rows: Sequence[FrameRow], blocks: Sequence[Block]) -> None:
        unwrapped = (each for block in blocks for each in self._unwrapped(block, rows))
        written = [block for block in unwrapped if not self._is_filler(block)]
        pairs = partners_in(self._frame, rows, self._code, written)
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
        self.levels.append(rows)
        placed = {*partners.values(), *chain(*before.values(), *after.values())}
        self.spare += (b for b in blocks if not (b in placed or self._is_filler(b)))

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
        is_import &= not self._frame.wants_imports
        return is_import or block.line.is_string or marks.is_stub(code)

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
            spare = list(filter(_is_work, spare))
        follows_on = not gaps or any(block.keyword in CLAUSES for block in spare[:1])
        if above and (above.role == "stub" or (above.is_gap and follows_on)):
            after[above] += spare
        elif gaps:
            before[gaps[0]] += spare
        elif self._is_open and right == left + 1 and rows:
            (after[above] if above else before[rows[0]]).extend(spare)
            self.has_placed |= self._frame.is_vague and self._frame.is_cell and above is not None
        elif gap := next((row for row in rows[right:] if row.is_gap), None):
            needed = [b for b in spare if b.keyword in (*DEFINES, "import", "from")]
            before[gap] += [] if self._frame.is_cell else needed

    def _take(self, row: FrameRow, block: Block | None) -> None:
        is_copy = block is None or shallow.shape(row.code) == shallow.shape(block.line.text)
        is_copy |= row.role == "dummy" and not (block and fills(row.code, code_of(block.line)))
        if block and row.is_gap and not is_copy:
            self.filled.add(row)
            if not row.code:
                self._add((row.end, row.end), [block], row.indent, "\n{}")
            elif row.opens:
                self.edits.append((row.start, row.code_end, row.indent + code_of(block.line)))
            elif (assigned := assigned_in(row.code)) and parse_expression(block.line.text):
                value = f"{assigned} {code_of(block.line)}"
                self.edits.append((row.start, row.code_end, row.indent + value))
            elif in_order := in_given_order(row.code, code_of(block.line)):
                self.edits.append((row.start, row.code_end, row.indent + in_order))
            else:
                self._add((row.start, row.code_end), [block], row.indent, "{}")
        elif block:
            self.repeated.add(row)
        if row.children:
            self.level(row.children, block.children if block else ())

    def _add(self, span: tuple[int, int], blocks: Sequence[Block], indent: str, shape: str) -> None:
        rows = []
        for block in blocks:
            above = heading(self._code, block.line.start)
            rows += [each for each in above if each not in self._frame.remarks]
            end = (
                block.end
                if block.children
                else block.line.start + len(block.line.indent + code_of(block.line))
            )
            rows.append(dedent_code(self._code[block.line.start : end]))
        if rows:
            new = indent_code("\n".join(rows), indent, self._frame.unit)
            self.edits.append((*span, shape.replace("{}", new)))
