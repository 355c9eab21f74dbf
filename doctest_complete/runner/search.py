"""Run Hypothesis inside a trial: seeded, leaving no files, and with a time limit for each input."""

from __future__ import annotations

import functools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import FunctionType
from typing import Any

from doctest_complete.runner import limits

_PROFILE = "doctest-complete"
#: One test may spend this many time limits on its inputs. The rest are then left untried.
_PATIENCE = 3


class Search(ExitStack):
    """`allow` gives whatever runs now that many seconds more. On exit Hypothesis is as it was."""

    def __init__(self, allow: Callable[[float], None]) -> None:
        super().__init__()
        self._allow = allow
        self._is_configured = False
        self._adopted: list[Any] = []
        self._seconds = self._spent = 0.0
        self._errors: dict[str, BaseException] = {}
        #: The last inputs that failed, which are the smallest, as an assignment, and their error.
        self.failure: tuple[str, BaseException] | None = None
        #: The inputs that the present statement or example has been tried on.
        self.tried = 0

    def begin(self, seconds: float) -> None:
        """A new statement or example starts, with this long for one input."""
        self._seconds, self._spent, self._errors, self.failure = seconds, 0.0, {}, None
        self.tried = 0
        if "hypothesis" in sys.modules:
            self.configure()

    def pause(self) -> None:
        """What runs from now on is not the code's work, such as making up an input."""
        self._allow(limits.LOAD_SECONDS)

    def resume(self) -> None:
        self._allow(self._seconds)

    def configure(self) -> None:
        """Import Hypothesis, and set it up for the tests that are defined from now on."""
        if self._is_configured:
            return
        self._is_configured = True
        self.callback(setattr, self, "_is_configured", False)
        from hypothesis import HealthCheck, Phase, configuration, settings

        self.callback(settings.load_profile, settings.get_current_profile_name())
        settings.register_profile(
            _PROFILE,
            database=None,
            deadline=None,
            derandomize=True,
            phases=(Phase.explicit, Phase.generate, Phase.shrink),
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        )
        settings.load_profile(_PROFILE)
        home = Path(tempfile.gettempdir(), f"hypothesis-{os.urandom(8).hex()}")
        configuration.set_hypothesis_home_dir(home)
        self.callback(configuration.set_hypothesis_home_dir, None)
        self.callback(shutil.rmtree, home, ignore_errors=True)

    def adopt(self, test: Any) -> None:
        """If it is a Hypothesis test, time and record each of its inputs."""
        handle = vars(test).get("hypothesis") if type(test) is FunctionType else None
        if handle is not None and handle not in self._adopted:
            self._adopted.append(handle)
            self.callback(self._adopted.remove, handle)
            self.callback(setattr, handle, "inner_test", handle.inner_test)
            handle.inner_test = self.watched(handle.inner_test)

    def watched(self, test: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(test)
        def watched(*arguments: Any, **values: Any) -> Any:
            inputs = assignment({name: repr(value) for name, value in values.items()})
            is_spent = self._spent > _PATIENCE * self._seconds
            started = time.monotonic()
            self.resume()
            self.tried += not is_spent
            try:
                if is_spent and inputs in self._errors:
                    raise self._errors[inputs]
                return None if is_spent else test(*arguments, **values)
            except BaseException as error:
                if not is_from_hypothesis(error):
                    self._errors[inputs], self.failure = error, (inputs, error)
                raise
            finally:
                self._spent += time.monotonic() - started
                self.pause()

        return watched


def is_from_hypothesis(error: BaseException) -> bool:
    return str(type(error).__module__).startswith("hypothesis.")


def assignment(sources: dict[str, str]) -> str:
    """
    >>> assignment({"a": "1", "b": "[]"})
    'a, b = 1, []'
    """
    return f"{', '.join(sources)} = {', '.join(sources.values())}"
