"""The result cell of a slot: finding the one that is there, and making a new one."""

from __future__ import annotations

import hashlib
from itertools import count

from nbformat.v4 import new_code_cell

from doctest_complete.cli.fill.document import Cell, CellEdit, Document, source_of, with_source
from doctest_complete.cli.fill.slots import Slot
from doctest_complete.judge.result import Result
from doctest_complete.notebook import cells
from doctest_complete.notebook.cells import Tag


class ResultCell:
    """The place after a slot, with what it holds before this run."""

    def __init__(self, document: Document, slot: Slot) -> None:
        self._document, self._slot = document, slot
        #: None where the slot has no result cell yet.
        self.index = result_places(document).get(slot.index)
        self._cell = {} if self.index is None else document.cells[self.index]
        self._tag = Tag.read(self._cell.get("metadata", {}))

    @property
    def source(self) -> str:
        return source_of(self._cell)

    @property
    def edited(self) -> bool:
        return self._tag is not None and self._tag.edited(self.source)

    @property
    def status(self) -> str | None:
        """How the result ended, if the slot has not changed since."""
        return self._tag.status if self._tag and self._tag.key == self._slot.asked.key else None

    def twin(self, source: str) -> int | None:
        return twin_of(self._document, self._slot, source) if self.index is None else None

    def edit(self, result: Result) -> CellEdit | None:
        """What puts `result` in this place; None if it is there already."""
        source = cell_source(result)
        is_filled = self._tag and self._tag.filled and self.status and source == self.source
        if is_filled or self.twin(source) is not None:
            return None
        cell = self._cell or self._new_cell()
        tag = Tag.of(source, prompt=self._slot.cell_id, name=result.name, cell=cell.get("id", ""))
        has_nbgrader = any("nbgrader" in each.get("metadata", {}) for each in self._document.cells)
        is_graded = has_nbgrader or "otter" in self._document.metadata
        tag = tag.answering(self._slot.asked, result, filled=True, is_graded=is_graded)
        marks = cells.as_solution(cell.get("id") or self._new_id()) if has_nbgrader else {}
        metadata = {**marks, **cell["metadata"], **tag.metadata()}
        cell = {**with_source(cell, source), "metadata": metadata}
        if self.index is None:
            return CellEdit(self._slot.index, cell, replaces=False)
        return CellEdit(self.index, cell, replaces=True)

    def _new_cell(self) -> Cell:
        cell = new_code_cell(id=self._new_id())
        if not self._document.has_ids:
            del cell["id"]
        return dict(sorted(cell.items()))

    def _new_id(self) -> str:
        """Not random, so that filling the same notebook twice gives the same file."""
        taken = [cell.get("id") for cell in self._document.cells]
        seeds = (ascii((self._slot.name, number)).encode() for number in count())
        ids = (hashlib.sha256(seed).hexdigest()[:12] for seed in seeds)
        return next(cell_id for cell_id in ids if cell_id not in taken)


def twin_of(document: Document, slot: Slot, source: str) -> int | None:
    """The ordinary cell below the slot, if it holds `source` already.

    Front ends other than JupyterLab insert a result cell without its metadata.
    """
    for cell in document.cells[slot.index + 1 : slot.index + 2]:
        if cell["cell_type"] == "code" and cells.checksum(source_of(cell)) == cells.checksum(
            source
        ):
            return slot.index + 1
    return None


def cell_source(result: Result) -> str:
    """The code; or, where there is none, a comment that says why.

    >>> cell_source(Result("NEEDS_INPUT", "What is f for?", full_output="def f(x):"))
    '# NEEDS_INPUT: What is f for?'
    """
    if result.completion is None and result.status != "SUCCESS":
        why = result.question.text if result.question else result.summary
        return f"# {result.status}: {' '.join(why.split())}"
    return (result.full_output or result.prompt).rstrip("\r\n")


def result_places(document: Document) -> dict[int, int]:
    """For each prompt's place, that of its result cell."""
    whole = ({"source": "", "metadata": {}, **cell} for cell in document.cells)
    return cells.results_by_prompt([cells.Cell.read(cell) for cell in whole])
