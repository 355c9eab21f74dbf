"""What a step leaves behind besides its value, as far as that tells one outcome from another."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from doctest_complete.claims.trees import nodes_in
from doctest_complete.source import inert
from doctest_complete.source.bindings import changed_names
from doctest_complete.tables import frames, sources
from doctest_complete.tables.showing import Change
from doctest_complete.values.words import counted, words_in

_RUNS_SQL = frozenset({"execute", "executemany", "executescript", "sql"})
SQL_WRITES = frozenset({"alter", "create", "delete", "drop", "insert", "update"})


class Aftermath:
    """Made just before the step's code. The `inputs` are the variables that the code reads."""

    def __init__(self, names: Mapping[str, Any], code: str, inputs: set[str]) -> None:
        self._names, self._code, self._inputs, self._tree = names, code, inputs, ast.parse(code)
        others = sorted(inputs & changed_names(self._tree) & names.keys())
        self._held = {n: _contents(names[n]) for n in others if not frames.library(names[n])}
        self._rows = self._count_rows()

    def on_databases(self) -> Iterator[str]:
        """The tables of a database that it adds or drops, or that have more or fewer rows."""
        for name, after in self._count_rows().items():
            before = self._rows.get(name, after)
            for key in sorted({*before, *after}):
                table = f"the table `{key}` of `{name}`"
                if key not in after:
                    yield f"Drops {table}."
                elif key not in before:
                    yield f"Makes {table}: {counted(after[key], 'row')}."
                elif before[key] != after[key]:
                    yield f"Changes {table}: {before[key]:,} → {counted(after[key], 'row')}."

    def _count_rows(self) -> dict[str, dict[str, int]]:
        names = sorted(self._inputs & self._names.keys()) if self.is_unseen else ()
        found = {n: sources.sizes(self._names[n], words_in(self._code.lower())) for n in names}
        return {name: sizes for name, sizes in found.items() if sizes is not None}

    @property
    def is_unseen(self) -> bool:
        """Whether it may write to a database, whose data are not read."""
        words = set(words_in(self._code.lower()))
        return "to_sql" in words or bool(words & _RUNS_SQL and words & SQL_WRITES)

    def altered(self) -> list[str]:
        """The inputs that are no tables in memory, and that hold something else now."""
        return [
            name
            for name, held in self._held.items()
            if list(map(id, held)) != list(map(id, _contents(self._names.get(name))))
        ]

    def on_variables(self, changes: Sequence[Change], value: Any) -> Iterator[object]:
        """A name counts if the code reads it. One that it only sets is as good as a new one."""
        for change in (each for each in changes if each.facts and not each.is_apart):
            if change.variable in self._inputs:
                yield change.name, change.renamed
            if change.after is not value:
                yield change.after
        for name in self.altered():
            now = self._names.get(name)
            yield name, None if sources.kind_of(now) else now

    def results(self, made: Mapping[str, Any], output: str) -> list[Any]:
        """The new tables that are no mere means: it never reads them, or shows their size."""
        read = {n.id for n in nodes_in(self._tree, ast.Name) if isinstance(n.ctx, ast.Load)}
        measured = [
            name
            for name, table in made.items()
            if f"len({name})" in self._code or f"{name}.shape" in self._code
            if str(len(table)) in words_in(output.replace(",", ""))
        ]
        return [
            table
            for name, table in made.items()
            # The length of one table may be the very answer.
            if (name in measured and measured[1:])
            or (name.isidentifier() and name not in read and frames.is_frame(table))
        ]


def _contents(value: Any) -> list[Any]:
    """The plain items of a container, or else the value itself. Others may change in place."""
    if not inert.is_container(value):
        return [value]
    items = [*value, *(value.values() if type(value) is dict else ())]
    return [item if isinstance(item, str | int | float | tuple) else None for item in items]
