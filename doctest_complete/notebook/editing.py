"""The notebook as one prompt last saw it, and the changes that link.js is to make in it."""

from __future__ import annotations

import textwrap
import time
from dataclasses import replace
from typing import Any

from doctest_complete.judge.result import Result
from doctest_complete.notebook.cells import Asked, Cell, Tag, as_solution, checksum
from doctest_complete.notebook.execution import is_for_the_user
from doctest_complete.notebook.frontend import Frontend
from doctest_complete.notebook.placing import Destination, Notebook
from doctest_complete.notebook.stale import NOT_RUN, StaleCells
from doctest_complete.values.errors import InputError


class Editor:
    def __init__(self, frontend: Frontend, asked: Asked, stale: StaleCells) -> None:
        self.frontend, self.asked, self._stale = frontend, asked, stale
        #: Whether the page has shown that it can read and edit cells.
        self.is_heard = False
        #: Counts the deliveries.
        self.turn = 0
        #: This turn's changes, and the result cell's tag.
        self.edit: dict[str, Any] = {}
        self.tag: Tag | None = None
        self._clock_offset = frontend.sent_at - time.monotonic()
        self.see([])

    def see(self, cells: list[Cell], sent_at: float | None = None) -> None:
        """Take the notebook's cells. Where the prompt is not among them, it stands alone.

        `sent_at` is the time of a click, by the page's clock.
        """
        own = self.frontend.cell_id
        known = any(cell.id == own for cell in cells)
        self.sheet = Notebook(cells if known else [Cell(own, self.asked.source)], own)
        if sent_at is not None:
            self.is_heard, self._clock_offset = True, sent_at - time.monotonic()

    def next_turn(self) -> None:
        self.turn, self.edit = self.turn + 1, {}

    def adopt(self, cell: Cell, status: str) -> None:
        """A pasted cell becomes this prompt's own, and a tag of version 1 learns what was asked."""
        assert cell.tag is not None
        tag = replace(cell.tag, prompt=self.frontend.cell_id, cell=cell.id)
        if not tag.status:
            self.tag = replace(tag, key=self.asked.key, base=self.asked.base, status=status)
        elif cell.is_copy or cell.tag.prompt != tag.prompt or self.sheet.is_renamed:
            self.tag = tag

    def write(self, place: Destination, text: str, result: Result) -> None:
        is_step, kept = result.task_type == "STEP", place.before if place.keep else ""
        # Run All would apply both versions of a step.
        kept = textwrap.indent(kept, "# ") if kept and is_step else kept
        self.edit["result"] = {**vars(place), "text": text, "keep": kept}
        if self.sheet.is_graded:
            self.edit["marks"] = as_solution(place.cell)
        self.tag = Tag.of(text, prompt=self.frontend.cell_id, name=result.name, cell=place.cell)
        old = self.sheet.result
        if is_step and old and old.tag and old.source == text:
            self.tag = replace(self.tag, checksum=old.tag.checksum)  # An edit stays the user's.
        self.retag(result)
        if place.before is not None and checksum(place.before) != checksum(text):
            new = NOT_RUN if is_for_the_user(result) or result.held_back else text
            self._stale.rewritten(place.cell, place.before, new, self._clock_offset)

    def retag(self, result: Result) -> None:
        if self.tag:
            self.tag = self.tag.answering(self.asked, result, is_graded=self.sheet.is_graded)

    @property
    def is_outdated(self) -> bool:
        """Whether the user has typed into the prompt since it ran."""
        now = Asked.read(self.sheet.prompt.source)
        return now is not None and checksum(now.prompt) != checksum(self.asked.prompt)

    def rewrite_prompt(self, prompt: str, result: Result) -> str:
        """Returns the cell if it cannot be written."""
        source = self.sheet.prompt.source
        now = Asked.read(source) if self.frontend.editable else None
        after = replace(now or self.asked, prompt=prompt).source
        if not now or self.is_outdated:
            return after  # The result is to stand for the cell as it reads.
        self.asked = replace(self.asked, prompt=prompt)
        self.edit["prompt"] = {"before": source, "after": after}
        if "result" in self.edit:
            self.retag(result)
        return ""

    def mend(self, result: Result) -> None:
        """Move the fix into the cell that raised, where Run All needs it, and retire the prompt."""
        broken, fix = self.sheet.mended_by(result), self.sheet.result
        if not (broken and fix):
            raise InputError("The cell that raised, or the result cell, has changed or is gone.")
        self.turn, self.tag, source = self.turn + 1, None, self.sheet.prompt.source
        self.edit = {
            "mend": {"cell": broken.id, "before": broken.source, "fix": fix.id, "text": fix.source},
            "prompt": {"before": source, "after": textwrap.indent(source, "# ")},
        }
