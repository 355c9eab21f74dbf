"""The notebook as a model reads it: the cells that ran, with notes on what they made.

It only grows at its end, so that a server need not read its start again. A note is written when
a request needs it or the model reads ahead, so no ordinary cell pays for it. It follows the last
cell that has the variable.
"""

from __future__ import annotations

import ast
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import accumulate
from types import ModuleType
from typing import Any

from doctest_complete.source import inert
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.credentials import MASK, in_column
from doctest_complete.source.syntax import Definition
from doctest_complete.tables import frames, history, sources
from doctest_complete.tables.describing import Describer
from doctest_complete.tables.history import Names, PastCell
from doctest_complete.tables.labels import public_labels
from doctest_complete.tables.privacy import Disguise
from doctest_complete.values.words import words_in

CELL_LENGTH = 600
#: Of a longer literal, the first items show enough.
MOST_ITEMS = 5
#: While the kernel is idle, no table with more values is looked at, lest a cell wait for that.
QUICK_VALUES = 500_000

#: A transcript's reader is a remote model's name, or the embedded model with or before a request.
EMBEDDED, AHEAD = "embedded", "ahead"
#: The transcripts of the notebook that was last asked about, by what they may show and hold.
_kept: dict[tuple[bool, int, str], Transcript] = {}


def transcript_of(names: Names, with_values: bool, room: int, reader: str) -> Transcript:
    """Brought up to date. Without IPython's history there is nothing to go on from."""
    # Another reader's has requests, and notes on data that the user may have removed since.
    key = with_values, room, EMBEDDED if reader == AHEAD else reader
    # One whose update fails is not put back, as it would lack those cells for good.
    kept = _kept.pop(key, None)
    if not (kept and kept.is_start_of(names)):
        kept = Transcript(names, with_values, room)
    kept.update(names, in_haste=reader == AHEAD)
    _kept[key] = kept
    return kept


class Transcript:
    def __init__(self, names: Names, with_values: bool, room: int) -> None:
        self.describer, self.disguise = Describer(with_values), Disguise()
        #: The history that it has read.
        self._cells: list[str] = []
        #: The requests that a model has had with it. Without values, no other is repeated.
        self.sent: set[str] = set()
        self._history, self._room = id(names.get("In")), room
        self._entries: list[str] = []
        self._code: set[str] = set()
        #: What tells, for each variable, that it may have changed.
        self._marks: dict[str, tuple[int, object]] = {}
        self._count = 0

    @property
    def text(self) -> str:
        return "\n".join(self._entries)

    def is_start_of(self, names: Names) -> bool:
        is_prefix = history.since_reset(names)[: len(self._cells)] == self._cells
        return bool(self._cells) and is_prefix and id(names.get("In")) == self._history

    def update(self, names: Names, *, in_haste: bool) -> None:
        """`in_haste`, the notes that could take long are left for the next update."""
        data, cells = history.data_in(names), history.cells_in(names, self._count)
        self._count = cells[-1].number + 1 if cells else self._count
        self._cells = history.since_reset(names)
        if not self.describer.with_values:
            self.describer.labels = public_labels(names)
        last = {name: cell for cell in cells for name in words_in(cell.code) if name in data}
        marks = {name: _mark(value) for name, value in data.items()}
        due = [name for name in data if name in last or marks[name] != self._marks.get(name)]
        slow = {name for name in data if in_haste and _is_slow(data[name])}
        self._marks = {name: marks[name] for name in data if not (name in slow and name in due)}
        due = [name for name in due if name not in slow]
        notes: dict[PastCell | None, list[str]] = defaultdict(list)
        for name in due:
            notes[last.get(name)].append(name)
        entries = [] if self._entries else list(_imports(names, cells))
        entries += [self._note(name, data[name]) for name in notes[None]]
        for cell in cells:
            entries += [self._shown(cell), *(self._note(name, data[name]) for name in notes[cell])]
        self._entries += filter(None, entries)
        if len(self.text) > self._room and not slow:
            self._fold(names, data)

    def _note(self, name: str, value: Any) -> str:
        return commented(self.describer.note(name, value))

    def _shown(self, cell: PastCell) -> str:
        with_values = self.describer.with_values
        if cell.words:
            sent = max((each for each in self.sent if each in cell.words), key=len, default="")
            return commented(cell.words if with_values else sent)
        if cell.code in self._code:
            return ""
        self._code.add(cell.code)
        code = _shortened(cell.code)
        if not with_values:
            self.disguise.learn(code, self.describer.labels)
            code = self.disguise.on(code)
        return (
            code if len(code) <= CELL_LENGTH else code[:CELL_LENGTH].rpartition("\n")[0] + "\n..."
        )

    def _fold(self, names: Names, data: Names) -> None:
        """Keep the newest third, after a list of what exists, so that it has room to grow again."""
        code = [each for each in self._entries if not each.startswith("#")]
        newest = _within(code[::-1], self._room // 3)[::-1]
        self.describer = Describer(self.describer.with_values, self.describer.labels)
        self._code.clear()
        in_use = list(dict.fromkeys(words_in("\n".join(newest))[::-1]))
        ordered = [name for name in dict.fromkeys([*in_use, *list(data)[::-1]]) if name in data]
        notes, room = [], self._room // 2
        for name in ordered:
            before = deepcopy(self.describer)
            if len(note := self._note(name, data[name])) > room:
                self.describer = before
                break
            notes.append(note)
            room -= len(note) + 1
        self._entries = [*_within(list(_imports(names, ())), self._room // 8), *notes, *newest]


def commented(text: str) -> str:
    return "\n".join(f"# {row}" for row in text.splitlines())


def _mark(value: Any) -> tuple[int, object]:
    return id(value), getattr(value, "shape", None) if frames.library(value) else None


def _is_slow(value: Any) -> bool:
    """A lazy frame or a connection may have to ask a disk or a server."""
    if sources.kind_of(value):
        return True
    return bool(frames.library(value)) and math.prod(getattr(value, "shape", ())) > QUICK_VALUES


def _imports(names: Names, cells: Iterable[PastCell]) -> Iterator[str]:
    """Those that no cell shows."""
    shown = set(words_in("\n".join(cell.code for cell in cells if "import " in cell.code)))
    for name, value in list(names.items()):
        if type(value) is ModuleType and not (name in shown or name.startswith("_")):
            module = inert.home(value)
            yield f"import {module}" if module == name else f"import {module} as {name}"


def _shortened(code: str) -> str:
    """
    >>> print(_shortened("xs = [1, 2, 3, 4, 5, 6, 7]"))
    xs = [1, 2, 3, 4, 5, ...]
    """
    tree = tree_of(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.List | ast.Tuple | ast.Set) and node.elts[MOST_ITEMS + 1 :]:
            is_names = all(type(getattr(each, "value", None)) is str for each in node.elts)
            end = 4 * MOST_ITEMS if is_names else MOST_ITEMS
            node.elts[end:] = [ast.Constant(...)] if node.elts[end:] else []
        elif isinstance(node, Definition) and (docstring := ast.get_docstring(node)):
            node.body[0] = ast.Expr(ast.Constant(docstring.partition("\n")[0]))
        elif isinstance(node, ast.Dict):
            node.values = list(map(_unless_secret, node.keys, node.values))
    return ast.unparse(tree)


def _unless_secret(key: ast.expr | None, value: ast.expr) -> ast.expr:
    """A column of credentials may have left its table, and so is no longer known by its values."""
    name, items = str(getattr(key, "value", "")), getattr(value, "elts", ())
    is_secret = in_column(name, (getattr(item, "value", None) for item in items))
    return ast.List([ast.Constant(MASK)]) if is_secret else value


def _within(texts: Sequence[str], room: int) -> list[str]:
    """The first of them, as far as they fit."""
    sizes = accumulate(len(text) + 1 for text in texts)
    return [text for text, size in zip(texts, sizes, strict=True) if size <= room]
