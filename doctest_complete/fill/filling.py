"""One walk through a notebook: ordinary cells are run, and slots are filled as they come."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from doctest_complete.errors import InputError
from doctest_complete.fill.document import Document, Edit, has_tag, source_of
from doctest_complete.fill.kernel import Kernel, Say
from doctest_complete.fill.results import ResultCell
from doctest_complete.fill.slots import Slot, is_prompt
from doctest_complete.result import Result
from doctest_complete.terminal import headline

FINISHED = ("SUCCESS", "UNVERIFIED")


@dataclass
class Filling:
    document: Document
    kernel: Kernel
    say: Say
    #: None where the model writes them.
    bodies: Mapping[str, str] | None
    #: The command's own flags, for whatever a slot's line does not set.
    flags: Mapping[str, Any]
    keep_partial: bool
    edits: list[Edit] = field(default_factory=list)
    #: Why the notebook must not be written.
    refusals: list[str] = field(default_factory=list)

    def walk(self, slots: Sequence[Slot]) -> None:
        """Go on past a slot that fails, so that one run tells of them all."""
        slot_at = {slot.index: slot for slot in slots}
        dealt_with: set[int | None] = set()
        for index, cell in enumerate(self.document.cells):
            if slot := slot_at.get(index):
                place = ResultCell(self.document, slot)
                if not self._fill(slot, place):
                    dealt_with.add(place.index)
            elif cell["cell_type"] == "code" and index not in dealt_with:
                self._run(index)

    def _run(self, index: int) -> None:
        cell, place = self.document.cells[index], f"cell {index + 1}"
        if has_tag(cell, "skip-execution") or is_prompt(cell):
            return
        raised = self.kernel.run(source_of(cell), place)
        if raised and not has_tag(cell, "raises-exception"):
            self.say(f"Carrying on, though {place} raised {raised}")

    def _fill(self, slot: Slot, place: ResultCell) -> bool:
        """Returns whether the slot's old result cell is to run, like any cell of the user's."""
        body = None if self.bodies is None else self.bodies.get(slot.name, "")
        if slot.refusal or (body is not None and not body.strip()):
            self.say(f"Leaving out the optional {slot}. {slot.refusal}".rstrip())
            return place.edited or place.status == "SUCCESS"
        if place.edited:
            self.say(f"Keeping the result cell of {slot}, which was edited.")
            if body is None:
                return True
        if body is None and self._is_current(place):
            self.say(f"Keeping the result cell of {slot}, which is up to date.")
            return place.status == "SUCCESS"
        request = {"line": slot.flags, "prompt": slot.prompt, "body": body, "flags": self.flags}
        result = self.kernel.complete({**request, "name": slot.name}, str(slot))
        if self._accept(slot, result) and not place.edited and (edit := place.edit(result)):
            self.edits.append(edit)
        return place.edited

    def _is_current(self, place: ResultCell) -> bool:
        """A model answers differently each time, so a second run must not ask it again."""
        if place.status is None or self.flags.get("fresh"):
            return False
        return place.status in FINISHED or self.keep_partial

    def _accept(self, slot: Slot, result: Result) -> bool:
        given = self.bodies is not None
        if result.status == "ERROR" and (given or not slot.optional):
            raise InputError(f"Cannot fill {slot}: {result.summary}")
        if result.status in FINISHED or (
            self.keep_partial and not given and result.status != "ERROR"
        ):
            self.say(f"{slot.name}: {headline(result)}")
            return True
        if given:
            self.refusals.append(f"The body given for {slot} fails. {result.summary}")
        elif slot.optional:
            self.say(f"Leaving out the optional {slot}. {headline(result)}")
        else:
            why = result.question.text if result.completion is None and result.question else ""
            self.refusals.append(
                f"The {slot} ended {result.status}. {why or result.verdict or result.summary} "
                "Improve the prompt, or add --keep-partial."
            )
        return False
