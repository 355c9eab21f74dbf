"""Mark a notebook or a Python file: the examples and asserts of each function, and their strength.

The whole file is one guarded program, in which a statement that fails or hangs is passed over.
An assert runs where it stands. Doctests run afterwards, on the names as the file leaves them.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.stated.cell import has_assert
from doctest_complete.cli.sheet import Sheet, SheetTest, docstrings_of, is_notebook, read_sheet
from doctest_complete.cli.tested import subjects_of, tests_in
from doctest_complete.judge.audit.audit import discreet_runner, run_doctests
from doctest_complete.judge.audit.rig import Documented
from doctest_complete.judge.audit.sites import FunctionSite, lenient
from doctest_complete.judge.audit.strength import measure
from doctest_complete.judge.blame import Blame
from doctest_complete.judge.examiner import Examiner
from doctest_complete.runner.module import docstrings_in
from doctest_complete.source.bindings import bound_names, root_name
from doctest_complete.source.imports import undefined_name
from doctest_complete.source.syntax import (
    Definition,
    Function,
    as_module,
    first_line,
    parse_expression,
)
from doctest_complete.values import Example
from doctest_complete.values.attempts import Check
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Runner, Span, report
from doctest_complete.values.words import words_in

#: What a notebook has without importing it.
_NOTEBOOK_PRELUDE = "display = lambda *values, **options: None"
_WRITING = """
import pathlib as _pathlib, sys as _sys, tempfile as _tempfile
_sys.path.insert(0, _tempfile.mkdtemp())
for _name, _text in {!r}.items():
    _pathlib.Path(_sys.path[0], _name).parent.mkdir(parents=True, exist_ok=True)
    _pathlib.Path(_sys.path[0], _name).write_text(_text, encoding="utf-8")
"""
HELPER = "it is taken for a helper of the tests; give it an example to have it marked"
#: How many passed, and of how many.
Score = tuple[int, int]


@dataclass(frozen=True)
class Mark:
    file: str
    #: A function or class; empty for what is said of the file as a whole.
    name: str
    status: str
    note: str = ""
    examples: Score | None = None
    asserts: Score | None = None
    bugs: Score | None = None
    #: Against a teacher's sheet: the varied inputs on which it does as the solution does.
    inputs: Score | None = None


def mark(path: str, settings: Settings, *, strength: bool) -> list[Mark]:
    """At least one row. A file that cannot be read or loaded is an InputError."""
    sheet = read_sheet(path)
    settings = replace(settings, isolation="process", root=str(Path(path).absolute().parent))
    with discreet_runner(settings, None) as runner:
        marking = Marking(sheet, runner, settings.timeout)
        whole = marking.whole()
        rows = [marking.row(name, strength) for name in marking.subjects]
    return rows if rows and whole.status == "SKIPPED" and not whole.note else [whole, *rows]


class Marking:
    def __init__(
        self, sheet: Sheet, runner: Runner, timeout: float, claims: Sheet | None = None
    ) -> None:
        """The docstrings of `claims` count in place of the sheet's own."""
        self._claims = claims or sheet
        self._sheet, self._examiner = sheet, Examiner(runner, timeout)
        nodes, path = [each.node for each in sheet.statements], sheet.path
        if is_notebook(path):
            self.module = lenient(nodes, _prelude(sheet), Program.filename)
        else:
            self.module = lenient(nodes, "", str(Path(path).absolute().with_suffix(".py")))
        self._tree, self._texts = ast.parse(self.module.source), list(map(ast.unparse, nodes))
        self._names = bound_names(self._tree)
        defined = (node for node in self._tree.body if isinstance(node, Definition))
        written = sheet.definitions
        #: The functions and classes that are no tests or fixtures themselves.
        self.subjects = {
            n.name: n
            for n in defined
            if n.name in subjects_of(sheet) or not written[n.name].is_for_tests
        }
        self._tests = tests_in(sheet)

    def sites(self, name: str) -> list[FunctionSite]:
        """A subject's function, or its methods."""
        source, filename = self.module.source, self.module.filename
        parts = docstrings_of(self.subjects[name]).items()
        return [
            FunctionSite(key, source, n, filename) for key, n in parts if isinstance(n, Function)
        ]

    def row(self, name: str, strength: bool = False) -> Mark:
        if name not in subjects_of(self._sheet):
            return Mark(self._sheet.path, name, "SKIPPED", HELPER)
        node, sites = self.subjects[name], self.sites(name)
        functions = {site.name: site.definition for site in sites}
        texts = self._claims.docstrings(name).items()
        docstrings = [Documented(key, text, functions.get(key)) for key, text in texts]
        tests = [test for test in self._tests if name in test.about]
        span = Span(name, first_line(node), node.end_lineno or node.lineno)
        row = self._row(name, replace(self.module, focus=(span,)), docstrings, tests)
        if self._sheet.definitions[name].unfinished:
            return replace(row, status="FAILED", note="its prompt has no result cell")
        if not strength or row.status == "FAILED":
            return row
        scripts = {each.name: each.script(self._names) for each in docstrings}
        scripts[""] = tuple(map(self._example, tests))
        found = measure(
            sites, scripts, self._examiner.runner, self._examiner.timeout, propose=False
        )
        if isinstance(found, str):
            return replace(row, note=f"strength was not measured: {found}")
        return replace(row, bugs=(found.caught, found.planted))

    def whole(self) -> Mark:
        """What belongs to no function: the file's own doctests, other asserts, and errors."""
        asked = Example("pass"), report(docstrings_in)
        trial = self._examiner.runner.run(self.module, asked, self._examiner.timeout)
        if fault := trial.load_fault or trial.outcomes[0].fault:
            raise InputError(f"It cannot be run: {fault.brief}.")
        first = as_module(*(each.node for each in self._sheet.statements[:1]))
        docstrings = [Documented("the file", ast.get_docstring(first) or "")]
        docstrings += (
            Documented(key, text)
            for key, text in self._sheet.doctests.items()
            if self.subjects.keys().isdisjoint(words_in(text))
        )
        # Such as that of a function under an `if`, of which only a run shows the one in force.
        known = {text for name in self.subjects for text in self._sheet.docstrings(name).values()}
        found = dict(trial.outcomes[1].value or {}).items()
        known.update(each.text for each in docstrings)
        docstrings += (Documented(key, text) for key, text in found if text not in known)
        loose = [test for test in self._tests if not test.about]
        row = self._row("", self.module, docstrings, loose)
        errors, blocked = list(self._sheet.errors), list[str]()
        # The program has the sheet's statements last, but for those from `__future__`.
        own = [s for s in self._sheet.statements if getattr(s.node, "module", "") != "__future__"]
        lines = dict(zip(map(first_line, self._tree.body[::-1]), own[::-1], strict=False))
        asserts = {test.statement for test in self._tests if test.example.form == "statement"}
        for node, did in Blame(self.module, trial, None).stumbles:
            statement = lines.get(first_line(node))
            if did.fault and statement and statement not in asserts and not statement.may_raise:
                said = f"{statement.place}: {did.fault.brief}"
                # Any file that is missing after a block passes for blocked, and may not be.
                is_ours = did.halt == "blocked" and did.fault.error_type != "FileNotFoundError"
                (blocked if is_ours else errors).append(said)
        notes = [*errors, *filter(None, [row.note]), *blocked]
        note = f"{notes[0]} (and {len(notes) - 1} more)" if notes[1:] else "".join(notes)
        return replace(row, status="ERROR" if errors else row.status, note=note)

    def _row(
        self,
        name: str,
        module: Program,
        docstrings: Sequence[Documented],
        tests: Sequence[SheetTest],
    ) -> Mark:
        others = list(map(self._example, tests))
        found = run_doctests(name, docstrings, module, self._names, self._examiner, others)
        asserts = [check for check in found.checks if check.form in ("statement", "test")]
        runnable = [t for t, c in zip(tests, asserts, strict=True) if not self._lacks_a_checker(c)]
        if len(runnable) < len(tests):
            return self._row(name, module, docstrings, runnable)
        examples = [check for check in found.checks if check.form in ("doctest", "property")]
        places = {
            id(check): f"{test.statement.place}: "
            for check, test in zip(asserts, tests, strict=True)
            if check.form == "statement"
        }
        foreign = list(filter(self._is_foreign, found.checks))
        failed = (c for c in found.checks if not (c.passed or c.is_idle or c in foreign))
        failures = [places.get(id(check), "") + diagnose(check) for check in failed]
        claims = [check for check in found.checks if check.want or check in asserts]
        is_idle = bool(claims) and all(check.is_idle for check in claims)
        status = "PASSED" if (found.passed or foreign) and not is_idle else "SKIPPED"
        if failures or found.errors:
            status = "FAILED"
        note = next(iter([*found.errors, *failures, *found.notes]), "")
        scores = (
            (sum(c.passed is True and not c.is_idle for c in each), len(each))
            for each in (examples, asserts)
        )
        return Mark(self._sheet.path, name, status, note, *scores)

    def _is_foreign(self, check: Check) -> bool:
        """Whether it is another subject's test, which ran this one on the way to being false."""
        is_false = check.fault is not None and check.fault.error_type == "AssertionError"
        tests = (test.example.source for test in tests_in(self._claims) if test.about)
        return check.form == "call" and is_false and check.source in tests

    def _lacks_a_checker(self, check: Check) -> bool:
        """A course's grader may not be installed here."""
        call = parse_expression(check.source) if check.form == "statement" else None
        if call is None or has_assert(call) or root_name(call) in self._sheet.definitions:
            return False
        return root_name(call) == undefined_name(check.fault)

    def _example(self, test: SheetTest) -> Example:
        """The runner tells equal statements apart by how many of them stand above."""
        if test.example.form != "statement":
            return test.example
        above = self._texts[: self._sheet.statements.index(test.statement)]
        return replace(test.example, scope=str(above.count(test.example.source)))


def _prelude(sheet: Sheet) -> str:
    """The modules that its cells write go to the trial's own folder. Others may lie beside it."""
    beside = f"\n__import__('sys').path.append({str(Path(sheet.path).absolute().parent)!r})"
    modules = {name: text for name, text in sheet.written.items() if name.endswith(".py")}
    return _NOTEBOOK_PRELUDE + beside + (_WRITING.format(modules) if modules else "")
