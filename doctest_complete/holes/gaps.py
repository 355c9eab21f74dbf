"""Find the gaps that an exercise leaves among its finished lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from doctest_complete.holes import marks
from doctest_complete.holes.anatomy import Anatomy
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import Logical, code_of, indent_of, logical_lines, masked, splice
from doctest_complete.values.words import first_word, words_in


@dataclass(frozen=True)
class Gap:
    #: The end of the statement that code replaces, or of the comment under which it goes.
    end: int
    indent: str
    #: Whether it can mean nothing else. Finished code may well have a TODO.
    sure: bool
    is_statement: bool = False
    #: Whether it is real code beside a gap, between the same markers, and so may stay or change.
    is_soft: bool = False
    #: Whether it is an exercise's kind of mark, in a function that makes no use of a parameter.
    is_likely: bool = False


@dataclass(frozen=True)
class _Place:
    """A statement, with what stands above it. After the last statement comes one with none."""

    above: Logical
    comments: tuple[Logical, ...]
    line: Logical | None
    is_first: bool

    @property
    def code(self) -> str:
        return code_of(self.line) if self.line else ""

    @property
    def remark(self) -> str:
        """The comment at the end of its line."""
        return self.line.text.strip()[len(self.code) :].strip() if self.line else ""


def gaps_in(function: Anatomy, unit: str) -> list[Gap]:
    """The gaps in order, with those of the functions inside it."""
    if function.inline:
        line = function.block.line
        return [_replacing(line, sure=True)] if marks.has_blank(line.text) else []
    lines = logical_lines(function.text[: function.end], function.opening_end + 1)
    places = list(_places(function.block.line, lines))
    if _ignores_its_arguments(function, places):
        return [_replacing(place.line, sure=True) for place in places if place.line]
    gaps = [gap for _, gap in _gaps_at(places, unit, function.indent(unit))]
    if function.ignores_a_parameter:
        gaps = gaps or list(_at_the_end(places, function.indent(unit)))
    else:
        gaps = [replace(gap, is_likely=False) for gap in gaps]
    last = places[-2].code if len(places) > 1 else ""
    if last == "return NotImplemented" and not function.own_name.startswith("__"):
        line = places[-1].above
        gaps = [gap for gap in gaps if gap.end != line.end] + [_replacing(line, sure=True)]
    for inner in function.inner:
        if inner.unfinished and not any(inner.holds(gap.end) for gap in gaps):
            gaps += _in_stub(inner, unit)
    return sorted(gaps, key=lambda gap: gap.end)


def gaps_outside(text: str, functions: Sequence[Anatomy], unit: str) -> list[Gap]:
    """The gaps that no function holds. Code with a mere TODO beside it is none here."""
    bodies = [(each.block.line.start, each.end) for each in functions]
    # A function counts as one line that says nothing.
    plain = splice(text, [(a, b, (indent_of(text[a:b]) + "def").ljust(b - a)) for a, b in bodies])
    places = list(_places(Logical(0, 0, ""), logical_lines(plain)))
    gaps = []
    for place, gap in _gaps_at(places, unit, ""):
        comments, is_heading = [each.text for each in place.comments], False
        if gap.is_statement:
            is_class_body = place.above.is_string or code_of(place.above).startswith("class ")
            is_blank = marks.has_dots(place.code) or (place.code == "..." and not is_class_body)
            is_marked = any(map(marks.is_only_a_mark, [*comments, place.remark]))
            gap = replace(gap, sure=gap.sure or is_blank or (is_marked and not gap.is_soft))
        elif not any(map(marks.closes, comments)):
            is_heading = (
                code_of(place.above) == "def"
                or first_word(place.code) in ("def", "class")
                or place.code.startswith("@")
            )
        is_mere_todo = gap.is_statement and not (gap.sure or gap.is_soft or _is_open(place))
        gaps += [] if is_mere_todo or is_heading else [gap]
    if any(gap.sure for gap in gaps):
        return gaps
    # With nothing surer to do, they count. But the last line may be one to finish, or a request.
    last = places[-2] if places[1:] and not places[-1].comments else places[-1]
    is_used = last.code.endswith((")", "]")) and _has_mark(places) and any(map(_is_open, places))
    if functions or last.line is None:
        return []
    return [*(gaps if is_used or _is_open(last) else ()), *_in_empty_classes(places)]


def _has_mark(places: Sequence[_Place]) -> bool:
    is_above = any(marks.is_mark(each.text) for place in places for each in place.comments)
    return is_above or any(marks.holds_a_mark(place.code) for place in places)


def _is_open(place: _Place) -> bool:
    return place.code.endswith("= None") or marks.holds_a_mark(place.code)


def _in_empty_classes(places: Sequence[_Place]) -> Iterator[Gap]:
    """Examples in the docstring of a class with no members or bases say what it is to have."""
    for place, below in pairwise(places):
        line, header = place.line, code_of(place.above)
        is_documented = line and line.is_string and ">>>" in line.text
        if line and is_documented and header.startswith("class ") and "(" not in header:
            if below.line is None or width(below.line.indent) < width(line.indent):
                yield Gap(line.end, line.indent, sure=True)
            elif marks.is_stub(below.code):
                yield _replacing(below.line, sure=True)


def _gaps_at(places: Sequence[_Place], unit: str, indent: str) -> Iterator[tuple[_Place, Gap]]:
    dummies = (*_none_for_good(places), *_given_up(places))
    marked: dict[Logical, Gap | None] = {
        line: replace(_replacing(line, sure=False), is_likely=True) for line in dummies
    }
    marked |= _between_markers(places)
    for place, after in zip(places, [*places[1:], None], strict=True):
        found = _at_statement(place, after, marked)
        if under := _under_comment(place, unit, indent, taken=bool(found and not found.is_soft)):
            yield place, under
        if found:
            yield place, found


def _given_up(places: Sequence[_Place]) -> Iterator[Logical]:
    """The line that a comment says to replace, and any constants that are set right below it."""
    is_dummy = False
    for place in places:
        goes_on = is_dummy and not place.comments and marks.is_stand_in(place.code)
        is_dummy = goes_on or any(marks.GIVES_UP.search(each.text) for each in _heading(place))
        yield from [place.line] if place.line and is_dummy and not place.code.endswith(":") else ()


def _none_for_good(places: Sequence[_Place]) -> Iterator[Logical]:
    """Under a comment or among marks, a new variable that is never set again waits for a value."""
    assigned = Counter(first_word(place.code) for place in places if "=" in place.code)
    has_mark = _has_mark(places)
    if not has_mark and any(marks.has_blank(place.code) for place in places):
        return
    known: set[str] = set()
    for place in places:
        known.update(words_in(masked(place.above.text)))
        name, _, value = place.code.partition(" = ")
        is_idle = value == "None" and assigned[name] == 1 and name not in known
        yield from [place.line] if place.line and is_idle and (place.comments or has_mark) else ()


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
    empty = Gap(function.end, function.indent(unit), sure=True)
    return [_replacing(line, sure=True) for line in lines] or [empty]


def _places(first: Logical, lines: Iterable[Logical]) -> Iterator[_Place]:
    above = first
    comments: list[Logical] = []
    for line in lines:
        if line.is_code:
            yield _Place(above, tuple(comments), line, above is first)
            above, comments = line, []
        elif line.text.strip():
            comments.append(line)
    yield _Place(above, tuple(comments), None, above is first)


def _between_markers(places: Sequence[_Place]) -> dict[Logical, Gap | None]:
    """For each statement between markers, the gap that the markers make of it."""
    found: dict[Logical, Gap | None] = {}
    assigned = Counter(place.code.partition(" = ")[0] for place in places)
    inside: list[Logical] | None = None
    for place in places:
        for comment in place.comments:
            if marks.opens(comment.text):
                inside = []
            elif marks.closes(comment.text) and inside is not None:
                found |= _region(inside, assigned)
                inside = None
        if place.line and inside is not None:
            inside.append(place.line)
    return found


def _region(lines: Sequence[Logical], assigned: Counter[str]) -> dict[Logical, Gap | None]:
    """Real code between markers is a solution, unless a placeholder stands beside it."""

    def is_open(code: str) -> bool:
        name, _, value = code.partition(" = ")
        # A solution that sets a variable to None sets it again.
        stays_none = value == "None" and assigned[name] == 1
        return (
            stays_none
            or marks.has_placeholder(code)
            or marks.has_blank(code)
            or marks.is_stub(code)
        )

    codes = list(map(code_of, lines))
    if not any(map(is_open, codes)) and not all(map(_holds_a_place, codes)):
        return {line: _replacing(line, sure=False) if _is_none(line) else None for line in lines}
    return {
        line: _replacing(line, sure=True)
        if is_open(code) or _holds_a_place(code)
        else replace(_replacing(line, sure=False), is_soft=True)
        for line, code in zip(lines, codes, strict=True)
    }


def _is_none(line: Logical) -> bool:
    return marks.is_stand_in(code_of(line)) and code_of(line).endswith("None")


def _at_statement(
    place: _Place, after: _Place | None, between_markers: Mapping[Logical, Gap | None]
) -> Gap | None:
    line, code = place.line, place.code
    if line is None or after is None or re.match(r"(async +)?def\b(.*:)?$", code, re.DOTALL):
        return None
    in_region = between_markers.get(line)
    if marks.has_blank(code) or (in_region and in_region.sure):
        return _replacing(line, sure=True)
    ends_block = after.line is None or width(after.line.indent) < width(line.indent)
    if marks.is_marker_string(code):
        # Somebody who has solved it may have left the marker above the solution.
        is_left_over = place.is_first and not ends_block and not marks.has_blank(after.code)
        return _replacing(line, sure=not is_left_over or _only_returns(after.code))
    said = [each.text for each in _heading(place)] + [place.remark]
    marked = [text for text in said if marks.is_mark(text)]
    if place.above.indent == line.indent and marks.is_marker_string(code_of(place.above)):
        marked.append(code_of(place.above))
    if marks.is_stub(code):
        # Nothing after a `raise` can run until that is taken out.
        is_alone = ends_block and code_of(place.above).endswith(":")
        # Dots that a block does not need can only stand for code.
        if (
            marked
            or (code.startswith("raise") and not ends_block)
            or (code == "..." and not is_alone)
        ):
            return _replacing(line, sure=True)
        # Finished code passes on an exception, and raises for a case that it does not know.
        is_loop_body = ends_block and code_of(place.above).startswith(("for ", "while "))
        may_be = (
            is_loop_body if code == "pass" else not code.startswith("raise") or after.line is None
        )
        return _replacing(line, sure=False) if may_be else None
    if marked and code == "break" and code_of(place.above).startswith("while True"):
        return _replacing(line, sure=True)
    if marked and marks.is_stand_in(code):
        is_last = ends_block or _only_returns(after.code)
        return _replacing(line, sure=is_last and any(map(marks.is_only_a_mark, marked)))
    if marks.has_dots(code) or marks.holds_a_mark(code):
        return _replacing(line, sure=marks.has_dots(code) and any(map(marks.asks, marked)))
    is_singled_out = marks.is_only_a_mark(place.remark) and not code.endswith(":")
    return replace(_replacing(line, sure=False), is_soft=True) if is_singled_out else in_region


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
    gap = Gap(last.end, max(mark.indent, body_indent, key=width), sure=True)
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
    is_served = _has_left(above) or marks.has_blank(above.text)
    if is_served and width(above.indent) <= width(gap.indent):
        return None
    heads_code = place.is_first and line and not _only_returns(place.code)
    gap = replace(gap, is_likely=marks.asks(mark.text) or marks.is_only_a_mark(mark.text))
    if marks.is_only_a_mark(mark.text):
        return replace(gap, sure=not heads_code)
    is_note = heads_code and line and line.start == last.end + 1
    return None if is_note else replace(gap, sure=False)


def _at_the_end(places: Sequence[_Place], indent: str) -> Iterator[Gap]:
    """A last ``pass`` that nothing needs, or last comments under a call of ``super``."""
    *_, last, end = places[0], *places
    if (
        last.line
        and last.code == "pass"
        and last.line.indent == indent
        and not _has_left(last.above)
    ):
        yield replace(_replacing(last.line, sure=False), is_likely=True)
    elif end.comments and last.code.startswith("super("):
        yield Gap(end.comments[-1].end, indent, sure=False, is_likely=True)


def _has_left(line: Logical) -> bool:
    return (first_word(code_of(line)) or code_of(line)) in ("return", "raise", "pass", "...")


def _heading(place: _Place) -> list[Logical]:
    """The comments that speak of the statement, and not of a block that ended above it."""
    own = width(place.line.indent) if place.line else 0
    return [each for each in place.comments if width(each.indent) <= own]


def _replacing(line: Logical, sure: bool) -> Gap:
    return Gap(line.end, line.indent, sure, is_statement=True)


def _holds_a_place(code: str) -> bool:
    tests = (marks.is_stub, marks.has_blank, marks.is_marker_string, marks.is_stand_in)
    return any(test(code) for test in tests)


def _only_returns(code: str) -> bool:
    return bool(re.fullmatch(r"return\s+[\w\s,]+", code))
