"""Find a file's doctests as doctest does, and the line on which each example stands."""

from __future__ import annotations

import ast
import doctest
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from doctest_complete.runner.module import Listing
from doctest_complete.runner.plan import parse_example, source_lines
from doctest_complete.values import Example

_PROMPT = re.compile(r""".*?(?:^|["'])\s*>>>""")


def read_listing(listing: Listing, source: str) -> list[tuple[Example, ...]]:
    """The examples of each docstring, with their lines in `source`."""
    places: dict[tuple[str, ...], list[list[int]]] = defaultdict(list)
    for sources, lines in _strings_with_examples(source):
        places[sources].append(lines)
    docstrings = []
    for start, entries in sorted(listing, reverse=True):
        examples = [
            Example(code.removesuffix("\n"), want.removesuffix("\n"), line=start + offset + 1)
            for code, want, offset in entries
        ]
        # doctest's own lines are missing for ``__test__``, and wrong after an escaped newline.
        if alike := places[tuple(code for code, _, _ in entries)]:
            lines = min(alike, key=lambda lines: (lines[0] <= start, abs(lines[0] - start)))
            if len(alike) > 1:
                alike.remove(lines)
            examples = [replace(each, line=n) for each, n in zip(examples, lines, strict=True)]
        docstrings.append(tuple(examples))
    return sorted(docstrings, key=lambda examples: examples[0].line or 0)


def is_skipped(example: Example) -> bool:
    """
    >>> is_skipped(Example("f()  # doctest: +SKIP")), is_skipped(Example("f()"))
    (True, False)
    """
    parsed = parse_example(example)
    return parsed is not None and parsed.options.get(doctest.SKIP, False)


def _strings_with_examples(source: str) -> Iterator[tuple[tuple[str, ...], list[int]]]:
    text = source_lines(source)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and ">>>" in node.value:
            with suppress(ValueError):  # It only looks like a doctest.
                examples = doctest.DocTestParser().get_examples(node.value)
                last = node.end_lineno or node.lineno
                prompts = [n for n in range(node.lineno, last + 1) if _PROMPT.match(text[n - 1])]
                if len(prompts) != len(examples):
                    prompts = [min(node.lineno + each.lineno, last) for each in examples]
                yield tuple(each.source for each in examples), prompts
