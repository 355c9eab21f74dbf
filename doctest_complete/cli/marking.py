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
from doctest_complete.claims.stated import checks_of, tests_of
from doctest_complete.cli.sheet import Sheet, Statement, docstrings_of, is_notebook, read_sheet
from doctest_complete.judge.audit.audit import discreet_runner, run_doctests
from doctest_complete.judge.audit.rig import Documented
from doctest_complete.judge.audit.sites import FunctionSite, lenient
from doctest_complete.judge.audit.strength import measure
from doctest_complete.runner.module import variable
from doctest_complete.source.bindings import bound_names, mentioned_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Definition, Function
from doctest_complete.values import Example, Fault
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Runner, report

#: Holds the number of each statement that has run to its end.
_DONE = "_marked"
_PRELUDE = f"{_DONE} = {{-1}}"
#: What a notebook has without importing it.
_NOTEBOOK_PRELUDE = f"{_PRELUDE}\ndisplay = lambda *values, **options: None"

#: How many passed, and of how many.
Score = tuple[int, int]
#: The number of a statement that asserts, or the call of a test function.
_Test = int | Example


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


def mark(path: str, settings: Settings, *, strength: bool) -> list[Mark]:
    """At least one row. A file that cannot be read or loaded is an InputError."""
    sheet = read_sheet(path)
    settings = replace(settings, isolation="process", root=str(Path(path).absolute().parent))
    with discreet_runner(settings, None) as runner:
        marking = _Marking(sheet, runner, settings.timeout)
        rows = [marking.row(name, node, strength) for name, node in marking.subjects.items()]
        whole = marking.whole()
    return rows if rows and whole.status == "SKIPPED" and not whole.note else [whole, *rows]


class _Marking:
    def __init__(self, sheet: Sheet, runner: Runner, timeout: float) -> None:
        self._sheet, self._runner, self._timeout = sheet, runner, timeout
        self._statements = sheet.statements
        self._module = _program(sheet)
        self._names = bound_names(_as_module(sheet.statements))
        defined = {name: each.node for name, each in sheet.definitions.items()}
        #: The functions and classes that are no tests themselves.
        self.subjects = {
            name: node
            for name, node in defined.items()
            if isinstance(node, Definition) and not tests_of(ast.unparse(node))
        }
        #: Each assert and test, with the subjects that it is about.
        self._tests = dict(_tests(sheet, self.subjects))
        self._faults = self._load()

    def row(self, name: str, node: Definition, strength: bool) -> Mark:
        docstrings = [
            Documented(key, ast.get_docstring(n) or "", n if isinstance(n, Function) else None)
            for key, n in docstrings_of(node).items()
        ]
        tests = [test for test, tested in self._tests.items() if name in tested]
        row = self._row(name, docstrings, tests)
        if self._sheet.definitions[name].unfinished:
            return replace(row, status="FAILED", note="its prompt has no result cell")
        if not strength or row.status == "FAILED":
            return row
        scripts = {each.name: each.script(self._names) for each in docstrings}
        scripts[""] = tuple(
            Example(f"{test} in {_DONE}", "True") if isinstance(test, int) else test
            for test in tests
        )
        found = measure(self._sites(name), scripts, self._runner, self._timeout, propose=False)
        if isinstance(found, str):
            return replace(row, note=f"strength was not measured: {found}")
        return replace(row, bugs=(found.caught, found.planted))

    def whole(self) -> Mark:
        """What belongs to no function: the file's own doctests, other asserts, and errors."""
        docstring = Documented("the file", ast.get_docstring(_as_module(self._statements)) or "")
        row = self._row("", [docstring], [t for t, tested in self._tests.items() if not tested])
        errors, blocked = list(self._sheet.errors), list[str]()
        for number, fault in self._faults.items():
            if not (number in self._tests or self._statements[number].may_raise):
                (blocked if fault.error_type == "Blocked" else errors).append(self._why(number))
        notes = [*errors, *filter(None, [row.note]), *blocked]
        note = "".join(notes[:1]) + f" (and {len(notes) - 1} more)" * (len(notes) > 1)
        return replace(row, status="ERROR" if errors else row.status, note=note)

    def _load(self) -> dict[int, Fault]:
        """Why each statement that did not run to its end did not."""
        trial = self._runner.run(self._module, (report(variable, _DONE),), self._timeout)
        [outcome] = trial.outcomes
        if fault := outcome.fault:
            raise InputError(f"It cannot be run: {fault.brief}.")
        done = outcome.value
        failed = (n for n, s in enumerate(self._statements) if n not in done and not _is_future(s))
        return dict(zip(failed, trial.skipped, strict=False))

    def _row(self, name: str, docstrings: Sequence[Documented], asserts: Sequence[_Test]) -> Mark:
        module, runner, timeout = self._module, self._runner, self._timeout
        found = run_doctests(name, docstrings, module, self._names, runner, timeout)
        failures = [*found.errors, *(diagnose(c) for c in found.checks if not c.passed)]
        failed = [self._why(t) for t in asserts if isinstance(t, int) and t in self._faults]
        if called := tuple(test for test in asserts if isinstance(test, Example)):
            checks = checks_of(called, runner.run(module, called, timeout).outcomes)
            failed += [diagnose(check) for check in checks if not check.passed]
        notes = [*failures, *failed]
        return Mark(
            self._sheet.path,
            name,
            "FAILED" if notes else "PASSED" if found.checks or asserts else "SKIPPED",
            notes[0] if notes else "",
            examples=(sum(check.passed is True for check in found.checks), len(found.checks)),
            asserts=(len(asserts) - len(failed), len(asserts)),
        )

    def _why(self, number: int) -> str:
        return f"{self._statements[number].place}: {self._faults[number].brief}"

    def _sites(self, name: str) -> list[FunctionSite]:
        wrappers = (
            node for node in ast.parse(self._module.source).body if isinstance(node, ast.If)
        )
        *_, last = (
            n for w in wrappers if isinstance(n := w.body[0], Definition) and n.name == name
        )
        parts = docstrings_of(last).items()
        return [
            FunctionSite.written(key, self._module, n)
            for key, n in parts
            if isinstance(n, Function)
        ]


def _program(sheet: Sheet) -> Program:
    statements, path = sheet.statements, sheet.path
    body = [
        each.node
        if _is_future(each)
        else ast.If(ast.Constant(True), [each.node, *ast.parse(f"{_DONE}.add({number})").body], [])
        for number, each in enumerate(statements)
    ]
    if is_notebook(path):
        return lenient(body, _NOTEBOOK_PRELUDE, Program.filename)
    return lenient(body, _PRELUDE, str(Path(path).absolute().with_suffix(".py")))


def _is_future(statement: Statement) -> bool:
    return isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__"


def _as_module(statements: Sequence[Statement]) -> ast.Module:
    return ast.Module([each.node for each in statements], [])


def _tests(sheet: Sheet, subjects: Collection[str]) -> Iterator[tuple[_Test, set[str]]]:
    """A test is about the subjects that it names, or that its variables came from."""
    # A subject may check its arguments with an assert, which makes no test of a call to it.
    rest = [ast.Pass() if each.name in subjects else each.node for each in sheet.statements]
    source = ast.unparse(ast.Module(rest, []))
    tests = tests_of(source)
    lines = {test.line for test in tests if test.form == "statement"}
    flow = Flow([each.node for each in sheet.statements])

    def behind(tree: ast.AST, before: int | None = None) -> set[str]:
        """The subjects are not looked into: one that another calls is not what is tested."""
        found, pending, seen = set[str](), [(n, before) for n in mentioned_names(tree)], set[int]()
        while pending:
            name, place = pending.pop()
            givers = set() if name in subjects else set(flow.givers(name, place)) - seen
            found |= {name} & set(subjects)
            seen |= givers
            pending += [wanted for giver in givers for wanted in flow.wanted(giver)]
        return found

    for number, (each, node) in enumerate(zip(sheet.statements, tree_of(source).body, strict=True)):
        is_unrun = not is_notebook(sheet.path) and "__name__" in mentioned_names(each.node)
        if node.lineno in lines and not (is_unrun or each.may_raise or isinstance(node, ast.Raise)):
            yield number, behind(each.node, number)
    for test in (test for test in tests if test.form == "test"):
        yield test, behind(tree_of(test.setup)) or behind(tree_of(test.source))
