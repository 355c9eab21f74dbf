"""Every way in which a prompt says what is wanted, read as examples."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from doctest_complete.claims.stated.cell import Cell, as_doctest, tests_of
from doctest_complete.claims.stated.checks import checks_of
from doctest_complete.claims.stated.pairs import pairs_in
from doctest_complete.claims.stated.promises import promises_in
from doctest_complete.claims.stated.properties import Known, with_properties
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.values import Example

__all__ = ["as_doctest", "checks_of", "examples_of", "tests_of", "with_properties"]


def examples_of(target: Target, names: Collection[str], preamble: str = "") -> tuple[Example, ...]:
    """The user's whole contract: the target's own examples, one for one, then the other forms.

    `names` are bound where it runs, and `preamble` declares the notebook's functions that it
    uses. What needs an unfinished sibling is left out.
    """
    signature = signature_of(target)
    is_cut_off = target.layout.window and target.task_type == "LINE"
    if signature.function is None or is_cut_off:
        return target.examples
    cell = Cell(target.skeleton, signature.module, target.qualname, names, target.unfinished)
    others = () if target.layout.window else (*cell.statements(), *cell.tests())
    docstrings = list(cell.docstrings())
    doctests = [*target.examples, *(each for found in docstrings for each in found)]
    told = partial(
        Known.of, signature.function, signature.module, prose=target.prose, preamble=preamble
    )
    pairs = pairs_in(target, told([*doctests, *others]))
    known = told([*doctests, *others, *pairs])
    return (
        *known.properties(target.examples, names),
        *pairs,
        *(each for found in docstrings for each in known.properties(found, names)),
        *others,
        *promises_in(target),
    )
