"""One sheet's code for an exercise, under another sheet's claims about it."""

from __future__ import annotations

import ast
from collections.abc import Collection, Sequence
from dataclasses import replace

from doctest_complete.cli.marking import tests_in
from doctest_complete.cli.sheet import Sheet, Statement
from doctest_complete.source.bindings import mentioned_names
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Import
from doctest_complete.values.words import words_in

#: Only a definition is marked, so this stands in for an answer such as a lambda.
_CALLING = """
def {name}(*given, _answer={name}, **named):
    {docstring!r}
    return _answer(*given, **named)
"""


def combined_sheet(
    name: str, code: Sheet, claims: Sheet, exercises: Collection[str], *, is_whole: bool
) -> Sheet:
    """Unless `is_whole`, it has only those of the code's statements that the exercise needs."""
    tests = _tests(name, claims)
    asked = {used for at in tests for used in mentioned_names(claims.statements[at].node)}
    texts = claims.docstrings(name).values()
    asked.update(word for text in texts for word in words_in("\n".join(_sources(text))))
    support = _support(claims, tests, asked, exercises)
    used = asked.union(*(mentioned_names(each.node) for each in support))
    statements = _code({name, *used.intersection(exercises)}, code, is_whole)
    answer = [each for each in statements if name in each.binds][-1]
    if not answer.name:
        calling = _CALLING.format(name=name, docstring=claims.docstrings(name).get(name, ""))
        statements.append(replace(answer, node=ast.parse(calling).body[0]))
    return Sheet("combined.ipynb", [*statements, *support], written=claims.written | code.written)


def _tests(name: str, sheet: Sheet) -> list[int]:
    """The places of the asserts and test functions that are about it."""
    subjects = frozenset([name, *(n for n, each in sheet.definitions.items() if not each.is_test)])
    if subjects not in sheet.tests:
        sheet.tests[subjects] = list(tests_in(sheet, subjects))
    found = {test.source for test, about in sheet.tests[subjects] if name in about}
    names = {source.partition("(")[0].partition(".")[0] for source in found}
    return [
        at
        for at, each in enumerate(sheet.statements)
        if ast.unparse(each.node) in found or (each.name in names and each.is_test)
    ]


def _support(
    sheet: Sheet, tests: Sequence[int], asked: Collection[str], exercises: Collection[str]
) -> list[Statement]:
    """The tests, and all that they and the examples need but for the exercises."""
    nodes = [ast.Pass() if _binds(each, exercises) else each.node for each in sheet.statements]
    flow = Flow(nodes)
    wanted: list[tuple[str, int | None]] = [(name, None) for name in asked]
    wanted += [each for at in tests for each in flow.wanted(at)]
    fixtures = (
        at
        for at, each in enumerate(sheet.statements)
        if "fixture" in each.text.partition("def ")[0]
    )
    places = {*tests, *fixtures, *(at for name, end in wanted for at in flow.needs([name], end))}
    imports = (at for at, each in enumerate(sheet.statements) if isinstance(each.node, Import))
    return [sheet.statements[at] for at in sorted({*places, *imports})]


def _code(names: Collection[str], sheet: Sheet, is_whole: bool) -> list[Statement]:
    statements = [each for each in sheet.statements if _binds(each, names) or not each.is_test]
    if is_whole:
        return statements
    needed = set(Flow([each.node for each in statements]).needs(names))
    return [s for at, s in enumerate(statements) if at in needed or isinstance(s.node, Import)]


def _binds(statement: Statement, names: Collection[str]) -> bool:
    return not statement.binds.isdisjoint(names)


def _sources(docstring: str) -> list[str]:
    rows = map(str.strip, docstring.split("\n"))
    return [row for row in rows if row.startswith((">>>", "..."))]
