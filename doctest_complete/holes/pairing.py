"""Say which written statement stands for which row of a frame."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from doctest_complete.holes import marks
from doctest_complete.holes.frame import Frame, FrameRow
from doctest_complete.source import shallow
from doctest_complete.source.lines import code_of, comments_above, masked
from doctest_complete.source.outline import CLAUSES, Block
from doctest_complete.source.syntax import is_literal, parse_expression
from doctest_complete.values.words import first_word, has_any, words_in

#: A statement that is this much like a given one is a careless copy of it.
_LIKE = 0.7
#: What a pair is worth. A gap is served before a doubtful copy is recognised.
_SAME, _SAME_SUBJECT, _HOLDS_GAPS, _ANY_FOR_A_GAP, _COPY = 3.0, 2.0, 1.5, 0.6, 0.5
_SUBJECT = re.compile(r"(?:async +)?(?:def|class) +\w+|[^=(]*(?:\(.*\]\s*)?[-+*/]?=(?!=)|[\w.]+")
DEFINES = ("def", "class", "@")


def partners_in(
    frame: Frame, rows: Sequence[FrameRow], code: str, blocks: Sequence[Block]
) -> list[tuple[int, int]]:
    """The places of a row and its block, for each pair on one level of the frame and the code."""
    return _paired([[_worth(frame, row, code, block) for block in blocks] for row in rows])


def _worth(frame: Frame, row: FrameRow, written: str, block: Block) -> float:
    code = code_of(block.line)
    is_tied = block.keyword in CLAUSES or (block.previous and block.previous.keyword == "@")
    if row.role == "stub":
        own = heading(frame.text, row.start + (not row.code))
        repeats = not set(own).isdisjoint(heading(written, block.line.start))
        return 0 if is_tied else _ANY_FOR_A_GAP + repeats
    if shallow.shape(row.code) == shallow.shape(code):
        return _SAME
    if row.role == "dummy" and fills(row.code, code):
        return _SAME_SUBJECT
    subject, rest = subject_and_rest(row.code)
    other, their_rest = subject_and_rest(code)
    if subject.startswith("___") and not rest.startswith(("(", ".")) and row.opens == block.opens:
        return _ANY_FOR_A_GAP + SequenceMatcher(None, rest, their_rest).ratio()
    if subject != other or (row.opens and not block.opens):
        fits = _may_give_way(row, code) and not (row.opens or is_tied or block.keyword in DEFINES)
        return _ANY_FOR_A_GAP if fits else 0
    likeness = SequenceMatcher(None, rest, their_rest).ratio()
    if row.role == "blank" or block.keyword in DEFINES:
        return _SAME_SUBJECT + likeness / 2
    if row.role == "soft":
        return _ANY_FOR_A_GAP + likeness if row.opens == block.opens else 0
    is_other_value = all(is_literal(parse_expression(each)) for each in (rest, their_rest))
    if likeness < _LIKE and not (frame.is_cell and is_other_value):
        return 0
    return _HOLDS_GAPS if any(each.is_gap for each in row.walk()) else _COPY


def heading(text: str, start: int) -> list[str]:
    """The comments directly above a line that say something."""
    rows = (row.strip() for row in text[comments_above(text, start) : start].split("\n"))
    return list(filter(marks.is_remark, rows))


def _may_give_way(row: FrameRow, code: str) -> bool:
    """Whether a statement about something else can take a blank's line, and lose none of it."""
    given = {word for word in words_in(masked(row.code)) if not word.startswith("__")}
    is_partly_written = given and marks.has_blank(row.code) and not assigned_in(row.code)
    is_lost = is_partly_written and given.isdisjoint(words_in(code))
    is_meant = not row.sure and row.code.endswith("None")
    return row.role == "blank" and not (is_lost or is_meant)


def fills(dummy: str, code: str) -> bool:
    """One constant for another is a careless copy: ``total = 0`` may well be meant."""
    is_constant = marks.is_stand_in(dummy) and marks.is_stand_in(code) and "None" not in dummy
    return marks.completes(dummy, code) and not is_constant


def assigned_in(code: str) -> str:
    """Up to its ``=``, an assignment whose whole value is blank. A reply may give only that.

    >>> assigned_in("n += ____"), assigned_in("n = f(...)")
    ('n +=', '')
    """
    target, sign, value = code.partition("=")
    return target + sign if sign and not value.strip(" ._") else ""


def in_given_order(given: str, written: str) -> str:
    """The written line with the given names, where it unpacks their call in another order.

    >>> in_given_order("a, b = ____()", "b, a = f()"), in_given_order("a, b = ...", "b, a = 1, 2")
    ('a, b = f()', '')
    """
    (ours, _, gap), (theirs, _, value) = given.partition("="), written.partition("=")
    names, others = words_in(ours), words_in(theirs)
    is_shuffled = names != others and sorted(names) == sorted(others) and not has_any(ours, ".[")
    is_call = "(" in gap and isinstance(parse_expression(value.strip()), ast.Call)
    return f"{ours}={value}" if is_shuffled and is_call else ""


def subject_and_rest(code: str) -> tuple[str, str]:
    """What a statement is about, and the rest of it.

    >>> list(map(subject_and_rest, ["out[f(i)] += 1", "if x == 1:", "print(a, end='')"]))
    [('out[f(i)]+=', '1'), ('if', 'x==1:'), ('print', "(a,end='')")]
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
