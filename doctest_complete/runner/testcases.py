"""Call a test function or method as pytest or unittest would, without their collectors."""

from __future__ import annotations

import inspect
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path
from typing import Any


class Unrunnable(Exception):
    """An example cannot be run here, whatever the code on trial is."""


def run_test(path: str, names: Mapping[str, Any], adopt: Callable[[Any], None]) -> None:
    """Run ``test_f`` or ``TestC.test_m``. `adopt` sees the function before it is called."""
    holder, _, name = path.rpartition(".")
    owner = eval(holder, dict(names)) if holder else None
    function = getattr(owner, name) if owner else eval(name, dict(names))
    adopt(function)
    unittest = sys.modules.get("unittest")
    if owner and unittest and issubclass(owner, unittest.TestCase):
        unittest.TestSuite([owner(name)]).debug()
        return
    marks = [*getattr(function, "pytestmark", ()), *getattr(owner, "pytestmark", ())]
    for given in () if _is_excused(marks) else _parameters(marks):
        with ExitStack() as stack:
            test = _bound(owner, name) if owner else function
            done = test(**_arguments(test, given, names, stack))
            if inspect.iscoroutine(done):
                import asyncio

                asyncio.run(done)


def is_skip(error: BaseException) -> bool:
    return type(error).__name__ in ("Skipped", "SkipTest", "XFailed")


def _bound(owner: Any, name: str) -> Any:
    instance = owner()
    test = getattr(instance, name)
    if set_up := getattr(instance, "setup_method", None):
        set_up(*[test][: len(inspect.signature(set_up).parameters)])
    return test


def _is_excused(marks: list[Any]) -> bool:
    """Whether the marks say that it is not expected to pass."""
    excuses = (mark for mark in marks if mark.name in ("skip", "skipif", "xfail"))
    return any(mark.name == "skip" or all(mark.args) for mark in excuses)


def _parameters(marks: list[Any]) -> Iterator[dict[str, Any]]:
    tables = [_rows(*mark.args, **mark.kwargs) for mark in marks if mark.name == "parametrize"]
    for rows in product(*tables):
        yield {name: value for row in rows for name, value in row.items()}


def _rows(argnames: Any, argvalues: Any, *more: Any, **options: Any) -> Iterator[dict[str, Any]]:
    is_text = isinstance(argnames, str)
    keys = argnames.replace(",", " ").split() if is_text else argnames
    for row in argvalues:
        if type(row).__name__ != "ParameterSet":
            yield dict(zip(keys, [row] if is_text and len(keys) == 1 else row, strict=True))
        elif not _is_excused(list(row.marks)):
            yield dict(zip(keys, row.values, strict=True))


def _arguments(
    function: Any, given: Mapping[str, Any], names: Mapping[str, Any], stack: ExitStack
) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and "*" not in str(p)]
    fixtures = {name: _fixture(name, names, stack) for name in needed if name not in given}
    return {**given, **fixtures}


def _fixture(name: str, names: Mapping[str, Any], stack: ExitStack) -> Any:
    if function := getattr(names.get(name), "__wrapped__", None):
        value = function(**_arguments(function, {}, names, stack))
        return next(stack.enter_context(closing(value))) if inspect.isgenerator(value) else value
    if name == "tmp_path":
        return Path(stack.enter_context(tempfile.TemporaryDirectory()))
    raise Unrunnable(f"only pytest itself has the fixture {name}")
