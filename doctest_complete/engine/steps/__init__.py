"""Steps: plain words about the notebook's data, answered with a few statements.

::

    kernel                                                       trial
    deciding, history -> scene, describing -> work -> trials --> observer: concerns, showing

A trial imports this package too, so it imports nothing of its own accord.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doctest_complete.engine.session import Work
    from doctest_complete.engine.tools import Tools
    from doctest_complete.judge.result import Result
    from doctest_complete.values import Task


def begin(task: Task, tools: Tools) -> Work | None:
    """The work on the task, or None where it is of another kind."""
    from doctest_complete.tables.deciding import wish_in

    wish = wish_in(task, tools.settings, tools.namespace or {})
    if wish is None:
        return None
    from doctest_complete.engine.steps.work import work_on

    return work_on(wish, tools)


def reopen(task: Task, result: Result, tools: Tools) -> Work | None:
    """The work behind a stored result, or None where it is of another kind."""
    if result.task_type != "STEP":
        return None
    from doctest_complete.engine.steps.work import work_on
    from doctest_complete.tables.deciding import wish_behind

    return work_on(wish_behind(result), tools)
