"""A fix is locked to the cell that it fixes: it may not pass by doing less."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from doctest_complete.claims.trees import nodes_in, value_of
from doctest_complete.holes.cell import tree_in, without_magics
from doctest_complete.source.bindings import bound_names, changed_names, mentioned_names, tree_of
from doctest_complete.source.lines import code_of, logical_lines, splice
from doctest_complete.source.replies import ELIDED, elision
from doctest_complete.source.shallow import shape
from doctest_complete.source.syntax import Import, as_module
from doctest_complete.tables.concerns import Concern
from doctest_complete.tables.hooks import READERS
from doctest_complete.values.words import has_any, shortened, words_in

#: A line that is this much like one of the cell's is its corrected version.
_LIKE = 0.8


def fixed_cell(blocks: Sequence[str], broken: str, raised_at: str) -> str:
    r"""The code of a reply's blocks. A new version of only the line that raised takes its place.

    >>> cell = "t = t[1:]\ntotal = t.summ()"
    >>> fixed_cell(["total = t.summ()", "total = t.sum()"], cell, "total = t.summ()")
    't = t[1:]\ntotal = t.sum()'
    """
    code, *later = blocks
    old = [line for line in logical_lines(broken) if line.is_code]
    is_quoted = code == broken or code in map(code_of, old)
    if is_quoted and later and (_are_alike(later[0], code) or _are_alike(later[0], broken)):
        code = later[0]
    failing = [line for line in old if shape(line.text) == shape(raised_at)]
    if old[1:] and failing and "\n" not in code and _are_alike(code, code_of(failing[0])):
        start = failing[0].start + len(failing[0].indent)
        return splice(broken, [(start, start + len(code_of(failing[0])), code)])
    return code


def _are_alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one, other, autojunk=False).ratio() >= _LIKE


def refusal(code: str, broken: str, data: Collection[str]) -> str:
    if comment := elision(broken, code):
        return ELIDED.format(comment)
    old, new = tree_in(broken), tree_in(code)
    if old.body:
        assigned = as_module(*(n for n in old.body if not isinstance(n, ast.Expr | Import)))
        lost = (changed_names(assigned) - changed_names(new)) & {*bound_names(old), *data}
        if mentioned_names(new).isdisjoint(data):
            lost |= mentioned_names(old).intersection(data)
    else:  # It does not parse, though its lines may.
        rows = (tree_of(row) for row in without_magics(broken).split("\n"))
        lost = set[str]().union(*map(bound_names, rows)).difference(words_in(code))
    return f"It leaves out what the cell does with `{min(lost)}`." if lost else ""


def doubts(code: str, broken: str) -> Iterator[Concern]:
    """What it gives up to get past the error. Now and then, that is the very cure."""
    old, new = tree_in(broken), tree_in(code)
    if statement := _deleted(old, new):
        text = f"It leaves out `{shortened(statement, 80)}`."
        yield Concern("doubt", text, "Mend the statement that fails, and delete none.")
    elif _asserted(old) - _asserted(new):
        yield Concern("doubt", "It changes what the cell asserts.", "Keep each assert as it is.")
    if has_any(broken, READERS) and "DataFrame(" in code and not has_any(code, READERS):
        yield Concern("doubt", "It no longer reads a file.", "Read the file. Make up no data.")


def _deleted(old: ast.Module, new: ast.Module) -> str:
    r"""The first statement that is left out, with no other in its place.

    >>> old = ast.parse("t = t[1:]\nt['w'] = t.V")
    >>> fixes = "t['w'] = t.v", "t = t[1:]\nt['w'] = 0", "t = t[1:]"
    >>> [_deleted(old, ast.parse(each)) for each in fixes]
    ['t = t[1:]', '', "t['w'] = t.V"]
    """
    was, now = (list(map(ast.unparse, tree.body)) for tree in (old, new))
    if set(now) < set(was):
        return next(each for each in was if each not in now)
    missing = [each for each in was if each not in now and changed_names(tree_of(each))]
    added = "\n".join(each for each in now if each not in was)
    if missing[1:] and len(added.split("\n")) < len(missing):
        return min(missing, key=lambda each: SequenceMatcher(None, each, added).ratio())
    # If only one differs, that is the statement which failed, written anew.
    for statement in missing if missing[1:] else ():
        own = set(words_in(statement)).difference(*(words_in(s) for s in was if s != statement))
        if own and own.isdisjoint(words_in(" ".join(now))):
            return statement
    return ""


def _asserted(tree: ast.Module) -> Counter[object]:
    """Its asserts, and the numbers that they compare with. The rest may be the slip to mend."""
    tests = [node.test for node in nodes_in(tree, ast.Assert)]
    sides = (n for test in tests for each in nodes_in(test, ast.Compare) for n in each.comparators)
    numbers = (value for value in map(value_of, sides) if isinstance(value, int | float))
    return Counter([*("assert" for _ in tests), *numbers])
