"""Choose what the model should know of a notebook's names."""

from __future__ import annotations

import ast
import linecache
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from doctest_complete.prompts.context.live_code import outline_class, outline_function, unwrapped
from doctest_complete.prompts.context.references import References
from doctest_complete.source import inert
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.credentials import is_credential_name
from doctest_complete.tables.data import USUAL_ALIASES, column_names, describe_data, library_kind
from doctest_complete.tables.history import cells_of
from doctest_complete.tables.labels import public_labels
from doctest_complete.values import Variable
from doctest_complete.values.words import words_in

_IPYTHON_NAME = re.compile(r"_{1,3}|_i{1,3}|_i?\d+|_[iod]h|_exit_code|__\w+__")
_IPYTHON_TOOLS = {"In", "Out", "exit", "quit", "open", "get_ipython"}
_KIND_WORDS = {
    "DataFrame": {"dataframe", "dataframes", "df", "frame"},
    "Series": {"series"},
    "ndarray": {"ndarray", "array", "matrix"},
}
_MOST_TABLES_COMPARED = 50
_NEWEST_TABLES = 3


class LiveNames:
    """A notebook's own names, sorted by kind in one pass."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self._labels = cache(partial(public_labels, namespace))
        self._cells = cells_of(namespace)
        self.values = {name: value for name, value in list(namespace.items()) if _is_users(name)}
        by_type: dict[int, list[str]] = {}
        for name, value in self.values.items():
            by_type.setdefault(id(type(value)), []).append(name)
        #: The name of each module that a variable holds, by the variable.
        self.aliases: dict[str, str] = {}
        #: The package and kind of each table and array, by its variable.
        self.tables: dict[str, tuple[str, str]] = {}
        #: The notebook's own classes, which prose may name in lower case or in the plural.
        self.classes: list[str] = []
        homes: set[str] = set()
        for names in by_type.values():
            first = self.values[names[0]]
            has_own_home = any(
                inert.is_a(first, kind)
                for kind in (ModuleType, type, FunctionType, BuiltinFunctionType)
            )
            homes.update(inert.home(self.values[n]) for n in (names if has_own_home else names[:1]))
            if inert.is_a(first, ModuleType):
                self.aliases.update((name, inert.home(self.values[name])) for name in names)
            elif inert.is_a(first, type):
                self.classes += [n for n in names if inert.home(self.values[n]) == "__main__"]
            elif (kind := library_kind(type(first)))[0]:
                self.tables.update(dict.fromkeys(names, kind))
        self.modules = {home.partition(".")[0] for home in homes} - {"", "__main__", "builtins"}

    def suited(self, references: References) -> list[Variable]:
        """The variables that could be passed to the target, best first."""
        namesakes = [
            name
            for name, annotation in references.parameters.items()
            if self._is_data(name) and self._fits(name, annotation)
        ]
        newest = list(self.tables)[::-1][:_MOST_TABLES_COMPARED] if references.parameters else []
        scores = {name: self._suitability(name, references) for name in newest}
        ranked = sorted(filter(scores.get, scores), key=lambda name: -scores[name])
        return [
            Variable(name, inert.class_name(type(self.values[name])))
            for name in dict.fromkeys([*namesakes, *ranked[:3]])
        ]

    def notes(
        self, references: References, defined: Collection[str], send_values: bool
    ) -> Iterator[str]:
        """What the target refers to and the prompt does not define, surest first."""
        suited = [variable.name for variable in self.suited(references)]
        wanted = [name for name in references.names if name not in references.parameters]
        # A stray `n` or `x` says nothing about the parameter that is called the same.
        wanted += [n for n in suited if n in references.parameters and (n[1:] or n in self.tables)]
        if not any(name in self.tables for name in wanted):
            wanted += [name for name in suited if name in self.tables][:1]
            wanted += list(self.tables)[-_NEWEST_TABLES:] if references.has_blanks else []
        words = {word.lower() for word in references.words}
        packages = {self.tables[name][0] for name in wanted if name in self.tables}
        if "dataframe" in words and not packages:
            packages = {"polars" if "polars" in words else "pandas"}
        spoken = {
            module: name for name, module in self.aliases.items() if module in words | packages
        }
        classes = [self._class_of(name) for name in wanted if name in self.values]
        classes += [name for name in self.classes if _is_named(name, words)]
        pending = list(dict.fromkeys([*spoken.values(), *wanted, *classes]))
        for name in pending:
            if name in self.values and name not in defined:
                yield (note := self.describe(name, references.words, send_values))
                # The types that its types hold.
                held = dict.fromkeys(words_in(note) if name in self.classes else ())
                pending += [each for each in held if each in self.classes and each not in pending]

    def statements(self, replaced: Collection[str]) -> Iterator[str]:
        """The notebook's imports, and all that stood with the functions that are `replaced`."""
        for name, value in self.values.items():
            if line := _import_line(name, value):
                yield line
            elif name in replaced and (function := unwrapped(value)):
                cell = "".join(linecache.getlines(function.__code__.co_filename))
                yield from map(ast.unparse, tree_of(cell).body)

    def _suitability(self, name: str, references: References) -> int:
        """How clearly the target is about this table or array; 0 if it is not."""
        if name in references.names:
            return 1000
        package, kind = self.tables[name]
        words = {word.lower() for word in references.words}
        libraries = {each for each in ("pandas", "polars") if words & {each, USUAL_ALIASES[each]}}
        if kind != "ndarray" and libraries and package not in libraries:
            return 0
        columns = sum(_is_named(label, words) for label in column_names(self.values[name]))
        if words & _KIND_WORDS[kind]:
            return 1 + columns
        # One column's name alone, such as `price`, may be chance.
        return columns if columns > 1 or words & {"column", "columns", "rows", "table"} else 0

    def describe(self, name: str, words: Collection[str], send_values: bool) -> str:
        value = self.values[name]
        if line := _import_line(name, value):
            return line
        if inert.is_a(value, type):
            return outline_class(name, value, send_values, self._cells)
        if function := unwrapped(value):
            return outline_function(name, function, send_values)
        labels = self._labels() if name in self.tables and not send_values else ()
        return describe_data(name, value, words, send_values, labels)

    def _class_of(self, name: str) -> str:
        """The notebook's name for a variable's class, or for that of a list's first item."""
        value = self.values[name]
        cls = type(value[0] if type(value) is list and value else value)
        return inert.class_name(cls) if self.values.get(inert.class_name(cls)) is cls else ""

    def _is_data(self, name: str) -> bool:
        if name not in self.values or name in self.aliases or is_credential_name(name):
            return False
        return not callable(self.values[name])

    def _fits(self, name: str, annotation: str) -> bool:
        """Whether the annotation, if it is as plain as `int` or `DataFrame`, allows the value."""
        plain = re.fullmatch(
            r"(?:\w+\.)?(int|str|list|dict|DataFrame|ndarray)(?:\[.*\])?", annotation
        )
        lineage = inert.bases(type(self.values[name]))
        return not plain or plain[1] in map(inert.class_name, lineage)


def _is_users(name: object) -> bool:
    if type(name) is not str or (name[:1] == "_" and _IPYTHON_NAME.fullmatch(name)):
        return False
    return name not in _IPYTHON_TOOLS and name.isidentifier()


def _is_named(label: str, words: set[str]) -> bool:
    parts = words_in(label.lower())
    is_spelt = all(part in words or part + "s" in words for part in parts)
    return len(label) > 1 and bool(parts) and (is_spelt or {*label.lower().split("_")} <= words)


def _import_line(name: str, value: object) -> str:
    """How a module is imported, or a library's function or class, by the shortest path to it."""
    home = inert.home(value)
    if inert.is_a(value, ModuleType):
        return f"import {home}" if home == name else f"import {home} as {name}"
    if not callable(value) or not inert.is_library(home):
        return ""
    parts = home.lstrip("_").split(".")
    for length in range(1, len(parts) + 1):
        module = ".".join(parts[:length])
        if inert.attributes(sys.modules.get(module)).get(name) is value:
            return f"from {module} import {name}"
    return ""
