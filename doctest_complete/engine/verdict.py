"""Say in plain words how far a result can be trusted, and what to do about it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from doctest_complete.claims.judging.diagnosis import ADVICE, diagnose
from doctest_complete.engine import ranking
from doctest_complete.engine.state import Examined, State
from doctest_complete.judge.result import Result
from doctest_complete.values.attempts import Check, Escalation
from doctest_complete.values.words import counted, listed

TIER_EFFECTS = {
    1: "so its examples are exact",
    2: "so its examples check properties, not exact values",
    3: "so its examples do their own set-up",
    4: "so only argument checks and error paths can be tested",
    5: "so only its syntax is checked",
}
_ASSERTING = ("statement", "test", "promise")
WHY_STOPPED = {
    "passed": "It passed at first, but not when it was run again.",
    "budget": "The time ran out; --budget gives it more.",
    "cycle": "A fresh round brought only code that had been tried before.",
    "interrupted": "It was interrupted.",
    "question": "The candidates disagree, and only you can say which is right.",
    "untestable": "Nothing more could be run.",
}


@dataclass(frozen=True)
class Support:
    """How the comparison bears out one candidate."""

    #: `alike` of the `sampled` candidates behave as it does.
    alike: int
    sampled: int
    #: The others that pass as many of the user's examples, and those of them that differ from it.
    rivals: int
    differing: int
    #: The inputs on which it gave an answer.
    inputs: int
    #: Whether it is a change to code that passed all the same examples.
    is_unshown_change: bool
    #: Whether it changes an argument unasked.
    changes: bool

    @classmethod
    def of(cls, state: State, candidate: Examined) -> Support:
        mine = ranking.behaviour(state, candidate)
        others = [c for c in ranking.rivals(state, candidate) if c is not candidate]
        theirs = [ranking.behaviour(state, other) for other in others]
        differing = sum(any(mine.get(call, v) != v for call, v in t.items()) for t in theirs)
        alike = ranking.alike(state, candidate)
        unshown = state.job.edits and state.history[0].findings.sound
        counts = (alike, len(state.voters), len(others), differing, len(mine))
        return cls(*counts, unshown, bool(candidate.findings.changes))


def why_better(offered: Support, kept: Support) -> str:
    if offered.alike > kept.alike:
        return (
            f"{offered.alike} of {offered.sampled} candidates behave as this one does, "
            f"and {kept.alike} as the delivered code."
        )
    if kept.changes and not offered.changes:
        return "This one leaves its arguments as they were."
    if offered.inputs > kept.inputs:
        return "This one runs on inputs on which the delivered code crashes."
    return "This one fits the drafted examples and the other candidates better."


def breaks(callers: Sequence[str]) -> str:
    names = listed([f"`{name}`" for name in callers])
    verb = "uses it and now fails its" if len(callers) == 1 else "use it and now fail their"
    return f"It passes its own examples, but {names} {verb} doctests."


def trust(result: Result, support: Support, obstacle: str) -> str:
    """One line on how far to trust the code."""
    alike, sampled = support.alike, support.sampled
    if result.status == "UNVERIFIED":
        return f"Read it before you use it. {obstacle}".strip()
    if result.status == "PARTIAL":
        return _distrust(result)
    if obstacle:
        return f"It passes its examples, but not your data. {obstacle}"
    if result.evidence == "user":
        return f"Passes {_yours(result)}. {_beyond_examples(support)}"
    if result.evidence == "agreed":
        return (
            f"Likely right: {alike} of {sampled} separately written candidates behave alike. "
            "You have confirmed no example."
        )
    if result.tier == 4:
        return "Its checks pass, but its real work was not run: test it against the real thing."
    verb = "behaves" if alike == 1 else "behave"
    split = f", and {alike} of {sampled} candidates {verb} this way" if alike < sampled else ""
    if not result.name:
        return f"It runs, but nothing says that it is right: check the outcome{split}."
    return f"It runs, but may be wrong: only the model vouches for the examples{split}."


def summary(result: Result, obstacle: str) -> str:
    """The tier and why it mattered, the rounds, what was verified and what was not."""
    parts = []
    if result.tier:
        reason = result.tier_reason.rstrip(".")
        parts.append(f"Tier {result.tier}: {reason}, {TIER_EFFECTS[result.tier]}.")
    candidates = counted(len(result.attempts), "candidate")
    parts.append(f"Tried {candidates} in {counted(result.iterations_used, 'round')}.")
    for origin, words in (
        ("user", "It passes your {}."),
        ("drafted", "It passes the model's {}."),
        ("observed", "What it gave for {} is recorded, which proves nothing."),
    ):
        if passing := [check for check in _checks(result, origin) if check.passed]:
            parts.append(words.format(_named(passing)))
    if failing := [check for check in result.examples if check.passed is False]:
        parts.append(f"It fails {_named(failing)}.")
    if result.tier == 4:
        parts.append("The rest needs integration set-up, and was not tested.")
    untested = (
        "Other inputs were not tested." if result.doctests_passing else "Nothing is verified."
    )
    return " ".join(filter(None, [*parts, obstacle, untested]))


def escalation(result: Result, rounds: int) -> Escalation:
    """What still fails in a partial result, and the way on."""
    chosen = next((attempt for attempt in result.attempts if attempt.chosen), None)
    failing = [check for check in result.examples if check.passed is False]
    if chosen is None:
        what, diagnosis, advice = "No code was written.", "", "Run it again."
    else:
        what = ", ".join(check.source for check in failing) or "No candidate could be accepted."
        diagnosis = chosen.diagnosis
        advice = ADVICE[chosen.failure] if chosen.failure else "Say in the docstring how to do it."
    if failing and all(check.origin != "user" for check in failing):
        advice = (
            "The model wrote this example, so it may be the example that is wrong. "
            "Put the true output in the docstring and run it again."
        )
    why = WHY_STOPPED.get(result.stop_reason or "", "")
    if result.stop_reason == "budget" and result.iterations_used >= rounds:
        why = "The rounds ran out."
    return Escalation(what, diagnosis, why, advice)


def _beyond_examples(support: Support) -> str:
    if support.is_unshown_change:
        return "So did the code before the change, which is thus untested."
    if support.differing:
        return "So does code that behaves otherwise on other inputs, which are untested."
    if support.rivals and support.inputs > 1:
        rivals = counted(support.rivals, "other passing candidate")
        return f"No rival differs: it was compared with {rivals} on {support.inputs} inputs."
    return "Other inputs are untested."


def _distrust(result: Result) -> str:
    stopped = "Interrupted. " if result.stop_reason == "interrupted" else ""
    if result.completion is None:
        return f"{stopped}There is no code that could be accepted."
    own = [check for check in _checks(result, "user") if check.passed is False]
    chosen = next((attempt for attempt in result.attempts if attempt.chosen), None)
    if chosen and chosen.failure == "SYNTAX" and not own:
        return f"{stopped}Do not rely on it. {chosen.diagnosis}"
    if own and all(check.form == "promise" for check in own):
        return f"{stopped}Do not rely on it. {diagnose(own[0])}"
    if own:
        some = f"{len(own)} of " if len(own) < len(_checks(result, "user")) else ""
        return f"{stopped}Do not rely on it: it fails {some}{_yours(result)}."
    if failing := sum(check.passed is False for check in result.examples):
        drafts = counted(failing, "example")
        return f"{stopped}Unsettled: it fails {drafts} that the model drafted. Either may be wrong."
    return f"{stopped}Do not rely on it: it has not passed a trial."


def _named(checks: list[Check]) -> str:
    return listed([f"`{source}`" for source in dict.fromkeys(check.source for check in checks)])


def _yours(result: Result) -> str:
    number = len(_checks(result, "user"))
    return "your example" if number == 1 else f"your {number} examples"


def _checks(result: Result, origin: str) -> list[Check]:
    """The examples of one origin, without those that only set something up."""
    mine = [check for check in result.examples if check.origin == origin]
    return [
        check for check in mine if check.want or check.passed is False or check.form in _ASSERTING
    ] or mine
