"""Programs that swap a function's code for a mutant's, in the worker's copy of the notebook.

Swapping the code, and not the function, leaves its decorators, its closure, its class, and
the instances and recursive calls that refer to it, just as they are.
"""

from __future__ import annotations

import ast
import linecache
import marshal
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType

from doctest_complete.audit.collect import Part
from doctest_complete.protocols.runner import Program
from doctest_complete.source.syntax import Function, definitions, first_line, parse

#: The loop turns and calls since it was last set to 0. Counting them stops an endless loop
#: within milliseconds, and at the same point however busy the machine is.
STEPS = "_doctest_complete_steps[0]"
OUT_OF_STEPS = "it took too many steps"

_COUNT = f"""\
{STEPS} += 1
if {STEPS} > {{limit}}: raise TimeoutError({OUT_OF_STEPS!r})
"""
_FILENAME = "<mutant>"
_SWAP = f"""\
__import__("linecache").cache[{_FILENAME!r}] = (0, None, {{lines!r}}, {_FILENAME!r})
_doctest_complete_steps = {{path}}.__globals__["_doctest_complete_steps"] = [0]
{{path}}.__code__ = __import__("marshal").loads({{code!r}})
"""


@dataclass(frozen=True)
class Site:
    """A function, and the cell that defined it."""

    part: Part
    code: CodeType
    source: str
    definition: Function

    @classmethod
    def find(cls, part: Part) -> Site | None:
        """None for a class, a lambda, or a function whose source is gone."""
        if part.function is None:
            return None
        code = part.function.__code__
        source = "".join(linecache.getlines(code.co_filename))
        definition = _definition(parse(source), code)
        return cls(part, code, source, definition) if definition else None

    def program(self, source: str, limit: int) -> Program:
        """A program that makes the function run as `source` has it, for up to `limit` steps."""
        tree = parse(source)
        definition = _definition(tree, self.code)
        assert tree and definition, "A mutant parses, and keeps its lines."
        for node in list(ast.walk(definition)):
            if isinstance(node, Function | ast.For | ast.AsyncFor | ast.While):
                node.body[:0] = _statements(_COUNT.format(limit=limit), node)
        # The closure fits only if the code still names all that it holds.
        definition.body += _statements(f"if 0: [{', '.join(self.code.co_freevars)}]", definition)
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The user saw them when the cell ran.
            compiled = compile(tree, _FILENAME, "exec", flags, dont_inherit=True)
        code = next(code for code in _nested(compiled) if _place(code) == _place(self.code))
        lines = source.split("\n")
        return Program(_SWAP.format(path=self.part.path, code=marshal.dumps(code), lines=lines))


def _definition(tree: ast.Module | None, code: CodeType) -> Function | None:
    for *_, node in definitions(tree) if tree else ():
        if isinstance(node, Function) and (node.name, first_line(node)) == _place(code):
            return node
    return None


def _statements(source: str, at: ast.stmt) -> list[ast.stmt]:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    return tree.body


def _place(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
