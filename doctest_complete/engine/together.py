"""One result for a cell, from what holds for each of its holes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from doctest_complete.judge.result import Result
from doctest_complete.source.indentation import dedent_code
from doctest_complete.values.attempts import Evidence, Status

T = TypeVar("T")

#: Each from the worst to the best.
STATUSES: tuple[Status, ...] = ("ERROR", "PARTIAL", "NEEDS_INPUT", "UNVERIFIED", "SUCCESS")
EVIDENCE: tuple[Evidence, ...] = ("none", "weak", "agreed", "user")


def combined(whole: Result, parts: Sequence[Result]) -> Result:
    """It has the worst status and evidence of the parts, and the first question."""

    def gathered(field: Callable[[Result], Iterable[T]]) -> tuple[T, ...]:
        return tuple(dict.fromkeys(each for part in parts for each in field(part)))

    def said(words: Callable[[Result], str]) -> str:
        return "\n".join(f"{part.label}: {words(part)}" for part in parts)

    lowest = min(parts, key=lambda part: STATUSES.index(part.status))
    return replace(
        whole,
        parts=tuple(map(_with_own_attempt, parts)),
        status=lowest.status,
        evidence=min((part.evidence for part in parts), key=EVIDENCE.index),
        comparing=lowest.comparing,
        stop_reason=lowest.stop_reason,
        iterations_used=lowest.iterations_used,
        escalation=lowest.escalation,
        verdict=said(lambda part: part.verdict),
        summary=said(lambda part: part.summary),
        question=next((part.question for part in parts if part.question), None),
        assumptions=gathered(lambda part: part.assumptions),
        warnings=gathered(lambda part: part.warnings),
        dropped=gathered(lambda part: part.dropped),
    )


def _with_own_attempt(part: Result) -> Result:
    """The rounds are the cell's. A part keeps only its share of the chosen one."""
    code = dedent_code(part.completion or "").strip("\n")
    chosen = (replace(each, code=code, cell="") for each in part.attempts if each.chosen)
    return replace(part, attempts=tuple(chosen))
