"""Tell the objects that an import gives from those that only the notebook has."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from doctest_complete.runner.libraries import is_library_file
from doctest_complete.source import inert

_NAMED = (type, FunctionType, BuiltinFunctionType)
#: These hold whatever the notebook last showed or raised.
_NO_HOMES = ("__main__", "__mp_main__", "builtins", "sys")
_THIS_PACKAGE = __name__.partition(".")[0]


def is_notebook_function(value: object, namespace: Mapping[str, Any]) -> bool:
    """Not so one from ``%run``, which keeps the script's own globals, and those have no name."""
    homes = ("__main__", namespace.get("__name__"))
    return type(value) is FunctionType and (
        value.__globals__ is namespace or value.__globals__.get("__name__") in homes
    )


def home_module(value: Any) -> str:
    """The module that has to be imported for `value` to exist.

    >>> home_module(sys), home_module(Mapping), home_module(sys.flags)
    ('sys', 'collections.abc', 'sys')
    """
    kind = type(value)
    if issubclass(kind, ModuleType):
        return str(vars(value).get("__name__"))
    if kind is MethodType or (kind is BuiltinFunctionType and value.__module__ is None):
        return home_module(value.__self__)
    return str((value if issubclass(kind, _NAMED) else kind).__module__)


def contents(module: str) -> dict[str, Any]:
    """The globals of a module that has been imported; else none. A lazy one stays unloaded."""
    found = sys.modules.get(module)
    return dict(inert.attributes(found)) if _is_module(found) else {}


def is_own_module(module: str) -> bool:
    """Whether it is one of the user's files, which the kernel has imported."""
    if module.partition(".")[0] in ("__main__", "__mp_main__", _THIS_PACKAGE):
        return False
    found = sys.modules.get(module)
    file = _is_module(found) and inert.attributes(found).get("__file__")
    return type(file) is str and not is_library_file(file)


def is_importable(name: str, value: Any) -> bool:
    """Whether the notebook's `name` is a module, or something that a module has to offer.

    >>> is_importable("M", Mapping), is_importable("f", lambda: 1), is_importable("flags", 1)
    (True, False, False)
    """
    home = home_module(value)
    if home == "__main__" or _is_module(value):
        return home != "__main__" and sys.modules.get(home) is value
    is_named = issubclass(type(value), _NAMED)
    if not is_named and (home in _NO_HOMES or is_own_module(home)):
        return False
    spelt = value.__name__ if is_named else name
    places = (sys.modules.get(place) for place in (home, home.partition(".")[0]))
    return any(_is_module(place) and vars(place).get(spelt) is value for place in places)


def holdings(home: str | None) -> dict[int, tuple[str, str, object]]:
    """By id, the module and the name of each object that `home` or its package holds of its own.

    A trial imports those two anyway. A bare object has no home: for None, all modules are searched.
    Each entry holds its object, so that the id stays its own.
    """
    found: dict[int, tuple[str, str, object]] = {}
    for module in (home, _package(home)) if home else list(sys.modules):
        members = {} if module in _NO_HOMES else contents(module)
        package = _package(module)
        for name, value in members.items():
            if type(value) is object or f"{home_module(value)}.".startswith(f"{package}."):
                found.setdefault(id(value), (module, name, value))
    return found


def _package(module: str) -> str:
    return module if is_own_module(module) else module.partition(".")[0]


def _is_module(value: object) -> bool:
    return issubclass(type(value), ModuleType)
