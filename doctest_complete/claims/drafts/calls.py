"""Recognise a call of the target, and whether it can run."""

from __future__ import annotations

import ast
import builtins
import copy
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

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
from doctest_complete.values.words import first_word

#: Any other decorator may change what the function takes.
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "cache", "lru_cache"}
_LONGEST_CALL = 1000


@dataclass(frozen=True)
class Callee:
    """The target as an example sees it."""

    target: Target
    function: Function | None
    #: Names that an example may use, builtins apart.
    names: frozenset[str]

    @classmethod
    def of(cls, target: Target, names: Collection[str]) -> Callee:
        signature = signature_of(target)
        function = signature.function or header_node(target.header)
        return cls(target, function, frozenset({*names, *bound_names(signature.module)}))

    @property
    def entry_name(self) -> str:
        return self.target.entry.rpartition(".")[2]

    @property
    def parameters(self) -> list[str]:
        return parameters(self.function) if self.function else []

    @property
    def is_coroutine(self) -> bool:
        if not isinstance(self.function, ast.AsyncFunctionDef) or not self._is_direct:
            return False
        return not any(isinstance(node, ast.Yield) for node in ast.walk(self.function))

    @property
    def _is_direct(self) -> bool:
        return self.target.entry == self.target.qualname

    def is_call(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Name(name)) if self.entry_name == "__init__":
                return self.target.entry.endswith(f"{name}.__init__")
            case ast.Call(ast.Name(name)):
                return name == self.target.entry
            case ast.Call(ast.Attribute(_, name)):
                return "." in self.target.entry and name == self.entry_name
        return False

    def is_reached(self, tree: ast.AST) -> bool:
        """Whether running the statement may run the target."""
        nodes = list(ast.walk(tree))
        owner, dot, name = self.target.entry.rpartition(".")
        if dot and name.startswith("__") and name.endswith("__"):
            # Python calls a special method for us, so any use of an instance may.
            return owner.partition(".")[0] in mentioned_names(tree)
        if dot:
            return any(isinstance(node, ast.Attribute) and node.attr == name for node in nodes)
        for node in nodes:
            match node:
                case ast.Call(ast.Name("callable" | "type" | "isinstance" | "print" | "help")):
                    pass
                case ast.Call(function, uses) | ast.FunctionDef(function, decorator_list=uses):
                    if any(getattr(use, "id", None) == name for use in (function, *uses)):
                        return True
        return False

    def unknown_names(self, tree: ast.AST) -> set[str]:
        """The names that a statement needs from set-up."""
        return free_names(tree) - self.names - vars(builtins).keys()

    def misfit(self, tree: ast.AST) -> str:
        """Why a call of the target in the statement does not fit its signature, if one does not."""
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and self.is_call(call):
                if any(isinstance(a, ast.Constant) and a.value is ... for a in call.args):
                    return "it has a placeholder for an argument"
                if not self._binds(call):
                    return "its arguments do not fit the signature"
        return ""

    def _binds(self, call: ast.Call) -> bool:
        if self.function is None or not self._is_direct:
            return True
        decorators = [ast.unparse(decorator) for decorator in self.function.decorator_list]
        keywords = {keyword.arg: None for keyword in call.keywords if keyword.arg}
        unpacks = any(isinstance(argument, ast.Starred) for argument in call.args)
        unpacks = unpacks or len(keywords) < len(call.keywords)
        named = {first_word(each.removeprefix("functools.")) for each in decorators}
        if unpacks or not named <= _PLAIN_DECORATORS:
            return True
        count = len(call.args)
        if self.target.owner == "class" and "staticmethod" not in decorators:
            on_class = ast.unparse(call.func) == self.target.entry
            count += "classmethod" in decorators or not on_class
        try:
            _taking(self.function.args)(*[None] * count, **keywords)
        except (TypeError, SyntaxError):
            return False
        return True


def _taking(args: ast.arguments) -> Callable[..., None]:
    """A function with these parameters that does nothing, and runs none of their defaults."""
    bare, nothing = copy.deepcopy(args), ast.Constant(None)
    bare.defaults = [nothing] * len(args.defaults)
    bare.kw_defaults = [default and nothing for default in args.kw_defaults]
    for node in ast.walk(bare):
        if isinstance(node, ast.arg):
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
    class Inliner(ast.NodeTransformer):
        def visit_Name(self, name: ast.Name) -> ast.expr:
            return values.get(name.id, name) if name.id in free else name

    tree = tree_of(ast.unparse(node))
    free = free_names(tree)
    text = ast.unparse(Inliner().visit(tree))
    return text if len(text) <= _LONGEST_CALL else ""


def _can_run(call: str, callee: Callee) -> bool:
    tree = parse(call)
    return bool(call and tree and not callee.unknown_names(tree) and not callee.misfit(tree))
