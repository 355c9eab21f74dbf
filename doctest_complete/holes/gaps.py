"""Find the gaps that an exercise leaves among its finished lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from doctest_complete.holes import marks
from doctest_complete.holes.anatomy import Anatomy
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import Logical, logical_lines, masked


@dataclass(frozen=True)
class Gap:
    #: The statement that code replaces, from the line end before it; empty under a comment.
    start: int
    end: int
    indent: str
    #: Whether it can mean nothing else. Finished code may well have a TODO.
    sure: bool
    #: Whether given lines stand under it, as under ``if ____:``.
    is_header: bool = False


@dataclass(frozen=True)
class _Place:
    """A statement, with what stands above it. After the last statement comes one with none."""

    above: Logical
    comments: tuple[Logical, ...]
    line: Logical | None
    is_first: bool

    @property
    def code(self) -> str:
        return _code(self.line) if self.line else ""


def gaps_in(function: Anatomy, unit: str) -> list[Gap]:
    """The gaps in order, with those of the functions inside it."""
    if function.inline:
        line = function.block.line
        return [_replacing(line, sure=True)] if marks.has_blank(line.text) else []
    places = list(_places(function))
    if _ignores_its_arguments(function, places):
        return [_replacing(place.line, sure=True) for place in places if place.line]
    regions = _regions(places)
    gaps: list[Gap] = []
    for place, after in zip(places, [*places[1:], None], strict=True):
        found = _at_statement(place, after, regions)
        under = _under_comment(place, unit, function.indent(unit), taken=found is not None)
        gaps += filter(None, [under, found])
    last = places[-2].code if len(places) > 1 else ""
    if last == "return NotImplemented" and not function.own_name.startswith("__"):
        line = places[-1].above
        gaps = [gap for gap in gaps if gap.end != line.end] + [_replacing(line, sure=True)]
    for inner in function.inner:
        if inner.unfinished and not any(inner.holds(gap.end) for gap in gaps):
            gaps += _in_stub(inner, unit)
    return sorted(gaps, key=lambda gap: gap.start)


def _ignores_its_arguments(function: Anatomy, places: Sequence[_Place]) -> bool:
    """Whether it is an ``__init__`` that is given values, and sets every field to None."""
    takes_values = function.own_name == "__init__" and "," in function.block.code
    fields = [re.fullmatch(r"self\.\w+ = None", place.code) for place in places[:-1]]
    return takes_values and bool(fields) and all(fields)


def _in_stub(function: Anatomy, unit: str) -> list[Gap]:
    """The gaps of a function inside the exercise that is a stub with no mark."""
    if function.inline:
        return [_replacing(function.block.line, sure=True)]
    lines = [block.line for block in function.block.children[bool(function.docstring) :]]
    empty = Gap(function.end, function.end, function.indent(unit), sure=True)
    return [_replacing(line, sure=True) for line in lines] or [empty]


def _places(function: Anatomy) -> Iterator[_Place]:
    first = above = function.block.line
    comments: list[Logical] = []
    for line in logical_lines(function.text[: function.end], function.opening_end + 1):
        if line.is_code:
            yield _Place(above, tuple(comments), line, above is first)
            above, comments = line, []
        elif line.text.strip():
            comments.append(line)
    yield _Place(above, tuple(comments), None, above is first)


def _regions(places: Sequence[_Place]) -> dict[Logical, bool]:
    """For each statement between markers, whether there is no real code between them."""
    found: dict[Logical, bool] = {}
    inside: list[Logical] | None = None
    for place in places:
        for comment in place.comments:
            if marks.opens(comment.text):
                inside = []
            elif marks.closes(comment.text) and inside is not None:
                found |= dict.fromkeys(inside, all(_holds_a_place(_code(n)) for n in inside))
                inside = None
        if place.line and inside is not None:
            inside.append(place.line)
    return found


def _at_statement(place: _Place, after: _Place | None, regions: dict[Logical, bool]) -> Gap | None:
    line, code = place.line, place.code
    if line is None or after is None or re.match(r"(async +)?def\b.*:$", code, re.DOTALL):
        return None
    if marks.has_blank(code) or regions.get(line):
        return _replacing(line, sure=True)
    ends_block = after.line is None or width(after.line.indent) < width(line.indent)
    if marks.is_marker_string(code):
        # Somebody who has solved it may have left the marker above the solution.
        is_left_over = place.is_first and not ends_block and not marks.has_blank(after.code)
        return _replacing(line, sure=not is_left_over or _only_returns(after.code))
    said = [each.text for each in _heading(place)] + [line.text.strip()[len(code) :]]
    marked = [text for text in said if marks.is_mark(text)]
    if place.above.indent == line.indent and marks.is_marker_string(_code(place.above)):
        marked.append(_code(place.above))
    if marks.is_stub(code):
        if marked or line in regions:
            return _replacing(line, sure=True)
        # Finished code passes on an exception, and raises for a case that it does not know.
        is_loop_body = ends_block and _code(place.above).startswith(("for ", "while "))
        may_be = (
            is_loop_body if code == "pass" else not code.startswith("raise") or after.line is None
        )
        return _replacing(line, sure=False) if may_be else None
    if not marks.is_stand_in(code):
        return None
    if marked:
        is_last = ends_block or _only_returns(after.code)
        return _replacing(line, sure=is_last and any(map(marks.is_only_a_mark, marked)))
    return _replacing(line, sure=False) if line in regions and code.endswith("None") else None


def _under_comment(place: _Place, unit: str, body_indent: str, taken: bool) -> Gap | None:
    """The gap that comments alone make. `taken` says that the statement below them is a gap."""
    comments = place.comments
    marked = [each for each in comments if marks.is_mark(each.text) or marks.opens(each.text)]
    marked = [each for each in marked if not marks.closes(each.text)]
    if not marked:
        return None
    mark = last = marked[-1]
    below = comments[comments.index(mark) + 1 :]
    closer = next((each for each in below if marks.closes(each.text)), None)
    for comment in below:
        if comment is closer or (comment.start > last.end + 1 and closer is None):
            break
        last = comment
    gap = Gap(last.end, last.end, max(mark.indent, body_indent, key=width), sure=True)
    above, line = place.above, place.line
    next_width = width(line.indent) if line else -1
    if masked(above.text).rstrip().endswith(":") and next_width <= width(above.indent):
        is_under = width(mark.indent) > width(above.indent)
        return replace(gap, indent=mark.indent if is_under else above.indent + unit)
    ends_block = next_width < width(gap.indent)
    if closer:
        return gap
    if any(marks.opens(each.text) for each in marked) or (taken and not ends_block):
        return None
    has_left = re.match(r"(return|raise|pass|\.\.\.)(?!\w)", _code(above))
    if (has_left or marks.has_blank(above.text)) and width(above.indent) <= width(gap.indent):
        return None
    heads_code = place.is_first and line and not _only_returns(place.code)
    if marks.is_only_a_mark(mark.text):
        return replace(gap, sure=not heads_code)
    is_note = heads_code and line and line.start == last.end + 1
    return None if is_note else replace(gap, sure=False)


def _heading(place: _Place) -> list[Logical]:
    """The comments that speak of the statement, and not of a block that ended above it."""
    own = width(place.line.indent) if place.line else 0
    return [each for each in place.comments if width(each.indent) <= own]


def _replacing(line: Logical, sure: bool) -> Gap:
    return Gap(line.start - 1, line.end, line.indent, sure, _code(line).endswith(":"))


def _holds_a_place(code: str) -> bool:
    tests = (marks.is_stub, marks.has_blank, marks.is_marker_string, marks.is_stand_in)
    return any(test(code) for test in tests)


def _only_returns(code: str) -> bool:
    return bool(re.fullmatch(r"return\s+[\w\s,]+", code))


def _code(line: Logical) -> str:
    """The line without its indent and its last comment."""
    return line.text[: len(masked(line.text).rstrip())].lstrip()
