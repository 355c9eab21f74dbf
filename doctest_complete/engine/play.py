"""Make a move: ask the model, try what it wrote, and give the state that follows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from doctest_complete.claims import contract as contracts
from doctest_complete.claims.contract import Contract
from doctest_complete.claims.tiers.tier import Tier
from doctest_complete.engine import amending, ranking, retiering
from doctest_complete.engine.asking import GREEDY, REPAIRING, SAMPLING
from doctest_complete.engine.briefing import prompts_for
from doctest_complete.engine.fixes import fixes
from doctest_complete.engine.job import CHARACTERS_PER_TOKEN, Job
from doctest_complete.engine.moves import Draft, Move, Repair, Review, Sample, opens_round
from doctest_complete.engine.state import Candidate, State, Turn
from doctest_complete.engine.tables import Table
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.placement import program
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.tester import Tester
from doctest_complete.prompts.reply import read_code, read_tier
from doctest_complete.values import Example
from doctest_complete.values.attempts import Made
from doctest_complete.values.events import Classified, Contracted, Step, Tried
from doctest_complete.values.model import Request

#: The room for a later candidate, beyond about the first one's length.
SPARE_TOKENS = 96
#: One fix may bring to light the need for another: an import, then a type.
FIXES_WITHOUT_MODEL = 2


class Player:
    def __init__(self, job: Job, tools: Tools) -> None:
        self.tester = Tester(job.target, tools.runner, job.settings.timeout, job.modules)
        self._job, self._tools, self._emit = job, tools, tools.emit
        #: The state as of the last candidate, for an interrupt that comes in the middle of a move.
        self.unfinished: State | None = None
        self._prompts = prompts_for(job, tools.model.continues)

    def play(self, state: State, move: Move) -> State:
        """A move that the budget or the flag cuts short keeps what it brought, but is no turn."""
        before, state = state, replace(state, round=state.round + opens_round(move))
        match move:
            case Draft():
                state = self._draft(state, move)
            case Sample():
                state = self._sample(state, move)
            case Repair():
                state = self._repair(state, move)
            case Review():
                state = self._review(state, move.example)
        state = self._on_the_table(state, self._job.table) if self._job.table else state
        state = replace(state, seconds_per_token=self._tools.asker.seconds_per_token)
        if not self._is_stopped(before):
            state = replace(state, turns=(*state.turns, _turn(before, move, state)))
        return self._retiered(state)

    def adopt(self, state: State, contract: Contract) -> State:
        """Try every candidate against these examples from now on."""
        self._emit(Contracted(contract.examples))
        history = tuple(
            replace(each, findings=self._tried(each.code, each.made, contract))
            for each in state.history
        )
        return replace(state, contract=contract, history=history)

    def consider(self, state: State, code: str, made: Made, independent: bool = False) -> State:
        """Try the code, then any fix of it that needs no model."""
        index, state = len(state.history), self._added(state, code, made, independent)
        return state if state.history[index].superseded else self._mended(state, index)

    def given(self, state: State, code: str) -> State:
        """Try code that is to stay as it is."""
        return self._added(state, code, "given", independent=False)

    def tier_opinion(self) -> int | None:
        return read_tier("".join(self._tools.asker.ask(self._prompts.tier(), patient=True)))

    def set_tier(self, state: State, tier: Tier, final: bool) -> State:
        name = self._job.target.qualname
        self._emit(Classified(name, tier.number, tier.reason, state.assumptions))
        return replace(state, tier=tier, tier_is_final=final)

    def _draft(self, state: State, move: Draft) -> State:
        self._emit(Step("contract", "Drafting examples"))
        request = self._prompts.draft(state.tier, state.draft)
        brief = self._prompts.first_call(request) if move.brief else None
        replies = self._ask(state, brief or request)
        return self._drafted(state, replies, brief=brief is not None) if replies else state

    def _drafted(self, state: State, replies: Sequence[str], brief: bool = False) -> State:
        contract = self._with_drafts(contracts.from_prompt(self._job), replies, brief)
        if not (brief or contract.probes or contract.examples[len(state.contract.examples) :]):
            request = self._prompts.draft(state.tier)
            contract = self._with_drafts(contract, self._ask(state, request, 1, SAMPLING))
        state = replace(state, drafting="begun" if brief else "done", draft=replies[0] * brief)
        if self._job.settings.contract:
            return self.adopt(state, contract)
        return self._all_mended(self.adopt(state, state.with_probes(contract, guessing=not brief)))

    def _all_mended(self, state: State) -> State:
        for index, candidate in enumerate(state.history):
            state = state if candidate.superseded else self._mended(state, index)
        return state

    def _with_drafts(
        self, contract: Contract, replies: Sequence[str], calls_only: bool = False
    ) -> Contract:
        # For finished code, only the inputs are of use: the outputs are there to be seen.
        calls_only = calls_only or self._job.target.body is not None
        for reply in map(self._prompts.without_preamble, replies):
            contract = contracts.with_drafts(contract, reply, self._job, calls_only)
        return contract

    def _sample(self, state: State, move: Sample) -> State:
        what = "Writing the code" if move.count == 1 else f"Writing {move.count} more candidates"
        self._emit(Step("generate", what, state.round))
        temperature = SAMPLING if state.candidates else GREEDY
        if self._job.target.body is not None:
            original = state.history[0]
            request = (
                self._prompts.edit() if self._job.edits else self._repair_request(state, original)
            )
            return self._take(state, self._ask(state, request, move.count, temperature), "repaired")
        # Candidates that had seen the drafts would agree with them for no good reason.
        drafts = () if self._job.compares else state.contract.drafts
        request = self._prompts.code(drafts)
        if move.with_drafts and self._tools.model.at_once:
            replies, drafted = self._tools.asker.ask_both(request, self._prompts.draft(state.tier))
            state = self._drafted(state, drafted) if drafted else state
        else:
            replies = self._ask(state, request, move.count, temperature)
        return self._take(state, replies, "sampled")

    def _repair(self, state: State, move: Repair) -> State:
        candidate = state.candidate(move.code)
        what = f"Repairing: {candidate.findings.failure or 'rejected'}"
        self._emit(Step("generate", what, state.round))
        replies = self._ask(state, self._repair_request(state, candidate), 1, REPAIRING)
        return self._take(self._revised(state, move.doubted, replies), replies, "repaired")

    def _repair_request(self, state: State, candidate: Candidate) -> Request:
        code, found = candidate.code, candidate.findings
        if found.sound and (crash := state.on_table.get(code)):
            private = "It raises an exception on the real data, which is private."
            said = private if self._tools.gates.withholds else crash.sentence
            return self._prompts.repair(code, said, "UNEXPECTED_EXCEPTION")
        diagnosis = self._tools.gates.diagnosis(self.tester, code, found)
        return self._prompts.repair(code, diagnosis, found.failure)

    def _review(self, state: State, example: Example) -> State:
        self._emit(Step("contract", f"Questioning the draft {example.source}", state.round))
        best = ranking.best(state)
        check = best.findings.failing[0]
        may_show = self._tools.gates.may_show(self.tester, best.code, best.findings)
        got = check.got if may_show and check.source == example.source else ""
        return self._revised(state, [example], self._ask(state, self._prompts.review(example, got)))

    def _revised(self, state: State, doubted: Sequence[Example], replies: Sequence[str]) -> State:
        contract = state.contract
        for reply in map(self._prompts.without_preamble, replies if doubted else ()):
            contract = contracts.corrected(contract, doubted, reply, self._job)
        return state if contract == state.contract else self.adopt(state, contract)

    def _ask(
        self, state: State, request: Request, count: int = 1, temperature: float = GREEDY
    ) -> tuple[str, ...]:
        first = state.history[0] if state.history else None
        # A sample far longer than a whole first answer is rambling, and holds up the rest.
        if first and request.prefill and request.purpose != "draft" and not first.findings.rejected:
            room = SPARE_TOKENS + len(first.code) // CHARACTERS_PER_TOKEN
            request = replace(request, max_tokens=min(request.max_tokens, room))
        return self._tools.asker.ask(request, count, temperature, patient=state.awaits_code)

    def _take(self, state: State, replies: Sequence[str], made: Made) -> State:
        self._emit(Step("run", "Running the examples", state.round))
        target, names = self._job.target, self._job.context.names
        for number, reply in enumerate(map(self._prompts.without_preamble, replies)):
            if number and self._is_stopped(state):
                break
            state = self.consider(state, read_code(reply, target, names), made, made == "sampled")
        return state

    def _is_stopped(self, state: State) -> bool:
        return self._tools.budget.reason_to_stop(patient=state.awaits_code) is not None

    def _added(self, state: State, code: str, made: Made, independent: bool) -> State:
        found = self._tried(code, made, state.contract)
        is_original = self._job.edits and not state.history
        candidate = Candidate(code, state.round, made, found, independent, is_original)
        self.unfinished = replace(state, history=(*state.history, candidate))
        self._emit(Tried(candidate.attempt()))
        return self.unfinished

    def _tried(self, code: str, made: Made, contract: Contract) -> Findings:
        if self._job.edits and made != "given" and code == self._job.target.body:
            why = "It is the code as it was, without the change."
            return replace(Findings.unrun(contract), diagnosis=why, rejected=why)
        return self.tester.run(code, contract)

    def _mended(self, state: State, index: int) -> State:
        """Drop the drafts that a candidate shows to be broken, and fix what needs no model."""
        contract = amending.without_broken_drafts(state, state.history[index])
        if contract != state.contract:
            state = self.adopt(state, contract)
        for _ in range(FIXES_WITHOUT_MODEL if self._job.runs else 0):
            history, old = list(state.history), state.history[index]
            if (fixed := self._fix(state, old)) is None:
                break
            # The code under repair stays, to be delivered if nothing is better.
            history[index] = replace(old, superseded=old.code != self._job.target.body)
            index = len(history)
            state = replace(state, history=tuple(history))
            state = self._added(state, fixed, "fixed", old.independent)
        return state

    def _fix(self, state: State, candidate: Candidate) -> str | None:
        """A harmless change that needs no model: an import, or a type that was asked for."""
        job, found = self._job, candidate.findings
        if found.rejected or (found.sound and candidate.code == job.target.body):
            return None
        # A record's own imports may lie above its window, so only a failure shows a missing one.
        if job.task.record_type and not found.failing:
            return None
        # In a comparison a draft is one more opinion, and no reason to convert a value.
        failing = [check for check in found.failing if check.fault or not state.goes_by_agreement]
        converts = any(check.failure == "WRONG_TYPE" for check in failing)
        for code in fixes(job.target, candidate.code, failing, job.context):
            after = self.tester.run(code, state.contract)
            gain = len(found.failing) - len(after.failing)
            if code != candidate.code and not after.rejected and gain >= converts:
                return code
        return None

    def _on_the_table(self, state: State, table: Table) -> State:
        """Fit the excerpts to the columns in use, and try the best candidate on the whole."""
        job = self._job
        while state.candidates and state.may_probe:
            if (contract := state.with_probes(state.contract)) != state.contract:
                state = self.adopt(state, contract)
            best = ranking.best(state)
            if best.code in state.on_table or not best.findings.sound or self._is_stopped(state):
                break
            module = program(job.target, best.code)
            crash = table.crash(module, self._tools.runner, job.settings.timeout)
            state = replace(state, on_table={**state.on_table, best.code: crash})
        return state

    def _retiered(self, state: State) -> State:
        tier = retiering.shown_by_run(state, self.tester)
        if tier is None:
            return state
        was, state = state.tier_number, self.set_tier(state, tier, final=True)
        if tier.number == 2 and not state.contract.own:
            state = replace(state, drafting="wanted", draft="")
            return self.adopt(state, contracts.from_prompt(self._job))
        if 4 not in (was, tier.number):
            return state
        return self._all_mended(self.adopt(state, state.with_probes(state.contract)))


def _turn(before: State, move: Move, after: State) -> Turn:
    seen = {candidate.code for candidate in before.history}
    new = after.history[len(before.history) :]
    novel = any(candidate.code not in seen for candidate in new) or not isinstance(
        move, Sample | Repair
    )
    futile = isinstance(move, Repair) and any(
        each.findings.diagnosis == before.candidate(move.code).findings.diagnosis
        for each in new[-1:]
    )
    trouble = ranking.best(after).findings.trouble if after.candidates else ""
    return Turn(move, novel, futile, trouble)
