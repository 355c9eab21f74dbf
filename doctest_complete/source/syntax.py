"""Parse code that somebody else wrote, quietly and without ever raising."""

from __future__ import annotations

import ast
import symtable
import warnings
from collections.abc import Iterator, Sequence
from typing import TypeAlias

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Definition: TypeAlias = Function | ast.ClassDef
Import: TypeAlias = ast.Import | ast.ImportFrom

#: The compiler's warnings name this as their module, so one filter hides ours and no others.
_FILENAME = "<doctest_complete>"


def parse(source: str) -> ast.Module | None:
    r"""The syntax tree, or None where the source does not parse.

    >>> parse("x = 1").body[0].lineno, parse("x ="), parse("\0")
    (1, None, None)
    """
    tree = parse_or_error(source)
    return tree if isinstance(tree, ast.Module) else None


def parse_expression(source: str) -> ast.expr | None:
    """The tree of a source that is one expression, else None.

    >>> type(parse_expression("f(1)")).__name__, parse_expression("x = 1")
    ('Call', None)
    """
    tree = parse(source.strip())
    if tree and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
        return tree.body[0].value
    return None


def parse_or_error(source: str) -> ast.Module | SyntaxError:
    """The syntax tree, or why there is none."""
    tree = compiled(source, ast.PyCF_ONLY_AST)
    assert isinstance(tree, ast.Module | SyntaxError)
    return tree


def compile_error(source: str) -> SyntaxError | None:
    """Why the source does not compile as a cell. This finds more than parsing does.

    >>> compile_error("break").msg, compile_error("await later()")
    ("'break' outside loop", None)
    """
    code = compiled(source)
    return code if isinstance(code, SyntaxError) else None


def symbols(source: str) -> symtable.SymbolTable | None:
    """The source's scopes and the names in each, or None where it does not compile."""
    _silence()
    try:
        return symtable.symtable(source, _FILENAME, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def as_module(*statements: ast.stmt) -> ast.Module:
    return ast.Module(list(statements), [])


def is_literal(node: ast.AST | None) -> bool:
    """
    >>> is_literal(parse_expression("[1, {'a': -2}]")), is_literal(parse_expression("{[]}"))
    (True, False)
    """
    try:
        ast.literal_eval(node or ast.Pass())
    except (ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        return False
    return True


def path_to(tree: ast.Module, line: int) -> tuple[Definition, ...]:
    """The definition whose `def` or `class` is on that line, after those that hold it."""
    return next((path for path in definitions(tree) if path[-1].lineno == line), ())


def first_line(node: ast.stmt) -> int:
    """A statement's first line, decorators included."""
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def definitions(node: ast.AST) -> Iterator[tuple[Definition, ...]]:
    r"""Each function and class, in source order, after the definitions that hold it.

    >>> [[d.name for d in path] for path in definitions(parse("class A:\n def f(): pass"))]
    [['A'], ['A', 'f']]
    """
    # A long chain of `elif` is as deep as it is long, so this keeps its own stack.
    pending: list[tuple[ast.AST, tuple[Definition, ...]]] = [(node, ())]
    while pending:
        current, path = pending.pop()
        if current is not node and isinstance(current, Definition):
            path = (*path, current)
            yield path
        pending += [(child, path) for child in reversed(_held(current))]


def all_statements(tree: ast.AST) -> Iterator[ast.AST]:
    """Every statement at any depth, in source order. Expressions are not looked into."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        pending += reversed(_held(node))


def is_within_depth(tree: ast.AST, depth: int) -> bool:
    """Whether it has no more levels than this. Each operator or ``elif`` in a chain is one."""
    level = [tree]
    for _ in range(depth):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return not level


def _held(node: ast.AST) -> list[ast.AST]:
    fields = ("body", "cases", "handlers", "orelse", "finalbody")
    blocks = (getattr(node, field, None) for field in fields)
    return [child for block in blocks if isinstance(block, list) for child in block]


def compiled(source: str, flags: int = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT) -> object:
    """What `compile` gives, or else a SyntaxError that says why not."""
    _silence()
    try:
        return compile(source, _FILENAME, "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        return error
    except ValueError:
        return SyntaxError("the code holds a null byte or half of a surrogate pair")
    except (RecursionError, MemoryError):
        return SyntaxError("the code is nested too deeply")
    except SystemError as error:
        # Python 3.11 may count a tree's depth in one place for all threads (CPython's gh-106905).
        if "recursion depth mismatch" not in str(error):
            raise
        return compiled(source, flags)


def _silence() -> None:
    # `catch_warnings` would swap the filters of every thread. Ours is put back in front
    # whenever somebody has reset the list or added to it.
    module = warnings.filters[0][3] if warnings.filters else None
    if getattr(module, "pattern", None) != _FILENAME:
        warnings.filterwarnings("ignore", module=_FILENAME)


def always_leaves(statements: Sequence[ast.stmt]) -> bool:
    """Whether they end in a ``return`` or a ``raise``, on every branch."""
    pending = [statements]
    while pending:
        block = pending.pop()
        match block[-1] if block else None:
            case ast.Return() | ast.Raise():
                pass
            case ast.If(body=body, orelse=orelse):
                pending += [body, orelse]
            case ast.Try(body=body, orelse=orelse, handlers=handlers):
                pending += [orelse or body, *(handler.body for handler in handlers)]
            case _:
                return False
    return True
