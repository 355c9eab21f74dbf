"""Clear away the old lines that new code has made needless, and list the gaps that it left."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from doctest_complete.holes import marks
from doctest_complete.holes.frame import Frame, FrameRow
from doctest_complete.holes.pairing import subject_and_rest
from doctest_complete.source.bindings import changed_names, tree_of
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import Edit, code_of, removal
from doctest_complete.source.outline import outline
from doctest_complete.values.words import mentions, words_in


@dataclass
class Leftovers:
    frame: Frame
    code: str
    #: Whether the code repeats all the given lines, and so means what it leaves out.
    is_whole: bool
    edits: Sequence[Edit]
    filled: set[FrameRow]
    repeated: set[FrameRow]
    removals: list[Edit] = field(default_factory=list)
    left: list[FrameRow] = field(default_factory=list)

    def clear(self, rows: Sequence[FrameRow]) -> None:
        """Go through the rows of one level."""
        for at, row in enumerate(rows):
            if row.role in ("blank", "stub") and row not in self.filled:
                self._leave(row, rows, not self.filled.isdisjoint(rows[max(at - 1, 0) : at + 2]))
            elif at and self._is_rewritten(row, rows[at - 1]):
                self._remove(row)

    def _leave(self, row: FrameRow, rows: Sequence[FrameRow], is_served: bool) -> None:
        """A gap that got no code goes where the code does without it."""
        places = self._setting(row, rows) if is_served or self.is_whole else []
        # A doubtful line above the answer may be its default. Below it, it would undo it.
        is_replaced = any(row.sure or place <= row.start for place in places)
        if is_replaced and row not in self.repeated:
            self.filled.add(row)
        stands_alone = all(each.role == "stub" and each not in self.filled for each in rows)
        is_needless = row in self.filled or self._is_stale(row)
        goes = is_needless or (row.role == "stub" and not stands_alone)
        if goes and row.code:
            self._remove(row)
        is_excused = is_needless or (goes and (is_served or row.code.startswith("raise")))
        is_unset = row.code.endswith("None") and not places
        if (row.sure or marks.has_dots(row.code) or is_unset) and not is_excused:
            self.left.append(row)

    def _setting(self, row: FrameRow, rows: Sequence[FrameRow]) -> list[int]:
        """Where new code sets what the row sets: in its block or, if it is whole, outside."""
        subject, start, end = subject_and_rest(row.code)[0], rows[0].start, rows[-1].last
        has_company = any(not each.is_gap or each in self.filled for each in rows)
        if not (subject.endswith("=") and has_company):
            return []
        outer = width(row.indent) if self.is_whole else 0
        return [
            place
            for place, _, new in self.edits
            for block in outline(new)
            if subject_and_rest(code_of(block.line))[0] == subject
            and (start <= place <= end or width(block.line.indent) < outer)
        ]

    def _is_stale(self, row: FrameRow) -> bool:
        """Whether it sets a function's variables that no code uses."""
        names = changed_names(tree_of(row.code))
        others = [each.code for each in self.frame.all_rows if not each.is_gap]
        is_used = not names.isdisjoint(words_in("\n".join([self.code, *others])))
        return bool(names and self.filled) and not (is_used or self.frame.is_cell)

    def _is_rewritten(self, row: FrameRow, mark: FrameRow) -> bool:
        """Whether the comment directly above the row meant it, as the code put there shows.

        That code ends by setting what the row would set again, or returns where it is all there is.
        """
        is_below = not mark.code and mark in self.filled and row.start == mark.end + 1
        if not is_below or row in self.repeated or row in self.filled:
            return False
        new = outline("".join(text for start, _, text in self.edits if start == mark.end))
        subject = subject_and_rest(row.code)[0]
        if subject != subject_and_rest(code_of(new[-1].path()[0].line))[0]:
            return False
        if subject == "return":
            return self.frame.rows == (mark, row)
        is_assignment = subject.endswith("=") and subject[:-1].isidentifier()
        return is_assignment and not mentions(row.code.partition("=")[2], subject[:-1])

    def _remove(self, row: FrameRow) -> None:
        remark = self.frame.text[row.code_end : row.end].strip()
        end = row.end if marks.is_only_a_mark(remark) else row.code_end
        self.removals.append(removal(self.frame.text, row.start + len(row.indent), end))
