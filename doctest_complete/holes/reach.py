"""What a function is called, and how an example can reach it."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from typing import Literal

from doctest_complete.holes.window import CUT_OFF_CLASS, CUT_OFF_FUNCTION
from doctest_complete.source.bindings import mentioned_names
from doctest_complete.source.lines import masked
from doctest_complete.source.syntax import Definition
from doctest_complete.values import Example, TaskType
from doctest_complete.values.words import mentions

_STAND_INS = (CUT_OFF_CLASS, CUT_OFF_FUNCTION)


def qualname_of(path: Sequence[Definition]) -> str:
    return ".".join(node.name for node in path if node.name not in _STAND_INS)


def owner_of(path: Sequence[Definition]) -> Literal["module", "class", "function"]:
    if len(path) == 1:
        return "module"
    return "class" if isinstance(path[-2], ast.ClassDef) else "function"


def entry_of(
    path: Sequence[Definition], examples: Sequence[Example], task_type: TaskType
) -> tuple[str, tuple[str, ...]]:
    """The name that examples call to reach the last function of the path, and any notice."""
    function = path[-1]
    if owner_of(path) == "function" and task_type == "FUNCTION_BODY":
        by_name = re.compile(rf"(?<![\w.]){function.name}\s*\(")
        code = masked("\n".join(example.source for example in examples))
        # Examples that use the function around it may give what that returns the same name.
        called = by_name.search(code) and not mentions(code, path[0].name)
        if called and not function.decorator_list and function.name != path[0].name:
            return function.name, (
                f"The examples call `{function.name}` by name, so it is tried apart from the "
                "function around it. Plain doctest does not look inside functions.",
            )
    if any(node.name in _STAND_INS for node in path):
        return "", ()
    outermost = next(n for n, node in enumerate(path) if not isinstance(node, ast.ClassDef))
    outer, *inner = path[outermost:]
    if inner and inner[0].name not in mentioned_names(outer):
        return "", ()
    return qualname_of(path[: outermost + 1]), ()
