"""The copy of the notebook's values that trials get: only what they refer to, made once."""

from __future__ import annotations

import pickle
import re
import sys
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

from doctest_complete.protocols.runner import Program
from doctest_complete.runner import references
from doctest_complete.runner.messages import Copied
from doctest_complete.runner.pickling import NotebookPickler, home_module, is_notebook_function
from doctest_complete.values import Example

_WORD = re.compile(r"\w+")
_MODULE_ATTRIBUTES = (
    "__builtins__",
    "__doc__",
    "__loader__",
    "__name__",
    "__package__",
    "__spec__",
)


def hidden_names(namespace: Mapping[str, Any]) -> set[str]:
    """What IPython adds to a notebook that would hide Python's own `exit`, `open` or `_`."""
    if "_oh" not in namespace:
        return set()
    return {
        name
        for name in namespace.keys() & {"exit", "quit", "open", "_"}
        if not is_notebook_function(namespace[name], namespace)
    }


class Snapshot:
    """It grows as later candidates refer to more names."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self._namespace = namespace
        self._hidden = hidden_names(namespace).union(_MODULE_ATTRIBUTES)
        self._pickler = NotebookPickler(namespace)
        self._words: set[str] = set()
        #: In the order of pickling. The list is replaced, not changed, when a value is given up.
        self.values: list[Copied] = []
        self._uncopied: dict[str, str] = {}

    def cover(self, program: Program, examples: tuple[Example, ...]) -> dict[str, str]:
        """Copy what this trial refers to. Gives the names that cannot be copied, with reasons."""
        if not self._namespace:
            return {}
        found = references.in_source(program.source)
        reads, binds = set(found.reads), set(found.binds)
        self._words |= found.words
        for example in examples:
            more = references.in_source(example.source)
            reads |= more.reads - binds
            binds |= more.binds
            self._words |= more.words
        direct = {name: self._namespace[name] for name in reads if name in self._namespace}
        while True:
            wanted = {**self._needed_by_helpers(found.binds), **direct}
            done = self._hidden.union(self._uncopied, (value.name for value in self.values))
            if done.issuperset(wanted):
                return {name: why for name, why in self._uncopied.items() if name in wanted}
            self._copy({name: wanted[name] for name in sorted(wanted.keys() - done)})

    def freeze(self, source: str) -> None:
        """Copy every name among the words of `source`."""
        names = sorted(self._namespace.keys() & set(_WORD.findall(source)))
        self.cover(Program("\n".join(names)), ())

    def give_up(self, name: str, reason: str) -> None:
        """Do without `name`. The others are pickled again, since they may point into it."""
        self._uncopied[name] = reason
        self._start_again()

    def is_contained(self, program: Program, examples: tuple[Example, ...]) -> bool:
        """Whether this trial, on these values, would leave its process as it found it."""
        sources = (program.source, *(example.source for example in examples))
        return (
            self._pickler.is_contained
            and not program.filename.endswith(".py")  # A file changes the import path.
            and all(references.in_source(source).is_contained for source in sources)
        )

    @property
    def modules(self) -> set[str]:
        return self._pickler.modules

    @property
    def submodules(self) -> tuple[str, ...]:
        """Such as ``scipy.stats``, where code reaches it through a copied ``scipy``."""
        words = self._words | self._pickler.words
        values = [self._namespace.get(value.name) for value in self.values]
        packages = [home_module(value) for value in values if type(value) is ModuleType]
        return tuple(name for package in packages for name in _loaded_under(package, words))

    def likely_modules(self, source: str) -> set[str]:
        """The modules behind the names in `source`, found without copying. It need not parse."""
        modules, seen = set(), set(self._hidden)
        pending = _WORD.findall(source)
        while pending:
            name = pending.pop()
            if name not in seen and name in self._namespace:
                seen.add(name)
                value = self._namespace[name]
                modules.add(home_module(value))
                members = vars(value).values() if issubclass(type(value), type) else [value]
                for member in members:
                    if is_notebook_function(member, self._namespace):
                        pending += references.in_code(member.__code__).reads
        return modules

    def _start_again(self) -> None:
        self._pickler = NotebookPickler(self._namespace)
        self.values = []

    def _needed_by_helpers(self, redefined: frozenset[str]) -> dict[str, Any]:
        return {
            name: value
            for name, value in self._pickler.needs.items()
            if not (name in redefined and type(value) is FunctionType)
        }

    def _copy(self, wanted: dict[str, Any]) -> None:
        for name, value in wanted.items():
            try:
                self.values.append(self._pickler.copy(name, value))
            except Exception as error:
                self.give_up(name, _reason(error))
                return
            except KeyboardInterrupt:
                self._start_again()
                raise


def _loaded_under(package: str, words: set[str]) -> Iterator[str]:
    for name in sorted(sys.modules.keys() & {f"{package}.{word}" for word in words}):
        yield name
        yield from _loaded_under(name, words)


def _reason(error: Exception) -> str:
    """
    >>> _reason(TypeError("cannot pickle 'generator' object"))
    "cannot pickle 'generator' object"
    """
    message = str(error).strip().partition("\n")[0][:200]
    if message and isinstance(error, TypeError | pickle.PicklingError):
        return message
    return f"copying it raised {type(error).__name__}: {message}".removesuffix(": ")
