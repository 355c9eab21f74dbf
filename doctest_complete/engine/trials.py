"""Try one piece of code: the gates that need no run, then the contract, then the probes."""

from __future__ import annotations

import re
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from doctest_complete.contract.inputs import set_up_for
from doctest_complete.contract.judging.diagnosis import diagnose
from doctest_complete.contract.judging.gaming import gamed
from doctest_complete.contract.judging.judge import judge
from doctest_complete.dialogue.fixes import foreign_imports
from doctest_complete.engine.contract import Contract
from doctest_complete.protocols.runner import Outcome, Program, Runner, Trial
from doctest_complete.result import Check
from doctest_complete.source.imports import undefined_name
from doctest_complete.target.placement import problem, program
from doctest_complete.target.target import Target
from doctest_complete.values import Example, Failure

#: A probe is the engine's own idea, so it gets this long, plus a few times the quickest trial.
PROBE_SECONDS = 0.4
PATIENCE = 5


@dataclass(frozen=True)
class Run:
    """How a piece of code did against one contract."""

    contract: Contract
    #: One of each for every example of the contract; no outcomes where nothing was run.
    checks: tuple[Check, ...]
    outcomes: tuple[Outcome, ...] = ()
    probes: Mapping[str, Outcome] = field(default_factory=dict)
    failure: Failure | None = None
    diagnosis: str = ""
    #: Why the code cannot be delivered at all.
    rejected: str = ""
    #: Why the examples that count could not be run, through no fault of the code.
    obstacle: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def failing(self) -> list[Check]:
        """The failed examples that count. A crash says the most, so those come first."""
        crashes = self.crashes
        return [*crashes, *(check for check in self._failed.values() if check not in crashes)]

    @property
    def crashes(self) -> list[Check]:
        """The failed examples on which the code gave no answer at all."""
        return [c for label, c in self._failed.items() if c.fault and label not in self.answers]

    @cached_property
    def _failed(self) -> dict[str, Check]:
        contract = self.contract
        return {
            label: check
            for label, example, check in zip(
                contract.labels, contract.examples, self.checks, strict=True
            )
            if check.passed is False and contract.counts(example)
        }

    @property
    def sound(self) -> bool:
        return not (self.rejected or self.failure)

    def proven_by(self, *origins: str) -> bool:
        """Whether an example of one of these origins executed the code, and passed."""
        pairs = zip(self.checks, self.outcomes, strict=False)
        return any(c.passed and outcome.reached and c.origin in origins for c, outcome in pairs)

    def passed(self, *origins: str) -> int:
        return sum(bool(check.passed) for check in self.checks if check.origin in origins)

    @cached_property
    def answers(self) -> dict[str, Outcome]:
        """What the code gave on each input where it neither crashed nor was stopped."""
        tried = zip(self.contract.labels, self.contract.examples, self.outcomes, strict=False)
        given = {label: outcome for label, example, outcome in tried if example.want}
        return {call: o for call, o in {**given, **self.probes}.items() if _is_answer(o)}


class Trials:
    def __init__(
        self, target: Target, runner: Runner, timeout: float, modules: Collection[str] | None
    ) -> None:
        """`modules` are the third-party ones that code may import; None allows any."""
        self._target = target
        self._runner = runner
        self._timeout = timeout
        self._modules = modules
        self._quickest: float | None = None
        self._runs: dict[tuple[str, Contract], Run] = {}

    def run(self, code: str, contract: Contract) -> Run:
        if (code, contract) not in self._runs:
            self._runs[code, contract] = self._refusal(code, contract) or self._try(code, contract)
        return self._runs[code, contract]

    def varies(self, code: str, run: Run) -> bool:
        """Whether code that looks as if it might vary does so."""
        # Strings that went through a set change order only from one process to the next.
        if any(re.match(r"[\[({]+'.*, ", outcome.got) for outcome in run.answers.values()):
            return True
        calls = list(run.answers)
        trial = self._calls(program(self._target, code), calls * 2, self._timeout)
        outputs = [outcome.got for outcome in trial.outcomes]
        return outputs[: len(calls)] != outputs[len(calls) :]

    def _refusal(self, code: str, contract: Contract) -> Run | None:
        unrun = not_run(contract)
        if not code.strip():
            why = "The reply holds no code."
            return replace(unrun, failure="SYNTAX", diagnosis=why, rejected=why)
        if fault := problem(self._target, code):
            where = f" at `{fault.failing_line_code}`" if fault.failing_line_code else ""
            why = f"{fault.error_type}{where}: {fault.error_message}."
            return replace(unrun, failure="SYNTAX", diagnosis=why, rejected=why)
        if contract.examples and (why := gamed(self._target, code, contract.examples)):
            return replace(unrun, diagnosis=why, rejected=why)
        allowed = self._modules
        if allowed is not None and (foreign := foreign_imports(self._target, code, allowed)):
            why = f"It imports {', '.join(foreign)}, which neither prompt nor notebook has."
            return replace(unrun, failure="IMPORT", diagnosis=why)
        return None

    def _try(self, code: str, contract: Contract) -> Run:
        if not contract.examples and not contract.probes:
            return not_run(contract)
        module = program(self._target, code)
        run = not_run(contract)
        if contract.examples:
            run = self._examples(module, contract)
        stopped = any(outcome.halt in ("timeout", "crash") for outcome in run.outcomes)
        # Probes cannot raise a candidate that fails the user's examples.
        if contract.probes and not (stopped or run.obstacle or (contract.own and run.failure)):
            run = self._probes(module, run)
        return run

    def _examples(self, module: Program, contract: Contract) -> Run:
        # Once one candidate has finished the drafts, an endless loop need not be waited out.
        hurried = contract.probes and not contract.own and self._quickest is not None
        started = time.monotonic()
        trial = self._runner.run(
            module, contract.examples, self._short_timeout if hurried else self._timeout
        )
        if all(outcome.halt is None and outcome.fault is None for outcome in trial.outcomes):
            elapsed = time.monotonic() - started
            self._quickest = min(elapsed, self._quickest or elapsed)
        run = replace(not_run(contract), warnings=_warnings(trial))
        if fault := trial.load_fault:
            why = f"The code around it does not load: {fault.error_type}: {fault.error_message}."
            return replace(run, obstacle=why)
        trial = replace(trial, outcomes=tuple(_excused(each, trial) for each in trial.outcomes))
        changes = dict(contract.changes)
        checks = tuple(
            replace(check, note=check.note or changes.get(check.source, ""))
            for check in map(judge, contract.examples, trial.outcomes)
        )
        run = replace(run, checks=checks, outcomes=trial.outcomes)
        if run.failing:
            return replace(run, failure=run.failing[0].failure, diagnosis=diagnose(run.failing[0]))
        return replace(run, obstacle=_blocked(run, trial))

    def _probes(self, module: Program, run: Run) -> Run:
        calls = run.contract.probes
        timeout = self._timeout if self._quickest is None else self._short_timeout
        trial = self._calls(module, calls, timeout)
        run = replace(run, probes=dict(zip(calls, trial.outcomes, strict=True)))
        if not run.contract.examples:
            run = replace(run, warnings=_warnings(trial))
        return run

    def _calls(self, module: Program, calls: Sequence[str], timeout: float) -> Trial:
        """A trial with one outcome for each call."""
        set_up = set_up_for(calls)
        examples = tuple(Example(source, origin="drafted") for source in (*set_up, *calls))
        trial = self._runner.run(module, examples, timeout)
        return replace(trial, outcomes=trial.outcomes[len(set_up) :])

    @property
    def _short_timeout(self) -> float:
        return min(self._timeout, PROBE_SECONDS + PATIENCE * (self._quickest or 0))


def not_run(contract: Contract) -> Run:
    return Run(contract, tuple(Check(e.source, e.want, e.origin) for e in contract.examples))


def _is_answer(outcome: Outcome) -> bool:
    """A value is an answer, and so is an exception that the code raises on purpose."""
    if outcome.halt:
        return False
    return not outcome.fault or bool(re.search(r"\braise\b", outcome.fault.failing_line_code))


def _excused(outcome: Outcome, trial: Trial) -> Outcome:
    """The code is not at fault for lacking a name that a skipped statement would have bound."""
    name = undefined_name(outcome.fault) if outcome.fault else ""
    unbound = name and any(
        re.search(rf"\bimport\b.*\b{name}\b|^\s*{name}\b", skipped.failing_line_code)
        for skipped in trial.skipped
    )
    return replace(outcome, halt="blocked") if unbound else outcome


def _blocked(run: Run, trial: Trial) -> str:
    """A blocked draft is merely dropped, so long as another example shows something."""
    pairs = zip(run.checks, run.outcomes, strict=True)
    blocked = [(check, outcome) for check, outcome in pairs if outcome.halt == "blocked"]
    if run.proven_by("user", "drafted", "observed"):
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
