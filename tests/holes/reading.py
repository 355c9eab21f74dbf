"""Short ways to find a target and to read a delivered cell as plain doctest does."""

import doctest
import types

from doctest_complete.holes.find import find_target
from doctest_complete.values import Task
from doctest_complete.values.attempts import Check


def cell(text, **flags):
    return find_target(Task(text), **flags)


def record(text, kind="FUNCTION_BODY"):
    return find_target(Task(text, kind))


def passing(examples):
    return [Check(each.source, each.want, each.origin, True) for each in examples]


def contract(examples):
    return [(each.source, each.want, each.origin) for each in examples]


def load(source):
    module = types.ModuleType("cell")
    exec(compile(source, "<cell>", "exec"), vars(module))
    return module


def plain_doctest(source):
    """The numbers of examples that fail and that run."""
    runner = doctest.DocTestRunner(verbose=False)
    for test in doctest.DocTestFinder().find(load(source)):
        runner.run(test)
    return runner.failures, runner.tries
