"""Try one piece of code: the gates that need no run, then the contract, then the probes."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.inputs import set_up_for
from doctest_complete.claims.judging.gaming import gamed
from doctest_complete.engine.fixes import foreign_imports
from doctest_complete.holes.placement import problem, program
from doctest_complete.holes.target import Target
from doctest_complete.judge.blame import Blame
from doctest_complete.judge.findings import Findings
from doctest_complete.values import Example
from doctest_complete.values.trials import Outcome, Program, Runner, Trial

#: A probe is the engine's own idea, so it gets this long, plus a few times the quickest trial.
PROBE_SECONDS = 0.4
PATIENCE = 5


class Tester:
    def __init__(
        self, target: Target, runner: Runner, timeout: float, modules: Collection[str] | None
    ) -> None:
        """`modules` are the third-party ones that code may import; None allows any."""
        self.target = target
        self._runner = runner
        self._timeout = timeout
        self._modules = modules
        self._quickest: float | None = None
        self._known: dict[tuple[str, Contract, bool], Findings] = {}
        self._probed: dict[tuple[str, bool], dict[str, Outcome]] = {}

    def run(self, code: str, contract: Contract, *, sealed: bool = False) -> Findings:
        """A `sealed` run has none of the user's data."""
        key = code, contract, sealed
        if key not in self._known:
            self._known[key] = self._refusal(code, contract) or self._try(code, contract, sealed)
        return self._known[key]

    def varies(self, code: str, found: Findings) -> bool:
        """Whether code that looks as if it might vary does so."""
        # Strings that went through a set change order only from one process to the next.
        if any(outcome.holds_strings for outcome in found.answers.values()):
            return True
        calls = list(found.answers)
        trial = self._calls(program(self.target, code), calls * 2, self._timeout)
        outputs = [outcome.got for outcome in trial.outcomes]
        return outputs[: len(calls)] != outputs[len(calls) :]

    def _refusal(self, code: str, contract: Contract) -> Findings | None:
        unrun = Findings.unrun(contract)
        if not code.strip():
            why = "The reply holds no code."
            return replace(unrun, failure="SYNTAX", diagnosis=why, rejected=why)
        if fault := problem(self.target, code):
            where = f" at `{fault.failing_line_code}`" if fault.failing_line_code else ""
            why = f"{fault.error_type}{where}: {fault.error_message}."
            return replace(unrun, failure="SYNTAX", diagnosis=why, rejected=why)
        if contract.plain and (why := gamed(self.target, code, contract.plain)):
            return replace(unrun, diagnosis=why, rejected=why)
        allowed = self._modules
        if allowed is not None and (foreign := foreign_imports(self.target, code, allowed)):
            why = f"It imports {', '.join(foreign)}, which neither prompt nor notebook has."
            return replace(unrun, failure="IMPORT", diagnosis=why)
        return None

    def _try(self, code: str, contract: Contract, sealed: bool) -> Findings:
        if not contract.examples and not contract.probes:
            return Findings.unrun(contract)
        module = replace(program(self.target, code), sealed=sealed)
        blame = Blame(self.target, module, self._examples(module, contract))
        # What a probe once showed about a promise still holds when the probes are left out.
        earlier = self._probed.setdefault((code, sealed), {})
        found = blame.findings(contract, earlier)
        stopped = any(outcome.halt in ("timeout", "crash") for outcome in found.outcomes)
        # Probes cannot raise a candidate that fails the user's examples.
        is_lost = contract.own and any(check.form != "promise" for check in found.failing)
        if contract.probes and not (stopped or found.obstacle or is_lost):
            timeout = self._timeout if self._quickest is None else self._short_timeout
            trial = self._calls(module, contract.probes, timeout)
            probes = dict(zip(contract.probes, trial.outcomes, strict=True))
            earlier.update(probes)
            if contract.examples:
                found = replace(blame.findings(contract, earlier), probes=probes)
            else:
                warnings = Blame(self.target, module, trial).warnings
                found = replace(found, probes=probes, warnings=warnings)
        return _with_changes(found, earlier.values())

    def _examples(self, module: Program, contract: Contract) -> Trial:
        if not contract.examples:
            return Trial(())
        # Once one candidate has finished the drafts, an endless loop need not be waited out.
        is_users = any(example.origin == "user" for example in contract.examples)
        hurried = contract.probes and not is_users and self._quickest is not None
        started = time.monotonic()
        trial = self._runner.run(
            module, contract.examples, self._short_timeout if hurried else self._timeout
        )
        if not module.sealed and not any(each.fault for each in trial.outcomes):
            elapsed = time.monotonic() - started
            self._quickest = min(elapsed, self._quickest or elapsed)
        return trial

    def _calls(self, module: Program, calls: Sequence[str], timeout: float) -> Trial:
        """A trial with one outcome for each call."""
        set_up = set_up_for(calls)
        examples = tuple(Example(source, origin="drafted") for source in (*set_up, *calls))
        trial = self._runner.run(module, examples, timeout)
        return replace(trial, outcomes=trial.outcomes[len(set_up) :])

    @property
    def _short_timeout(self) -> float:
        return min(self._timeout, PROBE_SECONDS + PATIENCE * (self._quickest or 0))


def _with_changes(found: Findings, probes: Iterable[Outcome]) -> Findings:
    """Note the arguments that the code changes, where the prose says nothing about that."""
    if any(example.form == "promise" for example in found.contract.examples):
        return found
    changes = dict.fromkeys(n for o in (*found.outcomes, *probes) for n in o.changed or ())
    warnings = (f"It changes its argument `{name}` in place." for name in changes)
    return replace(found, changes=tuple(changes), warnings=(*found.warnings, *warnings))
