"""Read task files: HumanEval-style tasks with tests, and records with a ground truth."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from doctest_complete.source.lines import indent_of, with_lf
from doctest_complete.values import Task, files, records
from doctest_complete.values.errors import InputError

#: `other` wants statements outside any function, or more than the rest of a line.
Kind = Literal["body", "line", "other"]


@dataclass(frozen=True)
class Problem:
    """A task with its hidden parts. The engine is given `task` and `kind`, and nothing else."""

    #: Tells tasks apart, which their ids do not.
    key: str
    task: Task
    kind: Kind
    #: Completions that should be right, each ready to follow the prompt.
    references: tuple[str, ...]
    #: None for a record, which is compared with its reference as text.
    test: str | None = None
    #: Empty where the test looks at the module's variables instead.
    entry_point: str = ""
    #: How long the test took on the reference.
    reference_seconds: float = 0.0


def digest(*values: object) -> str:
    """A name for JSON data that is the same in every process."""
    return files.digest(json.dumps(values, sort_keys=True))


def read_problems(path: str) -> Iterator[Problem]:
    """A bad task stops the reading, as leaving it out would change the subset unseen."""
    for number, value in files.read_json_values(path):
        try:
            if isinstance(value, InputError):
                raise value
            yield read_problem(value)
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from None


def read_problem(value: object) -> Problem:
    if isinstance(value, Mapping):
        if "test" in value:
            return _tested(value)
        for holder in (value.get("metadata"), value):
            if isinstance(holder, Mapping) and "ground_truth" in holder:
                return _record(records.read_record(value), _text(holder, "ground_truth"))
    raise InputError(
        "A task is a JSON object with prompt, entry_point, canonical_solution and test, "
        "or a record with ground_truth."
    )


def _record(task: Task, truth: str) -> Problem:
    kind: Kind = "line" if task.record_type == "LINE" else "body"
    return Problem(digest(task.task_id, task.prompt, kind, truth), task, kind, (truth,))


def _tested(value: Mapping[str, Any]) -> Problem:
    prompt, test = _text(value, "prompt"), _text(value, "test")
    entry_point = _text(value, "entry_point").strip()
    if not entry_point.isidentifier():
        raise InputError(f'entry_point must be a name or "none", not {entry_point!r}.')
    given = value.get("canonical_solution")
    solutions: list[Any] = given if isinstance(given, list) else [given]
    if not solutions or not all(isinstance(solution, str) for solution in solutions):
        raise InputError("canonical_solution must be text, or a list of texts.")
    task_id = None if value.get("task_id") is None else str(value["task_id"])
    key = digest(task_id, prompt, test, entry_point, solutions)
    kind, prompt, references = split(with_lf(prompt), [with_lf(solution) for solution in solutions])
    task = Task(prompt, task_id=task_id)
    return Problem(key, task, kind, references, test, "" if entry_point == "none" else entry_point)


def split(prompt: str, solutions: list[str]) -> tuple[Kind, str, tuple[str, ...]]:
    r"""Tell what a prompt asks for, and cut a body task at the start of a line.

    >>> split("def f(x):\n    ", ["return x"])
    ('body', 'def f(x):\n', ('    return x',))
    >>> split("y =", [" x\ny += 1", " x + 1"])
    ('line', 'y =', (' x + 1',))
    >>> split("# Sort xs.\n", ["xs.sort()"])[0]
    'other'
    """
    head, newline, last = prompt.rpartition("\n")
    if not last.strip():
        prompt, solutions = head + newline, [last + solution for solution in solutions]
    elif solutions[0].startswith("\n"):
        prompt += "\n"
    else:
        lines = tuple(solution for solution in solutions if "\n" not in solution.strip())
        return "line" if lines else "other", prompt, lines
    bodies = tuple(_aligned(prompt, solution) for solution in solutions if _indent(solution))
    return "body" if bodies else "other", prompt, bodies


def _aligned(prompt: str, body: str) -> str:
    r"""Shift a body to the indentation of the docstring above it, which MBPP's often lack.

    >>> _aligned("def f(x):\n    '''Doc.'''\n", "  if x:\n    return 1\n")
    '    if x:\n      return 1\n'
    """
    docstring = re.search(r":\s*\n([ \t]+)[rRuU]?('''|\"\"\")(?:(?!\2).)*\2\s*\Z", prompt, re.S)
    return re.sub(f"(?m)^{_indent(body)}", docstring[1], body) if docstring else body


def _indent(code: str) -> str:
    """That of the first line which is neither blank nor a comment."""
    rows = (row for row in code.split("\n") if row.strip()[:1] not in ("", "#"))
    return indent_of(next(rows, ""))


def _text(holder: Mapping[str, Any], name: str) -> str:
    value = holder.get(name)
    if not isinstance(value, str):
        raise InputError(f"This task needs {name}, as text.")
    return value
