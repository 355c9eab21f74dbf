"""Convert what a body returns to the type that its examples expect."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from asttokens import ASTText

from doctest_complete.claims.judging.judge import type_spelt
from doctest_complete.claims.judging.spelling import any_number, same_value, without_numpy
from doctest_complete.claims.trees import nodes_in, substituted, value_of
from doctest_complete.source.bindings import own_nodes, tree_of
from doctest_complete.source.lines import splice
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values.attempts import Check

_COLLECTIONS = ("list", "tuple", "set")
#: Types that are no sequence of items in another guise.
_WHOLE = ("str", "bytes", "dict", "int", "float", "bool", "NoneType")
#: Halves would soon add up to a whole number.
_FRACTION = 5 / 16
#: What converts NumPy's integers, and does not cut its floats short.
EXACT = {"int({})": "{}.item()", "[int(item) for item in {}]": "np.asarray({}).tolist()"}


def with_fractions(sources: Iterable[str]) -> Iterator[str]:
    """
    >>> list(with_fractions(["f(np.array([1, 2]), 3)", "f(t)"]))
    ['f(np.array([1.3125, 2.3125]), 3)']
    """
    for call in filter(None, map(parse_expression, sources)):
        items = (item for each in nodes_in(call, ast.List) for item in each.elts)
        if whole := [item for item in items if type(value_of(item)) is int]:
            yield substituted(
                call, {item: ast.Constant(value_of(item) + _FRACTION) for item in whole}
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
    source, edits = ASTText(code, tree_of(code)), []
    for value in (n.value for n in own_nodes(source.tree) if isinstance(n, ast.Return) and n.value):
        spelt = type_spelt(ast.unparse(value))
        is_plain = spelt == "NoneType" or (template == EXACT["int({})"] and spelt in _WHOLE)
        if not is_plain and template != spelt + "({})":
            start, end = source.get_text_range(value, padded=False)
            edits.append((start, end, _fill(template, value, code[start:end])))
    return splice(code, edits)


def _templates(check: Check) -> Iterator[str]:
    want, got = check.want, without_numpy(check.got)
    wanted, gotten = type_spelt(want), type_spelt(got)
    # Never `int(2.5)` for 2, which would pass by luck. The engine's run checks the rest.
    is_equal = same_value(want.strip("'\""), got.strip("'"), any_number)
    is_truthy = (gotten in ("bool", "int") or got.startswith("<re.Match")) and wanted == "bool"
    if is_equal and got != check.got:
        yield from _without_numpy(parse_expression(check.got))
    if wanted in _COLLECTIONS:
        yield from _collection_templates(wanted, gotten, check)
    elif wanted == "dict" and gotten in ("Counter", "defaultdict", "OrderedDict"):
        yield "dict({})"
    elif is_truthy or (is_equal and wanted in ("int", "float", "str")):
        yield wanted + "({})"


def _without_numpy(got: ast.expr | None) -> Iterator[str]:
    """For NumPy's numbers among other items. `int` would cut short a float of another array.

    >>> [[*_without_numpy(parse_expression(x))] for x in ("([], np.int64(1))", "{np.True_: 1}")]
    [['{}, {}.item()'], ['{bool(key): value for key, value in {}.items()}']]
    """

    def plain(item: ast.expr, name: str) -> str:
        if not (text := ast.unparse(item)).startswith("np."):
            return name
        kind = type_spelt(without_numpy(text))
        return f"{name}.item()" if kind == "int" else f"{kind}({name})"

    match got:
        case ast.Tuple([_, _, *_] as items):
            yield ", ".join(plain(item, "{}") for item in items)
        case ast.Dict([ast.expr() as key, *_], [value, *_]):
            yield f"{{{plain(key, 'key')}: {plain(value, 'value')} for key, value in {{}}.items()}}"


def _collection_templates(wanted: str, gotten: str, check: Check) -> Iterator[str]:
    if wanted == "list" and (gotten == "ndarray" or re.search(r"dtype[:=] ?\S+$", check.got)):
        yield "{}.tolist()"
    elif wanted == "list" and gotten == "set":
        yield "sorted({})"
    elif gotten not in (wanted, *_WHOLE):
        yield wanted + "({})"
    items = getattr(parse_expression(check.want), "elts", None)
    inner = type_spelt(ast.unparse(items[0])) if items else ""
    if wanted == gotten == "list" and inner in (*_COLLECTIONS, "int", "float", "bool", "str"):
        yield f"[{inner}(item) for item in {{}}]"


def _item_by_item(templates: Sequence[str], value: ast.expr) -> str:
    """A constant stays, as None and NaN could not be converted.

    >>> _item_by_item(["{}.item()"] * 3, parse_expression("n + 1, None, np.nan"))
    'np.asarray(n + 1).item(), None, np.nan'
    """
    items, texts = value.elts if isinstance(value, ast.Tuple) else [], []
    for template, item in zip(templates, items, strict=False):
        text = ast.unparse(item)
        stays = template == "{}" or type_spelt(text) in _WHOLE or text.endswith(("nan", "inf"))
        texts.append(text if stays else _fill(template, item, text))
    is_starred = any(isinstance(item, ast.Starred) for item in items)
    return ", ".join(texts) if len(items) == len(templates) and not is_starred else ""


def _fill(template: str, value: ast.expr, text: str) -> str:
    if template.count("{}") > 1:
        return _item_by_item(template.split(", "), value) or text
    if template.endswith(".items()}") and isinstance(value, ast.Dict):
        return text  # Its values may be of several kinds.
    is_from_a_library = isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute)
    if template == "{}.item()" and not is_from_a_library:
        return f"np.asarray({text}).item()"  # A sum of nothing is Python's own 0.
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
