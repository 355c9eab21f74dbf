"""Look at live objects without running any of their code.

`isinstance`, `getattr`, `repr`, `len` and even ``==`` on a class can all call into the user's
code, and so start a query or fill the screen. Everything here goes round them.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import suppress
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any

_CONTAINERS = {id(kind) for kind in (list, tuple, set, frozenset, dict)}


def is_a(value: object, kind: type) -> bool:
    return any(base is kind for base in bases(type(value)))


def is_container(value: object) -> bool:
    """Whether it is exactly a list, tuple, set or dict, whose methods are Python's own."""
    return id(type(value)) in _CONTAINERS


def is_tensor(value: Any) -> bool:
    """Whether it is one of PyTorch's own, and has a shape."""
    is_named = class_name(type(value)) in ("Tensor", "Parameter")
    return is_named and home(value).partition(".")[0] == "torch" and not value.is_nested


def as_array(value: Any) -> Any:
    """A tensor as a NumPy array, only to be read, and at once. Any other value stays as it is."""
    if is_tensor(value):
        import numpy as np

        with suppress(Exception):  # It is sparse, or of a type that NumPy lacks.
            return np.from_dlpack(value.detach().cpu())
    return value


def bases(cls: type) -> tuple[type, ...]:
    return tuple(_slot(cls, "__mro__"))


def class_name(cls: type) -> str:
    return str(_slot(cls, "__name__"))


def attributes(value: object) -> Mapping[str, Any]:
    """What a class, a module or an instance holds in its own ``__dict__``."""
    if is_a(value, type):
        return dict(_slot(value, "__dict__"))
    for base in bases(type(value)):
        holder = _slot(base, "__dict__").get("__dict__")
        if type(holder) is GetSetDescriptorType or type(holder) is MemberDescriptorType:
            own = holder.__get__(value)
            return own if type(own) is dict else {}
    return {}


def annotations_of(owner: type | FunctionType) -> Mapping[str, Any]:
    """From Python 3.14 on they are code that has yet to run, and so are read as text."""
    if sys.version_info >= (3, 14):
        import annotationlib

        is_function = type(owner) is FunctionType
        lazy = owner.__annotate__ if is_function else attributes(owner).get("__annotate_func__")
        if type(lazy) is FunctionType:
            return annotationlib.call_annotate_function(lazy, annotationlib.Format.STRING)
    if type(owner) is FunctionType:
        return owner.__annotations__
    found = attributes(owner).get("__annotations__")
    return found if type(found) is dict else {}


def home(value: object) -> str:
    """A module's name; the module that defines a class or a function; else that of its class."""
    name: object
    if is_a(value, ModuleType):
        name = attributes(value).get("__name__")
    elif type(value) is FunctionType or type(value) is BuiltinFunctionType:
        name = value.__module__
    else:
        name = _slot(value if is_a(value, type) else type(value), "__module__")
    return name if type(name) is str else ""


def is_library(module_name: str) -> bool:
    """Whether a module is installed, so that a model may know it, and is not the user's own."""
    package = module_name.partition(".")[0]
    if package == "__main__":
        return False  # The notebook, though the launcher of that name may be an installed one.
    file = attributes(sys.modules.get(package)).get("__file__")
    is_installed = type(file) is str and ("site-packages" in file or "dist-packages" in file)
    return is_installed or package in sys.stdlib_module_names


def is_third_party(value: object) -> bool:
    """Whether it comes from an installed package, and not from Python itself or the user."""
    return is_library(home(value)) and home(value).partition(".")[0] not in sys.stdlib_module_names


def _slot(cls: object, name: str) -> Any:
    """One of `type`'s own attributes, whatever a metaclass has put in its way."""
    try:
        return vars(type)[name].__get__(cls)
    except AttributeError:
        return None
