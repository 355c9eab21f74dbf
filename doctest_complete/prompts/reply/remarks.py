"""Put back the user's comments, which a small model leaves out as it copies their code."""

from __future__ import annotations

from dataclasses import replace
from difflib import SequenceMatcher

from doctest_complete.holes.candidate import Candidate, fill
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import (
    Edit,
    Logical,
    comments_above,
    logical_lines,
    masked,
    splice,
)
from doctest_complete.source.shallow import shape


def with_remarks(candidate: Candidate) -> Candidate:
    """With the comments of each line that it has left as it was."""
    fillings = dict(candidate.fillings)
    for target in candidate.template.targets:
        if target.body and (filling := fillings.get(target.key)):
            fillings[target.key] = replace(filling, code=_remarked(target.body, filling.code))
    if fillings == candidate.fillings:
        return candidate
    others = tuple(map(with_remarks, candidate.otherwise))
    return replace(fill(candidate.template, fillings, candidate.helpers), otherwise=others)


def _remarked(old: str, new: str) -> str:
    r"""
    >>> print(_remarked("# Flat.\nn = 5  # Euros.\nreturn n  # Wrong.", "n=5\nreturn 2 * n"))
    # Flat.
    n=5  # Euros.
    return 2 * n
    """
    was, now = ([line for line in logical_lines(code) if line.is_code] for code in (old, new))
    before, after = ([shape(line.text) for line in lines] for lines in (was, now))
    edits: list[Edit] = []
    for a, b, count in SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks():
        for theirs, line in zip(was[a : a + count], now[b : b + count], strict=True):
            above, beside = _above(old, theirs), _beside(theirs)
            if above and not (_above(new, line) or above in dedent_code(new)):
                edits.append((line.start, line.start, f"{indent_code(above, line.indent)}\n"))
            if beside and not (_beside(line) or beside.strip() in new):
                edits.append((line.end, line.end, beside))
    return splice(new, edits)


def _above(code: str, line: Logical) -> str:
    return dedent_code(code[comments_above(code, line.start) : line.start]).strip("\n")


def _beside(line: Logical) -> str:
    return line.text[len(masked(line.text).rstrip()) :].rstrip()
