"""Read a call as a pattern: its literal arguments, and the text between them."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from doctest_complete.claims.trees import arguments_of, last_name, nodes_in, substituted, value_of
from doctest_complete.source.syntax import is_literal, parse, parse_expression

#: Calls that only make a result visible, and so belong to the input.
_WRAPPERS = ("list", "tuple", "dict", "sorted", "round", "bool", "asyncio.run")
#: Varying a longer call would give nothing that a person wants to read.
_LONGEST_CALL = 400


@dataclass(frozen=True)
class Pattern:
    """
    >>> pattern = Pattern.read("print(sorted(f(np.array([1,2]), k=3)))", "f")
    >>> pattern.values, pattern.fill([[5], 0])
    (([1, 2], 3), 'sorted(f(np.array([5]), k=0))')
    """

    #: The call as `ast.unparse` spells it.
    source: str
    between: tuple[str, ...]
    values: tuple[Any, ...]
    #: Strings that choose a mode or name a column, and so cannot be made up.
    keywords: frozenset[str]

    @classmethod
    def read(cls, source: str, entry: str) -> Pattern | None:
        """The pattern of the source's first call of `entry`, if it has one."""
        tree = parse(source) if len(source) <= _LONGEST_CALL else None
        for whole in nodes_in(tree, ast.Call):
            if call := own_call(whole, entry):
                source, literals = ast.unparse(whole), literal_arguments(call)
                keywords = _keywords(call, literals)
                # A NUL cannot be in source code, and `unparse` writes a name as it is.
                holes = {node: ast.Name(f"\0{at}\0") for at, (node, _) in enumerate(literals)}
                pieces = substituted(whole, holes).split("\0")
                values = tuple(literals[int(at)][1] for at in pieces[1::2])
                return cls(source, tuple(pieces[::2]), values, keywords)
        return None

    def fill(self, values: Sequence[Any]) -> str:
        spelt = [*map(spell, values), ""]
        return "".join(text + value for text, value in zip(self.between, spelt, strict=True))


def own_call(node: ast.AST | None, entry: str) -> ast.Call | None:
    """The call of `entry` that the node is, or holds inside wrappers such as ``list``."""
    name = entry.removesuffix(".__init__").rpartition(".")[2]
    match node:
        case ast.Call() if entry and _callee(node) == name:
            return node
        case ast.Call(function, [inner, *_]) if ast.unparse(function) in _WRAPPERS:
            return own_call(inner, entry)
    return None


def with_keyword(source: str, entry: str, name: str, value: str) -> str:
    """
    >>> with_keyword("list(f(1, k=2))", "f", "k", "3"), with_keyword("f(1)(2)", "f", "k", "3")
    ('list(f(1, k=3))', 'f(1, k=3)(2)')
    """
    tree = parse_expression(source)
    if not (tree and (call := own_call(tree, entry))):
        return source
    while isinstance(call.func, ast.Call):
        call = call.func
    others = [keyword for keyword in call.keywords if keyword.arg != name]
    call.keywords = [*others, ast.keyword(name, ast.Name(value))]
    return ast.unparse(tree)


def literal_arguments(tree: ast.AST | None) -> list[tuple[ast.expr, Any]]:
    """The arguments, at any depth of calls, that are literals, each with its value."""
    strings = nodes_in(tree, ast.JoinedStr)
    in_strings = {call for string in strings for call in nodes_in(string, ast.Call)}
    calls = (call for call in nodes_in(tree, ast.Call) if call not in in_strings)
    given = (each for call in calls for each in arguments_of(call))
    return [(each, ast.literal_eval(each)) for each in given if is_literal(each)]


def spell(value: object) -> str:
    """A `repr` that is the same on every run.

    >>> spell([{"b", "a"}, (1,)])
    "[{'a', 'b'}, (1,)]"
    """
    if isinstance(value, set) and value:
        return "{" + ", ".join(sorted(map(spell, value))) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(spell, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {spell(item)}" for key, item in value.items()) + "}"
    return repr(value)


def _callee(call: ast.Call) -> str:
    """Also the `make_adder` of ``make_adder(1)(2)``."""
    return _callee(call.func) if isinstance(call.func, ast.Call) else last_name(call.func)


def _keywords(call: ast.Call, literals: list[tuple[ast.expr, Any]]) -> frozenset[str]:
    # Beside a variable, a string is most likely one of its columns or keys.
    has_variable = any(isinstance(argument, ast.Name) for argument in arguments_of(call))
    named = [node.value for node in nodes_in(call, ast.keyword)]
    found = [value_of(key) for node in nodes_in(call, ast.Dict) for key in node.keys]
    found += [v for node, v in literals if has_variable or (node in named and " " not in str(v))]
    return frozenset(each for each in found if isinstance(each, str))
