"""Read a call as a pattern: its literal arguments, and the text between them."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from doctest_complete.claims.trees import arguments_of, last_name, nodes_in, substituted
from doctest_complete.source.syntax import is_literal, parse

#: Calls that only make a result visible, and so belong to the input.
_WRAPPERS = ("list", "tuple", "dict", "sorted", "round", "asyncio.run")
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
        whole = next((call for call in nodes_in(tree, ast.Call) if is_call_of(call, entry)), None)
        if whole is None:
            return None
        source, call = ast.unparse(whole), _unwrapped(whole, entry)
        literals = literal_arguments(call)
        keywords = _keywords(call, literals)
        # A NUL cannot be in source code, and `unparse` writes a name as it is.
        holes = {node: ast.Name(f"\0{at}\0") for at, (node, _) in enumerate(literals)}
        pieces = substituted(whole, holes).split("\0")
        values = tuple(literals[int(at)][1] for at in pieces[1::2])
        return cls(source, tuple(pieces[::2]), values, keywords)

    def fill(self, values: Sequence[Any]) -> str:
        spelt = [*map(spell, values), ""]
        return "".join(text + value for text, value in zip(self.between, spelt, strict=True))


def is_call_of(node: ast.AST, entry: str) -> bool:
    """Whether the node calls `entry`, perhaps inside wrappers such as ``list``."""
    if not (entry and isinstance(node, ast.Call)):
        return False
    return _callee(_unwrapped(node, entry)) == _called_as(entry)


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


def _called_as(entry: str) -> str:
    return entry.removesuffix(".__init__").rpartition(".")[2]


def _callee(call: ast.Call) -> str:
    """Also the `make_adder` of ``make_adder(1)(2)``."""
    return _callee(call.func) if isinstance(call.func, ast.Call) else last_name(call.func)


def _unwrapped(call: ast.Call, entry: str) -> ast.Call:
    while call.args and isinstance(call.args[0], ast.Call) and _callee(call) != _called_as(entry):
        if ast.unparse(call.func) not in _WRAPPERS:
            break
        call = call.args[0]
    return call


def _keywords(call: ast.Call, literals: list[tuple[ast.expr, Any]]) -> frozenset[str]:
    # Beside a variable, a string is most likely one of its columns or keys.
    has_variable = any(isinstance(argument, ast.Name) for argument in arguments_of(call))
    named = [node.value for node in nodes_in(call, ast.keyword)]
    found = {key for _, value in literals for key in _keys(value)}
    for node, value in literals:
        if isinstance(value, str) and (has_variable or (node in named and " " not in value)):
            found.add(value)
    return frozenset(found)


def _keys(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (key for key in value if isinstance(key, str))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _keys(item)
