"""Tell the objects that an import gives from those that only the notebook has."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from doctest_complete.runner.libraries import is_library_file

_NAMED = (type, FunctionType, BuiltinFunctionType)
#: These hold whatever the notebook last showed or raised.
_NO_HOMES = ("__main__", "__mp_main__", "builtins", "sys")
_THIS_PACKAGE = __name__.partition(".")[0]


def is_notebook_function(value: object, namespace: Mapping[str, Any]) -> bool:
    return type(value) is FunctionType and (
        value.__globals__ is namespace or value.__globals__.get("__name__") in ("__main__", None)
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
    """The globals of a module that has been imported; else none."""
    found = sys.modules.get(module)
    # A lazy module would load itself if it were asked.
    return dict(object.__getattribute__(found, "__dict__")) if _is_module(found) else {}


def is_own_module(module: str) -> bool:
    """Whether it is one of the user's files, which the kernel has imported."""
    found = sys.modules.get(module)
    if module.partition(".")[0] in ("__main__", "__mp_main__", _THIS_PACKAGE):
        return False
    file = _is_module(found) and object.__getattribute__(found, "__dict__").get("__file__")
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


class Places:
    """Finds the module that holds an object, such as a sentinel."""

    def __init__(self) -> None:
        #: By id. Each entry holds its object, so that the id stays its own.
        self._found: dict[int, tuple[str, str, object]] = {}
        self._searched = set(_NO_HOMES)
        self._asked: set[str] = set()

    def of(self, value: object, home: str) -> tuple[str, str] | None:
        """It looks in the value's `home`, which a trial imports anyway. A bare object has none."""
        if (kind := "object" if type(value) is object else home) not in self._asked:
            self._asked.add(kind)
            package = home if is_own_module(home) else home.partition(".")[0]
            for module in list(sys.modules) if type(value) is object else (home, package):
                self._search(module)
        place = self._found.get(id(value))
        return place[:2] if place else None

    def _search(self, module: str) -> None:
        if module not in self._searched:
            self._searched.add(module)
            package = module if is_own_module(module) else module.partition(".")[0]
            for name, value in contents(module).items():
                if type(value) is object or f"{home_module(value)}.".startswith(f"{package}."):
                    self._found.setdefault(id(value), (module, name, value))


def _is_module(value: object) -> bool:
    return issubclass(type(value), ModuleType)
