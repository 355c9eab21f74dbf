"""Run one of a cell's tests. Any that needs more than a call is left to unittest or to pytest."""

from __future__ import annotations

import inspect
import sys
from typing import Any

from doctest_complete.runner.importable import home_module
from doctest_complete.runner.search import Search

_SET_UPS = ("setup_function", "setup_module", "setUpModule")


class Unrunnable(Exception):
    """An example cannot be run here, whatever the code on trial is."""


def run_test(path: str, names: dict[str, Any], search: Search) -> None:
    """Run ``test_f`` or ``TestC.test_m``, and raise what it raises."""
    holder, _, name = path.rpartition(".")
    owner = eval(holder, names) if holder else None
    function = getattr(owner, name) if owner else eval(name, names)
    search.adopt(function)
    uses_pytest = (
        any(home_module(value).startswith(("pytest", "_pytest")) for value in names.values())
        or not names.keys().isdisjoint(_SET_UPS)
        or hasattr(function, "__unittest_expecting_failure__")
    )
    unittest = sys.modules.get("unittest")
    is_plain = not (
        owner or inspect.signature(function).parameters or inspect.iscoroutinefunction(function)
    )
    if is_plain and not uses_pytest:
        function()
    elif owner and unittest and issubclass(owner, unittest.TestCase) and not uses_pytest:
        unittest.TestSuite([owner(name)]).debug()
    else:
        search.pause()
        from doctest_complete.runner.under_pytest import run_under_pytest

        run_under_pytest(path, names, search)


def is_skip(error: BaseException) -> bool:
    return type(error).__name__ in ("Skipped", "SkipTest", "XFailed")
