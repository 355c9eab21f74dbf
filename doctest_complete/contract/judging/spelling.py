"""Tell two spellings of one output from two different outputs."""

from __future__ import annotations

import ast
import math
import re
from dataclasses import dataclass

from doctest_complete.source.syntax import parse_expression

#: How NumPy 2 wraps a scalar in its ``repr``.
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:u?int|float|complex|str_|bytes_)\d*\((.*?)\)")
_NUMPY_BOOL = re.compile(r"\bnp\.(True|False)_")
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
UNSEEN = "an output differs from the expected one only in spaces at the end of a line"


@dataclass(frozen=True)
class Leniency:
    """What may differ besides quotes, whitespace and the order of a set."""

    #: ``2`` for ``2.0``, ``2.0`` for ``np.float64(2.0)``, and rounding in the last digits.
    numbers: bool = False
    dict_order: bool = True


def same_value(want: str, got: str, leniency: Leniency) -> bool:
    """Whether two ``repr``s spell the same value. What is inside a string is never a spelling.

    >>> same_value('["a",1]', "['a', 1]", Leniency()), same_value("'a b'", "'ab'", Leniency())
    (True, False)
    >>> same_value("2", "np.float64(2.0)", Leniency(numbers=True))
    True
    """
    if leniency.numbers:
        want, got = without_numpy(want), without_numpy(got)
    wanted, gotten = parse_expression(want), parse_expression(got)
    if wanted and gotten:
        return _alike(wanted, gotten, leniency)
    if isinstance(gotten, ast.Constant) and isinstance(gotten.value, str):
        return want == gotten.value
    return _same_cells(want, got, leniency)


def same_print(want: str, got: str, leniency: Leniency) -> bool:
    r"""Whether two printed texts differ only in trailing spaces or the alignment of a table.

    >>> same_print("a\n0 1", "   a\n0  1", Leniency()), same_print("*\n***", " *\n***", Leniency())
    (True, False)
    """
    return look_alike(want, got) or (_is_table(got) and _same_cells(want, got, leniency))


def look_alike(want: str, got: str) -> bool:
    """Whether two texts differ at most in spaces at the ends of their lines, which nobody sees."""
    return [row.rstrip() for row in _rows(want)] == [row.rstrip() for row in _rows(got)]


def without_numpy(text: str) -> str:
    """
    >>> without_numpy("[np.int64(1), np.True_, 'np.True_']")
    "[1, True, 'np.True_']"
    """
    pattern = f"{_QUOTED}|{_NUMPY_SCALAR.pattern}|{_NUMPY_BOOL.pattern}"
    return re.sub(pattern, lambda found: found[1] or found[2] or found[0], text)


def _alike(want: ast.AST, got: ast.AST, leniency: Leniency) -> bool:
    if isinstance(want, ast.Name) and isinstance(got, ast.Constant):
        return want.id == got.value  # The quotes were left out.
    if type(want) is not type(got):
        return False
    if isinstance(want, ast.Constant) and isinstance(got, ast.Constant):
        return _same_constant(want.value, got.value, leniency)
    wanted, gotten = _parts(want), _parts(got)
    if len(wanted) != len(gotten) or _label(want) != _label(got):
        return False
    if isinstance(want, ast.Set) or (isinstance(want, ast.Dict) and leniency.dict_order):
        wanted.sort(key=lambda part: ast.dump(part[0]))
        gotten.sort(key=lambda part: ast.dump(part[0]))
    return all(
        _alike(left, right, leniency)
        for one, other in zip(wanted, gotten, strict=True)
        for left, right in zip(one, other, strict=False)
    )


def _parts(node: ast.AST) -> list[tuple[ast.AST, ...]]:
    """A node's children, with each key of a dict beside its value."""
    if isinstance(node, ast.Dict):
        return [(key or item, item) for key, item in zip(node.keys, node.values, strict=True)]
    return [(child,) for child in ast.iter_child_nodes(node)]


def _label(node: ast.AST) -> list[str]:
    return [value for _, value in ast.iter_fields(node) if isinstance(value, str)]


def _same_constant(want: object, got: object, leniency: Leniency) -> bool:
    if type(want) is type(got) and want == got:
        return True
    if not leniency.numbers or isinstance(want, bool) or isinstance(got, bool):
        return False
    if not (isinstance(want, int | float) and isinstance(got, int | float)):
        return False
    if isinstance(want, int) and (isinstance(got, int) or abs(want) > 1e9):
        return want == got
    # A few decimals may be rounding that the code should have done; many are a number cut short.
    decimals = re.fullmatch(r"\d+\.(\d{4,})", repr(want))
    slack = 10.0 ** -len(decimals[1]) if decimals and want >= 0.01 else 1e-12 * (want == 0)
    try:
        return math.isclose(want, got, rel_tol=1e-12, abs_tol=slack)
    except OverflowError:
        return False


def _rows(text: str) -> list[str]:
    return ["" if row.strip() == "<BLANKLINE>" else row for row in text.split("\n")]


def _is_table(text: str) -> bool:
    """Whether the text is laid out as pandas does it: padded columns, then perhaps a footer."""
    rows = [row for row in _rows(text) if row and not re.search(r"dtype: \w|^\[\d+ rows", row)]
    padded = [row for row in rows if re.search(r"\w {2,}-?\w", row)]
    return "\n" in text and bool(padded) and len({len(row) for row in padded}) == 1


def _same_cells(want: str, got: str, leniency: Leniency) -> bool:
    """Compare reprs that are not Python, such as a DataFrame's, cell by cell."""
    wanted, gotten = _cells(want), _cells(got)
    return len(wanted) == len(gotten) and all(
        _same_cell(one, other, leniency) for one, other in zip(wanted, gotten, strict=True)
    )


def _cells(text: str) -> list[str]:
    rows = "\n".join(row for row in _rows(text) if row.strip())
    return re.findall(rf"{_QUOTED}|[^\s,()\[\]{{}}<>='\"]+|[^ \t]", rows)


def _same_cell(want: str, got: str, leniency: Leniency) -> bool:
    if want == got:
        return True
    wanted, gotten = parse_expression(want), parse_expression(got)
    if not (isinstance(wanted, ast.Constant | ast.UnaryOp) and gotten):
        return False
    return _alike(wanted, gotten, leniency)
