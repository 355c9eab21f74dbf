"""Mark students' work against a teacher's sheet, whatever they did to their own copies of it.

Each exercise is run three ways: the teacher's claims on the student's code, varied inputs on both
solutions, and the student's own claims on the teacher's code.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from doctest_complete.cli.combining import OWN, combined_sheet
from doctest_complete.cli.leftovers import leftovers
from doctest_complete.cli.marking import HELPER, Mark, Marking
from doctest_complete.cli.sheet import Sheet, Statement, read_sheet
from doctest_complete.cli.tested import subjects_of, tests_in
from doctest_complete.cli.varied import Varied
from doctest_complete.holes.marks import is_stub
from doctest_complete.judge.audit.audit import discreet_runner
from doctest_complete.source.bindings import mentioned_names
from doctest_complete.source.syntax import Function
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Runner
from doctest_complete.values.words import listed

#: Outputs can make a notebook larger than any code does.
MOST_BYTES = 100_000_000


class Key:
    """A teacher's sheet, with its solutions."""

    def __init__(self, path: str, settings: Settings, *, strength: bool) -> None:
        self._sheet, self._strength = read_sheet(path), strength
        # The data that the sheet reads lie beside it, and not among the answers.
        folder = str(Path(path).absolute().parent)
        self._settings = replace(settings, isolation="process", root=folder)
        with discreet_runner(self._settings, None) as runner:
            self._sheet = _with_one_version(self._sheet, runner, settings.timeout)
            marking = Marking(self._sheet, runner, settings.timeout)
            rows = [marking.row(name) for name in marking.subjects]
            set_ones = [
                row for row in rows if row.status != "SKIPPED" or row.name in self._sheet.asked
            ]
            if failed := next((row for row in set_ones if row.status == "FAILED"), None):
                why = f"In {path}, the solution of {failed.name} does not pass. Mend it first."
                raise InputError(f"{why} {failed.note}")
            if not set_ones:
                raise InputError(
                    f"{path} has no function or class with examples or tests. Add some."
                )
            self._names = {row.name for row in set_ones}
            #: What a teacher may expect to be marked, and is not.
            self.notices = list(_unmarked([r for r in rows if r not in set_ones], self._sheet))
            #: The exercises whose tests rest on more of the sheet than any name shows.
            self._entangled = {row.name for row in set_ones if self._is_entangled(row, runner)}
            self.exercises = {row.name: self._varied(row.name, runner) for row in set_ones}

    def mark(self, path: str) -> list[Mark]:
        """A row for each exercise. A file that cannot be read is an InputError."""
        if Path(path).is_file() and Path(path).stat().st_size > MOST_BYTES:
            raise InputError(f"It is larger than {MOST_BYTES // 10**6} MB. Clear its outputs.")
        answers = _tidied(read_sheet(path), self._names)
        with discreet_runner(self._settings, None) as runner:
            rows = [self._row(each, answers, runner) for each in self.exercises]
        return [replace(row, file=path, note=row.note.replace(OWN, "")) for row in rows]

    def _is_entangled(self, whole: Mark, runner: Runner) -> bool:
        """Whether the solution does worse on a part of the sheet than on the whole of it."""
        for all_claims in (False, True):
            marking = self._marking(
                whole.name, self._sheet, self._sheet, runner, all_claims=all_claims
            )
            row = marking.row(whole.name)
            if row.status != "FAILED":
                return all_claims
        why = f"In {self._sheet.path}, the tests of {row.name} pass only where they stand."
        raise InputError(
            f"{why} Define it above them, with nothing between that rebinds it. {row.note}"
        )

    def _row(self, name: str, answers: Sheet, runner: Runner) -> Mark:
        if not any(name in each.binds for each in answers.statements):
            unread = (f", unless in what could not be read: {each}" for each in answers.errors)
            return Mark("", name, "MISSING", f"it is not written{next(unread, '')}")
        row = self._tested(name, answers, runner)
        own = self._own(name, answers, runner)
        if own.status == "FAILED" and row.status not in ("FAILED", "DIFFERS"):
            row = replace(
                row, status="FAILED", note=f"its own test fails on the solution: {own.note}"
            )
        return replace(row, bugs=own.bugs)

    def _tested(self, name: str, answers: Sheet, runner: Runner) -> Mark:
        all_claims = name in self._entangled
        for all_code in (False, True):
            marking = self._marking(
                name, answers, self._sheet, runner, all_code=all_code, all_claims=all_claims
            )
            row = marking.row(name)
            # It may rest on something that another statement did, and that no name shows.
            if row.status != "FAILED" or "in time" in row.note:
                break
        if row.status == "FAILED":
            return row
        return self.exercises[name].compared(row, marking.module, runner)

    def _own(self, name: str, answers: Sheet, runner: Runner) -> Mark:
        """The student's tests on the solution. They may rest on more than any name shows."""
        row = self._marking(name, self._sheet, answers, runner).row(name, self._strength)
        if row.status != "FAILED" or "in time" in row.note:
            return row
        whole = self._marking(name, self._sheet, answers, runner, all_code=True, all_claims=True)
        again = whole.row(name, self._strength)
        return row if again.status == "FAILED" else again

    def _marking(
        self, name: str, code: Sheet, claims: Sheet, runner: Runner, **extent: bool
    ) -> Marking:
        sheet = combined_sheet(name, code, claims, self._names, **extent)
        return Marking(sheet, runner, self._settings.timeout, claims)

    def _varied(self, name: str, runner: Runner) -> Varied:
        all_claims = name in self._entangled
        marking = self._marking(name, self._sheet, self._sheet, runner, all_claims=all_claims)
        docstrings = self._sheet.docstrings(name).values()
        return Varied(name, docstrings, marking, runner, self._settings.timeout)


def _with_one_version(sheet: Sheet, runner: Runner, timeout: float) -> Sheet:
    """Of a function that is written twice, the solution is the last that has a test of its own.

    It gets the other's tests too. Neither change is made if the sheet then fails.
    """
    for name in sorted(subjects_of(sheet)):
        tests, last = tests_in(sheet), sheet.definitions[name]
        naming = (each.statement for each in tests if name in mentioned_names(each.statement.node))
        if not (above := [each for each in naming if sheet.is_outdated(name, each)]):
            continue
        if ">>>" in last.text or any(name in test.about for test in tests):
            moved = [each for each in sheet.statements if each not in above]
            below = moved.index(last) + 1
            moved[below:below] = above
        else:
            end = max(map(sheet.statements.index, above))
            moved = [s for at, s in enumerate(sheet.statements) if at < end or s.name != name]
        marking = Marking(other := replace(sheet, statements=moved), runner, timeout)
        if all(marking.row(each).status != "FAILED" for each in marking.subjects):
            sheet = other
    return sheet


def _unmarked(rows: Sequence[Mark], sheet: Sheet) -> Iterator[str]:
    yield from (f"{row.name} has no row: {HELPER}." for row in rows if row.note == HELPER)
    if untested := [row.name for row in rows if row.note != HELPER]:
        yield f"No row for {listed(untested, 8)}: the sheet has no test of that."
    if loose := [*dict.fromkeys(t.statement.place for t in tests_in(sheet) if not t.about)]:
        yield f"Not used: a test in {listed(loose, 8)}, of a variable or of an earlier version."


def _tidied(sheet: Sheet, names: Collection[str]) -> Sheet:
    """Without leftovers, or an exercise's empty cell below an answer that was typed elsewhere."""

    def is_empty(each: Statement) -> bool:
        functions = [node for node in ast.walk(each.node) if isinstance(node, Function)]
        bodies = (node.body[ast.get_docstring(node) is not None :] for node in functions)
        is_blank = all(is_stub(ast.unparse(line)) for body in bodies for line in body)
        return each.name in names and (each.unfinished or (bool(functions) and is_blank))

    kept = [replace(each, unfinished=False) for each in sheet.statements if not is_empty(each)]
    spoiling = leftovers(kept)
    return replace(sheet, statements=[each for each in kept if each not in spoiling])
