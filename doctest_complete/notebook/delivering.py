"""Bring the kernel and the result cell in line with a result, and keep account of what was done."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from doctest_complete.holes.cell import without_docstrings
from doctest_complete.judge.reasons import Why
from doctest_complete.judge.reporting import overruled
from doctest_complete.judge.result import Result
from doctest_complete.notebook import standing
from doctest_complete.notebook.cells import Cell, checksum
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.editing import Editor
from doctest_complete.notebook.effect import TOO_LARGE, defines, is_too_large, quoted
from doctest_complete.notebook.effects import Effects
from doctest_complete.notebook.execution import define, define_only, has_statements, is_for_the_user
from doctest_complete.notebook.flags import without_contract
from doctest_complete.notebook.inserting import inserted
from doctest_complete.notebook.placing import Destination, Held
from doctest_complete.notebook.taking_back import TakingBack
from doctest_complete.source.flow import Flow
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings

#: The fields of a result that say how some code did.
_JUDGED = (
    *("status", "evidence", "verdict", "summary", "escalation", "parts", "preview"),
    *("examples", "doctests_passing", "doctests_total"),
)
_ONCE_MORE = "The verdict is on running it once more."


class Deliverer:
    result: Result

    def __init__(self, shell: Any, settings: Settings, editor: Editor, effects: Effects) -> None:
        self._shell, self._settings, self._editor = shell, settings, editor
        self._effects, self._delivery = effects, Delivery()
        #: Stands for the prompt, from one run of it to the next.
        self.owner = editor.frontend.cell_id or editor.asked.key
        #: The verdict on a result cell that is the user's, and so runs in place of the result.
        self._theirs: Result | None = None
        #: What was last put into the variable that `--out` names.
        self._stored: Result | None = None

    @property
    def shown(self) -> Result:
        """The result, with the verdict on the code that runs."""
        if self._theirs is None:
            return self.result
        return replace(self.result, **{name: getattr(self._theirs, name) for name in _JUDGED})

    @property
    def delivery(self) -> Delivery:
        """What was done, and what can be done about it now."""
        effect = self._effects.of(self.owner) if self.result.task_type == "STEP" else None
        is_placed = self._editor.is_heard and self._delivery.cell in ("written", "stands", "edited")
        return replace(
            self._delivery,
            has_effect=effect is not None,
            can_undo=bool(effect and effect.changed and effect.has_backup),
            can_mend=bool(is_placed and self._editor.sheet.mended_by(self.shown)),
        )

    @property
    def has_run(self) -> bool:
        """Whether the data may still hold what the result cell did. Run All makes them anew."""
        effect = self._effects.of(self.owner)
        is_there = effect and effect.changed and not effect.is_gone
        return bool(is_there) and not self._editor.sheet.is_result_queued

    def stand(self, cell: Cell, result: Result) -> None:
        """Leave the result cell as it is. `result` is the verdict on it."""
        self.result = result
        self._editor.next_turn()
        defined = self._may_define and define_only(self._shell, result)
        overridden = self._editor.sheet.is_overridden(result.name) and not cell.is_prompt
        self._delivery = Delivery(defined, "stands", overridden=overridden)
        self._watch(cell.id, cell.source)
        if result.task_type == "STEP" and self.has_run:
            self.ran()
            self._note(data=(*self._delivery.data, _ONCE_MORE))
        self._editor.adopt(cell, result.status)
        self._store()

    def deliver(self, result: Result, *, inserting: bool = False, forced: bool = False) -> None:
        """`inserting` holds while the prompt's cell runs. `forced` is the user's click."""
        earlier, stopped = self._delivery, result.stop_reason == "interrupted" and not forced
        self.result, self._theirs = result, None
        self._editor.next_turn()
        defined, fresh = False, self._settings.fresh and inserting
        is_alone = result.status == "SUCCESS" and (result.explanation or self._gets_no_turn)
        runs = inserting and is_alone and has_statements(result.full_output)
        if self._may_define and not (stopped or isinstance(self._place(fresh, forced), str)):
            try:
                defined = self._run_whole() if runs else define_only(self._shell, result)
            except KeyboardInterrupt:
                self.result = replace(result, stop_reason="interrupted", comparing=False)
                stopped = True
        # A cell that raised is no longer the success that it was, so ask again.
        place, text = self._place(fresh, forced), self.cell_text
        self._delivery = Delivery(
            defined,
            stopped=stopped,
            waits=defined and not runs and has_statements(text),
            outdated=not defined and (earlier.defined or earlier.outdated),
        )
        if isinstance(place, str):
            self._hold(place)
        elif place:
            self._editor.write(place, text, self.result)
            self._note(cell="written", overridden=self._editor.sheet.is_overridden(result.name))
            self._note(has_kept=place.keep)
            self._watch(place.cell, text)
        # A front end drops the next input of a cell that raises.
        if text and not (stopped or isinstance(place, str) or self._editor.is_heard):
            self._insert(text, place, is_possible=inserting)
        self._store()

    def rewrite_prompt(self, prompt: str, said: str) -> None:
        """Put what the user said into the prompt cell."""
        self._note(said=said, unsaved=self._editor.rewrite_prompt(prompt, self.result))

    def mend(self) -> None:
        self._editor.mend(self.result)
        self._delivery = Delivery(cell="mended")

    def undo(self) -> None:
        effect = self._effects.of(self.owner)
        if effect is None:
            raise InputError("It cannot be undone: it has not run since.")
        if why := effect.obstacle():
            raise InputError(f"It cannot be undone: {why}.")
        effect.undo()
        self._effects.forget(self.owner)
        undone = f"What the result cell did to {quoted(effect.changed)} is undone."
        self._note(data=(undone, *effect.beyond_undo("It")))

    @contextmanager
    def replacing(self, *, is_fix: bool = False, is_click: bool = False) -> Iterator[None]:
        """The block sees the data as they were before the result cell, or the cell to fix, ran.

        They stay so if it shows code to run, unless `_may_stay` says otherwise.
        """
        old, is_replaced = self._effects.text_of(self.owner), False
        failed = [self._effects.failed_owner] if is_fix else []
        back = TakingBack(self._effects, [self.owner, *failed])
        try:
            yield
            is_to_run = self._delivery.is_given and not self._may_stay(old, is_click=is_click)
            is_to_run |= self._theirs is not None
            is_replaced = self._delivery.cell == "mended" or is_to_run
        finally:
            back.settle(is_replaced=is_replaced)
        if is_replaced:
            # In Run All, the cells above have made the data anew.
            lacking = [] if self._editor.sheet.is_result_queued else back.not_done
            self._note(data=(*back.done, *lacking, *self._delivery.data))

    def _may_stay(self, old: str, *, is_click: bool) -> bool:
        """Whether what the `old` cell did is as the new one would do it, or do it again."""
        if is_click and checksum(old) == checksum(self.cell_text):
            return True
        was, now = map(without_docstrings, (old, self.cell_text))
        effect = self._effects.of(self.owner)
        adds_up = effect and not Flow(now.body).inputs.isdisjoint(effect.changed)
        return ast.dump(was) == ast.dump(now) and not (adds_up or self.result.task_type == "STEP")

    def compared(self, result: Result) -> None:
        """Take a later verdict on the code that was delivered."""
        self.result = result
        if self._shell.user_ns.get(self._settings.out) is self._stored:
            self._store()
        if self._delivery.cell == "written":
            self._editor.retag(result)

    def ran(self) -> None:
        """Say what the result cell has changed, as far as that is still known."""
        notes, subject = list[str](), "The result cell has run, and"
        if effect := self._effects.of(self.owner):
            if effect.changed:
                notes.append(f"{subject} changed {quoted(effect.changed)}.")
            if not effect.only_looks:
                notes += effect.beyond_undo("It" if effect.changed else subject)
        self._note(data=tuple(notes))

    def reported(self, report: Mapping[str, Any]) -> None:
        """Take back the claims to any edit that the page could not make."""
        if not report["cell"]:
            self._note(cell="edited")
            self._theirs = overruled(self.result, Why.UNTRIED_EDIT.of(), fails=False)
        if not report["prompt"] and "mend" not in self._editor.edit:
            self._note(unsaved=self._editor.edit["prompt"]["after"])

    @property
    def cell_text(self) -> str:
        """The result cell; empty where there is nothing new to write."""
        result, flags = self.result, self._editor.asked.flags
        if self._settings.contract and result.status == "NEEDS_INPUT" and not result.question:
            return f"{without_contract('%%complete' + flags)}\n{result.full_output}"
        return "" if result.completion is None else result.full_output

    @property
    def _may_define(self) -> bool:
        """A cell that asks for a hint holds only the user's own code."""
        is_trusted = self.result.status == "SUCCESS" or self.result.explanation is not None
        return is_trusted and not is_for_the_user(self.result)

    @property
    def _gets_no_turn(self) -> bool:
        """Whether cells will run after the prompt, and its result cell will not be among them."""
        sheet, is_headless = self._editor.sheet, not self._editor.frontend.attended
        return is_headless or (sheet.is_in_run_all and not sheet.is_result_queued)

    def _run_whole(self) -> bool:
        result, text = self.result, self.result.full_output
        with self._effects.recording(self.owner, text):
            self.result = define(self._shell, result)
        if not self._editor.frontend.attended:
            is_whole = self.result is result and not result.held_back
            self._effects.ran_by_prompt(self.owner, text, result.name, is_whole=is_whole)
        return self.result is result

    def _place(self, fresh: bool, forced: bool) -> Destination | Held | None:
        if not (self._editor.frontend.editable and self.cell_text):
            return None
        return self._editor.sheet.place(self.cell_text, self.result, fresh=fresh, forced=forced)

    def _hold(self, why: Held) -> None:
        cell, result = self._editor.sheet.result, self.result
        self._note(cell=why)
        # What made it the better one was said before the user changed it.
        is_changed = cell and cell.edited and defines(cell.source, result.name)
        if cell and (why != "better" or is_changed) and not self._delivery.stopped:
            answers = [check for check in result.examples if check.origin == "user"]
            self._theirs = standing.recheck(
                self._shell, cell, result.prompt, self._settings, answers, result.name
            )
            self._watch(cell.id, cell.source)

    def _insert(self, text: str, place: Destination | None, *, is_possible: bool) -> None:
        """For a front end that has not shown that it can edit cells."""
        editor, names = self._editor, self._shell.user_ns
        self._watch("", text)
        if place or not is_possible:
            self._note(cell="written" if place else "shown")
        else:
            cell, has_older = inserted(editor.frontend, editor.asked, text, self.result.name, names)
            self._note(cell=cell, has_older=has_older)
        editor.edit["inserted"] = is_possible and self._delivery.cell != "repeated"

    def _watch(self, cell_id: str, text: str) -> None:
        self._effects.watch(self.owner, cell_id, text)
        if self.result.task_type == "STEP" and is_too_large(self._shell.user_ns, text):
            self._note(data=(f"It cannot be undone: {TOO_LARGE}.",))

    def _note(self, **facts: Any) -> None:
        self._delivery = replace(self._delivery, **facts)

    def _store(self) -> None:
        if self._settings.out:
            self._shell.user_ns[self._settings.out] = self._stored = self.shown
