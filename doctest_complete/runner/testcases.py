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
    try:
        _run_alone(path, owner, function, names, search)
    except Exception as error:
        if is_skip(error) or not _passes_in_turn(owner, name):
            raise


def _run_alone(path: str, owner: Any, function: Any, names: dict[str, Any], search: Search) -> None:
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
        unittest.TestSuite([owner(path.rpartition(".")[2])]).debug()
    else:
        search.pause()
        from doctest_complete.runner.under_pytest import run_under_pytest

        run_under_pytest(path, names, search)


def _passes_in_turn(owner: Any, name: str) -> bool:
    """Tests that share what `setUpClass` made may count on those that unittest runs before them."""
    unittest = sys.modules.get("unittest")
    if not (owner and unittest and issubclass(owner, unittest.TestCase)):
        return False
    earlier = [each for each in unittest.TestLoader().getTestCaseNames(owner) if each < name]
    if not earlier or owner.setUpClass.__module__ == unittest.TestCase.__module__:
        return False
    suite = unittest.TestSuite(map(owner, [*earlier, name]))
    return bool(suite.run(unittest.TestResult()).wasSuccessful())


def is_skip(error: BaseException) -> bool:
    return type(error).__name__ in ("Skipped", "SkipTest", "XFailed")
