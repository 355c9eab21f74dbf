"""The rounds: generate, run, diagnose, and aim the next request."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from doctest_complete.dialogue.fixes import fixes
from doctest_complete.dialogue.prompts import Prompts
from doctest_complete.dialogue.reply import read_code
from doctest_complete.engine.amending import without_broken_drafts
from doctest_complete.engine.asking import GREEDY, REPAIRING, SAMPLING, Asker
from doctest_complete.engine.contract import Contract
from doctest_complete.engine.job import CHARACTERS_PER_TOKEN, Job
from doctest_complete.engine.pool import Candidate, Made, Pool
from doctest_complete.engine.revising import Revisions
from doctest_complete.engine.trials import Trials
from doctest_complete.events import Contracted, Emit, Step, Tried
from doctest_complete.protocols.model import Request
from doctest_complete.result import StopReason
from doctest_complete.values import Example

#: `search` samples this many candidates at once. llama.cpp multiplies four rows at a time.
BATCH = 4
BATCHES_BEFORE_REPAIR = 2
#: With no example of the user's to go by, more candidates than this seldom change the choice.
ENOUGH_TO_COMPARE = 9
#: A failure that survives this many fixes calls for another approach.
FIXES = 2
#: The room for a later candidate, beyond about the first one's length.
SPARE_TOKENS = 96


class Loop:
    def __init__(
        self, job: Job, pool: Pool, trials: Trials, asker: Asker, prompts: Prompts, emit: Emit
    ) -> None:
        self.job = job
        self.pool = pool
        self.contract = Contract()
        self.round = 0
        self._trials = trials
        self._asker = asker
        self._prompts = prompts
        self._emit = emit
        self._revisions = Revisions(job)
        self._repaired: set[str] = set()
        self._batches = 0
        self._futile_repairs = 0
        self._repeated = False
        self._cycling = False

    def adopt(self, contract: Contract) -> None:
        """Try every candidate against these examples from now on."""
        self.contract = contract
        self._emit(Contracted(contract.examples))
        runs = [self._trials.run(candidate.code, contract) for candidate in self.pool.candidates]
        # All or none, since an interrupt must leave the candidates comparable.
        for candidate, run in zip(self.pool.candidates, runs, strict=True):
            candidate.run = run

    def consider(self, code: str, made: Made, independent: bool = False) -> Candidate:
        """Try the code, then any fix of it that needs no model."""
        candidate = self._record(code, made, independent)
        mended = without_broken_drafts(candidate.run, self.job.target, self.pool.tier)
        if mended != self.contract:
            self.adopt(mended)
        for _ in range(FIXES if self.job.strategy.runs else 0):
            fixed = self._fix(candidate)
            if fixed is None:
                break
            # The code under repair stays in the pool, to be delivered if nothing is better.
            replacing = None if candidate.code == self.job.target.body else candidate
            candidate = self._record(fixed, "fixed", independent, replacing)
        return candidate

    def play(self) -> None:
        """One round."""
        self.round += 1
        if not self.pool.candidates:
            self._sample(1, GREEDY)
            # With no probes, and a first candidate that meets the drafts, nothing is in dispute.
            if self._comparing and (self.contract.probes or self.pool.best().run.failing):
                self._sample(BATCH, SAMPLING)
        elif not self.job.strategy.compares:
            self._fix_one()
        elif self._comparing and self._compared_enough(self.pool.best()):
            self._repair(self.pool.best())
        elif self._comparing and self.pool.best().run.answers:
            self._cycling = not self._sample(BATCH, SAMPLING)
        elif self._prompts.continues and self.job.target.body is None:
            self._fix_sparingly()
        else:
            self._fix_many()

    def reason_to_stop(self) -> StopReason | None:
        if not self.pool.candidates:
            return None
        best = self.pool.best()
        testable = self.contract.examples or self.contract.probes
        if not self.job.strategy.runs or best.run.obstacle or (best.run.sound and not testable):
            return "untestable"
        if self._is_settled(best):
            return "passed"
        if self._cycling:
            return "cycle"
        return "budget" if self.round >= self.job.settings.max_iterations else None

    @property
    def _comparing(self) -> bool:
        """Whether agreement has to stand in for examples of the user's."""
        testable = bool(self.contract.examples or self.contract.probes)
        repairing = self.job.target.body is not None
        return self.job.strategy.compares and testable and not (self.contract.own or repairing)

    def _is_settled(self, best: Candidate) -> bool:
        if not self._comparing:
            return best.run.sound
        # A drafted output may well be wrong, but a crash on a drafted input is worth one repair.
        to_repair = best.run.crashes and not self._repaired
        return self._compared_enough(best) and not to_repair

    def _compared_enough(self, best: Candidate) -> bool:
        sampled, alike = len(self.pool.voters), self.pool.alike(best)
        # Where a small model wrote no two alike, four more seldom win the task; an answer may.
        is_lost = self._prompts.continues and alike == 1 and sampled > 1
        return 2 * alike > sampled or sampled >= ENOUGH_TO_COMPARE or is_lost

    def _fix_one(self) -> None:
        """Repair the best candidate, or sample afresh where repairs have got nowhere."""
        best = self.pool.best()
        stuck = self._repeated or self._revisions.survived(best.run) >= FIXES
        if stuck and self._review():
            return
        new = self._sample(1, SAMPLING) if stuck else self._repair(best)
        self._revisions.count_fix(self.pool.best().run)
        self._repeated = not new
        self._cycling = stuck and not new and not self._review()

    def _fix_many(self) -> None:
        """Sample afresh and repair, the better bet first. For a wrong value that is sampling."""
        best = self.pool.best()
        repair_first = best.run.failure != "WRONG_VALUE" or self.job.target.body is not None
        new = repair_first and self._worth_repairing(best) and self._repair(best)
        if not self.pool.best().run.sound or self._comparing:
            new = self._sample(BATCH, SAMPLING) or new
        best = self.pool.best()
        if not repair_first and self._worth_repairing(best):
            new = self._repair(best) or new
        self._cycling = not new

    def _fix_sparingly(self) -> None:
        """Sample afresh, and repair only once that has failed twice or brings nothing new.

        A model that has the prompt cached writes a batch in the time that it reads a diagnosis.
        """
        due = self._batches >= BATCHES_BEFORE_REPAIR and self._worth_repairing(self.pool.best())
        if due:
            self._repair(self.pool.best())
        elif not self._sample(BATCH, SAMPLING):
            best = self.pool.best()
            self._cycling = not (self._worth_repairing(best) and self._repair(best))

    def _worth_repairing(self, candidate: Candidate) -> bool:
        """A model that has shown it cannot use a diagnosis is not given another."""
        fresh = candidate.code not in self._repaired and bool(candidate.code)
        return not candidate.run.sound and fresh and not self._futile_repairs

    def _sample(self, count: int, temperature: float) -> bool:
        """Ask for code from scratch, and tell whether any of it is new."""
        if self.job.target.body is not None:
            original = self.pool.history[0]
            request, independent = self._repair_request(original), False
        else:
            # Candidates that had seen the drafts would agree with them for no good reason.
            drafts = () if self.job.strategy.compares else self._drafts
            request, independent = self._prompts.code(drafts), True
        self._batches += count > 1
        what = "Writing the code" if count == 1 else f"Writing {count} more candidates"
        self._emit(Step("generate", what, self.round))
        replies = self._asker.ask(self._bounded(request), count, temperature)
        return self._take(replies, "sampled" if independent else "repaired", independent)

    def _bounded(self, request: Request) -> Request:
        """A sample far longer than a whole first answer is rambling, and holds up the rest."""
        first = self.pool.history[0] if self.pool.history else None
        if first is None or first.run.rejected or not request.prefill:
            return request
        room = SPARE_TOKENS + len(first.code) // CHARACTERS_PER_TOKEN
        return replace(request, max_tokens=min(request.max_tokens, room))

    def _repair(self, candidate: Candidate) -> bool:
        self._emit(
            Step("generate", f"Repairing: {candidate.run.failure or 'rejected'}", self.round)
        )
        self._repaired.add(candidate.code)
        replies = self._asker.ask(self._bounded(self._repair_request(candidate)), 1, REPAIRING)
        self._revise(replies[0])
        new = self._take(replies, "repaired", independent=False)
        self._futile_repairs += self.pool.candidates[-1].run.diagnosis == candidate.run.diagnosis
        return new

    def _repair_request(self, candidate: Candidate) -> Request:
        run = candidate.run
        diagnosis = run.diagnosis
        if run.failing and not self._may_show(candidate):
            check = run.failing[0]
            raised = f", {check.fault.error_type}" if check.fault else ""
            diagnosis = f"`{check.source}` fails ({check.failure}{raised}). Its output is private."
        return self._prompts.repair(candidate.code, diagnosis, run.failure)

    def _may_show(self, candidate: Candidate) -> bool:
        sources = [example.source for example in self.contract.examples]
        return self.job.may_show_output_of("\n".join([candidate.code, *sources]))

    def _take(self, replies: Sequence[str], made: Made, independent: bool) -> bool:
        self._emit(Step("run", "Running the examples", self.round))
        target, names = self.job.target, self.job.context.names
        codes = [read_code(self._prompts.without_preamble(r), target, names) for r in replies]
        new = not all(map(self.pool.has, codes))
        for code in codes:
            self.consider(code, made, independent)
        return new

    def _record(
        self, code: str, made: Made, independent: bool, replacing: Candidate | None = None
    ) -> Candidate:
        run = self._trials.run(code, self.contract)
        candidate = Candidate(code, self.round, made, run, independent)
        self.pool.add(candidate, replacing)
        self._emit(Tried(candidate.attempt()))
        return candidate

    def _fix(self, candidate: Candidate) -> str | None:
        """A harmless change that needs no model: an import, or a type that was asked for."""
        run = candidate.run
        if run.rejected or (run.sound and candidate.code == self.job.target.body):
            return None
        # A record's own imports may lie above its window, so only a failure shows a missing one.
        if self.job.task.record_type and not run.failing:
            return None
        # In a comparison a draft is one more opinion, and no reason to convert a value.
        failing = [c for c in run.failing if c.fault or not self._comparing]
        for code in fixes(self.job.target, candidate.code, failing, self.job.context):
            after = self._trials.run(code, self.contract)
            converts = any(check.failure == "WRONG_TYPE" for check in failing)
            gain = len(run.failing) - len(after.failing)
            if code != candidate.code and not after.rejected and gain >= converts:
                return code
        return None

    @property
    def _drafts(self) -> tuple[Example, ...]:
        return self.contract.examples[len(self.job.target.examples) :]

    def _review(self) -> bool:
        """Question the draft that the best candidate fails, and tell whether it changed."""
        best = self.pool.best()
        doubted = self._revisions.next_to_question(best.run)
        if doubted is None:
            return False
        self._emit(Step("contract", f"Questioning the draft {doubted.source}", self.round))
        got = best.run.failing[0].got if self._may_show(best) else ""
        return self._revise(self._asker.ask(self._prompts.review(doubted, got))[0])

    def _revise(self, reply: str) -> bool:
        reply = self._prompts.without_preamble(reply)
        contract = self._revisions.corrected(self.pool.best().run, reply)
        changed = contract != self.contract
        if changed:
            self.adopt(contract)
        return changed
