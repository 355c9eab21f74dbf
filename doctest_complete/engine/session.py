"""What a front end holds: work that yields results, takes the user's word, and can be stopped."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import replace

from doctest_complete.engine import loop, opening
from doctest_complete.engine.conclusion import blank, unwritten
from doctest_complete.engine.subject import Subject
from doctest_complete.engine.tools import Tools
from doctest_complete.judge.result import Result
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.events import Emit


class Session:
    """Only `stop` may be called while another thread is in `results`.

    A notebook takes the first of `results`, calls `keep`, and takes the rest on a thread. After
    `answer`, `correct` or `accept` it does the same again. A program takes `final`.
    """

    def __init__(self, task: Task, tools: Tools) -> None:
        self.tools, self._task = tools, task
        #: None until the work has begun, and where it has no code: a hint, or words with no target.
        self._subject: Subject | None = None
        self._latest = blank(task.prompt, task.task_id)

    def results(self) -> Generator[Result, None, None]:
        """Each better result. All but the last are `comparing`.

        An interrupt, like `stop`, makes the next result the last. Bad input and a model that
        cannot be reached raise `CompleteError`. Between two calls it holds no process.
        """
        tools, started = self.tools, time.monotonic()
        asked = len(tools.asker.exchanges)
        try:
            for latest in self._results():
                self._latest = latest
                requests = tuple(tools.asker.exchanges[asked:])
                result = replace(
                    latest,
                    warnings=tuple(dict.fromkeys((*tools.emit.notices, *latest.warnings))),
                    requests=requests,
                    tokens=sum(sent.prompt_tokens + sent.completion_tokens for sent in requests),
                    model=tools.model.name,
                    settings=latest.settings or tools.settings.stored,
                    seconds=round(time.monotonic() - started, 3),
                )
                yield tools.gates.saved(result)
        finally:
            tools.runner.close()

    def final(self) -> Result:
        return deque(self.results(), maxlen=1)[0]

    def listen(self, emit: Emit) -> None:
        """Tell `emit` of the progress from now on."""
        self.tools.emit.listener = emit

    def stop(self) -> None:
        """End the work for good. Only another session can go on from its result."""
        self.tools.budget.stop.set()

    def keep(self) -> None:
        """The user has the last result's code: later ones keep it, and only offer a `better`.

        The notebook's names are free to change once this returns.
        """
        if self._subject:
            self._subject.kept = self._latest if self._latest.comparing else None
            self._subject.freeze(self._latest)

    def accept(self) -> None:
        """Take the `better` that the last result offers."""
        if self._latest.better is None:
            raise InputError("This result offers no better candidate.")
        self._carry_on(self._changeable().resumed(self._latest))

    def answer(self, expected: str) -> None:
        """Answer the last result's question. What cannot be an answer is an InputError."""
        self._carry_on(self._changeable().answered(self._latest, expected))

    def correct(self, text: str) -> None:
        """Take an example, or words, that the last result does not heed."""
        if not text.strip():
            raise InputError("Type an example, such as f(2) -> 4, or say in words what is wrong.")
        self._carry_on(self._changeable().corrected(self._latest, text))

    def resume(self, result: Result) -> None:
        """Take another session's result as the last of this one."""
        self._subject, self._latest = opening.reopen(self._task, result, self.tools), result

    def _changeable(self) -> Subject:
        if self._subject is None:
            raise InputError(
                "Nothing was written that could be changed. Edit the prompt, and run it again."
            )
        return self._subject

    def _carry_on(self, subject: Subject) -> None:
        self._subject = subject
        self.tools.budget.renew()

    def _results(self) -> Iterator[Result]:
        try:
            work = self._subject or opening.begin(self._task, self.tools)
        except KeyboardInterrupt:
            work = unwritten(self._latest, "interrupted")
        if isinstance(work, Result):
            yield work
        else:
            self._subject = work
            yield from map(work.job.as_asked, loop.results(work))
