"""All that is known about one cell at one moment. A move makes a new state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from doctest_complete.claims.contract import Contract, with_probes
from doctest_complete.claims.tiers.tier import Tier
from doctest_complete.engine.job import Job
from doctest_complete.engine.moves import Move, Repair, Sample
from doctest_complete.engine.tables import Crash
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.target import Target
from doctest_complete.judge.findings import Findings
from doctest_complete.values import Assumption
from doctest_complete.values.attempts import Attempt, Made

#: A model that takes longer than this for a token keeps a person waiting for each request.
SLOW_SECONDS_PER_TOKEN = 0.02


@dataclass(frozen=True, eq=False)
class Examined:
    """A candidate, with how it came about and how it did."""

    candidate: Candidate
    round: int
    made: Made
    findings: Findings
    #: Whether the model wrote it without seeing another candidate, so that it has a vote.
    independent: bool = False
    #: Whether it cannot be chosen: a fix has taken its place, or it is the code to be changed.
    superseded: bool = False
    #: For a step, the run by which it is compared with others. That may be on excerpts.
    compared: Findings | None = None

    @cached_property
    def code(self) -> str:
        return self.candidate.code

    def about(self, key: str) -> Examined:
        is_part = self.candidate.template.has_several
        return replace(self, findings=self.findings.about(key)) if is_part else self

    def attempt(self, chosen: bool = False) -> Attempt:
        found = self.findings
        faults = (found.failure, found.diagnosis, found.rejected)
        cell = self.candidate.cell
        return Attempt(self.round, self.code, self.made, found.checks, *faults, chosen, cell)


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
    #: By each target's key.
    tiers: Mapping[str, Tier] = field(default_factory=dict)
    #: The targets whose tier the user or a run chose, so that it is not reconsidered.
    settled: frozenset[str] = frozenset()
    #: What the gate has to ask before any code is written.
    question: str = ""
    #: Every candidate in order. All have been tried against `contract`.
    history: tuple[Examined, ...] = ()
    turns: tuple[Turn, ...] = ()
    round: int = 0
    drafting: Literal["wanted", "begun", "done"] = "done"
    #: The targets for which drafts are wanted now, and all for which they ever were.
    to_draft: tuple[str, ...] = ()
    drafted: frozenset[str] = frozenset()
    #: While drafting has only begun, the reply so far.
    draft: str = ""
    #: As measured on the model's replies so far.
    seconds_per_token: float = 0.0
    #: How each code that was tried on the whole of the job's tables failed there; else None.
    on_table: Mapping[str, Crash | None] = field(default_factory=dict)
    #: Whether the user has answered a question, so that only a usual input is worth another.
    answered: bool = False
    #: Whether the last move ended before its time, so that the work is not what it might be.
    is_cut_short: bool = False
    assumptions: tuple[Assumption, ...] = ()
    warnings: tuple[str, ...] = ()

    @cached_property
    def candidates(self) -> tuple[Examined, ...]:
        return tuple(candidate for candidate in self.history if not candidate.superseded)

    @property
    def voters(self) -> list[Examined]:
        return [candidate for candidate in self.candidates if candidate.independent]

    @property
    def tier(self) -> Tier | None:
        """Of several targets, the highest of those that can be run."""
        tiers = filter(None, (self.tiers.get(target.key) for target in self.job.targets))
        return max(tiers, key=lambda tier: (tier.number != 5, tier.number), default=None)

    @property
    def tier_number(self) -> int | None:
        return self.tier.number if self.tier else None

    def tier_of(self, key: str) -> int | None:
        return self.tiers[key].number if key in self.tiers else None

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
        return job.compares and contract.is_testable and not (contract.own or job.original)

    @property
    def awaits_code(self) -> bool:
        """Whether the model has yet to write its first candidate, which is always waited for."""
        return not self.code_turns and all(e.candidate == self.job.original for e in self.history)

    @property
    def callable(self) -> list[Target]:
        """The targets that examples can call."""
        return [each for each in self.job.targets if each.entry and self.tier_of(each.key) != 5]

    def may_probe(self, key: str) -> bool:
        """A varied file name names no file, and live objects get only the calls that are shown."""
        tier = self.tiers.get(key)
        outside = tier is not None and (tier.number == 4 or tier.needs_file)
        return self.job.compares and not outside and self.job.settings.isolation == "process"

    def with_probes(self, contract: Contract, guessing: bool = True) -> Contract:
        job, seed = self.job, self.job.settings.seed or 0
        targets = [target for target in self.callable if self.may_probe(target.key)]
        may_run = (*targets, None) if job.template.has_several else ()
        kept = (c for c in contract.probes if not may_run or job.template.called_in(c) in may_run)
        contract = replace(contract, probes=tuple(kept) if targets else ())
        for target in targets:
            table = job.tables.get(target.key)
            if table is None:
                contract = with_probes(contract, target, job.context, seed, guessing)
                continue
            texts = [target.prose, *(examined.code for examined in self.history)]
            calls = list(table.probes(texts, seed))
            calls += [crash.call for crash in self.on_table.values() if crash and crash.call]
            own = [call for call in contract.probes if f"{target.entry}(" in call]
            if table.column:
                calls += own or with_probes(contract, target, job.context, seed, False).probes
            calls += [call for call in contract.probes if call not in own]
            contract = replace(contract, probes=tuple(dict.fromkeys(calls)))
        return contract

    def wanting_drafts(self, keys: Sequence[str]) -> State:
        if not keys:
            return self
        drafted = self.drafted.union(keys)
        return replace(self, drafting="wanted", draft="", to_draft=tuple(keys), drafted=drafted)

    def about(self, key: str, chosen: Examined) -> tuple[State, Examined]:
        """What the state says of one hole, and one of its candidates as seen there."""
        if not self.job.template.has_several:
            return self, chosen
        history = tuple(each.about(key) for each in self.history)
        state = replace(self, job=replace(self.job, key=key), history=history)
        return state, history[self.history.index(chosen)]

    def candidate(self, code: str) -> Examined:
        return next(candidate for candidate in self.candidates if candidate.code == code)

    def warning(self, text: str) -> State:
        return replace(self, warnings=(*self.warnings, text))
