"""A notebook or a Python file as a list of top-level statements. Nothing is run to get it."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from doctest_complete.claims.stated import tests_of
from doctest_complete.cli.fill.document import Cell, Document, has_tag, source_of
from doctest_complete.cli.fill.slots import asked_in
from doctest_complete.cli.run_magic import parts_of
from doctest_complete.holes.cell import tree_in, without_magics
from doctest_complete.holes.target import Target
from doctest_complete.holes.template import read_template
from doctest_complete.judge.refusal import packages_in
from doctest_complete.source.bindings import (
    bound_names,
    mentioned_names,
    own_nodes,
    renamed,
    tree_of,
)
from doctest_complete.source.flow import Flow
from doctest_complete.source.lines import with_lf
from doctest_complete.source.syntax import (
    Definition,
    Function,
    as_module,
    compile_error,
    definitions,
    first_line,
    parse,
)
from doctest_complete.values import Example, Task, files
from doctest_complete.values.errors import InputError
from doctest_complete.values.words import has_any, mentions

#: A cell magic that does not just run its cell, or a lone line magic with no ``%``.
_NOT_PYTHON = re.compile(
    r"""\s* (?: %% (?!(?:time|capture|prun)\b)
              | (?:pip|conda|run|cd|pwd|ls|cat|mkdir|whos?|matplotlib)
                (?: \ + (?!\W*=|\.\w+\() [-\w.~/*'"] .* )? \s*\Z )""",
    re.VERBOSE,
)
_SKIPPED = ("skip-execution", "otter_ignore")
_TIMED = re.compile(r"^([ \t]*(?:\w+ *= *)?)%time +", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Statement:
    """Two that read alike are still two."""

    node: ast.stmt
    #: As it was written, with the comments right above it.
    text: str
    #: Such as ``cell 3`` or ``line 12``.
    place: str
    may_raise: bool = False
    #: Whether it is from a prompt that was never completed.
    unfinished: bool = False
    #: Whether it is a class that inherits tests, or hands them down.
    shares_tests: bool = False
    #: The first of its functions and classes from which a ``%`` or ``!`` line has been taken out.
    with_magic: str = ""

    @property
    def name(self) -> str:
        """That of a function or class; else empty."""
        return self.node.name if isinstance(self.node, Definition) else ""

    @cached_property
    def is_test(self) -> bool:
        return self.shares_tests or bool(tests_of(ast.unparse(self.node)))

    @property
    def is_for_tests(self) -> bool:
        """Whether it is a test, a class of tests or a fixture."""
        decorators = " ".join(map(ast.unparse, getattr(self.node, "decorator_list", ())))
        return mentions(decorators, "fixture") or self.is_test

    @cached_property
    def binds(self) -> set[str]:
        return bound_names(as_module(self.node))


@dataclass(frozen=True)
class SheetTest:
    #: The assert itself, or the function or class that holds the test.
    statement: Statement
    example: Example
    #: The subjects that it tests.
    about: set[str]


@dataclass
class Sheet:
    path: str
    statements: list[Statement] = field(default_factory=list)
    #: Why a cell, or the file, gave no statements.
    errors: list[str] = field(default_factory=list)
    #: What its ``%%writefile`` cells write, by the file's name.
    written: dict[str, str] = field(default_factory=dict)
    #: The doctests that otter keeps in its metadata.
    doctests: dict[str, str] = field(default_factory=dict)
    #: The functions and classes that a prompt asks for.
    asked: set[str] = field(default_factory=set)
    #: What it has to be tested, once that has been found.
    subjects: frozenset[str] | None = field(default=None, init=False)
    #: The tests that have been found in it, by the further subjects that were looked for.
    tests: dict[frozenset[str], list[SheetTest]] = field(default_factory=dict, init=False)

    @property
    def definitions(self) -> dict[str, Statement]:
        """Each function and class, as it was last defined."""
        return {each.name: each for each in self.statements if each.name}

    def is_outdated(self, name: str, test: Statement) -> bool:
        """Whether a statement meets an earlier version of a function or class than the last."""
        at = self.statements.index(test)
        sides = self.statements[:at], self.statements[at:]
        return not test.name and all(any(each.name == name for each in side) for side in sides)

    def docstrings(self, name: str) -> dict[str, str]:
        """Those of a function or class, and each of otter's doctests that names it."""
        definition = self.definitions.get(name)
        parts = docstrings_of(definition.node) if definition else {}
        own = {key: ast.get_docstring(part) or "" for key, part in parts.items()}
        return own | {key: text for key, text in self.doctests.items() if mentions(text, name)}


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_sheet(path: str) -> Sheet:
    """A file that cannot be read is an InputError. A cell that does not compile is left out."""
    sheet = Sheet(path)
    if not is_notebook(path):
        found = _statements(files.read_python(path), "", sheet.errors)
        sheet.statements = _with_shared_tests(list(found))
        return sheet
    document = Document(path, to_edit=False)
    language = document.metadata.get("kernelspec", {}).get("language") or "python"
    if str(language).lower() != "python":
        raise InputError(f"{path} is a notebook in {language}, and only Python can be run.")
    cases = enumerate(_otter_cases(document.metadata), 1)
    sheet.doctests = {f"test {number}": text for number, text in cases}
    answered = set(_answered(document))
    for at, cell in enumerate(document.cells):
        if cell["cell_type"] == "code" and not _is_skipped(cell):
            _read_cell(cell, f"cell {at + 1}", sheet, at in answered)
    sheet.statements = _with_shared_tests(_with_tests_apart(_without_tools(sheet.statements)))
    # A result cell repeats all of its prompt.
    finished = {each.name for each in sheet.statements if not each.unfinished}
    waiting = {each.place for each in sheet.statements if each.name not in {"", *finished}}
    sheet.statements = [s for s in sheet.statements if not s.unfinished or s.place in waiting]
    return sheet


def _is_skipped(cell: Cell) -> bool:
    return any(has_tag(cell, tag) for tag in _SKIPPED)


def _answered(document: Document) -> Iterator[int]:
    """The places of the prompts whose result cell stands for all of their code."""

    def parts(code: str) -> set[str]:
        return {n.name if isinstance(n, Definition) else ast.dump(n) for n in tree_in(code).body}

    for prompt, at in document.results.items():
        asked, result = asked_in(document.cells[prompt]), document.tagged[at]
        if asked and not _is_skipped(document.cells[at]):
            is_repeated = set() < parts(asked.prompt) <= parts(result.source)
            is_finished = is_repeated and not _NOT_PYTHON.match(result.source)
            if result.is_prompt or (is_finished and not _functions_asked(asked.prompt)):
                yield prompt


def _read_cell(cell: Cell, place: str, sheet: Sheet, is_answered: bool) -> None:
    source = with_lf(source_of(cell))
    if source.startswith("run ") and _NOT_PYTHON.match(source):
        source = f"%{source}"
    first, _, rest = source.lstrip().partition("\n")
    if asked := asked_in(cell):
        targets = _functions_asked(asked.prompt)
        sheet.asked.update(each.qualname.partition(".")[0] for each in targets)
        if is_answered:
            return
        stub = list(_statements(targets[0].skeleton if targets else "", place, []))
        sheet.statements += (replace(each, unfinished=True) for each in stub)
        if not stub and any(isinstance(node, Definition) for node in tree_in(asked.prompt).body):
            # Its function was written by hand, in the prompt itself.
            sheet.statements += _in_cell(asked.prompt, place, [])
    elif first.split()[:1] in (["%%writefile"], ["%%file"]):
        name = first.split()[-1].strip("'\"")
        is_appended = "-a" in first.split() or "--append" in first.split()
        sheet.written[name] = (sheet.written.get(name, "") if is_appended else "") + rest + "\n"
    elif not _NOT_PYTHON.match(source):
        may_raise = has_tag(cell, "raises-exception")
        for kind, code in parts_of(source, sheet.written, Path(sheet.path).parent):
            found = _in_cell(code, place, [] if may_raise else sheet.errors)
            # What is imported comes first, so that it takes the place of no answer.
            at = 0 if kind == "import" else len(sheet.statements)
            sheet.statements[at:at] = (
                replace(each, may_raise=may_raise or (kind == "script" and _exits(each)))
                for each in found
            )


def _exits(statement: Statement) -> bool:
    """That is a script's usual end, which ``%run`` outlives."""
    return has_any(statement.text, ("exit(", "SystemExit", "unittest.main(")) and not statement.name


def _otter_cases(metadata: Mapping[str, Any]) -> list[str]:
    try:
        suites = (suite for test in metadata["otter"]["tests"].values() for suite in test["suites"])
        return [textwrap.dedent(case["code"]) for suite in suites for case in suite["cases"]]
    except (LookupError, TypeError, AttributeError):
        return []


def _without_tools(statements: list[Statement]) -> list[Statement]:
    """Without the calls of IPython and of otter's grader, which need a live kernel."""
    roots = [
        at
        for at, each in enumerate(statements)
        if not each.name
        and (
            "get_ipython" in mentioned_names(each.node)
            or "otter" in packages_in(as_module(each.node))
        )
    ]
    if not roots:
        return statements
    gone = set(Flow([each.node for each in statements], bound_names).dependents(roots, calls=False))
    return [each for at, each in enumerate(statements) if at not in gone or each.name]


def _with_tests_apart(statements: list[Statement]) -> list[Statement]:
    """Each exercise may have a class named `Test`. One that tests nothing new is a new version."""
    defined = {each.name for each in statements if each.name and not each.is_test}
    statements = list(statements)
    tests = [at for at, each in enumerate(statements) if each.name and each.is_test]
    for at in tests:
        name, used = statements[at].name, mentioned_names(statements[at].node) & defined
        later = [place for place in tests if place > at and statements[place].name == name]
        if later and all(mentioned_names(statements[p].node) & defined - used for p in later):
            for place in range(at, later[0]):
                code = renamed(ast.unparse(statements[place].node), name, f"{name}_{at + 1}")
                statements[place] = replace(statements[place], node=ast.parse(code).body[0])
    return statements


def _with_shared_tests(statements: list[Statement]) -> list[Statement]:
    """Neither a mixin nor the class that takes its tests shows by itself that it has any."""
    classes = (each.node for each in statements if isinstance(each.node, ast.ClassDef))
    source = ast.unparse(as_module(*classes))
    sharing = set[str]()
    for test in tests_of(source):
        above = [node for node in tree_of(source).body if node.lineno <= (test.line or 0)]
        sharing |= {test.source.partition(".")[0], *bound_names(as_module(*above[-1:]))}
    return [replace(each, shares_tests=each.name in sharing) for each in statements]


def docstrings_of(node: ast.stmt, prefix: str = "") -> dict[str, Definition]:
    r"""The definitions of a statement and their members, under the names that doctest uses.

    >>> list(docstrings_of(parse("if x:\n class A:\n  def f(): pass").body[0]))
    ['A', 'A.f']
    """
    found = {prefix + node.name: node} if isinstance(node, Definition) else {}
    members = (each for each in own_nodes(node) if isinstance(each, Definition))
    for member in () if isinstance(node, Function) else sorted(members, key=first_line):
        # A property's setter has the getter's name.
        within = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
        for name, inner in docstrings_of(member, within).items():
            found[f"{name} ({len(found)})" if name in found else name] = inner
    return found


def _in_cell(source: str, place: str, errors: list[str]) -> Iterator[Statement]:
    r"""
    >>> [(s.text[:5], s.with_magic) for s in _in_cell("%time x = 1\n!ls\ndef f():\n  !ls", "", [])]
    [('x = 1', ''), ('def f', 'f')]
    """
    python = source
    if not parse(source):
        source = _TIMED.sub(r"\1", source)
        python = without_magics(source)
        python = python if parse(python) else textwrap.dedent(python)  # IPython dedents too.

    def differs(node: Definition) -> bool:
        rows = slice(node.lineno - 1, node.end_lineno)
        before, after = (" ".join(text.split("\n")[rows]).split() for text in (source, python))
        return before != after

    for each in _statements(python, place, errors):
        names = (path[0].name for path in definitions(as_module(each.node)) if differs(path[0]))
        yield replace(each, with_magic=next(names, ""))


def _functions_asked(prompt: str) -> tuple[Target, ...]:
    with suppress(InputError):
        if (found := read_template(Task(prompt))) and found.first.task_type == "FUNCTION_BODY":
            return found.targets
    return ()


def _statements(source: str, place: str, errors: list[str]) -> Iterator[Statement]:
    error, tree = compile_error(source), parse(source)
    if error or tree is None:
        where = place or f"line {error and error.lineno}"
        errors.append(f"{where} does not compile ({error and error.msg})")
        return
    rows, above = source.split("\n"), 0
    for node, following in zip(tree.body, [*tree.body[1:], None], strict=False):
        start, end = first_line(node) - 1, node.end_lineno or node.lineno
        if node.col_offset or (following and following.lineno == end):
            text = ast.get_source_segment(source, node) or ""  # It shares its line.
        else:
            while start > above and rows[start - 1].startswith("#"):
                start -= 1
            text = "\n".join(rows[start:end])
        above = end
        yield Statement(node, text, place or f"line {node.lineno}")
