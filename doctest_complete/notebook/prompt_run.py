"""One run of a prompt cell: get a result, define it, place it, and show the verdict."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from doctest_complete.engine import api
from doctest_complete.engine.session import Session
from doctest_complete.judge.reasons import Why
from doctest_complete.judge.reporting import overruled
from doctest_complete.judge.result import Result
from doctest_complete.notebook import clicks, corrections, standing
from doctest_complete.notebook.cells import KEY, Asked, Cell, Tag, checksum
from doctest_complete.notebook.comparison import Comparison, hear_interrupts
from doctest_complete.notebook.controls import Controls
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.execution import define, is_for_the_user
from doctest_complete.notebook.flags import without_contract
from doctest_complete.notebook.frontend import Frontend
from doctest_complete.notebook.once import Done, Once
from doctest_complete.notebook.output import Output
from doctest_complete.notebook.placing import Held, Notebook, Place
from doctest_complete.notebook.stale import NOT_RUN, StaleCells
from doctest_complete.values import Task
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit
from doctest_complete.values.settings import Settings

if TYPE_CHECKING:
    from doctest_complete.notebook.link import Link

#: A session holds a copy of the data that its prompt names. Older verdicts open a new one.
MAX_SESSIONS = 3
#: The fields of a result that say how some code did.
_JUDGED = (
    *("status", "evidence", "verdict", "summary", "escalation", "parts", "preview"),
    *("examples", "doctests_passing", "doctests_total"),
)


class PromptRun:
    _with_sessions: ClassVar[deque[PromptRun]] = deque()
    result: Result

    def __init__(self, shell: Any, settings: Settings, asked: Asked, stale: StaleCells) -> None:
        self.shell, self.settings, self.asked = shell, settings, asked
        self.frontend = Frontend.of(shell)
        self.delivery = Delivery()
        #: The verdict on a result cell that is the user's, and so runs in place of the result.
        self._theirs: Result | None = None
        #: What was last put into the variable that `--out` names.
        self._stored: Result | None = None
        self.link: Link | None = None
        self.session: Session | None = None
        self.comparison: Comparison | None = None
        #: The notebook as it was last seen; None where the front end's cells are out of reach.
        self.sheet: Notebook | None = None
        #: Counts the deliveries.
        self.turn = 0
        self._stale, self._output, self._done = stale, Output(self.frontend), Done()
        self._clock_offset = self.frontend.sent_at - time.monotonic()
        self._is_heard = False
        self._rest: Generator[Result, None, None] | None = None
        self._tag: Tag | None = None
        self._edit: dict[str, Any] = {}
        #: The comparison's thread and the page's messages both change the verdict.
        self._lock = threading.RLock()

    def run(self) -> None:
        Comparison.stop_any()
        try:
            self._connect()
            with self._output.progress(self.link if self._is_heard else None) as emit:
                self._solve(emit)
        except BaseException:
            if self.link:
                self.link.close()
            raise
        self.publish()
        if self.link and not self.frontend.editable:
            self._output.append(self.link)
        if self.delivery.stopped:
            raise KeyboardInterrupt
        if self._edit.get("inserted"):
            self.shell.set_next_input(self._cell_text())

    def _connect(self) -> None:
        if not self.frontend.widgets:
            return
        from doctest_complete.notebook.link import Link, saved_cells

        def on_click(click: Mapping[str, Any]) -> None:
            clicks.take(self, click)

        self.link = Link(self.frontend, self._output.token, self._reported, on_click, self.let_go)
        hear_interrupts(self.shell)
        if self.frontend.editable:
            cells = self.link.look(self.shell.kernel)
            self._is_heard = cells is not None
            self.see(cells or saved_cells())

    def see(self, cells: list[Cell], sent_at: float | None = None) -> None:
        """Take the notebook's cells. `sent_at` is the time of a click, by the page's clock."""
        own = self.frontend.cell_id
        known = any(cell.id == own for cell in cells)
        self.sheet = Notebook(cells if known else [Cell(own, self.asked.source)], own)
        if sent_at is not None:
            self._is_heard, self._clock_offset = True, sent_at - time.monotonic()

    def _solve(self, emit: Emit) -> None:
        cell = self.sheet.result if self.sheet else None
        stored = cell.tag.stored() if cell and cell.tag else None
        checked = None
        if cell and self.sheet and self.sheet.stands(self.asked, fresh=self.settings.fresh):
            checked = standing.recheck(self.shell, cell, self.asked.prompt, self.settings)
            if not standing.needs_new_code(cell, checked):
                return self._stand(cell, checked)
        prompt = None
        if cell and stored and cell.edited:
            # Plain words have no docstring for an example, and the header made for them has.
            own = stored.prompt if checked else self.asked.prompt
            prompt = corrections.corrected(stored, cell.source, own)
        drafts = self.sheet.prompt.tag.stored() if self.sheet and self.sheet.prompt.tag else None
        if drafts and not prompt:  # `--contract` wrote this prompt, and knows its own drafts.
            prompt = corrections.corrected(drafts, self.asked.prompt, self.asked.prompt)
        session = api.open_session(
            Task(prompt or self.asked.prompt, has_true_marks=drafts is not None),
            self.settings,
            namespace=self.shell.user_ns,
            emit=emit,
        )
        try:
            result = self.first_result(session)
        except ModelError as error:
            if cell is None or checked is None:
                raise
            return self._stand(cell, replace(checked, warnings=(f"No new code came. {error}",)))
        self.deliver(result, inserting=True)
        if prompt and prompt != self.asked.prompt:
            self.rewrite_prompt(prompt, "correction")
        return None

    def first_result(self, session: Session) -> Result:
        """The first result where the rest can be taken behind it; else the last."""
        if not self.link:
            return session.final()
        if session.tools.settings.isolation == "process":
            self._rest = session.results()
            result = next(self._rest)
        else:
            result = session.final()
        session.keep()
        self.session = session
        if self not in self._with_sessions:
            self._with_sessions.append(self)
        while len(self._with_sessions) > MAX_SESSIONS:
            self._with_sessions[0].let_go()
        return result

    def let_go(self) -> None:
        """Give up the session, and with it the copy of the notebook's data."""
        if self.comparison:
            self.comparison.stop()
        if self in self._with_sessions:
            self._with_sessions.remove(self)
        self.session = self.comparison = None

    def _stand(self, cell: Cell, result: Result) -> None:
        """The result cell stays. It follows in Run All, so only its definitions are wanted now."""
        assert cell.tag is not None and self.sheet is not None
        self.result, self.turn, self._edit = result, self.turn + 1, {}
        defined = self._define(whole=False)
        overridden = self.sheet.is_overridden(result.name) and not cell.is_prompt
        self.delivery = Delivery(defined, "stands", overridden=overridden)
        # A pasted cell becomes this prompt's own, and a tag of version 1 learns what was asked.
        tag = replace(cell.tag, prompt=self.frontend.cell_id, cell=cell.id)
        if not tag.status:
            self._tag = replace(tag, key=self.asked.key, base=self.asked.base, status=result.status)
        elif cell.is_copy or cell.tag.prompt != tag.prompt:
            self._tag = tag
        self._store()

    def deliver(self, result: Result, *, inserting: bool = False, forced: bool = False) -> None:
        """Bring the kernel and the result cell in line with `result`, as far as is right."""
        earlier, stopped = self.delivery, result.stop_reason == "interrupted" and not forced
        self.result, self.turn, self._edit = result, self.turn + 1, {}
        defined, fresh = False, self.settings.fresh and inserting
        if not stopped and not isinstance(self._place(fresh, forced), str):
            try:
                defined = self._define()
            except KeyboardInterrupt:
                self.result = replace(result, stop_reason="interrupted", comparing=False)
                stopped = True
        # A cell that raised is no longer the success that it was, so ask again.
        place = self._place(fresh, forced)
        if isinstance(place, Place):
            self._write(place)
        cell, self._theirs = self.sheet.result if self.sheet else None, None
        if cell and place in ("edited", "filled") and not stopped:
            answers = [check for check in result.examples if check.origin == "user"]
            self._theirs = standing.recheck(self.shell, cell, result.prompt, self.settings, answers)
        # A front end drops the next input of a cell that raises.
        wanted = inserting and bool(self._cell_text()) and not (stopped or isinstance(place, str))
        self._edit["inserted"] = wanted and not self._is_heard
        written = isinstance(place, Place) or (wanted and (self.frontend.attended or self.link))
        self.delivery = Delivery(
            defined,
            place if isinstance(place, str) else "written" if written else "none",
            stopped,
            outdated=not defined and (earlier.defined or earlier.outdated),
            overridden=bool(self.sheet and written and self.sheet.is_overridden(result.name)),
        )
        self._store()

    def _define(self, *, whole: bool = True) -> bool:
        result = self.result
        root = result.name.partition(".")[0]
        Once.of(self.shell).forget(root)
        if result.status != "SUCCESS" or is_for_the_user(result):
            return False
        self.result = define(self.shell, result, self._done, whole=whole)
        Once.of(self.shell).expect(root, self._done)
        return self.result is result

    def _place(self, fresh: bool, forced: bool) -> Place | Held | None:
        text = self._cell_text()
        if not (self.sheet and text):
            return None
        return self.sheet.place(text, self.result, fresh=fresh, forced=forced)

    def _write(self, place: Place) -> None:
        text, result = self._cell_text(), self.result
        self._edit["result"] = {**vars(place), "text": text}
        self._tag = Tag.of(text, prompt=self.frontend.cell_id, name=result.name, cell=place.cell)
        self._retag()
        if place.before is not None and checksum(place.before) != checksum(text):
            unread = is_for_the_user(result) or result.held_back
            new = NOT_RUN if unread else text
            self._stale.rewritten(place.cell, place.before, new, self._clock_offset)

    def _retag(self) -> None:
        assert self._tag is not None
        self._tag = self._tag.answering(self.asked, self.result)
        if self.result.stop_reason == "interrupted" and self.result.status != "SUCCESS":
            self._tag = replace(self._tag, key="", base="")  # It answers nothing yet.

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
        rest, self._rest, self.comparison = self._rest, None, None
        if rest and self.session and self.result.comparing:
            self.comparison = Comparison(self.session, self.result, rest, self._compared)
        elif rest:
            rest.close()
        self._edit["number"] = self.turn
        self._show()
        if self.comparison:
            self.comparison.start()

    def _show(self) -> None:
        with self._lock:
            view = self._output.show(self._shown(), self.delivery)
            if not self.link:
                return
            with self.link.hold_sync():
                self.link.controls = Controls(self.result, self.delivery, self.turn).by_slot()
                if self.frontend.editable:
                    self.link.view = view
                    self.link.tag = self._tag.metadata()[KEY] if self._tag else {}
                    last = {"last": not self.result.comparing} if self._edit else {}
                    self.link.edit = self._edit | last

    def _compared(self, comparison: Comparison, result: Result) -> None:
        with self._lock:
            if comparison is not self.comparison:
                return
            self.result = result
            if self.shell.user_ns.get(self.settings.out) is self._stored:
                self._store()
            if self._tag and self.delivery.cell == "written":
                self._retag()
            self._show()

    def _reported(self, report: Mapping[str, Any]) -> None:
        """The page has made an edit, or says what the user changed first."""
        with self._lock:
            edit, delivery = self._edit, self.delivery
            if not self.link or report["number"] != edit.get("number"):
                return
            if not report["cell"]:
                delivery = replace(delivery, cell="edited")
                self._theirs = overruled(self.result, Why.UNTRIED_EDIT.of(), fails=False)
            if not report["prompt"]:
                delivery = replace(delivery, unsaved=edit["prompt"]["after"])
            # Until the last verdict is seen, a page that is reloaded has to do it all again.
            if report["last"]:
                self._edit = self.link.edit = {}
            if delivery != self.delivery:
                self.delivery = delivery
                self._show()
