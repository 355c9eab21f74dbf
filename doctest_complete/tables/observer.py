"""Watch a step from inside its trial, and report on it."""

from __future__ import annotations

import ast
import inspect
import io
import linecache
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from numbers import Number
from typing import Any, Literal
from unittest import mock

from doctest_complete.source import inert
from doctest_complete.source.bindings import bound_names, changed_names, mentioned_names
from doctest_complete.source.credentials import Credentials, in_columns
from doctest_complete.source.flow import Flow
from doctest_complete.source.references import through_functions
from doctest_complete.tables import concerns, frames, history, showing, sources
from doctest_complete.tables.aftermath import Aftermath
from doctest_complete.tables.concerns import Concern
from doctest_complete.tables.displaying import bundle_of
from doctest_complete.tables.frames import Field
from doctest_complete.tables.hooks import JOINS, OBSERVER, READERS, with_hooks
from doctest_complete.tables.likeness import fingerprint
from doctest_complete.tables.losses import Conversions, passed_over
from doctest_complete.tables.matching import in_one_order, with_keys
from doctest_complete.tables.showing import Change
from doctest_complete.tables.statements import table_behind_rows
from doctest_complete.values.preview import Preview
from doctest_complete.values.words import listed, words_in

OUTPUT_LENGTH = 2000
MOST_FIGURES = 4
KEY_LENGTH = 80
#: A lazy frame may not fit in memory.
LAZY_VALUES = 50_000_000
ANY_ORDER = "Its rows are shown sorted, but may come in any order."
_FILENAME = "<step>"
_HIDE_NOTHING = "Fix the cause of the error, and do not hide it."


@dataclass(frozen=True)
class Observation:
    preview: Preview
    digest: str
    concerns: tuple[Concern, ...]
    #: The notebook's tables and databases that it read.
    read: tuple[str, ...] = ()
    #: The traceback, where it is the observer that failed.
    crash: str = ""
    #: How its last expression has to be written, for the notebook to show it well and once.
    ending: str = ""

    @property
    def only_loses(self) -> bool:
        """Whether lost values are the one harm that it does, which the user may accept."""
        return {concern.kind for concern in self.concerns} - {"doubt"} == {"lost"}


class Observer:
    """Made just before the step's code, which gets copies of the tables and lists that it names."""

    def __init__(self, names: dict[str, Any], code: str) -> None:
        self._names, self._tree, self._words = names, ast.parse(code), words_in(code)
        self.conversions = Conversions()
        self._used = through_functions(mentioned_names(self._tree), names)
        mentioned = self._used & names.keys()
        self._before = self._tables()
        copies = {id(table): frames.copied(table) for table in self._before.values()}
        copies |= {id(names[n]): copy(names[n]) for n in mentioned if inert.is_container(names[n])}
        # Two names for one table stay so.
        for book in (copies[id(names[n])] for n in mentioned if frames.sheets_in(names[n])):
            sheets = frames.sheets_in(book).items()
            book.update({key: copies.get(id(old), old) for key, old in sheets})
        names.update({name: copies[id(old)] for name, old in names.items() if id(old) in copies})
        if inert.home(names.get("display")) != "__main__":
            names["display"] = self.show
        # SQL names a table in a string.
        in_sql = {b for a, b in pairwise(self._words) if a.lower() in ("from", "join")}
        inputs = through_functions(Flow(self._tree.body).inputs, names)
        inputs |= in_sql - bound_names(self._tree)
        data = [n for n in history.data_in(names) if not inert.is_container(names[n])]
        self._read = tuple(name for name in data if name in inputs)
        self._aftermath = Aftermath(names, code, inputs)
        in_reach = {*self._words, *self._used}.intersection(data)
        self._secrets = {each for name in in_reach for each in sources.secrets_in(names[name])}
        self._bundles: list[Mapping[str, Any]] = []
        self._value: Any = None
        self._noted: list[Concern] = []
        self._joins: list[str] = []
        self._remarks: list[str] = []
        self._left_out: list[Field] = []
        self._older_figures, self._drawn = _figures(), list[Any]()
        sys.stdout = self._printed = io.StringIO()

    def show(self, *values: Any, raw: bool = False, **options: Any) -> None:
        """As `display`. What cannot be shown raises here, in the step's own code."""
        for value in (value for value in values if value is not None):
            if sources.kind_of(value) == sources.LAZY:
                most = LAZY_VALUES // max(len(value.collect_schema()), 1)
                if len(value := value.head(most).collect()) == most:
                    self._remarks.append(f"Only its first {most:,} rows were tried.")
            if bundle := value if raw else self._bundle(value):
                self._bundles.append(bundle)
            self._value = None if bundle else value

    def _bundle(self, value: Any) -> dict[str, Any]:
        """Matplotlib's figures are shown at the end, once each."""
        return {} if inert.home(value).startswith(("matplotlib", "seaborn")) else bundle_of(value)

    def caught(self, kind: Literal["spoilt", "doubt"] = "spoilt") -> None:
        """Called in an ``except`` that some of the step's work has ended in."""
        text = f"It hides {type(sys.exc_info()[1]).__name__}, and so leaves its work undone."
        self._noted.append(Concern(kind, text, _HIDE_NOTHING))

    def skipped(self) -> None:
        """Called where a fix's new ``if`` passes over a statement of the cell."""
        self._noted.append(Concern("doubt", "Its new `if` skips what the cell did.", _HIDE_NOTHING))

    def watch(self, function: Callable[..., Any], name: str) -> Callable[..., Any]:
        """The function, with an eye on what goes in and what comes out."""

        def watched(*arguments: Any, **options: Any) -> Any:
            result = function(*arguments, **options)
            owner, given = getattr(function, "__self__", None), [*arguments, *options.values()]
            tables = [v for v in (owner, *given) if frames.library(v) or sources.is_table(v)]
            # A stream can be read only once.
            if name.startswith(READERS) and not any(hasattr(each, "read") for each in given):
                self._noted += passed_over(partial(function, *arguments), options)
            if options.get("numeric_only"):
                self._note_left_out(owner, result)
            elif name == "str":
                self._remarks += concerns.not_text(owner, result)
                if getattr(function, "__name__", "") == "extract":
                    self._remarks += concerns.unmatched(owner, result)
            elif name == "astype":
                self._note_ignored(function, arguments, options)
            elif name not in JOINS:
                self.conversions.note(name, owner, arguments, result)
            elif len(tables) > 1 and sources.is_table(result):
                by_name = _by_name(function, arguments) | options
                said, concern = concerns.of_a_join(tables[0], tables[1], result, by_name)
                self._joins.append(said)
                self._noted += filter(None, [concern])
            return result

        return watched

    def draw(self) -> None:
        """As the notebook does when a cell ends."""
        self._drawn = [figure for figure in _figures() if figure not in self._older_figures]
        if inert.home(self._value) == "matplotlib.figure" and self._value not in self._drawn:
            self._drawn.append(self._value)
        self._bundles += map(bundle_of, self._drawn[:MOST_FIGURES])

    def report(self) -> Observation:
        value, figures = self._value, self._drawn
        is_rich = len(self._bundles) > len(figures[:MOST_FIGURES])
        is_data = frames.library(value) and str(getattr(value, "dtype", "")) != "object"
        if figures and not (is_data or isinstance(value, Number | str)):
            value = None  # It is only what the plotting call gives back.
        changes = self._changes(value)
        secrets = self._secrets.union(*map(in_columns, self._before.values()))
        # A count of such a column has its name too.
        made = (each for table in self._after.values() for each in in_columns(table))
        secrets.update(each for each in made if not each.isdigit())
        own = next((change for change in changes if change.after is value), None)
        ordered = value if own and own.replaced else in_one_order(value, self._words)
        self._remarks += [] if ordered is value or len(value) < 2 else [ANY_ORDER]
        keyed = with_keys(ordered, self._words)
        table = showing.head(keyed, own, secrets)
        shown = "" if value is None or table else showing.shown_as(value, OUTPUT_LENGTH, secrets)
        printed = frames.as_text(self._printed.getvalue().rstrip(), OUTPUT_LENGTH)
        credentials = Credentials()
        credentials.add(secrets)
        output = credentials.mask("\n".join(filter(None, [printed, shown])))
        found = {c.text: c for c in reversed(list(self._concerns(value, changes)))}
        report = Observation(
            showing.preview(table, output, list(self._summary(changes)), self._bundles),
            "" if is_rich else self._digest(value, keyed, changes, output),
            tuple(reversed(found.values())),
            self._read,
            ending=self._ending(),
        )
        for figure in figures:
            sys.modules["matplotlib.pyplot"].close(figure)
        return report

    def _ending(self) -> str:
        value = self._value
        if any(value is figure and figure not in self._older_figures for figure in _figures()):
            return "{};"
        has_lines = isinstance(value, str) and "\n" in value.strip()
        return "print({})" if has_lines or (_only_prints(value) and not self._drawn) else ""

    def _digest(self, value: Any, keyed: Any, changes: list[Change], output: str) -> str:
        """It is empty where the step's work is out of sight."""
        tables, printed = self._after.items(), self._printed.getvalue()
        made = {n: table for n, table in tables if n not in self._before and table is not value}
        results = sorted(fingerprint([each]) for each in self._aftermath.results(made, output))
        effects = [*self._aftermath.on_variables(changes, value), *results]
        is_blank = value is None and not (effects or printed or self._drawn)
        # What such an object prints, as a graph does, is no more than a summary.
        is_opaque = printed and any(_only_prints(self._names.get(name)) for name in self._used)
        if is_blank or is_opaque or self._aftermath.is_unseen or not all(results):
            return ""
        return fingerprint([keyed, *effects], printed, self._drawn)

    def _note_ignored(self, astype: Any, arguments: Any, options: dict[str, Any]) -> None:
        """Told to ignore errors, it gives back all of a column as it was."""
        try:
            if options.get("errors") == "ignore":
                astype(*arguments, **{**options, "errors": "raise"})
        except (ValueError, TypeError):
            self.caught()

    def _note_left_out(self, owner: Any, result: Any) -> None:
        """The `owner` is a table, or its groups. These have no public name for their columns."""
        table = owner if frames.library(owner) else getattr(owner, "_selected_obj", None)
        kept = {field.name for field in (*frames.index_fields(result), *frames.fields(result))}
        fields = frames.fields(table) if frames.is_frame(table) else []
        self._left_out += (field for field in fields if field.is_text and field.name not in kept)

    @cached_property
    def _after(self) -> dict[str, Any]:
        """Only for the report, once the step has run."""
        return self._tables()

    def _tables(self) -> dict[str, Any]:
        """Those that the code or its helpers name, alone or in a dict, as they are now."""
        found: dict[str, Any] = {}
        for name in sorted(self._used & self._names.keys()):
            found[name] = self._names[name]
            for key, sheet in frames.sheets_in(found[name]).items():
                found[f"{name}[{frames.as_text(repr(key), KEY_LENGTH)}]"] = sheet
        tensors = {n: inert.as_array(v.clone()) for n, v in found.items() if inert.is_tensor(v)}
        return {name: value for name, value in (found | tensors).items() if frames.library(value)}

    def _changes(self, value: Any) -> list[Change]:
        """To each table; and from one to the value, where that has all of its columns."""
        after = self._after
        kept = {name: table for name, table in self._before.items() if name in after}
        changes = [Change(name, table, after[name], self._words) for name, table in kept.items()]
        if (
            frames.is_frame(value)
            and not self._joins
            and all(c.after is not value for c in changes)
        ):
            columns = {field.name for field in frames.fields(value)}
            nearest = sorted(self._before.items(), key=lambda each: len(each[1]) != len(value))
            for name, table in nearest:
                if name in self._used and {field.name for field in frames.fields(table)} <= columns:
                    return [Change(name, table, value, self._words, is_apart=True), *changes]
        return changes

    def _summary(self, changes: list[Change]) -> Iterator[str]:
        after = self._after
        yield from (*self._joins, *self._remarks)
        if left_out := list(dict.fromkeys(f"`{field.name}`" for field in self._left_out)):
            yield f"It leaves out the text in {listed(left_out)}."
        for change in (each for each in changes if each.facts):
            verb = "Compared with" if change.is_apart else "Changes"
            yield f"{verb} `{change.name}`: {'; '.join(change.facts)}."
        yield from self._aftermath.on_databases()
        for name in self._aftermath.altered():
            if sources.kind_of(self._names.get(name)) == sources.LAZY:
                yield f"Changes `{name}`, which is lazy and so is not compared."
        for name in sorted(self._before.keys() - after.keys()):
            yield f"`{name}` is no longer a table."
        for name in sorted(after.keys() - self._before.keys() - {"_"}):
            yield f"Makes `{name}`: {showing.size(after[name])}."

    def _concerns(self, value: Any, changes: list[Change]) -> Iterator[Concern]:
        yield from self._noted
        for name in sorted(changed_names(self._tree) & self._names.keys()):
            yield from concerns.broken_plan(name, self._names[name])
        yield from concerns.unread_numbers(self._left_out)
        yield from self.conversions.concerns(changes)
        worked_on = {*changed_names(self._tree), *map(table_behind_rows, self._tree.body)}
        unchanged = worked_on - {change.name for change in changes if change.facts}
        yield from concerns.lost_rows(changes)
        for name in (name for name in self._before if self._names.get(name, ...) is None):
            yield from concerns.emptied(name, self._tree)
        for change in changes:
            yield from concerns.of_a_change(change)
            if change.after is value and change.name in unchanged:
                text = f"It changes nothing in `{change.name}`."
                yield Concern("doubt", text, "It must have an effect.")
        if all(change.after is not value for change in changes):
            yield from concerns.split_labels([*frames.index_fields(value), *frames.fields(value)])
        known = [*self._before.values(), *self._after.values()]
        yield from concerns.absent_labels(self._tree, known)
        yield from concerns.blankness(value)
        yield from concerns.uncalled(value)
        if not {"read_csv", "read_table", "read_excel"}.isdisjoint(self._words):
            yield from concerns.misread(value)


def observed(names: dict[str, Any], code: str, broken: str = "") -> Observation:
    """In a trial: run a step's statements under watch. They may be a fix of a `broken` cell."""
    linecache.cache[_FILENAME] = (len(code), None, code.splitlines(keepends=True), _FILENAME)
    observer = names[OBSERVER] = Observer(names, code)
    # Libraries show things through IPython's own `display`.
    with observer.conversions.watching(names), mock.patch("IPython.display.display", observer.show):
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        if awaited := eval(compile(with_hooks(code, broken), _FILENAME, "exec", flags), names):
            import asyncio

            asyncio.run(awaited)
        observer.draw()
    try:
        return observer.report()
    except Exception:
        return Observation(Preview(), "", (), crash=traceback.format_exc())


def _only_prints(value: object) -> bool:
    kind: Any = type(value)
    return kind.__repr__ is object.__repr__ and kind.__str__ is not object.__str__


def _by_name(function: Callable[..., Any], arguments: Sequence[Any]) -> dict[str, Any]:
    """What its parameters get from these arguments, or by default."""
    defaults = {name: each.default for name, each in inspect.signature(function).parameters.items()}
    return defaults | dict(zip(defaults, arguments, strict=False))


def _figures() -> list[Any]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
