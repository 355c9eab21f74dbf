"""Mark a notebook or a Python file: the examples and asserts of each function, and their strength.

The whole file is one guarded program, in which a statement that fails or hangs is passed over.
An assert runs where it stands. Doctests run afterwards, on the names as the file leaves them.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.stated import tests_of
from doctest_complete.cli.sheet import Sheet, Statement, docstrings_of, is_notebook, read_sheet
from doctest_complete.judge.audit.audit import discreet_runner, run_doctests
from doctest_complete.judge.audit.rig import Documented
from doctest_complete.judge.audit.sites import FunctionSite, lenient
from doctest_complete.judge.audit.strength import measure
from doctest_complete.judge.examiner import Examiner
from doctest_complete.source.bindings import bound_names, changed_names, mentioned_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Definition, Function, as_module, first_line
from doctest_complete.values import Example
from doctest_complete.values.attempts import Check
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Runner, Span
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
        self._tree = ast.parse(self.module.source)
        self._names = bound_names(self._tree)
        defined = (node for node in self._tree.body if isinstance(node, Definition))
        written = sheet.definitions
        #: The functions and classes that are no tests or fixtures themselves.
        self.subjects = {n.name: n for n in defined if not written[n.name].is_for_tests}
        #: Each assert and test, with the subjects that it is about.
        self._tests = list(tests_in(sheet, self.subjects))

    def sites(self, name: str) -> list[FunctionSite]:
        """A subject's function, or its methods."""
        source, filename = self.module.source, self.module.filename
        parts = docstrings_of(self.subjects[name]).items()
        return [
            FunctionSite(key, source, n, filename) for key, n in parts if isinstance(n, Function)
        ]

    def row(self, name: str, strength: bool = False) -> Mark:
        node, sites = self.subjects[name], self.sites(name)
        functions = {site.name: site.definition for site in sites}
        texts = self._claims.docstrings(name).items()
        docstrings = [Documented(key, text, functions.get(key)) for key, text in texts]
        tests = tuple(test for test, tested in self._tests if name in tested)
        span = Span(name, first_line(node), node.end_lineno or node.lineno)
        row = self._row(name, replace(self.module, focus=(span,)), docstrings, tests)
        if self._sheet.definitions[name].unfinished:
            return replace(row, status="FAILED", note="its prompt has no result cell")
        if not strength or row.status == "FAILED":
            return row
        scripts = {each.name: each.script(self._names) for each in docstrings} | {"": tests}
        found = measure(
            sites, scripts, self._examiner.runner, self._examiner.timeout, propose=False
        )
        if isinstance(found, str):
            return replace(row, note=f"strength was not measured: {found}")
        return replace(row, bugs=(found.caught, found.planted))

    def whole(self) -> Mark:
        """What belongs to no function: the file's own doctests, other asserts, and errors."""
        trial = self._examiner.runner.run(self.module, (Example("pass"),), self._examiner.timeout)
        if fault := trial.load_fault or trial.outcomes[0].fault:
            raise InputError(f"It cannot be run: {fault.brief}.")
        first = as_module(*(each.node for each in self._sheet.statements[:1]))
        docstrings = [Documented("the file", ast.get_docstring(first) or "")]
        docstrings += (
            Documented(key, text)
            for key, text in self._sheet.doctests.items()
            if self.subjects.keys().isdisjoint(words_in(text))
        )
        loose = [test for test, tested in self._tests if not tested]
        row = self._row("", self.module, docstrings, loose)
        errors, blocked = list(self._sheet.errors), list[str]()
        lines = {first_line(node): ast.unparse(node) for node in self._tree.body}
        asserts = {test.source for test, _ in self._tests}
        for text, fault in ((lines[each.line], each.outcome.fault) for each in trial.stumbles):
            if fault and text not in asserts and not self._statement(text).may_raise:
                said = f"{self._statement(text).place}: {fault.brief}"
                (blocked if fault.error_type == "Blocked" else errors).append(said)
        notes = [*errors, *filter(None, [row.note]), *blocked]
        note = f"{notes[0]} (and {len(notes) - 1} more)" if notes[1:] else "".join(notes)
        return replace(row, status="ERROR" if errors else row.status, note=note)

    def _row(
        self, name: str, module: Program, docstrings: Sequence[Documented], tests: Sequence[Example]
    ) -> Mark:
        found = run_doctests(name, docstrings, module, self._names, self._examiner, tests)
        asserts = [check for check in found.checks if check.form in ("statement", "test")]
        examples = [check for check in found.checks if check.form in ("doctest", "property")]
        failures = [
            self._said(check) for check in found.checks if not (check.passed or check.is_idle)
        ]
        claims = [check for check in found.checks if check.want or check in asserts]
        is_idle = bool(claims) and all(check.is_idle for check in claims)
        status = "PASSED" if found.passed and not is_idle else "SKIPPED"
        if failures or found.errors:
            status = "FAILED"
        note = next(iter([*found.errors, *failures, *found.notes]), "")
        scores = (
            (sum(c.passed is True and not c.is_idle for c in each), len(each))
            for each in (examples, asserts)
        )
        return Mark(self._sheet.path, name, status, note, *scores)

    def _said(self, check: Check) -> str:
        place = f"{self._statement(check.source).place}: " if check.form == "statement" else ""
        return place + diagnose(check)

    def _statement(self, text: str) -> Statement:
        return next(
            each for each in reversed(self._sheet.statements) if ast.unparse(each.node) == text
        )


def _prelude(sheet: Sheet) -> str:
    """The modules that its cells write go to the trial's own folder."""
    modules = {name: text for name, text in sheet.written.items() if name.endswith(".py")}
    return _NOTEBOOK_PRELUDE + (_WRITING.format(modules) if modules else "")


def tests_in(sheet: Sheet, subjects: Collection[str]) -> Iterator[tuple[Example, set[str]]]:
    """A test is about the subjects that it names, or that its variables came from."""
    # A subject may check its arguments with an assert, which makes no test of a call to it.
    rest = [ast.Pass() if each.name in subjects else each.node for each in sheet.statements]
    source = ast.unparse(ast.Module(rest, []))
    tests = tests_of(source)
    lines = {test.line for test in tests if test.form == "statement"}
    # The subjects are not looked into: one that another calls is not what is tested.
    nodes = [each.node for each in sheet.statements]
    flow = Flow(nodes, lambda module: changed_names(module).difference(subjects))

    def behind(tree: ast.AST, before: int | None = None) -> set[str]:
        names = mentioned_names(tree)
        wanted = {name for place in flow.needs(names, before) for name, _ in flow.wanted(place)}
        return wanted.union(names).intersection(subjects)

    for number, (each, node) in enumerate(zip(sheet.statements, tree_of(source).body, strict=True)):
        is_unrun = not is_notebook(sheet.path) and "__name__" in mentioned_names(each.node)
        if node.lineno in lines and not (is_unrun or each.may_raise or isinstance(node, ast.Raise)):
            yield Example(ast.unparse(each.node), form="statement"), behind(each.node, number)
    for test in (test for test in tests if test.form == "test"):
        yield test, behind(tree_of(test.setup)) or behind(tree_of(test.source))
