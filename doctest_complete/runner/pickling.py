"""Pickle a notebook's values, one name at a time, so that a trial sees what the notebook does."""

from __future__ import annotations

import copyreg
import functools
import io
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from doctest_complete.runner import definitions, limits, tensors
from doctest_complete.runner.databases import reduce_connection
from doctest_complete.runner.importable import (
    holdings,
    home_module,
    is_importable,
    is_notebook_function,
    is_own_module,
)
from doctest_complete.runner.messages import Copied
from doctest_complete.source import inert, references

_CACHED_FUNCTION = type(functools.cache(len))
_PICKLING_HOOKS = ("__getstate__", "__reduce__", "__reduce_ex__")


class Public(Copied):
    """A library, or something of one. It holds no data, so a sealed trial has it too."""


class _Parcel:
    """Collects the pickle of one value, and refuses to let the total pass the limit."""

    def __init__(self, limit: int, weight: int) -> None:
        self.limit, self.total, self._weight = limit, 0, weight
        self.data = bytearray()
        self.buffers: list[pickle.PickleBuffer] = []

    def check(self, size: int) -> None:
        if self.total + size > self.limit:
            limit = self.limit // limits.MEGABYTE
            raise pickle.PicklingError(f"it would take the copied values past {limit} MB")

    def write(self, data: bytes) -> None:
        self._count(self._weight * len(data))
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


class Uses:
    """What the copied values and the code on trial use."""

    def __init__(self) -> None:
        #: The globals that the copied functions read.
        self.needs: dict[str, Any] = {}
        #: Every name in the code, and every word in its strings.
        self.words: set[str] = set()
        self.strings: set[str] = set()
        self.modules: set[str] = set()
        #: The class and the name of each attribute that an object's own pickling may drop.
        self.attributes: set[tuple[str, str]] = set()
        #: The ids of the arrays whose memory several variables share.
        self.shared: set[int] = set()
        #: Whether a tensor was copied without the graph behind it.
        self.has_graph = False

    def find_views(self, values: Iterable[Any]) -> None:
        arrays = {id(value): value for value in values if type(value) is _array_type()}
        owners = Counter(id(each if each.base is None else each.base) for each in arrays.values())
        self.shared |= {owner for owner, count in owners.items() if count > 1}

    def add(self, found: references.Mentions) -> None:
        self.words |= found.words
        self.strings |= found.strings
        self.modules |= found.modules


class NotebookPickler(cloudpickle.Pickler):
    """Its values share one memo, so aliases stay aliases. It is of no use after a failure."""

    def __init__(
        self, namespace: Mapping[str, Any], uses: Uses, limit: int, weight: int = 1
    ) -> None:
        """Towards `limit`, a byte that is not in an array of numbers counts `weight` times."""
        self.parcel = _Parcel(limit, weight)
        super().__init__(self.parcel, protocol=5, buffer_callback=self.parcel.attach)
        self._namespace, self._uses = namespace, uses
        self._nan = getattr(sys.modules.get("numpy"), "nan", object())
        self._holdings = functools.cache(holdings)
        self._holders: dict[int, definitions.Holder] = {}
        self._storages: dict[object, Any] = {}
        self._is_lossy: Callable[[type], bool] = functools.cache(_pickles_itself)

    def copy(self, name: str, value: object) -> Copied:
        self.dump(value)
        return self.parcel.take(name)

    def persistent_id(self, value: object) -> str | None:
        """Pickle makes each float anew, and code asks whether one `is np.nan`."""
        return "numpy" if value is self._nan else None

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if is_notebook_function(value, self._namespace):
            return self._reduce_function(value)
        if self._wraps_notebook_function(value):
            return definitions.reduce_wrapper(value)
        if kind is functools.cached_property:  # It holds a lock before Python 3.12.
            return kind, (value.func,), {"attrname": value.attrname}
        if kind.__name__ == "TypeAliasType" and value.__module__ == "__main__":
            return definitions.reduce_alias(value)
        if issubclass(kind, io.IOBase) and kind not in (io.StringIO, io.BytesIO):
            raise pickle.PicklingError("it is, or holds, a file")
        copy = reduce_connection(value, self._namespace, self.parcel.check)
        if copy is not NotImplemented:
            return copy
        self.parcel.check(_known_size(value))
        self._uses.modules.add(home := home_module(value))
        if definitions.is_dispatcher(value):
            return definitions.reduce_dispatcher(value, is_importable("", value))
        if not issubclass(kind, type | FunctionType | ModuleType):
            return self._reduce_instance(value, home)
        if kind is FunctionType and "<" in value.__qualname__ and self._place(value, home):
            return definitions.imported, self._place(value, home)  # A factory made it.
        reduction = super().reducer_override(value)
        is_by_value = issubclass(kind, type) and reduction is not NotImplemented and reduction[2:]
        return definitions.complete_class(value, reduction) if is_by_value else reduction

    def _place(self, value: object, home: str) -> tuple[str, str] | None:
        """The module and the name under which the value is held, as a sentinel is."""
        found = self._holdings(None if type(value) is object else home).get(id(value))
        return found[:2] if found else None

    def _reduce_function(self, function: FunctionType) -> definitions.Reduction:
        found = references.in_code(function.__code__)
        self._uses.add(found)
        for scope in (function.__globals__, self._namespace):
            self._uses.needs.update({name: scope[name] for name in found.reads if name in scope})
        return definitions.reduce_function(function, self._holders)

    def _wraps_notebook_function(self, value: Any) -> bool:
        kind = type(value)
        is_wrapper = kind is _CACHED_FUNCTION or kind.__name__ == "CPUDispatcher"
        return is_wrapper and is_notebook_function(value.__wrapped__, self._namespace)

    def _reduce_instance(self, value: Any, home: str) -> Any:
        """One that a module holds stays that very object; the user's has the kernel's state."""
        kind = type(value)
        units = getattr(kind, "_REGISTRY", None) if home.partition(".")[0] == "pint" else None
        if units is not None and units is not sys.modules["pint"].get_application_registry().get():
            raise pickle.PicklingError("its copy would have another registry of units")
        if inert.is_tensor(value):
            self._uses.has_graph |= value.grad_fn is not None
            return tensors.reduce_tensor(value)
        if (home, kind.__name__) == ("torch.storage", "TypedStorage"):
            return tensors.reduce_storage(value, self._storages)
        if kind is _array_type() and id(value.base) in self._uses.shared:
            return _reduce_view(value)
        if home == "__main__" and getattr(kind, "__reduce__", None) is BaseException.__reduce__:
            return kind.__new__, (kind, *value.args), vars(value)  # `__init__` may take others.
        if self._is_lossy(kind):
            self._uses.attributes.update((kind.__name__, name) for name in inert.attributes(value))
        if (place := self._place(value, home)) is None:
            return NotImplemented
        if not is_own_module(place[0]):
            return definitions.imported, place
        self._uses.modules.add(place[0])
        if kind in self.dispatch_table:
            return NotImplemented
        reduction = value.__reduce_ex__(5)
        if reduction[0] is vars(copyreg)["__newobj__"] and reduction[1] == (kind,):
            is_container = any(items is not None for items in reduction[3:5])
            if not is_container:
                return definitions.imported_or_new, (*place, kind), *reduction[2:3]
        return reduction


def by_itself(name: str, value: object) -> Copied:
    """A constant or an importable object, in a pickle that can stand anywhere among the others."""
    pickler = NotebookPickler({}, Uses(), limits.COPY_BYTES)
    pickler.fast = True  # No memo.
    copied = pickler.copy(name, value)
    return Public(name, copied.data, ()) if is_public(name, value) else copied


def is_public(name: str, value: object) -> bool:
    is_plain = is_importable(name, value) and not definitions.is_dispatcher(value)
    return is_plain and not is_own_module(home_module(value))


def detached(value: Copied) -> Copied:
    """The value with memory of its own: until now its buffers are the live arrays themselves."""
    buffers = (pickle.PickleBuffer(bytearray(buffer.raw())) for buffer in value.buffers)
    return replace(value, buffers=tuple(buffers)) if value.buffers else value


def _pickles_itself(kind: type) -> bool:
    has_hook = any(hook in vars(base) for base in kind.__mro__[:-1] for hook in _PICKLING_HOOKS)
    return has_hook and bool(kind.__dictoffset__)


def _array_type() -> Any:
    return getattr(sys.modules.get("numpy"), "ndarray", ())


def _reduce_view(view: Any) -> Any:
    base = view.base
    if type(base) is not type(view) or base.dtype.hasobject or not base.flags.forc:
        return NotImplemented
    offset = view.ctypes.data - base.ctypes.data
    return type(view), (view.shape, view.dtype, base, offset, view.strides)


def _known_size(value: Any) -> int:
    """The size of a value that would be duplicated in memory before its pickle could be counted."""
    if issubclass(type(value), _array_type()):
        return int(value.nbytes)
    if issubclass(type(value), getattr(sys.modules.get("polars"), "DataFrame", ())):
        return int(value.estimated_size())
    return 0


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, module: str) -> Any:
        return definitions.imported(module, "nan")


def rebuilder(values: list[Copied], names: dict[str, Any]) -> Callable[[], Any]:
    """Each call rebuilds the next value of one `NotebookPickler`, on a trial's globals."""
    definitions.trial_globals = names
    stream = io.BytesIO(b"".join(value.data for value in values))
    buffers = [buffer for value in values for buffer in value.buffers]
    return _Unpickler(stream, buffers=buffers).load
