"""Every way in which a prompt says what is wanted, read as examples."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from doctest_complete.claims.stated.cell import Surrounding, as_doctest, tests_of
from doctest_complete.claims.stated.checks import checks_of
from doctest_complete.claims.stated.pairs import pairs_in
from doctest_complete.claims.stated.promises import promises_in
from doctest_complete.claims.stated.properties import Known, with_properties
from doctest_complete.holes.frame import FrameRow
from doctest_complete.holes.reach import qualname_of
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import BLANKS, Target
from doctest_complete.holes.template import Template
from doctest_complete.source.lines import row_at
from doctest_complete.source.syntax import definitions
from doctest_complete.values import Example

__all__ = ["as_doctest", "checks_of", "examples_of", "tests_of", "with_properties"]


def examples_of(
    template: Template, names: Collection[str], preamble: str = "", hint: str = ""
) -> tuple[Example, ...]:
    """The user's whole contract: each target's own examples, one for one, then the other forms.

    `names` are bound where it runs, and `preamble` declares the notebook's functions that it uses.
    """
    first = template.first
    if first.is_line and (first.layout.window or signature_of(first).function is None):
        return tuple(_scoped(first.examples, first))
    cell = Surrounding(first.skeleton, _roots(template), names)
    stubs = (line for line, row in _blanks(template) if any(r.role == "stub" for r in row.walk()))
    statements = cell.statements(min(stubs, default=math.inf))
    others = () if first.layout.window else (*statements, *cell.tests())
    docstrings = list(cell.docstrings([target.qualname for target in template.targets]))
    stated = [*(e for target in template.targets for e in target.examples), *chain(*docstrings)]

    def told(target: Target, examples: Sequence[Example]) -> Known:
        signature = signature_of(target)
        return Known.of(signature.function, signature.module, examples, target.prose, preamble)

    own, pairs, promises = list[Example](), list[Example](), list[Example]()
    for target in template.targets:
        if target.key == BLANKS:
            own.append(Example(f"{BLANKS} are filled in", form="blanks", scope=BLANKS))
            continue
        pairs += _scoped(pairs_in(target, told(target, [*stated, *others]), hint), target)
        known = told(target, [*stated, *others, *pairs])
        own += _scoped(known.properties(target.examples, names), target)
        promises += _scoped(promises_in(target), target)
    known = told(first, [*stated, *others, *pairs])
    elsewhere = (each for found in docstrings for each in known.properties(found, names))
    return (*own, *pairs, *elsewhere, *others, *promises)


def _scoped(examples: Iterable[Example], target: Target) -> list[Example]:
    return [replace(example, scope=target.key) for example in examples]


def _roots(template: Template) -> list[int]:
    """A line of each hole, in the first target's skeleton."""
    first, tree = template.first, signature_of(template.first).module
    names = {target.qualname for target in template.targets[1:]}
    lines = [first.def_line]
    lines += [path[-1].lineno for path in definitions(tree) if qualname_of(path) in names]
    return [*lines, *(line for line, _ in _blanks(template))]


def _blanks(template: Template) -> Iterator[tuple[int, FrameRow]]:
    """The top-level rows that have a gap, each after its line in the first target's skeleton."""
    first, blanks = template.first, template.targets[-1]
    if blanks.key == BLANKS and blanks.layout.frame:
        # Cutting a stub out of the skeleton has moved the lines below it.
        shift = first.skeleton.rstrip().count("\n") - blanks.skeleton.rstrip().count("\n")
        for row in (r for r in blanks.layout.frame.rows if any(each.is_gap for each in r.walk())):
            is_below = row.start > first.layout.gap and first is not blanks
            yield row_at(template.text, row.start) + (shift if is_below else 0), row
