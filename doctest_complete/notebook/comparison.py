"""The comparison that goes on behind a delivered result. At most one runs."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from doctest_complete.engine.session import Session
from doctest_complete.judge.result import Result
from doctest_complete.values.events import ignore

_log = logging.getLogger(__name__)


class Comparison:
    """It only tells `on_change` how the result changes, from whichever thread learns of it."""

    _newest: ClassVar[Comparison | None] = None

    def __init__(
        self,
        session: Session,
        rest: Iterator[Result],
        on_change: Callable[[Comparison, Callable[[Result], Result]], None],
    ) -> None:
        session.listen(ignore)
        self._stop, self._on_change = session.tools.budget.stop, on_change
        # Only the thread holds the session, and with it the copy of the notebook's data.
        self._thread = threading.Thread(
            target=copy_context().run, args=[self._compare, rest], name="comparison", daemon=True
        )

    def start(self) -> None:
        self.stop_any()
        Comparison._newest = self
        self._thread.start()

    @classmethod
    def stop_any(cls, *_: Any) -> None:
        """The verdict changes at once, though a silent model may hold the thread for a while."""
        newest, cls._newest = cls._newest, None
        if newest:
            newest._stop.set()
            newest._on_change(newest, halted)

    def _compare(self, rest: Iterator[Result]) -> None:
        try:
            for result in rest:
                self._on_change(self, partial(_unless_halted, result))
        except Exception as error:  # No cell is there to show it.
            _log.exception("The comparison failed. Please report this.")
            self._on_change(self, partial(_cut_short, error))
        finally:
            if Comparison._newest is self:
                Comparison._newest = None


def halted(result: Result) -> Result:
    return (
        replace(result, comparing=False, stop_reason="interrupted") if result.comparing else result
    )


def _unless_halted(new: Result, old: Result) -> Result:
    return old if new.comparing and not old.comparing else new


def _cut_short(error: Exception, result: Result) -> Result:
    warnings = (*result.warnings, f"The comparison was cut short by {error!r}.")
    return replace(result, comparing=False, stop_reason="error", warnings=warnings)


def hear_interrupts(shell: Any) -> None:
    """Let an interrupt end the comparison, whether a cell is running or the kernel is idle."""
    if _after_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _after_cell)
    # ipykernel installs this whenever it falls idle. Its own only ignores the signal.
    shell.kernel.saved_sigint_handler = Comparison.stop_any


def _after_cell(outcome: Any) -> None:
    if isinstance(getattr(outcome, "error_in_exec", None), KeyboardInterrupt):
        Comparison.stop_any()
