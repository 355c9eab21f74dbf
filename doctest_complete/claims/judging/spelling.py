"""Tell two spellings of one output from two different outputs."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable
from itertools import accumulate, chain

from doctest_complete.claims.trees import value_of
from doctest_complete.source.syntax import parse_expression

UNSEEN = "an output differs from the expected one only in spaces at the end of a line"
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,:()\[\]{{}}<>='\"]+|[^ \t]")
#: How NumPy 2 wraps a scalar in its ``repr``, and PyTorch a truth value.
_NUMPY = (
    r"\b(?:np\.(?:u?int|float|complex|str_|bytes_)\d*|tensor(?=\((?:True|False)\)))\((.*?)\)"
    r"|\bnp\.(True|False)_"
)
_DECIMAL = re.compile(r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?")

#: Whether two decimal numbers, as they are written, count as the same.
Numbers = Callable[[str, str], bool]
#: One pair of parentheses may be the author's own.
_DEPTHS = {"(": 1, ")": -1, "[": 2, "]": -2, "{": 2, "}": -2}


def trailing_zeros(want: str, got: str) -> bool:
    return "." in want and "." in got and want.rstrip("0") == got.rstrip("0")


def last_digits(want: str, got: str) -> bool:
    """Two floats that differ by no more than the order of the arithmetic can explain."""
    return not any(text.lstrip("-").isdigit() for text in (want, got)) and _close(want, got, 0)


def as_rounded(want: str, got: str) -> bool:
    """
    >>> as_rounded("3.14", "3.14159"), as_rounded("3.15", "3.14159"), as_rounded("3", "3.1")
    (True, False, False)
    """
    decimals = want.partition(".")[2]
    return decimals.isdigit() and round(float(got), len(decimals)) == float(want)


def any_number(want: str, got: str) -> bool:
    """``2`` for ``2.0``, and a long fraction that is cut short.

    A few decimals may be rounding that the code should have done, so they have to match.
    """
    if all(text.lstrip("-").isdigit() for text in (want, got)):
        return False
    decimals = re.fullmatch(r"-?(?!0\.00)\d+\.(\d{4,})", want)
    return _close(want, got, 10.0 ** -len(decimals[1]) if decimals else 0)


def same_value(want: str, got: str, numbers: Numbers = trailing_zeros) -> bool:
    """Whether two ``repr``s differ only in quotes, whitespace and as `numbers` allows.

    >>> same_value('["a",1]', "['a', 1]"), same_value("'a b'", "'ab'"), same_value("0b101", "5")
    (True, False, False)
    >>> same_value("2", "np.float64(2.0)", any_number)
    True
    """
    if numbers is any_number:
        want, got = without_numpy(want), without_numpy(got)
    wanted, gotten = _tokens(want), _tokens(got)
    return len(wanted) == len(gotten) and all(
        one == other or (all(map(_DECIMAL.fullmatch, (one, other))) and numbers(one, other))
        for one, other in zip(wanted, gotten, strict=True)
    )


def same_print(want: str, got: str, numbers: Numbers, *, by_hand: bool = False) -> bool:
    r"""Whether two printed texts differ only in trailing spaces or the alignment of a table.

    In a table that was padded `by_hand`, the alignment counts.

    >>> same_print("a\n0 1", "   a\n0  1", any_number), same_print("*\n**", " *\n**", any_number)
    (True, False)
    """
    is_table = not by_hand and _is_table(got)
    return look_alike(want, got) or (is_table and same_cells(want, got, numbers))


def same_cells(want: str, got: str, numbers: Numbers) -> bool:
    """Whether two tables differ only in their alignment, or in zeros that pad a column.

    >>> [same_cells(want, "0  3.50", trailing_zeros) for want in ("0 3.5", "0 3.500", "03.50")]
    [True, False, False]
    """

    def is_alike(one: str, other: str) -> bool:
        may_differ = numbers is any_number or len(one) < len(other)
        return one == other or (may_differ and same_value(one, other, numbers))

    wanted, gotten = ([row.split() for row in _rows(each) if row.strip()] for each in (want, got))
    has_as_many = list(map(len, wanted)) == list(map(len, gotten))
    return has_as_many and all(map(is_alike, chain(*wanted), chain(*gotten)))


def outline(text: str) -> str:
    """The part of a ``repr`` that its author spells: all but the quotes and inner containers.

    >>> outline('Bag("a",  [1,[2]], (0,0), 3.50)')
    "Bag('a',  , , 3.50)"
    """
    steps = [_DEPTHS.get(character, 0) for character in text]
    rows = zip(text.replace('"', "'"), steps, accumulate(steps), strict=True)
    return "".join(character for character, step, depth in rows if depth - min(step, 0) < 2)


def same_items(want: str, got: str, *, dict_order: bool) -> bool:
    """Whether two values differ only in the order of sets and, unless that counts, of dicts."""

    def settled(text: str) -> str | None:
        tree = parse_expression(text)
        for node in reversed([*ast.walk(tree)] if tree else []):
            if isinstance(node, ast.Set):
                node.elts.sort(key=ast.dump)
            elif isinstance(node, ast.Dict) and not dict_order:
                pairs = zip(node.keys, node.values, strict=True)
                ordered = sorted(pairs, key=lambda pair: ast.dump(pair[0] or pair[1]))
                node.keys, node.values = [k for k, _ in ordered], [v for _, v in ordered]
        return ast.dump(tree) if tree else None

    return sorted(_tokens(want)) == sorted(_tokens(got)) and settled(want) == (settled(got) or "")


def lacks_quotes(want: str, got: str) -> bool:
    """Whether `want` is the string `got` without its quotes, and could be no other value's repr.

    >>> lacks_quotes("1,234", "'1,234'"), lacks_quotes("1234", "'1234'")
    (True, False)
    """
    if literal(got) != want or isinstance(parse_expression(want), ast.Call):
        return False
    value = literal(want)
    return value is ... or _tokens(repr(value)) != _tokens(want)


def look_alike(want: str, got: str) -> bool:
    """Whether two texts differ at most in spaces at the ends of their lines, which nobody sees."""
    return [row.rstrip() for row in _rows(want)] == [row.rstrip() for row in _rows(got)]


def literal(text: str) -> object:
    """The value that the text spells, or ``...`` where it is no literal."""
    return value_of(parse_expression(text))


def without_numpy(text: str) -> str:
    """
    >>> without_numpy("[np.int64(1), np.True_, 'np.True_']")
    "[1, True, 'np.True_']"
    """
    return re.sub(f"{_QUOTED}|{_NUMPY}", lambda found: found[1] or found[2] or found[0], text)


def _close(want: str, got: str, slack: float) -> bool:
    wanted, gotten = float(want), float(got)
    if wanted.is_integer() and abs(wanted) > 1e9:
        return wanted == gotten
    return math.isclose(wanted, gotten, rel_tol=1e-12, abs_tol=slack or 1e-12 * (wanted == 0))


def _rows(text: str) -> list[str]:
    return ["" if row.strip() == "<BLANKLINE>" else row for row in text.split("\n")]


def _is_table(text: str) -> bool:
    """Whether the text is laid out as pandas does it: padded columns, then perhaps a footer."""
    rows = [row for row in _rows(text) if row and not re.search(r"dtype: \w|^\[\d+ rows", row)]
    padded = [row for row in rows if re.search(r"\w {2,}-?\w", row)]
    return "\n" in text and bool(padded) and len({len(row) for row in padded}) == 1


def _tokens(text: str) -> list[str]:
    """Words, marks and strings in one kind of quotes. Line ends count only outside Python."""
    joint = " " if parse_expression(text) else "\n"
    tokens = _TOKEN.findall(joint.join(row for row in _rows(text) if row.strip()))
    strings = {token: literal(token) for token in tokens if token[0] in "'\""}
    return [repr(s) if isinstance(s := strings.get(token), str) else token for token in tokens]
