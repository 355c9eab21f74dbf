"""Small, natural arguments for a parameter, from its annotation or its name."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from doctest_complete.claims.trees import last_name
from doctest_complete.holes.signature import words_of
from doctest_complete.source.syntax import parse_expression


@dataclass(frozen=True)
class Guess:
    """What a parameter's name suggests that it holds."""

    #: Matches the whole of the name's last word.
    names: str
    words: str
    sample: object

    @property
    def is_collection(self) -> bool:
        return isinstance(self.sample, list | tuple | dict)


_KINDS = (
    Guess("matrix|grid|mat|board", "a list of equal rows", [[1, 2, 3], [6, 5, 4], [7, 9, 8]]),
    Guess("words|names|strings|strs|tokens|lines", "a list of strings", ["pear", "fig", "apple"]),
    Guess("pairs|intervals|points", "a list of pairs", [(1, 3), (4, 6), (2, 5)]),
    Guess("nums|numbers|xs|ys|values|scores|prices|ints", "a list of numbers", [3, 1, 4, 2]),
    Guess("list|lst|arr|array|items|seq|sequence|elements", "a list", [3, 1, 4, 2]),
    Guess("tup|tuple", "a tuple", (3, 1, 4)),
    Guess("dict|dictionary|mapping|counts", "a dict", {"a": 2, "b": 1}),
    Guess("text|sentence|title|line|phrase|message", "a string", "the quick fox"),
    Guess("s|str|string|word|name|prefix|suffix", "a string", "apple"),
    Guess("ch|char|letter", "one character", "a"),
    Guess("year", "a year", 2024),
    Guess("n|m|num|number|count|size|limit|age", "a whole number", 6),
    Guess("k|i|index|idx", "a whole number", 2),
    Guess("width|height|radius|length|side|price|amount|celsius|fahrenheit", "a number", 5),
)
_SCALARS = {"int": 4, "float": 2.5, "str": "apple", "bool": True, "bytes": b"abc"}
_MORE: dict[object, list[object]] = {
    4: [3, 1, 2],
    2.5: [2.5, 1.0, 4.5],
    "apple": ["pear", "fig", "apple"],
    True: [True, False, True],
}


def guess_kind(name: str) -> Guess | None:
    """
    >>> guess_kind("test_list2").words, guess_kind("thing")
    ('a list', None)
    """
    for word in words_of(name)[-1:]:
        return next((kind for kind in _KINDS if re.fullmatch(kind.names, word)), None)
    return None


def sample_for(annotation: ast.expr) -> object | None:
    """A value of the annotated type, or None where it has no literal.

    >>> sample_for(parse_expression("dict[str, list[int]] | None"))
    {'pear': [3, 1, 2], 'fig': [3, 1, 2]}
    """
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        quoted = parse_expression(annotation.value)
        return sample_for(quoted) if quoted else None
    if isinstance(annotation, ast.BinOp):
        return sample_for(annotation.left) or sample_for(annotation.right)
    head = annotation
    parts: list[ast.expr] = []
    if isinstance(annotation, ast.Subscript):
        head, parts = annotation.value, getattr(annotation.slice, "elts", [annotation.slice])
    name = last_name(head).lower()
    if name == "literal" and parts:
        return getattr(parts[0], "value", None) if isinstance(parts[0], ast.Constant) else None
    if name in ("optional", "union", "annotated") and parts:
        return sample_for(parts[0])
    if name in _SCALARS:
        return _SCALARS[name]
    is_open = any(getattr(part, "value", None) is ... for part in parts)
    inner = [sample_for(part) for part in (parts[:1] if is_open else parts)]
    try:
        return None if None in inner else _container(name, inner, is_open)
    except TypeError:  # Such as a set of lists.
        return None


def _container(name: str, inner: list[object], is_open: bool) -> object | None:
    items = _several(inner[0] if inner else 4)
    if name in ("list", "sequence", "iterable", "collection"):
        return items
    if name == "set":
        return set(items)
    if name == "tuple":
        return tuple(items if is_open or not inner else inner)
    if name in ("dict", "mapping"):
        keys, values = inner if len(inner) == 2 else ("apple", 4)
        return dict(zip(_several(keys)[:2], _several(values), strict=False))
    return None


def _several(sample: object) -> list[object]:
    return (
        _MORE[sample] if isinstance(sample, int | float | str) and sample in _MORE else [sample] * 2
    )
