"""One sheet's code for an exercise, under another sheet's claims about it."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

from doctest_complete.claims.trees import nodes_in
from doctest_complete.cli.sheet import Sheet, Statement
from doctest_complete.cli.tested import effects, tests_in
from doctest_complete.source.bindings import (
    bound_names,
    imported_name,
    mentioned_names,
    own_nodes,
    tree_of,
)
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Function, Import, as_module
from doctest_complete.values.words import words_in

#: The code has this after a name to which the claims give another meaning.
OWN = "__own"
#: Only a definition is marked, so this stands in for an answer such as a lambda.
_CALLING = """
def {name}(*given, _answer={name}, **named):
    {docstring!r}
    return _answer(*given, **named)
"""


def combined_sheet(
    name: str,
    code: Sheet,
    claims: Sheet,
    exercises: Collection[str],
    *,
    all_code: bool = False,
    all_claims: bool = False,
) -> Sheet:
    """Of each sheet it has all statements, or else those that the exercise is seen to need."""
    tests = [test for test in tests_in(claims, name) if name in test.about]
    asked = {used for test in tests for used in mentioned_names(test.statement.node)}
    texts = claims.docstrings(name).values()
    asked.update(word for text in texts for word in words_in("\n".join(_sources(text))))
    needed = _support(name, claims, [test.statement for test in tests], asked, exercises)
    rest = [
        each
        for each in claims.statements
        if each in needed or isinstance(each.node, ast.Delete) or not _binds(each, exercises)
    ]
    support = [each for each in rest if all_claims or each in needed]
    used = asked.union(*(mentioned_names(each.node) for each in support))
    statements = _code({name, *used.intersection(exercises)}, code, all_code)
    answer = [each for each in statements if name in each.binds][-1]
    statements = list(_apart(statements, _clashing(statements, support, needed)))
    if not answer.name:
        calling = _CALLING.format(name=name, docstring=claims.docstrings(name).get(name, ""))
        statements.append(replace(answer, node=ast.parse(calling).body[0]))
    # What ``import *`` binds is not known, so it comes first, with its import path.
    above = rest[: max((at + 1 for at, s in enumerate(rest) if _is_open_import(s)), default=0)]
    first = [
        s for s in above if _is_open_import(s) or "sys" in {*s.binds, *mentioned_names(s.node)}
    ]
    statements = [*first, *statements, *(each for each in support if each not in first)]
    sheet = Sheet(f"{code.path}.ipynb", statements, written=claims.written | code.written)
    sheet.subjects, sheet.tests = frozenset([name]), {frozenset(): tests}
    return sheet


def _support(
    name: str,
    sheet: Sheet,
    tests: Sequence[Statement],
    asked: Collection[str],
    exercises: Collection[str],
) -> set[Statement]:
    """The tests, and all that they and the examples need but for the exercises."""
    statements = [each for each in sheet.statements if not _binds(each, exercises)]
    flow = effects(sheet, [name], without=exercises)
    roots = [
        at
        for at, each in enumerate(sheet.statements)
        if each in tests
        or "fixture" in each.text.partition("def ")[0]
        # Without its seed, a test may pass by chance.
        or (isinstance(each.node, ast.Expr) and "seed(" in ast.unparse(each.node))
    ]
    wanted: list[tuple[str, int | None]] = [(each, None) for each in asked]
    wanted += [each for at in roots for each in flow.wanted(at)]
    places = {*roots, *(at for each, end in wanted for at in flow.needs([each], end))}
    # ``import os.path`` adds to ``import os``, wherever it stands.
    bound = set[str]().union(*(sheet.statements[at].binds for at in places))
    imports = (each for each in statements if isinstance(each.node, Import) and each.binds & bound)
    return {*imports, *(sheet.statements[at] for at in places)}


def _code(names: Collection[str], sheet: Sheet, is_whole: bool) -> list[Statement]:
    statements = [each for each in sheet.statements if _binds(each, names) or not each.is_test]
    if is_whole:
        return statements
    needed = set(Flow([each.node for each in statements]).needs(names))
    return [s for at, s in enumerate(statements) if at in needed or isinstance(s.node, Import)]


def _clashing(
    code: Sequence[Statement], support: Sequence[Statement], needed: Collection[Statement]
) -> set[str]:
    """The names that the claims would overwrite, or import for the code.

    The variables and classes of the tests are shared, as is what both sheets bind alike.
    """
    texts = {ast.unparse(each.node) for each in code}
    tree = as_module(*(each.node for each in code))
    alike = {each for each in support if ast.unparse(each.node) in texts}
    shared = {name for node in nodes_in(tree, ast.Global) for name in node.names}
    shared.update(*(each.binds for each in alike))
    others = [each for each in support if each not in alike]
    private = (each for each in others if isinstance(each.node, Function) or each not in needed)
    bound = bound_names(tree) & bound_names(as_module(*(each.node for each in private)))
    return (_imported(others) | (bound - shared)) & mentioned_names(tree)


def _apart(code: Sequence[Statement], names: Collection[str]) -> Iterator[Statement]:
    """The code, with functions that go on reading these names as the code itself leaves them."""

    def kept(some: Collection[str], near: Statement) -> Iterator[Statement]:
        lines = (f"try: {name}{OWN} = {name}\nexcept NameError: pass" for name in sorted(some))
        return (replace(near, node=tree_of(line).body[0]) for line in lines)

    yield from kept(names, code[0])
    for each in code:
        node = deepcopy(each.node) if names else each.node
        _rename(node, set(names), is_later=False)
        yield replace(each, node=node)
        yield from kept(names if _is_open_import(each) else each.binds.intersection(names), each)


def _rename(node: ast.AST, names: set[str], *, is_later: bool) -> None:
    if isinstance(node, Function | ast.Lambda):
        names, is_later = names - bound_names(node), True
    if isinstance(node, ast.Name) and is_later and node.id in names:
        node.id += OWN
    for child in ast.iter_child_nodes(node) if names else ():
        _rename(child, names, is_later=is_later)


def _imported(statements: Sequence[Statement]) -> set[str]:
    nodes = own_nodes(as_module(*(each.node for each in statements)))
    return {imported_name(node) for node in nodes if isinstance(node, ast.alias)}


def _is_open_import(statement: Statement) -> bool:
    """Whether it does more than bind the names that it shows."""
    node = statement.node
    return isinstance(node, ast.ImportFrom) and (node.module == "__future__" or not statement.binds)


def _binds(statement: Statement, names: Collection[str]) -> bool:
    return not statement.binds.isdisjoint(names)


def _sources(docstring: str) -> list[str]:
    rows = map(str.strip, docstring.split("\n"))
    return [row for row in rows if row.startswith((">>>", "..."))]
