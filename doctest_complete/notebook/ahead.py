"""Have the embedded model read the notebook while the kernel is idle, ready for a step."""

from __future__ import annotations

import asyncio
import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from doctest_complete.values.settings import Settings

if TYPE_CHECKING:
    from doctest_complete.models.embedded import Loaded

_log = logging.getLogger(__name__)
#: In a Run All, the next cell comes sooner than this.
QUIET_SECONDS = 0.3


class ReadAhead:
    def __init__(self, names: dict[str, Any], settings: Callable[[], Settings]) -> None:
        self._names, self._settings = names, settings
        #: Set when a cell starts. Each idle spell has its own.
        self._busy = threading.Event()

    def give_way(self) -> None:
        self._busy.set()
        if model := _loaded_model():
            model.give_way()

    def when_idle(self) -> None:
        """The user's objects are looked at on the kernel's own loop, so never during a cell."""
        if model := _loaded_model():
            self._busy.set()  # A cell that runs another ends twice.
            self._busy = threading.Event()
            with suppress(RuntimeError):  # IPython in a terminal runs no loop.
                asyncio.get_running_loop().call_later(QUIET_SECONDS, self._begin, model, self._busy)

    def _begin(self, model: Loaded, busy: threading.Event) -> None:
        from doctest_complete.engine.steps.ahead import likely_request

        if busy.is_set():
            return
        try:
            settings = self._settings()
            is_wanted = settings.read_ahead and model.is_in_use
            request = likely_request(self._names, settings) if is_wanted else None
            model.resume()
            if request:
                threading.Thread(
                    target=model.read_ahead,
                    args=[request, busy.is_set],
                    name="read ahead",
                    daemon=True,
                ).start()
        except Exception:  # The next prompt meets the same fault, and can show it.
            _log.info("The notebook could not be read ahead.", exc_info=True)


def _loaded_model() -> Loaded | None:
    """Without an import, which would slow down a kernel that has not used the model."""
    find = getattr(sys.modules.get("doctest_complete.models.embedded"), "loaded_model", None)
    return find() if find else None
