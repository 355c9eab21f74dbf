"""One completion from start to end: classify, draw up the contract, loop, deliver."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from doctest_complete.contract.inputs import literal_call
from doctest_complete.contract.tiers.gate import examine
from doctest_complete.contract.tiers.tier import Tier, classify
from doctest_complete.dialogue.prompts import Prompts
from doctest_complete.dialogue.reply import read_tier
from doctest_complete.engine import contract as contracts
from doctest_complete.engine import questions
from doctest_complete.engine.amending import settled
from doctest_complete.engine.asking import Asker
from doctest_complete.engine.contract import Contract
from doctest_complete.engine.finishing import finish, interrupted, needs_input
from doctest_complete.engine.job import Job
from doctest_complete.engine.loop import Loop
from doctest_complete.engine.pool import Pool
from doctest_complete.engine.trials import Run, Trials, not_run
from doctest_complete.events import Classified, Contracted, Emit, Step
from doctest_complete.protocols.runner import Runner
from doctest_complete.result import Result
from doctest_complete.target.delivery import with_examples


class Completion:
    def __init__(self, job: Job, asker: Asker, runner: Runner, emit: Emit) -> None:
        target, settings = job.target, job.settings
        self._job, self._asker, self._emit = job, asker, emit
        self._prompts = Prompts(
            target, job.context.preamble, settings.hint, settings.guidance, asker.model.continues
        )
        self._trials = Trials(target, runner, settings.timeout, job.modules)
        self._pool = Pool(job.strategy.compares, target.body)
        self._loop = Loop(job, self._pool, self._trials, asker, self._prompts, emit)
        self._needs_file = False
        #: The result as far as it is known.
        self._result = Result(
            "PARTIAL",
            "",
            task_id=job.task.task_id,
            task_type=target.task_type,
            name=target.qualname,
            prompt=target.prompt,
            from_record=job.task.record_type is not None,
            full_output=target.prompt,
            warnings=(*target.notices, *job.context.notices),
        )

    def run(self, earlier: Result | None = None) -> Result:
        """Complete the target, beginning with the candidates of an `earlier` result, if any."""
        try:
            return self._run(earlier)
        except KeyboardInterrupt:
            return self._interrupted()

    def _run(self, earlier: Result | None) -> Result:
        job, loop = self._job, self._loop
        if job.strategy.gated and (question := self._classify(earlier)):
            return needs_input(self._result, "Nothing says what this function is for.", question)
        if job.settings.contract:
            return self._contract_alone()
        loop.adopt(self._contract(earlier))
        if job.target.body is not None:
            loop.consider(job.target.body, "given")
        for attempt in earlier.attempts if earlier else ():
            if attempt.made != "fixed" and attempt.code != job.target.body:
                loop.consider(attempt.code, "given", independent=attempt.made != "repaired")
        while (reason := loop.reason_to_stop()) is None:
            loop.play()
            self._reconsider_tier()
        self._update(stop_reason=reason, iterations_used=loop.round)
        return self._deliver()

    def _classify(self, earlier: Result | None) -> str:
        """Set the tier and the assumptions; give the gate's question, if it has one."""
        job = self._job
        self._emit(Step("classify"))
        gate = examine(job.target, job.context)
        self._update(
            assumptions=gate.assumptions, warnings=(*self._result.warnings, *gate.warnings)
        )
        tier = classify(job.target, job.context)
        if job.settings.tier:
            tier = Tier(job.settings.tier, "you chose it with --tier", True)
        elif earlier and earlier.tier:
            tier = Tier(earlier.tier, earlier.tier_reason, True)
        elif not tier.sure and not gate.question:
            opinion = read_tier(self._asker.ask(self._prompts.tier())[0])
            # Only static evidence may decide that nothing is to be run.
            if opinion and opinion not in (5, tier.number):
                tier = Tier(opinion, "the prompt leaves doubt, and the model judged so", False)
        self._set_tier(tier)
        return "" if job.settings.hint or job.settings.repair else gate.question

    def _set_tier(self, tier: Tier) -> None:
        self._update(tier=tier.number, tier_reason=tier.reason)
        self._pool.tier, self._needs_file = tier.number, tier.needs_file
        name, assumptions = self._result.name, self._result.assumptions
        self._emit(Classified(name, tier.number, tier.reason, assumptions))

    def _reconsider_tier(self) -> None:
        """The code can show what the prompt did not: a clock, a random choice, the network."""
        job, best = self._job, self._pool.best()
        if self._result.tier not in (1, 3) or job.settings.tier or best.run.rejected:
            return
        tier = classify(job.target, job.context, best.code)
        if tier.number == 4 and best.run.obstacle:
            self._set_tier(tier)
        elif (
            tier.number == 2 and self._result.tier == 1 and self._trials.varies(best.code, best.run)
        ):
            self._set_tier(tier)
            if not self._loop.contract.own:
                self._loop.adopt(self._contract(None))

    def _contract(self, earlier: Result | None) -> Contract:
        job, target, tier = self._job, self._job.target, self._result.tier
        contract = contracts.from_prompt(target)
        if not job.strategy.runs:
            return Contract()
        if not target.entry or tier == 5:
            guarded = job.settings.isolation == "process" and not job.task.record_type
            compared = job.strategy.compares and guarded and contracts.can_be_tried(target)
            return contracts.for_statement(target) if compared else contract
        # A varied file name names no file, and live objects get only the calls that are shown.
        outside = tier == 4 or self._needs_file or job.settings.isolation == "kernel"
        probing = job.strategy.compares and not outside
        # A small model takes longer to make up a table than to write the code, and gets it wrong.
        has_input = probing and self._prompts.continues and contracts.has_table(target, job.context)
        if earlier:
            calls = (check.source for check in earlier.examples)
            contract = replace(contract, probes=tuple(c for c in calls if literal_call(c, target)))
        elif not (contract.own or has_input or any(example.want for example in target.examples)):
            contract = self._drafted(contract)
        if probing:
            return contracts.with_probes(contract, target, job.context, job.settings.seed or 0)
        return replace(contract, probes=())

    def _drafted(self, contract: Contract) -> Contract:
        self._emit(Step("contract", "Drafting examples"))
        request = self._prompts.draft(self._result.tier, self._needs_file)
        return contracts.with_drafts(
            contract, self._asker, self._prompts, self._job.context, request
        )

    def _deliver(self) -> Result:
        self._emit(Step("deliver"))
        job, best = self._job, self._pool.best()
        run = best.run
        if job.target.entry and self._result.tier != 5 and not (run.rejected or run.obstacle):
            contract = settled(self._pool, best)
            if contract.examples == run.contract.examples:
                run = replace(run, contract=contract)
            else:
                run = self._trials.run(best.code, contract)
            if job.strategy.runs and self._result.tier != 4:
                self._update(question=questions.choose(self._pool, best, job.target))
        return self._finish(run)

    def _interrupted(self) -> Result:
        self._update(stop_reason="interrupted", iterations_used=self._loop.round)
        if self._pool.candidates:
            return self._finish(self._pool.best().run)
        return interrupted(self._result)

    def _finish(self, run: Run) -> Result:
        if not self._job.strategy.runs and not run.contract.examples:
            # The prompt's examples were not run, but they are still part of the cell.
            contract = contracts.from_prompt(self._job.target)
            run = replace(run, contract=contract, checks=not_run(contract).checks)
        return finish(self._result, self._job, self._pool, self._pool.best(), run)

    def _contract_alone(self) -> Result:
        target = self._job.target
        contract = contracts.from_prompt(target)
        if target.entry and self._result.tier != 5:
            contract = self._drafted(contract)
        self._emit(Contracted(contract.examples))
        drafts = contract.examples[len(target.examples) :]
        words = (
            "Correct the drafted examples, and delete `# drafted` from those that you vouch for."
            if drafts
            else "No usable example could be drafted: write one in the docstring."
        )
        return replace(
            self._result,
            status="NEEDS_INPUT",
            stop_reason="question",
            verdict=words,
            summary=f"Nothing was run, and no code was written. {words}",
            full_output=with_examples(target, drafts),
            examples=not_run(contract).checks,
            doctests_total=len(contract.examples),
            warnings=(*self._result.warnings, *contract.warnings),
        )

    def _update(self, **known: Any) -> None:
        self._result = replace(self._result, **known)
