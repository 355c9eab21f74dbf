"""Have pytest run a test that is in no file, with its marks and fixtures."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import io
import os
import tempfile
from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from doctest_complete.runner.search import Search
from doctest_complete.runner.testcases import Unrunnable

_OPTIONS = (
    *("-c", os.devnull, "--noconftest", "--disable-plugin-autoload", "--exitfirst"),
    *("--assert=plain", "--capture=sys", "--tb=no", "-o", "python_functions=test*"),
    *("-p", "no:cacheprovider", "-p", "no:faulthandler", "-p", "no:warnings"),
    *("-p", "no:threadexception", "-p", "no:unraisableexception", "-o", "python_classes=*"),
)


def run_under_pytest(path: str, names: dict[str, Any], search: Search) -> None:
    """Raise the test's first error, or `Skipped` where none of its cases counts."""
    plugin = _Plugin(names, search)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        (file := Path(folder, "test_cell.py")).touch()
        places = [f"--rootdir={folder}", f"--basetemp={Path(folder, 'temp')}"]
        places.append(f"--confcutdir={folder}")  # Or it lists every folder above that one.
        pytest.main([*_OPTIONS, *places, f"{file}::{path.replace('.', '::')}"], [plugin])
    if plugin.errors:
        raise plugin.errors[0]
    if not plugin.has_passed:
        pytest.skip()


class _Plugin:
    def __init__(self, names: dict[str, Any], search: Search) -> None:
        self._names, self._search = names, search
        self.errors: list[BaseException] = []
        self.has_passed = False

    def pytest_pycollect_makemodule(self, module_path: Path, parent: Any) -> pytest.Module:
        collector = pytest.Module.from_parent(parent, path=module_path)
        collector.obj = ModuleType("test_cell")
        vars(collector.obj).update(self._names, __file__=str(module_path))
        return collector

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            said = str(report.longrepr).strip().rpartition("\n")[2]
            self.errors.append(Unrunnable(f"pytest cannot collect it: {said}"))

    def pytest_runtest_logstart(self) -> None:
        self._search.resume()

    def pytest_runtest_logfinish(self) -> None:
        self._search.pause()

    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> None:
        """Without a plug-in, pytest refuses a coroutine."""
        if inspect.iscoroutinefunction(test := pyfuncitem.obj):
            pyfuncitem.obj = lambda **fixtures: asyncio.run(test(**fixtures))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        error = call.excinfo.value if call.excinfo else AssertionError(report.longrepr)
        if isinstance(error, pytest.FixtureLookupError):
            error = Unrunnable(f"there is no fixture {error.argname}")
        if report.failed:
            self.errors.append(error)
        self.has_passed |= report.passed and call.when == "call" and not hasattr(report, "wasxfail")
        return report
