"""Have the model write examples and inputs, and think again about those that are in doubt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from doctest_complete.claims import contract as contracts
from doctest_complete.claims.contract import Contract
from doctest_complete.claims.inputs import with_new_arguments
from doctest_complete.engine import ranking
from doctest_complete.engine.asking import SAMPLING
from doctest_complete.engine.job import Job
from doctest_complete.engine.moves import Draft
from doctest_complete.engine.state import State
from doctest_complete.engine.tools import Tools
from doctest_complete.engine.trying import Trier
from doctest_complete.engine.writing import Writer
from doctest_complete.values import Example
from doctest_complete.values.events import Step
from doctest_complete.values.model import Request
from doctest_complete.values.told import Told


class Drafter:
    def __init__(self, job: Job, tools: Tools, writer: Writer, trier: Trier) -> None:
        self._job, self._tools, self._writer, self._trier = job, tools, writer, trier

    def take(self, state: State, replies: Sequence[str]) -> State:
        """Take the drafts that were asked for together with the code."""
        contract = self._drafted(state, state.contract, replies, state.to_draft)
        return self._with_all_drafts(state, contract)

    def draft(self, state: State, move: Draft) -> State:
        self._tools.emit(Step("contract", "Drafting examples"))
        writer, keys = self._writer, state.to_draft
        contract = replace(state.contract, probes=()) if state.draft else state.contract
        for group in [keys] if writer.takes_at_once(keys) and keys else ([key] for key in keys):
            request = writer.draft(state, group)
            is_brief = move.brief and not self._job.template.has_several
            brief = writer.prompts(group[0]).first_call(request) if is_brief else None
            if brief:
                return self._begun(state, brief)
            if not (replies := writer.ask(state, request)):
                return state
            contract = self._drafted(state, contract, replies, group)
        return self._with_all_drafts(state, contract)

    def _begun(self, state: State, request: Request) -> State:
        if not (replies := self._tools.asker.ask(request, patient=state.awaits_code)):
            return state
        own = self._writer.unprefixed(replies)
        contract = self._with_drafts(state.contract, own, state.to_draft, calls_only=True)
        state = replace(state, drafting="begun", draft=replies[0])
        return self._trier.probing(state, contract, guessing=False)

    def _drafted(
        self, state: State, contract: Contract, replies: Sequence[str], keys: Sequence[str]
    ) -> Contract:
        """A reply with nothing of use gets a second try."""
        new = self._with_drafts(contract, replies, keys)
        if (new.probes, new.examples) != (contract.probes, contract.examples):
            return new
        request = self._writer.draft(replace(state, draft=""), keys)
        return self._with_drafts(new, self._writer.ask(state, request, 1, SAMPLING), keys)

    def _with_drafts(
        self,
        contract: Contract,
        replies: Sequence[str],
        keys: Sequence[str],
        calls_only: bool = False,
    ) -> Contract:
        targets, names = list(map(self._job.template.target, keys)), self._job.context.names
        for reply in replies:
            contract = contracts.with_calls(contract, reply, targets, names)
            # For finished code, only the inputs are of use: the outputs are there to be seen.
            if not calls_only and targets[0].body is None:
                contract = contracts.with_drafts(contract, reply, targets, names)
        return contract

    def _with_all_drafts(self, state: State, contract: Contract) -> State:
        state = replace(state, drafting="done", draft="", to_draft=())
        if self._job.settings.contract:
            return self._trier.adopt(state, contract)
        return self._trier.probing(state, contract)

    def review(self, state: State, example: Example) -> State:
        self._tools.emit(Step("contract", f"Questioning the draft {example.source}", state.round))
        best = ranking.best(state)
        told = self._tools.gates.output(self._trier.examiner, best.candidate, best.findings)
        got = self._tools.gates.pick(told if best.findings.trouble == example.source else Told(str))
        request = self._writer.prompts(example.scope, best.candidate).review(example, got)
        return self.revised(state, [example], self._writer.ask(state, request))

    def revised(self, state: State, doubted: Sequence[Example], replies: Sequence[str]) -> State:
        contract, job = state.contract, self._job
        for reply in replies:
            contract = contracts.corrected(
                contract, doubted, reply, job.template, job.context.names
            )
        return state if contract == state.contract else self._trier.adopt(state, contract)

    def with_new_calls(self, state: State, replies: Sequence[str]) -> State:
        """Add inputs on which a change may show: the reply's own, and any for a new parameter."""
        contract, best = state.contract, ranking.best(state).candidate if state.candidates else None
        for old in (each for each in state.callable if best and state.may_probe(each.key)):
            assert best
            new = best.view_of(old.key)
            calls = [*(example.source for example in contract.plain), *contract.probes]
            probes = dict.fromkeys([*with_new_arguments(calls, old, new), *contract.probes])
            contract = replace(contract, probes=tuple(probes))
            for reply in replies:
                contract = contracts.with_calls(contract, reply, [new], self._job.context.names)
        return state if contract == state.contract else self._trier.adopt(state, contract)
