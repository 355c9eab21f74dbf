"""What the rest of a cell says about its holes: statements, tests and other docstrings."""

from __future__ import annotations

import ast
import builtins
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, takewhile

from doctest_complete.claims.stated.remarks import remarked_output
from doctest_complete.claims.trees import called_names, last_name, nodes_in
from doctest_complete.source.bindings import (
    bound_names,
    changed_names,
    free_names,
    mentioned_names,
    own_nodes,
    parameters,
    tree_of,
)
from doctest_complete.source.examples import doctests_in
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import (
    Definition,
    Function,
    Import,
    as_module,
    definitions,
    first_line,
    is_literal,
)
from doctest_complete.values import Example, Form

#: Calls that raise where something is not as expected, such as ``assert_allclose``.
_ASSERTING = ("raises", "warns", "fail")
RAISES = ("raises", "assertRaises", "assert_raises")
_CHECKING = {"test", "tests", "check", "checks", "verify"}
#: The earlier statements that are shown with one, at most.
_SET_UP = 4


class Surrounding:
    """What may depend on the holes. A run has the last word."""

    def __init__(
        self, source: str, roots: Collection[int] | None = None, names: Collection[str] = ()
    ) -> None:
        """`roots` are lines that hold a hole; with None, all counts. `names` are the notebook's."""
        self._source, self._module = source, tree_of(source)
        self._rows = source.split("\n")
        self._body = body = self._module.body
        self._paths = {".".join(d.name for d in path): path for path in definitions(self._module)}
        self._flow = Flow(body)
        self._roots = [at for at, n in enumerate(body) if {*_lines(n)}.intersection(roots or ())]
        places = range(len(body)) if roots is None else self._flow.dependents(self._roots)
        self._using = set(places)
        #: The names whose values may come from a hole.
        self._given = set[str]().union(*(self._flow.changes[place] for place in places))
        self._is_whole = roots is None
        #: A function of the notebook's may call the new code.
        self._foreign = set(names) - changed_names(self._module) - set(vars(builtins))
        asserting = (path[-1] for path in self._paths.values() if has_assert(path[-1]))
        self._asserting = {
            n.name for n in asserting if n.lineno not in (roots or ()) and _only_checks(n)
        }

    def statements(self, open_from: float = math.inf) -> Iterator[Example]:
        """The top-level statements that use a hole, or what it gave or was given.

        From the line `open_from` on, a gap may have set or changed any variable.
        """
        passed = Flow(self._body, lambda node: changed_names(node) | _arguments(node))
        may_see, below = passed.dependents(self._roots), min(self._roots, default=-1)
        has_effect = False
        for place, node in enumerate(self._body):
            if isinstance(node, Definition | Import) or place in self._roots or place < below:
                continue
            asserts = has_assert(node) or not self._asserting.isdisjoint(_words(node))
            has_effect |= node.lineno >= open_from
            may_reach = has_effect or place in may_see or _callees(node) & self._foreign
            # A hole that is called for nothing but its effect may change any variable.
            has_effect |= place in self._using and _is_bare_call(node)
            if place in self._using or (asserts and may_reach):
                want = "" if self._is_whole else remarked_output(node, self._rows[node.lineno - 1])
                form: Form = "statement" if asserts or want else "call"
                example = Example(self._text(node), want, line=node.lineno, form=form)
                yield replace(example, setup=self._set_up(place), written=self._written(place))

    def tests(self) -> Iterator[Example]:
        """The test functions and methods that use a hole, but for those that the cell calls.

        A call does not try the cases that a test is marked with.
        """
        called = set().union(*map(_callees, _unconditional(self._body)))
        for name, path in self._with_inherited().items():
            node = path[-1]
            if not _is_test(path) or (name in called and "parametrize" not in _words(node)):
                continue
            assert isinstance(node, Function)
            # A fixture is named as a parameter.
            uses = not self._given.isdisjoint([name.partition(".")[0], *parameters(node)])
            if uses and path[0] not in map(self._body.__getitem__, self._roots):
                yield Example(f"{name}()", line=node.lineno, form="test", setup=self._text(node))

    def docstrings(self, without: Collection[str]) -> Iterator[tuple[Example, ...]]:
        """The examples of each other docstring that uses a hole."""
        holders = {"__main__": self._module, **{n: path[-1] for n, path in self._paths.items()}}
        for name, holder in holders.items():
            found = [] if name in without else doctests_in(holder)
            uses = (mentioned_names(tree_of(each.source)) & self._given for each in found)
            if self._is_whole or any(uses):
                kept = (each for each in found if each.origin == "user" or not each.want)
                yield tuple(replace(e, form="elsewhere", scope=name) for e in kept)

    def _with_inherited(self) -> dict[str, tuple[Definition, ...]]:
        """Each definition by its name, and each method under the names of its class's heirs too.

        An inherited one has the holder by which it may count as a test: the heir, or its base.
        """
        paths = dict(self._paths)
        for heir in (node for node in self._body if isinstance(node, ast.ClassDef)):
            for base in map(ast.unparse, heir.bases):
                for name, path in [(n, p) for n, p in paths.items() if n.startswith(f"{base}.")]:
                    own = path if _is_test(path) else (heir, *path[1:])
                    if path[-1].name not in bound_names(heir):
                        paths.setdefault(heir.name + name.removeprefix(base), own)
        return paths

    def _set_up(self, place: int) -> str:
        needed = self._flow.needs(self._flow.uses[place].reads, before=place)
        earlier = (self._body[at] for at in needed if at not in self._using)
        plain = [node for node in earlier if not isinstance(node, Definition | Import)]
        return "\n".join(map(self._text, plain[-_SET_UP:]))

    def _written(self, place: int) -> str:
        """A statement with the comments directly above it, beside it and below it, if any."""
        rows, node = self._rows, self._body[place]
        first, end = node.lineno - 1, node.end_lineno or node.lineno
        above = [*takewhile(_is_comment, reversed(rows[:first]))][::-1]
        below = [*takewhile(_is_comment, rows[end:])]
        is_apart = not "".join(rows[end + len(below) :][:1]).strip()
        text = "\n".join([*above, *rows[first:end], *(below if is_apart else ())])
        return text if "#" in text else ""

    def _text(self, node: ast.stmt) -> str:
        if isinstance(node, Definition):
            rows = self._rows[first_line(node) - 1 : node.end_lineno]
            return "\n".join(row.removeprefix(rows[0][: node.col_offset]) for row in rows)
        return ast.get_source_segment(self._source, node) or ast.unparse(node)


def tests_of(source: str) -> tuple[Example, ...]:
    r"""A module's asserting statements and its tests, whatever they are about.

    >>> [each.source for each in tests_of("x = 1\nassert x\ndef test_it(): pass")]
    ['assert x', 'test_it()']
    """
    cell = Surrounding(source)
    return (*(each for each in cell.statements() if each.form == "statement"), *cell.tests())


def indirect_claims(source: str, targets: Collection[str]) -> list[tuple[Example, ...]]:
    """The tests, other docstrings and calls that may reach `targets` without naming them."""
    cell = Surrounding(source)
    tests = [(each,) for each in cell.tests() if each.source.removesuffix("()") not in targets]
    claims = [*filter(None, cell.docstrings(targets)), *tests]
    code = (tree_of(each.source).body for claim in claims for each in claim)
    outside = free_names(as_module(*tree_of(source).body, *chain(*code))) - set(vars(builtins))
    calls = (each for each in cell.statements() if _callees(tree_of(each.source)) & outside)
    return [*claims, *((each,) for each in calls)]


def may_check(statement: str, source: str) -> bool:
    r"""Whether a statement of a cell leaves it to what is named as a check to call the cell's code.

    One that is only handed a value may do no more than guard its input.

    >>> cell = "def f(): ...\ndef main(): f_test(f)"
    >>> [may_check(each, cell) for each in ("f_test(f)", "main()", "z_test(f())", "plot(f)")]
    [True, True, False, False]
    """
    body = tree_of(source).body
    defined = {node.name for node in body if isinstance(node, Definition)}
    calls = [
        ast.Expr(call)
        for node in _unconditional(tree_of(statement).body)
        if isinstance(call := node.value, ast.Call)
        if not call.args or not defined.isdisjoint(map(ast.unparse, call.args))
    ]
    needed = (body[at] for at in Flow(body).needs(mentioned_names(as_module(*calls))))
    code = as_module(*calls, *(node for node in needed if isinstance(node, Definition)))
    return any(map(is_named_as_a_check, called_names(code)))


def tests_called_by(statement: str, source: str) -> dict[str, bool]:
    r"""The tests that a statement of a cell is sure to call, and whether each is to raise.

    >>> cell = "class TestIt:\n    def test_a(self): ...\ndef main():\n    TestIt().test_a()"
    >>> tests_called_by("main()", cell), tests_called_by("if late: main()", cell)
    ({'TestIt.test_a()': False}, {})
    """
    functions = {n.name: n.body for n in tree_of(source).body if isinstance(n, ast.FunctionDef)}
    bodies, called = [tree_of(statement).body], dict[str, bool]()
    while bodies:
        certain = takewhile(lambda node: not nodes_in(node, ast.Return), bodies.pop())
        for node in _unconditional(list(certain)):
            match node.value:
                case ast.Call(head, [_, callee, *_]) if last_name(head).startswith(RAISES):
                    called[last_name(callee)] = True
                case ast.Call(head):
                    called[last_name(head)] = False
                    bodies.append(functions.pop(ast.unparse(head), []))
    tests = [each.source for each in Surrounding(source).tests()]
    names = [test.removesuffix("()").rpartition(".")[2] for test in tests]
    pairs = zip(tests, names, strict=True)
    return {t: called[name] for t, name in pairs if name in called and names.count(name) == 1}


def _only_checks(function: Definition) -> bool:
    """An assert in one that computes a value may only guard its arguments."""
    results = (
        node.value for node in own_nodes(function) if isinstance(node, ast.Return | ast.Yield)
    )
    given = {ast.unparse(each): is_literal(each) for each in filter(None, results)}
    return is_named_as_a_check(function.name) or list(given.values()) in ([], [True])


def is_named_as_a_check(name: str) -> bool:
    words = name.lower().strip("_").split("_")
    return name.startswith("test") or not _CHECKING.isdisjoint([words[0], words[-1]])


def as_doctest(source: str) -> Example | None:
    """A plain assert as a doctest.

    >>> as_doctest('assert f(1) == "a"').want, as_doctest("assert f(1) == x")
    ("'a'", None)
    """
    match tree_of(source).body:
        case [ast.Assert(ast.Compare(ast.Call() as call, [ast.Eq() | ast.Is()], [value]))]:
            if is_literal(value):
                return Example(ast.unparse(call), repr(ast.literal_eval(value)))
    return None


def _is_comment(row: str) -> bool:
    return row.startswith("#")


def _words(tree: ast.AST) -> set[str]:
    return mentioned_names(tree) | {node.attr for node in nodes_in(tree, ast.Attribute)}


def _lines(node: ast.stmt) -> range:
    return range(first_line(node), (node.end_lineno or node.lineno) + 1)


def _callees(tree: ast.AST) -> set[str]:
    return {call.func.id for call in nodes_in(tree, ast.Call) if isinstance(call.func, ast.Name)}


def _is_bare_call(node: ast.stmt) -> bool:
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    return is_call and _callees(node).isdisjoint(("print", "display"))


def _unconditional(body: list[ast.stmt]) -> Iterator[ast.Expr]:
    """The expression statements that a cell is sure to run, with nothing to catch a failure."""
    for node in body:
        if isinstance(node, ast.Expr):
            yield node
        elif isinstance(node, ast.If) and "__name__" in mentioned_names(node.test):
            yield from _unconditional(node.body)


def _arguments(tree: ast.AST) -> set[str]:
    """The variables that are passed to a call, or whose methods are called."""
    calls = nodes_in(tree, ast.Call)
    parts = (part for call in calls for part in (*call.args, getattr(call.func, "value", None)))
    return {part.id for part in parts if isinstance(part, ast.Name)}


def has_assert(tree: ast.AST) -> bool:
    if isinstance(tree, ast.ClassDef):
        return False
    kinds = ast.Assert if isinstance(tree, Function) else ast.Assert | ast.Raise
    has_call = any(word.startswith("assert") or word in _ASSERTING for word in _words(tree))
    return has_call or any(isinstance(node, kinds) for node in ast.walk(tree))


def _is_test(path: tuple[ast.stmt, ...]) -> bool:
    """Whether pytest or unittest would collect it. A function that returns a value is no test."""
    *holders, node = path
    if not isinstance(node, Function) or not node.name.startswith("test"):
        return False
    if any(isinstance(n, ast.Return) and n.value for n in node.body) and not has_assert(node):
        return False
    # A name such as `testing_split` may be an ordinary function's.
    takes_nothing = not set(parameters(node)) - {"self"}
    if not (re.match(r"test(_|$|[A-Z\d])", node.name) or (takes_nothing and has_assert(node))):
        return False
    return all(_holds_tests(holder) for holder in holders)


def _holds_tests(holder: ast.stmt) -> bool:
    """A base class from another cell may be a `TestCase`, whatever it is called."""
    if not isinstance(holder, ast.ClassDef):
        return False
    is_case = bool(holder.bases) and "self.assert" in ast.unparse(holder)
    return is_case or "Test" in holder.name + "".join(map(ast.unparse, holder.bases))
