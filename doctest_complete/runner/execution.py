"""Load a program and run its examples in this process, telling of each step as it goes."""

from __future__ import annotations

import doctest
import inspect
import io
import linecache
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from doctest_complete.protocols.runner import Outcome
from doctest_complete.runner import limits, references
from doctest_complete.runner.canonical import Drained, canonical
from doctest_complete.runner.faults import exception_line, reduce_fault
from doctest_complete.runner.messages import NOT_RUN, Event, Failed, Halt, Job, Step
from doctest_complete.runner.plan import Case, Plan, Statement, source_lines
from doctest_complete.runner.watch import Blocked, Output, Reach, Watch
from doctest_complete.values import TRACEBACK_HEADER

_BLANK_LINE = re.compile(r"^[^\S\n]*(?=\n)", re.MULTILINE)
_YIELDED = 101


class Execution:
    """`is_refusal` knows the errors that guards cause without passing through `watch`."""

    def __init__(
        self,
        job: Job,
        names: dict[str, Any],
        emit: Callable[[Event], None],
        watch: Watch,
        is_refusal: Callable[[BaseException], bool] = lambda error: False,
    ) -> None:
        self._job, self._names, self._emit = job, names, emit
        self._watch, self._is_refusal = watch, is_refusal
        self._output = Output(watch)
        #: Names that blocked code would have bound: what needs one is blocked in turn.
        self._withheld: set[str] = set()

    def load(self, plan: Plan) -> bool:
        """Run the program's statements, and say whether its examples can follow."""
        _remember_source(self._job.program.filename, self._job.program.source)
        if plan.error:
            self._emit(Step("statement", limits.LOAD_SECONDS))
            self._emit(Failed(reduce_fault(plan.error)))
            return False
        with self._captured():
            return all(self._load(statement) for statement in plan.statements)

    def run_examples(self, plan: Plan) -> None:
        names = dict(self._names)  # Like doctest, keep what examples bind out of the module.
        self._emit(Step("examples", self._job.example_seconds))
        with self._captured():
            for case in plan.cases:
                outcome = NOT_RUN if case.flags & doctest.SKIP else self._try(case, names, plan)
                self._emit(outcome)
                if outcome.halt in ("timeout", "crash"):
                    return

    def _load(self, statement: Statement) -> bool:
        seconds = self._job.statement_seconds
        if statement.is_import:
            seconds = max(seconds, limits.LOAD_SECONDS)
        kind: Any = "optional statement" if statement.optional else "statement"
        self._emit(Step(kind, seconds, statement.text, statement.line))
        if statement.optional and statement.text in self._job.stuck:
            failure = Failed(self._job.stuck[statement.text], "timeout")
        else:
            self._watch.reset()
            error = self._watch.call(lambda: self._execute(statement), seconds)
            self._output.take()
            halt = self._halt(error)
            if (cause := self._watch.cause or error) is None:
                return True
            failure = Failed(reduce_fault(cause), halt)
        if failure.halt:
            self._withheld |= references.in_code(statement.code).binds
        self._emit(failure)
        return statement.optional

    def _execute(self, statement: Statement) -> None:
        awaited = eval(statement.code, self._names)
        if statement.code.co_flags & inspect.CO_COROUTINE:
            import asyncio

            asyncio.run(awaited)

    def _try(self, case: Case, names: dict[str, Any], plan: Plan) -> Outcome:
        _remember_source(case.filename, case.source)
        reach = Reach(self._job.program.filename, plan.focus)
        outcome = NOT_RUN

        def attempt() -> None:
            nonlocal outcome
            if isinstance(case.code, Exception):
                raise case.code.with_traceback(None)
            with reach:
                if case.form == "report":
                    outcome = Outcome(True, str(eval(case.code, names)), "str")
                    return
                exec(case.code, names)
                # Looking at a value runs its code too, so that is watched as well.
                outcome = self._describe(case)

        self._watch.reset()
        error = self._watch.call(attempt, self._job.example_seconds)
        self._output.take()
        if error is not None:
            outcome = _raised(case, self._watch.cause or error)
        halt = self._watch.halt or (None if outcome.passed else self._halt(error))
        if halt and (cause := self._watch.cause or error) is not None:
            outcome = Outcome(passed=False, fault=outcome.fault or reduce_fault(cause), halt=halt)
            self._withheld |= references.in_source(case.source).binds
        return replace(outcome, reached=reach.reached)

    def _describe(self, case: Case) -> Outcome:
        shown = self._output.shown if case.is_expression else None
        got = self._output.take()
        passed = doctest.OutputChecker().check_output(case.want, got, case.flags)
        if shown is None:
            return Outcome(passed, _as_want(got), canonical=canonical(None, got) if got else "")
        printed, value = shown
        outcome = Outcome(passed, _as_want(got), type(value).__name__)
        try:
            # An iterator is used up only where a call gave it, and its repr was not expected.
            is_lazy = isinstance(value, Iterator) and not isinstance(value, io.IOBase)
            seen = Drained(value) if is_lazy and case.is_call and not passed else value
            if isinstance(seen, Drained):
                outcome = replace(outcome, yielded=tuple(map(repr, seen[:_YIELDED])))
        except Exception as error:
            return replace(outcome, canonical=_raises(error), fault=reduce_fault(error))
        try:
            return replace(outcome, canonical=canonical(seen, printed))
        except Exception:  # A value that cannot be taken apart has still been shown.
            return replace(outcome, canonical=canonical(None, got))

    def _halt(self, error: BaseException | None) -> Halt | None:
        if self._watch.halt or error is None:
            return self._watch.halt
        lacks_a_name = isinstance(error, NameError) and error.name in self._withheld
        if lacks_a_name or isinstance(error, Blocked) or self._is_refusal(error):
            return "blocked"
        if isinstance(error, MemoryError | SystemExit):
            self._watch.stop("crash", error)
        return self._watch.halt

    @contextmanager
    def _captured(self) -> Iterator[None]:
        before = sys.stdout, sys.displayhook
        sys.stdout, sys.displayhook = self._output, self._output.display
        try:
            yield
        finally:
            sys.stdout, sys.displayhook = before


def _raised(case: Case, error: BaseException) -> Outcome:
    """Judge an exception as `doctest.DocTestRunner` does."""
    line = exception_line(error)
    check = doctest.OutputChecker().check_output
    passed = case.exception is not None and (
        check(case.exception, line, case.flags)
        or (
            bool(case.flags & doctest.IGNORE_EXCEPTION_DETAIL)
            and check(_exception_name(case.exception), _exception_name(line), case.flags)
        )
    )
    got = _as_want(f"{TRACEBACK_HEADER}\n{line[: limits.OUTPUT_CHARACTERS]}")
    return Outcome(passed, got, canonical=_raises(error), fault=reduce_fault(error))


def _raises(error: BaseException) -> str:
    return f"raises {type(error).__name__}"


def _exception_name(line: str) -> str:
    """
    >>> _exception_name("json.decoder.JSONDecodeError: Expecting value: line 1")
    'JSONDecodeError'
    """
    return line.partition("\n")[0].partition(":")[0].rpartition(".")[2]


def _as_want(output: str) -> str:
    r"""
    >>> _as_want("a\n\nb\n")
    'a\n<BLANKLINE>\nb'
    """
    return _BLANK_LINE.sub(doctest.BLANKLINE_MARKER, output).removesuffix("\n")


def _remember_source(filename: str, source: str) -> None:
    """Let tracebacks and `inspect` find the lines of code that is in no file."""
    linecache.cache[filename] = (len(source), None, source_lines(source), filename)
