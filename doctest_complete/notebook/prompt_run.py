"""One run of a prompt cell: solve it, define the function, write the cell, take an answer."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from doctest_complete import api
from doctest_complete.errors import CompleteError
from doctest_complete.notebook.cells import Tag
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.execution import execute
from doctest_complete.notebook.flags import without_contract
from doctest_complete.notebook.frontend import Frontend
from doctest_complete.notebook.output import Output
from doctest_complete.notebook.stale import StaleCells
from doctest_complete.result import Result
from doctest_complete.settings import Settings
from doctest_complete.values import Task

if TYPE_CHECKING:
    from doctest_complete.notebook.link import Link


class PromptRun:
    result: Result
    delivery: Delivery

    def __init__(self, shell: Any, settings: Settings, magic_line: str, prompt: str) -> None:
        self.shell = shell
        self.settings = settings
        self.magic_line = magic_line
        self.prompt = prompt
        self.frontend = Frontend.of(shell)
        self.output = Output(self.frontend)

    def run(self, stale: StaleCells) -> None:
        started = time.monotonic()
        with self.output.progress() as emit:
            self.session = api.open_session(
                Task(self.prompt), self.settings, namespace=self.shell.user_ns, emit=emit
            )
            self._accept(self.session.final())
        self._show()
        text = self._cell_text()
        inserting = bool(text) and not self._interrupted
        if self.frontend.widgets:
            self._connect(inserting)
        if self._interrupted:
            raise KeyboardInterrupt
        if inserting:
            self.shell.set_next_input(text)
            stale.rewritten(self._tag(), text, self.frontend, started)

    @property
    def _interrupted(self) -> bool:
        return self.result.stop_reason == "interrupted"

    def _accept(self, result: Result) -> None:
        """Make the kernel reflect `result`."""
        self.result = result
        # With no name the new code stands outside any function, and is the user's to run.
        runnable = result.status == "SUCCESS" and bool(result.name) and not self._interrupted
        try:
            error = execute(self.shell, result.full_output) if runnable else ""
        except KeyboardInterrupt:
            self.result, error = replace(result, stop_reason="interrupted"), "KeyboardInterrupt"
        if self.settings.out:
            self.shell.user_ns[self.settings.out] = self.result
        # A front end drops the next input of a cell that raises, and a program has no use for it.
        takes_input = (self.frontend.attended or self.frontend.widgets) and not self._interrupted
        written = bool(self._cell_text()) and (self.frontend.editable or takes_input)
        self.delivery = Delivery(
            defined=runnable and not error,
            error=error,
            cell="written" if written else "none",
        )

    def _show(self) -> dict[str, str]:
        return self.output.show(self.result, self.delivery)

    def _cell_text(self) -> str:
        """The result cell; empty where there is nothing new to write."""
        if self.settings.contract and self.result.full_output and not self.result.question:
            return f"{without_contract(self.magic_line)}\n{self.result.full_output}"
        return "" if self.result.completion is None else self.result.full_output

    def _tag(self) -> Tag:
        return Tag.of(self._cell_text(), prompt=self.frontend.cell_id, name=self.result.name)

    def _connect(self, inserting: bool) -> None:
        """Hand the front end what it can do and the kernel cannot: edit cells, and ask."""
        from doctest_complete.notebook.link import Link

        Link.close_for(self.frontend.cell_id)
        question = self.result.question
        asking = question is not None and bool(question.call)
        editing = self.frontend.editable and bool(self._cell_text())
        if not (asking or editing):
            return
        link = Link(self.frontend, self.output.token, self._edited, self._answered)
        link.ask(question)
        if editing:
            link.edit = self._edit(inserting=inserting, beside_edited=self.settings.fresh)
        elif not self.frontend.editable:
            self.output.append(link)

    def _edit(self, **details: Any) -> dict[str, Any]:
        """What link.js needs to bring the result cell up to date."""
        return {
            "text": self._cell_text(),
            "metadata": self._tag().metadata(),
            # Pressing Stop must not cost the user the code that they had.
            "replace": not self._interrupted,
            **details,
        }

    def _edited(self, link: Link, report: Mapping[str, Any]) -> None:
        """The front end has made an edit, or says why not."""
        before = self.delivery
        self.delivery = before.reported(report)
        if self.delivery != before:
            link.view = self._show()

    def _answered(self, link: Link, expected: str) -> None:
        earlier = self.delivery
        try:
            self.session.listen(link.hear)
            self.session.answer(expected)
            result = self.session.final()
        except CompleteError as error:
            link.refuse(str(error))
            return
        self._accept(result)
        self.delivery = self.delivery.after_answer(earlier, editable=self.frontend.editable)
        link.view = self._show()
        link.ask(result.question)
        if self.frontend.editable:
            before, self.prompt = self.prompt, result.prompt
            link.edit = self._edit(
                prompt={"before": self.magic_line + before, "after": self.magic_line + self.prompt}
            )
