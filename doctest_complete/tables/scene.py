"""What a step may use and what the model is told of it, read once from the notebook."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from types import FunctionType, ModuleType

from doctest_complete.source import inert
from doctest_complete.source.imports import USUAL_IMPORTS
from doctest_complete.source.prose import DATA_FILE
from doctest_complete.tables import frames, history, sources
from doctest_complete.tables.data import describe_data
from doctest_complete.tables.deciding import AS_FUNCTION, Wish
from doctest_complete.tables.describing import Describer
from doctest_complete.tables.frames import Field
from doctest_complete.tables.history import Names
from doctest_complete.tables.labels import public_labels
from doctest_complete.tables.privacy import Disguise
from doctest_complete.tables.transcript import Transcript, transcript_of
from doctest_complete.values.told import Pick, Sendable, Told
from doctest_complete.values.words import mentions, words_in

#: The share of a model's window that the notebook may take, in characters for each token.
CHARACTERS_PER_TOKEN_OF_WINDOW = 1.5
#: However large the window is.
MOST_CHARACTERS = 24_000
MOST_NAMED_COLUMNS = 8
MOST_MADE = 4


@dataclass(frozen=True)
class Scene:
    #: The notebook's cells with their notes, and then what is true of the kernel now.
    notebook: Sendable = Sendable("")
    now: Sendable = Sendable("")
    #: What hides the data in those cells, and in one that is to be fixed.
    disguise: Disguise = field(default_factory=Disguise)
    #: Every name that the notebook binds; those of modules; those of values; those of data.
    names: frozenset[str] = frozenset()
    modules: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()
    data: frozenset[str] = frozenset()
    #: For a name that is not bound, the statement to put before code that uses it.
    supplies: Mapping[str, str] = field(default_factory=dict)
    #: What the user asked for, where the last step came from a prompt.
    last_words: str = ""
    #: For each table, the levels of its index that the model may know of.
    indexes: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def remark_on(self, code: str, diagnosis: str) -> str:
        """A bare KeyError does not say that its column has become the index."""
        return "".join(
            f" {label!r} is not a column of `{name}`: it is `{name}.index`."
            for name, labels in self.indexes.items()
            for label in labels
            if mentions(code, name) and f"KeyError: {label!r}" in diagnosis
        )


def room_for(window: int) -> int:
    return min(int(window * CHARACTERS_PER_TOKEN_OF_WINDOW), MOST_CHARACTERS)


def scene_of(wish: Wish, names: Names, pick: Pick, folder: Path, window: int, reader: str) -> Scene:
    data, read = history.data_in(names), list[Transcript]()

    def notebook(with_values: bool) -> str:
        read.append(transcript_of(names, with_values, room_for(window), reader))
        return read[0].text

    def now(with_values: bool) -> str:
        transcript, said = read[0], f"{wish.words} {wish.lead}"
        transcript.sent.add(wish.words)
        if with_values or wish.broken in wish.prompt:
            said += f" {wish.broken}"
        else:
            public = {*transcript.describer.labels, *words_in(said), *data}
            transcript.disguise.learn(wish.broken, public, allows_slips=True)
        files = DATA_FILE.findall(wish.words)
        lines = [
            _tables(_indexes(data, transcript.describer)),
            *islice(_named(said, data, transcript.describer), MOST_NAMED_COLUMNS),
            *(
                sources.describe_file(folder / Path(f).expanduser(), f)
                for f in files
                if with_values
            ),
            f"Tables are {'polars' if 'pl' in names else 'pandas'} DataFrames." if files else "",
            *_unshown(said, names, f"{transcript.text} {' '.join(data)}", with_values),
        ]
        return "\n".join(filter(None, lines))

    return Scene(
        pick(Told.by(notebook)),
        pick(Told.by(now)),
        read[0].disguise,
        frozenset(names),
        frozenset(name for name in names if type(names[name]) is ModuleType and name[0] != "_"),
        frozenset(name for name in names if _is_value(names[name])),
        frozenset(data),
        {name: line for name, line in USUAL_IMPORTS.items() if name not in names},
        history.last_step(names).words if AS_FUNCTION.fullmatch(wish.words) else "",
        _indexes(data, read[0].describer),
    )


def described(names: Names, lead: str, made: Sequence[str], words: str, with_values: bool) -> str:
    """In a trial: the variables that the user's own lines made, those in the words first."""
    latest = [name for name in reversed(list(names)) if name in made and _is_value(names[name])]
    latest.sort(key=lambda name: not mentions(words, name))
    labels = () if with_values else {*public_labels(names, [lead]), *words_in(f"{words} {lead}")}
    describer = Describer(with_values, labels)
    return "\n".join(describer.note(name, names[name]) for name in latest[:MOST_MADE])


def _indexes(data: Names, describer: Describer) -> dict[str, list[str]]:
    return {
        name: [level.name for level in frames.index_fields(value) if describer.is_public(level)]
        for name, value in data.items()
        if not inert.is_container(value)
    }


def _tables(indexes: Mapping[str, Sequence[str]]) -> str:
    """Each by its name, with its index: a column that has become one is the commonest slip."""
    tables = [
        f"{name} (indexed by {', '.join(map(repr, levels))})" if levels else name
        for name, levels in indexes.items()
    ]
    return f"Data: {', '.join(tables)}." if tables else ""


def _named(words: str, data: Names, describer: Describer) -> Iterator[str]:
    """The columns that the words name: any not yet described, and any that one table alone has."""
    lower, seen = words.lower(), set[str]()
    tables = [name for name in data if frames.is_frame(data[name])]
    for name in reversed(tables):
        labels = (label for label in data[name].columns if type(label) is str and label not in seen)
        for label in labels:
            # A label that is not public is named only as the user has spelt it.
            field = Field(label, None)
            is_named = mentions(words, label) or (
                describer.is_public(field) and mentions(lower, label.lower().replace("_", " "))
            )
            for column in frames.fields(data[name][label])[:1] if is_named else ():
                seen.add(label)
                if not describer.knows(column):
                    yield describer.column(name, column)
                elif sum(label in data[other].columns for other in tables) == 1 < len(tables):
                    yield f"Only `{name}` has the column {label!r}."


def _unshown(words: str, names: Names, shown: str, with_values: bool) -> Iterator[str]:
    """The functions and constants that the words name, and that no cell in sight defines."""
    known = set(words_in(shown))
    for name in dict.fromkeys(words_in(words)):
        if name in known or name not in names or name.startswith("_") or name in ("In", "Out"):
            continue
        if type(value := names[name]) is FunctionType:
            yield f"{name}({', '.join(inspect.signature(value).parameters)}) is a function."
        elif _is_value(value):
            yield describe_data(name, value, (), with_values).removeprefix("# ")


def _is_value(value: object) -> bool:
    return not callable(value) and type(value) is not ModuleType
