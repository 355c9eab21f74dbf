"""The one judge: what findings amount to. Nothing else sets a status or a kind of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from doctest_complete.judge.findings import Findings
from doctest_complete.judge.reasons import Reason, Why
from doctest_complete.judge.result import Result
from doctest_complete.values.attempts import Check, Evidence, Status, StopReason
from doctest_complete.values.words import counted, listed

#: Each from the worst to the best.
_STATUSES: tuple[Status, ...] = ("ERROR", "PARTIAL", "NEEDS_INPUT", "UNVERIFIED", "SUCCESS")
_EVIDENCE: tuple[Evidence, ...] = ("none", "weak", "agreed", "user")


@dataclass(frozen=True)
class Support:
    """What is known of a candidate besides its own run. By default that is nothing."""

    tier: int | None = None
    #: Whether a draft that it fails is a question for the user, as under `search`.
    asks: bool = False
    #: `alike` of the `sampled` candidates behave as it does.
    alike: int = 0
    sampled: int = 0
    #: Whether that is enough of them, from a model whose agreement is known to mean something.
    is_agreed: bool = False
    #: The others that pass as many of the user's examples, and those of them that differ from it.
    rivals: int = 0
    differing: int = 0
    #: The inputs on which it gave an answer that could be compared by its value.
    inputs: int = 0
    #: Whether it is a change to code that passed all the same examples.
    is_unshown_change: bool = False
    #: For a step: whether the user chose its outcome, and whether they allow it to lose values.
    is_chosen: bool = False
    may_lose: bool = False
    #: Whether the search has used up its rounds.
    is_last_round: bool = False
    #: Whether a step's rivals were given only some rows of its tables.
    is_on_an_excerpt: bool = False
    #: What speaks against it, though its examples pass.
    doubts: tuple[Reason, ...] = ()
    #: Why nothing was run, where that is known beforehand.
    unrun: Reason | None = None


@dataclass(frozen=True)
class Verdict:
    status: Status
    evidence: Evidence = "none"
    reasons: tuple[Reason, ...] = ()

    @property
    def words(self) -> str:
        return " ".join(filter(None, map(str, self.reasons)))

    def on(self, result: Result) -> Result:
        return replace(result, status=self.status, evidence=self.evidence, verdict=self.words)


def conclude(found: Findings, support: Support, stop: StopReason | None = None) -> Verdict:
    if failure := _failure(found, support):
        stopped = [Why.INTERRUPTED.of()] if stop == "interrupted" else []
        return Verdict(status="PARTIAL", reasons=(*stopped, failure))
    if obstacles := _obstacles(found, support):
        advice = [] if obstacles[0].why is Why.WORDS else [Why.READ_IT.of()]
        return Verdict(status="UNVERIFIED", reasons=(*advice, *obstacles))
    evidence, *reasons = _of_a_step(found, support) if found.report else _trust(found, support)
    return Verdict(status="SUCCESS", evidence=evidence, reasons=tuple(reasons))


def asking(result: Result, why: str) -> Result:
    """The result where only the user can say how to go on."""
    return replace(result, status="NEEDS_INPUT", stop_reason="question", verdict=why)


def worst(results: Sequence[Result]) -> Result:
    """The first of those with the worst status, and of these with the least evidence."""
    return min(results, key=lambda r: (_STATUSES.index(r.status), _EVIDENCE.index(r.evidence)))


def _failure(found: Findings, support: Support) -> Reason | None:
    if found.rejected:
        return Why.NO_CODE.of(found.rejected)
    if found.report and found.report.only_loses:
        return None if support.may_lose else Why.LOSES_VALUES.of(found.diagnosis)
    if found.sound or _is_a_question(found, support):
        return None
    own = [check for check in found.failing if check.origin == "user"]
    if own and not (found.unfilled or all(check.form in ("promise", "blanks") for check in own)):
        some = f"{len(own)} of " if len(own) < len(_claims(found)) else ""
        return Why.FAILS.of(some + _yours(found))
    if found.failing and not (own or found.unfilled):
        return Why.FAILS_DRAFTS.of(counted(len(found.failing), "example"))
    return found.raised or Why.IS_FLAWED.of(found.diagnosis)


def _is_a_question(found: Findings, support: Support) -> bool:
    """Code that gives no answer on any input has more against it than a draft."""
    only_drafts = bool(found.failing) and all(check.origin != "user" for check in found.failing)
    return support.asks and only_drafts and bool(found.answers) and not found.unfilled


def _obstacles(found: Findings, support: Support) -> list[Reason]:
    aside = (Why.QUOTED.of(words) for _, words in found.aside)
    if known := [*aside, *filter(None, [found.obstacle])]:
        return known
    if found.failing:
        return [Why.UNSETTLED.of(counted(len(found.failing), "example"))]
    if found.has_run:
        return []
    untried = Why.NONE_RAN if found.checks else Why.NO_EXAMPLE
    has_passed = any(check.passed for check in found.checks)
    return [support.unrun or (Why.UNREACHED if has_passed else untried).of()]


def _of_a_step(found: Findings, support: Support) -> tuple[Any, ...]:
    assert found.report is not None
    shown = Why.QUOTED.of(found.diagnosis)
    read = listed([f"`{name}`" for name in found.report.read] or ["your data"])
    where = (Why.ON_THE_OBJECTS if found.was_live else Why.ON_A_COPY).of(read)
    again = [Why.MAY_REPEAT.of()] if found.was_live else []
    if support.is_chosen:
        return "user", Why.CHOSEN.of(where), *again, shown
    votes = [Why.VOTES.of(support.alike, support.sampled)] if support.sampled > 1 else []
    votes += [Why.ON_AN_EXCERPT.of()] if votes and support.is_on_an_excerpt else []
    return "weak", Why.RAN.of(where), *again, *support.doubts, shown, *votes


def _trust(found: Findings, support: Support) -> tuple[Any, ...]:
    """The evidence for code that passes, and then the reasons for it."""
    if support.doubts:
        return "weak", *support.doubts
    if support.tier == 4:
        return "weak", Why.UNTESTED_WORK.of()
    if found.is_vouched:
        laws = (
            Why.PROPERTY.of(c.source, counted(c.tried, "input")) for c in found.checks if c.tried
        )
        evidence = "weak" if support.is_unshown_change else "user"
        return evidence, Why.PASSES.of(_yours(found)), _beyond_examples(support), *laws
    if any(check.vouches for check in _claims(found)):
        why = Why.NO_OUTPUT if "ordinary" in found.vouched_kinds(mute=True) else Why.ONLY_EDGES
        return "weak", why.of(_yours(found))
    if support.is_agreed:
        return "agreed", Why.AGREED.of(support.alike, support.sampled)
    split = (
        [Why.SPLIT.of(support.alike, support.sampled)]
        if 0 < support.alike < support.sampled
        else []
    )
    if found.contract.own:
        return "weak", Why.NOT_VOUCHED.of(), *split
    has_drafts = any(check.want for check in found.checks)
    return "weak", (Why.ONLY_DRAFTS if has_drafts else Why.NO_CLAIM).of(), *split


def _beyond_examples(support: Support) -> Reason:
    if support.is_unshown_change:
        return Why.UNSHOWN_CHANGE.of()
    if support.differing:
        return Why.RIVALS_DIFFER.of()
    if support.rivals and support.inputs > 1:
        return Why.RIVALS_AGREE.of(
            counted(support.rivals, "other passing candidate"), support.inputs
        )
    return Why.OTHERS_UNTESTED.of()


def _yours(found: Findings) -> str:
    number = len(_claims(found))
    return "your example" if number == 1 else f"your {number} examples"


def _claims(found: Findings) -> list[Check]:
    """The user's examples that count: not set-up, nor any that could not have failed."""
    mine = (check for check in found.checks if check.origin == "user")
    return [c for c in mine if c.vouches or c.passed is False or (c.passed and c.form == "promise")]
