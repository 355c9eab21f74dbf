"""What the rest of a cell says about one function: statements, tests and other docstrings."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from doctest_complete.source.bindings import changed_names, mentioned_names, parameters, tree_of
from doctest_complete.source.examples import parsed_examples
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
_ASSERTING = re.compile(r"\.?(assert\w*|raises|warns|fail)")
#: The earlier statements that are shown with one, at most.
_SET_UP = 4


class Cell:
    """Names are followed by their spelling, a method's with a dot. A run has the last word."""

    def __init__(
        self,
        source: str,
        module: ast.Module,
        qualname: str,
        names: Collection[str] = (),
        unfinished: Collection[str] = (),
    ) -> None:
        self._source, self._module, self._qualname = source, module, qualname
        self._paths = {".".join(d.name for d in path): path for path in definitions(module)}
        self._reaching = self._spread(self._words_for([qualname]))
        self._waiting = self._spread(self._words_for(unfinished))
        asserting = (name for name, path in self._paths.items() if _has_assert(path[-1]))
        self._asserting = self._words_for(n for n in asserting if n != qualname)
        #: The notebook's own names. A function among them may call the target.
        self._foreign = set(names) - changed_names(module) - set(vars(builtins))

    def statements(self) -> Iterator[Example]:
        """The top-level statements below the target that use it, or what it gave."""
        below = self._paths[self._qualname][0].lineno if self._qualname else 0
        reaching, waiting, passed = set(self._reaching), set(self._waiting), set[str]()
        earlier: list[ast.stmt] = []
        for node in self._module.body:
            if isinstance(node, Definition | Import) or node.lineno <= below:
                continue
            words = _words(node)
            asserts = _has_assert(node) or bool(words & self._asserting)
            may_reach = asserts and (words & passed or _callees(node) & self._foreign)
            if words & waiting:
                waiting |= _bound(node) | _arguments(node)
            elif words & reaching or may_reach or not self._qualname:
                reaching |= _bound(node)
                passed |= changed_names(node) | _arguments(node)
                setup = self._set_up(node, earlier)
                form: Form = "statement" if asserts else "call"
                yield Example(self._text(node), line=node.lineno, form=form, setup=setup)
            else:
                earlier.append(node)

    def tests(self) -> Iterator[Example]:
        """The test functions and methods that use the target, but for those that the cell calls."""
        called = set().union(*map(_callees, _unconditional(self._module.body)))
        using = (node for node in self._top_level() if _words(node) & self._reaching)
        reaching = self._reaching.union(*map(_bound, using))
        for name, path in self._paths.items():
            *holders, node = path
            if not _is_test(path) or name in called or name == self._qualname:
                continue
            shared = [d for h in holders for d in h.body if not _is_test((h, d))]
            words = set().union(*map(_words, [node, *shared]))  # A fixture is among them by name.
            if (words & reaching or not self._qualname) and not words & self._waiting:
                yield Example(f"{name}()", line=node.lineno, form="test", setup=self._text(node))

    def docstrings(self) -> Iterator[tuple[Example, ...]]:
        """The examples of each other docstring that uses the target."""
        holders = {"__main__": self._module, **{n: path[-1] for n, path in self._paths.items()}}
        for name, holder in holders.items():
            found = _doctests_in(holder) if name != self._qualname else []
            found = list(takewhile(lambda e: not _words(tree_of(e.source)) & self._waiting, found))
            if any(_words(tree_of(each.source)) & self._reaching for each in found):
                kept = (each for each in found if each.origin == "user" or not each.want)
                yield tuple(replace(e, form="elsewhere", scope=name) for e in kept)

    def _top_level(self) -> list[ast.stmt]:
        return [node for node in self._module.body if not isinstance(node, Definition)]

    def _words_for(self, qualnames: Iterable[str]) -> set[str]:
        return {_word(self._paths[name]) for name in qualnames if name in self._paths}

    def _spread(self, words: set[str]) -> set[str]:
        """Add the words for all that uses one of them."""
        uses = [(_word(path), _uses(path[-1])) for path in self._paths.values()] if words else []
        while more := {word for word, used in uses if used & words} - words:
            words = words | more
        return words

    def _set_up(self, node: ast.stmt, earlier: list[ast.stmt]) -> str:
        needed, found = mentioned_names(node), []
        for other in reversed(earlier):
            if changed_names(as_module(other)) & needed:
                needed |= mentioned_names(other)
                found.append(self._text(other))
        return "\n".join(reversed(found[:_SET_UP]))

    def _text(self, node: ast.stmt) -> str:
        if isinstance(node, Definition):
            rows = self._source.split("\n")[first_line(node) - 1 : node.end_lineno]
            return "\n".join(row.removeprefix(rows[0][: node.col_offset]) for row in rows)
        return ast.get_source_segment(self._source, node) or ast.unparse(node)


def tests_of(source: str) -> tuple[Example, ...]:
    r"""A module's asserting statements and its tests, whatever they are about.

    >>> [each.source for each in tests_of("x = 1\nassert x\ndef test_it(): pass")]
    ['assert x', 'test_it()']
    """
    cell = Cell(source, tree_of(source), "")
    return (*(each for each in cell.statements() if each.form == "statement"), *cell.tests())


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


def _doctests_in(holder: ast.Module | Definition) -> list[Example]:
    """The examples of a docstring; none where doctest cannot read it."""
    try:
        found = parsed_examples(ast.get_docstring(holder, False) or "")
    except ValueError:
        return []
    return [replace(each, line=holder.body[0].lineno + (each.line or 0)) for each in found]


def _word(path: tuple[Definition, ...]) -> str:
    """What code says when it uses this definition."""
    *holders, node = path
    is_implicit = node.name.startswith("__") and node.name.endswith("__")
    if holders and (is_implicit or isinstance(holders[-1], Function)):
        return _word(tuple(holders))
    return f".{node.name}" if holders else node.name


def _words(tree: ast.AST) -> set[str]:
    attributes = (node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return mentioned_names(tree) | {f".{attribute}" for attribute in attributes}


def _uses(node: Definition) -> set[str]:
    """A class's methods are definitions of their own."""
    if isinstance(node, ast.ClassDef):
        return set().union(*map(_words, node.bases))
    return _words(node) - set(parameters(node))


def _callees(tree: ast.AST) -> set[str]:
    calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    return {callee.id for callee in calls if isinstance(callee, ast.Name)}


def _unconditional(body: list[ast.stmt]) -> Iterator[ast.Expr]:
    """The expression statements that a cell is sure to run, with nothing to catch a failure."""
    for node in body:
        if isinstance(node, ast.Expr):
            yield node
        elif isinstance(node, ast.If) and "__name__" in mentioned_names(node.test):
            yield from _unconditional(node.body)


def _arguments(tree: ast.AST) -> set[str]:
    """The variables that are passed to a call, or whose methods are called."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    parts = (part for call in calls for part in (*call.args, getattr(call.func, "value", None)))
    return {part.id for part in parts if isinstance(part, ast.Name)}


def _bound(node: ast.stmt) -> set[str]:
    """The variables that an assignment binds. A loop's own are no results."""
    assignments = (n for n in ast.walk(node) if isinstance(n, ast.Assign | ast.AnnAssign))
    return set().union(*(changed_names(assignment) for assignment in assignments))


def _has_assert(tree: ast.AST) -> bool:
    if isinstance(tree, ast.ClassDef):
        return False
    kinds = ast.Assert if isinstance(tree, Function) else ast.Assert | ast.Raise
    has_call = any(map(_ASSERTING.fullmatch, _words(tree)))
    return has_call or any(isinstance(node, kinds) for node in ast.walk(tree))


def _is_test(path: tuple[ast.stmt, ...]) -> bool:
    """Whether pytest or unittest would collect it. A function that returns a value is no test."""
    *holders, node = path
    if not isinstance(node, Function) or not re.match(r"test(_|$|[A-Z\d])", node.name):
        return False
    if any(isinstance(n, ast.Return) and n.value for n in node.body) and not _has_assert(node):
        return False
    return all(
        isinstance(holder, ast.ClassDef) and "Test" in holder.name + "".join(_uses(holder))
        for holder in holders
    )
