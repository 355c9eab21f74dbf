"""Run a program and its examples, and say what each example did.

::

    kernel                       worker (one for each open runner)      trial (one for each run)
    isolated.py, snapshot.py --> worker.py imports, forks, watches  --> trial.py, guards.py

`execution.py` does the running itself, in a trial or, for ``--isolation kernel``, in `live.py`.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doctest_complete.protocols.runner import Runner
    from doctest_complete.settings import Settings


def open_runner(
    settings: Settings, namespace: Mapping[str, Any] | None
) -> AbstractContextManager[Runner]:
    """A runner for one completion. Each thread needs its own."""
    # Imported here because the worker imports this package too, and should stay small.
    if settings.isolation == "kernel":
        from doctest_complete.runner.live import LiveRunner

        return nullcontext(LiveRunner(settings, namespace))
    from doctest_complete.runner.isolated import IsolatedRunner

    return closing(IsolatedRunner(settings, namespace))
