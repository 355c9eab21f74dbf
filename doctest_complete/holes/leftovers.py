"""Clear away the old lines that new code has made needless, and list the gaps that it left."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field

from doctest_complete.holes import marks
from doctest_complete.holes.frame import Frame, FrameRow
from doctest_complete.holes.pairing import subject_and_rest
from doctest_complete.source.bindings import changed_names, tree_of
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import Edit, code_of, removal
from doctest_complete.source.outline import Block, outline
from doctest_complete.source.syntax import is_literal
from doctest_complete.values.words import words_in


@dataclass
class Leftovers:
    frame: Frame
    code: str
    #: Whether the code repeats all the given lines, and so means what it leaves out.
    is_whole: bool
    edits: Sequence[Edit]
    filled: Set[FrameRow]
    repeated: Set[FrameRow]
    removals: list[Edit] = field(default_factory=list)
    left: list[FrameRow] = field(default_factory=list)

    def clear(self, rows: Sequence[FrameRow]) -> None:
        """Go through the rows of one level."""
        for at, row in enumerate(rows):
            if row in self.filled:
                continue
            if self._is_replaced(row, rows) or (at and self._is_rewritten(row, rows[at - 1])):
                self._remove(row)
            elif row.role in ("blank", "stub"):
                self._leave(row, rows, not self.filled.isdisjoint(rows[max(at - 1, 0) : at + 2]))

    def _leave(self, row: FrameRow, rows: Sequence[FrameRow], is_served: bool) -> None:
        """A gap that got no code goes where the code does without it."""
        is_stale = self._is_stale(row)
        stands_alone = all(each.role == "stub" and each not in self.filled for each in rows)
        goes = is_stale or (row.role == "stub" and not stands_alone)
        if goes and row.code:
            self._remove(row)
        is_excused = goes and (is_stale or is_served or row.code.startswith("raise"))
        is_unset = row.code.endswith("= None") and not any(self._setting(row, rows))
        if (row.sure or marks.has_dots(row.code) or is_unset) and not is_excused:
            self.left.append(row)

    def _is_replaced(self, row: FrameRow, rows: Sequence[FrameRow]) -> bool:
        """Whether new code elsewhere sets what a blank was to set, so that it is no default."""
        if row.role != "blank" or row in self.repeated:
            return False
        if all(each.is_gap and each not in self.filled for each in rows):
            return False  # Its block could be left empty.
        for place, block in self._setting(row, rows):
            is_undone = marks.is_stand_in(row.code) and rows[0].start <= place <= row.start
            is_certain = all(each.keyword == "else" for each in block.path()[:-1])
            if is_undone or (is_certain and self.is_whole):
                return True
        return False

    def _setting(self, row: FrameRow, rows: Sequence[FrameRow]) -> Iterator[tuple[int, Block]]:
        """The new lines in its block or further out that set the same, but for another blank's."""
        subject = subject_and_rest(row.code)[0]
        twins = {gap.start for gap in self.frame.gaps if subject_and_rest(gap.code)[0] == subject}
        for place, end, new in self.edits if subject.endswith("=") else ():
            is_near = rows[0].start <= place <= rows[-1].last
            for block in () if place in twins and end > place else outline(new):
                is_in_reach = is_near or width(block.line.indent) < width(row.indent)
                if is_in_reach and subject_and_rest(code_of(block.line))[0] == subject:
                    yield place, block

    def _is_stale(self, row: FrameRow) -> bool:
        """Whether it sets a function's variables that no code uses."""
        names = changed_names(tree_of(row.code))
        others = [each.code for each in self.frame.all_rows if not each.is_gap]
        is_used = not names.isdisjoint(words_in("\n".join([self.code, *others])))
        return bool(names and self.filled) and not (is_used or self.frame.is_cell)

    def _is_rewritten(self, row: FrameRow, mark: FrameRow) -> bool:
        """Whether the comment directly above the row meant it, as the code put there shows.

        That code ends by setting what the row sets to a constant, or by returning where the row is
        all that the function has.
        """
        is_below = not mark.code and mark in self.filled and row.start == mark.end + 1
        if not is_below or row in self.repeated:
            return False
        new = outline("".join(text for start, _, text in self.edits if start == mark.end))
        if subject_and_rest(row.code)[0] != subject_and_rest(code_of(new[-1].path()[0].line))[0]:
            return False
        match tree_of(row.code).body:
            case [ast.Return()]:
                return self.frame.rows == (mark, row)
            case [ast.Assign(_, ast.Call(args=[value], keywords=[])) | ast.Assign(_, value)]:
                return is_literal(value)
        return False

    def _remove(self, row: FrameRow) -> None:
        remark = self.frame.text[row.code_end : row.end].strip()
        end = row.end if marks.is_only_a_mark(remark) else row.code_end
        self.removals.append(removal(self.frame.text, row.start + len(row.indent), end))
