"""Let the model correct a draft of its own, when the strategy allows that."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from doctest_complete.contract.drafts import read_drafts
from doctest_complete.engine.contract import Contract
from doctest_complete.engine.job import Job
from doctest_complete.engine.trials import Run
from doctest_complete.values import Example


class Revisions:
    def __init__(self, job: Job) -> None:
        self._job = job
        #: For each failure, the fixes that it has survived.
        self._survived: Counter[str] = Counter()
        self._questioned: set[str] = set()

    def count_fix(self, best: Run) -> None:
        """A fix has been tried, and this is how the best candidate now does."""
        self._survived[_failure_key(best)] += 1

    def survived(self, run: Run) -> int:
        return self._survived[_failure_key(run)]

    def next_to_question(self, run: Run) -> Example | None:
        """The draft that the code fails, unless it is too early to doubt it or it was asked."""
        key = _failure_key(run)
        doubted = next((each for each in self._doubted(run) if each.source == key), None)
        if doubted is None or key in self._questioned:
            return None
        self._questioned.add(key)
        return doubted

    def corrected(self, run: Run, reply: str) -> Contract:
        """The contract, with the outputs that the reply gives for the drafts in doubt."""
        contract, doubted = run.contract, self._doubted(run)
        if not doubted:
            return contract
        bare = replace(self._job.target, examples=())
        written = read_drafts(reply, bare, self._job.context.names)
        wants = {example.source: example.want for example in written.examples if example.want}
        for old in doubted:
            if wants.get(old.source, old.want) != old.want:
                new = replace(old, want=wants[old.source], origin="drafted")
                contract = contract.changing(old, new, f"The model first drafted {old.want}.")
        return contract

    def _doubted(self, run: Run) -> list[Example]:
        strategy = self._job.strategy
        if strategy.compares:  # There the candidates' votes settle it.
            return []
        failing = {check.source for check in run.failing if check.origin != "user"}
        return [
            example
            for example in run.contract.examples
            if example.source in failing
            and example.origin != "user"
            and self._survived[example.source] >= strategy.fixes_before_revision
        ]


def _failure_key(run: Run) -> str:
    """What makes two failures the same one: the example, or else the diagnosis."""
    return run.failing[0].source if run.failing else run.diagnosis
