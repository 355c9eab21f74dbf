"""Find a notebook's functions and classes, and the examples in their docstrings.

Objects are looked at statically, so that no property, proxy or lazy value is set off.
"""

from __future__ import annotations

import difflib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any

from doctest_complete.judge.audit.rig import Documented
from doctest_complete.judge.audit.sites import FunctionSite
from doctest_complete.values.errors import InputError

#: The attribute through which each of these holds its function.
_HOLDERS = {
    property: "fget",
    cached_property: "func",
    staticmethod: "__func__",
    classmethod: "__func__",
}
_MOST_WRAPPERS = 20


@dataclass(frozen=True)
class Part:
    """A function, a method, or a class's own docstring."""

    name: str
    docstring: str
    #: What is left when decorators are taken off; None for a class.
    function: FunctionType | None
    #: An expression that gives `function` among the notebook's names, or in a copy of them.
    path: str

    def site(self) -> FunctionSite | None:
        return self.function and FunctionSite.live(self.name, self.function, self.path)


@dataclass(frozen=True)
class Defined:
    """What one name stands for: a function, or a class with its methods."""

    name: str
    parts: tuple[Part, ...]

    @property
    def docstrings(self) -> list[Documented]:
        parts = [(part, part.site()) for part in self.parts if ">>>" in part.docstring]
        return [Documented(p.name, p.docstring, s.definition if s else None) for p, s in parts]


def collect(namespace: Mapping[str, Any], names: Sequence[str] = ()) -> list[Defined]:
    """The named subjects; with no names, all that the notebook defines and that have examples."""
    found = {each.name: each.parts for each in everything(namespace)}
    if names:
        return [_named(name, found, namespace) for name in dict.fromkeys(names)]
    # `_`, `_7` or a short name may stand for the same thing again. Its own name comes first.
    own: dict[int, str] = {}
    for name in sorted(found, key=lambda name: name != _own_name(namespace[name], found[name])):
        own.setdefault(id(namespace[name]), name)
    return [
        Defined(name, parts)
        for name, parts in found.items()
        if name in own.values()
        and name.strip("_0123456789")
        and any(">>>" in part.docstring for part in parts)
    ]


def everything(namespace: Mapping[str, Any]) -> Iterator[Defined]:
    """Each name that stands for a function or class which the notebook defines."""
    module = namespace.get("__name__")
    for name, value in list(namespace.items()):
        if name.isidentifier() and (parts := tuple(_parts(name, value, name, module, ()))):
            yield Defined(name, parts)


def _named(name: str, found: dict[str, tuple[Part, ...]], namespace: Mapping[str, Any]) -> Defined:
    every_part = [part for parts in found.values() for part in parts]
    if parts := tuple(p for p in every_part if f"{p.name}.".startswith(f"{name}.")):
        return Defined(name, parts)
    if name in namespace:
        raise InputError(f"{name} is not a function or class that this notebook defines.")
    close = difflib.get_close_matches(name, [part.name for part in every_part], n=1)
    fix = f"Did you mean {close[0]}?" if close else "Run the cell that defines it first."
    raise InputError(f"The notebook has no function or class named {name}. {fix}")


def _own_name(value: Any, parts: tuple[Part, ...]) -> str:
    return str((parts[0].function or value).__name__)


def _parts(
    name: str, value: Any, path: str, module: object, outer: tuple[type, ...]
) -> Iterator[Part]:
    if issubclass(type(value), type):
        members = vars(value)
        if members.get("__module__") == module and not any(value is seen for seen in outer):
            docstring = members.get("__doc__")
            yield Part(name, docstring if isinstance(docstring, str) else "", None, path)
            for key, member in members.items():
                inner = f"{path}.__dict__[{key!r}]"
                yield from _parts(f"{name}.{key}", member, inner, module, (*outer, value))
        return
    function, path = _unwrap(value, path, name.rpartition(".")[2])
    if function and function.__module__ == module:
        yield Part(name, function.__doc__ or "", function, path)


def _unwrap(value: Any, path: str, name: str) -> tuple[FunctionType | None, str]:
    """The function under any decorators, and the expression that reaches it."""
    for _ in range(_MOST_WRAPPERS):
        attribute = _HOLDERS.get(type(value))
        if attribute:
            value, path = getattr(value, attribute), f"{path}.{attribute}"
        elif wrapped := _closed_over(value, name):
            value, path = wrapped[0], f"{path}.__closure__[{wrapped[1]}].cell_contents"
        elif callable(value) and callable(inner := inspect.getattr_static(value, "__wrapped__", 0)):
            value, path = inner, f"{path}.__wrapped__"
        else:
            break
    return (value if type(value) is FunctionType else None), path


def _closed_over(wrapper: Any, name: str) -> tuple[FunctionType, int] | None:
    """The function that a decorator without `functools.wraps` has hidden, and its cell's index."""
    if type(wrapper) is FunctionType and wrapper.__code__.co_name != name:
        for index, cell in enumerate(wrapper.__closure__ or ()):
            with suppress(ValueError):  # The cell is empty.
                if type(cell.cell_contents) is FunctionType and cell.cell_contents.__name__ == name:
                    return cell.cell_contents, index
    return None
