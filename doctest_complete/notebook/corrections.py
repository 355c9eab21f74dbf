"""Carry the user's word from a result cell into its prompt."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from doctest_complete.holes.cell import tree_in
from doctest_complete.holes.delivery import with_examples
from doctest_complete.holes.target import Target
from doctest_complete.holes.template import Template, read_template
from doctest_complete.judge.result import Result
from doctest_complete.source.bindings import renamed
from doctest_complete.source.examples import is_as_delivered, parsed_examples
from doctest_complete.source.lines import trimmed, with_lf
from doctest_complete.source.syntax import Definition, definitions
from doctest_complete.values import Example, Task
from doctest_complete.values.errors import InputError

_EXAMPLE = re.compile(r"""^[ \t]*>>>.*\n(?:(?![ \t]*\n|.*(?:\"\"\"|''')).*\n)*""", re.MULTILINE)


def _documented(cell: str) -> dict[str, tuple[Example, ...]]:
    """The examples of each function and class."""
    paths = definitions(tree_in(textwrap.dedent(with_lf(cell))))
    return {".".join(node.name for node in path): tuple(_examples(path[-1])) for path in paths}


def only_examples_differ(stored: Result, cell: str) -> bool:
    """Whether all that the user changed in a result cell can be carried into its prompt."""
    same = trimmed(_EXAMPLE.sub("", cell)) == trimmed(_EXAMPLE.sub("", stored.full_output))
    return same and corrected(stored, cell, stored.prompt) is not None


def corrected(stored: Result, cell: str, prompt: str) -> str | None:
    """The prompt with the examples that the user changed in its result cell, if it takes all."""
    changes, is_the_prompt = _their_examples(stored, cell), cell == prompt
    for name, examples in changes.items():
        target = _target(prompt, name)
        # A function that was renamed in the prompt is still the same one.
        if target is None and not stored.parts and (template := _template(prompt)):
            target = None if template.has_several else template.first
        if target is None:
            return None
        old, was = name.rpartition(".")[2], _target(stored.prompt, name) or target
        examples, before = (
            [replace(e, source=renamed(e.source, old, target.name)) for e in each]
            for each in (examples, was.examples)
        )
        # What the prompt has said since then is newer.
        own = [e for e in target.examples if e.origin == "user" or not is_the_prompt]
        later = {example.source for example in _changed(before, own)}
        prompt = with_examples(target, [e for e in examples if e.source not in later])
    return prompt if changes else None


def has_their_examples(stored: Result, cell: str, text: str) -> bool:
    """Whether `text` has all the examples that the user changed in a result cell."""
    written = _documented(text)
    for name, examples in _their_examples(stored, cell).items():
        new = name if name in written else next(iter(written), "")
        old, kept = name.rpartition(".")[2], {(e.source, e.want) for e in written.get(new, ())}
        if not {(renamed(e.source, old, new.rpartition(".")[2]), e.want) for e in examples} <= kept:
            return False
    return True


def _their_examples(stored: Result, cell: str) -> dict[str, list[Example]]:
    written = _documented(stored.full_output)
    now = _documented(cell) if written else {}
    delivered = [(each.source, each.want) for examples in written.values() for each in examples]
    ours = [e for each in now.values() for e in each if e.origin != "user"]
    ours = [example for example in ours if _is_still_ours(example, delivered)]
    changed = {name: _changed([*written.get(name, ()), *ours], now[name]) for name in now}
    return {name: examples for name, examples in changed.items() if examples}


def _is_still_ours(example: Example, delivered: Sequence[tuple[str, str]]) -> bool:
    """What the code gave is not the user's word for a new call, and may be one of their values."""
    if (is_same := is_as_delivered(example, delivered)) is not None:
        return is_same
    return example.origin == "observed" and any(example.want == want for _, want in delivered)


def _changed(old: Sequence[Example], new: Sequence[Example]) -> list[Example]:
    """The examples that are new or changed, after the model's set-up that they may need."""
    known = {replace(example, line=None) for example in old}
    fresh = [example for example in new if replace(example, line=None) not in known]
    earlier = new[: new.index(fresh[-1])] if fresh else ()
    setup = [example for example in earlier if not example.want and example.origin != "user"]
    return [replace(each, origin="user") for each in new if each in fresh or each in setup]


def _template(prompt: str, *only: str) -> Template | None:
    with suppress(InputError):
        return read_template(Task(prompt, only=only), finished=True)
    return None


def _target(prompt: str, name: str) -> Target | None:
    """The function of that name, which may be finished, or one of several."""
    templates = filter(None, (_template(prompt, *only) for only in ((), (name,))))
    return next((t for each in templates for t in each.targets if t.qualname == name), None)


def _examples(node: Definition) -> Iterator[Example]:
    with suppress(ValueError):
        yield from (replace(e, line=None) for e in parsed_examples(ast.get_docstring(node) or ""))
