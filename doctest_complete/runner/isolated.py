"""The default runner: trials in a worker process, on a copy of the notebook's values."""

from __future__ import annotations

import operator
import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from doctest_complete.runner import confinement, doubts, landlock, limits, pool
from doctest_complete.runner.changes import history
from doctest_complete.runner.channel import receive, send
from doctest_complete.runner.messages import Copied, Forget, Order, Preload, Summed
from doctest_complete.runner.processes import describe_exit, remove_folder
from doctest_complete.runner.snapshot import Snapshot
from doctest_complete.runner.surroundings import Surroundings, future_flags
from doctest_complete.source import references
from doctest_complete.values import Example, Fault
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Outcome, Program, Trial

#: The worker enforces a trial's limits. This is for a worker that has itself stopped answering.
_PATIENCE_SECONDS = 10 * limits.LOAD_SECONDS
_PATH = re.compile(r"""['"](/[\w.-]+|[A-Za-z]:[/\\]|~)""")


class IsolatedRunner:
    is_live = False

    def __init__(self, settings: Settings, namespace: Mapping[str, Any] | None) -> None:
        self._timeout = settings.timeout
        namespace = {} if namespace is None else namespace
        self._surroundings = Surroundings.capture(settings.root, namespace)
        self._future_flags = future_flags(namespace)
        self._cells = history(namespace)
        self._snapshot = Snapshot(namespace)
        self._stuck: dict[str, Fault] = {}
        self._worker: pool.WorkerHandle | None = None
        #: The values that the present worker holds.
        self._sent: list[Copied] = []
        #: False once a worker has died, which importing a library may have caused.
        self._may_preload = True

    def warm(self, source: str) -> None:
        modules = [*references.imports(source), *self._snapshot.likely_modules(source)]
        with suppress(EOFError), self._conversation() as worker:
            self._preload(worker, modules)

    def run(self, program: Program, examples: tuple[Example, ...], timeout: float) -> Trial:
        if program.sealed and not landlock.VERSION and _names_a_file(program, examples):
            return Trial((Outcome(passed=False, halt="blocked"),) * len(examples))
        stuck = dict(self._stuck)
        while True:
            uncopied = self._snapshot.cover(program, examples)
            job = Order(
                program,
                examples,
                example_seconds=timeout,
                statement_seconds=max(timeout, self._timeout),
                stuck=stuck,
                uncopied={} if program.sealed else uncopied,
                submodules=self._snapshot.submodules,
                future_flags=self._future_flags,
                writer=self._writer_in(program, examples),
            )
            report = self._try(job)
            stuck.update(report.stuck)
            for name, fault in report.broken.items():
                reason = f"its copy could not be rebuilt ({fault.brief})"
                self._snapshot.give_up(name, reason)
            if report.retry or report.broken:
                continue
            trial = report.trial(len(examples), tuple(sorted(job.uncopied.items())))
            if program.sealed:
                return trial
            faults = [*trial.skipped, *(each.fault for each in trial.outcomes if not each.passed)]
            missed = (doubts.missed_names(fault, self._snapshot.uses.strings) for fault in faults)
            if not self._snapshot.ask_for(set().union(*missed)):
                self._stuck.update(report.stuck_before(program))
                return self._with_doubts(trial)

    def freeze(self, source: str) -> None:
        self._snapshot.freeze(source)

    def close(self) -> None:
        if self._worker:
            with suppress(EOFError), self._conversation() as worker:
                send(worker.channel, Forget())
                self._worker = None
                pool.give_back(worker)

    def _writer_in(self, program: Program, examples: tuple[Example, ...]) -> str:
        """In the code, or in the notebook's functions that it calls."""
        sources = [program.source, *(example.source for example in examples)]
        found: list[Any] = [self._snapshot.uses, *map(references.in_source, sources)]
        modules = [module for each in found for module in each.modules]
        return confinement.compiled_writer(modules, {w for each in found for w in each.words})

    def _with_doubts(self, trial: Trial) -> Trial:
        faults = {each.fault for each in trial.outcomes if not (each.passed or each.halt)}
        found = {fault: doubts.doubt(fault, self._snapshot, self._cells) for fault in faults}
        outcomes = (
            each
            if each.passed or each.halt
            else replace(each, doubt=each.doubt or found[each.fault])
            for each in trial.outcomes
        )
        return replace(trial, outcomes=tuple(outcomes))

    def _try(self, job: Order) -> Summed:
        """A worker that was killed gets one successor, since the candidate may be innocent."""
        for _ in range(2):
            folder = _new_folder_name()
            try:
                with self._conversation() as worker:
                    return self._ask(worker, replace(job, folder=folder))
            except EOFError:
                self._may_preload = False
            finally:
                if self._worker is None:  # It was killed before it could clear up.
                    remove_folder(folder)
        fault = Fault("Crash", f"the worker was lost: {describe_exit(worker.process.returncode)}")
        return Summed(rest=Outcome(False, fault=fault, halt="crash"))

    def _ask(self, worker: pool.WorkerHandle, job: Order) -> Summed:
        sources = "\n".join([job.program.source, *(example.source for example in job.examples)])
        modules = [*references.imports(sources), *self._snapshot.uses.modules, *job.submodules]
        self._preload(worker, modules)
        self._send_values(worker)
        send(worker.channel, job)
        seconds = job.statement_seconds * (sources.count("\n") + 1)
        deadline = time.monotonic() + _PATIENCE_SECONDS + seconds
        while not wait([worker.channel], 1):  # An interrupt may not wake a wait.
            if time.monotonic() > deadline:
                raise EOFError
        report: Summed = receive(worker.channel)
        worker.is_spoilt = report.is_worker_spoilt
        return report

    def _preload(self, worker: pool.WorkerHandle, modules: Iterable[str]) -> None:
        if self._may_preload:
            send(worker.channel, Preload(tuple(modules)))

    def _send_values(self, worker: pool.WorkerHandle) -> None:
        values = self._snapshot.values
        if len(self._sent) > len(values) or not all(map(operator.is_, self._sent, values)):
            send(worker.channel, Forget())
            self._sent = []
        for value in values[len(self._sent) :]:
            send(worker.channel, value)
        self._sent = list(values)

    @contextmanager
    def _conversation(self) -> Iterator[pool.WorkerHandle]:
        """A worker. If the talk is cut off, by an interrupt too, it is killed with its trial."""
        is_new = self._worker is None
        worker = self._worker = self._worker or pool.take()
        try:
            if is_new:
                self._sent = []
                with suppress(EOFError):  # The next message meets the same end.
                    send(worker.channel, self._surroundings)
            yield worker
        except BaseException:
            self._worker = None
            worker.kill()
            raise


def _names_a_file(program: Program, examples: tuple[Example, ...]) -> bool:
    """Without Landlock, compiled code could read it in a sealed trial."""
    text = "\n".join([program.source, *(example.source for example in examples)])
    return any(start == "~" or os.path.lexists(start) for start in _PATH.findall(text))


def _new_folder_name() -> str:
    try:
        parent = tempfile.gettempdir()
    except FileNotFoundError:  # Nowhere can be written, so the trial will have no folder.
        parent = os.devnull
    return str(Path(parent, f"doctest-complete-{os.urandom(8).hex()}"))
