"""The process of one trial: raise the guards, rebuild the notebook's values, run, and exit."""

from __future__ import annotations

import builtins
import gc
import importlib
import os
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

from doctest_complete.runner import landlock, libraries, limits
from doctest_complete.runner.channel import Channel
from doctest_complete.runner.execution import Execution
from doctest_complete.runner.faults import reduce_fault
from doctest_complete.runner.guards import Guards, limit_memory
from doctest_complete.runner.messages import Copied, Event, Failed, Finished, Job, Step
from doctest_complete.runner.module import new_module
from doctest_complete.runner.pickling import NotebookUnpickler
from doctest_complete.runner.plan import Plan, make_plan
from doctest_complete.runner.surroundings import Surroundings
from doctest_complete.runner.watch import Watch


class _BuiltinsWithout(dict[str, Any]):
    """Builtins that notice a look-up of a notebook name which could not be copied."""

    def __init__(self, uncopied: Mapping[str, str], watch: Watch) -> None:
        # The interpreter fetches these few without calling `__missing__`.
        direct = ("__build_class__", "__import__", "getattr", "iter", "reversed")
        super().__init__({name: vars(builtins)[name] for name in direct})
        self._uncopied, self._watch = uncopied, watch

    def __missing__(self, name: str) -> Any:
        if name in self._uncopied:
            message = f"{name!r} could not be copied from the notebook: {self._uncopied[name]}"
            raise self._watch.stop("blocked", NameError(message))
        return vars(builtins)[name]


class TrialProcess:
    def __init__(self, channel: Channel, values: list[Copied], surroundings: Surroundings) -> None:
        self._channel, self._values, self._surroundings = channel, values, surroundings
        self._watch = Watch()

    def serve(self, job: Job, plan: Plan) -> NoReturn:
        """Run this job and, while the process stays as it was, those that follow."""
        try:
            _settle(job)
            guards = Guards(job.folder, self._watch)
            guards.raise_all()
            while self._run(job, plan, guards):
                job = self._channel.receive()
                plan = make_plan(job)
        finally:
            os._exit(0)  # Without waiting for a candidate's threads or running its exit handlers.

    def _run(self, job: Job, plan: Plan, guards: Guards) -> bool:
        names = vars(new_module(job.program))
        if self._surroundings.is_project:
            libraries.yield_to(self._surroundings.folder)
        if "__file__" in names:
            libraries.yield_to(sys.path[0])
        preloaded = len(sys.modules)
        names["__builtins__"] = (
            _BuiltinsWithout(job.uncopied, self._watch) if job.uncopied else builtins
        )
        if self._rebuild(job, names):
            limit_memory()
            execution = Execution(job, names, self._emit, self._watch, guards.is_refusal)
            if execution.load(plan):
                execution.run_examples(plan)
        is_reusable = job.is_contained and not self._watch.has_stopped_any
        imported = () if guards.refused else tuple(sys.modules)[preloaded:]
        if is_reusable:
            names.clear()
            vars(builtins).pop("_", None)
            gc.collect()  # Finalizers must not run during the next trial.
        self._channel.send(Finished(imported, is_reusable))
        return is_reusable

    def _rebuild(self, job: Job, names: dict[str, Any]) -> bool:
        unpickler = NotebookUnpickler(self._values, names)
        for value in self._values:
            self._emit(Step("value", limits.LOAD_SECONDS, value.name))
            try:
                names[value.name] = unpickler.load_next()
            except BaseException as error:
                self._emit(Failed(reduce_fault(error)))
                return False
        for module in job.submodules:
            with suppress(Exception):
                importlib.import_module(module)
        return True

    def _emit(self, event: Event) -> None:
        self._surroundings.set_options()  # The last step may have imported a library.
        self._channel.send(event)


def main() -> None:
    """Be a trial in a fresh interpreter, for a worker that cannot fork."""
    channel = Channel.take_standard_streams()
    job, values, surroundings, modules = channel.receive()
    surroundings.adopt()
    libraries.preload(modules)
    gc.freeze()
    TrialProcess(channel, values, surroundings).serve(job, make_plan(job))


def _settle(job: Job) -> None:
    landlock.die_with_parent()
    sys.dont_write_bytecode = True
    sys.argv = [job.program.filename]
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["TEMP"] = os.environ["TMP"] = job.folder
    # Python reseeds its own generator after a fork. Without this, NumPy's would look repeatable.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
