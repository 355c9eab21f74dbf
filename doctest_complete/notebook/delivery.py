"""What became of a result in the kernel and in the notebook, and how to say so."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from doctest_complete.result import Result


@dataclass(frozen=True)
class Delivery:
    #: Whether the kernel has the new function; `error` says why not, where that was tried.
    defined: bool = False
    error: str = ""
    #: `edited`: the user had changed the result cell, so it was left as it is.
    cell: Literal["written", "edited", "none"] = "none"
    #: Where the user's answer is, once there is one.
    answer: Literal["in the prompt", "in the kernel"] | None = None
    #: Whether the kernel has the function as it was before the answer.
    outdated: bool = False

    def after_answer(self, earlier: Delivery, *, editable: bool) -> Delivery:
        return replace(
            self,
            cell=self.cell if editable else "none",
            answer="in the prompt" if editable else "in the kernel",
            outdated=not self.defined and (earlier.defined or earlier.outdated),
        )

    def reported(self, report: Mapping[str, Any]) -> Delivery:
        """With what the front end says it did."""
        answer = self.answer if report["prompt"] or not self.answer else "in the kernel"
        return replace(self, cell=report["cell"], answer=answer)

    def shows_code(self, result: Result) -> bool:
        """Whether the view is the only place that has the new code."""
        return self.cell != "written" and result.completion is not None

    def notes(self, result: Result) -> list[str]:
        """
        >>> Delivery(defined=True, cell="written").notes(Result("SUCCESS", "", name="twice"))
        ['`twice` is now defined, and its code is in the result cell.']
        """
        notes = [self._kernel_note(result)]
        if self.cell == "edited":
            notes.append(
                "You edited the result cell, so it stays and nothing was inserted. "
                "Run it to use your version, or add `--fresh` for a new cell beside it."
            )
        if self.outdated:
            notes.append(f"The kernel still has `{result.name}` as it was before your answer.")
        if self.answer == "in the prompt":
            notes.append("Your answer is now an example in the prompt.")
        return [note for note in notes if note]

    def _kernel_note(self, result: Result) -> str:
        written = self.cell == "written"
        if self.error:
            return f"Running the finished cell raised {self.error}"
        if self.defined:
            where = "and its code is in the result cell" if written else "as shown here"
            changed = written or result.completion is not None
            return f"`{result.name}` is now defined, {where}." if changed else ""
        if written and result.status == "NEEDS_INPUT":
            return "The drafts are in the next cell: correct them, then run it."
        return (
            "The code is in the result cell. It takes effect only if you run that."
            if written
            else ""
        )
