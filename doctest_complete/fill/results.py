"""The result cell of a slot: finding the one that is there, and making a new one."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from itertools import count
from typing import Any

from nbformat.v4 import new_code_cell

from doctest_complete.fill.document import Cell, Document, Edit, source_of
from doctest_complete.fill.slots import Slot, is_prompt
from doctest_complete.notebook.cells import KEY, Tag, checksum
from doctest_complete.result import Result


class ResultCell:
    """The place after a slot, with what it holds before this run."""

    def __init__(self, document: Document, slot: Slot) -> None:
        self._document, self._slot = document, slot
        #: None where the slot has no result cell yet.
        self.index = _find(document.cells, slot)
        self._cell = {} if self.index is None else document.cells[self.index]

    @property
    def edited(self) -> bool:
        tag = _tag(self._cell)
        return tag is not None and tag.edited(source_of(self._cell))

    @property
    def status(self) -> str | None:
        """How an earlier `fill` ended, if the slot has not changed since."""
        note = self._cell["metadata"][KEY].get("fill") if self._cell else None
        if isinstance(note, Mapping) and note.get("slot") == self._slot_checksum():
            return str(note.get("status"))
        return None

    def edit(self, result: Result) -> Edit | None:
        """What puts `result` in this place; None if it is there already, as an ordinary cell."""
        source = cell_source(result)
        tag = Tag.of(source, prompt=self._slot.cell_id, name=result.name)
        note = {"slot": self._slot_checksum(), "status": result.status}
        entry = dict(sorted({**tag.metadata()[KEY], "fill": note}.items()))
        if self.index is not None:
            cell = {**self._cell, "metadata": {**self._cell["metadata"], KEY: entry}}
            if source != source_of(cell):
                cell.update(execution_count=None, outputs=[], source=_lines(source))
            return Edit(self.index, cell, replaces=True)
        # Front ends other than JupyterLab insert a result cell without its metadata.
        for following in self._document.cells[self._slot.index + 1 :][:1]:
            if following["cell_type"] == "code" and not tag.edited(source_of(following)):
                return None
        return Edit(self._slot.index, self._new_cell(source, {KEY: entry}), replaces=False)

    def _slot_checksum(self) -> str:
        return checksum(f"{self._slot.flags}\n{self._slot.prompt}")

    def _new_cell(self, source: str, metadata: dict[str, Any]) -> Cell:
        cell = new_code_cell(_lines(source), metadata=metadata, id=self._new_id())
        if not self._document.has_ids:
            del cell["id"]
        return dict(sorted(cell.items()))

    def _new_id(self) -> str:
        """Not random, so that filling the same notebook twice gives the same file."""
        taken = [cell.get("id") for cell in self._document.cells]
        seeds = (ascii((self._slot.name, number)).encode() for number in count())
        ids = (hashlib.sha256(seed).hexdigest()[:12] for seed in seeds)
        return next(cell_id for cell_id in ids if cell_id not in taken)


def cell_source(result: Result) -> str:
    """The code; or, where there is none, a comment that says why.

    >>> cell_source(Result("NEEDS_INPUT", "What is f for?", full_output="def f(x):"))
    '# NEEDS_INPUT: What is f for?'
    """
    if result.completion is None and result.status != "SUCCESS":
        why = result.question.text if result.question else result.summary
        return f"# {result.status}: {' '.join(why.split())}"
    return (result.full_output or result.prompt).rstrip("\r\n")


def _find(cells: list[Cell], slot: Slot) -> int | None:
    """The cell that names this slot as its prompt, or else one below it that names no other.

    The second is how a result is known where cells have no ids, or have got new ones.
    """
    tags = {index: tag for index, cell in enumerate(cells) if (tag := _tag(cell))}
    ids = [cell.get("id") for cell in cells]
    below = range(slot.index + 1, len(cells))
    for index in below if slot.cell_id else ():
        # A merge can leave two cells with one id. What follows the second is the second's.
        if ids[index] == slot.cell_id and is_prompt(cells[index]):
            break
        if index in tags and tags[index].prompt == slot.cell_id:
            return index
    for index in below:
        if is_prompt(cells[index]):
            break
        tag = tags.get(index)
        if tag and tag.prompt not in ids and (index == slot.index + 1 or tag.name == slot.name):
            return index
    return None


def _tag(cell: Cell) -> Tag | None:
    is_code = cell.get("cell_type") == "code"
    return Tag.read(cell.get("metadata", {})) if is_code else None


def _lines(source: str) -> list[str]:
    return source.splitlines(keepends=True)
