"""Gather the static evidence that the tier rules read, each kind as plain text."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from enum import Enum

from doctest_complete.claims.trees import is_docstring, nodes_in
from doctest_complete.holes.signature import Signature, imported_names, signature_of, words_of
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import mentioned_names, parameters, tree_of
from doctest_complete.source.imports import is_installed
from doctest_complete.source.syntax import Function, definitions, parse
from doctest_complete.values import Context


class Clue(Enum):
    """A kind of evidence. Its value quotes a match in a reason."""

    #: The name's words, in lower case with spaces between.
    NAME = 'its name says "{}"'
    #: The docstring and comments, in lower case, on one line.
    PROSE = 'its description says "{}"'
    #: The rest have one item a line.
    PARAMETER = "it takes `{}`"
    ANNOTATION = "it takes a `{}`"
    RETURNS = "it returns `{}`"
    #: Such as ``async def`` or ``self``.
    HEADER = "its header has `{}`"
    #: The dotted names in the code and in the helpers that it refers to, with aliases undone.
    USES = "it uses `{}`"
    #: The strings in that code and in the defaults.
    STRING = "it names `{}`"
    #: The source of the user's examples.
    EXAMPLE = "an example has `{}`"
    #: What those examples expect.
    OUTPUT = "an example gives `{}`"


def gather_clues(target: Target, code: str | None) -> dict[Clue, str]:
    signature = signature_of(target)
    function = signature.function
    trees = _own_code(target, code)
    aliases = signature.imports | {k: v for tree in trees for k, v in imported_names(tree).items()}
    # A variable that is called `requests` or `input` is not the module or the builtin.
    stored = [n for tree in trees for n in nodes_in(tree, ast.Name)]
    variables = [node.id for node in stored if isinstance(node.ctx, ast.Store)]
    variables += [parameter.name for parameter in signature.parameters]
    scope = aliases | {name: f".{name}" for name in variables}
    defaults = [parameter.default for parameter in signature.parameters if parameter.default]
    reach = [*trees, *defaults, *_helpers(target, trees)]
    constants = (n for t in reach if not is_docstring(t) for n in nodes_in(t, ast.Constant))
    examples = [example for example in target.examples if example.origin == "user"]
    required = [parameter for parameter in signature.parameters if parameter.default is None]
    returns = [ast.unparse(function.returns).strip("'")] if function and function.returns else []
    lines = {
        Clue.NAME: [" ".join(words_of(target.name))],
        Clue.PROSE: [" ".join(target.prose.lower().split())],
        Clue.PARAMETER: [parameter.name for parameter in required],
        Clue.ANNOTATION: [
            n for p in required if p.annotation for n in _uses(p.annotation, aliases)
        ],
        Clue.RETURNS: [*returns, *_returned(trees)],
        Clue.HEADER: _header(signature),
        Clue.USES: [name for tree in reach for name in _uses(tree, scope)],
        Clue.STRING: [node.value for node in constants if isinstance(node.value, str)],
        Clue.EXAMPLE: [example.source for example in examples],
        Clue.OUTPUT: [example.want for example in examples],
    }
    return {clue: "\n".join(items) for clue, items in lines.items()}


def missing_modules(target: Target, context: Context, code: str | None = None) -> list[str]:
    """The modules that the prompt imports, the target needs, and nobody has installed."""
    signature = signature_of(target)
    trees: list[ast.AST] = [*_own_code(target, code)]
    trees += _helpers(target, trees)
    if signature.function:
        trees += [signature.function.args, *signature.function.decorator_list]
    for holder in signature.holders:
        trees += [*holder.decorator_list, *getattr(holder, "bases", ())]
    needed = {name for tree in trees for name in mentioned_names(tree)}
    modules = {
        signature.imports[name].partition(".")[0] for name in needed & signature.imports.keys()
    }
    # A relative import ("") may be found beside the file, and only a run can tell.
    return sorted(m for m in modules if m and m not in context.modules and not is_installed(m))


def _own_code(target: Target, code: str | None) -> list[ast.AST]:
    """The target's statements: the candidate's, else those that are there so far."""
    if target.task_type == "LINE":
        whole, function = parse(target.shown + (code or "")), signature_of(target).function
        found = next((path[-1] for path in definitions(whole)), function) if whole else function
        return list(found.body) if found else []
    return list(tree_of(code or target.body or "").body)


def _helpers(target: Target, trees: list[ast.AST]) -> list[ast.AST]:
    """The prompt's other functions that the code or the prose refers to."""
    signature = signature_of(target)
    names = {name for tree in trees for name in mentioned_names(tree)}
    # A plain word in prose is no reference, even if a function has that name.
    names.update(re.findall(r"(?<=`)\w+|\w+(?=\()|[^\W_]+_\w+", target.prose))
    return [
        statement
        for node in signature.module.body
        if isinstance(node, Function) and node.name in names and node is not signature.function
        for statement in node.body
    ]


def _header(signature: Signature) -> list[str]:
    functions = [
        node for node in (*signature.holders, signature.function) if isinstance(node, Function)
    ]
    found = ["async def" for node in functions[:1] if isinstance(node, ast.AsyncFunctionDef)]
    if signature.holders and isinstance(signature.holders[0], ast.ClassDef) and functions:
        found += parameters(functions[0])[:1]
    return found + ["@" + decorator for decorator in signature.decorators]


def _uses(tree: ast.AST, aliases: dict[str, str]) -> Iterator[str]:
    """The dotted names that are called, or that start with an alias."""
    called = {call.func for call in nodes_in(tree, ast.Call)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute):
            name, dot, path = ast.unparse(node).partition(".")
            if name in aliases or node in called or node is tree:
                yield aliases.get(name, name) + dot + path


def _returned(statements: list[ast.AST]) -> Iterator[str]:
    """The code of each returned value, or of what was put in a returned variable."""
    nodes = [n for tree in statements if not isinstance(tree, Function) for n in ast.walk(tree)]
    assigned = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
    for node in nodes:
        if isinstance(node, ast.Return) and node.value:
            value = assigned.get(getattr(node.value, "id", ""), node.value)
            yield "set" if isinstance(value, ast.Set | ast.SetComp) else ast.unparse(value)
