"""Respell a step for today's pandas. Models learnt an older one, and seldom mend that when told.

A note on the new spellings in every request is no cure: a small model copies it where it does not
fit, and keeps its old habits elsewhere.
"""

from __future__ import annotations

import ast
import string
from collections.abc import Callable, Iterator

from asttokens import ASTText

from doctest_complete.claims.trees import last_name, nodes_in
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.lines import Edit, splice

#: These keep the rows and their order. What another gives could be assigned to no effect.
_VALUE_FOR_VALUE = ("fillna", "ffill", "bfill", "interpolate", "replace", "clip", "where", "mask")
_FILLS = {"ffill": "ffill", "pad": "ffill", "bfill": "bfill", "backfill": "bfill"}
#: Elsewhere, as in `to_period`, the old letters still hold.
_TAKES_FREQUENCY = ("resample", "Grouper", "date_range", "asfreq", "floor", "ceil", "rolling")
_FREQUENCIES = {"M": "ME", "Q": "QE", "Y": "YE", "A": "YE", "H": "h", "T": "min", "S": "s"}
#: These used to pass over the columns of text.
_NUMERIC = ("mean", "median", "std", "var", "corr", "cov")

Span = Callable[[ast.AST], tuple[int, int]]
#: The edits that respell one call, if any do. They leave the text around them as it is.
Rule = Callable[[ast.AST, str, Span], list[Edit]]


def respellings(code: str) -> Iterator[str]:
    """What code that failed may have meant, the least changed first. A run has to decide.

    >>> list(respellings("t['a'].fillna(method='pad', inplace=True)"))
    ["t['a'].ffill(inplace=True)", "t['a'] = t['a'].ffill()"]
    >>> list(respellings("t.resample('2M').mean()"))
    ["t.resample('2ME').mean()", "t.resample('2ME').mean(numeric_only=True)"]
    """
    for rule in (_named_fill, _new_frequency, _by_keyword, _assigned):
        before = code
        while respelt := next(_each_changed(code, rule), None):
            code = respelt
        if code != before:
            yield code
    yield from _each_changed(code, _numbers_only)


def _each_changed(code: str, rule: Rule) -> Iterator[str]:
    """The code with one call respelt, for each call that the rule fits."""
    tree = tree_of(code)
    span = ASTText(code, tree).get_text_range
    for node in (*nodes_in(tree, ast.Call), *nodes_in(tree, ast.Expr)):
        # Before Python 3.12, a call inside an f-string has no place.
        if any(span(node)) and (edits := rule(node, code, span)):
            yield splice(code, edits)


def _named_fill(node: ast.AST, code: str, span: Span) -> list[Edit]:
    match node:
        case ast.Call(ast.Attribute(attr="fillna"), [], [ast.keyword("method", how) as option, *_]):
            if name := _FILLS.get(getattr(how, "value", "")):
                end = span(node.func)[1]
                return [(end - len("fillna"), end, name), _without(code, *span(option))]
    return []


def _new_frequency(node: ast.AST, code: str, span: Span) -> list[Edit]:
    if isinstance(node, ast.Call) and last_name(node.func) in _TAKES_FREQUENCY:
        named = (each.value for each in node.keywords if each.arg in ("freq", "rule"))
        for given in (*named, *node.args[:1]):
            text = str(getattr(given, "value", ""))
            if (unit := text.lstrip(string.digits)) in _FREQUENCIES:
                return [(*span(given), repr(text.removesuffix(unit) + _FREQUENCIES[unit]))]
    return []


def _by_keyword(node: ast.AST, code: str, span: Span) -> list[Edit]:
    """A second argument that used to be taken by its place."""
    match node:
        case ast.Call(ast.Attribute(ast.Attribute(attr="str"), "split" | "rsplit"), [_, most]):
            return [(span(most)[0], span(most)[0], "n=")]
        case ast.Call(ast.Attribute(attr="drop" | "concat"), [_, ast.Constant(0 | 1) as axis]):
            return [(span(axis)[0], span(axis)[0], "axis=")]
    return []


def _assigned(node: ast.AST, code: str, span: Span) -> list[Edit]:
    """A change in place of a variable's column is lost. So would an assignment further in be."""
    match node.value if isinstance(node, ast.Expr) else None:
        case ast.Call(
            ast.Attribute(ast.Subscript(ast.Name()) | ast.Attribute(ast.Name()) as column, name),
            keywords=[*_, ast.keyword("inplace", ast.Constant(True)) as option],
        ) if name in _VALUE_FOR_VALUE:
            start, end = span(column)
            return [(start, start, f"{code[start:end]} = "), _without(code, *span(option))]
    return []


def _numbers_only(node: ast.AST, code: str, span: Span) -> list[Edit]:
    """Not where the code picks its columns, since each of those is wanted."""
    match node:
        case ast.Call(ast.Attribute(owner, name), [], []) if name in _NUMERIC:
            end = span(node)[1] - 1
            return [] if nodes_in(owner, ast.Subscript) else [(end, end, "numeric_only=True")]
    return []


def _without(code: str, start: int, end: int) -> Edit:
    """Take an argument out, with one comma."""
    if code.startswith(",", end):
        return start, len(code) - len(code[end + 1 :].lstrip(" ")), ""
    return len(code[:start].rstrip(", ")), end, ""
