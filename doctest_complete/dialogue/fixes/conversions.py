"""Convert what a body returns to the type that its examples expect."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from doctest_complete.contract.judging.judge import type_spelt
from doctest_complete.contract.judging.spelling import Leniency, same_value, without_numpy
from doctest_complete.result import Check
from doctest_complete.source.syntax import Definition, parse, parse_expression

_COLLECTIONS = ("list", "tuple", "set")
_LAZY = re.compile(
    r"<(generator|map|filter|zip|enumerate|\w*reversed?\w*|\w+iterator|itertools\.\w+) object"
    r"|(range|dict_keys|dict_values|dict_items|deque|frozenset)\("
)


def conversions(checks: Sequence[Check]) -> list[str]:
    """Templates, such as ``list({})``, that would mend a check whose value has the wrong type."""
    wrong = [check for check in checks if check.failure == "WRONG_TYPE"]
    return list(dict.fromkeys(template for check in wrong for template in _templates(check)))


def convert_returns(code: str, template: str) -> str:
    r"""Put each value that a body returns into the template. All other text stays as it is.

    >>> print(convert_returns("if x:\n    return a, b  # both\nreturn []", "list({})"))
    if x:
        return list((a, b))  # both
    return []
    """
    tree = parse(code)
    rows = code.encode().split(b"\n")  # The tree counts columns in bytes.
    text = b"\n".join(rows)
    for value in sorted(_returned(tree) if tree else (), key=_start, reverse=True):
        if _needs_none(value, template):
            continue
        ends = (_start(value), (value.end_lineno or 0, value.end_col_offset or 0))
        start, end = (sum(len(row) + 1 for row in rows[: line - 1]) + at for line, at in ends)
        new = _fill(template, value, text[start:end].decode())
        text = text[:start] + new.encode() + text[end:]
    return text.decode()


def _templates(check: Check) -> Iterator[str]:
    want, got = check.want, without_numpy(check.got)
    wanted, gotten = type_spelt(want), type_spelt(got)
    if wanted in _COLLECTIONS:
        yield from _collection_templates(wanted, gotten, check)
    elif wanted == "dict" and gotten in ("Counter", "defaultdict", "OrderedDict"):
        yield "dict({})"
    elif wanted in ("int", "float") and same_value(want, got, Leniency(numbers=True)):
        # Never `int(2.5)` for 2, which would pass by luck. The engine's run checks the rest.
        yield wanted + "({})"
    elif wanted == "bool" and (gotten in ("bool", "int") or got.startswith("<re.Match")):
        if (got not in ("0", "False")) == (want == "True"):
            yield "bool({})"
    elif wanted == "str" and same_value(want, repr(got) if gotten != "str" else got, Leniency()):
        yield "str({})"
    elif wanted in ("int", "float") and gotten == "str" and got[1:-1] == want:
        yield wanted + "({})"


def _collection_templates(wanted: str, gotten: str, check: Check) -> Iterator[str]:
    if wanted == "list" and (gotten == "ndarray" or re.search(r"dtype[:=] ?\S+$", check.got)):
        yield "{}.tolist()"
    elif wanted == "list" and gotten == "set":
        yield "sorted({})"
    elif wanted != gotten and (gotten in _COLLECTIONS or _LAZY.match(check.got)):
        yield wanted + "({})"
    items = getattr(parse_expression(check.want), "elts", None)
    inner = type_spelt(ast.unparse(items[0])) if items else ""
    if wanted == gotten == "list" and inner in (*_COLLECTIONS, "int", "float", "bool", "str"):
        yield f"[{inner}(item) for item in {{}}]"


def _returned(node: ast.AST) -> Iterator[ast.expr]:
    pending = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, ast.Return) and current.value:
            yield current.value
        elif not isinstance(current, Definition):
            pending.extend(ast.iter_child_nodes(current))


def _start(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _needs_none(value: ast.expr, template: str) -> bool:
    """Whether the value is None, or plainly of the template's type already."""
    spelt = type_spelt(ast.unparse(value))
    return spelt == "NoneType" or template == spelt + "({})"


def _fill(template: str, value: ast.expr, text: str) -> str:
    is_argument = template.endswith("({})")
    if is_argument and isinstance(value, ast.GeneratorExp):
        text = text[1:-1]
    elif isinstance(value, ast.Tuple):
        # Only a tuple in brackets of its own is a single operand: `(a), (b)` is not.
        is_bracketed = isinstance(parse_expression(f"{text}[0]"), ast.Subscript)
        text = text if is_bracketed else f"({text})"
    elif not is_argument and not isinstance(value, ast.Name | ast.Call | ast.Subscript):
        text = f"({text})"
    return template.replace("{}", text)
