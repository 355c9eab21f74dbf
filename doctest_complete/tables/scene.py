"""What a step may use and what the model is told of it, read once from the notebook."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from doctest_complete.source.imports import USUAL_IMPORTS
from doctest_complete.tables import frames, history
from doctest_complete.tables.data import describe_data
from doctest_complete.tables.deciding import DATA_FILE, Wish, column_stems, named, stems
from doctest_complete.tables.describing import describe
from doctest_complete.tables.history import Last, Names
from doctest_complete.tables.privacy import Disguise, public_labels
from doctest_complete.values.told import Pick, Sendable, Told
from doctest_complete.values.words import shortened, words_in

MOST_TABLES = 4
LAST_STEP_LENGTH = 500


@dataclass(frozen=True)
class Scene:
    #: The variables and files that the step is about, as the model is told.
    description: Sendable = Sendable("")
    #: The cell that the words follow on from.
    last_step: str = ""
    #: What hides the data in that cell, and in one that is to be fixed.
    disguise: Callable[[], Disguise] = Disguise
    #: The variables that are described, and the tables of which the user must choose one.
    subjects: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    #: Every name that the notebook binds; those of modules; those of values; those of data.
    names: frozenset[str] = frozenset()
    modules: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()
    data: frozenset[str] = frozenset()
    #: For a name that is not bound, the statement to put before code that uses it.
    supplies: Mapping[str, str] = field(default_factory=dict)
    #: What the user asked for, where the last step came from a prompt.
    last_words: str = ""


def scene_of(wish: Wish, names: Names, pick: Pick, folder: Path) -> Scene:
    data, last = history.data_in(names), history.last_step(names)
    code = wish.lead or wish.broken
    in_code = [name for name in dict.fromkeys(words_in(code)) if name in data]
    subjects = [*named(wish.words, data), *in_code]
    files = DATA_FILE.findall(wish.words)
    follows = not code and (wish.refers_back or not (subjects or files))
    supplies = {name: line for name, line in USUAL_IMPORTS.items() if name not in names}
    if wish.refers_back and not code:
        subjects += [name for name in (last.name, *last.sources) if name]
    choices: list[str] = []
    if subjects or not (files or wish.lead):
        subjects, choices = _fitting(f"{wish.words} {wish.broken}", subjects, data, last)
    if wish.broken:  # Its code says which it means, though perhaps with a misspelt name.
        subjects, choices = subjects or choices, []
    values = {name: data[name] for name in subjects[:MOST_TABLES]}
    follows = follows and not {last.name, *last.sources}.isdisjoint(values)
    last_code = last.code if follows and (wish.refers_back or not last.name) else ""
    if last_code and last.expression:
        name = next(n for i in count(1) if (n := f"result{i if i > 1 else ''}") not in names)
        supplies[name] = last_code = f"{name} = {last.expression}"
        values[name] = last.value
    others = [n for n in named(f"{wish.words} {code}", names) if n not in data and n[0] != "_"]
    labels, said = cache(partial(public_labels, names)), f"{wish.words} {wish.lead}"

    def description(with_values: bool) -> str:
        words = f"{said} {wish.broken}" if with_values or wish.broken in wish.prompt else said
        public = () if with_values else labels()
        lines = [
            *(_variable(name, value, words, with_values, public) for name, value in values.items()),
            *(_other(name, names[name], with_values) for name in others[:MOST_TABLES]),
            *(_file(folder, name) for name in files if with_values),
            f"Tables are {'polars' if 'pl' in names else 'pandas'} DataFrames." if files else "",
        ]
        return "\n\n".join(filter(None, lines))

    unseen = "\n".join([last_code, "" if wish.broken in wish.prompt else wish.broken])
    return Scene(
        pick(Told.by(description)),
        last_code if len(last_code) <= LAST_STEP_LENGTH else "",
        cache(lambda: Disguise(unseen, {*labels(), *words_in(said)})),
        tuple(values),
        tuple(choices),
        frozenset(names),
        frozenset(name for name in names if type(names[name]) is ModuleType and name[0] != "_"),
        frozenset(name for name in names if _is_value(names[name])),
        frozenset(data),
        supplies,
    )


def described(names: Names, lead: str, made: Sequence[str], words: str, with_values: bool) -> str:
    """In a trial: the variables that the user's own lines made, those in the words first."""
    latest = [name for name in reversed(list(names)) if name in made and _is_value(names[name])]
    chosen = list(dict.fromkeys([*named(words, latest), *latest]))[:MOST_TABLES]
    labels = () if with_values else public_labels(names, [lead])
    return "\n\n".join(
        _variable(name, names[name], f"{words} {lead}", with_values, labels) for name in chosen
    )


def _fitting(
    words: str, subjects: list[str], data: Names, last: Last
) -> tuple[list[str], list[str]]:
    """The subjects, with tables for the columns that they lack; and any that fit equally."""
    tables = {name: value for name, value in data.items() if frames.library(value)}
    meant = stems(words) - stems(" ".join(subjects))
    hits = {n: meant & stems(n).union(*column_stems(table)) for n, table in tables.items()}
    subjects = list(dict.fromkeys(subjects))
    while tables:
        wanted = meant.difference(*(hits.get(name, ()) for name in subjects))
        scores = {n: (len(hits[n] & wanted), frames.is_frame(tables[n])) for n in tables}
        best = [name for name in tables if scores[name] == max(scores.values())]
        if subjects and not hits[best[0]] & wanted:
            break
        best = list({id(tables[name]): name for name in reversed(best)}.values())[::-1]
        # The table in hand wins a tie, but not one that was merely the last to be loaded.
        in_hand = [name for name in best if name in (last.name, *last.sources) and last.sources]
        best = [last.name] if last.name in in_hand else in_hand or best
        if len(best) > 1 and not subjects:
            return [], best
        subjects.append(best[0])
    return subjects, []


def _variable(
    name: str, value: Any, words: str, with_values: bool, labels: Collection[str] = ()
) -> str:
    if frames.library(value):
        return describe(name, value, words, with_values, labels)
    return describe_data(name, value, (), with_values).removeprefix("# ")


def _other(name: str, value: Any, with_values: bool) -> str:
    if type(value) is FunctionType:
        is_written = with_values or value.__doc__ in value.__code__.co_consts
        summary = (inspect.getdoc(value) or "").partition("\n")[0] if is_written else ""
        return f"{name}({', '.join(inspect.signature(value).parameters)}): a function. {summary}"
    return _variable(name, value, "", with_values) if _is_value(value) else ""


def _is_value(value: object) -> bool:
    return not callable(value) and type(value) is not ModuleType


def _file(folder: Path, name: str) -> str:
    path = folder / Path(name).expanduser()
    with suppress(OSError):
        if path.suffix in (".csv", ".tsv", ".jsonl") and path.is_file():
            with path.open(encoding="utf-8", errors="replace") as file:
                rows = file.read(4000).splitlines()[:2]
            is_secret = frames.Field("".join(rows[:1]), None).is_secret
            shown = (shortened(row, 200) for row in rows[: 1 if is_secret else None])
            return "\n".join([f"The file {name} begins:", *shown])
    return ""
