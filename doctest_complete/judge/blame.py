"""Say what a trial found, and whose fault each failure is: the code's, the cell's or a guard's."""

from __future__ import annotations

import ast
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.judging.formatting import formatting_of
from doctest_complete.claims.judging.judge import judge, judge_strictly
from doctest_complete.claims.stated import checks_of
from doctest_complete.claims.stated.cell import has_assert, tests_called_by
from doctest_complete.claims.trees import nodes_in
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.cell import magics_in
from doctest_complete.holes.target import BLANKS
from doctest_complete.judge.broken import broken_examples, is_up_to_an_edit
from doctest_complete.judge.exercises import is_below_a_gap, undone
from doctest_complete.judge.findings import Findings, reached_by
from doctest_complete.judge.magic_lines import line_needed_by, may_bind
from doctest_complete.judge.reasons import Reason, Why
from doctest_complete.runner.plan import OWN_STATEMENTS
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Definition, as_module, first_line
from doctest_complete.values import Example, Fault
from doctest_complete.values.attempts import COUNTS_FOR_NOTHING, Check
from doctest_complete.values.trials import OWN_ERROR, Outcome, Program, Trial
from doctest_complete.values.words import listed, mentions, shortened

#: No change to the code can mend one of these, where other code raises it.
_BEYOND_THE_CODE = ("NameError", "ImportError", "ModuleNotFoundError", "SystemExit")
#: What `input` and `getpass` say where nobody types.
_NO_INPUT = ("EOF when reading a line", "")
_CALLED = f"The cell calls it in a way of its own, and it fails alone, {COUNTS_FOR_NOTHING}"
_log = logging.getLogger(__name__)
_IN_THE_CELL = ("statement", "call", "test", "elsewhere")


class Blame:
    def __init__(
        self, module: Program, trial: Trial, candidate: Candidate | None, *, strict: bool = False
    ) -> None:
        """There is no `candidate` for code that is already there. If `strict`, an output has to
        be spelt as plain doctest needs it."""
        self._module, self._trial, self._candidate = module, trial, candidate
        self._strict = strict

    def findings(self, contract: Contract, probes: Mapping[str, Outcome]) -> Findings:
        if fault := self._trial.load_fault:
            return self._unloaded(contract, fault)
        contract, outcomes = self._with_unforeseen(contract)
        checks = self._checks(contract, outcomes, probes)
        candidate = self._candidate
        broken = broken_examples(candidate, contract, checks, outcomes) if candidate else {}
        checks = tuple(c.unjudged() if at in broken else c for at, c in enumerate(checks))
        checks, excuses = self._excused(contract, checks, outcomes)
        ran = (*(outcome for _, outcome in self.stumbles), *self._trial.outcomes)
        found = Findings(
            contract,
            checks,
            outcomes,
            warnings=self.warnings,
            held_back=self._held_back(contract),
            unfilled=dict(undone(candidate, ran)) if candidate else {},
            aside=tuple((checks[at].holes[0], words) for at, words in broken.items() if words),
        )
        # Right code is never called wrong for a fault of the copy's.
        pairs = zip(checks, outcomes, strict=True)
        doubts = [self._doubt(outcome) for check, outcome in pairs if check in found.failing]
        if doubts and all(doubts):
            unsure = tuple(check if check.passed else check.unjudged() for check in checks)
            return replace(found, checks=unsure, obstacle=doubts[0])
        if found.failing:
            return found.diagnosed()
        obstacles = chain(self._raising(), excuses)
        return replace(found, obstacle=next(obstacles, None) or self._blocked(found))

    def _unloaded(self, contract: Contract, fault: Fault) -> Findings:
        """An import or a constant that came with the new code is the code's own."""
        found = replace(Findings.unrun(contract), warnings=self.warnings)
        outcome = self._trial.outcomes[0]
        if fault.error_type == OWN_ERROR:
            _log.error("A trial failed:\n%s", fault.traceback)
            return replace(found, obstacle=Why.OWN_ERROR.of(fault.error_message))
        stands = {span.hole for span in self._module.focus or () if fault.line_number in span.lines}
        if "" not in stands or fault.file_path != self._module.filename or outcome.doubt:
            return replace(found, obstacle=Why.UNLOADED.of(fault.brief))
        if outcome.halt == "blocked":
            why = Why.BLOCKED.of(fault.failing_line_code, fault.error_message)
            return replace(found, obstacle=why)
        check = judge_strictly(Example("The cell", form="call"), outcome)
        return replace(found, failure=check.failure, diagnosis=diagnose(check))

    def _checks(
        self, contract: Contract, outcomes: Sequence[Outcome], probes: Mapping[str, Outcome]
    ) -> tuple[Check, ...]:
        candidate, changes = self._candidate, dict(contract.changes)
        if candidate is None:
            return checks_of(contract.examples, outcomes)
        keys = candidate.template.keys

        def judged(example: Example, outcome: Outcome) -> Check:
            # No doctest runner reads a pair in the prose, so it has no spelling to keep to.
            if self._strict and example.form != "pair":
                return judge_strictly(example, outcome)
            key = next(key for key in (example.scope, *outcome.reached, keys[0]) if key in keys)
            target = candidate.template.target(key)
            own = formatting_of(candidate, example, outcome)
            return judge(example, outcome, f"{target.name} {target.prose}", own)

        checks = checks_of(contract.examples, outcomes, judged, probes)
        found = []
        for at, (example, check) in enumerate(zip(contract.examples, checks, strict=True)):
            reached = reached_by(contract.examples, outcomes, at)
            holes = (example.scope,) if example.scope in keys else reached or keys
            check = replace(check, holes=holes, note=check.note or changes.get(check.source, ""))
            waits = not set(reached).isdisjoint(candidate.empty)
            found.append(check.unjudged() if waits else check)
        return tuple(found)

    @property
    def warnings(self) -> tuple[str, ...]:
        # A statement that failed as an example is reported as one.
        judged = [o.fault for o in self._trial.outcomes if o.halt != "blocked"]
        stopped = (o for _, o in self.stumbles if o.fault not in judged)
        skipped = (
            f"Skipped in the trials: `{o.fault.failing_line_code}` ({o.fault.brief})."
            for o in stopped
            if o.fault and not (o.halt and o.lacks) and (o.halt or not o.reached)
        )
        uncopied = (
            f"`{name}` cannot be copied for a trial ({reason}); --isolation kernel uses it live."
            for name, reason in self._trial.uncopied
        )
        return (*skipped, *uncopied)

    @cached_property
    def stumbles(self) -> list[tuple[ast.stmt, Outcome]]:
        """The top-level statements that failed, or were as good as blocked."""
        failed = {(each.line, each.column): each.outcome for each in self._trial.stumbles}
        return [
            (node, self._unless_waiting(outcome, has_assert(node)))
            for node in (self._body if failed else ())
            if (outcome := failed.get((first_line(node), node.col_offset)))
        ]

    @cached_property
    def _body(self) -> list[ast.stmt]:
        return tree_of(self._module.source).body

    @cached_property
    def _magics(self) -> str:
        return magics_in(self._candidate.template.text) if self._candidate else ""

    def _doubt(self, outcome: Outcome) -> Reason | None:
        """The copy may be at fault, or a magic line that would have set the scene."""
        if outcome.doubt:
            return Why.DOUBTED.of(outcome.doubt)
        if self._candidate is None or not self._magics:
            return None
        line = line_needed_by(self._candidate.code, self._magics, outcome.fault or Fault("", ""))
        return Why.UNRUN_LINE.of(line) if line else None

    def _unless_waiting(self, outcome: Outcome, expects: bool) -> Outcome:
        """What lacks a name that a magic line binds, or waits for typing, is as good as blocked.

        New code that waits is wrong only where the statement `expects` something of it.
        """
        fault = outcome.fault
        if outcome.passed or outcome.halt or fault is None:
            return outcome
        is_bound = may_bind(self._magics, outcome.lacks)
        is_users = self._candidate and fault.failing_line_code in self._candidate.template.text
        is_new = expects and outcome.reached and self._is_in_new_code(fault) and not is_users
        is_typed = fault.error_type == "EOFError" and fault.error_message in _NO_INPUT
        if is_bound or (is_typed and not is_new):
            return replace(outcome, halt="blocked")
        return outcome

    def _with_unforeseen(self, contract: Contract) -> tuple[Contract, tuple[Outcome, ...]]:
        """Add the statements that failed in the code, though nothing showed that they call it.

        One that ran out of time and asserts nothing may be the cell's real work.
        """
        known = {example.source for example in contract.examples}
        more = [
            (Example(self._text(node), line=node.lineno, form="call"), outcome)
            for node, outcome in self.stumbles
            if outcome.reached and self._text(node) not in known
            if not outcome.halt or (outcome.halt in ("timeout", "crash") and has_assert(node))
            if self._module.new_lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1))
        ]
        examples = (*contract.examples, *(example for example, _ in more))
        expects = (example.form != "call" for example in contract.examples)
        foreseen = map(self._unless_waiting, self._trial.outcomes, expects)
        outcomes = (*foreseen, *(outcome for _, outcome in more))
        return replace(contract, examples=examples), outcomes

    def _excused(
        self, contract: Contract, checks: tuple[Check, ...], outcomes: tuple[Outcome, ...]
    ) -> tuple[tuple[Check, ...], list[Reason]]:
        """Take back the failures that no repair could mend, and say why the cell still fails."""
        kept, reasons = [], []
        for at, (example, check) in enumerate(zip(contract.examples, checks, strict=True)):
            outcome = outcomes[at]
            is_apart = not (reached_by(contract.examples, outcomes, at) or self._refutes(check))
            is_upset = check.failure == "UNEXPECTED_EXCEPTION" or outcome.halt == "not run"
            if example.form == "test" and is_upset and self._is_called(at, checks, outcomes):
                check = replace(check.unjudged(), note=_CALLED)
            elif check.failure == "TIMEOUT" and example.form == "blanks" and self._long_loop:
                reasons.append(Why.LONG_LOOP.of(self._long_loop))
                check = check.unjudged()
            elif check.passed is False and example.form in _IN_THE_CELL:
                is_apart &= not is_below_a_gap(self._candidate, outcome.fault)
                is_apart &= not is_up_to_an_edit(self._candidate, outcome.fault)
                if is_apart or self._is_beyond_the_code(check, outcome):
                    reasons.append(Why.FAILS_ELSEWHERE.of(diagnose(check)))
                    check = check.unjudged()
            elif outcome.halt == "not run" and outcome.fault:
                reasons.append(Why.UNRUNNABLE.of(check.source, outcome.fault.error_message))
            kept.append(check)
        return tuple(kept), reasons

    @cached_property
    def _long_loop(self) -> str:
        """The header of a ``for`` that ran out of time, in a cell that cannot loop for ever."""
        slow = (node for node, outcome in self.stumbles if outcome.halt == "timeout")
        loops = [self._text(node) for node in slow if isinstance(node, ast.For)]
        may_hang = nodes_in(as_module(*self._body), ast.While)
        return loops[0].partition("\n")[0] if loops and not may_hang else ""

    def _is_called(self, at: int, checks: Sequence[Check], outcomes: Sequence[Outcome]) -> bool:
        """The cell may expect a test to raise, or give it what it needs to get to the code."""
        calls = (
            tests_called_by(check.source, self._module.source)
            for check, outcome in zip(checks, outcomes, strict=True)
            if check.form in OWN_STATEMENTS and outcome.reached and not outcome.halt
        )
        test = checks[at].source
        return any(each[test] or not outcomes[at].reached for each in calls if test in each)

    def _refutes(self, check: Check) -> bool:
        """A use of a call can fail before any line runs: a generator starts only when read."""
        fault = check.fault.brief if check.fault else ""
        yields = self._candidate is not None and mentions(self._candidate.code, "yield")
        is_false = fault.startswith("AssertionError") or (yields and "'generator'" in fault)
        return is_false and (
            not self._candidate or bool(self._candidate.template.called_in(check.source))
        )

    def _is_beyond_the_code(self, check: Check, outcome: Outcome) -> bool:
        fault = outcome.fault
        if outcome.halt == "timeout" and check.holes == (BLANKS,):
            # With no new function to be slow, it is the user's own statement that is.
            return fault is None or not self._is_in_new_code(fault)
        if fault is None or fault.error_type not in _BEYOND_THE_CODE:
            return False
        return not self._is_in_new_code(fault)

    def _is_in_new_code(self, fault: Fault) -> bool:
        module = self._module
        return fault.file_path == module.filename and fault.line_number in module.new_lines

    def _raising(self) -> Iterator[Reason]:
        """Neither a window onto a file nor a cell with empty holes is meant to run whole."""
        cell = self._candidate
        is_whole = cell and not (
            cell.template.first.layout.window or (cell.empty and cell.fillings)
        )
        for node, outcome in self.stumbles if is_whole else ():
            if (fault := outcome.fault) is None:
                continue
            exits = fault.error_type == "SystemExit"
            if exits and "unittest.main(" in fault.failing_line_code:
                yield Why.TESTS_EXIT.of()
            elif exits or not outcome.halt:
                statement = shortened(self._text(node).partition("\n")[0], 100)
                yield Why.CELL_RAISES.of(statement, fault.brief)

    def _held_back(self, contract: Contract) -> tuple[str, ...]:
        """The statements that a guard stopped, and those that need what they would have done."""
        calls = {example.source for example in contract.examples}
        # One that only lacks a magic line's name may run, unless it uses the untried code.
        stopped = [
            self._body.index(node)
            for node, outcome in self.stumbles
            if outcome.halt == "blocked" and (not outcome.lacks or self._text(node) in calls)
        ]
        held = (self._body[at] for at in Flow(self._body).dependents(stopped)) if stopped else ()
        return tuple(self._text(node) for node in held if not isinstance(node, Definition))

    def _blocked(self, found: Findings) -> Reason | None:
        """A draft or a mere call may be blocked, so long as another example shows something."""
        pairs = zip(found.checks, found.outcomes, strict=True)
        blocked = [(check, outcome) for check, outcome in pairs if outcome.halt == "blocked"]
        if found.has_run:
            blocked = [(c, o) for c, o in blocked if c.origin == "user" and c.form != "call"]
        elif not found.contract.own:
            blocked = [(c, o) for c, o in blocked if c.form != "call"]
        if not blocked:
            return None
        if self._trial.uncopied:
            return Why.UNCOPIED.of(listed([f"`{name}`" for name, _ in self._trial.uncopied]))
        check, outcome = blocked[0]
        if outcome.lacks:
            return Why.LACKS.of(check.source, outcome.lacks)
        fault, rows = outcome.fault or Fault("", "no reason"), check.source.split("\n")
        line = fault.failing_line_code if rows[1:] else ""
        return Why.BLOCKED.of(line or rows[-1].strip(), fault.error_message)

    def _text(self, node: ast.stmt) -> str:
        return ast.get_source_segment(self._module.source, node) or ast.unparse(node)
