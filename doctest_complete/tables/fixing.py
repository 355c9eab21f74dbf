"""A fix is locked to the cell that it fixes: it may not pass by doing less."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from doctest_complete.claims.trees import nodes_in, value_of
from doctest_complete.holes.cell import tree_in, without_magics
from doctest_complete.holes.pairing import subject_and_rest
from doctest_complete.source.bindings import bound_names, changed_names, mentioned_names, tree_of
from doctest_complete.source.lines import code_of, logical_lines, splice
from doctest_complete.source.replies import ELIDED, elision
from doctest_complete.source.syntax import Import, as_module
from doctest_complete.tables.concerns import Concern
from doctest_complete.tables.hooks import READERS
from doctest_complete.values.words import has_any, shortened, words_in

#: A line that is this much like one of the cell's is its corrected version.
_LIKE = 0.8


def fixed_cell(blocks: Sequence[str], broken: str) -> str:
    r"""Of a reply's blocks, the first that is no quotation. A lone line takes its old one's place.

    >>> fixed_cell(["total = t.summ()", "total = t.sum()"], "t = t[1:]\ntotal = t.summ()")
    't = t[1:]\ntotal = t.sum()'
    """
    parsed = [block for block in blocks if tree_in(block).body] or [*blocks[:1], ""]
    rows = {row.strip() for row in broken.split("\n")}
    code = next((b for b in parsed if {row.strip() for row in b.split("\n")} - rows), parsed[0])
    old, new = ([n for n in logical_lines(text) if n.is_code] for text in (broken, code))
    if len(new) != 1 or len(old) < 2 or code_of(new[0]) in rows:
        return code
    mended = code_of(new[0])
    alike = (n for n in old if subject_and_rest(code_of(n))[0] == subject_and_rest(mended)[0])
    likeness = {line: SequenceMatcher(None, code_of(line), mended).ratio() for line in alike}
    if max(likeness.values(), default=0) < _LIKE:
        return code
    line = max(likeness, key=likeness.__getitem__)
    start = line.start + len(line.indent)
    return splice(broken, [(start, start + len(code_of(line)), mended)])


def refusal(code: str, broken: str, data: Collection[str]) -> str:
    if comment := elision(broken, code):
        return ELIDED.format(comment)
    old, new = _statements(broken), tree_in(code)
    assigned = as_module(*(n for n in old.body if not isinstance(n, ast.Expr | Import)))
    lost = (changed_names(assigned) - changed_names(new)) & {*bound_names(old), *data}
    if mentioned_names(new).isdisjoint(data):
        lost |= mentioned_names(old).intersection(data)
    return f"It leaves out what the cell does with `{min(lost)}`." if lost else ""


def doubts(code: str, broken: str) -> Iterator[Concern]:
    """What it gives up to get past the error. Now and then, that is the very cure."""
    old, new = _statements(broken), tree_in(code)
    if statement := _deleted(old, new):
        text = f"It leaves out `{shortened(statement, 80)}`."
        yield Concern("doubt", text, "Mend the statement that fails, and delete none.")
    elif _asserted(old) - _asserted(new):
        yield Concern("doubt", "It changes what the cell asserts.", "Keep each assert as it is.")
    if has_any(broken, READERS) and "DataFrame(" in code and not has_any(code, READERS):
        yield Concern("doubt", "It no longer reads a file.", "Read the file. Make up no data.")


def _statements(cell: str) -> ast.Module:
    """Of a cell that does not parse, the lines that are statements by themselves."""
    rows = (tree_of(row).body for row in without_magics(cell).split("\n"))
    return tree if (tree := tree_in(cell)).body else as_module(*(n for row in rows for n in row))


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
