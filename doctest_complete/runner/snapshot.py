"""The copy of the notebook's values that trials get: only what they refer to, made once."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any

from doctest_complete.runner import limits
from doctest_complete.runner.changes import Changes
from doctest_complete.runner.definitions import is_dispatcher
from doctest_complete.runner.importable import (
    contents,
    home_module,
    is_importable,
    is_notebook_function,
    is_own_module,
)
from doctest_complete.runner.messages import Copied
from doctest_complete.runner.pickling import NotebookPickler, Uses, by_itself, detached, is_public
from doctest_complete.source import inert, references
from doctest_complete.source.bindings import parameters, tree_of
from doctest_complete.source.syntax import Function
from doctest_complete.values import Example
from doctest_complete.values.trials import Program
from doctest_complete.values.words import words_in

_MODULE_ATTRIBUTES = (
    "__builtins__",
    "__doc__",
    "__loader__",
    "__name__",
    "__package__",
    "__spec__",
)
#: Code with one of these may look up any variable that its strings name.
_BY_NAME = {"eval", "evaluate", "exec", "globals", "query"}
_FIXTURE_MARK = "_fixture_function_marker"
_LONGEST_TEXT = 10_000
_MOVED_ON = "the notebook has moved on since its names were copied; run the prompt again"


def hidden_names(namespace: Mapping[str, Any]) -> set[str]:
    """What IPython, and not the user, has put in the way of Python's `exit`, `open` or `_`."""
    if "_oh" not in namespace:
        return set()
    hidden = set()
    for name in namespace.keys() & {"exit", "quit", "open"}:
        value = namespace[name]
        home = value.__globals__.get("__name__") if type(value) is FunctionType else None
        if (home or home_module(value)).startswith("IPython."):
            hidden.add(name)
    last = namespace.get("_", "")
    if (type(last) is str and not last) or any(last is each for each in namespace["_oh"].values()):
        hidden.add("_")
    return hidden


class Snapshot:
    """It grows as later candidates refer to more names, until it is frozen."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self._namespace = namespace
        self._hidden = hidden_names(namespace).union(_MODULE_ATTRIBUTES)
        self.uses = Uses()
        self._changes: Changes | None = Changes(namespace, self.uses)
        #: None once it is frozen.
        self._pickler: NotebookPickler | None = self._new_pickler()
        #: In the order of pickling. The list is replaced, not changed, when a value is given up.
        self.values: list[Copied] = []
        #: The names and the changes that trials have to do without, each with the reason.
        self.uncopied: dict[str, str] = {}
        #: The tables among them.
        self.lost_tables: set[str] = set()
        self._asked_for: set[str] = set()
        #: While it freezes, how much more it may copy in case it is needed.
        self._spare: int | None = None

    def cover(self, program: Program, examples: tuple[Example, ...]) -> dict[str, str]:
        """Copy what this trial refers to. Gives the names that cannot be copied, with reasons."""
        if not (self._namespace or self.uncopied):
            return {}
        found = references.in_source(program.source)
        reads, binds = set(found.reads), set(found.binds)
        self.uses.add(found)
        for example in examples:
            more = references.in_source(example.source)
            # A test names its fixtures as its parameters.
            tests = tree_of(example.setup).body if example.form == "test" else ()
            reads.update(*(parameters(test) for test in tests if isinstance(test, Function)))
            reads |= more.reads - binds
            binds |= more.binds | {"_"}  # From now on it is doctest's last value.
            self.uses.add(more)
        if any(example.form == "test" for example in examples):
            reads |= self._fixtures_for_all()
        needed = self._copy_all(reads, found.binds)
        return {name: why for name, why in self.uncopied.items() if name in needed}

    def ask_for(self, names: Iterable[str]) -> bool:
        """Have these copied too. Says whether any is a notebook name that has not been tried."""
        new = {name for name in names if name in self._namespace} - self._done() - self._asked_for
        self._asked_for |= new
        return bool(new)

    def freeze(self, source: str) -> None:
        """Copy what `source` may come to need, and let go of the notebook."""
        if self._pickler is None:
            return
        self._spare, words = limits.SPARE_BYTES, set(words_in(source))
        self.uses.words |= words
        self._copy_all(words, frozenset())
        for module in filter(is_own_module, list(self.uses.modules)):
            self.uses.words |= contents(module).keys()
        self._copy_all(words, frozenset())
        self.values = list(map(detached, self.values))
        live, done = dict(self._namespace), self._done()
        self._namespace = {name: value for name, value in live.items() if _is_fixed(name, value)}
        for name in live.keys() - self._namespace.keys() - done:
            self._lose(name, live[name], _MOVED_ON)
        self.uses.needs = dict.fromkeys(self.uses.needs)
        self._pickler = self._changes = self._spare = None

    def give_up(self, name: str, reason: str) -> None:
        """Do without `name`, and mind the values after it, which may point into it."""
        self._lose(name, self._namespace.get(name), reason)
        if self._pickler:
            self._pickler, self.values = self._new_pickler(), []
            return
        index = [value.name for value in self.values].index(name)
        for value in self.values[index + 1 :]:
            if value.name not in self._namespace:
                self.uncopied[value.name] = _MOVED_ON
        self.values = self.values[:index]

    @property
    def submodules(self) -> tuple[str, ...]:
        """Such as ``scipy.stats``, where code reaches it through a copied ``scipy``."""
        packages = sorted(self.uses.modules)
        return tuple(name for each in packages for name in _loaded_under(each, self.uses.words))

    def likely_modules(self, source: str) -> set[str]:
        """The modules behind the names in `source`, found without copying. It need not parse."""
        modules, seen = set(), set(self._hidden)
        pending = words_in(source)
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

    def _new_pickler(self) -> NotebookPickler:
        return NotebookPickler(self._namespace, self.uses, limits.COPY_BYTES)

    def _done(self) -> set[str]:
        return self._hidden.union(self.uncopied, (value.name for value in self.values))

    def _copy_all(self, reads: set[str], redefined: frozenset[str]) -> set[str]:
        """Copy these names and all that they lead to. Gives those that the code itself reads."""
        while True:
            helpers = {
                name: value
                for name, value in self.uses.needs.items()
                if not (name in redefined and type(value) is FunctionType)
            }
            names = {
                *reads,
                *self._asked_for,
                *self._named_in_strings(),
                *self._subclasses(),
                *helpers,
            }
            wanted = dict(helpers) if self._pickler else {}
            wanted |= {name: self._namespace[name] for name in names if name in self._namespace}
            wanted |= self._changes.wanted() if self._changes else {}
            if not (missing := sorted(wanted.keys() - self._done())):
                return reads | helpers.keys()
            self.uses.find_views(wanted.values())
            for name in missing:
                self._copy(name, wanted[name])

    def _named_in_strings(self) -> set[str]:
        """Tables, as SQL names them; any variable, if the code looks names up."""
        named = {word for word in self.uses.strings if word in self._namespace}
        if self.uses.words & _BY_NAME:
            return named
        return {name for name in named if _is_table(self._namespace[name])}

    def _fixtures_for_all(self) -> set[str]:
        """A test gets an `autouse` fixture without naming it."""
        marks = {n: inert.attributes(v).get(_FIXTURE_MARK) for n, v in self._namespace.items()}
        return {name for name, mark in marks.items() if mark and mark.autouse}

    def _subclasses(self) -> set[str]:
        """Code that asks for a class's subclasses needs those that it does not name."""
        values = self._namespace.items() if "__subclasses__" in self.uses.words else ()
        classes = ((name, value) for name, value in values if issubclass(type(value), type))
        return {name for name, cls in classes if home_module(cls) == "__main__"}

    def _copy(self, name: str, value: object) -> None:
        if type(value) is str and len(value) < _LONGEST_TEXT:
            self.uses.strings.update(words_in(value))
        try:
            if self._pickler is None or is_public(name, value):
                self.uses.modules.add(home_module(value))
                self.values.append(by_itself(name, value))
            elif self._can_spare(name, value):
                self.values.append(self._pickler.copy(name, value))
        except Exception as error:
            self._lose(name, value, _reason(error))
            if self._pickler:
                self.give_up(name, _reason(error))
        except KeyboardInterrupt:
            if self._pickler:
                self._pickler, self.values = self._new_pickler(), []
            raise

    def _can_spare(self, name: str, value: object) -> bool:
        """Try a value apart from the others, since a failure among them spoils them all."""
        if self._spare is None:
            return True
        trying = NotebookPickler(self._namespace, Uses(), self._spare, limits.OBJECT_WEIGHT)
        try:
            trying.copy(name, value)
        except Exception:
            self._lose(name, value, _MOVED_ON)
            return False
        self._spare -= trying.parcel.total
        return True

    def _lose(self, name: str, value: object, reason: str) -> None:
        self.uncopied[name] = reason
        if _is_table(value):
            self.lost_tables.add(name)


def _is_table(value: object) -> bool:
    return hasattr(type(value), "columns") or hasattr(type(value), "shape")


def _is_fixed(name: str, value: Any) -> bool:
    """Whether no later cell can change it, so that it can be copied at any time."""
    if type(value) is str or type(value) is bytes:
        return len(value) < _LONGEST_TEXT
    is_number = any(type(value) is kind for kind in (bool, int, float, complex, type(None)))
    return is_number or (is_importable(name, value) and not is_dispatcher(value))


def _loaded_under(package: str, words: set[str]) -> Iterator[str]:
    if "__path__" in getattr(sys.modules.get(package), "__dict__", ()):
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
