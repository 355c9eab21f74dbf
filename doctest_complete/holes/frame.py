"""An exercise's given lines, which are locked, and the code that goes between them.

Code may be the whole body, or only what was missing. It is lined up with the given statements,
and what stands between two of them goes into the gap that is there.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from doctest_complete.holes import marks
from doctest_complete.holes.anatomy import Anatomy
from doctest_complete.holes.gaps import Gap
from doctest_complete.source import shallow
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import indent_of, logical_lines, masked

#: What a reply may put above the given lines, because its own code needs it.
_HELPER = re.compile(r"(import|from|def|class)\b|@|_*[A-Z][A-Z0-9_]+ *=")
#: A statement that is this much like a given one is a careless copy of it.
_LIKE = 0.7


@dataclass(frozen=True)
class Row:
    """A statement, a comment or an empty line; or a gap, whose text is only its indent."""

    text: str
    is_gap: bool = False

    @property
    def indent(self) -> str:
        return indent_of(self.text)

    @cached_property
    def is_code(self) -> bool:
        return self.text.lstrip()[:1] not in ("", "#")

    @cached_property
    def shape(self) -> str:
        return shallow.shape(self.text)


@dataclass(frozen=True)
class Frame:
    rows: tuple[Row, ...]
    indent: str
    unit: str

    @classmethod
    def of(cls, function: Anatomy, text: str, gaps: Sequence[Gap], unit: str) -> Frame:
        rows: list[Row] = []
        ends = {gap.end: gap for gap in gaps}
        for line in logical_lines(text[: function.end], function.opening_end + 1):
            gap, kept = ends.get(line.end), line.text
            if gap and gap.start < gap.end:
                comment = kept[len(masked(kept).rstrip()) :].strip()
                kept = line.indent + comment
            is_dropped = kept != line.text and not kept.strip()
            if not is_dropped and not (marks.is_only_a_mark(kept) and not Row(kept).is_code):
                rows.append(Row(kept))
            if gap and not (rows and rows[-1].is_gap):
                rows.append(Row(gap.indent, is_gap=True))
        indent = function.indent(unit)
        return cls(tuple(rows), indent, indent.removeprefix(function.block.line.indent))

    @property
    def has_code(self) -> bool:
        return any(row.is_code for row in self.rows)

    @property
    def opening(self) -> list[str]:
        """The lines above the first gap."""
        return [row.text for row in self.rows[: self._gaps[0]]]

    def filled(self, code: str) -> list[tuple[str, bool]]:
        """Each statement or comment of the body, and whether it is new."""
        written = logical_lines(indent_code(code, self.indent, self.unit))
        fillings = self._fillings([Row(line.text) for line in written])
        found = [(row.text, True) for row in fillings.get(-1, ())]
        for number, row in enumerate(self.rows):
            new = [(each.text, True) for each in fillings.get(number, ())]
            found += new if row.is_gap else [(row.text, False)]
        return found

    @cached_property
    def _gaps(self) -> list[int]:
        return [number for number, row in enumerate(self.rows) if row.is_gap]

    def _fillings(self, written: list[Row]) -> dict[int, list[Row]]:
        """The new rows for each gap's number. Those for -1 go above the given lines."""
        pairs = [(-1, -1), *self._anchors(written), (len(self.rows), len(written))]
        fillings: dict[int, list[Row]] = {}
        helpers: list[Row] = []
        for (left, start), (right, stop) in pairwise(pairs):
            between, numbers = written[start + 1 : stop], range(left + 1, right)
            if any(self.rows[number].is_gap for number in numbers):
                between = self._without_copies(between, numbers) if pairs[2:] else between
                fillings |= self._shared_out(between, numbers)
            elif left < 0:
                helpers = list(self._helpers(between))
        first = self._gaps[0] if self.rows[self._gaps[0]].indent == self.indent else -1
        return fillings | {first: helpers + fillings.get(first, [])}

    def _anchors(self, written: list[Row]) -> Iterator[tuple[int, int]]:
        """The numbers of each given statement that was repeated, and of its repetition."""
        given = [n for n, row in enumerate(self.rows) if row.is_code or row.is_gap]
        mine = [n for n, row in enumerate(written) if row.is_code]
        # Steps of indentation may differ, so the given lines are measured as the new ones were.
        text = "\n".join(self.rows[n].text + "_" * self.rows[n].is_gap for n in given)
        even = logical_lines(indent_code(dedent_code(text), self.indent, self.unit))
        keys = [(line.indent, self.rows[n].shape) for n, line in zip(given, even, strict=False)]
        theirs = [(written[n].indent, written[n].shape) for n in mine]
        for a, b, size in SequenceMatcher(None, keys, theirs, False).get_matching_blocks():
            yield from zip(given[a : a + size], mine[b : b + size], strict=True)

    def _without_copies(self, between: list[Row], numbers: range) -> list[Row]:
        """Without the given statements that were repeated with a change."""
        gaps = [number for number in numbers if self.rows[number].is_gap]
        above = [self.rows[n] for n in numbers if n < gaps[0] and self.rows[n].is_code]
        below = [self.rows[n] for n in numbers if n > gaps[-1] and self.rows[n].is_code]
        code = [number for number, row in enumerate(between) if row.is_code]
        start, stop = 0, len(between)
        for given in above:
            if code[1:] and _is_copy(between[code[0]], given, 0 if numbers.start else _LIKE):
                start = code.pop(0) + 1
        for given in reversed(below):
            if code[1:] and _is_copy(between[code[-1]], given, _LIKE):
                stop = code.pop()
        return between[start:stop]

    def _shared_out(self, between: list[Row], numbers: range) -> dict[int, list[Row]]:
        """Give rows to the gaps of one stretch: by the comments that they repeat, or one each."""
        gaps = [number for number in numbers if self.rows[number].is_gap]
        comments = {self.rows[n].text.strip(): n for n in numbers if not self.rows[n].is_code}
        comments.pop("", None)
        code = [row for row in between if row.is_code]
        shares: dict[int, list[Row]] = {gap: [] for gap in gaps}
        if len(code) == len(gaps) > 1:
            shares = {gap: [row] for gap, row in zip(gaps, code, strict=True)}
        else:
            gap = gaps[0]
            for row in between:
                if (number := comments.get(row.text.strip())) is not None:
                    gap = next((later for later in gaps if later > max(number, gap - 1)), gap)
                elif row.is_code or not marks.is_only_a_mark(row.text):
                    shares[gap].append(row)
        # Code that repeats no given line has no depth of its own.
        first = next((gap for gap in gaps if any(row.is_code for row in shares[gap])), None)
        shift = len(self.rows[first].indent) - len(code[0].indent) if first is not None else 0
        if len(code) == len(gaps):
            return {gap: self._at(rows, gap) for gap, rows in shares.items()}
        return {gap: self._shifted(rows, shift) for gap, rows in shares.items()}

    def _at(self, rows: list[Row], gap: int) -> list[Row]:
        first = next(row for row in rows if row.is_code)
        return self._shifted(rows, len(self.rows[gap].indent) - len(first.indent))

    def _shifted(self, rows: list[Row], shift: int) -> list[Row]:
        written = [number for number, row in enumerate(rows) if row.text.strip()]
        moved = []
        for row in rows[written[0] : written[-1] + 1] if written else ():
            indent = self.unit[0] * max(len(row.indent) + shift, len(self.indent))
            moved.append(Row(indent_code(dedent_code(row.text), indent)))
        return moved

    def _helpers(self, rows: list[Row]) -> Iterator[Row]:
        is_helper = False
        for row in rows:
            if row.text.strip() and row.indent == self.indent:
                is_helper = bool(_HELPER.match(row.text.lstrip()))
            if is_helper:
                yield row


def _is_copy(row: Row, given: Row, least: float) -> bool:
    opening = [re.split(r"\W", each.text.lstrip())[0] for each in (row, given)]
    alike = SequenceMatcher(None, row.shape, given.shape).ratio() >= least
    return row.indent == given.indent and opening[0] == opening[1] and alike
