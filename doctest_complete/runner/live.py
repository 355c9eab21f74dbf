"""``--isolation kernel``: trials in this very process, on the live objects and with no guards."""

from __future__ import annotations

import asyncio
import builtins
import io
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from doctest_complete.runner import options
from doctest_complete.runner.execution import Execution
from doctest_complete.runner.isolated import IsolatedRunner
from doctest_complete.runner.messages import Order, Summed
from doctest_complete.runner.module import new_module
from doctest_complete.runner.pickling import is_public
from doctest_complete.runner.plan import make_plan
from doctest_complete.runner.snapshot import hidden_names
from doctest_complete.runner.surroundings import future_flags
from doctest_complete.runner.watch import Watch
from doctest_complete.values import Example, Fault
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Trial

#: A trial borrows `sys.stdout` and other state that all threads share.
_ONE_AT_A_TIME = threading.RLock()


class _InterruptibleWatch(Watch):
    def call(self, *arguments: Any) -> BaseException | None:
        error = super().call(*arguments)
        if isinstance(error, KeyboardInterrupt):
            raise error
        return error


class LiveRunner:
    is_live = True

    def __init__(self, settings: Settings, namespace: Mapping[str, Any] | None) -> None:
        self._settings = settings
        self._namespace = namespace
        self._stuck: dict[str, Fault] = {}
        #: Only another process can be sealed.
        self._sealed = IsolatedRunner(settings, _public(namespace or {}))

    def warm(self, source: str) -> None:
        """There is nothing to get ready."""

    def freeze(self, source: str) -> None:
        """It has no copy: its trials are on the live names."""

    def close(self) -> None:
        self._sealed.close()

    def run(self, program: Program, examples: tuple[Example, ...], timeout: float) -> Trial:
        if program.sealed or program.decoy:
            return self._sealed.run(replace(program, sealed=True), examples, timeout)
        job = Order(
            program,
            examples,
            example_seconds=timeout,
            statement_seconds=max(timeout, self._settings.timeout),
            stuck=self._stuck,
            future_flags=future_flags(self._namespace or {}),
        )
        report = Summed()
        with _ONE_AT_A_TIME, _like_a_script(), self._names(program) as names:
            Execution(job, names, report.add, _InterruptibleWatch()).run(make_plan(job))
        self._stuck.update(report.stuck_before(program))
        return report.trial(len(examples))

    @contextmanager
    def _names(self, program: Program) -> Iterator[dict[str, Any]]:
        """The notebook's own globals, so that its helpers see the candidate, until the end."""
        with ExitStack() as stack:
            stack.callback(sys.path.__setitem__, slice(None), list(sys.path))
            if self._settings.root:
                stack.callback(os.chdir, Path.cwd())
                os.chdir(self._settings.root)
                sys.path.insert(0, str(Path.cwd()))
            if isinstance(self._namespace, dict) and not program.is_file:
                names = stack.enter_context(_restored(self._namespace))
                names.setdefault("__name__", "__main__")
            else:
                modules = dict(sys.modules)
                names = vars(new_module(program))
                stack.callback(_put_back, sys.modules, names["__name__"], modules)
                names.update({**(self._namespace or {}), **names})
            for name in hidden_names(names):
                names.pop(name, None)
            yield names


@contextmanager
def _like_a_script() -> Iterator[None]:
    """No one to answer `input`, no event loop running, and no trace left in `_` or the output."""
    with ExitStack() as stack:
        for name in ("_", "exit", "input", "quit"):
            stack.callback(_put_back, vars(builtins), name, dict(vars(builtins)))
        vars(builtins).update(exit=sys.exit, input=_no_input, quit=sys.exit)
        stack.callback(setattr, sys, "stdin", sys.stdin)
        sys.stdin = io.StringIO()
        stack.enter_context(redirect_stderr(stack.enter_context(Path(os.devnull).open("w"))))
        # The next trial, and the user's own next cell, draw the numbers that this one draws.
        stack.enter_context(options.keeping_generators())
        # The kernel's loop is waiting for this call anyway, so `asyncio.run` may have the thread.
        if loop := asyncio._get_running_loop():
            if task := asyncio.current_task():
                asyncio.tasks._leave_task(loop, task)
                stack.callback(asyncio.tasks._enter_task, loop, task)
            stack.callback(asyncio._set_running_loop, loop)
            stack.callback(asyncio.set_event_loop, loop)
            asyncio._set_running_loop(None)
        yield


@contextmanager
def _restored(names: dict[str, Any]) -> Iterator[dict[str, Any]]:
    before = dict(names)
    try:
        yield names
    finally:
        for name in names.keys() - before.keys():
            del names[name]
        names.update(before)


def _public(namespace: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in list(namespace.items()) if is_public(name, value)}


def _put_back(names: dict[str, Any], name: str, before: dict[str, Any]) -> None:
    if name in before:
        names[name] = before[name]
    else:
        names.pop(name, None)


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("EOF when reading a line")
