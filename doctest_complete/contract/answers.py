"""Turn the user's answer to a question into examples, and catch a slip in it first."""

from __future__ import annotations

import ast
import re

from doctest_complete.errors import InputError
from doctest_complete.result import Question
from doctest_complete.source.bindings import mentioned_names
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values import TRACEBACK_HEADER, Example

_EXCEPTION = re.compile(r"(?:raises? +)?([A-Z]\w*(?:Error|Exception)|StopIteration)(: .*)?")


def examples_from(question: Question | None, expected: str) -> tuple[Example, ...]:
    """The answer as examples: the set-up, then the call.

    >>> examples_from(Question("?", "f(0)"), "raises ValueError")[0].source
    'f(0)  # doctest: +IGNORE_EXCEPTION_DETAIL'
    """
    if question is None or not question.call:
        raise InputError(
            "This result has no question about an example. Add to the docstring and run it again."
        )
    source, want = question.call, expected.strip("\r\n").rstrip()
    if "\n" not in want:
        want = want.strip()
    if not want or re.search(r"(?m)^\s*>>>", want):
        raise InputError(
            f"Give only the output of `{source}`, as Python prints it: 3, 'text', None or "
            "an exception's name."
        )
    if raised := _EXCEPTION.fullmatch(want):
        want = f"{TRACEBACK_HEADER}\n{raised[1]}{raised[2] or ''}"
        source += "" if raised[2] else "  # doctest: +IGNORE_EXCEPTION_DETAIL"
    elif want == "None":
        want = ""
    elif not Example(source, want).raises:
        _refuse_slip(question, want)
    want = re.sub(r"(?m)^[ \t]*$(?=\n)", "<BLANKLINE>", want)
    return (*map(Example, question.setup), Example(source, want))


def _refuse_slip(question: Question, typed: str) -> None:
    """Where every candidate gives a plain value, no code could pass an answer that is not one."""
    outputs = [option.output for option in question.options]
    values = [output for output in outputs if not Example(question.call, output).raises]
    # A table, or what a function prints, can be any text. So can the answer to one that gave None.
    if values and "None" not in values and all(map(_is_value, values)) and not _is_value(typed):
        raise InputError(
            f"{typed} is not a Python value. Type it as Python prints it, with text in quotes: "
            "'abc', [1, 2], True or None. For an exception, type its name."
        )


def _is_value(text: str) -> bool:
    """
    >>> [_is_value(text) for text in ("[1, nan]", "Decimal('1')", "true", "[1, 2", "1 + 1")]
    [True, True, False, False, False]
    """
    tree = parse_expression(text)
    if tree is None:
        return False
    if any(isinstance(node, ast.Call) for node in ast.walk(tree)):
        return True  # The repr of a class, which may hold anything.
    sum_to_work_out = isinstance(tree, ast.BinOp) and not text.endswith("j)")
    return mentioned_names(tree) <= {"nan", "inf"} and not sum_to_work_out
