"""The candidates so far, and which of them is best."""

from __future__ import annotations

import difflib
from dataclasses import dataclass, field
from typing import Literal

from doctest_complete.contract.inputs import is_edge
from doctest_complete.engine import agreement as selection
from doctest_complete.engine.agreement import Behaviour
from doctest_complete.engine.trials import Run
from doctest_complete.protocols.runner import Outcome
from doctest_complete.result import Attempt

Made = Literal["sampled", "repaired", "fixed", "given"]
SETS = ("set", "frozenset")


@dataclass(eq=False)
class Candidate:
    code: str
    round: int
    made: Made
    run: Run
    #: Whether the model wrote it without seeing another candidate, so that it has a vote.
    independent: bool

    def attempt(self, chosen: bool = False) -> Attempt:
        run = self.run
        return Attempt(
            self.round,
            self.code,
            self.made,
            run.checks,
            run.failure,
            run.diagnosis,
            run.rejected,
            chosen,
        )


@dataclass
class Pool:
    #: Whether agreement between candidates counts.
    compares: bool
    #: The code under repair, which the best candidate stays close to.
    original: str | None = None
    #: In tier 2 outputs change from run to run, so that only their types can be compared.
    tier: int | None = None
    #: Every attempt in order, and those of them that a fix has not replaced.
    history: list[Candidate] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)

    def add(self, candidate: Candidate, replacing: Candidate | None = None) -> None:
        self.history.append(candidate)
        self.candidates = [c for c in self.candidates if c is not replacing] + [candidate]

    def has(self, code: str) -> bool:
        return any(candidate.code == code for candidate in self.history)

    def is_exact(self, outcome: Outcome) -> bool:
        return self.tier != 2 or outcome.value_type in SETS

    def behaviour(self, candidate: Candidate) -> Behaviour:
        return {
            call: outcome.canonical if self.is_exact(outcome) else outcome.value_type
            for call, outcome in candidate.run.answers.items()
        }

    @property
    def voters(self) -> list[Behaviour]:
        return [self.behaviour(c) for c in self.candidates if c.independent]

    def alike(self, candidate: Candidate) -> int:
        return selection.alike(self.behaviour(candidate), self.voters)

    def agreed(self, candidate: Candidate) -> bool:
        answers = candidate.run.answers
        exact = {call: o.canonical for call, o in answers.items() if self.is_exact(o)}
        # Outputs that say nothing must match too, but are too little to agree on.
        if not selection.is_telling([exact[call] for call in exact if _says_much(answers[call])]):
            return False
        meets_a_draft = any(
            check.passed and check.want and check.origin == "drafted"
            for check in candidate.run.checks
        )
        return self.compares and selection.agreed(exact, self.voters, meets_a_draft)

    def best(self) -> Candidate:
        """Most user examples passed; then agreement or most others passed; then the earliest."""
        support = dict(zip(self.candidates, self._support(), strict=True))

        def merit(candidate: Candidate) -> tuple[float, ...]:
            run = candidate.run
            meets_contract = run.sound and (run.contract.own or not self.compares)
            return (
                not run.rejected,
                run.passed("user"),
                meets_contract,
                self._closeness(candidate),
                support[candidate],
                not run.failure,
            )

        return max(self.candidates, key=merit)

    def _support(self) -> list[float]:
        drafts = [c.run.passed("drafted", "observed") for c in self.candidates]
        if not self.compares:
            return list(drafts)
        entries = [
            selection.Entry(self.behaviour(candidate), passed / max(len(candidate.run.checks), 1))
            for candidate, passed in zip(self.candidates, drafts, strict=True)
        ]
        return selection.scores(entries, is_edge)

    def _closeness(self, candidate: Candidate) -> float:
        if self.original is None:
            return 0.0
        return difflib.SequenceMatcher(None, self.original.split(), candidate.code.split()).ratio()


def _says_much(outcome: Outcome) -> bool:
    """Whether it is more than None, or an object such as a function, of which all look alike."""
    is_opaque = outcome.canonical.startswith("<") and outcome.shows_address
    return outcome.canonical != "None" and not is_opaque
