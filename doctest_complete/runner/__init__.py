"""Run a program and its examples, and say what each example did.

::

    kernel                       worker (one for each open runner)      trial (one for each run)
    isolated.py, snapshot.py --> worker.py imports, forks, watches  --> trial.py, guards.py

`execution.py` does the running itself, in a trial or, for ``--isolation kernel``, in `live.py`.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager, closing
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doctest_complete.values.settings import Settings
    from doctest_complete.values.trials import Runner


def new_runner(settings: Settings, namespace: Mapping[str, Any] | None) -> Runner:
    """A runner for one session. Only one thread may use it at a time."""
    # Imported here because the worker imports this package too, and should stay small.
    if settings.isolation == "kernel":
        from doctest_complete.runner.live import LiveRunner

        return LiveRunner(settings, namespace)
    from doctest_complete.runner.isolated import IsolatedRunner

    return IsolatedRunner(settings, namespace)


def open_runner(
    settings: Settings, namespace: Mapping[str, Any] | None
) -> AbstractContextManager[Runner]:
    return closing(new_runner(settings, namespace))
