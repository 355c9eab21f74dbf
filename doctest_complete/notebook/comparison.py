"""The comparison that goes on behind a delivered result. At most one runs."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextvars import copy_context
from dataclasses import replace
from typing import Any, ClassVar

from doctest_complete.engine.session import Session
from doctest_complete.judge.result import Result
from doctest_complete.values.events import ignore

_log = logging.getLogger(__name__)


class Comparison:
    _newest: ClassVar[Comparison | None] = None

    def __init__(
        self,
        session: Session,
        first: Result,
        rest: Iterator[Result],
        on_result: Callable[[Comparison, Result], None],
    ) -> None:
        self._session, self._latest, self._rest, self._on_result = session, first, rest, on_result
        self._lock = threading.RLock()
        self._thread = threading.Thread(
            target=copy_context().run, args=[self._compare], name="comparison", daemon=True
        )

    def start(self) -> None:
        self.stop_any()
        Comparison._newest = self
        self._session.listen(ignore)
        self._thread.start()

    @classmethod
    def stop_any(cls, *_: Any) -> None:
        if newest := cls._newest:
            newest.stop()

    def stop(self) -> None:
        """The verdict changes at once, though a silent model may hold the thread for a while."""
        with self._lock:
            if self._latest.comparing:
                self._session.stop()
                self._tell(replace(self._latest, comparing=False, stop_reason="interrupted"))

    def has_ended(self, within: float) -> bool:
        self._thread.join(within)
        return not self._thread.is_alive()

    def _compare(self) -> None:
        try:
            for result in self._rest:
                self._tell(result)
        except Exception as error:  # No cell is there to show it.
            _log.exception("The comparison failed. Please report this.")
            warnings = (*self._latest.warnings, f"The comparison was cut short by {error!r}.")
            stopped = replace(self._latest, comparing=False, stop_reason="error")
            self._tell(replace(stopped, warnings=warnings))
        finally:
            if Comparison._newest is self:
                Comparison._newest = None

    def _tell(self, result: Result) -> None:
        with self._lock:
            self._latest = result
            self._on_result(self, result)


def hear_interrupts(shell: Any) -> None:
    """Let an interrupt end the comparison, whether a cell is running or the kernel is idle."""
    if _after_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _after_cell)
    # ipykernel installs this whenever it falls idle. Its own only ignores the signal.
    shell.kernel.saved_sigint_handler = Comparison.stop_any


def _after_cell(outcome: Any) -> None:
    if isinstance(getattr(outcome, "error_in_exec", None), KeyboardInterrupt):
        Comparison.stop_any()
