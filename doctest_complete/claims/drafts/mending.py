"""Put a drafted example's format right, without changing what it claims."""

from __future__ import annotations

import ast
import doctest
import re

from asttokens import ASTText

from doctest_complete.claims.drafts.calls import Callee
from doctest_complete.claims.judging.rewriting import BARE_ERROR, traceback_of
from doctest_complete.claims.judging.spelling import literal
from doctest_complete.claims.trees import nodes_in, value_of
from doctest_complete.source.examples import directed
from doctest_complete.source.lines import code_rows, splice, without_comments
from doctest_complete.source.shallow import parse
from doctest_complete.values import Example


def mend(example: Example, callee: Callee) -> Example:
    value = _without_comments(example.want)
    output = example.want if literal(value) is ... else value
    source, want = _as_expression(_without_comments(example.source), output)
    want, needed = _as_traceback(want)
    mended = Example(_runnable(source, callee), want, "drafted")
    flags = re.findall(r"\+([A-Z_]+)", example.source.partition("doctest:")[2])
    for flag in (*flags, *needed):
        mended = directed(mended, flag) if flag in doctest.OPTIONFLAGS_BY_NAME else mended
    return mended


def _without_comments(text: str) -> str:
    rows = (row.rstrip(" ") for row in code_rows(without_comments(text)))
    return "\n".join(rows).strip().removesuffix(";")


def _as_expression(source: str, want: str) -> tuple[str, str]:
    """Say a claim as doctest does: an expression, then its value.

    >>> _as_expression("assert f(1) == 2, 'oops'", ""), _as_expression("f(1)", "None")
    (('f(1)', '2'), ('f(1) is None', 'True'))
    """
    tree = parse(source)
    match tree.body if tree else None:
        case [ast.Assert(ast.Compare() as claim)]:
            return _as_expression(ast.unparse(claim), "")
        case [ast.Expr(ast.Compare(left, [ast.Eq()], [right]))] if not want and _is_shown(right):
            return _as_expression(ast.unparse(left), ast.unparse(right))
        case [ast.Expr(ast.Compare() | ast.Call(ast.Name("isinstance")))] if not want:
            return source, "True"
        case [ast.Expr(ast.Call(ast.Name("print"), [ast.Call() as call], []))]:
            if literal(want) is not ...:
                return _as_expression(ast.unparse(call), want)
        case [ast.Expr(ast.Call())] if want == "None":
            return f"{source} is None", "True"
    return source, want


def _is_shown(value: ast.expr) -> bool:
    """Whether a value is always printed as it is written, which a set is not."""
    return not nodes_in(value, ast.Set) and value_of(value) is not ...


def _runnable(source: str, callee: Callee) -> str:
    """Run a coroutine, and keep a set-up line's ``write`` from echoing its count."""
    source = re.sub(r"(?m)^(\s*)(\w+\.write(?:_text|_bytes)?\(.*\))$", r"\1_ = \2", source)
    if "\n" in source or "asyncio." in source or not (tree := parse(source)):
        return source
    calls = [c for c in nodes_in(tree, ast.Call) if callee.is_coroutine and callee.is_call(c)]
    if not (pending := nodes_in(tree, ast.Await) or calls):
        return source
    start, end = ASTText(source).get_text_range(pending[0])
    call = source[start:end].removeprefix("await").strip()
    return splice(source, [(start, end, f"asyncio.run({call})")])


def _as_traceback(want: str) -> tuple[str, list[str]]:
    r"""An output with the header that an exception needs, and the directives that it needs.

    >>> _as_traceback("raises KeyError")
    ('Traceback (most recent call last):\n    ...\nKeyError', ['IGNORE_EXCEPTION_DETAIL'])
    >>> _as_traceback("[0, 1, ..., 99]")
    ('[0, 1, ..., 99]', ['ELLIPSIS'])
    """
    rows = [row.strip() for row in want.split("\n")]
    has_header = rows[0].startswith("Traceback")
    error = BARE_ERROR.fullmatch(rows[-1]) if has_header or rows[:-1] in ([], ["..."]) else None
    if error:
        name, message = error["type"], error["message"] or error["argument"]
    elif has_header and (other := re.fullmatch(r"([A-Za-z_][\w.]*)(?:: ?(.*))?", rows[-1])):
        name, message = other[1], other[2]
    else:
        return want, ["ELLIPSIS"] if "..." in want and not _is_text_with_dots(want) else []
    if not message or message == "...":
        return traceback_of(name, ""), ["IGNORE_EXCEPTION_DETAIL"]
    return traceback_of(name, message), ["ELLIPSIS"] if "..." in message else []


def _is_text_with_dots(want: str) -> bool:
    """A string that ends in dots is what a function that shortens text returns."""
    return bool(re.fullmatch(r"""(['"])(?:(?!\.\.\.).)*\.\.\.\1""", want))
