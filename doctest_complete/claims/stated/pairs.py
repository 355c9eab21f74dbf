"""Plain pairs in the prose, such as ``f(2) -> 4``. Both sides must be literals."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from doctest_complete.claims.inputs.samples import sample_for
from doctest_complete.claims.inputs.variations import sort_of
from doctest_complete.claims.stated.properties import Known
from doctest_complete.claims.trees import arguments_of, nodes_in
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.source.syntax import is_literal, parse_expression
from doctest_complete.values import Example

_ARROW = r"-{1,2}>|={1,2}>|[→➞⇒]"
#: After a call, words can stand for the arrow.
_LINK = re.compile(
    rf"`?\s*(?:(?P<arrow>#?\s*(?:{_ARROW}))"
    r"|(?<=[)`\s])(?:(?P<equals>==?)"
    r"|(?:(?P<ought>should |must )|will )?(?:returns?|gives?|be|is|equals?)\b))\s*`?"
)
#: What follows a whole value. `1,200`, `2 items`, `1 + n` and a chain of arrows are none.
_END = re.compile(r"""`?(\s*$|[.,;:)](\s|$|["'\[])|\s+([#(]|(and|or|but|while|because|since)\b))""")
#: What comes before a bare number that is a whole input, unlike `0-59` or `over 90`.
_START = re.compile(r"(^\s*([-*]\s)?|[:;(`]\s*|[,.]\s+|\b(and|or|so|but|example|like|as)\s+)$")
#: Here a bare arrow explains an argument or a result.
_SECTIONS = re.compile(
    r"(?ms)^(?:(?:Args|Parameters|Returns):?$|:param|:return).*?(?=^\W*Example|\Z)"
)
_LONGEST = 300


def pairs_in(target: Target, known: Known, hint: str) -> tuple[Example, ...]:
    """Those that the docstring does not hold as doctests already. In a hint, each is a call."""
    signature = signature_of(target)
    if not isinstance(signature.function, ast.FunctionDef):
        return ()
    present = {ast.unparse(tree) for e in target.examples if (tree := parse_expression(e.source))}
    # A method's prose may give the state that a call leaves, and not its value.
    prose = "" if signature.is_method else target.prose
    rows = f"{prose}\n{hint}".split("\n") if target.entry else ()
    found = {e.source: e for row in rows for e in _pairs(row[: 4 * _LONGEST], target, known)}
    return tuple(example for call, example in found.items() if call not in present)


def _pairs(row: str, target: Target, known: Known) -> Iterator[Example]:
    start = 0
    # With no old code to run, a hint's "f(3) gives 9" may be a complaint.
    may_complain = target.body is None and row not in target.prose
    for link in _LINK.finditer(row):
        if may_complain and not (link["arrow"] or link["ought"] or link["equals"] == "=="):
            continue
        if link.start() < start or (want := value_at(row[link.end() :])) is None:
            continue
        before = row[: link.start()]
        places = range(max(start, len(before) - _LONGEST), len(before))
        is_bare = bool(link["arrow"]) and row in _SECTIONS.sub("", target.prose)
        calls = (_call(before, at, is_bare, target, known) for at in places)
        if call := next(filter(None, calls), ""):
            start = link.end() + len(want)
            yield Example(
                call, want, line=target.def_line, form="pair", is_equation=bool(link["equals"])
            )


def value_at(text: str) -> str | None:
    """
    >>> [value_at(text) for text in ("4.", "'a, b' and", "1,200", "2 -> 3", "1, 2 -> 3")]
    ['4', "'a, b'", None, None, '1']
    """
    if len(getattr(items := parse_expression(f"[{text}]"), "elts", ())) > 1 and _is_literal(items):
        return None  # `1, 3` may be a tuple, a list or what is printed, but it is not 1.
    ends = (end for end in range(1, min(len(text), _LONGEST) + 1) if _END.match(text, end))
    # In brackets, a value is one item: `1,200` is two.
    lists = ((text[:end], parse_expression(f"[{text[:end]}]")) for end in ends)
    return next((v for v, n in lists if _is_literal(n) and len(getattr(n, "elts", ())) == 1), None)


def _call(before: str, at: int, has_arrow: bool, target: Target, known: Known) -> str:
    """The call that ``before[at:]`` spells or stands for, if any."""
    lead, text = before[:at], before[at:]
    if text[0].isspace() or re.search(rf"""([\w.'"\\]|(?:{_ARROW})\s*)$""", lead):
        return ""
    if signature_of(target).is_method:
        return _call_of_a_method(parse_expression(text), target)
    if text.startswith((f"{target.entry}(", f"{target.name}(")):
        call = parse_expression(text)
        if isinstance(call, ast.Call) and ast.unparse(call.func) in (target.entry, target.name):
            call.func = ast.Name(target.entry)
            return ast.unparse(call) if all(map(_is_literal, arguments_of(call))) else ""
    is_apart = _START.search(lead) or (text[0] in "\"'[{(" and lead[-1:] == " ")
    node = parse_expression(text) if has_arrow and is_apart else None
    if node is None or not _is_literal(node):
        return ""
    needed = [p.name for p in signature_of(target).parameters if p.default is None]
    is_several = len(needed) > 1 and isinstance(node, ast.Tuple)
    values = node.elts if is_several and isinstance(node, ast.Tuple) else [node]
    is_bare_tuple = isinstance(node, ast.Tuple) and not node.col_offset and text[0] != "("
    if len(values) != len(needed) or (is_bare_tuple and not is_several):
        return ""
    if not all(_suits(value, name, known) for value, name in zip(values, needed, strict=True)):
        return ""
    return f"{target.entry}({', '.join(map(ast.unparse, values))})"


def _call_of_a_method(call: ast.expr | None, target: Target) -> str:
    """Such as ``Point(3, 4).dot(Point(1, 0))``, or the same for a property or a class method."""
    member = call.func if isinstance(call, ast.Call) else call
    if call is None or not isinstance(member, ast.Attribute):
        return ""
    owner = member.value.func if isinstance(member.value, ast.Call) else member.value
    is_meant = f"{ast.unparse(owner)}.{member.attr}" == target.qualname
    # `Point.norm() gives 5` and `Point(3, 4).norm is 5` only speak of the method.
    decorators = signature_of(target).decorators
    has_instance = isinstance(member.value, ast.Call) or "classmethod" in decorators
    is_used = has_instance and (call is member) == any("property" in name for name in decorators)
    given = (each for inner in nodes_in(call, ast.Call) for each in arguments_of(inner))
    plain = (each for each in given if not ast.unparse(each).startswith(f"{ast.unparse(owner)}("))
    return ast.unparse(call) if is_meant and is_used and all(map(_is_literal, plain)) else ""


def _suits(value: ast.expr, name: str, known: Known) -> bool:
    """Not so ``"A" -> "T"`` for a function of a list: that is about its items."""
    annotation = known.annotations.get(name)
    samples = [ast.literal_eval(source) for source in known.samples.get(name, ())]
    samples += filter(None, [sample_for(annotation)])
    given = ast.literal_eval(value)
    is_open = isinstance(annotation, ast.BinOp) or given is None
    return not samples or is_open or sort_of(given) in map(sort_of, samples)


def _is_literal(node: ast.expr | None) -> bool:
    return is_literal(node) and all(part.value is not ... for part in nodes_in(node, ast.Constant))
