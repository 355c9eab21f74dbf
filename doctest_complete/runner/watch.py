"""Watch one statement or example while it runs: its time, its output and the lines it reaches."""

from __future__ import annotations

import builtins
import io
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from inspect import CO_OPTIMIZED
from types import FrameType
from typing import Any

from doctest_complete.runner import limits
from doctest_complete.runner.arguments import Arguments
from doctest_complete.runner.edges import SeenCall, passes_work_on
from doctest_complete.values.trials import Halt, Span

#: A timeout is raised again this often, in case the code catches it.
_REPEAT_SECONDS = 0.05
#: Tracing each line makes a loop several times slower, so it stops after this many.
_TRACED_LINES = 50_000
_TRACED_AFTERWARDS = 5000
#: The calls of one example whose arguments are compared.
_WATCHED_CALLS = 20


class Timeout(BaseException):
    """Not an `Exception`, so that a candidate's ``except Exception`` lets it through."""


class OutputLimit(BaseException):
    """Raised in code that prints too much."""


class Blocked(PermissionError):
    """Raised in code that does what a trial may not."""


class Watch:
    """Remembers why the running code was stopped, even if the code catches the exception."""

    halt: Halt | None = None
    cause: BaseException | None = None

    def allow(self, seconds: float) -> None:
        """Let what is running go on until this many seconds from now."""
        self._seconds, self._deadline = seconds, time.monotonic() + seconds

    def stop(self, halt: Halt, error: BaseException) -> BaseException:
        """Note the first reason to stop, and hand `error` back to be raised."""
        if self.halt is None:
            self.halt, self.cause = halt, error
        return error

    def call(self, action: Callable[[], object], seconds: float) -> BaseException | None:
        """Run `action` with a time limit, and give what it raised."""
        running = True
        self.halt = self.cause = None
        self.allow(seconds)

        def expire() -> BaseException | None:
            if not running or time.monotonic() < self._deadline:
                return None
            return self.stop("timeout", Timeout(f"still running after {self._seconds:g} s"))

        on_main_thread = threading.current_thread() is threading.main_thread()
        alarm = _signal_alarm if on_main_thread and sys.platform != "win32" else _thread_alarm
        with alarm(expire, seconds):
            try:
                try:
                    action()
                finally:
                    running = False
            except BaseException as error:
                running = False  # The alarm may have struck inside the `finally`.
                return error
        return None


Expire = Callable[[], BaseException | None]


@contextmanager
def _signal_alarm(expire: Expire, seconds: float) -> Iterator[None]:
    def ring(number: int, frame: FrameType | None) -> None:
        if error := expire():
            raise error

    if sys.platform != "win32":
        handler = signal.signal(signal.SIGALRM, ring)
        timer = signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8), _REPEAT_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)


@contextmanager
def _thread_alarm(expire: Expire, seconds: float) -> Iterator[None]:
    """Stops Python code, but cannot cut a `sleep` or any other wait short."""
    import ctypes

    thread, done = ctypes.c_ulong(threading.get_ident()), threading.Event()

    def ring() -> None:
        wait = min(seconds, threading.TIMEOUT_MAX)
        while not done.wait(wait):
            if expire():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Timeout))
            wait = _REPEAT_SECONDS

    ringer = threading.Thread(target=ring, daemon=True)
    ringer.start()
    try:
        yield
    finally:
        done.set()
        ringer.join()


class Capture(io.StringIO):
    """Standard output, with a limit. Its `display` shows values as the Python prompt does."""

    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self._watch = watch
        #: The last value that was shown, with the text that came before it.
        self.shown: tuple[str, Any] | None = None

    def write(self, text: str) -> int:
        if self.tell() + len(text) > limits.OUTPUT_CHARACTERS:
            message = f"printed more than {limits.OUTPUT_CHARACTERS:,} characters"
            raise self._watch.stop("crash", OutputLimit(message))
        return super().write(text)

    def close(self) -> None:
        """Stay open, so that what was printed can be read."""

    def display(self, value: object) -> None:
        text = "" if value is None else repr(value) + "\n"
        self.shown = (self.getvalue(), value)
        if value is not None:
            sys.stdout.write(text)
            vars(builtins)["_"] = value

    def take(self) -> str:
        """What has been printed, ending in a newline as doctest makes it; then start afresh."""
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        self.shown = None
        return text if text.endswith("\n") or not text else text + "\n"


class Reach:
    """Traces the functions that hold a hole: is a line of it executed, what are their arguments,
    and do those change? Tracing is slow, so it ends soon after the last hole is reached."""

    def __init__(self, filename: str, focus: Sequence[Span]) -> None:
        self._filename, self._focus = filename, focus
        self._holes = {line: span.hole for span in focus for line in span.lines}
        self._budget = _TRACED_LINES
        self.reached: tuple[str, ...] = ()
        self.changed: tuple[str, ...] | None = None
        #: The outermost call that is running, and every call that may yet be resumed.
        self._running: FrameType | None = None
        self._arguments: dict[FrameType, Arguments] = {}
        #: For each of those, the claim's own call, which may only have passed its work on.
        self.calls: dict[FrameType, SeenCall] = {}
        self._callers: dict[FrameType, SeenCall] = {}

    def __enter__(self) -> None:
        self._before = sys.gettrace(), threading.gettrace()
        if self._focus:
            sys.settrace(self._on_call)
            threading.settrace(self._on_call)

    def __exit__(self, *exception: object) -> None:
        sys.settrace(self._before[0])
        threading.settrace(self._before[1])
        self._returned()

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        if self._is_spent() or code.co_filename != self._filename:
            return None
        lines = {line for _, _, line in code.co_lines()}
        starts = [span.first for span in self._focus if not lines.isdisjoint(span.lines)]
        if not starts:
            may_note = self._running is None and len(self._callers) < _WATCHED_CALLS
            if may_note and frame not in self._callers and passes_work_on(frame):
                self._callers[frame] = SeenCall(frame)
            return None
        holds_focus = code.co_flags & CO_OPTIMIZED and code.co_firstlineno <= max(starts)
        if self._running:
            self.calls[self._running].look()
        elif holds_focus and len(self.calls) < _WATCHED_CALLS:
            if frame not in self.calls:
                self._arguments[frame] = Arguments(frame, len(self.calls))
                above = (self._callers.get(each) for each, _ in traceback.walk_stack(frame))
                telling = [call for call in above if call and call.kind]
                self.calls[frame] = telling[-1] if telling else SeenCall(frame)
            self._running = frame
        return self._on_line

    def _on_line(self, frame: FrameType, event: str, argument: object) -> Any:
        hole = self._holes.get(frame.f_lineno)
        if hole and hole not in self.reached:
            self.reached += (hole,)
            is_last = len(self.reached) == len(set(self._holes.values()))
            self._budget = _TRACED_AFTERWARDS if is_last else _TRACED_LINES
        if event == "return" and frame is self._running:
            self._returned(argument)
        elif not self._is_spent():
            self._budget -= not self.reached
            # The line at which it returns or raises is still seen.
            frame.f_trace_lines = self._budget >= 0
        return self._on_line

    def _is_spent(self) -> bool:
        self._budget -= bool(self.reached)
        if is_spent := bool(self.reached) and self._budget < 0:
            sys.settrace(None)
        return is_spent

    def _returned(self, gave: object = None) -> None:
        if self._running:
            self.calls[self._running].look(gave)
            if (names := self._arguments[self._running].changed(gave)) is not None:
                self.changed = tuple(dict.fromkeys([*(self.changed or ()), *names]))
        self._running = None
