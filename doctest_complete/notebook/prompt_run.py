"""One run of a prompt cell: get a result, define it, place it, and show the verdict."""

from __future__ import annotations

import os
import textwrap
import time
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from doctest_complete.engine import api
from doctest_complete.engine.session import Session
from doctest_complete.judge.reasons import Why
from doctest_complete.judge.reporting import overruled
from doctest_complete.judge.result import Result
from doctest_complete.notebook import corrections, standing
from doctest_complete.notebook.cells import KEY, Asked, Cell, Tag, as_solution, checksum
from doctest_complete.notebook.clicks import Clicks
from doctest_complete.notebook.comparison import Comparison, hear_interrupts
from doctest_complete.notebook.controls import Controls
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.effect import TOO_LARGE, is_too_large, quoted
from doctest_complete.notebook.effects import FAILED, Effects
from doctest_complete.notebook.execution import define, define_only, has_statements, is_for_the_user
from doctest_complete.notebook.flags import without_contract
from doctest_complete.notebook.frontend import Frontend
from doctest_complete.notebook.inserting import insertion, saved_cells
from doctest_complete.notebook.mailbox import Mailbox
from doctest_complete.notebook.output import Output
from doctest_complete.notebook.placing import Held, Notebook, Place
from doctest_complete.notebook.stale import NOT_RUN, StaleCells
from doctest_complete.notebook.taking_back import TakingBack
from doctest_complete.tables.deciding import fix_asked
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError, ModelError
from doctest_complete.values.events import Emit
from doctest_complete.values.settings import Settings

if TYPE_CHECKING:
    from doctest_complete.notebook.link import Link
    from doctest_complete.notebook.panel import Panel

#: Each run with controls holds a result. Past this many, the oldest verdict loses them.
MAX_OPEN = 32
#: The fields of a result that say how some code did.
_JUDGED = (
    *("status", "evidence", "verdict", "summary", "escalation", "parts", "preview"),
    *("examples", "doctests_passing", "doctests_total"),
)


class PromptRun:
    """Its fields are read and written only by the handlers that its `mailbox` calls."""

    _open: ClassVar[dict[str, PromptRun]] = {}
    result: Result

    def __init__(
        self, shell: Any, settings: Settings, asked: Asked, stale: StaleCells, effects: Effects
    ) -> None:
        self.shell, self.settings, self.asked = shell, settings, asked
        self.frontend, self.mailbox, self.delivery = Frontend.of(shell), Mailbox(), Delivery()
        #: The notebook as it was last seen; None where the front end's cells are out of reach.
        self.sheet: Notebook | None = None
        #: Counts the deliveries.
        self.turn = 0
        #: The verdict on a result cell that is the user's, and so runs in place of the result.
        self._theirs: Result | None = None
        #: What was last put into the variable that `--out` names.
        self._stored: Result | None = None
        self._link: Link | None = None
        self._controls: Link | Panel | None = None
        self._comparison: Comparison | None = None
        self._stale, self._effects = stale, effects
        self._owner = self.frontend.cell_id or asked.key
        self._output, self._clicks = Output(shell, self.frontend), Clicks(self)
        self._clock_offset = self.frontend.sent_at - time.monotonic()
        self._is_heard = False
        self._tag: Tag | None = None
        self._edit: dict[str, Any] = {}

    def run(self) -> None:
        Comparison.stop_any()
        self.mailbox.post(self._begin)

    def _begin(self) -> None:
        try:
            self._connect()
            with self._output.progress(self._link if self._is_heard else None) as emit:
                self._solve(emit)
        except BaseException:
            self._close()
            raise
        self.publish()
        self._output.finish(getattr(self._controls, "widget", None))
        if self.delivery.stopped:
            raise KeyboardInterrupt
        if self._edit.get("inserted"):
            self.shell.set_next_input(self._cell_text())

    def _connect(self) -> None:
        if not self.frontend.widgets:
            return
        from doctest_complete.notebook.link import Link
        from doctest_complete.notebook.panel import Panel

        hear_interrupts(self.shell)
        if self.frontend.editable:
            self._controls = self._link = Link(self.frontend, self._output.token, self._receive)
        else:
            self._controls = Panel(self._clicks.receive)
        older = [self._open.pop(self._owner, None), *list(self._open.values())[: 1 - MAX_OPEN]]
        self._open[self._owner] = self
        for run in filter(None, older):
            run.mailbox.post(run._close)
        if self._link:
            cells = self._link.look(self.shell.kernel)
            self._is_heard = cells is not None
            self.see(cells or saved_cells(os.environ.get("JPY_SESSION_NAME", "")))

    def _close(self) -> None:
        if self._open.get(self._owner) is self:
            del self._open[self._owner]
        if self._controls:
            self._controls.close()
        self._controls = self._link = self._comparison = None

    def _receive(self, message: Mapping[str, Any]) -> None:
        if "report" in message:
            self.mailbox.post(self._reported, message["report"])
        elif "action" in message:
            self._clicks.receive(message)

    def tell(self, status: Mapping[str, Any]) -> None:
        """Say beside the controls how the work on a click is going."""
        if self._controls:
            self._controls.tell(status)

    def see(self, cells: list[Cell], sent_at: float | None = None) -> None:
        """Take the notebook's cells. `sent_at` is the time of a click, by the page's clock."""
        own = self.frontend.cell_id
        known = any(cell.id == own for cell in cells)
        self.sheet = Notebook(cells if known else [Cell(own, self.asked.source)], own)
        if sent_at is not None:
            self._is_heard, self._clock_offset = True, sent_at - time.monotonic()

    @property
    def _cell(self) -> Cell | None:
        return self.sheet.result if self.sheet else None

    def _solve(self, emit: Emit) -> None:
        cell, checked = self._cell, None
        if cell and self.sheet and self.sheet.stands(self.asked, fresh=self.settings.fresh):
            checked = standing.recheck(self.shell, cell, self.asked.prompt, self.settings)
            if not standing.needs_new_code(cell, checked):
                return self._stand(cell, checked)
        # Plain words have no docstring for an example, and the header made for them has.
        prompt = self.with_their_examples(checked.prompt if checked else self.asked.prompt)
        drafts = self.sheet.prompt.tag.stored() if self.sheet and self.sheet.prompt.tag else None
        if drafts and not prompt:  # `--contract` wrote this prompt, and knows its own drafts.
            prompt = corrections.corrected(drafts, self.asked.prompt, self.asked.prompt)
        task = Task(prompt or self.asked.prompt, has_true_marks=drafts is not None)
        session = api.open_session(task, self.settings, namespace=self.shell.user_ns, emit=emit)
        is_fix = fix_asked(task.prompt, self.settings) is not None
        is_fix |= self.settings.repair and task.prompt.strip() == self._effects.failed_cell.strip()
        try:
            with self.replacing(is_fix=is_fix):
                self.deliver(self.first_result(session), inserting=True)
        except ModelError as error:
            if cell is None or checked is None:
                raise
            return self._stand(cell, replace(checked, warnings=(f"No new code came. {error}",)))
        if prompt and prompt != self.asked.prompt:
            self.rewrite_prompt(prompt, "correction")
        return None

    def with_their_examples(self, prompt: str) -> str | None:
        """The prompt with the examples that the user typed into the result cell, if any."""
        cell = self._cell
        stored = cell.tag.stored() if cell and cell.tag and cell.edited else None
        return corrections.corrected(stored, cell.source, prompt) if cell and stored else None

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

    @contextmanager
    def replacing(self, *, is_fix: bool = False) -> Iterator[None]:
        """The block sees the data as they were before the result cell, or the cell to fix, ran.

        They stay so if it delivers other code.
        """
        old, is_replaced = self._effects.text_of(self._owner), False
        back = TakingBack(self._effects, [self._owner, FAILED] if is_fix else [self._owner])
        try:
            yield
            is_new = checksum(self._cell_text()) != checksum(old) or is_fix
            is_replaced = self.delivery.cell == "mended" or (self.delivery.is_given and is_new)
        finally:
            back.settle(is_replaced=is_replaced)
        if is_replaced:
            # In Run All, the cells above have made the data anew.
            lacking = [] if self._cell and self._cell.queued else back.not_done
            self.delivery = replace(self.delivery, data=(*back.done, *lacking, *self.delivery.data))

    def undo(self) -> None:
        effect = self._effects.of(self._owner)
        if why := "it has not run since" if effect is None else effect.obstacle():
            raise InputError(f"It cannot be undone: {why}.")
        assert effect is not None
        effect.undo()
        self._effects.forget(self._owner)
        said = f"What the result cell did to {quoted(effect.changed)} is undone."
        self.delivery = replace(self.delivery, data=(said,))

    def mend(self) -> None:
        """Move the fix into the cell that raised, where Run All needs it, and retire the prompt."""
        broken, cell = self.sheet and self.sheet.mended_by(self.result), self._cell
        if not (self.sheet and broken and cell):
            raise InputError("The cell that raised, or the result cell, has changed or is gone.")
        source = self.sheet.prompt.source
        with self.replacing():
            self.turn, self._tag, self.delivery = self.turn + 1, None, Delivery(cell="mended")
            self._edit = {
                "mend": {
                    "cell": broken.id,
                    "before": broken.source,
                    "fix": cell.id,
                    "text": cell.source,
                },
                "prompt": {"before": source, "after": textwrap.indent(source, "# ")},
            }

    def _stand(self, cell: Cell, result: Result) -> None:
        assert cell.tag is not None and self.sheet is not None
        self.result, self.turn, self._edit = result, self.turn + 1, {}
        defined = self._may_define and define_only(self.shell, result)
        overridden = self.sheet.is_overridden(result.name) and not cell.is_prompt
        self.delivery = Delivery(defined, "stands", overridden=overridden)
        self._watch(cell.id, cell.source)
        # A pasted cell becomes this prompt's own, and a tag of version 1 learns what was asked.
        tag = replace(cell.tag, prompt=self.frontend.cell_id, cell=cell.id)
        if not tag.status:
            self._tag = replace(tag, key=self.asked.key, base=self.asked.base, status=result.status)
        elif cell.is_copy or cell.tag.prompt != tag.prompt or self.sheet.is_renamed:
            self._tag = tag
        self._store()

    def deliver(self, result: Result, *, inserting: bool = False, forced: bool = False) -> None:
        """Bring the kernel and the result cell in line with `result`, as far as is right."""
        earlier, stopped = self.delivery, result.stop_reason == "interrupted" and not forced
        self.result, self.turn, self._edit = result, self.turn + 1, {}
        defined, fresh = False, self.settings.fresh and inserting
        runs = inserting and self._gets_no_turn and has_statements(result.full_output)
        if self._may_define and not (stopped or isinstance(self._place(fresh, forced), str)):
            try:
                defined = self._run_whole() if runs else define_only(self.shell, result)
            except KeyboardInterrupt:
                self.result = replace(result, stop_reason="interrupted", comparing=False)
                stopped = True
        # A cell that raised is no longer the success that it was, so ask again.
        place, text = self._place(fresh, forced), self._cell_text()
        self._theirs = None
        self.delivery = Delivery(
            defined,
            stopped=stopped,
            waits=defined and not runs and has_statements(text),
            outdated=not defined and (earlier.defined or earlier.outdated),
        )
        if isinstance(place, str):
            self._hold(place)
        elif place:
            self._write(place)
        # A front end drops the next input of a cell that raises.
        if text and not (stopped or isinstance(place, str) or self._is_heard):
            self._insert(text, place, is_possible=inserting)
        self._store()

    @property
    def _may_define(self) -> bool:
        return self.result.status == "SUCCESS" and not is_for_the_user(self.result)

    @property
    def _gets_no_turn(self) -> bool:
        """Whether cells will run after the prompt, and its result cell will not be among them."""
        if self.sheet and self.frontend.attended:
            return self.sheet.is_in_run_all and not (self._cell and self._cell.queued)
        return not self.frontend.attended

    def _run_whole(self) -> bool:
        result = self.result
        with self._effects.recording(self._owner, result.full_output):
            self.result = define(self.shell, result)
        if not self.frontend.attended:
            is_whole = self.result is result and not result.held_back
            self._effects.ran_by_prompt(
                self._owner, result.full_output, result.name, is_whole=is_whole
            )
        return self.result is result

    def _place(self, fresh: bool, forced: bool) -> Place | Held | None:
        text = self._cell_text()
        if not (self.sheet and text):
            return None
        return self.sheet.place(text, self.result, fresh=fresh, forced=forced)

    def _hold(self, why: Held) -> None:
        self.delivery = replace(self.delivery, cell=why)
        if self._cell and why != "better" and not self.delivery.stopped:
            answers = [check for check in self.result.examples if check.origin == "user"]
            prompt, name = self.result.prompt, self.result.name
            self._theirs = standing.recheck(
                self.shell, self._cell, prompt, self.settings, answers, name
            )
            self._watch(self._cell.id, self._cell.source)

    def _write(self, place: Place) -> None:
        assert self.sheet is not None
        text, result = self._cell_text(), self.result
        self._edit["result"] = {**vars(place), "text": text}
        if self.sheet.is_graded:
            self._edit["marks"] = as_solution(place.cell)
        self._tag = Tag.of(text, prompt=self.frontend.cell_id, name=result.name, cell=place.cell)
        self._retag()
        overridden = self.sheet.is_overridden(result.name)
        self.delivery = replace(self.delivery, cell="written", overridden=overridden)
        self._watch(place.cell, text)
        if place.before is not None and checksum(place.before) != checksum(text):
            new = NOT_RUN if is_for_the_user(result) or result.held_back else text
            self._stale.rewritten(place.cell, place.before, new, self._clock_offset)

    def _insert(self, text: str, place: Place | None, *, is_possible: bool) -> None:
        """For a front end that has not shown that it can edit cells."""
        self._watch("", text)
        if place or not is_possible:
            self._edit["inserted"] = is_possible
            self.delivery = replace(self.delivery, cell="written" if place else "shown")
            return
        found = insertion(
            self.frontend.cell_id, self.asked, text, self.result.name, self.shell.user_ns
        )
        self._edit["inserted"] = not found.is_repeat
        # Only some front ends are known to insert it. A server that runs the cells does not.
        is_sure = self.frontend.widgets or not self.frontend.kernel
        cell: Literal["repeated", "written", "offered"] = (
            "repeated" if found.is_repeat else "written" if is_sure else "offered"
        )
        self.delivery = replace(self.delivery, cell=cell, has_older=found.has_older)

    def _watch(self, cell_id: str, text: str) -> None:
        run = weakref.ref(self)

        def changed() -> None:
            if alive := run():
                alive.mailbox.post(alive._ran)

        self._effects.watch(self._owner, cell_id, text, changed)
        if self.result.task_type == "STEP" and is_too_large(self.shell.user_ns, text):
            self.delivery = replace(self.delivery, data=(f"It cannot be undone: {TOO_LARGE}.",))

    def _ran(self) -> None:
        """The result cell has changed data, or its backup has given way to another's."""
        if self._controls and self.result.task_type == "STEP" and self.delivery.cell != "mended":
            effect = self._effects.of(self._owner)
            said = (
                f"The result cell has run, and changed {quoted(effect.changed)}."
                if effect and effect.changed
                else ""
            )
            self.delivery = replace(self.delivery, data=(said,))
            self._show()

    def _retag(self) -> None:
        assert self._tag is not None
        is_graded = bool(self.sheet and self.sheet.is_graded)
        self._tag = self._tag.answering(self.asked, self.result, is_graded=is_graded)

    def rewrite_prompt(self, prompt: str, said: str, words: str = "") -> None:
        """Put what the user said into the prompt cell, and keep what they typed there meanwhile."""
        before, self.asked = self.asked, replace(self.asked, prompt=prompt)
        source = self.sheet.prompt.source if self.sheet else ""
        now = Asked.read(source)
        text: str | None = prompt
        if now and checksum(now.prompt) != checksum(before.prompt):
            text = corrections.merged(now.prompt, before.prompt, prompt, self.result.name, words)
        after = replace(now or self.asked, prompt=text or prompt).source
        if now and text:
            self._edit["prompt"] = {"before": source, "after": after}
        else:
            self.asked = before  # The result is to stand for the cell as it reads.
        if "result" in self._edit:
            self._retag()
        self.delivery = replace(self.delivery, said=said, unsaved="" if now and text else after)

    def _cell_text(self) -> str:
        """The result cell; empty where there is nothing new to write."""
        result = self.result
        if self.settings.contract and result.status == "NEEDS_INPUT" and not result.question:
            return f"{without_contract('%%complete' + self.asked.flags)}\n{result.full_output}"
        return "" if result.completion is None else result.full_output

    def _store(self) -> None:
        if self.settings.out:
            self.shell.user_ns[self.settings.out] = self._stored = self._shown()

    def _shown(self) -> Result:
        """The result, with the verdict on the code that runs."""
        if self._theirs is None:
            return self.result
        return replace(self.result, **{name: getattr(self._theirs, name) for name in _JUDGED})

    def publish(self) -> None:
        """Show what was delivered, and go on with the comparison if there is one."""
        self._edit["number"] = self.turn
        self._show()
        if self._comparison and self.result.comparing:
            self._comparison.start()
        else:
            self._comparison = None

    def _show(self) -> None:
        effect = self._effects.of(self._owner) if self.result.task_type == "STEP" else None
        can_undo = bool(effect and effect.changed and effect.has_backup)
        is_placed = self._is_heard and self.delivery.cell in ("written", "stands", "edited")
        can_mend = bool(is_placed and self.sheet and self.sheet.mended_by(self._shown()))
        delivery = replace(self.delivery, can_undo=can_undo, can_mend=can_mend)
        view = self._output.show(self._shown(), delivery)
        with self._link.hold_sync() if self._link else nullcontext():
            if self._controls:
                self._controls.show(Controls(self.result, delivery, self.turn))
            if self._link:
                self._link.view = view
                self._link.tag = self._tag.metadata()[KEY] if self._tag else {}
                last = {"last": not self.result.comparing} if self._edit else {}
                self._link.edit = self._edit | last

    def _compared(self, comparison: Comparison, change: Callable[[Result], Result]) -> None:
        if comparison is not self._comparison:
            return
        self.result = change(self.result)
        if self.shell.user_ns.get(self.settings.out) is self._stored:
            self._store()
        if self._tag and self.delivery.cell == "written":
            self._retag()
        self._show()

    def _reported(self, report: Mapping[str, Any]) -> None:
        """The page has made an edit, or says what the user changed first."""
        edit, delivery = self._edit, self.delivery
        if not self._link or report["number"] != edit.get("number"):
            return
        if not report["cell"]:
            delivery = replace(delivery, cell="edited")
            self._theirs = overruled(self.result, Why.UNTRIED_EDIT.of(), fails=False)
        if not report["prompt"] and "mend" not in edit:
            delivery = replace(delivery, unsaved=edit["prompt"]["after"])
        # Until the last verdict is seen, a page that is reloaded has to do it all again.
        if report["last"]:
            self._edit = self._link.edit = {}
        if delivery != self.delivery:
            self.delivery = delivery
            self._show()
