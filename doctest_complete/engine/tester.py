"""Try one piece of code: the gates that need no run, then the contract, then the probes."""

from __future__ import annotations

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from doctest_complete.contract.inputs import set_up_for
from doctest_complete.contract.judging.diagnosis import diagnose
from doctest_complete.contract.judging.gaming import gamed
from doctest_complete.contract.judging.judge import judge
from doctest_complete.dialogue.fixes import foreign_imports
from doctest_complete.engine.contract import Contract
from doctest_complete.engine.findings import Findings
from doctest_complete.protocols.runner import Outcome, Program, Runner, Trial
from doctest_complete.source.imports import undefined_name
from doctest_complete.target.placement import problem, program
from doctest_complete.target.target import Target
from doctest_complete.values import Example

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

    def run(self, code: str, contract: Contract, *, sealed: bool = False) -> Findings:
        """A `sealed` run has none of the user's data."""
        key = code, contract, sealed
        if key not in self._known:
            self._known[key] = self._refusal(code, contract) or self._try(code, contract, sealed)
        return self._known[key]

    def varies(self, code: str, found: Findings) -> bool:
        """Whether code that looks as if it might vary does so."""
        # Strings that went through a set change order only from one process to the next.
        if any(re.match(r"[\[({]+'.*, ", outcome.got) for outcome in found.answers.values()):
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
        if contract.examples and (why := gamed(self.target, code, contract.examples)):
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
        found = Findings.unrun(contract)
        if contract.examples:
            found = self._examples(module, contract)
        stopped = any(outcome.halt in ("timeout", "crash") for outcome in found.outcomes)
        # Probes cannot raise a candidate that fails the user's examples.
        if contract.probes and not (stopped or found.obstacle or (contract.own and found.failure)):
            found = self._probes(module, found)
        return found

    def _examples(self, module: Program, contract: Contract) -> Findings:
        # Once one candidate has finished the drafts, an endless loop need not be waited out.
        hurried = contract.probes and not contract.own and self._quickest is not None
        started = time.monotonic()
        trial = self._runner.run(
            module, contract.examples, self._short_timeout if hurried else self._timeout
        )
        if not module.sealed and not any(each.halt or each.fault for each in trial.outcomes):
            elapsed = time.monotonic() - started
            self._quickest = min(elapsed, self._quickest or elapsed)
        found = replace(Findings.unrun(contract), warnings=_warnings(trial))
        if fault := trial.load_fault:
            why = f"The code around it does not load: {fault.error_type}: {fault.error_message}."
            return replace(found, obstacle=why)
        trial = replace(
            trial, outcomes=tuple(_without_blame(each, trial) for each in trial.outcomes)
        )
        changes = dict(contract.changes)
        checks = tuple(
            replace(check, note=check.note or changes.get(check.source, ""))
            for check in map(judge, contract.examples, trial.outcomes)
        )
        found = replace(found, checks=checks, outcomes=trial.outcomes)
        # Right code is never called wrong for a fault of the copy's.
        pairs = zip(checks, trial.outcomes, strict=True)
        doubts = [outcome.doubt for check, outcome in pairs if check in found.failing]
        if doubts and all(doubts):
            unsure = tuple(replace(c, passed=c.passed or None, failure=None) for c in checks)
            why = f"{doubts[0]} --isolation kernel tries it on the live objects."
            return replace(found, checks=unsure, obstacle=why, needs_kernel=True)
        if found.failing:
            return replace(
                found, failure=found.failing[0].failure, diagnosis=diagnose(found.failing[0])
            )
        obstacle = _blocked(found, trial)
        return replace(found, obstacle=obstacle, needs_kernel=bool(obstacle))

    def _probes(self, module: Program, found: Findings) -> Findings:
        calls = found.contract.probes
        timeout = self._timeout if self._quickest is None else self._short_timeout
        trial = self._calls(module, calls, timeout)
        found = replace(found, probes=dict(zip(calls, trial.outcomes, strict=True)))
        if not found.contract.examples:
            found = replace(found, warnings=_warnings(trial))
        return found

    def _calls(self, module: Program, calls: Sequence[str], timeout: float) -> Trial:
        """A trial with one outcome for each call."""
        set_up = set_up_for(calls)
        examples = tuple(Example(source, origin="drafted") for source in (*set_up, *calls))
        trial = self._runner.run(module, examples, timeout)
        return replace(trial, outcomes=trial.outcomes[len(set_up) :])

    @property
    def _short_timeout(self) -> float:
        return min(self._timeout, PROBE_SECONDS + PATIENCE * (self._quickest or 0))


def _without_blame(outcome: Outcome, trial: Trial) -> Outcome:
    """The code is not at fault for lacking a name that a skipped statement would have bound."""
    name = undefined_name(outcome.fault) if outcome.fault else ""
    unbound = name and any(
        re.search(rf"\bimport\b.*\b{name}\b|^\s*{name}\b", skipped.failing_line_code)
        for skipped in trial.skipped
    )
    return replace(outcome, halt="blocked") if unbound else outcome


def _blocked(found: Findings, trial: Trial) -> str:
    """A blocked draft is merely dropped, so long as another example shows something."""
    pairs = zip(found.checks, found.outcomes, strict=True)
    blocked = [(check, outcome) for check, outcome in pairs if outcome.halt == "blocked"]
    if found.proven_by("user", "drafted", "observed"):
        blocked = [pair for pair in blocked if pair[0].origin == "user"]
    if not blocked:
        return ""
    if trial.uncopied:
        names = ", ".join(f"`{name}`" for name, _ in trial.uncopied)
        return f"{names} cannot be copied for a trial; --isolation kernel uses the live objects."
    check, outcome = blocked[0]
    if outcome.fault and (name := undefined_name(outcome.fault)):
        return f"`{check.source}` needs `{name}`, and the statement that binds it could not run."
    cause = f" ({outcome.fault.error_message})" if outcome.fault else ""
    return (
        f"A guard stopped `{check.source}`{cause}. Trials cannot use the network, start programs "
        "or write outside their temp folder; --isolation kernel runs without guards."
    )


def _warnings(trial: Trial) -> tuple[str, ...]:
    skipped = (
        f"Skipped in the trials: `{fault.failing_line_code}` "
        f"({fault.error_type}: {fault.error_message})."
        for fault in trial.skipped
    )
    uncopied = (
        f"`{name}` cannot be copied for a trial ({reason}); --isolation kernel uses it live."
        for name, reason in trial.uncopied
    )
    return (*skipped, *uncopied)
