"""What goes wrong without raising where it is watched: a warning, or an error on another thread."""

from __future__ import annotations

import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from doctest_complete.runner.asserts import is_unequal
from doctest_complete.runner.faults import gist
from doctest_complete.values.trials import Program
from doctest_complete.values.words import shortened

#: Messages which say that an operation had no effect. No filter of the user's hides these.
_NO_EFFECT = re.compile(r"(?s)A value is .*chained assignment|coroutine '.*' was never awaited")
_MESSAGE_CHARACTERS = 400


class Signs:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._warnings: list[warnings.WarningMessage] = []
        self._filters: Sequence[Any] = ()
        #: Each with its traceback, which grows if somebody raises it again and so has seen it.
        self._errors: list[tuple[BaseException, object]] = []

    @contextmanager
    def heard(self) -> Iterator[None]:
        before = threading.excepthook, Future.set_exception

        def set_exception(self: Future[Any], exception: BaseException | None) -> None:
            if exception is not None and is_unequal(exception):
                errors.append((exception, exception.__traceback__))
            before[1](self, exception)

        errors = self._errors
        threading.excepthook, Future.set_exception = self._on_thread, set_exception  # type: ignore[method-assign]
        try:
            with warnings.catch_warnings(record=True) as self._warnings:
                # What the program's statements set holds for its examples too.
                warnings.filters = self._filters = self._filters or warnings.filters
                yield
        finally:
            threading.excepthook, Future.set_exception = before  # type: ignore[method-assign]

    def begin(self) -> None:
        """The code may have changed the filters since the last statement."""
        warnings.filterwarnings("always", _NO_EFFECT.pattern)

    def take(self, *, is_reached: bool) -> tuple[tuple[str, ...], BaseException | None]:
        """The warnings of the code on trial since the last call, and any sign that it failed."""
        own = [each for each in self._warnings if self._is_on_trial(each, is_reached)]
        lost = (each for each in own if _NO_EFFECT.match(str(each.message)))
        unseen = (error for error, way in self._errors if error.__traceback__ is way)
        errors = [*unseen, *(each.category(_first_lines(each)) for each in lost)]
        self._warnings.clear()
        self._errors.clear()
        said = (f"{each.category.__name__}: {_first_lines(each)}" for each in own)
        return tuple(dict.fromkeys(said)), next(iter(errors), None)

    def _on_thread(self, failure: threading.ExceptHookArgs) -> None:
        if isinstance(failure.exc_value, AssertionError):
            self._errors.append((failure.exc_value, failure.exc_value.__traceback__))

    def _is_on_trial(self, warning: warnings.WarningMessage, is_reached: bool) -> bool:
        program = self._program
        if warning.filename == program.filename:
            return program.focus is None or warning.lineno in program.new_lines
        return is_reached or not program.focus


def _first_lines(warning: warnings.WarningMessage) -> str:
    paragraph = str(gist(warning.message)).strip().partition("\n\n")[0]
    return shortened(" ".join(paragraph.split()), _MESSAGE_CHARACTERS)
