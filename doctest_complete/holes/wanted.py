"""In an edit, a member that the hint names, an example uses and its class lacks is a hole."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from doctest_complete.holes.cell import tree_in
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.examples import doctests_in
from doctest_complete.source.lines import indent_of, masked
from doctest_complete.source.syntax import as_module, definitions, parse_expression
from doctest_complete.values.words import mentions, words_in


def with_wanted_members(cell: str, hint: str, unit: str) -> tuple[str, list[str]]:
    r"""The cell with a stub for each such method, and their names. A field is for `__init__`.

    >>> cell, names = with_wanted_members("class P:\n  n = 1", "so P().add(2, to=3) -> 6", "  ")
    >>> cell.split("\n")[3:], names
    (['  def add(self, value, to):', '    raise NotImplementedError'], ['P.add'])
    >>> with_wanted_members("class P:\n  n = 1\np = P()\nassert p.z", "add z", "  ")[1]
    ['P.__init__']
    """
    tree, rows, names = tree_in(cell), cell.split("\n"), list[str]()
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    stored = {each.attr for each in attributes if isinstance(each.ctx, ast.Store)}
    for node in [n for n in reversed(tree.body) if isinstance(n, ast.ClassDef) and _is_plain(n)]:
        claims, last = as_module(*tree.body, *_examples(tree, hint, node.name)), node.body[-1]
        own = {*words_in(masked(ast.unparse(node))), *stored}
        used = _members_of(node.name, claims)
        lacking = [each for each in used if each.attr not in own and mentions(hint, each.attr)]
        calls = {n.func: n for n in ast.walk(claims) if isinstance(n, ast.Call)}
        indent, end = indent_of(rows[last.lineno - 1]), node.end_lineno
        for member in {each.attr: each for each in lacking if indent}.values():
            if stub := _stub(member.attr, calls.get(member), node.name, hint):
                body = f"{indent}{unit}raise NotImplementedError"
                rows[end:end] = ["", *(indent + row for row in stub), body]
            names.append(f"{node.name}.{member.attr if stub else '__init__'}")
    return "\n".join(rows), names


def _stub(member: str, call: ast.Call | None, holder: str, hint: str) -> list[str]:
    """The lines that open a method or a property. A field has none."""
    if call:
        return [f"def {member}({', '.join(_parameters(call, holder))}):"]
    return ["@property", f"def {member}(self):"] if "propert" in hint.lower() else []


def _is_plain(node: ast.ClassDef) -> bool:
    """Whether its text shows all of its members."""
    wrappers = (ast.unparse(each).partition("(")[0] for each in node.decorator_list)
    is_wrapped = not all(each.endswith("dataclass") for each in wrappers)
    return not (node.bases or node.keywords or is_wrapped or "__getattr" in ast.unparse(node))


def _examples(tree: ast.Module, hint: str, name: str) -> Iterator[ast.stmt]:
    """Those of the docstrings, and each stretch of the hint that is an expression on the class."""
    for *_, holder in definitions(tree):
        for example in doctests_in(holder):
            yield from tree_of(example.source).body
    for rest in (hint[at:] for at in range(len(hint)) if hint.startswith(f"{name}(", at)):
        stretches = (rest[: at + 1] for at, each in enumerate(rest) if each == ")")
        yield from map(ast.Expr, filter(None, map(parse_expression, stretches)))


def _members_of(name: str, tree: ast.Module) -> Iterator[ast.Attribute]:
    """Those that are read of a new instance, or of a variable that only ever holds one."""
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign)]
    held = {(ast.unparse(each.targets[0]), _makes(each.value, name)) for each in assignments}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and not node.attr.startswith("__"):
            kinds = {is_one for variable, is_one in held if variable == ast.unparse(node.value)}
            if _makes(node.value, name) or kinds == {True}:
                yield node


def _makes(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == name


def _parameters(call: ast.Call, name: str) -> list[str]:
    """Only a start: the reply to an edit may write another header."""
    given = ["other" if _makes(each, name) else "value" for each in call.args]
    numbered = [f"{each}_{number}" for number, each in enumerate(given, 1)] if given[1:] else given
    return ["self", *numbered, *(each.arg for each in call.keywords if each.arg)]
