"""One queue of events, and one consumer at a time."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from functools import partial


class Mailbox:
    """Any thread may post. Whichever finds the mailbox idle handles all that is in it.

    So no thread waits for another, and a click that comes on the kernel's own thread is handled
    there, where an interrupt reaches it.

    >>> mailbox, seen = Mailbox(), []
    >>> mailbox.post(lambda: (mailbox.post(seen.append, "second"), seen.append("first")))
    >>> seen
    ['first', 'second']
    """

    def __init__(self) -> None:
        self._events: deque[Callable[[], object]] = deque()
        self._turn = threading.Lock()

    def post(self, handler: Callable[..., object], *arguments: object) -> None:
        self._events.append(partial(handler, *arguments))
        while self._events and self._turn.acquire(blocking=False):
            try:
                if self._events:
                    self._events.popleft()()
            finally:
                self._turn.release()
