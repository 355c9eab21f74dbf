"""Several targets in one cell. Each has a `Loop`, which sees the others' code in its prompt.

A part's result holds for as long as the code that it relied on is unchanged. After that it is
tried again, starting from the candidates that it had.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from doctest_complete.claims import contract as contracts
from doctest_complete.engine import cache, conclusion, together
from doctest_complete.engine.job import Job, locate, prepare
from doctest_complete.engine.loop import Known, Loop
from doctest_complete.engine.session import Work
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.find import Part
from doctest_complete.holes.parts import Parts, function_in
from doctest_complete.judge.result import Result
from doctest_complete.values import Example, Task
from doctest_complete.values.attempts import Check
from doctest_complete.values.errors import InputError, ModelError
from doctest_complete.values.words import listed

#: How often a part may ask for new code because of the others. After that it is only judged.
MOST_TURNS = 3
#: The rounds for a part that passes, where it may be to blame for another's failure.
HELPING_ROUNDS = 2
UNTRIED = "Read it before you use it. It was not tried with the others' code as that now stands."


def begin(task: Task, tools: Tools) -> Work | None:
    """The work on the task, or None where it is of another kind."""
    settings = tools.settings
    if settings.repair or settings.task == "line":
        return None
    if (cell := Parts.of(task, bool(settings.contract or settings.hint))) is None:
        return None
    if not settings.hint:
        cell.refuse_if_silent()
    return Several(task, cell, tools).recalled()


def reopen(task: Task, result: Result, tools: Tools) -> Work | None:
    """The work behind a stored result, or None where it is of another kind."""
    cell = Parts.of(task) if result.parts else None
    return Several(task, cell, tools).resumed(result) if cell else None


@dataclass
class _Member:
    """Where one target stands."""

    job: Job
    #: Its function as it is asked for, and as it is delivered.
    stub: str
    text: str
    result: Result | None = None
    loop: Loop | None = None
    later: Iterator[Result] = field(default_factory=lambda: iter(()))
    #: The others' code on which its result rests; None while that has not been tried.
    relied: dict[int, str | None] | None = None
    turns: int = 0
    seconds: float = 0.0

    @property
    def code(self) -> str | None:
        return self.result.code if self.result and self.result.completion is not None else None

    @property
    def fails(self) -> bool:
        return self.result is not None and self.result.status == "PARTIAL"


class Several:
    def __init__(self, task: Task, cell: Parts, tools: Tools) -> None:
        self._task, self._cell, self._tools = task, cell, tools
        self._members: dict[int, _Member] = {}
        for number in cell.order:
            job = self._prepared(self._part(cell.text({}), number))
            self._members[number] = _Member(job, stub=cell.stub(number), text=cell.stub(number))
        self._entry = cache.Entry(task, tools.settings, tools.model.name)
        self._context = cache.digest(
            "".join(m.job.context.preamble for m in self._members.values())
        )
        #: Whether the notebook's names may still be read.
        self._is_live = True
        self._is_cached = False
        #: The part to which the user has just said something.
        self._told: int | None = None
        #: Each part that has been tried as the cause of another's failure, with that other.
        self._helped: set[tuple[int, int]] = set()
        self._clock = 0.0

    def resumed(self, result: Result) -> Several:
        for number, part in zip(self._cell.names, result.parts, strict=False):
            self._members[number].text = function_in(part.full_output, number)
            self._members[number].result = replace(part, comparing=False)
        for number, member in self._members.items():
            assert member.result
            member.loop = Known(self._tools, self._job(number), member.result)
            member.relied = self._relied(number)
        return self

    def recalled(self) -> Several:
        """With the stored result, if its context is the same and every part still passes."""
        settings = self._tools.settings
        found = None if settings.fresh or settings.contract else self._entry.read()
        if not found or found[1] != self._context or len(found[0].parts) != len(self._members):
            return self
        known = Several(self._task, self._cell, self._tools).resumed(found[0])
        known._is_cached = True
        verdicts = (next(known._judge(number).results()) for number in self._members)
        return known if all(each.status == "SUCCESS" for each in verdicts) else self

    def results(self) -> Iterator[Result]:
        try:
            yield from self._early_results()
        except KeyboardInterrupt:
            self._tools.budget.interrupted = True
        result = self._result()
        if result.status == "SUCCESS" and result.stop_reason != "interrupted":
            parts = tuple(replace(part, better=None) for part in result.parts)
            stored = self._tools.gates.saved(replace(result, better=None, parts=parts))
            self._entry.write(stored, self._context)
        yield result

    def _early_results(self) -> Iterator[Result]:
        """The result once every part has one, and again whenever a comparison changes the code."""
        self._clock, shown = time.monotonic(), None
        if (told := self._told) is not None:
            self._told, loop = None, self._members[told].loop
            assert loop
            self._start(told, loop)
        while True:
            self._settle()
            comparing = [n for n, m in self._members.items() if m.result and m.result.comparing]
            if not comparing:
                return
            if shown != self._texts and not self._tools.budget.interrupted:
                shown = self._texts
                yield self._result()
            self._take(comparing[0], self._next(comparing[0], self._members[comparing[0]].later))

    def keep(self, result: Result) -> None:
        self._is_live = False
        self._tools.runner.freeze("\n".join(m.job.sources for m in self._members.values()))
        for member in self._members.values():
            if member.loop and member.result:
                member.loop.keep(member.result)

    def accept(self, result: Result) -> Work:
        return self._tell(
            self._first(lambda part: part.better), lambda loop, part: loop.accept(part)
        )

    def answer(self, result: Result, expected: str) -> Work:
        number = self._first(lambda part: part.question)
        return self._tell(number, lambda loop, part: loop.answer(part, expected))

    def correct(self, result: Result, text: str) -> Work:
        """It goes to the part that it names last, or else to the only one that is in doubt."""
        own = {name.rpartition(".")[2]: n for n, name in self._cell.names.items()}
        calls = [own[word] for word in re.findall(r"(\w+)\(", text) if word in own]
        said = calls or [own[word] for word in re.findall(r"\w+", text) if word in own]
        results = {number: m.result for number, m in self._members.items() if m.result}
        doubted = [n for n, part in results.items() if part.question or part.status != "SUCCESS"]
        if not said and len(doubted) != 1:
            names = listed([f"`{name}`" for name in own])
            raise InputError(f"Name the function that you mean. The cell has {names}.")
        return self._tell((said or doubted)[-1], lambda loop, part: loop.correct(part, text))

    def _first(self, has: Callable[[Result], object]) -> int:
        results = ((number, self._members[number].result) for number in self._cell.names)
        return next((n for n, part in results if part and has(part)), self._cell.order[0])

    def _tell(self, number: int, change: Callable[[Loop, Result], Loop]) -> Several:
        member = self._members[number]
        if member.result is None:
            raise InputError("Nothing was written that could be changed. Run the prompt again.")
        member.loop = change(Known(self._tools, self._job(number), member.result), member.result)
        self._told, self._is_cached, self._helped = number, False, set()
        for each in self._members.values():
            each.turns, each.seconds = 0, 0.0
        return self

    def _settle(self) -> None:
        """Give each part a result that holds, and let one that fails look for the cause."""
        while not self._tools.budget.interrupted:
            members = self._members.items()
            if (number := next((n for n, m in members if m.result is None), None)) is not None:
                self._write(number)
            elif stale := [n for n in self._members if self._is_stale(n)]:
                self._retry(stale[0])
            elif pair := next(self._suspects(), None):
                self._help(*pair)
            else:
                return

    def _write(self, number: int) -> None:
        """Where its examples need code that is not yet there, its own is tried later."""
        job, settings = self._job(number), self._tools.settings
        alone = contracts.from_prompt(job)
        whole = contracts.from_prompt(replace(job, target=replace(job.target, unfinished=())))
        needed = self._used_by(alone.examples) - {number}
        is_missing = any(self._members[other].result is None for other in needed)
        waits = job.runs and not settings.contract and (is_missing or (whole.own and not alone.own))
        if waits:
            job = replace(job, settings=replace(settings, strategy="oneshot"))
        elif job.runs and not settings.contract and self._is_live:
            self._tools.runner.warm(job.sources)
        try:
            self._start(number, Loop(self._tools, job))
        except ModelError as error:
            if not any(member.code for member in self._members.values()):
                raise
            lost = replace(self._blank(number), verdict=str(error), summary=str(error))
            self._take(number, replace(lost, stop_reason="untestable", warnings=(str(error),)))
        else:
            if waits:
                self._members[number].relied = None

    def _retry(self, number: int) -> None:
        member = self._members[number]
        member.turns += 1
        if member.turns <= MOST_TURNS:
            with suppress(ModelError):  # Its code at hand can still be judged.
                return self._start(number, Loop(self._tools, self._job(number), member.result))
        return self._start(number, self._judge(number))

    def _judge(self, number: int) -> Loop:
        """A loop that tries the part's code as it is, and asks for no more."""
        job, result = self._job(number), self._members[number].result
        assert result
        strategy = "staged" if job.compares else job.settings.strategy
        settings = replace(job.settings, strategy=strategy, max_iterations=0)
        chosen = tuple(replace(each, made="given") for each in result.attempts if each.chosen)
        return Loop(self._tools, replace(job, settings=settings), replace(result, attempts=chosen))

    def _suspects(self) -> Iterator[tuple[int, int]]:
        """Each part that passes, with a part whose failing examples need it."""
        for failed, member in self._members.items():
            checks = member.result.examples if member.result and member.fails else ()
            needed = self._used_by(checks) if any(c.passed is False for c in checks) else ()
            for number in (each for each in self._members if each in needed):
                if not self._members[number].fails and (number, failed) not in self._helped:
                    yield number, failed

    def _help(self, number: int, failed: int) -> None:
        """What passed is kept, unless other code passes the shared examples too."""
        self._helped.add((number, failed))
        member, job = self._members[number], self._job(number)
        rounds = min(HELPING_ROUNDS, job.settings.max_iterations)
        job = replace(job, settings=replace(job.settings, max_iterations=rounds))
        later = (loop := Loop(self._tools, job, member.result)).results()
        with suppress(ModelError):
            result = self._next(number, later)
            if result.status == "SUCCESS" and result.code != member.code:
                member.loop, member.later = loop, later
                self._take(number, result)

    def _start(self, number: int, loop: Loop) -> None:
        member = self._members[number]
        member.loop, member.later = loop, loop.results()
        self._take(number, self._next(number, member.later))

    def _next(self, number: int, results: Iterator[Result]) -> Result:
        """A part's next result, within what is left of its own budget."""
        member, budget, started = self._members[number], self._tools.budget, time.monotonic()
        budget.refund(started - member.seconds - self._clock)
        self._clock = started - member.seconds
        result = next(results)
        member.seconds += time.monotonic() - started
        budget.interrupted = budget.interrupted or result.stop_reason == "interrupted"
        return result

    def _take(self, number: int, result: Result) -> None:
        member = self._members[number]
        member.result, member.stub = result, function_in(result.prompt, number)
        member.text = function_in(result.full_output, number)
        member.relied = self._relied(number)

    def _relied(self, number: int) -> dict[int, str | None]:
        member = self._members[number]
        checks = member.result.examples if member.result else ()
        used = self._used_by(checks) | self._cell.used_by([member.code or ""], self._texts)
        return {other: self._members[other].code for other in used - {number}}

    def _is_stale(self, number: int) -> bool:
        member = self._members[number]
        return member.job.runs and member.relied != self._relied(number)

    def _used_by(self, examples: Sequence[Example | Check]) -> set[int]:
        return self._cell.used_by([f"{e.setup}\n{e.source}" for e in examples], self._texts)

    def _job(self, number: int) -> Job:
        """The job of one part, with the others' code in its prompt."""
        member, others = self._members[number], self._members.keys() - {number}
        part = self._part(self._cell.text({**self._texts, number: member.stub}), number)
        job = self._prepared(part) if self._is_live else member.job.with_prompt(part.prompt)
        job = replace(job, target=replace(job.target, unfinished=()))
        # Another part's failure counts here only through examples that need both.
        shared = self._used_by(contracts.from_prompt(job).examples)
        apart = [n for n in others if not self._members[n].code]
        apart += [n for n in others - shared if self._members[n].fails]
        names = tuple(self._cell.names[n] for n in sorted({*apart}))
        target = replace(job.target, unfinished=names)
        member.job = replace(job, task=replace(part, apart=names), target=target)
        return member.job

    def _part(self, prompt: str, number: int) -> Part:
        return Part(prompt, task_id=self._task.task_id, path=self._task.path, number=number)

    def _prepared(self, part: Part) -> Job:
        tools = self._tools
        target = locate(part, tools.settings)
        assert target
        return prepare(part, target, tools.settings, tools.model, tools.namespace)

    @property
    def _texts(self) -> dict[int, str]:
        return {number: member.text for number, member in self._members.items()}

    def _blank(self, number: int) -> Result:
        prompt = self._cell.text({**self._texts, number: self._members[number].stub})
        blank = conclusion.blank(prompt, self._task.task_id)
        return replace(blank, task_type="FUNCTION_BODY", name=self._cell.names[number])

    def _result(self) -> Result:
        parts = []
        for number in self._cell.names:
            part = self._members[number].result
            if part is None:
                part = conclusion.unwritten(self._blank(number), "interrupted")
            elif self._is_stale(number) and part.status in ("SUCCESS", "UNVERIFIED"):
                part = replace(part, status="UNVERIFIED", evidence="none", verdict=UNTRIED)
                part = replace(part, summary=UNTRIED, stop_reason="interrupted", comparing=False)
            elif part.comparing and self._tools.budget.interrupted:
                part = replace(part, comparing=False, stop_reason="interrupted")
            parts.append(part)
        prompt = self._cell.as_delivered({n: member.stub for n, member in self._members.items()})
        cell = self._cell.as_delivered(self._texts, together.worst(parts).status == "PARTIAL")
        result = together.combined(parts, prompt, cell, self._cell.notices)
        return replace(result, cached=self._is_cached)
