"""Watch a step from inside its trial, and report on it as JSON."""

from __future__ import annotations

import ast
import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import asdict, dataclass, replace
from typing import Any

from doctest_complete.context import inert
from doctest_complete.preview import Preview
from doctest_complete.source.bindings import changed_names, mentioned_names
from doctest_complete.steps import concerns, frames, showing
from doctest_complete.steps.concerns import Concern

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


@dataclass(frozen=True)
class Report:
    preview: Preview
    digest: str
    concerns: tuple[Concern, ...]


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

    def report(self) -> str:
        figures = [figure for figure in _figures() if figure not in self._older_figures]
        value, drawn = self._value, figures[:MOST_FIGURES]
        is_data = frames.library(value) and str(getattr(value, "dtype", "")) != "object"
        if drawn and not is_data:
            value = None  # It is only what the plotting call gives back.
        source = self._source_of(value)
        changed = [] if source is None else showing.changed_columns(self._before[source], value)
        table = showing.head(value, changed)
        shown = "" if value is None or table else frames.as_text(value, OUTPUT_LENGTH)
        printed = frames.as_text(self._printed.getvalue().rstrip(), OUTPUT_LENGTH)
        output = "\n".join(filter(None, [printed, shown]))
        found = {concern.text: concern for concern in reversed(list(self._concerns(value)))}
        report = Report(
            showing.preview(table, output, drawn, [*self._joins, *self._changes(value, source)]),
            showing.digest(value, output, drawn, is_ordered=self._is_ordered),
            tuple(reversed(found.values())),
        )
        for figure in figures:
            sys.modules["matplotlib.pyplot"].close(figure)
        return json.dumps(asdict(report))

    def _note_join(self, left: Any, right: Any, joined: Any, options: dict[str, Any]) -> None:
        if concern := concerns.uneven_join(left, right, joined, options):
            self._noted.append(concern)
        else:
            self._joins.append(
                f"Joining {len(left):,} and {len(right):,} rows gives {len(joined):,}."
            )

    def _source_of(self, value: Any) -> str | None:
        """The table of which the value is another state: its own, or one with the same columns."""
        columns = {field.name for field in frames.fields(value)}
        for name, table in self._before.items():
            if self._names.get(name) is value:
                return name
            if frames.is_frame(value) and {f.name for f in frames.fields(table)} <= columns:
                return name
        return None

    def _after(self) -> dict[str, Any]:
        names = sorted(mentioned_names(self._tree) & self._names.keys())
        return {name: self._names[name] for name in names if frames.library(self._names[name])}

    def _changes(self, value: Any, source: str | None) -> Iterator[str]:
        after = self._after()
        for name, table in self._before.items():
            if name not in after:
                yield f"`{name}` is no longer a table."
            elif facts := "; ".join(showing.changes(table, after[name])):
                yield f"Changes `{name}`: {facts}."
        is_apart = source and after.get(source) is not value
        if is_apart and (facts := "; ".join(showing.changes(self._before[source or ""], value))):
            yield f"Compared with `{source}`: {facts}."
        for name in sorted(after.keys() - self._before.keys()):
            yield f"Makes `{name}`: {showing.size(after[name])}."

    def _concerns(self, value: Any) -> Iterator[Concern]:
        after = self._after()
        if not _MEANS_GAPS.search(self._code):
            yield from (concern for concern in self._noted if concern.kind == "lost")
        for name, table in self._before.items():
            if name in after and len(table) and not len(after[name]):
                text = f"`{name}` loses all of its {len(table):,} rows."
                yield Concern("emptied", text, f"`{name}` must keep some rows.")
            if not _MEANS_GAPS.search(self._code) and not self._joins:
                for state in (after.get(name), value if self._source_of(value) == name else None):
                    yield from concerns.losses(table, state, self._words)
        yield from (concern for concern in self._noted if concern.kind != "lost")
        yield from concerns.absent_labels(self._tree, [*self._before.values(), *after.values()])
        yield from self._idleness(value, after)

    def _idleness(self, value: Any, after: dict[str, Any]) -> Iterator[Concern]:
        fields = frames.fields(value)
        if frames.library(value) and not len(value):
            yield Concern("doubt", "The result is empty: 0 rows.", "The result must not be empty.")
        elif (isinstance(value, float) and value != value) or (
            fields and all(field.missing() == len(value) for field in fields)
        ):
            yield Concern("doubt", "The result is all missing.", "The result must have values.")
        for name in changed_names(self._tree) & self._before.keys() & after.keys():
            is_same = not any(showing.changes(self._before[name], after[name]))
            if is_same and after[name] is value and self._is_whole_story(name):
                yield Concern(
                    "doubt", f"It changes nothing in `{name}`.", "It must have an effect."
                )

    def _is_whole_story(self, name: str) -> bool:
        """Whether the table's labels, too, are as they were."""
        old, new = (frames.index_fields(table) for table in (self._before[name], self._names[name]))
        return len(old) == len(new) and all(map(frames.Field.equals, old, new))


def _explained(
    loss: Concern, function: Callable[..., Any], arguments: Any, options: dict[str, Any]
) -> Concern:
    """With the library's own complaint, which `errors="coerce"` had silenced."""
    if options.get("errors") == "coerce" and loss.values:
        try:
            function(*arguments, **{**options, "errors": "raise"})
        except Exception as error:
            return replace(loss, cause=frames.as_text(error, OUTPUT_LENGTH))
    return loss


def _figures() -> list[Any]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
