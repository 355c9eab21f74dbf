"""The workers of this process. One that is idle waits here for the next completion."""

from __future__ import annotations

import atexit
import os
import signal
import sys
from contextlib import suppress

from doctest_complete.runner.processes import start_python
from doctest_complete.values.errors import CompleteError

_MOST_IDLE = 8
#: Threads share this without a lock: `append` and `pop` are atomic.
_idle: list[WorkerHandle] = []


class WorkerHandle:
    #: Whether it can no longer fork, and so is not worth keeping.
    is_spoilt = False

    def __init__(self) -> None:
        try:
            self.process, self.channel = start_python("worker", own_group=True)
        except OSError as error:
            raise CompleteError(
                f"The process for trials could not be started: {error}. "
                "Free some memory or processes, or use --isolation kernel."
            ) from None

    def kill(self) -> int:
        """End the worker and its trial, and give the worker's exit code."""
        if sys.platform == "win32":
            import psutil

            with suppress(psutil.Error):
                for child in psutil.Process(self.process.pid).children(recursive=True):
                    child.kill()
        elif self.process.returncode is None:
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.channel.close()
        return self.process.wait()


def take() -> WorkerHandle:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.kill()
        return worker
    return WorkerHandle()


def give_back(worker: WorkerHandle) -> None:
    if len(_idle) < _MOST_IDLE and not worker.is_spoilt:
        _idle.append(worker)
    else:
        worker.kill()


@atexit.register
def stop_idle() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().kill()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # They are the parent's.
