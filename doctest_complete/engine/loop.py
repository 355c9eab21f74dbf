"""The one loop: a policy names a move, the subject makes it, and each better result is yielded."""

from __future__ import annotations

import logging
from collections.abc import Generator, Iterator

from doctest_complete.engine import recall
from doctest_complete.engine.moves import Stop
from doctest_complete.engine.policies import next_move
from doctest_complete.engine.subject import Subject
from doctest_complete.judge.result import Result
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Step

_log = logging.getLogger(__name__)


def results(subject: Subject) -> Generator[Result, None, None]:
    job, early = subject.job, None
    try:
        if not subject.state.candidates:
            # Each target has a budget of its own.
            subject.tools.budget.extend(job.settings.budget * (len(job.targets) - 1))
            subject.state, early = subject.prepared(subject.state)
        yield from [early] if early else _rounds(subject)
    except KeyboardInterrupt:
        yield subject.conclude(subject.state, "interrupted", subject.kept, may_run=False)
    finally:
        subject.close()


def _rounds(subject: Subject) -> Iterator[Result]:
    budget, shown = subject.tools.budget, None
    while not isinstance(move := next_move(subject.state), Stop):
        if not subject.kept and (code := subject.presentable(subject.state)) not in (None, shown):
            shown = code
            yield subject.conclude(subject.state, None, None)
        if reason := budget.reason_to_stop(patient=subject.state.awaits_code):
            move = Stop(reason)
            break
        try:
            subject.state = subject.play(subject.state, move)
        except ModelError as error:
            if shown is None and not (subject.job.template.has_several and subject.state.history):
                raise
            _log.info("The model failed.", exc_info=True)
            what = "comparison" if shown else "work"
            subject.state = subject.state.warning(f"The {what} was cut short. {error}")
            move = Stop("error")
            break
    if subject.state.is_cut_short and move.reason == "passed":
        move = Stop(budget.reason_to_stop() or "budget")
    subject.tools.emit(Step("deliver"))
    result = subject.conclude(subject.state, move.reason, subject.kept)
    recall.remember(result, subject.job, subject.tools)
    yield result
