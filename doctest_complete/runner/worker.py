"""The worker: it keeps libraries imported, and starts and supervises a process for each trial.

No candidate and no module of the user's ever runs here, so every trial starts from the same state.
"""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from pickle import PickleBuffer

import psutil

from doctest_complete.runner import libraries, limits
from doctest_complete.runner.channel import Channel, receive, send
from doctest_complete.runner.messages import Copied, Finished, Forget, Order, Preload, Stage, Summed
from doctest_complete.runner.pickling import Public
from doctest_complete.runner.plan import make_plan
from doctest_complete.runner.processes import describe_exit, remove_folder, start_python
from doctest_complete.runner.surroundings import Surroundings
from doctest_complete.runner.trial import run_trial

#: Housekeeping threads, which importing polars or pyarrow starts and which a fork does not upset.
_HARMLESS_THREADS = ("jemalloc_bg_thd", "polars-ooc-clea")


class ForkedTrial:
    def __init__(self, worker: Worker, job: Order) -> None:
        assert sys.platform != "win32"
        plan = make_plan(job)
        self.channel, far_end = Pipe()
        self._pid = os.fork()
        if self._pid == 0:
            worker.channel.close()
            self.channel.close()
            run_trial(far_end, job, plan, worker.values_for(job), worker.surroundings)
        far_end.close()
        self._code: int | None = None

    def kill(self) -> None:
        if self._code is None and sys.platform != "win32":
            os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        if self._code is None:
            self._code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._code


class FreshTrial:
    def __init__(self, worker: Worker, job: Order) -> None:
        process, self.channel = start_python(
            "trial", own_group=False, hash_seed=job.program.hash_seed
        )
        self.kill, self.wait = process.kill, process.wait
        values = [
            Copied(value.name, PickleBuffer(value.data), tuple(map(PickleBuffer, value.buffers)))
            for value in worker.values_for(job)
        ]
        with suppress(EOFError):  # Its death is noticed when its events are read.
            send(self.channel, (job, values, worker.surroundings, worker.modules))


Child = ForkedTrial | FreshTrial


class Worker:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.values: list[Copied] = []
        self._can_fork = hasattr(os, "fork")
        self._adopt(receive(channel))

    def serve(self) -> None:
        """Until the runner's process closes the channel or dies."""
        while True:
            message = receive(self.channel)
            if isinstance(message, Surroundings):
                self._adopt(message)
            elif isinstance(message, Preload):
                self._preload([name for name in message.modules if name not in self.modules])
            elif isinstance(message, Copied):
                self.values.append(message)
            elif isinstance(message, Forget):
                self.values = []
            else:
                self._run(message)

    def values_for(self, job: Order) -> list[Copied]:
        return [each for each in self.values if isinstance(each, Public) or not job.program.sealed]

    def _adopt(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings
        #: Those that have been asked for, whether or not they could be imported.
        self.modules: list[str] = []
        surroundings.adopt()

    def _preload(self, modules: Sequence[str]) -> None:
        self.modules += modules
        if self._can_fork:
            count = len(sys.modules)
            libraries.preload(modules)
            if len(sys.modules) != count:
                self._can_fork = _is_single_threaded()
                gc.freeze()  # A collection in a trial would otherwise copy every page.

    def _run(self, job: Order) -> None:
        trial = None
        try:
            trial = self._start(job)
            report, finished = self._supervise(trial, job)
            report.is_worker_spoilt = hasattr(os, "fork") and not self._can_fork
            trial.kill()
            remove_folder(job.folder)
            send(self.channel, report)
        finally:
            if trial:
                _end(trial)
            remove_folder(job.folder)  # Again: a thread may have written until it died.
        self._preload(finished.imported)

    def _start(self, job: Order) -> Child:
        with suppress(OSError):  # On a full disk, only code that needs the folder should fail.
            Path(job.folder).mkdir(mode=0o700)
        self._can_fork = self._can_fork or (hasattr(os, "fork") and _is_single_threaded())
        forks = self._can_fork and not job.program.hash_seed
        return ForkedTrial(self, job) if forks else FreshTrial(self, job)

    def _supervise(self, trial: Child, job: Order) -> tuple[Summed, Finished]:
        report = Summed(Stage("start", 2 * limits.LOAD_SECONDS))
        while waiting := wait([self.channel, trial.channel], _patience(report.step)):
            if self.channel in waiting:
                raise EOFError  # The runner says nothing during a trial, so it has gone.
            try:
                event = receive(trial.channel)
            except EOFError:
                trial.kill()
                report.cut_short("crash", describe_exit(trial.wait()), job.program.filename)
                return report, Finished()
            if isinstance(event, Finished):
                return report, event
            report.add(event)
        message = f"still running after {report.step.seconds:g} s"
        report.cut_short("timeout", message, job.program.filename)
        return report, Finished()


def _patience(step: Stage) -> float:
    """How long to wait for a trial's next event. The system takes under 2**31 milliseconds."""
    return min(step.seconds + limits.GRACE_SECONDS, 2e6)


def _end(trial: Child) -> None:
    trial.kill()
    trial.wait()
    trial.channel.close()


def _is_single_threaded() -> bool:
    """A fork copies one thread: a lock that another holds would stay locked for ever."""
    harmless = 0
    with suppress(OSError):  # Only Linux names its threads here.
        names = [file.read_text().strip() for file in Path("/proc/self/task").glob("*/comm")]
        harmless = sum(name in _HARMLESS_THREADS for name in names)
    return psutil.Process().num_threads() - harmless == 1


class _Orphaned(BaseException):
    """The runner's process has died."""


def _watch_parent() -> None:
    """The channel stays open if the parent has forked, and is not read during an import."""
    if sys.platform != "win32":
        parent = os.getppid()

        def check(*ignored: object) -> None:
            if os.getppid() != parent:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise _Orphaned

        signal.signal(signal.SIGALRM, check)
        signal.setitimer(signal.ITIMER_REAL, 1, 1)


def main(channel: Channel) -> None:
    gc.freeze()
    with suppress(EOFError, _Orphaned):
        _watch_parent()
        Worker(channel).serve()
    os._exit(0)  # A library's threads must not keep it alive.
