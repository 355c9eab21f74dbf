"""``--contract`` on a finished function: the same body, with doctests that catch planted bugs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from doctest_complete.claims import contract as contracts
from doctest_complete.engine import conclusion
from doctest_complete.engine.job import Job
from doctest_complete.engine.loop import Loop
from doctest_complete.engine.moves import Draft
from doctest_complete.engine.named import own_functions
from doctest_complete.judge.result import Result
from doctest_complete.values.errors import InputError
from doctest_complete.values.events import Step
from doctest_complete.values.words import counted


class Proposal(Loop):
    def results(self) -> Iterator[Result]:
        if self._job.settings.isolation == "kernel":
            raise InputError(
                "Doctests are chosen by running the function with bugs planted in it, which "
                "needs the guards. Leave out --isolation kernel."
            )
        try:
            yield self._proposed()
        except KeyboardInterrupt:
            yield conclusion.conclude(self._state, None, "interrupted", None)

    def _proposed(self) -> Result:
        from doctest_complete.judge.audit.finished import propose_doctests

        job, player, body = self._job, self._player, self._job.target.body or ""
        state = replace(self._state, contract=(own := contracts.from_prompt(job)))
        if job.table:
            seeds = job.table.probes([job.target.prose, body], 0)
        else:
            seeds = player.play(state, Draft()).contract.probes
        self._tools.emit(Step("run", "Planting bugs"))
        runner, timeout = self._tools.runner, job.settings.timeout
        functions = own_functions(self._tools.namespace or {})
        found = propose_doctests(job.target, job.context, runner, timeout, seeds, functions)
        state = player.adopt(state, replace(own, examples=own.examples + found.examples))
        state = player.given(state, body)
        result = conclusion.conclude(
            state, None, "passed" if found.examples else "untestable", None
        )
        if result.status == "PARTIAL":
            return replace(result, verdict=f"{result.verdict} --repair looks for a fix.")
        if not found.examples:
            why = (
                "Its examples already catch every planted bug."
                if own.own and found.caught == found.planted
                else "No call gave an output that would make an example. Write one to start from."
            )
            unchanged = replace(result, completion=None, full_output=job.target.prompt, diff="")
            return replace(unchanged, verdict=why, summary=why)
        added = counted(sum(bool(example.want) for example in found.examples), "example")
        verdict = (
            f"With {added} more, its doctests catch {found.caught} of "
            f"{counted(found.planted, 'planted bug')}. They record what it does today: check each."
        )
        return replace(result, verdict=verdict)

    def _following(self, job: Job, earlier: Result | None) -> Loop:
        return Proposal(self._tools, job)
