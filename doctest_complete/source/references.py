"""Which global names and which modules a piece of code refers to."""

from __future__ import annotations

import dis
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType, FunctionType

from doctest_complete.source.syntax import compiled
from doctest_complete.values.words import words_in

_IMPORT = re.compile(
    r"^[ \t]*(?:>>> )?(?:from[ \t]+(\w[\w.]*)[ \t]+)?import[ \t]+\(?([\w., \t]*)", re.MULTILINE
)


@dataclass(frozen=True)
class Mentions:
    #: Globals that it reads and does not bind first.
    reads: frozenset[str] = frozenset()
    binds: frozenset[str] = frozenset()
    #: Every name that it uses, attributes included.
    words: frozenset[str] = frozenset()
    #: Every word in its strings, docstrings apart.
    strings: frozenset[str] = frozenset()
    #: The modules that it imports.
    modules: frozenset[str] = frozenset()


@lru_cache(maxsize=256)
def in_source(source: str) -> Mentions:
    """Source that does not compile refers to nothing.

    >>> found = in_source("df = df.dropna(); n = 1; print(n, lambda: rate.big)")
    >>> sorted(found.reads), sorted(found.binds)
    (['df', 'print', 'rate'], ['df', 'n'])
    """
    code = compiled(source)
    return in_code(code) if isinstance(code, CodeType) else Mentions()


def in_code(code: CodeType) -> Mentions:
    reads, words = set(), set(code.co_names)
    binds, strings, modules = set[str](), set[str](), set[str]()
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_NAME":
            binds.add(instruction.argval)
        elif instruction.opname in ("LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS") or (
            instruction.opname in ("LOAD_NAME", "DELETE_NAME") and instruction.argval not in binds
        ):
            reads.add(instruction.argval)
        elif instruction.opname == "IMPORT_NAME":
            modules.add(instruction.argval)
        elif instruction.opcode in dis.hasconst and isinstance(instruction.argval, str):
            strings.update(words_in(instruction.argval))
    # A method cannot see what its class's body binds.
    visible = binds if code.co_name == "<module>" else set()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = in_code(constant)
            reads |= inner.reads - visible
            words |= inner.words
            strings |= inner.strings
            modules |= inner.modules
    return Mentions(*map(frozenset, (reads, binds, words, strings, modules)))


def imports(source: str) -> Iterator[str]:
    """The modules that `source` may import. It need not parse.

    >>> list(imports("import os, numpy as np\\ndef f(:\\n    from scipy import stats"))
    ['os', 'numpy', 'scipy', 'scipy.stats']
    """
    for package, listed in _IMPORT.findall(source):
        if package:
            yield package
        for entry in filter(None, map(str.split, listed.split(","))):
            yield f"{package}.{entry[0]}" if package else entry[0]


def through_functions(reads: Iterable[str], names: Mapping[str, object]) -> set[str]:
    """These names, and all that the module's own functions among them read in turn."""
    found = list(reads)
    for name in found:
        if type(function := names.get(name)) is FunctionType:
            is_own = function.__module__ == names.get("__name__")
            found += in_code(function.__code__).reads - set(found) if is_own else ()
    return set(found)
