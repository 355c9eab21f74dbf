"""Run the doctests in a namespace, strictly, and report on each function and class."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.judging.spelling import UNSEEN, look_alike
from doctest_complete.judge.audit.collect import Defined, collect
from doctest_complete.judge.audit.report import Report, Strength
from doctest_complete.judge.audit.rig import Documented, Script
from doctest_complete.judge.audit.strength import measure
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.gates import Gates
from doctest_complete.judge.reasons import Why
from doctest_complete.judge.verdict import Support, conclude
from doctest_complete.runner import open_runner
from doctest_complete.runner.messages import NOT_RUN
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.values import Example
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Runner

_LIVE = "In a notebook that is `%config CompleteMagics.isolation = 'kernel'`."


def audit(
    namespace: Mapping[str, Any], names: Sequence[str], settings: Settings, *, strength: bool
) -> list[Report]:
    """One report for each of `names`, or for everything that has examples."""
    subjects = collect(namespace, names)
    if not subjects:
        return []
    module, bound = Program(""), set(namespace)
    with discreet_runner(settings, namespace) as runner:
        examiner = Examiner(runner, settings.timeout)
        reports = [run_doctests(s.name, s.docstrings, module, bound, examiner) for s in subjects]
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
    examiner: Examiner,
    others: Sequence[Example] = (),
) -> Report:
    """Each docstring gets its own trial, as do the `others`. `names` are bound where they run."""
    scripts, errors, notes = [tuple(others)], [], []
    for docstring in docstrings:
        try:
            scripts.insert(
                -1, tuple(replace(e, scope=docstring.name) for e in docstring.script(names))
            )
        except ValueError as error:
            errors.append(f"Mend this example: {error}")
    runs = [
        examiner.examine_existing(module, s, _stand_in_for(name, s, names)) for s in scripts if s
    ]
    checks = tuple(check for found in runs for check in found.checks)
    obstacles = [found.obstacle for found in runs if found.obstacle]
    notes += [f"{each} {_LIVE}" if each.needs_kernel else str(each) for each in obstacles]
    notes += [f"`{check.source}`: {check.note}" for check in checks if check.note]
    notes += [f"It warns: {each}" for found in runs for each in found.warned]
    if any(c.passed is False and c.want and look_alike(c.want, c.got) for c in checks):
        notes.append(f"{UNSEEN.capitalize()}.")
    outcomes = tuple(
        outcome for found in runs for outcome in found.outcomes or [NOT_RUN] * len(found.checks)
    )
    claims = tuple(example for found in runs for example in found.contract.examples)
    whole = Findings(Contract(claims), checks, outcomes, obstacle=next(iter(obstacles), None))
    verdict = conclude(whole.diagnosed(), Support())
    notes += [verdict.words] if checks and verdict.status == "UNVERIFIED" and not notes else []
    notes += [str(reason) for reason in verdict.reasons if reason.why is Why.PROPERTY]
    return Report(name, checks, tuple(errors), tuple(dict.fromkeys(notes)), status=verdict.status)


def _stand_in_for(name: str, script: Script, names: Collection[str]) -> str:
    """A decoy under its name shows nothing where another name, as an instance's, leads to it."""
    inputs = Flow([tree_of(example.source) for example in script]).inputs
    return name if inputs.intersection(names) <= {name.partition(".")[0]} else ""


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
