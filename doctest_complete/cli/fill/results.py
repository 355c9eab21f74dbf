"""The result cell of a slot: finding the one that is there, and making a new one."""

from __future__ import annotations

import hashlib
from itertools import count

from nbformat.v4 import new_code_cell

from doctest_complete.cli.fill.document import Cell, Document, Draft, with_source
from doctest_complete.cli.fill.slots import Slot
from doctest_complete.judge.result import Result
from doctest_complete.notebook import cells
from doctest_complete.notebook.cells import Tag


class ResultCell:
    """The place after a slot, with what it holds before this run."""

    def __init__(self, document: Document, slot: Slot) -> None:
        self._document, self._slot = document, slot
        #: None where the slot has no result cell yet.
        self.index = document.results.get(slot.index)
        self.held = cells.Cell("", "") if self.index is None else document.tagged[self.index]

    @property
    def status(self) -> str | None:
        """How the result ended, if the slot has not changed since."""
        tag = self.held.tag
        return tag.status if tag and tag.key == self._slot.asked.key else None

    def twin(self, source: str) -> int | None:
        """The place of the cell below the slot, if that has `source`.

        Front ends other than JupyterLab insert a result cell without its metadata.
        """
        below = self._slot.index + 1
        code = "".join(cell.source for cell in self._document.tagged[below : below + 1])
        return below if code and cells.checksum(code) == cells.checksum(source) else None

    def put(self, result: Result, draft: Draft) -> None:
        """Put `result` in this place, unless it is there already."""
        source, old = cell_source(result), self.held
        is_filled = old.tag and old.tag.filled and self.status and source == old.source
        if self.index is not None and not is_filled:
            draft[self.index][0] = self._answering(self._document.cells[self.index], result)
        elif self.index is None and self.twin(source) is None:
            draft[self._slot.index].append(self._answering(self._new_cell(), result))

    def _answering(self, cell: Cell, result: Result) -> Cell:
        source = cell_source(result)
        tag = Tag.of(source, prompt=self._slot.cell_id, name=result.name, cell=cell.get("id", ""))
        has_nbgrader = any("nbgrader" in each.get("metadata", {}) for each in self._document.cells)
        is_graded = has_nbgrader or "otter" in self._document.metadata
        tag = tag.answering(self._slot.asked, result, filled=True, is_graded=is_graded)
        marks = cells.as_solution(cell.get("id") or self._new_id()) if has_nbgrader else {}
        metadata = {**marks, **cell["metadata"], **tag.metadata()}
        return {**with_source(cell, source), "metadata": metadata}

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


def cell_source(result: Result) -> str:
    """The code; or, where there is none, a comment that says why.

    >>> cell_source(Result("NEEDS_INPUT", "What is f for?", full_output="def f(x):"))
    '# NEEDS_INPUT: What is f for?'
    """
    if result.completion is None and result.status != "SUCCESS":
        why = result.question.text if result.question else result.summary
        return f"# {result.status}: {' '.join(why.split())}"
    return (result.full_output or result.prompt).rstrip("\r\n")
