"""The time that a completion may take, and the flag that ends it early."""

from __future__ import annotations

import threading
import time

from doctest_complete.values.attempts import StopReason


class Budget:
    def __init__(self, seconds: float, stop: threading.Event | None = None) -> None:
        #: Any thread may set it, and none clears it.
        self.stop = stop or threading.Event()
        self._seconds, self._deadline = seconds, time.monotonic() + seconds

    def renew(self) -> None:
        """Start the clock afresh, as for a user's answer."""
        self._deadline = time.monotonic() + self._seconds

    def extend(self, seconds: float) -> None:
        """Allow for more targets, or for time that was no work, such as loading the model."""
        self._deadline += seconds

    def reason_to_stop(self, *, patient: bool = False) -> StopReason | None:
        """While `patient`, as before the first candidate, only the flag ends the work."""
        if self.stop.is_set():
            return "interrupted"
        return "budget" if not patient and time.monotonic() >= self._deadline else None
