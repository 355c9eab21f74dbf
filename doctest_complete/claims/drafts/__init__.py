"""Turn the examples that a model drafts into doctests that are worth running.

`session` finds them in a reply, `mending` puts their format right, `flaws` says
which prove nothing, and `selection` keeps the rest with the set-up that they need.
"""

from __future__ import annotations

from collections.abc import Collection

from doctest_complete.claims.drafts.calls import Callee, calls_in
from doctest_complete.claims.drafts.mending import mend
from doctest_complete.claims.drafts.selection import MOST_CHECKS, Drafts, select
from doctest_complete.claims.drafts.session import session_examples
from doctest_complete.holes.target import Target
from doctest_complete.source.lines import with_lf
from doctest_complete.values import Example

__all__ = ["MOST_CHECKS", "Drafts", "read_calls", "read_drafts"]

#: Past this a model is going round in circles, and each statement is compared with all before it.
_MOST_STATEMENTS = 60


def read_drafts(text: str, target: Target, names: Collection[str]) -> Drafts:
    """The sound examples in a reply, mended, and why each other one was dropped.

    `names` are the names that are bound where the target runs.
    """
    callee = Callee(target, names)
    return select([mend(found, callee) for found in _found(text)], callee)


def read_calls(text: str, target: Target, names: Collection[str]) -> tuple[str, ...]:
    """The distinct calls of the target in a reply that can run alone, whatever outputs follow."""
    sources = [example.source for example in _found(text)]
    return calls_in(sources, text, Callee(target, names))


def _found(text: str) -> list[Example]:
    return session_examples(with_lf(text))[:_MOST_STATEMENTS]
