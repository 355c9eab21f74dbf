"""Hold a reply to an exercise's given lines, where each gap is for a value.

Left to itself, a small model copies the placeholders, and goes on to lines of its own that the
given ones do not fit. Where a gap is for whole lines, it did no better for being held.
"""

from __future__ import annotations

from dataclasses import replace

from doctest_complete.holes import marks
from doctest_complete.holes.frame import Frame, FrameRow
from doctest_complete.holes.pairing import heading, subject_and_rest
from doctest_complete.holes.target import Target
from doctest_complete.values.model import FREE, Request
from doctest_complete.values.words import words_in

#: Of those that a line has, the first stands for its value.
_PLACEHOLDERS = ("___", "??", "...", "TODO", "None")
#: The value has to stay on its line.
_GOING_ON = ("(\n", "[\n", "{\n")


def keeping_to(target: Target, request: Request) -> Request:
    """The request, whose prefill ends at the target's first gap, with a form for the rest."""
    frame = target.layout.frame
    if frame is None or not (target.begun or frame.is_cell) or not _wants_only_values(frame):
        return request
    rows, lines = _rows_to_write(frame), [""]
    if frame.is_cell and any(row.code.startswith(("def ", "class ", "@")) for row in rows):
        return request  # A cell's frame lacks their bodies.
    for row in rows:
        remarks = heading(frame.text, row.start) if lines[1:] and row.is_gap else []
        lines += (row.indent + each for each in (*remarks, _freed(row)) if each)
    form = "\n".join(lines)
    if request.prefill.endswith("="):  # In a cell, it may go into the first gap's line.
        form = form.removeprefix("\n" + request.prefill.rpartition("\n")[2])
    copies = {_copy_of(row) for row in rows if _placeholder(row)}
    if target.is_optional or not _has_markers(frame):
        copies = {each for each in copies if "None" not in each}  # It may be just what is meant.
    return replace(request, form=form, banned=(*request.banned, *_GOING_ON, *sorted(copies)))


def _wants_only_values(frame: Frame) -> bool:
    """A blank that is a whole line may be for several, and so may a lone ``x = None``."""
    needed = (row for row in frame.gaps if row.role in ("blank", "stub") and (row.code or row.sure))
    gaps = list(dict.fromkeys([*needed, *filter(_placeholder, frame.gaps)]))
    is_plain = all(_placeholder(row) and words_in(row.code.strip("_")) for row in gaps)
    is_sure = gaps and (_has_markers(frame) or not frame.is_vague)
    if not (is_sure and is_plain) or any("[..., " in row.code for row in gaps):
        return False
    return bool(gaps[1:]) or subject_and_rest(gaps[0].code)[1] not in ("...", "None")


def _has_markers(frame: Frame) -> bool:
    return any(map(marks.closes, frame.remarks))


def _copy_of(row: FrameRow) -> str:
    """How the placeholder would begin in its place. Elsewhere in a value, that text may be right.

    A small model that may not write three underscores writes two.
    """
    before, found, _ = row.code.partition(_placeholder(row))
    if before.endswith("."):
        return found  # A method's name may begin with two.
    return before[-2:].lstrip() + (found if found.isalpha() else found[:2])


def _rows_to_write(frame: Frame) -> list[FrameRow]:
    """From the first gap on. In a cell, only as far as the last statement that has one."""
    tops = list(frame.rows)
    while frame.is_cell and not any(row.is_gap for row in tops[-1].walk()):
        tops.pop()
    return [row for top in tops for row in top.walk() if row.start >= frame.gaps[0].start]


def _freed(row: FrameRow) -> str:
    """Its code, with each line free from its placeholder on."""
    if not (placeholder := _placeholder(row)):
        return row.code
    parts = (line.partition(placeholder) for line in row.code.split("\n"))
    return "\n".join(start + (FREE if found else "") for start, found, _ in parts)


def _placeholder(row: FrameRow) -> str:
    """Between markers, a line that is otherwise whole may have a None."""
    if row.role == "soft":
        return "None" if "None" in row.code and marks.has_dummy(row.code) else ""
    return next((each for each in _PLACEHOLDERS if each in row.code and row.role == "blank"), "")
