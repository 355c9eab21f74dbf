"""Try candidates against the contract, and change the contract as their runs suggest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.tiers.tier import Tier
from doctest_complete.engine import amending, ranking, retiering
from doctest_complete.engine.fixes import converted, with_imports, with_own_fields, with_users_names
from doctest_complete.engine.state import Examined, State
from doctest_complete.engine.subject import Subject
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.target import Target
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.source.shallow import shape
from doctest_complete.values.attempts import Made
from doctest_complete.values.events import Classified, Contracted

#: One fix may bring to light the need for another: an import, then a type.
FIXES_WITHOUT_MODEL = 2


class Trier:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._job, self._emit = subject, subject.job, subject.tools.emit
        job = subject.job
        self.examiner = Examiner(subject.tools.runner, job.settings.timeout, job.modules)

    def adopt(self, state: State, contract: Contract) -> State:
        """Try every candidate against these examples from now on."""
        self._emit(Contracted(contract.examples))
        history = tuple(
            replace(each, findings=self._tried(each.candidate, each.made, contract))
            for each in state.history
        )
        return replace(state, contract=contract, history=history)

    def consider(
        self, state: State, candidate: Candidate, made: Made, independent: bool = False
    ) -> State:
        """Try the candidate, then any fix of it that needs no model."""
        index, state = len(state.history), self.added(state, candidate, made, independent)
        return state if state.history[index].superseded else self._mended(state, index)

    def added(
        self, state: State, candidate: Candidate, made: Made, independent: bool = False
    ) -> State:
        """Try a candidate as it is."""
        found = self._tried(candidate, made, state.contract)
        is_original = self._job.edits and made == "given" and not state.history
        examined = Examined(candidate, state.round, made, found, independent, is_original)
        return self._subject.with_candidate(state, examined)

    def probing(self, state: State, contract: Contract, guessing: bool = True) -> State:
        """Adopt the contract, with the probes that go with it."""
        state = self.adopt(state, state.with_probes(contract, guessing))
        for index, examined in enumerate(state.history):
            state = state if examined.superseded else self._mended(state, index)
        return state

    def with_tier(self, state: State, target: Target, tier: Tier, final: bool) -> State:
        self._emit(Classified(target.qualname, tier.number, tier.reason, state.assumptions))
        settled = state.settled | {target.key} if final else state.settled
        return replace(state, tiers={**state.tiers, target.key: tier}, settled=settled)

    def reviewed(self, state: State) -> State:
        """What follows from the runs so far: on whole tables, for the tiers and for the drafts."""
        if not state.candidates:
            return state
        state = self._on_the_tables(state)
        for target in state.callable:
            state = self._retiered(state, target)
        found = ranking.best(state).findings
        if state.drafting != "done" or not found.sound or found.obstacle or self._job.original:
            return state
        reached = {
            key for each in (*found.outcomes, *found.probes.values()) for key in each.reached
        }
        silent = [t.key for t in state.callable if not any(example.want for example in t.examples)]
        wanted = [key for key in silent if key not in reached | state.drafted]
        return state.wanting_drafts(wanted) if state.contract.own else state

    def _tried(self, candidate: Candidate, made: Made, contract: Contract) -> Findings:
        if self._job.edits and made != "given" and self._is_an_echo(candidate):
            why = "It is the code as it was, without the change."
            return replace(Findings.unrun(contract), diagnosis=why, rejected=why)
        return self.examiner.examine(candidate, contract)

    def _is_an_echo(self, candidate: Candidate) -> bool:
        """A model may repeat the code with the request as a comment, unless comments are wanted."""
        read = str if self._job.is_about_comments else shape
        return read(candidate.cell) == read((self._job.original or candidate).cell)

    def _mended(self, state: State, index: int) -> State:
        """Drop the drafts that a candidate shows to be broken, and fix what needs no model."""
        contract = amending.without_broken_drafts(state, state.history[index])
        if contract != state.contract:
            state = self.adopt(state, contract)
        for _ in range(FIXES_WITHOUT_MODEL * len(self._job.targets) if self._job.runs else 0):
            history, old = list(state.history), state.history[index]
            if (fixed := self._fix(state, old)) is None:
                break
            # The code under repair stays, to be delivered if nothing is better.
            history[index] = replace(old, superseded=old.candidate != self._job.original)
            index = len(history)
            state = replace(state, history=tuple(history))
            # A fix is made again when a stored result is reopened, but a reply is not at hand.
            made = old.made if fixed in old.candidate.otherwise else "fixed"
            state = self.added(state, fixed, made, old.independent)
        return state

    def _fix(self, state: State, old: Examined) -> Candidate | None:
        """A harmless change that needs no model: an import, or a type that was asked for."""
        job, found = self._job, old.findings
        if found.rejected or (found.sound and not found.aside and old.candidate == job.original):
            return None
        # A record's own imports may lie above its window, so only a failure shows a missing one.
        if job.task.record_type and not found.failing:
            return None
        if imported := with_imports(old.candidate, found, job.context):
            return imported
        # In a comparison a draft is one more opinion, and no reason to convert a value.
        failing = [check for check in found.failing if check.fault or not state.goes_by_agreement]
        written = old.candidate
        renamed = chain(written.otherwise, with_users_names(written), with_own_fields(written))
        is_mistyped = any(check.failure == "WRONG_TYPE" for check in failing)
        probes = state.with_probes(state.contract).probes if is_mistyped else ()
        conversions = converted(
            written, failing, probes, partial(self._may_give_fractions, written)
        )
        for candidate in chain(renamed if failing else (), conversions):
            after = self.examiner.examine(candidate, state.contract)
            if not after.rejected and len(after.failing) < len(found.failing):
                return candidate
        return None

    def _may_give_fractions(self, candidate: Candidate, probes: Sequence[str]) -> bool:
        """Whether it does on other inputs than the examples', or none can be tried."""
        if not probes:
            return True
        trial = self.examiner.calls(candidate.program, probes, self.examiner.timeout)
        return any("." in outcome.canonical for outcome in trial.outcomes)

    def _on_the_tables(self, state: State) -> State:
        """Fit the excerpts to the columns in use, and try the best candidate on the whole."""
        while tables := {k: table for k, table in state.job.tables.items() if state.may_probe(k)}:
            best = ranking.best(state)
            if not (best.findings.rejected or best.findings.unfilled):
                tables = {k: t.settled(best.candidate, self.examiner) for k, t in tables.items()}
                state = replace(state, job=replace(state.job, tables=tables))
            if (contract := state.with_probes(state.contract)) != state.contract:
                state = self.adopt(state, contract)
            best = ranking.best(state)
            if (
                best.code in state.on_table
                or not best.findings.sound
                or self._subject.is_stopped(state)
            ):
                break
            crashes = (table.crash(best.candidate, self.examiner) for table in tables.values())
            crash = next(filter(None, crashes), None)
            state = replace(state, on_table={**state.on_table, best.code: crash})
        return state

    def _retiered(self, state: State, target: Target) -> State:
        tier = retiering.shown_by_run(state, target, self.examiner)
        if tier is None:
            return state
        was, state = state.tier_of(target.key), self.with_tier(state, target, tier, final=True)
        if tier.number == 2 and not state.contract.own:
            contract = self._job.contract
            others = tuple(each for each in state.contract.drafts if each.scope != target.key)
            state = state.wanting_drafts(list({*state.to_draft, target.key}))
            return self.adopt(state, replace(contract, examples=contract.examples + others))
        return self.probing(state, state.contract) if 4 in (was, tier.number) else state
