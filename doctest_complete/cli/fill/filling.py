"""One walk through a notebook: ordinary cells are run, and slots are filled as they come."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from doctest_complete.cli import say
from doctest_complete.cli.fill.document import Cell, Document, Draft, has_tag
from doctest_complete.cli.fill.given import objection
from doctest_complete.cli.fill.kernel import Kernel
from doctest_complete.cli.fill.plain import without_prompt_lines
from doctest_complete.cli.fill.results import ResultCell, cell_source
from doctest_complete.cli.fill.slots import Slot, code_in
from doctest_complete.judge.result import Result
from doctest_complete.notebook.terminal import headline
from doctest_complete.values.errors import InputError

FINISHED = ("SUCCESS", "UNVERIFIED")


@dataclass
class Walk:
    document: Document
    kernel: Kernel
    #: None where the model writes them.
    bodies: Mapping[str, str] | None
    #: The command's own flags, for whatever a slot's line does not set.
    flags: Mapping[str, Any]
    keep_partial: bool
    #: Where the result cells are put.
    draft: Draft
    #: The code that answers each slot, by the slot's place.
    answers: dict[int, str] = field(default_factory=dict)
    #: Why the notebook must not be written.
    refusals: list[str] = field(default_factory=list)
    #: Result cells whose code has been run already, or should not be.
    _not_to_run: set[int | None] = field(default_factory=set)

    def walk(self, slots: Sequence[Slot]) -> None:
        """Go on past a slot that fails, so that one run tells of them all."""
        slot_at = {slot.index: slot for slot in slots}
        for index, cell in enumerate(self.document.cells):
            if slot := slot_at.get(index):
                self._fill(slot, ResultCell(self.document, slot))
            elif cell["cell_type"] == "code" and index not in self._not_to_run:
                self._run(index)

    def _run(self, index: int) -> None:
        cell, place = self.document.cells[index], f"cell {index + 1}"
        code = code_in(self.document.cells, index)
        if has_tag(cell, "skip-execution") or not code:
            return
        raised = self.kernel.run(without_prompt_lines(code), place)
        if raised and not has_tag(cell, "raises-exception"):
            say(f"Carrying on, though {place} raised {raised}")

    def _fill(self, slot: Slot, place: ResultCell) -> None:
        given = self.bodies
        bodies = None if given is None else [given.get(name, "") for name in slot.names]
        if slot.refusal or (bodies is not None and not "".join(bodies).strip()):
            say(f"Leaving out the optional {slot}. {slot.refusal}".rstrip())
        elif place.index is not None and (place.held.edited or self._is_current(place)):
            why = "which was edited" if place.held.edited else "whose prompt is unchanged"
            say(f"Keeping the result cell of {slot}, {why}.")
            result = self._complete(slot, bodies, self.document.cells[place.index])
            if bodies is None:
                say(_verdict_on(slot, result))
            else:
                self._accept(slot, result, "The edited cell of")
        else:
            result = self._complete(slot, bodies)
            if self._accept(slot, result):
                place.put(result, self.draft)
                self.answers[slot.index] = cell_source(result)
                self._not_to_run |= {place.index, place.twin(cell_source(result))}
                return
        if place.held.edited or place.status:
            self.answers[slot.index] = place.held.source
        # A result cell that is kept runs when its turn comes, like any cell of the user's.
        if not (place.held.edited or place.status == "SUCCESS"):
            self._not_to_run.add(place.index)

    def _complete(self, slot: Slot, bodies: list[str] | None, kept: Cell | None = None) -> Result:
        request = {"name": slot.name, "line": slot.asked.flags, "prompt": slot.asked.prompt}
        return self.kernel.complete(
            {**request, "bodies": bodies, "flags": self.flags, "kept": kept}, str(slot)
        )

    def _is_current(self, place: ResultCell) -> bool:
        """A model answers differently each time, so a second run must not ask it again."""
        if not place.status or self.bodies is not None or self.flags.get("fresh"):
            return False
        return place.status in FINISHED or self.keep_partial

    def _accept(self, slot: Slot, result: Result, what: str = "The body given for") -> bool:
        given = self.bodies is not None
        if result.status == "ERROR" and (given or not slot.optional):
            raise InputError(f"Cannot fill {slot}: {result.summary}")
        if given and (why := objection(result)):
            self.refusals.append(f"{what} {slot} fails. {why}")
            return False
        if result.status in FINISHED or (self.keep_partial and result.status != "ERROR"):
            say(_verdict_on(slot, result))
            return True
        if slot.optional:
            say(f"Leaving out the optional {slot}. {headline(result)}")
        else:
            why = result.question.text if result.completion is None and result.question else ""
            self.refusals.append(
                f"The {slot} ended {result.status}. {why or result.verdict or result.summary} "
                "Improve the prompt, or add --keep-partial."
            )
        return False


def _verdict_on(slot: Slot, result: Result) -> str:
    """One on several parts names each of them."""
    return headline(result) if result.parts else f"{slot.name}: {headline(result)}"
