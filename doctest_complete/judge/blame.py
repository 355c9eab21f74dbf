"""Say what a trial found, and whose fault each failure is: the code's, the cell's or a guard's."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.judging.judge import judge
from doctest_complete.claims.stated import checks_of
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.target import Target
from doctest_complete.judge.findings import Findings
from doctest_complete.source.bindings import changed_names, free_names, mentioned_names, tree_of
from doctest_complete.source.imports import is_importable
from doctest_complete.source.syntax import Definition, as_module, first_line
from doctest_complete.values import Example, Fault
from doctest_complete.values.attempts import Check
from doctest_complete.values.trials import Outcome, Program, Trial
from doctest_complete.values.words import listed, shortened

#: No change to the code can mend one of these, where other code raises it.
_BEYOND_THE_CODE = ("NameError", "ImportError", "ModuleNotFoundError", "SystemExit")
#: These bind names that their own line does not show.
_BINDS_ANYTHING = re.compile(r"%(run|pylab|store\s+-r\s*$)", re.MULTILINE)
_IN_THE_CELL = ("statement", "call", "test", "elsewhere")


class Blame:
    def __init__(self, target: Target, module: Program, trial: Trial) -> None:
        self._target, self._module, self._trial = target, module, trial

    def findings(self, contract: Contract, probes: Mapping[str, Outcome]) -> Findings:
        if fault := self._trial.load_fault:
            why = f"The code around it does not load: {fault.brief}."
            return replace(Findings.unrun(contract), obstacle=why, warnings=self.warnings)
        contract, outcomes = self._with_unforeseen(contract)
        changes, words = dict(contract.changes), f"{self._target.name} {self._target.prose}"
        checks = checks_of(contract.examples, outcomes, partial(judge, words=words), probes)
        checks = tuple(replace(c, note=c.note or changes.get(c.source, "")) for c in checks)
        checks, excuses = self._excused(contract, checks, outcomes)
        found = Findings(contract, checks, outcomes, warnings=self.warnings)
        found = replace(found, held_back=self._held_back(contract))
        # Right code is never called wrong for a fault of the copy's.
        doubts = [o.doubt for c, o in zip(checks, outcomes, strict=True) if c in found.failing]
        if doubts and all(doubts):
            unsure = tuple(replace(c, passed=c.passed or None, failure=None) for c in checks)
            why = f"{doubts[0]} --isolation kernel tries it on the live objects."
            return replace(found, checks=unsure, obstacle=why, needs_kernel=True)
        if found.failing:
            return replace(
                found, failure=found.failing[0].failure, diagnosis=diagnose(found.failing[0])
            )
        if why := next(self._raising(), "") or next(iter(excuses), ""):
            return replace(found, obstacle=why)
        why = self._blocked(found)
        return replace(found, obstacle=why, needs_kernel=bool(why))

    @property
    def warnings(self) -> tuple[str, ...]:
        # A statement that failed as an example is reported as one.
        judged = [o.fault for o in self._trial.outcomes if o.halt != "blocked"]
        stopped = (o for _, o in self._stumbles if o.fault not in judged)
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
    def _stumbles(self) -> list[tuple[ast.stmt, Outcome]]:
        failed = {each.line: self._unless_waiting(each.outcome) for each in self._trial.stumbles}
        nodes = self._body if failed else []
        return [(node, failed[first_line(node)]) for node in nodes if first_line(node) in failed]

    @cached_property
    def _body(self) -> list[ast.stmt]:
        return tree_of(self._module.source).body

    @cached_property
    def _magics(self) -> str:
        """The cell's ``%`` and ``!`` lines, which no trial runs."""
        text = self._target.layout.text
        rows = zip(text.split("\n"), without_magics(text).split("\n"), strict=False)
        return "\n".join(row for row, kept in rows if row != kept)

    def _unless_waiting(self, outcome: Outcome) -> Outcome:
        """What lacks a name that a magic line binds, or waits for typing, is as good as blocked."""
        fault, name = outcome.fault, outcome.lacks
        if outcome.passed or outcome.halt or fault is None:
            return outcome
        is_bound = name and (
            name in re.findall(r"\w+", self._magics)
            or (_BINDS_ANYTHING.search(self._magics) and not is_importable(name))
        )
        is_typed = fault.error_type == "EOFError" and fault.file_path == self._module.filename
        if is_bound or (is_typed and not outcome.reached):
            return replace(outcome, halt="blocked")
        return outcome

    def _with_unforeseen(self, contract: Contract) -> tuple[Contract, tuple[Outcome, ...]]:
        """Add the statements that failed in the code, though nothing showed that they call it."""
        known = {example.source for example in contract.examples}
        more = [
            (Example(self._text(node), line=node.lineno, form="call"), outcome)
            for node, outcome in (() if self._target.unfinished else self._stumbles)
            if outcome.reached and not outcome.halt and self._text(node) not in known
        ]
        examples = (*contract.examples, *(example for example, _ in more))
        outcomes = (*map(self._unless_waiting, self._trial.outcomes), *(o for _, o in more))
        return replace(contract, examples=examples), outcomes

    def _excused(
        self, contract: Contract, checks: tuple[Check, ...], outcomes: tuple[Outcome, ...]
    ) -> tuple[tuple[Check, ...], list[str]]:
        """Take back the failures that no repair could mend, and say why the cell still fails."""
        kept, reasons, reached = [], [], set()
        for example, check, outcome in zip(contract.examples, checks, outcomes, strict=True):
            if outcome.reached and example.form == "elsewhere":
                reached.add(example.scope)
            is_apart = not (outcome.reached or example.scope in reached or self._refutes(check))
            if check.passed is False and example.form in _IN_THE_CELL:
                if is_apart or self._is_beyond_the_code(outcome.fault):
                    reasons.append(f"The cell fails, but not in the new code: {diagnose(check)}")
                    check = replace(check, passed=None, failure=None)
            elif outcome.halt == "not run" and outcome.fault:
                reasons.append(f"`{check.source}` cannot be run: {outcome.fault.error_message}.")
            kept.append(check)
        return tuple(kept), reasons

    def _refutes(self, check: Check) -> bool:
        """An assert on a call can fail before any line runs: a generator starts only when read."""
        is_false = check.fault is not None and check.fault.error_type == "AssertionError"
        return is_false and re.search(rf"\b{self._target.name}\(", check.source) is not None

    def _is_beyond_the_code(self, fault: Fault | None) -> bool:
        first, last = self._module.focus or (0, 0)
        if fault is None or fault.error_type not in _BEYOND_THE_CODE:
            return False
        return fault.file_path != self._module.filename or not first <= fault.line_number <= last

    def _raising(self) -> Iterator[str]:
        """Neither a window onto a file nor a cell with other gaps is meant to run whole."""
        is_whole = not (self._target.layout.window or self._target.unfinished)
        for node, outcome in self._stumbles if is_whole else ():
            if outcome.fault and (not outcome.halt or outcome.fault.error_type == "SystemExit"):
                statement = shortened(self._text(node).partition("\n")[0], 100)
                yield f"The cell's own `{statement}` raises {outcome.fault.brief}. Mend that."

    def _held_back(self, contract: Contract) -> tuple[str, ...]:
        """The statements that a guard stopped, and those that need what they would have done."""
        blocked = {node: o for node, o in self._stumbles if o.halt == "blocked"}
        calls = {example.source for example in contract.examples}
        held: list[str] = []
        missing: set[str] = set()
        for node in self._body if blocked else ():
            alone = as_module(node)
            reads = free_names(alone) if isinstance(node, Definition) else mentioned_names(node)
            # One that only lacks a magic line's name may run, unless it uses the untried code.
            is_stopped = node in blocked and (not blocked[node].lacks or self._text(node) in calls)
            if is_stopped or reads & missing:
                missing |= changed_names(alone)
                held += [] if isinstance(node, Definition) else [self._text(node)]
        return tuple(held)

    def _blocked(self, found: Findings) -> str:
        """A draft or a mere call may be blocked, so long as another example shows something."""
        pairs = zip(found.checks, found.outcomes, strict=True)
        blocked = [(check, outcome) for check, outcome in pairs if outcome.halt == "blocked"]
        if found.proven_by("user", "drafted", "observed"):
            blocked = [(c, o) for c, o in blocked if c.origin == "user" and c.form != "call"]
        elif not found.contract.own:
            blocked = [(c, o) for c, o in blocked if c.form != "call"]
        if not blocked:
            return ""
        if self._trial.uncopied:
            names = listed([f"`{name}`" for name, _ in self._trial.uncopied])
            return (
                f"{names} cannot be copied for a trial; --isolation kernel uses the live objects."
            )
        check, outcome = blocked[0]
        if outcome.lacks:
            return (
                f"`{check.source}` needs `{outcome.lacks}`, and the line that binds it could not "
                "run in a trial. Run that line in a cell of its own first."
            )
        cause = f" ({outcome.fault.error_message})" if outcome.fault else ""
        return (
            f"A guard stopped `{check.source}`{cause}. Trials cannot use the network, start "
            "programs or write outside their temp folder; --isolation kernel runs without guards."
        )

    def _text(self, node: ast.stmt) -> str:
        return ast.get_source_segment(self._module.source, node) or ast.unparse(node)
