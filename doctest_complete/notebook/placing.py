"""What a prompt may do to its notebook: when a result stands, and where a new one goes."""

from __future__ import annotations

import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from doctest_complete.holes.comments import PARTIAL
from doctest_complete.judge.result import Result
from doctest_complete.notebook.cells import Asked, Cell, checksum, results_by_prompt
from doctest_complete.notebook.corrections import (
    corrected,
    has_their_examples,
    only_examples_differ,
)
from doctest_complete.notebook.effect import defines
from doctest_complete.values.words import has_any, words_in

#: Drafts for the user to correct are `NEEDS_INPUT`, and neither better nor worse than code.
_RANKS = {"SUCCESS": 3, "UNVERIFIED": 2, "PARTIAL": 1}
_STUB = re.compile(r"(pass|\.\.\.|raise NotImplementedError\b.*|#.*|\"\"\"|''')?")

#: Why the result cell stays as it is.
Held = Literal["edited", "filled", "better"]


@dataclass(frozen=True)
class Destination:
    """The cell that takes a new result."""

    cell: str
    #: What it holds now; None for one that is yet to be inserted.
    before: str | None = None
    #: Whether what it holds moves to an ordinary cell above it.
    keep: bool = False
    #: Cells that are no longer this prompt's, and become ordinary ones.
    release: tuple[str, ...] = ()


class Notebook:
    """The notebook as one prompt finds it."""

    def __init__(self, cells: Sequence[Cell], prompt_id: str) -> None:
        self.cells = cells
        self._at = next(index for index, cell in enumerate(cells) if cell.id == prompt_id)
        self._owned = results_by_prompt(cells, running=self._at)
        self.prompt = cells[self._at]
        found = cells[self._owned[self._at]] if self._at in self._owned else None
        self.result = found and _after_renaming(found, Asked.read(self.prompt.source))
        #: Whether its function was given another name in both cells at once.
        self.is_renamed = self.result is not found
        self.is_graded = any(cell.is_graded for cell in cells)
        self.is_in_run_all = any(cell.queued for cell in cells[self._at + 1 :])
        self.is_result_queued = bool(found and found.queued)

    @property
    def edited_step(self) -> Cell | None:
        """The result cell, if it is a step's and the user has changed it."""
        cell = self.result
        stored = cell.stored if cell and cell.edited else None
        return cell if stored and stored.task_type == "STEP" else None

    @property
    def has_true_marks(self) -> bool:
        """Whether `--contract` wrote the prompt, and so knows which drafts are its own."""
        drafts = self.prompt.stored
        return bool(drafts and drafts.full_output)

    def with_their_examples(self, prompt: str) -> str | None:
        """The prompt with the examples that the user typed into the result cell, if any."""
        cell = self.result
        stored = cell.stored if cell and cell.edited else None
        return corrected(stored, cell.source, prompt) if cell and stored else None

    def mended_by(self, result: Result) -> Cell | None:
        """The cell that raised, if `result` is a fix of it that runs."""
        if result.task_type != "STEP" or not result.diff or result.status == "PARTIAL":
            return None
        broken = next((each.code for each in result.attempts if each.made == "given"), "")
        others = (*reversed(self.cells[: self._at]), *self.cells[self._at + 1 :])
        return next((cell for cell in others if broken and cell.source.strip() == broken), None)

    def stands(self, asked: Asked, *, fresh: bool) -> bool:
        """Whether the result cell is the answer to what is asked, so that no model is needed."""
        cell = self.result
        if cell is None or cell.tag is None:
            return False
        tag, is_theirs = cell.tag, cell.edited or cell.tag.filled
        if fresh:
            # An edit that was made after `--fresh` was added is the later word.
            return is_theirs and asked.key == tag.key
        if asked.key not in (tag.key, tag.base) and (tag.status or not _fits(cell, asked)):
            return False
        if not is_theirs and _is_unfinished(cell.stored):
            return False
        # Run on its own, a prompt that failed tries again, and a fix looks at the newest error.
        again = _status(cell) == "PARTIAL" or not asked.prompt.strip()
        return is_theirs or not (again and cell.queued is False)

    def may_run_by_now(self, asked: Asked) -> bool:
        """Whether the result is a step that failed, on data that may have been mended since."""
        cell = self.result
        if not (cell and cell.tag and cell.stored and asked.key == cell.tag.key):
            return False
        is_step = cell.stored.task_type == "STEP" and not cell.stored.diff
        return is_step and _status(cell) == "PARTIAL"

    def place(
        self, text: str, result: Result, *, fresh: bool = False, forced: bool = False
    ) -> Destination | Held:
        """Where `text` goes. `forced` is the user's click, and still costs no edit."""
        cell, spare = self.result, self._spare_copies()
        if cell is None or cell.tag is None:
            below = self.cells[self._at + 1 :][:1]
            twins = [c for c in below if not c.tag and checksum(c.source) == checksum(text)]
            return (
                Destination(twins[0].id, twins[0].source)
                if twins
                else Destination(_new_id(), release=spare)
            )
        renamed = cell.tag.name != result.name and not defines(cell.source, result.name)
        is_theirs = _is_theirs(cell, text)
        if checksum(cell.source) == checksum(text) or (renamed and self._is_doubled(cell)):
            return Destination(cell.id, cell.source, release=spare)
        old, new = _RANKS.get(_status(cell), 0), _RANKS.get(result.status, 0)
        if not forced and (0 < new < old or result.stop_reason == "interrupted"):
            return "better"
        if not is_theirs and new >= min(old, 1) and not (forced and new < old):
            return Destination(cell.id, cell.source, release=spare)
        if renamed:
            return Destination(_new_id(), release=(cell.id, *spare))
        if fresh or forced or not is_theirs:
            return Destination(cell.id, cell.source, keep=True, release=spare)
        return "edited" if cell.edited else "filled"

    def is_overridden(self, name: str) -> bool:
        """Whether a cell below the result defines `name` too."""
        below = self.cells[self._owned.get(self._at, self._at) + 1 :]
        return any(not cell.is_prompt and defines(cell.source, name) for cell in below if name)

    def _spare_copies(self) -> tuple[str, ...]:
        """Copies of this prompt's results that no prompt has taken."""
        taken = set(self._owned.values())
        return tuple(
            cell.id
            for index, cell in enumerate(self.cells)
            if cell.tag and cell.tag.prompt == self.prompt.id and index not in taken
        )

    def _is_doubled(self, cell: Cell) -> bool:
        """Whether nothing is lost with a pasted result."""
        others = (other.source for other in self.cells if other is not cell)
        pasted = cell.tag is not None and (cell.is_copy or cell.tag.prompt != self.prompt.id)
        return pasted and (cell.source in others or (cell.is_copy and not cell.edited))


def _is_theirs(cell: Cell, text: str) -> bool:
    """Whether something of the user's would be lost if it became `text`."""
    assert cell.tag is not None
    if not cell.edited or cell.is_prompt:
        return cell.edited or cell.tag.filled
    stored = cell.stored
    if cell.tag.filled or not (stored and only_examples_differ(stored, cell.source)):
        return True
    return not has_their_examples(stored, cell.source, text)


def _is_unfinished(result: Result | None) -> bool:
    """Whether the work ended before it could say anything of the code."""
    if result is None or result.status == "SUCCESS":
        return False
    is_cut_short = result.status == "UNVERIFIED" and result.stop_reason in ("budget", "error")
    return is_cut_short or result.stop_reason == "interrupted"


def _after_renaming(cell: Cell, asked: Asked | None) -> Cell:
    """The cell as an answer to its prompt, if a name was replaced in both and nothing else."""
    tag = cell.tag
    if not (tag and asked and cell.edited) or asked.key in (tag.key, tag.base):
        return cell
    for old in filter(None, tag.name.split(".")):
        for new in set(words_in(asked.prompt)).intersection(words_in(cell.source)):
            if replace(asked, prompt=_swapped(asked.prompt, new, old)).key == tag.key:
                is_edited = tag.edited(_swapped(cell.source, new, old))
                tag = replace(
                    tag,
                    name=_swapped(tag.name, old, new),
                    checksum=tag.checksum if is_edited else checksum(cell.source),
                    key=asked.key,
                    base=asked.base,
                    result="",
                )
                return replace(cell, tag=tag)
    return cell


def _swapped(text: str, old: str, new: str) -> str:
    return re.sub(rf"\b{old}\b", new, text)


def _status(cell: Cell) -> str:
    assert cell.tag is not None
    if cell.tag.status:
        return cell.tag.status
    if cell.is_prompt:
        return "NEEDS_INPUT"
    return "PARTIAL" if cell.source.startswith(PARTIAL) else "SUCCESS"


def _fits(cell: Cell, asked: Asked) -> bool:
    """Version 1 did not record what was asked. A result holds each line of its prompt."""
    if (
        has_any(asked.flags, ("--hint", "--repair"))
        or ("--contract" in asked.flags) != cell.is_prompt
    ):
        return False
    rows = [row.strip().removesuffix('"""') for row in asked.prompt.splitlines()]
    lines = [row for row in rows if not _STUB.fullmatch(row)]
    return bool(lines) and all(line in cell.source for line in lines)


def _new_id() -> str:
    return str(uuid.uuid4())
