"""`complete` and `answer`: put a model, a runner, the cache and the engine together."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from doctest_complete import cache, engine
from doctest_complete.contract.answers import examples_from
from doctest_complete.engine.job import Job, locate, prepare
from doctest_complete.errors import InputError
from doctest_complete.events import Emit, Event, Notice, ignore
from doctest_complete.models import open_model
from doctest_complete.protocols.model import Model
from doctest_complete.protocols.runner import Runner
from doctest_complete.records import read_record
from doctest_complete.result import Result
from doctest_complete.runner import open_runner
from doctest_complete.settings import Settings
from doctest_complete.target.delivery import with_examples
from doctest_complete.target.placement import program
from doctest_complete.values import Example, Task

Namespace = Mapping[str, Any] | None


def complete(
    source: str | Mapping[str, Any], *, namespace: Namespace = None, **settings: Any
) -> Result:
    """Complete a prompt, or a record with ``prompt`` and ``metadata``.

    `namespace` holds the names that the code may use, such as ``globals()``; it is not changed.
    The settings are the flags of ``%%complete``, with underscores. Bad input and a model that
    cannot be reached raise `CompleteError`. A KeyboardInterrupt carries the best attempt so far
    as its ``result``.
    """
    if not isinstance(source, str | Mapping):
        raise InputError(f"Give the prompt as text or a record, not {type(source).__name__}.")
    task = Task(source) if isinstance(source, str) else read_record(dict(source))
    return _raising(solve(task, Settings.resolve(settings), namespace=_checked(namespace)))


def answer(
    result: Result, expected: str, *, namespace: Namespace = None, **settings: Any
) -> Result:
    """Answer a result's question, and get the result that follows from it.

    `expected` is the output as Python prints it, or an exception's name. It becomes an example
    of yours. The candidates at hand are ranked again; the model is asked only if none fits.
    """
    if not isinstance(expected, str):
        raise InputError(f"Give the answer as text, as Python prints it: {repr(expected)!r}.")
    resolved = Settings.resolve(settings)
    return _raising(solve_answer(result, expected, resolved, namespace=_checked(namespace)))


def solve(
    task: Task,
    settings: Settings,
    *,
    namespace: Namespace = None,
    emit: Emit = ignore,
    model: Model | None = None,
    earlier: Result | None = None,
) -> Result:
    """`complete` for the magic and the shell: it tells of its progress, and an interrupt is a
    result whose `stop_reason` says so."""
    started = time.monotonic()
    notices: list[str] = []

    def relay(event: Event) -> None:
        if isinstance(event, Notice):
            notices.append(event.text)
        emit(event)

    model = model or open_model(settings, relay)
    with open_runner(settings, namespace) as runner:
        skip_cache = settings.fresh or settings.contract or earlier
        result = None if skip_cache else _cached(task, settings, model, runner, namespace)
        if result is None:
            result, job = engine.run(task, settings, model, runner, namespace, relay, earlier)
            if job and result.stop_reason == "passed" and result.completion is not None:
                cache.Entry(task, settings, model.name).write(result, _context(job))
    warnings = tuple(dict.fromkeys((*notices, *result.warnings)))
    return replace(result, warnings=warnings, seconds=round(time.monotonic() - started, 3))


def solve_answer(
    result: Result,
    expected: str,
    settings: Settings,
    *,
    namespace: Namespace = None,
    emit: Emit = ignore,
    model: Model | None = None,
) -> Result:
    """`answer`, as `solve` is `complete`."""
    examples = examples_from(result.question, expected)
    task = Task(result.prompt, result.task_type if result.from_record else None, result.task_id)
    settings = replace(settings, contract=False, repair=bool(result.diff) or settings.repair)
    if result.task_type == "LINE":
        settings = replace(settings, task="line")
    target = locate(task, settings)
    if target is None:
        raise InputError("This result has no function in its prompt. Run the prompt again.")
    task = replace(task, prompt=with_examples(target, examples))
    return solve(task, settings, namespace=namespace, emit=emit, model=model, earlier=result)


def _cached(
    task: Task, settings: Settings, model: Model, runner: Runner, namespace: Namespace
) -> Result | None:
    """The stored result, if its context is the same and its examples still pass."""
    found = cache.Entry(task, settings, model.name).read()
    if found is None:
        return None
    result, context = found
    job = _job_of(result, task, settings, model, namespace)
    code = next((attempt.code for attempt in result.attempts if attempt.chosen), None)
    if code is None or context != _context(job):
        return None
    examples = tuple(Example(c.source, c.want, c.origin) for c in result.examples if c.passed)
    trial = runner.run(program(job.target, code), examples, settings.timeout)
    if not all(outcome.passed for outcome in trial.outcomes):
        return None
    return replace(result, task_id=task.task_id, cached=True, tokens=0, requests=())


def _job_of(
    result: Result, task: Task, settings: Settings, model: Model, namespace: Namespace
) -> Job:
    """The job behind a result. For plain words, that is the header which the model proposed."""
    target = locate(task, settings) or locate(Task(result.prompt), replace(settings, task=None))
    assert target is not None
    return prepare(task, target, settings, model, namespace)


def _context(job: Job) -> str:
    return cache.digest(job.context.preamble)


def _checked(namespace: object) -> Namespace:
    if namespace is not None and not isinstance(namespace, Mapping):
        kind = type(namespace).__name__
        raise InputError(f"namespace must map names to values, as globals() does, not be a {kind}.")
    return namespace


def _raising(result: Result) -> Result:
    if result.stop_reason != "interrupted":
        return result
    interrupt = KeyboardInterrupt()
    interrupt.result = result  # type: ignore[attr-defined]
    raise interrupt
