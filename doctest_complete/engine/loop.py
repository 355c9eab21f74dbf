"""The work on one function or line: the loop, and what the user can say to it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from doctest_complete.claims.answers import examples_from, examples_in
from doctest_complete.engine import amending, conclusion, preparing, ranking
from doctest_complete.engine.job import Job
from doctest_complete.engine.moves import Stop
from doctest_complete.engine.play import Player
from doctest_complete.engine.policies import next_move
from doctest_complete.engine.recall import remember
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.delivery import with_examples, with_words
from doctest_complete.judge.result import Result
from doctest_complete.values.attempts import StopReason
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Step


class Loop:
    def __init__(self, tools: Tools, job: Job, earlier: Result | None = None) -> None:
        """It begins with the candidates of an `earlier` result, if there is one."""
        self._tools, self._job, self._earlier = tools, job, earlier
        self._player = Player(job, tools)
        self._state = preparing.unread(job)
        #: The result whose code the user has.
        self._kept: Result | None = None

    def results(self) -> Iterator[Result]:
        try:
            if not self._state.candidates:
                self._tools.gates.admit(self._player.tester, self._earlier)
                self._state = preparing.prepared(self._state, self._player, self._earlier)
            if early := conclusion.before_any_code(self._state):
                yield early
            else:
                yield from self._rounds()
        except KeyboardInterrupt:
            states = filter(None, [self._state, self._player.unfinished])
            self._state = max(states, key=lambda state: len(state.history))
            yield conclusion.conclude(self._state, None, "interrupted", self._kept)

    def _rounds(self) -> Iterator[Result]:
        shown = None
        while True:
            move = next_move(self._state)
            if isinstance(move, Stop):
                reason: StopReason | None = move.reason
                break
            if not self._kept and (code := self._presentable()) not in (None, shown):
                shown = code
                yield self._conclude(None)
            if reason := self._tools.budget.reason_to_stop(patient=self._state.awaits_code):
                break
            try:
                self._state = self._player.play(self._state, move)
            except ModelError as error:
                if shown is None:
                    raise
                self._state = self._state.warning(f"The comparison was cut short. {error}")
                reason = "passed"
                break
        self._tools.emit(Step("deliver"))
        result = self._conclude(reason)
        remember(result, self._job, self._tools)
        yield result

    def _presentable(self) -> str | None:
        """The best code, if it passes the user's examples or, where there are none, runs."""
        best = ranking.best(self._state) if self._state.candidates else None
        return best.code if best and amending.is_presentable(self._state, best) else None

    def _conclude(self, reason: StopReason | None) -> Result:
        return conclusion.conclude(self._state, self._player.tester, reason, self._kept)

    def keep(self, result: Result) -> None:
        self._kept = result if result.comparing else None
        self._tools.runner.freeze(self._job.sources)

    def accept(self, result: Result) -> Loop:
        self._kept = None
        return self

    def answer(self, result: Result, expected: str) -> Loop:
        examples = examples_from(result.question, expected, self._job.context.names)
        return self._with(with_examples(self._job.target, examples), result)

    def correct(self, result: Result, text: str) -> Loop:
        """Words change the task, so that the candidates at hand answer another one."""
        if examples := examples_in(text, self._job.target.name, self._job.context.names):
            return self._with(with_examples(self._job.target, examples), result)
        return self._with(with_words(self._job.target, text), None)

    def _with(self, prompt: str, earlier: Result | None) -> Loop:
        return self._following(self._job.with_prompt(prompt), earlier)

    def _following(self, job: Job, earlier: Result | None) -> Loop:
        settings = replace(job.settings, contract=False)
        return Loop(self._tools, replace(job, settings=settings), earlier)


class Known(Loop):
    """Work whose result is at hand. The user can still answer it and correct it."""

    def __init__(self, tools: Tools, job: Job, result: Result) -> None:
        super().__init__(tools, job)
        self._result = result

    def results(self) -> Iterator[Result]:
        yield self._result

    def accept(self, result: Result) -> Loop:
        return Loop(self._tools, self._job, result)
