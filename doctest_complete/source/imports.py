"""Which import supplies a name, and whether a module is there to import."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from doctest_complete.values import Fault

#: Modules whose members people use without the module's name. The first that has a name wins.
_HOMES = (
    *("collections", "itertools", "functools", "math", "heapq", "bisect", "statistics"),
    *("operator", "string", "copy", "fractions", "decimal", "datetime", "pathlib"),
    *("dataclasses", "typing", "random"),
)
#: Members that are much more likely to be a variable that the code forgot to define.
_EVERYDAY = {"e", "add", "sub", "mul", "mod", "index", "pos", "neg", "call", "field", "fields"}
#: Standard modules that do something when they are imported.
_NEVER = {"this", "antigravity", "test", "turtle", "idlelib", "readline", "rlcompleter"}
#: The usual short names of third-party modules.
ALIASES = {
    "np": "numpy",
    "pd": "pandas",
    "pl": "polars",
    "plt": "matplotlib.pyplot",
    "sns": "seaborn",
    "nx": "networkx",
}
USUAL_IMPORTS = {alias: f"import {module} as {alias}" for alias, module in ALIASES.items()}


def undefined_name(fault: Fault | None) -> str:
    """The name that a NameError is about, or ""."""
    if fault is None or fault.error_type != "NameError":
        return ""
    name, found, _ = fault.error_message.removeprefix("name '").partition("' is not defined")
    return name if found and name.isidentifier() else ""


def is_importable(name: str) -> bool:
    """Whether an undefined name looks like a forgotten import, allowed or not."""
    known = name in ALIASES or name in sys.stdlib_module_names or name in _members()
    return known and name not in _NEVER and name not in _EVERYDAY


def import_for(name: str, tree: ast.AST, available: Collection[str]) -> str:
    """The statement that binds `name` as the tree uses it, or "" where no import would.
    `available` are the third-party modules that may be used.

    >>> import_for("datetime", ast.parse("datetime.timedelta(1)"), ())
    'import datetime'
    >>> import_for("datetime", ast.parse("datetime.strptime(text, form)"), ())
    'from datetime import datetime'
    >>> import_for("queue", ast.parse("queue.append(1)"), ())
    ''
    """
    if name in ALIASES and ALIASES[name].partition(".")[0] in available:
        return USUAL_IMPORTS[name]
    if name in _NEVER or name in _EVERYDAY or name.startswith("_"):
        return ""
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    members = [node.attr for node in attributes if getattr(node.value, "id", None) == name]
    if members and name in sys.stdlib_module_names:
        if module := _module_with(name, members):
            return f"import {module}"
    elif members and name in available:
        return f"import {name}"
    home = _members().get(name)
    if home is None:
        return ""
    # `count` and `product` are functions only where they are called, or handed to a call.
    is_function = name.islower() and callable(getattr(import_module(home), name))
    if is_function and home != name and name not in _called(tree):
        return ""
    return f"from {home} import {name}"


def _module_with(name: str, members: list[str]) -> str:
    """The standard module or submodule to import so that `name` has all the members."""
    try:
        module = import_module(name)
        if hasattr(module, "__path__") and find_spec(f"{name}.{members[0]}"):
            return f"{name}.{members[0]}"
    except ImportError:  # Not on this platform.
        return ""
    return name if all(hasattr(module, member) for member in members) else ""


def _called(tree: ast.AST) -> set[str]:
    nodes: list[ast.expr] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            nodes += [node.func, *node.args[:1], *(keyword.value for keyword in node.keywords)]
        nodes += getattr(node, "decorator_list", ())
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def is_installed(module: str) -> bool:
    """Whether a top-level module can be imported. Nothing is imported to find out."""
    try:
        return module in sys.modules or find_spec(module) is not None
    except (ImportError, ValueError):
        return False


@cache
def _members() -> dict[str, str]:
    found: dict[str, str] = {}
    for home in _HOMES:
        module = import_module(home)
        for name in getattr(module, "__all__", None) or dir(module):
            found.setdefault(name, home)
    return found
