"""Try a candidate: the gates that need no run, then the contract, then the probes."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from doctest_complete.claims.contract import Contract, with_inputs_for_promises
from doctest_complete.claims.inputs import set_up_for
from doctest_complete.claims.judging.rewriting import prints_in_any_order
from doctest_complete.holes.candidate import Candidate
from doctest_complete.judge.blame import Blame
from doctest_complete.judge.broken import with_unrunnable
from doctest_complete.judge.evidence import Scales
from doctest_complete.judge.exercises import with_gaps
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.indirect import Scout
from doctest_complete.judge.refusal import refusal
from doctest_complete.runner.options import reseed
from doctest_complete.runner.set_order import makes_a_set
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.lines import masked
from doctest_complete.tables.matching import HASHING
from doctest_complete.values import Example
from doctest_complete.values.trials import Outcome, Program, Runner, Trial, report
from doctest_complete.values.words import mentions, words_in

#: A probe is the engine's own idea, so it gets this long, plus a few times the quickest trial.
PROBE_SECONDS = 0.4
PATIENCE = 5
_BY_LUCK = "It passes only in one order of a set, and each kernel has another."
_ROWS_BY_LUCK = "It passes only on some runs, as polars gives the rows in any order: sort them."
_HASH_SEEDS = range(1, 6)
#: An example on two groups passes this often by luck once in 256 times.
_REPEATS = 7
_DOCTESTS = ("doctest", "elsewhere", "pair", "property")


class Examiner:
    def __init__(
        self,
        runner: Runner,
        timeout: float,
        modules: Collection[str] | None = None,
        *,
        strict: bool = False,
    ) -> None:
        """`modules` are the third-party ones that code may import; None allows any.

        If `strict`, an output has to be spelt as plain doctest needs it.
        """
        self.runner, self.timeout = runner, timeout
        self._modules, self._strict = modules, strict
        self._quickest: float | None = None
        self._known: dict[tuple[Candidate, Contract, bool], Findings] = {}
        self._scales = Scales(
            lambda module, examples: self._run(module, examples, timeout),
            lambda module, examples: self._run(module, examples, self._short_timeout),
        )
        self._scout = Scout(lambda module, examples: self._run(module, examples, timeout))
        self._probed: dict[tuple[Candidate, bool], dict[str, Outcome]] = {}
        self._repeated: dict[tuple[Candidate, tuple[str, ...]], tuple[Outcome, ...]] = {}

    def examine(
        self, candidate: Candidate, contract: Contract, *, sealed: bool = False
    ) -> Findings:
        """A `sealed` run has none of the user's data."""
        key = candidate, contract, sealed
        if key not in self._known:
            found = refusal(candidate, contract, self._modules)
            if found is None:
                found = with_gaps(self._try(candidate, contract, sealed), candidate)
                found = with_unrunnable(found, candidate)
            self._known[key] = found
        return self._known[key]

    def examine_existing(
        self, module: Program, claims: Sequence[Example], name: str = ""
    ) -> Findings:
        """The same for code that is in a file or in the notebook, and so has no cell of its own."""
        contract = Contract(tuple(claims), len(claims))
        if not claims:
            return Findings.unrun(contract)
        trial = self._run(module, contract.examples, self.timeout)
        return Scales(self._scales.run).weighed(
            Blame(module, trial, None).findings(contract, {}), module, name
        )

    def varies(self, candidate: Candidate, found: Findings) -> bool:
        """Whether code that looks as if it might vary does so."""
        calls, module = list(found.answers), candidate.program
        first = [each.got for each in self.calls(module, calls, self.timeout).outcomes]
        again = self.calls(replace(module, turns_sets=True), calls * 2, self.timeout).outcomes
        return [each.got for each in again] != first * 2 or any(map(prints_in_any_order, first))

    def is_repeatable(self, candidate: Candidate, found: Findings) -> bool:
        """Whether its probes give the same in another trial, whatever the code looks like."""
        key = candidate, tuple(found.probes)
        if found.probes and key not in self._repeated:
            trial = self.calls(candidate.program, key[1], self._short_timeout)
            self._repeated[key] = trial.outcomes
        pairs = zip(found.probes.values(), self._repeated.get(key, ()), strict=True)
        return all(a.canonical == b.canonical for a, b in pairs if a.is_answer and b.is_answer)

    def _try(self, candidate: Candidate, contract: Contract, sealed: bool) -> Findings:
        # On the live objects, the cell is not run merely to look for claims.
        if not sealed and (contract.is_testable or not self.runner.is_live):
            contract = self._scout.widened(contract, candidate)
        if not contract.is_testable:
            return Findings.unrun(contract)
        if not (sealed or self.runner.is_live or candidate.empty):
            contract = self._scales.with_checking_calls(contract, candidate.program)
        if not (contract.probes or self.runner.is_live):
            contract = with_inputs_for_promises(contract, candidate.template)
        module = replace(candidate.program, sealed=sealed)
        blame = Blame(module, self._examples(module, contract), candidate, strict=self._strict)
        # What a probe once showed about a promise still holds when the probes are left out.
        earlier = self._probed.setdefault((candidate, sealed), {})
        found = blame.findings(contract, earlier)
        if found.sound and (unlucky := self._unlucky(module, contract, candidate)):
            blame, luck = unlucky
            found = blame.findings(contract, earlier)
            found = replace(found, diagnosis=f"{found.diagnosis} {luck}")
        stopped = any(outcome.halt in ("timeout", "crash") for outcome in found.outcomes)
        # Probes cannot raise a candidate that fails the user's examples.
        is_lost = contract.own and any(check.form != "promise" for check in found.failing)
        if contract.probes and not (stopped or found.obstacle or is_lost or candidate.empty):
            timeout = self.timeout if self._quickest is None else self._short_timeout
            trial = self.calls(module, contract.probes, timeout)
            probes = dict(zip(contract.probes, trial.outcomes, strict=True))
            earlier.update(probes)
            if contract.examples:
                found = replace(blame.findings(contract, earlier), probes=probes)
            else:
                found = replace(
                    found, probes=probes, warnings=Blame(module, trial, candidate).warnings
                )
        if module.focus and not sealed:
            found = self._scales.weighed(self._scales.without_hopeless(found, module), module)
        return _with_changes(found, earlier.values())

    def _unlucky(
        self, module: Program, contract: Contract, candidate: Candidate
    ) -> tuple[Blame, str] | None:
        """A trial that fails with its sets or polars' groups in another order, and which it is.

        Turning the sets is quick, but unsure.
        """

        def failed(changed: Program) -> Blame | None:
            trial = self._examples(changed, contract)
            blame = Blame(module, trial, candidate, strict=self._strict)
            is_slow = any(each.halt == "timeout" for each in trial.outcomes)
            return blame if blame.findings(contract, {}).failing and not is_slow else None

        if self.runner.is_live:
            return None
        tree, runs = tree_of(module.source), list[tuple[Program, str]]()
        words = words_in(masked(module.source))
        if ("group_by" in words or mentions(module.source, "pl")) and HASHING.intersection(words):
            runs += [(module, _ROWS_BY_LUCK)] * _REPEATS
        if makes_a_set(tree) and failed(replace(module, turns_sets=True)):
            runs += ((replace(module, hash_seed=seed), _BY_LUCK) for seed in _HASH_SEEDS)
        return next(((blame, luck) for each, luck in runs if (blame := failed(each))), None)

    def _examples(self, module: Program, contract: Contract) -> Trial:
        if not contract.examples:
            return Trial(())
        # Once one candidate has finished the drafts, an endless loop need not be waited out.
        is_users = any(example.origin == "user" for example in contract.examples)
        hurried = contract.probes and not is_users and self._quickest is not None
        started = time.monotonic()
        trial = self._run(
            module, contract.examples, self._short_timeout if hurried else self.timeout
        )
        if not module.sealed and not any(each.fault for each in trial.outcomes):
            elapsed = time.monotonic() - started
            self._quickest = min(elapsed, self._quickest or elapsed)
        return trial

    def _run(self, module: Program, examples: tuple[Example, ...], timeout: float) -> Trial:
        trial = self._run_each_hole(module, examples, timeout)
        # Under pytest a test would not meet what the doctests leave behind.
        tests = [at for at, example in enumerate(examples) if example.form == "test"]
        has_failed = any(trial.outcomes[at].fault and not trial.outcomes[at].halt for at in tests)
        has_doctests = any(example.form in _DOCTESTS for example in examples)
        if has_failed and has_doctests and not (trial.load_fault or module.decoy):
            alone = self._run_each_hole(module, tuple(examples[at] for at in tests), timeout)
            return _with_outcomes(trial, tests, alone)
        return trial

    def _run_each_hole(
        self, module: Program, examples: tuple[Example, ...], timeout: float
    ) -> Trial:
        """An example that ends its trial costs the other holes nothing: they get a new one."""
        trial = self.runner.run(module, examples, timeout)
        outcomes, keys = trial.outcomes, {span.hole for span in module.focus or ()}
        ended = [at for at, each in enumerate(outcomes) if each.halt in ("timeout", "crash")]
        if trial.load_fault or not ended or len(keys - {""}) < 2:
            return trial
        scope = examples[ended[-1]].scope
        left = [at for at in range(ended[-1] + 1, len(examples)) if examples[at].scope != scope]
        if not left or outcomes[left[0]].halt != "not run":
            return trial
        rest = self._run_each_hole(module, tuple(examples[at] for at in left), timeout)
        return _with_outcomes(trial, left, rest)

    def calls(self, module: Program, calls: Sequence[str], timeout: float) -> Trial:
        """A trial with one outcome for each call."""
        sources = (*set_up_for(calls), *calls)
        examples = (report(reseed), *(Example(source, origin="drafted") for source in sources))
        trial = self.runner.run(module, examples, timeout)
        return replace(trial, outcomes=trial.outcomes[len(examples) - len(calls) :])

    @property
    def _short_timeout(self) -> float:
        return min(self.timeout, PROBE_SECONDS + PATIENCE * (self._quickest or 0))


def _with_outcomes(trial: Trial, places: Sequence[int], again: Trial) -> Trial:
    """The trial, with the outcomes of another for its examples at these places."""
    new = dict(zip(places, again.outcomes, strict=True))
    return replace(trial, outcomes=tuple(new.get(at, old) for at, old in enumerate(trial.outcomes)))


def _with_changes(found: Findings, probes: Iterable[Outcome]) -> Findings:
    """Note the arguments that the code changes, where the prose says nothing about that."""
    if any(example.form == "promise" for example in found.contract.examples):
        return found
    changes = dict.fromkeys(n for o in (*found.outcomes, *probes) for n in o.changed or ())
    warnings = (f"It changes its argument `{name}` in place." for name in changes)
    return replace(found, changes=tuple(changes), warnings=(*found.warnings, *warnings))
