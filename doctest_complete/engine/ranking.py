"""Which candidate is best, and how far the others bear it out."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Mapping, Sequence

from doctest_complete.claims.inputs import is_edge
from doctest_complete.engine.state import Examined, State
from doctest_complete.values.trials import Outcome

#: What a candidate gave on each input, in canonical form. An input on which it crashed is absent.
Behaviour = Mapping[str, str]

SETS = ("set", "frozenset")
#: Candidates count as agreed with this many votes: each that behaves alike is one, and so is
#: meeting a drafted example.
AGREED_VOTES = 4
#: The share of them that must behave alike where a draft is met. Otherwise all must.
AGREED_SHARE = 0.6
#: Agreement on fewer inputs, or on one output for them all, comes too easily to count.
AGREED_INPUTS = 3
#: Agreement on single inputs, edge cases among them, only decides between equals.
SINGLE_INPUT_WEIGHT = 0.1
#: What is left of a score where the answer is the same whatever the input.
CONSTANT_WEIGHT = 0.3


def best(state: State) -> Examined:
    """Most user examples passed; then agreement or most others passed; then the earliest."""
    support = dict(zip(state.candidates, _support(state), strict=True))
    original = state.job.original

    def merit(candidate: Examined) -> tuple[float, ...]:
        found = candidate.findings
        return (
            not found.rejected,
            found.passed("user"),
            -len(found.unfilled),
            found.sound and not state.goes_by_agreement,
            found.is_vouched,
            not state.on_table.get(candidate.code),
            0.0 if original is None else _likeness(original.code, candidate.code),
            state.contract.own and not found.changes,
            state.contract.own and not found.warned,
            support[candidate],
            not found.changes,
            not found.failure,
            not found.warned,
        )

    return max(state.candidates, key=merit)


def is_exact(state: State, outcome: Outcome) -> bool:
    """In tier 2 outputs change from run to run, so that only their types can be compared."""
    tiers = map(state.tier_of, outcome.reached) if outcome.reached else [state.tier_number]
    return 2 not in tiers or outcome.value_type in SETS


def behaviour(state: State, candidate: Examined) -> Behaviour:
    return {
        call: outcome.canonical if is_exact(state, outcome) else outcome.value_type
        for call, outcome in candidate.findings.answers.items()
    }


def rivals(state: State, candidate: Examined) -> list[Examined]:
    """The candidates, this one among them, that pass as many of the user's examples as it."""
    passed = candidate.findings.passed("user")
    return [other for other in state.candidates if other.findings.passed("user") == passed]


def alike(state: State, candidate: Examined) -> int:
    """How many voters behave as the candidate does."""
    return _matches(behaviour(state, candidate), [behaviour(state, v) for v in state.voters])


def agreed(state: State, candidate: Examined) -> bool:
    """Whether enough voters behave like the candidate, on inputs that tell something."""
    found = candidate.findings
    exact = {call: o for call, o in found.answers.items() if is_exact(state, o)}
    telling = [outcome.canonical for outcome in exact.values() if _has_content(outcome)]
    if (
        found.crashes
        or not state.job.compares
        or len(telling) < AGREED_INPUTS
        or len(set(telling)) < 2
    ):
        return False
    meets_a_draft = any(c.passed and c.want and c.origin == "drafted" for c in found.checks)
    answers = {call: outcome.canonical for call, outcome in exact.items()}
    votes = _matches(answers, [behaviour(state, voter) for voter in state.voters])
    share = AGREED_SHARE if meets_a_draft else 1
    return votes >= share * len(state.voters) and votes + meets_a_draft >= AGREED_VOTES


def _support(state: State) -> list[float]:
    found = [candidate.findings for candidate in state.candidates]
    drafts = [each.passed("drafted", "observed") for each in found]
    if not state.job.compares:
        return list(drafts)
    behaviours = [behaviour(state, candidate) for candidate in state.candidates]
    return _scores(behaviours, [n / max(len(state.contract.examples), 1) for n in drafts])


def _scores(behaviours: Sequence[Behaviour], drafts_passed: Sequence[float]) -> list[float]:
    """Each candidate's support: chiefly, how many give its answers on all the usual inputs.

    Passing every draft weighs as much as one that does. A crash earns nothing, and an edge case
    little, since the prompt seldom says what it gives.

    >>> same, other, crashing = {"f(1)": "1", "f(2)": "4"}, {"f(1)": "1", "f(2)": "2"}, {}
    >>> _scores([other, same, same, crashing], [0, 0, 0, 0])
    [1.2, 2.25, 2.25, 0.0]
    """
    votes = Counter(answer for each in behaviours for answer in each.items())
    calls = {call for call, _ in votes}
    usual = {call for call in calls if not is_edge(call)} or calls
    outlines = [{answer for answer in each.items() if answer[0] in usual} for each in behaviours]

    def score(answers: Behaviour, outline: set[tuple[str, str]], drafts: float) -> float:
        whole = outlines.count(outline) * len(outline) / max(len(usual), 1)
        single = sum(votes[answer] for answer in answers.items()) / max(len(calls), 1)
        support = whole + SINGLE_INPUT_WEIGHT * single + drafts
        is_constant = len(calls) > 2 and len(set(answers.values())) == 1
        return support * CONSTANT_WEIGHT if is_constant else support

    return list(map(score, behaviours, outlines, drafts_passed))


def _matches(chosen: Behaviour, others: Sequence[Behaviour]) -> int:
    """How many give the chosen answer on every input that it and any of them answer.

    >>> _matches({"f(1)": "1"}, [{"f(1)": "1"}, {"f(1)": "1", "f(0)": "0"}, {"f(1)": "2"}])
    2
    """
    shared = {pair for pair in chosen.items() if any(pair[0] in other for other in others)}
    return sum(shared <= other.items() for other in others) if shared else 0


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one.split(), other.split()).ratio()


def _has_content(outcome: Outcome) -> bool:
    """Whether it is more than None, or an object such as a function, of which all look alike."""
    is_opaque = outcome.canonical.startswith("<") and outcome.shows_address
    return outcome.canonical != "None" and not is_opaque
