"""One result for a cell, from those of its several targets."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from doctest_complete.judge.result import Result
from doctest_complete.values.attempts import Evidence, Status

T = TypeVar("T")

#: Each from the worst to the best.
STATUSES: tuple[Status, ...] = ("ERROR", "PARTIAL", "NEEDS_INPUT", "UNVERIFIED", "SUCCESS")
EVIDENCE: tuple[Evidence, ...] = ("none", "weak", "agreed", "user")


def worst(parts: Sequence[Result]) -> Result:
    return min(parts, key=lambda part: STATUSES.index(part.status))


def combined(parts: Sequence[Result], prompt: str, cell: str, notices: Sequence[str]) -> Result:
    """It goes by the first part's name, and has the first question and the first offer."""

    def gathered(field: Callable[[Result], Iterable[T]]) -> tuple[T, ...]:
        return tuple(dict.fromkeys(each for part in parts for each in field(part)))

    lowest, comparing = worst(parts), any(part.comparing for part in parts)
    reasons = [part.stop_reason for part in (lowest, *parts) if part.stop_reason]
    reason = "interrupted" if "interrupted" in reasons else next(iter(reasons), None)
    examples = gathered(lambda part: part.examples)
    completions = [part.completion for part in parts if part.completion is not None]
    question = next((part.question for part in parts if part.question), None)
    return replace(
        lowest,
        name=parts[0].name,
        parts=tuple(parts),
        prompt=prompt,
        full_output=cell,
        completion="\n\n".join(completions) if completions else None,
        evidence=min((part.evidence for part in parts), key=EVIDENCE.index),
        comparing=comparing,
        stop_reason=None if comparing else reason,
        iterations_used=sum(part.iterations_used for part in parts),
        examples=examples,
        doctests_passing=sum(bool(check.passed) for check in examples),
        doctests_total=len(examples),
        verdict="\n".join(f"`{part.name}`: {part.verdict or part.summary}" for part in parts),
        summary="\n".join(f"`{part.name}`: {part.summary}" for part in parts),
        question=None if comparing else question,
        better=next((part.better for part in parts if part.better), None),
        attempts=(),
        assumptions=gathered(lambda part: part.assumptions),
        warnings=tuple(dict.fromkeys((*notices, *gathered(lambda part: part.warnings)))),
        dropped=gathered(lambda part: part.dropped),
        held_back=gathered(lambda part: part.held_back),
        needs_kernel=any(part.needs_kernel for part in parts),
    )
