"""Keeps Run All from bringing old code back.

Run All sends every cell's text at once. By the time a result cell has its turn, its prompt
may have rewritten it, and the text that waited would redefine the function as it was.
"""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass
from typing import Any

from doctest_complete.notebook.cells import Tag
from doctest_complete.notebook.frontend import Frontend

#: The time that a front end is given to show the new text.
GRACE_SECONDS = 1.0
_NOT_RUN = "print('This cell was rewritten while it waited. Read it, then run it.')\n"


@dataclass
class _Rewrite:
    tag: Tag
    text: str
    #: By the front end's clock. A cell sent later is one that the user saw and chose to run.
    deadline: float
    #: The first result cell of the same name to run after the prompt.
    next_cell: str | None = None


class StaleCells:
    """An input transformer that swaps a rewritten cell's waiting text for its new text."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._rewrites: deque[_Rewrite] = deque(maxlen=32)

    def rewritten(self, tag: Tag, text: str, prompt: Frontend, started: float) -> None:
        """Note a new result. `started` is `time.monotonic` when its prompt began to run."""
        if prompt.sent_at is not None:
            deadline = prompt.sent_at + time.monotonic() - started + GRACE_SECONDS
            self._rewrites.appendleft(_Rewrite(tag, text, deadline))

    def __call__(self, lines: list[str]) -> list[str]:
        if not self._rewrites:
            return lines
        cell = Frontend.of(self._shell)
        if cell.tag is None or cell.sent_at is None or cell.tag.edited("".join(lines)):
            return lines
        rewrite = self._find(cell.tag, cell.cell_id)
        if not rewrite or cell.sent_at > rewrite.deadline or not cell.tag.edited(rewrite.text):
            return lines
        # A line outside any function has no name, and is never run for the user.
        text = rewrite.text.rstrip("\n") + "\n" if rewrite.tag.name else _NOT_RUN
        return text.splitlines(keepends=True)

    def _find(self, tag: Tag, cell_id: str) -> _Rewrite | None:
        """The cell's newest rewrite. As in link.js, the cell after a prompt may match by name."""
        last = self._rewrites[0]
        if last.tag.name == tag.name and last.next_cell in (None, cell_id):
            last.next_cell = cell_id
            return last
        return next((each for each in self._rewrites if each.tag.prompt == tag.prompt), None)
