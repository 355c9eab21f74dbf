"""Check a body from a slots file: no model, no mending, and the standard doctest comparison."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from doctest_complete.contract.judging.diagnosis import diagnose
from doctest_complete.contract.judging.judge import judge_strictly
from doctest_complete.errors import InputError
from doctest_complete.protocols.runner import Trial
from doctest_complete.result import Check, Result
from doctest_complete.runner import open_runner
from doctest_complete.settings import Settings
from doctest_complete.source.indentation import dedent_code
from doctest_complete.target import placement
from doctest_complete.target.delivery import deliver
from doctest_complete.target.find import find_target
from doctest_complete.target.target import Target
from doctest_complete.values import Fault, Task


def check_body(prompt: str, body: str, settings: Settings, namespace: Mapping[str, Any]) -> Result:
    """`PARTIAL` if the body fails, with the reasons as its summary."""
    try:
        target, code = _place(prompt, body, settings)
    except InputError as error:
        return Result("PARTIAL", str(error))
    if fault := placement.problem(target, code):
        return Result("PARTIAL", _describe(fault))
    with open_runner(settings, namespace) as runner:
        trial = runner.run(placement.program(target, code), target.examples, settings.timeout)
    checks = tuple(map(judge_strictly, target.examples, trial.outcomes))
    if reasons := _failures(checks, trial):
        return Result("PARTIAL", " ".join(reasons), full_output=deliver(target, code, checks))
    return Result(
        "SUCCESS" if checks else "UNVERIFIED",
        "The given body passes its doctests." if checks else "The slot has no doctests to run.",
        task_type=target.task_type,
        evidence="user" if checks else "none",
        stop_reason="passed" if checks else "untestable",
        doctests_passing=len(checks),
        doctests_total=len(checks),
        completion=placement.completion_for(target, code),
        full_output=deliver(target, code, checks),
        name=target.qualname,
        prompt=prompt,
        examples=checks,
    )


def _place(prompt: str, body: str, settings: Settings) -> tuple[Target, str]:
    text = body.replace("\r\n", "\n").replace("\r", "\n").strip("\n")
    target = find_target(Task(prompt), task_flag=settings.task, repair=settings.repair)
    if target is None:
        return _whole_function(dedent_code(text))
    return target, text if target.task_type == "LINE" else dedent_code(text).strip("\n")


def _whole_function(text: str) -> tuple[Target, str]:
    """Plain words have no header to put a body under, so the slots file gives that too."""
    try:
        target = find_target(Task(text), repair=True)
    except InputError as error:
        raise InputError(f"A slot in plain words takes one whole function. {error}") from None
    if target is None or target.body is None:
        raise InputError("A slot in plain words takes one whole function, with its def line.")
    return target, target.body


def _failures(checks: Sequence[Check], trial: Trial) -> list[str]:
    """A solution sheet is a checked one, so an example that could not run is no pass."""
    if all(check.passed for check in checks):
        return []
    reasons = [diagnose(check) for check in checks if check.passed is False]
    way_out = "--isolation kernel runs the doctests on the live objects, with no guards."
    if trial.uncopied:
        names = ", ".join(f"`{name}`" for name, _ in trial.uncopied)
        reasons.append(f"{names} cannot be copied for a trial; {way_out}")
    elif not reasons:
        blocked = next(check for check in checks if not check.passed)
        reasons.append(f"A guard stopped `{blocked.source}`; {way_out}")
    return reasons


def _describe(fault: Fault) -> str:
    line = f" in `{fault.failing_line_code.strip()}`" if fault.failing_line_code.strip() else ""
    return f"{fault.error_type}: {fault.error_message.rstrip('.')}{line}."
