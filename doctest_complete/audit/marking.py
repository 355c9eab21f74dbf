"""Mark a notebook or a Python file: the examples and asserts of each function, and their strength.

The whole file is one guarded program, in which a statement that fails or hangs is passed over.
An assert runs where it stands. Doctests run afterwards, on the names as the file leaves them.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from doctest_complete.audit.audit import run_doctests
from doctest_complete.audit.rig import script_in
from doctest_complete.audit.sheet import Sheet, Statement, docstrings_of, is_notebook, read_sheet
from doctest_complete.audit.sites import Site, lenient
from doctest_complete.audit.strength import measure
from doctest_complete.contract.judging.diagnosis import diagnose
from doctest_complete.errors import InputError
from doctest_complete.protocols.runner import Program, Runner
from doctest_complete.runner import open_runner
from doctest_complete.settings import Settings
from doctest_complete.source.bindings import changed_names, mentioned_names, own_nodes
from doctest_complete.source.syntax import Definition, Function
from doctest_complete.values import Example, Fault

#: Holds the number of each statement that has run to its end.
_DONE = "_marked"
_PRELUDE = f"{_DONE} = {{-1}}"
#: What a notebook has without importing it.
_NOTEBOOK_PRELUDE = f"{_PRELUDE}\ndisplay = lambda *values, **options: None"

#: How many passed, and of how many.
Score = tuple[int, int]


@dataclass(frozen=True)
class Row:
    file: str
    #: A function or class; empty for what is said of the file as a whole.
    name: str
    status: str
    note: str = ""
    examples: Score | None = None
    asserts: Score | None = None
    bugs: Score | None = None


def mark(path: str, settings: Settings, *, strength: bool) -> list[Row]:
    """At least one row. A file that cannot be read or loaded is an InputError."""
    sheet = read_sheet(path)
    settings = replace(settings, isolation="process", root=str(Path(path).absolute().parent))
    with open_runner(settings, None) as runner:
        marking = _Marking(sheet, runner, settings.timeout)
        rows = [
            marking.row(name, each.node, strength)
            for name, each in sheet.definitions.items()
            if isinstance(each.node, Definition) and not _is_test(each.node)
        ]
        whole = marking.whole()
    return rows if rows and whole.status == "SKIPPED" and not whole.note else [whole, *rows]


class _Marking:
    def __init__(self, sheet: Sheet, runner: Runner, timeout: float) -> None:
        self._sheet, self._runner, self._timeout = sheet, runner, timeout
        self._statements = [*sheet.statements, *_calls_of_tests(sheet)]
        self._module = _program(self._statements, sheet.path)
        #: For the number of each statement that asserts, the definitions that it tests.
        self._asserts = dict(_asserts(self._statements, len(sheet.statements), sheet))
        self._faults = self._load()

    def row(self, name: str, node: Definition, strength: bool) -> Row:
        docstrings = {
            key: ast.get_docstring(each) or "" for key, each in docstrings_of(node).items()
        }
        asserts = [number for number, tested in self._asserts.items() if name in tested]
        row = self._row(name, docstrings, asserts)
        if self._sheet.definitions[name].unfinished:
            return replace(row, status="FAILED", note="its prompt has no result cell")
        if not strength or row.status == "FAILED":
            return row
        scripts = {key: script_in(text) for key, text in docstrings.items()}
        scripts[""] = (Example(f"{_DONE}.issuperset({asserts})", "True"),) if asserts else ()
        found = measure(self._sites(name), scripts, self._runner, self._timeout, propose=False)
        if isinstance(found, str):
            return replace(row, note=f"strength was not measured: {found}")
        return replace(row, bugs=(found.caught, found.planted))

    def whole(self) -> Row:
        """What belongs to no function: the file's own doctests, other asserts, and errors."""
        module = ast.Module([each.node for each in self._sheet.statements], [])
        asserts = [number for number, tested in self._asserts.items() if not tested]
        row = self._row("", {"the file": ast.get_docstring(module) or ""}, asserts)
        tests = {name for name, each in self._sheet.definitions.items() if _is_test(each.node)}
        errors, blocked = list(self._sheet.errors), list[str]()
        for number, fault in self._faults.items():
            each = self._statements[number]
            if not (
                number in self._asserts or each.may_raise or mentioned_names(each.node) & tests
            ):
                (blocked if fault.error_type == "Blocked" else errors).append(self._why(number))
        notes = [*errors, *filter(None, [row.note]), *blocked]
        more = f" (and {len(notes) - 1} more)" if len(notes) > 1 else ""
        return replace(
            row, status="ERROR" if errors else row.status, note="".join(notes[:1]) + more
        )

    def _load(self) -> dict[int, Fault]:
        """Why each statement that did not run to its end did not."""
        trial = self._runner.run(self._module, (Example(f"[*{_DONE}]"),), self._timeout)
        [outcome] = trial.outcomes
        if fault := outcome.fault:
            raise InputError(f"It cannot be run: {fault.error_type}: {fault.error_message}")
        done = set(map(int, re.findall(r"-?\d+", outcome.got)))
        failed = (n for n, s in enumerate(self._statements) if n not in done and not _is_future(s))
        return dict(zip(failed, trial.skipped, strict=False))

    def _row(self, name: str, docstrings: Mapping[str, str], asserts: Sequence[int]) -> Row:
        report = run_doctests(name, docstrings, self._module, self._runner, self._timeout)
        failures = [*report.errors, *(diagnose(c) for c in report.checks if not c.passed)]
        failed = [self._why(number) for number in asserts if number in self._faults]
        notes = [*failures, *failed]
        return Row(
            self._sheet.path,
            name,
            "FAILED" if notes else "PASSED" if report.checks or asserts else "SKIPPED",
            notes[0] if notes else "",
            examples=(sum(check.passed is True for check in report.checks), len(report.checks)),
            asserts=(len(asserts) - len(failed), len(asserts)),
        )

    def _why(self, number: int) -> str:
        fault = self._faults[number]
        cause = f"{fault.error_type}: {fault.error_message}".removesuffix(": ")
        return f"{self._statements[number].place}: {cause}"

    def _sites(self, name: str) -> list[Site]:
        wrappers = (
            node for node in ast.parse(self._module.source).body if isinstance(node, ast.If)
        )
        *_, last = (
            n for w in wrappers if isinstance(n := w.body[0], Definition) and n.name == name
        )
        parts = docstrings_of(last).items()
        return [Site.written(key, self._module, n) for key, n in parts if isinstance(n, Function)]


def _program(statements: Sequence[Statement], path: str) -> Program:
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


def _is_test(node: ast.stmt) -> bool:
    return isinstance(node, Function) and node.name.startswith("test_") and _has_assert(node)


def _has_assert(scope: ast.AST) -> bool:
    return any(
        isinstance(node, ast.Assert)
        or (
            isinstance(node, ast.Call)
            and re.search(r"\b(assert\w*|raises)$", ast.unparse(node.func))
        )
        for node in own_nodes(scope)
    )


def _calls_of_tests(sheet: Sheet) -> Iterator[Statement]:
    """One with parameters needs pytest's fixtures, unless Hypothesis gives them."""
    for name, each in sheet.definitions.items():
        if isinstance(each.node, ast.FunctionDef) and _is_test(each.node):
            is_given = any("given(" in ast.unparse(line) for line in each.node.decorator_list)
            if is_given or len(each.node.args.args) == len(each.node.args.defaults):
                yield Statement(ast.parse(f"{name}()").body[0], "", name)


def _asserts(
    statements: Sequence[Statement], written: int, sheet: Sheet
) -> Iterator[tuple[int, set[str]]]:
    """An assert tests the definitions that it names, or that its variables came from.

    The statements after those that were `written` call the test functions.
    """
    sources: dict[str, set[str]] = {}
    for number, each in enumerate(statements):
        module = ast.Module([each.node], [])
        tested = {name for used in mentioned_names(module) for name in sources.get(used, ())}
        if each.name and not _is_test(each.node):
            sources[each.name] = {each.name}
            continue
        sources.update(dict.fromkeys(changed_names(module) - sheet.definitions.keys(), tested))
        is_unrun = not is_notebook(sheet.path) and "__name__" in mentioned_names(module)
        if each.name:
            sources[each.name] = mentioned_names(module) & sheet.definitions.keys() | tested
        elif number >= written or (_has_assert(module) and not is_unrun and not each.may_raise):
            yield number, tested
