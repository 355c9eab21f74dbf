"""What each of a verdict's controls does."""

from __future__ import annotations

import logging
import threading
from collections.abc import Mapping
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from doctest_complete.claims.answers import is_correction
from doctest_complete.engine import api
from doctest_complete.judge.result import Result
from doctest_complete.notebook import standing
from doctest_complete.notebook.cells import Cell
from doctest_complete.notebook.comparison import Comparison, halted
from doctest_complete.tables.deciding import AS_FUNCTION
from doctest_complete.tables.history import data_in
from doctest_complete.values.attempts import Better
from doctest_complete.values.errors import CompleteError, InputError
from doctest_complete.values.events import Event, Step

if TYPE_CHECKING:
    from doctest_complete.notebook.prompt_run import PromptRun

Click = Mapping[str, Any]


class Clicks:
    """Takes clicks from any thread, and has the run's mailbox handle them."""

    def __init__(self, run: PromptRun) -> None:
        self._run = run
        #: That of the click in hand.
        self._stop = threading.Event()

    def receive(self, click: Click) -> None:
        post = partial(self._run.mailbox.post, self._take, click)
        if click["action"] == "stop":
            self._stop.set()
        elif _hears_interrupts():
            post()
        else:
            # This thread has to stay free for the Stop button's message.
            threading.Thread(target=copy_context().run, args=[post], daemon=True).start()

    def _take(self, click: Click) -> None:
        refusal, self._stop = "", threading.Event()
        try:
            self._act(click)
        except CompleteError as error:
            refusal = str(error)
        except (Exception, KeyboardInterrupt) as error:
            # Output from a button reaches no cell, and the form would wait for ever.
            refusal = f"That was not taken: {error!r}"
            logging.getLogger(__name__).exception("A click failed. Please report this.")
        self._run.tell({"busy": False, "text": refusal})

    def _act(self, click: Click) -> None:
        """What cannot be taken is a `CompleteError`, and changes nothing."""
        editor, deliverer, action = self._run.editor, self._run.deliverer, click["action"]
        if str(click["turn"]) != str(editor.turn):
            raise InputError("The verdict has changed since. Look at it again.")
        Comparison.stop_any()
        if action == "halt":
            return
        deliverer.result = halted(deliverer.result)
        if "cells" in click:
            editor.see([Cell.read(cell) for cell in click["cells"]], click["sent_at"])
        if action == "undo":
            deliverer.undo()
        else:
            with deliverer.replacing(is_click=True):
                if action == "mend":
                    deliverer.mend()
                elif action == "use":
                    deliverer.deliver(deliverer.result, forced=True)
                else:
                    self._go_on(action, click)
        self._run.publish()

    def _go_on(self, action: str, click: Click) -> None:
        """Each click gets a session of its own, on the variables as they are now."""
        run, text, said = self._run, str(click.get("text", "")), "correction"
        before, settings = run.deliverer.result, run.settings
        if run.editor.is_outdated:
            raise InputError("The prompt has changed since. Run it again.")
        prompt = run.editor.sheet.with_their_examples(before.prompt)
        result = replace(before, prompt=prompt or before.prompt)
        text = "make it a function" if action == "function" else text
        edited = run.editor.sheet.edited_step
        wraps_theirs = bool(edited and AS_FUNCTION.fullmatch(text.strip()))
        if edited and wraps_theirs:
            result = standing.recheck(run.shell, edited, before.prompt, settings, may_lose=True)
        elif edited:
            result = replace(result, full_output=edited.source)
        if action == "kernel":
            # Offered as its own better, the code that the user has read is what is tried first.
            result = replace(result, better=Better(result.code or "", "", ""))
            settings = replace(settings, isolation="kernel")
        session = api.reopen_session(
            result,
            settings,
            namespace=run.shell.user_ns,
            emit=self._hear,
            stop=self._stop,
            has_true_marks=run.editor.sheet.has_true_marks,
        )
        if session.tools.gates.withholds and _saw_values(before) and data_in(run.shell.user_ns):
            raise InputError("This code may hold your values. Add --fresh, for this model's own.")
        if action in ("accept", "kernel"):
            session.accept()
        elif action == "choose" and result.question:
            session.answer(result.question.options[int(click["option"])].output or "None")
            said = "answer"
        elif action == "answer" and not is_correction(result.question, text):
            session.answer(text)
            said = "answer"
        else:
            session.correct(text)
        result = run.first_result(session)
        is_meant = action == "accept" or wraps_theirs
        run.deliverer.deliver(result, forced=is_meant and result.stop_reason != "interrupted")
        if result.prompt != before.prompt:
            run.deliverer.rewrite_prompt(
                result.prompt, "correction" if result.task_type == "STEP" else said
            )

    def _hear(self, event: Event) -> None:
        if isinstance(event, Step) and event.name == "generate":
            text = f"Asking the model, round {event.round}…"
            self._run.tell({"busy": True, "text": text, "stoppable": not _hears_interrupts()})


def _saw_values(result: Result) -> bool:
    return result.model.startswith("local:") or dict(result.settings).get("send_values") == "True"


def _hears_interrupts() -> bool:
    """JupyterLab can have widgets' messages handled on a thread, which no interrupt reaches."""
    return threading.current_thread() is threading.main_thread()
