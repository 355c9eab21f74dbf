"""Carry the user's word into a prompt: from a result cell, or past an edit of the prompt."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from IPython.core.inputtransformer2 import TransformerManager

from doctest_complete.holes.delivery import with_examples, with_words
from doctest_complete.holes.target import Target
from doctest_complete.holes.template import Template, read_template
from doctest_complete.judge.result import Result
from doctest_complete.source.examples import parsed_examples
from doctest_complete.source.syntax import Definition, as_module, parse
from doctest_complete.values import Example, Task
from doctest_complete.values.errors import InputError

_EXAMPLE = re.compile(r"""^[ \t]*>>>.*\n(?:(?![ \t]*(?:\n|\"\"\"|''')).*\n)*""", re.MULTILINE)


class Written(NamedTuple):
    """A function or a class of a finished cell."""

    lines: tuple[int, int]
    examples: tuple[Example, ...]


def as_python(cell: str) -> str:
    lines = textwrap.dedent(cell.replace("\r\n", "\n")).splitlines(keepends=True)
    return "".join(TransformerManager().do_token_transforms(lines))


def documented(cell: str, stored: Result | None = None) -> dict[str, Written]:
    """By qualified name. An example that is not as in `stored` is the user's, however marked."""
    found = dict(_definitions(parse(as_python(cell)) or as_module()))
    for name, written in documented(stored.full_output).items() if stored else ():
        if name in found:
            now = found[name].examples
            owned = tuple(e if e in written.examples else replace(e, origin="user") for e in now)
            found[name] = found[name]._replace(examples=owned)
    return found


def only_examples_differ(stored: Result, cell: str) -> bool:
    """Whether all that the user changed in a result cell can be carried into its prompt."""

    def rest(text: str) -> list[str]:
        return [row.rstrip() for row in _EXAMPLE.sub("", text).splitlines() if row.strip()]

    same = rest(cell) == rest(stored.full_output)
    return same and corrected(stored, cell, stored.prompt) is not None


def corrected(stored: Result, cell: str, prompt: str) -> str | None:
    """The prompt with the examples that the user changed in its result cell, if it takes all."""
    written, changes = documented(stored.full_output), 0
    if not written:
        return None
    for name, now in documented(cell, stored).items():
        if examples := _changed(written[name].examples if name in written else (), now.examples):
            if (target := _target(prompt, name)) is None:
                return None
            prompt, changes = with_examples(target, examples), changes + 1
    return prompt if changes else None


def merged(edited: str, before: str, after: str, name: str, words: str) -> str | None:
    """An `edited` prompt, with what an answer or `words` made of it `before` the edit."""
    old, new, now = map(_template, (before, after, edited))
    if old is None or new is None or now is None or name not in (t.qualname for t in now.targets):
        return None
    for was, changed in zip(old.targets, new.targets, strict=False):
        if examples := _changed(was.examples, changed.examples):
            target = _target(edited, changed.qualname)
            return with_examples(target, examples) if target else None
    return with_words(now, words)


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


def _definitions(scope: ast.Module | Definition, path: str = "") -> Iterator[tuple[str, Written]]:
    for node in scope.body:
        if isinstance(node, Definition):
            lines = (node.lineno, node.end_lineno or node.lineno)
            yield path + node.name, Written(lines, tuple(_examples(node)))
            yield from _definitions(node, f"{path}{node.name}.")


def _examples(node: Definition) -> Iterator[Example]:
    with suppress(ValueError):
        yield from (replace(e, line=None) for e in parsed_examples(ast.get_docstring(node) or ""))
