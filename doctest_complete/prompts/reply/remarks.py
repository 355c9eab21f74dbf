"""Put back the user's comments, which a small model leaves out as it copies their code."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from doctest_complete.holes.candidate import Candidate, fill
from doctest_complete.source.lines import Edit, Logical, logical_lines, masked, splice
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
    was, now = list(_statements(old)), list(_statements(new))
    before, after = ([shape(line.text) for _, line in lines] for lines in (was, now))

    def is_lost(comment: str) -> bool:
        """A TODO may be done now, and code that was commented out may be back."""
        is_spent = "TODO" in comment or shape(comment.strip("# ")) in after
        return not (is_spent or comment.strip() in new)

    edits: list[Edit] = []
    for a, b, count in SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks():
        pairs = zip(was[a : a + count], now[b : b + count], strict=True)
        for (their_comments, theirs), (comments, line) in pairs:
            above = [] if comments else filter(is_lost, their_comments)
            edits += ((line.start, line.start, f"{line.indent}{row}\n") for row in above)
            if is_lost(beside := _beside(theirs)) and not _beside(line):
                edits.append((line.end, line.end, beside))
    return splice(new, edits)


def _statements(code: str) -> Iterator[tuple[list[str], Logical]]:
    """Each, after the comments between it and the one before."""
    comments: list[str] = []
    for line in logical_lines(code):
        if line.is_code:
            yield comments, line
            comments = []
        elif comment := line.text.strip():
            comments.append(comment)


def _beside(line: Logical) -> str:
    return line.text[len(masked(line.text).rstrip()) :].rstrip()
