"""Take a proposed signature and docstring from a reply to plain words."""

from __future__ import annotations

import ast
import builtins
import keyword
import re

from doctest_complete.prompts.reply.pieces import Piece, split
from doctest_complete.source.bindings import header_node
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.lines import with_lf
from doctest_complete.source.replies import code_blocks
from doctest_complete.source.syntax import Function, compile_error, is_literal

#: An annotation that any notebook can evaluate: builtin types, alone or in builtin containers.
_PLAIN_TYPE = re.compile(
    r"(?:(?:list|dict|set|tuple)\b\[?|(?:int|float|str|bool|bytes)\b|\]|, | \| (?:None\b)?)+"
)


def read_header(text: str, words: str) -> str | None:
    '''A ``def`` with a docstring and no body, which runs none of the model's code when defined.

    The docstring is the user's words, since they are the specification and the model's are not.

    >>> print(read_header("@cache\\ndef area(r: float, pi=math.pi): return 1", "area of a circle"))
    def area(r: float, pi=None):
        """area of a circle"""
    '''
    pieces = [piece for block in code_blocks(text) for piece in split(block)]
    proposals = [(piece, node) for piece in pieces if (node := header_node(piece.header))]
    if not proposals:
        return None
    # Helpers come before the function that uses them, and a demonstration comes after it.
    _, function = max(proposals, key=lambda pair: _is_main(pair[1], [p for p, _ in proposals]))
    prose = with_lf(words.strip())
    docstring = Docstring.of(f"\n{prose}" if prose.startswith(">>>") else prose, "    ")
    header = f"{_safe_signature(function)}\n    {docstring}"
    return None if compile_error(header) else header


def _is_main(function: Function, pieces: list[Piece]) -> bool:
    def is_aside(name: str) -> bool:
        return name == "main" or name.startswith(("test", "_"))

    callers = [p for p in pieces if p.name != function.name and not is_aside(p.name)]
    return not is_aside(function.name) and not any(f"{function.name}(" in p.text for p in callers)


def _safe_signature(function: Function) -> str:
    args = function.args
    args.defaults = [_literal_or_none(default) for default in args.defaults]
    args.kw_defaults = [default and _literal_or_none(default) for default in args.kw_defaults]
    for arg in (*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg):
        if arg:
            arg.annotation = _safe_annotation(arg.annotation)
    returns = _safe_annotation(function.returns)
    kind = "async def" if isinstance(function, ast.AsyncFunctionDef) else "def"
    # Defining it must not hide a builtin from the rest of the notebook.
    taken = hasattr(builtins, function.name) or keyword.issoftkeyword(function.name)
    arrow = f" -> {ast.unparse(returns)}" if returns else ""
    return f"{kind} {function.name}{'_' if taken else ''}({ast.unparse(args)}){arrow}:"


def _literal_or_none(default: ast.expr) -> ast.expr:
    return default if is_literal(default) else ast.Constant(None)


def _safe_annotation(annotation: ast.expr | None) -> ast.expr | None:
    """An annotation is evaluated too, so all but builtin types become strings."""
    if annotation is None or isinstance(annotation, ast.Constant):
        return annotation
    text = ast.unparse(annotation)
    return annotation if _PLAIN_TYPE.fullmatch(text) else ast.Constant(text)
