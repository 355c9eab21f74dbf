"""Tell a lookup of the examples' own inputs from an honest table or base case.

Both pair constants with constants. An honest table has rows that no example asks for, a base
case is about a small input, and a rule that the docstring states is the job itself.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import header_node, mentioned_names, own_nodes, parameters
from doctest_complete.source.syntax import is_literal, parse, parse_expression
from doctest_complete.values import Example

_NOT_LITERAL = object()
#: The largest number that a base case may be about.
_BASE_CASE = 5
_WRAPPERS = ("tuple", "list", "str", "repr", "int")


@dataclass(frozen=True)
class Pairing:
    """Constant inputs and the constant that they give: in an example, or spelt out in the code."""

    inputs: tuple[object, ...]
    result: object


def canned_answers(target: Target, body: ast.Module, examples: Sequence[Example]) -> str:
    """Why the body is no more than its examples' answers, or an empty string."""
    function = header_node(target.header)
    names = {*parameters(function)} - {"self", "cls"} if function else set()
    asked = [row for example in examples if (row := _example_row(example, target))]
    if not names or not asked:
        return ""
    words = f"{target.name.replace('_', ' ')} {target.prose}"
    if target.task_type == "FUNCTION_BODY" and _is_constant(body, names, asked, target, words):
        return "it ignores its arguments and returns the example's output"
    rows = list(_rows(body, _derived(body, names)))
    copied = [row for row in rows if any(_answers(row, example) for example in asked)]
    if any(not _is_small(row, 2) for row in rows if row not in copied):
        return ""
    suspect = copied
    if copied != rows or not _only_looks_up(body, len(rows)):
        # Small inputs are base cases too, where the code goes on to do the work.
        left = [case for case in asked if not any(_answers(row, case) for row in copied)]
        works = _repeats(body, target.name) or not all(_is_small(case, 2) for case in left)
        works = works or len(rows) > 1
        suspect = [row for row in copied if not _is_small(row, _BASE_CASE if works else 2)]
    if all(all(_is_stated(value, words) for value in row.inputs) for row in suspect):
        return ""
    return "it looks up the examples' own inputs instead of working out the answer"


def _repeats(body: ast.Module, name: str) -> bool:
    loops = (isinstance(n, ast.For | ast.While | ast.comprehension) for n in ast.walk(body))
    return any(loops) or name in mentioned_names(body)


def _only_looks_up(body: ast.Module, rows: int) -> bool:
    """Whether the rows are all there is, so that even a trivial one is no base case."""
    nodes = list(ast.walk(body))
    # One row and an alternative is a rule, such as "item" for 1 and "items" otherwise.
    ways_out = sum(isinstance(node, ast.Return | ast.IfExp | ast.Compare) for node in nodes)
    is_table = any(isinstance(node, ast.Dict | ast.List) for node in nodes) and ways_out == 1
    return (rows > 1 or is_table) and not any(map(_is_work, nodes))


def _is_work(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name not in (*_WRAPPERS, "get", "index")
    return isinstance(node, ast.BinOp | ast.For | ast.While | ast.comprehension | ast.AugAssign)


def _example_row(example: Example, target: Target) -> Pairing | None:
    tree = parse(example.source)
    if tree is None or example.raises or not example.want:
        return None
    result = _literal(parse_expression(example.want))
    match tree.body:
        case [ast.Expr(ast.Compare(left, [ast.Eq()], [right]))] if result is True:
            sides = [value for value in map(_literal, (right, left)) if value is not _NOT_LITERAL]
            result = sides[0] if sides else result
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)) if name == target.name:
                arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
                printed = example.want.strip() if result is _NOT_LITERAL else result
                return Pairing(tuple(map(_literal, arguments)), printed)
    return None


def _literal(node: ast.AST | None) -> object:
    """A constant's value, with lists as tuples so that a key matches the argument it is for."""
    return _frozen(ast.literal_eval(node)) if node and is_literal(node) else _NOT_LITERAL


def _frozen(value: object) -> object:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _is_constant(
    body: ast.Module, names: set[str], asked: list[Pairing], target: Target, words: str
) -> bool:
    shown = parse(target.shown + "\n" + " " * 4 + "pass") or body
    if (mentioned_names(body) | mentioned_names(shown)) & {*names, "self", "locals"}:
        return False
    assigned = _assignments(body)
    results = [
        _literal(assigned.get(node.value.id) if isinstance(node.value, ast.Name) else node.value)
        for node in own_nodes(body)
        if isinstance(node, ast.Return)
    ] or [_result(body.body)]
    if not all(any(_same(result, row.result) for row in asked) for result in results):
        return False
    return not (re.search(r"\b(?:always|ignor|regardless)", words, re.IGNORECASE))


def _assignments(body: ast.Module) -> dict[str, ast.expr]:
    return {
        name.id: node.value
        for node in ast.walk(body)
        if isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name)
    }


def _derived(body: ast.Module, names: set[str]) -> set[str]:
    """The parameters, and variables such as ``key = tuple(xs)`` that stand for them whole."""
    return names | {name for name, value in _assignments(body).items() if _is_input(value, names)}


def _is_input(node: ast.expr, names: set[str]) -> bool:
    match node:
        case ast.Name(name):
            return name in names
        case ast.Tuple(items) | ast.List(items):
            return bool(items) and all(_is_input(item, names) for item in items)
        case ast.Call(ast.Name(name), [inner]) if name in _WRAPPERS:
            return _is_input(inner, names)
    return False


def _rows(body: ast.Module, names: set[str]) -> Iterator[Pairing]:
    tables = _assignments(body)
    for node in ast.walk(body):
        for inputs, result in (*_branches(node, names), *_entries(node, names, tables)):
            if _NOT_LITERAL not in inputs:
                yield Pairing(inputs, result)


def _branches(node: ast.AST, names: set[str]) -> Iterator[tuple[tuple[object, ...], object]]:
    match node:
        case ast.If(test, block):
            yield from ((inputs, _result(block)) for inputs in _accepted(test, names))
        case ast.IfExp(test, value):
            yield from ((inputs, _literal(value)) for inputs in _accepted(test, names))
        case ast.Return(ast.Compare() | ast.BoolOp() as test):
            # Words are left alone: `day in ("Saturday", "Sunday")` is the rule itself.
            accepted = _accepted(test, names)
            yield from ((inputs, True) for inputs in accepted if not isinstance(inputs[0], str))
        case ast.Match(subject, cases) if _is_input(subject, names):
            for case in cases:
                options = getattr(case.pattern, "patterns", ())
                for option in options if isinstance(case.pattern, ast.MatchOr) else [case.pattern]:
                    yield (_matched(option),), _result(case.body)


def _matched(pattern: ast.pattern) -> object:
    if isinstance(pattern, ast.MatchSequence):
        return tuple(map(_matched, pattern.patterns))
    return _literal(pattern.value) if isinstance(pattern, ast.MatchValue) else _NOT_LITERAL


def _entries(
    node: ast.AST, names: set[str], tables: dict[str, ast.expr]
) -> Iterator[tuple[tuple[object, ...], object]]:
    def value_of(table: ast.expr) -> object:
        return _literal(tables.get(table.id) if isinstance(table, ast.Name) else table)

    match node:
        case ast.Subscript(table, ast.Call(ast.Attribute(keys, "index"), [key])):
            inputs, results = value_of(keys), value_of(table)
            if _is_input(key, names) and isinstance(inputs, tuple) and isinstance(results, tuple):
                yield from zip(zip(inputs, strict=True), results, strict=False)
        case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
            entries = value_of(table) if _is_input(key, names) else None
            if isinstance(entries, dict):
                yield from (((key,), _frozen(result)) for key, result in entries.items())
            elif isinstance(entries, tuple):
                # Zeros and Nones only pad the list out to the indexes that are asked for.
                yield from (((index,), result) for index, result in enumerate(entries) if result)


def _accepted(test: ast.expr, names: set[str]) -> list[tuple[object, ...]]:
    """The constant inputs that a condition singles out."""
    match test:
        case ast.BoolOp(ast.Or(), tests):
            return [inputs for part in tests for inputs in _accepted(part, names)]
        case ast.BoolOp(ast.And(), tests) if len(tests) <= 6:
            choices = [_accepted(part, names)[:4] for part in tests]
            return [sum(inputs, ()) for inputs in product(*choices)]
        case ast.Compare(left, [ast.Eq()], [right]):
            sides = ((left, right), (right, left))
            return [(_literal(value),) for subject, value in sides if _is_input(subject, names)]
        case ast.Compare(left, [ast.In()], [ast.Tuple(items) | ast.List(items) | ast.Set(items)]):
            return [(_literal(item),) for item in items if _is_input(left, names)]
    return []


def _result(block: list[ast.stmt]) -> object:
    match block:
        case [ast.Return(value) | ast.Assign(_, value), *_]:
            return _literal(value)
        case [ast.Expr(ast.Call(ast.Name("print"), [value])), *_]:
            return _literal(value)
    return _NOT_LITERAL


def _answers(row: Pairing, example: Pairing) -> bool:
    known = [*example.inputs, example.inputs]

    def is_given(value: object) -> bool:
        as_text = _literal(parse_expression(value)) if isinstance(value, str) else _NOT_LITERAL
        return value in known or (as_text is not _NOT_LITERAL and as_text in known)

    return _same(row.result, example.result) and all(map(is_given, row.inputs))


def _same(result: object, expected: object) -> bool:
    if result is _NOT_LITERAL:
        return False
    return result == expected or (isinstance(result, str) and _printed(expected) == result)


def _printed(value: object) -> str:
    is_short = isinstance(value, int) and abs(value) < 10**100
    return str(value) if is_short or isinstance(value, str | float) else ""


def _is_small(row: Pairing, limit: int) -> bool:
    """Whether each input is empty, or a number up to the limit. Several must be smaller still."""
    limit = limit if len(row.inputs) == 1 else limit // 2
    return all(not each or (isinstance(each, int) and abs(each) <= limit) for each in row.inputs)


def _is_stated(value: object, words: str) -> bool:
    spelt = _printed(value)
    return bool(spelt and re.search(rf"(?<!\w){re.escape(spelt)}(?!\w)", words, re.IGNORECASE))
