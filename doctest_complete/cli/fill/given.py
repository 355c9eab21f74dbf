"""Check a slots file's bodies on all that their slot asks: no model, no mending, strictly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from doctest_complete.claims.contract import Contract, of_template
from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.engine.conclusion import blank
from doctest_complete.engine.steps.trials import examined_step
from doctest_complete.holes.candidate import Candidate, Filling, as_written, fill
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.delivery import deliver
from doctest_complete.holes.template import Template, read_template
from doctest_complete.judge.audit.audit import discreet_runner
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.reporting import judged, judged_cell
from doctest_complete.judge.result import Result
from doctest_complete.judge.verdict import Support
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.indentation import dedent_code
from doctest_complete.source.lines import with_lf
from doctest_complete.source.syntax import compile_error, definitions
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.history import data_in
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings


def check_bodies(
    prompt: str, bodies: Sequence[str], settings: Settings, namespace: Mapping[str, Any]
) -> Result:
    """The verdict on one body for each of the prompt's targets."""
    texts = [with_lf(body).strip("\n") for body in bodies]
    base, code = replace(blank(prompt), stop_reason="passed"), dedent_code(texts[0])
    try:
        template = read_template(Task(prompt), task_flag=settings.task, repair=settings.repair)
        if template is None and not any(definitions(tree_of(code))):
            return _check_step(prompt, code, settings, namespace)
        candidate = _filled(template, texts) if template else _as_function(code)
    except InputError as error:
        return _rejected(base, str(error))
    with discreet_runner(settings, namespace) as runner:
        examiner = Examiner(runner, settings.timeout, strict=True)
        # A solution sheet is a checked one, so a drafted example counts like any other.
        hint = "" if settings.repair else settings.hint
        contract = of_template(candidate.template, namespace, hint=hint)
        found = examiner.examine(candidate, replace(contract, own=False))
    first = candidate.template.first
    base = replace(
        base,
        task_type=first.task_type,
        name=first.qualname,
        prompt=first.prompt,
        completion=None if found.rejected else candidate.completion,
        full_output=prompt
        if found.rejected
        else deliver(candidate, found.checks, add_doctests=False),
    )
    return judged_cell(base, candidate, found, Support())


def objection(result: Result) -> str:
    """Why a solution sheet cannot hold the given code: one that has claims must bear them out."""
    if result.parts:
        return " ".join(
            f"In {part.name}: {why}" for part in result.parts if (why := objection(part))
        )
    # A statement that only calls the target is run in the kernel next, where no guard stops it.
    has_claims = any(check.form not in ("call", "blanks", "promise") for check in result.examples)
    if result.status == "PARTIAL":
        failures = [diagnose(check) for check in result.examples if check.passed is False]
        return " ".join(failures) or result.verdict
    return result.verdict if result.status == "UNVERIFIED" and has_claims else ""


def _filled(template: Template, texts: Sequence[str]) -> Candidate:
    """A slots file gives functions by their names. Blanks beside them stay as they are."""
    targets = template.targets[: len(texts)]
    codes = (
        text if each.is_line else dedent_code(text).strip("\n")
        for each, text in zip(targets, texts, strict=True)
    )
    fillings = {target.key: Filling(code) for target, code in zip(targets, codes, strict=True)}
    return fill(replace(template, targets=targets), fillings)


def _check_step(prompt: str, code: str, settings: Settings, namespace: Mapping[str, Any]) -> Result:
    """Plain words have no header to put a body under, so the slots file gives all of the code."""
    base = replace(blank(prompt), stop_reason="passed")
    if compile_error(without_magics(code)):
        why = "A slot in plain words takes one whole function, or a step's statements."
        return _rejected(base, why)
    with discreet_runner(settings, namespace) as runner:
        found = examined_step(code, Wish(base.prompt), data_in(namespace), runner, settings.timeout)
    step = replace(base, task_type="STEP", completion=code, full_output=code)
    return judged(step, found, Support(may_lose=True))


def _rejected(base: Result, why: str) -> Result:
    return judged(base, Findings(Contract(), (), diagnosis=why, rejected=why), Support())


def _as_function(text: str) -> Candidate:
    template = read_template(Task(text), finished=True)
    if template is None or (candidate := as_written(template)) is None:
        raise InputError("A slot in plain words takes one whole function, with its body.")
    return candidate
