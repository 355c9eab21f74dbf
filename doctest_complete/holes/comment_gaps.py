"""The gaps that only comments show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from doctest_complete.holes import marks
from doctest_complete.holes.places import Gap, Place
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import Logical


def under_mark(place: Place, unit: str, body_indent: str, taken: bool) -> Gap | None:
    """`taken` says that the statement below the comments is a gap."""
    comments, above = place.comments, place.above
    marked = [each for each in comments if marks.is_mark(each.text) or marks.opens(each.text)]
    marked = [each for each in marked if not marks.closes(each.text)]
    if not marked:
        return _in_empty_block(place)
    mark = marked[-1]
    closer = next(
        (each for each in comments[comments.index(mark) :] if marks.closes(each.text)), None
    )
    paragraph = next(each for each in _paragraphs(comments) if mark in each)
    last = comments[comments.index(closer) - 1] if closer else paragraph[-1]
    gap = Gap(last.end, max(mark.indent, body_indent, key=width), sure=True)
    if place.follows_empty_block:
        is_under = width(mark.indent) > width(above.indent)
        return replace(gap, indent=mark.indent if is_under else above.indent + unit)
    if closer:
        return gap
    ends_block = place.depth < width(gap.indent)
    if any(marks.opens(each.text) for each in marked) or (taken and not ends_block):
        return None
    is_served = marks.has_blank(above.text) and width(above.indent) <= width(gap.indent)
    if is_served or place.is_past_the_end(gap.indent):
        return None
    heads_code = place.is_first and place.line and not place.only_returns
    gap = replace(gap, is_likely=marks.asks(mark.text) or marks.is_only_a_mark(mark.text))
    if marks.is_only_a_mark(mark.text):
        return replace(gap, sure=not heads_code)
    is_note = heads_code and last is comments[-1] and not place.blank_lines
    return None if is_note else replace(gap, sure=False)


def _in_empty_block(place: Place) -> Gap | None:
    """A block of nothing but comments waits for code. At the end, it is a line to finish."""
    inside = [each for each in place.comments if width(each.indent) > width(place.above.indent)]
    if inside and place.line and place.follows_empty_block:
        return Gap(inside[-1].end, inside[0].indent, sure=True)
    return None


def under_idle_comments(place: Place, body_indent: str) -> Iterator[Gap]:
    """Whatever its words, a comment with no code directly below it may ask for some."""
    for paragraph in _paragraphs(place.comments):
        first, last = paragraph[0], paragraph[-1]
        indent = max(first.indent, body_indent, key=width)
        has_code = place.depth >= width(indent) and last is place.comments[-1]
        is_heading = has_code and not place.blank_lines
        is_title = not place.above.text and first is place.comments[0]
        is_idle = not (is_heading or (is_title and not marks.is_mark(first.text)))
        is_request = marks.is_request([each.text for each in paragraph])
        if is_idle and is_request and not place.is_past_the_end(indent):
            may_be_a_title = has_code and place.blank_lines == 1
            yield Gap(last.end, indent, is_likely=place.line is None, may_be_a_title=may_be_a_title)


def _paragraphs(comments: Sequence[Logical]) -> list[list[Logical]]:
    found: list[list[Logical]] = []
    for comment in comments:
        if not found or comment.start > found[-1][-1].end + 1:
            found.append([])
        found[-1].append(comment)
    return found
