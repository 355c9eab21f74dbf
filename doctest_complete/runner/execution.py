"""Load a program and run its examples in this process, telling of each step as it goes."""

from __future__ import annotations

import ast
import doctest
import inspect
import io
import linecache
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from types import CodeType, FunctionType, ModuleType
from typing import Any

from doctest_complete.runner import limits
from doctest_complete.runner.asserts import compared, miss, tally
from doctest_complete.runner.canonical import Drained, canonical, respelt
from doctest_complete.runner.edges import kinds_of
from doctest_complete.runner.faults import exception_line, reduce_fault
from doctest_complete.runner.messages import NOT_RUN, Order, Signal, Stage
from doctest_complete.runner.module import publish
from doctest_complete.runner.plan import OWN_STATEMENTS, Case, Compiled, Plan, source_lines
from doctest_complete.runner.properties import Property
from doctest_complete.runner.search import Search, assignment, is_from_hypothesis
from doctest_complete.runner.signs import Signs
from doctest_complete.runner.testcases import Unrunnable, is_skip, run_test
from doctest_complete.runner.unwritten import Unwritten
from doctest_complete.runner.watch import Blocked, Capture, Reach, Watch
from doctest_complete.source import inert, references
from doctest_complete.source.syntax import Import, first_line
from doctest_complete.tables import frames
from doctest_complete.values import TRACEBACK_HEADER
from doctest_complete.values.trials import Halt, Outcome, Span
from doctest_complete.values.words import with_blank_lines_marked

_YIELDED = 101
_PASSED = Outcome(passed=True)
_NOT_DATA = (FunctionType, ModuleType, type)
_TESTMOD_NAMES = {"doctest", "testmod", "print", "__name__"}
_TOO_DEEP = "RecursionError: maximum recursion depth exceeded"
#: Once an assert has run out of time, the others on its function wait so many times less.
_HURRY = 10
#: On a large input a property gets this long, and these errors say nothing about it.
_LARGE_SECONDS = 0.5
_TOO_LARGE = ("RecursionError", "OverflowError")


class Execution:
    """`is_refusal` knows the errors that guards cause without passing through `watch`."""

    def __init__(
        self,
        job: Order,
        names: dict[str, Any],
        emit: Callable[[Signal], None],
        watch: Watch,
        is_refusal: Callable[[BaseException], bool] = lambda error: False,
        unwritten: Unwritten | None = None,
    ) -> None:
        self._job, self._names, self._emit = job, names, emit
        self._watch, self._is_refusal = watch, is_refusal
        self._unwritten = unwritten or Unwritten()
        self._output = Capture(watch)
        self._signs = Signs(job.program)
        self._search = Search(self._allow)
        self._step = Stage("start", 0)
        #: Names that failed code would have bound: what needs one is blocked in turn.
        self._withheld: set[str] = set()
        self._was_blocked = False
        #: The variables that statements have given to a hole or got from it, with those holes.
        self._touched: dict[str, tuple[str, ...]] = {}
        #: The names that the definitions with holes read.
        self._read_by_holes: set[str] = set()
        #: The functions and classes in which an assert has run out of time.
        self._hanging: set[str] = set()
        #: The outcomes of the examples that are the program's own statements.
        self._loaded: dict[int | None, Outcome] = {}

    def run(self, plan: Plan) -> None:
        _remember_source(self._job.program.filename, self._job.program.source)
        if plan.error:
            self._emit(Stage("statement", limits.LOAD_SECONDS))
            self._emit(Outcome(False, fault=reduce_fault(plan.error)))
            return
        # The examples are written for their first run, which a closing `testmod` would take.
        closing = [each for each in plan.statements[-1:] if _only_runs_doctests(each)]
        before = plan.statements[:-1] if closing else plan.statements
        if self._load_all(before, plan) and self._run_examples(plan) and closing:
            self._load_all(closing, plan)

    def _load_all(self, statements: list[Compiled], plan: Plan) -> bool:
        with self._captured(), self._search:
            return all(self._load(statement, plan) for statement in statements)

    def _run_examples(self, plan: Plan) -> bool:
        """Says whether the trial can go on."""
        if self._job.program.is_file and self._names.get("__package__"):
            publish(self._names)
        # Like doctest, give each docstring a copy of the module's names.
        scopes: dict[str, dict[str, Any]] = defaultdict(self._names.copy)
        with self._captured(), self._search:
            self._begin(Stage("examples", self._job.example_seconds))
            for index, case in enumerate(plan.cases):
                if case.example.form in (*OWN_STATEMENTS, "promise") or case.flags & doctest.SKIP:
                    self._emit(self._with_compiled(self._loaded.get(index, NOT_RUN)))
                    continue
                outcome = self._try(case, scopes[case.example.scope], plan)
                outcome = self._unwritten.doubting(outcome, case.example.source)
                self._emit(self._with_compiled(outcome))
                if outcome.halt in ("timeout", "crash"):
                    return False
        return True

    def _load(self, statement: Compiled, plan: Plan) -> bool:
        is_assert = statement.case is not None and isinstance(statement.node, ast.Assert)
        seconds = self._job.example_seconds if is_assert else self._job.statement_seconds
        if is_assert and self._hanging & references.in_code(statement.code).reads:
            seconds /= _HURRY
        if isinstance(statement.node, Import):
            seconds = max(seconds, limits.LOAD_SECONDS)
        kind: Any = "optional statement" if statement.optional else "statement"
        place = first_line(statement.node), statement.node.col_offset
        self._begin(Stage(kind, seconds, statement.text, *place))
        before = self._held() if statement.case is not None else {}
        if statement.optional and (fault := self._job.stuck.get(statement.text)):
            halt: Halt = "timeout" if fault.error_type == "Timeout" else "crash"
            holes = tuple(span.hole for span in plan.focus if statement.case is not None)
            outcome = Outcome(False, fault=fault, halt=halt, reached=holes)
        else:
            focus = plan.focus if statement.optional else ()
            outcome = self._attempt(lambda: self._execute(statement), focus, seconds)
        outcome = self._unwritten.doubting(outcome, statement.text)
        if is_assert and outcome.halt == "timeout":
            self._hanging.update(key.partition(".")[0] for key in outcome.reached)
        if statement.optional:
            now = self._held() if before else {}
            changed = [name for name, items in before.items() if not _is_same(items, now.get(name))]
            outcome = self._followed(statement.code, outcome, changed)
            self._note(statement.case, outcome)
        elif plan.focus:
            self._read_by_holes |= references.in_code(statement.code).reads
        if outcome.fault is None:
            return True
        self._withheld |= references.in_code(statement.code).binds
        self._emit(
            Outcome(
                False,
                fault=outcome.fault,
                halt=outcome.halt,
                reached=outcome.reached,
                lacks=outcome.lacks,
                doubt=outcome.doubt,
            )
        )
        return statement.optional

    def _held(self) -> dict[str, list[object]]:
        """What is now in each container that the holes name themselves, and so may change."""
        names = references.through_functions(self._read_by_holes, self._names)
        values = {name: self._names.get(name, ()) for name in names & self._names.keys()}
        return {
            name: [*value, *(value.values() if type(value) is dict else ())]
            for name, value in values.items()
            if inert.is_container(value)
        }

    def _note(self, case: int | None, outcome: Outcome) -> None:
        """One example may stand for several statements, of which the first to fail decides."""
        earlier = self._loaded.get(case, _PASSED)
        reached = tuple(dict.fromkeys((*earlier.reached, *outcome.reached)))
        deciding = outcome if earlier.passed else earlier
        self._loaded[case] = replace(
            deciding, reached=reached, warned=earlier.warned + outcome.warned
        )

    def _execute(self, statement: Compiled) -> Outcome:
        for name in statement.code.co_names:
            self._search.adopt(self._names.get(name))
        awaited = eval(statement.code, self._names)
        if statement.code.co_flags & inspect.CO_COROUTINE:
            import asyncio

            asyncio.run(awaited)
        is_claim = statement.case is not None and isinstance(statement.node, ast.Assert)
        return Outcome(True, compared(self._names)) if is_claim else _PASSED

    def _followed(self, code: CodeType, outcome: Outcome, changed: Iterable[str] = ()) -> Outcome:
        """Code that looks at what the focus gave or changed has reached it too."""
        if not (outcome.reached or self._touched):
            return outcome
        found = references.in_code(code)
        reached = self._with_holes_behind(found.reads, outcome)
        if reached:
            used = {*found.reads, *changed}
            values = {name: self._names[name] for name in used & self._names.keys()}
            data = (name for name, value in values.items() if not isinstance(value, _NOT_DATA))
            self._touched |= dict.fromkeys(
                [*found.binds, *(data if outcome.reached else ())], reached
            )
        return replace(outcome, reached=reached)

    def _with_holes_behind(self, reads: Iterable[str], outcome: Outcome) -> tuple[str, ...]:
        names = sorted(references.through_functions(reads, self._names))
        behind = (hole for name in names for hole in self._touched.get(name, ()))
        return tuple(dict.fromkeys((*outcome.reached, *behind)))

    def _with_compiled(self, outcome: Outcome) -> Outcome:
        """numba runs none of a function's lines, but compiles it at the first call."""
        if "numba" not in sys.modules:
            return outcome
        program = self._job.program
        compiled = (v for v in self._names.values() if type(v).__name__ == "CPUDispatcher")
        codes = (function.py_func.__code__ for function in compiled if function.signatures)
        lines = {n for c in codes if c.co_filename == program.filename for *_, n in c.co_lines()}
        holes = (span.hole for span in program.holes if not lines.isdisjoint(span.lines))
        return replace(outcome, reached=tuple(dict.fromkeys((*outcome.reached, *holes))))

    def _try(self, case: Case, names: dict[str, Any], plan: Plan) -> Outcome:
        _remember_source(case.filename, f"{case.example.source}\n")
        example, seconds = case.example, self._job.example_seconds
        if example.form == "test":
            path = example.source.removesuffix("()")
            outcome = self._attempt(
                lambda: run_test(path, self._names, self._search), plan.focus, seconds
            )
            test = self._names.get(path)
            return self._followed(test.__code__, outcome) if inspect.isfunction(test) else outcome
        if example.free and isinstance(case.code, CodeType):
            return self._property(case, names, plan)
        outcome = self._attempt(lambda: self._doctest(case, names), plan.focus, seconds, case)
        if outcome.halt:
            self._withheld |= references.in_source(case.example.source).binds
        if self._touched:
            reads = references.in_source(case.example.source).reads
            return replace(outcome, reached=self._with_holes_behind(reads, outcome))
        return outcome

    def _doctest(self, case: Case, names: dict[str, Any]) -> Outcome:
        if isinstance(case.code, Exception):
            raise case.code.with_traceback(None)
        if case.example.call:
            return Outcome(True, value=case.example.call(self._names))
        exec(case.code, names)
        # Looking at a value runs its code too, so that is watched as well.
        outcome = self._describe(case)
        return (
            outcome
            if outcome.passed
            else replace(outcome, wanted=respelt(case.example.want, names))
        )

    def _property(self, case: Case, names: dict[str, Any], plan: Plan) -> Outcome:
        """The first failure among many inputs; else what plain doctest would find on one."""
        law = Property(case, names, lambda values: self._check(case, values))
        seconds = self._job.example_seconds
        small = self._attempt(lambda: law.search(self._search, large=False), plan.focus, seconds)
        if not small.passed:
            return small
        large = self._attempt(
            lambda: law.search(self._search, large=True), plan.focus, min(seconds, _LARGE_SECONDS)
        )
        if large.fault and not large.halt and large.fault.error_type not in _TOO_LARGE:
            return large
        missing = {name: source for name, source in law.witness.items() if name not in names}
        inputs = assignment(missing) if missing else ""

        def plainly() -> Outcome:
            exec(inputs, names)
            return self._doctest(case, names)

        outcome = self._attempt(plainly, plan.focus, seconds, case)
        return replace(
            outcome,
            inputs=inputs,
            tried=len(law.held),
            changed=small.changed,
            reached=small.reached,
            call_kinds=small.call_kinds | large.call_kinds,
        )

    def _check(self, case: Case, names: dict[str, Any]) -> None:
        exec(case.steps or "", names)
        self._output.take()
        if case.claim:
            exec(case.claim, names)
        elif not (outcome := self._doctest(case, names)).passed:
            wanted = case.example.want or "None"
            if outcome.canonical != wanted:
                gave = f"{case.example.source} gave {outcome.canonical or None}"
                raise AssertionError(f"{gave}, but should give {wanted}")

    def _attempt(
        self,
        action: Callable[[], Outcome | None],
        focus: Sequence[Span],
        seconds: float,
        case: Case | None = None,
    ) -> Outcome:
        """Run under watch. An action with no outcome of its own passes unless it raises.

        An exception is judged as doctest would judge it for `case`.
        """
        reach, step = Reach(self._job.program.filename, focus), self._step
        outcome, asserts = NOT_RUN, tally.count

        def attempt() -> None:
            nonlocal outcome
            with reach:
                outcome = action() or _PASSED

        self._search.begin(seconds)
        self._signs.begin()
        error = self._watch.call(attempt, seconds)
        warned, unseen = self._signs.take(is_reached=bool(reach.reached))
        error = error or unseen
        self._output.take()
        if self._step is not step:
            self._begin(step)
        inputs = ""
        if error is not None and self._search.failure:
            inputs, error = self._search.failure
        if error is not None:
            # A library may catch a refusal and try again. Only the last reaches the user's line.
            cause = error if isinstance(error, Blocked) else self._watch.cause or error
            outcome = _raised(case, cause) if case else _failed(cause)
        halt = self._watch.halt or (None if outcome.passed or error is None else self._halt(error))
        if halt and (stopper := self._watch.cause or error) is not None:
            outcome = Outcome(False, fault=outcome.fault or reduce_fault(stopper), halt=halt)
        self._was_blocked |= halt == "blocked"
        lacks = (error.name or "") if isinstance(error, NameError) else ""
        # A thread may have reached a hole while an earlier statement was being watched.
        reached = (
            tuple(span.hole for span in focus) if unseen and not reach.reached else reach.reached
        )
        return replace(
            outcome,
            reached=tuple(dict.fromkeys(reached)),
            changed=reach.changed,
            call_kinds=kinds_of(reach.calls.values()),
            inputs=inputs,
            lacks=lacks,
            warned=warned,
            tried=self._search.tried,
            asserts=tally.count - asserts,
        )

    def _begin(self, step: Stage) -> None:
        self._step = step
        self._emit(step)

    def _allow(self, seconds: float) -> None:
        self._watch.allow(seconds)
        self._begin(replace(self._step, seconds=seconds))

    def _describe(self, case: Case) -> Outcome:
        shown = self._output.shown if case.value else None
        got = self._output.take()
        passed = case.matches(f"{case.example.want}\n" if case.example.want else "", got)
        if shown is None:
            return Outcome(passed, _as_want(got), canonical=canonical(None, got) if got else "")
        printed, value = shown
        outcome = Outcome(passed, _as_want(got), type(value).__name__)
        if not passed and frames.library(value) == "pandas":
            outcome = replace(outcome, has_padded_text=frames.has_padded_text(value))
        try:
            # An iterator is used up only where a call gave it, and its repr was not expected.
            is_lazy = isinstance(value, Iterator) and not isinstance(value, io.IOBase)
            seen = (
                Drained(value)
                if is_lazy and isinstance(case.value, ast.Call) and not passed
                else value
            )
            if isinstance(seen, Drained):
                outcome = replace(outcome, yielded=tuple(map(repr, seen[:_YIELDED])))
        except Exception as error:
            return replace(outcome, canonical=_raises(error), fault=reduce_fault(error))
        try:
            return replace(outcome, canonical=canonical(seen, printed))
        except Exception:  # A value that cannot be taken apart has still been shown.
            return replace(outcome, canonical=canonical(None, got))

    def _halt(self, error: BaseException) -> Halt | None:
        lacks_a_name = isinstance(error, NameError) and error.name in self._withheld
        lacks_a_file = isinstance(error, FileNotFoundError) and self._was_blocked
        if lacks_a_name or lacks_a_file or isinstance(error, Blocked) or self._is_refusal(error):
            return "blocked"
        if isinstance(error, Unrunnable) or is_from_hypothesis(error):
            return "not run"
        return "crash" if isinstance(error, MemoryError | SystemExit) else None

    @contextmanager
    def _captured(self) -> Iterator[None]:
        before = sys.stdout, sys.displayhook
        sys.stdout, sys.displayhook = self._output, self._output.display
        try:
            with self._signs.heard():
                yield
        finally:
            sys.stdout, sys.displayhook = before


def _only_runs_doctests(statement: Compiled) -> bool:
    if not statement.optional or statement.case is not None:
        return False
    found = references.in_code(statement.code)
    return "testmod" in found.words and found.reads | found.binds <= _TESTMOD_NAMES


def _is_same(items: list[object], others: list[object] | None) -> bool:
    return list(map(id, items)) == list(map(id, others or ()))


def _failed(error: BaseException) -> Outcome:
    """The outcome of a statement, a test or a property that raised."""
    if is_skip(error):
        return NOT_RUN
    # What `pytest.raises` and `pytest.fail` raise is no `Exception`.
    if isinstance(error, AssertionError) or type(error).__name__ == "Failed":
        return miss(error)
    return Outcome(False, fault=reduce_fault(error))


def _raised(case: Case, error: BaseException) -> Outcome:
    """Judge an exception as `doctest.DocTestRunner` does."""
    line = exception_line(error)
    if isinstance(error, RecursionError) and _TOO_DEEP in (case.exception or ""):
        line = case.exception or ""  # Its last words depend on the depth at which the run began.
    passed = case.exception is not None and (
        case.matches(case.exception, line)
        or (
            bool(case.flags & doctest.IGNORE_EXCEPTION_DETAIL)
            and case.matches(_exception_name(case.exception), _exception_name(line))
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
    return with_blank_lines_marked(output).removesuffix("\n")


def _remember_source(filename: str, source: str) -> None:
    """Let tracebacks and `inspect` find the lines of code that is in no file."""
    linecache.cache[filename] = (len(source), None, source_lines(source), filename)
