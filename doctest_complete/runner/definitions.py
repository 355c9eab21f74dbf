"""Reduce the notebook's functions and classes for pickling, and rebuild them in a trial.

cloudpickle gives a function a private copy of the globals that it uses, so a helper would go on
calling the old target. Here a function travels without globals and is rebuilt on the trial's own.
"""

from __future__ import annotations

import enum
import functools
import importlib
import linecache
import marshal
from collections.abc import Callable
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any, cast

Reduction = tuple[Any, ...]
#: Travels empty in place of a closure's cell, so that functions which share one still do.
Holder = dict[str, CellType]

_FUNCTION_ATTRIBUTES = (
    "__defaults__",
    "__dict__",
    "__doc__",
    "__kwdefaults__",
    "__module__",
    "__name__",
    "__qualname__",
)
_DISPATCH = cast(FunctionType, functools.singledispatch(len)).__code__

#: In a trial, the globals on which notebook functions are rebuilt.
trial_globals: dict[str, Any] = {}


def reduce_function(function: FunctionType, holders: dict[int, Holder]) -> Reduction:
    """`holders` go by the id of a cell, and last as long as the pickler's memo."""
    code = function.__code__
    held = [holders.setdefault(id(cell), {}) for cell in function.__closure__ or ()]
    attributes = {name: getattr(function, name) for name in _FUNCTION_ATTRIBUTES}
    with suppress(NameError):  # From Python 3.14 on, they may name what is not yet defined.
        attributes["__annotations__"] = function.__annotations__
    # The state comes second because it may lead back to the function itself.
    state = (attributes, function.__closure__, linecache.getlines(code.co_filename))
    return _new_function, (marshal.dumps(code), held), state, None, None, _fill_function


def is_dispatcher(value: object) -> bool:
    return type(value) is FunctionType and value.__code__ is _DISPATCH


def reduce_dispatcher(function: Any, is_importable: bool) -> Reduction:
    """A `singledispatch` function, with all that has been registered on it."""
    start: Reduction = (functools.singledispatch, (function.__wrapped__,))
    if is_importable:
        start = (imported, (function.__module__, function.__name__))
    own = function.__module__ if is_importable else None
    added = {kind: each for kind, each in function.registry.items() if each.__module__ != own}
    return *start, added, None, None, _register


def reduce_wrapper(wrapper: Any) -> Reduction:
    """An `lru_cache` or numba function, which starts afresh from the function that it wraps."""
    if hasattr(wrapper, "cache_parameters"):
        return _wrap, (functools.lru_cache, wrapper.cache_parameters(), wrapper.__wrapped__)
    return _wrap, (imported("numba", "jit"), wrapper.targetoptions, wrapper.py_func)


def reduce_alias(alias: Any) -> Reduction:
    """What a ``type`` statement made. Its value comes second, as that may name the alias itself."""
    if alias.__type_params__:
        make = functools.partial(alias.__class__, type_params=alias.__type_params__)
        return make, (alias.__name__, alias.__value__)
    scope = {"__name__": alias.__module__}
    return _new_alias, (alias.__name__, scope), (scope, alias.__value__), None, None, _fill_alias


def complete_class(cls: Any, reduction: Reduction) -> Reduction:
    """cloudpickle's reduction, with what it leaves out: slots, and an enum's member attributes."""
    make, (*head, parts, one, other), state, _, _, fill = reduction
    if not isinstance(cls, enum.EnumMeta):
        has_slots = "__slots__" in vars(cls) and not issubclass(cls, tuple)  # Not a named tuple.
        slots = {"__slots__": cls.__slots__} if has_slots else {}
        return make, (*head, {**parts, **slots}, one, other), state, None, None, fill
    members: dict[str, Any] = dict(cls.__members__)
    arguments = (*head[:3], {name: each.value for name, each in members.items()}, parts, one, other)
    kept = {name: value for name, value in state[0].items() if name not in members}
    attributes = {name: vars(member) for name, member in members.items()}
    return make, arguments, (fill, (kept, state[1]), attributes), None, None, _fill_enum


def imported(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def imported_or_new(module: str, name: str, cls: Any) -> Any:
    """The module's own instance, unless it was the kernel that put one there."""
    found = getattr(importlib.import_module(module), name, None)
    return found if type(found) is cls else cls.__new__(cls)


def _new_function(marshalled: bytes, held: list[Holder]) -> FunctionType:
    code = marshal.loads(marshalled)  # cloudpickle would drop its file name.
    closure = tuple(holder.setdefault("cell", CellType()) for holder in held)
    return FunctionType(code, trial_globals, closure=closure)


def _fill_function(function: FunctionType, state: tuple[Any, ...]) -> None:
    attributes, cells, lines = state
    for name, value in attributes.items():
        setattr(function, name, value)
    for own, copied in zip(function.__closure__ or (), cells or (), strict=True):
        with suppress(ValueError):  # The cell is empty.
            own.cell_contents = copied.cell_contents
    if lines:
        filename = function.__code__.co_filename
        linecache.cache.setdefault(filename, (0, None, lines, filename))


def _new_alias(name: str, scope: dict[str, Any]) -> Any:
    exec(f"type {name} = __value__", scope)
    return scope[name]


def _fill_alias(alias: Any, state: tuple[Any, ...]) -> None:
    state[0]["__value__"] = state[1]


def _fill_enum(cls: Any, state: tuple[Any, ...]) -> None:
    fill, class_state, attributes = state
    fill(cls, class_state)
    for name, values in attributes.items():
        vars(cls[name]).update(values)


def _register(function: Any, registry: dict[type, Any]) -> None:
    for kind, implementation in registry.items():
        function.register(kind, implementation)


def _wrap(decorator: Callable[..., Any], options: dict[str, Any], function: FunctionType) -> Any:
    return decorator(**options)(function)
