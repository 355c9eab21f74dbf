"""The process of one trial: raise the guards, rebuild the notebook's values, run, and exit."""

from __future__ import annotations

import builtins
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


def run_trial(
    job: Job, plan: Plan, values: list[Copied], surroundings: Surroundings, channel: Channel
) -> NoReturn:
    try:
        _run(job, plan, values, surroundings, channel)
    finally:
        os._exit(0)  # Without waiting for a candidate's threads or running its exit handlers.


def main() -> None:
    """Be a trial in a fresh interpreter, for a worker that cannot fork."""
    channel = Channel.take_standard_streams()
    job, values, surroundings, modules = channel.receive()
    surroundings.adopt()
    libraries.preload(modules)
    run_trial(job, make_plan(job), values, surroundings, channel)


def _run(
    job: Job, plan: Plan, values: list[Copied], surroundings: Surroundings, channel: Channel
) -> None:
    def emit(event: Event) -> None:
        surroundings.set_options()  # The last step may have imported a library.
        channel.send(event)

    preloaded = len(sys.modules)
    _settle(job)
    watch = Watch()
    guards = Guards(job.folder, watch)
    guards.raise_all()
    names = vars(new_module(job.program))
    names["__builtins__"] = _BuiltinsWithout(job.uncopied, watch) if job.uncopied else builtins
    if _rebuild(job, values, names, channel):
        limit_memory()
        execution = Execution(job, names, emit, watch, guards.is_refusal)
        if execution.load(plan):
            execution.run_examples(plan)
    channel.send(Finished(() if guards.refused else tuple(sys.modules)[preloaded:]))


def _settle(job: Job) -> None:
    landlock.die_with_parent()
    sys.dont_write_bytecode = True
    sys.argv = [job.program.filename]
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["TEMP"] = os.environ["TMP"] = job.folder
    # Python reseeds its own generator after a fork. Without this, NumPy's would look repeatable.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()


def _rebuild(job: Job, values: list[Copied], names: dict[str, Any], channel: Channel) -> bool:
    unpickler = NotebookUnpickler(values, names)
    for value in values:
        channel.send(Step("value", limits.LOAD_SECONDS, value.name))
        try:
            names[value.name] = unpickler.load_next()
        except BaseException as error:
            channel.send(Failed(reduce_fault(error)))
            return False
    for module in job.submodules:
        with suppress(Exception):
            importlib.import_module(module)
    return True
