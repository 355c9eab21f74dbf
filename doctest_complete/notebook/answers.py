"""Catches a slip in a typed answer, before it becomes an example that no code can pass."""

from __future__ import annotations

import ast
import re

from doctest_complete.errors import InputError
from doctest_complete.result import Question

_EXCEPTION = re.compile(r"Traceback \(|(raises? +)?([A-Z]\w*(Error|Exception)|StopIteration)\b")


def check_answer(question: Question, typed: str) -> None:
    """Where every candidate gives a plain value, the answer must look like a value too.

    >>> from doctest_complete.result import Option
    >>> question = Question("?", "f(1)", options=(Option("'a'", 2),))
    >>> check_answer(question, "b")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    doctest_complete.errors.InputError: b is not a Python value. ...
    """
    typed = typed.strip()
    values = [option.output for option in question.options if not _EXCEPTION.match(option.output)]
    # A table, or what a function prints, can be any text.
    if not values or not all(map(_is_value, values)) or _EXCEPTION.match(typed):
        return
    if not _is_value(typed):
        raise InputError(
            f"{typed} is not a Python value. Type it as Python prints it, with text in quotes: "
            "'abc', [1, 2], True or None. For an exception, type its name."
        )


def _is_value(text: str) -> bool:
    """
    >>> [_is_value(text) for text in ("[1, nan]", "Decimal('1')", "true", "[1, 2", "1 + 1")]
    [True, True, False, False, False]
    """
    try:
        tree = ast.parse(text, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    nodes = list(ast.walk(tree))
    if any(isinstance(node, ast.Call) for node in nodes):
        return True  # The repr of a class, which may hold anything.
    sum_to_work_out = isinstance(tree.body, ast.BinOp) and not text.endswith("j)")
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return names <= {"nan", "inf"} and not sum_to_work_out
