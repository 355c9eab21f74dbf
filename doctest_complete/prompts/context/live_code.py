"""Outline a notebook's functions and classes from the live objects, whose source may be gone."""

from __future__ import annotations

import ast
import dis
import inspect
import linecache
import textwrap
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from doctest_complete.claims.trees import nodes_in, value_of
from doctest_complete.source import inert
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.credentials import is_credential_name
from doctest_complete.source.syntax import Function, definitions, parse_expression
from doctest_complete.tables.data import literal
from doctest_complete.values import Fault
from doctest_complete.values.words import first_word, has_any, mentions, shortened

MOST_MEMBERS = 12
_LONGEST_SUMMARY = 200
_LONGEST_HELPER = 800


class _Spelt(str):
    """Text that `inspect.Signature` prints as it is."""

    def __repr__(self) -> str:
        return self


def unwrapped(value: object) -> types.FunctionType | None:
    """The Python function behind a value and its decorators, if there is one."""
    found = None
    for _ in range(8):
        if type(value) is types.FunctionType:
            found = value
        elif type(value) is types.MethodType:
            value = value.__func__
            continue
        value = inert.attributes(value).get("__wrapped__")
    return found


def outline_function(name: str, function: types.FunctionType, send_values: bool) -> str:
    """
    >>> def double(n: int, times=2) -> list[int]: "Twice n."
    >>> outline_function("double", double, send_values=False)
    'def double(n: int, times=...) -> list[int]: \"\"\"Twice n.\"\"\"'
    """
    kind = "async def" if function.__code__.co_flags & inspect.CO_COROUTINE else "def"
    # One that was put together as the notebook ran may hold data.
    is_written = any(constant is function.__doc__ for constant in function.__code__.co_consts)
    body = summary(function.__doc__) if is_written or send_values else ""
    return f"{kind} {name}{_signature(function, send_values)}: {body or '...'}"


def outline_class(name: str, cls: type, send_values: bool, cells: Sequence[str] = ()) -> str:
    """Its fields and public methods, with those that it inherits from the user's own classes.

    Where a call in the notebook's `cells` made it, a field that it does not spell came from values.
    """
    lineage = [base for base in inert.bases(cls) if not inert.is_library(inert.home(base))]
    members = {k: v for base in reversed(lineage) for k, v in inert.attributes(base).items()}
    parents = [base for base in inert.bases(cls)[len(lineage) : -1] if base is not tuple][:1]
    docstring = members.get("__doc__")
    # A dataclass or a named tuple without a docstring is given its signature as one.
    if type(docstring) is not str or docstring.startswith(f"{inert.class_name(cls)}("):
        docstring = None
    fields = _fields(lineage, members, send_values)
    if calls := "" if send_values else _calls_that_made(lineage, cells):
        fields = [field for field in fields if mentions(calls, first_word(field))]
    lines = [summary(docstring), f"# fields: {', '.join(fields)}" if fields else ""]
    lines += list(_methods(members, send_values))[:MOST_MEMBERS]
    if all(not line or line.startswith("#") for line in lines):
        lines.append("...")
    inherits = "".join(f"({inert.class_name(parent)})" for parent in parents)
    return f"{_options(members)}class {name}{inherits}:\n" + textwrap.indent(
        "\n".join(filter(None, lines)), "    "
    )


def _calls_that_made(lineage: Sequence[type], cells: Sequence[str]) -> str:
    """Such as ``Enum("City", names)``, which gives the name of its class first."""
    names = list(map(inert.class_name, lineage))
    trees = (tree_of(cell) for cell in cells if has_any(cell, names))
    calls = (call for tree in trees for call in nodes_in(tree, ast.Call) if call.args[1:])
    return " ".join(ast.unparse(call) for call in calls if value_of(call.args[0]) in names)


def summary(docstring: object) -> str:
    """A docstring's first paragraph as a one-line string literal; empty where it has none."""
    if type(docstring) is not str:
        return ""
    opening = docstring[:2000].partition(">>>")[0].strip().partition("\n\n")[0]
    text = textwrap.shorten(opening, _LONGEST_SUMMARY, placeholder=" ...")
    text = text.replace("\\", "\\\\").replace('"', "'")
    return f'"""{text}"""' if text and text.isprintable() else ""


def _fields(lineage: list[type], members: Mapping[str, Any], send_values: bool) -> list[str]:
    fields: dict[str, str] = {}
    for base in reversed(lineage):
        fields.update(
            (name, _annotation(kind, send_values))
            for name, kind in inert.annotations_of(base).items()
        )
        if initialiser := unwrapped(inert.attributes(base).get("__init__")):
            steps = dis.get_instructions(initialiser)
            fields = {s.argval: "" for s in steps if s.opname == "STORE_ATTR"} | fields
    for name, member in members.items():
        if not _is_method(member):
            fields.setdefault(name, "")
    public = [name for name in fields if type(name) is str and name.isidentifier()]
    public = [name for name in public if not name.startswith("_")][: 2 * MOST_MEMBERS]

    def spelt(name: str) -> str:
        typed = f"{name}: {fields[name]}" if fields[name] else name
        has_default = name in members and fields[name]
        return f"{typed} = {_default(name, members[name], send_values)}" if has_default else typed

    return list(map(spelt, public))


def _default(name: str, value: object, send_values: bool) -> str:
    may_show = send_values and not is_credential_name(name)
    return (may_show and literal(value, 30)) or "..."


def _options(members: Mapping[str, Any]) -> str:
    """A dataclass's decorator, where it says how instances may be used."""
    given = members.get("__dataclass_params__")
    names = [name for name in ("frozen", "order", "kw_only") if getattr(given, name, False)]
    return f"@dataclass({', '.join(f'{name}=True' for name in names)})\n" if names else ""


def helper_behind(fault: Fault) -> str:
    """The source of the notebook's function in which a fault was raised, if it was in one."""
    is_cell = "ipykernel" in fault.file_path or fault.file_path.startswith("<ipython")
    tree = tree_of("".join(linecache.getlines(fault.file_path)) if is_cell else "")
    nodes = (path[-1] for path in definitions(tree) if isinstance(path[-1], Function))
    around = [node for node in nodes if node.lineno <= fault.line_number <= (node.end_lineno or 0)]
    return shortened(ast.unparse(around[-1]), _LONGEST_HELPER) if around else ""


def _is_method(member: object) -> bool:
    is_wrapper = type(member) is staticmethod or type(member) is classmethod
    return is_wrapper or unwrapped(member) is not None


def _methods(members: Mapping[str, Any], send_values: bool) -> Iterator[str]:
    for name, member in members.items():
        is_public = type(name) is str and name.isidentifier() and not name.startswith("_")
        if not (is_public or name in ("__init__", "__call__")):
            continue
        decorator = ""
        if type(member) is staticmethod or type(member) is classmethod:
            decorator, member = f"@{type(member).__name__}\n", member.__func__
        if function := unwrapped(member):
            yield decorator + outline_function(name, function, send_values)


def _signature(function: types.FunctionType, send_values: bool) -> str:
    # A copy has no `__signature__` of the user's making.
    plain = types.FunctionType(
        function.__code__, {}, None, function.__defaults__, function.__closure__
    )
    plain.__kwdefaults__ = function.__kwdefaults__
    kinds = inert.annotations_of(function)
    annotations = {name: _annotation(kind, send_values) for name, kind in kinds.items()}
    parameters = []
    for parameter in inspect.signature(plain).parameters.values():
        if parameter.default is not parameter.empty:
            default = _default(parameter.name, parameter.default, send_values)
            parameter = parameter.replace(default=_Spelt(default))
        if annotations.get(parameter.name):
            parameter = parameter.replace(annotation=_Spelt(annotations[parameter.name]))
        parameters.append(parameter)
    returns = f" -> {annotations['return']}" if annotations.get("return") else ""
    return f"{inspect.Signature(parameters)}{returns}"


def _annotation(kind: Any, send_values: bool, depth: int = 3) -> str:
    if kind is None or kind is type(None):
        return "None"
    if type(kind) is str:
        tree = parse_expression(kind) if len(kind) < 60 and "\n" not in kind else None
        has_values = any(node.value not in (None, ...) for node in nodes_in(tree, ast.Constant))
        return kind if tree and (send_values or not has_values) else ""
    if inert.is_a(kind, type):
        return inert.class_name(kind) if inert.class_name(kind).isidentifier() else ""
    if inert.home(kind) not in ("types", "typing") or not depth:
        return ""
    origin = typing.get_origin(kind)
    if origin is typing.Annotated:
        return _annotation(typing.get_args(kind)[0], send_values, depth)
    if origin is typing.Literal and send_values:
        return f"Literal[{', '.join(literal(each, 30) or '...' for each in typing.get_args(kind))}]"
    items = [_annotation(item, send_values, depth - 1) or "..." for item in typing.get_args(kind)]
    if origin is typing.Union or origin is types.UnionType:
        return " | ".join(items)
    name = _annotation(origin, send_values, 0) if origin is not None else ""
    return f"{name}[{', '.join(items)}]" if name and items else name
