"""Run the doctests in a namespace, strictly, and report on each function and class."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from doctest_complete.audit.collect import Subject, collect
from doctest_complete.audit.report import Report
from doctest_complete.audit.strength import measure
from doctest_complete.contract.judging.judge import judge_strictly
from doctest_complete.contract.judging.spelling import UNSEEN, look_alike
from doctest_complete.protocols.runner import Program, Runner
from doctest_complete.result import Check
from doctest_complete.runner import open_runner
from doctest_complete.settings import Settings

_LIVE = "Set `%config CompleteMagics.isolation = 'kernel'` to run on the live objects, unguarded."


def audit(
    namespace: Mapping[str, Any], names: Sequence[str], settings: Settings, *, strength: bool
) -> list[Report]:
    """One report for each of `names`, or for everything that has examples."""
    subjects = collect(namespace, names)
    if not subjects:
        return []
    with open_runner(settings, namespace) as runner:
        reports = [_run(subject, runner, settings.timeout) for subject in subjects]
    if not strength:
        return reports
    # Planted bugs never meet the live objects, whatever the isolation.
    with open_runner(replace(settings, isolation="process"), namespace) as runner:
        return [
            _with_strength(report, subject, runner, settings.timeout)
            for report, subject in zip(reports, subjects, strict=True)
        ]


def _run(subject: Subject, runner: Runner, timeout: float) -> Report:
    checks: list[Check] = []
    errors, notes = [], []
    for part in subject.parts:
        try:
            examples = part.examples()
        except ValueError as error:
            errors.append(f"Mend this example: {error}")
            continue
        if not examples:
            continue
        trial = runner.run(Program(""), examples, timeout)
        checks += map(judge_strictly, examples, trial.outcomes)
        notes += [f"`{name}` could not be copied ({why}). {_LIVE}" for name, why in trial.uncopied]
        if any(outcome.halt == "blocked" for outcome in trial.outcomes):
            notes.append(f"A guard stopped an example. {_LIVE}")
    if any(c.passed is False and c.want and look_alike(c.want, c.got) for c in checks):
        notes.append(f"{UNSEEN.capitalize()}.")
    return Report(subject.name, tuple(checks), tuple(errors), tuple(dict.fromkeys(notes)))


def _with_strength(report: Report, subject: Subject, runner: Runner, timeout: float) -> Report:
    found = measure(subject, runner, timeout) if report.passed else "its examples must pass first"
    if isinstance(found, str):
        return replace(report, notes=(*report.notes, f"Strength was not measured: {found}."))
    return replace(report, strength=found)
