"""What a target's header and the code around it say, read from its skeleton."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from functools import lru_cache

from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.syntax import Function, all_statements, path_to


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: ast.expr | None = None
    default: ast.expr | None = None
    keyword_only: bool = False
    positional_only: bool = False
    #: ``*args``.
    starred: bool = False


@dataclass(frozen=True)
class Signature:
    """Signatures are cached, so their trees are for reading only."""

    module: ast.Module
    function: Function | None
    #: The classes and functions that hold the function, outermost first.
    holders: tuple[ast.ClassDef | Function, ...]
    #: Each name that an import binds, and the dotted name that it stands for.
    imports: dict[str, str]

    @property
    def decorators(self) -> list[str]:
        return [ast.unparse(node) for node in self.function.decorator_list] if self.function else []

    @property
    def returns(self) -> str:
        """The annotation of what it gives, if it has one."""
        function = self.function
        return ast.unparse(function.returns) if function and function.returns else ""

    @property
    def is_method(self) -> bool:
        """Whether a call passes ``self`` or ``cls`` by itself."""
        in_class = bool(self.holders) and isinstance(self.holders[-1], ast.ClassDef)
        return in_class and "staticmethod" not in self.decorators

    @property
    def parameters(self) -> list[Parameter]:
        """What a caller passes, in order, without ``self`` and ``**keywords``."""
        if self.function is None:
            return []
        given = self.function.args
        ordered = [*given.posonlyargs, *given.args]
        defaults = [*[None] * (len(ordered) - len(given.defaults)), *given.defaults]
        found = [
            Parameter(a.arg, a.annotation, default, positional_only=a in given.posonlyargs)
            for a, default in zip(ordered, defaults, strict=True)
        ]
        found = found[1:] if self.is_method else found
        if given.vararg:
            found.append(Parameter(given.vararg.arg, given.vararg.annotation, starred=True))
        named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
        return found + [Parameter(a.arg, a.annotation, d, keyword_only=True) for a, d in named]


def signature_of(target: Target) -> Signature:
    return _read(target.skeleton, target.def_line)


@lru_cache(maxsize=8)
def _read(skeleton: str, def_line: int) -> Signature:
    module = tree_of(skeleton)
    path = path_to(module, def_line)
    function = path[-1] if path and isinstance(path[-1], Function) else None
    return Signature(module, function, path[:-1], imported_names(module))


def imported_names(tree: ast.AST) -> dict[str, str]:
    """Each name that an import binds, and what it stands for.

    >>> imported_names(tree_of("import os.path, numpy as np; from .a import b"))
    {'os': 'os', 'np': 'numpy', 'b': '.a.b'}
    """
    found = {}
    for node in all_statements(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                found[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            home = "." * node.level + (f"{node.module}." if node.module else "")
            found.update({alias.asname or alias.name: home + alias.name for alias in node.names})
    return found


def words_of(name: str) -> list[str]:
    """The lower-case words of an identifier.

    >>> words_of("parseHTTPHeader_v2")
    ['parse', 'http', 'header', 'v']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())
