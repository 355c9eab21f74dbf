"""Keeps IPython's input clean-up from changing a prompt or a delivered docstring."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from IPython.core.inputtransformer2 import PromptStripper, TransformerManager

from doctest_complete.source.syntax import parse

_MAGIC_LINE = re.compile(r"\s*%%complete(?!\S)[^\r\n]*(\r\n|\r|\n)")


def split_cell(raw_cell: str) -> tuple[str, str] | None:
    r"""A prompt cell's magic line and its body, both exactly as typed; None for another cell.

    >>> split_cell("%%complete --fresh\nreturn w * ")
    ('%%complete --fresh\n', 'return w * ')
    """
    match = _MAGIC_LINE.match(raw_cell)
    return (match.group(), raw_cell[match.end() :]) if match else None


def protect_words(lines: list[str]) -> list[str]:
    r"""IPython would take a question for a call for help.

    >>> protect_words(["%complete who's best?\n"])
    ['get_ipython().run_line_magic("complete", "who\'s best?")\n']
    """
    match = re.fullmatch(r"\s*%complete[ \t]+(\S.*)\s*", "".join(lines))
    return [f'get_ipython().run_line_magic("complete", {match[1]!r})\n'] if match else lines


def _strip_carefully(
    stripper: PromptStripper, manager: TransformerManager, lines: list[str]
) -> list[str]:
    """Strip pasted ``>>>`` prompts only from a cell that cannot run with them.

    IPython guesses where strings are, and a wrong guess silently takes the prompts out of a
    docstring, which leaves a function with no doctests.
    """
    stripped: list[str] = stripper(lines)
    if stripped != lines and (split_cell("".join(lines)) or _parses(manager, lines)):
        return lines
    return stripped


def _parses(manager: TransformerManager, lines: list[str]) -> bool:
    try:
        return parse("".join(manager.do_token_transforms(list(lines)))) is not None
    except (SyntaxError, ValueError, RuntimeError, MemoryError):
        return False


def protect_docstrings(shell: Any) -> None:
    shell.input_transformers_cleanup[:] = [
        partial(_strip_carefully, transform, shell.input_transformer_manager)
        if isinstance(transform, PromptStripper)
        else transform
        for transform in shell.input_transformers_cleanup
        if transform is not protect_words
    ] + [protect_words]
