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
from dataclasses import replace
from typing import Any, NoReturn

from doctest_complete.runner import landlock, libraries, limits, options
from doctest_complete.runner.channel import Channel, receive, send
from doctest_complete.runner.execution import Execution
from doctest_complete.runner.faults import reduce_fault
from doctest_complete.runner.guards import Guards, limit_memory
from doctest_complete.runner.messages import Copied, Finished, Order, Signal, Stage
from doctest_complete.runner.module import new_module
from doctest_complete.runner.pickling import rebuilder
from doctest_complete.runner.plan import Plan, make_plan
from doctest_complete.runner.surroundings import Surroundings
from doctest_complete.runner.watch import Blocked, Watch
from doctest_complete.values.trials import OWN_ERROR, Outcome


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
    channel: Channel, job: Order, plan: Plan, values: list[Copied], surroundings: Surroundings
) -> NoReturn:
    try:
        if job.program.sealed:
            surroundings = surroundings.sealed(job.folder)
            surroundings.adopt()
        _settle(job)
        send(channel, _run_guarded(channel, job, plan, values, surroundings))
    except Exception as error:  # The code on trial raises only under watch, so this is ours.
        fault = replace(reduce_fault(error), error_type=OWN_ERROR)
        send(channel, Stage("start", limits.LOAD_SECONDS))
        send(channel, Outcome(False, fault=fault, halt="not run"))
        send(channel, Finished())
    finally:
        os._exit(0)  # Without waiting for a candidate's threads or running its exit handlers.


def _run_guarded(
    channel: Channel, job: Order, plan: Plan, values: list[Copied], surroundings: Surroundings
) -> Finished:
    def emit(event: Signal) -> None:
        options.apply(surroundings.options)  # The last step may have imported a library.
        send(channel, event)

    watch = Watch()
    guards = Guards(job.folder, watch, job.program.sealed)
    guards.raise_all()
    names = vars(new_module(job.program))
    if surroundings.is_project:
        libraries.yield_to(surroundings.folder)
    if "__file__" in names:
        libraries.yield_to(sys.path[0])
    preloaded = len(sys.modules)
    names["__builtins__"] = _BuiltinsWithout(job.uncopied, watch) if job.uncopied else builtins
    if job.writer and guards.confined != "everywhere":
        why = f"`{job.writer}` may write from compiled code, which this system cannot guard"
        send(channel, Outcome(False, fault=reduce_fault(Blocked(why)), halt="blocked"))
    elif _rebuild(channel, values, job.submodules, names):
        limit_memory()
        Execution(job, names, emit, watch, guards.is_refusal, guards.unwritten).run(plan)
    return Finished(() if guards.refused else tuple(sys.modules)[preloaded:])


def _rebuild(
    channel: Channel, values: list[Copied], submodules: tuple[str, ...], names: dict[str, Any]
) -> bool:
    load_next = rebuilder(values, names)
    for value in values:
        send(channel, Stage("value", limits.LOAD_SECONDS, value.name))
        try:
            rebuilt = load_next()
            if "." in value.name:
                rebuilt()  # It is a change to a module or a class.
            else:
                names[value.name] = rebuilt
        except BaseException as error:
            send(channel, Outcome(False, fault=reduce_fault(error)))
            return False
    for module in submodules:
        with suppress(Exception):
            importlib.import_module(module)
    return True


def main(channel: Channel) -> None:
    """Be a trial in a fresh interpreter, for a worker that cannot fork."""
    job, values, surroundings, modules = receive(channel)
    surroundings.adopt()
    libraries.preload(modules)
    gc.freeze()
    run_trial(channel, job, make_plan(job), values, surroundings)


def _settle(job: Order) -> None:
    landlock.die_with_parent()
    sys.dont_write_bytecode = True
    sys.argv = [job.program.filename]
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["TEMP"] = os.environ["TMP"] = job.folder
    options.reseed({})  # A generator that the kernel lacks would else repeat after each fork.
