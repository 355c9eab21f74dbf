"""Say whether a completion is right: by the hidden tests, or for a record by its text."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager
from dataclasses import replace

from doctest_complete.cli.bench.problems import Problem
from doctest_complete.runner import open_runner
from doctest_complete.values import Example
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Runner

REFERENCE_LIMIT = 60.0


def open_grader(settings: Settings) -> AbstractContextManager[Runner]:
    """The guarded worker, whatever isolation the run under test uses."""
    return open_runner(replace(settings, isolation="process"), None)


def time_limit(problem: Problem) -> float:
    """Room for code a good deal slower than the reference, yet a quick end to an endless loop."""
    return 5 + 4 * problem.reference_seconds


def is_right(problem: Problem, completion: str | None, grader: Runner) -> bool:
    if completion is None:
        return False
    if problem.test is None:
        return _bare(completion) == _bare(problem.references[0])
    return passes(problem, completion, grader, time_limit(problem))


def passes(problem: Problem, completion: str, grader: Runner, limit: float) -> bool:
    """Whether the hidden tests run to their end. What the code prints does not count."""
    test, call = _harness(problem.test or "", problem.entry_point)
    program = Program(f"{problem.task.prompt}{completion}\n\n{test}\n")
    trial = grader.run(program, (Example(call),), limit)
    [outcome] = trial.outcomes
    return not (trial.load_fault or outcome.fault or outcome.halt)


def _harness(test: str, entry_point: str) -> tuple[str, str]:
    """The test's text, and the statement that starts it.

    >>> _harness("def check(): pass", "")[1]
    'check()'
    >>> _harness("def check(candidate): assert check(1)", "check")
    ('def hidden_check(candidate): assert check(1)', 'hidden_check(check)')
    """
    found = re.search(r"(?m)^def (check)\(\s*(\))?", test)
    if not found:
        return test, "pass"  # Its assertions stand at the top level, and run with the module.
    # The test must not hide a function under test that has the same name.
    name = "hidden_check" if entry_point == "check" else "check"
    argument = "" if found[2] else entry_point or "None"
    return test[: found.start(1)] + name + test[found.end(1) :], f"{name}({argument})"


def edit_similarity(completion: str, truth: str) -> float:
    r"""One minus the Levenshtein distance over the longer length, layout apart.

    >>> edit_similarity("    return a\n", "return b")
    0.875
    """
    from rapidfuzz.distance import Levenshtein

    return Levenshtein.normalized_similarity(_bare(completion), _bare(truth))


def _bare(code: str) -> str:
    return "\n".join(line.strip() for line in code.splitlines() if line.strip())
