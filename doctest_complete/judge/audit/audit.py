"""Run the doctests in a namespace, strictly, and report on each function and class."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from doctest_complete.claims.judging.spelling import UNSEEN, look_alike
from doctest_complete.claims.stated import checks_of
from doctest_complete.judge.audit.collect import Defined, collect
from doctest_complete.judge.audit.report import Report, Strength
from doctest_complete.judge.audit.rig import Documented
from doctest_complete.judge.audit.strength import measure
from doctest_complete.judge.gates import Gates
from doctest_complete.runner import open_runner
from doctest_complete.values.attempts import Check
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Runner

_LIVE = "Set `%config CompleteMagics.isolation = 'kernel'` to run on the live objects, unguarded."


def audit(
    namespace: Mapping[str, Any], names: Sequence[str], settings: Settings, *, strength: bool
) -> list[Report]:
    """One report for each of `names`, or for everything that has examples."""
    subjects = collect(namespace, names)
    if not subjects:
        return []
    module, bound = Program(""), set(namespace)
    with discreet_runner(settings, namespace) as runner:
        reports = [
            run_doctests(each.name, each.docstrings, module, bound, runner, settings.timeout)
            for each in subjects
        ]
    if not strength:
        return reports
    # Planted bugs never meet the live objects, whatever the isolation.
    with discreet_runner(replace(settings, isolation="process"), namespace) as runner:
        return [
            _with_strength(report, subject, bound, runner, settings.timeout)
            for report, subject in zip(reports, subjects, strict=True)
        ]


@contextmanager
def discreet_runner(settings: Settings, namespace: Mapping[str, Any] | None) -> Iterator[Runner]:
    """A runner that masks every credential in what it reports."""
    with open_runner(settings, namespace) as runner:
        yield Gates(namespace, withholds=False, root=settings.root).watching(runner)


def run_doctests(
    name: str,
    docstrings: Sequence[Documented],
    module: Program,
    names: Collection[str],
    runner: Runner,
    timeout: float,
) -> Report:
    """Each docstring gets a trial of its own. `names` are bound where they run."""
    checks: list[Check] = []
    errors, notes = [], []
    for docstring in docstrings:
        try:
            examples = docstring.script(names)
        except ValueError as error:
            errors.append(f"Mend this example: {error}")
            continue
        if not examples:
            continue
        trial = runner.run(module, examples, timeout)
        checks += checks_of(examples, trial.outcomes)
        notes += [f"`{name}` could not be copied ({why}). {_LIVE}" for name, why in trial.uncopied]
        if any(outcome.halt == "blocked" for outcome in trial.outcomes):
            notes.append(f"A guard stopped an example. {_LIVE}")
    if any(c.passed is False and c.want and look_alike(c.want, c.got) for c in checks):
        notes.append(f"{UNSEEN.capitalize()}.")
    return Report(name, tuple(checks), tuple(errors), tuple(dict.fromkeys(notes)))


def _with_strength(
    report: Report, subject: Defined, names: Collection[str], runner: Runner, timeout: float
) -> Report:
    found: Strength | str = "its examples must pass first"
    if report.passed:
        sites = [site for part in subject.parts if (site := part.site())]
        scripts = {each.name: each.script(names) for each in subject.docstrings}
        found = measure(sites, scripts, runner, timeout)
    if isinstance(found, str):
        return replace(report, notes=(*report.notes, f"Strength was not measured: {found}."))
    return replace(report, strength=found)
