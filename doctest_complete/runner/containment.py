"""Recognise code that can change nothing but its own objects.

A fork costs several times what a plain function's examples do. A trial of such code leaves its
process as it found it, so the next one can use the same process. When in doubt, the answer is no.
"""

from __future__ import annotations

import dis
from collections.abc import Sequence
from itertools import pairwise
from types import CodeType

#: Modules with nothing to configure, seed or open.
STATELESS = {
    "__future__", "_collections", "_functools", "_heapq", "_bisect", "_operator", "bisect",
    "cmath", "collections", "collections.abc", "copy", "dataclasses", "datetime", "enum",
    "fractions", "functools", "heapq", "itertools", "json", "math", "operator", "re",
    "statistics", "string", "textwrap", "typing", "unicodedata",
}  # fmt: skip
#: Ways to reach shared state without an import or an assignment.
_WAYS_OUT = {
    "__builtins__", "__delattr__", "__dict__", "__globals__", "__import__", "__setattr__",
    "__subclasses__", "attrgetter", "breakpoint", "delattr", "eval", "exec", "exit", "getattr",
    "globals", "help", "locals", "methodcaller", "open", "os", "quit", "random", "register",
    "samples", "setattr", "sys", "vars",
}  # fmt: skip


def is_contained(code: CodeType, instructions: Sequence[dis.Instruction]) -> bool:
    """Judge one code object, without those that are nested in it."""
    if not _WAYS_OUT.isdisjoint(code.co_names):
        return False
    is_method = code.co_varnames[:1] == ("self",)
    for before, instruction in pairwise(instructions):
        if instruction.opname == "IMPORT_NAME" and instruction.argval not in STATELESS:
            return False
        # A method may set ``self.total``; nothing may set ``math.pi``.
        if instruction.opname in ("STORE_ATTR", "DELETE_ATTR") and (
            not is_method or before.opname in ("LOAD_GLOBAL", "LOAD_ATTR")
        ):
            return False
    return True
