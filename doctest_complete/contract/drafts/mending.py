"""Put a drafted example's format right, without changing what it claims."""

from __future__ import annotations

import ast
import doctest
import re
import textwrap

from doctest_complete.contract.drafts.calls import Callee
from doctest_complete.source.lines import LITERAL, masked
from doctest_complete.source.shallow import parse, parse_expression
from doctest_complete.values import TRACEBACK_HEADER, Example

_LABEL = re.compile(
    r"#?\s*(?:(?:expected|output|result|returns?|prints?|gives)\b[ \w]{0,8}:|[-=]+>|→"
    r"|(?:should|returns?|prints?|gives)(?: (?:return|be|print|give|output))? )\s*",
    re.IGNORECASE,
)
_ARROW = re.compile(r"(?<=\))(?:\s*(?:[-=]+>|→|returns |should return |[=:] )|\s(?=\S))")
_ERROR = re.compile(
    r"(?:(?i:raises?|should raise) )?"
    r"(?P<type>(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception)|StopIteration)"
    r"(?:: ?(?P<message>.*)|\((?P<quote>['\"])(?P<argument>.*)(?P=quote)\)|\(\))?"
)
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\xa0", "''\"\" ")


def mend(example: Example, callee: Callee) -> Example:
    source, comments = _without_comments(_plain(example.source))
    flags = re.findall(r"\+([A-Z_]+)", " ".join(c for c in comments if "doctest:" in c))
    want = _unlabelled(example.want)
    if not parse(source):
        source, want = _output_on_same_line(source) or (source, want)
    if not want and comments and parse_expression(source):
        want = _output_in_comment(comments[-1], source)
    source, want = _as_expression(source, want)
    source = _runnable(source, callee)
    want, needed = _as_traceback(want)
    flags = [
        flag for flag in dict.fromkeys([*flags, *needed]) if flag in doctest.OPTIONFLAGS_BY_NAME
    ]
    if flags:
        source += "  # doctest: " + ", ".join(f"+{flag}" for flag in flags)
    return Example(source, want, "drafted")


def _plain(source: str) -> str:
    source = source.strip()
    return source if parse(source) else source.translate(_TYPOGRAPHY).strip("`")


def _output_on_same_line(row: str) -> tuple[str, str] | None:
    """
    >>> _output_on_same_line("f((1) + 2) -> 3"), _output_on_same_line("f(1) 'a'")
    (('f((1) + 2)', '3'), ('f(1)', "'a'"))
    """
    for arrow in _ARROW.finditer(masked(row)):
        source, want = row[: arrow.start()], row[arrow.end() :].strip()
        if parse_expression(source) and (arrow[0].strip() or _is_value(want)):
            return source, want
    return None


def _without_comments(source: str) -> tuple[str, list[str]]:
    comments = [found[0] for found in LITERAL.finditer(source) if found["comment"]]
    for found in reversed([found for found in LITERAL.finditer(source) if found["comment"]]):
        source = source[: found.start()].rstrip(" ") + source[found.end() :]
    return source.strip().removesuffix(";"), comments


def _unlabelled(want: str) -> str:
    """An output without a label before it, a comment after it or a stray indent."""
    if (label := _LABEL.match(want.lstrip())) and (
        want.lstrip().startswith("#") or _is_value(want.lstrip()[label.end() :])
    ):
        want = want.lstrip()[label.end() :]
    elif want.lstrip().startswith("# "):
        want = want.lstrip()[2:] if _is_value(want.lstrip()[2:]) else ""
    bare, _ = _without_comments(want)
    if _is_value(bare):
        return textwrap.dedent(want).strip() if "\n" in bare else bare
    return want


def _is_value(text: str) -> bool:
    try:
        ast.literal_eval(parse_expression(text) or ast.Name("none"))
    except (ValueError, TypeError, OverflowError):
        return False
    return True


def _output_in_comment(comment: str, source: str) -> str:
    text = comment.lstrip("# ")
    label = _LABEL.match(text)
    text, _ = _without_comments(text[label.end() :] if label else text)
    # "# 8 (the usual case)" has a remark after the value.
    for candidate in (text, text.rpartition(" (")[0], text.rstrip(".")):
        if _is_value(candidate) or _ERROR.fullmatch(candidate):
            return candidate
    is_printed = source.startswith("print(") and (label or " " not in text)
    return text if is_printed and "doctest:" not in text else ""


def _as_expression(source: str, want: str) -> tuple[str, str]:
    """Say an assert or a print as doctest does: an expression, then its value.

    >>> _as_expression("assert f(1) == [2,3], 'oops'", ""), _as_expression("f(1)", "None")
    (('f(1)', '[2, 3]'), ('f(1) is None', 'True'))
    """

    def text(node: ast.expr) -> str:
        segment = ast.get_source_segment(source, node) or ""
        return segment if parse_expression(segment) else ast.unparse(node)

    tree = parse(source)
    match tree.body if tree else None:
        case [ast.Assert(ast.UnaryOp(ast.Not(), ast.Call() as call))]:
            return text(call), "False"
        case [ast.Assert(test)]:
            return _as_expression(text(test), "" if isinstance(test, ast.Compare) else "True")
        case [ast.Expr(ast.Call(ast.Attribute(_, "assertEqual"), [left, right, *_]))]:
            return _as_expression(f"{text(left)} == {text(right)}", "")
        case [ast.Expr(ast.Compare(left, [ast.Eq()], [right]))] if not want and _has_repr(right):
            return _as_expression(text(left), ast.unparse(right))
        case [ast.Expr(ast.Compare() | ast.Call(ast.Name("isinstance")))] if not want:
            return source, "True"
        case [ast.Expr(ast.Call(ast.Name("print"), [ast.Call() as call], []))] if _is_value(want):
            return _as_expression(text(call), want)
        case [ast.Expr(ast.Call() as call)] if want == "None":
            return f"{text(call)} is None", "True"
    return source, want


def _has_repr(value: ast.expr) -> bool:
    """Whether a value is always printed as it is written, which a set is not."""
    has_set = any(isinstance(node, ast.Set) for node in ast.walk(value))
    return not has_set and _is_value(ast.unparse(value))


def _runnable(source: str, callee: Callee) -> str:
    """Run a coroutine, and keep a set-up line's ``write`` from echoing its count."""
    source = re.sub(r"(?m)^(\s*)(\w+\.write(?:_text|_bytes)?\(.*\))$", r"\1_ = \2", source)
    nodes = [*ast.walk(parse(source) or ast.Pass())]
    if "\n" in source or "asyncio." in source:
        return source
    awaited = [node for node in nodes if isinstance(node, ast.Await)]
    calls = [node for node in nodes if callee.is_coroutine and callee.is_call(node)]
    for node in (awaited or calls)[:1]:
        assert isinstance(node, ast.expr)
        row = source.encode()
        before, after = row[: node.col_offset].decode(), row[node.end_col_offset :].decode()
        call = row[node.col_offset : node.end_col_offset].decode().removeprefix("await").strip()
        source = f"{before}asyncio.run({call}){after}"
    return source


def _as_traceback(want: str) -> tuple[str, list[str]]:
    r"""An output with the header that an exception needs, and the directives that it needs.

    >>> _as_traceback("raises KeyError")
    ('Traceback (most recent call last):\n    ...\nKeyError', ['IGNORE_EXCEPTION_DETAIL'])
    >>> _as_traceback("[0, 1, ..., 99]")
    ('[0, 1, ..., 99]', ['ELLIPSIS'])
    """
    rows = [row.strip() for row in want.split("\n")]
    has_header = rows[0].startswith("Traceback")
    error = _ERROR.fullmatch(rows[-1]) if has_header or rows[:-1] in ([], ["..."]) else None
    if error:
        name, message = error["type"], error["message"] or error["argument"]
    elif has_header and (other := re.fullmatch(r"([A-Za-z_][\w.]*)(?:: ?(.*))?", rows[-1])):
        name, message = other[1], other[2]
    else:
        return want, ["ELLIPSIS"] * ("..." in want and not _is_text_with_dots(want))
    if not message or message == "...":
        return f"{TRACEBACK_HEADER}\n    ...\n{name}", ["IGNORE_EXCEPTION_DETAIL"]
    return f"{TRACEBACK_HEADER}\n    ...\n{name}: {message}", ["ELLIPSIS"] * ("..." in message)


def _is_text_with_dots(want: str) -> bool:
    """A string that ends in dots is what a function that shortens text returns."""
    return bool(re.fullmatch(r"""(['"])(?:(?!\.\.\.).)*\.\.\.\1""", want))
