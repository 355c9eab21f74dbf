"""One run of a prompt cell: get a result, have it delivered, and keep its verdict on show."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from doctest_complete.engine import api
from doctest_complete.engine.session import Session
from doctest_complete.judge.result import Result
from doctest_complete.notebook import corrections, standing
from doctest_complete.notebook.cells import KEY, Asked
from doctest_complete.notebook.clicks import Clicks
from doctest_complete.notebook.comparison import Comparison, hear_interrupts
from doctest_complete.notebook.controls import Controls
from doctest_complete.notebook.delivering import Deliverer
from doctest_complete.notebook.editing import Editor
from doctest_complete.notebook.effects import Effects
from doctest_complete.notebook.frontend import Frontend
from doctest_complete.notebook.inserting import saved_cells
from doctest_complete.notebook.mailbox import Mailbox
from doctest_complete.notebook.output import Output
from doctest_complete.notebook.stale import StaleCells
from doctest_complete.tables.deciding import fix_asked
from doctest_complete.values import Task
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit
from doctest_complete.values.settings import Settings

if TYPE_CHECKING:
    from doctest_complete.notebook.link import Link
    from doctest_complete.notebook.panel import Panel

#: Each run with controls holds a result. Past this many, the oldest verdict loses them.
MAX_OPEN = 32


class PromptRun:
    """Only the handlers that its `mailbox` calls touch it, its `editor` or its `deliverer`."""

    _open: ClassVar[dict[str, PromptRun]] = {}

    def __init__(
        self, shell: Any, settings: Settings, asked: Asked, stale: StaleCells, effects: Effects
    ) -> None:
        self.shell, self.settings, self._effects = shell, settings, effects
        self.mailbox, self.editor = Mailbox(), Editor(Frontend.of(shell), asked, stale)
        self.deliverer = Deliverer(shell, settings, self.editor, effects)
        effects.on_change = self._hear_of_run
        self._output, self._clicks = Output(shell, self.editor.frontend), Clicks(self)
        self._link: Link | None = None
        self._controls: Link | Panel | None = None
        self._comparison: Comparison | None = None

    def run(self) -> None:
        Comparison.stop_any()
        self.mailbox.post(self._begin)

    def _begin(self) -> None:
        try:
            if self.editor.frontend.widgets:
                self._connect()
            with self._output.progress(self._link if self.editor.is_heard else None) as emit:
                self._solve(emit)
        except BaseException:
            self._close()
            raise
        self.publish()
        self._output.finish(getattr(self._controls, "widget", None))
        if self.deliverer.delivery.stopped:
            raise KeyboardInterrupt
        if self.editor.edit.get("inserted"):
            self.shell.set_next_input(self.deliverer.cell_text)

    def _connect(self) -> None:
        from doctest_complete.notebook.link import Link
        from doctest_complete.notebook.panel import Panel

        frontend, owner = self.editor.frontend, self.deliverer.owner
        hear_interrupts(self.shell)
        if frontend.editable:
            self._controls = self._link = Link(frontend, self._output.token, self._receive)
        else:
            self._controls = Panel(self._clicks.receive)
        older = [self._open.pop(owner, None), *list(self._open.values())[: 1 - MAX_OPEN]]
        self._open[owner] = self
        for run in filter(None, older):
            run.mailbox.post(run._close)
        if self._link:
            cells = self._link.look(self.shell.kernel)
            self.editor.is_heard = cells is not None
            self.editor.see(cells or saved_cells(os.environ.get("JPY_SESSION_NAME", "")))

    def _close(self) -> None:
        if self._open.get(self.deliverer.owner) is self:
            del self._open[self.deliverer.owner]
        if self._controls:
            self._controls.close()
        self._controls = self._link = self._comparison = None

    def _solve(self, emit: Emit) -> None:
        sheet, asked, deliverer = self.editor.sheet, self.editor.asked, self.deliverer
        cell, checked = sheet.result, None
        if cell and sheet.stands(asked, fresh=self.settings.fresh):
            checked = standing.recheck(
                self.shell, cell, asked.prompt, self.settings, has_run=deliverer.has_run
            )
            if not standing.needs_new_code(cell, checked):
                return deliverer.stand(cell, checked)
        elif (
            cell and sheet.may_run_by_now(asked) and not (self.settings.fresh or deliverer.has_run)
        ):
            now = standing.recheck(self.shell, cell, asked.prompt, self.settings)
            if now.status == "SUCCESS":
                return deliverer.stand(cell, now)
        # `--contract` may have written this prompt, and knows its own drafts.
        drafts = sheet.prompt.stored
        mended = drafts and corrections.corrected(drafts, asked.prompt, asked.prompt)
        prompt = mended or asked.prompt
        # Plain words have no docstring for an example, and the header made for them has.
        prompt = sheet.with_their_examples(checked.prompt if checked else prompt) or prompt
        task = Task(prompt, has_true_marks=sheet.has_true_marks)
        if old := cell and cell.stored:
            task = api.replacing(old, task)
        if edited := sheet.edited_step:
            task = replace(task, replaces=edited.source)
        session = api.open_session(task, self.settings, namespace=self.shell.user_ns, emit=emit)
        is_fix = fix_asked(task.prompt, self.settings) is not None
        is_fix |= self.settings.repair and task.prompt.strip() == self._effects.failed_cell.strip()
        try:
            with deliverer.replacing(is_fix=is_fix):
                deliverer.deliver(self.first_result(session), inserting=True)
        except ModelError as error:
            if cell is None or checked is None:
                raise
            return deliverer.stand(cell, replace(checked, warnings=(f"No new code came. {error}",)))
        if task.prompt != asked.prompt:
            deliverer.rewrite_prompt(task.prompt, "correction")
        return None

    def first_result(self, session: Session) -> Result:
        """The first result where the rest can be taken behind it; else the last."""
        self._comparison = None
        if not self._controls or session.tools.settings.isolation != "process":
            return session.final()
        rest = session.results()
        result = next(rest)
        if result.comparing:
            session.keep()
            self._comparison = Comparison(session, rest, partial(self.mailbox.post, self._compared))
        else:
            rest.close()
        return result

    def publish(self) -> None:
        """Show what was delivered, and go on with the comparison if there is one."""
        self.editor.edit["number"] = self.editor.turn
        self._show()
        if self._comparison and self.deliverer.result.comparing:
            self._comparison.start()
        else:
            self._comparison = None

    def tell(self, status: Mapping[str, Any]) -> None:
        """Say beside the controls how the work on a click is going."""
        if self._controls:
            self._controls.tell(status)

    def _show(self) -> None:
        editor, result, delivery = self.editor, self.deliverer.result, self.deliverer.delivery
        view = self._output.show(self.deliverer.shown, delivery)
        with self._link.hold_sync() if self._link else nullcontext():
            if self._controls:
                self._controls.show(Controls(result, delivery, editor.turn))
            if self._link:
                self._link.view = view
                self._link.tag = editor.tag.metadata()[KEY] if editor.tag else {}
                self._link.edit = (
                    {**editor.edit, "last": not result.comparing} if editor.edit else {}
                )

    def _compared(self, comparison: Comparison, change: Callable[[Result], Result]) -> None:
        if comparison is self._comparison:
            self.deliverer.compared(change(self.deliverer.result))
            self._show()

    @classmethod
    def _hear_of_run(cls, owner: str) -> None:
        if run := cls._open.get(owner):
            run.mailbox.post(run._ran)

    def _ran(self) -> None:
        """The result cell has changed data, or its backup has given way to another's."""
        deliverer = self.deliverer
        is_step = self._controls and deliverer.result.task_type == "STEP"
        if is_step and deliverer.delivery.cell != "mended":
            deliverer.ran()
            self._show()

    def _receive(self, message: Mapping[str, Any]) -> None:
        if "report" in message:
            self.mailbox.post(self._reported, message["report"])
        elif "action" in message:
            self._clicks.receive(message)

    def _reported(self, report: Mapping[str, Any]) -> None:
        """The page has made an edit, or says what the user changed first."""
        if not self._link or report["number"] != self.editor.edit.get("number"):
            return
        before = self.deliverer.delivery
        self.deliverer.reported(report)
        # Until the last verdict is seen, a page that is reloaded has to do it all again.
        if report["last"]:
            self.editor.edit = self._link.edit = {}
        if self.deliverer.delivery != before:
            self._show()
