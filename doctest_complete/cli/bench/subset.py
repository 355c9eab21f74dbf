"""Choose the tasks to score: a fixed order, without those whose own reference fails."""

from __future__ import annotations

import hashlib
import platform
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from itertools import islice
from pathlib import Path

from doctest_complete.cli.bench import grading
from doctest_complete.cli.bench.journal import Journal
from doctest_complete.cli.bench.problems import Problem, digest, read_problems
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Runner


@dataclass(frozen=True)
class Subset:
    problems: tuple[Problem, ...]
    #: How many tasks were read, and how many of them were left out for each reason.
    read: int
    left_out: dict[str, int]

    def describe(self) -> str:
        reasons = ", ".join(f"{count} {why}" for why, count in self.left_out.items() if count)
        scored = f"{len(self.problems)} of {self.read} tasks are scored."
        return f"{scored} Left out: {reasons}." if reasons else scored


def choose(
    paths: Sequence[str],
    folder: Path,
    settings: Settings,
    *,
    kind: str | None = None,
    skip: int = 0,
    limit: int | None = None,
) -> Subset:
    """References are only run until `skip` and `limit` are met, and once for each folder."""
    read = [problem for path in paths for problem in read_problems(path)]
    distinct = list({problem.key: problem for problem in read}.values())
    fitting = [problem for problem in distinct if problem.kind != "other"]
    ordered = sorted((problem for problem in fitting if kind in (None, problem.kind)), key=_place)
    waiting = iter(ordered)
    with grading.open_grader(settings) as grader:
        checked = _sound(waiting, Journal(folder / "references.jsonl"), grader)
        sound = list(islice(checked, None if limit is None else skip + limit))
    unchecked = len(list(waiting))
    left_out = {
        "repeated": len(read) - len(distinct),
        "neither a body nor one line": len(distinct) - len(fitting),
        "not of this --kind": len(fitting) - len(ordered),
        "whose reference fails": len(ordered) - len(sound) - unchecked,
        "before --skip": len(sound[:skip]),
        "past --limit": unchecked,
    }
    subset = Subset(tuple(sound[skip:]), len(read), left_out)
    if not subset.problems:
        raise InputError(f"There is no task to score in {', '.join(paths)}. {subset.describe()}")
    return subset


def _place(problem: Problem) -> tuple[str, str]:
    task_id = (problem.task.task_id or "").encode(errors="backslashreplace")
    return hashlib.sha256(task_id).hexdigest(), problem.key


def _sound(problems: Iterable[Problem], journal: Journal, grader: Runner) -> Iterator[Problem]:
    """Each problem with the first reference that passes here, which the journal remembers."""
    known = {entry.get("key"): entry for entry in journal.read()}
    versions = [platform.python_version(), _version("numpy"), _version("pandas")]
    for problem in problems:
        if problem.test is None:
            yield problem
            continue
        for reference in problem.references:
            key = digest(problem.key, reference, versions)
            if key not in known:
                start = time.perf_counter()
                known[key] = {
                    "key": key,
                    "task_id": problem.task.task_id,
                    "passed": grading.passes(problem, reference, grader, grading.REFERENCE_LIMIT),
                    "seconds": time.perf_counter() - start,
                }
                journal.append(known[key])
            if known[key]["passed"]:
                seconds = known[key]["seconds"]
                yield replace(problem, references=(reference,), reference_seconds=seconds)
                break


def _version(package: str) -> str:
    return next((each.version for each in metadata.distributions(name=package)), "")
