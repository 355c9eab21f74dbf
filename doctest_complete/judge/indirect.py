"""Find the claims that reach a hole through the code of an earlier cell, or through a registry.

The cell's text cannot show that, so a run does. The others are no part of the contract.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import chain

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.stated.cell import indirect_claims
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.target import STEP
from doctest_complete.judge.evidence import Run
from doctest_complete.values import Example


class Scout:
    def __init__(self, run: Run) -> None:
        self._run = run
        #: By the holes that were empty, the claims that ran and reached no code.
        self._apart: set[tuple[tuple[str, ...], tuple[Example, ...]]] = set()

    def widened(self, contract: Contract, candidate: Candidate) -> Contract:
        """With those that reach the candidate among the user's examples."""
        claims = self._unknown(contract, candidate)
        if not claims:
            return contract
        trial = self._run(candidate.program, tuple(chain(*claims)))
        outcomes, found = iter(trial.outcomes), list[Example]()
        for claim in claims:
            tried = list(zip(claim, outcomes, strict=False))
            if any(outcome.reached for _, outcome in tried):
                # A doctest with a free variable may be a property, which plain doctest cannot run.
                found += (e for e, outcome in tried if e.form == "test" or not outcome.lacks)
            elif not trial.load_fault and any(outcome.halt != "not run" for _, outcome in tried):
                self._apart.add((candidate.empty, claim))
        if not found:
            return contract
        examples = (*contract.examples[: contract.given], *found, *contract.drafts)
        own = contract.own or any(each.want or each.form == "test" for each in found)
        return replace(contract, examples=examples, given=contract.given + len(found), own=own)

    def _unknown(self, contract: Contract, candidate: Candidate) -> list[tuple[Example, ...]]:
        first = candidate.template.first
        if first.layout.window or first.key == STEP:
            return []
        targets = [target.qualname for target in candidate.template.targets]
        known = {each.scope or each.source for each in contract.examples}
        return [
            claim
            for claim in indirect_claims(first.skeleton, targets)
            if (claim[0].scope or claim[0].source) not in known
            if (candidate.empty, claim) not in self._apart
            # A trial that is made anyway runs the cell's statements, and finds those that fail.
            if not (claim[0].form in ("statement", "call") and contract.is_testable)
        ]
