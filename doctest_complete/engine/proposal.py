"""``--contract`` on finished code: the same bodies, with doctests that catch planted bugs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from doctest_complete.engine.job import Job
from doctest_complete.engine.moves import Draft
from doctest_complete.engine.named import own_functions
from doctest_complete.engine.play import CodeSubject
from doctest_complete.engine.state import State
from doctest_complete.engine.subject import Subject
from doctest_complete.holes.target import Target
from doctest_complete.judge.reporting import combined
from doctest_complete.judge.result import Result
from doctest_complete.source.examples import on_your_data
from doctest_complete.values.errors import InputError
from doctest_complete.values.events import Step
from doctest_complete.values.words import counted

if TYPE_CHECKING:
    from doctest_complete.judge.audit.finished import Doctests


class Proposal(CodeSubject):
    def prepared(self, state: State) -> tuple[State, Result | None]:
        if self.job.settings.isolation == "kernel":
            raise InputError(
                "Doctests are chosen by running the function with bugs planted in it, which "
                "needs the guards. Leave out --isolation kernel."
            )
        own, original = self.job.contract, self.job.original
        assert original is not None
        state = replace(state, contract=own)
        found = [self._doctests(state, target) for target in self.job.targets]
        added = tuple(example for each in found for example in each.examples)
        state = self._trier.adopt(state, replace(own, examples=own.examples + added))
        state = self._trier.added(state, original, "given")
        has_passed = added and state.history[-1].findings.sound
        result = self.conclude(state, "passed" if has_passed else "untestable", None, may_run=False)
        return state, _worded(result, found, own.own)

    def following(self, job: Job, earlier: Result | None) -> Subject:
        return Proposal(self.tools, job)

    def _doctests(self, state: State, target: Target) -> Doctests:
        from doctest_complete.judge.audit.finished import propose_doctests

        job, tools = self.job, self.tools
        if table := job.tables.get(target.key):
            assert job.original is not None
            table = table.settled(job.original, self._trier.examiner)
            seeds = table.probes([target.prose, target.body or ""], 0)
        else:
            seeds = self._drafter.draft(state.wanting_drafts([target.key]), Draft()).contract.probes
        tools.emit(Step("run", "Planting bugs"))
        functions = own_functions(tools.namespace or {})
        found = propose_doctests(
            target, job.context, tools.runner, job.settings.timeout, seeds, functions
        )
        examples = (on_your_data(e) if table and e.want else e for e in found.examples)
        return replace(found, examples=tuple(replace(e, scope=target.key) for e in examples))


def _worded(result: Result, found: Sequence[Doctests], has_examples: bool) -> Result:
    if result.status == "PARTIAL":
        return replace(result, verdict=f"{result.verdict} --repair looks for a fix.")
    if result.parts:
        parts = zip(result.parts, found, strict=False)
        worded = [_worded(part, [each], has_examples) for part, each in parts]
        result = combined(result, worded)
    caught, planted = sum(each.caught for each in found), sum(each.planted for each in found)
    if added := sum(bool(example.want) for each in found for example in each.examples):
        verdict = (
            f"With {counted(added, 'example')} more, its doctests catch {caught} of "
            f"{counted(planted, 'planted bug')}. They record what it does today: check each."
        )
        return result if result.parts else replace(result, verdict=verdict)
    why = (
        "Its examples already catch every planted bug."
        if has_examples and caught == planted
        else "No call gave an output that would make an example. Write one to start from."
    )
    unchanged = replace(result, completion=None, full_output=result.prompt, diff="", parts=())
    return replace(unchanged, verdict=why, summary=why)
