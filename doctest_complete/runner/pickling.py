"""Pickle a notebook's values so that its functions share their globals with the candidate.

cloudpickle gives a function a private copy of the globals that it uses, so a helper would go on
calling the old target. Here a notebook function travels without globals and is rebuilt on the
trial's module; the names that it needs are noted, to be copied one by one.
"""

from __future__ import annotations

import functools
import io
import linecache
import marshal
import pickle
import sys
from collections.abc import Mapping
from contextlib import suppress
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from doctest_complete.runner import limits, references
from doctest_complete.runner.containment import STATELESS
from doctest_complete.runner.messages import Copied

_FUNCTION_ATTRIBUTES = (
    "__annotations__",
    "__defaults__",
    "__dict__",
    "__doc__",
    "__kwdefaults__",
    "__module__",
    "__name__",
    "__qualname__",
)
_CACHED_FUNCTION = type(functools.cache(len))
_NAMED = (type, FunctionType, BuiltinFunctionType)
_HEAP_TYPE = 1 << 9
#: The modules through which plain data and notebook functions are rebuilt.
_PLUMBING = ("builtins", "cloudpickle.cloudpickle", __name__)

#: In a trial, the globals on which notebook functions are rebuilt.
_trial_globals: dict[str, Any] = {}


class _Parcel:
    """Collects the pickle of one value, and refuses to let the total pass the limit."""

    def __init__(self) -> None:
        self.total = 0
        self.data = bytearray()
        self.buffers: list[pickle.PickleBuffer] = []

    def check(self, size: int) -> None:
        if self.total + size > limits.COPY_BYTES:
            limit = limits.COPY_BYTES // limits.MEGABYTE
            raise pickle.PicklingError(f"it would take the copied values past {limit} MB")

    def write(self, data: bytes) -> None:
        self._count(len(data))
        self.data += data

    def attach(self, buffer: pickle.PickleBuffer) -> None:
        self._count(buffer.raw().nbytes)
        self.buffers.append(buffer)

    def take(self, name: str) -> Copied:
        copied = Copied(name, pickle.PickleBuffer(self.data), tuple(self.buffers))
        self.data, self.buffers = bytearray(), []
        return copied

    def _count(self, size: int) -> None:
        self.check(size)
        self.total += size


class NotebookPickler(cloudpickle.Pickler):
    """Its values share one memo, so aliases stay aliases. It is of no use after a failure."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self._parcel = _Parcel()
        super().__init__(self._parcel, protocol=5, buffer_callback=self._parcel.attach)
        self._namespace = namespace
        #: The globals that the pickled functions read, and every name that they use.
        self.needs: dict[str, Any] = {}
        self.words: set[str] = set()
        #: The modules that unpickling will import.
        self.modules: set[str] = set()
        #: Whether using the values can change nothing but the values themselves.
        self.is_contained = True

    def copy(self, name: str, value: object) -> Copied:
        self.dump(value)
        return self._parcel.take(name)

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if is_notebook_function(value, self._namespace):
            return self._reduce_function(value)
        if kind is _CACHED_FUNCTION and is_notebook_function(value.__wrapped__, self._namespace):
            return _new_cached_function, (value.__wrapped__, value.cache_parameters())
        if kind is functools.cached_property:  # It holds a lock before Python 3.12.
            return kind, (value.func,), {"attrname": value.attrname}
        if issubclass(kind, io.IOBase) and kind not in (io.StringIO, io.BytesIO):
            raise pickle.PicklingError("it is, or holds, a file")
        self._parcel.check(_known_size(value))
        self.modules.add(home := home_module(value))
        # cloudpickle gives a process the same class each time, along with any changes to it.
        is_own_class = issubclass(kind, type) and value.__flags__ & _HEAP_TYPE
        if home not in STATELESS and (is_own_class or home not in _PLUMBING):
            self.is_contained = False
        return super().reducer_override(value)

    def _reduce_function(self, function: FunctionType) -> tuple[Any, ...]:
        code = function.__code__
        found = references.in_code(code)
        self.words |= found.words
        self.is_contained = self.is_contained and found.is_contained
        for scope in (function.__globals__, self._namespace):
            self.needs.update({name: scope[name] for name in found.reads if name in scope})
        cells = {}
        for index, cell in enumerate(function.__closure__ or ()):
            with suppress(ValueError):  # The cell is empty.
                cells[index] = cell.cell_contents
        attributes = {name: getattr(function, name) for name in _FUNCTION_ATTRIBUTES}
        # The state comes second because it may lead back to the function itself.
        state = (attributes, cells, linecache.getlines(code.co_filename))
        return _new_function, (marshal.dumps(code),), state, None, None, _fill_function


def is_notebook_function(value: object, namespace: Mapping[str, Any]) -> bool:
    return type(value) is FunctionType and (
        value.__globals__ is namespace or value.__globals__.get("__name__") in ("__main__", None)
    )


def home_module(value: object) -> str:
    """The module that has to be imported for `value` to exist.

    >>> home_module(io), home_module(functools.partial), home_module(functools.partial(len))
    ('io', 'functools', 'functools')
    """
    kind = type(value)
    if issubclass(kind, ModuleType):
        return str(vars(value).get("__name__"))
    return str((value if issubclass(kind, _NAMED) else kind).__module__)


def _known_size(value: Any) -> int:
    """The size of a value that would be duplicated in memory before its pickle could be counted."""
    if issubclass(type(value), getattr(sys.modules.get("numpy"), "ndarray", ())):
        return int(value.nbytes)
    if issubclass(type(value), getattr(sys.modules.get("polars"), "DataFrame", ())):
        return int(value.estimated_size())
    return 0


class NotebookUnpickler:
    """Rebuilds the values of one `NotebookPickler`, in their order, on a trial's globals."""

    def __init__(self, values: list[Copied], names: dict[str, Any]) -> None:
        global _trial_globals
        _trial_globals = names
        stream = io.BytesIO(b"".join(value.data for value in values))
        buffers = [buffer for value in values for buffer in value.buffers]
        self.load_next = pickle.Unpickler(stream, buffers=buffers).load


def _new_function(marshalled: bytes) -> FunctionType:
    code = marshal.loads(marshalled)  # cloudpickle would drop its file name.
    closure = tuple(CellType() for _ in code.co_freevars)
    return FunctionType(code, _trial_globals, closure=closure)


def _fill_function(function: FunctionType, state: tuple[Any, ...]) -> None:
    attributes, cells, lines = state
    for name, value in attributes.items():
        setattr(function, name, value)
    for index, cell in enumerate(function.__closure__ or ()):
        if index in cells:
            cell.cell_contents = cells[index]
    if lines:
        filename = function.__code__.co_filename
        linecache.cache.setdefault(filename, (0, None, lines, filename))


def _new_cached_function(function: FunctionType, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
