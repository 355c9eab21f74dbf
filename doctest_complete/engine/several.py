"""Several targets in one cell."""

from __future__ import annotations

from doctest_complete.engine.session import Work
from doctest_complete.engine.tools import Tools
from doctest_complete.result import Result
from doctest_complete.values import Task


def begin(task: Task, tools: Tools) -> Work | None:
    """The work on the task, or None where it is of another kind."""
    return None


def reopen(task: Task, result: Result, tools: Tools) -> Work | None:
    """The work behind a stored result, or None where it is of another kind."""
    return None
