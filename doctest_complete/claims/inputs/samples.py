"""Small, natural arguments for a parameter, from its annotation or its name."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from doctest_complete.claims.inputs.patterns import spell
from doctest_complete.claims.trees import last_name
from doctest_complete.holes.signature import words_of
from doctest_complete.source.syntax import parse_expression


@dataclass(frozen=True)
class Guess:
    """What a parameter's name suggests that it holds."""

    #: The words that the name may end in, with bars between.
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
    last = "".join(words_of(name)[-1:])
    return next((kind for kind in _KINDS if last in kind.names.split("|")), None)


def guessed(name: str, annotation: ast.expr | None) -> str:
    """A literal that suits a parameter, or "" where none is known.

    >>> [guessed("text", parse_expression(each)) for each in ("", "str", "bytes", "Path")]
    ["'the quick fox'", "'the quick fox'", "b'abc'", '']
    """
    kind = guess_kind(name)
    sample = kind.sample if kind else None
    if annotation:
        annotated = sample_for(annotation)
        is_plain = isinstance(annotation, ast.Name)
        sample = sample if is_plain and type(sample) is type(annotated) else annotated
    return "" if sample is None else spell(sample)


def sample_for(annotation: ast.expr | None) -> object | None:
    """A value of the annotated type, or None where it has no literal.

    >>> sample_for(parse_expression("dict[str, list[int]] | None"))
    {'pear': [3, 1, 2], 'fig': [3, 1, 2]}
    """
    match annotation:
        case ast.Constant(str(quoted)):
            return sample_for(parse_expression(quoted))
        case ast.BinOp(left, _, right):
            return sample_for(left) or sample_for(right)
        case ast.Subscript(head, inside):
            return _of_type(last_name(head).lower(), getattr(inside, "elts", [inside]))
    return _of_type(last_name(annotation).lower(), []) if annotation else None


def _of_type(name: str, parts: list[ast.expr]) -> object | None:
    is_open = any(getattr(part, "value", None) is ... for part in parts)
    inner = [sample_for(part) for part in (parts[:1] if is_open else parts)]
    match name, parts:
        case "literal", [ast.Constant(value), *_]:
            return value
        case "optional" | "union" | "annotated", [_, *_]:
            return inner[0]
    try:
        return None if None in inner else _SCALARS.get(name) or _container(name, inner, is_open)
    except TypeError:  # Such as a set of lists.
        return None


def _container(name: str, inner: list[object], is_open: bool) -> object | None:
    items = _several(inner[0] if inner else 4)
    match name:
        case "list" | "sequence" | "iterable" | "collection":
            return items
        case "set":
            return set(items)
        case "tuple":
            return tuple(items if is_open or not inner else inner)
        case "dict" | "mapping":
            keys, values = inner if len(inner) == 2 else ("apple", 4)
            return dict(zip(_several(keys)[:2], _several(values), strict=False))
    return None


def _several(sample: object) -> list[object]:
    return (
        _MORE[sample] if isinstance(sample, int | float | str) and sample in _MORE else [sample] * 2
    )
