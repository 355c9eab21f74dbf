"""Keeps Run All from bringing old code back.

Run All sends every cell's text at once. By the time a result cell has its turn, its prompt
may have rewritten it, and the text that waited would redefine the function as it was.
"""

from __future__ import annotations

import time
from collections import deque
from typing import Any, NamedTuple

from doctest_complete.notebook.frontend import Frontend

#: The time that a front end is given to show the new text.
GRACE_SECONDS = 1.0
NOT_RUN = "print('This cell was rewritten while it waited. Read it, then run it.')"


class _Rewrite(NamedTuple):
    cell_id: str
    old: str
    new: str
    #: By the front end's clock. A cell sent later is one that the user saw and chose to run.
    deadline: float


class StaleCells:
    """An input transformer that swaps a rewritten cell's waiting text for its new text."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._rewrites: deque[_Rewrite] = deque(maxlen=32)

    def rewritten(self, cell_id: str, old: str, new: str, clock_offset: float) -> None:
        """`clock_offset` is the front end's clock less `time.monotonic`."""
        deadline = time.monotonic() + clock_offset + GRACE_SECONDS
        self._rewrites.appendleft(_Rewrite(cell_id, old, new, deadline))

    def __call__(self, lines: list[str]) -> list[str]:
        if not self._rewrites:
            return lines
        cell, text = Frontend.of(self._shell), "".join(lines).strip()
        for cell_id, old, new, deadline in self._rewrites:
            if (cell_id, old.strip()) == (cell.cell_id, text) and cell.sent_at <= deadline:
                return (new.rstrip("\n") + "\n").splitlines(keepends=True)
        return lines
