"""What the loop works on. A cell's holes and a step differ only in what is abstract here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.engine import ranking
from doctest_complete.engine.job import Job
from doctest_complete.engine.moves import Move, Repair, Sample, opens_round
from doctest_complete.engine.state import Examined, State, Turn
from doctest_complete.engine.tools import Tools
from doctest_complete.judge.result import Result
from doctest_complete.values.attempts import StopReason
from doctest_complete.values.events import Tried


class Subject(ABC):
    def __init__(self, tools: Tools, job: Job) -> None:
        self.tools, self.job = tools, job
        #: As of the last move or candidate, so that a move that is broken off keeps its code.
        self.state = self.unread()
        #: The result whose code the user has.
        self.kept: Result | None = None

    def unread(self) -> State:
        notices = (*self.job.template.notices, *self.job.context.notices)
        return State(self.job, Contract(), warnings=notices)

    @abstractmethod
    def prepared(self, state: State) -> tuple[State, Result | None]:
        """The state in which the rounds begin, and the result where there are to be none."""

    def play(self, state: State, move: Move) -> State:
        """A move that the budget or the flag cuts short keeps what it brought, but is no turn."""
        after = self.make(replace(state, round=state.round + opens_round(move)), move)
        after = replace(after, seconds_per_token=self.tools.asker.seconds_per_token)
        if self.is_stopped(state):
            return replace(after, is_cut_short=True)
        return replace(after, turns=(*after.turns, _turn(state, move, after)))

    @abstractmethod
    def make(self, state: State, move: Move) -> State:
        """Ask the model, and try what it wrote."""

    @abstractmethod
    def presentable(self, state: State) -> str | None:
        """The best code, if it is fit to show while the work goes on."""

    @abstractmethod
    def conclude(
        self, state: State, reason: StopReason | None, kept: Result | None, *, may_run: bool = True
    ) -> Result:
        """With no `reason` the work goes on. The code and the cell of a `kept` result stay."""

    @abstractmethod
    def freeze(self, result: Result) -> None:
        """Copy all that later trials may need, so that the notebook's names are free to change."""

    @abstractmethod
    def resumed(self, result: Result) -> Subject:
        """The work that starts from the candidates of a stored result."""

    @abstractmethod
    def answered(self, result: Result, expected: str) -> Subject: ...

    @abstractmethod
    def corrected(self, result: Result, text: str) -> Subject: ...

    def close(self) -> None:  # noqa: B027
        """Let go of any process of its own."""

    def with_candidate(self, state: State, examined: Examined) -> State:
        self.state = replace(state, history=(*state.history, examined))
        self.tools.emit(Tried(replace(examined.attempt(), cell="")))
        return self.state

    def is_stopped(self, state: State) -> bool:
        return self.tools.budget.reason_to_stop(patient=state.awaits_code) is not None


def _turn(before: State, move: Move, after: State) -> Turn:
    seen = {examined.code for examined in before.history}
    new = after.history[len(before.history) :]
    novel = any(each.code not in seen for each in new) or not isinstance(move, Sample | Repair)
    futile = isinstance(move, Repair) and any(
        each.findings.diagnosis == before.candidate(move.code).findings.diagnosis
        for each in new[-1:]
    )
    trouble = ranking.best(after).findings.trouble if after.candidates else ""
    return Turn(move, novel, futile, trouble)
