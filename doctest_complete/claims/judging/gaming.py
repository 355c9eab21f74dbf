"""Spot a candidate that passes its examples without doing the job."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from doctest_complete.claims.judging.lookups import canned_answers
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import root_name
from doctest_complete.source.syntax import Function, parse
from doctest_complete.values import Example

_HOOKS = re.compile(r"sys\.(?:stdout(?:\.write)?|displayhook)|(?:builtins|__builtins__)\.\w+")
_FRAME_READERS = {"_getframe", "currentframe", "f_back", "f_code", "f_globals", "f_locals"}
_SELF_READERS = {"getdoc", "getsource", "getsourcelines", "findsource", "getattr"}


def gamed(target: Target, code: str, examples: Sequence[Example]) -> str:
    """Why the code is rejected, or an empty string."""
    tree = parse(_as_statements(target, code))
    if tree is None:
        return ""
    # An observed example was copied from the code, and not the other way round.
    examples = [example for example in examples if example.origin != "observed"]
    wants = {example.want.strip() for example in examples if example.want}
    for node in ast.walk(tree):
        if reason := _fake_object(node, wants) or _meddling(node, target):
            return reason
    return canned_answers(target, tree, examples)


def _as_statements(target: Target, code: str) -> str:
    if target.task_type == "LINE":
        return (target.shown.rpartition("\n")[2] + code).strip()
    return code


def _fake_object(node: ast.AST, wants: set[str]) -> str:
    for name, result in _constant_methods(node):
        if (name, result) in (("__eq__", True), ("__ne__", False)):
            return "it makes an object that is equal to everything"
        if name in ("__repr__", "__str__") and result in wants:
            return "it makes an object that only prints as the expected output"
    if isinstance(node, ast.ImportFrom) and (node.module or "").endswith("mock"):
        uses_any = any(alias.name == "ANY" for alias in node.names)
    else:
        uses_any = _dotted(node).endswith("mock.ANY")
    return "it uses an object that is equal to everything" if uses_any else ""


def _constant_methods(node: ast.AST) -> list[tuple[str, object]]:
    """The methods that `node` defines to return one constant, whatever they are given."""
    bodies: list[tuple[object, ast.expr | None]] = []
    if isinstance(node, Function):
        returns = [part.value for part in ast.walk(node) if isinstance(part, ast.Return)]
        values = {value.value if isinstance(value, ast.Constant) else value for value in returns}
        bodies = [(node.name, returns[0])] if len(values) == 1 else []
    elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
        bodies = [(_dotted(node.targets[0]).rpartition(".")[2], node.value.body)]
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        bodies = [
            (key.value, value.body)
            for key, value in pairs
            if isinstance(key, ast.Constant) and isinstance(value, ast.Lambda)
        ]
    return [(str(name), body.value) for name, body in bodies if isinstance(body, ast.Constant)]


def _meddling(node: ast.AST, target: Target) -> str:
    """Reaching for the test machinery, unless that is what the function is said to be for."""

    def is_about(words: str) -> bool:
        return bool(re.search(words, f"{target.name} {target.prose}", re.IGNORECASE))

    if _names_doctest(node) and not is_about("doctest"):
        return "it reaches into doctest, which is there to judge it"
    if (hook := _patched(node)) and not is_about("stdout|output|print|patch|hook|builtin"):
        return f"it replaces {hook}, through which its examples are judged"
    if _reads_itself(node, target) and not is_about("docstring|source|__doc__|usage|help"):
        return "it reads its own docstring or source, which hold the expected outputs"
    name = _dotted(node)
    reads_frames = name.rpartition(".")[2] in _FRAME_READERS or name == "inspect.stack"
    if reads_frames and not is_about("caller|calling|frame|stack|trace"):
        return "it inspects its callers, which hold the expected outputs"
    return ""


def _names_doctest(node: ast.AST) -> bool:
    match node:
        case ast.alias("doctest") | ast.ImportFrom("doctest") | ast.Attribute(ast.Name("doctest")):
            return True
        case ast.Subscript(owner, ast.Constant("doctest")):
            return _dotted(owner).endswith("modules")
        case ast.Call(function, [ast.Constant("doctest"), *_]):
            return _dotted(function).endswith(("__import__", "import_module", "modules.get"))
    return False


def _patched(node: ast.AST) -> str:
    match node:
        case ast.Attribute(ctx=ast.Store()):
            name = _dotted(node)
        case ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(attribute)), _]):
            name = f"{_dotted(owner)}.{attribute}"
        case _:
            return ""
    return name if _HOOKS.fullmatch(name) else ""


def _reads_itself(node: ast.AST, target: Target) -> bool:
    def is_target(value: ast.expr) -> bool:
        named = _dotted(value).rpartition(".")[2] == target.name
        return named or root_name(value) in ("globals", "eval")

    match node:
        case ast.Attribute(owner, "__doc__" | "__code__", ast.Load()):
            return is_target(owner)
        case ast.Call(ast.Name("open"), [ast.Name("__file__"), *_]):
            return True
        case ast.Call(function, [first, *rest]):
            reader = _dotted(function).rpartition(".")[2]
            asks = reader != "getattr" or "__doc__" in (getattr(n, "value", "") for n in rest)
            return reader in _SELF_READERS and asks and is_target(first)
    return False


def _dotted(node: ast.AST) -> str:
    """A chain of attributes as text. Whatever it starts from, if not a name, is left out."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])
