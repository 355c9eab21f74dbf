"""Short ways to run a candidate in the real runner."""

import textwrap
import time

import psutil

from doctest_complete.runner import open_runner
from doctest_complete.values import Example
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Span


def notebook(source):
    """The globals of a notebook that has run `source`."""
    names = {"__name__": "__main__"}
    exec(textwrap.dedent(source), names)
    return names


def candidate(body):
    """A program whose function `f(x=None)` has this body."""
    body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return Program(f"def f(x=None):\n{body}\n", focus=(Span("f", 2, 2 + body.count("\n")),))


def examples(*entries):
    """Each entry is a source, or a source and its expected output."""
    return tuple(Example(each) if isinstance(each, str) else Example(*each) for each in entries)


def run(program, *entries, namespace=None, seconds=5, **settings):
    program = Program(textwrap.dedent(program)) if isinstance(program, str) else program
    with open_runner(Settings(**settings), namespace) as runner:
        return runner.run(program, examples(*entries), seconds)


def outcome(program, entry, **options):
    return run(program, entry, **options).outcomes[0]


def outputs(trial):
    return [each.got for each in trial.outcomes]


def halts(trial):
    return [each.halt for each in trial.outcomes]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
