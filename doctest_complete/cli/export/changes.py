"""What a notebook's statement changes, where it does more than look at a result."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator, Sequence

from doctest_complete.claims.trees import by_parameter
from doctest_complete.cli.sheet import Statement
from doctest_complete.source.bindings import (
    bound_names,
    free_names,
    gives_a_value,
    own_nodes,
    parameters,
    root_name,
    written_names,
)
from doctest_complete.source.syntax import Function, as_module

#: What changes a library. Its `sort` and `append` give a new value.
SETTERS = r"(\w+_)?seed|set(_\w+)?|\w*update|register\w*"
#: Methods that change their object. A notebook calls most others only to look at the result.
_METHODS = (
    rf"append|extend|insert|remove|pop\w*|clear|sort|reverse|add\w*|discard|set\w+|fit|{SETTERS}"
)
_SHOWING = {*vars(builtins), "display", "pprint"}


class Calls:
    """A decorator changes what its body does, such as a registry.

    So does a function that gives nothing, and so is called for that.
    """

    def __init__(self, statements: Sequence[Statement]) -> None:
        self._definitions = {s.name: s.node for s in statements if s.name and not s.is_for_tests}
        self._variables = {
            n for s in statements if isinstance(s.node, ast.Assign | ast.AnnAssign) for n in s.binds
        }
        self._known: dict[Function, set[str]] = {}

    def changed_by(self, module: ast.Module) -> set[str]:
        names = changed_by_itself(module)
        for definition, arguments in self._used(module):
            for function in (node for node in ast.walk(definition) if isinstance(node, Function)):
                changed = self._changed_in(function)
                handed = changed - bound_names(as_module(*function.body))
                own = (bound_names(function) | bound_names(definition)) - free_names(definition)
                names |= changed - own
                names |= {root_name(value) for key, value in arguments.items() if key in handed}
        return names - {""}

    def maybe_changed_by(self, module: ast.Module) -> set[str]:
        """The variables of any other call that stands alone, and does more than show them."""
        match module.body:
            case [ast.Expr(ast.Call(ast.Name("setattr"), [owner, *_]))]:
                return {root_name(owner)}
            case [ast.Expr(ast.Call(head, given))] if ast.unparse(head) not in _SHOWING:
                if root_name(head) not in self._definitions:
                    return {root_name(each) for each in (head, *given)} & self._variables
        return set()

    def _changed_in(self, function: Function) -> set[str]:
        if function not in self._known:
            self._known[function] = set()  # It may call itself.
            self._known[function] = self.changed_by(as_module(*function.body))
        return self._known[function]

    def _used(self, module: ast.Module) -> Iterator[tuple[ast.stmt, dict[str, ast.expr]]]:
        for node in own_nodes(module):
            decorators = set(map(root_name, getattr(node, "decorator_list", ())))
            yield from ((self._definitions[n], {}) for n in decorators & self._definitions.keys())
            match node:
                case ast.Expr(ast.Call(ast.Name(name)) as call):
                    function = self._definitions.get(name)
                    if isinstance(function, Function) and not gives_a_value(function):
                        yield function, by_parameter(call, parameters(function))


def changed_by_itself(module: ast.Module, methods: str = _METHODS) -> set[str]:
    r"""
    >>> code = "a.append(1)\nb.head()\nc().add(1)\nd.drop(inplace=True)"
    >>> sorted(changed_by_itself(ast.parse(code)))
    ['a', 'd']
    """
    names = written_names(module)
    for node in own_nodes(module):
        match node:
            case ast.Call(ast.Attribute(owner, method), _, keywords) if "(" not in ast.unparse(
                owner
            ):
                if re.fullmatch(methods, method) or any(each.arg == "inplace" for each in keywords):
                    names.add(root_name(owner))
    return names
