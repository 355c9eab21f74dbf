"""The kernel's end of link.js, which edits cells and shows the question's buttons.

In JupyterLab the widget is never displayed, so a saved notebook holds no trace of it.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from contextvars import copy_context
from dataclasses import asdict
from functools import partial
from importlib.resources import files
from typing import Any, ClassVar

import anywidget
import traitlets

from doctest_complete.events import Event, Step
from doctest_complete.notebook.frontend import Frontend
from doctest_complete.result import Question

#: Each link holds its candidates. Past this many, the oldest question loses its buttons.
MAX_OPEN = 32


class Link(anywidget.AnyWidget):
    _esm = files(__package__).joinpath("link.js").read_text(encoding="utf-8")
    _open: ClassVar[dict[str, Link]] = {}

    # These are state and not messages, so that a page that loads late still gets them.
    cell_id = traitlets.Unicode().tag(sync=True)
    #: Names the verdict in the page.
    token = traitlets.Unicode().tag(sync=True)
    #: Whether the form goes into the verdict's own HTML. Otherwise the widget is displayed.
    in_verdict = traitlets.Bool().tag(sync=True)
    #: A change to the notebook that the front end has yet to report on.
    edit: Any = traitlets.Dict().tag(sync=True)
    question: Any = traitlets.Dict().tag(sync=True)
    #: The verdict's MIME bundle, for a page that was reloaded and misses display updates.
    view: Any = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        frontend: Frontend,
        token: str,
        on_edited: Callable[[Link, Mapping[str, Any]], None],
        on_answer: Callable[[Link, str], None],
    ) -> None:
        super().__init__(cell_id=frontend.cell_id, token=token, in_verdict=frontend.editable)
        self._on_edited = on_edited
        self._on_answer = on_answer
        self._answering = threading.Lock()
        self._stopping = threading.Event()
        self.on_msg(self._receive)
        self._open[self.cell_id or token] = self
        for oldest in list(self._open.values())[:-MAX_OPEN]:
            oldest.close()

    @classmethod
    def close_for(cls, cell_id: str) -> None:
        """Withdraw the question that an earlier run of the cell asked."""
        if link := cls._open.get(cell_id):
            link.close()

    def ask(self, question: Question | None) -> None:
        self.question = asdict(question) if question and question.call else {}

    def hear(self, event: Event) -> None:
        """The `Emit` of the work on an answer, which is where Stop takes effect."""
        if self._stopping.is_set():
            self._stopping.clear()
            raise KeyboardInterrupt
        if isinstance(event, Step) and event.name == "generate":
            text = f"No candidate gives that. Asking the model, round {event.round}…"
            self.send({"busy": True, "text": text, "stoppable": not _hears_interrupts()})

    def refuse(self, text: str) -> None:
        self.send({"busy": False, "text": text})

    def close(self) -> None:
        if self.comm is not None:
            self._open.pop(self.cell_id or self.token, None)
            self.layout.close()
        super().close()

    def _receive(self, _: Any, message: Mapping[str, Any], buffers: Any) -> None:
        if "report" in message:
            self.edit = {}
            self._on_edited(self, message["report"])
            self._close_if_done()
        elif "stop" in message:
            self._stopping.set()
        elif self.question and message.get("call") == self.question["call"]:
            take = partial(self._take, str(message["answer"]))
            if _hears_interrupts():
                take()
            else:
                # This thread has to stay free for the Stop button's message.
                threading.Thread(target=copy_context().run, args=[take], daemon=True).start()

    def _take(self, answer: str) -> None:
        if not self._answering.acquire(blocking=False):
            return  # The same question is open in two pages.
        try:
            self._stopping.clear()
            self._on_answer(self, answer)
        except BaseException as error:
            # Output from a button reaches no cell, and the form would wait for ever.
            self.refuse(f"The answer was not taken: {error!r}")
            raise
        finally:
            self._answering.release()
        self._close_if_done()

    def _close_if_done(self) -> None:
        if not (self.edit or self.question or self._answering.locked()):
            self.close()


def _hears_interrupts() -> bool:
    """JupyterLab can have widgets' messages handled on a thread, which no interrupt reaches."""
    return threading.current_thread() is threading.main_thread()
