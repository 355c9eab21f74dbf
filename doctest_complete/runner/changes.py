"""What the notebook has done to modules and their classes, as values that redo it in a trial."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from enum import EnumMeta
from functools import lru_cache, partial
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

from doctest_complete.runner import options
from doctest_complete.runner.definitions import is_dispatcher
from doctest_complete.runner.importable import contents, home_module, is_own_module
from doctest_complete.runner.pickling import Uses, is_public
from doctest_complete.source import references
from doctest_complete.values.words import has_any

#: Their state reaches a trial by other ways, or is the kernel's own business.
_LEFT_ALONE = {"__main__", "builtins", "sys", "os", "IPython", "ipykernel", "doctest_complete"}
_SETTING = re.compile(
    r"(?m)^\w+(?:\.\w+)*\.(?:(?:set\w*|register\w*|add_\w+|config\.update)\(|\w+ ?= ).*"
)
#: Settings that cannot be read back from a library whose options can.
_NO_OPTIONS = (".register", ".set_random_seed(")
_DATA = (bool, int, float, str, bytes, type(None), list, tuple, dict, set, frozenset)


#: A trial makes the change by calling it.
Replay = Callable[[], object]


class Changes:
    """Each change has a name with a dot in it, which no variable's has."""

    def __init__(self, namespace: Mapping[str, Any], uses: Uses) -> None:
        self._namespace, self._uses = namespace, uses
        self._found: dict[str, Replay] = {}
        self._seen: set[str] = set()

    def wanted(self) -> dict[str, Replay]:
        """Those that bear on what is in use, which they may add to."""
        uses, before = self._uses, None
        while before != (before := (len(uses.words), len(uses.modules))):
            for name in sorted(uses.words & self._namespace.keys()):
                value = self._namespace[name]
                if issubclass(type(value), type) and home_module(value) != "__main__":
                    self._follow_class(value)
            for module in sorted(uses.modules):
                if is_own_module(module):
                    self._follow(module)
                elif self._is_new(package := module.partition(".")[0]):
                    self._found.update(self._in_library(package))
        return self._found

    def _is_new(self, subject: str) -> bool:
        is_new = subject not in self._seen and subject not in _LEFT_ALONE
        self._seen.add(subject)
        return is_new

    def _follow(self, module: str) -> None:
        """Carry the data of the user's module that the code reaches, through its functions too."""
        members = contents(module)
        for name in sorted(members.keys() & self._uses.words):
            if name.startswith("__"):
                continue
            value = members[name]
            if issubclass(type(value), type) and is_own_module(home_module(value)):
                self._follow_class(value)
            if self._is_new(f"{module}.{name}"):
                self._follow_value(value)
                is_code = issubclass(type(value), type | FunctionType | ModuleType)
                if not is_code or is_dispatcher(value) or self._is_notebooks(value):
                    self._found[f"{module}.{name}"] = partial(_set, module, name, value)

    def _follow_class(self, cls: type) -> None:
        """Carry what a class holds, with what it inherits. Of a library's, only what is public."""
        for base in cls.__mro__:
            is_own = is_own_module(home_module(base))
            for name, member in list(vars(base).items()):
                label = f"{base.__module__}.{base.__qualname__}.{name}"
                is_special = name.startswith("_") and name.endswith("_")
                is_used = (is_special or name in self._uses.words) if is_own else name[0] != "_"
                if not (is_used and self._is_new(label)):
                    continue
                self._follow_value(member.fget if type(member) is property else member)
                is_state = type(member) in _DATA or (is_own and _is_instance(member))
                is_fixed = (
                    is_special or isinstance(base, EnumMeta) or home_module(base) == "__main__"
                )
                if (is_state and not is_fixed) or (is_own and self._is_notebooks(member)):
                    self._found[label] = partial(_set_on_class, base, name, member)

    def _follow_value(self, value: Any) -> None:
        if is_own_module(home := home_module(value)):
            self._uses.modules.add(home)
            self._uses.words.add(type(value).__name__)
        if type(value) is FunctionType and is_own_module(home):
            # Its lazy imports may never run, and so are not worth loading ahead.
            self._uses.add(replace(references.in_code(value.__code__), modules=frozenset()))
        if callable(value) or type(value) is classmethod:
            with suppress(AttributeError):
                self._follow_value(object.__getattribute__(value, "__wrapped__"))

    def _in_library(self, package: str) -> Iterator[tuple[str, Replay]]:
        """Accessors and other additions from the notebook, and settings made in earlier cells."""
        for name, value in contents(package).items():
            if self._is_notebooks(value):
                yield f"{package}.{name}", partial(_set, package, name, value)
            elif issubclass(type(value), type):
                for key, member in list(vars(value).items()):
                    if self._is_notebooks(member):
                        yield f"{package}.{name}.{key}", partial(setattr, value, key, member)
        for number, (line, names) in enumerate(self._settings(package)):
            if package not in options.LIBRARIES or has_any(line, _NO_OPTIONS):
                yield f"{package}.setting{number:04}", partial(_repeat, line, names)

    def _settings(self, package: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Such as ``calendar.setfirstweekday(6)``: lines that use nothing but libraries."""
        for line in (line for cell in history(self._namespace) for line in _setting_lines(cell)):
            names = {name: self._namespace.get(name) for name in references.in_source(line).reads}
            subject = names.get(line.partition(".")[0])
            if home_module(subject).partition(".")[0] == package and all(
                is_public(*pair) for pair in names.items()
            ):
                yield line, names

    def _is_notebooks(self, value: Any, depth: int = 2) -> bool:
        """Whether it is a function or class of the notebook's, or a descriptor that holds one."""
        kind = type(value)
        if kind is FunctionType:
            names = value.__globals__
            return names is self._namespace or names.get("__name__") == "__main__"
        if issubclass(kind, type):
            return home_module(value) == "__main__"
        if not depth or not hasattr(kind, "__get__"):
            return False
        inner = [getattr(value, "fget", None), getattr(value, "__func__", None)]
        inner += getattr(value, "__dict__", {}).values()
        return any(self._is_notebooks(each, depth - 1) for each in inner)


def history(namespace: Mapping[str, Any]) -> list[str]:
    """The cells that an IPython shell has run."""
    cells = namespace.get("_ih")
    return [cell for cell in cells if type(cell) is str] if type(cells) is list else []


@lru_cache(maxsize=4096)
def _setting_lines(cell: str) -> list[str]:
    if not _SETTING.search(cell):
        return []
    try:
        return list(filter(_SETTING.match, map(ast.unparse, ast.parse(cell).body)))
    except (SyntaxError, ValueError):
        return []


def _set_on_class(cls: type, name: str, value: object) -> None:
    with suppress(TypeError):  # A compiled class cannot be changed, in the notebook either.
        setattr(cls, name, value)


def _set(module: str, name: str, value: object) -> None:
    setattr(import_module(module), name, value)


def _repeat(line: str, names: dict[str, Any]) -> None:
    with suppress(Exception):  # It may have failed in the notebook too.
        exec(line, names)


def _is_instance(member: object) -> bool:
    return not (callable(member) or hasattr(type(member), "__get__") or type(member) is ModuleType)
