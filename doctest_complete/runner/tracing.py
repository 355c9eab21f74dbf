"""In a trial: the values that some code goes through."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import count
from types import FrameType
from typing import Any

from doctest_complete.runner.faults import short_value

MOST_STEPS = 12
#: An endless loop is followed no further.
MOST_LINES = 10_000
_CALL_CHARACTERS = 300


class _Enough(BaseException):
    pass


def traced(
    names: dict[str, Any], before: Sequence[str], source: str, filename: str, lines: Collection[int]
) -> tuple[tuple[int, str], ...]:
    """For each of these `lines` that changes a variable as `source` runs, the new values.

    Of a long run it gives the first steps and the last. Line 0 stands for what is left out.
    """
    scope, steps = dict(names), list[tuple[int, str]]()
    counter = count()

    def called(frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if code.co_filename != filename or code.co_name.startswith("<"):
            return None
        seen, line = dict[str, str](), frame.f_lineno

        def stepped(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal line
            now = {name: short_value(value) for name, value in frame.f_locals.items()}
            said = [f"{name} = {value}" for name, value in now.items() if seen.get(name) != value]
            if event == "return" and argument is not None:
                said.append(f"gives {short_value(argument)}")
            if said and line in lines:
                steps.append((line, ", ".join(said)))
            seen.update(now)
            line = frame.f_lineno
            if next(counter) > MOST_LINES:
                raise _Enough
            return stepped

        return stepped

    for earlier in before:
        with suppress(Exception):
            exec(earlier, scope)
    outer = sys.gettrace()
    sys.settrace(called)
    try:
        with suppress(Exception, _Enough):
            exec(source, scope)
    finally:
        sys.settrace(outer)
    half = MOST_STEPS // 2
    return tuple(steps if len(steps) <= MOST_STEPS else [*steps[:half], (0, ""), *steps[-half:]])


def recording(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with the `calls` that others make of it.

    >>> watched = recording(round)
    >>> watched(2.5, ndigits=1), watched.calls
    (2.5, {'round(2.5, ndigits=1)': None})
    """
    calls, depth = dict[str, None](), 0

    @functools.wraps(function)
    def watched(*given: object, **named: object) -> Any:
        nonlocal depth
        if not depth:
            parts = [*map(repr, given), *(f"{key}={value!r}" for key, value in named.items())]
            calls[f"{function.__name__}({', '.join(parts)})"[:_CALL_CHARACTERS]] = None
        depth += 1
        try:
            return function(*given, **named)
        finally:
            depth -= 1

    vars(watched)["calls"] = calls
    return watched
