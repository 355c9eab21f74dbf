"""What became of a result in the kernel and in the notebook, and how to say so."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from doctest_complete.judge.result import Result
from doctest_complete.values.words import listed

_CELL_NOTES = {
    "edited": (
        "You edited the result cell, so it stays, and is what runs. The verdict is on your code. "
        "Add `--fresh` to have new code put below your version."
    ),
    "filled": (
        "The result cell was filled in beforehand, so it stays, and is what runs. "
        "Add `--fresh` to have new code put below it."
    ),
    "better": "The result cell stays as it was, and is what runs. This attempt is only shown here.",
    "offered": "If no cell with this code has appeared below, copy it into one.",
    "shown": "Cells cannot be edited from here, so copy this code into the result cell.",
    "repeated": "The same code was inserted before, so it is not inserted again.",
    "mended": "The fix has taken the place of the cell that raised. Run that cell.",
    "stands": (
        "The prompt is unchanged, so its result cell stands and no model was asked. "
        "Add `--fresh` for new code."
    ),
}


@dataclass(frozen=True)
class Delivery:
    #: Whether the kernel has the function.
    defined: bool = False
    #: Any but `written` and `none` has its words among the notes on the cell.
    cell: Literal[
        "written",
        "none",
        "offered",
        "shown",
        "repeated",
        "mended",
        "stands",
        "edited",
        "filled",
        "better",
    ] = "none"
    #: Whether the cell's other statements are left for it to run.
    waits: bool = False
    #: What has become of the data, in sentences.
    data: tuple[str, ...] = ()
    #: Whether a step's cell has run, and may have changed data.
    has_effect: bool = False
    can_undo: bool = False
    can_mend: bool = False
    #: Whether an earlier result of this prompt was inserted, and may still stand below.
    has_older: bool = False
    #: Whether what the result cell held was moved into a cell of its own.
    has_kept: bool = False
    #: Whether the user stopped the work before it had a result.
    stopped: bool = False
    #: What the user said, if it is now in the prompt cell: "answer" or "correction".
    said: str = ""
    #: The prompt cell with what they said, where it could not be written.
    unsaved: str = ""
    #: Whether the kernel has the function as it was before that.
    outdated: bool = False
    #: Whether a cell further down defines the same name.
    overridden: bool = False

    @property
    def is_held(self) -> bool:
        return self.cell in ("edited", "filled", "better")

    @property
    def is_given(self) -> bool:
        """Whether the user has the result's code in place of any earlier."""
        return self.cell in ("written", "offered", "shown", "repeated")

    def shows_code(self, result: Result) -> bool:
        """Whether the view is the only place that has the new code."""
        return self.cell not in ("written", "stands", "mended") and result.completion is not None

    def notes(self, result: Result) -> list[str]:
        """
        >>> Delivery(defined=True, cell="written").notes(Result("SUCCESS", "", name="twice"))
        ['`twice` is now defined, and its code is in the result cell.']
        """
        name = listed([part.label for part in result.parts or [result]])
        notes = [self._kernel_note(result, name), _CELL_NOTES.get(self.cell, "")]
        if self.waits:
            notes.append("Its other statements run with the result cell.")
        if self.has_kept:
            notes.append("What the result cell held is kept in a cell above it.")
        if self.has_older:
            notes.append("An older result of this prompt stands below, and runs later. Delete it.")
        if result.held_back and (self.defined or self.cell == "written"):
            held = listed([f"`{source.strip().splitlines()[0]}`" for source in result.held_back])
            place = "that in a cell of its own" if result.explanation else "the result cell"
            notes.append(
                f"A guard blocked {held} in the trial, so it was not run for you, nor was what "
                f"needs it. Read the code, then run {place}."
            )
        if self.outdated:
            notes.append(f"The kernel still has {name} as it was before your answer.")
        if self.overridden:
            notes.append(
                f"A cell further down also defines {name}, and wins in a run from the top."
            )
        if self.said and not self.unsaved:
            place = "an example in the prompt" if self.said == "answer" else "in the prompt"
            notes.append(f"Your {self.said} is now {place}.")
        return [note for note in (*notes, *self.data) if note]

    def _kernel_note(self, result: Result, name: str) -> str:
        written = self.cell == "written"
        now = f"{name} {'are' if len(result.parts) > 1 else 'is'} now defined"
        if self.defined and written:
            return f"{now}, and {'the' if result.parts else 'its'} code is in the result cell."
        if self.defined:
            return f"{now}, as shown here." if self.shows_code(result) else f"{now}."
        if self.is_given and result.status == "NEEDS_INPUT":
            return "The next cell is the prompt without `--contract`. Check its examples; run it."
        if written and not self.has_effect:
            was_live = ("isolation", "kernel") in result.settings
            later = "" if was_live else " It takes effect only if you run that."
            return f"The code is in the result cell.{later}"
        return ""
