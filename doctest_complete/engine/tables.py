"""A function over one of the notebook's tables, or over the values of one of its columns.

Candidates are compared on excerpts, which are written out so that they hold without the notebook.
Only one that may be delivered is tried on the whole table.
"""

from __future__ import annotations

import ast
import random
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from doctest_complete.claims import inputs
from doctest_complete.claims.stated.cell import has_assert
from doctest_complete.claims.trees import last_name, nodes_in, value_of
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.signature import Parameter, signature_of, words_of
from doctest_complete.holes.target import Target
from doctest_complete.judge.examiner import Examiner
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.source.syntax import parse_expression
from doctest_complete.tables import excerpt, frames
from doctest_complete.values import Example, Variable
from doctest_complete.values.words import mentions, shortened

EXCERPTS = 4
ROWS = 4
#: An excerpt's width, where neither the code nor the words name a column.
COLUMNS = 3
_BLANK = re.compile(r"^Empty |\[\]|shape: \(0|\bnan\b|^(np\.\w+\()?0(\.0)?\)?$|^$")
_TABLE_WORDS = {"df", "data", "table", "frame", "dataframe", "series", "column"}


@dataclass(frozen=True)
class Crash:
    """How some code failed on the whole table."""

    sentence: str
    #: The call on the one value that it failed on, where there is such a value.
    call: str = ""


@dataclass(frozen=True)
class TableInput:
    name: str
    #: A copy of a few thousand rows at most, so that the notebook's own is not read again.
    sample: Any = field(compare=False, repr=False)
    #: The call on the whole table; or the function's name, where it takes a value of `column`.
    call: str
    column: str = ""
    #: Calls with other columns or labels for the other parameters, until a run has chosen.
    others: tuple[str, ...] = ()

    def settled(self, candidate: Candidate, examiner: Examiner) -> TableInput:
        """With the first of its calls on which the candidate gives something to see."""
        if not self.others:
            return self
        calls = [self.call, *self.others]
        rows = excerpt.varied_rows(self.sample, None, 2 * ROWS)
        small = [self._on_rows(call, rows, None) for call in calls]
        outcomes = examiner.calls(candidate.program, small, examiner.timeout).outcomes
        running = {c: o for c, o in zip(calls, outcomes, strict=True) if not (o.fault or o.halt)}
        call = min(running, key=lambda call: bool(_BLANK.search(running[call].got)), default=None)
        return self if call is None else replace(self, call=call, others=())

    def _on_rows(self, call: str, rows: Sequence[int], columns: Sequence[str] | None) -> str:
        before, after = re.split(rf"(?<=[(=, ]){self.name}(?=[,)])", call, maxsplit=1)
        return before + excerpt.spelt(self.sample, rows, columns) + after

    def probes(self, texts: Iterable[str], seed: int) -> tuple[str, ...]:
        """Calls on a few rows, and only the columns that the code or words in `texts` name."""
        fields = frames.fields(self.sample)
        if self.column:
            [values] = (each for each in fields if each.name == self.column)
            rows = excerpt.varied_rows(self.sample, [self.column], EXCERPTS)
            calls = (self._on_value(repr(value)) for value in values.values(rows))
            return tuple(dict.fromkeys(filter(None, calls)))
        text, names = (
            "\n".join([*texts, self.call.partition("(")[2]]),
            [each.name for each in fields],
        )
        named = [name for name in names if mentions(text, name)]
        columns, size, chance = named or names[:COLUMNS], len(self.sample), random.Random(seed)
        choices = [excerpt.varied_rows(self.sample, columns, ROWS)]
        choices += [
            sorted(chance.sample(range(size), min(ROWS, size))) for _ in range(EXCERPTS - 1)
        ]
        return tuple(dict.fromkeys(self._on_rows(self.call, rows, columns) for rows in choices))

    def crash(self, candidate: Candidate, examiner: Examiner) -> Crash | None:
        """Try the code on the whole table. Running out of time is no crash."""
        where, sources = f"`{self.name}`", [f"_ = {self.call}"]
        if self.column:
            values = f"{self.name}[{self.column!r}]"
            loop = f"for _value in dict.fromkeys({values}.to_list()): _ = {self.call}(_value)\n"
            where, sources = f"`{values}`", [loop, "print(repr(_value))"]
        examples = tuple(Example(source, origin="drafted") for source in sources)
        first, *rest = examiner.runner.run(candidate.program, examples, examiner.timeout).outcomes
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


def table_for(
    target: Target, variables: Iterable[Variable], names: Mapping[str, Any]
) -> TableInput | None:
    """The table that fits the target best, if any does."""
    variable = next((each for each in variables if each.type_name == "DataFrame"), None)
    if variable is None:
        return None
    table = names[variable.name]
    if not frames.is_frame(table) or not len(table):
        return None
    sample, parameters = excerpt.smaller(table), signature_of(target).parameters
    words = {word for parameter in parameters for word in words_of(parameter.name)}
    takes_a_table = words & {*_TABLE_WORDS, variable.name} or "DataFrame" in target.header
    columns = [each.name for each in frames.fields(sample)]
    if (shown := _tables_shown(target)) and not any(each <= set(columns) for each in shown):
        return None
    options = _options(parameters, sample, variable.name) if takes_a_table else {}
    if not (calls := inputs.on_table(target, variable, options)):
        return None
    if not takes_a_table and sum(parameter.default is None for parameter in parameters) == 1:
        for name in columns:
            spelt = re.escape(name)
            ways = rf"""\[['"]{spelt}['"]\]|{variable.name}\.{spelt}\b|\b{spelt}\W? column"""
            if re.search(rf"{ways}|column \W?{spelt}\b", target.prose):
                return TableInput(variable.name, sample, target.entry, name)
    # A parameter that is called as a column is takes one of its values.
    takes_values = not takes_a_table and any(each.name in columns for each in parameters)
    return (
        None
        if takes_values
        else TableInput(variable.name, sample, calls[0], others=tuple(calls[1:]))
    )


def _tables_shown(target: Target) -> list[set[object]]:
    """The columns of each table that the user's examples and asserts spell out."""
    own = (tree_of(each.source) for each in target.examples if each.origin == "user")
    others = (node for node in tree_of(target.skeleton).body if has_assert(node))
    trees = [*own, *(node for node in others if target.name in mentioned_names(node))]
    calls = (call for tree in trees for call in nodes_in(tree, ast.Call))
    given = (each for call in calls if last_name(call.func) == "DataFrame" for each in call.args)
    return [set(map(value_of, each.keys)) for each in given if isinstance(each, ast.Dict)]


def _options(parameters: Sequence[Parameter], table: Any, name: str) -> dict[str, list[str]]:
    """For each parameter that may take text, the table's columns and labels, as source."""
    fields = [
        each for each in frames.fields(table) if not each.is_secret and type(each.label) is str
    ]
    fields.sort(key=lambda each: each.is_number)
    firsts = {each.name: each.values([0])[0] for each in fields}
    labels = [repr(value) for value in firsts.values() if type(value) is str]
    needed = [each for each in parameters if each.default is None and not each.starred]
    is_table = {name, *_TABLE_WORDS} - {"column"}
    taker = next(
        (
            p
            for p in needed
            if is_table & {*words_of(p.name)} or _annotation(p).endswith("DataFrame")
        ),
        None,
    )
    options = {}
    for parameter in (each for each in needed if each is not (taker or needed[0])):
        if type(firsts.get(parameter.name)) in (str, int, float, bool):
            options[parameter.name] = [repr(firsts[parameter.name])]
        elif _annotation(parameter) in ("", "str"):
            numbers = [] if parameter.annotation else ["2"]
            options[parameter.name] = [*map(repr, firsts), *labels, *numbers]
    return options


def _annotation(parameter: Parameter) -> str:
    return ast.unparse(parameter.annotation).strip("'") if parameter.annotation else ""
