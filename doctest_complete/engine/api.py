"""`complete` and `answer`: put a model, a runner and the engine together."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from doctest_complete.engine.session import Session
from doctest_complete.engine.tools import Tools
from doctest_complete.judge.result import Result
from doctest_complete.models import open_model
from doctest_complete.runner import new_runner
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.events import Emit, Relay, ignore
from doctest_complete.values.model import Model
from doctest_complete.values.records import read_record
from doctest_complete.values.settings import Settings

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
    session = open_session(task, Settings.resolve(settings), namespace=_checked(namespace))
    return _raising(session.final())


def answer(
    result: Result, expected: str, *, namespace: Namespace = None, **settings: Any
) -> Result:
    """Answer a result's question, and get the result that follows from it.

    `expected` is the output as Python prints it, or an exception's name. It becomes an example
    of yours. The candidates at hand are ranked again; the model is asked only if none fits.
    It keeps the settings of the result, unless you name others.
    """
    if not isinstance(expected, str):
        raise InputError(f"Give the answer as text, as Python prints it: {repr(expected)!r}.")
    kept = dict(result.settings)
    if settings.get("model") not in (None, kept.get("model")):
        kept.pop("base_url", None)  # It is the other model's.
    session = reopen_session(
        result, Settings.resolve(settings, kept), namespace=_checked(namespace)
    )
    session.answer(expected)
    return _raising(session.final())


def open_session(
    task: Task,
    settings: Settings,
    *,
    namespace: Namespace = None,
    emit: Emit = ignore,
    model: Model | None = None,
    stop: threading.Event | None = None,
) -> Session:
    """The session behind `complete`, the magic and the shell. It has not yet begun."""
    relay = Relay(emit)
    model = model or open_model(settings, relay)
    runner = new_runner(settings, namespace)
    return Session(task, Tools(settings, model, runner, namespace, relay, stop))


def reopen_session(
    result: Result,
    settings: Settings,
    *,
    namespace: Namespace = None,
    emit: Emit = ignore,
    model: Model | None = None,
    stop: threading.Event | None = None,
    has_true_marks: bool = False,
) -> Session:
    """A session in which a stored result can be answered or corrected."""
    record_type = result.task_type if result.from_record else None
    task = Task(result.prompt, record_type, result.task_id, has_true_marks=has_true_marks)
    task = replacing(result, task)
    session = open_session(task, settings, namespace=namespace, emit=emit, model=model, stop=stop)
    session.resume(result)
    return session


def replacing(old: Result, task: Task) -> Task:
    """The task, whose result is to take the place of the `old` one."""
    is_edit = any(each.made == "given" for each in old.attempts[:1])
    versions = tuple(each.cell for each in old.attempts if is_edit)
    return replace(task, replaces=old.full_output, earlier_verdict=old.verdict, versions=versions)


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
