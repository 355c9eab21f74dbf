"""Steps: plain words about the notebook's data, answered with a few statements.

A trial imports this package too, so it imports nothing of its own accord.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doctest_complete.engine.steps.subject import StepSubject
    from doctest_complete.engine.tools import Tools
    from doctest_complete.judge.result import Result
    from doctest_complete.values import Task


def subject_of(task: Task, tools: Tools) -> StepSubject | None:
    """The step that a task asks for, or None where it is of another kind."""
    from doctest_complete.tables.deciding import wish_in

    wish = wish_in(task, tools.settings, tools.namespace or {})
    if wish is None:
        return None
    from doctest_complete.engine.steps.subject import step_for

    return step_for(wish, tools, task.replaces)


def subject_behind(result: Result, tools: Tools) -> StepSubject:
    """The step that gave a stored result."""
    from doctest_complete.engine.steps.subject import step_for
    from doctest_complete.tables.deciding import fix_asked, wish_behind

    # A fix that found nothing better than the cell itself has no diff.
    is_asked = tools.settings.repair or fix_asked(result.prompt, tools.settings) is not None
    is_fix = result.diff or (is_asked and not result.examples)
    given = (attempt.code for attempt in result.attempts if attempt.made == "given" and is_fix)
    return step_for(wish_behind(result.prompt, next(given, "")), tools)
