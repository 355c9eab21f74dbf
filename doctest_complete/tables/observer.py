"""Watch a step from inside its trial, and report on it."""

from __future__ import annotations

import ast
import io
import linecache
import re
import sys
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from doctest_complete.source import inert
from doctest_complete.source.bindings import changed_names, mentioned_names
from doctest_complete.tables import concerns, frames, showing
from doctest_complete.tables.concerns import Concern
from doctest_complete.values.preview import Preview

JOINS = ("merge", "join")
#: These can lose values on the way to an outcome, such as a sum, that no longer shows it.
CONVERSIONS = ("to_numeric", "to_datetime", "to_timedelta", "map", "with_columns", "select")
#: Code that calls one of these leaves gaps by design, or looks for them.
_MEANS_GAPS = re.compile(
    r"\.(?:shift|diff|pct_change|rolling\w*|reindex|pivot\w*|unstack|when|isna|isnull|is_null)\("
)
_FILLS_GAPS = re.compile(r"\b(?:fillna|fill_null|combine_first|coalesce)\([a-z\[]")
OUTPUT_LENGTH = 2000
MOST_FIGURES = 4
_FILENAME = "<step>"


@dataclass(frozen=True)
class Observation:
    preview: Preview
    digest: str
    concerns: tuple[Concern, ...]


@dataclass(frozen=True, eq=False)
class _State:
    """A table before the step and after it."""

    name: str
    before: Any
    after: Any
    #: Whether the later one is only shown, so that the variable stays as it was.
    is_apart: bool = False

    @cached_property
    def change(self) -> showing.Change:
        return showing.change(self.before, self.after)


class Observer:
    """Made just before the step's code, which gets copies of the tables and lists that it names."""

    def __init__(self, names: dict[str, Any], code: str, is_ordered: bool) -> None:
        self._names, self._tree, self._is_ordered = names, ast.parse(code), is_ordered
        self._code, self._words = code, re.findall(r"\w+", code)
        self._words += [n.value for n in ast.walk(self._tree) if isinstance(n, ast.Constant)]
        mentioned = sorted(mentioned_names(self._tree) & names.keys())
        self._before = {name: names[name] for name in mentioned if frames.library(names[name])}
        names.update({name: frames.copied(table) for name, table in self._before.items()})
        names.update({n: copy(names[n]) for n in mentioned if inert.is_container(names[n])})
        names["display"] = self.show
        self._value: Any = None
        self._noted: list[Concern] = []
        self._joins: list[str] = []
        self._older_figures = _figures()
        sys.stdout = self._printed = io.StringIO()

    def show(self, value: Any) -> None:
        self._value = value

    def watch(self, function: Callable[..., Any], name: str) -> Callable[..., Any]:
        """The function, with an eye on what goes in and what comes out."""

        def watched(*arguments: Any, **options: Any) -> Any:
            result = function(*arguments, **options)
            given = [getattr(function, "__self__", None), *arguments, *options.values()]
            tables = list(filter(frames.library, given))
            if name in JOINS and len(tables) > 1 and frames.is_frame(result):
                self._note_join(tables[0], tables[1], result, options)
            elif tables and frames.library(result) and not _FILLS_GAPS.search(self._code):
                for loss in concerns.losses(tables[0], result, self._words):
                    self._noted.append(_explained(loss, function, arguments, options))
            return result

        return watched

    def report(self) -> Observation:
        figures = [figure for figure in _figures() if figure not in self._older_figures]
        value, drawn = self._value, figures[:MOST_FIGURES]
        is_data = frames.library(value) and str(getattr(value, "dtype", "")) != "object"
        if drawn and not is_data:
            value = None  # It is only what the plotting call gives back.
        states = self._states(value)
        table = showing.head(
            value, [c for s in states if s.after is value for c in s.change.columns]
        )
        shown = "" if value is None or table else frames.as_text(value, OUTPUT_LENGTH)
        printed = frames.as_text(self._printed.getvalue().rstrip(), OUTPUT_LENGTH)
        output = "\n".join(filter(None, [printed, shown]))
        found = {c.text: c for c in reversed(list(self._concerns(value, states)))}
        report = Observation(
            showing.preview(table, output, drawn, list(self._changes(states))),
            showing.digest(value, output, drawn, is_ordered=self._is_ordered),
            tuple(reversed(found.values())),
        )
        for figure in figures:
            sys.modules["matplotlib.pyplot"].close(figure)
        return report

    def _note_join(self, left: Any, right: Any, joined: Any, options: dict[str, Any]) -> None:
        if concern := concerns.uneven_join(left, right, joined, options):
            self._noted.append(concern)
        self._joins.append(f"Joining {len(left):,} and {len(right):,} rows gives {len(joined):,}.")

    def _after(self) -> dict[str, Any]:
        names = sorted(mentioned_names(self._tree) & self._names.keys())
        return {name: self._names[name] for name in names if frames.library(self._names[name])}

    def _states(self, value: Any) -> list[_State]:
        """Each table as it is now; and the value, where it has all the columns of one."""
        after = self._after()
        states = [_State(n, table, after[n]) for n, table in self._before.items() if n in after]
        if frames.is_frame(value) and not self._joins and all(s.after is not value for s in states):
            columns = {field.name for field in frames.fields(value)}
            for name, table in self._before.items():
                if {field.name for field in frames.fields(table)} <= columns:
                    return [_State(name, table, value, is_apart=True), *states]
        return states

    def _changes(self, states: list[_State]) -> Iterator[str]:
        after = self._after()
        yield from self._joins
        for state in states:
            if facts := "; ".join(state.change.facts):
                yield f"{'Compared with' if state.is_apart else 'Changes'} `{state.name}`: {facts}."
        for name in sorted(self._before.keys() - after.keys()):
            yield f"`{name}` is no longer a table."
        for name in sorted(after.keys() - self._before.keys()):
            yield f"Makes `{name}`: {showing.size(after[name])}."

    def _concerns(self, value: Any, states: list[_State]) -> Iterator[Concern]:
        means_gaps = _MEANS_GAPS.search(self._code)
        yield from (concern for concern in self._noted if concern.kind != "lost" or not means_gaps)
        for state in states:
            name = state.name
            if len(state.before) and not len(state.after) and not state.is_apart:
                text = f"`{name}` loses all of its {len(state.before):,} rows."
                yield Concern("spoilt", text, f"`{name}` must keep some rows.")
            if state.change.columns and not means_gaps and not self._joins:
                tables = state.before, state.after
                lost = list(concerns.losses(*tables, self._words, state.change.columns))
                yield from lost or concerns.gaps(*tables, self._words)
            written = [f for f in frames.fields(state.after) if f.name in state.change.columns]
            yield from concerns.split_labels(written)
            is_meant = state.after is value and name in changed_names(self._tree)
            if is_meant and not state.change.facts:
                yield Concern(
                    "doubt", f"It changes nothing in `{name}`.", "It must have an effect."
                )
        if all(state.after is not value for state in states):
            yield from concerns.split_labels([*frames.index_fields(value), *frames.fields(value)])
        known = [*self._before.values(), *self._after().values()]
        yield from concerns.absent_labels(self._tree, known)
        yield from concerns.blankness(value)
        if not {"read_csv", "read_table", "read_excel"}.isdisjoint(self._words):
            yield from concerns.misread(value)


def observed(names: dict[str, Any], code: str, is_ordered: bool) -> Observation:
    """In a trial: run a step's statements under watch."""
    tree = ast.parse(code)
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(attr=name)) if name in (*JOINS, *CONVERSIONS):
                node.func = _call("watch", node.func, ast.Constant(name))
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        last.value = _call("show", last.value)
    linecache.cache[_FILENAME] = (len(code), None, code.splitlines(keepends=True), _FILENAME)
    observer = names["_step"] = Observer(names, code, is_ordered)
    exec(compile(ast.fix_missing_locations(tree), _FILENAME, "exec"), names)
    return observer.report()


def _call(method: str, first: ast.expr, *others: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name("_step", ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, [first, *others], []), first)


def _explained(
    loss: Concern, function: Callable[..., Any], arguments: Any, options: dict[str, Any]
) -> Concern:
    """With the library's own complaint, which `errors="coerce"` had silenced."""
    if options.get("errors") == "coerce" and loss.kind == "lost" and loss.values:
        try:
            function(*arguments, **{**options, "errors": "raise"})
        except Exception as error:
            return replace(loss, cause=frames.as_text(error, OUTPUT_LENGTH))
    return loss


def _figures() -> list[Any]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
