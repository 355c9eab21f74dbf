"""Wait for a server in a way that can be given up at any moment."""

from __future__ import annotations

import logging
import queue
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")

POLL_SECONDS = 0.1
_current: ContextVar[Call | None] = ContextVar("call", default=None)


# The HTTP libraries log each request, in whichever cell the user is running by then.
for _name in (
    *("httpx", "httpx2", "httpcore.connection", "httpcore.http11"),
    *("openai._base_client", "anthropic._base_client"),
):
    logging.getLogger(_name).addFilter(lambda record: _current.get() is None)


class Stopped(Exception):
    """The caller no longer wants the answer."""


class Call(AbstractContextManager["Call"]):
    """The threads and sockets of one request.

    The caller's own thread never reads from a socket. However it leaves the `with` block, which
    `Stopped` ends quietly, every connection is cut, and that tells the server to stop writing.
    """

    def __init__(self, should_stop: Callable[[], bool]) -> None:
        self.over = threading.Event()
        self._should_stop = should_stop
        self._errands: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._sockets: list[socket.socket] = []

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        self.over.set()
        for link in self._sockets:
            with suppress(OSError):
                socket.socket.shutdown(link, socket.SHUT_RDWR)
        return isinstance(error, Stopped)

    def check(self) -> None:
        if self._should_stop():
            raise Stopped

    def run(self, *jobs: Callable[[], T]) -> list[T]:
        """Do the jobs side by side, and raise the first error of any."""
        self.check()
        futures = [self._start(job) for job in jobs]
        while not (all(future.done() for future in futures) and self._errands.empty()):
            self.check()
            with suppress(queue.Empty):
                self._errands.get(timeout=POLL_SECONDS)()
        return [future.result() for future in futures]

    def relay(self, listener: Callable[[T], None]) -> Callable[[T], None]:
        """What a job calls to have `listener` called in the caller's thread."""
        return lambda news: self._errands.put(lambda: listener(news))

    def _start(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            _current.set(self)
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
            self._errands.put(future.result)

        # A pool's threads would hold up the program's exit after an interrupt.
        threading.Thread(
            target=copy_context().run, args=[work], name="model request", daemon=True
        ).start()
        return future


def hold(link: socket.socket) -> None:
    """Have a new connection cut when the call that this thread works for is over."""
    if call := _current.get():
        call._sockets.append(link)
        if call.over.is_set():
            link.close()
