"""A function over one of the notebook's tables, or over the values of one of its columns.

Candidates are compared on excerpts, which are written out so that they hold without the notebook.
Only one that may be delivered is tried on the whole table.
"""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from doctest_complete.claims import inputs
from doctest_complete.holes.signature import signature_of, words_of
from doctest_complete.holes.target import Target
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values import Context, Example
from doctest_complete.values.trials import Program, Runner
from doctest_complete.values.words import shortened

EXCERPTS = 4
ROWS = 4
#: An excerpt's width, where neither the code nor the words name a column.
COLUMNS = 3
_TABLE_WORDS = {"df", "data", "table", "frame", "dataframe", "series", "column"}


@dataclass(frozen=True)
class Crash:
    """How some code failed on the whole table."""

    sentence: str
    #: The call on the one value that it failed on, where there is such a value.
    call: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    #: A copy of a few thousand rows at most, so that the notebook's own is not read again.
    sample: Any = field(compare=False, repr=False)
    #: The call on the whole table; or the function's name, where it takes a value of `column`.
    call: str
    column: str = ""

    def probes(self, texts: Iterable[str], seed: int) -> tuple[str, ...]:
        """Calls on a few rows, and only the columns that the code or words in `texts` name."""
        from doctest_complete.tables import excerpt, frames

        fields = frames.fields(self.sample)
        if self.column:
            [values] = (each for each in fields if each.name == self.column)
            rows = excerpt.varied_rows(self.sample, [self.column], EXCERPTS)
            calls = (self._on_value(repr(value)) for value in values.values(rows))
            return tuple(dict.fromkeys(filter(None, calls)))
        text, names = "\n".join(texts), [each.name for each in fields]
        named = [name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)]
        columns, size, chance = named or names[:COLUMNS], len(self.sample), random.Random(seed)
        choices = [excerpt.varied_rows(self.sample, columns, ROWS)]
        choices += [
            sorted(chance.sample(range(size), min(ROWS, size))) for _ in range(EXCERPTS - 1)
        ]
        before, after = re.split(rf"(?<=[(=, ]){self.name}(?=[,)])", self.call, maxsplit=1)
        spelt = (excerpt.spelt(self.sample, rows, columns) for rows in choices)
        return tuple(dict.fromkeys(before + table + after for table in spelt))

    def crash(self, program: Program, runner: Runner, timeout: float) -> Crash | None:
        """Try the code on the whole table. Running out of time is no crash."""
        where, sources = f"`{self.name}`", [f"_ = {self.call}"]
        if self.column:
            values = f"{self.name}[{self.column!r}]"
            loop = f"for _value in dict.fromkeys({values}.to_list()): _ = {self.call}(_value)\n"
            where, sources = f"`{values}`", [loop, "print(repr(_value))"]
        examples = tuple(Example(source, origin="drafted") for source in sources)
        first, *rest = runner.run(program, examples, timeout).outcomes
        if first.halt or not first.fault or not first.reached:
            return None
        error = shortened(first.fault.brief, 160)
        value = rest[0].got if rest else ""
        at = f", at the value `{shortened(value, 80)}`" if value else ""
        return Crash(f"On the whole of {where} it raises {error}{at}.", self._on_value(value))

    def _on_value(self, value: str) -> str:
        value = "float('nan')" if value == "nan" else value
        is_literal = value == "float('nan')" or not re.match(r"[\w.]+\(|<", value)
        return f"{self.call}({value})" if is_literal and parse_expression(value) else ""


def table_for(target: Target, context: Context, names: Mapping[str, Any]) -> Table | None:
    """The table that fits the target best, if any does."""
    variable = next((each for each in context.variables if each.type_name == "DataFrame"), None)
    if variable is None or not (call := inputs.on_variables(target, [variable])):
        return None
    from doctest_complete.tables import excerpt, frames

    table = names[variable.name]
    if not frames.is_frame(table) or not len(table):
        return None
    sample, parameters = excerpt.smaller(table), signature_of(target).parameters
    words = {word for parameter in parameters for word in words_of(parameter.name)}
    takes_a_table = words & {*_TABLE_WORDS, variable.name} or "DataFrame" in target.header
    columns = [each.name for each in frames.fields(sample)]
    if not takes_a_table and sum(parameter.default is None for parameter in parameters) == 1:
        for name in columns:
            spelt = re.escape(name)
            ways = rf"""\[['"]{spelt}['"]\]|{variable.name}\.{spelt}\b|\b{spelt}\W? column"""
            if re.search(rf"{ways}|column \W?{spelt}\b", target.prose):
                return Table(variable.name, sample, target.entry, name)
    # A parameter that is called as a column is takes one of its values.
    takes_values = not takes_a_table and any(each.name in columns for each in parameters)
    return None if takes_values else Table(variable.name, sample, call)
