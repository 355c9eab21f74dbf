"""Write findings and their verdict into a `Result`, for one hole or for a whole cell."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.judging.diagnosis import ADVICE, is_only_unrounded
from doctest_complete.holes.candidate import Candidate
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.reasons import Reason, Why
from doctest_complete.judge.result import Result
from doctest_complete.judge.verdict import Support, Verdict, conclude, worst
from doctest_complete.source.indentation import dedent_code
from doctest_complete.values.attempts import Check, Escalation, Option, Question
from doctest_complete.values.words import counted, listed

T = TypeVar("T")

_TIER_EFFECTS = {
    1: "so its examples are exact",
    2: "so its examples check properties, not exact values",
    3: "so its examples do their own set-up",
    4: "so only argument checks and error paths can be tested",
    5: "so no example can test it",
}
_ORIGINS = {
    "user": "It passes your {}.",
    "drafted": "It passes the model's {}.",
    "observed": "What it gave for {} is recorded, which proves nothing.",
}
_WHY_STOPPED = {
    "passed": "It passed at first, but not when it was run again.",
    "budget": "The time ran out; --budget gives it more.",
    "cycle": "A fresh round brought only code that had been tried before.",
    "interrupted": "It was interrupted.",
    "question": "The candidates disagree, and only you can say which is right.",
    "untestable": "Nothing more could be run.",
    "error": "An error ended the work.",
}
WARNS = "It warns:"
_UNROUNDED = "It agrees to the digits that you wrote. Round in the example, or ask for rounding."
_ACCEPT = "May these values become missing?"


def judged(result: Result, found: Findings, support: Support) -> Result:
    """The result, with all that the findings say and their verdict."""
    verdict = conclude(found, support, result.stop_reason)
    notes = (f"`{c.source}`: {c.note}" for c in found.checks if c.origin == "user" and c.note)
    aside = (words for _, words in found.aside if verdict.status != "UNVERIFIED")
    warned = (f"{WARNS} {each}" for each in found.warned)
    result = replace(
        verdict.on(result),
        examples=found.checks,
        doctests_passing=sum(bool(check.passed) for check in found.checks),
        doctests_total=len(found.checks),
        warnings=tuple(dict.fromkeys((*result.warnings, *found.warnings, *notes, *aside, *warned))),
        needs_kernel=bool(found.obstacle and found.obstacle.needs_kernel),
        held_back=found.held_back,
        preview=found.report.preview if found.report else None,
        escalation=_escalation(result, found, support) if verdict.status == "PARTIAL" else None,
    )
    if any(reason.why is Why.LOSES_VALUES for reason in verdict.reasons) and result.completion:
        option = Option(result.completion, 0, result.preview)
        result = replace(result, question=Question(_ACCEPT, options=(option,)))
    return replace(result, summary=" ".join(_summary(result)))


def judged_cell(base: Result, candidate: Candidate, found: Findings, support: Support) -> Result:
    """The same for code that no search stands behind, with a part for each of several holes."""
    whole = judged(base, found, support)
    if not candidate.template.has_several or found.rejected:
        return whole
    parts = []
    for key in concerned(candidate, found, [part.name for part in base.parts]):
        name, code = candidate.template.target(key).qualname, candidate.completion_of(key)
        part = replace(base, name=name, completion=code, parts=())
        parts.append(judged(part, found.about(key), support))
    return combined(whole, parts)


def concerned(candidate: Candidate, found: Findings, earlier: Collection[str] = ()) -> list[str]:
    """The holes that get a verdict.

    Finished code that was neither changed nor run gets none, unless it had an `earlier` one.
    """
    bodies = {t.key: t.body for t in candidate.template.targets if t.qualname not in earlier}

    def is_concerned(key: str) -> bool:
        own = found.about(key)
        is_run = any(each.reached for each in own.outcomes)
        is_open = not all(check.passed for check in own.checks)
        return candidate.code_for(key) != bodies.get(key) or is_run or is_open

    return list(filter(is_concerned, candidate.needed)) or candidate.needed


def combined(whole: Result, parts: Sequence[Result]) -> Result:
    """A cell has the status and the evidence of its worst part, and one part's question."""

    def gathered(field: Callable[[Result], Iterable[T]]) -> tuple[T, ...]:
        return tuple(dict.fromkeys(each for part in parts for each in field(part)))

    lowest = worst(parts)
    asking = min((part for part in parts if part.question), key=_turn_to_ask, default=None)
    return replace(
        Verdict(lowest.status, lowest.evidence).on(whole),
        parts=tuple(map(_with_own_attempt, parts)),
        escalation=lowest.escalation,
        verdict="\n".join(f"{part.label}: {part.verdict}" for part in parts),
        summary="\n".join(f"{part.label}: {part.summary}" for part in parts),
        question=asking.question if asking else None,
        assumptions=gathered(lambda part: part.assumptions),
        warnings=gathered(lambda part: part.warnings),
        dropped=gathered(lambda part: part.dropped),
    )


def overruled(result: Result, reason: Reason, *, fails: bool) -> Result:
    """The result in the light of a later fact, by which it `fails` or only its trial is void."""
    found = Findings(Contract(), (), obstacle=reason)
    if fails:
        found = Findings(Contract(), (), failure="UNEXPECTED_EXCEPTION", raised=reason)
    new = judged(
        replace(result, question=None, better=None, parts=(), comparing=False), found, Support()
    )
    return replace(new, examples=result.examples if fails else (), held_back=result.held_back)


def _turn_to_ask(part: Result) -> tuple[bool, bool]:
    """A question that confirms nothing comes last, and before it one about a green part."""
    options = part.question.options if part.question else ()
    return [option.output for option in options] == ["None"], part.evidence == "user"


def _with_own_attempt(part: Result) -> Result:
    """The rounds are the cell's. A part keeps only its share of the chosen one."""
    code = dedent_code(part.completion or "").strip("\n")
    chosen = (replace(each, code=code, cell="") for each in part.attempts if each.chosen)
    return replace(part, attempts=tuple(chosen))


def _summary(result: Result) -> Iterator[str]:
    """The tier and why it mattered, the rounds, what was verified and what was not."""
    if result.tier:
        yield f"Tier {result.tier}: {result.tier_reason.rstrip('.')}, {_TIER_EFFECTS[result.tier]}."
    if result.attempts:
        rounds = counted(result.iterations_used, "round")
        yield f"Tried {counted(len(result.attempts), 'candidate')} in {rounds}."
    shown = [c for c in result.examples if c.want or c.vouches] or result.examples
    for origin, words in _ORIGINS.items():
        if passing := [check for check in shown if check.passed and check.origin == origin]:
            yield words.format(_named(passing))
    if failing := [check for check in result.examples if check.passed is False]:
        yield f"It fails {_named(failing)}."
    if result.status == "UNVERIFIED" or not result.examples:
        yield result.verdict
    if result.tier == 4:
        yield "The rest needs integration set-up, and was not tested."
    if result.task_type == "STEP":
        yield from result.preview.changes if result.preview else ()
    else:
        yield "Other inputs were not tested." if result.doctests_passing else "Nothing is verified."


def _escalation(result: Result, found: Findings, support: Support) -> Escalation:
    """What still fails in a partial result, and the way on."""
    failing = [check for check in found.checks if check.passed is False]
    why = _WHY_STOPPED.get(result.stop_reason or "", "")
    if result.stop_reason == "budget" and support.is_last_round:
        why = "The rounds ran out."
    if found.raised:
        return Escalation(
            "The finished cell.",
            "",
            "",
            "Mend the statement that raised, and run the prompt again.",
        )
    if result.stop_reason == "passed" and (result.task_type == "STEP" or not result.attempts):
        why = ""  # No search has ended in this code.
    if found.report and found.report.only_loses:
        return Escalation("", "", why, "Accept the loss, or say how to read those values.")
    if result.task_type == "STEP":
        return Escalation("", "", why, "Name the columns, or say how to do it, and run it again.")
    advice = ADVICE[found.failure] if found.failure else "Say in the docstring how to do it."
    if failing and all(check.want and is_only_unrounded(check) for check in failing):
        advice = _UNROUNDED
    if failing and all(check.origin != "user" for check in failing):
        advice = (
            "The model wrote this example, so it may be the example that is wrong. "
            "Put the true output in the docstring and run it again."
        )
    what = ", ".join(check.source for check in failing) or "No candidate could be accepted."
    return Escalation(what, found.diagnosis, why, advice)


def _named(checks: Sequence[Check]) -> str:
    return listed([f"`{source}`" for source in dict.fromkeys(check.source for check in checks)])
