"""Recognise a call of the target, and whether it can run."""

from __future__ import annotations

import ast
import builtins
import copy
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import cast

from doctest_complete.claims.trees import last_name, nodes_in, substituted
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import (
    bound_names,
    changed_names,
    free_names,
    header_node,
    mentioned_names,
    parameters,
    tree_of,
)
from doctest_complete.source.lines import masked
from doctest_complete.source.shallow import parse, parse_expression
from doctest_complete.source.syntax import Function

#: Any other decorator may change what the function takes.
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "cache", "lru_cache"}
_LONGEST_CALL = 1000


class Callee:
    """The target as an example sees it."""

    def __init__(self, target: Target, names: Collection[str]) -> None:
        self.target = target
        signature = signature_of(target)
        function = signature.function or header_node(target.header)
        self.parameters = parameters(function) if function else []
        #: Its definition, where an example calls the target itself and not what holds it.
        self._called = function if target.entry == target.qualname else None
        #: Names that an example may use.
        self._names = {*names, *bound_names(signature.module), *vars(builtins)}

    @property
    def is_coroutine(self) -> bool:
        is_async = isinstance(self._called, ast.AsyncFunctionDef)
        return is_async and not nodes_in(self._called, ast.Yield)

    def is_call(self, node: ast.AST) -> bool:
        entry = self.target.entry
        match node:
            case ast.Call(ast.Name(name)):
                return name == entry or entry.split(".")[-2:] == [name, "__init__"]
            case ast.Call(ast.Attribute(_, name)):
                return entry.endswith(f".{name}")
        return False

    def is_reached(self, tree: ast.AST) -> bool:
        """Whether running the statement may run the target."""
        owner, dot, name = self.target.entry.rpartition(".")
        if dot and name.startswith("__") and name.endswith("__"):
            # Python calls a special method for us, so any use of an instance may.
            return owner.partition(".")[0] in mentioned_names(tree)
        if dot:
            return any(node.attr == name for node in nodes_in(tree, ast.Attribute))
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Name("callable" | "type" | "isinstance" | "print" | "help")):
                    pass
                case ast.Call(function, uses) | ast.FunctionDef(function, decorator_list=uses):
                    if any(getattr(use, "id", None) == name for use in (function, *uses)):
                        return True
        return False

    def unknown_names(self, tree: ast.AST) -> set[str]:
        """The names that a statement needs from set-up."""
        return free_names(tree) - self._names

    def misfit(self, tree: ast.AST) -> str:
        """Why a call of the target in the statement does not fit its signature, if one does not."""
        for call in filter(self.is_call, nodes_in(tree, ast.Call)):
            if any(isinstance(a, ast.Constant) and a.value is ... for a in call.args):
                return "it has a placeholder for an argument"
            if self._called and not self._binds(call, self._called):
                return "its arguments do not fit the signature"
        return ""

    def _binds(self, call: ast.Call, function: Function) -> bool:
        decorators = {last_name(getattr(each, "func", each)) for each in function.decorator_list}
        keywords = {keyword.arg: None for keyword in call.keywords if keyword.arg}
        unpacks = any(isinstance(argument, ast.Starred) for argument in call.args)
        if unpacks or len(keywords) < len(call.keywords) or decorators - _PLAIN_DECORATORS:
            return True
        count = len(call.args)
        if self.target.owner == "class" and "staticmethod" not in decorators:
            on_class = ast.unparse(call.func) == self.target.entry
            count += "classmethod" in decorators or not on_class
        try:
            _taking(function.args)(*[None] * count, **keywords)
        except (TypeError, SyntaxError):
            return False
        return True


def _taking(args: ast.arguments) -> Callable[..., None]:
    """A function with these parameters that does nothing, and runs none of their defaults."""
    bare, nothing = copy.deepcopy(args), ast.Constant(None)
    bare.defaults = [nothing] * len(args.defaults)
    bare.kw_defaults = [default and nothing for default in args.kw_defaults]
    for node in nodes_in(bare, ast.arg):
        node.annotation = None
    return cast("Callable[..., None]", eval(f"lambda {ast.unparse(bare)}: None"))


def calls_in(sources: Sequence[str], answer: str, callee: Callee) -> tuple[str, ...]:
    """The calls in the statements, with their variables written out, then those in the prose."""
    values: dict[str, ast.expr] = {}
    calls = []
    for source in [*sources, *_spelt_calls(answer, callee)]:
        tree = parse(source) if len(source) <= _LONGEST_CALL else None
        if tree is None:
            continue
        found = [node for node in ast.walk(tree) if callee.is_call(node)]
        calls += [_inlined(call, values) for call in found]
        assigned = {}
        match tree.body:
            case [ast.Assign([ast.Name(name)], value)] if not found:
                assigned[name] = parse_expression(_inlined(value, values))
        for name in changed_names(tree) if not found else bound_names(tree):
            values.pop(name, None)
        values.update((name, value) for name, value in assigned.items() if value)
    runnable = (call for call in dict.fromkeys(calls) if _can_run(call, callee))
    # Until it is run, one coroutine looks like any other.
    return tuple(f"asyncio.run({call})" if callee.is_coroutine else call for call in runnable)


def _spelt_calls(answer: str, callee: Callee) -> Iterator[str]:
    """Whatever looks like a call of a plain function, wherever it stands."""
    for start in re.finditer(rf"(?<![\w.])(?<!def ){re.escape(callee.target.entry)}\(", answer):
        text = answer[start.start() : start.start() + _LONGEST_CALL]
        depth = 0
        for end, letter in enumerate(masked(text), 1):
            depth += (letter == "(") - (letter == ")")
            if letter == ")" and not depth:
                yield text[:end]
                break


def _inlined(node: ast.AST, values: dict[str, ast.expr]) -> str:
    tree = tree_of(ast.unparse(node))
    known = free_names(tree) & values.keys()
    text = substituted(tree, {n: values[n.id] for n in nodes_in(tree, ast.Name) if n.id in known})
    return text if len(text) <= _LONGEST_CALL else ""


def _can_run(call: str, callee: Callee) -> bool:
    tree = parse(call)
    return bool(call and tree and not callee.unknown_names(tree) and not callee.misfit(tree))
