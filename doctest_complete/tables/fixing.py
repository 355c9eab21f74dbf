"""A fix is locked to the cell that it fixes: it may not pass by doing less."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from doctest_complete.claims.trees import called_names, nodes_in
from doctest_complete.holes.cell import tree_in, without_magics
from doctest_complete.source.bindings import bound_names, changed_names, mentioned_names, tree_of
from doctest_complete.source.lines import code_of, logical_lines, splice
from doctest_complete.source.replies import ELIDED, elision
from doctest_complete.source.shallow import shape
from doctest_complete.source.syntax import Import, as_module
from doctest_complete.tables.concerns import Concern
from doctest_complete.tables.hooks import READERS
from doctest_complete.values.words import shortened, words_in

#: A line that is this much like one of the cell's is its corrected version.
_LIKE = 0.8


def fixed_cell(blocks: Sequence[str], broken: str) -> str:
    r"""Of a reply's blocks, the first that is no quotation. A lone line takes its old one's place.

    >>> fixed_cell(["total = t.summ()", "total = t.sum()"], "t = t[1:]\ntotal = t.summ()")
    't = t[1:]\ntotal = t.sum()'
    """
    parsed = [block for block in blocks if tree_in(block).body] or [*blocks[:1], ""]
    code = next((block for block in parsed if block not in broken), parsed[0])
    old, new = ([n for n in logical_lines(text) if n.is_code] for text in (broken, code))
    if len(new) != 1 or len(old) < 2 or shape(code) in {shape(line.text) for line in old}:
        return code
    likeness = {n: SequenceMatcher(None, code_of(n), code_of(new[0])).ratio() for n in old}
    line = max(old, key=likeness.__getitem__)
    start = line.start + len(line.indent)
    whole = splice(broken, [(start, start + len(code_of(line)), code_of(new[0]))])
    return whole if likeness[line] >= _LIKE else code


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
    if _reads_a_file(old) and not _reads_a_file(new):
        yield Concern("doubt", "It no longer reads a file.", "Read the file. Make up no data.")
    was, now = _spelt_data(old), _spelt_data(new)
    for name in (n for n in was if n in now and len(was[n] - now[n]) > len(was[n] & now[n])):
        yield Concern("doubt", f"It puts other values in `{name}`.", "Keep the data as they are.")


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
    """Its asserts, and the numbers in them. A name or a label may be the slip that is mended."""
    tests = [node.test for node in nodes_in(tree, ast.Assert)]
    values = (node.value for test in tests for node in nodes_in(test, ast.Constant))
    return Counter([*("assert" for _ in tests), *(v for v in values if not isinstance(v, str))])


def _reads_a_file(tree: ast.Module) -> bool:
    return any(name.startswith((*READERS, "open", "load")) for name in called_names(tree))


def _spelt_data(tree: ast.Module) -> dict[str, set[str]]:
    """By its variable, the items of each list of more than two. `"3"` and `3` are the same."""
    lists = (n for n in tree.body if isinstance(n, ast.Assign) and isinstance(n.value, ast.List))
    items = {ast.unparse(n.targets[0]): nodes_in(n.value, ast.Constant) for n in lists}
    return {name: {str(n.value) for n in found} for name, found in items.items() if found[2:]}
