"""All that is known about one target at one moment. A move makes a new state."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from doctest_complete.claims.contract import Contract, with_probes
from doctest_complete.claims.tiers.tier import Tier
from doctest_complete.engine.job import Job
from doctest_complete.engine.moves import Move, Repair, Sample
from doctest_complete.engine.tables import Crash
from doctest_complete.judge.findings import Findings
from doctest_complete.values import Assumption
from doctest_complete.values.attempts import Attempt, Made

#: A model that takes longer than this for a token keeps a person waiting for each request.
SLOW_SECONDS_PER_TOKEN = 0.02


@dataclass(frozen=True, eq=False)
class Candidate:
    code: str
    round: int
    made: Made
    findings: Findings
    #: Whether the model wrote it without seeing another candidate, so that it has a vote.
    independent: bool = False
    #: Whether it cannot be chosen: a fix has taken its place, or it is the code to be changed.
    superseded: bool = False

    def attempt(self, chosen: bool = False) -> Attempt:
        found = self.findings
        faults = (found.failure, found.diagnosis, found.rejected)
        return Attempt(self.round, self.code, self.made, found.checks, *faults, chosen)


@dataclass(frozen=True)
class Turn:
    """A move that was made, and what came of it."""

    move: Move
    #: Whether it brought code that had not been seen.
    novel: bool = True
    #: Whether it was a repair whose code fails just as the code that it was shown.
    futile: bool = False
    #: The best candidate's `Findings.trouble` afterwards.
    trouble: str = ""


@dataclass(frozen=True)
class State:
    job: Job
    contract: Contract
    tier: Tier | None = None
    #: Whether the user or a run chose the tier, so that it is not reconsidered.
    tier_is_final: bool = False
    #: What the gate has to ask before any code is written.
    question: str = ""
    #: Every candidate in order. All have been tried against `contract`.
    history: tuple[Candidate, ...] = ()
    turns: tuple[Turn, ...] = ()
    round: int = 0
    drafting: Literal["wanted", "begun", "done"] = "done"
    #: While drafting has only begun, the reply so far.
    draft: str = ""
    #: As measured on the model's replies so far.
    seconds_per_token: float = 0.0
    #: How each code that was tried on the whole of the job's table failed there; else None.
    on_table: Mapping[str, Crash | None] = field(default_factory=dict)
    #: Whether the user has answered a question, so that only a usual input is worth another.
    answered: bool = False
    assumptions: tuple[Assumption, ...] = ()
    warnings: tuple[str, ...] = ()

    @cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        return tuple(candidate for candidate in self.history if not candidate.superseded)

    @property
    def voters(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.independent]

    @property
    def tier_number(self) -> int | None:
        return self.tier.number if self.tier else None

    @property
    def is_slow(self) -> bool:
        return self.seconds_per_token > SLOW_SECONDS_PER_TOKEN

    @property
    def code_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if isinstance(turn.move, Sample | Repair)]

    @property
    def goes_by_agreement(self) -> bool:
        """Whether agreement has to stand in for examples of the user's."""
        job, contract = self.job, self.contract
        return job.compares and contract.is_testable and not (contract.own or job.target.body)

    @property
    def awaits_code(self) -> bool:
        """Whether the model has yet to write its first candidate, which is always waited for."""
        return not self.code_turns and all(c.code == self.job.target.body for c in self.history)

    @property
    def can_be_called(self) -> bool:
        return bool(self.job.target.entry) and self.tier_number != 5

    @property
    def may_probe(self) -> bool:
        """A varied file name names no file, and live objects get only the calls that are shown."""
        outside = self.tier is not None and (self.tier.number == 4 or self.tier.needs_file)
        return self.job.compares and not outside and self.job.settings.isolation == "process"

    def with_probes(self, contract: Contract, guessing: bool = True) -> Contract:
        if not self.may_probe:
            return replace(contract, probes=())
        job, table = self.job, self.job.table
        if table is None:
            return with_probes(contract, job, guessing)
        texts = [job.target.prose, *(candidate.code for candidate in self.history)]
        calls = list(table.probes(texts, job.settings.seed or 0))
        calls += [crash.call for crash in self.on_table.values() if crash and crash.call]
        if table.column:
            calls += contract.probes or with_probes(contract, job, guessing=False).probes
        return replace(contract, probes=tuple(dict.fromkeys(calls)))

    def candidate(self, code: str) -> Candidate:
        return next(candidate for candidate in self.candidates if candidate.code == code)

    def warning(self, text: str) -> State:
        return replace(self, warnings=(*self.warnings, text))
