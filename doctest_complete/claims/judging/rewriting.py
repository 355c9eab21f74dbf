"""Rewrite an example whose meaning is plain into a doctest that holds anywhere."""

from __future__ import annotations

import ast
import doctest
import re
from dataclasses import replace

from doctest_complete.claims.judging.spelling import last_digits, literal, same_value
from doctest_complete.claims.trees import nodes_in
from doctest_complete.source.bindings import mentioned_names
from doctest_complete.source.examples import directed
from doctest_complete.source.lines import masked
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values import TRACEBACK_HEADER, Example
from doctest_complete.values.trials import Outcome

#: An exception as people write it where they leave the traceback out.
BARE_ERROR = re.compile(
    r"(?:(?i:raises?|should raise) )?"
    r"(?P<type>(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception)|StopIteration)"
    r"(?:: ?(?P<message>.*)|\((?P<quote>['\"])(?P<argument>.*)(?P=quote)\)|\(\))?"
)
#: The last operation that made a tensor says as little of its value as an address does.
_ADDRESS = re.compile(r"(?:(?<= at 0x)[\da-fA-F]+|(?<=grad_fn=<)\w+)(?=>)")
#: The decimals to round to, in the order in which they are tried.
_DECIMALS = (9, 6, 4, 2, 12, 15, 20, 30)
#: The runner follows an iterator for one item more than this.
_MOST_ITEMS = 100


def traceback_of(name: str, message: str | None) -> str:
    return f"{TRACEBACK_HEADER}\n    ...\n{name}" + (f": {message}" if message else "")


def wrapped(example: Example, before: str, after: str, want: str) -> Example | None:
    """The example with its expression inside another, if it is an expression.

    >>> wrapped(Example("a | f()  # both"), "", " == {1}", "True").source
    '(a | f()) == {1}  # both'
    """
    tree, end = parse_expression(example.source), len(masked(example.source).rstrip("; \n"))
    if tree is None:
        return None
    code, comment = example.source[:end], example.source[end:].lstrip(";")
    is_argument = before.endswith("(") and after[0] in ",)" and not isinstance(tree, ast.Tuple)
    is_operand = isinstance(tree, ast.Call | ast.Name | ast.Attribute | ast.Subscript)
    if not (is_argument or is_operand):
        code = f"({code})"
    return replace(example, source=f"{before}{code}{after}{comment}", want=want)


def all_yielded(outcome: Outcome) -> str:
    """The list of what an iterator yields; empty where it is none, or did not end."""
    if outcome.yielded is None or outcome.fault or len(outcome.yielded) > _MOST_ITEMS:
        return ""
    return f"[{', '.join(outcome.yielded)}]"


def as_equality(example: Example) -> Example | None:
    """``f(x) == {...}``, which holds in any order, where the output needs no name of its own."""
    tree = parse_expression(example.want)
    if tree is None or "..." in masked(example.want):
        return None
    if not mentioned_names(tree) <= {"set", "frozenset"}:
        return None
    spelt = ast.unparse(tree) if "\n" in example.want else example.want.strip()
    return wrapped(example, "", f" == {spelt}", "True")


def in_any_order(example: Example) -> Example | None:
    """The example without the luck of a set's order, if it needs that.

    >>> in_any_order(Example("f()", "{Day(2), Day(1)}")).want
    '[Day(1), Day(2)]'
    """
    if not prints_in_any_order(example.want):
        return None
    tree = parse_expression(want := example.want.strip())
    if (equation := as_equality(example)) or not isinstance(tree, ast.Set):
        return equation
    items = sorted(ast.get_source_segment(want, each) or "" for each in tree.elts)
    listed = wrapped(example, "sorted(", ", key=repr)", f"[{', '.join(items)}]")
    return None if "..." in want else listed


def prints_in_any_order(output: str) -> bool:
    """Whether it holds a set whose order depends on the process, as that of strings does."""
    sets = nodes_in(parse_expression(output), ast.Set) if "{" in output else []
    several = (ast.unparse(each) for each in sets if len(each.elts) > 1)
    return any(re.search(r"['\"]|None|\w\(", each) for each in several)


def with_ellipsis(example: Example, got: str, *, printed: bool) -> Example | None:
    """The example with the directive that its dots need, if it then passes.

    Dots in a string or in printed words may be the very output that is wanted.
    """
    tree = parse_expression(example.want)
    if "+ELLIPSIS" not in example.source and not example.raises:
        gaps = re.findall(r"\.\d+\.\.\." if printed else r"\.\.\.", masked(example.want))
        if len(gaps) != example.want.count("..."):
            return None
    for want in (example.want, *([ast.unparse(tree)] if tree and not printed else [])):
        if "..." in want and doctest.OutputChecker().check_output(want, got, doctest.ELLIPSIS):
            return directed(replace(example, want=want), "ELLIPSIS")
    return None


def at_any_address(example: Example, got: str) -> Example | None:
    """The example with dots for its memory addresses, where only those differ."""
    want, gotten = (_ADDRESS.sub("...", output) for output in (example.want, got))
    is_alike = want == gotten != got
    return directed(replace(example, want=want), "ELLIPSIS") if is_alike else None


def rounded(example: Example, got: str) -> Example | None:
    """The example with ``round``, where its floats are off only in their last digits.

    >>> rounded(Example("f()", "[0.3]"), "[0.30000000000000004]").source
    '[round(x, 9) for x in f()]'
    """
    wanted, gotten = literal(example.want), literal(got)
    if gotten in (..., wanted) or not same_value(example.want, got, last_digits):
        return None
    # Only a number that was written to its last digit has to be rounded itself.
    for decimals, rounds_both in (*((n, False) for n in _DECIMALS), (12, True), (9, True)):
        template = _rounding("VALUE", gotten, decimals)
        shown, meant = (eval(template, {"VALUE": value}) for value in (gotten, wanted))
        if shown == (meant if rounds_both else wanted):
            before, _, after = template.partition("VALUE")
            if repr(shown) == repr(meant):
                return wrapped(example, before, after, repr(meant))
            return wrapped(example, before, f"{after} == {meant!r}", "True")  # -0.0 for 0.0.
    return None


def _rounding(name: str, value: object, decimals: int, depth: int = 0) -> str:
    """An expression that rounds the floats in `name`, which is shaped like `value`."""
    if isinstance(value, float):
        return f"round({name}, {decimals})"
    if not isinstance(value, list | tuple | dict) or depth > 2:
        return name
    item = "xyz"[depth]
    items = value.values() if isinstance(value, dict) else value
    ways = {_rounding(item, each, decimals, depth + 1) for each in items}
    mixed = f"round({item}, {decimals}) if isinstance({item}, float) else {item}"
    each = ways.pop() if len(ways) == 1 else mixed
    if isinstance(value, dict):
        return f"{{key: {each} for key, {item} in {name}.items()}}"
    loop = f"{each} for {item} in {name}"
    return f"[{loop}]" if isinstance(value, list) else f"tuple({loop})"
