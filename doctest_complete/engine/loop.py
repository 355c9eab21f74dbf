"""The one loop: a policy names a move, the subject makes it, and each better result is yielded."""

from __future__ import annotations

import logging
from collections.abc import Generator, Iterator

from doctest_complete.engine.moves import Stop
from doctest_complete.engine.policies import next_move
from doctest_complete.engine.state import State
from doctest_complete.engine.subject import Subject
from doctest_complete.judge.result import Result
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Step

_log = logging.getLogger(__name__)


class Loop:
    def __init__(self, subject: Subject, known: Result | None = None) -> None:
        """A `known` result needs no work, but the user can still answer it and correct it."""
        self.subject, self._known, self._budget = subject, known, subject.tools.budget
        self._state = subject.unread()
        #: The result whose code the user has.
        self._kept: Result | None = None

    def results(self) -> Generator[Result, None, None]:
        subject, early = self.subject, self._known
        try:
            if not (early or self._state.candidates):
                self._budget.extend(subject.job.settings.budget * (len(subject.job.targets) - 1))
                self._state, early = subject.prepared(self._state)
            yield from [early] if early else self._rounds()
        except KeyboardInterrupt:
            yield subject.conclude(self._latest(), "interrupted", self._kept, may_run=False)
        finally:
            subject.close()

    def _rounds(self) -> Iterator[Result]:
        subject, shown = self.subject, None
        while not isinstance(move := next_move(self._state), Stop):
            if not self._kept and (code := subject.presentable(self._state)) not in (None, shown):
                shown = code
                yield subject.conclude(self._state, None, None)
            if reason := self._budget.reason_to_stop(patient=self._state.awaits_code):
                move = Stop(reason)
                break
            try:
                self._state = subject.play(self._state, move)
            except ModelError as error:
                if shown is None and not (
                    subject.job.template.has_several and self._latest().history
                ):
                    raise
                _log.info("The model failed.", exc_info=True)
                what = "comparison" if shown else "work"
                self._state = self._latest().warning(f"The {what} was cut short. {error}")
                move = Stop("error")
                break
        if self._state.is_cut_short and move.reason == "passed":
            move = Stop(self._budget.reason_to_stop() or "budget")
        subject.tools.emit(Step("deliver"))
        result = subject.conclude(self._state, move.reason, self._kept)
        subject.remember(result)
        yield result

    def _latest(self) -> State:
        """With the candidates of a move that did not end."""
        states = filter(None, [self._state, self.subject.unfinished])
        self._state = max(states, key=lambda state: len(state.history))
        return self._state

    def keep(self, result: Result) -> None:
        self._kept = result if result.comparing else None
        self.subject.freeze(result)
