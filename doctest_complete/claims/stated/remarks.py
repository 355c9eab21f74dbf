"""An output that a comment gives beside a `print`, as in ``print(mean(xs))  # should be 3.0``.

It has to say so. A value alone, or after "Output", is as often a shape, a count or an old output.
"""

from __future__ import annotations

import ast
import math
from contextlib import suppress
from typing import Any

from doctest_complete.claims.judging import spelling
from doctest_complete.claims.stated.pairs import value_at
from doctest_complete.source.lines import code_of, logical_line
from doctest_complete.values.words import first_word, shortened

#: The words that stand before the output: one of the first, and then any of the others.
_EXPECTING, _LEADING = ("should", "expected"), ("be", "print", "return", "output", "result", "give")
_NEAR = 0.001


def remarked_output(node: ast.stmt, row: str) -> str:
    """The literal that the comment on a statement's `row` expects, if it prints one value.

    >>> rows = ["print(f(1))  # Expected output: [2]", "print(f(1))  # 2", "f(1)  # should be 2"]
    >>> [remarked_output(ast.parse(row).body[0], row) for row in rows]
    ['[2]', '', '']
    """
    match node:
        case ast.Expr(ast.Call(ast.Name("print"), [ast.Call() | ast.Name()], [])):
            said = row.removeprefix(code_of(logical_line(row, 0))).lstrip("#-=>: ")
            if first_word(said).lower() not in _EXPECTING:
                return ""
            while (word := first_word(said)).lower() in (*_EXPECTING, *_LEADING):
                said = said.removeprefix(word).lstrip(": ")
            is_alone = node.lineno == node.end_lineno and not node.col_offset and ";" not in row
            return said.strip() if is_alone and value_at(said) == said.strip() else ""
    return ""


def hold_to(shown: tuple[Any, str]) -> None:
    """In a trial: raise unless a value is the one in the comment, to as many digits as that has.

    >>> hold_to(([11 / 3, 2], "[3.66, 2.0]")), hold_to((5, "'5'"))
    (None, None)
    """
    value, want = shown
    plain = value.tolist() if hasattr(value, "tolist") else value
    with suppress(Exception):  # It cannot be compared.
        if spelling.literal(want) in (str(plain), plain):
            return
    texts = (spelling.without_numpy(spell(plain)) for spell in (repr, str))
    if not any(spelling.same_value(want, text, _to_its_digits) for text in texts):
        raise AssertionError(f"it gave {shortened(repr(value), 300)}, but should give {want}")


def _to_its_digits(want: str, got: str) -> bool:
    """Rounded or, after two decimals, cut short. A whole number has to be near.

    >>> [_to_its_digits(want, "3.666") for want in ("3.67", "3.66", "3.7", "3.6", "4")]
    [True, True, True, False, False]
    >>> _to_its_digits("1.0", "0.99995")
    True
    """
    decimals = want.partition(".")[2].rstrip("0")
    if not decimals.isdigit():
        is_near = "." in got and math.isclose(float(want), float(got), rel_tol=_NEAR)
        return is_near or spelling.any_number(want, got)
    is_cut = len(decimals) > 1 and got.startswith(want)
    half = 0.5 * 10.0 ** -len(want.partition(".")[2])
    return is_cut or math.isclose(float(want), float(got), abs_tol=half * (1 + _NEAR))
