"""A model often leaves out decorators that it does not mean to remove."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, takewhile

from doctest_complete.prompts.reply.pieces import parameters_in
from doctest_complete.source.lines import logical_lines
from doctest_complete.values.words import words_in

_REMOVING = ("remove", "drop", "without", "no", "not", "instead", "stop")
#: How many words after one of those may name what is to go.
_REACH = 5


def with_decorators(heading: str, old: str, hint: str = "") -> str:
    r"""A heading with no decorator gets those of the `old`, but for any that are meant to go.

    >>> [with_decorators("def f():", "@cache\ndef f():", hint) for hint in ("cache", "no cache")]
    ['@cache\ndef f():', 'def f():']
    """
    unwanted = {*_asked_away(hint), *_unfit(parameters_in(heading), parameters_in(old))}
    above = (line.text for line in logical_lines(old) if line.text.startswith("@"))
    kept = [each for each in above if unwanted.isdisjoint(_spellings(each))]
    return heading if heading.startswith("@") else "\n".join([*kept, heading])


def _asked_away(hint: str) -> Iterator[str]:
    words = words_in(hint.lower().replace("_", ""))
    for at in (at + 1 for at, word in enumerate(words) if word in _REMOVING):
        after = list(takewhile(lambda w: w not in ("and", "but", "keep"), words[at : at + _REACH]))
        yield from (*after, *map("".join, pairwise(after)))


def _unfit(new: list[str], old: list[str]) -> Iterator[str]:
    """Those that say how a method is called go with its parameters."""
    yield from ("property",) if new != old else ()
    yield from ("staticmethod", "classmethod") if new[:1] == ["self"] != old[:1] else ()


def _spellings(decorator: str) -> tuple[str, str]:
    """
    >>> _spellings("@functools.lru_cache(9)")
    ('lrucache', 'cache')
    """
    name = decorator.partition("(")[0].rpartition(".")[2].strip("@ ").lower()
    return name.replace("_", ""), name.rpartition("_")[2]
