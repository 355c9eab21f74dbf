"""Work on several items at once, though the input may be endless or wait for the output."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

#: How many items each job may get ahead of the output.
LEAD = 16


def map_in_order(
    work: Callable[[Item], Value], items: Iterator[Item], jobs: int, stop: threading.Event
) -> Generator[Value, None, None]:
    """As `Executor.map`, which would read all the items first. `stop` is set when it ends."""
    pool = ThreadPoolExecutor(jobs)
    # One more is being waited for, and one is waiting to get in.
    pending: queue.Queue[Future[Value] | None] = queue.Queue(jobs * LEAD - 2)

    def feed() -> None:
        try:
            for item in items:
                pending.put(pool.submit(work, item))
        except Exception as error:
            failed: Future[Value] = Future()
            failed.set_exception(error)
            pending.put(failed)
        pending.put(None)

    try:
        if jobs == 1:  # On this thread, Ctrl-C reaches the work itself.
            yield from map(work, items)
        else:
            threading.Thread(target=feed, name="input", daemon=True).start()
            yield from (future.result() for future in iter(pending.get, None))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
