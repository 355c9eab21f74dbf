"""Check a slots file's bodies on all that their slot asks: no model, no mending, strictly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.stated import examples_of
from doctest_complete.engine.together import combined
from doctest_complete.holes.candidate import Candidate, Filling, as_written, fill
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.delivery import deliver
from doctest_complete.holes.template import Template, read_template
from doctest_complete.judge.audit.audit import discreet_runner
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.result import Result
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.indentation import dedent_code
from doctest_complete.source.lines import with_lf
from doctest_complete.source.syntax import compile_error, definitions
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings


def check_bodies(
    prompt: str, bodies: Sequence[str], settings: Settings, namespace: Mapping[str, Any]
) -> Result:
    """One body for each of the prompt's targets. `PARTIAL` if one fails, with the reasons."""
    texts = [with_lf(body).strip("\n") for body in bodies]
    try:
        template = read_template(Task(prompt), task_flag=settings.task, repair=settings.repair)
        if template is None and not any(definitions(tree_of(dedent_code(texts[0])))):
            return _as_step(prompt, dedent_code(texts[0]))
        candidate = _filled(template, texts) if template else _as_function(dedent_code(texts[0]))
    except InputError as error:
        return Result("PARTIAL", str(error))
    examples = examples_of(candidate.template, namespace)
    with discreet_runner(settings, namespace) as runner:
        examiner = Examiner(runner, settings.timeout, strict=True)
        found = examiner.examine(candidate, Contract(examples, len(examples)))
    result = _judged(candidate, found)
    if not candidate.template.has_several or found.rejected:
        return result
    parts = [_judged(candidate, found.about(key), key) for key in candidate.needed]
    if failed := [f"In {p.name}: {p.summary}" for p in parts if p.status == "PARTIAL"]:
        return Result("PARTIAL", " ".join(failed))
    return combined(result, parts)


def _filled(template: Template, texts: Sequence[str]) -> Candidate:
    """A slots file gives functions by their names. Blanks beside them stay as they are."""
    targets = template.targets[: len(texts)]
    codes = (
        text if each.is_line else dedent_code(text).strip("\n")
        for each, text in zip(targets, texts, strict=True)
    )
    fillings = {target.key: Filling(code) for target, code in zip(targets, codes, strict=True)}
    return fill(replace(template, targets=targets), fillings)


def _as_step(words: str, text: str) -> Result:
    """Plain words have no header to put a body under, so the slots file gives all of the code."""
    if compile_error(without_magics(text)):
        raise InputError("A slot in plain words takes one whole function, or a step's statements.")
    said = "The given statements have no doctests to run."
    return Result(
        "UNVERIFIED", said, task_type="STEP", completion=text, full_output=text, prompt=words
    )


def _as_function(text: str) -> Candidate:
    template = read_template(Task(text), finished=True)
    if template is None or (candidate := as_written(template)) is None:
        raise InputError("A slot in plain words takes one whole function, with its body.")
    return candidate


def _judged(candidate: Candidate, found: Findings, key: str | None = None) -> Result:
    """A solution sheet is a checked one, so an example that could not run is no pass."""
    target = candidate.template.target(key) if key else candidate.template.first
    # A statement that only calls the target is run in the kernel next, where no guard stops it.
    claims = [check for check in found.checks if check.form not in ("call", "blanks", "promise")]
    reasons = [diagnose(check) for check in found.failing] or [found.diagnosis]
    reasons += [words for _, words in found.aside]
    if not all(check.passed for check in claims):
        reasons.append(found.obstacle)
    if not found.sound or any(reasons):
        return Result("PARTIAL", " ".join(filter(None, reasons)), name=target.qualname)
    checks = tuple(check for check in found.checks if check.passed is not None)
    words = "The given body passes its examples." if claims else "The slot has no doctests to run."
    return Result(
        "SUCCESS" if claims else "UNVERIFIED",
        words,
        verdict=words if key else "",
        task_type=target.task_type,
        evidence="user" if claims else "none",
        stop_reason="passed" if claims else "untestable",
        doctests_passing=len(checks),
        doctests_total=len(checks),
        completion=candidate.completion_of(key) if key else candidate.completion,
        full_output=deliver(candidate, found.checks, add_doctests=False) if key is None else "",
        name=target.qualname,
        prompt=target.prompt,
        examples=checks,
    )
