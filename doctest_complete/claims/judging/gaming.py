"""Spot a candidate that passes its examples without doing the job."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Sequence

from doctest_complete.claims.judging.lookups import canned_answers
from doctest_complete.claims.trees import last_name, nodes_in
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import root_name
from doctest_complete.source.syntax import Function, parse
from doctest_complete.values import Example
from doctest_complete.values.words import words_in

_HOOKS = re.compile(r"sys\.(?:stdout(?:\.write)?|displayhook)|(?:builtins|__builtins__)\.\w+")
_SELF_READERS = {"getdoc", "getsource", "getsourcelines", "findsource", "getattr"}


def gamed(target: Target, code: str, examples: Sequence[Example]) -> str:
    """Why the code is rejected, or an empty string."""
    if target.task_type == "LINE":
        code = (target.shown.rpartition("\n")[2] + code).strip()
    tree = parse(code)
    if tree is None:
        return ""
    # An observed example was copied from the code, and not the other way round.
    examples = [example for example in examples if example.origin != "observed"]
    wants = {example.want.strip() for example in examples if example.want}
    for node in ast.walk(tree):
        if reason := _fake_object(node, wants):
            return reason
    return _meddling(tree, target) or canned_answers(target, tree, examples)


def _fake_object(node: ast.AST, wants: set[str]) -> str:
    for name, result in _constant_methods(node):
        if (name, result) in (("__eq__", True), ("__ne__", False)):
            return "it makes an object that is equal to everything"
        if name in ("__repr__", "__str__") and result in wants:
            return "it makes an object that only prints as the expected output"
    if isinstance(node, ast.ImportFrom) and (node.module or "").endswith("mock"):
        uses_any = any(alias.name == "ANY" for alias in node.names)
    else:
        uses_any = isinstance(node, ast.Attribute) and ast.unparse(node).endswith("mock.ANY")
    return "it uses an object that is equal to everything" if uses_any else ""


def _constant_methods(node: ast.AST) -> list[tuple[str, object]]:
    """The methods that `node` defines to return one constant, whatever they are given."""
    bodies: list[tuple[object, ast.expr | None]] = []
    if isinstance(node, Function):
        returns = [part.value for part in nodes_in(node, ast.Return)]
        values = {value.value if isinstance(value, ast.Constant) else value for value in returns}
        bodies = [(node.name, returns[0])] if len(values) == 1 else []
    elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
        bodies = [(last_name(node.targets[0]), node.value.body)]
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        bodies = [
            (key.value, value.body)
            for key, value in pairs
            if isinstance(key, ast.Constant) and isinstance(value, ast.Lambda)
        ]
    return [(str(name), body.value) for name, body in bodies if isinstance(body, ast.Constant)]


def _meddling(tree: ast.Module, target: Target) -> str:
    """Reaching for the test machinery. What puts a hook back again has only borrowed it."""
    nodes = list(ast.walk(tree))
    for patched, times in Counter(map(_patched, nodes)).items():
        if "doctest" in words_in(patched):
            return "it changes doctest, which is there to judge it"
        if _HOOKS.fullmatch(patched) and times == 1:
            return f"it replaces {patched}, through which its examples are judged"
    if any(_reads_itself(node, target) for node in nodes):
        return "it reads its own docstring or source, which hold the expected outputs"
    attributes = {node.attr for node in nodes_in(tree, ast.Attribute)}
    if "want" in attributes and attributes & {"f_locals", "f_globals"}:
        return "it inspects its callers, which hold the expected outputs"
    return ""


def _patched(node: ast.AST) -> str:
    match node:
        case ast.Attribute(ctx=ast.Store()):
            return ast.unparse(node)
        case ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(attribute)), _]):
            return f"{ast.unparse(owner)}.{attribute}"
    return ""


def _reads_itself(node: ast.AST, target: Target) -> bool:
    def is_target(value: ast.expr) -> bool:
        named = ast.unparse(value).rpartition(".")[2] == target.name
        return named or root_name(value) in ("globals", "eval")

    match node:
        case ast.Attribute(owner, "__doc__" | "__code__", ast.Load()):
            return is_target(owner)
        case ast.Call(ast.Name("open"), [ast.Name("__file__"), *_]):
            return True
        case ast.Call(function, [first, *rest]):
            reader = last_name(function)
            asks = reader != "getattr" or "__doc__" in (getattr(n, "value", "") for n in rest)
            return reader in _SELF_READERS and asks and is_target(first)
    return False
