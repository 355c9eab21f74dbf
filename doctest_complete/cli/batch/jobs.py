"""Work done side by side and handed back in order.

The standard executor will not do: its `map` reads all of the input first, and Python cannot exit
while one of its threads waits for a model.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Generic, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

#: How many items each thread may get ahead of a slow one. This bounds the memory.
LEAD = 16
#: Seconds that threads get to tidy up when the caller stops early.
GRACE = 0.5


def map_in_order(
    work: Callable[[Item], Value], items: Iterator[Item], jobs: int, stop: threading.Event
) -> Generator[Value, None, None]:
    """Like `map`, on `jobs` threads. `stop` is set once no more values are wanted.

    >>> list(map_in_order(abs, iter([-1, 2, -3]), 2, threading.Event()))
    [1, 2, 3]
    """
    if jobs == 1:
        # On the caller's own thread, where Ctrl-C reaches the work itself.
        yield from map(work, items)
        return
    crew = _Crew(work, items, jobs * LEAD, stop)
    threads = [threading.Thread(target=crew.serve, daemon=True) for _ in range(jobs)]
    try:
        for thread in threads:
            thread.start()
        while future := crew.futures.get():
            yield future.result()
            crew.room.release()
    finally:
        stop.set()
        crew.room.release(jobs)
        deadline = time.monotonic() + GRACE
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0, deadline - time.monotonic()))


class _Crew(Generic[Item, Value]):
    """What the threads share."""

    def __init__(
        self, work: Callable[[Item], Value], items: Iterator[Item], room: int, stop: threading.Event
    ) -> None:
        #: One for each item, in order, and then None.
        self.futures: SimpleQueue[Future[Value] | None] = SimpleQueue()
        self.room = threading.Semaphore(room)
        self._work, self._items, self._stop = work, items, stop
        self._turn = threading.Lock()
        self._failed = False

    def serve(self) -> None:
        while taken := self._take():
            item, future = taken
            try:
                future.set_result(self._work(item))
            except BaseException as error:
                # The caller stops at this item, so work on later ones would be thrown away.
                self._failed = True
                future.set_exception(error)

    def _take(self) -> tuple[Item, Future[Value]] | None:
        self.room.acquire()
        future: Future[Value] = Future()
        with self._turn:
            if self._failed or self._stop.is_set():
                return None
            try:
                item = next(self._items)
            except StopIteration:
                self.futures.put(None)
                return None
            except Exception as error:
                future.set_exception(error)
                self.futures.put(future)
                return None
            self.futures.put(future)
        return item, future
