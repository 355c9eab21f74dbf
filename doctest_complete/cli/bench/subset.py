"""Choose the tasks to score: a fixed order, without those whose own reference fails."""

from __future__ import annotations

import hashlib
import platform
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import metadata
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
    sound: list[Problem] = []
    failing = 0
    with grading.open_grader(settings) as grader:
        references = _References(Journal(folder / "references.jsonl"), grader)
        for problem in ordered:
            if limit is not None and len(sound) == skip + limit:
                break
            if checked := references.check(problem):
                sound.append(checked)
            else:
                failing += 1
    left_out = {
        "repeated": len(read) - len(distinct),
        "neither a body nor one line": len(distinct) - len(fitting),
        "not of this --kind": len(fitting) - len(ordered),
        "whose reference fails": failing,
        "before --skip": len(sound[:skip]),
        "past --limit": len(ordered) - len(sound) - failing,
    }
    subset = Subset(tuple(sound[skip:]), len(read), left_out)
    if not subset.problems:
        raise InputError(f"There is no task to score in {', '.join(paths)}. {subset.describe()}")
    return subset


def _place(problem: Problem) -> tuple[str, str]:
    task_id = (problem.task.task_id or "").encode(errors="backslashreplace")
    return hashlib.sha256(task_id).hexdigest(), problem.key


class _References:
    """Which reference passes each task's tests here, remembered between commands."""

    def __init__(self, journal: Journal, grader: Runner) -> None:
        self.journal, self.grader = journal, grader
        self.known = {entry.get("key"): entry for entry in journal.read()}
        self.versions = [platform.python_version(), _version("numpy"), _version("pandas")]

    def check(self, problem: Problem) -> Problem | None:
        """The problem with one reference, which passes; None if it has no such reference."""
        if problem.test is None:
            return problem
        for reference in problem.references:
            key = digest(problem.key, reference, self.versions)
            if key not in self.known:
                start = time.perf_counter()
                passed = grading.passes(problem, reference, self.grader, grading.REFERENCE_LIMIT)
                self.known[key] = {
                    "key": key,
                    "task_id": problem.task.task_id,
                    "passed": passed,
                    "seconds": time.perf_counter() - start,
                }
                self.journal.append(self.known[key])
            if self.known[key]["passed"]:
                seconds = self.known[key]["seconds"]
                return replace(problem, references=(reference,), reference_seconds=seconds)
        return None


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""
