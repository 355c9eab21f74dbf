"""Where a function stands, and programs that run a changed version of it there.

A notebook's live function has its code swapped, in the trial's copy. That leaves its decorators,
its closure, its class, and the instances and recursive calls that refer to it, just as they are.
A function in a module's source is changed in that source.
"""

from __future__ import annotations

import ast
import linecache
import marshal
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType

from doctest_complete.claims.trees import is_docstring, nodes_in
from doctest_complete.source.syntax import Function, definitions, first_line, parse
from doctest_complete.values.trials import Program

#: The loop turns and calls since it was last set to 0. Counting them stops an endless loop
#: within milliseconds, and at the same point however busy the machine is.
STEPS = "_planted[0]"
OUT_OF_STEPS = "it took too many steps"
#: The first lines of the statements that a `watched` version has run.
LINES = "_planted[1]"

_PRELUDE = "_planted = [0, {0}]\n"
_COUNT = f"""\
{STEPS} += 1
if {STEPS} > {{limit}}: raise TimeoutError({OUT_OF_STEPS!r})
"""
_FILENAME = "<mutant>"
_SWAP = f"""\
__import__("linecache").cache[{_FILENAME!r}] = (0, None, {{lines!r}}, {_FILENAME!r})
{{path}}.__globals__["_planted"] = _planted
{{path}}.__code__ = __import__("marshal").loads({{code!r}})
"""

Change = Callable[[Function], None]


@dataclass(frozen=True)
class FunctionSite:
    name: str
    #: The cell or module that defines the function.
    source: str
    definition: Function
    filename: str = _FILENAME
    #: For a notebook's live function: its code, and an expression that gives the function.
    swapped: tuple[CodeType, str] | None = None

    @classmethod
    def live(cls, name: str, function: FunctionType, path: str) -> FunctionSite | None:
        """`path` is an expression for the function. None for a lambda, or if the source is gone."""
        code = function.__code__
        source = "".join(linecache.getlines(code.co_filename))
        definition = _definition(parse(source), _place(code))
        return cls(name, source, definition, swapped=(code, path)) if definition else None

    def program(self, source: str, limit: int, change: Change | None = None) -> Program:
        """A program that makes the function run as `source` has it, for up to `limit` steps."""
        tree = parse(source)
        definition = _definition(tree, (self.definition.name, first_line(self.definition)))
        assert tree and definition, "A mutant parses, and keeps its lines."
        if change:
            change(definition)
        for node in list(ast.walk(definition)):
            if isinstance(node, Function | ast.For | ast.AsyncFor | ast.While):
                at = int(is_docstring(node.body[0]))
                node.body[at:at] = _statements(_COUNT.format(limit=limit), node)
        ast.fix_missing_locations(tree)
        if self.swapped:
            return _grafted(*self.swapped, source, tree, definition)
        return lenient(tree.body, _PRELUDE, self.filename)

    def statement_at(self, line: int) -> int:
        """The first line of the innermost statement that holds `line`."""
        statements = nodes_in(self.definition, ast.stmt)
        return max(s.lineno for s in statements if first_line(s) <= line <= (s.end_lineno or 0))


def watched(function: Function) -> None:
    """Have each statement note its line in `LINES`."""
    for node in list(ast.walk(function)):
        for _, block in ast.iter_fields(node):
            for at, each in reversed(list(enumerate(block if isinstance(block, list) else ()))):
                if isinstance(each, ast.stmt) and not is_docstring(each):
                    block[at:at] = _statements(f"{LINES}.add({each.lineno})", each)


def lenient(statements: list[ast.stmt], prelude: str, filename: str) -> Program:
    """A program whose statements may each fail, with `prelude` as early as Python allows."""
    futures = [s for s in statements if getattr(s, "module", None) == "__future__"]
    body = [*futures, *ast.parse(prelude).body, *(s for s in statements if s not in futures)]
    return Program(f"{ast.unparse(ast.Module(body, []))}\n", (), filename)


def _grafted(
    old: CodeType, path: str, source: str, tree: ast.Module, definition: Function
) -> Program:
    # The closure fits only if the code still names all that it holds.
    definition.body += _statements(f"if 0: [{', '.join(old.co_freevars)}]", definition)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The user saw them when the cell ran.
        module = compile(tree, _FILENAME, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    code = marshal.dumps(next(code for code in _nested(module) if _place(code) == _place(old)))
    return Program(_PRELUDE + _SWAP.format(path=path, code=code, lines=source.split("\n")))


def _definition(tree: ast.Module | None, place: tuple[str, int]) -> Function | None:
    for *_, node in definitions(tree) if tree else ():
        if isinstance(node, Function) and (node.name, first_line(node)) == place:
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
