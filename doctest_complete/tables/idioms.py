"""Respell code for today's pandas. Models learnt an older one, and seldom mend that when told.

A note on the new spellings in every request is no cure: a small model copies it where it does not
fit, and keeps its old habits elsewhere.
"""

from __future__ import annotations

import ast
import string
from collections.abc import Callable, Iterator

from asttokens import ASTText

from doctest_complete.claims.trees import substituted
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.lines import splice

#: These keep the rows and their order. What another gives could be assigned to no effect.
_VALUE_FOR_VALUE = ("fillna", "ffill", "bfill", "interpolate", "replace", "clip", "where", "mask")
_FILLS = {"ffill": "ffill", "pad": "ffill", "bfill": "bfill", "backfill": "bfill"}
#: Elsewhere, as in `to_period`, the old letters still hold.
_TAKES_FREQUENCY = ("resample", "Grouper", "date_range", "asfreq")
_FREQUENCIES = {"M": "ME", "Q": "QE", "Y": "YE", "A": "YE", "H": "h", "T": "min", "S": "s"}
#: These used to pass over the columns of text.
_NUMERIC = ("mean", "median", "std", "var", "corr", "cov")


def respellings(code: str) -> Iterator[str]:
    """What code that failed may have meant. Only a run can tell whether one of them is better.

    >>> list(respellings("t['a'].fillna(method='pad', inplace=True)"))
    ["t['a'] = t['a'].ffill()"]
    >>> list(respellings("t.resample('2M').mean()"))
    ["t.resample('2ME').mean()", "t.resample('2ME').mean(numeric_only=True)"]
    """
    new = code
    for rule in (_named_fill, _assigned, _new_frequency):
        while respelt := next(_each_changed(new, rule), None):
            new = respelt
    if new != code:
        yield new
    yield from _each_changed(new, _numbers_only)


def _each_changed(code: str, rule: Callable[[ast.AST], str | None]) -> Iterator[str]:
    """The code with one node changed, for each node that the rule has another text for."""
    tree = tree_of(code)
    for node in ast.walk(tree):
        if text := rule(node):
            start, end = ASTText(code, tree).get_text_range(node)
            if start < end:  # Before Python 3.12, a node inside an f-string has no place.
                yield splice(code, [(start, end, text)])


def _named_fill(node: ast.AST) -> str | None:
    match node:
        case ast.Call(ast.Attribute(owner, "fillna"), [], [ast.keyword("method", how), *others]):
            if name := _FILLS.get(getattr(how, "value", "")):
                return ast.unparse(ast.Call(ast.Attribute(owner, name), [], others))
    return None


def _assigned(node: ast.AST) -> str | None:
    """A change in place of a part of a table is lost."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(part, name) as method, given, options)):
            others = [each for each in options if ast.unparse(each) != "inplace=True"]
            is_part = isinstance(part, ast.Subscript | ast.Attribute)
            if is_part and name in _VALUE_FOR_VALUE and others != options:
                return f"{ast.unparse(part)} = {ast.unparse(ast.Call(method, given, others))}"
    return None


def _new_frequency(node: ast.AST) -> str | None:
    match node:
        case ast.Call(ast.Attribute(attr=name)) if name in _TAKES_FREQUENCY:
            named = (each.value for each in node.keywords if each.arg in ("freq", "rule"))
            for given in (*named, *node.args[:1]):
                text = str(getattr(given, "value", ""))
                if (unit := text.lstrip(string.digits)) in _FREQUENCIES:
                    new = text.removesuffix(unit) + _FREQUENCIES[unit]
                    return substituted(node, {given: ast.Constant(new)})
    return None


def _numbers_only(node: ast.AST) -> str | None:
    """Not where the code picks its columns, since each of those is wanted."""
    match node:
        case ast.Call(ast.Attribute(owner, name), [], []) if name in _NUMERIC:
            if not any(isinstance(each, ast.Subscript) for each in ast.walk(owner)):
                return f"{ast.unparse(node.func)}(numeric_only=True)"
    return None
