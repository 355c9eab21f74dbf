"""What each of a verdict's controls does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from doctest_complete.claims.answers import is_correction
from doctest_complete.engine import api
from doctest_complete.engine.session import Session
from doctest_complete.notebook.cells import Cell
from doctest_complete.notebook.comparison import Comparison
from doctest_complete.values.attempts import Better
from doctest_complete.values.errors import InputError

if TYPE_CHECKING:
    from doctest_complete.notebook.prompt_run import PromptRun

#: A comparison that a silent model holds for longer is left behind, with its session.
STOP_SECONDS = 3.0


def take(run: PromptRun, click: Mapping[str, Any]) -> None:
    """What cannot be taken is a `CompleteError`, and changes nothing."""
    action, text, before = click["action"], str(click.get("text", "")), run.result
    if str(click["turn"]) != str(run.turn):
        raise InputError("The verdict has changed since. Look at it again.")
    Comparison.stop_any()
    if action == "halt":
        return
    if run.frontend.editable:
        run.see([Cell.read(cell) for cell in click["cells"]], click["sent_at"])
    if action == "use":
        run.deliver(run.result, forced=True)
        run.publish()
        return
    session = _session(run, in_kernel=action == "kernel")
    said = "answer"
    if action in ("accept", "kernel"):
        session.accept()
    elif action == "choose" and before.question:
        session.answer(before.question.options[int(click["option"])].output or "None")
    elif action == "answer" and not is_correction(before.question, text):
        session.answer(text)
    else:
        said = "correction"
        session.correct("make it a function" if action == "function" else text)
    run.comparison = None
    result = run.first_result(session)
    run.deliver(result, forced=action == "accept" and result.stop_reason != "interrupted")
    if result.prompt != before.prompt:
        run.rewrite_prompt(
            result.prompt, "correction" if result.task_type == "STEP" else said, text
        )
    run.publish()


def _session(run: PromptRun, *, in_kernel: bool) -> Session:
    """The run's own session if it is still to be had, or else one for its result."""
    assert run.link is not None
    is_free = run.comparison is None or run.comparison.has_ended(STOP_SECONDS)
    if run.session and is_free and not in_kernel:
        run.session.listen(run.link.hear)
        return run.session
    result, settings = run.result, run.settings
    if in_kernel:
        # Offered as its own better, the code that the user has read is what is tried first.
        result = replace(result, better=Better(result.code or "", "", ""))
        settings = replace(settings, isolation="kernel")
    return api.reopen_session(result, settings, namespace=run.shell.user_ns, emit=run.link.hear)
