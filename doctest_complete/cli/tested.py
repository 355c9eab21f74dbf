"""Find a sheet's tests, and tell which of its functions and classes each one is about."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from doctest_complete.claims.stated import tests_of
from doctest_complete.claims.stated.cell import has_assert, is_named_as_a_check, tests_called_by
from doctest_complete.claims.trees import arguments_of, last_name, nodes_in
from doctest_complete.cli.sheet import Sheet, SheetTest, docstrings_of, is_notebook
from doctest_complete.source.bindings import (
    bound_names,
    changed_names,
    free_names,
    gives_a_value,
    mentioned_names,
    own_nodes,
    parameters,
    root_name,
    tree_of,
)
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Function, as_module
from doctest_complete.values import Example

#: These leave their arguments as they are.
_LOOKING = frozenset([*vars(builtins), "display"]) - {"next", "setattr", "delattr"}


def tests_in(sheet: Sheet, name: str = "") -> list[SheetTest]:
    """`name` is a subject, however the sheet binds it and whatever it looks like."""
    own = frozenset(filter(None, [name])) - (subjects := subjects_of(sheet))
    if own not in sheet.tests:
        sheet.tests[own] = list(_Finder(sheet, subjects | own).tests())
    return sheet.tests[own]


def subjects_of(sheet: Sheet) -> frozenset[str]:
    """The functions and classes that are no tests, fixtures or helpers of tests."""
    if sheet.subjects is None:
        names = frozenset(n for n, each in sheet.definitions.items() if not each.is_for_tests)
        sheet.subjects = names - _helpers(sheet, names)
    return sheet.subjects


def effects(sheet: Sheet, suspects: Collection[str] = (), without: Collection[str] = ()) -> Flow:
    """A flow in which a call changes its receiver, and what the function's body shows it to.

    The `suspects`, and functions from elsewhere, may change any argument. Where it is to find
    set-up `without` some exercises, what binds those is passed over, and neither an assert nor a
    function from elsewhere changes an argument.
    """
    functions = {n: s.node for n, s in sheet.definitions.items() if isinstance(s.node, Function)}
    harmless = _LOOKING.union(functions).difference(suspects, _changing(sheet))
    parts = (p for s in sheet.definitions.values() for p in docstrings_of(s.node).values())
    outside = [(p.name, changed_names(as_module(*p.body)) & free_names(p)) for p in parts]

    def changes(module: ast.Module) -> set[str]:
        names = set[str]()
        is_look = without and isinstance(module.body[0], ast.Assert)
        for call in (n for n in own_nodes(module) if isinstance(n, ast.Call) and not is_look):
            names.update(*(some for name, some in outside if name == last_name(call.func)))
            if ast.unparse(call.func) not in harmless:
                is_foreign = without and last_name(call.func) not in dict(outside)
                names.update(
                    map(root_name, [call.func, *([] if is_foreign else arguments_of(call))])
                )
        return changed_names(module) | (names - {"", *sheet.definitions})

    nodes = [s.node if s.binds.isdisjoint(without) else ast.Pass() for s in sheet.statements]
    return Flow(nodes, changes)


def _changing(sheet: Sheet) -> Iterator[str]:
    """The functions that visibly change an argument, or assign to one and give nothing."""
    for name, each in sheet.definitions.items():
        if isinstance(each.node, Function):
            body = as_module(*each.node.body)
            rebound = bound_names(body) if gives_a_value(each.node) else set()
            if (changed_names(body) - rebound).intersection(parameters(each.node)):
                yield name


class _Finder:
    def __init__(self, sheet: Sheet, subjects: frozenset[str]) -> None:
        self._sheet, self._subjects = sheet, subjects
        self._nodes = [each.node for each in sheet.statements]
        # The subjects are not looked into: one that another calls is not what is tested.
        self._flow = Flow(self._nodes, lambda module: changed_names(module) - subjects)

    def tests(self) -> Iterator[SheetTest]:
        statements = self._sheet.statements
        source = ast.unparse(as_module(*self._outline()))
        tests = tests_of(source)
        lines = {test.line for test in tests if test.form == "statement"}
        places = [at for at, node in enumerate(tree_of(source).body) if node.lineno in lines]
        places = sorted({*places, *filter(self._hands_to_a_check, range(len(statements)))})
        for at in filter(self._is_run, places):
            yield self._stated(at, self._about(at, places))
        collected = [self._collected(test) for test in tests if test.form == "test"]
        others = (at for at in range(len(statements)) if at not in places and self._is_run(at))
        yield from self._calling(others, collected)
        yield from collected

    def _is_run(self, at: int) -> bool:
        """Whether a statement is run, and is meant to pass."""
        node, each = self._nodes[at], self._sheet.statements[at]
        is_guarded = not is_notebook(self._sheet.path) and "__name__" in mentioned_names(node)
        return not (is_guarded or each.name or each.may_raise or isinstance(node, ast.Raise))

    def _stated(self, at: int, about: set[str]) -> SheetTest:
        statement = self._sheet.statements[at]
        current = {name for name in about if not self._sheet.is_outdated(name, statement)}
        return SheetTest(statement, Example(ast.unparse(statement.node), form="statement"), current)

    def _collected(self, test: Example) -> SheetTest:
        name = test.source.partition("(")[0].partition(".")[0]
        holder = next(each for each in reversed(self._sheet.statements) if name in each.binds)
        about = self._behind(tree_of(test.setup)) or self._behind(tree_of(test.source))
        return SheetTest(holder, test, about)

    def _calling(self, places: Iterable[int], tests: Sequence[SheetTest]) -> Iterator[SheetTest]:
        """A ``main()`` counts where its tests need it, and are all about the same things.

        A test that is about nothing by itself is about what it is given.
        """
        holders = {test.statement.name for test in tests}
        defined = self._sheet.definitions.items()
        mains = {name: each.node for name, each in defined if mentioned_names(each.node) & holders}
        for at in places:
            used = [mains[name] for name in mentioned_names(self._nodes[at]) & mains.keys()]
            if not used:
                continue
            raising = tests_called_by(*map(ast.unparse, (self._nodes[at], as_module(*self._nodes))))
            called = [test for test in tests if test.example.source in raising]
            abouts = {frozenset(test.about) for test in called if test.about}
            if len(abouts) < 2 and (any(raising.values()) or any(map(_needs_a_caller, called))):
                about = set[str]().union(*abouts) or self._behind(as_module(*used), at)
                yield (main := self._stated(at, about - mains.keys()))
                for test in called:
                    test.about.update(main.about)

    def _hands_to_a_check(self, at: int) -> bool:
        """As ``tax_test(tax)`` does, with a function from a module."""
        match self._nodes[at]:
            case ast.Expr(ast.Call(head, given)) if is_named_as_a_check(last_name(head)):
                is_foreign = root_name(head) not in self._sheet.definitions
                return is_foreign and not self._subjects.isdisjoint(map(ast.unparse, given))
        return False

    def _outline(self) -> Iterator[ast.stmt]:
        """A subject may check its arguments with an assert, which makes no test of a call to it."""
        asserting = _asserting(self._sheet)
        for each in self._sheet.statements:
            if each.name in self._subjects:
                yield ast.Pass()
            elif each.name in asserting:
                yield tree_of(f"def {each.name}(): assert ...").body[0]
            else:
                yield each.node

    def _about(self, at: int, tests: Collection[int]) -> set[str]:
        """A test that only looks at variables is also about what last had them to change."""
        about, names = self._behind(self._nodes[at], at), mentioned_names(self._nodes[at])
        if names & self._subjects:
            return about
        suspects, found = self._suspects(self._nodes[at], about), set[str]()
        for place in reversed(self._effects.needs(names - self._sheet.definitions.keys(), at)):
            if found and place in tests:
                break
            # A `with` may catch what a call prints or warns of.
            may_show = self._subjects if isinstance(self._nodes[place], ast.With) else suspects
            if not self._sheet.statements[place].name:
                found |= (suspects if about else may_show) & mentioned_names(self._nodes[place])
        return about | found

    def _suspects(self, test: ast.stmt, about: Collection[str]) -> frozenset[str]:
        """``assert xs == before`` may ask that a function leaves its argument as it is."""
        if not about and any(isinstance(n.left, ast.Name) for n in nodes_in(test, ast.Compare)):
            return self._subjects
        return self._subjects.intersection(_changing(self._sheet))

    @cached_property
    def _effects(self) -> Flow:
        return effects(self._sheet, self._subjects)

    def _behind(self, tree: ast.AST, before: int | None = None) -> set[str]:
        """The subjects that it names, or that its variables came from."""
        names, flow = mentioned_names(tree), self._flow
        wanted = {name for place in flow.needs(names, before) for name, _ in flow.wanted(place)}
        return wanted.union(names) & self._subjects


def _needs_a_caller(test: SheetTest) -> bool:
    """Whether it takes arguments, or its class is made otherwise than unittest would make it."""
    functions = nodes_in(tree_of(test.example.setup), ast.FunctionDef)[:1]
    takes = any(set(parameters(each)) - {"self"} for each in functions)
    return takes or "__init__" in bound_names(test.statement.node)


def _helpers(sheet: Sheet, names: frozenset[str]) -> set[str]:
    """The functions that only pass judgement on what others give, and have no test of their own."""
    judges = _asserting(sheet) | {name for name in names if _only_agrees(name, sheet)}
    documented = {n for n in judges if any(">>>" in text for text in sheet.docstrings(n).values())}
    judges -= documented | sheet.asked
    used, tested = set[str](), set[str]()
    flow = Flow([s.node for s in sheet.statements if s.name in judges])
    for test in _Finder(sheet, names - judges).tests() if judges else ():
        tree = tree_of(test.example.setup or test.example.source)
        named = mentioned_names(tree)
        if "raises" in map(last_name, nodes_in(tree, ast.Attribute)):
            tested |= named
        elif test.about:
            used.update(named, *(flow.uses[at].later for at in flow.needs(named)))
        elif any(map(has_assert, tree.body)):
            tested |= named
    return judges & (used - tested)


def _asserting(sheet: Sheet) -> set[str]:
    """The functions that give nothing, and have no work left to do after their last assert."""
    found = set[str]()
    for name, each in sheet.definitions.items():
        if not isinstance(node := each.node, Function) or each.is_for_tests:
            continue
        signs = {"AssertionError", *found}
        checks = [
            at
            for at, line in enumerate(node.body)
            if mentioned_names(line) & signs or (has_assert(line) and has_assert(node))
        ]
        rest = as_module(*node.body[max(checks, default=0) + 1 :])
        changed = changed_names(as_module(*node.body)).intersection(parameters(node))
        works = mentioned_names(rest) - {"print"} or changed
        if checks and not (works or gives_a_value(node)):
            found.add(name)
    return found


def _only_agrees(name: str, sheet: Sheet) -> bool:
    """Whether it is only ever asserted, as ``close(got, wanted)`` is, and never to be false.

    It may as well be an exercise, unless it stands among the tests and compares two values.
    """
    definition = sheet.definitions[name]
    users = [each for each in sheet.statements if name in mentioned_names(each.node)]
    tree = as_module(*(each.node for each in users))
    claims = [node.test for node in nodes_in(tree, ast.Assert)]
    claims += (v for c in claims[:] if isinstance(c, ast.BoolOp) for v in c.values)
    calls = [c for c in claims if isinstance(c, ast.Call) and last_name(c.func) == name]
    is_among_tests = any(each.place == definition.place for each in users if each is not definition)
    return (
        bool(calls)
        and len(calls) == sum(node.id == name for node in nodes_in(tree, ast.Name))
        and is_among_tests
        and all(len(call.args) > 1 for call in calls)
    )
